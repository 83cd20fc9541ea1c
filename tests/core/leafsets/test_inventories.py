"""Cities' tree inventories and field surveys, as their offices save them."""

import csv
import io
import json
import re

import pytest

from leafwise.errors import InputError
from leafwise.leafsets import open_leaf_set, read_checklist, stream_checklist
from tests.support.leaf_sets import make_folder, photos, xlsx_bytes


def table(*rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def read(content, **options):
    """Each species' common names, the reasons for what was left out, and the rest of the report."""
    with stream_checklist(content, **options) as stream:
        names = {taxon.name: taxon.common_names for taxon in stream.taxa}
        return names, [one.reason for one in stream.skipped], stream


@pytest.mark.parametrize("header", [("genus_name", "species_name"), ("Genus", "specificEpithet")])
@pytest.mark.parametrize(
    ("genus", "rest", "name"),
    [
        ("PRUNUS", "X YEDOENSIS", "Prunus × yedoensis"),
        ("PRUNUS", "XYEDOENSIS", "Prunus × yedoensis"),
        ("QUERCUS", "ROBUR X ALBA", "Quercus robur × Quercus alba"),
        ("Quercus", "robur × Q. alba", "Quercus robur × Quercus alba"),
        ("ACER", "FREEMANII   X", "Acer × freemanii"),
        ("Acer", "freemanii x 'Jeffersred'", "Acer × freemanii 'Jeffersred'"),
        ("Tilia", "×euchlora", "Tilia × euchlora"),
        ("X CUPROCYPARIS", "LEYLANDII", "× Cuprocyparis leylandii"),
        ("xCupressocyparis", "leylandii", "× Cupressocyparis leylandii"),
        ("MALUS", "X", "Malus"),
        ("Malus", "hybrid 'Prairifire'", "Malus 'Prairifire'"),
        ("Malus", "x Hybride", "Malus"),
        ("Sorbus", "hybrida", "Sorbus hybrida"),
        ("PICEA", "ABIES 'NIDIFORMIS'", "Picea abies 'NIDIFORMIS'"),
        ("ACER", "SACCHARUM SUBSP. NIGRUM", "Acer saccharum subsp. nigrum"),
    ],
)
def test_a_name_in_two_columns_is_joined(header, genus, rest, name):
    names, reasons, _ = read(table(header, ("ULMUS", "GLABRA"), (genus, rest)))
    assert (list(names), reasons) == (["Ulmus glabra", name], [])


@pytest.mark.parametrize(
    ("written", "name", "common"),
    [
        ("Acer sp. (Ahorn)", "Acer", "Ahorn"),
        ("Linde (Tilia spec.)", "Tilia", "Linde"),
        ("Platanus (Platane)", "Platanus", "Platane"),
        ("Malus - Zierapfel", "Malus", "Zierapfel"),
        ("Cupressus sempervirens (Cipres comun)", "Cupressus sempervirens", "Cipres comun"),
        ("Quercia rossa (Quercus rubra)", "Quercus rubra", "Quercia rossa"),
        ("Tilia cordata Mill. (Winterlinde)", "Tilia cordata", "Winterlinde"),
        ("Tilia cordata, Winterlinde", "Tilia cordata", "Winterlinde"),
        ("Acer\nrubrum (Red\nMaple)", "Acer rubrum", "Red Maple"),
        ("Acer rubrum\r\nRed maple", "Acer rubrum", "Red maple"),
        ("Acer rubrum - Red\nmaple", "Acer rubrum", "Red maple"),
        ("Acer saccharum\nsubsp.\nnigrum", "Acer saccharum subsp. nigrum", None),
        ("ACER\nRUBRUM", "Acer rubrum", None),
        ("Acer rubrum\nMarshall", "Acer rubrum", None),
        ("Populus alba x\nPopulus tremula", "Populus alba × Populus tremula", None),
        ("Acer platanoides\n'Crimson\nKing'", "Acer platanoides 'Crimson King'", None),
    ],
)
def test_a_common_name_in_the_same_cell_is_kept_apart(written, name, common):
    names, reasons, _ = read(table(["species"], [written]))
    assert (names, reasons) == ({name: {"en": [common]} if common else {}}, [])


def test_a_line_break_parts_only_whole_names():
    rows = [
        ["Scientific\nname", "Common\nname", "synonyms"],
        ["Acer rubrum", "Red\nmaple", "Rufacer\nrubrum\nAcer sanguineum"],
        ["Tilia cordata", "Small-\nleaved lime\nLittleleaf linden", ""],
        ["Acer campestre", "Feldahorn\nMaßholder", ""],
    ]
    for content in (table(*rows), xlsx_bytes(rows)):
        (maple, lime, _), (doubt,) = read_checklist(content)
        assert maple.common_names == {"en": ["Red maple"]}
        assert maple.synonyms == ["Rufacer rubrum", "Acer sanguineum"]
        assert lime.common_names == {"en": ["Small-leaved lime", "Littleleaf linden"]}
        assert "'Feldahorn Maßholder' was read as one name" in doubt.reason


@pytest.mark.parametrize(
    "header",
    [("species", "cultivar_name"), ("art_bot", "Sorte"), ("ESPECE", "VARIETE OU CULTIVAR")],
)
@pytest.mark.parametrize("none", ["", "Unknown"])
def test_a_cultivar_keeps_its_common_name(header, none):
    rows = [("Acer platanoides", "Globosum", "Globe maple"), ("Acer platanoides", none, "Maple")]
    assert read(table((*header, "common_name"), *rows))[0] == {
        "Acer platanoides 'Globosum'": {"en": ["Globe maple"]},
        "Acer platanoides": {"en": ["Maple"]},
    }


def test_with_no_column_for_cultivars_the_commonest_name_comes_first():
    called = ["Globe maple", "Norway maple 'Deborah'", "Norway maple", "Norway Maple"]
    names, (reason,), _ = read(table(("species", "common"), *(("Acer", c) for c in called)))
    assert names == {"Acer": {"en": ["Norway maple", "Globe maple"]}} and "Deborah" in reason


@pytest.mark.parametrize("plants", [["Acer", "Tilia"], ["Pinus pinea", "Olea europaea"]])
def test_a_name_of_no_plant_genus_is_made_only_when_the_user_says_so(plants):
    others = ["Otros", "Leerstelle", "Alcorque vacio", "Novagenus alba", "Otros", "Otros"]
    content = table(["especie"], *([name] for name in others + plants))
    names, reasons, stream = read(content)
    assert (list(names), len(reasons)) == (plants, 6)
    assert stream.unknown_names == dict.fromkeys(others, 1) | {"Otros": 3}
    assert list(read(content, accept=["novagenus"])[0]) == ["Novagenus alba", *plants]
    assert list(read(content, accept=["Otros"])[0]) == ["Otros", *plants]
    assert {"Novagenus alba", "Otros"} < set(read(content, accept=["*"])[0])


@pytest.mark.parametrize(
    "written",
    [
        "Acer rubrum?", "Acer rubrum (?)", "?Acer", "Acer rubrum / Acer saccharinum",
        "Acer rubrum\nTilia cordata", "Acer rubrum\nby the gate", "Acer rubrum\tdead",
        "Sophora japonica (Styphnolobium japonicum)",
    ],
)  # fmt: skip
def test_a_doubtful_name_is_reported(written):
    content = table(["species", "id"], ["Ulmus glabra", 1], [written, 2])
    names, (reason,), _ = read(content, accept=["Acer"])
    assert list(names) == ["Ulmus glabra"] and re.search(
        "in doubt|two scientific|line break", reason
    )


def test_a_known_genus_is_not_blamed_for_the_rest_of_its_name():
    _, (rest, genus), _ = read(table(["species"], ["Ulmus glabra"], ["Tilia n. sp."], ["Otros"]))
    assert "starts with a genus of plants" in rest and "in any known genus" in genus


def test_a_manifest_of_plants_reports_a_name_that_is_none(tmp_path):
    text = "file,species\na.jpg,Pinus pinea\nb.jpg,Otros\nc.jpg,Olea europaea\n"
    make_folder(tmp_path, photos("a.jpg", "b.jpg", "c.jpg") | {"list.csv": text})
    for accept, skipped in (([], ["b.jpg"]), (["Otros"], [])):
        with open_leaf_set(tmp_path, accept=accept) as leaves:
            assert [one.file for one in leaves.skipped] == skipped


@pytest.mark.parametrize("heading", ["Baumart deutsch", "art_dtsch", "Baumart (dt.)", "species_de"])
def test_the_species_in_a_language_is_a_common_name(heading):
    names, _, stream = read(table((heading, "art_bot"), ("Gemeine Esche", "Fraxinus excelsior")))
    assert names == {"Fraxinus excelsior": {"de": ["Gemeine Esche"]}}
    assert stream.unused_columns == []


def test_unused_columns_are_named_and_can_be_mapped():
    content = table(
        ("Gat", "Ep", "Bezeichnung", "Höhe", "tree_id", "Text"),
        ("Acer", "campestre", "Feld-Ahorn", "7", "1", "A small maple."),
    )
    columns = [("genus", "Gat"), ("epithet", "Ep")]
    assert read(content, columns=columns)[2].unused_columns == [
        "Bezeichnung", "Höhe", "tree_id", "Text",
    ]  # fmt: skip
    columns += [("common_name_de", "bezeichnung"), ("description", "Text")]
    with stream_checklist(content, columns=columns) as stream:
        (maple,) = stream.taxa
    assert (maple.name, maple.common_names) == ("Acer campestre", {"de": ["Feld-Ahorn"]})
    assert (maple.description, stream.unused_columns) == ("A small maple.", ["Höhe", "tree_id"])
    for wrong, message in [(("height", "Höhe"), "The fields are"), (("family", "F"), "No column")]:
        with pytest.raises(InputError, match=message):
            read(content, columns=[*columns, wrong])


@pytest.mark.parametrize("indent", [None, 1])
def test_geojson_is_a_table_of_its_features(indent):
    point = {"type": "Point", "coordinates": [11.5, 48.1]}
    trees = [{"id": 0, "Art": "Acer campestre"}, None, {"Art": "Acer campestre", "link": "x"}]
    trees[0]["German name"] = "Feld-Ahorn\0\0"
    features = [{"type": "Feature", "properties": tree, "geometry": point} for tree in trees]
    esri = {"features": [{"attributes": tree, "geometry": {"x": 1, "y": 2}} for tree in trees]}
    for whole in ({"type": "FeatureCollection", "features": features}, esri):
        (maple,), (empty,) = read_checklist(json.dumps(whole, indent=indent).encode())
        assert (maple.name, maple.rows, empty.file) == ("Acer campestre", 2, "line 2")
        assert maple.common_names == {"de": ["Feld-Ahorn"]}


@pytest.mark.parametrize("text", [b'{"features": [{"prop', b'{"a": 1}', b"<?xml?>\n<kml/>"])
def test_other_json_and_kml_are_refused(text):
    with pytest.raises(InputError, match="Save it as CSV"):
        read_checklist(text)


@pytest.mark.parametrize(
    ("first", "second", "organs"),
    [
        ("tree-photo_leaf", "tree-photo_bark", ["leaf", "bark"]),
        ("Blattfoto", "Rindenfoto", ["leaf", "bark"]),
        ("photo1", "closeup", [None, None]),
    ],
)
def test_every_column_of_photos_is_read_but_not_one_of_masks(tmp_path, first, second, organs):
    text = table(
        ("species", first, second, "mask", "same as"),
        ("Acer rubrum", "1.jpg", "2.jpg", "m.png", "media/1.jpg"),
        ("Tilia cordata", "3.jpg", "", "", ""),
        ("Ulmus glabra", "", "4.jpg", "", ""),
    )
    files = photos(*(f"media/{n}.jpg" for n in range(1, 5)), "m.png")
    with open_leaf_set(make_folder(tmp_path, files | {"survey.csv": text})) as leaves:
        one, two, *_ = (entry.provenance for entry in leaves.entries)
    assert [entry.species[0] for entry in leaves.entries] == ["A", "A", "T", "U"]
    assert [one.get("organ"), two.get("organ")] == organs and one["plant_id"] == two["plant_id"]
    assert [each.file for each in leaves.skipped] == ["m.png"]
    assert "only kept with each photo: mask, same as." in leaves.notes[-1]
    with open_leaf_set(tmp_path, columns=[("file", second)]) as leaves:
        assert [entry.file for entry in leaves.entries] == ["media/2.jpg", "media/4.jpg"]


def test_further_urls_are_photos_only_under_a_like_header(tmp_path):
    urls = [f"https://example.org/{name}.jpg" for name in ("leaf", "bark", "small")]
    header = ("species", "leaf_photo_url", "bark_photo_url", "small_url")
    (tmp_path / "list.csv").write_bytes(table(header, ("Acer rubrum", *urls)))
    rows = []
    with open_leaf_set(tmp_path / "list.csv", by_url=rows.append):
        assert [row.file for row in rows] == urls[:2]
