import pytest

from leafwise.errors import InputError
from leafwise.leafsets import open_leaf_set, read_checklist, stream_checklist
from leafwise.leafsets.labels import is_scientific, split_label
from tests.support.leaf_sets import make_folder, outcome, photos


@pytest.fixture
def manifest(tmp_path):
    """Reads these columns beside a column of photos. Gives species, reasons and notes."""

    def read(header, *rows, **options):
        names = [f"{number:02}.jpg" for number in range(len(rows))]
        text = f"file,{header}\n" + "".join(map("{},{}\n".format, names, rows))
        make_folder(tmp_path, photos(*names) | {"list.csv": text})
        with open_leaf_set(tmp_path, **options) as leaves:
            reasons = [one.reason for one in leaves.skipped]
            return [entry.species for entry in leaves.entries], reasons, " ".join(leaves.notes)

    return read


@pytest.mark.parametrize(
    ("header", "rows", "column", "species"),
    [
        ("label,name", ["0,Acer rubrum", "1,Quercus robur"], "name", "Acer rubrum"),
        ("label,name", ["0,oak", "1,ash"], "name", "oak"),
        ("species,art_bot", ["Red maple,Acer rubrum", "Oak,Quercus"], "art_bot", "Acer rubrum"),
        ("gattung,art_bot", ["ACER,Acer rubrum", "TILIA,Tilia cordata"], "art_bot", "Acer rubrum"),
        ("species,country", ["Eiche,Costa Rica", "Buche,Costa Rica"], "species", "Eiche"),
        ("species,remark", ["oak,Quercus robur", "ash,", "elm,"], "species", "oak"),
        ("what,height", ["Acer Rubrum,3", "Tilia Cordata,4"], "what", "Acer Rubrum"),
        ("label", ["0", "1"], "label", "0"),
        ("class", ["ACRU", "QUAL"], "class", "ACRU"),
        ("common name", ["Red maple", "Ginkgo biloba", "Oak"], "common name", "Red maple"),
    ],
)
def test_the_column_is_chosen_by_what_it_holds(manifest, header, rows, column, species):
    found, reasons, notes = manifest(header, *rows)
    assert (found[0], len(found), reasons) == (species, len(rows), [])
    assert f"column '{column}'" in notes


def test_the_user_may_name_another_column(manifest):
    table = ("species,Local name", "Acer rubrum,Rot-Ahorn", "Tilia cordata,Linde")
    assert manifest(*table, species_column="local_name")[0] == ["Rot-Ahorn", "Linde"]
    with pytest.raises(InputError, match=r"No column is named 'kind'.*file, species, Local name"):
        manifest(*table, species_column="kind")


def test_a_column_cannot_be_named_where_there_is_no_manifest(tmp_path):
    with pytest.raises(InputError, match="no manifest"):
        outcome(make_folder(tmp_path, photos("oak/a.jpg")), species_column="kind")


def test_two_unknown_columns_of_names_get_a_message():
    text = b"planted,replaces\nAcer rubrum,Tilia cordata\n"
    with pytest.raises(InputError, match="Either 'planted' or 'replaces'"):
        read_checklist(text)
    with stream_checklist(text, species_column="replaces") as checklist:
        assert [taxon.name for taxon in checklist.taxa] == ["Tilia cordata"]
    assert checklist.notes == ["The species were read from the column 'replaces'."]


@pytest.mark.parametrize(
    "junk",
    ["0", "ditto", '""""', "#REF!", "unknown", "Red maple", "FAGACEAE", "Stump", "Tree(s) ::"],
)
def test_what_is_no_name_is_reported_with_its_line(manifest, junk):
    found, (reason,), _ = manifest("species", "Acer rubrum", junk, "Quercus robur", "Tilia")
    assert (found, "line 3" in reason) == (["Acer rubrum", "Quercus robur", "Tilia"], True)


@pytest.mark.parametrize("junk", ["0", "ditto", "#REF!", "?"])
def test_a_placeholder_is_no_label_either(manifest, junk):
    assert manifest("label", "oak", junk, "ash")[0] == ["oak", "ash"]


def test_headings_and_a_source_line_are_no_species():
    text = (
        b"Species\nSAPINDACEAE\nAcer rubrum\nA. saccharum\nFAGACEAE\nQuercus robur\nSource: a flora"
    )
    taxa, skipped = read_checklist(text)
    assert [taxon.name for taxon in taxa] == ["Acer rubrum", "Acer saccharum", "Quercus robur"]
    assert [one.file for one in skipped] == ["line 2", "line 5", "line 7"]


@pytest.mark.parametrize(
    ("label", "name", "common"),
    [
        ("Quercus rubra (Red Oak)", "Quercus rubra", "Red Oak"),
        ("Red oak (Quercus rubra)", "Quercus rubra", "Red oak"),
        ("Eiche (Quercus robur)", "Quercus robur", "Eiche"),
        ("Acer rubrum :: Red Maple", "Acer rubrum", "Red Maple"),
        ("Acer rubrum ::", "Acer rubrum", ""),
        ("Tilia cordata - Winterlinde", "Tilia cordata", "Winterlinde"),
        ("Tilia xeuropaea", "Tilia × europaea", ""),
        ("Quercus xhispanica", "Quercus × hispanica", ""),
    ],
)
def test_a_name_is_parted_from_what_stands_beside_it(tmp_path, label, name, common):
    assert split_label(label) == (name, common)
    found, _ = outcome(make_folder(tmp_path, photos(f"Bonn/{label}/a.jpg")))
    assert list(found.values()) == [name]


@pytest.mark.parametrize(
    "label",
    [
        "Acer rubrum (L.)", "Acer rubrum (P2)", "Red Maple (young)", "Rosa xanthina",
        "Iris xiphium", "Ficus xylophylla", "12 - Acer rubrum", "Alnus viridis (Chaix) DC.",
        "Eiche (jung)", "Eiche (alt)", "Acer rubrum - Acer saccharinum",
    ],
)  # fmt: skip
def test_other_labels_stay_whole(label):
    assert split_label(label) == (label, "")


def test_an_inventory_gives_its_species_and_their_counts():
    text = (
        "tree_id,status,spc_latin,spc_common,st_name,description\n"
        "1,Alive,Acer rubrum,red maple,A,x\n"
        "2,Stump,,,B,x\n3,Alive,Malus,crab apple,C,x\n4,Alive,Acer rubrum,red maple,D,x\n"
    )
    taxa, skipped = read_checklist(text.encode())
    assert [(one.name, one.rows, one.common_names, one.description) for one in taxa] == [
        ("Acer rubrum", 2, {"en": ["red maple"]}, ""),
        ("Malus", 1, {"en": ["crab apple"]}, ""),
    ]
    assert [one.file for one in skipped] == ["line 3"]


@pytest.mark.parametrize(("city", "reason"), [("nyc", "no species"), ("sf", "Is it Casuarina?")])
def test_published_inventories(data, city, reason):
    taxa, (skipped,) = read_checklist(data / "untidy" / f"street-trees-{city}.csv")
    assert len(taxa) == 59 and reason in skipped.reason
    assert all(taxon.common_names["en"] and "::" not in taxon.name for taxon in taxa)


def test_every_name_of_the_public_sets_counts_as_scientific(data):
    of_plants = (path for path in data.glob("*/*/") if path.parent.name != "everyday")
    names = {path.name for path in of_plants if " " in path.name}
    assert len(names) > 300
    assert [name for name in names if not is_scientific(name)] == []
    assert [name for name in names if split_label(name) != (name, "")] == []
