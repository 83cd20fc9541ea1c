"""Writes features as ARFF or CSV, for Weka, R or a spreadsheet."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TextIO

import numpy as np

from leafwise.arrays import Floats
from leafwise.errors import InputError
from leafwise.formats.tabular import write_csv
from leafwise.study.datasets.table import Table

FORMATS = ("arff", "csv")
_ESCAPES = str.maketrans(
    {"\\": "\\\\", "'": "\\'", "%": "\\%", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
)


def write_table(
    target: Path | str | TextIO,
    values: Floats,
    names: Sequence[str],
    species: Sequence[str],
    format: str,
) -> None:
    """Write a row for each leaf to a path or a text stream. The last column is `species`."""
    export_table(target, Table.of_numbers(values, names, species), format)


def export_table(target: Path | str | TextIO, table: Table, format: str) -> None:
    if format not in FORMATS:
        raise InputError(f"The format must be arff or csv, not {format!r}.", "invalid_format")
    heading = table.target
    while heading in table.names:
        heading += "_"
    if isinstance(target, Path | str):
        with Path(target).open("w", encoding="utf-8", newline="") as stream:
            export_table(stream, table, format)
    elif format == "csv":
        write_csv(target, [*table.names, heading], _rows(table))
    else:
        target.write("@relation leafwise\n\n")
        columns = zip([*table.names, heading], [*table.nominal, table.classes], strict=True)
        for name, values in columns:
            kind = f"{{{','.join(map(_arff, values))}}}" if values else "numeric"
            target.write(f"@attribute {_arff(name)} {kind}\n")
        target.write("\n@data\n")
        target.writelines(",".join(map(_arff, row)) + "\n" for row in _rows(table))


def _rows(table: Table) -> Iterator[list[float | str | None]]:
    worded = np.flatnonzero(table.levels).tolist()
    for numbers, label in zip(table.values, table.labels, strict=True):
        row = [number if math.isfinite(number) else None for number in numbers.tolist()]
        for column in worded:
            if row[column] is not None:
                row[column] = table.nominal[column][int(numbers[column])]
        yield [*row, table.classes[label]]


def _arff(cell: float | str | None) -> str:
    if cell is None:
        return "?"
    return f"'{cell.translate(_ESCAPES)}'" if isinstance(cell, str) else repr(cell)
