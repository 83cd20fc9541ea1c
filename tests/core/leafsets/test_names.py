from collections import defaultdict

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from leafwise.errors import InputError
from leafwise.names import near_misses, parse_name
from tests.support.leaf_sets import QUICK

SPELLINGS = {
    "Acer rubrum": [
        "acer_rubrum", "Acer Rubrum", "ACER RUBRUM", "Acer rubrum L.", "acer_rubrum_l",
        "ACER RUBRUM L.", " Acer\u00a0 rubrum\u200b\n", "Acer rubrum Linnaeus, 1753",
        "Acer rubrum (L.)", "acer-rubrum", "AcerRubrum", "12. Acer rubrum", "001_acer_rubrum",
        "Acer rubrum L. f.", "Acer rubrum L.f.", "Acer rubrum s.l.", "acer rubrum l.",
    ],
    "Acer saccharum": ["Acer saccharum Marshall", "Acer Saccharum Marshall",
    "acer saccharum marsh."],
    "Acer saccharum subsp. nigrum": [
        "Acer saccharum ssp. nigrum", "acer_saccharum_subsp_nigrum", "Acer Saccharum Subsp. Nigrum",
        "Acer saccharum Marshall subsp. nigrum (F.Michx.) Desmarais", "Acer saccharum ssp.nigrum",
    ],
    "Fagus sylvatica f. purpurea": [
        "Fagus sylvatica L. forma purpurea (Aiton) C.K.Schneid.", "Fagus Sylvatica F. Purpurea",
    ],
    "Acer palmatum 'Bloodgood'": [
        'Acer palmatum "Bloodgood"', "Acer palmatum Thunb. \u2018Bloodgood’",
        "Acer palmatum cv. Bloodgood", "acer_palmatum_'Bloodgood'",
    ],
    "Quercus × hispanica": ["Quercus x hispanica", "Quercus ×hispanica Lam.",
    "QUERCUS_X_HISPANICA"],
    "× Cuprocyparis leylandii": ["x Cuprocyparis leylandii",
    "×Cuprocyparis leylandii (Dallim.) Farjon"],
    "Populus alba × Populus tremula": [
        "Populus alba x tremula", "Populus alba × P. tremula",
        "Populus alba L. x Populus tremula L.",
        "populus_alba_x_populus_tremula",
    ],
    "Quercus": ["quercus", "Quercus sp.", "QUERCUS SPP", "Quercus L.", "quercus_sp",
    "3. Quercus sp"],
    "Isoetes lacustris": ["Isoëtes lacustris", "Isoe\u0308tes lacustris L."],
    "Crataegus crus-galli": ["crataegus_crus-galli", "Crataegus crus-galli L."],
    "Prunus mahaleb": ["Prunus Mahaleb", "Prunus mahaleb L."],
}  # fmt: skip


@pytest.mark.parametrize("scientific", SPELLINGS)
def test_spellings_of_one_name_meet(scientific):
    for spelling in [scientific, *SPELLINGS[scientific]]:
        name = parse_name(spelling)
        assert (name.scientific, name.key) == (scientific, parse_name(scientific).key), spelling


@pytest.mark.parametrize(
    "authors",
    [
        "L.", "(L.) H. Karst.", "Siebold & Zucc.", "Hook. f. & Thomson", "Wall. ex G.Don", "L'Hér.",
        "(Thunb.) Makino", "F. Muell.", "F.Michx.", "Pomel", "Née", "Du Roi", "de Vriese",
        "Rehder et E.H.Wilson", "Hu & W.C.Cheng", "(Mill.) Swingle, 1916", "Á. Löve & D. Löve",
        "auct. non L.", "hort. ex Dippel", "Ledeb. nom. illeg.", "O'Brien", "Mirb.", "Hort.",
    ],
)  # fmt: skip
def test_authors_are_set_apart(authors):
    name = parse_name(f"Quercus robur {authors}")
    assert (name.scientific, name.genus, name.authorship) == ("Quercus robur", "Quercus", authors)


@pytest.mark.parametrize(
    "pair",
    [
        ("Quercus kewensis", "Quercus × kewensis"),
        ("Populus tremula × alba", "Populus alba × tremula"),
        ("Acer saccharum nigrum", "Acer saccharum var. nigrum"),
        ("Crataegus crusgalli", "Crataegus crus-galli"),
        ("Red Maple", "red_maple"),
        ("Érable rouge", "E\u0301RABLE ROUGE"),
    ],
)
def test_other_forms_share_a_key(pair):
    assert parse_name(pair[0]).key == parse_name(pair[1]).key


LABELS = [
    "class_01", "class_02", "class_1", "1", "01", "Red Maple", "Red Oak", "Northern Red Oak",
    "Northern Red Maple", "Northern red Pine", "Red Maple (young)", "Red Maple (Old)", "Type A.",
    "Type B.", "St. John's Wort", "イロハモミジ", "イロハカエデ", "Клён красный", "Клён белый",
    "Großer roter Ahorn", "Großer roter Holunder", "<b>Acer</b>", "=1+1",
    "O'Hara's oak", "🍁", "🍂",
    "01_oak", "02_oak", "Tomato___Leaf_Mold", "Tomato___Late_blight", "A. rubrum", "Bur Oak",
]  # fmt: skip


def test_labels_survive_as_text():
    assert [parse_name(label).scientific for label in LABELS] == LABELS
    assert parse_name("Red Maple").genus != parse_name("Red Oak").genus


def test_different_things_keep_different_keys():
    names = [
        *LABELS, *SPELLINGS, "Acer", "Acer cf. rubrum", "Acer rubrum var. trilobum",
        "Acer rubrum 2",
        "Acer rubrum B", "Acer rubrum October Glory", "Acer rubrum 'Red Sunset'",
        "Acer rubrum (P2)",
        "Acer palmatum", "Carex sp. 1", "Carex sp. 2", "Carex sp. A", "Carex", "Rubus fruticosus",
        "Rubus fruticosus agg.", "Populus alba", "Prunus 'Kanzan'", "Prunus",
        "Rosa 'Mme. A. Meilland'",
        "Gemeine kleine Esche", "Gemeine kleine Birke", "Acer rubrum Healthy",
        "Acer rubrum × freemanii",
    ]  # fmt: skip
    by_key = defaultdict(list)
    for name in names:
        by_key[parse_name(name).key].append(name)
    assert [same for same in by_key.values() if len(same) > 1] == []


@pytest.mark.parametrize("text", ["", " \t", "___", "\u200b", "\0", "a" * 201])
def test_blank_and_huge_names_are_refused(text):
    with pytest.raises(InputError) as caught:
        parse_name(text)
    assert caught.value.code == "invalid_name"


def test_near_misses_are_slips_and_not_other_species():
    known = ["Acer rubrum", "Quercus rubra", "Quercus nigra", "class_01", "Chamaecyparis obtusa"]
    for slip in [
        "Acer rubra",
        "Aser rubrum",
        "Acer rubrm L.",
        "A. rubrum",
        "Acer rubrum (2)",
        "Acer Rubrum Pomel",
    ]:
        assert near_misses(slip, known) == ["Acer rubrum"], slip
    for other in ["acer_rubrum", "Quercus alba", "class_02", "Chamaecyparis pisifera", "Acer"]:
        assert near_misses(other, known) == [], other


def test_public_sets_meet_only_where_their_names_do(data):
    of_plants = (path for path in data.glob("*/*/") if path.parent.name != "everyday")
    folders = {path.name for path in of_plants if " " in path.name}
    assert len({parse_name(name).key for name in folders}) == len(folders) > 300
    for folder in folders:
        name = parse_name(folder)
        assert name.genus == folder.split()[0]
        assert parse_name(folder.lower().replace(" ", "_")) == name
        assert parse_name(f"{folder.title()} (L.) Mill.").key == name.key


PIECES = """Acer acer rubrum Rubrum alba x × X L. f. F. var. subsp. sp. cf. cv. ' 'Red'
( ) (L.) & ex Mill. Pomel 1 12. _ - . ë Red A. agg. 1753 , İ ß"""
NAME_LIKE = st.lists(st.sampled_from([*PIECES.split(), ""]), max_size=7).map(" ".join)


@QUICK
@example("Acer Palmatum Bloodgood")
@example("Rosa cv. X Ray")
@given(st.one_of(st.text(), NAME_LIKE, NAME_LIKE.map("Acer ".__add__)))
def test_any_text_is_refused_or_reads_back_as_itself(text):
    try:
        name = parse_name(text)
    except InputError:
        return
    assert name.key and name.genus and "\0" not in name.scientific
    assert parse_name(name.scientific).key == name.key
    assert near_misses(text, [name.scientific]) == []
