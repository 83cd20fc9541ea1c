"""The web app and the admin console. Links are relative, so both work under a path prefix."""

import json
from urllib.parse import urlsplit

from apiflask import APIBlueprint
from flask import Response, abort, redirect, render_template_string, request
from werkzeug import Response as BaseResponse

from leafwise_api.service import state
from leafwise_api.web import assets

blueprint = APIBlueprint("pages", __name__, enable_openapi=False)

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; "
    "connect-src 'self'; manifest-src 'self'; worker-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
# A worker has a policy of its own. This one loads onnxruntime-web from the phone's checked copy.
_WORKER_POLICIES = {
    "app/offline/worker.js": "default-src 'none'; script-src 'self' blob: 'wasm-unsafe-eval'"
}
_PAPER = "#f7f6f0"
_FRESH = {"Cache-Control": "no-cache", "Content-Security-Policy": POLICY}
_FOR_EVER = {"Cache-Control": "public, max-age=31536000, immutable"}


def _page(name: str, **context: object) -> Response:
    html = render_template_string(
        assets.text(f"{name}.html"), root=assets.root(), files=assets.needed_by(name), **context
    )
    return Response(html, headers=_FRESH)


@blueprint.get("/")
def app() -> Response:
    """Its own few words are for a browser that cannot run the scripts, and so choose a language."""
    known = {"en": {}, **assets.translations()}
    wanted = (
        each for tag in request.accept_languages.values() for each in (tag, tag.partition("-")[0])
    )
    language = next((each for each in wanted if each in known), "en")
    page = _page("app", language=language, t=lambda text: known[language].get(text, text))
    page.vary.add("Accept-Language")
    return page


@blueprint.get("/admin")
def admin() -> Response:
    page = _page("admin")
    tiles = urlsplit((state().settings.map_tiles_url or "").replace("{s}", "*"))
    if tiles.netloc:  # the map's tiles may come from the operator's own server
        origin = f"{tiles.scheme or 'https'}://{tiles.netloc.rpartition('@')[2]}"
        page.headers["Content-Security-Policy"] = POLICY.replace("img-src", f"img-src {origin}")
    return page


@blueprint.get("/admin/")
def admin_with_slash() -> BaseResponse:
    return redirect("../admin")


@blueprint.get("/assets/<version>/<path:name>")
def asset(version: str, name: str) -> Response:
    found = assets.find(name) if version == assets.version() else None
    if found is None:
        abort(404)
    response = Response(found.content, mimetype=found.media_type, headers=_FOR_EVER)
    if name in _WORKER_POLICIES:
        response.headers["Content-Security-Policy"] = _WORKER_POLICIES[name]
    return response


@blueprint.get("/sw.js")
def service_worker() -> Response:
    """Its bytes change with any asset, which is how a browser learns of an upgrade."""
    shell = {"version": assets.version(), "files": assets.needed_by("app")}
    script = f"const SHELL = {json.dumps(shell)};\n{assets.text('sw.js')}"
    return Response(script, mimetype="text/javascript", headers=_FRESH)


@blueprint.get("/manifest.webmanifest")
def manifest() -> Response:
    document = {
        "name": "Leafwise",
        "short_name": "Leafwise",
        "description": "Name a plant from a photo of its leaf.",
        "start_url": "./",
        "scope": "./",
        "display": "standalone",
        "background_color": _PAPER,
        "theme_color": _PAPER,
        "icons": [
            {"src": f"{assets.root()}/{name}", "sizes": f"{size}x{size}", "purpose": purpose}
            for name, size in assets.ICONS.items()
            for purpose in ("any", "maskable")
        ],
    }
    if "install" in request.args:  # an iPhone then starts at the page's own address, with its link
        del document["start_url"]
    return Response(json.dumps(document), mimetype="application/manifest+json", headers=_FRESH)
