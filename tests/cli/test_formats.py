import json

import numpy as np
from click.testing import CliRunner
from PIL import ExifTags, Image

from leafwise_cli.main import main
from tests.core.imaging.test_decode import FORMATS, STORED
from tests.stack.test_main_job import TULIP_TREE, tulip_tree_photo
from tests.support.client import names
from tests.support.photos import saved


def test_a_real_leaf_gets_one_species_in_every_format_and_orientation(
    data, weights, tmp_path, monkeypatch
):
    monkeypatch.setenv("LEAFWISE_HOME", str(tmp_path / "home"))
    with Image.open(tulip_tree_photo(data)) as original:
        rgb = np.asarray(original.convert("RGB").reduce(2))
    paths = []
    for kind in FORMATS:
        for orientation, store in STORED.items():
            exif = Image.Exif()
            exif[ExifTags.Base.Orientation] = orientation
            paths.append(tmp_path / f"{kind}-{orientation}")
            paths[-1].write_bytes(saved(store(rgb), kind, exif=exif.tobytes()))

    output = CliRunner().invoke(main, ["identify", "--json", *map(str, paths)]).stdout

    assert [names(result)[0] for result in json.loads(output)] == [TULIP_TREE] * len(paths)
