"""`gather` and `import --fetch`, against a loopback server."""

import json
import subprocess
import sys
import threading

import pytest
from click.testing import CliRunner

from leafwise_cli.main import main
from tests.support.inaturalist import DEAD_LINK, WEB_PAGE, unpaced
from tests.support.leaves import blank_page, photo, write_folder, zipped
from tests.support.servers import eventually

GATHER = ("gather", "--region", "munich", "--near", "48.14,11.58")
TERMS = "http://rs.tdwg.org/dwc/terms"
DESCRIPTOR = f"""<archive><core rowType="{TERMS}/Occurrence">
    <files><location>core.txt</location></files><id index="0"/>
    <field index="1" term="{TERMS}/scientificName"/></core>
    <extension rowType="gbif/Multimedia"><files><location>media.txt</location></files>
    <coreid index="0"/><field index="1" term="dc/identifier"/><field index="2" term="dc/license"/>
    <field default="A herbarium" term="dc/creator"/></extension></archive>"""


@pytest.fixture
def fake():
    with unpaced() as server:
        yield server


@pytest.fixture
def leafwise(tmp_path, monkeypatch, weights, fake):
    monkeypatch.chdir(tmp_path)
    own = {"LEAFWISE_HOME": str(tmp_path / "home"), "LEAFWISE_STARTER": "false"}
    for name, value in (own | fake.environment).items():
        monkeypatch.setenv(name, value)

    def run(*args, exit_code=0):
        result = CliRunner().invoke(main, args, catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return json.loads(result.stdout) if "--json" in args else result

    return run


def hosted(fake, count):
    return [fake.observe("Acer rubrum", photo("star", seed))[0] for seed in range(count)]


def test_gather_returns_once_its_photos_answer(leafwise, fake, tmp_path):
    fake.add_drawn(each=2)
    write_folder(tmp_path, {"query.jpg": photo("heart", 50), "trees.csv": b"species\nSalix alba"})
    trial = leafwise(*GATHER, "--species", "trees.csv", "--dry-run").stdout
    assert "up to 2 photos of 1 species" in trial

    report = leafwise(*GATHER, "--json")

    assert (report["imported"], report["species"], report["skipped"]) == (6, 3, [])
    [result] = leafwise("identify", "query.jpg", "--json")
    assert result["region"] == "munich"
    assert result["results"][0]["species"]["scientific_name"] == "Tilia cordata"
    again = leafwise(*GATHER)
    assert "Gathered 0 photos" in again.stdout and "regions default" not in again.stderr
    leafwise("regions", "default", "global")
    assert "leafwise regions default munich" in leafwise(*GATHER).stderr
    assert "LAT,LON" in leafwise(*GATHER[:-1], "Munich", exit_code=2).stderr


def test_a_gathering_that_is_killed_halfway_is_resumed(leafwise, fake, monkeypatch):
    urls, halfway, killed = hosted(fake, 10), threading.Event(), threading.Event()
    monkeypatch.setenv("LEAFWISE_LEASE_SECONDS", "2")
    # The oldest observation's photo is fetched last.
    fake.on_request = lambda r: urls[0].endswith(r.path) and (halfway.set(), killed.wait(90))
    with subprocess.Popen([sys.executable, "-m", "leafwise_cli", *GATHER]) as command:
        try:
            assert halfway.wait(90)
            eventually(lambda: leafwise("specimens", "list", "--json"))
        finally:
            command.kill()
    killed.set()
    searches = [request.at for request in fake.asked("/v")]
    assert searches[-1] - searches[0] > 0.9 * (len(searches) - 1)
    fake.requests.clear()

    [job] = leafwise("jobs", "list", "--json")
    assert json.loads(leafwise("jobs", "resume", job["id"]).stdout)["imported"] == 10
    assert sorted(each["file"] for each in leafwise("specimens", "list", "--json")) == urls
    assert (len(fake.asked("/v")), len(fake.asked("/photos"))) == (0, 2)


def test_a_darwin_core_archive_is_fetched_by_licence_and_cap(leafwise, fake, tmp_path):
    urls = hosted(fake, 6)
    licences = ["cc-by", "cc0", "cc-by-nc", "", "cc-by", "cc-by"]
    media = "".join(f"1\t{url}\t{licence}\n" for url, licence in zip(urls, licences, strict=True))
    archive = zipped({"meta.xml": DESCRIPTOR, "core.txt": "1\tAcer rubrum", "media.txt": media})
    (tmp_path / "gbif.zip").write_bytes(archive)
    fake.fail(urls[1], DEAD_LINK, times=1)
    fetch = ("import", "gbif.zip", "--fetch", "--json")

    assert "Add --fetch" in leafwise("import", "gbif.zip", exit_code=1).stderr
    assert leafwise(*fetch, "--dry-run")["would_import"] == 4
    assert fake.requests == []
    report = leafwise(*fetch, "--per-species", "3")
    assert (report["imported"], len(report["left_out"])) == (2, 3)
    assert {"file": urls[1], "reason": "127.0.0.1 answered HTTP 404."} in report["skipped"]

    more = leafwise(*fetch, "--licences", "CC-BY-NC")
    assert (more["imported"], more["already_there"]) == (3, 2)
    specimens = leafwise("specimens", "list", "--json")
    assert {each["credit"] for each in specimens} == {"A herbarium"}
    assert {each["licence"] for each in specimens} == {"CC BY", "CC0", "CC BY-NC"}
    assert leafwise(*fetch)["imported"] == 0


def test_an_inaturalist_export_goes_by_each_photos_own_licence(leafwise, fake, tmp_path):
    urls = [fake.observe("Acer rubrum", licences=[code])[0] for code in ("cc-by-sa", None)]
    rows = [
        f"{each['id']},observer,CC-BY,{url},Acer rubrum"
        for each, url in zip(fake.observations, urls, strict=True)
    ]
    header = "id,user_login,license,image_url,scientific_name"
    (tmp_path / "export.csv").write_text("\n".join([header, *rows]))

    report = leafwise("import", "export.csv", "--fetch", "--json")

    assert [each["file"] for each in report["skipped"]] == urls[1:]
    assert [each["licence"] for each in leafwise("specimens", "list", "--json")] == ["CC BY-SA"]


def test_a_manifest_may_mix_files_and_urls(leafwise, fake, tmp_path):
    [url] = hosted(fake, 1)
    manifest = f"file,species\na.jpg,Salix alba\n{url},Acer rubrum\n"
    write_folder(tmp_path / "set", {"list.csv": manifest.encode(), "a.jpg": photo("lanceolate")})
    report = leafwise("import", "set", "--fetch", "--licence", "CC0", "--json")
    assert (report["imported"], report["skipped"], report["left_out"]) == (2, [], [])


def test_an_import_that_brings_nothing_fails_and_leaves_no_set(leafwise, fake, tmp_path):
    [url] = hosted(fake, 1)
    fake.fail(url, WEB_PAGE)
    manifest = f"image_url,species,licence\n{url},Acer rubrum,CC0\nftp://a/b,Acer rubrum,CC0"
    write_folder(tmp_path, {"urls.csv": manifest.encode(), "set/Acer rubrum/a.jpg": blank_page()})

    report = leafwise("import", "urls.csv", "--fetch", "--json", exit_code=1)

    assert [each["reason"][:9] for each in report["skipped"]] == ["The link ", "Only http"]
    assert "Nothing could be imported" in leafwise("import", "set", exit_code=1).stderr
    assert leafwise("sets", "list", "--json") == []
