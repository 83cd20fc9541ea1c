"""Health, readiness and metrics, which name no user, and the admins' overview."""

from flask import Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.registry import Collector

from leafwise.errors import ForbiddenError, UnavailableError
from leafwise_api.http.auth import UnauthorizedError, require_monitor
from leafwise_api.metrics import DatabaseDown, Metrics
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
    """Up or down; 503 without the database or the store

    With a monitor's or an admin's key, it also says what is missing.
    """
    failed = [check for check in health.checks(state()) if check.problem]
    is_down = any(check.is_vital for check in failed)
    missing: dict[str, str] | None = {check.name: str(check.problem) for check in failed}
    try:
        require_monitor()
    except (UnauthorizedError, ForbiddenError):
        missing = None
    except UnavailableError as error:  # the key cannot be checked, which any route would say too
        missing, is_down = {"database": str(error)}, True
    if is_down:
        return schemas.Readiness(status="unavailable", missing=missing), 503
    return schemas.Readiness(status="degraded" if missing else "ready", missing=missing), 200


@blueprint.get("/metrics")
def metrics() -> Response:
    """Metrics for Prometheus

    While the database is down no key can be checked, and only `leafwise_database_up` is given.
    """
    collector: Collector = Metrics(service())
    try:
        require_monitor()
    except UnavailableError:
        collector = DatabaseDown()
    return Response(generate_latest(collector), content_type=CONTENT_TYPE_PLAIN_0_0_4)


@blueprint.on("GET /api/v1/overview", "admin", schemas.Overview)
def overview() -> schemas.Overview:
    """What needs attention, and how each of the key's regions stands"""
    with state().read() as tx:
        regions = standings(tx, caller().region_ids)
    return schemas.Overview.of(regions, matters(state(), regions))
