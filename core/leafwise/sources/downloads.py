"""Downloading photos, several at once. A link that fails costs one photo."""

import io
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import NamedTemporaryFile

from leafwise.errors import InputError, UnavailableError
from leafwise.leafsets.records import Entry, Skipped
from leafwise.photos.headers import sniff
from leafwise.settings import Settings
from leafwise.sources.addresses import (
    FetchError,
    NoAnswerError,
    UnreachableError,
    parse_hosts,
    parse_target,
)
from leafwise.sources.fetching import Fetcher
from leafwise.sources.pacing import Pace
from leafwise.sources.remote_photos import RemotePhoto

DOWNLOADS_AT_ONCE = 6
_ATTEMPTS = 4


@dataclass(frozen=True)
class _Failure:
    host: str
    error: InputError


class Downloader:
    """`reached` collects the hosts that have answered, to tell a dead host from no network."""

    def __init__(
        self,
        settings: Settings,
        pace: Pace,
        at_once: int = DOWNLOADS_AT_ONCE,
        reached: set[str] | None = None,
    ) -> None:
        self._limits, self._at_once = settings.limits, at_once
        hosts = parse_hosts(settings.fetch_private_hosts)
        self._reached = set() if reached is None else reached
        most = self._limits.photo_bytes
        self._fetcher = Fetcher(pace, hosts, most, _ATTEMPTS, reached=self._reached)

    def download(self, photos: Sequence[RemotePhoto], folder: Path) -> Generator[Entry | Skipped]:
        """Save the photos in a folder, and give each in order while the next ones are under way.

        The `file` of each is its URL.
        """
        with ThreadPoolExecutor(self._at_once, "download") as pool:
            results = pool.map(partial(self._download, folder, {}), photos)
            first = self._until_an_answer(results)
            for photo, result in zip(photos, chain(first, results), strict=True):
                yield result if isinstance(result, Entry) else Skipped(photo.url, str(result.error))

    def _until_an_answer(self, results: Iterator[Entry | _Failure]) -> list[Entry | _Failure]:
        """The results up to the first answer. If none comes, the network may be down."""
        silent: list[_Failure] = []
        for result in results:
            if isinstance(result, Entry) or not isinstance(result.error, NoAnswerError):
                return [*silent, result]
            silent.append(result)
        if silent and (not self._reached or any(each.host in self._reached for each in silent)):
            raise no_network(silent[0].error)
        return [*silent]

    def _download(
        self, folder: Path, given_up: dict[str, InputError], photo: RemotePhoto
    ) -> Entry | _Failure:
        host = ""
        try:
            host = parse_target(photo.url).authority
            if host in given_up:
                return _Failure(host, given_up[host])
            content = self._fetcher.get(photo.url)
            if content[:1024].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
                raise FetchError("The link gives a web page, not a photo.", "not_a_photo")
            suffix = f".{sniff(io.BytesIO(content), self._limits).format.lower()}"
        except InputError as error:
            if isinstance(error, UnreachableError) or error.code == "source_busy":
                given_up[host] = error
            return _Failure(host, error)
        with NamedTemporaryFile(dir=folder, suffix=suffix, delete=False) as file:
            file.write(content)
        return Entry(photo.url, Path(file.name), photo.species, photo.provenance)


def no_network(cause: InputError) -> UnavailableError:
    return UnavailableError(
        f"There seems to be no network: {cause} Check this machine's connection to the internet. "
        "If it needs a proxy, set HTTPS_PROXY.",
        "no_network",
    )
