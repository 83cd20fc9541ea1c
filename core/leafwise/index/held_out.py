"""Ranking a library's own leaves, each by a fit that has not seen its plant."""

from collections.abc import Iterator, Sequence

import numpy as np

from leafwise.arrays import Ints
from leafwise.index.fitted import fit_channels
from leafwise.index.ranking import Ranking, route_of, useful_channels
from leafwise.index.references import References
from leafwise.index.sides import served_by
from leafwise.models.channels import Channel
from leafwise.models.layout import EMBEDDED, HEADER, Vectors

FIT_LEAVES = 4000
_SCORES_AT_ONCE = 2_000_000


def held_out_rankings(
    library: References,
    tests: References,
    folds: Ints,
    outline_columns: Sequence[int] | None = None,
) -> Iterator[tuple[Ints, Ranking]]:
    """Places among `tests`, with their ranking by the library less the groups of their fold."""
    headers = tests.read(HEADER)
    _, firsts, kinds = np.unique(headers[:, : EMBEDDED + 1], True, True, axis=0)
    species = len(np.unique(library.species))
    for fold in np.unique(folds):
        rest = library.take(~np.isin(library.groups, tests.groups[folds == fold]))
        needed = _needed_channels(rest, headers[firsts])
        index = fit_channels(rest, outline_columns, needed, FIT_LEAVES, calibrate=False)
        for kind in np.unique(kinds[folds == fold]):
            alike = np.flatnonzero((folds == fold) & (kinds == kind))
            for part in np.array_split(alike, len(alike) * species // _SCORES_AT_ONCE + 1):
                ranking = index.rank(tests.take(part).read(slice(None)))
                if ranking.judges:
                    yield part, ranking


def _needed_channels(library: References, queries: Vectors) -> list[Channel]:
    model = library.model
    known = {
        each.name: len(np.unique(library.species[served_by(each, library)]))
        for each in model.channels
    }
    needed = {each for query in queries for each in useful_channels(route_of(model, query), known)}
    return [*needed, model.channels.outdoors]
