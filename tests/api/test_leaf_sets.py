import csv
import io
import zipfile

import pytest
from PIL import Image

from leafwise.imaging.drawing import SHAPES
from leafwise_db.jobs import leases, queues, sweeper
from leafwise_worker.runtime import runner
from tests.support.client import names
from tests.support.leaves import NAMES, blank_page, files, photo, zipped
from tests.support.photos import saved

pytestmark = pytest.mark.usefixtures("weights")
on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)

MANIFEST = (
    "Herbarium list;;;\n\nFile;Species;Collector;Notes\n"
    "photos\\A.JPG;folium_primum;Survey team;=1+1\n"
    "photos\\B.JPG;Folium secundum L.;Survey team;Süd\n"
).encode("cp1252")
WITH_MANIFEST = {
    "set/list.csv": MANIFEST,
    "set/photos/A.JPG": photo(SHAPES[0]),
    "set/photos/B.JPG": photo(SHAPES[1]),
}


def test_bad_files_are_reported_and_sink_nothing(local):
    good = files()
    name = NAMES[SHAPES[0]]
    bad = {
        f"{name}/empty.jpg": b"",
        f"{name}/cut.jpg": photo(seed=9)[:3000],
        f"{name}/blank.jpg": blank_page(),
        f"{name}/copy.jpg": photo(seed=0),
    }

    report = local.admin.import_set(good | bad)

    assert report["imported"] == len(good)
    reasons = {each["file"]: each["reason"] for each in report["skipped"]}
    assert set(reasons) == set(bad)
    assert "No leaf" in reasons[f"{name}/blank.jpg"]
    assert "duplicate" in reasons[f"{name}/copy.jpg"]
    assert local.stored("uploads") == []


def test_importing_twice_adds_nothing(stocked):
    before = stocked.stored()
    report = stocked.admin.import_set(files(), name="again")
    assert (report["imported"], len(report["skipped"])) == (0, len(files()))
    assert [each["name"] for each in stocked.admin.items("leaf-sets")] == ["drawn"]
    assert stocked.stored() == before


def test_a_dry_run_lists_new_and_near_miss_names_and_changes_nothing(stocked):
    known = NAMES[SHAPES[0]]
    contents = {
        f"{known.lower().replace(' ', '_')}/a.jpg": photo(seed=20),
        f"{known}m/b.jpg": photo(seed=21),
        "Quercus robur/c.jpg": photo(seed=22),
    }

    report = stocked.admin.import_set(contents, name="trial", dry_run="true")

    assert (report["imported"], report["would_import"]) == (0, 3)
    assert report["new_species"] == [f"{known}m", "Quercus robur"]
    assert report["near_misses"] == [{"name": f"{known}m", "similar": [known]}]
    assert len(stocked.admin.items("species")) == 3


@on_sqlite
def test_a_trial_skips_what_the_real_run_does(local):
    name = NAMES[SHAPES[0]]
    contents = files(SHAPES[:1]) | {
        f"{name}/cut.jpg": photo(seed=9)[:3000],
        f"{name}/blank.jpg": blank_page(),
    }

    trial = local.admin.import_set(contents, dry_run="true")
    assert (local.stored(), local.admin.items("leaf-sets")) == ([], [])
    real = local.admin.import_set(contents)

    assert len(trial["skipped"]) == 2
    assert (trial["would_import"], trial["skipped"]) == (real["imported"], real["skipped"])


@on_sqlite
def test_the_report_lists_names_that_led_to_another_species(stocked):
    first, second = stocked.admin.items("species")[:2]
    stocked.admin.post(f"species/{first['id']}/synonyms", json={"name": "Folium vetus"})
    names = {"common_names": {"en": ["Paper tree"]}}
    stocked.admin.request("PATCH", f"species/{second['id']}", 200, json=names)
    labels = ["Folium vetus", "Paper tree", first["scientific_name"].lower()]

    report = stocked.admin.import_set(
        {f"{n}/a.jpg": photo(seed=30 + at) for at, n in enumerate(labels)}
    )

    assert report["new_species"] == []
    assert report["mapped_names"] == [
        {"name": "Folium vetus", "species": first["scientific_name"], "by": "synonym"},
        {"name": "Paper tree", "species": second["scientific_name"], "by": "common name"},
    ]


@on_sqlite
def test_the_species_column_can_be_named_and_is_reported(local):
    manifest = "file,species,revised\na.jpg,Acer rubrum,Acer saccharum\n"
    contents = {"list.csv": manifest, "a.jpg": photo()}
    report = local.admin.import_set(contents, species_column="revised")
    assert report["new_species"] == ["Acer saccharum"]
    assert any("'revised'" in note for note in report["notes"])


@on_sqlite
def test_a_manifest_takes_the_users_word_and_a_tiffs_later_pages_are_reported(local):
    first = Image.open(io.BytesIO(photo()))
    pages = saved(first, "TIFF", save_all=True, append_images=[first])
    manifest = "file,species,Wer\na.tif,Novagenus alba,Ann\nb.jpg,Acer rubrum,\n"
    contents = {"list.csv": manifest, "a.tif": pages, "b.jpg": photo(SHAPES[1])}
    report = local.admin.import_set(contents, accept="Novagenus", column="collector=Wer")
    assert report["new_species"] == ["Acer rubrum", "Novagenus alba"]
    assert [each["file"] for each in report["skipped"]] == ["a.tif, after page 1"]
    assert not any("Wer" in note for note in report["notes"])


def test_a_photo_that_waits_for_review_is_imported_and_outlasts_its_rejection(local):
    sent = local.admin.new_key("app", "a phone").contribute(photo(), "Acer rubrum")
    assert sent["status"] == "pending"

    assert local.admin.import_set({"Acer rubrum/a.jpg": photo()})["imported"] == 1
    assert "duplicate" in local.admin.get(f"contributions/{sent['id']}").json()["reason"]
    local.admin.post(f"contributions/{sent['id']}/review", json={"decision": "reject"})

    [specimen] = local.admin.items("specimens")
    local.admin.get(specimen["photo_url"])


def without_digests(archive):
    """As the first release exported it."""
    with zipfile.ZipFile(io.BytesIO(archive)) as opened:
        contents = {name: opened.read(name) for name in opened.namelist()}
    contents["manifest.csv"] = contents["manifest.csv"].replace(b"original_sha256", b"note")
    return contents


@on_sqlite
@pytest.mark.parametrize("exports", [[bytes, bytes], [without_digests]])
def test_the_originals_add_nothing_to_a_set_that_came_back_from_an_export(local, exports):
    originals = files(SHAPES[:1])
    report = local.admin.import_set(originals)
    for as_exported in exports:
        archive = local.admin.get(f"leaf-sets/{report['leaf_set']}/export").content
        local.admin.delete(f"leaf-sets/{report['leaf_set']}")
        report = local.admin.import_set(as_exported(archive))

    again = local.admin.import_set(originals, name="originals")

    assert (again["imported"], again["already_there"]) == (0, len(originals))
    assert [each["specimens"] for each in local.admin.items("leaf-sets")] == [len(originals)]


@on_sqlite
def test_an_export_goes_back_to_its_region_unless_another_is_named(local):
    local.admin.create_region("north")
    report = local.admin.import_set(files(SHAPES[:1], [0]), region="north")
    archive = local.admin.get(f"leaf-sets/{report['leaf_set']}/export").content

    def region_of(report):
        region = local.admin.get(f"leaf-sets/{report['leaf_set']}").json()["region"]
        local.admin.delete(f"leaf-sets/{report['leaf_set']}")
        return region

    assert region_of(report) == region_of(local.admin.import_set(archive)) == "north"
    assert region_of(local.admin.import_set(archive, region="global")) is None
    local.admin.delete("regions/north")
    homeless = local.admin.import_set(archive)
    assert region_of(homeless) is None
    assert any("'north', which is not here" in note for note in homeless["notes"])


def test_an_archive_that_escapes_its_folder_is_refused_at_once(local):
    local.admin.upload_set(zipped({"../x/a.jpg": photo()}), expect=422)
    local.admin.upload_set(b"no archive", expect=422)
    assert local.stored() == []


def test_an_export_imports_elsewhere_with_provenance_and_credit(make_local):
    here = make_local()
    report = here.admin.import_set(
        WITH_MANIFEST, 'a "set"\r\n', credit="A herbarium", licence="CC0"
    )
    path = f"leaf-sets/{report['leaf_set']}/export"
    archive = here.admin.get(path).content
    assert zipfile.is_zipfile(io.BytesIO(archive))
    elsewhere = make_local(database_url=None)

    assert elsewhere.admin.import_set(archive)["imported"] == 2
    assert here.admin.import_set(archive)["imported"] == 0

    def facts(service):
        return sorted(
            (each["species"]["scientific_name"], each["credit"], sorted(each["provenance"].items()))
            for each in service.admin.items("specimens")
        )

    assert facts(elsewhere) == facts(here)
    assert facts(here)[1] == (
        "Folium secundum",
        "A herbarium",
        [
            ("Notes", "Süd"),
            ("collector", "Survey team"),
            ("credit", "A herbarium"),
            ("licence", "CC0"),
        ],
    )
    text = here.admin.get(path, format="csv").content.decode("utf-8-sig")
    assert [row["Notes"] for row in csv.DictReader(io.StringIO(text))] == ["'=1+1", "Süd"]


def test_removing_a_set_takes_it_out_of_answers_and_the_store(stocked):
    report = stocked.admin.import_set(files(SHAPES[3:4]), name="extra")
    query = photo(SHAPES[3], 50)
    earlier = stocked.admin.identify(query)
    assert names(earlier)[0] == NAMES[SHAPES[3]]

    stocked.admin.delete(f"leaf-sets/{report['leaf_set']}")

    assert NAMES[SHAPES[3]] not in names(stocked.admin.identify(query))
    assert stocked.stored(f"sets/{report['leaf_set']}") == []
    assert (
        stocked.admin.get(f"identifications/{earlier['id']}").json()["results"][0]["similar"] == []
    )
    assert len(stocked.admin.items("species")) == 3


def test_a_cancelled_import_resumes_where_it_stopped(local):
    contents = files(seeds=range(6))
    reply = local.admin.upload_set(contents)
    path = reply.headers["Location"]
    for _ in ("plan", "first chunk"):
        assert runner.run_next(local.context, queues.BATCH)
    running = local.admin.get(path).json()
    assert (running["status"], running["done"], running["total"]) == ("running", 8, 18)

    assert local.admin.post(f"{path}/cancel").json()["error"]["code"] == "cancelled"
    local.work()
    assert len(local.admin.items("specimens")) == 8
    local.admin.post(f"{path}/resume", expect=200)

    assert local.admin.follow(reply)["report"]["imported"] == 18
    assert len(local.admin.items("specimens")) == 18


def test_a_photo_that_kills_workers_is_the_only_one_skipped(make_local):
    local = make_local(lease_seconds=0.001)
    deadly = f"{NAMES[SHAPES[1]]}/1.jpg"
    reply = local.admin.upload_set(files())
    while lease := leases.claim(local.state, queues.BATCH):
        if any(item["file"] == deadly for item in lease.job.payload.get("items", ())):
            # As after a crash: the lease is never renewed or given back.
            while _is_leased(local, lease):
                sweeper.reclaim(local.state)
        else:
            runner.HANDLERS[lease.job.kind](local.context, lease)

    report = local.admin.follow(reply)["report"]
    assert report["imported"] == len(files()) - 1
    assert [each["file"] for each in report["skipped"]] == [deadly]


def _is_leased(local, lease):
    with local.state.read() as tx:
        job = tx.get(type(lease.job), lease.job.id)
        return job is not None and job.lease == lease.token
