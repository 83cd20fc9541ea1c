"""From a name to a model: in the catalogue, in a folder, or on the hub."""

import re
from dataclasses import replace
from pathlib import Path

from leafwise.errors import InputError, UnavailableError
from leafwise.models import own_folders
from leafwise.models.catalogue import CATALOGUE, Model, id_of
from leafwise.models.networks import weights
from leafwise.settings import Settings

_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def find_model(name: str, settings: Settings, *, download: bool = True) -> Model:
    """`name` is a catalogue id or version, a folder, or a repository of the hub."""
    for model in CATALOGUE:
        if name in (model.id, model.version):
            return _in_cache(model, settings)
    if (folder := Path(name).expanduser()).is_dir():
        return from_folder(str(folder.resolve()), folder.resolve(), settings)
    if _REPOSITORY.fullmatch(name):
        return from_folder(name, _fetched(name, settings, download), settings)
    raise InputError(
        f"There is no model {name!r}. Choose from {', '.join(model.id for model in CATALOGUE)}, "
        "or name a folder, or a DINOv2, SigLIP or open_clip checkpoint on the hub as OWNER/NAME.",
        "unknown_model",
    )


def from_folder(id_: str, folder: Path, settings: Settings) -> Model:
    return _in_cache(own_folders.read_folder(id_, folder), settings)


def _in_cache(model: Model, settings: Settings) -> Model:
    if model.names is None:
        return model
    return replace(model, names=replace(model.names, vectors=settings.cache / model.names.vectors))


def stored_model(version: str, settings: Settings, *, download: bool = False) -> Model:
    """The model that made an index or a descriptor, exactly as it was then."""
    try:
        model = find_model(id_of(version), settings, download=download)
    except InputError as error:
        problem = f"which is not here. {error}"
    else:
        if model.version == version:
            return model
        problem = "whose files have changed since."
    raise UnavailableError(
        f"The index was made by the model {version}, {problem} "
        "Put it back, upgrade this worker, or run `leafwise reindex --model`.",
        "extractor_missing",
    )


def _fetched(repository: str, settings: Settings, download: bool) -> Path:
    """A repository is downloaded once, so that a change on the hub cannot outdate an index."""
    folder = settings.cache / "checkpoints" / repository
    if (done := folder / "complete").exists():
        return folder
    if not download:
        raise weights.missing(f"{repository} has not been downloaded")
    remedy = f"There is no folder {repository} either"
    with weights.hub_client(remedy) as hub:
        # This fails at once if offline.
        files = hub.model_info(repository, timeout=weights.CONNECT_SECONDS).siblings
        # One of open_clip's may hold the same weights again, in the names of transformers.
        is_open_clip = any(each.rfilename == own_folders.OPEN_CLIP for each in files)
        wanted = [f"{'open_clip' * is_open_clip}*.safetensors", *own_folders.SETTINGS_FILES]
        hub.snapshot_download(repository, allow_patterns=wanted, local_dir=folder)
    done.touch()
    return folder
