"""`leafwise worker`: a Celery worker of a scaled-out service."""

from contextlib import closing

import click

from leafwise import logs
from leafwise.settings import Settings


@click.command()
@click.option("--concurrency", type=click.IntRange(1), help="Processes. Default: one a core.")
@click.option("--check", is_flag=True, help="Start none; fail unless one runs on this host.")
def command(concurrency: int | None, check: bool) -> None:
    """Run a worker. Start as many as you like, on any machine."""
    settings = Settings()
    if check:
        _require_running(settings)
        return

    from joblib import cpu_count

    from leafwise_worker.runtime.celery_worker import run_worker

    logs.configure(settings)
    run_worker(settings, concurrency or cpu_count())


def _require_running(settings: Settings) -> None:
    from leafwise_db.jobs import workers
    from leafwise_db.state import State

    with closing(State(settings)) as state, state.read() as tx:
        if not any(map(workers.is_on_this_host, workers.alive(tx))):
            raise click.ClickException("No worker on this host has reported lately.")
