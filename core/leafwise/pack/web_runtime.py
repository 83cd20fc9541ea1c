"""onnxruntime-web, which runs a pack in the web app: one pinned release, from npm's tarball."""

import base64
import gzip
import hashlib
import io
import tarfile
from urllib.parse import unquote

import numpy as np
import urllib3

from leafwise.computing.cache import ArrayCache
from leafwise.errors import LeafwiseError
from leafwise.proxies import proxy_for
from leafwise.settings import Settings

VERSION = "1.31.1"
# The tarball's, as `npm view onnxruntime-web@VERSION dist.integrity` gives it.
SHA512 = "5GeH+bWQ+HxM10z7erGlsWqryrwMbSvm/1tkIsKTT48g0fI19VXVVC435t4t7VsPdSQeS7NmuZPXrQ73k82URw=="
_TARBALL = f"onnxruntime-web-{VERSION}.tgz"
_MOST_BYTES = 50_000_000
_MEMBERS = {
    "runtime.mjs.gz": "package/dist/ort.wasm.bundle.min.mjs",
    "runtime.wasm.gz": "package/dist/ort-wasm-simd-threaded.wasm",
}


def runtime_files(settings: Settings) -> dict[str, bytes]:
    """Its script and its WebAssembly, gzipped. The registry is asked once for each cache."""
    cache = ArrayCache(settings.cache, "onnxruntime-web")
    if kept := cache.get(SHA512):
        return {name: kept[name].tobytes() for name in _MEMBERS}
    with tarfile.open(fileobj=io.BytesIO(_checked_tarball(settings))) as archive:
        members = {name: archive.extractfile(path) for name, path in _MEMBERS.items()}
        files = {name: gzip.compress(m.read(), 6, mtime=0) for name, m in members.items() if m}
    cache.put(SHA512, {name: np.frombuffer(each, np.uint8) for name, each in files.items()})
    return files


def _checked_tarball(settings: Settings) -> bytes:
    local = settings.onnxruntime_web
    try:
        content = local.read_bytes() if local else _download(settings.npm_registry)
    except (OSError, urllib3.exceptions.HTTPError) as error:
        source = "LEAFWISE_ONNXRUNTIME_WEB" if local else "LEAFWISE_NPM_REGISTRY"
        raise _missing(f"{source} did not give it ({error})") from error
    if hashlib.sha512(content).digest() != base64.b64decode(SHA512):
        raise _missing(f"{local or 'the download'} has the wrong checksum")
    return content


def _download(registry: str) -> bytes:
    """Through the environment's proxy, and with the `user:password@` of the registry's address."""
    url = urllib3.util.parse_url(f"{registry.rstrip('/')}/onnxruntime-web/-/{_TARBALL}")
    headers = urllib3.make_headers(basic_auth=url.auth and unquote(url.auth))
    proxy = proxy_for(url.scheme or "", url.netloc or "")
    with (
        urllib3.ProxyManager(proxy.url.url, proxy_headers=proxy.headers)
        if proxy
        else urllib3.PoolManager()
    ) as pool:
        reply = pool.request(
            "GET",
            url._replace(auth=None).url,
            headers=headers,
            timeout=urllib3.Timeout(connect=5, read=60),
            retries=urllib3.Retry(total=5, connect=1, read=1),
            preload_content=False,
        )
        with reply:
            if reply.status != 200:
                raise OSError(f"the registry answered {reply.status}")
            return reply.read(_MOST_BYTES)


def _missing(cause: str) -> LeafwiseError:
    return LeafwiseError(
        f"The web app needs onnxruntime-web to use a pack, and {cause}. Run `npm pack "
        f"onnxruntime-web@{VERSION}` anywhere, set LEAFWISE_ONNXRUNTIME_WEB to {_TARBALL}, and "
        "build the pack again.",
        "web_runtime_missing",
    )
