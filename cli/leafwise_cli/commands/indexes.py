"""`leafwise indexes`."""

import click

from leafwise_api.schemas.indexes import Accuracy, Index, Switch
from leafwise_cli.install import changing, operator, reading, region_option, run_job
from leafwise_cli.output import json_option, say
from leafwise_cli.replies import print_document, print_list, say_batches
from leafwise_db.library import activations, indexes, regions
from leafwise_db.operations import indexes as operations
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
        page = indexes.listing(tx, EVERYTHING, regions.visible(tx, operator(), region))
        replies = [Index.of(each) for each in page.rows]
    print_list(replies, "id region status made_by specimens species top1 top5 check", as_json)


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
    with changing() as tx:
        index = indexes.get(tx, index_id)
        switch = None if index.active else Switch.to(tx, index.region_id, index_id)
        operations.activate(tx, operator(), index_id)
    _say_switch(index_id, switch)


def _say_switch(index_id: int, switch: Switch | None) -> None:
    say(f"Index {index_id} is active.")
    if switch is None or not (switch.leaving or switch.returning):
        say("The same leaves answer as before.")
        return
    say_batches("Now held", [each.model_dump() for each in switch.leaving])
    say_batches("Now answering", [each.model_dump() for each in switch.returning])


@command.command()
@region_option
def rollback(region: str | None) -> None:
    """Go back to the index that was active before, and hold the leaves that are not its own."""
    with changing() as tx:
        region_id = regions.resolve(tx, region)
        step = activations.previous(tx, region_id)
        switch = Switch.to(tx, region_id, step.index_id) if step else None
        index = operations.roll_back(tx, operator(), region)
    _say_switch(index.id, switch)


@command.command()
@region_option
@json_option
def study(region: str | None, as_json: bool) -> None:
    """Find which outline features matter in a region, for `leafwise reindex --study`."""
    report = run_job("Studying", operations.study, region)
    if as_json:
        print_document(report)
        return
    print_list(report["classes"], "name importance", title="Feature classes")
    print_list(report["features"][:_SHOWN], "name importance", title="Features")
    print_list(report["collection_bound"], "name collection", title="Fit one collection only")
    click.echo(f"It selects {len(report['selected'])} features: --study {report['study']}")
