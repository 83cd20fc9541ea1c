"""docker-compose.yml as Compose reads it, and its commands as plain processes."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from leafwise.imaging.drawing import SHAPES
from tests.support import leaves, needs
from tests.support.servers import eventually, free_port

ROOT = Path(__file__).parents[2]
PASSWORD = "with/odd@characters"


def compose_config(folder, **variables):
    """In a folder of its own, away from the developer's .env. It needs no Docker engine."""
    shutil.copy(ROOT / "docker-compose.yml", folder)
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in variables.items()))
    return subprocess.run(
        [needs.program("docker-compose"), "config", "--format", "json"],
        cwd=folder,
        env={"HOME": str(folder)},
        capture_output=True,
        text=True,
    )


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compose")
    done = compose_config(folder, POSTGRES_PASSWORD=PASSWORD, LEAFWISE_STARTER="false")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["services"]


def test_there_is_no_default_password(tmp_path):
    done = compose_config(tmp_path)
    assert done.returncode != 0
    assert "POSTGRES_PASSWORD" in done.stderr


def test_only_the_api_is_published_and_only_on_loopback(services):
    published = {n: [p["host_ip"] for p in s["ports"]] for n, s in services.items() if "ports" in s}
    assert published == {"api": ["127.0.0.1"]}
    assert {name for name, each in services.items() if "healthcheck" not in each} == {"migrate"}


def test_every_part_gets_the_same_settings_and_volumes(services):
    migrate, api, worker = (services[name] for name in ("migrate", "api", "worker"))
    assert migrate["environment"] == api["environment"] == worker["environment"]
    assert migrate["volumes"] == api["volumes"] == worker["volumes"]
    database = services["postgres"]["environment"]
    assert api["environment"]["PGPASSWORD"] == database["POSTGRES_PASSWORD"] == PASSWORD
    dockerfile = (ROOT / "Dockerfile").read_text()
    owned = re.search(r"install -d -o leafwise -g leafwise (.*)", dockerfile)[1].split()
    assert [volume["target"] for volume in api["volumes"]] == owned
    assert re.findall(r"^USER (.*)", dockerfile, re.M) == re.findall(r"--uid (\d+)", dockerfile)


def test_its_commands_and_health_checks_run_a_service(
    services, make_stack, postgres, redis_server, tmp_path
):
    stack = make_stack(weights=tmp_path)
    places = {
        "leafwise@postgres:5432/leafwise": postgres.new_database().removeprefix("postgresql://"),
        "redis:6379": f"127.0.0.1:{redis_server.port}",
        "/data": str(tmp_path / "data"),
        "/tombstones": str(tmp_path / "tombstones"),
        "/cache": str(tmp_path / "cache"),
        "0.0.0.0": "127.0.0.1",
        "8000": str(stack.port),
    }

    def here(word):
        """Only the addresses and folders differ from those in the containers."""
        return re.sub("|".join(map(re.escape, places)), lambda found: places[found[0]], word)

    def arguments(service):
        program, *rest = map(here, services[service]["command"])
        assert program == "leafwise"
        return rest

    def is_healthy(service):
        form, *command = map(here, services[service]["healthcheck"]["test"])
        assert form == "CMD"
        return subprocess.run(command, env=stack.env, capture_output=True).returncode == 0

    stack.env |= {name: here(value) for name, value in services["api"]["environment"].items()}
    stack.env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    # As where a proxy leads to the internet alone: nothing listens at this one.
    stack.env |= {"http_proxy": f"http://127.0.0.1:{free_port()}", "no_proxy": ""}
    stack.run(*arguments("migrate"))
    assert not is_healthy("api")
    assert not is_healthy("worker")
    running = [stack.start(*arguments("worker")), stack.listening(stack.start(*arguments("api")))]
    admin = stack.client()
    admin.import_set(leaves.files())
    assert admin.top(leaves.photo(SHAPES[1])) == leaves.NAMES[SHAPES[1]]
    assert is_healthy("api")
    eventually(lambda: is_healthy("worker"))
    for process in running:
        process.terminate()
    assert [process.wait(90) for process in running] == [0, 0]
    assert not is_healthy("worker")
