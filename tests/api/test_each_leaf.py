"""Importing photos that hold several leaves."""

import pytest

from leafwise.imaging import read_photo
from leafwise.imaging.drawing import SHAPES
from leafwise.segmentation import find_leaves
from tests.support.leaves import NAMES, photo
from tests.support.pages import page_of

PAGE = f"{NAMES[SHAPES[0]]}/page.jpg"


@pytest.fixture
def admin(make_local, tmp_path):
    return make_local(weights=tmp_path).admin


def test_each_leaf_becomes_one_specimen_however_often_it_is_imported(admin):
    page = page_of(*((SHAPES[0], seed, 240 + 30 * seed) for seed in range(3)))
    contents = {PAGE: page, f"{NAMES[SHAPES[1]]}/one.jpg": photo(SHAPES[1])}

    def imported(source, **fields):
        report = admin.import_set(source, **fields)
        return report["imported"], report["already_there"]

    assert admin.import_set(contents, each_leaf=True, dry_run=True)["would_import"] == 4
    whole = admin.import_set(contents)
    assert whole["imported"] == 2 and whole["several_leaves"] == [{"file": PAGE, "leaves": 3}]
    assert "--each-leaf" in whole["notes"][-1]
    assert imported(contents, each_leaf=True) == (2, 2)

    admin.create_region("north")
    report = admin.import_set(contents, each_leaf=True, region="north")
    leaves = [each for each in admin.items("specimens", region="north") if each["file"] == PAGE]
    assert [leaf["provenance"]["leaf_in_photo"] for leaf in leaves] == [
        f"{n} of 3" for n in (1, 2, 3)
    ]
    for leaf in leaves:
        assert len(find_leaves(read_photo(admin.get(leaf["photo_url"]).content))) == 1

    export = admin.get(f"leaf-sets/{report['leaf_set']}/export").content
    assert imported(contents, region="north") == (0, 2)
    assert imported(contents, region="north", each_leaf=True) == (0, 4)
    assert imported(export, each_leaf=True) == imported(export, region="global") == (0, 4)
    admin.create_region("south")
    assert imported(export, region="south", each_leaf=True) == (4, 0)
    assert imported(contents, region="south", each_leaf=True) == (0, 4)
