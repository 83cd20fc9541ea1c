"""Fetching a URL from someone else's file: within limits, and from public addresses only.

A name is looked up once, and the connection goes to the address that was checked. For that reason
no proxy is used, whatever the environment says.
"""

import socket
import ssl
import threading
import time
from concurrent.futures import Future
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cache
from http.client import HTTPException
from importlib.metadata import version
from urllib.parse import urljoin

from urllib3 import Retry
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import HTTPError, InvalidHeader

from leafwise.sources.addresses import FetchError, Target, is_public, parse_target
from leafwise.sources.pacing import LONGEST_WAIT_SECONDS, Pace

MAX_REDIRECTS = 5
TOTAL_SECONDS = 60.0
_LOOKUP_SECONDS = 6.0  # a resolver turns to its second server after five
_CONNECT_SECONDS = 6.0
_ADDRESSES_TRIED = 2
_REDIRECTS = (301, 302, 303, 307, 308)
_CHUNK = 1 << 16


class NoAnswerError(FetchError):
    """Nothing answered, not even to refuse: either the host or the network is down."""

    code = "unreachable"


class TransientError(FetchError):
    """A failure after which the same request may work: a 429, a 5xx or a broken reply."""

    code = "server_error"

    def __init__(self, message: str, code: str | None = None, retry_after: float = 0) -> None:
        super().__init__(message, code)
        self.retry_after = retry_after


@dataclass(frozen=True)
class Fetcher:
    pace: Pace
    private_hosts: frozenset[str]
    max_bytes: int
    attempts: int
    api: bool = False  # an API is paced by its requests, and photos by their bytes
    seconds: float = TOTAL_SECONDS

    def get(self, url: str) -> bytes:
        """A URL's content. After a 429, a 5xx or a broken reply it waits, and tries again."""
        host = parse_target(url).host
        attempt = 0
        while True:
            self.pace(host, requests=int(self.api))
            try:
                return self._follow(url, host)
            except TransientError as error:
                wait = error.retry_after or 2**attempt
                attempt += 1
                last = attempt == self.attempts or wait > LONGEST_WAIT_SECONDS
                # One host's long refusal must not hold up the photos of others.
                if not last or self.api:
                    self.pace(host, retry_after=wait)
                if last:
                    raise

    def _follow(self, url: str, host: str) -> bytes:
        deadline = time.monotonic() + self.seconds
        for _ in range(MAX_REDIRECTS + 1):
            body = bytearray()
            try:
                location = self._request(parse_target(url), deadline, body)
            finally:
                if body and not self.api:
                    self.pace(host, size=len(body))
            if location is None:
                return bytes(body)
            try:
                url = urljoin(url, location)
            except ValueError as error:
                raise FetchError("It redirects to no valid URL.", "bad_url") from error
        raise FetchError(f"More than {MAX_REDIRECTS} redirects.", "too_many_redirects")

    def _request(self, target: Target, deadline: float, body: bytearray) -> str | None:
        """Fill `body`, or say where the reply redirects to."""
        with closing(_connect(target, self._addresses(target))) as connection:
            # A socket's timeout starts again with each byte, so a slow reply needs a timer too.
            watchdog = threading.Timer(deadline - time.monotonic(), _cut, [connection.sock])
            watchdog.start()
            try:
                connection.timeout = self.seconds
                location = self._exchange(connection, target, body)
            except (HTTPError, HTTPException, OSError) as error:
                if time.monotonic() < deadline:
                    raise TransientError(f"{target.host} broke off its reply.") from error
            finally:
                watchdog.cancel()
        if time.monotonic() >= deadline:
            raise FetchError(f"{target.host} took more than {self.seconds:g} s.", "too_slow")
        return location

    def _exchange(self, connection: HTTPConnection, target: Target, body: bytearray) -> str | None:
        headers = {"Host": target.authority, "User-Agent": user_agent(), "Accept-Encoding": "gzip"}
        connection.request("GET", target.path, headers=headers, preload_content=False)
        with closing(connection.getresponse()) as reply:
            said = f"{target.host} answered HTTP {reply.status}."
            if reply.status in _REDIRECTS and "Location" in reply.headers:
                return reply.headers["Location"]
            if reply.status == 429 or reply.status >= 500:
                code = "source_busy" if reply.status == 429 else None
                raise TransientError(said, code, _seconds(reply.headers.get("Retry-After", "0")))
            if reply.status != 200:
                raise FetchError(said)
            while len(body) + (reply.length_remaining or 0) <= self.max_bytes:
                if not (chunk := reply.read(_CHUNK)):
                    return None
                body += chunk
        raise FetchError(f"Larger than the limit of {self.max_bytes / 1e6:g} MB.", "too_large")

    def _addresses(self, target: Target) -> list[str]:
        addresses = look_up(target.host)
        if not target.is_among(self.private_hosts) and not all(map(is_public, addresses)):
            raise FetchError(
                f"{target.host} is not a public address. To fetch from it, name it in "
                "LEAFWISE_FETCH_PRIVATE_HOSTS.",
                "private_address",
            )
        return addresses


@cache
def user_agent() -> str:
    return f"Leafwise/{version('leafwise')} (self-hosted leaf identification)"


def look_up(host: str) -> list[str]:
    """A host's addresses. The resolver takes no timeout, so it runs on a thread of its own."""
    found: Future[list[str]] = Future()

    def ask() -> None:
        try:
            answers = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
            found.set_result([str(answer[4][0]) for answer in answers])
        except (OSError, ValueError) as error:
            found.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()
    try:
        return found.result(_LOOKUP_SECONDS)
    except (OSError, ValueError) as error:
        if isinstance(error, TimeoutError) or getattr(error, "errno", 0) == socket.EAI_AGAIN:
            raise NoAnswerError(f"No name server answered for {host}.") from error
        raise FetchError(f"The host {host} was not found.") from error


def _connect(target: Target, addresses: list[str]) -> HTTPConnection:
    # The first address of each family comes first, since a network may lack IPv6.
    other_family = [each for each in addresses if (":" in each) != (":" in addresses[0])]
    tried = [addresses[0], *(other_family or addresses[1:])][:_ADDRESSES_TRIED]
    failure: FetchError = NoAnswerError(f"{target.host} did not answer.")
    for address in tried:
        timeout = _CONNECT_SECONDS / len(tried)
        connection = (
            HTTPSConnection(
                address,
                target.port,
                timeout=timeout,
                server_hostname=target.host,
                ssl_context=_tls(ssl.get_default_verify_paths()),
            )
            if target.scheme == "https"
            else HTTPConnection(address, target.port, timeout=timeout)
        )
        try:
            connection.connect()
            return connection
        except (HTTPError, OSError, ValueError) as error:
            connection.close()
            if isinstance(error, ssl.SSLError | ValueError):
                reason = getattr(error, "verify_message", None) or "the handshake failed"
                failure = FetchError(f"No secure connection to {target.host}: {reason}.")
            elif isinstance(error.__cause__ or error, ConnectionError):
                failure = FetchError(f"{target.host} refused the connection.")
    raise failure


@cache
def _tls(authorities: ssl.DefaultVerifyPaths) -> ssl.SSLContext:
    """Loading the authorities' certificates is slow, so it is done once for each set of them."""
    return ssl.create_default_context()


def _cut(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


def _seconds(retry_after: str) -> float:
    try:
        return Retry().parse_retry_after(retry_after)
    except (InvalidHeader, ValueError, OverflowError):
        return 0
