import os

import pytest

from leafwise.errors import InputError
from leafwise.leafsets import open_leaf_set
from tests.support.leaf_sets import JPEG, make_folder, outcome, photos


@pytest.mark.parametrize(
    "layout",
    [
        "{}", "wrapper/{}", "Flora Helvetica/photos/2024/{}", "train/{}|test/{}", "{}/train|{}/val",
        "dataset/images/field/{}|dataset/images/lab/{}", "{}/plant 1/upper|{}/plant 2",
        "{}/2024-05-01|{}/IMG/1", "Costa Rica/{}|Peru/{}", "vienna_flora/{}", "campus_survey/{}",
        "{}/leaf 1|{}/leaf 2",
    ],
)  # fmt: skip
@pytest.mark.parametrize(
    "species",
    [
        ("Acer rubrum", "quercus_alba", "Tilia"),
        ("Red Maple", "oak"),
        ("class_01", "class_02"),
        ("Acer", "Tilia"),
    ],
    ids=["latin", "english", "classes", "genera"],
)
def test_the_species_folder_is_found_at_any_depth(tmp_path, layout, species):
    wanted = {f"{part.format(name)}/1.JPG": name for part in layout.split("|") for name in species}
    assert outcome(make_folder(tmp_path, photos(*wanted))) == (wanted, {})


@pytest.mark.parametrize(
    "wanted",
    [
        {"set/leaf1/a.jpg": "leaf1", "set/leaf2/a.jpg": "leaf2"},
        {"set/0/a.jpg": "0", "set/1/a.jpg": "1"},
        {"tree_1/a.jpg": "tree_1", "tree_2/a.jpg": "tree_2"},
        {"Acer/rubrum/a.jpg": "Acer rubrum", "Acer/mono/a.jpg": "Acer mono"},
        {"Fagaceae/Quercus/Quercus alba/a.jpg": "Quercus alba", "Fagaceae/Fagus/a.jpg": "Fagus"},
        {"Acer rubrum/Santa Barbara/a.jpg": "Acer rubrum", "Tilia/Berlin/a.jpg": "Tilia"},
        {"Acer rubrum/Berlin/a.jpg": "Acer rubrum", "Acer rubrum/Bonn/a.jpg": "Acer rubrum"},
        {"Acer mono/Berlin/a.jpg": "Acer mono", "Acer negundo/Bonn/a.jpg": "Acer negundo"},
        {"Acer Rubrum/Costa Rica/a.jpg": "Acer Rubrum", "Tilia Cordata/a.jpg": "Tilia Cordata"},
        {"Acer rubrum/a.jpg": "Acer rubrum",
         "Acer rubrum/Acer rubrum 'Red'/a.jpg": "Acer rubrum 'Red'"},
        {"oak/a.jpg": "oak", "oak/closeups/a.jpg": "oak", "ash/a.jpg": "ash"},
        {"oak/plant 1/a.jpg": "oak", "oak/plant 2/a.jpg": "oak"},
        {"Acer rubrum/a.jpg": "Acer rubrum", "new/Tilia cordata/a.jpg": "Tilia cordata"},
    ],
)  # fmt: skip
def test_less_regular_layouts(tmp_path, wanted):
    assert outcome(make_folder(tmp_path, photos(*wanted))) == (wanted, {})


@pytest.mark.parametrize(
    "paths",
    [
        ["Costa Rica/Eiche/1.jpg", "Panama/Eiche/2.jpg"],
        ["Bavaria/Ahorn/1.jpg", "Bavaria/Ginkgo/1.jpg", "Austria/Ahorn/2.jpg"],
        ["Eiche/Berlin/1.jpg", "Buche/Bonn/2.jpg"],
    ],
)
def test_two_levels_that_could_be_the_species_get_a_message(tmp_path, paths):
    found, skipped = outcome(make_folder(tmp_path, photos(*paths)))
    outer, inner, _ = paths[0].split("/")
    assert (found, sorted(skipped)) == ({}, sorted(paths))
    assert f"Either '{outer}' or '{inner}' could be the species" in skipped[paths[0]]


@pytest.mark.parametrize(("species", "noted"), [("Eiche", True), ("Quercus robur", False)])
def test_a_level_chosen_for_being_innermost_is_noted(tmp_path, species, noted):
    make_folder(tmp_path, photos(f"Berlin/{species}/1.jpg", f"Bonn/{species}/2.jpg"))
    with open_leaf_set(tmp_path) as leaves:
        assert {entry.species for entry in leaves.entries} == {species}
        assert any(f"such as '{species}'" in note for note in leaves.notes) == noted


def test_one_species_folder_is_a_set(tmp_path):
    folder = make_folder(tmp_path / "Acer rubrum", photos("a.jpg", "tree 2/b.jpg", "Bonn/c.jpg"))
    with open_leaf_set(folder) as leaves:
        assert [entry.species for entry in leaves.entries] == ["Acer rubrum"] * 3
        assert leaves.entries[2].provenance == {"plant_id": "Acer rubrum/tree 2"}


@pytest.mark.parametrize("root", ["photos", "Downloads", "Pictures", "my_leaves", "field survey"])
def test_other_folders_do_not_become_a_species(tmp_path, root):
    found, skipped = outcome(make_folder(tmp_path / root, photos("a.jpg")))
    assert found == {}
    assert "Not in a species folder" in skipped["a.jpg"]


def test_every_file_is_an_entry_or_skipped_or_litter(tmp_path):
    kept = ["set/oak/no extension", "set/oak/a.txt", "set/oak/.hidden.jpg", "set/ash/a.PNG"]
    litter = ["__MACOSX/set/oak/._a.jpg", "set/oak/._a.jpg", "set/oak/Thumbs.db", ".git/a.jpg"]
    others = {"set/oak/broken.jpg": "", "set/oak/film.mov": "x", "README.md": "x", ".DS_Store": "x"}
    files = photos(*kept, *litter, "set/cover.jpg", "loose.jpg") | others
    found, skipped = outcome(make_folder(tmp_path, files))
    assert set(found) == {*kept, "set/oak/broken.jpg"}
    assert set(skipped) == {"set/cover.jpg", "loose.jpg", "set/oak/film.mov", "README.md"}


def test_links_are_followed_but_never_in_circles(tmp_path):
    make_folder(tmp_path, photos("store/a.jpg", "set/ash/a.jpg"))
    (tmp_path / "set/oak").symlink_to(tmp_path / "store")
    (tmp_path / "set/ash/up").symlink_to(tmp_path / "set")
    (tmp_path / "set/ash/gone.jpg").symlink_to(tmp_path / "nothing")
    os.mkfifo(tmp_path / "set/ash/pipe.jpg")
    found, skipped = outcome(tmp_path / "set")
    assert found == {"ash/a.jpg": "ash", "oak/a.jpg": "oak"}
    assert set(skipped) == {"ash/up/", "ash/gone.jpg", "ash/pipe.jpg"}


def test_names_are_composed_and_decodable_and_stay_apart(tmp_path):
    names = ["Érable/a.jpg", "E\u0301rable/a.jpg", os.fsdecode(b"H\xeatre/a.jpg")]
    found, _ = outcome(make_folder(tmp_path, dict.fromkeys(names, JPEG)))
    assert found == {"Érable/a.jpg": "Érable", "Érable/a (2).jpg": "Érable", "Hêtre/a.jpg": "Hêtre"}


def test_what_is_no_set_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no files"):
        outcome(tmp_path)
    with pytest.raises(InputError, match="no file or folder"):
        outcome(tmp_path / "absent")
    make_folder(tmp_path, photos("a.jpg") | {"set.zip": ""})
    with pytest.raises(InputError, match="not a leaf set"):
        outcome(tmp_path / "a.jpg")
    with pytest.raises(InputError, match="no ZIP or tar"):
        outcome(tmp_path / "set.zip")
