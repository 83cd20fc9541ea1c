import json

import numpy as np
from click.testing import CliRunner
from PIL import ExifTags, Image

from leafwise_cli.main import main
from tests.core.imaging.test_decode import FORMATS, STORED
from tests.stack.test_main_job import TULIP_TREE, tulip_tree_photo
from tests.support.client import names
from tests.support.leaves import write_folder
from tests.support.photos import saved

OTHER_LOBED = ("Acer platanoides", "Acer rubrum", "Acer saccharum", "Acer campestre")


def leafwise(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_a_real_leaf_gets_one_species_in_every_format_and_orientation(
    data, weights, tmp_path, monkeypatch
):
    monkeypatch.setenv("LEAFWISE_HOME", str(tmp_path / "home"))
    library = {
        f"{species}/{path.name}": path.read_bytes()
        for species in (TULIP_TREE, *OTHER_LOBED)
        for path in sorted((data / "leafsnap-field" / species).iterdir())[-3:]
        if path.stem != tulip_tree_photo(data).stem
    }
    write_folder(tmp_path / "library", library)
    leafwise("import", tmp_path / "library")
    with Image.open(tulip_tree_photo(data)) as original:
        rgb = np.asarray(original.convert("RGB").reduce(2))
    paths = []
    for kind in FORMATS:
        for orientation, store in STORED.items():
            exif = Image.Exif()
            exif[ExifTags.Base.Orientation] = orientation
            paths.append(tmp_path / f"{kind}-{orientation}")
            paths[-1].write_bytes(saved(store(rgb), kind, exif=exif.tobytes()))

    output = leafwise("identify", "--json", *paths)

    assert [names(result)[0] for result in json.loads(output)] == [TULIP_TREE] * len(paths)
