"""The weights that a library fits to its own held-out plants, for a model that ships with none."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from leafwise.arrays import Ints, Mask
from leafwise.index.fitted import TRIAL_PHOTOS, Index
from leafwise.index.fitting import EVIDENCE, Case, fit_sum, fit_verdict, rounded
from leafwise.index.folds import FOLDS, even_sample, grouped_folds, species_sample
from leafwise.index.references import References
from leafwise.index.weights import Linear, is_shipped, kind_of
from leafwise.models.descriptor import HEADER

# For one kind of photo. With fewer, a verdict's limits of a few per cent would rest on no case.
FEWEST_PLANTS, FEWEST_SPECIES = 100, 6
_FEWEST_RIGHT = 30  # answers that a scorer leads on, for it to get a verdict
_MOST_PLANTS, _MOST_SPECIES = 1000, 300  # which bound the time and the memory
_PRIOR_PRECISION = 1.0  # a weight is taken to lie within about 1 of the prior's
# A library has few species to leave out, and errs alike on each, so it aims well inside the limits.
_LEEWAY = 0.5
_NEEDED = {
    "outdoors": f"outdoors, which takes {FEWEST_PLANTS} plants of {FEWEST_SPECIES} species",
    "leaf": f"on paper, which takes {FEWEST_PLANTS} leaves of species in two leaf sets",
}


def with_own_weights(index: Index, genus_of: Mapping[int, str]) -> Index:
    """Fitted for each kind of photo of which enough plants can be held out."""
    if is_shipped(index.model):
        return index
    library, own = species_sample(index.references, _MOST_SPECIES), {}
    kinds = np.array([kind_of(header) for header in library.read(HEADER)])
    for kind in sorted(set(kinds.tolist())):
        folds = grouped_folds(library) if kind == "outdoors" else _folds_of_sets(library)
        asked = _asked(library, (kinds == kind) & (folds >= 0))
        if len(asked) >= FEWEST_PLANTS and len(set(library.species[asked])) >= FEWEST_SPECIES:
            sorts: dict[str, list[Case]] = defaultdict(list)
            for sort, trial, places in _trials(index, library, folds, asked):
                sorts[sort] += _cases(trial, library.take(places), genus_of)
            prior = {lead: each.sum for lead, each in index.weights(kind).items()}
            own[kind] = _fit([cases for cases in sorts.values() if cases], prior, len(asked))
    return replace(index, own_weights=rounded(own))


def _folds_of_sets(library: References) -> Ints:
    """Traced leaves of one set share paper, light and camera, so each set is held out whole."""
    folds = np.unique(library.collections, return_inverse=True)[1] % FOLDS
    pairs = np.unique(np.column_stack([library.species, folds]), axis=0)
    species, counts = np.unique(pairs[:, 0], return_counts=True)
    return np.where(np.isin(library.species, species[counts > 1]), folds, -1)


def _asked(library: References, among: Mask) -> Ints:
    """Where one photo of each plant is. It must have all that a user's photo would."""
    places = np.flatnonzero(among)
    places = places[even_sample(library.take(places), len(places))]
    if library.model.names:
        places = places[library.take(places).read(library.model.layout.names).any(axis=1)]
    firsts = np.unique(library.groups[places], return_index=True)[1]
    return places[np.sort(firsts)[:_MOST_PLANTS]]


def _trials(
    index: Index, library: References, folds: Ints, asked: Ints
) -> Iterator[tuple[str, Index, Ints]]:
    """Indexes of several sorts, each with the places of photos that it was not fitted to."""
    species = np.unique(library.species)
    # No photo here is of a species that has only a name. As rivals, they would be fitted away.
    names = replace(library.names, backdrop=~np.isin(library.names.species, species))
    library = replace(library, names=names)
    by_name = index.refitted(library.take(library.rows < 0))
    yield "by name", by_name, asked
    for fold in range(FOLDS):
        rest = library.take(~np.isin(library.groups, library.groups[folds == fold]))
        in_fold, gone = asked[folds[asked] == fold], species[fold::FOLDS]
        if len(in_fold):
            yield "whole", index.refitted(rest, TRIAL_PHOTOS), in_fold
        fewer = index.refitted(rest.take(~np.isin(rest.species, gone)), TRIAL_PHOTOS)
        strangers, kept = (
            asked[np.isin(library.species[asked], gone)],
            ~np.isin(names.species, gone),
        )
        yield "a third by name", fewer, in_fold
        yield "a third missing", fewer.with_names(names.take(kept)), np.union1d(in_fold, strangers)
        yield "by name, a third missing", by_name.with_names(names.take(kept)), strangers


def _cases(index: Index, tests: References, genus_of: Mapping[int, str]) -> Iterator[Case]:
    prior = index.prior()
    for row, truth in zip(tests.rows, tests.species.tolist(), strict=True):
        ranking = index.rank(np.asarray(tests.matrix[row]))
        if (ranking.judged & (prior >= 0)).any():
            yield Case(truth, ranking, prior, genus_of)


def _fit(
    sorts: list[list[Case]], prior: Mapping[str, Linear], plants: int
) -> dict[str, dict[str, Linear]]:
    """The verdict reads evidence alone: a count of species would give away the sort of library."""
    if not any(case.is_held for cases in sorts for case in cases):
        return {}
    groups = [(cases, 1 / len(cases)) for cases in sorts]
    summed = fit_sum(groups, _PRIOR_PRECISION / plants, prior)
    judged = fit_verdict(
        groups,
        summed,
        reads=lambda name: name.endswith(EVIDENCE),
        fewest_right=_FEWEST_RIGHT,
        leeway=_LEEWAY,
    )
    return {lead: {"sum": each} for lead, each in summed.items()} | judged


def shortfall(index: Index) -> str | None:
    """For an operator: the kinds of photo for which it has no verdict yet, if any."""
    own = index.own_weights
    judged = {kind for kind in own for parts in own[kind].values() if "species" in parts}
    lacking = [needed for kind, needed in _NEEDED.items() if kind not in judged]
    if is_shipped(index.model) or not lacking:
        return None
    return (
        "The library fits this model's verdicts itself. "
        f"No answer is confident yet {'; nor '.join(lacking)}."
    )
