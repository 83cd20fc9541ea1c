"""Finding the model of an index: where the operator keeps it, or in a restored backup's copy."""

import shutil
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from leafwise.errors import UnavailableError
from leafwise.models import own_folders
from leafwise.models.catalogue import Model, id_of
from leafwise.models.lookup import from_folder, stored_model
from leafwise_db.backup.own_models import folder_in_store, is_own
from leafwise_db.state import State


def find(state: State, version: str, *, download: bool = False) -> Model:
    with suppress(UnavailableError):
        return stored_model(version, state.settings)
    if is_own(version) and (folder := _unpacked(state, version)):
        model = from_folder(id_of(version), folder, state.settings)
        if model.version == version:
            return model
    return stored_model(version, state.settings, download=download)


def _unpacked(state: State, version: str) -> Path | None:
    folder = state.settings.cache / folder_in_store(version)
    if folder.is_dir():
        return folder
    if not (paths := [path for path, _ in state.store.walk(folder_in_store(version))]):
        return None
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent) as scratch:
        (partial := Path(scratch, "model")).mkdir()
        for path in paths:
            with state.store.local_copy(path) as copy:
                shutil.copyfile(copy, partial / Path(path).name)
        with suppress(OSError):  # another process was quicker
            partial.rename(folder)
    return folder


def files_of(state: State, version: str) -> list[Path]:
    """Those that make up an operator's model; none if it is not here, or has changed."""
    try:
        return own_folders.files_of(find(state, version))
    except UnavailableError:
        return []
