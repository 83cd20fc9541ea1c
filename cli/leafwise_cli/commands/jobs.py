"""`leafwise jobs`."""

import click

from leafwise_api.schemas.jobs import Job
from leafwise_cli.install import perform, reading, run_job
from leafwise_cli.output import json_option, print_json, print_list, say
from leafwise_db.jobs import queues
from leafwise_db.operations import jobs as operations
from leafwise_db.paging import Window

id_argument = click.argument("job_id", metavar="ID")


@click.group()
def command() -> None:
    """Follow, cancel and resume imports, gatherings, re-indexes, refits and studies."""


@command.command("list")
@click.option("--limit", type=click.IntRange(1, 10**9), default=20, show_default=True)
@json_option
def list_(limit: int, as_json: bool) -> None:
    """List jobs, newest first."""
    with reading() as tx:
        found = queues.listing(tx, Window(limit=limit)).rows
        replies = [Job.of(job, with_report=False) for job in found]
    print_list(replies, "id kind region status progress error", as_json)


@command.command()
@id_argument
def show(job_id: str) -> None:
    """Print a job with its report, as JSON."""
    with reading() as tx:
        print_json(Job.of(queues.get(tx, job_id)))


@command.command()
@id_argument
def cancel(job_id: str) -> None:
    """Stop a job. What it has done stays done."""
    perform(operations.cancel, job_id)
    say("Cancelled.")


@command.command()
@id_argument
def resume(job_id: str) -> None:
    """Finish a cancelled or interrupted job here, and print its report as JSON."""
    print_json(run_job("Resuming", operations.resume, job_id))
