"""The options of the commands that read a manifest or a checklist."""

import click

from leafwise.leafsets.tables.choices import parse_columns

column_option = click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="FIELD=HEADING",
    callback=lambda context, option, texts: parse_columns(texts),
    help="Read a column that goes unused, as this field. Repeatable.",
)
accept_option = click.option(
    "--accept",
    multiple=True,
    metavar="NAME",
    help="Take this name or genus though it is no known plant's, or '*' for any genus. Repeatable.",
)
