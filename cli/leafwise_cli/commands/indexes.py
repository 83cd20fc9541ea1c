"""`leafwise indexes`."""

import click

from leafwise_api.schemas.indexes import Accuracy, Index
from leafwise_cli.install import changing, reading, region_option, run_job
from leafwise_cli.output import json_option, say
from leafwise_cli.replies import print_document, print_list
from leafwise_db.library import indexes, regions
from leafwise_db.paging import EVERYTHING

_SHOWN = 20


@click.group()
def command() -> None:
    """List indexes and their scores, activate one, or roll back."""


@command.command("list")
@click.option("--region", metavar="SLUG")
@json_option
def list_(region: str | None, as_json: bool) -> None:
    """List indexes, newest first."""
    with reading() as tx:
        page = indexes.listing(tx, EVERYTHING, [regions.resolve(tx, region)] if region else None)
        replies = [Index.of(each) for each in page.rows]
    print_list(replies, "id region status specimens species top1 top5 check", as_json)


@command.command()
@region_option
@json_option
def accuracy(region: str | None, as_json: bool) -> None:
    """Show the active index's weakest species and most confused pairs."""
    with reading() as tx:
        index = indexes.require_serving(tx, regions.resolve(tx, region))
        reply = Accuracy.of_index(tx, index)
    if as_json:
        print_document(reply)
        return
    print_list(reply.by_species[:_SHOWN], "species right n top1", title="Weakest species")
    print_list(reply.confused[:_SHOWN], "species mistaken_for count", title="Confused pairs")


@command.command()
@click.argument("index_id", metavar="ID", type=click.IntRange(1, 10**18))
def activate(index_id: int) -> None:
    """Let an index answer, even one that was held back."""
    with changing(id=index_id) as tx:
        indexes.activate(tx, indexes.get(tx, index_id))
    say(f"Index {index_id} is active.")


@command.command()
@region_option
def rollback(region: str | None) -> None:
    """Go back to the index before, and hold the leaves that came after it."""
    with changing(region=region) as tx:
        index = indexes.roll_back(tx, regions.resolve(tx, region))
    say(f"Index {index.id} is active.")


@command.command()
@region_option
@json_option
def study(region: str | None, as_json: bool) -> None:
    """Find which outline features matter in a region, for `leafwise reindex --study`."""
    report = run_job(
        "Studying", lambda tx: indexes.queue_study(tx, regions.resolve(tx, region)), region=region
    )
    if as_json:
        print_document(report)
        return
    print_list(report["classes"], "name importance", title="Feature classes")
    print_list(report["features"][:_SHOWN], "name importance", title="Features")
    print_list(report["collection_bound"], "name collection", title="Fit one collection only")
    click.echo(f"It selects {len(report['selected'])} features: --study {report['study']}")
