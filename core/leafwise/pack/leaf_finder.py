"""Finding a leaf on a plain ground inside the graph: a small cousin of the server's segmenter.

It works in that one's units, so that a shadow darkens the ground and hardly tints it.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from leafwise.pack import planes
from leafwise.pack.graph_builder import INT, Value
from leafwise.pack.planes import average, blurred, grown, resized, shrunk

SIDE = 256  # of the square in which the leaf is traced
_COARSE = 256.0  # the photo's longer side while the leaf is sought
_OPPONENTS = np.array([[0.3276, 0.4524, 0.22], [0.7, -0.7, 0], [0.336, 0.464, -0.8]])
_DARK = 22.0
_MOST_STEPS = 200  # of a region's growth


@dataclass(frozen=True)
class Finding:
    """Taken from the server's segmenter, or chosen by agreement with its masks on the odd species
    of Leafsnap's field photos."""

    ground: tuple[float, ...] = (0.25, 0.15, 0.1)  # the contrast up to which a pixel is ground
    strong: float = 0.2  # and from which it may be leaf
    full_tint: float = 0.3
    shade_trust: float = 0.1
    most_tint_trust: float = 0.85
    level: float = 0.52  # the evidence that makes a pixel leaf
    stalk: float = 0.13  # the height of a ridge that does
    grain: float = 0.06  # the contrast of a ridge that is only the paper's
    speck: float = 0.13  # the share of its surroundings below which a part of the mask is noise
    gloss: float = 0.35  # the share of the leaf's depth that does, where the leaf encloses it
    edge_reach: int = 3  # pixels
    edge_tint: float = 0.5
    edge_height: float = 0.52
    least_level: float = 0.2  # at the edge, the evidence below which a pixel is never leaf,
    sure_level: float = 1.1  # and above which it always is
    margin: float = 1.2  # of the square, around the leaf as it was first seen
    rough_step: float = 0.12  # of the ground's brightness, between neighbouring pixels
    most_rough: float = 0.15  # the share of the ground that may be rough
    most_rough_in_dark: float = 0.02  # where the ground is darker than the leaf, as outdoors
    most_cut: float = 0.08  # the share of the photo's border that the leaf may cover
    least_area: float = 0.0005


TUNED = Finding()


class _Hue(NamedTuple):
    """How the leaf differs from its ground."""

    darker: Value
    tint: Value  # redder and yellower


class Sighting(NamedTuple):
    """The likeliest leaf, in a small copy of the photo."""

    is_plain: Value  # it lies alone on a smooth ground,
    on_paper: Value  # which is lighter than it
    region: Value
    ground: Value
    hue: _Hue


class FoundLeaf(NamedTuple):
    picture: Value  # a square around the leaf
    mask: Value


def seek_leaf(photo: Value) -> Sighting:
    size = planes.size_of(photo)
    colour = planes.mixed(resized(photo, size * (_COARSE / size.max())), _OPPONENTS)
    ground = _ground(resized(colour, planes.size_of(colour) / 3.0))
    darker, tint = _contrast(colour, resized(ground, planes.size_of(colour), antialias=False))
    seed = (_strength(darker, tint) > TUNED.strong).cast() * _central(colour)
    seed = seed * ((tint * tint).sum(1) + 0.002)
    hue = _Hue(average(darker, seed), average(tint, seed))
    solid = (_evidence(darker, tint, hue) > TUNED.level).cast()
    region = _likeliest_region(solid("Max", _stalks(_shade(darker, hue), solid, 2, hue)))
    is_plain = _is_plain(colour, region, hue)
    return Sighting(is_plain, is_plain & (hue.darker.sum() > 0.0), region, ground, hue)


def trace_leaf(photo: Value, seen: Sighting) -> FoundLeaf:
    size, (x, y), hue = planes.size_of(photo), planes.coordinates(seen.region), seen.hue
    (across, half_width), (down, half_height) = (planes.span(seen.region, each) for each in (x, y))
    length = (half_width * size[1])("Max", half_height * size[0]) + 3.0 * size.max() / _COARSE
    length = TUNED.margin * length
    steps = planes.grid(SIDE)
    x, y = across + steps[0] * (length / size[1]), down + steps[1] * (length / size[0])
    small = resized(photo, size * (float(SIDE) / length)("Min", 1.0), "cubic")
    picture = planes.sampled(small, x, y, mode="bicubic").clip(0.0, 255.0)
    darker, tint = _contrast(planes.mixed(picture, _OPPONENTS), planes.sampled(seen.ground, x, y))
    near = (planes.sampled(grown(seen.region, 1), x, y, "zeros") > 0.5).cast()
    evidence, shade = _evidence(darker, tint, hue), _shade(darker, hue)
    solid = (evidence > TUNED.level).cast() * near
    solid = solid("Max", _enclosed(solid) * (shade > TUNED.gloss).cast())
    # A JPEG blurs colour, so the edge itself is where brightness is half-way to the leaf's.
    profile = shade + TUNED.edge_tint * evidence
    low, high = shrunk(profile, TUNED.edge_reach), grown(profile, TUNED.edge_reach)
    inside = (profile > low + TUNED.edge_height * (high - low)) & (evidence > TUNED.least_level)
    edge = (inside | (evidence > TUNED.sure_level)).cast() * grown(solid, 2)
    stalks = _stalks(blurred(shade, 1), solid, 4, hue) * near
    mask = shrunk(solid, TUNED.edge_reach)("Max", edge, stalks)
    return FoundLeaf(picture, mask * (blurred(mask, 4) > TUNED.speck).cast())


def _contrast(colour: Value, ground: Value) -> tuple[Value, Value]:
    light, ground_light = colour.part(0, 1, 1), ground.part(0, 1, 1)
    darker = (ground_light - light) / (light("Max", ground_light) + _DARK)
    expected = ground.part(1, 3, 1) * (light / (ground_light + 3.0))
    return darker, (colour.part(1, 3, 1) - expected) / (light + _DARK)


def _length(tint: Value) -> Value:
    return (tint * tint).sum(1)("Sqrt")


def _strength(darker: Value, tint: Value) -> Value:
    return darker("Abs") + _length(tint)


def _central(plane: Value) -> Value:
    x, y = planes.coordinates(plane)
    return (-2.5 * (x * x + y * y))("Exp")


def _ground(colour: Value) -> Value:
    """The ground's colour everywhere, spread from the pixels that are like the photo's rim."""
    x, y = planes.coordinates(colour)
    rim = (x("Abs")("Max", y("Abs")) > 0.6).cast()
    ground = average(colour, rim)
    for _ in range(4):  # towards the median
        ground = average(colour, rim / (_strength(*_contrast(colour, ground)) + 0.03))
    for most in TUNED.ground:
        bare = shrunk((_strength(*_contrast(colour, ground)) < most).cast(), 1)
        both = colour.graph.op("Concat", colour * bare, bare, axis=1)
        sums = both.mean(2, 3) * 1e-4 + 1e-9
        for cells, weight in ((4, 0.02), (14, 1.0)):
            local = resized(both, [cells, cells])
            sums = sums + resized(local, planes.size_of(colour), antialias=False) * weight
        ground = sums.part(0, 3, 1) / sums.part(3, 4, 1)
    return ground


def _depth(hue: _Hue) -> Value:
    return hue.darker("Abs")("Max", 0.12)


def _shade(darker: Value, hue: _Hue) -> Value:
    return darker * (hue.darker("Sign") / _depth(hue))


def _evidence(darker: Value, tint: Value, hue: _Hue) -> Value:
    """About 1 on the leaf. Colour tells it from its shadow; a grey scan has only brightness."""
    own = _length(hue.tint)("Max", 0.01)
    full = own("Min", (own * TUNED.full_tint)("Max", TUNED.full_tint))
    along = (tint * hue.tint).sum(1) / own
    coloured = (along("Max", _length(tint) - own - 0.04) / full).clip(-0.5, 1.5)
    trust = own * own / (own * own + TUNED.shade_trust * hue.darker * hue.darker)
    trust = trust("Min", TUNED.most_tint_trust)
    return trust * coloured + (1.0 - trust) * _shade(darker, hue).clip(0.0, 1.3)


def _stalks(shade: Value, solid: Value, radius: int, hue: _Hue) -> Value:
    """Ridges, which are too thin to reach the leaf's contrast."""
    shade = shade.clip(0.0, 1.0)("Max", solid)
    ridge = shade - grown(shrunk(shade, radius), radius)
    least = (TUNED.grain / _depth(hue))("Max", TUNED.stalk)
    return (ridge > (grown(ridge, radius // 2) * 0.5)("Max", least)).cast()


def _halved(mask: Value) -> Value:
    return mask("MaxPool", kernel_shape=[2, 2], strides=[2, 2], pads=[0, 0, 1, 1])


def _spread(values: Value, within: Value, reach: int) -> Value:
    """Each connected part of a mask takes the largest of its values."""

    def step(_turn: Value, before: Value) -> tuple[Value, Value]:
        after = grown(grown(before, reach) * within, reach) * within
        return (after - before).max() > 0.0, after

    return values.graph.repeat(_MOST_STEPS, step, values * within)[0]


def _enclosed(mask: Value) -> Value:
    """The mask with its holes filled, less its rim."""
    bare = 1.0 - _halved(mask)
    outside = resized(_spread(_border(bare), bare, 1), [SIDE, SIDE], "nearest", antialias=False)
    return 1.0 - grown(outside, 2)


def _likeliest_region(mask: Value) -> Value:
    """Of a mask's connected regions, at half its size, one that is large, central and whole."""
    graph = mask.graph
    mask = _halved(mask)
    count = mask("Size")
    labels = _spread(graph.op("Range", 1, count + 1, 1).cast()("Reshape", mask("Shape")), mask, 2)

    def totals(weights: Value) -> Value:
        empty = graph.row(count + 1)("ConstantOfShape")
        places, values = labels.reshape(-1).cast(INT), (weights * mask).reshape(-1)
        return empty("ScatterElements", places, values, reduction="add")

    merit = totals(_central(mask)) / (1.0 + totals(_border(mask)))
    return labels("Equal", merit.argmax().cast()).cast() * mask


def _border(plane: Value) -> Value:
    ones = plane * 0.0 + 1.0
    inside = ones("AveragePool", kernel_shape=[3, 3], pads=[1] * 4, count_include_pad=1)
    return (inside < 0.99).cast()


def _is_plain(colour: Value, region: Value, hue: _Hue) -> Value:
    """Whether the ground is smooth, and the leaf lies within it."""
    size = planes.size_of(region) * 0.75
    light = resized(colour.part(0, 1, 1), size)
    bare = (resized(grown(region, 4), size) < 0.01).cast()
    step = TUNED.rough_step * (average(light, bare) + 20.0)
    rough = average((grown(light, 1) - shrunk(light, 1) > step).cast(), bare).sum()
    most_rough = (hue.darker.sum() > 0.0).choose(TUNED.most_rough, TUNED.most_rough_in_dark)
    is_whole = average(region, _border(region)).sum() < TUNED.most_cut
    return (rough < most_rough) & is_whole & (region.mean() > TUNED.least_area)
