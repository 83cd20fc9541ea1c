"""The proxy that `HTTPS_PROXY`, `HTTP_PROXY`, `ALL_PROXY` and `NO_PROXY` name for a host."""

from dataclasses import dataclass, field
from urllib.parse import unquote
from urllib.request import getproxies, proxy_bypass

from urllib3 import make_headers
from urllib3.exceptions import LocationParseError
from urllib3.util import Url, parse_url

from leafwise.errors import LeafwiseError


@dataclass(frozen=True)
class Proxy:
    url: Url  # without its `user:password@`, so that a message may show it
    headers: dict[str, str] = field(repr=False)  # which carry those


def proxy_for(scheme: str, authority: str) -> Proxy | None:
    named = getproxies()
    variable = scheme if scheme in named else "all"
    if variable not in named or proxy_bypass(authority):
        return None
    try:
        url = parse_url(text if "://" in (text := named[variable]) else f"http://{text}")
    except LocationParseError:  # its message would quote the password
        url = Url()
    if url.scheme not in ("http", "https") or not url.host:
        raise LeafwiseError(
            f"{variable.upper()}_PROXY is not the address of an HTTP proxy. Give it as "
            "http://HOST:PORT or http://USER:PASSWORD@HOST:PORT.",
            "invalid_proxy",
        )
    headers = make_headers(proxy_basic_auth=url.auth and unquote(url.auth))
    return Proxy(Url(url.scheme, host=url.host, port=url.port), headers)
