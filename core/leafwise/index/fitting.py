"""Fitting the sum's weights and the verdict to photos whose species are known.

The benchmark fits a shipped model's with this, and a library its own.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, softmax

from leafwise.arrays import Floats, Ints, Mask
from leafwise.index.ranking import Ranking, fused
from leafwise.index.verdicts import standing
from leafwise.index.weights import Linear, Weights, weighted

# What each group of cases must meet. They lie inside the figures that we state, which other species
# must meet too.
WRONG_WHEN_CONFIDENT, CONFIDENT_WHEN_MISSING = 0.025, 0.045
WRONG_GENUS, WRONG_GENUS_WHEN_MISSING = 0.05, 0.015
TURNED_AWAY = 0.02  # the share of photos that may be called unknown though their answer is right
# A verdict may only grow surer with these, so that it holds for photos unlike any in the fit.
EVIDENCE = ("odds", ".mean", ".nearest", ".resemblance", ".votes", ".fit")
_TESTED_WEIGHT = 0.25  # a group that weighs less in all has too few cases to set a threshold
_THRESHOLDS = np.arange(-5, 30, 0.05)
# One threshold for all would be that of the least safe library. So it may rise where species are
# few, and fall where all have photos from several collections.
_TILTS = -np.arange(0, 13, 1.5), np.arange(0, 4.1, 0.5)
_LEAST_SPREAD, _VERDICT_RIDGE = 0.15, 10  # a measure that hardly varies must not get a huge weight
_LEAST_STEP = 0.02


@dataclass(frozen=True)
class Case:
    """One photo's ranking, with the starter's names among the species if the library has them."""

    truth: int
    ranking: Ranking
    prior: Floats  # one array for all the cases of a library
    genus_of: Mapping[int, str]

    @property
    def is_held(self) -> bool:
        """Whether the library itself has the species."""
        return self.truth in self.ranking.species[(self.prior >= 0) & self.ranking.judged]

    def without_starter(self) -> Self:
        return replace(self, prior=np.where(self.prior < 0, -np.inf, self.prior))

    def with_starter_lacking_it(self) -> Self:
        """A species that the library lacks may be one that the starter lacks too."""
        lacking = (self.prior < 0) & (self.ranking.species == self.truth)
        return replace(self, prior=np.where(lacking, -np.inf, self.prior))

    def outcome(self) -> tuple[Floats, dict[str, float]]:
        """Each species' score, and the log-odds of the first and of its genus."""
        scores = softmax(fused([self.ranking]) + self.prior)
        first = int(scores.argmax())
        return scores, standing(self.ranking.species, scores, first, self.prior, self.genus_of)


Groups = Sequence[
    tuple[Sequence[Case], float]
]  # some cases of one kind of photo, and each's weight
ByLead = Mapping[str, Linear]
_Limits = Sequence[tuple[float, Mask]]  # a share, and the answers that it is a share of


def _table(case: Case) -> tuple[dict[tuple[str, str], Floats], int]:
    """The measures of the library's own species by their lead and name; the true one's place."""
    ranking, table = case.ranking, dict[tuple[str, str], Floats]()
    own = (case.prior >= 0) & ranking.judged
    for lead in np.unique(ranking.leads[own]):
        for opinion in ranking.opinions[lead:]:
            for name, values in opinion.measures.items():
                column = np.zeros(len(own), np.float32)
                column[opinion.places] = values
                table[ranking.opinions[lead].scorer, name] = (column * (ranking.leads == lead))[own]
    return table, int(np.searchsorted(ranking.species[own], case.truth))


def fit_sum(groups: Groups, ridge: float, prior: ByLead | None = None) -> ByLead:
    """A conditional logit, by Newton's method. The ridge pulls towards the `prior`, or to 0."""
    libraries: dict[tuple[Any, ...], list[tuple[Floats, int]]] = {}
    for cases, share in groups:
        for table, truth in map(_table, filter(lambda case: case.is_held, cases)):
            columns = np.column_stack([*table.values()])
            libraries.setdefault((len(columns), share, *table), []).append((columns, truth))
    names = sorted({name for _, _, *own in libraries for name in own})
    blocks = [
        (
            np.array([names.index(name) for name in own]),
            np.array([table for table, _ in found]),
            (np.arange(len(found)), [truth for _, truth in found]),
            share,
        )
        for (_, share, *own), found in libraries.items()
    ]
    total = sum(len(tables) * share for _, tables, _, share in blocks)
    summed = {lead: dict(each) for lead, each in (prior or {}).items()}
    start = np.array([summed.get(lead, {}).get(name, 0.0) for lead, name in names])

    def measured(weights: Floats) -> tuple[float, Floats]:
        slope, curve = ridge * (weights - start), ridge * np.eye(len(names))
        loss = slope @ (weights - start) / 2
        for columns, tables, truths, share in blocks:
            logs = log_softmax(tables @ weights[columns].astype(np.float32), axis=1)
            apart = tables - np.exp(logs)[:, None] @ tables
            loss -= share / total * logs[truths].sum()
            slope[columns] -= share / total * apart[truths].sum(axis=0)
            apart = (apart * np.exp(logs / 2)[..., None]).reshape(-1, len(columns))
            curve[np.ix_(columns, columns)] += share / total * apart.T @ apart
        return float(loss), np.linalg.solve(curve, slope)

    weights, (loss, step), length = start, measured(start), 1.0
    while length * np.abs(step).max() > _LEAST_STEP:
        if (trial := measured(weights - length * step))[0] < loss:
            weights, (loss, step), length = weights - length * step, trial, 1.0
        else:
            length /= 2
    for (lead, name), weight in zip(names, weights.tolist(), strict=True):
        summed.setdefault(lead, {})[name] = weight
    return summed


def _logistic(rows: Any, labels: Mask, shares: Floats) -> dict[str, float]:
    if labels.all() or not labels.any():
        return {"bias": 5.0 if labels.all() else -5.0}
    names = sorted({name for row in rows for name in row})
    table = np.array([[row.get(name, 0) for name in names] for row in rows])
    centre, spread = table.mean(axis=0), np.maximum(table.std(axis=0), _LEAST_SPREAD)
    table = np.column_stack([(table - centre) / spread, np.ones(len(rows))])
    shares, ridge = shares / shares.sum(), np.append([_VERDICT_RIDGE / len(rows)] * len(names), 0)

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits = table @ weights
        value = shares @ (np.logaddexp(0, logits) - labels * logits) + ridge @ weights**2 / 2
        return value, (shares * (expit(logits) - labels)) @ table + ridge * weights

    bounds = [(0 if name.endswith(EVIDENCE) else None, None) for name in [*names, "bias"]]
    *weights, bias = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x
    unscaled = np.array(weights) / spread
    return dict(zip(names, unscaled, strict=True)) | {"bias": bias - unscaled @ centre}


def _tilted(lead: str) -> tuple[str, str]:
    """The measures for the tilts. Breadth on paper says nothing of a photo of another kind."""
    return f"{lead}.few_species", "leaves.among_broad"


def _lead(ranking: Ranking, place: int | Mask) -> str:
    return ranking.opinions[int(ranking.leads[place].max(initial=-1))].scorer


def _answers(
    groups: Groups, summed: ByLead, reads: Callable[[str], bool]
) -> Iterator[tuple[Any, ...]]:
    """Of each case: the first species' lead and measures, and how the answer fared.

    Among species with leaves, one that is known by name alone is outshone: it counts as missing.
    """
    weights = {lead: Weights.without_verdict(each) for lead, each in summed.items()}
    has_starter = any((case.prior < 0).any() for cases, _ in groups for case in cases)
    variants = [Case.without_starter, Case.with_starter_lacking_it][: 1 + has_starter]
    for group, ((cases, share), variant) in enumerate(product(groups, variants)):
        for case in cases:
            case = variant(replace(case, ranking=replace(case.ranking, weights=weights)))
            ranking, (scores, odds), genus_of = case.ranking, case.outcome(), case.genus_of
            given = int(ranking.species[first := int(scores.argmax())])
            measures = odds | ranking.measures_of(first)
            yield (
                lead := _lead(ranking, first),
                {name: each for name, each in measures.items() if reads(name)},
                given == case.truth,
                genus_of.get(given, given) == genus_of.get(case.truth, case.truth),
                case.is_held,
                lead == "leaves" and _lead(ranking, ranking.species == case.truth) == "names",
                share,
                group,
            )


def _likeness(row: Linear) -> Linear:
    """The measures that mean the same in every library. Outlines have only their means."""
    plain = {name: each for name, each in row.items() if name.endswith((".resemblance", ".fit"))}
    return plain or {name: each for name, each in row.items() if name.endswith(".mean")}


def fit_verdict(
    groups: Groups,
    summed: ByLead,
    *,
    reads: Callable[[str], bool] = lambda name: True,
    fewest_right: int = 1,
    leeway: float = 1.0,
) -> dict[str, dict[str, Linear]]:
    """By lead, the sum and the logistic models, which see the measures that `reads` lets through.

    The thresholds of `confident` are the same for all leads. A lead is left out unless it gives
    `fewest_right` right answers in some group. `leeway` scales every limit.
    """
    table = [np.array(each) for each in zip(*_answers(groups, summed, reads), strict=True)]
    leads, _, right, *_, numbers = table
    fitted: dict[str, dict[str, Any]] = {
        lead: {"sum": summed[lead]}
        for lead in sorted(set(leads.tolist()))
        if np.bincount(numbers, right & (leads == lead)).max() >= fewest_right
    }
    if not fitted:
        return {}
    leads, rows, right, right_genus, held, outshone, shares, numbers = (
        each[np.isin(leads, list(fitted))] for each in table
    )
    is_tested = np.bincount(numbers, shares) > _TESTED_WEIGHT
    traits = np.array(
        [
            [row.get(name, 0) for name in _tilted(lead)]
            for lead, row in zip(leads, rows, strict=True)
        ]
    )

    def modelled(part: str, labels: Mask, among: Mask | bool = True, rows: Any = rows) -> Floats:
        logits = np.zeros(len(rows))
        for lead, parts in fitted.items():
            seen, own = (leads == lead) & among, leads == lead
            parts[part] = _logistic(rows[seen], labels[seen], shares[seen])
            logits[own] = [weighted(parts[part], row | {"bias": 1}) for row in rows[own]]
        return logits

    def counts(levels: Ints, which: Mask) -> Floats:
        """For each group and threshold, how many of these answers pass."""
        table = np.zeros((len(is_tested), len(_THRESHOLDS) + 1))
        np.add.at(table, (numbers[which], levels[which]), 1)
        return table[is_tested, :0:-1].cumsum(axis=1)[:, ::-1]

    def limited(
        part: str, logits: Floats, wrong: Mask, of_passed: _Limits = (), of_all: _Limits = ()
    ) -> Floats:
        """Which answers pass, under the tilt and threshold that pass most within the limits.

        A single wrong one is let pass, since a small group would otherwise decide by chance.
        """

        def trial(tilt: tuple[float, float]) -> tuple[Mask, tuple[float, float], float]:
            levels = np.searchsorted(_THRESHOLDS, logits + traits @ tilt)
            allowed = [(share * counts(levels, own), own) for share, own in of_passed]
            allowed += [(share * counts(0 * levels + 1, own)[:, :1], own) for share, own in of_all]
            holds = [
                counts(levels, wrong & own) <= np.maximum(leeway * most, 1) for most, own in allowed
            ]
            at = np.all(holds, axis=(0, 1)).argmax()
            return levels > at, tilt, _THRESHOLDS[at]

        trials = map(trial, product(*_TILTS))
        passed, tilt, threshold = max(trials, key=lambda each: shares @ (each[0] & ~wrong))
        for lead, parts in fitted.items():
            parts[part]["threshold"] = threshold
            for name, more in zip(_tilted(lead), tilt, strict=True):
                if name in parts[part]:
                    parts[part][name] += more
        return np.where(passed, 0, -np.inf)

    passed = limited(
        "genus",
        modelled("genus", right_genus),
        ~right_genus,
        of_passed=[(WRONG_GENUS, held)],
        of_all=[(WRONG_GENUS_WHEN_MISSING, ~held)],
    )
    passed = limited(
        "species",
        passed + modelled("species", right, held),
        ~right,
        of_passed=[(WRONG_WHEN_CONFIDENT, held & ~outshone)],
    )
    limited(
        "held",
        passed + modelled("held", held & ~outshone),
        ~right,
        of_all=[(CONFIDENT_WHEN_MISSING, ~held | outshone)],
    )
    alike = modelled("alike", right, rows=np.array([_likeness(row) for row in rows]))
    asked = [held & (numbers == each) for each in np.flatnonzero(is_tested)]
    for lead, parts in fitted.items():
        named = right & (leads == lead)
        parts["alike"]["threshold"] = min(
            np.quantile(np.where(named, alike, np.inf)[own], leeway * TURNED_AWAY, method="higher")
            for own in (*asked, named)
            if own.any()
        )
    return fitted


def rounded(numbers: Any) -> Any:
    """As they are stored: to three places, and without those that are 0."""
    if isinstance(numbers, Mapping):
        return {name: found for name, each in numbers.items() if (found := rounded(each)) != 0}
    return round(float(numbers), 3)
