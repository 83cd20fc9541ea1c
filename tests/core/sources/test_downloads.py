import base64
import gzip
import socket
import ssl
import subprocess
import threading

import pytest

from leafwise.errors import LeafwiseError, UnavailableError
from leafwise.leafsets import Entry, LeafSet, Skipped
from leafwise.settings import Settings
from leafwise.sources.addresses import FetchError
from leafwise.sources.downloads import Downloader
from leafwise.sources.fetching import Fetcher
from leafwise.sources.remote_photos import RemotePhoto
from tests.support.inaturalist import (
    DEAD_LINK,
    DROPPED,
    SERVER_ERROR,
    WEB_PAGE,
    Answer,
    FakeINaturalist,
    too_many_requests,
)
from tests.support.leaves import photo
from tests.support.needs import program


def photos(*urls):
    return [RemotePhoto(url, "Acer rubrum", "CC BY", credit="observer1") for url in urls]


def download(downloader, photos, folder):
    results = list(downloader.download(photos, folder))
    return LeafSet(*([r for r in results if isinstance(r, kind)] for kind in (Entry, Skipped)))


def redirect(url):
    return Answer(302, headers={"Location": url})


@pytest.fixture
def resolver(monkeypatch):
    """Names under .test resolve to loopback without a look-up, or fail while `down`."""
    real = socket.getaddrinfo

    def resolve(host, *arguments, **keywords):
        if host != "127.0.0.1":
            resolve.asked.append(host)
            if host in resolve.down:
                raise socket.gaierror(socket.EAI_AGAIN, "Temporary failure in name resolution")
        return real("127.0.0.1", *arguments, **keywords)

    resolve.asked, resolve.down = [], set()
    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    return resolve


@pytest.fixture
def tls(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    options = "req -x509 -newkey ed25519 -nodes -subj /CN=a"
    names = ["-addext", "subjectAltName=DNS:a.test,DNS:proxy.test"]
    command = [program("openssl"), *options.split(), *names, "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context


@pytest.fixture
def trusted(tls, tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "certificate.pem"))


@pytest.fixture
def proxy(fake, resolver, monkeypatch):
    """The environment names the test's server as its proxy, which alone can look up a.test."""
    resolver.down = {"a.test", "b.test", "nas", "nas.internal"}
    for variable in ("http_proxy", "https_proxy"):
        monkeypatch.setenv(variable, f"me:s%40cret@127.0.0.1:{fake.port}")
    monkeypatch.setenv("no_proxy", "direct.test")
    return fake


def test_photos_come_several_at_once_and_in_order(fake, downloader, pace, tmp_path):
    contents = [photo(seed=seed) for seed in range(3)]
    urls = fake.observe("Acer rubrum", *contents)
    together = threading.Barrier(3, timeout=20)
    fake.on_request = lambda request: together.wait()
    entries = download(downloader, photos(*urls), tmp_path).entries
    assert [(e.file, e.path.read_bytes()) for e in entries] == list(
        zip(urls, contents, strict=True)
    )
    assert entries[0].provenance == {"credit": "observer1", "licence": "CC BY"}
    assert sorted(pace.sizes) == sorted(map(len, contents))
    assert fake.requests[0].headers["User-Agent"].startswith("Leafwise/")


def test_the_first_photo_is_given_while_the_next_is_under_way(fake, downloader, tmp_path):
    first, second = fake.observe("Acer rubrum", photo, photo)
    given = threading.Event()
    fake.on_request = lambda request: second.endswith(request.path) and given.wait(20)
    results = downloader.download(photos(first, second), tmp_path)
    assert next(results).file == first
    assert len(list(tmp_path.iterdir())) == 1
    given.set()
    assert [each.file for each in results] == [second]


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (DEAD_LINK, "HTTP 404"),
        (WEB_PAGE, "a web page"),
        (Answer(200), "empty"),
        (SERVER_ERROR, "HTTP 503"),
        (Answer(200, b"\xff\xd8", {"Content-Length": 900}), "broke off"),
        (Answer(200, b"", {"Content-Length": 10**9}), "Larger than"),
        (Answer(200, bytes(300_000), {"Content-Length": None}), "Larger than"),
        (Answer(200, gzip.compress(bytes(10**7)), {"Content-Encoding": "gzip"}), "Larger than"),
        (redirect("medium.jpg"), "More than 5 redirects"),
        (redirect("file:///photo.jpg"), "Only http and https"),
        (redirect("http://["), "no valid URL"),
    ],
)
def test_a_bad_link_costs_one_photo(fake, pace, tmp_path, answer, reason):
    bad, good = fake.observe("Acer rubrum", photo, photo)
    fake.fail(bad, answer)
    downloader = Downloader(Settings(**fake.settings, max_photo_mb=0.2), pace)
    result = download(downloader, photos(bad, good), tmp_path)
    assert [entry.file for entry in result.entries] == [good]
    assert result.skipped[0].file == bad
    assert reason in result.skipped[0].reason
    assert len(list(tmp_path.iterdir())) == 1


def test_429_and_5xx_are_waited_on(fake, downloader, pace, tmp_path):
    (url,) = fake.observe("Acer rubrum")
    fake.fail(url, too_many_requests(17), times=1)
    fake.fail(url, SERVER_ERROR, times=2)
    assert len(download(downloader, photos(url), tmp_path).entries) == 1
    assert pace.waits == [17, 2, 4]


def test_a_host_that_stays_busy_is_left_alone(fake, pace, tmp_path):
    urls = fake.observe("Acer rubrum", photo, photo, photo)
    fake.fail("/photos", too_many_requests(7200))
    downloader = Downloader(Settings(**fake.settings), pace, at_once=1)
    assert len(download(downloader, photos(*urls), tmp_path).skipped) == 3
    assert len(fake.requests) == 1


def test_a_trickle_is_cut_off_and_tried_again(fake, pace):
    (url,) = fake.observe("Acer rubrum")
    fake.fail(url, Answer(200, bytes(1000), drip=0.02), times=2)
    fetcher = Fetcher(pace, frozenset(["127.0.0.1"]), 10**6, attempts=2, seconds=0.2)
    with pytest.raises(FetchError, match=r"more than 0\.2 s"):
        fetcher.get(url)
    assert len(fake.requests) == 2


def test_a_failed_lookup_handshake_or_reply_is_tried_again(resolver, tls, trusted):
    def pace(host, *, requests=0, size=0, retry_after=0):
        if retry_after:
            waits.append(retry_after)
            resolver.down, server.drop_share = set(), len(waits) == 1

    with FakeINaturalist(tls) as server:
        url = server.observe("Acer rubrum")[0]
        server.fail(url, DROPPED, times=1)
        waits, resolver.down, server.dropped = [], {"a.test"}, 1  # so the next drop is at once
        fetcher = Fetcher(pace, frozenset(["a.test"]), 10**6, 4)
        assert fetcher.get(url.replace("127.0.0.1", "a.test")) == photo()
    assert waits == [1, 2, 4]


@pytest.mark.parametrize("host", ["127.0.0.1", "photos.test"])
def test_loopback_is_refused_unless_named(fake, pace, tmp_path, resolver, host):
    (url,) = fake.observe("Acer rubrum")
    downloader = Downloader(Settings(inaturalist_url=fake.settings["inaturalist_url"]), pace)
    (skipped,) = download(downloader, photos(url.replace("127.0.0.1", host)), tmp_path).skipped
    assert "LEAFWISE_FETCH_PRIVATE_HOSTS" in skipped.reason
    assert fake.requests == []


def test_a_redirect_is_checked_again(fake, downloader, tmp_path):
    with FakeINaturalist() as other:
        fake.fail("/away", redirect(other.observe("Acer rubrum")[0]))
        fake.fail("/moved", redirect(fake.observe("Acer rubrum")[0]))
        result = download(downloader, photos(f"{fake.root}/away", f"{fake.root}/moved"), tmp_path)
    assert [entry.file for entry in result.entries] == [f"{fake.root}/moved"]
    assert "not a public address" in result.skipped[0].reason
    assert other.requests == []


def test_a_name_is_looked_up_once_and_no_proxy_is_heeded(proxy, pace, resolver):
    with FakeINaturalist() as server:
        url = server.observe("Acer rubrum")[0].replace("127.0.0.1", "direct.test")
        assert Fetcher(pace, frozenset(["direct.test"]), 10**6, 1).get(url) == photo()
    assert (resolver.asked, proxy.requests) == (["direct.test"], [])
    assert server.requests[0].headers["Host"] == f"direct.test:{server.port}"


def test_a_proxy_gets_the_name_and_its_password(proxy, pace, tls, trusted):
    path, proxy.tunnel_tls = proxy.observe("Acer rubrum")[0].removeprefix(proxy.root), tls
    fetcher = Fetcher(pace, frozenset(), 10**6, 1)
    assert fetcher.get(f"http://a.test{path}") == fetcher.get(f"https://a.test{path}") == photo()
    plain, tunnel, within = (
        {key.lower(): text for key, text in each.headers.items()} for each in proxy.requests
    )
    basic = f"Basic {base64.b64encode(b'me:s@cret').decode()}"
    assert plain["proxy-authorization"] == tunnel["proxy-authorization"] == basic
    assert (proxy.requests[1].path, within.get("proxy-authorization")) == ("a.test:443", None)
    with pytest.raises(FetchError, match="Hostname mismatch"):
        fetcher.get(f"https://b.test{path}")
    proxy.fail("a.test:443", Answer(407))
    with pytest.raises(FetchError, match=r"by the proxy http://127.0.0.1:\d+, was refused.* 407"):
        fetcher.get(f"https://a.test{path}")
    assert pace.waits == []


def test_a_proxy_may_speak_tls_but_not_socks(proxy, pace, tls, trusted, monkeypatch):
    fetcher = Fetcher(pace, frozenset(), 10**6, 1)
    with FakeINaturalist(tls) as secure:
        url = secure.observe("Acer rubrum")[0].replace(secure.root, "http://a.test")
        monkeypatch.setenv("http_proxy", f"https://proxy.test:{secure.port}")
        assert fetcher.get(url) == photo()
    monkeypatch.setenv("http_proxy", f"socks5://127.0.0.1:{proxy.port}")
    with pytest.raises(LeafwiseError, match="HTTP_PROXY is not the address of an HTTP proxy"):
        fetcher.get(url)


@pytest.mark.parametrize("host", ["127.0.0.1", "resolved.test", "nas", "nas.internal"])
def test_a_proxy_is_not_sent_to_a_private_host(proxy, pace, host):
    proxy.fail("/away", redirect(f"http://{host}:{proxy.port}/private"))
    with pytest.raises(FetchError, match="not a public address"):
        Fetcher(pace, frozenset(), 10**6, 1).get("http://a.test/away")
    assert [each.path for each in proxy.requests] == ["/away"]


def test_the_certificate_must_be_for_the_name(pace, resolver, tls, tmp_path, monkeypatch):
    fetcher = Fetcher(pace, frozenset(["a.test", "b.test"]), 10**6, 1)
    with FakeINaturalist(tls) as server:
        (url,) = server.observe("Acer rubrum")
        with pytest.raises(FetchError, match="No secure connection"):
            fetcher.get(url.replace("127.0.0.1", "a.test"))
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "certificate.pem"))
        assert fetcher.get(url.replace("127.0.0.1", "a.test")) == photo()
        with pytest.raises(FetchError, match="Hostname mismatch"):
            fetcher.get(url.replace("127.0.0.1", "b.test"))


def test_no_network_is_told_from_one_silent_host(fake, pace, tmp_path, resolver):
    (url,) = fake.observe("Acer rubrum")
    one, other = (photos(url.replace("127.0.0.1", host)) for host in ("a.test", "b.test"))
    settings = Settings(**fake.settings | {"fetch_private_hosts": "a.test,b.test"})
    downloader = Downloader(settings, pace)
    resolver.down = {"a.test", "b.test"}
    with pytest.raises(UnavailableError, match="no network"):
        download(downloader, one + other, tmp_path)
    resolver.down = {"b.test"}
    assert len(download(downloader, one, tmp_path).entries) == 1
    assert "No name server" in download(downloader, other, tmp_path).skipped[0].reason
    resolver.down = {"a.test", "b.test"}
    with pytest.raises(UnavailableError, match="no network"):
        download(downloader, one, tmp_path)
