import io
import json
import tarfile
from contextlib import closing

import pytest
from click.testing import CliRunner
from sqlalchemy import select, text

from leafwise.errors import ConflictError, InputError
from leafwise.imaging.drawing import SHAPES
from leafwise.settings import Settings
from leafwise_cli.main import main
from leafwise_db.backup import backup_file, restoring, saving
from leafwise_db.jobs import workers
from leafwise_db.library import species, species_counts
from leafwise_db.schema import migrate
from leafwise_db.schema.tables import GLOBAL, Base, Species
from leafwise_db.state import State
from tests.support import later_release, leaves
from tests.support.client import names
from tests.support.local import Local

QUERY = leaves.photo(SHAPES[1], 20)
on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def settings_in(folder, database_url=None):
    """With no weights: answers by outline are quicker, and as good a witness."""
    return Settings(home=folder, database_url=database_url, starter=False, weights=folder)


@pytest.fixture
def source(tmp_path, database_url):
    with closing(Local(settings_in(tmp_path / "source", database_url))) as local:
        local.admin.import_set(leaves.files(seeds=range(2)), credit="Zoë \U0001f342")
        yield local


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    with closing(Local(settings_in(tmp_path_factory.mktemp("saved")))) as local:
        local.admin.import_set(leaves.files(seeds=range(1)))
        return backed_up(local.state)


def backed_up(state, stream=None):
    stream = stream or io.BytesIO()
    saving.write(state, stream)
    return stream.getvalue()


def restored(content, settings):
    """As it was at the backup: no tombstones are applied."""
    with closing(State(settings)) as state:
        restoring.Backup(io.BytesIO(content)).restore(state, None)
    return settings


def everything(state):
    with state.read() as tx:
        rows = {
            name: sorted(tx.execute(select(table)), key=lambda row: str(row[:2]))
            for name, table in Base.metadata.tables.items()
        }
    return rows, {path: state.store.get(path) for path, _ in state.store.walk()}


def answer(client):
    result = client.identify(QUERY)
    ranked = [
        (r["species"], r["score"], [s["id"] for s in r["similar"]]) for r in result["results"]
    ]
    return ranked, result["verdict"], result["index_version"], result["library_revision"]


@pytest.mark.parametrize("target", ["sqlite", "postgresql"])
def test_a_restored_install_has_every_row_and_gives_the_same_answers(
    source, target, tmp_path, request
):
    admin = source.admin
    admin.create_region("north")
    admin.contribute(leaves.photo(SHAPES[0], 7), leaves.NAMES[SHAPES[0]], region="north")
    admin.import_set(leaves.files(SHAPES[3:4], range(1)), name="removed")
    removed = max(each["id"] for each in admin.items("leaf-sets"))
    admin.delete(f"leaf-sets/{removed}")
    with source.state.write() as tx:
        old, new = (species.ensure(tx, name) for name in ("Folium vetus", "Folium novum"))
        old.merged_into_id = new.id  # a row that refers to a later one
        common = species.require(tx, leaves.NAMES[SHAPES[0]])
        species_counts.record_inventory(tx, GLOBAL, {common.id: 9})
    before = answer(admin)

    url = request.getfixturevalue("postgres").new_database() if target == "postgresql" else None
    settings = restored(backed_up(source.state), settings_in(tmp_path / "target", url))
    with closing(migrate.open_state(settings)) as state:
        assert everything(state) == everything(source.state)
    with closing(Local(settings)) as copy:
        with_old_key = copy.admin.with_key(admin.key)
        assert answer(with_old_key) == before
        report = with_old_key.import_set(leaves.files(SHAPES[4:5], range(1)), name="new")
        assert (report["imported"], report["leaf_set"]) == (1, removed + 1)


def test_a_backup_is_of_one_moment_while_the_service_runs(source, tmp_path):
    admin = source.admin
    deleted = admin.identify(QUERY)
    queued = admin.send("identifications", QUERY)
    later = []

    class Busy(io.BytesIO):
        """Between the first table and the next, the service works on."""

        def write(self, block):
            if not later:
                later.append(admin.identify(QUERY)["id"])
                admin.delete(f"identifications/{deleted['id']}")
            return super().write(block)

    settings = restored(backed_up(source.state, Busy()), settings_in(tmp_path / "target"))
    with closing(Local(settings)) as copy:
        client = copy.admin.with_key(admin.key)
        assert names(client.follow(queued)) == names(deleted)
        client.get(client.get(f"identifications/{deleted['id']}").json()["photos"][0]["url"])
        client.get(f"identifications/{later[0]}", expect=404)
        assert not any(later[0] in path for path in copy.stored())
        assert copy.stored("uploads") == []


def test_a_later_release_restores_a_backup_of_this_schema(
    saved, tmp_path, database_url, monkeypatch
):
    old = restored(saved, settings_in(tmp_path / "old"))
    later_release.install(monkeypatch, tmp_path)
    with closing(State(old)) as state:
        before_migrating = backed_up(state)
    settings = restored(before_migrating, settings_in(tmp_path / "target", database_url))
    with closing(Local(settings)) as copy:
        assert copy.admin.top(leaves.photo()) == leaves.NAMES[SHAPES[0]]
        with copy.state.read() as tx:
            assert tx.scalar(text("SELECT motto FROM regions")) == "From Global library"
        newer = backed_up(copy.state)
    monkeypatch.undo()
    with pytest.raises(InputError, match="newer Leafwise"):
        restoring.Backup(io.BytesIO(newer))


def test_nothing_is_restored_over_an_install_in_use(source, saved):
    before = everything(source.state)
    with pytest.raises(ConflictError, match="install is not empty"):
        restored(saved, source.state.settings)
    assert everything(source.state) == before


@on_sqlite
def test_nothing_is_restored_into_another_installs_store(source, saved, tmp_path):
    before = source.stored()
    with pytest.raises(ConflictError, match="store is not empty"):
        restored(saved, Settings(home=tmp_path / "new", storage_url=str(source.state.store.root)))
    assert source.stored() == before


def test_an_install_that_was_only_migrated_is_replaced_unless_it_runs(
    saved, tmp_path, database_url
):
    settings = settings_in(tmp_path, database_url)
    with closing(migrate.open_state(settings)) as state:
        with state.write() as tx:
            workers.report(tx, "here", 1, None)
        with pytest.raises(ConflictError, match="Stop it"):
            restored(saved, settings)
        with state.write() as tx:
            workers.leave(tx, "here")
        restored(saved, settings)
        with state.read() as tx:
            assert len(tx.scalars(select(Species)).all()) == 3


def test_another_programs_table_is_neither_emptied_nor_backed_up(saved, tmp_path, database_url):
    settings = settings_in(tmp_path, database_url)
    with closing(State(settings)) as state, state.write() as tx:
        tx.execute(text("CREATE TABLE theirs AS SELECT 7 AS id"))
    restored(saved, settings)
    with closing(State(settings)) as state:
        with state.read() as tx:
            assert tx.scalar(text("SELECT id FROM theirs")) == 7
        assert b"theirs" not in backed_up(state)


def rewritten(content, change):
    """The same archive with valid checksums, but for what `change` does to a member."""
    out = io.BytesIO()
    with tarfile.open(fileobj=io.BytesIO(content)) as old, tarfile.open(None, "w", out) as new:
        for member in old:
            data = old.extractfile(member)
            if changed := change(member):
                new.addfile(changed, data)
    return out.getvalue()


def flipped(content):
    with tarfile.open(fileobj=io.BytesIO(content)) as archive:
        at = archive.getmembers()[-2].offset_data
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


def test_a_damaged_backup_is_refused_and_leaves_nothing(saved, tmp_path, database_url):
    settings = settings_in(tmp_path / "target", database_url)
    escaping = {"name": "store/../../escaped"}
    for content, complaint in (
        (b"", "not a file that"),
        (leaves.photo(), "not a file that"),
        (saved[: len(saved) // 2], "breaks off"),
        (rewritten(saved, lambda m: m.name != "end.json" and m), "breaks off"),
        (rewritten(saved, lambda m: not m.name.endswith("/mask") and m), "part of it is missing"),
        (rewritten(saved, lambda m: m.replace(**escaping) if "mask" in m.name else m), "belong"),
        (flipped(saved), "wrong checksum"),
    ):
        with pytest.raises(InputError, match=complaint):
            restoring.Backup(io.BytesIO(content)).check()
        with pytest.raises(InputError, match=complaint):
            restored(content, settings)
    assert not (tmp_path / "escaped").exists()
    restored(saved, settings)  # refused, had any row or file been left


def test_a_newer_format_is_named():
    stream = io.BytesIO()
    writer = backup_file.Writer(stream)
    writer.add_document(backup_file.HEAD, {"format": backup_file.FORMAT + 1, "release": "9.0"})
    writer.finish()
    with pytest.raises(InputError, match=r"newer Leafwise \(9.0\)"):
        restoring.Backup(io.BytesIO(stream.getvalue()))


def test_the_commands_write_a_private_file_or_a_pipe(saved, tmp_path):
    def run(home, *args, code=0, **options):
        env = {"LEAFWISE_HOME": str(tmp_path / home)}
        result = CliRunner().invoke(main, list(map(str, args)), env=env, **options)
        assert result.exit_code == code, result.output
        return result

    file = tmp_path / "backup.tar"
    assert "no install" in run("a", "backup", file, code=1).stderr
    assert list(tmp_path.iterdir()) == []
    counts = json.loads(run("a", "restore", "-", "--json", input=saved).stdout)
    run("a", "backup", file)
    assert file.stat().st_mode & 0o077 == 0
    assert "--force" in run("a", "backup", file, code=1).stderr
    run("a", "backup", file, "--force")
    checked = json.loads(run("b", "restore", file, "--check", "--json").stdout)
    assert (checked["rows"], checked["files"]) == (counts["rows"], counts["files"])
    assert not (tmp_path / "b").exists()
    assert "Restored" in run("b", "restore", "-", input=run("a", "backup", "-").stdout_bytes).stderr
