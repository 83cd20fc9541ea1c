from dataclasses import replace
from functools import cache
from itertools import count

import cv2
import numpy as np
import pytest

from leafwise.features import outline_features
from leafwise.imaging import Photo
from leafwise.imaging.drawing import SHAPES, draw_leaf
from leafwise.index.fitted import fit_index
from leafwise.models.catalogue import DEFAULT, SMALL
from leafwise.models.describer import Describer
from leafwise.models.descriptor import KIND, Kind, outline_of
from leafwise.models.views.pose import find_pose
from leafwise.recogniser import Recogniser
from leafwise.segmentation import Segmentation
from tests.support.descriptors import library

OUTLINE_ONLY = Describer(SMALL)


def photo(rgb):
    rgb = np.ascontiguousarray(rgb, np.uint8)
    return Photo(rgb, None, rgb.shape[1], rgb.shape[0])


def seen(describer, rgb, **options):
    look = describer.look(photo(rgb), **options)
    return look.description, look.leaf


@cache
def drawn(shape, seed=0):
    return draw_leaf(shape, seed, 320)


def as_photo(shape, seed=0):
    return drawn(shape, seed)[0]


def as_grey(shape, seed=0):
    return np.dstack([cv2.cvtColor(as_photo(shape, seed), cv2.COLOR_RGB2GRAY)] * 3)


def as_silhouette(shape, seed=0):
    return np.dstack([drawn(shape, seed)[1] * 255] * 3)


def in_foliage(shape):
    rng = np.random.default_rng(0)
    rgb, mask = drawn(shape, 5)
    blotches = cv2.resize(rng.integers(0, 200, (30, 40, 3), np.uint8), mask.shape[::-1])
    return np.where(mask[..., None], rgb, blotches)


@pytest.fixture(scope="module")
def mixed(describer):
    """Two leaves of each shape: photos of some shapes, grey scans or silhouettes of the others."""
    styles = [as_photo, as_grey, as_silhouette]
    pictures = [styles[at % 3](shape, seed) for at, shape in enumerate(SHAPES) for seed in (0, 1)]
    matrix = np.array([describer.look(photo(picture)).description.vector for picture in pictures])
    return fit_index(library(np.arange(len(matrix)) // 2, matrix))


def ask(index, describer, *pictures):
    return index.answer(
        [describer.look(photo(each)).description for each in pictures], 3, genus_of={}
    )


@pytest.mark.parametrize("shape", SHAPES)
def test_a_photo_finds_its_species_whatever_kind_of_picture_the_library_has(
    mixed, describer, shape
):
    assert ask(mixed, describer, as_photo(shape, 5)).candidates[0].species == SHAPES.index(shape)


@pytest.mark.parametrize(
    "change",
    [np.rot90, np.fliplr, lambda rgb: rgb * 0.4, lambda rgb: cv2.resize(rgb, None, fx=0.5, fy=0.5)],
    ids=["turned", "mirrored", "dark", "small"],
)
def test_pose_light_and_size_do_not_change_the_answer(mixed, describer, change):
    best = ask(mixed, describer, change(as_photo("heart", 5))).candidates[0]
    assert best.species == SHAPES.index("heart")


@pytest.mark.parametrize("degrees", [0, 70, 160, 250])
def test_a_broad_leaf_is_stood_on_its_petiole(degrees):
    towards_base = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    blade = cv2.ellipse(
        np.zeros((300, 300), np.uint8), (150, 150), (60, 72), degrees, 0, 360, 1, -1
    )
    whole = cv2.line(blade.copy(), (150, 150), np.int32(150 + 140 * towards_base), 1, 4)
    turn = find_pose(Segmentation(blade > 0, whole > 0)).turn
    np.testing.assert_allclose(turn @ towards_base, [0, 1], atol=0.1)
    assert np.linalg.det(turn) == pytest.approx(1)


@pytest.mark.parametrize(
    ("style", "kind"),
    [
        (as_photo, Kind.PHOTO),
        (as_grey, Kind.GREY),
        (as_silhouette, Kind.SILHOUETTE),
        (lambda shape: 255 - as_silhouette(shape), Kind.SILHOUETTE),
        (in_foliage, Kind.CLUTTERED),
    ],
)
def test_the_kind_of_picture_is_told_from_its_pixels(style, kind):
    assert OUTLINE_ONLY.look(photo(style("oval"))).description.vector[KIND] == kind


def cut_in_half(rgb):
    return rgb[:, : int(np.median(np.nonzero(drawn("round")[1])[1]))]


@pytest.mark.parametrize(
    ("change", "flaws"),
    [
        (lambda rgb: rgb, ()),
        (lambda rgb: cv2.GaussianBlur(rgb, (0, 0), 6), ("blurred",)),
        (lambda rgb: cv2.resize(rgb, None, fx=0.2, fy=0.2, interpolation=3), ("too_small",)),
        (cut_in_half, ("cut_off",)),
    ],
)
def test_flaws_are_named(change, flaws):
    assert OUTLINE_ONLY.look(photo(change(as_photo("round")))).description.flaws == flaws


def test_a_photo_outdoors_is_described_whole_and_no_outline_is_traced(mixed, describer):
    described, leaf = seen(describer, in_foliage("lobed"))
    assert described.vector[KIND] == Kind.UNTRACED and not leaf.found and not described.flaws
    assert mixed.answer([described], 3, genus_of={}).candidates


@pytest.mark.parametrize("guess", [False, True], ids=["scene", "guessed outline"])
@pytest.mark.parametrize("organ", ["leaf", "flower", "bark"])
def test_only_a_leaf_is_to_be_marked(mixed, describer, organ, guess):
    thicket = cv2.GaussianBlur(in_foliage("lobed"), (0, 0), 5)
    described, _ = seen(describer, thicket, organ=organ, guess=guess)
    answer = mixed.answer([described], 3, genus_of={})
    assert answer.candidates and answer.verdict != "confident"
    assert answer.hint_would_help == (organ == "leaf")
    assert ("mark the leaf" in answer.reason) == (organ == "leaf" and guess)


def test_another_organ_is_never_traced_even_on_paper(describer):
    described, leaf = seen(describer, as_photo("star"), organ="flower")
    assert described.vector[KIND] == Kind.UNTRACED and not leaf.found
    blank = photo(np.full((200, 300, 3), 240))
    assert describer.look(blank, organ="flower").description.vector is None


def test_a_library_does_not_learn_its_paper(describer):
    def scene(colour, shape, seed):
        rgb, mask = drawn(shape, seed)
        picture = np.where(mask[..., None], rgb, np.array(colour, np.uint8))
        return (
            describer.look(photo(picture)).description.vector[SMALL.layout.close_up].astype(float)
        )

    papers = {"oval": (250, 170, 190), "toothed": (170, 200, 250)}
    scenes = np.array([scene(paper, s, seed) for s, paper in papers.items() for seed in range(3)])
    swapped = scene(papers["toothed"], "oval", 0)
    assert np.corrcoef(swapped, scenes[0])[0, 1] > 0.97 and (scenes @ swapped).argmax() == 0


def test_a_blank_page_has_no_leaf_and_is_passed_over_among_others(mixed, describer):
    blank = np.full((200, 300, 3), 240)
    alone = ask(mixed, describer, blank)
    assert (alone.verdict, alone.candidates) == ("no_leaf", [])
    assert ask(mixed, describer, blank, as_photo("fan")) == ask(mixed, describer, as_photo("fan"))


def test_a_thing_that_is_no_leaf_is_like_nothing_in_the_library(mixed, describer):
    page = np.full((240, 320, 3), 240, np.uint8)
    cv2.rectangle(page, (80, 60), (240, 180), (200, 30, 30), -1)
    cv2.putText(page, "STOP", (95, 135), cv2.FONT_HERSHEY_SIMPLEX, 1.6, (20, 20, 90), 5)
    answer = ask(mixed, describer, page)
    assert answer.verdict == "unknown_species" and answer.candidates


def test_without_the_model_the_outline_answers_and_the_answer_says_so(mixed):
    answer = ask(mixed, OUTLINE_ONLY, as_photo("star", 5))
    assert answer.candidates[0].species == SHAPES.index("star")
    assert answer.outline_only and "outline" in answer.reason


def test_the_stored_outline_features_are_the_papers():
    described, leaf = seen(OUTLINE_ONLY, as_photo("lobed"))
    expected = outline_features(leaf.mask if leaf.detail is None else leaf.detail)
    np.testing.assert_allclose(outline_of(described.vector), expected, rtol=1e-3, atol=1e-6)


def test_a_cached_embedding_is_the_same_and_spares_the_model(embedder, describer, tmp_path):
    leaf = photo(as_photo("fan"))
    first = Describer(SMALL, embedder, cache=tmp_path).look(leaf).description.vector
    again = Describer(SMALL, object(), cache=tmp_path).look(leaf).description.vector
    assert first.tobytes() == again.tobytes() == describer.look(leaf).description.vector.tobytes()


def test_what_no_scorer_reads_is_not_computed_and_the_answer_is_the_same(embedder):
    passes = []

    class Counting:
        def embed(self, *picture, **options):
            passes.append(options)
            return embedder.embed(*picture, **options)

    model = replace(SMALL, views=replace(SMALL.views, frame=8, cut_out_share=0))
    whole = Describer(model, Counting())
    outdoors = [seen(whole, in_foliage(shape), organ="bark")[0].vector for shape in SHAPES[:3]]
    index = fit_index(replace(library(np.arange(3), np.array(outdoors)), model=model))
    recogniser, leaf = Recogniser(whole, index, {}), photo(as_photo("lobed"))
    passes.clear()

    spared = recogniser.look(leaf).description

    assert passes == [{"tokens": False}], "A library from outdoors reads the close-up alone."
    assert recogniser.answer([spared], 3) == recogniser.answer([whole.look(leaf).description], 3)
    passes.clear()
    by_name_alone = replace(whole, unused=model.scorers)
    assert all(seen(by_name_alone, rgb)[0].embedded for rgb in (leaf.rgb, in_foliage("oval")))
    assert not passes


def test_the_time_of_both_networks_counts_as_embedding(embedder, monkeypatch):
    clock = count()
    monkeypatch.setattr("leafwise.models.describer.time.perf_counter", lambda: next(clock))
    model = replace(SMALL, names=replace(DEFAULT.names, image=SMALL.backbone))
    both = Describer(model, embedder, embedder)

    found = seen(both, in_foliage("oval"), organ="bark", specimen=True)[0]

    assert found.seconds == {"segment": 1, "embed": 2}
