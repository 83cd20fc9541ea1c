"""Getting DINOv2-small's published weights: from the operator's folder, the cache or the hub."""

import hashlib
import logging
from pathlib import Path

from leafwise.errors import UnavailableError
from leafwise.settings import Settings

REPOSITORY = "facebook/dinov2-small"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
FILE = "model.safetensors"
SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
CONNECT_SECONDS = 5
STALL_SECONDS = 30

_BY_HAND = (
    f"put {FILE} of {REPOSITORY} (revision {REVISION[:7]}) in a folder "
    "and set LEAFWISE_WEIGHTS to it"
)

log = logging.getLogger(__name__)


def model_folder(settings: Settings) -> Path:
    return settings.cache / "dinov2-small"


def weights_path(settings: Settings) -> Path:
    if settings.weights is None:
        return model_folder(settings) / FILE
    return settings.weights if settings.weights.is_file() else settings.weights / FILE


def missing(cause: str) -> UnavailableError:
    return UnavailableError(f"The model's weights are missing: {cause}.", "weights_missing")


def require_named_weights(settings: Settings) -> None:
    if settings.weights is not None and not weights_path(settings).is_file():
        raise missing(f"LEAFWISE_WEIGHTS names {settings.weights}, which holds no {FILE}")


def read_weights(settings: Settings, *, download: bool) -> bytes:
    """The checked content of the weights file. To download, hold the model folder's lock."""
    path = weights_path(settings)
    try:
        content = path.read_bytes()
    except OSError as error:
        if settings.weights is not None:
            raise missing(f"{path} cannot be read ({error.strerror})") from error
    else:
        if hashlib.sha256(content).hexdigest() == SHA256:
            return content
        if settings.weights is not None:
            raise missing(f"{path} has the wrong checksum; {_BY_HAND}")
    if not download:
        raise missing(f"they have not been downloaded. Start Leafwise online once, or {_BY_HAND}")
    content = _download()
    if hashlib.sha256(content).hexdigest() != SHA256:
        raise missing(f"the download has the wrong checksum. Try again, or {_BY_HAND}")
    keep(path, content)
    return content


def keep(path: Path, content: bytes) -> None:
    """Write a file whole or not at all. A cache that cannot be written only costs time."""
    partial = path.with_suffix(".partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    except OSError as error:
        log.warning("Cannot keep %s, so each start makes it again: %s", path, error.strerror)


def _download() -> bytes:
    # The hub's own download function retries for a long time when the machine is offline.
    from huggingface_hub import get_session, hf_hub_url
    from rich import progress as bars
    from rich.console import Console

    url = hf_hub_url(REPOSITORY, FILE, revision=REVISION)
    timeout = (CONNECT_SECONDS, STALL_SECONDS, STALL_SECONDS, CONNECT_SECONDS)
    columns = (bars.TextColumn("Downloading DINOv2-small"), bars.BarColumn(), bars.DownloadColumn())
    chunks = []
    try:
        with get_session().stream("GET", url, timeout=timeout, follow_redirects=True) as reply:
            reply.raise_for_status()
            with bars.Progress(
                *columns, console=Console(stderr=True), redirect_stdout=False
            ) as bar:
                task = bar.add_task("", total=int(reply.headers.get("content-length", 0)) or None)
                for chunk in reply.iter_bytes(1 << 20):
                    chunks.append(chunk)
                    bar.advance(task, len(chunk))
    except Exception as error:  # which HTTP library raises it depends on the hub client's version
        cause = (str(error) or type(error).__name__).splitlines()[0].rstrip(".")
        raise missing(
            f"the download failed ({cause}). Connect and restart, or {_BY_HAND}"
        ) from error
    return b"".join(chunks)
