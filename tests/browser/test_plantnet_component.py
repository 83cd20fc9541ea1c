"""Pl@ntNet's own web component, on another origin, against Leafwise."""

import json
from contextlib import closing

import pytest
from playwright.sync_api import expect
from werkzeug import Response
from werkzeug.utils import send_from_directory

from tests.browser.site import Site
from tests.support import world
from tests.support.browser import DESKTOP, NODE_MODULES, npm_file
from tests.support.leaves import blank_page, files

MODULES = {
    "ai-taxonomist": "dist/src/ai-taxonomist.js",
    "file-drop-element": "dist/filedrop.mjs",
    "lit": "index.js",
    "lit-html": "lit-html.js",
    "lit-element": "index.js",
    "@lit/reactive-element": "reactive-element.js",
    "tslib": "tslib.es6.mjs",  # the component imports it without declaring it
}
PATIENCE = 60_000


def import_map():
    imports = {}
    for package, entry in MODULES.items():
        npm_file(package, entry)
        imports |= {package: f"/npm/{package}/{entry}", f"{package}/": f"/npm/{package}/"}
    return json.dumps({"imports": imports})


@pytest.fixture(scope="module")
def origins(tmp_path_factory):
    """Of a site that embeds the component, and of the service: two names of one loopback port."""
    head = f'<!doctype html><script type="importmap">{import_map()}</script>'
    no_weights = tmp_path_factory.mktemp("weights")
    with closing(Site(tmp_path_factory.mktemp("v2"), weights=no_weights, cors_origins="*")) as site:
        site.admin.import_set(files(), credit="Drawn by Leafwise", licence="CC0")
        html = (
            f'{head}<ai-taxonomist apiUrl="{site.origin}/v2/identify/all" '
            f'apiKey="{site.admin.new_key("app").key}"></ai-taxonomist>'
            '<script type="module">import "ai-taxonomist";</script>'
        )

        def embed(request, answer):
            if not request.host.startswith("localhost"):
                return answer()
            if request.path.startswith("/npm/"):
                name = request.path.removeprefix("/npm/")
                return send_from_directory(NODE_MODULES, name, request.environ)
            return Response(html, mimetype="text/html")

        site.meddle = embed
        yield f"http://localhost:{site.port}", site.origin


@pytest.fixture
def page(browser, origins):
    """It reaches no host but these two, and fails if it tries to or if a script throws."""
    faults = []

    def keep_local(route):
        if route.request.url.startswith(tuple(f"{origin}/" for origin in origins)):
            route.continue_()
        else:
            faults.append(route.request.url)
            route.abort()

    with closing(browser.new_context(**DESKTOP, service_workers="block")) as context:
        context.set_default_timeout(PATIENCE)
        context.route("**/*", keep_local)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        yield page
    assert faults == []


def pick(page, photo):
    file = {"name": "leaf.jpg", "mimeType": "image/jpeg", "buffer": photo}
    page.locator("input[type=file]").first.set_input_files(file)


def test_the_component_shows_results_with_pictures(page, origins):
    page.goto(origins[0])
    pick(page, world.LEAF)

    best = page.locator("li.result").first
    expect(best).to_contain_text(world.SPECIES, timeout=PATIENCE)
    expect(page.locator("li.result")).to_have_count(3)
    expect(best.locator("img")).to_have_count(3)
    picture = best.locator("img").first
    assert picture.get_attribute("alt").startswith("Drawn by Leafwise, CC0 - ")
    assert picture.evaluate("image => image.decode().then(() => image.naturalWidth)") > 100

    page.get_by_text("New identification").click()
    pick(page, blank_page())
    expect(page.locator("taxon-results")).to_contain_text(
        "not found", ignore_case=True, timeout=PATIENCE
    )


def test_the_api_reference_identifies_a_photo_under_its_content_policy(page, origins):
    page.goto(origins[0])
    key = page.locator("ai-taxonomist").get_attribute("apiKey")
    refused = []
    page.on("console", lambda line: refused.append(line.text) if line.type == "error" else None)

    reply = page.goto(f"{origins[1]}/docs")
    page.get_by_role("button", name="Authorize", exact=True).click()
    page.locator("#auth-bearer-value").fill(key)
    page.get_by_role("button", name="Apply credentials").first.click()
    page.get_by_role("button", name="Close").last.click()
    operation = page.locator("#operations-Identifications-identifications_create")
    operation.locator(".opblock-summary-control").click()
    operation.get_by_role("button", name="Try it out").click()
    pick(operation, world.LEAF)
    with page.expect_response("**/api/v1/identifications") as sent:
        operation.get_by_role("button", name="Execute").click()

    assert sent.value.status == 202, sent.value.text()
    expect(operation.locator(".live-responses-table")).to_contain_text(sent.value.json()["id"])
    assert "unsafe" not in reply.headers["content-security-policy"]
    assert refused == []
