"""`leafwise models`."""

import sys
from collections.abc import Sequence
from contextlib import closing

import click

from leafwise.errors import InputError, UnavailableError
from leafwise.settings import Settings
from leafwise_api.schemas.indexes import Model
from leafwise_cli.install import default_region_option, open_state, reading, run_job
from leafwise_cli.output import json_option, print_json, print_list, print_table, say
from leafwise_db.jobs import payloads
from leafwise_db.library import regions
from leafwise_db.operations import indexes as operations
from leafwise_db.schema.tables import Document


@click.group()
def command() -> None:
    """The models that turn a photo into a descriptor."""


@command.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List the models. `leafwise reindex --model ID` moves the library to one."""
    with closing(open_state(with_library=False)) as state, state.read() as tx:
        print_list(Model.every(tx), "id active about", as_json)


@command.command()
@click.option("--models", metavar="A,B", help="Ids, folders or OWNER/NAME. Default: all listed.")
@default_region_option
@click.option(
    "--photos",
    type=click.IntRange(*payloads.COMPARED_PHOTOS),
    default=payloads.CompareModels.photos,
    show_default=True,
    help="The most photos that each model describes.",
)
@click.option(
    "--download/--no-download",
    default=None,
    help="Whether to fetch missing models. Default: ask; in a script, only with --models.",
)
@json_option
def compare(
    models: str | None, region: str | None, photos: int, download: bool | None, as_json: bool
) -> None:
    """Score models on the library's own held-out plants, and say whether to move."""
    with reading() as tx:
        regions.resolve(tx, region)
        listed = {model.id: model for model in Model.every(tx)}
    named = [name for each in (models or "").split(",") if (name := each.strip())]
    found = dict(map(_looked_up, named)) if named else {id_: _is_absent(id_) for id_ in listed}
    if absent := [id_ for id_, is_absent in found.items() if is_absent]:
        _say_downloads(absent, listed)
        if download is None and sys.stdin.isatty():
            download = click.confirm("Download them?", err=True)
        download = bool(named) if download is None else download
        say("Downloading them." if download else "Leaving them out. --download fetches them.")
    order = payloads.CompareModels(models=list(found), photos=photos, download=bool(download))
    report = run_job("Comparing", operations.compare_models, region, order)
    if as_json:
        print_json([row for row in report["models"] if row["id"] in found])
    else:
        _print_scores(report)
    for row in report["models"]:
        if note := row["problem"] or f"{row['caution']} {row['licence']}".strip():
            say(f"{row['id']}{' was not scored' * bool(row['problem'])}: {note}")
    say(report["advice"])
    for row in report["models"]:
        if row["recommended"] and not row["active"]:
            say(f"To move: leafwise reindex --model {row['id']}")


def _looked_up(name: str) -> tuple[str, bool]:
    """A model's id, and whether it would have to be downloaded."""
    from leafwise.models.lookup import find_model
    from leafwise.models.networks.weights import place_of

    settings = Settings()
    try:
        model = find_model(name, settings, download=False)
    except UnavailableError:  # a repository of the hub
        return name, True
    files = (place_of(each, settings) for each in model.downloads)
    return model.id, settings.weights is None and not all(file.is_file() for file in files)


def _is_absent(listed_id: str) -> bool:
    """The folder of an old index's model may be gone. The job reports that."""
    try:
        return _looked_up(listed_id)[1]
    except InputError:
        return False


def _say_downloads(absent: Sequence[str], listed: dict[str, Model]) -> None:
    say(f"These models are not in {Settings().cache} yet:")
    for id_ in absent:
        known = listed.get(id_)
        facts = (known.about, known.licence, known.caution) if known else ("From Hugging Face.",)
        say(f"  {id_}: {' '.join(filter(None, facts))}")


def _print_scores(report: Document) -> None:
    def cells(row: Document, score: Document) -> list[str]:
        gain = "" if score["gain"] is None else _points(score["gain"], score["gain_error"], "+")
        top1, top5 = _points(score["top1"], score["standard_error"]), f"{100 * score['top5']:.1f}"
        return [row["id"], top1, top5, "(active)" if row["active"] else gain]

    rows = [row for row in report["models"] if row["top1"] is not None]
    headings = ["model", "top-1, %", "top-5, %", "gain"]
    print_table(
        [*headings, "ms a photo", "MB"],
        ([*cells(row, row), f"{row['ms']:,}", f"{row['megabytes']:,}"] for row in rows),
        f"{rows[0]['n']:,} held-out photos, of the library's {report['library_photos']:,}",
    )
    if observed := rows[0]["observations"]:
        lines = (cells(row, row["observations"]) for row in rows)
        print_table(headings, lines, f"{observed['n']:,} confirmed observations")


def _points(share: float, error: float, sign: str = "") -> str:
    return f"{100 * share:{sign}.1f} ± {100 * error:.1f}"
