"""The views of `leafwise.models.views`, drawn inside the graph."""

from typing import NamedTuple

import numpy as np

from leafwise.pack import planes
from leafwise.pack.graph_builder import INT, Value
from leafwise.pack.leaf_finder import SIDE, FoundLeaf
from leafwise.pack.planes import average, blurred, grown, shrunk
from leafwise.pack.portable_network import PortableNetwork

# These follow the server's views, since the library's descriptors were made from those.
_MOST_OBLONG = 2.0
_FILL, _CLOSE_UP_MARGIN = 0.96, 1.04
_LUMA, _BRIGHTNESS, _BLACK_LIFT = np.array([0.3, 0.6, 0.1]), 85.0, 8.0
_LEAF_GREEN = np.array([0.8, 1.17, 0.55]).reshape(1, 3, 1, 1)
_GREY, _PAPER_GREY = np.array([0.299, 0.587, 0.114]), 215.0
_LEAST_COVER, _TOUCHED = 0.005, 0.02
_ANGLES, _RINGS = 90, 24
_STALK_RADIUS = 4


class Canvas(NamedTuple):
    """Lays a view out for the network: a row for each patch that is shown, which holds its
    pixels, its position and the share of it that is leaf."""

    network: PortableNetwork
    patch: int

    def rows(self, picture: Value, cover: Value, shown: Value) -> Value:
        down, across = (cover("Shape")[axis] for axis in (2, 3))
        cells = picture("Round").clip(0.0, 255.0).reshape(3, down, self.patch, across, self.patch)
        pixels = cells.transposed(1, 3, 2, 4, 0).reshape(down * across, -1)
        parts = (pixels, self.network.positions(down, across), cover.reshape(-1, 1))
        return picture.graph.op("Concat", *parts, axis=1)("Compress", shown.reshape(-1), axis=0)

    def cover(self, alpha: Value) -> Value:
        return alpha("AveragePool", kernel_shape=[self.patch] * 2, strides=[self.patch] * 2)


def frame(canvas: Canvas, photo: Value, side: int) -> Value:
    """All of a photo, in about `side` × `side` patches."""
    size = planes.size_of(photo)
    oblong = (size[1] / size[0]).clip(1 / _MOST_OBLONG, _MOST_OBLONG)
    rows = (float(side) / oblong("Sqrt"))("Round")
    cells = photo.graph.row(rows, (float(side * side) / rows)("Round"))
    cover = photo.graph.row(1, 1, cells.cast(INT))("ConstantOfShape") + 1.0
    picture = planes.resized(photo, cells * float(canvas.patch), "cubic")
    return canvas.rows(picture, cover, cover > 0.0)


def cut_out(canvas: Canvas, leaf: FoundLeaf, side: int, *, as_silhouette: bool) -> Value:
    """The leaf upright, evenly lit and centred on white."""
    x, y = (leaf.mask.graph.constant(each) for each in planes.grid(SIDE))
    tip_x, tip_y = _towards_tip(leaf.mask, x, y)
    across, half_width = planes.span(leaf.mask, y * tip_x - x * tip_y)
    up, half_height = planes.span(leaf.mask, x * tip_x + y * tip_y)
    reach = (half_width("Max", half_height) + 1 / SIDE) / _FILL
    right, down = planes.grid(side * canvas.patch)
    across, up = across + right * reach, up - down * reach
    x, y = up * tip_x - across * tip_y, up * tip_y + across * tip_x
    alpha = planes.sampled(blurred(leaf.mask, 1), x, y, "zeros")
    if as_silhouette:
        colours = leaf.mask.graph.constant(_BRIGHTNESS * _LEAF_GREEN)
    else:
        colours = planes.sampled(_leaf_colours(leaf), x, y, mode="bicubic")
    cover = canvas.cover(alpha)
    shown = cover >= cover.max()("Min", _LEAST_COVER)
    return canvas.rows(255.0 - (255.0 - colours) * alpha, cover, shown)


def close_up(canvas: Canvas, leaf: FoundLeaf, side: int) -> Value:
    """The leaf as it lies, on paper that is brought to one grey."""
    x, y = (leaf.mask.graph.constant(each) for each in planes.grid(SIDE))
    (across, half_width), (down, half_height) = (planes.span(leaf.mask, each) for each in (x, y))
    reach = (half_width("Max", half_height) + 1 / SIDE) * _CLOSE_UP_MARGIN
    steps = planes.grid(side * canvas.patch)
    x, y = across + steps[0] * reach, down + steps[1] * reach
    picture = planes.sampled(leaf.picture, x, y, mode="bicubic")
    alpha = planes.sampled(leaf.mask, x, y, "zeros")
    grey, inside = planes.mixed(picture, _GREY), blurred(alpha, 1)
    paper = average(grey, 1.0 - grown(alpha, 3))
    is_light = paper > average(grey, alpha)
    gain = is_light.choose((_PAPER_GREY / paper("Max", 1.0)).clip(0.5, 2.5), 1.0)
    lit = (picture * inside + is_light.choose(grey, _PAPER_GREY) * (1.0 - inside)) * gain
    cover = canvas.cover(alpha)
    cross = np.array([[[[0.0, 1, 0], [1, 1, 1], [0, 1, 0]]]])
    beside = (cover > _TOUCHED).cast()("Conv", cross, pads=[1] * 4) > 0.5
    return canvas.rows(lit, cover, beside | (cover >= cover.max()("Min", _LEAST_COVER)))


def _leaf_colours(leaf: FoundLeaf) -> Value:
    """Its inner colours at a standard brightness, spread over its rim. Grey is painted green."""
    inner = shrunk(leaf.mask, 2)
    weights = inner + 0.01 * shrunk(leaf.mask, 1) + 1e-4 * leaf.mask
    colours = leaf.picture + _BLACK_LIFT
    is_grey = average((colours - colours.mean(1))("Abs"), weights).max() < 0.5
    colours = is_grey.choose(colours * _LEAF_GREEN, colours)
    usual = average(colours, weights)
    nearby = (blurred(colours * weights, 4) + 1e-3 * usual) / (blurred(weights, 4) + 1e-3)
    filled = (inner > 0.5).choose(colours, nearby)
    lit = (filled * (_BRIGHTNESS / (planes.mixed(usual, _LUMA) + 1e-3)))("Min", 255.0)
    return lit("Min", 130.0 + 0.4 * (lit - 130.0))


def _towards_tip(mask: Value, x: Value, y: Value) -> tuple[Value, Value]:
    """The midrib's direction: the long axis, or that of symmetry, away from the stalk."""
    broad = grown(shrunk(mask, _STALK_RADIUS), _STALK_RADIUS + 2) * mask
    blade = (broad.sum() > 0.5 * mask.sum()).choose(broad, mask)
    centre = [average(each, blade).sum() for each in (x, y)]
    x, y = x - centre[0], y - centre[1]
    xx, xy, yy = (average(each, blade).sum() for each in (x * x, x * y, y * y))
    middle, gap = (xx + yy) / 2.0 + 1e-6, ((xx - yy) * (xx - yy) / 4.0 + xy * xy)("Sqrt")
    long, short = middle + gap, middle - gap

    petiole = (mask - blade) * (x * x + y * y)
    stalk = mask.graph.row(*(average(each, petiole).sum() for each in (x, y)))
    is_plain = (stalk * stalk).sum()("Sqrt") > 0.7 * average((x * x + y * y)("Sqrt"), petiole).sum()
    stalk = stalk.unit() * (is_plain & ((mask - blade).sum() > blade.sum() / 500.0)).cast()

    angles = np.arange(2 * _ANGLES) * np.pi / (2 * _ANGLES)
    cos, sin = np.cos(angles), np.sin(angles)
    stretch = (cos * cos * xx + 2 * cos * sin * xy + sin * sin * yy - short) / (long - short + 1e-9)
    along_stalk = np.column_stack([cos, sin]) @ stalk
    votes = _symmetry(blade, centre, 2.4 * long("Sqrt"), angles)
    votes = votes + 0.5 * (1.0 - short / long) * stretch + 0.7 * along_stalk * along_stalk
    best = (long < 2.5 * short).choose(votes, stretch).argmax()
    axis_x, axis_y = (mask.graph.constant(each)[best] for each in (cos, sin))
    # Without a stalk, the tip is taken to be the end that tapers.
    along = x * axis_x + y * axis_y
    skew = average(along * along * along, blade).sum()
    to_tip = (along_stalk[best]("Abs") > 0.3).choose(along_stalk[best]("Neg"), skew)
    sign = (to_tip >= 0.0).choose(1.0, -1.0)
    return axis_x * sign, axis_y * sign


def _symmetry(blade: Value, centre: list[Value], radius: Value, axes: np.ndarray) -> Value:
    """For each axis through the centre, how well the blade matches its mirror image; at most 1."""
    graph, count = blade.graph, len(axes)
    rings = np.arange(_RINGS, dtype=float).reshape(1, 1, 1, -1)
    turn = 2 * axes.reshape(1, 1, -1, 1)
    x, y = (
        middle + wave(turn) * (rings / _RINGS * radius)
        for middle, wave in zip(centre, (np.cos, np.sin), strict=True)
    )
    polar = planes.sampled(blade, x, y, "zeros").reshape(count, _RINGS)
    polar = polar - polar.mean(0)
    products = (polar * rings.ravel()) @ polar.transposed()
    # A ring convolved with itself peaks at twice the angle of its mirror axis.
    steps = graph.op("Range", 0, count, 1)
    mirrored = (steps.reshape(1, -1) - steps.reshape(-1, 1) + count)("Mod", count)
    match = products("GatherElements", mirrored, axis=1).sum(0).reshape(-1)
    return match / (match.max() + 1e-9)
