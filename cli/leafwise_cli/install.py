"""How commands reach the install that the settings name, whether or not its service runs."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

import click

from leafwise.settings import Settings
from leafwise_cli.output import progress_bar
from leafwise_db.access.keys import Caller
from leafwise_db.jobs import queues, workers
from leafwise_db.library import name_vectors, revisions, starter
from leafwise_db.operations import jobs
from leafwise_db.schema import migrate
from leafwise_db.schema.tables import Document, Job
from leafwise_db.state import State, Transaction

if TYPE_CHECKING:
    from leafwise_worker.context import Context

P = ParamSpec("P")
Record = TypeVar("Record")

region_option = click.option("--region", metavar="SLUG", help="Default: the global library.")
default_region_option = click.option(
    "--region", metavar="SLUG", help="Default: the one that `leafwise regions default` shows."
)


def open_state(*, with_library: bool = True) -> State:
    state = migrate.open_state(Settings())
    if with_library:
        starter.load_once(state)
    return state


@contextmanager
def reading() -> Iterator[Transaction]:
    with closing(open_state()) as state, state.read() as tx:
        yield tx


@contextmanager
def changing(*, with_library: bool = True) -> Iterator[Transaction]:
    with closing(open_state(with_library=with_library)) as state, state.write() as tx:
        revisions.lock(tx)
        yield tx


def operator() -> Caller:
    """The caller of a command: an admin of all regions, who has no key."""
    return Caller(None, "admin", action=click.get_current_context().command_path)


def perform(
    operation: Callable[Concatenate[Transaction, Caller, P], Record],
    *arguments: P.args,
    **options: P.kwargs,
) -> Record:
    """Run an operation in a transaction of its own."""
    with changing() as tx:
        return operation(tx, operator(), *arguments, **options)


@contextmanager
def working() -> Iterator["Context"]:
    """For commands that look at photos: fetches the model's weights first.

    With no service running, nobody else would learn the names of new species, so it does that too.
    """
    from leafwise_worker.runtime.runner import use_one_thread
    from leafwise_worker.runtime.startup import open_install

    use_one_thread()
    with closing(open_install(cached=True)) as context:
        is_able = context.describers.fetch() is None
        with context.state.read() as tx:
            waiting = name_vectors.open_jobs(tx) if is_able and not workers.alive(tx) else []
        for job_id in waiting:
            _finish_learning(context, job_id)
        yield context


def learn_names(job_id: str) -> Job:
    """Work on a `names` job until it ends. It fetches weights only if a name needs them."""
    from leafwise_worker.runtime.runner import use_one_thread
    from leafwise_worker.runtime.startup import open_install

    use_one_thread()
    with closing(open_install()) as context:
        return _finish_learning(context, job_id)


def _finish_learning(context: "Context", job_id: str) -> Job:
    from joblib import cpu_count

    from leafwise_worker.runtime import inline
    from leafwise_worker.search import names

    model = context.describers.current()
    with context.state.read() as tx:
        has_work = bool(names.lacking(tx, model))
    with progress_bar("Learning names") if has_work else nullcontext() as progress:
        return inline.finish(context, job_id, cpu_count(), progress)


def catch_up() -> None:
    """After a move, describe the photos that the model lacks. Until then they do not answer."""
    with reading() as tx:
        waiting = [job.id for job in queues.under_way(tx) if job.kind == "reindex" and job.once]
    for job_id in waiting:
        run_job("Describing", jobs.resume, job_id)


def run_job(
    label: str,
    operation: Callable[Concatenate[Transaction, Caller, P], Job],
    *arguments: P.args,
    **options: P.kwargs,
) -> Document:
    """Run the long job that an operation queues here, on all cores, and return its report."""
    from joblib import cpu_count

    from leafwise_worker.runtime import inline

    def queue(tx: Transaction) -> Job:
        return operation(tx, operator(), *arguments, **options)

    with working() as context, progress_bar(label) as progress:
        return inline.run_job(context, queue, cpu_count(), progress)
