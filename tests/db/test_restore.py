"""A restore brings back nothing that was ended since, and all that the install needs to answer."""

import json
import shutil
import tarfile
import uuid
from contextlib import closing

from click.testing import CliRunner

from leafwise.settings import Settings
from leafwise_cli.main import main
from leafwise_db.jobs import sweeper
from tests.support import leaves, world
from tests.support.encoders import write_encoder
from tests.support.local import Local
from tests.support.stored_install import FOLDER

KINDS = ("identifications", "contributions", "observations")


def leafwise(settings, *arguments, code=0, **options):
    names = ("home", "cache", "database_url", "storage_url")
    env = {f"LEAFWISE_{name.upper()}": str(getattr(settings, name) or "") for name in names}
    result = CliRunner().invoke(main, list(map(str, arguments)), env=env, **options)
    assert result.exit_code == code, result.output
    return result


def settings_in(folder, **others):
    return Settings(home=folder, starter=False, weights=folder, **others)


def send_one_of_each(person, seed):
    asked = person.identify(leaves.photo(seed=seed))
    given = person.contribute(leaves.photo(seed=seed), world.SPECIES)
    tree = {"identification": asked["id"], "lat": 1, "lon": 2, "species": world.SPECIES}
    seen = person.post("observations", json=tree, expect=201).json()
    return dict(zip(KINDS, (asked["id"], given["id"], seen["id"]), strict=True))


def test_what_was_erased_deleted_or_revoked_since_a_backup_stays_so(tmp_path, database_url):
    old, file = settings_in(tmp_path / "old"), tmp_path / "backup.tar"
    with closing(Local(old)) as local:
        admin = local.admin
        admin.import_set(leaves.files(seeds=[0]))
        erased = admin.new_key("app", uuid.uuid4().hex)
        other = erased.with_key(erased.key, uuid.uuid4().hex)
        theirs, deleted, kept = map(send_one_of_each, (erased, other, other), (60, 61, 62))
        revoked, leaked = admin.new_key("admin"), admin.new_key("admin")
        revoked_id, leaked_id = (key.get("me").json()["id"] for key in (revoked, leaked))
        reference = erased.get("me/data").json()["reference"]
        leafwise(old, "backup", file)

        erased.delete("me")
        for kind, id_ in deleted.items():
            assert other.request("DELETE", f"{kind}/{id_}").ok
        for key_id in (revoked_id, leaked_id):
            admin.post(f"keys/{key_id}/rotate", expect=200)
        admin.delete(f"keys/{revoked_id}")
    record = "".join(f"{each}{each.read_text()}" for each in old.home.glob("tombstones/*/*"))
    assert record and not any(each in record for each in (reference, *theirs.values()))

    new = settings_in(tmp_path / "new", database_url=database_url)
    restored = leafwise(new, "restore", file, "--json")

    assert json.loads(restored.stdout)["replayed"] == {
        "erased": 1,
        "deleted": 3,
        "revoked_keys": [revoked_id],
        "keys_to_rotate": [leaked_id],
    }
    assert f"leafwise keys rotate {leaked_id}" in restored.stderr
    with closing(Local(new)) as copy:
        for key in (revoked, leaked):
            copy.admin.with_key(key.key).get("me", 401)
        erased, other = (
            copy.admin.with_key(each.key, each.headers["Leafwise-Client"])
            for each in (erased, other)
        )
        for kind in KINDS:
            assert erased.items(kind) == []
            standing = [each["id"] for each in other.items(kind) if each["status"] != "withdrawn"]
            assert standing == [kept[kind]]
        gone = (*theirs.values(), *deleted.values())
        assert [path for path in copy.stored() if any(id_ in path for id_ in gone)] == []

    # The restored install has taken the record over. Once it adds to it, the old one is stale.
    third = settings_in(tmp_path / "third")
    assert "out of date" not in leafwise(third, "restore", file, "--check").stderr
    leafwise(new, "keys", "revoke", leaked_id)
    assert f"carried it on in {new.home}" in leafwise(third, "restore", file, code=1).stderr
    again = leafwise(third, "restore", file, "--tombstones", new.home).stderr
    assert "People erased again: 1." in again and f"Key {leaked_id} stays revoked" in again


def test_without_the_record_a_restore_says_so_and_needs_a_yes(tmp_path):
    old, new = (settings_in(tmp_path / name) for name in ("old", "new"))
    stranger, file = settings_in(tmp_path / "stranger"), tmp_path / "backup.tar"
    for settings, out in ((old, file), (stranger, tmp_path / "other.tar")):
        leafwise(settings, "keys", "create", "--role", "admin")
        leafwise(settings, "backup", out)
    shutil.rmtree(old.home)

    assert "was not found" in leafwise(new, "restore", file, "--check").stderr
    assert "was not found" in leafwise(new, "restore", file, input="n\n", code=1).stderr
    leafwise(new, "restore", file, "--tombstones", stranger.home, code=1)
    assert "--yes" in leafwise(new, "restore", "-", input=file.read_bytes(), code=1).stderr
    assert not new.home.exists()
    assert "Restored" in leafwise(new, "restore", file, input="y\n").stderr

    with tarfile.open(FOLDER / "0.2.0.tar.xz") as archive:
        archive.extract("backup.tar", tmp_path / "released", filter="data")
    released = leafwise(old, "restore", tmp_path / "released" / "backup.tar", code=1)
    assert "kept no record" in released.stderr


def test_a_revocation_while_the_store_is_down_is_noted_once_it_is_back(tmp_path):
    share, file = tmp_path / "share", tmp_path / "backup.tar"
    old = settings_in(tmp_path / "old", storage_url=str(share))
    with closing(Local(old)) as local:
        key_id = local.admin.new_key("admin").get("me").json()["id"]
        leafwise(old, "backup", file)
        share.rename(tmp_path / "unmounted")
        local.admin.delete(f"keys/{key_id}")
        (tmp_path / "unmounted").rename(share)
        sweeper.tidy(local.state)

    new = settings_in(tmp_path / "new", storage_url=str(share))
    assert f"Key {key_id} stays revoked" in leafwise(new, "restore", file).stderr


def test_a_backup_holds_the_operators_own_model(tmp_path):
    model, file = write_encoder(tmp_path / "encoder"), tmp_path / "backup.tar"
    old, new = (settings_in(tmp_path / n, cache=tmp_path / n / "cache") for n in ("old", "new"))
    with closing(Local(old.model_copy(update={"model": model}))) as local:
        local.admin.import_set(leaves.files(seeds=range(2)))
        before = local.admin.identify(world.LEAF)
    assert "lacks" not in leafwise(old, "backup", file).stderr
    shutil.rmtree(model)

    lacking = tmp_path / "lacking.tar"
    assert f"lacks your model {model}" in leafwise(old, "backup", lacking).stderr
    assert f"lacks your model {model}" in leafwise(new, "restore", lacking, "--check").stderr

    assert "lacks" not in leafwise(new, "restore", file).stderr
    with closing(Local(new)) as copy:
        after = copy.admin.identify(world.LEAF)
    assert not after["outline_only"]
    assert [each["score"] for each in after["results"]] == [
        each["score"] for each in before["results"]
    ]
    assert "lacks" not in leafwise(new, "backup", tmp_path / "next.tar").stderr
