"""Species and their names. An id survives renames and merges."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence

from sqlalchemy import delete, or_, select, update

from leafwise.errors import ConflictError, InputError, NotFoundError
from leafwise.leafsets import Taxon
from leafwise.names import parse_name
from leafwise_db.library import revisions
from leafwise_db.schema.tables import RegionSpecies, Species, SpeciesName, Specimen
from leafwise_db.state import Transaction

FALLBACK_LANGUAGE = "en"


def searchable(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.replace("_", " ").casefold())
    return " ".join("".join(c for c in letters if not unicodedata.combining(c)).split())


def _index_names(species: Species) -> None:
    common = [name for names in species.common_names.values() for name in names]
    names = (species.scientific_name, species.family, *species.synonyms, *common)
    species.search_text = "\n".join(map(searchable, names))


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


def find(tx: Transaction, reference: int | str) -> Species | None:
    """The species that a person means by an id, a name, or a common name that only one has."""
    if isinstance(reference, int) or (reference.isdecimal() and len(reference) <= 18):
        return get(tx, int(reference))
    if species := by_name(tx, reference):
        return species
    wanted = searchable(reference)
    mentioning = select(Species).where(Species.search_text.contains(wanted, autoescape=True))
    called_so = [
        species
        for species in tx.scalars(mentioning.where(Species.merged_into_id.is_(None)))
        if any(wanted in map(searchable, names) for names in species.common_names.values())
    ]
    return called_so[0] if len(called_so) == 1 else None


def require(tx: Transaction, reference: int | str) -> Species:
    species = find(tx, reference)
    if species is None:
        raise NotFoundError(
            f"There is no species {reference!r}. Search the list of species.", "unknown_species"
        )
    return species


def ensure(tx: Transaction, name: str) -> Species:
    """The species of this name, created if it is new. The caller holds the library's lock."""
    parsed = parse_name(name)
    species = by_name(tx, name)
    if species is None:
        species = Species(scientific_name=parsed.scientific, genus=parsed.genus, search_text="")
        tx.add(species)
        tx.flush()
        tx.add(SpeciesName(key=parsed.key, species_id=species.id))
        _index_names(species)
    species.authorship = species.authorship or parsed.authorship
    return species


def find_or_create(tx: Transaction, reference: int | str) -> Species:
    revisions.lock(tx)
    return find(tx, reference) or ensure(tx, str(reference))


def known_names(tx: Transaction) -> list[str]:
    """Of the species that have leaves or are on a list, and not those left by a removed set."""
    in_use = or_(
        Species.listed,
        Species.id.in_(select(Specimen.species_id).where(Specimen.state.in_(revisions.ACCEPTED))),
        Species.id.in_(select(RegionSpecies.species_id)),
    )
    return list(
        tx.scalars(select(Species.scientific_name).where(in_use).filter_by(merged_into_id=None))
    )


def genera(tx: Transaction) -> dict[int, str]:
    return dict(tx.execute(select(Species.id, Species.genus)).all())


def _take_name(tx: Transaction, species: Species, name: str) -> bool:
    """Make a name lead to this species. False if it already did."""
    owner = by_name(tx, name)
    if owner is None:
        tx.add(SpeciesName(key=parse_name(name).key, species_id=species.id))
    elif owner is not species:
        raise ConflictError(
            f"{name!r} is a name of {owner.scientific_name} (species {owner.id}). "
            "Merge the two if they are one species.",
            "name_taken",
        )
    return owner is None


def add_synonym(tx: Transaction, species: Species, name: str) -> None:
    revisions.lock(tx)
    if _take_name(tx, species, name):
        species.synonyms = [*species.synonyms, parse_name(name).scientific]
        _index_names(species)


def rename(tx: Transaction, species: Species, name: str) -> None:
    """The old name stays as a synonym."""
    revisions.advance(tx)
    _take_name(tx, species, name)
    parsed = parse_name(name)
    if parsed.key != parse_name(species.scientific_name).key:
        species.authorship = ""
    names = (*species.synonyms, species.scientific_name)
    species.synonyms = [each for each in names if parse_name(each).key != parsed.key]
    species.scientific_name, species.genus = parsed.scientific, parsed.genus
    species.authorship = parsed.authorship or species.authorship
    _index_names(species)


def describe(
    species: Species,
    family: str | None = None,
    common_names: Mapping[str, Sequence[str]] | None = None,
    outside_ids: Mapping[str, str] | None = None,
) -> None:
    """Set what is given and keep the rest. An empty value removes a language or an id."""
    names = species.common_names | {k.lower(): list(v) for k, v in (common_names or {}).items()}
    ids = species.outside_ids | dict(outside_ids or {})
    species.family = species.family if family is None else family
    species.common_names = {language: each for language, each in names.items() if each}
    species.outside_ids = {source: each for source, each in ids.items() if each}
    _index_names(species)


def merge(tx: Transaction, species: Species, into: Species) -> None:
    """Give one species' leaves and names to another. Its id then leads there."""
    if species is into:
        raise InputError("A species cannot be merged into itself.", "same_species")
    touched = revisions.change(tx, Specimen.species_id == species.id, species_id=into.id)
    revisions.request_refit(tx, touched)
    tx.execute(update(SpeciesName).filter_by(species_id=species.id).values(species_id=into.id))
    listed_in = delete(RegionSpecies).filter_by(species_id=species.id)
    for region_id in tx.scalars(listed_in.returning(RegionSpecies.region_id)).all():
        tx.merge(RegionSpecies(region_id=region_id, species_id=into.id))
    species.merged_into_id = into.id
    into.synonyms = [*into.synonyms, species.scientific_name, *species.synonyms]
    into.listed |= species.listed
    common = {
        language: list(dict.fromkeys([*into.common_names.get(language, ()), *names]))
        for language, names in species.common_names.items()
    }
    describe(into, into.family or species.family, common, species.outside_ids | into.outside_ids)


def apply_checklist(
    tx: Transaction, taxa: Iterable[Taxon], *, listed: bool = True
) -> tuple[list[Species], list[str]]:
    """Add a checklist's facts. Returns its species, and what an admin has to settle."""
    revisions.lock(tx)
    found, conflicts = [], []
    for taxon in taxa:
        species = by_name(tx, taxon.name)
        if species is None:
            species = next(filter(None, (by_name(tx, each) for each in taxon.synonyms)), None)
            if species is not None:
                rename(tx, species, taxon.name)
        species = species or ensure(tx, taxon.name)
        for synonym in taxon.synonyms:
            try:
                add_synonym(tx, species, synonym)
            except ConflictError as conflict:
                conflicts.append(f"{taxon.name}: {conflict}")
        if parse_name(taxon.name).key == parse_name(species.scientific_name).key:
            species.authorship = taxon.authorship or species.authorship
        if not (species.family or species.common_names) or (taxon.family and taxon.common_names):
            species.names_source = taxon.source
        species.listed |= listed
        describe(species, taxon.family or None, taxon.common_names, taxon.outside_ids)
        found.append(species)
    return found, conflicts


def names_in(species: Species, lang: str) -> list[str]:
    lang = lang.lower().replace("_", "-")
    for language in (lang, lang.partition("-")[0], FALLBACK_LANGUAGE):
        if language in species.common_names:
            return list(species.common_names[language])
    return []
