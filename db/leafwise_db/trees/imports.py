"""What the rows of a file do to a region's trees."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from sqlalchemy import insert, select, update

from leafwise.names import name_or_none, split_cultivar, with_cultivar
from leafwise.registers.records import MAX_TEXT, Remark, Row, TreeName
from leafwise_db.library import species, species_facts
from leafwise_db.schema.tables import Document, Tree, TreeChange
from leafwise_db.state import Transaction
from leafwise_db.trees import records

Change = Literal["created", "updated", "unchanged"]
RemarkKind = Literal["skipped", "warnings", "conflicts", "changes"]

MAX_REMARKS = 1000  # of each kind
UNKNOWN_NAME = "register_name"  # the heading under which a name is kept that is no species'

_NEW: Document = {
    **dict.fromkeys(("species_id", "lat", "lon", "girth_cm", "height_m", "planted")),
    **{"cultivar": "", "condition": "", "state": "standing"},
}
_WRITTEN = ("id", "extra", "from_visits", *_NEW)
# By what a report calls them, the facts that change together.
_GROUPS = {
    "name": ("species_id", "cultivar"),
    "place": ("lat", "lon"),
    **{name: (name,) for name in records.MEASURED},
}
# A centimetre of latitude. A file that has been through a GIS comes back with other last digits.
_SAME_WITHIN = 1e-7


@dataclass
class Outcome:
    regions: list[str | None] = field(default_factory=list)  # None is the global library
    counts: Counter[Change | RemarkKind] = field(default_factory=Counter)
    remarks: dict[RemarkKind, list[Remark]] = field(default_factory=lambda: defaultdict(list))
    columns: list[tuple[str, str]] = field(default_factory=list)
    crs: str | None = None
    notes: list[str] = field(default_factory=list)
    new_species: list[str] = field(default_factory=list)
    preview: list[Document] = field(default_factory=list)
    bbox: tuple[float, float, float, float] | None = None
    job: str | None = None  # after which its species answer by name

    def remark(self, kind: RemarkKind, remark: Remark) -> None:
        self.counts[kind] += 1
        if self.counts[kind] <= MAX_REMARKS:
            self.remarks[kind].append(remark)

    def extend_bbox(self, lon: float, lat: float) -> None:
        west, south, east, north = self.bbox or (lon, lat, lon, lat)
        self.bbox = min(west, lon), min(south, lat), max(east, lon), max(north, lat)


@dataclass(frozen=True)
class Named:
    species_id: int | None = None
    cultivar: str = ""
    scientific_name: str = ""  # without the cultivar


def find_species(tx: Transaction, names: Collection[TreeName]) -> dict[TreeName, Named]:
    """A scientific name may make a species. Any other text must be a name that one has."""
    parts = {name: split_cultivar(name.scientific) for name in names if name.scientific}
    species.prefer_labels(tx, sorted({base for base, _ in parts.values()}))
    by_base = {base: species.ensure(tx, base) for base in dict(parts.values())}
    found = {TreeName(""): Named()}
    for name in names:
        if name.scientific:
            known, cultivar = by_base.get(parts[name][0]), parts[name][1]
        elif name_or_none(name.written):
            base, cultivar = split_cultivar(name.written)
            known = species.by_name(tx, base) or species.by_common_name(tx, base)
        else:
            continue
        if known:
            found[name] = Named(known.id, cultivar[:MAX_TEXT], known.scientific_name)
    return found


def add_common_names(
    tx: Transaction, named: dict[TreeName, Named], given: dict[TreeName, list[tuple[str, str]]]
) -> None:
    """Only in a language in which a species has none. A cultivar's name is not its species'."""
    for name, common_names in given.items():
        if common_names and (species_id := named[name].species_id) and not named[name].cultivar:
            known = species.get(tx, species_id)
            first = {lang: [text[:MAX_TEXT]] for lang, text in reversed(common_names)}
            lacking = {lang: first[lang] for lang in first.keys() - known.common_names.keys()}
            species_facts.absorb(known, species_facts.Facts(common_names=lacking), overrule=False)


@dataclass
class Importer:
    named: dict[TreeName, Named]
    outcome: Outcome
    overwrite: bool
    preview_step: int  # every so many trees are shown; 0 for none
    _names: dict[int | None, str] = field(init=False)  # of species, some of which a dry run lacks

    def __post_init__(self) -> None:
        self._names = {each.species_id: each.scientific_name for each in self.named.values()}

    def compare(
        self, tx: Transaction, region_id: int, rows: Sequence[Row]
    ) -> tuple[list[Document], list[Document]]:
        """The trees to add and those to change, as `write` takes them."""
        numbered = (Tree.region_id == region_id, Tree.tree_id.in_([r.tree_id for r in rows]))
        columns = (getattr(Tree, name) for name in ("tree_id", *_WRITTEN))
        trees = {tree.tree_id: tree for tree in tx.execute(select(*columns).where(*numbered))}
        histories = defaultdict(list)
        changes = select(TreeChange).join(Tree).where(*numbered)
        for change in tx.scalars(changes.order_by(TreeChange.day, TreeChange.id)):
            histories[change.tree].append(change)
        added, changed = [], []
        for row in rows:
            tree = trees.get(row.tree_id)
            if tree is None and row.is_vacant:
                self._remark("skipped", row, "It is a site with no tree.")
                continue
            facts, kept = self._said(tx, row, tree)
            if tree is None:
                facts = _NEW | facts | {"stays_sensitive": row.is_sensitive}
                own = {"region_id": region_id, "tree_id": row.tree_id}
                added.append(facts | own | {"extra": _merged({}, kept)})
                self._count(tx, "created", row, facts)
                continue
            before = tree._asdict()
            after = before | self._new_facts(tx, row, facts, before, histories.get(tree.id, []))
            if (
                after["species_id"] != tree.species_id
                and "state" not in facts
                and tree.state == "gone"
            ):
                reason = "It has a new name, but stays gone until a column `state` says `standing`."
                self._remark("warnings", row, reason)
            extra = _merged(tree.extra, kept)
            if differing := _filled(extra).items() ^ _filled(tree.extra).items():
                after["extra"] = extra
                headings = ", ".join(sorted({f"'{heading}'" for heading, _ in differing}))
                self._remark("changes", row, f"It changes in {headings}.")
            if after != before or tree.from_visits:
                changed.append({name: after[name] for name in _WRITTEN} | {"from_visits": False})
            self._count(tx, "unchanged" if after == before else "updated", row, after)
        return added, changed

    def _remark(self, kind: RemarkKind, row: Row, reason: str) -> None:
        self.outcome.remark(kind, Remark(row.line, row.tree_id, reason))

    def _count(self, tx: Transaction, change: Change, row: Row, facts: Document) -> None:
        self.outcome.counts[change] += 1
        if facts["lat"] is None:
            return
        self.outcome.extend_bbox(facts["lon"], facts["lat"])
        if self.preview_step and (self.outcome.counts[change] - 1) % self.preview_step == 0:
            shown = {"tree_id": row.tree_id, "scientific_name": self._name(tx, facts) or None}
            self.outcome.preview.append(facts | shown | {"change": change})

    def _said(self, tx: Transaction, row: Row, tree: Any) -> tuple[Document, dict[str, str | None]]:
        """The row's facts with its species, and its other cells."""
        if row.name is None or (tree and row.name.written == self._name(tx, tree._asdict())):
            return row.facts, row.kept
        if named := self.named.get(row.name):
            name = {"species_id": named.species_id, "cultivar": named.cultivar}
            return row.facts | name, row.kept | ({UNKNOWN_NAME: None} if named.species_id else {})
        self._remark("warnings", row, f"Its name was not used: {row.name.doubt}")
        return row.facts, row.kept | {UNKNOWN_NAME: row.name.written}

    def _name(self, tx: Transaction, facts: Document) -> str:
        if (species_id := facts["species_id"]) is None:
            return ""
        if species_id not in self._names:
            self._names[species_id] = species.get(tx, species_id).scientific_name
        return with_cultivar(self._names[species_id], facts["cultivar"])

    def _new_facts(
        self,
        tx: Transaction,
        row: Row,
        said: Document,
        before: Document,
        history: Sequence[TreeChange],
    ) -> Document:
        new: Document = {}
        for title, names in _GROUPS.items():
            if names[0] not in said or _is_same(names, said, before):
                continue
            old, given = (self._shown(tx, names, facts) for facts in (before, said))
            past = [each for each in history if names[0] in each.facts]
            last = next(filter(_is_confirmed, reversed(past)), None)
            if last and not self.overwrite and _is_older(tx, row, names, said, past):
                reason = f"Its {title} stays {old} after {_occasion(last)}, not {given}."
                self._remark("conflicts", row, reason)
                continue
            new |= {name: said[name] for name in names}
            self._remark("changes", row, f"Its {title} changes from {old} to {given}.")
            is_unseen = last and (row.last_change or 0) < last.id
            if last and is_unseen and _is_same(names, _as_of(tx, last), before):
                reason = f"Its {title}, {given}, replaces {old} from {_occasion(last)}."
                self._remark("warnings", row, reason)
        return new

    def _shown(self, tx: Transaction, names: Sequence[str], facts: Document) -> str:
        if facts[names[0]] in (None, ""):
            return "empty"
        if names[0] == "species_id":
            return self._name(tx, facts)
        values = (facts[name] for name in names)
        return ", ".join(
            f"{each:.10g}" if isinstance(each, float) else str(each) for each in values
        )


def _is_same(names: Sequence[str], one: Document, other: Document) -> bool:
    for name in names:
        first, second = one.get(name), other.get(name)
        are_numbers = isinstance(first, float) and isinstance(second, float)
        if first != second and not (are_numbers and abs(one[name] - other[name]) < _SAME_WITHIN):
            return False
    return True


def _is_confirmed(change: TreeChange) -> bool:
    """Whether it is a visit or a correction, and not what a file said."""
    return change.is_visit or change.corrected_at is not None


def _occasion(change: TreeChange) -> str:
    if change.corrected_at:
        return f"the correction of {change.corrected_at:%Y-%m-%d}"
    return f"the visit of {change.day}"


def _as_of(tx: Transaction, change: TreeChange) -> Document:
    """Its facts, with the species that theirs has been merged into."""
    species_id = change.facts.get("species_id")
    return change.facts | ({"species_id": species.get(tx, species_id).id} if species_id else {})


def _is_older(
    tx: Transaction, row: Row, names: Sequence[str], said: Document, past: Sequence[TreeChange]
) -> bool:
    """Whether the file was made before a visit or a correction that gave this fact.

    An export says which of them it has seen. Any other file shows its age by an empty cell, or by
    a value that the tree had before.
    """
    confirmed = list(filter(_is_confirmed, past))
    if row.last_change is not None:
        return any(each.id > row.last_change for each in confirmed)
    earlier = past[: past.index(confirmed[-1])]
    return not _is_same(names, said, _as_of(tx, confirmed[-1])) and (
        said[names[0]] in (None, "")
        or any(_is_same(names, said, _as_of(tx, each)) for each in earlier)
    )


def _merged(extra: Document, kept: dict[str, str | None]) -> Document:
    """A heading keeps the case in which it came first."""
    known = {heading.casefold(): heading for heading in extra}
    renamed = (
        {known.get(key.casefold(), key): text for key, text in kept.items()} if known else kept
    )
    return {heading: text for heading, text in (extra | renamed).items() if text is not None}


def _filled(extra: Document) -> Document:
    return {heading: text for heading, text in extra.items() if text}


def write(tx: Transaction, added: list[Document], changed: list[Document]) -> None:
    if added:
        tx.execute(insert(Tree).execution_options(render_nulls=True), added)
    if changed:
        tx.execute(update(Tree), changed)
