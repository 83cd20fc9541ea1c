"""Getting a network's files: from the operator's folder, the cache or the hub."""

import hashlib
import io
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from filelock import FileLock

from leafwise.errors import UnavailableError
from leafwise.models.networks.specs import Published
from leafwise.settings import MEGA, Settings

CONNECT_SECONDS = 5

log = logging.getLogger(__name__)


def missing(cause: str) -> UnavailableError:
    return UnavailableError(f"The model's weights are missing: {cause}.", "weights_missing")


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def place_of(wanted: Published | Path, settings: Settings) -> Path:
    """Where the file is, or will be. Raises if the operator has named a place without one."""
    if isinstance(wanted, Path):
        return wanted
    named = settings.weights
    if named is None:
        return settings.cache / wanted.name / wanted.file
    for path in (named / wanted.name / wanted.file, named / wanted.file, named):
        if path.is_file():
            return path
    raise missing(f"LEAFWISE_WEIGHTS names {named}, which holds no {wanted.name}/{wanted.file}")


def checked_file(wanted: Published | Path, settings: Settings, *, download: bool) -> Path:
    """The file, with the right checksum if one is published."""
    path = place_of(wanted, settings)
    if isinstance(wanted, Path) or _is_sound(path, wanted):
        return path
    by_hand = (
        f"put {wanted.file} of {wanted.repository} (revision {wanted.revision[:7]}) in a folder "
        f"{wanted.name}, and set LEAFWISE_WEIGHTS to the folder above it"
    )
    if settings.weights is not None:
        raise missing(f"{path} has the wrong checksum; {by_hand}")
    if not download:
        raise missing(f"they have not been downloaded. Start Leafwise online once, or {by_hand}")
    with hub_client(f"Connect and try again, or {by_hand}") as hub:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{path}.lock"):
            is_sound = _is_sound(path, wanted) or _download(hub, wanted, path)
    if not is_sound:
        raise missing(f"the download has the wrong checksum. Try again, or {by_hand}")
    return path


def _is_sound(path: Path, wanted: Published) -> bool:
    return path.is_file() and wanted.sha256 in (None, sha256_of(path))


class _Download(io.FileIO):
    """A file that is appended to, and logs each tenth of its size."""

    def __init__(self, path: Path, name: str, size: int) -> None:
        super().__init__(path, "a")
        self._name, self._size = name, size

    def write(self, content: Any, /) -> int:
        before, written = 10 * self.tell() // self._size, super().write(content)
        if (tenths := 10 * self.tell() // self._size) > before:
            log.warning("%s: %d%%", self._name, 10 * tenths)
        return written


def _download(hub: ModuleType, wanted: Published, path: Path) -> bool:
    """Whether the file has arrived whole. `hf_hub_download` would start again at each run."""
    url = hub.hf_hub_url(wanted.repository, wanted.file, revision=wanted.revision)
    if wanted.licence:
        log.warning("%s", wanted.licence)
    # Offline, the download itself would keep trying for half a minute.
    size = hub.get_hf_file_metadata(url, timeout=CONNECT_SECONDS).size
    partial, name = Path(f"{path}.partial"), f"{wanted.repository}/{wanted.file}"
    with _Download(partial, name, size) as file, hub.utils.disable_progress_bars():
        # As warnings, which a command shows without having set up any logging.
        left = f"{(size - file.tell()) / MEGA:,.0f} MB{' that are left' * bool(file.tell())}"
        log.warning("Downloading %s (%s) into %s, once.", name, left, path.parent)
        if file.tell() < size:
            options = {"resume_size": file.tell(), "headers": hub.utils.build_hf_headers()}
            hub.file_download.http_get(url, file, expected_size=size, **options)
    if _is_sound(partial, wanted):
        return bool(partial.replace(path))
    partial.unlink()
    return False


@contextmanager
def hub_client(remedy: str) -> Iterator[ModuleType]:
    """The hub's library, which is to send nothing about this machine."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read on import
    import huggingface_hub.file_download

    try:
        yield huggingface_hub
    except Exception as error:  # which HTTP library raises it depends on the hub client's version
        cause = (str(error) or type(error).__name__).strip().splitlines()[0].rstrip(".")
        raise missing(f"the download failed ({cause}). {remedy}") from error
