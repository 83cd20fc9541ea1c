import io
import re
from urllib.parse import urljoin

import pytest
from PIL import Image


@pytest.mark.parametrize("path", ["/", "/admin"])
def test_a_page_has_a_strict_policy_and_loads_only_its_own_files(site, path):
    page = site.admin.with_key(None).get(path)
    policy = page.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert not re.search(r"unsafe|http|\*", policy)
    files = re.findall(r'(?:href|src)="([^"#]+)"', page.text)
    assert len(files) > 20
    assert all(re.match(r"assets/|manifest", file) for file in files)


def test_assets_are_cached_for_ever_and_never_served_under_another_version(site):
    script = re.search(r'src="(assets/\w+/app/main.js)"', site.admin.get("/").text)[1]
    assert "immutable" in site.admin.get(f"/{script}").headers["Cache-Control"]
    site.admin.get("/assets/000000000000/app/main.js", expect=404)
    site.admin.get(f"/{script}".replace("app/main.js", "app.html"), expect=404)


def test_the_manifest_has_icons_of_the_sizes_that_it_names(site):
    manifest = site.admin.get("/manifest.webmanifest").json()
    sizes = set()
    for icon in manifest["icons"]:
        image = Image.open(io.BytesIO(site.admin.get(urljoin("/", icon["src"])).content))
        assert icon["sizes"] == f"{image.width}x{image.height}"
        sizes.add(image.width)
    assert (manifest["display"], sizes) == ("standalone", {192, 512})


def test_the_console_is_also_found_with_a_trailing_slash(site):
    assert site.admin.get("/admin/").url == f"{site.origin}/admin"
