"""Which function runs each kind of job."""

from collections.abc import Callable

from leafwise_db.jobs import leases
from leafwise_worker.context import Context
from leafwise_worker.jobs import audit, check_contribution, forget, identify, refit, reindex, study
from leafwise_worker.jobs.imports import gathering, leaf_set, photos

HANDLERS: dict[str, Callable[[Context, leases.Lease], None]] = {
    "identify": identify.run,
    "check": check_contribution.run,
    "import": leaf_set.run,
    "import_chunk": photos.run_chunk,
    "gather": gathering.run,
    "gather_chunk": gathering.run_chunk,
    "reindex": reindex.run,
    "reindex_chunk": reindex.run_chunk,
    "refit": refit.run,
    "forget": forget.run,
    "study": study.run,
    "audit": audit.run,
}

# Past this, a job that decodes strangers' photos is taken to hang in native code.
HANG_SECONDS = dict.fromkeys(
    ("identify", "check", "import_chunk", "gather_chunk", "reindex_chunk"), 300
)
