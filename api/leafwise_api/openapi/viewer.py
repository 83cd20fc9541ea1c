"""/docs: Swagger UI from installed files. It loads nothing from another host."""

from importlib.resources import files
from pathlib import Path

from apiflask import APIBlueprint
from flask import Response, abort, send_from_directory

blueprint = APIBlueprint("docs", __name__, enable_openapi=False)

_OWN = Path(__file__).parent
_SWAGGER_UI = str(files("flask_swagger_ui") / "dist")
_FOLDERS: dict[str, str | Path] = {
    "viewer.js": _OWN,
    "viewer.css": _OWN,
    "swagger-ui-bundle.js": _SWAGGER_UI,
    "swagger-ui.css": _SWAGGER_UI,
}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


@blueprint.get("/docs")
def page() -> Response:
    response = send_from_directory(_OWN, "viewer.html")
    response.headers["Content-Security-Policy"] = _POLICY
    return response


@blueprint.get("/docs/<name>")
def asset(name: str) -> Response:
    return send_from_directory(_FOLDERS.get(name) or abort(404), name)
