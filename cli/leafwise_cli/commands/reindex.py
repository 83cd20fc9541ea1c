"""`leafwise reindex`."""

import click

from leafwise.settings import Settings
from leafwise_cli.install import reading, region_option, run_job
from leafwise_cli.output import json_option, say
from leafwise_cli.replies import print_document, print_list, say_index
from leafwise_db.library import leaf_sets, regions
from leafwise_db.operations import indexes as operations


@click.command()
@region_option
@click.option("--everything", is_flag=True, help="Extract every photo again, outdated or not.")
@click.option("--features", metavar="A,B", help="Fit on these outline features, or on 'all'.")
@click.option("--study", metavar="JOB", help="Fit on the features that a study selected.")
@click.option("--model", metavar="ID", help="Move to this model: an id, a folder or OWNER/NAME.")
@click.option("--held-set", metavar="NAME", multiple=True, help="Check its held leaves again.")
@click.option("--held-contributions", is_flag=True, help="Check held contributions again.")
@json_option
def command(
    region: str | None,
    everything: bool,
    features: str | None,
    study: str | None,
    model: str | None,
    held_set: tuple[str, ...],
    held_contributions: bool,
    as_json: bool,
) -> None:
    """Describe the photos that need it again, and fit a new index."""
    names = None if features is None else features.replace(",", " ").split()
    if model is not None:
        from leafwise.models.lookup import find_model

        model = find_model(model, Settings()).id

    with reading() as tx:
        held = [leaf_sets.named(tx, name, regions.resolve(tx, region)).id for name in held_set]
    chosen = [] if names == ["all"] else names
    order = operations.ReindexOrder(everything, chosen, study, model, held, held_contributions)
    report = run_job("Re-indexing", operations.reindex, region, order)
    say(f"Extracted {report['extracted']} leaves again, with {report['model']}.")
    say_index(report["index"])
    if as_json:
        print_document(report)
    elif report["skipped"]:
        print_list(report["skipped"], "file reason", title="Skipped")
