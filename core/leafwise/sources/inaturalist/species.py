"""Which species to gather: a place's, or those that a user names; and how often each is seen."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from leafwise.errors import InputError
from leafwise.leafsets.records import Skipped
from leafwise.names import parse_name
from leafwise.sources.growth_forms import Form, growth_form
from leafwise.sources.inaturalist.client import (
    BriefTaxon,
    INaturalist,
    Page,
    Query,
    SpeciesCount,
    Taxon,
)
from leafwise.sources.inaturalist.places import Place

DEFAULT_MAX_SPECIES = 100
_SPECIES_RANKS = ("species", "hybrid")
_BELOW_SPECIES = ("subspecies", "variety", "form", "infrahybrid")
_PLANTS = "Plantae"
_COUNTS_PER_PAGE = 500  # the most that the API gives
_MAX_COUNT_PAGES = 20
# So many fit into one URL. The rarer ones have too few observations to show a season.
_COUNTED_BY_MONTH = 150
_FEWEST_FOR_SEASONS = 20  # observations in all; fewer are not worth twelve requests


@dataclass(frozen=True)
class Species:
    taxon_id: int
    name: str
    common_name: str = ""
    nearby: int | None = None  # observations in the place, if they were counted
    worldwide: int | None = None
    asked_as: list[str] = field(default_factory=list)  # as a user's list had it


class UnknownTaxonError(InputError):
    code = "unknown_taxon"


def local_species(api: INaturalist, place: Place, taxa: Sequence[str] = ()) -> list[Species]:
    """A place's woody species or, with `taxa`, all within those.

    Trees come first, then shrubs, then the rest. Within each, the most observed come first.
    """
    # No grade is asked for, because a planted tree is never of research grade.
    query: dict[str, object] = {**place.query, "photos": "true"}
    if taxa:
        query["taxon_id"] = ",".join(str(find_taxon(api, name).id) for name in taxa)
    else:
        query["iconic_taxa"] = _PLANTS
    found = [
        _species(row.taxon, row.count)
        for row in _counts(api, query)
        if row.taxon.rank in _SPECIES_RANKS and (taxa or growth_form(row.taxon.name) < Form.HERB)
    ]
    return sorted(found, key=lambda each: growth_form(each.name, place.lat))


def monthly_counts(
    api: INaturalist, place: Place, species: Sequence[Species]
) -> dict[int, Counter[int]]:
    """By taxon, the place's observations in each month from 1 to 12. Under 0 are its others."""
    commonest = sorted(species, key=lambda each: -(each.nearby or 0))[:_COUNTED_BY_MONTH]
    ids = ",".join(str(each.taxon_id) for each in commonest)
    counts = {each.taxon_id: Counter[int]() for each in species}
    is_few = sum(each.nearby or _FEWEST_FOR_SEASONS for each in species) < _FEWEST_FOR_SEASONS
    for month in () if is_few else range(1, 13):
        for row in _counts(api, {**place.query, "photos": "true", "taxon_id": ids, "month": month}):
            if row.taxon.id in counts:
                counts[row.taxon.id][month] = row.count
    for each in species:
        counts[each.taxon_id][0] = (each.nearby or 0) - counts[each.taxon_id].total()
    return {taxon_id: +months for taxon_id, months in counts.items()}


def listed_species(
    api: INaturalist, names: Iterable[str], most: int | None = None
) -> tuple[list[Species], list[Skipped]]:
    """The species that names mean, and the names that mean none. One request for each species.

    A name may repeat, as in an inventory; the most frequent come first. A cultivar or a variety
    counts as its species.
    """
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    skipped = []
    for name, count in Counter(filter(str.strip, names)).items():
        try:
            spellings[_species_name(name)][name] = count
        except InputError as error:
            skipped.append(Skipped(name[:200], str(error)))
    found: dict[int, Species] = {}
    for name, given in sorted(spellings.items(), key=lambda item: -item[1].total()):
        if most is not None and len(found) >= most:
            break
        try:
            species = find_species(api, name)
        except UnknownTaxonError as error:
            skipped.append(Skipped(next(iter(given)), str(error)))
            continue
        known = found.get(species.taxon_id, species)
        found[species.taxon_id] = replace(known, asked_as=[*known.asked_as, *given])
    return list(found.values()), skipped


def find_species(api: INaturalist, name: str) -> Species:
    """The species with this name, synonym or common name."""
    taxon = find_taxon(api, name)
    if taxon.rank in _BELOW_SPECIES:  # a former species that is now part of another
        taxon = find_taxon(api, _species_name(taxon.name))
    if taxon.rank not in _SPECIES_RANKS:
        raise UnknownTaxonError(f"{taxon.name} is no species: its rank is {taxon.rank}.")
    return _species(taxon)


def find_taxon(api: INaturalist, name: str) -> Taxon:
    """The taxon of any rank with this name. A plant is preferred: Morus is also a bird."""
    query = {"q": name, "is_active": "true", "all_names": "true", "per_page": 30}
    found = [each for each in api.page(Page[Taxon], "taxa", query).results if each.is_active]
    key = _key(name)
    exact = [each for each in found if _key(each.name) == key]
    others = [
        each
        for each in found
        if key in map(_key, [each.matched_term, *(other.name for other in each.names)])
    ]
    plants = [
        [each for each in some if each.iconic_taxon_name == _PLANTS] for some in (exact, others)
    ]
    matches = next(filter(None, [*plants, exact, others]), [])
    # A species shares its name with its complex, and a genus with its subgenus.
    matches = [each for each in matches if each.rank in (*_SPECIES_RANKS, "genus")] or matches
    if not matches:
        hint = f" The nearest is {found[0].name}." if found else ""
        raise UnknownTaxonError(f"iNaturalist has no taxon called '{name[:100]}'.{hint}")
    if len(matches) > 1:
        choices = ", ".join(each.name for each in matches[:5])
        raise UnknownTaxonError(f"'{name[:100]}' may mean any of {choices}. Name one of them.")
    return matches[0]


def _counts(api: INaturalist, query: Query) -> Iterator[SpeciesCount]:
    seen: set[int] = set()
    for number in range(1, _MAX_COUNT_PAGES + 1):
        paging = {"per_page": _COUNTS_PER_PAGE, "page": number}
        page = api.page(Page[SpeciesCount], "observations/species_counts", {**query, **paging})
        new = [row for row in page.results if row.taxon.id not in seen]
        seen.update(row.taxon.id for row in new)
        yield from new
        if not new or len(seen) >= page.total_results:
            return


def _species(taxon: BriefTaxon, nearby: int | None = None) -> Species:
    return Species(
        taxon.id, taxon.name, taxon.preferred_common_name, nearby, taxon.observations_count
    )


def _species_name(text: str) -> str:
    """A name without its authors, hybrid sign, variety and cultivar."""
    name = parse_name(text)
    if name.rank == "genus":
        return name.genus
    if name.rank != "species":
        return name.scientific
    return " ".join(name.scientific.partition(" '")[0].replace("×", " ").split()[:2])


def _key(name: str) -> str:
    return " ".join(word for word in re.findall(r"\w+", name.casefold()) if word != "x")
