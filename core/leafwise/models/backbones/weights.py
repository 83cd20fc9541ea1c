"""Getting a checkpoint's weights: from the operator's folder, the cache or the hub."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from leafwise.errors import UnavailableError
from leafwise.models.backbones.specs import Published
from leafwise.settings import Settings

FILE = "model.safetensors"
CONNECT_SECONDS = 5


def missing(cause: str) -> UnavailableError:
    return UnavailableError(f"The model's weights are missing: {cause}.", "weights_missing")


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def place_of(weights: Published | Path, settings: Settings) -> Path:
    """Where the file is, or will be. Raises if the operator has named a place without one."""
    if isinstance(weights, Path):
        return weights
    named = settings.weights
    if named is None:
        return settings.cache / weights.name / FILE
    for path in (named / weights.name / FILE, named / FILE, named):
        if path.is_file():
            return path
    raise missing(f"LEAFWISE_WEIGHTS names {named}, which holds no {FILE}")


def checked_weights(weights: Published | Path, settings: Settings, *, download: bool) -> Path:
    """The file, with the right checksum if one is published."""
    path = place_of(weights, settings)
    if isinstance(weights, Path) or (path.is_file() and sha256_of(path) == weights.sha256):
        return path
    by_hand = (
        f"put {FILE} of {weights.repository} (revision {weights.revision[:7]}) in a folder "
        f"{weights.name}, and set LEAFWISE_WEIGHTS to the folder above it"
    )
    if settings.weights is not None:
        raise missing(f"{path} has the wrong checksum; {by_hand}")
    if not download:
        raise missing(f"they have not been downloaded. Start Leafwise online once, or {by_hand}")
    with hub_client(f"Connect and try again, or {by_hand}") as hub:
        # Offline, the download itself would keep trying for half a minute.
        url = hub.hf_hub_url(weights.repository, FILE, revision=weights.revision)
        hub.get_hf_file_metadata(url, timeout=CONNECT_SECONDS)
        path.unlink(missing_ok=True)
        hub.hf_hub_download(
            weights.repository, FILE, revision=weights.revision, local_dir=path.parent
        )
    if sha256_of(path) != weights.sha256:
        path.unlink()
        raise missing(f"the download has the wrong checksum. Try again, or {by_hand}")
    return path


@contextmanager
def hub_client(remedy: str) -> Iterator[ModuleType]:
    """The hub's library, which is to send nothing about this machine."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read on import
    import huggingface_hub

    try:
        yield huggingface_hub
    except Exception as error:  # which HTTP library raises it depends on the hub client's version
        cause = (str(error) or type(error).__name__).strip().splitlines()[0].rstrip(".")
        raise missing(f"the download failed ({cause}). {remedy}") from error
