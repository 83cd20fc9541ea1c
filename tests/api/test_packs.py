"""Packs, from turning one on to a native app's answers."""

import io
import json
import re
from contextlib import chdir, closing
from pathlib import Path

import numpy as np
import onnx
import pytest
from click.testing import CliRunner
from PIL import Image

from leafwise.pack import web_runtime
from leafwise.pack.packing import MODEL
from leafwise.settings import Settings
from leafwise_cli.main import main
from leafwise_db.backup import restoring, saving
from leafwise_db.jobs import payloads, queues
from leafwise_db.library import descriptors, indexes, models
from leafwise_db.schema.tables import GLOBAL
from leafwise_db.state import State
from tests.support import packs, world
from tests.support.encoders import write_encoder
from tests.support.leaves import NAMES, blank_page, files, photo, write_folder

SHAPES = ("oval", "lobed", "palmate")
OVAL, LOBED, PALMATE = (NAMES[shape] for shape in SHAPES)
on_sqlite = pytest.mark.parametrize("database_url", [None], ids=["sqlite"])


@pytest.fixture
def make_packing(make_local, weights):
    return lambda **settings: make_local(**{"onnxruntime_web": packs.runtime_tarball()} | settings)


def operators(graph):
    for node in graph.node:
        yield node.domain, node.op_type
        for attribute in node.attribute:
            yield from operators(attribute.g)


@on_sqlite
def test_an_app_downloads_a_standard_model_that_names_photos_of_any_size(make_packing, tmp_path):
    local = make_packing()
    local.admin.import_set(world.collected(files(SHAPES)), credit="Drawn", licence="CC0")
    app = local.admin.new_key("app")
    assert app.get("packs/global", 404).json()["code"] == "no_pack"
    queued = local.admin.post("packs/global")
    assert app.get("packs/global", 404).json()["code"] == "pack_not_built"
    assert app.items("packs")[0]["status"] == "building"
    assert local.admin.follow(queued)["report"]["extracted"] == 0
    packs.download(app, tmp_path)

    native = packs.NativeApp(tmp_path)
    model = onnx.load(tmp_path / "model.onnx", load_external_data=False)
    assert {domain for domain, _ in operators(model.graph)} == {""}
    onnx.checker.check_model(tmp_path / "model.onnx")
    for shape in SHAPES:
        scores, closeness = native.ask(photo(shape, 50))
        assert next(iter(scores)) == NAMES[shape]
        assert sum(scores.values()) == pytest.approx(1)
        assert closeness > 0
    large = Image.open(io.BytesIO(photo("lobed", 51))).resize((3000, 2600))
    assert native.top(np.asarray(large)) == LOBED
    noise = np.random.default_rng(0).integers(0, 256, (3, 700, 3), np.uint8)
    for no_plant in (blank_page(), np.zeros((1, 1, 3), np.uint8), noise):
        scores, closeness = native.ask(no_plant)
        assert sum(scores.values()) == pytest.approx(1)
        assert closeness < native.about["verdicts"]["confident"]["closeness"]

    shown = native.species[0]["picture"]
    assert (shown["credit"], shown["licence"]) == ("Drawn", "CC0")
    pictures = (tmp_path / "pictures.bin").read_bytes()
    assert Image.open(io.BytesIO(pictures[shown["offset"] :][: shown["size"]])).size == (192, 192)
    everything = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert not any(each.encode() in everything for each in (world.COLLECTOR, world.LOCALITY))

    listed = app.get("packs/global")
    app.request("GET", "packs/global", 304, {"If-None-Match": listed.headers["ETag"]})
    file = next(each for each in listed.json()["files"] if each["name"] == "pictures.bin")
    for _ in range(20):  # more than may be under way at once, so each must let go
        app.request("GET", file["url"], 304, {"If-None-Match": f'"{file["sha256"]}"'})
        app.request("GET", file["url"], 416, {"Range": "bytes=99999999-"})
    assert app.request("GET", file["url"], 206, {"Range": "bytes=100-"}).content == pictures[100:]
    app.with_key(None).get(file["url"], 401)


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_a_pack_follows_its_library_and_never_replaces_its_network(make_packing, tmp_path):
    local, folder = make_packing(), tmp_path / "pack"
    admin = local.admin
    admin.import_set(files(SHAPES[:2]))
    admin.create_region("south")
    packs.turn_on(admin)
    packs.turn_on(admin, "south")
    assert "network.bin" in packs.download(admin, folder)
    assert len(local.stored("packs")) == 8  # the two share all that is equal

    def after_a_change():
        local.refit()
        local.refit()
        fetched = packs.download(admin, folder)
        assert "network.bin" not in fetched
        named = {f["sha256"] for p in admin.items("packs") for f in p["files"] + p["runtime"]}
        assert len(local.stored("packs")) == len(named)
        species = json.loads((folder / "species.json").read_bytes())
        return fetched, {each["scientific_name"]: each["id"] for each in species}

    admin.delete("regions/south")
    old = next(f for f in admin.get("packs/global").json()["files"] if f["name"] == "library.bin")
    admin.import_set(files(SHAPES[2:]), "more")
    assert set(after_a_change()[1]) == {OVAL, LOBED, PALMATE}
    assert admin.get(old["url"], 404).json()["code"] == "pack_changed"
    admin.post("indexes/rollback", json={}, expect=200)
    ids = after_a_change()[1]
    assert set(ids) == {OVAL, LOBED}

    admin.request("PATCH", f"species/{ids[OVAL]}", 200, json={"scientific_name": "Folium novum"})
    fetched, ids = after_a_change()
    assert (fetched, set(ids)) == (["species.json", "pack.json"], {"Folium novum", LOBED})
    relabelled, *others = admin.items("specimens", species=ids[LOBED])
    admin.request("PATCH", f"specimens/{relabelled['id']}", 200, json={"species": "Folium novum"})
    assert "library.bin" in after_a_change()[0]
    for specimen in others:
        admin.delete(f"specimens/{specimen['id']}")
    assert set(after_a_change()[1]) == {"Folium novum"}
    assert packs.NativeApp(folder).ask(photo("oval", 50))[0] == {"Folium novum": 1}

    for leaf_set in admin.items("leaf-sets"):
        admin.delete(f"leaf-sets/{leaf_set['id']}")
    local.refit()
    local.refit()
    [empty] = admin.items("packs")
    assert (empty["status"], empty["files"], local.stored("packs")) == ("failed", [], [])
    assert "no photos to pack" in empty["problem"]
    assert admin.new_key("app").items("packs")[0]["problem"] is None
    admin.delete("packs/global")
    assert admin.items("packs") == []


@on_sqlite
def test_a_pack_drops_a_contributed_picture_once_its_species_is_sensitive(make_packing, tmp_path):
    local = make_packing()
    admin = local.admin
    admin.import_set(files(SHAPES[:1], [0]))
    given = admin.contribute(photo("lobed", 1), LOBED, credit="The warden")
    admin.post(f"contributions/{given['id']}/review", json={"decision": "accept"}, expect=200)
    packs.turn_on(admin)

    def species_file():
        local.refit()
        packs.download(admin, tmp_path)
        return (tmp_path / "species.json").read_text()

    assert "The warden" in species_file()
    admin.create_region("south", sensitive_species=[LOBED])
    assert LOBED in (after := species_file()) and "The warden" not in after


@on_sqlite
def test_a_library_on_another_model_is_described_once_for_the_small_one(
    make_packing, tmp_path, monkeypatch
):
    monkeypatch.setattr(web_runtime, "SHA512", "bm90IGNhY2hlZA==")
    local = make_packing(model=write_encoder(tmp_path / "encoder"), onnxruntime_web=tmp_path / "no")
    admin = local.admin
    admin.import_set(files(SHAPES[:2]))
    report = packs.turn_on(admin)
    assert report["extracted"] == 6
    # Without the web app's runtime, native apps still get their pack.
    assert "LEAFWISE_ONNXRUNTIME_WEB" in report["notes"][0]
    assert admin.get("packs/global").json()["runtime"] == []

    admin.import_set(files(SHAPES[2:]), "more")
    local.refit()
    newest = admin.get(f"jobs/{admin.items('jobs', kind='pack')[0]['id']}").json()
    assert newest["report"]["extracted"] == 3
    packs.download(admin, tmp_path / "pack")
    native = packs.NativeApp(tmp_path / "pack")
    assert (native.about["model"], native.top(photo("palmate", 50))) == ("dinov2-small", PALMATE)

    (local.state.store.root / local.stored("packs")[0]).write_bytes(b"damaged")
    packs.turn_on(admin)
    backup = io.BytesIO()
    saving.write(local.state, backup)
    with closing(State(Settings(home=tmp_path / "restored"))) as state:
        restoring.Backup(io.BytesIO(backup.getvalue())).restore(state, None)
    restored = make_packing(home=tmp_path / "restored")
    assert len(packs.download(restored.admin, tmp_path / "again")) == 6
    restored.admin.delete("packs/global")
    assert restored.stored("packs") == []


@on_sqlite
def test_a_pack_outlasts_a_move_to_another_dinov2_and_the_pruning_of_the_old_model(make_packing):
    checkpoint = Path(__file__).parents[1] / "core/models/checkpoints/transformers"
    local = make_packing()
    admin = local.admin
    admin.import_set(files(SHAPES[:2], range(2)))
    version = packs.turn_on(admin)["pack"]
    with local.state.write() as tx:
        queues.add(
            tx,
            "reindex",
            queues.BATCH,
            payload=payloads.Reindex(everything=False, model=str(checkpoint)),
        )
    local.work()
    with local.state.write() as tx:
        assert models.current(tx) != MODEL.version
        indexes.prune(tx, GLOBAL, 0)
        descriptors.prune(tx)
    report = packs.turn_on(admin)
    assert (report["pack"], report["extracted"]) == (version, 0)


@on_sqlite
def test_without_the_small_models_weights_the_job_fails_and_says_so(make_local, tmp_path):
    admin = make_local(weights=tmp_path).admin
    admin.import_set(files(SHAPES[:1], [0]))
    assert admin.follow(admin.post("packs/global"))["error"]["code"] == "weights_missing"
    assert "A pack needs dinov2-small" in admin.items("packs")[0]["problem"]


def test_the_command_writes_a_pack_for_the_example_in_the_docs(weights, tmp_path, data, capsys):
    def pack(*arguments):
        done = CliRunner().invoke(main, arguments, env={"LEAFWISE_HOME": str(tmp_path / "home")})
        assert done.exit_code == 0, done.output
        return done

    out = tmp_path / "pack"
    tulip_tree, *others = (
        each.read_bytes()
        for each in sorted((data / "leafsnap-field").glob("Liriodendron?tulipifera/*"))[:4]
    )
    own = {f"Liriodendron tulipifera/{at}.jpg": each for at, each in enumerate(others)}
    pack("import", str(write_folder(tmp_path / "leaves", files() | own)), "--set", "own")
    pack("pack", "--out", str(out))
    native = packs.NativeApp(out)
    assert len(native.species) == 4, "The starter's names stay out."
    (tmp_path / "leaf.jpg").write_bytes(tulip_tree)
    page = (Path(__file__).parents[2] / "docs/reference/packs.md").read_text()
    with chdir(tmp_path):
        exec(re.search(r"```python\n(.*?)```", page, re.S)[1], {})
    assert capsys.readouterr().out.startswith("Liriodendron tulipifera")
    assert native.ask(blank_page())[1] < native.about["verdicts"]["confident"]["closeness"]
    assert json.loads(pack("packs", "list", "--json").stdout) == []
