"""Makes docs/screenshot.png from drawn leaves: `python -m tests.browser.screenshot`."""

import io
import tempfile
from contextlib import closing
from pathlib import Path

from PIL import Image, ImageDraw

from tests.browser.site import Site, species_id
from tests.browser.visitors import Phone
from tests.support import leaves
from tests.support.browser import chromium

TARGET = Path(__file__).parents[2] / "docs" / "screenshot.png"
# Invented species: a drawn shape, a scientific name and a common name.
SPECIES = [
    ("palmate", "Folium palmatum", "Drawn hand leaf"),
    ("star", "Folium stellatum", "Drawn star leaf"),
    ("lobed", "Folium lobatum", "Drawn lobed leaf"),
]
GAP, CORNER, BACKGROUND = 36, 30, "#2b5a41"


def stock(site):
    files = {
        f"{name}/{n}.jpg": leaves.photo(shape, n) for shape, name, _ in SPECIES for n in range(9)
    }
    site.admin.import_set(files, credit="Drawn by Leafwise", licence="CC0")
    for _, name, common in SPECIES:
        names = {"common_names": {"en": [common]}}
        site.admin.request("PATCH", f"species/{species_id(site, name)}", 200, json=names)


def screens(phone):
    def shot():
        phone.page.wait_for_load_state("networkidle")
        phone.page.wait_for_timeout(1000)
        return Image.open(io.BytesIO(phone.page.screenshot()))

    phone.open().send(leaves.photo("palmate", 20, 900))
    phone.sees_picture("A leaf of")
    phone.page.evaluate("scrollTo(0, 0)")
    yield shot()
    phone.page.evaluate("scrollTo(0, document.querySelector('.findings').offsetTop - 14)")
    yield shot()
    phone.press("Correct the outline")
    phone.stroke((0.06, 0.08), (0.94, 0.92))
    phone.field("Background").tap()
    phone.stroke((0.14, 0.2), (0.19, 0.17), (0.25, 0.155))
    phone.field("Leaf").tap()
    phone.stroke((0.47, 0.6), (0.48, 0.52), (0.5, 0.43), (0.505, 0.34))
    yield shot()


def side_by_side(images):
    width, height = images[0].size
    sheet = Image.new("RGB", (len(images) * (width + GAP) + GAP, height + 2 * GAP), BACKGROUND)
    corners = Image.new("L", (4 * width, 4 * height))
    ImageDraw.Draw(corners).rounded_rectangle((0, 0, *corners.size), 4 * CORNER, fill=255)
    for place, image in enumerate(images):
        sheet.paste(image, (GAP + place * (width + GAP), GAP), corners.reduce(4))
    return sheet


def main():
    with tempfile.TemporaryDirectory() as home, closing(Site(home)) as site, chromium() as browser:
        stock(site)
        sheet = side_by_side(list(screens(Phone(browser, site))))
    sheet.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=3).save(TARGET, optimize=True)
    print(f"Wrote {TARGET} ({TARGET.stat().st_size // 1000} kB)")


if __name__ == "__main__":
    main()
