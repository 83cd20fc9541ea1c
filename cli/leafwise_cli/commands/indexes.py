"""`leafwise indexes` and `reindex`."""

import click

from leafwise.settings import Settings
from leafwise_api.schemas.indexes import Accuracy, Index, Switch
from leafwise_cli.install import (
    catch_up,
    changing,
    operator,
    reading,
    region_option,
    run_job,
)
from leafwise_cli.output import json_option, print_json, print_list, say, say_batches, say_index
from leafwise_db.jobs import payloads
from leafwise_db.library import activations, indexes, leaf_sets, regions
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
        print_json(reply)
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


def _say_switch(index_id: int | None, switch: Switch | None) -> None:
    say(f"Index {index_id} is active." if index_id else "No index is active now.")
    if switch is not None and switch.moves:
        catch_up()
        say(f"Every region is now on the model {switch.model}.")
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
    _say_switch(index.id if index else None, switch)


@command.command()
@region_option
@json_option
def study(region: str | None, as_json: bool) -> None:
    """Find which outline features matter in a region, for `leafwise reindex --study`."""
    report = run_job("Studying", operations.study, region)
    say(f"Studied {report['n']:,} photos. Left out, with no outline: {report['left_out']:,}.")
    if as_json:
        print_json(report)
        return
    print_list(report["classes"], "name importance", title="Feature classes")
    print_list(report["features"][:_SHOWN], "name importance", title="Features")
    print_list(report["collection_bound"], "name collection", title="Fit one collection only")
    click.echo(f"It selects {len(report['selected'])} features: --study {report['study']}")


@click.command()
@region_option
@click.option("--everything", is_flag=True, help="Extract every photo again, outdated or not.")
@click.option("--features", metavar="A,B", help="Fit on these outline features, or on 'all'.")
@click.option("--study", metavar="JOB", help="Fit on the features that a study selected.")
@click.option("--model", metavar="ID", help="Move to this model: an id, a folder or OWNER/NAME.")
@click.option("--force", is_flag=True, help="Activate the result even if it scores worse.")
@click.option("--held-set", metavar="NAME", multiple=True, help="Check its held leaves again.")
@click.option("--held-contributions", is_flag=True, help="Check held contributions again.")
@json_option
def reindex(
    region: str | None,
    everything: bool,
    features: str | None,
    study: str | None,
    model: str | None,
    force: bool,
    held_set: tuple[str, ...],
    held_contributions: bool,
    as_json: bool,
) -> None:
    """Describe the photos that need it again, and fit a new index."""
    names = None if features is None else features.replace(",", " ").split()
    if model is not None:
        from leafwise.models.lookup import find_model

        found = find_model(model, Settings())
        model = found.id
        if found.licence:
            say(found.licence)

    with reading() as tx:
        held = [leaf_sets.named(tx, name, regions.resolve(tx, region)).id for name in held_set]
    order = payloads.Reindex(
        everything=everything,
        features=[] if names == ["all"] else names,
        model=model,
        force=force,
        held_sets=held,
        held_contributions=held_contributions,
    )
    report = run_job("Re-indexing", operations.reindex, region, order, study)
    say(f"Extracted {report['extracted']} leaves again, with {report['model']}.")
    say_index(report["index"])
    if report["index"]["status"] == "active":
        for index in report.get("regional_indexes", ()):
            say_index(index)
    elif model is not None:
        say("The library's model has not changed. To move anyway, you can also add --force.")
    if as_json:
        print_json(report)
    elif report["skipped"]:
        print_list(report["skipped"], "file reason", title="Skipped")
