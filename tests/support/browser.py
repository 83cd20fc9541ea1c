"""Headless Chromium for browser tests, and the npm packages that they load into pages."""

from contextlib import closing, contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.support import needs

NODE_MODULES = Path(__file__).parents[2] / "node_modules"

# Options of `browser.new_context`.
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
DESKTOP = {"viewport": {"width": 1280, "height": 800}}

_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # Without the first two, every profile renders an address bar, which costs more than a page.
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess,"
    "HttpsUpgrades,MediaRouter,OptimizationHints,PaintHolding,Translate",
]


@contextmanager
def chromium(*flags):
    """A Playwright browser. Only one can be open at a time: tests share the `browser` fixture."""
    program = needs.program("chromium")
    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=program, args=[*_FLAGS, *flags])) as it,
    ):
        yield it


def npm_file(package, path):
    """Such as `npm_file("axe-core", "axe.min.js")`."""
    file = NODE_MODULES / package / path
    if not file.exists():
        needs.missing(f"the npm package {package} is not installed; run `npm ci`")
    return file
