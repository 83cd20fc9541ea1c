"""What a user says about a table, where the reader's own choices would be wrong."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from leafwise.errors import InputError
from leafwise.leafsets.tables.columns import header_key, listed
from leafwise.names import name_key

ANY_NAME = "*"

# Pairs of a field, which is a header that the reader knows, and the table's own heading for it.
Columns = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Choices:
    species_column: str | None = None
    columns: Columns = ()
    accept: Collection[str] = ()  # names and genera to take, though no list of plants has them

    @property
    def species(self) -> str | None:
        """The heading of the column of species, if the user gave one."""
        mapped = (heading for key, heading in self.columns if header_key(key) == "species")
        return next(mapped, self.species_column)

    def fields(self, header: Sequence[str]) -> dict[int, str]:
        """The field of each column that the user mapped, but for the species."""
        places = {named(header, heading): key for key, heading in self.columns}
        return {at: key for at, key in places.items() if header_key(key) != "species"}

    def renamed(self, header: Sequence[str]) -> list[str]:
        """The header with each mapped column named for its field, which no other then is."""
        fields = self.fields(header)
        taken = set(map(header_key, fields.values()))
        others = (f"{text} as written" if header_key(text) in taken else text for text in header)
        return [fields.get(at, text) for at, text in enumerate(others)]

    def is_header(self, row: Sequence[str]) -> bool:
        """Whether the user mapped columns, and the row has all their headings."""
        keys = set(map(header_key, row))
        return bool(self.columns) and all(header_key(text) in keys for _, text in self.columns)

    def accepts(self, text: str) -> bool:
        return name_key(text) in self._keys

    @cached_property
    def _keys(self) -> frozenset[str]:
        return frozenset(map(name_key, self.accept))


def parse_columns(texts: Iterable[str]) -> list[list[str]]:
    """Read each "FIELD=HEADING"."""
    pairs = [[part.strip() for part in text.split("=", 1)] for text in texts]
    for pair in pairs:
        if len(pair) < 2 or not all(pair):
            raise InputError(
                f"Give a column as FIELD=HEADING, such as 'common_name_de=Baumart', not "
                f"'{'='.join(pair)[:60]}'.",
                "unknown_column",
            )
    return pairs


def named(header: Sequence[str], heading: str) -> int:
    """The column with a heading that the user typed."""
    for same in (str, _spaced, header_key):
        if same(heading) and same(heading) in (keys := list(map(same, header))):
            return keys.index(same(heading))
    raise InputError(
        f"No column is named '{heading}'. The columns are: {listed(header)}.", "unknown_column"
    )


def _spaced(text: str) -> str:
    return " ".join(text.casefold().split())
