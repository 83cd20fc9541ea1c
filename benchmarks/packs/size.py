"""The size of a large pack, and of its update."""

from dataclasses import replace

import numpy as np

from benchmarks.described_sets import describe
from benchmarks.packs.accuracy import network
from benchmarks.recognition.sets import FIELD, WILD
from leafwise.imaging import encode_thumbnail, read_photo
from leafwise.pack import packing
from leafwise.pack.classifier import Classifier
from leafwise.pack.web_runtime import runtime_files
from tests.support.packs import runtime_settings

SPECIES, PHOTOS = 300, 40
LANGUAGES = 30


def size():
    """300 species of 40 photos: real descriptors with noise, and real outdoor pictures."""
    sets, random = describe(WILD, FIELD), np.random.default_rng(0)
    real = sets.references(WILD, FIELD)
    wild = [sets.library.photos.photos[row] for row in sets.rows(WILD)[::2]]
    entries = [
        packing.Entry(
            {
                "id": at,
                "scientific_name": f"Liriodendron tulipifera {at}",
                "common_names": {f"l{n}": ["American tulip tree"] for n in range(LANGUAGES)},
            },
            packing.Picture(encode_thumbnail(read_photo(photo.path)), "x" * 60, "CC BY-NC 4.0"),
        )
        for at, photo in enumerate(wild[:SPECIES])
    ]
    # A quarter of each species is on paper, so that the pack has all of its channels.
    species, turn = np.divmod(np.arange(SPECIES * PHOTOS), PHOTOS)
    on_paper = turn < PHOTOS // 4
    drawn = (random.choice(sets.references(name).rows, len(turn)) for name in (FIELD, WILD))
    matrix = real.matrix[np.where(on_paper, *drawn)]
    embeddings = matrix[:, packing.MODEL.layout.margin.start :]
    embeddings *= random.normal(1, 0.2, embeddings.shape).astype(np.float16)
    ids = np.arange(len(turn))
    columns = {"rows": ids, "specimens": ids, "groups": ids, "local": ids < 0}
    library = replace(real, matrix=matrix, species=species, collections=1 * on_paper, **columns)
    files = packing.pack_files(Classifier.fit(library), network(), entries)
    runtime = sum(map(len, runtime_files(runtime_settings()).values()))
    total = sum(map(len, files.values()))
    for name, content in files.items():
        print(f"  {name}: {len(content) / 1e6:.2f} MB")
    print(f"  the pack: {total / 1e6:.1f} MB, {(total + runtime) / 1e6:.1f} with the web runtime")
    print(f"  an update of all but the network: {(total - len(files['network.bin'])) / 1e6:.2f} MB")
