"""Health, readiness and metrics, which need no key and name no user, and the admins' overview."""

from flask import Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from leafwise_api.metrics import Metrics
from leafwise_api.routes.blueprint import Routes
from leafwise_api.schemas import monitoring as schemas
from leafwise_api.service import caller, service, state
from leafwise_db import health
from leafwise_db.overview import matters, standings

blueprint = Routes("monitoring", "How the service is doing.", prefix="")


@blueprint.get("/healthz")
@blueprint.output(schemas.Health)
def healthz() -> schemas.Health:
    """Whether this process is alive"""
    return schemas.Health(status="ok")


@blueprint.get("/readyz")
@blueprint.output(schemas.Readiness)
def readyz() -> tuple[schemas.Readiness, int]:
    """What is missing; 503 without the database or the store"""
    failed = [check for check in health.checks(state()) if check.problem]
    missing = {check.name: check.problem for check in failed}
    if any(check.is_vital for check in failed):
        return schemas.Readiness(status="unavailable", missing=missing), 503
    return schemas.Readiness(status="degraded" if missing else "ready", missing=missing), 200


@blueprint.get("/metrics")
def metrics() -> Response:
    """Metrics for Prometheus"""
    return Response(generate_latest(Metrics(service())), content_type=CONTENT_TYPE_PLAIN_0_0_4)


@blueprint.on("GET /api/v1/overview", "admin", schemas.Overview)
def overview() -> schemas.Overview:
    """What needs attention, and how each of the key's regions stands"""
    with state().read() as tx:
        regions = standings(tx, caller().region_ids)
    return schemas.Overview.of(regions, matters(state(), regions))
