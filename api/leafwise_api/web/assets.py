"""The pages' files, under an address that changes whenever one of them does."""

import hashlib
import json
from dataclasses import dataclass
from functools import cache
from importlib import resources
from pathlib import Path

FOLDER = Path(__file__).with_name("static")
# The leaf stays inside the circle that launchers never crop, so each also serves as "maskable".
ICONS = {"icon-192.png": 192, "icon-512.png": 512}
_LEAFLET = ("leaflet.js", "leaflet.css")

# Not `mimetypes`: it follows the machine's tables, and a module with a wrong type does not load.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".png": "image/png"}


@dataclass(frozen=True)
class Asset:
    content: bytes
    media_type: str


@cache
def translations() -> dict[str, dict[str, object]]:
    """The app's texts by language, and then by their English."""
    paths = sorted((FOLDER / "app" / "languages").glob("*.json"))
    return {path.stem: json.loads(path.read_bytes()) for path in paths}


@cache
def _files() -> dict[str, bytes]:
    paths = sorted(path for path in FOLDER.rglob("*") if path.is_file())
    own = {path.relative_to(FOLDER).as_posix(): path.read_bytes() for path in paths}
    leaflet = resources.files("xstatic.pkg.leaflet") / "data"
    # One module has all languages, so that another can be chosen without a connection.
    own["app/languages/all.js"] = (
        f"export default {json.dumps(translations(), ensure_ascii=False)};".encode()
    )
    return own | {f"leaflet/{name}": (leaflet / name).read_bytes() for name in _LEAFLET}


@cache
def version() -> str:
    digest = hashlib.sha256()
    for name, content in _files().items():
        digest.update(name.encode() + content)
    return digest.hexdigest()[:12]


def root() -> str:
    return f"assets/{version()}"


def text(name: str) -> str:
    return _files()[name].decode()


def needed_by(page: str) -> list[str]:
    """The addresses of all that a page loads: lib/, its own folder and the small icon."""
    names = [name for name in _files() if name.startswith(("lib/", f"{page}/"))]
    # Shared styles go first, so that a page's own can override them.
    names.sort(key=lambda name: not name.startswith("lib/"))
    served = [name for name in names if Path(name).suffix in _MEDIA_TYPES]
    return [f"{root()}/{name}" for name in (*served, min(ICONS))]


def find(name: str) -> Asset | None:
    content, media_type = _files().get(name), _MEDIA_TYPES.get(Path(name).suffix)
    return Asset(content, media_type) if content and media_type else None
