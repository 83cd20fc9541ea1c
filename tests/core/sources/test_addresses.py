"""Pure functions: no test here opens a socket."""

import pytest

from leafwise.sources.addresses import FetchError, is_public, parse_hosts, parse_target, web_link

_NOT_PUBLIC = """127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.0.1 100.64.0.1 192.0.0.9
    198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1 fe80::1%1 fc00::1 fec0::1 ff0e::1
    ::ffff:127.0.0.1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 64:ff9b:1::1 2002:a00:1:: 2001::1
    2001:db8::1"""


def test_only_addresses_on_the_internet_are_public():
    assert [address for address in _NOT_PUBLIC.split() if is_public(address)] == []
    assert all(map(is_public, ["93.1.2.3", "2a00::1", "::ffff:93.1.2.3", "64:ff9b::5d01:203"]))


@pytest.mark.parametrize(
    "url",
    ["file:///a.jpg", "ftp://a.test/a", "javascript:alert(1)", "a.jpg", "http://", "http://["],
)
def test_only_web_urls_are_fetched_or_shown(url):
    with pytest.raises(FetchError):
        parse_target(url)
    assert web_link(url) == ""


def test_a_named_host_is_matched_whole():
    hosts = parse_hosts(" NAS.test, other.test:81 ,::1")
    urls = ["nas.test:9", "other.test:81", "[::1]", "other.test", "a.nas.test", "nas.test@b.test"]
    allowed = [parse_target(f"http://{url}/").is_among(hosts) for url in urls]
    assert allowed == [True, True, True, False, False, False]
