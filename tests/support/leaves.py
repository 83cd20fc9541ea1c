"""Photos and leaf sets of drawn leaves, so that most tests need no data set."""

import io
import zipfile
from functools import cache

from PIL import Image

from leafwise.imaging.drawing import SHAPES, draw_leaf

# Invented names, one for each drawn shape.
NAMES = {shape: f"Folium {shape.replace('_', '')}um" for shape in SHAPES}


@cache
def photo(shape=SHAPES[0], seed=0, size=320):
    buffer = io.BytesIO()
    Image.fromarray(draw_leaf(shape, seed, size)[0]).save(buffer, "JPEG", quality=92)
    return buffer.getvalue()


def blank_page():
    buffer = io.BytesIO()
    Image.new("RGB", (400, 300), (240, 240, 236)).save(buffer, "JPEG")
    return buffer.getvalue()


def files(shapes=SHAPES[:3], seeds=range(3)):
    return {f"{NAMES[s]}/{seed}.jpg": photo(s, seed) for s in shapes for seed in seeds}


def write_folder(folder, contents):
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def zipped(contents):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return buffer.getvalue()
