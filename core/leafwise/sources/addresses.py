"""Which URLs and addresses may be fetched from. Nothing here opens a socket."""

from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from urllib3.exceptions import LocationParseError
from urllib3.util import parse_url

from leafwise.errors import InputError

_PORTS = {"http": 80, "https": 443}
_LONGEST_URL = 2000
_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Ranges that `is_global` lets through in some versions of Python.
_SPECIAL = [ip_network(text) for text in ("192.0.0.0/24", "192.88.99.0/24", "3fff::/20")]
# The top-level names that private networks use by custom.
_PRIVATE_NAMES = (
    *("localhost", "localdomain", "local", "arpa"),
    *("intranet", "internal", "private", "corp", "home", "lan"),
)


class FetchError(InputError):
    """One URL that cannot be had. Others may still work."""

    code = "dead_link"


class TransientError(FetchError):
    """A failure after which the same request may work: a 429, a 5xx, a broken or a slow reply."""

    code = "server_error"

    def __init__(self, message: str, code: str | None = None, retry_after: float = 0) -> None:
        super().__init__(message, code)
        self.retry_after = retry_after


class UnreachableError(TransientError):
    """The host's name was not found, or no connection came about."""

    code = "unreachable"


class NoAnswerError(UnreachableError):
    """Nothing answered, not even to refuse: either the host or the network is down."""


@dataclass(frozen=True)
class Target:
    scheme: str
    host: str
    port: int
    path: str  # with the query

    @property
    def authority(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port == _PORTS[self.scheme] else f"{host}:{self.port}"

    def is_among(self, hosts: frozenset[str]) -> bool:
        name = f"[{self.host}]" if ":" in self.host else self.host
        return not hosts.isdisjoint({self.host, name, f"{name}:{self.port}"})


def parse_target(url: str) -> Target:
    try:
        parts = parse_url(url.strip())
    except LocationParseError as error:
        raise FetchError("Not a valid URL.", "bad_url") from error
    if parts.scheme is None or parts.scheme not in _PORTS:
        raise FetchError("Only http and https URLs are fetched.", "bad_url")
    if not parts.host or len(url) > _LONGEST_URL:
        raise FetchError("Not a valid URL.", "bad_url")
    port = parts.port or _PORTS[parts.scheme]
    return Target(parts.scheme, parts.host.strip("[]"), port, parts.request_uri)


def web_link(text: str) -> str:
    """A link that is safe to show, or nothing: another scheme could run a script."""
    try:
        parse_target(text)
    except FetchError:
        return ""
    return parse_url(text.strip()).url


def parse_hosts(text: str) -> frozenset[str]:
    """Hosts with commas between. One with a port allows that port alone."""
    return frozenset(filter(None, (host.strip().lower() for host in text.split(","))))


def is_public_name(host: str) -> bool:
    """Whether a name has the form of one on the internet. An address has not."""
    *labels, top = host.lower().rstrip(".").split(".")
    return bool(labels) and top[:1].isalpha() and ":" not in host and top not in _PRIVATE_NAMES


def is_public(text: str) -> bool:
    """Whether an address is on the internet, and so is any IPv4 address that it stands for."""
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        if address in _NAT64:
            return is_public(str(IPv4Address(address.packed[-4:])))
        if inner := address.ipv4_mapped or address.sixtofour:
            return is_public(str(inner))
        if address not in _GLOBAL_UNICAST:
            return False
    special = any(address in network for network in _SPECIAL)
    return address.is_global and not address.is_multicast and not special
