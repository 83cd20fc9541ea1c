import tracemalloc
from importlib.resources import files

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leafwise.errors import InputError
from leafwise.leafsets import Taxon, read_checklist, stream_checklist
from leafwise.names import parse_name
from tests.support.leaf_sets import QUICK, xlsx_bytes, zip_bytes

STARTER = files("leafwise.models.starter") / "species.csv"
MAPLE = Taxon(
    "Acer rubrum", "L.", "Sapindaceae", ["Rufacer rubrum", "Acer sanguineum"],
    {"en": ["Red maple", "swamp maple"], "de": ["Rot-Ahorn"]}, {"gbif": "3189883"},
)  # fmt: skip


def test_a_plain_checklist_in_csv_or_xlsx():
    rows = [
        ["Species"],
        ["Latin name", "Family", "Synonyms", "Common name", "common_name_de", "GBIF ID"],
        ["Acer rubrum L.", "SAPINDACEAE",
         "Rufacer rubrum (L.) Small, Acer sanguineum Spach",
         "Red maple, swamp maple", "Rot-Ahorn", "3189883.0"],
    ]  # fmt: skip
    for content in ("\n".join(map(";".join, rows)).encode("utf-16"), xlsx_bytes(rows)):
        assert read_checklist(content) == ([MAPLE], [])


@pytest.mark.parametrize(
    ("header", "language"),
    [
        ("vernacularName", "fr"), ("Common name (German)", "de"), ("vernacular_deu", "de"),
        ("English name", "en"), ("English", "en"), ("name_sv", "sv"), ("Deutscher Name", "de"),
        ("Nombre común", "es"), ("common_name_pt-BR", "pt"), ("commonNameIt", "it"),
        ("common_name_haw", "haw"), ("Common names", "fr"), ("id", None), ("No.", None),
        ("notes", None), ("common_name_source", None), ("Nom français", "fr"),
    ],
)  # fmt: skip
def test_a_header_gives_the_language(header, language):
    with stream_checklist(f"species,{header}\nAcer,x\n".encode(), language="fr") as checklist:
        (taxon,) = checklist.taxa
    assert taxon.common_names == ({language: ["x"]} if language else {})


def test_darwin_core_rows_are_gathered_under_the_accepted_name():
    text = (
        "taxonKey,scientificName,acceptedTaxonKey,taxonomicStatus,family,vernacularName,language\n"
        "1,Rufacer rubrum (L.) Small,3189883,SYNONYM,Aceraceae,,\n"
        "3189883,Acer rubrum L.,3189883,ACCEPTED,Sapindaceae,Red maple|swamp maple,eng\n"
        "3189883,Acer rubrum L.,,ACCEPTED,Sapindaceae,Rot-Ahorn,German\n"
        "2,Acer sanguineum Spach,1,heterotypic synonym,,,\n"
    )
    assert read_checklist(text.encode()) == ([MAPLE], [])


def test_a_zip_with_no_descriptor_is_read_by_its_header_rows():
    tables = {
        "taxon.txt": "id\tgenus\tspecificEpithet\tacceptedNameUsage\n7\tAcer\trubrum\t\n"
        "8\tAlnus\tviridis\tAlnus alnobetula (Ehrh.) K.Koch\n",
        "vernacularname.txt": "id\tvernacularName\tlanguage\n7\tRot-Ahorn\tde\n9\tx\ten\n",
    }
    taxa, skipped = read_checklist(zip_bytes(tables))
    assert taxa == [
        Taxon("Acer rubrum", common_names={"de": ["Rot-Ahorn"]}),
        Taxon("Alnus alnobetula", "(Ehrh.) K.Koch", synonyms=["Alnus viridis"]),
    ]
    assert [one.file for one in skipped] == ["vernacularname.txt, line 3"]


def described(tag, row_type, file, terms):
    fields = "".join(
        f'<field index="{at}" term="http://rs.tdwg.org/dwc/terms/{term}"/>'
        for at, term in enumerate(terms.split(), 1)
    )
    return (
        f'<{tag} fieldsTerminatedBy=";" linesTerminatedBy="\\n" ignoreHeaderLines="0" '
        f'encoding="utf-8" rowType="http://rs.tdwg.org/dwc/terms/{row_type}">'
        f"<files><location>{file}</location></files>"
        f'<{"id" if tag == "core" else "coreid"} index="0"/>{fields}</{tag}>'
    )


def test_an_archive_is_read_by_its_descriptor_and_joined_on_the_core_id():
    parts = [
        described("core", "Taxon", "a.dat", "taxonID scientificName acceptedNameUsageID"),
        described("extension", "VernacularName", "b.dat", "vernacularName language"),
        described("extension", "VernacularName", "c.dat", "language vernacularName"),
    ]
    files = {
        "meta.xml": f"<archive>{''.join(parts)}</archive>",
        "a.dat": "3;9;Rufacer rubrum;2\n1;2;Acer rubrum;\n2;1;Tilia cordata;\n",
        "b.dat": "1;Red maple;eng\n",
        "c.dat": "1;de;Rot-Ahorn\n2;de;Winter-Linde\n",
    }
    maple = {"en": ["Red maple"], "de": ["Rot-Ahorn"]}
    assert read_checklist(zip_bytes(files)) == (
        [
            Taxon("Acer rubrum", synonyms=["Rufacer rubrum"], common_names=maple),
            Taxon("Tilia cordata", common_names={"de": ["Winter-Linde"]}),
        ],
        [],
    )


def test_an_occurrences_id_and_description_are_not_its_species():
    terms = "gbifID scientificName taxonKey references"
    rows = "".join(f"{n};{n};Acer rubrum L.;3189883;https://example.org/{n}\n" for n in (501, 502))
    core = described("core", "Occurrence", "o.txt", terms)
    archive = zip_bytes({"meta.xml": f"<archive>{core}</archive>", "o.txt": rows})
    for content in (archive, f"occurrenceID;{terms.replace(' ', ';')}\n{rows}".encode()):
        taxa, skipped = read_checklist(content)
        assert (taxa, skipped) == ([Taxon("Acer rubrum", "L.", outside_ids=MAPLE.outside_ids)], [])
        assert taxa[0].rows == 2


def test_a_description_and_a_link_come_with_their_credit():
    text = (
        "species,description,link,credit\n"
        "Acer rubrum,Red in autumn.,https://example.org/a,Tree club\nTilia,,javascript:x,\n"
    )
    (maple, lime), skipped = read_checklist(text.encode())
    assert (maple.description, maple.description_credit) == ("Red in autumn.", "Tree club")
    assert (maple.link, lime) == ("https://example.org/a", Taxon("Tilia"))
    assert [one.file for one in skipped] == ["line 3"]


def test_placeholders_are_no_facts_and_a_rounded_id_is_reported():
    text = (
        "species,family,synonyms,common name,gbif_id\nQuercus robur,0,none,n/a,2.88E+06\n"
        'Alnus alnobetula,#REF!,A. viridis,"Alder, Green",0\n'
    )
    taxa, (rounded,) = read_checklist(text.encode())
    assert taxa == [
        Taxon("Quercus robur"),
        Taxon("Alnus alnobetula", "", "", ["Alnus viridis"], {"en": ["Alder, Green"]}),
    ]
    assert (rounded.file, "2.88E+06" in rounded.reason) == ("line 2", True)


def test_usda_symbols_link_synonyms():
    text = (
        "Symbol,Synonym Symbol,Scientific Name with Author,Common Name\n"
        "ACRU,,Acer rubrum L.,red maple\nACRU,RURU,Rufacer rubrum (L.) Small,\n"
    )
    wanted = Taxon("Acer rubrum", "L.", "", ["Rufacer rubrum"], {"en": ["red maple"]})
    assert read_checklist(text.encode()) == ([wanted], [])


def test_a_stream_holds_neither_rows_nor_species(tmp_path):
    def peak(count):
        rows = "".join(
            f"Acer rubrum,{n},{'x' * 2000}\nCarex sp. {n},,{'y' * 2000}\n" for n in range(count)
        )
        (tmp_path / "list.csv").write_text("species,id,description\n" + rows)
        tracemalloc.start()
        try:
            with stream_checklist(tmp_path / "list.csv") as stream:
                assert sum(taxon.rows for taxon in stream.taxa) == 2 * count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    small = peak(500)
    assert peak(1500) < small + 1_500_000  # the file grows by 4 MB


def test_doubtful_rows_are_reported_and_merge_no_species():
    text = (
        "taxonID,scientificName,acceptedNameUsageID,taxonomicStatus,taxonRank,family\n"
        "1,Quercus rubra L.,,,,Fagaceae\n2,Quercus falcata,,,,\n3,Quercus rubra Sarg.,2,synonym,,\n"
        "4,Fagaceae,,,family,\n5,Quercus nana,99,synonym,,\n6,,,,,x\n7,Quercus rubra,,,,Rosaceae\n"
        "8,Acer a,9,,,\n9,Acer b,8,,,\n10,Quercus alba,1,misapplied,,\n"
    )
    taxa, skipped = read_checklist(text.encode())
    assert taxa == [Taxon("Quercus rubra", "L.", "Fagaceae"), Taxon("Quercus falcata")]
    assert {one.file for one in skipped} == {"Quercus rubra", *(f"line {n}" for n in range(5, 12))}


def test_a_bare_list_of_names_needs_no_header():
    taxa, _ = read_checklist(b"Acer rubrum L., 1753\nTilia cordata\nAlnus\nIlex\n")
    assert [taxon.name for taxon in taxa] == ["Acer rubrum", "Tilia cordata", "Alnus", "Ilex"]
    with pytest.raises(InputError, match="No column names the species"):
        read_checklist(b"day,rain\n1,2\n")


def test_the_starter_checklist_is_whole_and_says_who_wrote_it():
    taxa, skipped = read_checklist(STARTER.read_bytes())
    assert (len(taxa), skipped) == (600, [])
    assert all(taxon.family.endswith("aceae") for taxon in taxa)
    assert {taxon.source for taxon in taxa} == {"model-labelled"}


HEADERS = "genus synonyms taxonID acceptedNameUsageID acceptedNameUsage status vernacularName gbif"
CELL = st.sampled_from(["", "1", "2", "Acer", "Acer rubrum", "synonym", "_"]) | st.text(max_size=4)


@QUICK
@given(st.permutations(HEADERS.split()), st.lists(st.lists(CELL, max_size=6), max_size=6))
def test_whatever_a_checklist_says_no_name_leads_to_two_species(header, rows):
    text = "\n".join(map(",".join, [["scientificName", *header[:4]], *rows]))
    try:
        taxa, _ = read_checklist(text.encode())
    except InputError:
        return
    keys = [parse_name(name).key for taxon in taxa for name in [taxon.name, *taxon.synonyms]]
    assert len(keys) == len(set(keys))


def test_a_family_has_one_spelling():
    text = "species,family\nFagus sylvatica,FAGACEAE.\nQuercus robur,\uff26agaceae\n"
    assert [taxon.family for taxon in read_checklist(text.encode())[0]] == ["Fagaceae"] * 2
