"""Which function runs each kind of job."""

from collections.abc import Callable

from leafwise_db.jobs import leases
from leafwise_worker.context import Context
from leafwise_worker.jobs import check_contribution, identify, import_set, refit, reindex, study

HANDLERS: dict[str, Callable[[Context, leases.Lease], None]] = {
    "identify": identify.run,
    "check": check_contribution.run,
    "import": import_set.run,
    "import_chunk": import_set.run_chunk,
    "reindex": reindex.run,
    "reindex_chunk": reindex.run_chunk,
    "refit": refit.run,
    "study": study.run,
}

# Past this, a job that decodes strangers' photos is taken to hang in native code.
HANG_SECONDS = dict.fromkeys(("identify", "check", "import_chunk", "reindex_chunk"), 300)
