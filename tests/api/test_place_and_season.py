"""A region's counts of its species: where they come from, and that they follow every change."""

import io
import math
from datetime import UTC, datetime

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import IFD, Base

from leafwise.index.place import Place
from leafwise_db.library import regions, species, species_counts
from tests.support.inaturalist import MUNICH, unpaced
from tests.support.leaves import photo
from tests.support.survey import LOBED, OTHER, OWN, SHAPE, patch, small_survey

on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


@pytest.fixture
def survey(tmp_path, database_url):
    with small_survey(tmp_path, database_url) as it:
        yield it


def counts(local, slug="south"):
    """As a worker has them: by species, its count for each month. 0 stands for none."""
    with local.state.read() as tx:
        place = local.context.searchers.get(regions.resolve(tx, slug)).place
        return {
            species.get(tx, id_).scientific_name: {at: n for at, n in enumerate(row) if n}
            for id_, row in zip(place.species.tolist(), place.counts.tolist(), strict=True)
        }


def checklist(admin, *rows, header="species", **fields):
    table = {"checklist": ("trees.csv", "\n".join([header, *rows]))}
    admin.post("checklists", files=table, data={"region": "south", **fields}, expect=200)


def test_an_inventory_counts_and_the_counts_follow_merges_and_the_regions_list(survey):
    admin, local = survey.admin, survey.local
    checklist(admin, *[OWN] * 9, dry_run="true")
    assert counts(local) == {}
    for trees in (9, 5):
        checklist(admin, *[OWN] * trees, *[OTHER] * 2, *[LOBED] * 3)
    checklist(admin, OWN, OTHER)
    checklist(admin, f"{OWN},Eins,de", f"{OWN},One,en", header="species,vernacularName,language")
    assert counts(local) == {OWN: {0: 5}, OTHER: {0: 2}, LOBED: {0: 3}}
    assert counts(local, "north") == counts(local, None) == {}

    ids = {each["scientific_name"]: each["id"] for each in admin.items("species")}
    admin.post(f"species/{ids[OTHER]}/merge", json={"into": ids[OWN]}, expect=200)
    assert counts(local) == {OWN: {0: 7}, LOBED: {0: 3}}
    admin.request("PATCH", "regions/south", 200, json={"species": [OWN]})
    assert counts(local) == {OWN: {0: 7}}
    admin.delete("regions/south")
    admin.create_region("south")
    assert counts(local) == {}


def test_an_observation_counts_while_it_is_confirmed(survey):
    admin, local = survey.admin, survey.local
    seen = [survey.record(species=OWN, observed_at=f"2024-0{n}-15T12:00Z") for n in (5, 6, 7, 8)]
    assert counts(local) == {}
    for each in seen:
        patch(admin, each, status="confirmed")
    patch(admin, seen[0], species=OTHER)
    assert counts(local) == {OTHER: {5: 1}, OWN: {6: 1, 7: 1, 8: 1}}

    patch(admin, seen[1], status="rejected")
    assert counts(local)[OWN] == {7: 1, 8: 1}
    survey.app.delete(f"observations/{seen[2]['id']}")
    assert counts(local)[OWN] == {8: 1}
    patch(admin, seen[3], lat=60, lon=10)
    assert (counts(local), counts(local, "north")) == ({OTHER: {5: 1}}, {OWN: {8: 1}})
    admin.request("PATCH", "regions/south", 200, json={"sensitive_species": [OTHER]})
    assert counts(local) == {}
    survey.app.delete("me", expect=None)
    assert counts(local, "north") == {}


@on_sqlite
def test_a_gathering_counts_by_month_in_place_of_the_last_one(make_local, tmp_path):
    with unpaced() as fake:
        local = make_local(**fake.settings, weights=tmp_path)
        for name, month in [("Poa annua", 5), ("Tilia cordata", 5), *[("Tilia cordata", 9)] * 20]:
            fake.observe(name, licences=[None], month=month)
        fake.observe("Ginkgo biloba", licences=[None], month=6, at=(50, 10))

        def gather(at, **files):
            order = {"region": "south", "lat": at[0], "lon": at[1]}
            reply = local.admin.post("gatherings", data=order, files=files or {"": ""})
            assert local.admin.follow(reply)["status"] == "done"
            return counts(local)

        assert gather((50, 10)) == {"Ginkgo biloba": {0: 1}}
        assert gather(MUNICH) == {"Tilia cordata": {5: 1, 9: 20}}
        inventory = ("trees.csv", "species" + "\nGinkgo biloba" * 4)
        assert gather((50, 10), checklist=inventory) == {
            "Tilia cordata": {5: 1, 9: 20},
            "Ginkgo biloba": {0: 4, 6: 1},
        }


@on_sqlite
def test_the_month_is_the_photos_own_or_else_the_uploads(survey):
    today = datetime.now(UTC).month
    other_month, exif, dated = (today + 5) % 12 + 1, Image.Exif(), io.BytesIO()
    exif.get_ifd(IFD.Exif)[Base.DateTimeOriginal] = f"2020:{other_month:02}:15 12:00:00"
    Image.open(io.BytesIO(photo(SHAPE, 50))).save(dated, "JPEG", exif=exif)
    with survey.local.state.write() as tx:
        ids = [species.require(tx, name).id for name in (OWN, OTHER)]
        seen = {ids[0]: {today: 500}, ids[1]: {other_month: 500}}
        species_counts.replace(tx, regions.resolve(tx, "south"), "inaturalist", seen)
    place = Place.of((id_, *each) for id_, months in seen.items() for each in months.items())

    def odds(result):
        scores = {each["species"]["id"]: each["score"] for each in result["results"]}
        return math.log(scores[ids[0]] / scores[ids[1]])

    def asked(content, region):
        answer = survey.app.identify(content, region=region)
        hint = {"hint": {"rect": [0.01, 0.01, 0.98, 0.98]}}
        refined = survey.app.post(f"identifications/{answer['id']}/refine", json=hint)
        return np.array([odds(answer), odds(survey.app.follow(refined))])

    for content, month in ((photo(SHAPE, 50), today), (dated.getvalue(), other_month)):
        own, other = place.log_odds(np.array(ids), month)
        assert (own > other) == (month == today)
        assert asked(content, "south") - asked(content, "north") == pytest.approx(own - other, 0.05)
