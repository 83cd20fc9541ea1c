"""`leafwise reindex`."""

import click

from leafwise.settings import Settings
from leafwise_cli.install import region_option, run_job
from leafwise_cli.output import json_option, say
from leafwise_cli.replies import print_document, print_list, say_index
from leafwise_db.library import indexes, leaf_sets, regions
from leafwise_db.schema.tables import Job
from leafwise_db.state import Transaction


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
    """Extract again what is outdated, refit the index, and swap it in."""
    names = None if features is None else features.replace(",", " ").split()
    if model is not None:
        from leafwise.models.lookup import find_model

        model = find_model(model, Settings()).id

    def queue(tx: Transaction) -> Job:
        region_id = regions.resolve(tx, region)
        return indexes.queue_reindex(
            tx,
            region_id,
            everything=everything,
            features=[] if names == ["all"] else names,
            study=study,
            model=model,
            held_sets=[leaf_sets.named(tx, name, region_id).id for name in held_set],
            held_contributions=held_contributions,
        )

    report = run_job("Re-indexing", queue, region=region, model=model)
    say(f"Extracted {report['extracted']} leaves again, with {report['model']}.")
    say_index(report["index"])
    if as_json:
        print_document(report)
    elif report["skipped"]:
        print_list(report["skipped"], "file reason", title="Skipped")
