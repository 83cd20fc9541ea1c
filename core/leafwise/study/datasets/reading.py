"""Reads a table from whatever a user names: ARFF, a sheet, or photos of leaves."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from leafwise.arrays import Progress
from leafwise.errors import InputError
from leafwise.formats import charsets
from leafwise.formats.tabular import read_sheet
from leafwise.study.datasets.arff import read_arff
from leafwise.study.datasets.sheet import read_cells
from leafwise.study.datasets.table import Table, TableError, feature_class, find_column

ARCHIVES = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
_ARFF = re.compile(rb"(?im)^(\xef\xbb\xbf)?\s*@(relation|attribute)\s")


def read_table(
    path: Path | str,
    *,
    target: str | None = None,
    ignore: Sequence[str] = (),
    nominal: Sequence[str] = (),
    decimal: str | None = None,
    group: str | None = None,
    progress: Progress | None = None,
) -> Table:
    """Read ARFF, CSV, TSV or XLSX, or compute the features of a folder or archive of photos.

    `target` names the class column. In a sheet, `nominal` names columns whose numbers are only
    codes, and `decimal` is "." or "," where the numbers themselves leave that open. Of photos,
    `group` names a manifest column whose equal values mark shots of one leaf or plant.
    """
    path = Path(path)
    if holds_photos(path):
        if target or nominal or decimal:
            raise TableError("Photos have no columns: leave out --class, --nominal and --decimal.")
        from leafwise.evaluation.paper_features import feature_table

        leaves = feature_table(path, group=group, progress=progress)
        table = Table.of_numbers(leaves.values, leaves.names, leaves.species, leaves.groups)
        notes = [f"Left out {skipped.file}: {skipped.reason}" for skipped in leaves.skipped]
        return without(replace(table, notes=notes), ignore)
    if group is not None:
        raise TableError("Only a folder or an archive of photos can be grouped.")
    try:
        with path.open("rb") as file:
            is_arff = path.suffix.lower() == ".arff" or _ARFF.search(file.read(65536))
        if is_arff and (nominal or decimal):
            raise TableError("ARFF declares its own types: leave out --nominal and --decimal.")
        if is_arff:
            return _read_arff_file(path, target, ignore)
        return read_cells(read_sheet(path), target, ignore, nominal, decimal)
    except OSError as error:
        raise TableError(f"Cannot read {path}: {error.strerror}.", "unreadable_table") from error
    except InputError as error:
        raise TableError(f"{path.name}: {error}", error.code) from error


def holds_photos(path: Path) -> bool:
    return path.is_dir() or path.name.lower().endswith(ARCHIVES)


def without(table: Table, ignore: Sequence[str]) -> Table:
    """Leave out features of leaves, named singly or by their class."""
    classes = [feature_class(name) for name in table.names]
    single = {find_column(table.names, name) for name in ignore if name not in classes}
    kept = [c for c, kind in enumerate(classes) if kind not in ignore and c not in single]
    if not kept:
        raise TableError("Every feature is ignored. Keep at least one.")
    return table.columns(kept) if ignore else table


def _read_arff_file(path: Path, target: str | None, ignore: Sequence[str]) -> Table:
    with path.open("rb") as stream, charsets.open_text(stream) as text:
        try:
            table = read_arff((line.strip("\ufeff\x1a") for line in text), target, ignore)
        except UnicodeDecodeError as error:
            raise charsets.mixed(error) from error
        return replace(table, notes=[*charsets.assumed(text.encoding), *table.notes])
