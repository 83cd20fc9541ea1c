"""Species and their names. An id survives renames and merges."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from sqlalchemy import Select, delete, exists, false, or_, select, update

from leafwise import names
from leafwise.errors import ConflictError, InputError, NotFoundError
from leafwise.leafsets import Taxon
from leafwise.names import Name, looks_latin, parse_name
from leafwise_db.library import revisions, species_facts
from leafwise_db.library.species_facts import FALLBACK_LANGUAGE as FALLBACK_LANGUAGE
from leafwise_db.library.species_facts import Facts, index_names, searchable
from leafwise_db.library.species_facts import names_in as names_in
from leafwise_db.schema.tables import (
    Contribution,
    Observation,
    RegionSpecies,
    SensitiveSpecies,
    Species,
    SpeciesName,
    Specimen,
)
from leafwise_db.state import Transaction

if TYPE_CHECKING:
    from leafwise.sources.records import SpeciesFacts

_NEAR_MISSES = 5
_FOLLOW_A_MERGE = (
    SpeciesName.species_id,
    Contribution.species_id,
    Observation.given_species_id,
    Observation.confirmed_species_id,
)


def get(tx: Transaction, species_id: int) -> Species:
    species = tx.get(Species, species_id)
    if species is None:
        raise NotFoundError(
            f"There is no species {species_id}. Search the list of species.", "unknown_species"
        )
    return get(tx, species.merged_into_id) if species.merged_into_id else species


def by_name(tx: Transaction, name: str) -> Species | None:
    """The species with this scientific name or synonym, however it is spelt."""
    named = select(Species).join(SpeciesName).where(SpeciesName.key == parse_name(name).key)
    return tx.scalar(named)


def _mentioning(text: str) -> Select[Species]:
    mentions = Species.search_text.contains(searchable(text), autoescape=True)
    return select(Species).where(mentions, Species.merged_into_id.is_(None))


def by_common_name(tx: Transaction, name: str) -> Species | None:
    """The species of this common name, in any language, if only one has it."""
    wanted = searchable(name)
    called_so = [
        species
        for species in tx.scalars(_mentioning(name))
        if wanted in map(searchable, species_facts.all_common_names(species))
    ]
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


def ensure(tx: Transaction, name: str) -> Species:
    """The species of this label, created if it is new. The caller holds the library's lock."""
    parsed = parse_name(name)
    species = by_label(tx, name)
    if species is None:
        species = _blank(parsed)
        tx.add(species)
        tx.flush()
        tx.add(SpeciesName(key=parsed.key, species_id=species.id))
    elif _is_called(species, parsed):
        species.authorship = species.authorship or parsed.authorship
    return species


def require_a_name(text: str) -> None:
    if not any(map(str.isalnum, text)):
        raise InputError(f"{text!r} is not a name. Choose a species.", "invalid_name")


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
    """Those with leaves, on a list or confirmed in a survey; not those left by a removed set."""
    in_use = or_(
        Species.listed,
        Species.id.in_(select(Specimen.species_id).where(Specimen.stage == "filed")),
        Species.id.in_(select(RegionSpecies.species_id)),
        exists().where(Observation.confirmed_species_id == Species.id),
    )
    return query.where(in_use, Species.merged_into_id.is_(None))


def known_names(tx: Transaction) -> list[str]:
    return list(tx.scalars(_in_use(select(Species)).with_only_columns(Species.scientific_name)))


def genera(tx: Transaction) -> dict[int, str]:
    return dict(tx.execute(select(Species.id, Species.genus)).all())


def _taken(name: str, owner: Species) -> str:
    return f"{name!r} is a name of {owner.scientific_name}. Merge the two if they are one species."


def _take_name(tx: Transaction, species: Species, name: str) -> bool:
    """Make a name lead to this species. False if it already did."""
    owner = by_name(tx, name)
    if owner is None:
        tx.add(SpeciesName(key=parse_name(name).key, species_id=species.id))
    elif owner is not species:
        raise ConflictError(_taken(name, owner), "name_taken")
    return owner is None


def add_synonym(tx: Transaction, species: Species, name: str) -> None:
    revisions.advance(tx)
    if _take_name(tx, species, name):
        species.synonyms = [*species.synonyms, parse_name(name).scientific]
        index_names(species)


def remove_synonym(tx: Transaction, species: Species, name: str) -> None:
    """Leaves that came in under it keep their species."""
    revisions.advance(tx)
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
    revisions.advance(tx)
    parsed, current, history = parse_name(name), species.scientific_name, species.former_names
    _set_name(species, parsed, is_new=_take_name(tx, species, name))
    if history and parse_name(history[-1]["name"]).key == parsed.key:
        species.former_names = history[:-1]
        if history[-1]["for_new"]:
            remove_synonym(tx, species, current)


def edit(tx: Transaction, species: Species, facts: Facts) -> None:
    revisions.advance(tx)
    species_facts.edit(species, facts)


def learn(tx: Transaction, species_id: int, facts: "SpeciesFacts") -> None:
    """Add what iNaturalist knows. Nothing that is already known is replaced."""
    revisions.advance(tx)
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
    touched = revisions.change(tx, Specimen.species_id == species.id, species_id=into.id)
    revisions.request_refit(tx, touched)
    for column in _FOLLOW_A_MERGE:
        tx.execute(update(column.class_).where(column == species.id).values({column: into.id}))
    for table in (RegionSpecies, SensitiveSpecies):
        listed_in = delete(table).filter_by(species_id=species.id)
        for region_id in tx.scalars(listed_in.returning(table.region_id)).all():
            tx.merge(table(region_id=region_id, species_id=into.id))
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
    known: set[int] = field(default_factory=set)  # those of them that were in use before
    created: int = 0
    renamed: list[tuple[str, str]] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)


def _owners(tx: Transaction, given: Iterable[str]) -> dict[str, Species]:
    keys = {parse_name(name).key for name in given}
    owned = select(SpeciesName.key, Species).join(Species).where(SpeciesName.key.in_(keys))
    return dict(tx.execute(owned).all())


def apply_checklist(tx: Transaction, taxa: Sequence[Taxon], *, listed: bool = True) -> Listed:
    """Add the facts of some rows of a checklist, in a number of queries that does not grow."""
    revisions.advance(tx)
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
    done.created = len(set(found) - in_use)
    tx.add_all(found)
    tx.flush()
    tx.add_all(SpeciesName(key=key, species_id=owners[key].id) for key in owners.keys() - stored)
    done.species = {each.id for each in found}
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
