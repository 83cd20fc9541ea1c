"""Which function runs each kind of job."""

from collections.abc import Callable

from leafwise_db.jobs import leases, queues
from leafwise_worker.context import Context
from leafwise_worker.jobs import (
    check_contribution,
    compare_models,
    forget,
    identify,
    label_audit,
    learn_names,
    refit,
    reindex,
    study,
    upgrade,
)
from leafwise_worker.jobs.imports import gathering, leaf_set, photos


def _pack(context: Context, lease: leases.Lease) -> None:
    """Imported on demand: most workers never need the memory that ONNX's builder takes."""
    from leafwise_worker.jobs import pack

    pack.run(context, lease)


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
    "compare": compare_models.run,
    "compare_chunk": compare_models.run_chunk,
    "audit": label_audit.run,
    "pack": _pack,
    "pack_chunk": reindex.run_chunk,
    "names": learn_names.run,
    "names_chunk": learn_names.run_chunk,
    "upgrade": upgrade.run,
    "upgrade_chunk": reindex.run_chunk,
}

# Past this, a job that decodes strangers' photos is taken to hang in native code.
HANG_SECONDS = dict.fromkeys(("identify", "check", *queues.PHOTO_CHUNKS), 300)
