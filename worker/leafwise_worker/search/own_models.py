"""Finding the model of an index: where the operator keeps it, or in a restored backup's copy."""

import shutil
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from leafwise.errors import UnavailableError
from leafwise.models.catalogue import Model, id_of, operators_model
from leafwise.models.lookup import ENCODER_SETTINGS, find_model, stored_model
from leafwise.models.networks.specs import OnnxEncoder
from leafwise_db.backup.own_models import folder_in_store, is_own
from leafwise_db.state import State


def find(state: State, version: str, *, download: bool = False) -> Model:
    with suppress(UnavailableError):
        return stored_model(version, state.settings)
    if is_own(version) and (folder := _unpacked(state, version)):
        model = operators_model(id_of(version), find_model(str(folder), state.settings).backbone)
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
        backbone = find(state, version).backbone
    except UnavailableError:
        return []
    is_onnx = isinstance(backbone, OnnxEncoder)
    main = backbone.file if isinstance(backbone, OnnxEncoder) else backbone.weights
    assert isinstance(main, Path)
    starts = (main.name, ENCODER_SETTINGS if is_onnx else "config.json")
    return sorted(each for each in main.parent.iterdir() if each.name.startswith(starts))
