"""Which column of a table names the species, and which of its cells are names.

The column is chosen by what it holds. Where most of it is scientific names, a cell that is none
is reported. Any other column holds labels, such as common names or codes, taken as written.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import fmean

from leafwise.errors import InputError
from leafwise.leafsets import labels
from leafwise.leafsets.columns import LABEL, NameColumns, find_columns, header_key

SAMPLE_ROWS = 200

_Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class SpeciesColumn:
    columns: NameColumns
    scientific: bool
    numbered: bool  # so that "0" is a class, and not a spreadsheet's empty cell
    note: str

    def read(self, row: Sequence[str], genus: str = "") -> tuple[str, str]:
        """A row's name, and any common name in the same cell. Raises `InputError` for no name.

        `genus` is what an initial stands for.
        """
        written = self.columns.read(row)
        name, common = labels.split_label(labels.in_full(written, genus))
        if not name:
            raise InputError("The row gives no species.")
        if labels.is_placeholder(name) or (name == "0" and not self.numbered):
            raise InputError(f"The row gives no species, only '{name[:60]}'.")
        if self.scientific and labels.is_family(name):
            raise InputError(f"'{name[:60]}' is a family, not a species.")
        if self.scientific and not labels.is_scientific(name):
            raise InputError(
                f"'{name[:60]}' is not a scientific name, as the others in its column are. "
                "Write it in full, or give it a table of its own."
            )
        return name, common


def choose_species_column(
    header: Sequence[str], rows: _Rows, wanted: str | None = None, others: Collection[int] = ()
) -> SpeciesColumn | None:
    """Choose by a sample of rows, unless the user has. `others` hold something else."""
    free = ["" if at in others else text for at, text in enumerate(header)]
    headed = NameColumns.find(free)
    if wanted is None:
        columns = _by_content(free, rows, headed, others)
    else:
        at = _named(header, wanted)
        columns = headed if headed and at in headed.used else NameColumns(at)
    if columns is None:
        return None
    names = _names(columns, rows)
    titles = " and ".join(_title(header, at) for at in sorted(columns.used))
    note = f"The species were read from the column {titles}."
    numbered = any(name.isdecimal() and name != "0" for name in names) or set(names) == {"0"}
    return SpeciesColumn(columns, _latinity(columns, rows) > labels.MAYBE, numbered, note)


def names_column(header: Sequence[str], wanted: str | None) -> bool:
    """Whether a row has the header that the user gave, or else one that is usual for species."""
    if wanted is None:
        return NameColumns.find(header) is not None
    return header_key(wanted) in map(header_key, header)


def listed(header: Sequence[str]) -> str:
    return ", ".join(text[:30] for text in header[:20]) + (", …" if len(header) > 20 else "")


def _by_content(
    header: Sequence[str], rows: _Rows, headed: NameColumns | None, others: Collection[int]
) -> NameColumns | None:
    if headed and _latinity(headed, rows) > labels.MAYBE:
        return headed
    labelling = find_columns(header, LABEL)
    enough = labels.LIKELY if headed else labels.MAYBE
    latin = [
        at
        for at in range(len(header))
        if at not in others
        and _latinity(NameColumns(at), rows) > enough
        and 2 * len(_names(NameColumns(at), rows)) > len(_names(headed, rows) if headed else [])
    ]
    latin = [at for at in labelling if at in latin][:1] or latin
    if len(latin) > 1:
        first, second = (_title(header, at) for at in latin[:2])
        raise InputError(
            f"Either {first} or {second} could be the column of species. Name one.",
            "ambiguous_column",
        )
    if latin:
        return NameColumns(latin[0])
    # Of labels, words say more than numbers.
    candidates = [headed, *map(NameColumns, labelling)] if headed else []
    worded = (one for one in candidates if not all(map(str.isdecimal, _names(one, rows))))
    return next(worded, headed)


def _names(columns: NameColumns, rows: _Rows) -> list[str]:
    names = (labels.split_label(columns.read(row))[0] for row in rows)
    return [name for name in names if not labels.is_placeholder(name)]


def _latinity(columns: NameColumns, rows: _Rows) -> float:
    names = [name for name in _names(columns, rows) if name != "0" and not labels.is_family(name)]
    return round(fmean(map(labels.latinity, names)), 6) if names else 0


def _named(header: Sequence[str], wanted: str) -> int:
    for same in (str, header_key):
        if same(wanted) and same(wanted) in (keys := list(map(same, header))):
            return keys.index(same(wanted))
    raise InputError(
        f"No column is named '{wanted}'. The columns are: {listed(header)}.", "unknown_column"
    )


def _title(header: Sequence[str], at: int) -> str:
    return f"'{header[at]}'" if header[at] else f"number {at + 1}"
