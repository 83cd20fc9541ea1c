"""Trees as the rows of a file, read a page at a time."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from sqlalchemy import Row, func, select

from leafwise.formats import point_files
from leafwise.names import with_cultivar
from leafwise.registers import writing
from leafwise.registers.records import EXPORTED
from leafwise_db.library import species
from leafwise_db.observations import sensitive
from leafwise_db.schema.tables import GLOBAL, Region, Tree, TreeChange
from leafwise_db.state import State, Transaction
from leafwise_db.trees import records, search

_PAGE = 2000
_AS_STORED = ("tree_id", *records.MEASURED, "last_visit", "photo_check", "last_change")
_LAST_CHANGE = (
    select(func.coalesce(func.max(TreeChange.id), 0))
    .where(TreeChange.tree == Tree.id, TreeChange.is_visit | TreeChange.corrected_at.is_not(None))
    .scalar_subquery()
    .label("last_change")
)


class Export:
    """Unless it is `exact`, a sensitive tree has no place, nor any kept column such as a street."""

    def __init__(self, state: State, wanted: search.Filter, lang: str, *, exact: bool) -> None:
        self._state, self._lang, self._exact = state, lang, exact
        with state.read() as tx:
            self._where = wanted.conditions(tx)
        self.trees = self.withheld = 0  # complete once the file has been read

    def encode(self, format_: writing.Format) -> Iterator[bytes]:
        # Files may have spelt one heading in two ways, which a GeoPackage cannot tell apart.
        headings: dict[str, str] = {}
        for _, page in self._pages(Tree.extra):
            for heading in dict.fromkeys(heading for tree in page for heading in tree.extra):
                headings.setdefault(heading.casefold(), heading)
        columns = EXPORTED | dict.fromkeys(headings.values(), str)
        return writing.encode(format_, columns, self._rows(headings))

    def _pages(self, *columns: Any) -> Iterator[tuple[Transaction, Sequence[Row[Any]]]]:
        """Each in a transaction of its own, so that a slow download holds no connection."""
        with self._state.read() as tx:
            ids = tx.scalars(select(Tree.id).where(*self._where).order_by(Tree.id)).all()
        for start in range(0, len(ids), _PAGE):
            own = select(*columns).where(Tree.id.in_(ids[start : start + _PAGE]))
            with self._state.read() as tx:
                yield tx, tx.execute(own.order_by(Tree.id)).all()

    def _rows(self, headings: dict[str, str]) -> Iterator[point_files.Row]:
        pages = self._pages(*Tree.__table__.columns, _LAST_CHANGE)
        for tx, page in pages:
            rows = self._of_page(tx, page, headings)
            tx.close()
            yield from rows

    def _of_page(
        self, tx: Transaction, page: Sequence[Row[Any]], headings: dict[str, str]
    ) -> list[point_files.Row]:
        @cache
        def names(species_id: int | None) -> tuple[str | None, str | None]:
            if species_id is None:
                return None, None
            found = species.get(tx, species_id)
            return found.scientific_name, next(iter(species.names_in(found, self._lang)), None)

        species.hold(tx, {tree.species_id for tree in page})
        slugs = dict(tx.execute(select(Region.id, Region.slug)).all()) | {GLOBAL: "global"}
        lists, rows = sensitive.Lists(tx), list[point_files.Row]()
        for tree in page:
            name, common_name = names(tree.species_id)
            row = {
                **{each: getattr(tree, each) for each in _AS_STORED},
                "scientific_name": name and with_cultivar(name, tree.cultivar),
                "common_name": common_name,
                "answer_name": names(tree.answer_species_id)[0],
                "answer_score": tree.answer_score and round(tree.answer_score, 3),
                "region": slugs.get(tree.region_id),
                "sensitive": lists.hides_tree(tree),
            }
            if self._exact or not row["sensitive"]:
                row |= {headings.get(key.casefold(), key): text for key, text in tree.extra.items()}
                row |= {"latitude": tree.lat, "longitude": tree.lon}
            else:
                self.withheld += 1
            rows.append(row)
        self.trees += len(rows)
        return rows
