import json
import shutil

import pytest
from click.testing import CliRunner

from leafwise_cli.main import main
from tests.support import leaves
from tests.support.servers import free_port


def doctor(**settings):
    env = {f"LEAFWISE_{name.upper()}": str(value) for name, value in settings.items() if value}
    result = CliRunner().invoke(main, ["doctor", "--json"], env=env, catch_exceptions=False)
    report = json.loads(result.stdout)
    assert result.exit_code == (0 if report["ok"] else 1)
    return report["checks"]


def with_status(status, checks):
    return {each["name"]: each["detail"] for each in checks if each["status"] == status}


def test_it_passes_a_sound_install_and_names_each_damage(make_local, tmp_path, database_url):
    local = make_local(weights=tmp_path)
    local.admin.import_set(leaves.files(seeds=[0]))
    settings = {"home": local.state.settings.home, "database_url": database_url}
    root, files = local.state.store.root, local.stored()

    checks = doctor(**settings, weights=tmp_path)
    assert with_status("error", checks) == {}
    assert {"workers", "model"} <= set(with_status("warning", checks))
    assert with_status("ok", checks)["library"] == "3 leaves of 3 species."
    assert local.stored() == files

    (root / local.stored("indexes")[0]).write_bytes(b"rot")
    shutil.rmtree(root / "sets")
    errors = with_status("error", doctor(**settings, weights=tmp_path))
    assert set(errors) == {"indexes", "photos"}
    assert "leafwise reindex" in errors["indexes"]

    shutil.rmtree(root)
    assert set(with_status("error", doctor(**settings, weights=tmp_path))) == {"store"}


def test_it_runs_the_model_and_makes_no_install(tmp_path, weights):
    checks = doctor(home=tmp_path / "new")
    assert "model" in with_status("ok", checks)
    assert "leafwise serve" in with_status("warning", checks)["database"]
    assert list(tmp_path.iterdir()) == []


def test_it_names_servers_that_are_down_and_shows_no_password(tmp_path):
    checks = doctor(
        home=tmp_path,
        weights=tmp_path,
        database_url=f"postgresql://me:hush@127.0.0.1:{free_port()}/db",
        broker_url=f"redis://:hush@127.0.0.1:{free_port()}/0",
    )
    errors = with_status("error", checks)
    assert set(errors) == {"database", "store", "broker"}
    assert "refused" in errors["database"]
    assert "hush" not in str(checks)


@pytest.mark.parametrize(
    "setting", ["database_url", "broker_url", "storage_url", "client_rate_limit"]
)
def test_it_names_a_setting_that_cannot_be_read(tmp_path, setting):
    (tmp_path / "leafwise.db").touch()
    errors = with_status("error", doctor(home=tmp_path, weights=tmp_path, **{setting: "odd://"}))
    assert any(f"LEAFWISE_{setting.upper()}" in detail for detail in errors.values())


def test_it_reports_a_database_file_that_is_not_one(tmp_path):
    (tmp_path / "leafwise.db").write_bytes(leaves.photo())
    env = {"LEAFWISE_HOME": str(tmp_path), "LEAFWISE_WEIGHTS": str(tmp_path), "COLUMNS": "200"}
    result = CliRunner().invoke(main, ["doctor"], env=env, catch_exceptions=False)
    assert result.exit_code == 1
    assert "not a database" in result.stdout
