import shutil

import pytest

from leafwise.errors import InputError
from leafwise.leafsets import read_checklist
from leafwise.leafsets.tables.darwin_core import find_darwin_core
from tests.support.leaf_sets import make_folder
from tests.support.leaves import zipped
from tests.support.needs import data_folder

DWC = "http://rs.tdwg.org/dwc/terms"


def descriptor(location="taxa.txt", encoding="UTF-8"):
    names = "".join(
        f"""<extension rowType="http://rs.gbif.org/terms/1.0/VernacularName"
        fieldsTerminatedBy="," fieldsEnclosedBy='"' ignoreHeaderLines="1">
        <files><location>{language}.csv</location></files><coreid index="1"/>
        <field index="0" term="{DWC}/vernacularName"/>
        <field default="{language}" term="http://purl.org/dc/terms/language"/></extension>"""
        for language in ("de", "en")
    )
    return f"""<archive xmlns="http://rs.tdwg.org/dwc/text/">
        <core rowType="{DWC}/Taxon" encoding="{encoding}" fieldsTerminatedBy="\\t">
        <files><location>{location}</location></files><id index="0"/>
        <field index="1" term="{DWC}/scientificName"/><field index="2" term="{DWC}/taxonID"/>
        </core>{names}</archive>"""


def archive(changes=None):
    contents = {
        "meta.xml": descriptor(),
        "taxa.txt": "1\tAcer rubrum\t2\n2\tTilia cordata\n\n",
        "de.csv": "name,id\nWinterlinde,2\nRot-Ahorn,1\n",
        "en.csv": 'name,id\n"Maple, red",1\n',
    }
    return contents | (changes or {})


def records(folder, *extensions):
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*")}
    return list(find_darwin_core(files).records(*extensions))


def read(tmp_path, changes=None):
    return records(make_folder(tmp_path, archive(changes)), "VernacularName")


def test_every_extension_file_is_joined_on_the_cores_id(tmp_path):
    maple, lime = read(tmp_path)
    assert maple.terms == {"scientificName": "Acer rubrum", "taxonID": "2"}
    assert maple.extensions["VernacularName"] == [
        {"vernacularName": "Rot-Ahorn", "language": "de"},
        {"vernacularName": "Maple, red", "language": "en"},
    ]
    assert (lime.id, lime.place, lime.terms["taxonID"]) == ("2", "taxa.txt, row 2", "")


@pytest.mark.parametrize(
    ("declared", "written"), [("UTF-8", "utf-8-sig"), ("UTF-16", "utf-16"), ("cp1252", "cp1252")]
)
def test_the_declared_encoding_is_used(tmp_path, declared, written):
    taxa = "1\tTilia × europaea\t\r\n".encode(written)
    (lime,) = read(tmp_path, {"meta.xml": descriptor(encoding=declared), "taxa.txt": taxa})
    assert (lime.id, lime.terms["scientificName"]) == ("1", "Tilia × europaea")


def test_a_descriptor_cannot_name_a_file_outside_the_archive(tmp_path):
    (outside := tmp_path / "private.txt").write_text("1\tAcer rubrum\t2\n")
    with pytest.raises(InputError, match="not in the archive"):
        read_checklist(zipped(archive({"meta.xml": descriptor(outside)})))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"meta.xml": '<!DOCTYPE a [<!ENTITY b "c">]><archive>&b;</archive>'}, "well-formed"),
        ({"meta.xml": "<archive/>"}, "no core file"),
        ({"meta.xml": descriptor(encoding="runes")}, "runes"),
        ({"taxa.txt": "1;Acer rubrum;2\n"}, "not separated as described"),
        ({"../up.txt": ""}, "outside the archive"),
    ],
)
def test_a_bad_archive_is_refused_with_its_cause(changes, message):
    with pytest.raises(InputError, match=message):
        read_checklist(zipped(archive(changes)))


@pytest.mark.parametrize(
    ("name", "rows", "term", "value"),
    [
        ("dwca-noheaders-1", 2, "locality", "Borneo"),
        ("dwca-simple-subdir", 2, "locality", "Borneo"),
        ("dwca-partial-default", 2, "locality", "Borneo"),
        ("dwca-star-test-archive", 4, "kingdom", "Animalia"),
        ("gbif-download", 12, "species", "Amblyomma americanum"),
    ],
)
def test_published_archives_are_read(tmp_path, name, rows, term, value):
    shutil.unpack_archive(data_folder() / f"services/darwin-core/{name}.zip", tmp_path)
    found = records(tmp_path)
    assert (len(found), found[0].terms[term]) == (rows, value)
