"""Getting onnxruntime-web, from a registry on loopback."""

import base64
import gzip
import threading
from contextlib import contextmanager

import pytest
from werkzeug.serving import make_server
from werkzeug.wrappers import Request, Response

from leafwise.errors import LeafwiseError
from leafwise.pack.web_runtime import VERSION, runtime_files
from leafwise.settings import Settings
from tests.support.inaturalist import FakeINaturalist
from tests.support.packs import runtime_tarball


@contextmanager
def registry(content):
    @Request.application
    def serve(request):
        is_ours = request.path == f"/npm/onnxruntime-web/-/onnxruntime-web-{VERSION}.tgz"
        is_known = request.authorization and request.authorization.password == "s3cret"
        return Response(content) if is_ours and is_known else Response(status=404)

    server = make_server("127.0.0.1", 0, serve)
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    try:
        yield f"http://me:s3cret@127.0.0.1:{server.server_port}/npm/"
    finally:
        server.shutdown()
        server.server_close()


def test_a_proxy_gets_its_password(tmp_path, monkeypatch):
    with FakeINaturalist() as proxy:
        monkeypatch.setenv("http_proxy", f"http://me:s3cret@127.0.0.1:{proxy.port}")
        monkeypatch.setenv("no_proxy", "")
        with pytest.raises(LeafwiseError, match="answered 404"):
            runtime_files(Settings(cache=tmp_path, npm_registry="http://registry.test"))
    assert f"Basic {base64.b64encode(b'me:s3cret').decode()}" in proxy.requests[0].headers.values()


def test_only_the_pinned_release_is_taken_and_it_is_fetched_once(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    tarball = runtime_tarball().read_bytes()
    with registry(tarball[:-1]) as url:
        for address, cause in ((url, "wrong checksum"), (f"{url}other", "answered 404")):
            with pytest.raises(LeafwiseError, match=cause) as refusal:
                runtime_files(Settings(cache=tmp_path, npm_registry=address))
            assert "s3cret" not in str(refusal.value)
    with registry(tarball) as url:
        settings = Settings(cache=tmp_path, npm_registry=url)
        fetched = runtime_files(settings)
    assert gzip.decompress(fetched["runtime.wasm.gz"]).startswith(b"\0asm")
    assert runtime_files(settings) == fetched
