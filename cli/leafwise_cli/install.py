"""How commands reach the install that the settings name, whether or not its service runs."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from typing import TYPE_CHECKING

import click

from leafwise.settings import Settings
from leafwise_cli.output import progress_bar
from leafwise_db.access import audit
from leafwise_db.library import revisions, starter
from leafwise_db.schema import migrate
from leafwise_db.schema.tables import Document, Job
from leafwise_db.state import State, Transaction

if TYPE_CHECKING:
    from leafwise_worker.context import Context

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
def changing(*, with_library: bool = True, **detail: object) -> Iterator[Transaction]:
    """A change under the library's lock, entered in the audit log."""
    with closing(open_state(with_library=with_library)) as state, state.write() as tx:
        revisions.lock(tx)
        with _recording(tx, detail):
            yield tx


def _recording(tx: Transaction, detail: Document) -> AbstractContextManager[None]:
    context = click.get_current_context()
    title = audit.title_of(context.command.help)
    return audit.recording(tx, None, context.command_path, title, detail)


@contextmanager
def working() -> Iterator["Context"]:
    """For commands that look at photos: fetches the model's weights first."""
    from leafwise_worker.runtime.runner import use_one_thread
    from leafwise_worker.runtime.startup import open_install

    use_one_thread()
    with closing(open_install(cached=True)) as context:
        context.extractors.fetch()
        yield context


def run_job(label: str, queue: Callable[[Transaction], Job], **detail: object) -> Document:
    """Run a long job here, on all cores, and return its report."""
    from joblib import cpu_count

    from leafwise_worker.runtime import inline

    def queue_and_record(tx: Transaction) -> Job:
        with _recording(tx, detail):
            return queue(tx)

    with working() as context, progress_bar(label) as progress:
        return inline.run_job(context, queue_and_record, cpu_count(), progress)
