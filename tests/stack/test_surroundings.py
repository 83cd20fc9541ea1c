"""Workers and the Makefile in ordinary surroundings."""

import os
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
import redis
from sqlalchemy import text

from leafwise.errors import InputError, UnavailableError
from leafwise.settings import Settings
from leafwise_db import health
from leafwise_db.jobs import queues
from leafwise_db.library import revisions
from leafwise_worker.runtime import broker
from tests.support import leaves, needs, world
from tests.support.servers import Redis, eventually, free_port

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    """A Redis with a second port for TLS. Gives its URL there, and its certificate."""
    folder, port = tmp_path_factory.mktemp("tls"), free_port()
    request = "req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test -addext"
    command = [needs.program("openssl"), *request.split(), "subjectAltName=IP:127.0.0.1"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    files = ("--tls-cert-file", folder / "cert", "--tls-key-file", folder / "key")
    with closing(Redis("--tls-port", port, "--tls-auth-clients", "no", *files)) as server:
        yield server, f"rediss://127.0.0.1:{port}/0", folder / "cert"


@pytest.mark.parametrize("option", ["", "&ssl_cert_reqs=CERT_REQUIRED", "&ssl_cert_reqs=required"])
def test_nudges_go_over_tls_to_our_broker_and_not_to_an_inherited_one(tls, monkeypatch, option):
    server, url, certificate = tls
    for name in ("CELERY_BROKER_URL", "CELERY_BROKER_WRITE_URL"):
        monkeypatch.setenv(name, server.url.replace("/0", "/1"))
    server.flush()
    settings = Settings(broker_url=f"{url}?ssl_ca_certs={certificate}{option}")
    health.check_broker(settings)
    broker.BrokerNudge(settings)(queues.PHOTOS)
    with redis.Redis.from_url(server.url) as plain:
        eventually(lambda: plain.llen("leafwise:photos"), 30)


def test_an_unknown_certificate_and_an_unknown_option_are_refused(tls):
    _, url, _ = tls
    with pytest.raises(UnavailableError):
        health.check_broker(Settings(broker_url=url))
    health.check_broker(Settings(broker_url=f"{url}?ssl_cert_reqs=CERT_NONE"))
    for option in ("ssl_cert_reqs=yes", "tls=1"):
        with pytest.raises(InputError, match="LEAFWISE_BROKER_URL"):
            broker.celery_app(Settings(broker_url=f"{url}?{option}"))


def test_a_lone_worker_needs_no_nudge_and_answers_during_a_refit(
    make_stack, postgres, redis_server, tmp_path
):
    redis_server.close()
    database = postgres.new_database()
    with world.outline_service(tmp_path, database_url=database) as local:
        admin, settings = local.admin, local.state.settings
        admin.work = lambda: None
        places = {"home": settings.home, "weights": settings.weights, "database_url": database}
        worker = make_stack(**places, broker_url=redis_server.url).worker()
        eventually(lambda: "workers" not in admin.get("/readyz").json()["missing"], 120)
        with local.state.write() as tx:
            tx.execute(text("SET LOCAL idle_in_transaction_session_timeout = 0"))
            revisions.lock(tx)  # which the refit needs to end, and a photo does not
            with local.state.write() as other:
                refit = queues.add(other, "refit", queues.BATCH).id
            eventually(lambda: admin.get(f"jobs/{refit}").json()["status"] == "running")
            assert admin.identify(leaves.photo())["status"] == "done"
            worker.terminate()
            eventually(lambda: "Warm shutdown" in worker.log.read_text())
        assert worker.wait(90) == 0
        assert admin.get(f"jobs/{refit}").json()["status"] == "done"


def test_make_names_the_missing_package_and_then_mends_a_half_made_venv(tmp_path):
    shutil.copy(ROOT / "Makefile", tmp_path)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / ".venv"], check=True)
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['ensurepip'] = None")

    def make(*args, **env):
        command = [needs.program("make"), f"PYTHON={sys.executable}", *args]
        return subprocess.run(
            command, cwd=tmp_path, env=os.environ | env, capture_output=True, text=True
        )

    for name in ("pyproject.toml", "constraints.txt"):
        (tmp_path / name).touch()
    # In place of the install, which would download: it too needs pip in the venv.
    install = (".venv/.service", "PIP=.venv/bin/python -c 'import pip'")
    refused = make(*install, PYTHONPATH=str(tmp_path))
    assert refused.returncode
    assert "apt install python3." in refused.stderr
    mended = make(*install)
    assert mended.returncode == 0, mended.stderr
