"""How often the species is named."""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from benchmarks.described_sets import data_folder, describe
from benchmarks.recognition import pairings as p
from benchmarks.recognition.sets import FIELD, KEW, LAB, REGIONAL, WILD, sets
from leafwise.computing.splits import folds
from leafwise.evaluation import evaluate
from leafwise.index.fitted import fit_index
from leafwise.index.ranking import fused


def _place(scores, case):
    return np.count_nonzero(scores > scores[case.ranking.species == case.truth].max(initial=-1))


def rates(cases, scores_of=lambda case: case.without_starter().outcome()[0]):
    """Of all the photos, and of the odd and the even species'."""
    cases = list(cases)
    places = np.array([_place(scores_of(case), case) for case in cases])
    odd = np.array([case.is_odd for case in cases])
    parts = (
        f"{100 * np.mean(p < 1):.1f} / {100 * np.mean(p < 5):.1f}"
        for p in (places, places[odd], places[~odd])
    )
    return "{} (odd {}; even {}; n={})".format(*parts, len(cases))


def pairings():
    """Libraries and photos, on paper and outdoors, without the starter."""
    for title, cases in p.headline().items():
        scores = [case.without_starter().outcome()[0] for case in cases]
        best = np.max([each.max(keepdims=True) for each in scores], axis=1)
        right = [_place(*pair) == 0 for pair in zip(scores, cases, strict=True)]
        error = np.abs(np.bincount(np.minimum(best * 10, 9).astype(int), best - right)).sum()
        print(f"{title}: {rates(cases)}, calibration error {error / len(cases):.3f}")


def starter():
    """With the starter's 600 names: on a new install, and behind a library."""
    if not sets().starter.species.size:
        return

    def with_starter(case):
        return case.outcome()[0]

    def installed(photographed):
        wild = sets().library(WILD)
        for species in np.unique(wild.species)[::10] if photographed else [-1]:
            own = wild.take(wild.species == species)
            yield sets().named(own, own.species), wild.rows[wild.species != species]

    print(f"a new install → {WILD}: {rates(p.cases(installed(False)), with_starter)}")
    print(f"the others, with one species imported: {rates(p.cases(installed(True)), with_starter)}")
    for title, cases in p.headline().items():
        print(f"{title}: {rates(cases, with_starter)}")


def uneven():
    """Libraries that are mixed, or hold some species less well than others."""
    cut = sets().library(LAB)
    cut = np.unique(cut.species)[::3]
    both = next(p.across(FIELD, LAB, REGIONAL))
    for title, cases in {
        "wild-trees, with lab + regional added": p.cases(p.wild_beside_paper()),
        "lab + regional → field, with wild-trees added": p.cases(
            p.across(FIELD, LAB, REGIONAL, WILD)
        ),
        "field, of lab's species that are cut to two leaves": (
            case
            for case in p.cases(p.few_photos(FIELD, LAB, photos=2, of_a_third=True))
            if case.truth in cut
        ),
        "one lab leaf a species → field": p.cases(p.few_photos(FIELD, LAB, photos=1)),
        "Kew's silhouettes → field": p.cases(p.across(FIELD, KEW)),
        "field, known only as silhouettes": (
            case
            for case in p.cases(p.as_silhouettes())
            if case.truth in sets().library(KEW).species
        ),
        "lab → field, without the weights": p.cases(p.across(FIELD, LAB), embedded=False),
        "lab + regional → field, without the weights": p.cases([both], embedded=False),
    }.items():
        print(f"{title}: {rates(cases)}")


def several_photos():
    """Photos of one species together."""
    for title, count in {
        "wild-trees, five folds": 2,
        "lab → field": 3,
        "lab + regional → field": 3,
    }.items():
        alike = {}
        for case in p.headline()[title]:
            alike.setdefault((id(case.prior), case.truth), []).append(case.without_starter())
        groups = [
            own[at : at + count]
            for own in alike.values()
            for at in range(0, len(own) - count + 1, count)
        ]
        together = (replace(group[0], photo=[case.ranking for case in group]) for group in groups)
        print(f"{title}, one: {rates(case for group in groups for case in group)}")
        print(f"  {count}: {rates(together, lambda case: softmax(fused(case.photo) + case.prior))}")


def depth():
    """Top-1 on `lookalikes` over five folds, by the number of photos that a species has."""
    photos = describe("lookalikes")
    library, found = photos.references("lookalikes"), {}
    for train, test in folds(library.species, library.groups, 5, 1):
        queries, train = photos.library.queries(library.rows[test]), library.take(train)
        for count in (0, 5, 11, 20, 30, 40, 56):
            index = fit_index(train.take(p.at_most(train, count)))
            answers = (index.answer([each], 1, genus_of={}).candidates for each in queries)
            given = [each[0].species if each else -1 for each in answers]
            found.setdefault(count, []).extend(given == library.species[test])
    print("; ".join(f"{count}: {100 * np.mean(right):.1f}" for count, right in found.items()))


def within():
    """Top-1 within a set, over ten seeds, through `leafwise evaluate`."""
    protocols = {"flavia-grey": "split:40:10", "swedish": "split:25:50", KEW: "half"}
    for name, protocol in protocols.items():
        report = evaluate(data_folder() / name, protocol=protocol, seeds=10)
        print(f"{name}: {100 * report['top1']:.2f} ± {100 * report['standard_error']['top1']:.2f}")


def untouched():
    """A set that nothing was fitted or chosen on, through `leafwise evaluate`."""
    report = evaluate(data_folder() / "field-guide", protocol="cv:5", seeds=1)
    sure = report["verdicts"]["confident"]
    print(
        f"field-guide, five folds: {100 * report['top1']:.1f} / {100 * report['top5']:.1f} "
        f"(n={report['n']}); confident on {sure['share']:.1%}, {sure['accuracy'] or 0:.1%} right"
    )
