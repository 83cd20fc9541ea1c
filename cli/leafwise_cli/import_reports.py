"""What `import` and `gather` share: the choice of licences, and how a report is told."""

import click

from leafwise_cli.output import say
from leafwise_cli.replies import print_list, say_index
from leafwise_db.schema.tables import Document

licences_option = click.option(
    "--licences",
    "--licenses",
    metavar="LIST",
    help="To take photos under. Others, such as CC-BY-NC, add to the default CC0,CC-BY,CC-BY-SA; "
    "a list with any of those three stands alone.",
)

_TABLES = {
    "skipped": ("Skipped", "file reason"),
    "left_out": ("Rows left out", "rows reason"),
    "several_leaves": ("Photos with several leaves", "file leaves"),
    "mapped_names": ("Names filed under another", "name species by"),
    "near_misses": ("New names that may be misspelt", "name similar"),
}


def say_notes(report: Document) -> None:
    for note in report["notes"]:
        say(note)
    say_index(report.get("index"))
    if count := report.get("suspects"):
        say(f"The library contradicts {count} of the new photos. See: leafwise specimens audit")


def print_findings(report: Document) -> None:
    for key, (title, fields) in _TABLES.items():
        if report.get(key):
            print_list(report[key], fields, title=title)


def require_photos(report: Document) -> None:
    if not (report["imported"] or report.get("would_import") or report["already_there"]):
        reasons = [each["reason"] for each in report.get("left_out") or report["skipped"]]
        cause = reasons[0] if reasons else "No photo was found."
        raise click.ClickException(f"Nothing could be imported. {cause}")
