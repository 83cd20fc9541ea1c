"""Comparing models on a live library, and moving afterwards."""

import pytest
from sqlalchemy import func, select, update

from leafwise.imaging.drawing import SHAPES
from leafwise.index import model_choice
from leafwise_db.library import descriptors, specimens
from leafwise_db.schema.tables import Descriptor, Job, Specimen
from tests.support.commands import Commands
from tests.support.encoders import write_encoder
from tests.support.leaves import NAMES, files, photo
from tests.support.survey import PLACE, patch


@pytest.fixture
def database_url():
    """One database is enough where each model costs a process."""


@pytest.fixture
def install(make_local, tmp_path):
    """On an encoder, with no weights for any model of the catalogue."""
    local = make_local(model=write_encoder(tmp_path / "own"), weights=tmp_path)
    local.admin.import_set(files(seeds=range(7)))
    return Commands(local, {"LEAFWISE_WEIGHTS": str(tmp_path)})


def described(state):
    with state.read() as tx:
        return tx.scalar(select(func.count(Descriptor.id)))


def test_a_model_that_cannot_be_had_stops_no_other_and_a_move_reuses_the_work(install, tmp_path):
    other, state = write_encoder(tmp_path / "other", cell=8), install.local.state

    scored, absent = install.json("models", "compare", "--models", f"large,{other}")

    assert (scored["id"], scored["n"], scored["recommended"]) == (other, 21, False)
    assert scored["top5"] == 1 >= scored["top1"] > 0.5
    assert scored["ms"] > 0 and scored["megabytes"] > 0 and scored["observations"] is None
    assert (absent["id"], absent["top1"]) == ("large", None) and "weights" in absent["problem"]
    assert install.local.admin.items("audit")[0]["title"] == "Compare models"

    install("reindex")
    assert described(state) == 42
    with state.write() as tx:  # as when its mask is corrected
        specimens.describe_again(tx, [tx.get(Specimen, 1)])
    moved = install.json("reindex", "--model", other)
    assert moved["extracted"] == 1 and "No answer is confident yet" in moved["index"]["note"]


def test_the_descriptors_of_an_old_comparison_go(install, tmp_path):
    state = install.local.state
    assert "Stay on" in install("models", "compare", "--models", write_encoder(tmp_path / "b", 8))
    with state.write() as tx:
        job = tx.scalar(select(Job).filter_by(kind="compare"))
        long_ago = job.finished_at.replace(year=2020, day=1)
        tx.execute(update(Job).filter_by(kind="compare").values(finished_at=long_ago))
        descriptors.prune(tx)
    assert described(state) == 21


def test_the_route_downloads_nothing_unasked_and_scores_confirmed_observations(
    install, monkeypatch
):
    monkeypatch.setattr(model_choice, "FEWEST_OBSERVATIONS", 2)
    admin = install.local.admin
    app = admin.new_key("app", "a phone")
    for at, shape in enumerate(SHAPES[:3]):
        body = {"identification": app.identify(photo(shape, 50))["id"], "species": NAMES[shape]}
        tree = app.post("observations", json=body | PLACE, expect=201).json()
        if at:
            patch(admin, tree, status="confirmed")

    own, *others = admin.follow(admin.post("comparisons", json={}))["report"]["models"]

    assert own["active"] and own["recommended"] and own["observations"]["n"] == 2
    assert {each["problem"] for each in others} == {"Its weights have not been downloaded."}
    assert not list(install.local.state.store.walk("uploads"))


def test_what_cannot_be_compared_is_refused(local, tmp_path):
    admin = local.admin
    admin.post("comparisons", json={"models": [write_encoder(tmp_path)]}, expect=422)
    admin.post("comparisons", json={"photos": 10**6}, expect=422)
    assert admin.follow(admin.post("comparisons", json={}))["error"]["code"] == "too_few_photos"


def test_the_command_says_what_it_would_download_and_in_a_script_does_not(make_local, tmp_path):
    local = make_local(model=write_encoder(tmp_path / "own"))
    run = Commands(local, {"LEAFWISE_CACHE": str(tmp_path / "cache")})

    said = run.invoke("models", "compare").output

    assert "4.8 GB" in said and "non-commercial" in said and "iNaturalist" in said
    assert "--download fetches them" in said
    assert "There is no model 'lage'" in run.invoke("models", "compare", "--models", "lage").output
    with local.state.read() as tx:
        assert not tx.scalar(select(Job).filter_by(kind="compare")).payload["download"]
