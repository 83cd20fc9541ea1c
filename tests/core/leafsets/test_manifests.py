import pytest
from hypothesis import given
from hypothesis import strategies as st

from leafwise.errors import InputError
from leafwise.leafsets import Exported, open_leaf_set, stream_archive
from tests.support.leaf_sets import QUICK, make_folder, outcome, photos, xlsx_bytes, zip_bytes

WANTED = {"images/a.jpg": "Acer rubrum", "images/Hêtre 1.JPG": "Fagus sylvatica"}
BODY = "images/a.jpg,Acer rubrum\nimages/Hêtre 1.JPG,Fagus sylvatica\n"


def with_manifest(root, content, name="list.csv", files=WANTED):
    return make_folder(root, photos(*files) | {name: content})


@pytest.mark.parametrize(
    "header",
    [
        "file,species\n", " File Name ,Scientific name *\n", "IMAGE_PATH,Label\n", "Datei,Art\n",
        "associatedMedia,dwc:scientificName\n", "Fichier,Espèce\n",
        "Photo (JPEG),Species (Latin)\n",
        "Survey 2024\nBy,the club\n\nfile,taxon\n", "", "snap,what\n", "name,class\n", "id,name\n",
    ],
)  # fmt: skip
def test_header_spellings(tmp_path, header):
    assert outcome(with_manifest(tmp_path, header + BODY + ",\nTotal,2\n")) == (WANTED, {})


@pytest.mark.parametrize(
    ("header", "cells", "species"),
    [
        ("genus,species", "Acer,rubrum", "Acer rubrum"),
        ("Genus,Species", "ACER,RUBRUM", "ACER RUBRUM"),
        ("genus,species", "Acer,Acer rubrum", "Acer rubrum"),
        ("genus,species", "acer,acer_rubrum", "acer_rubrum"),
        ("genus,species", "Acer,", "Acer"),
        ("genus,species", "Acer,x freemanii", "Acer x freemanii"),
        ("class,genus,specificEpithet", "Magnoliopsida,Acer,rubrum", "Acer rubrum"),
        ("genus,epithet,variety", "Acer,rubrum,trilobum", "Acer rubrum var. trilobum"),
        ("genus,epithet,rank,infraspecificEpithet", "Acer,opalus,subspecies,opalus",
         "Acer opalus subsp. opalus"),
        ("species,cultivar", "Acer rubrum,Red Sunset", "Acer rubrum 'Red Sunset'"),
        ("genus,species,variety", "Malus,domestica,Granny Smith", "Malus domestica 'Granny Smith'"),
        ("genus,species,variety", "Malus,domestica,none", "Malus domestica"),
        ("label,common name,scientificName", "3,Red maple,Acer rubrum L.", "Acer rubrum L."),
    ],
)  # fmt: skip
def test_a_name_in_several_columns(tmp_path, header, cells, species):
    folder = with_manifest(tmp_path, f"file,{header}\na.jpg,{cells}\n", files=["a.jpg"])
    assert outcome(folder) == ({"a.jpg": species}, {})


@pytest.mark.parametrize(
    "path",
    [
        "images\\Hêtre 1.JPG", "./IMAGES/hêtre 1.jpg", "images/He\u0302tre 1.JPG", "Hêtre 1.JPG",
        "Hêtre 1", "Hêtre 1.heic", "C:\\Users\\me\\set\\images\\Hêtre 1.JPG",
        "D:\\DCIM\\Hêtre 1.JPG",
        "/Users/me/images/Hêtre 1.JPG", "file:///home/me/images/H%C3%AAtre%201.JPG",
        "set/images//Hêtre 1.JPG",
    ],
)  # fmt: skip
def test_path_spellings(tmp_path, path):
    text = f"file,species\na.jpg,Acer rubrum\n{path},Fagus sylvatica\n"
    assert outcome(with_manifest(tmp_path, text)) == (WANTED, {})


def test_a_workbook_is_read_in_a_folder_in_an_archive_and_by_name(tmp_path):
    book = xlsx_bytes([["a", "b"], [1, 2]], [["Photo", "Species"], *WANTED.items()])
    folder = with_manifest(tmp_path / "set", book, "list.xlsx")
    make_folder(tmp_path, {"upload": zip_bytes(photos(*WANTED) | {"list.xlsx": book})})
    for path in (folder, folder / "list.xlsx", tmp_path / "upload"):
        assert outcome(path) == (WANTED, {})


def test_provenance_is_kept_under_known_keys_or_its_own_header(tmp_path):
    text = (
        "file;species;recordedBy;eventDate;Location;catalogNumber;"
        "Tree ID;Credit;License;Soil;Soil;\n"
        "a.jpg;Acer;Club;1/2/24;Forêt;007;T1;© Club;CC0;clay;wet;;spill\n"
    )
    with open_leaf_set(with_manifest(tmp_path, text.encode("cp1252"), files=["a.jpg"])) as leaves:
        assert leaves.entries[0].provenance == {
            "collector": "Club", "date": "1/2/24", "locality": "Forêt", "voucher": "007",
            "plant_id": "T1", "credit": "© Club", "licence": "CC0", "Soil": "clay",
            "Soil (2)": "wet", "column 13": "spill",
        }  # fmt: skip
        assert (leaves.credit, leaves.licence) == ("© Club", "CC0")


def test_organ_and_credits_survive_an_export(tmp_path):
    text = (
        "file,species,Plant part,Photographer,License,Source URL\n"
        "a.jpg,Acer,Leaves,Club,CC0,https://example.org/1\nb.jpg,Acer,Blüte,,,\n"
        "c.jpg,Acer,whole tree,,,\nd.jpg,Acer,lef,,,\ne.jpg,Acer,NA,,,\n"
    )
    wanted = [
        {"organ": "leaf", "credit": "Club", "licence": "CC0", "source_url": "https://example.org/1"},
        {"organ": "flower"}, {"organ": "habit"}, {"organ as written": "lef"}, {},
    ]  # fmt: skip
    folder = with_manifest(tmp_path / "set", text, files=[f"{name}.jpg" for name in "abcde"])
    with open_leaf_set(folder) as leaves:
        assert [entry.provenance for entry in leaves.entries] == wanted
        assert "name no organ, so their photos have none: lef." in leaves.notes[-1]
        out = [Exported(e.file, e.species, e.provenance, e.path.read_bytes) for e in leaves.entries]
        archive = b"".join(stream_archive(out, name="", credit="", licence="", region="munich"))
    with open_leaf_set(make_folder(tmp_path, {"set.zip": archive}) / "set.zip") as again:
        assert ([entry.provenance for entry in again.entries], again.region) == (wanted, "munich")


@pytest.mark.parametrize("header", ["file", "image_url", "Photo URL", "where"])
def test_photos_named_by_url_ask_for_fetch(tmp_path, header):
    text = f"id,{header},species\n1,https://example.org/1/medium.jpg?7,Acer rubrum\n"
    make_folder(tmp_path, {"set/list.csv": text, "set.zip": zip_bytes({"list.csv": text})})
    for path in ("set/list.csv", "set", "set.zip"):
        with pytest.raises(InputError, match=r"named by URL\. Add --fetch"):
            outcome(tmp_path / path)


def test_a_url_among_files_is_skipped_with_the_fix(tmp_path):
    text = f"file,species\n{BODY}https://example.org/9.jpg,Acer rubrum\n"
    found, skipped = outcome(with_manifest(tmp_path, text))
    assert found == WANTED
    assert "--fetch" in skipped["https://example.org/9.jpg"]


def test_a_darwin_core_archive_asks_for_fetch(tmp_path):
    core = "<core><files><location>occurrence.txt</location></files></core>"
    files = {"meta.xml": f"<archive>{core}</archive>", "occurrence.txt": "1\n"}
    make_folder(make_folder(tmp_path / "set", files).parent, {"set.zip": zip_bytes(files)})
    for path in ("set", "set/meta.xml", "set.zip"):
        with pytest.raises(InputError, match=r"Darwin Core.*named by URL\. Add --fetch"):
            outcome(tmp_path / path)


def test_each_bad_row_and_omitted_photo_has_its_reason(tmp_path):
    text = (
        "file,species\ntwice.jpg,Acer rubrum\nTWICE.jpg,acer_rubrum\n"
        "both.jpg,Acer\nboth.jpg,Tilia\n"
        "absent.jpg,Acer\nblank.jpg,NA\n,Acer\n1.jpg,Ulmus\nnotes.md,Acer\nz/2.jpg,Acer\n"
    )
    names = ["twice.jpg", "both.jpg", "blank.jpg", "x/1.jpg", "y/1.jpg", "y/2.jpg"]
    found, skipped = outcome(
        make_folder(tmp_path, photos(*names) | {"m.csv": text, "notes.md": "x"})
    )
    assert found == {"twice.jpg": "Acer rubrum"}
    reasons = {
        "both.jpg": "'Acer' (m.csv, line 4) and as 'Tilia' (m.csv, line 5)",
        "absent.jpg": "no such file. (m.csv, line 6)",
        "blank.jpg": "no species",
        "m.csv, line 8": "names no file",
        "1.jpg": "2 files match",
        "notes.md": "Not a JPEG",
        "z/2.jpg": "no such file",
        **dict.fromkeys(["x/1.jpg", "y/1.jpg", "y/2.jpg"], "does not list"),
    }
    assert skipped.keys() == reasons.keys()
    assert [file for file, reason in reasons.items() if reason not in skipped[file]] == []


@pytest.mark.parametrize(
    "text",
    [
        "file,species\n1.jpg,Acer rubrum\n1.jpg,Tilia cordata\n",
        "folder,file,species\nacer_rubrum,1.jpg,Acer rubrum\ntilia_cordata,1.jpg,Tilia cordata\n",
    ],
)
def test_equal_file_names_are_told_apart_by_their_folders(tmp_path, text):
    wanted = {"acer_rubrum/1.jpg": "Acer rubrum", "tilia_cordata/1.jpg": "Tilia cordata"}
    assert outcome(with_manifest(tmp_path, text, files=wanted)) == (wanted, {})


def test_a_missing_photo_is_not_replaced_by_its_namesake(tmp_path):
    text = "file,species\nC:\\set\\oak\\1.jpg,oak\nC:\\set\\ash\\1.jpg,ash\n"
    found, skipped = outcome(with_manifest(tmp_path, text, files=["oak/1.jpg"]))
    assert (found, list(skipped)) == ({"oak/1.jpg": "oak"}, ["C:\\set\\ash\\1.jpg"])


def test_nothing_outside_the_folder_is_read(tmp_path):
    make_folder(tmp_path, photos("private.jpg"))
    paths = ["../private.jpg", "images/../../private.jpg", str(tmp_path / "private.jpg")]
    text = "file,species\n" + BODY + "".join(f"{path},Acer\n" for path in paths)
    folder = with_manifest(tmp_path / "set", text)
    for path in (folder, folder / "list.csv"):
        found, skipped = outcome(path)
        assert found == WANTED
        assert all("outside" in skipped[path] for path in paths)


def test_several_manifests_and_species_folders_combine(tmp_path):
    files = photos("a/1.jpg", "a/2.jpg", "b/1.jpg", "Ulmus glabra/1.jpg") | {
        "a/list.csv": "file,species\n1.jpg|2.jpg,Acer\n",
        "meta/list.tsv": "file\tspecies\n../b/1.jpg\tTilia\n",
    }
    wanted = {"a/1.jpg": "Acer", "a/2.jpg": "Acer", "b/1.jpg": "Tilia"}
    assert outcome(make_folder(tmp_path, files)) == (
        wanted | {"Ulmus glabra/1.jpg": "Ulmus glabra"},
        {},
    )


@pytest.mark.parametrize(
    "stray", ["day,rain\n1,2\n", "file,species\nother.jpg,Acer\n", "", "id,species\n1,oak\n2,ash\n"]
)
def test_a_stray_table_leaves_the_folders_in_charge(tmp_path, stray):
    found, skipped = outcome(with_manifest(tmp_path, stray, files=["oak/1.jpg", "oak/3.jpg"]))
    assert (found, list(skipped)) == ({"oak/1.jpg": "oak", "oak/3.jpg": "oak"}, ["list.csv"])


def test_a_named_table_that_is_no_manifest_says_what_it_lacks(tmp_path):
    with pytest.raises(InputError, match=r"no column names the species.*file, width"):
        outcome(with_manifest(tmp_path, "file,width\na.jpg,3\n") / "list.csv")


CELL = st.sampled_from(
    ["file", "species", "genus", "name", "folder", "cultivar", "a.jpg", "A",
     "../a.jpg", "/", "", '"', "Acer rubrum", "_", "\\", "Total"]
) | st.text(max_size=4)  # fmt: skip


@QUICK
@given(st.sampled_from(["", "file,species\n"]), st.lists(st.lists(CELL, max_size=4), max_size=5))
def test_whatever_a_manifest_says_each_photo_is_accounted_for_once(tmp_path, header, rows):
    text = header + "\n".join(map(",".join, rows))
    found, skipped = outcome(with_manifest(tmp_path, text))
    assert set(found) <= set(WANTED)
    assert all((name in found) != (name in skipped) for name in WANTED)
