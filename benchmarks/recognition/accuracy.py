"""How often the species is named."""

import numpy as np

from benchmarks.described_sets import data_folder
from benchmarks.recognition.sets import (
    FIELD,
    KEW,
    LAB,
    REGIONAL,
    WILD,
    WILD_LEAVES,
    hits,
    index_of,
    photos_of,
    rates,
    wild_folds,
)
from leafwise.evaluation import evaluate
from leafwise.index.fitted import fit_index


def _evaluated(train, test=None, halves_of=FIELD, **options):
    folder = data_folder()
    report = evaluate([folder / name for name in train], test and folder / test, **options)
    title = " + ".join(train) + (f" → {test}" if test else f", {report['protocol']}")
    print(f"{title}: {report['top1']:.3f} / {report['top5']:.3f} (n={report['n']})")
    names = sorted(each.name for each in (folder / halves_of).iterdir())
    for half, own in (("odd", names[::2]), ("even", names[1::2])):
        rows = [row for row in report["by_species"] if row["species"] in own]
        weights = [row["n"] for row in rows]
        top = [np.average([row[k] for row in rows], weights=weights) for k in ("top1", "top5")]
        print(f"  {half} half: {top[0]:.3f} / {top[1]:.3f} (n={sum(weights)})")
    print(f"  calibration error {report['calibration_error']:.3f}")
    for verdict, found in report["verdicts"].items():
        if found["share"]:
            print(f"  {verdict}: {found['share']:.3f} of photos, {found['accuracy']:.3f} right")


def pairings():
    """Libraries and photos, on paper and outdoors."""
    _evaluated([WILD], halves_of=WILD, protocol="cv:5")
    _evaluated([WILD], FIELD, WILD)
    _evaluated([LAB, REGIONAL], WILD_LEAVES, WILD)
    _evaluated([LAB], FIELD)
    _evaluated([LAB, REGIONAL], FIELD)


def across():
    """The starter's silhouettes, alone and beside photos."""
    for train in ([KEW], [LAB, KEW], [LAB, REGIONAL, KEW]):
        _evaluated(train, FIELD)


def within():
    """Top-1 within a set, over ten seeds."""
    protocols = {"flavia-grey": "split:40:10", "swedish": "split:25:50", KEW: "half"}
    for name, protocol in protocols.items():
        report = evaluate(data_folder() / name, protocol=protocol, seeds=10)
        error, calibration = report["standard_error"]["top1"], report["calibration_error"]
        print(f"{name}: {report['top1']:.4f} ± {error:.4f}, calibration error {calibration:.3f}")


def on_tree():
    """The genus of leaves on the tree, with no hint."""
    for train in ([LAB, REGIONAL], [WILD]):
        report = evaluate(
            [data_folder() / each for each in train], data_folder() / "on-tree", rank="genus"
        )
        print(f"{' + '.join(train)}: top-1 {report['top1']:.3f} (n={report['n']})")


def _in_groups(photos, size):
    groups = []
    for species in sorted({species for species, _ in photos}):
        own = [photo for other, photo in photos if other == species]
        groups += [(species, *own[at : at + size]) for at in range(0, len(own) - size + 1, size)]
    return groups, [(species, shot) for species, *shots in groups for shot in shots]


def several_photos():
    """One photo against several of the same species."""
    triples, singles = _in_groups(photos_of(FIELD), 3)
    for names in ([LAB], [LAB, REGIONAL]):
        one, three = (rates(hits(index_of(*names), each)) for each in (singles, triples))
        print(f"{' + '.join(names)}: one {one}, three {three}")
    found = [
        [hits(index, each) for each in _in_groups(photos, 2)]
        for library, photos in wild_folds()
        for index in [fit_index(library)]
    ]
    two, one = (rates(*each) for each in zip(*found, strict=True))
    print(f"{WILD}, any organs: one {one}, two {two}")
