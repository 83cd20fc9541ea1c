"""Registers as towns keep them in tables."""

import math

import pytest

from leafwise.errors import InputError
from leafwise.registers.reading import open_register
from leafwise.registers.records import Answers, UnclearError
from tests.support.leaf_sets import xlsx_bytes

WUERZBURG = (9.93, 49.79)
UTM = "566945,5;5515695,5"  # there, in EPSG:25832


@pytest.fixture
def read(tmp_path):
    """The rows by number, the reasons for what was left out, and each field's heading."""

    def read(content, *columns, home=None, **answers):
        path = tmp_path / "trees"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        pairs = [pair.split("=") for each in columns for pair in each.split(";")]
        with open_register({"trees": path}, Answers(pairs, **answers), home) as register:
            found = list(register.rows())
        rows = {row.tree_id: row for row, _ in found if row}
        reasons = {each.line: each.reason for _, remarks in found for each in remarks}
        return rows, reasons, {field: heading for heading, field in register.columns}

    return read


@pytest.fixture
def asked(read):
    def asked(*arguments, **answers):
        with pytest.raises(UnclearError) as raised:
            read(*arguments, **answers)
        (question,) = raised.value.questions
        assert f"--{question.option}" in str(raised.value)
        return question

    return asked


def place(row):
    return pytest.approx((row.facts["lon"], row.facts["lat"]), abs=1e-3)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (
            "Baum-Nr.;Gattung;Art;Sorte;Stammumfang in 1 m Höhe (cm);Höhe [m];Breite;Länge",
            "7;Acer;platanoides;Globosum;120;7,5;49,7900;9,9300",
        ),
        (
            "IDBASE;NUMERO;GENRE;ESPECE;VARIETE;CIRCONFERENCE (cm);HAUTEUR (m);geo_point_2d",
            "7;12;Acer;platanoides;''Globosum'';120;7.5;49.79, 9.93",
        ),
        (
            "OBJECTID;Boomnummer;Soortnaam_NL;Soortnaam_WTS;Stamomtrek;Boomhoogte;WKT_LNG_LAT",
            "1;7;Bolesdoorn;Acer platanoides 'Globosum';120;7,5;POINT(9.93 49.79)",
        ),
        (
            "CODIGO;ESPECIE;PERIMETRO;ALTURA_TOTAL;LATITUD;LONGITUD",
            "7;Acer platanoides 'Globosum';1,2;7,5;49,79;9,93",
        ),
        (
            "Tree ID;Botanical name;Girth;Height In Metres;Location",
            "7.0;Acer platanoides 'Globosum' :: Globe maple;1200 mm;7.5;49°47'24\"N 9°55'48\"E",
        ),
    ],
)
def test_each_country_s_headings_give_the_same_tree(read, header, row):
    for content in (
        f"{header}\n{row}",
        xlsx_bytes([["Trees"], *(x.split(";") for x in (header, row))]),
    ):
        rows, reasons, _ = read(content)
        tree = rows["7"]
        assert (tree.name.scientific, reasons) == ("Acer platanoides 'Globosum'", {})
        assert (tree.facts["girth_cm"], tree.facts["height_m"]) == (120, 7.5)
        assert place(tree) == WUERZBURG


@pytest.mark.parametrize(
    ("heading", "cell", "girth"),
    [
        ("DBH (in)", "10", 25.4 * math.pi),
        ("Diameter In Centimetres At Breast Height", "10", 10 * math.pi),
        ("BHD", "40", 40 * math.pi),
        ("Stammdurchmesser", "0,4", 40 * math.pi),
        ("girth_m", "1.25", 125),
        ("girth_cm", "0", None),
    ],
)
def test_a_trunk_s_size_becomes_a_girth_in_centimetres(read, heading, cell, girth):
    found = read(f"id;{heading}\n1;{cell}")[0]["1"].facts["girth_cm"]
    assert found == pytest.approx(girth, abs=0.01)


@pytest.mark.parametrize(
    ("heading", "cells", "answer", "facts"),
    [
        ("dbh", [3], "diameter_in", {"girth_cm": 23.94}),
        ("girth", [120], "girth_cm", {"girth_cm": 120}),
        ("height", [30], "height_ft", {"height_m": 9.14}),
        ("Umfang", [450], "girth_cm", {"girth_cm": 450}),
        ("BAUMHOEHE", [1, 2, 3] * 7, "other", {}),
    ],
)
def test_a_unit_that_could_be_another_is_asked_for(read, asked, heading, cells, answer, facts):
    table = f"id,{heading}\n" + "".join(f"{at},{cell}\n" for at, cell in enumerate(cells))
    assert f"{answer}={heading}" in asked(table).choices
    assert read(table, f"{answer}={heading}")[0]["0"].facts == facts


def test_a_cell_that_is_no_size_is_reported_and_kept(read):
    rows, reasons, _ = read("Nr;Umfang cm\n1;80-100\n2;1.200\n3;99999\n4;85")
    assert list(reasons) == [2, 3, 4] and "thousands" in reasons[3]
    assert [row.kept["Umfang cm"] for row in rows.values()] == ["80-100", "1.200", "99999", None]
    assert [row.facts for row in rows.values()] == [{}, {}, {}, {"girth_cm": 85}]


def test_a_projected_system_is_asked_for_and_never_guessed(read, asked):
    table = f"Nr;Rechtswert;Hochwert\n1;{UTM}\n2;566.945,5;5.515.695,5\n3;5,5;5,5\n4;0;0"
    question = asked(table, home=WUERZBURG)
    assert question.option == "crs" and next(iter(question.choices)) == "EPSG:25832"
    assert "EPSG:25833" not in question.choices
    assert "cannot be in EPSG:4326" in asked(table, crs="EPSG:4326").message
    rows, reasons, _ = read(table, crs="EPSG:25832")
    assert place(rows["1"]) == WUERZBURG == place(rows["2"]) and rows["4"].facts == {}
    assert "outside EPSG:25832" in reasons[4] and "3" not in rows


@pytest.mark.parametrize("crs", ["EPSG:99999", "EPSG:5703", "+proj=utm +zone=32", "UTM"])
def test_only_the_code_of_a_map_s_system_is_taken(read, crs):
    with pytest.raises(InputError, match="no known coordinate system"):
        read(f"Nr;X;Y\n1;{UTM}", crs=crs)


@pytest.mark.parametrize("pair", ["49.79, 9.93", "49,79 9,93", "(49.79,9.93)", "49,79,9,93"])
def test_the_order_of_a_pair_is_told_by_the_region_or_asked_for(read, asked, pair):
    table = f"Nr;Koordinaten\n1;{pair}"
    assert "49.790° N, 9.930° E" in asked(table).choices["lat_lon=Koordinaten"]
    assert place(read(table, "lat_lon=Koordinaten")[0]["1"]) == WUERZBURG
    assert place(read(table, home=(10, 50))[0]["1"]) == WUERZBURG


@pytest.mark.parametrize(
    ("table", "options", "answer"),
    [
        ("id;X;Y\n1;49.79;9.93", {}, "longitude=Y;latitude=X"),
        ("id;lat;lon\n1;9.93;49.79", {"home": WUERZBURG}, "longitude=lat;latitude=lon"),
        (f"id;Y;X\n1;{UTM}", {"crs": "25832"}, "x=Y;y=X"),
        ("id;Ouest;Sud\n1;9.93000;49.79000", {}, "x=Ouest;y=Sud"),
    ],
)
def test_axes_that_may_be_swapped_are_asked_for(read, asked, table, options, answer):
    assert answer in asked(table, **options).choices
    assert place(read(table, answer, **options)[0]["1"]) == WUERZBURG


def test_stumps_empty_sites_and_placeholders_are_no_species(read):
    rows, _, fields = read(
        "tree_id,state,status,species\n1,New York,Alive,Acer rubrum\n2,New York,Stump,\n"
        "3,New York,,Potential Site :: Potential Site\n4,New York,Dead,Tree(s) ::\n"
        "5,New York,,Baumstumpf\n6,New York,Alive,Casurina stricta\n7,,,Tilia n. sp."
    )
    assert fields["state"] == "status"
    states = [row.facts.get("state") for row in rows.values()]
    assert states == ["standing", "gone", "gone", "standing", "gone", "standing", None]
    assert [key for key, row in rows.items() if row.is_vacant] == ["3"]
    names = [row.name.scientific for row in rows.values() if row.name]
    assert names == ["Acer rubrum", "", "", "", "Tilia"] and "Casuarina" in rows["6"].name.doubt
    assert rows["4"].kept == {"register_state": "New York", "status": "Dead"}


def test_a_year_says_that_a_tree_was_planted_and_is_kept(read):
    rows, _, _ = read("Nr;Pflanzjahr\n1;1985\n2;0")
    assert [(row.facts["planted"], row.kept["Pflanzjahr"]) for row in rows.values()] == [
        (True, "1985"),
        (None, "0"),
    ]


def test_a_row_without_a_number_of_its_own_is_skipped(read):
    rows, reasons, _ = read("tree_id,lat,lon\n1,5,6\n1,7,8\n,5,6\n2.88E+06,5,6\n007,5,6\n8,95,6")
    assert {key: row.facts["lat"] for key, row in rows.items()} == {"1": 5, "007": 5}
    assert list(reasons) == [3, 4, 5, 7] and reasons[3] == "Line 2 has the same number."


def test_numbers_that_start_again_in_each_street_are_joined_to_it(read, asked):
    table = "Straße;Baumnummer\n" + "".join(f"{s};{n}\n" for s in "AB" for n in range(5))
    assert "repeat" in asked(table).message
    assert list(read(table, "tree_id=Straße", "tree_id=Baumnummer")[0])[4:6] == ["A/4", "B/0"]
    assert list(read(table, "tree_id=#line")[0])[:2] == ["2", "3"]


def test_unknown_columns_keep_apart(read):
    rows, _, _ = read("id,note,Note,,region,Breite,Länge\n1,a,b,c,d,2,3")
    assert rows["1"].facts == {} and rows["1"].kept == {
        **{"note": "a", "Note (2)": "b", "column_4": "c", "register_region": "d"},
        **{"Breite": "2", "Länge": "3"},
    }


def test_an_unknown_field_or_heading_is_refused(read):
    for column, message in (("colour=a", "The fields are"), ("species=b", "No column is named")):
        with pytest.raises(InputError, match=message):
            read("id,a\n1,2", column)


def test_parts_of_two_real_registers(read, asked, data):
    for city, heading, placed in (("nyc", "tree_dbh", 0), ("sf", "dbh", 60)):
        table = (data / "untidy" / f"street-trees-{city}.csv").read_bytes()
        assert f"diameter_in={heading}" in asked(table).choices
        rows, reasons, _ = read(table, f"diameter_in={heading}", accept=["Casurina"])
        assert (len(rows), reasons) == (60, {})
        assert not any(row.name.doubt or "::" in row.name.scientific for row in rows.values())
        assert sum("lat" in row.facts for row in rows.values()) == placed
