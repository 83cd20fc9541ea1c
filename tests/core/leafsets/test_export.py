import io
import json
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leafwise.errors import InputError
from leafwise.leafsets import Exported, check_archive, manifest_csv, open_leaf_set, stream_archive
from tests.support.leaf_sets import JPEG, QUICK, make_folder, outcome, photos, zip_bytes

PROVENANCE = {
    "collector": '=HYPERLINK("x")', "locality": " two\r\nlines; ", "voucher": "007",
    "credit": "'@me",
    "Location": "-12.5", "species": "NA", "=odd": "木",
}  # fmt: skip
LEAVES = [
    Exported("Acer/a.jpg", "acer_rubrum L.", PROVENANCE, lambda: JPEG + b"1"),
    Exported("Tilia/é.jpg", "=1+1", {}, lambda: JPEG + b"2"),
]


def archive_of(leaves, credit="+Club"):
    return b"".join(stream_archive(leaves, name="Park", credit=credit, licence="CC BY 4.0"))


def test_an_export_reads_back_whole_packed_or_unpacked(tmp_path):
    make_folder(tmp_path, {"set.zip": archive_of(LEAVES)})
    with zipfile.ZipFile(tmp_path / "set.zip") as archive:
        archive.extractall(tmp_path / "out/wrapper")
        assert b",=" not in archive.read("manifest.csv")
    for path in ("set.zip", "out/wrapper", "out/wrapper/manifest.csv", "out"):
        with open_leaf_set(tmp_path / path) as leaves:
            assert [
                (
                    one.file.removeprefix("wrapper/"),
                    one.species,
                    one.provenance,
                    one.path.read_bytes(),
                )
                for one in leaves.entries
            ] == [(leaf.file, leaf.species, leaf.provenance, leaf.read()) for leaf in LEAVES]
            assert (leaves.name, leaves.credit, leaves.licence) == ("Park", "+Club", "CC BY 4.0")
            assert leaves.skipped == []


def test_photos_are_read_only_as_the_archive_is_sent():
    leaves = iter(LEAVES)
    first = next(stream_archive(leaves, name="", credit="", licence=""))
    assert JPEG + b"1" in first
    assert list(leaves) == LEAVES[1:]


def test_the_csv_alone_is_a_manifest(tmp_path):
    files = photos(*(leaf.file for leaf in LEAVES)) | {"list.csv": manifest_csv(LEAVES)}
    assert outcome(make_folder(tmp_path, files)) == ({one.file: one.species for one in LEAVES}, {})


def test_version_one_is_read_as_first_written_and_a_later_one_refused(tmp_path):
    def stored(version):
        about = {"format": "leafwise-leaf-set", "version": version, "credit": "Club"}
        files = {
            "leafwise.json": json.dumps(about),
            "manifest.csv": "file,species\r\na.jpg,'=x\r\n",
        }
        return make_folder(tmp_path, {"set.zip": zip_bytes(files | photos("a.jpg"))}) / "set.zip"

    assert outcome(stored(1)) == ({"a.jpg": "=x"}, {})
    with pytest.raises(InputError, match=r"version 2.*Upgrade"):
        outcome(stored(2))


TEXT = st.text(
    st.sampled_from("=+-@'\",;\t\r\n a./\\") | st.characters(codec="utf-8", min_codepoint=1),
    min_size=1,
)
FILE = TEXT | st.sampled_from(
    ["../a.jpg", "A.jpg", "a.jpg", "manifest.csv", "__MACOSX/._a", "C:/a"]
)


@QUICK
@given(st.lists(st.tuples(FILE, TEXT, st.dictionaries(TEXT, TEXT, max_size=3)), max_size=4), TEXT)
def test_any_text_round_trips(tmp_path, rows, credit):
    leaves = [
        Exported(file, f"{species[:5]}x", provenance, (JPEG + bytes([number])).__bytes__)
        for number, (file, species, provenance) in enumerate(rows)
    ]
    content = archive_of(leaves, credit)
    check_archive(io.BytesIO(content))
    with open_leaf_set(make_folder(tmp_path, {"set.zip": content}) / "set.zip") as read:
        found = {one.path.read_bytes(): (one.species, one.provenance) for one in read.entries}
        assert found == {leaf.read(): (leaf.species, leaf.provenance) for leaf in leaves}
        assert (read.credit, read.skipped) == (credit, [])
