"""Tables are only read here: none of their URLs is fetched."""

import pytest

from leafwise.errors import InputError
from leafwise.leafsets import open_leaf_set
from leafwise.sources.inaturalist.photo_search import confirm_licences
from leafwise.sources.licences import parse_licences
from leafwise.sources.url_rows import ALREADY_HELD, PhotoSelection
from tests.support.leaves import photo, write_folder, zipped
from tests.support.needs import data_folder

SITE = "http://photos.test"


def read(path, **keywords):
    table = PhotoSelection(**keywords)
    with open_leaf_set(path, by_url=table.add):
        return table.photos, table


def manifest(tmp_path, *lines):
    (path := tmp_path / "photos.csv").write_text("\n".join(lines))
    return path


def test_a_manifest_gives_photos_and_counts_what_it_leaves_out(tmp_path):
    path = manifest(
        tmp_path,
        "Species,URL,Licence,Photographer,Tree ID,Organ,Source,Latitude",
        f"Acer rubrum,{SITE}/1,CC BY 4.0,observer1,t1,Bark,javascript:alert(1),48.1",
        f"Acer rubrum,{SITE}/1,CC BY 4.0",
        f"Acer rubrum,{SITE}/2 | {SITE}/3,cc0",
        f"acer rubrum L.,{SITE}/4,cc0",
        f"Salix alba,{SITE}/5,CC BY-NC",
        f"Salix alba,{SITE}/6,",
        "Salix alba,ftp://photos.test/7,cc0",
        f",{SITE}/8,cc0",
        "Salix alba,,cc0",
    )
    photos, table = read(path, per_species=3, held=[f"{SITE}/2"])
    assert [each.url for each in photos] == [f"{SITE}/1", f"{SITE}/3"]
    assert photos[0].provenance == {
        "credit": "observer1",
        "licence": "CC BY 4.0",
        "source_url": f"{SITE}/1",
        "plant_id": "t1",
        "organ": "bark",
    }
    starts = ["Listed twice", ALREADY_HELD, "Past the cap of 3", "The licence is CC BY-NC"]
    starts += ["No licence", "Only http", "The row gives no species", "The row names no photo"]
    assert all(why.startswith(start) for why, start in zip(table.left_out, starts, strict=True))
    assert (table.left_out.total(), table.examples[0].file) == (8, "photos.csv, line 3")
    assert read(path, licences=parse_licences("unstated"))[0][-1].url == f"{SITE}/6"


def test_a_set_with_its_own_photos_has_none_to_fetch(tmp_path):
    table = f"file,species,url\nphotos/1.jpg,Acer rubrum,{SITE}/1.jpg\n".encode()
    write_folder(tmp_path, {"manifest.csv": table, "photos/1.jpg": photo()})
    for path in (tmp_path, tmp_path / "manifest.csv"):
        rows = []
        with open_leaf_set(path, by_url=rows.append) as leaves:
            assert (rows, [entry.file for entry in leaves.entries]) == ([], ["photos/1.jpg"])


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("file,url,image_url", f"absent.jpg,{SITE}/page,{SITE}/1"),
        ("id,link", f"7,{SITE}/1"),
        ("url,Photo link", f"{SITE}/page,{SITE}/1"),
    ],
)
def test_the_column_that_is_fetched_is_the_one_that_asks_for_fetch(tmp_path, header, cells):
    path = manifest(tmp_path, f"{header},species", f"{cells},Acer rubrum")
    assert [each.url for each in read(path, stated="CC0")[0]] == [f"{SITE}/1"]
    with pytest.raises(InputError, match="Add --fetch"), open_leaf_set(path):
        pass


def test_the_species_of_a_url_is_read_as_that_of_a_file(tmp_path):
    names = ["Quercus rubra (Red Oak)", "Acer rubrum", "Tilia cordata", "unknown", "Fagaceae"]
    rows = [f"{SITE}/{number}.jpg,{name}" for number, name in enumerate(names)]
    photos, table = read(manifest(tmp_path, "image_url,species", *rows), stated="CC0")
    assert [each.species for each in photos] == ["Quercus rubra", *names[1:3]]
    assert table.left_out == {"The row gives no species.": 2}
    assert table.examples[1].reason == "'Fagaceae' is a family, not a species."


def test_a_photos_blank_licence_is_not_filled_from_its_records(tmp_path):
    rows = [f"{SITE}/1,Acer rubrum,CC0,CC BY", f"{SITE}/2,Acer rubrum,CC0,"]
    photos, _ = read(manifest(tmp_path, "image_url,species,licence,photo_licence", *rows))
    assert [(each.url, each.licence) for each in photos] == [(f"{SITE}/1", "CC BY")]


def test_a_table_of_urls_leaves_the_photos_beside_it_alone(tmp_path):
    path = manifest(tmp_path, "image_url,species", f"{SITE}/1.jpg,Acer rubrum")
    write_folder(tmp_path, {"Salix alba/a.jpg": photo()})
    for given, files in ((path, []), (tmp_path, ["Salix alba/a.jpg"])):
        rows = []
        with open_leaf_set(given, by_url=rows.append) as leaves:
            assert ([entry.file for entry in leaves.entries], leaves.skipped) == (files, [])
        assert [row.file for row in rows] == [f"{SITE}/1.jpg"]


def test_a_zipped_table_is_read_and_needs_a_species(tmp_path):
    (path := tmp_path / "export.zip").write_bytes(zipped({"a.csv": f"image_url,n\n{SITE}/1,1"}))
    with pytest.raises(InputError, match="no column names the species"):
        read(path)


def test_an_archives_photos_need_their_own_licence(tmp_path):
    terms = "http://rs.tdwg.org/dwc/terms"
    descriptor = f"""<archive><core rowType="{terms}/Occurrence">
        <files><location>core.txt</location></files><id index="0"/>
        <field index="1" term="{terms}/scientificName"/><field default="CC0" term="dc/license"/>
        </core><extension rowType="gbif/Multimedia"><files><location>media.txt</location></files>
        <coreid index="0"/><field index="1" term="dc/identifier"/><field index="2" term="dc/type"/>
        <field index="3" term="dc/license"/></extension></archive>"""
    media = f"2\t{SITE}/1\t\tcc-by\n1\t{SITE}/2\t\t\n1\t{SITE}/3\tSound\tcc0\n"
    files = {
        "meta.xml": descriptor,
        "core.txt": "1\tAcer rubrum\n2\tSalix alba",
        "media.txt": media,
    }
    (path := tmp_path / "download.zip").write_bytes(zipped(files))
    (found,), table = read(path)
    assert (found.url, found.species, found.licence) == (f"{SITE}/1", "Salix alba", "CC BY")
    assert [reason[:7] for reason in table.left_out] == ["No lice", "A sound"]


def test_herbarium_sheets_are_left_out(tmp_path):
    terms = ("scientificName", "basisOfRecord", "associatedMedia", "license")
    fields = "".join(f'<field index="{at}" term="dwc/{each}"/>' for at, each in enumerate(terms))
    descriptor = f"""<archive><core rowType="dwc/Occurrence">
        <files><location>core.txt</location></files>{fields}</core></archive>"""
    bases = ["HUMAN_OBSERVATION", "LivingSpecimen", "", "PRESERVED_SPECIMEN", "PreservedSpecimen"]
    bases += ["FOSSIL_SPECIMEN", "Material sample"]
    core = "".join(f"Acer rubrum\t{basis}\t{SITE}/{at}\tCC0\n" for at, basis in enumerate(bases))
    (path := tmp_path / "gbif.zip").write_bytes(zipped({"meta.xml": descriptor, "core.txt": core}))
    photos, table = read(path)
    assert [each.url[-1] for each in photos] == ["0", "1", "2"]
    assert [(why[:17], rows) for why, rows in table.left_out.items()] == [("A herbarium sheet", 4)]


def test_a_simple_download_from_gbif_says_which_to_take_instead(tmp_path):
    header = "gbifID\toccurrenceID\tspecies\tbasisOfRecord\tlicense\tmediaType"
    row = f"1\t{SITE}/observations/1\tAcer rubrum\tHUMAN_OBSERVATION\tCC0_1_0\tStillImage"
    table = manifest(tmp_path, header, row)
    (archive := tmp_path / "gbif.zip").write_bytes(zipped({"0012345.csv": table.read_text()}))
    for path in (table, archive):
        with pytest.raises(InputError, match="as a 'Darwin Core Archive'"):
            read(path)
    with open_leaf_set(archive) as unfetched:
        assert "as a 'Darwin Core Archive'" in unfetched.skipped[0].reason


def test_an_exports_licences_are_confirmed_photo_by_photo(fake, api, tmp_path):
    urls = [fake.observe("Acer rubrum", licences=[code])[0] for code in ("cc-by-sa", None)]
    ids = [each["id"] for each in fake.observations]
    rows = [
        f"{key},observer1,CC-BY,{SITE}/page,{url},Acer rubrum"
        for key, url in zip([*ids, 5], [*urls, f"{fake.root}/gone.jpg"], strict=True)
    ]
    path = manifest(tmp_path, "id,user_login,license,url,image_url,scientific_name", *rows)
    kept, *skipped = confirm_licences(api, read(path)[0])
    assert (kept.url, kept.species, kept.licence) == (urls[0], "Acer rubrum", "CC BY-SA")
    assert [each.reason[:12] for each in skipped] == ["All rights a", "The photo is"]


def test_a_real_gbif_download_is_read():
    path = data_folder() / "services/darwin-core/gbif-download.zip"
    photos, _ = read(path, licences=parse_licences("cc-by-nc"))
    assert photos[0].url == "https://static.inaturalist.org/photos/80747453/medium.jpg?1593046768"
    assert photos[0].species == "Amblyomma americanum"
    assert photos[0].provenance == {
        "credit": "observer1",
        "licence": "CC BY-NC 4.0",
        "source_url": "https://www.inaturalist.org/photos/80747453",
        "plant_id": "inaturalist:50839517",
        "date": "2020-06-24",
    }
    assert photos[1].plant_id == photos[2].plant_id
    assert all("NC" not in each.licence for each in read(path)[0])


def test_a_real_inaturalist_export_is_read():
    path = data_folder() / "services/inaturalist/export.csv"
    assert read(path)[0] == []
    photos, table = read(path, licences=parse_licences("cc-by-nc"))
    assert (len(photos), table.left_out) == (5, {"Not identified to a species.": 1})
    assert photos[0].credit == "observer1, on iNaturalist"
    assert photos[0].source_url == "https://www.inaturalist.org/observations/30790051"
