import json
import logging
from contextlib import closing
from datetime import timedelta
from itertools import product

from sqlalchemy import update

from leafwise import logs
from leafwise.settings import Settings
from leafwise_api.app import create_app
from leafwise_db.jobs import workers
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import Job, Worker
from leafwise_db.state import State
from leafwise_worker.jobs.kinds import HANDLERS
from tests.support import leaves
from tests.support.client import Client
from tests.support.local import ORIGIN, WsgiAdapter
from tests.support.servers import Redis, free_port
from tests.support.stack import metric


def report(local, weights_problem):
    with local.state.write() as tx:
        workers.report(tx, "here", 2, weights_problem)
        tx.flush()
        tx.execute(update(Worker).values(seen_at=now() + timedelta(hours=1)))


def test_readyz_names_what_is_missing(make_local, tmp_path):
    local = make_local(weights=tmp_path)

    def readiness(status=200):
        document = local.admin.get("/readyz", expect=status).json()
        return document["status"], set(document["missing"])

    assert readiness() == ("degraded", {"workers", "library"})
    local.admin.import_set(leaves.files(seeds=[0]))
    report(local, "No weights.")
    assert readiness() == ("degraded", {"weights"})
    report(local, None)
    assert readiness() == ("ready", set())
    local.state.store.root.rename(tmp_path / "unmounted")
    assert readiness(503) == ("unavailable", {"store"})
    local.admin.get("/healthz")


def test_without_a_monitors_key_it_says_only_up_or_down(local, tmp_path):
    admin = local.admin
    monitor, app, stranger = admin.new_key("monitor"), admin.new_key("app"), admin.with_key(None)
    admin.create_region("north")
    admin.post("keys", json={"role": "monitor", "regions": ["north"]}, expect=422)

    assert "leafwise_queue_depth" in monitor.get("/metrics").text
    assert "workers" in monitor.get("/readyz").json()["missing"]
    for client, status in ((stranger, 401), (admin.with_key("lw_00"), 401), (app, 403)):
        assert "leafwise_" not in client.get("/metrics", status).text
        assert client.get("/readyz").json() == {"status": "ready", "missing": None}
    local.state.store.root.rename(tmp_path / "unmounted")
    assert stranger.get("/readyz", 503).json() == {"status": "unavailable", "missing": None}


def test_metrics_tell_of_the_queue_the_stages_and_the_outcomes(make_local, tmp_path):
    local = make_local(weights=tmp_path)
    admin = local.admin
    admin.import_set(leaves.files(seeds=[0]))
    for photo in (leaves.photo(), leaves.blank_page(), leaves.photo()[:3000]):
        admin.send("identifications", photo)
    with local.state.write() as tx:
        waiting = update(Job).where(Job.kind == "identify")
        tx.execute(waiting.values(run_after=now() - timedelta(hours=1)))
    assert metric(admin, "leafwise_queue_depth", queue="photos") == 3
    assert 3600 <= metric(admin, "leafwise_queue_age_seconds", queue="photos") < 4200
    local.work()
    assert metric(admin, "leafwise_queue_depth", queue="photos") == 0
    assert metric(admin, "leafwise_verdicts_total") == 2
    assert metric(admin, "leafwise_verdicts_total", verdict="no_leaf") == 1
    assert metric(admin, "leafwise_failures_total", kind="identify", code="truncated_photo") == 1
    for stage in ("queue", "decode", "segment", "rank", "store"):
        assert metric(admin, "leafwise_stage_seconds_bucket", stage=stage, le="+Inf") == 2
        assert metric(admin, "leafwise_stage_seconds_sum", stage=stage) > 0
    refusals = {"route": "/api/v1/identifications", "status": "415"}
    before = metric(admin, "leafwise_http_replies_total", **refusals)
    admin.send("identifications", b"not a photo", expect=415)
    assert metric(admin, "leafwise_http_replies_total", **refusals) == before + 1


def test_without_its_database_the_api_says_so_and_names_no_host(tmp_path):
    port = free_port()
    settings = Settings(home=tmp_path, database_url=f"postgresql://me:secret@127.0.0.1:{port}/db")
    with closing(State(settings)) as state:
        state.store.prepare()
        client = Client(ORIGIN, "lw_any", adapter=WsgiAdapter(create_app(state)))
        assert "leafwise_database_up 0.0" in client.get("/metrics").text
        readiness = client.get("/readyz", expect=503)
        assert set(readiness.json()["missing"]) == {"database"}
        assert client.with_key(None).get("/readyz", expect=503).json()["missing"] is None
        refused = client.send("identifications", leaves.photo(), expect=503)
        assert "Retry-After" in refused.headers
        assert "127.0.0.1" not in readiness.text + refused.text


def test_a_log_line_is_one_json_object_without_secrets():
    key = f"lw_{'5' * 48}"
    error = ValueError(f"GET /v2/species?api-key=abc&x=1\n{key}")
    record = logging.makeLogRecord(
        {"msg": 'Two\nlines, "%s"', "args": (key,), "exc_info": (ValueError, error, None)}
    )
    line = logs.JsonFormatter().format(record)
    assert "\n" not in line
    assert json.loads(line)["message"] == 'Two\nlines, "[hidden]"'
    for text in (json.loads(line)["traceback"], logs.TextFormatter().format(record)):
        assert "api-key=[hidden]&x=1\n[hidden]" in text


def test_the_series_to_alert_on_are_there_before_the_first_fault(local):
    page = local.admin.get("/metrics").text
    for kind, code in product(HANDLERS, ("internal_error", "worker_died")):
        assert f'leafwise_failures_total{{code="{code}",kind="{kind}"}} 0.0' in page
    assert 'leafwise_http_replies_total{route="/api/v1/identifications",status="500"}' in page


def test_a_redis_that_is_full_is_not_ready_and_refuses_no_photo(make_local):
    with closing(Redis("--maxmemory", 1)) as full:
        admin = make_local(broker_url=full.url).admin
        assert "maxmemory" in admin.get("/readyz").json()["missing"]["broker"]
        admin.send("identifications", leaves.photo())
