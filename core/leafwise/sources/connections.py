"""Connecting to a host that someone else's file names, if it is a public one.

A name is looked up once, and the connection goes to the address that was checked. A proxy is given
the name instead, since that is what its own rules go by.
"""

import re
import socket
import ssl
import threading
from concurrent.futures import Future
from functools import cache
from http.client import HTTPException

from urllib3.connection import HTTPConnection, HTTPSConnection, ProxyConfig
from urllib3.exceptions import HTTPError

from leafwise.proxies import Proxy
from leafwise.sources.addresses import (
    FetchError,
    NoAnswerError,
    Target,
    UnreachableError,
    is_public,
    is_public_name,
)
from leafwise.sources.remote_photos import is_inaturalist_host

_LOOKUP_SECONDS = 6.0  # a resolver turns to its second server after five
_CONNECT_SECONDS = 6.0
_ADDRESSES_TRIED = 2


def connect(target: Target, proxy: Proxy | None, private_hosts: frozenset[str]) -> HTTPConnection:
    is_allowed = target.is_among(private_hosts)
    if proxy is None:
        addresses = look_up(target.host)
        if is_allowed or all(map(is_public, addresses)):
            return _direct(target, addresses)
    elif is_allowed or is_inaturalist_host(target.host) or _seems_public(target.host):
        return _by_proxy(target, proxy)
    raise FetchError(
        f"{target.host} is not a public address. To fetch from it, name it in "
        "LEAFWISE_FETCH_PRIVATE_HOSTS.",
        "private_address",
    )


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
        raise UnreachableError(f"The host {host} was not found.") from error


def _seems_public(host: str) -> bool:
    try:
        return all(map(is_public, look_up(host)))
    except UnreachableError:  # on many networks, only the proxy can look up a name outside
        return is_public_name(host)


def _direct(target: Target, addresses: list[str]) -> HTTPConnection:
    # The first address of each family comes first, since a network may lack IPv6.
    other_family = [each for each in addresses if (":" in each) != (":" in addresses[0])]
    tried = [addresses[0], *(other_family or addresses[1:])][:_ADDRESSES_TRIED]
    failures, timeout = [], _CONNECT_SECONDS / len(tried)
    for address in tried:
        connection = (
            HTTPSConnection(
                address,
                target.port,
                timeout=timeout,
                server_hostname=target.host,
                ssl_context=_tls(),
            )
            if target.scheme == "https"
            else HTTPConnection(address, target.port, timeout=timeout)
        )
        try:
            return _opened(connection, target.host)
        except FetchError as error:
            failures.append(error)
    raise min(failures, key=lambda each: isinstance(each, NoAnswerError))


def _by_proxy(target: Target, proxy: Proxy) -> HTTPConnection:
    """A tunnel for https. For http, the request must then name the whole URL."""
    host, scheme = str(proxy.url.host).strip("[]"), str(proxy.url.scheme)
    port = proxy.url.port or (443 if scheme == "https" else 80)
    if "https" not in (scheme, target.scheme):
        connection = HTTPConnection(host, port, timeout=_CONNECT_SECONDS)
    else:
        connection = HTTPSConnection(
            host,
            port,
            timeout=_CONNECT_SECONDS,
            ssl_context=_tls(),
            proxy_config=ProxyConfig(_tls(), False, None, None),
        )
    if target.scheme == "https":
        connection.set_tunnel(target.host, target.port, proxy.headers, scheme)
    return _opened(connection, f"{target.host}, by the proxy {proxy.url},")


def _opened(connection: HTTPConnection, name: str) -> HTTPConnection:
    try:
        connection.connect()
    except (HTTPError, HTTPException, OSError, ValueError) as error:
        connection.close()
        raise _failure(error, name) from error
    return connection


def _failure(error: Exception, name: str) -> FetchError:
    if isinstance(error, ValueError):  # as is a certificate's fault
        reason = getattr(error, "verify_message", None) or "the handshake failed"
        return FetchError(f"No secure connection to {name.rstrip(',')}: {reason}.")
    if refusal := re.match(r"Tunnel connection failed: (\d+)", str(error)):
        kind = FetchError if refusal[1].startswith("4") else UnreachableError
        return kind(f"{name} was refused with HTTP {refusal[1]}.")
    if isinstance(error.__cause__ or error, ConnectionError | ssl.SSLError):
        return UnreachableError(f"{name} refused or dropped the connection.")
    return NoAnswerError(f"{name} did not answer.")


def _tls() -> ssl.SSLContext:
    return _trusting(ssl.get_default_verify_paths())


@cache
def _trusting(authorities: ssl.DefaultVerifyPaths) -> ssl.SSLContext:
    """Loading the authorities' certificates is slow, so it is done once for each set of them."""
    return ssl.create_default_context()
