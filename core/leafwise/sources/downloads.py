"""Downloading photos, several at once. A link that fails costs one photo."""

import io
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile

from leafwise.errors import InputError, UnavailableError
from leafwise.leafsets.records import Entry, LeafSet, Skipped
from leafwise.settings import Settings
from leafwise.sniff import sniff
from leafwise.sources.addresses import FetchError, parse_hosts, parse_target
from leafwise.sources.fetching import Fetcher, PassingError, SilenceError
from leafwise.sources.pacing import Pace
from leafwise.sources.records import RemotePhoto

DOWNLOADS_AT_ONCE = 6
_ATTEMPTS = 4


@dataclass(frozen=True)
class _Failure:
    host: str
    error: InputError


class Downloader:
    """Keep one for a whole job: the hosts that it has reached tell a dead one from no network."""

    def __init__(self, settings: Settings, pace: Pace, at_once: int = DOWNLOADS_AT_ONCE) -> None:
        self._limits, self._at_once = settings.limits, at_once
        hosts = parse_hosts(settings.fetch_private_hosts)
        self._fetcher = Fetcher(pace, hosts, self._limits.photo_bytes, _ATTEMPTS)
        self._reached: set[str] = set()

    def download(self, photos: Sequence[RemotePhoto], folder: Path) -> LeafSet:
        """Save the photos in a folder, in order. An entry's `file` is its URL."""
        given_up: dict[str, FetchError] = {}
        with ThreadPoolExecutor(self._at_once, "download") as pool:
            results = list(pool.map(partial(self._download, folder, given_up), photos))
        failures = [result for result in results if isinstance(result, _Failure)]
        silent = [failure for failure in failures if isinstance(failure.error, SilenceError)]
        lost = not self._reached or any(failure.host in self._reached for failure in silent)
        if silent and len(silent) == len(photos) and lost:
            raise no_network(silent[0].error)
        return LeafSet(
            [result for result in results if isinstance(result, Entry)],
            [
                Skipped(photo.url, str(result.error))
                for photo, result in zip(photos, results, strict=True)
                if isinstance(result, _Failure)
            ],
        )

    def _download(
        self, folder: Path, given_up: dict[str, FetchError], photo: RemotePhoto
    ) -> Entry | _Failure:
        host = ""
        try:
            host = parse_target(photo.url).authority
            if host in given_up:
                return _Failure(host, given_up[host])
            content = self._fetcher.get(photo.url)
            self._reached.add(host)
            if content[:1024].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
                raise FetchError("The link gives a web page, not a photo.", "not_a_photo")
            suffix = f".{sniff(io.BytesIO(content), self._limits).format.lower()}"
        except InputError as error:
            busy = isinstance(error, PassingError) and error.code == "source_busy"
            if isinstance(error, FetchError) and (busy or isinstance(error, SilenceError)):
                given_up[host] = error
            return _Failure(host, error)
        with NamedTemporaryFile(dir=folder, suffix=suffix, delete=False) as file:
            file.write(content)
        return Entry(photo.url, Path(file.name), photo.species, photo.provenance)


def no_network(cause: InputError) -> UnavailableError:
    return UnavailableError(
        f"There seems to be no network: {cause} Check this machine's connection to the internet. "
        "It must be direct, as no proxy is used.",
        "no_network",
    )
