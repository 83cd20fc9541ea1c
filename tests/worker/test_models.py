"""Moving a live library from one model to another."""

import json

import pytest
from click.testing import CliRunner
from sqlalchemy import select

from leafwise.errors import UnavailableError
from leafwise.imaging.drawing import SHAPES
from leafwise.models.lookup import find_model
from leafwise.models.networks.loading import load_embedder
from leafwise.settings import Settings
from leafwise_cli.main import main
from leafwise_db.jobs import queues
from leafwise_db.schema.tables import Descriptor
from leafwise_worker.runtime import runner
from tests.support import needs
from tests.support.client import names
from tests.support.encoders import write_encoder
from tests.support.leaves import NAMES, files, photo, write_folder

pytestmark = pytest.mark.usefixtures("weights")

NEW = SHAPES[4]


def active_model(admin):
    (active,) = [model["id"] for model in admin.get("models").json()["items"] if model["active"]]
    return active


def move(local, model, meanwhile=lambda: None):
    """Re-index, naming a leaf after every step of the job. Returns the indexes that answered."""
    admin = local.admin.with_key(local.admin.key)
    admin.work = lambda: runner.run_next(local.context, queues.PHOTOS)
    started, answered_by = admin.post("reindex", json={"model": model}, expect=202), []
    while runner.run_next(local.context, queues.BATCH):
        if not answered_by:
            meanwhile()
        result = admin.identify(photo(SHAPES[1], 50))
        assert names(result)[0] == NAMES[SHAPES[1]] and not result["outline_only"]
        answered_by.append(result["index_version"])
    assert local.admin.follow(started)["report"]["index"]["status"] == "active"
    return answered_by


def test_a_live_library_moves_to_base_and_back_and_every_photo_is_answered(make_local):
    try:
        load_embedder(find_model("dinov2-base", Settings()).backbone, Settings())
    except UnavailableError as error:
        needs.missing(str(error))
    local = make_local()
    admin = local.admin
    admin.import_set(files())

    def contribute():
        slow = admin.with_key(admin.key)
        slow.work = lambda: runner.run_next(local.context, queues.PHOTOS)
        sent = slow.contribute(photo(NEW, 1), NAMES[NEW])
        if sent["status"] != "accepted":
            slow.post(f"contributions/{sent['id']}/review", json={"decision": "accept"}, expect=200)

    there = move(local, "dinov2-base", contribute)
    assert (there[:3], there[-1], active_model(admin)) == ([1, 1, 1], 2, "dinov2-base")
    assert admin.top(photo(NEW, 50)) == NAMES[NEW]
    assert admin.items("indexes")[0]["specimens"] == 10

    back = move(local, "dinov2-small")
    assert (back[0], back[-1], active_model(admin)) == (2, 3, "dinov2-small")
    assert admin.post("indexes/rollback", expect=200).json()["model"] == "dinov2-base"
    assert admin.identify(photo(NEW, 50))["index_version"] == 2


def test_regions_move_too(make_local, tmp_path):
    encoder = write_encoder(tmp_path)
    local = make_local(kept_indexes=1)
    local.admin.create_region("north")
    local.admin.import_set(files(), region="north")
    local = make_local(home=local.state.settings.home, kept_indexes=1, model=encoder)
    admin = local.admin
    assert active_model(admin) == "dinov2-small", "The setting is for a new install."

    job = admin.follow(admin.post("reindex", json={"model": encoder}))

    assert (job["report"]["extracted"], job["report"]["skipped"]) == (9, [])
    active = [index for index in admin.items("indexes") if index["active"]]
    assert sorted((each["specimens"], each["model"]) for each in active) == [
        (0, encoder),
        (9, encoder),
    ]
    assert names(admin.identify(photo(SHAPES[1], 50), region="north"))[0] == NAMES[SHAPES[1]]


def test_an_install_keeps_its_model_and_until_it_has_photos_the_setting_may_change_it(
    make_local, tmp_path, monkeypatch
):
    encoder = write_encoder(tmp_path)
    home = make_local(model=encoder).state.settings.home
    monkeypatch.delenv("LEAFWISE_MODEL")
    unset = make_local(home=home)
    assert active_model(unset.admin) == encoder

    make_local(home=home, model="dinov2-small")
    unset.admin.import_set(files(seeds=[0]))

    assert unset.admin.items("indexes")[0]["model"] == "dinov2-small"
    assert active_model(make_local(home=home, model=encoder).admin) == "dinov2-small"


def test_descriptors_go_with_the_last_index_of_their_model(make_local, tmp_path):
    local = make_local(kept_indexes=1, model=write_encoder(tmp_path))
    local.admin.import_set(files())

    def versions():
        with local.state.read() as tx:
            return set(tx.scalars(select(Descriptor.model)))

    move(local, "dinov2-small")
    assert len(versions()) == 2
    move(local, None)
    assert versions() == {"dinov2-small@2"}


def test_a_move_that_cannot_be_made_is_refused_and_changes_nothing(make_local, tmp_path):
    admin = make_local(weights=tmp_path).admin
    admin.import_set(files(seeds=[0]))
    admin.create_region("north")

    stranger = admin.post("reindex", json={"model": write_encoder(tmp_path / "own")}, expect=422)
    assert stranger.json()["code"] == "unknown_model"
    admin.post("reindex", json={"model": "dinov2-base", "region": "north"}, expect=422)
    job = admin.follow(admin.post("reindex", json={"model": "dinov2-base"}))
    assert job["error"]["code"] == "weights_missing"
    assert active_model(admin) == "dinov2-small" and len(admin.items("indexes")) == 1


def test_an_encoder_of_ones_own_serves_import_and_identify(tmp_path):
    encoder = write_encoder(tmp_path / "encoder")
    write_folder(tmp_path / "leaves", files())
    (tmp_path / "leaf.jpg").write_bytes(photo(SHAPES[2], 50))
    environment = {
        "LEAFWISE_HOME": str(tmp_path / "home"),
        "LEAFWISE_MODEL": encoder,
        "LEAFWISE_STARTER": "false",
    }

    def run(*arguments):
        result = CliRunner().invoke(main, [*map(str, arguments), "--json"], env=environment)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    assert run("import", tmp_path / "leaves", "--set", "mine")["imported"] == 9
    (answer,) = run("identify", tmp_path / "leaf.jpg")
    assert names(answer)[0] == NAMES[SHAPES[2]] and not answer["outline_only"]
    assert [model["id"] for model in run("models", "list") if model["active"]] == [encoder]
    assert run("reindex", "--model", "dinov2-small")["extracted"] == 9
    assert run("indexes", "list")[0]["model"] == "dinov2-small"
