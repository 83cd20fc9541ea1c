"""The accuracy, calibration and robustness figures of docs/recognition.md.

    python -m benchmarks.recognition [SECTION ...]

The first run describes about 11,000 photos; later ones read `leafwise evaluate`'s cache.
"""

import argparse
from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.described_sets import data_folder, describe
from leafwise.evaluation import evaluate
from leafwise.imaging import read_photo
from leafwise.index.checks import compare_libraries
from leafwise.index.fitted import fit_index
from leafwise.models import vectors

LAB, REGIONAL, KEW, FIELD = "leafsnap-lab", "leafsnap-regional", "kew-silhouettes", "leafsnap-field"


@cache
def sets():
    return describe(LAB, REGIONAL, KEW, queries=[FIELD])


@cache
def index_of(*names):
    return fit_index(sets().references(*names))


def field_photos():
    """Each field photo's species and description; None where no leaf was found."""
    library = sets().library
    return [(library.pool.species[row], library.queries.get(row)) for row in sets().rows(FIELD)]


def rates(index, photos):
    """Top-1 and top-5 over (species, description, ...) tuples."""
    hits = np.zeros((len(photos), 5), bool)
    for row, (species, *shots) in enumerate(photos):
        answer = index.answer([shot for shot in shots if shot], 5, genus_of={})
        hits[row, : len(answer.candidates)] = [one.species == species for one in answer.candidates]
    return f"{hits[:, 0].mean():.3f} / {hits.any(axis=1).mean():.3f} (n={len(photos)})"


def across():
    """From other collections to the field photos: top-1 / top-5. Settings saw the odd half."""
    names = sorted(folder.name for folder in (data_folder() / FIELD).iterdir())
    for train in ([LAB], [LAB, REGIONAL], [KEW], [LAB, KEW], [LAB, REGIONAL, KEW]):
        report = evaluate([data_folder() / name for name in train], data_folder() / FIELD)
        print(f"{' + '.join(train)}: {report['top1']:.3f} / {report['top5']:.3f} (n={report['n']})")
        for half, own in (("odd", names[::2]), ("even", names[1::2])):
            rows = [row for row in report["by_species"] if row["species"] in own]
            weights = [row["n"] for row in rows]
            top = [np.average([row[k] for row in rows], weights=weights) for k in ("top1", "top5")]
            print(f"  {half} half: {top[0]:.3f} / {top[1]:.3f} (n={sum(weights)})")
        print(f"  calibration error {report['calibration_error']:.3f}")
        for verdict, found in report["verdicts"].items():
            if found["share"]:
                print(f"  {verdict}: {found['share']:.3f} of photos, {found['accuracy']:.3f} right")


def within():
    """Top-1 within a set, over ten seeds."""
    for name, protocol in (
        ("flavia-grey", "split:40:10"),
        ("swedish", "split:25:50"),
        (KEW, "half"),
    ):
        report = evaluate(data_folder() / name, protocol=protocol, seeds=10)
        error, calibration = report["standard_error"]["top1"], report["calibration_error"]
        print(f"{name}: {report['top1']:.4f} ± {error:.4f}, calibration error {calibration:.3f}")


def on_tree():
    """The genus of leaves on the tree, with no hint."""
    train = [data_folder() / LAB, data_folder() / REGIONAL]
    report = evaluate(train, data_folder() / "on-tree", rank="genus")
    print(f"top-1 {report['top1']:.3f} (n={report['n']})")


def doubt():
    """Things that are not leaves, species that the library lacks, and the genus."""
    files = (path for path in (data_folder() / "formats").glob("*.*"))
    photos = [read_photo(path) for path in sorted(files) if path.suffix not in (".md", ".json")]
    others = [sets().library.extractor.query(photo) for photo in photos]
    for names in ([LAB], [LAB, REGIONAL], [KEW]):
        verdicts = Counter(index_of(*names).answer([o], 1, genus_of={}).verdict for o in others)
        print(f"formats against {' + '.join(names)}: {dict(verdicts)}")

    found = [(species, photo) for species, photo in field_photos() if photo]
    genera = dict(enumerate(sets().library.pool.genus_names))
    for names in ([LAB], [LAB, REGIONAL]):
        references, absent, answers = sets().references(*names), [], []
        for fifth in range(5):
            index = fit_index(references.take(references.species % 5 != fifth))
            asked = [pair for pair in found if pair[0] % 5 in (fifth, (fifth + 1) % 5)]
            absent += [species % 5 == fifth for species, _ in asked]
            answers += [index.answer([photo], 1, genus_of={}) for _, photo in asked]
        area = roc_auc_score(absent, [answer.strangeness for answer in answers])
        print(f"{' + '.join(names)}, a fifth of the species left out: AUROC {area:.3f}")
        for label, wanted in (("left out", True), ("held", False)):
            own = [a.verdict for a, out in zip(answers, absent, strict=True) if out == wanted]
            print(f"  {label}:", {k: round(v / len(own), 3) for k, v in Counter(own).items()})
        answers = [index_of(*names).answer([photo], 1, genus_of=genera) for _, photo in found]
        named = [
            answer.genus == genera[species]
            for answer, (species, _) in zip(answers, found, strict=True)
            if answer.genus and answer.verdict != "confident"
        ]
        print(f"  genus alone: {len(named) / len(found):.3f} of photos, {np.mean(named):.3f} right")


def several_photos():
    """One photo against three of the same species."""
    photos = field_photos()
    triples = []
    for species in sorted({species for species, _ in photos}):
        own = [photo for other, photo in photos if other == species]
        triples += [(species, *own[start : start + 3]) for start in range(0, len(own) - 2, 3)]
    singles = [(species, shot) for species, *shots in triples for shot in shots]
    for names in ([LAB], [LAB, REGIONAL]):
        one, three = rates(index_of(*names), singles), rates(index_of(*names), triples)
        print(f"{' + '.join(names)}: one {one}, three {three}")


def mixed():
    """Libraries that hold some species less well than others, and answers without the model."""
    photos, references = field_photos(), sets().references(LAB, REGIONAL, KEW)
    is_kew = np.isin(references.rows, sets().rows(KEW))
    is_regional = np.isin(references.rows, sets().rows(REGIONAL))
    in_kew = np.isin(references.species, references.species[is_kew])
    index = fit_index(references.take(is_kew | ~in_kew))
    own = [pair for pair in photos if pair[0] in references.species[is_kew]]
    print(f"species held only as silhouettes, among Leafsnap's photos: {rates(index, own)}")

    third = references.species % 3 == 0
    halves = [[pair for pair in photos if (pair[0] % 3 == 0) == own] for own in (True, False)]
    index = fit_index(references.take(~is_kew & (third | ~is_regional)))
    for label, half in zip(("with", "without"), halves, strict=True):
        alone = rates(index_of(LAB), half)
        print(f"regional leaves for a third; species {label}: {rates(index, half)}, from {alone}")

    lab = sets().references(LAB)
    order = np.argsort(lab.species, kind="stable")
    turn = np.arange(len(lab)) - np.searchsorted(lab.species[order], lab.species[order])
    index = fit_index(lab.take(order[(turn < 2) | (lab.species[order] % 3 > 0)]))
    print(f"a third cut to 2 lab leaves; those: {rates(index, halves[0])}")
    print(f"one lab leaf a species: {rates(fit_index(lab.take(order[turn == 0])), photos)}")

    def unembedded(photo):
        vector = photo.vector.copy()
        vector[vectors.EMBEDDED] = 0
        return replace(photo, vector=vector, embedded=False)

    bare = [(species, photo and unembedded(photo)) for species, photo in photos]
    for names in ([LAB], [LAB, REGIONAL]):
        print(f"outline alone, {' + '.join(names)}: {rates(index_of(*names), bare)}")


def refit_checks():
    """Good additions must pass the check before a refit, and shuffled labels must not."""
    both = sets().references(LAB, REGIONAL)
    regional = np.isin(both.rows, sets().rows(REGIONAL))
    first = np.isin(np.arange(len(both)), len(both) - 1 - np.unique(both.species[::-1], True)[1])
    shuffled = both.species.copy()
    shuffled[regional] = np.random.default_rng(0).permutation(shuffled[regional])
    lab_shuffled = both.species.copy()
    lab_shuffled[~regional] = np.random.default_rng(0).permutation(lab_shuffled[~regional])
    changes = {
        "starter, adding lab": ([KEW], sets().references(KEW, LAB)),
        "lab, adding 1 regional leaf a species": ([LAB], both.take(~regional | first)),
        "lab, adding 3": ([LAB], both),
        "lab + regional, adding the starter": (
            [LAB, REGIONAL],
            sets().references(LAB, REGIONAL, KEW),
        ),
        "lab, adding regional with shuffled labels": ([LAB], replace(both, species=shuffled)),
        "regional, adding lab with shuffled labels": (
            [REGIONAL],
            replace(both, species=lab_shuffled),
        ),
    }
    for label, (old, new) in changes.items():
        comparison = compare_libraries(sets().references(*old), new)
        print(f"{label}: {'held back' if comparison.worse else 'passes'}. {comparison.reason}")


def main():
    every = (across, within, on_tree, doubt, several_photos, mixed, refit_checks)
    sections = {section.__name__: section for section in every}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(sections))
    chosen = parser.parse_args().sections or sections
    if unknown := set(chosen) - set(sections):
        parser.error(f"there is no section {unknown.pop()}")
    for name in chosen:
        print(f"\n{name}: {sections[name].__doc__}", flush=True)
        sections[name]()


if __name__ == "__main__":
    main()
