"""Exports open in other people's programs, and give away no sensitive place."""

import csv
import io
import json
import time
import zipfile

import pytest
from click.testing import CliRunner

from leafwise_cli.main import main
from leafwise_db.observations import published
from tests.support import world
from tests.support.survey import OTHER, OWN, PLACE, Survey, ogrinfo, patch, read_archive

NOTES = '=1+1, "Süd"\n<b>\ttwo lines'
SECRET = {
    "lat": 49.763217,
    "lon": 9.921987,
    "accuracy_m": 4,
    "observed_at": "2026-05-17T09:41:00+02:00",
    "tree_id": "Quarry 7",
    "notes": "Behind the chapel",
    "credit": "The only warden",
}


@pytest.fixture
def survey(tmp_path, database_url, monkeypatch):
    monkeypatch.setattr(published, "ROWS_A_TRANSACTION", 2)
    with world.outline_service(tmp_path, database_url=database_url) as local:
        yield Survey(local)


def rows(admin, **query):
    text = admin.get("observations/export", **query).content.decode()
    return {row["id"]: row for row in csv.DictReader(io.StringIO(text, newline=""))}


def test_gdal_and_an_archive_reader_open_the_exports(survey, tmp_path, monkeypatch):
    admin, settings = survey.admin, survey.local.state.settings
    when = "2026-05-31T23:30:00-02:00"
    first = survey.record(
        species=OTHER, notes=NOTES, tree_id="007", accuracy_m=3.2, observed_at=when, credit="Zoë"
    )
    patch(admin, first, species=OWN)
    survey.record(species="Tilia", lat=-0.00001, lon=-70.5, accuracy_m=0, licence="CC BY-NC 4.0")
    survey.record(licence="CC0", lat=60)
    patch(admin, survey.record(notes="A cat"), status="rejected")
    files = {
        name: tmp_path / f"trees.{suffix}"
        for name, suffix in [("csv", "csv"), ("geojson", "geojson"), ("dwca", "zip")]
    }
    for name, file in files.items():
        file.write_bytes(
            admin.get("observations/export", format=name, title="Oaks & <limes>").content
        )

    for name, notes in (("csv", f"'{NOTES}"), ("geojson", NOTES)):
        points = {each["id"]: each for each in ogrinfo(files[name])}
        tree = points[first["id"]]
        assert len(points) == 3 and tree["point"] == [PLACE["lon"], PLACE["lat"]]
        assert (tree["scientific_name"], tree["corrected_from"]) == (OWN, OTHER)
        assert (tree["tree_id"], tree["notes"], tree["credit"]) == ("007", notes, "Zoë")
    occurrences, eml = read_archive(files["dwca"])
    south, tree, north = sorted(occurrences, key=lambda each: float(each["decimalLatitude"]))
    assert (
        tree.items()
        >= {
            "occurrenceID": f"urn:leafwise:observation:{first['id']}",
            "basisOfRecord": "HumanObservation",
            "eventDate": when,
            "scientificName": OWN,
            "decimalLatitude": "49.791234",
            "geodeticDatum": "EPSG:4326",
            "coordinateUncertaintyInMeters": "4",
            "identificationVerificationStatus": "verified",
            "occurrenceRemarks": ' =1+1, "Süd" <b> two lines',
            "license": "http://creativecommons.org/licenses/by/4.0/legalcode",
            "recordedBy": "Zoë",
        }.items()
    )
    assert (
        south["decimalLatitude"],
        south["coordinateUncertaintyInMeters"],
        south["taxonRank"],
    ) == ("-0.00001", "", "genus")
    assert north["identificationRemarks"] == "Named automatically by Leafwise."
    assert eml.findtext("dataset/title") == "Oaks & <limes>"
    assert "by-nc/4.0" in eml.find("dataset/intellectualRights/para/ulink").get("url")
    assert eml.findtext(".//westBoundingCoordinate") == "-70.5"

    [medium], stranger = tree["media"], admin.with_key(None)
    with monkeypatch.context() as years_later:
        years_later.setattr(time, "time", lambda now=time.time: now() + 1e9)
        assert stranger.get(medium["identifier"]).headers["Content-Type"] == medium["format"]
        stranger.get(first["photos"][0]["url"], 403)

    environment = {
        "LEAFWISE_HOME": str(settings.home),
        "LEAFWISE_DATABASE_URL": settings.database_url,
        "LEAFWISE_PUBLIC_URL": "https://trees.example.org/town",
    }

    def leafwise(*arguments, code=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), env=environment)
        assert result.exit_code == code, result.output
        return result.stdout

    export = ("observations", "export", "--out", files["dwca"])
    leafwise(*export, "--format", "dwca", "--region", "south")
    [again], eml = read_archive(files["dwca"])
    assert again["associatedMedia"] == medium["identifier"].replace(
        "http://localhost", "https://trees.example.org/town"
    )
    leafwise(*export, "--since", "yesterday", code=1)
    leafwise(*export, "--format", "csv", code=2)
    leafwise("observations", "export", "--out", tmp_path / "t.gpkg", code=2)
    leafwise("sets", "export", "drawn", tmp_path / "t.tar", code=2)
    assert list(tmp_path.glob("t.*")) == []
    leafwise("regions", "sensitive", "south", "--add", OWN)
    assert json.loads(leafwise(*export, "--json"))["coarsened"] == 1
    assert leafwise("regions", "sensitive", "south", "--remove", OWN, "--json") == "[]\n"
    leafwise(*export, "--bbox", "0,0,1,1")
    assert read_archive(files["dwca"])[0] == []
    assert "1 of 1" in leafwise("observations", "accuracy", "--confirmed")
    leafwise("observations", "undo", first["id"])
    assert (
        json.loads(leafwise("observations", "accuracy", "--json"))["overall"]["top1"]["right"] == 0
    )
    leafwise("observations", "confirm", first["id"])
    [listed] = json.loads(leafwise("observations", "list", "--status", "confirmed", "--json"))
    assert (listed["scientific_name"], listed["reviewer"]) == (OTHER, "the command line")
    leafwise("observations", "reject", first["id"])
    stranger.get(medium["identifier"], 404)


def test_nothing_in_an_export_narrows_down_a_sensitive_place(survey):
    admin = survey.admin
    admin.create_region("park", area=world.square(9.9, 49.7, 0.08))
    rare = survey.record(species="Sorbus domestica 'Rosie'", **SECRET)
    common = survey.record(species=OWN, lat=49.76, lon=9.92)
    elsewhere = survey.record(species="Sorbus domestica", lat=60.123)
    link = rows(admin)[rare["id"]]["photos"]
    admin.get(link)

    # The list of the region around its own, made after the name was typed.
    admin.request("PATCH", "regions/south", 200, json={"sensitive_species": ["Sorbus domestica"]})

    def assert_hidden():
        for name in ("csv", "geojson", "dwca"):
            content = admin.get(
                "observations/export", format=name, species=rare["given_name"]
            ).content
            if name == "dwca":
                archive = zipfile.ZipFile(io.BytesIO(content))
                content = b"".join(map(archive.read, archive.namelist()))
            text = content.decode()
            assert all(
                each in text for each in (rare["id"], published.GENERALISED, published.WITHHELD)
            )
            told = (
                "49.76",
                "9.92",
                "05-17",
                "09:41",
                "Quarry",
                "chapel",
                "warden",
                "park",
                "pictures",
            )
            assert [each for each in told if each in text] == []
        admin.get(link, 404)

    assert_hidden()
    assert "Sorbus domestica" in str(admin.items("audit")[3]["things"])
    exported = rows(admin)
    row = exported[rare["id"]]
    assert (row["latitude"], row["longitude"], row["observed_at"]) == ("49.8", "9.9", "2026-05")
    assert 6600 < float(row["accuracy_m"]) < 8000
    assert (exported[common["id"]]["latitude"], exported[elsewhere["id"]]["latitude"]) == (
        "49.76",
        "60.123",
    )
    assert list(rows(admin, bbox="9.91,49.75,9.93,49.77")) == [common["id"]]
    assert list(rows(admin, bbox="9.899,49.799,9.901,49.801")) == [rare["id"]]
    assert rare["id"] in rows(admin, since="2026-05-30") and rare["id"] not in rows(
        admin, since="2026-06-01"
    )
    own = admin.get(f"observations/{rare['id']}").json()
    assert (own["lat"], own["sensitive"], own["region"]) == (SECRET["lat"], True, "park")

    admin.delete("regions/park")
    admin.delete("regions/south")
    assert_hidden()
    assert {each["id"] for each in admin.items("observations", region="global")} == {
        rare["id"],
        common["id"],
    }
    assert rows(admin)[common["id"]]["latitude"] == "49.76"
