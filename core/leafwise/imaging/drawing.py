"""Leaves drawn by code, for the sample photo, tests and screenshots. None is a real species."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from leafwise.arrays import Floats, Mask, Pixels
from leafwise.errors import InputError

# A point is a complex number: the blade's base is 0, its tip is near 1, the petiole runs left.
Line = NDArray[np.complexfloating[Any, Any]]
Random = np.random.Generator

_ALONG = np.linspace(0, 1, 600)


@dataclass
class _Leaf:
    blades: list[Line]
    veins: list[Line]
    stalks: list[Line] = field(default_factory=list)


def _teeth(along: Floats, count: int) -> Floats:
    return np.asarray(1 - np.abs((along * count % 1) - 0.75) / 0.75)


def _pinnate(
    rng: Random, width: float, widest: float, blunt: float, margin: Floats | float = 1.0
) -> _Leaf:
    """A blade around one midrib, `widest` of the way along."""
    skew = np.log(0.5) / np.log(widest * rng.uniform(0.95, 1.05))
    half = width / 2 * rng.uniform(0.93, 1.07) * np.abs(np.sin(np.pi * _ALONG**skew)) ** blunt
    half = half * margin
    side = _ALONG + 0.25 * half * (_ALONG > 0) + 1j * half
    other = side.real - 1j * half * rng.uniform(0.94, 1.0)
    veins = [_ALONG[:580] + 0j]
    step = np.linspace(0, 1, 12)
    for at in np.linspace(55, 500, 7).astype(int):
        for edge in (side, other):
            start, end = _ALONG[at] * 0.8, edge[at]
            veins.append(start + (end.real - start) * step**1.3 + 0.85j * end.imag * step)
    return _Leaf([np.concatenate([side, other[::-1]])], veins)


def _palmate(rng: Random, lobes: int, depth: float, spread: float, teeth: int) -> _Leaf:
    angle = np.linspace(-spread, spread, 1200)
    place = (angle / spread + 1) / 2 * lobes % 1
    peak = 1 - np.abs(2 * place - 1) ** 1.25
    depth *= rng.uniform(0.94, 1.06)
    radius = (1 - depth + depth * peak) * (1 - 0.42 * (angle / spread) ** 2)
    radius *= 1 - 0.035 * _teeth(np.abs(2 * place - 1), teeth)
    edge = radius * np.exp(1j * angle)
    tips = edge[((np.arange(lobes) + 0.5) / lobes * len(edge)).astype(int)]
    veins = [tip * _ALONG[:570] for tip in tips]
    for tip in tips:
        for at in (0.35, 0.5, 0.65):
            veins += [tip * np.array([at, at + 0.13 + turn * 0.12j * (1 - at)]) for turn in (1, -1)]
    return _Leaf([np.append(edge, 0)], veins)


def _heart(rng: Random) -> _Leaf:
    angle = np.linspace(-np.pi, np.pi, 900)
    along = 5 - 13 * np.cos(angle) + 5 * np.cos(2 * angle) + 2 * np.cos(3 * angle)
    across = 16 * np.sin(angle) * np.abs(np.sin(angle)) ** 0.9
    edge = (along + np.cos(4 * angle)) / 22 + 1j * across / 29 * rng.uniform(0.94, 1.06)
    return _Leaf([edge], [tip * _ALONG[:540] for tip in edge[[0, 130, 210, 290, 610, 690, 770]]])


def _fan(rng: Random) -> _Leaf:
    angle = np.linspace(-1, 1, 400) * rng.uniform(1.0, 1.15)
    radius = 1 - 0.3 * np.exp(-np.abs(angle) * 14) + 0.015 * np.sin(angle * 23)
    edge = radius * np.exp(1j * angle)
    return _Leaf([np.append(edge, 0)], [tip * _ALONG[:580] for tip in edge[8::16]])


def _compound(rng: Random) -> _Leaf:
    leaf = _Leaf([], [], [_ALONG * 0.7 + 0j])
    places = [(at, side * rng.uniform(1.0, 1.15)) for at in (0, 0.27, 0.54) for side in (1, -1)]
    for at, turn in [*places, (0.66, 0)]:
        leaflet, lean = _pinnate(rng, 0.42, 0.45, 0.9), 0.38 * np.exp(1j * turn)
        leaf.blades += [at + lean * blade for blade in leaflet.blades]
        leaf.veins += [at + lean * vein for vein in leaflet.veins]
        leaf.stalks.append(at + lean * _ALONG[:90])
    return leaf


_KINDS: dict[str, Callable[[Random], _Leaf]] = {
    "oval": lambda rng: _pinnate(rng, 0.58, 0.48, 0.75),
    "lobed": lambda rng: _pinnate(rng, 0.66, 0.58, 0.7, 0.42 + 0.58 * np.sin(_ALONG * 14) ** 2),
    "palmate": lambda rng: _palmate(rng, 5, 0.52, 2.35, 7),
    "lanceolate": lambda rng: _pinnate(rng, 0.19, 0.4, 1.0),
    "heart": _heart,
    "toothed": lambda rng: _pinnate(rng, 0.5, 0.34, 1.0, 0.84 + 0.16 * _teeth(_ALONG, 15)),
    "fan": _fan,
    "compound": _compound,
    "round": lambda rng: _pinnate(rng, 0.98, 0.48, 0.52),
    "star": lambda rng: _palmate(rng, 7, 0.72, 2.6, 10),
}
SHAPES = tuple(_KINDS)


def draw_leaf(shape: str, seed: int = 0, size: int = 640) -> tuple[Pixels, Mask]:
    """A square RGB picture of a leaf on paper, and its true mask, petiole included."""
    if shape not in _KINDS:
        raise InputError(f"There is no drawn leaf {shape!r}. Choose from {', '.join(SHAPES)}.")
    rng = np.random.default_rng([SHAPES.index(shape), seed])
    leaf = _KINDS[shape](rng)
    leaf.stalks.append(np.linspace(-rng.uniform(0.25, 0.33), 0.1, 20) + 0j)
    bend, turn = rng.uniform(-0.06, 0.06), np.exp(1j * (rng.uniform(-0.45, 0.45) - np.pi / 2))

    def posed(line: Line) -> Line:
        return np.asarray((line + 1j * bend * line.real**2) * turn)

    points = posed(np.concatenate(leaf.blades + leaf.stalks))
    low = complex(points.real.min(), points.imag.min())
    span = complex(points.real.max(), points.imag.max()) - low
    scale = size * rng.uniform(0.72, 0.82) / max(span.real, span.imag)

    def layer(lines: list[Line], thickness: float | None = None) -> Floats:
        canvas = np.zeros((2 * size, 2 * size), np.uint8)
        for line in lines:
            placed = (posed(line) - low - span / 2) * scale * 2 + size * (1 + 1j)
            path = [np.column_stack([placed.real, placed.imag]).round().astype(np.int32)]
            if thickness is None:
                cv2.fillPoly(canvas, path, 255)
            else:
                cv2.polylines(canvas, path, False, 255, max(round(2 * thickness * size), 1))
        halved = cv2.resize(canvas, (size, size), interpolation=cv2.INTER_AREA)
        return halved.astype(np.float32) / np.float32(255)

    blade, stalk = layer(leaf.blades), layer(leaf.stalks, 0.009)
    cover = np.maximum(blade, stalk)
    veins = np.maximum(layer(leaf.veins, 0.003) * 0.6, stalk * 0.7)
    return _paint(rng, cover, veins), cover >= 0.5


def _paint(rng: Random, cover: Floats, veins: Floats) -> Pixels:
    size = len(cover)

    def mottle(cells: int) -> Floats:
        coarse = rng.standard_normal((cells, cells), np.float32)
        return np.asarray(cv2.resize(coarse, (size, size), interpolation=cv2.INTER_CUBIC))

    green = (np.array([62, 112, 44]) + rng.uniform(-10, 10, 3)).astype(np.float32)
    leaf = green * (1 + 0.06 * mottle(5) + 0.025 * mottle(60))[..., None]
    leaf += (np.array([150, 172, 88], np.float32) - leaf) * veins[..., None]
    shadow = np.roll(cv2.GaussianBlur(cover, (0, 0), size / 110), size // 120, (0, 1))
    light = 1 + 0.012 * mottle(3) + 0.004 * mottle(size // 2 + 1) - 0.16 * shadow
    paper = np.array([240, 238, 232], np.float32) * light[..., None]
    return np.asarray((paper + (leaf - paper) * cover[..., None]).clip(0, 255), np.uint8)


def sample_photo(shape: str = "palmate", seed: int = 0) -> bytes:
    """The sample leaf as a JPEG. It is a drawing in the manner of a maple leaf."""
    rgb, _ = draw_leaf(shape, seed, 1000)
    return cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))[1].tobytes()
