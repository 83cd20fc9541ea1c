"""Species and their names. An id survives renames and merges."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from sqlalchemy import Select, delete, exists, false, or_, select, update

from leafwise import names
from leafwise.errors import ConflictError, InputError, NotFoundError
from leafwise.leafsets import Taxon
from leafwise.names import Name, looks_latin, parse_name
from leafwise_db.library import name_vectors, revisions, species_counts, species_facts
from leafwise_db.library.species_facts import FALLBACK_LANGUAGE as FALLBACK_LANGUAGE
from leafwise_db.library.species_facts import Facts, index_names, searchable
from leafwise_db.library.species_facts import names_in as names_in
from leafwise_db.schema.tables import (
    Contribution,
    Document,
    Observation,
    RegionSpecies,
    SensitiveSpecies,
    Species,
    SpeciesName,
    Specimen,
    StarterSpecies,
    Suspect,
    Tree,
)
from leafwise_db.state import Transaction

if TYPE_CHECKING:
    from leafwise.sources.inaturalist.facts import SpeciesFacts

_NEAR_MISSES = 5
_HELD = "held species"
_FOLLOW_A_MERGE = (
    Species.merged_into_id,
    SpeciesName.species_id,
    Suspect.species_id,
    Suspect.looks_like_id,
    Contribution.species_id,
    Observation.given_species_id,
    Observation.confirmed_species_id,
    Tree.species_id,
    Tree.answer_species_id,
)
# A species is the library's own if it has leaves, is on a list or in a register, or was confirmed.
_IS_OWN = or_(
    Species.listed,
    exists().where(Specimen.species_id == Species.id, Specimen.stage == "filed"),
    Species.id.in_(select(RegionSpecies.species_id)),
    exists().where(Observation.confirmed_species_id == Species.id),
    exists().where(Tree.species_id == Species.id),
)
IN_STARTER = Species.id.in_(select(StarterSpecies.species_id))


def get(tx: Transaction, species_id: int) -> Species:
    species: Species | None = tx.info.get(_HELD, {}).get(species_id) or tx.get(Species, species_id)
    if species is None:
        raise NotFoundError(
            f"There is no species {species_id}. Search the list of species.", "unknown_species"
        )
    return get(tx, species.merged_into_id) if species.merged_into_id else species


def hold(tx: Transaction, ids: Collection[int | None]) -> None:
    """Read these in one query, and keep them for `get` while the transaction lasts."""
    held = tx.info.setdefault(_HELD, {})
    if lacking := set(filter(None, ids)) - held.keys():
        held |= {it.id: it for it in tx.scalars(select(Species).where(Species.id.in_(lacking)))}


def by_name(tx: Transaction, name: str) -> Species | None:
    """The species with this scientific name or synonym, however it is spelt."""
    named = select(Species).join(SpeciesName).where(SpeciesName.key == parse_name(name).key)
    return tx.scalar(named)


def _mentioning(text: str) -> Select[Species]:
    return select(Species).where(species_facts.mentions(text), Species.merged_into_id.is_(None))


def by_common_name(tx: Transaction, name: str) -> Species | None:
    """The species of this common name, in any language, if only one has it.

    The starter's species count only where none of the library's own has the name.
    """
    candidates, called_so = tx.scalars(_mentioning(name)).all(), list[Species]()
    for spelt in (searchable, species_facts.run_together):
        called_so = called_so or [
            species
            for species in candidates
            if spelt(name) in map(spelt, species_facts.all_common_names(species))
        ]
    if len(called_so) > 1:
        called_so = list(set(called_so) - _starter_only(tx, called_so))
    return called_so[0] if len(called_so) == 1 else None


def by_label(tx: Transaction, label: str) -> Species | None:
    """The species that a file's label means. A binomial or a genus is never a common name there."""
    if species := by_name(tx, label):
        return species
    parsed = parse_name(label)
    if parsed.rank == "genus":
        is_scientific = bool(tx.scalar(select(Species.id).filter_by(genus=parsed.genus).limit(1)))
    else:
        is_scientific = looks_latin(parsed)
    return None if is_scientific else by_common_name(tx, label)


def find(tx: Transaction, reference: int | str) -> Species | None:
    """The species that a person means by an id, a name, or a common name that only one has."""
    if isinstance(reference, int) or (reference.isdecimal() and len(reference) <= 18):
        return get(tx, int(reference))
    return by_name(tx, reference) or by_common_name(tx, reference)


def find_in_use(tx: Transaction, reference: int | str) -> Species | None:
    """As `find`, but not one that a removed set or an undone review has left behind."""
    found = find(tx, reference)
    return found and tx.scalar(_in_use(select(Species).filter_by(id=found.id)))


def require(tx: Transaction, reference: int | str) -> Species:
    species = find(tx, reference)
    if species is None:
        raise NotFoundError(
            f"There is no species {reference!r}. Search the list of species.", "unknown_species"
        )
    return species


def near_misses(tx: Transaction, name: str) -> list[Species]:
    """The species in use that a new name may be a slip for, or a part of a name of."""
    # A slip or two leaves one of the ends of a word as it was.
    ends = {end for word in searchable(name).split()[:3] for end in (word[:4], word[-4:])}
    sharing = or_(false(), *(Species.search_text.contains(end, autoescape=True) for end in ends))
    known = _in_use(select(Species).where(sharing)).with_only_columns(Species.scientific_name)
    spelt_alike = [by_name(tx, each) for each in names.near_misses(name, tx.scalars(known).all())]
    holding = _in_use(_mentioning(name)).order_by(Species.scientific_name).limit(_NEAR_MISSES)
    found = dict.fromkeys([*filter(None, spelt_alike), *tx.scalars(holding)])
    return list(found)[:_NEAR_MISSES]


def _blank(name: Name) -> Species:
    texts = ("family", "names_source", "description", "description_source", "link")
    species = Species(
        scientific_name=name.scientific,
        genus=name.genus,
        authorship=name.authorship,
        synonyms=[],
        common_names={},
        outside_ids={},
        typed=[],
        former_names=[],
        listed=False,
        **dict.fromkeys(texts, ""),
    )
    index_names(species)
    return species


def _is_called(species: Species, name: Name) -> bool:
    return parse_name(species.scientific_name).key == name.key


def _names_changed(tx: Transaction) -> None:
    """Every change that adds a species, or may alter what one is called, comes through here."""
    if not tx.info.get(__name__):
        tx.info[__name__] = True
        revisions.advance_names(tx)
        name_vectors.request(tx)


def ensure(tx: Transaction, name: str) -> Species:
    """The species of this label, created if it is new. The caller holds the library's lock."""
    parsed = parse_name(name)
    species = by_label(tx, name)
    if species is None:
        _names_changed(tx)
        species = _blank(parsed)
        tx.add(species)
        tx.flush()
        tx.add(SpeciesName(key=parsed.key, species_id=species.id))
    elif _is_called(species, parsed):
        species.authorship = species.authorship or parsed.authorship
    return species


def require_a_name(text: str) -> None:
    if not any(map(str.isalnum, text)):
        raise InputError(f"{text!r} is not a name: it has no letter or digit.", "invalid_name")


def find_or_create(tx: Transaction, reference: int | str, new: bool | None = None) -> Species:
    """`new` says whether a person has chosen to add a species. Unsaid, any real name may be new."""
    revisions.lock(tx)
    by_name_alone = new is False and isinstance(reference, str)
    if species := (find_in_use if by_name_alone else find)(tx, reference):
        return species
    name = str(reference)
    require_a_name(name)
    if new is False:
        near = " or ".join(each.scientific_name for each in near_misses(tx, name))
        raise ConflictError(
            f"There is no species {name!r}. {f'Did you mean {near}? ' if near else ''}"
            "Choose one, or say that it is a new species.",
            "new_species",
        )
    return ensure(tx, name)


def _in_use(query: Select[Species]) -> Select[Species]:
    """The library's own and the starter's; not those that a removed set has left behind."""
    return query.where(or_(_IS_OWN, IN_STARTER), Species.merged_into_id.is_(None))


def _starter_only(tx: Transaction, among: Iterable[Species]) -> set[Species]:
    """Those that only the starter names. A user's word on their names overrules the starter's."""
    ids = {each.id for each in among}
    return set(tx.scalars(select(Species).where(Species.id.in_(ids), IN_STARTER, ~_IS_OWN)))


def starter_synonyms(tx: Transaction, labels: Collection[str]) -> dict[str, Species]:
    """Those of these labels that are a synonym of a species which only the starter names."""
    known = select(SpeciesName.key, Species).join(Species).where(IN_STARTER, ~_IS_OWN)
    owners, found = dict(tx.execute(known).all()), {}
    for label in labels if owners else ():
        name = parse_name(label)
        if name.key in owners and not _is_called(owners[name.key], name):
            found[label] = owners.pop(name.key)
    return found


def prefer_labels(tx: Transaction, labels: Collection[str]) -> None:
    """Let a user's names overrule the starter's, before their species are looked up.

    A species that the labels call by a synonym takes that name. If they also call it by another,
    the user holds the two apart, and the synonym is freed to become a species.
    """
    synonyms = starter_synonyms(tx, labels)
    keys = {parse_name(label).key for label in labels} if synonyms else set()
    for label, species in synonyms.items():
        if parse_name(species.scientific_name).key in keys:
            remove_synonym(tx, species, label)
        else:
            _names_changed(tx)
            _set_name(species, parse_name(label), is_new=False)


def known_names(tx: Transaction) -> list[str]:
    return list(tx.scalars(_in_use(select(Species)).with_only_columns(Species.scientific_name)))


def accepted_names(tx: Transaction) -> set[str]:
    """What a table may name though no list of plants has it: the library's names and genera."""
    own = select(Species.scientific_name, Species.genus, Species.synonyms).where(_IS_OWN)
    return {name for each in tx.execute(own) for name in (each[0], each[1], *each[2])}


def possible_slips(new: Sequence[str], known: Iterable[str]) -> list[Document]:
    """The new names that are spelt much like a known one, or like each other."""

    def marks(name: str) -> set[str]:
        """A slip leaves a word, or else the initials, as they were. So few pairs are compared."""
        words = parse_name(name).key.split()
        return {*words, " ".join(word[0] for word in words[:2])}

    sharing = defaultdict(set)
    for name in {*known, *new} if new else ():
        for mark in marks(name):
            sharing[mark].add(name)
    near = {
        name: names.near_misses(name, sorted(set().union(*(sharing[it] for it in marks(name)))))
        for name in new
    }
    return [{"name": name, "similar": like} for name, like in near.items() if like]


def genera(tx: Transaction) -> dict[int, str]:
    return dict(tx.execute(select(Species.id, Species.genus)).all())


def _taken(name: str, owner: Species) -> str:
    return f"{name!r} is a name of {owner.scientific_name}. Merge the two if they are one species."


def _take_name(tx: Transaction, species: Species, name: str) -> bool:
    """Make a name lead to this species. False if it did already, or does so now by a merge."""
    owner, parsed = by_name(tx, name), parse_name(name)
    if owner is species:
        return False
    if owner is not None:
        if not _starter_only(tx, [owner]):
            raise ConflictError(_taken(name, owner), "name_taken")
        if _is_called(owner, parsed):
            merge(tx, owner, species)
            return False
        remove_synonym(tx, owner, name)
    tx.add(SpeciesName(key=parsed.key, species_id=species.id))
    return True


def add_synonym(tx: Transaction, species: Species, name: str) -> None:
    require_a_name(name)
    _names_changed(tx)
    if _take_name(tx, species, name):
        species.synonyms = [*species.synonyms, parse_name(name).scientific]
        index_names(species)


def remove_synonym(tx: Transaction, species: Species, name: str) -> None:
    """Leaves that came in under it keep their species."""
    _names_changed(tx)
    key = parse_name(name).key
    others = [each for each in species.synonyms if parse_name(each).key != key]
    if others == species.synonyms:
        raise NotFoundError(f"{name!r} is not a synonym of {species.scientific_name}.")
    tx.execute(delete(SpeciesName).filter_by(key=key, species_id=species.id))
    species.synonyms = others
    index_names(species)


def _set_name(species: Species, name: Name, *, is_new: bool) -> None:
    authorship = species.authorship
    if not _is_called(species, name):
        former = {"name": species.scientific_name, "authorship": authorship, "for_new": is_new}
        authors = {
            parse_name(each["name"]).key: each["authorship"] for each in species.former_names
        }
        authorship = authors.get(name.key, "")
        species.former_names = [*species.former_names, former]
    every = (*species.synonyms, species.scientific_name)
    species.synonyms = [each for each in every if parse_name(each).key != name.key]
    species.scientific_name, species.genus = name.scientific, name.genus
    species.authorship = name.authorship or authorship
    index_names(species)


def rename(tx: Transaction, species: Species, name: str) -> None:
    """The old name stays as a synonym. Renaming back undoes a rename, and so leaves none."""
    require_a_name(name)
    _names_changed(tx)
    parsed, current, history = parse_name(name), species.scientific_name, species.former_names
    _set_name(species, parsed, is_new=_take_name(tx, species, name))
    if history and parse_name(history[-1]["name"]).key == parsed.key:
        species.former_names = history[:-1]
        if history[-1]["for_new"]:
            remove_synonym(tx, species, current)


def edit(tx: Transaction, species: Species, facts: Facts) -> None:
    _names_changed(tx)
    species_facts.edit(species, facts)


def learn(tx: Transaction, species_id: int, facts: "SpeciesFacts") -> None:
    """Add what iNaturalist knows. Nothing that is already known is replaced."""
    _names_changed(tx)
    offered = Facts(
        family=facts.family,
        common_names=facts.common_names,
        outside_ids={"inaturalist": str(facts.taxon_id)},
        names_source=facts.credit,
        description=facts.description,
        description_source=facts.description_credit,
        link=facts.link,
    )
    species_facts.absorb(get(tx, species_id), offered, overrule=False)


def merge(tx: Transaction, species: Species, into: Species) -> None:
    """Give one species' leaves and names to another. Its id then leads there."""
    if species is into:
        raise InputError("A species cannot be merged into itself.", "same_species")
    _names_changed(tx)
    touched = revisions.change(tx, Specimen.species_id == species.id, species_id=into.id)
    revisions.request_refit(tx, touched)
    for column in _FOLLOW_A_MERGE:
        tx.execute(update(column.class_).where(column == species.id).values({column: into.id}))
    settled = (Suspect.species_id == Suspect.looks_like_id, Suspect.reason == "other_species")
    tx.execute(delete(Suspect).where(*settled))
    for table in (RegionSpecies, SensitiveSpecies):
        listed_in = delete(table).filter_by(species_id=species.id)
        for region_id in tx.scalars(listed_in.returning(table.region_id)).all():
            tx.merge(table(region_id=region_id, species_id=into.id))
    species_counts.merge(tx, species.id, into.id)
    if named := tx.get(StarterSpecies, species.id):
        tx.merge(StarterSpecies(species_id=into.id, leaf_set_id=named.leaf_set_id))
        tx.delete(named)
    species.merged_into_id = into.id
    into.synonyms = [*into.synonyms, species.scientific_name, *species.synonyms]
    into.listed |= species.listed
    # What was typed for either stays, so the other's names come in even where `into` has some.
    typed, into.typed = into.typed, []
    species_facts.absorb(into, species_facts.of(species), overrule=False)
    into.typed = sorted({*typed, *species.typed})
    index_names(into)


@dataclass
class Listed:
    """What some rows of a checklist did."""

    species: set[int] = field(default_factory=set)
    trees: Counter[int] = field(default_factory=Counter)  # by species, if it is an inventory
    known: set[int] = field(default_factory=set)  # those of them that were in use before
    created: list[str] = field(default_factory=list)  # the names of the others
    renamed: list[tuple[str, str]] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)


def _owners(tx: Transaction, given: Iterable[str]) -> dict[str, Species]:
    keys = {parse_name(name).key for name in given}
    owned = select(SpeciesName.key, Species).join(Species).where(SpeciesName.key.in_(keys))
    return dict(tx.execute(owned).all())


def _overrule_starter(tx: Transaction, taxa: Sequence[Taxon]) -> None:
    """Where a checklist and the starter disagree on what is one species, the checklist wins."""
    prefer_labels(tx, [taxon.name for taxon in taxa])
    with_synonyms = [taxon for taxon in taxa if taxon.synonyms]
    owners = _owners(tx, (name for each in with_synonyms for name in (each.name, *each.synonyms)))
    accepted = set(_owners(tx, (taxon.name for taxon in taxa)).values())
    yielding = _starter_only(tx, owners.values()) - accepted
    for taxon in with_synonyms if yielding else ():
        given = [name for name in (taxon.name, *taxon.synonyms) if parse_name(name).key in owners]
        # Of the species that the row names, one of the library's own is the one that stays.
        given.sort(key=lambda name: owners[parse_name(name).key] in yielding)
        for name in given[1:]:
            if (owner := by_name(tx, name)) and owner in yielding:
                add_synonym(tx, require(tx, given[0]), name)


def add_missing(tx: Transaction, taxa: Sequence[Taxon]) -> set[int]:
    """The ids of these species. Nothing that the library knows of one, or calls it, is replaced."""
    _names_changed(tx)
    owners = _owners(tx, (name for taxon in taxa for name in (taxon.name, *taxon.synonyms)))
    stored, found = set(owners), []
    for taxon in taxa:
        name = parse_name(taxon.name)
        every = [name, *map(parse_name, taxon.synonyms)]
        species = next((owners[each.key] for each in every if each.key in owners), None)
        species = species or _blank(name)
        for each in every:
            if each.key not in owners:
                owners[each.key] = species
                if not _is_called(species, each):
                    species.synonyms = [*species.synonyms, each.scientific]
        if _is_called(species, name):
            species.authorship = species.authorship or taxon.authorship
        species_facts.absorb(species, _facts_of(taxon), overrule=False)
        index_names(species)
        found.append(species)
    return _store(tx, found, {key: owners[key] for key in owners.keys() - stored})


def _store(tx: Transaction, found: Sequence[Species], new_names: dict[str, Species]) -> set[int]:
    tx.add_all(found)
    tx.flush()
    tx.add_all(SpeciesName(key=key, species_id=each.id) for key, each in new_names.items())
    return {each.id for each in found}


def apply_checklist(tx: Transaction, taxa: Sequence[Taxon], *, listed: bool = True) -> Listed:
    """Add the facts of some rows of a checklist, in a number of queries that does not grow."""
    _names_changed(tx)
    _overrule_starter(tx, taxa)
    owners = _owners(tx, (name for taxon in taxa for name in (taxon.name, *taxon.synonyms)))
    stored, ids = set(owners), [each.id for each in owners.values()]
    in_use = set(tx.scalars(_in_use(select(Species).where(Species.id.in_(ids)))))
    done, found = Listed(), []
    for taxon in taxa:
        name, synonyms = parse_name(taxon.name), list(map(parse_name, taxon.synonyms))
        species = owners.get(name.key)
        if species is None:
            species = next((owners[each.key] for each in synonyms if each.key in owners), None)
            if species is not None:
                done.renamed.append((species.scientific_name, name.scientific))
                _set_name(species, name, is_new=True)
        species = owners[name.key] = species or _blank(name)
        for synonym in synonyms:
            if synonym.key not in owners:
                owners[synonym.key] = species
                species.synonyms = [*species.synonyms, synonym.scientific]
            elif (owner := owners[synonym.key]) is not species:
                done.conflicts.append(f"{taxon.name}: {_taken(synonym.scientific, owner)}")
        if _is_called(species, name):
            species.authorship = taxon.authorship or species.authorship
        species.listed |= listed
        notes = species_facts.absorb(species, _facts_of(taxon), overrule=True)
        done.changes += [f"{species.scientific_name}: {note}" for note in notes]
        index_names(species)
        found.append(species)
    done.known = {each.id for each in in_use.intersection(found)}
    done.created = [each.scientific_name for each in dict.fromkeys(found) if each not in in_use]
    done.species = _store(tx, found, {key: owners[key] for key in owners.keys() - stored})
    for taxon, species in zip(taxa, found, strict=True):
        done.trees[species.id] += species_counts.trees_of(taxon)
    return done


def _facts_of(taxon: Taxon) -> Facts:
    return Facts(
        family=taxon.family,
        common_names=taxon.common_names,
        outside_ids=taxon.outside_ids,
        names_source=taxon.source,
        description=taxon.description,
        description_source=taxon.description_credit or taxon.source,
        link=taxon.link,
    )
