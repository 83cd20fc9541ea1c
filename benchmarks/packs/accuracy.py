"""A pack's answers beside the server's, on the same photos.

The pack's graph is run in its two halves, so that its descriptors can be cached.
"""

import hashlib
from functools import cache

import numpy as np

from benchmarks.described_sets import describe
from benchmarks.recognition.sets import FIELD, KEW, LAB, REGIONAL, WILD
from leafwise.computing.cache import ArrayCache
from leafwise.computing.splits import folds
from leafwise.imaging import read_photo
from leafwise.index.fitted import fit_index
from leafwise.pack import describing
from leafwise.pack.classifier import VERDICTS, Classifier
from leafwise.pack.graph_builder import FLOAT, Graph
from leafwise.pack.packing import MODEL
from leafwise.pack.portable_network import read_network
from leafwise.settings import Settings

FIELD_STEP = 3  # every third field photo is tested
# The share of its photos that a library of 300 species, with 40 photos each, keeps as exemplars.
CONDENSED = 0.53


@cache
def network():
    return read_network(MODEL.backbone, Settings())


@cache
def _describer(as_silhouette):
    graph = Graph()
    found = describing.describe(graph, MODEL, network(), as_silhouette=as_silhouette)
    kind = graph.row(found.is_traced.cast(), found.on_paper.cast())
    model = graph.model(vector=(found.vector, [MODEL.layout.size]), kind=(kind, [2]))
    folder = f"pack-descriptors-{hashlib.sha256(model).hexdigest()[:12]}"
    return graph.session(model), ArrayCache(Settings().cache, folder)


def _described(photo, as_silhouette):
    session, kept = _describer(as_silhouette)
    if not (found := kept.get(photo.digest)):
        vector, kind = session.run(None, {"image": read_photo(photo.path).rgb})
        kept.put(photo.digest, found := {"vector": vector, "kind": kind})
    return found


def by_pack(sets, library, rows, **options):
    """For each photo: its species, the best five, the best score and the verdict."""
    classifier, graph = Classifier.fit(library, **options), Graph()
    vector, kind = (
        graph.input("vector", FLOAT, [MODEL.layout.size]),
        graph.input("kind", FLOAT, [2]),
    )
    scores, closeness = classifier.answer(
        describing.Described(vector, kind[0] > 0.5, kind[1] > 0.5)
    )
    session = graph.session(graph.model(scores=(scores, ["species"]), closeness=(closeness, [])))
    confident, unknown = VERDICTS.values()
    photos = sets.library.photos
    for row in rows:
        found = _described(photos.photos[row], classifier.of_silhouettes)
        scores, closeness = session.run(None, found)
        is_sure = scores.max() >= confident["score"] and closeness >= confident["closeness"]
        verdict = "unknown_species" if closeness < unknown["closeness"] else "uncertain"
        best = classifier.species[np.argsort(-scores)[:5]]
        yield photos.species[row], best, scores.max(), "confident" if is_sure else verdict


def by_server(sets, library, rows):
    index, described = fit_index(library), sets.library.descriptions
    for row in rows:
        answer = index.answer([described[row]] if row in described else [], 5, genus_of={})
        best = answer.candidates
        score = best[0].score if best else 0
        yield sets.library.photos.species[row], [c.species for c in best], score, answer.verdict


def report(title, answers, odd):
    species, best, scores, verdicts = zip(*answers, strict=True)
    first = np.array([own in five[:1] for own, five in zip(species, best, strict=True)])
    among = np.array([own in five for own, five in zip(species, best, strict=True)])
    scores, verdicts, is_odd = np.array(scores), np.array(verdicts), np.isin(species, odd)
    bins = np.minimum(scores * 10, 9).astype(int)
    error = np.abs(np.bincount(bins, scores - first)).sum() / len(scores)
    sure = verdicts == "confident"
    print(
        f"  {title:<18} {first.mean():.3f} / {among.mean():.3f} (n={len(first)}),"
        f" odd {first[is_odd].mean():.3f}, even {first[~is_odd].mean():.3f};"
        f" mean score {scores.mean():.2f}, calibration error {error:.3f};"
        f" confident {sure.mean():.3f}, {first[sure].sum()} of {sure.sum()} right;"
        f" unknown {(verdicts == 'unknown_species').mean():.3f}",
        flush=True,
    )


def _odd(sets, name):
    return np.unique(sets.library.photos.species[sets.rows(name)])[::2]


def _without_species(sets, library, rows):
    """How often photos are named confidently when the library lacks a fifth of its species."""
    lacking = np.unique(library.species)[::5]
    rest = library.take(~np.isin(library.species, lacking))
    rows = rows[np.isin(sets.library.photos.species[rows], lacking)]
    for title, ask in (("server", by_server), ("pack", by_pack)):
        verdicts = [verdict for *_, verdict in ask(sets, rest, rows)]
        print(f"  missing species, {title}: {verdicts.count('confident')} of {len(rows)} confident")


def wild():
    """wild-trees, five folds."""
    sets = describe(WILD)
    whole = sets.references(WILD)
    splits = [
        (whole.take(train), whole.rows[test])
        for train, test in folds(whole.species, whole.groups, 5, 1)
    ]
    budget = round(CONDENSED * len(splits[0][0]) * 400)
    for title, ask, options in (
        ("server", by_server, {}),
        ("pack", by_pack, {}),
        ("pack, condensed", by_pack, {"budget": budget}),
    ):
        answers = [each for split in splits for each in ask(sets, *split, **options)]
        report(title, answers, _odd(sets, WILD))
    _without_species(sets, whole, whole.rows)


def _on_field(*names, halves_of=FIELD, step=FIELD_STEP):
    sets = describe(*names, FIELD)
    library, rows = sets.references(*names), sets.rows(FIELD)[::step]
    rows = rows[np.isin(sets.library.photos.species[rows], library.species)]
    report("server", by_server(sets, library, rows), _odd(sets, halves_of))
    report("pack", by_pack(sets, library, rows), _odd(sets, halves_of))
    return sets, library, rows


def wild_to_paper():
    """wild-trees → Leafsnap's field photos of its species."""
    _on_field(WILD, halves_of=WILD, step=1)


def paper():
    """Leafsnap's lab and regional photos → a third of its field photos."""
    _without_species(*_on_field(LAB, REGIONAL))


def silhouettes():
    """Kew's silhouettes → Leafsnap's field photos of its species."""
    _on_field(KEW, step=1)
