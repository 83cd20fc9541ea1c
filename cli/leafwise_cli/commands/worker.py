"""`leafwise worker`: a Celery worker of a scaled-out service."""

import click

from leafwise import logs
from leafwise.settings import Settings


@click.command()
@click.option("--concurrency", type=click.IntRange(1), help="Processes. Default: one a core.")
def command(concurrency: int | None) -> None:
    """Run a worker. Start as many as you like, on any machine."""
    from joblib import cpu_count

    from leafwise_worker.celery_worker import run_worker

    settings = Settings()
    logs.configure(settings)
    run_worker(settings, concurrency or cpu_count())
