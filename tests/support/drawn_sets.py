"""Small leaf sets of drawn leaves, for evaluations that decode and segment real files."""

import io
from functools import cache

from PIL import Image

from leafwise.imaging.drawing import draw_leaf

SPECIES = {"Acer palmatum": "star", "Salix alba": "lanceolate", "Tilia cordata": "heart"}


def png(picture):
    stream = io.BytesIO()
    picture.save(stream, "PNG", compress_level=1)
    return stream.getvalue()


@cache
def drawn_photo(shape, seed):
    return png(Image.fromarray(draw_leaf(shape, seed, size=200)[0]))


BLANK = png(Image.new("RGB", (200, 200), "white"))


def drawn_set(root, seeds=range(4), species=SPECIES):
    """A folder for each species, holding `<seed>.png` of its shape."""
    for name, shape in species.items():
        (root / name).mkdir(parents=True, exist_ok=True)
        for seed in seeds:
            (root / name / f"{seed}.png").write_bytes(drawn_photo(shape, seed))
    return root


def private_cache(monkeypatch, folder):
    """Keep features out of the developer's cache, and have the default model find no weights."""
    (folder / "no-weights").mkdir(parents=True, exist_ok=True)
    monkeypatch.setenv("LEAFWISE_CACHE", str(folder))
    monkeypatch.setenv("LEAFWISE_WEIGHTS", str(folder / "no-weights"))
    return folder
