"""Which of the things on the paper is the leaf, and not a ruler, a chart, a shadow or dirt."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafwise.segmentation import morphology
from leafwise.segmentation.assisted.marks import Marks
from leafwise.segmentation.automatic.paper_contrast import is_green
from leafwise.segmentation.automatic.things import Scene
from leafwise.segmentation.morphology import Plane, Window
from leafwise.segmentation.tuning import Choice


@dataclass(frozen=True)
class Location:
    """Where the leaf is. The masks are at the size of the small copy that was searched."""

    leaf: Plane  # roughly, with any shadow
    group: Plane  # with the things close by, which may be its other leaflets
    foreign: Plane  # rulers, and whatever a hint rules out
    candidates: "Candidates"


def locate(scene: Scene, marks: Marks | None, tuned: Choice) -> Location | None:
    """The likeliest leaf on the paper, or None if the paper is blank."""
    things, foreign = scene.things, scene.foreign
    if marks is not None:
        foreign = foreign | ~marks.rect(things.shape)
        crossed = morphology.touching(things & ~foreign, marks.background(things.shape))
        # A background stroke drops a whole thing, unless it only corrects the leaf's own edge.
        wanted = morphology.touching(things & ~foreign, marks.leaf(things.shape))
        if wanted.any():
            foreign |= crossed & ~wanted
            return Location(
                morphology.largest(wanted), wanted, foreign, Candidates(scene, wanted, tuned)
            )
        if (things & ~foreign & ~crossed).sum() > tuned.least_uncrossed * crossed.sum():
            foreign |= crossed
    candidates = Candidates(scene, things & ~foreign, tuned)
    best, best_score = 0, 0.0
    for label in candidates.by_mass()[: tuned.candidates]:
        if np.sqrt(candidates.mass[label]) < best_score:
            break
        if (score := candidates.score(label)) > best_score and not candidates.is_glare(label):
            best, best_score = label, score
    if best_score < tuned.least_score:
        return None
    return Location(candidates.labels == best, candidates.group(best), foreign, candidates)


class Candidates:
    """The separate things of a scene, each with a label, and how much like a leaf each is."""

    def __init__(self, scene: Scene, things: Plane, tuned: Choice) -> None:
        self._scene, self._tuned, strength = scene, tuned, scene.away.strength
        self.labels, self.stats = morphology.components(things)
        self.mass = np.bincount(self.labels[things], strength[things], minlength=len(self.stats))
        self._steps = cv2.morphologyEx(strength, cv2.MORPH_GRADIENT, morphology.square(1))
        self._beside_bar = morphology.grown(scene.bars, 2)

    def by_mass(self) -> list[int]:
        return [int(label) for label in 1 + np.argsort(-self.mass[1:])]

    def score(self, label: int) -> float:
        box, thing, edge = self._thing(label)
        place = _placement(edge + self.stats[label, :2], self.labels.shape, self._tuned)
        return float(np.sqrt(self.mass[label])) * place * self._leaf_score(box, thing, edge)

    def leaf_score(self, label: int) -> float:
        """The score without the factors for size and place. A green thing may have any shape."""
        return self._leaf_score(*self._thing(label), any_shape=self.is_green(label))

    def is_green(self, label: int) -> bool:
        box, thing, _ = self._thing(label)
        return is_green(tuple(plane[box] for plane in self._scene.colour), thing)

    def colour(self, label: int) -> list[float]:
        """A thing's mean brightness, red and yellow."""
        box, thing, _ = self._thing(label)
        return [float(plane[box][thing].mean()) for plane in self._scene.colour]

    def is_glare(self, label: int, *, even_if_dim: bool = False) -> bool:
        """Whether a thing is a lamp's reflection, and no pale leaf on a dark ground."""
        (box, thing, edge), scene, tuned = self._thing(label), self._scene, self._tuned
        darker = morphology.quantile(scene.away.darker[box][thing], 0.5)
        if darker >= 0:
            return False
        light = scene.colour[0][box][thing]
        paper = morphology.quantile(light, 0.5) * (1 + darker)
        peak = morphology.quantile(light, tuned.peak_rank)
        steps = cv2.morphologyEx(scene.colour[0], cv2.MORPH_GRADIENT, morphology.square(1))
        step = morphology.quantile(steps[box][edge[:, 1], edge[:, 0]], tuned.edge_rank)
        blurred = step < tuned.glare_edge * (peak - paper) and paper > tuned.matt_black
        if peak < tuned.glare_light:
            return blurred and even_if_dim
        return blurred or paper > tuned.glare_paper

    def edge_share(self, label: int, mask: Plane) -> float:
        """The share of a thing's edge that lies in a mask."""
        box, _, edge = self._thing(label)
        return float(mask[box][edge[:, 1], edge[:, 0]].mean())

    def hue_agreement(self, label: int, grey: float) -> float:
        """1 if a thing differs from the paper in one hue, and near 0 for a colour chart."""
        (box, thing, _), away = self._thing(label), self._scene.away
        tint = float(away.tint[box][thing].mean())
        mean = np.hypot(away.redder[box][thing].mean(), away.yellower[box][thing].mean())
        return float(mean) / tint if tint > grey else 1.0

    def without(self, taken: Plane, least_mass: float) -> "Candidates | None":
        """The things outside a mask, or None if their mass is below `least_mass`."""
        left = (self.labels > 0) & ~taken
        if self._scene.away.strength[left].sum() < least_mass:
            return None
        return Candidates(self._scene, left, self._tuned)

    def group(self, label: int) -> Plane:
        """The mask of a thing and of the things close by, which may be its other leaflets."""
        tuned, leaf = self._tuned, self.labels == label
        gap = max(tuned.leaflet_gap * self.stats[label, 2:4].max(), 4)
        leaflets = self.mass > tuned.leaflet_mass * self.mass[label]
        leaflets &= _centrality(self.stats, leaf.shape) > tuned.leaflet_inset
        leaflets[0] = False
        group = leaflets.take(self.labels) | leaf
        return np.asarray(morphology.touching(morphology.grown(group, gap / 2), leaf) & group)

    def _thing(self, label: int) -> tuple[Window, Plane, Plane]:
        """A thing's box, and its mask and edge within the box."""
        x, y, width, height, _ = self.stats[label]
        box = slice(y, y + height), slice(x, x + width)
        thing = self.labels[box] == label
        return box, thing, morphology.outlines(thing)[0][:, 0]

    def _leaf_score(self, box: Window, thing: Plane, edge: Plane, any_shape: bool = False) -> float:
        """How much like a leaf a thing is, from 0 to 1, by its edge, colour and shape."""
        scene, tuned, on_edge = self._scene, self._tuned, (edge[:, 1], edge[:, 0])
        sharpness = morphology.quantile(self._steps[box][on_edge], tuned.edge_rank)
        shortest = max(tuned.least_length * max(self.labels.shape), 3)
        if max(thing.shape) < shortest or sharpness < tuned.least_edge * scene.floor:
            return 0.0
        peak = morphology.quantile(scene.away.strength[box][thing], tuned.peak_rank)
        score = min(sharpness / peak / tuned.sharp_edge, 1) ** 2
        score *= max(scene.on_sheet[box][thing].mean() - tuned.least_on_sheet, 0) ** 2
        on_bar = self._beside_bar[box][on_edge].mean()
        score *= 1 - tuned.bar_penalty * min(tuned.bar_contact_gain * on_bar, 1)
        colour = [plane[box][thing].mean() for plane in (*scene.colour, scene.away.yellower)]
        score *= _leaf_colour(colour, tuned)
        oblong = cv2.contourArea(edge) > tuned.oblong_fill * np.prod(cv2.minAreaRect(edge)[1])
        if oblong and not any_shape and np.count_nonzero(thing) > tuned.oblong_area:
            score *= tuned.oblong_factor
        return float(score)


def _centrality(stats: Plane, shape: tuple[int, ...]) -> Plane:
    """How far the middle of each component lies from the frame, as a fraction of the photo."""
    middle = (stats[:, :2] + stats[:, 2:4] / 2) / shape[::-1]
    return np.asarray(np.minimum(middle, 1 - middle).min(axis=1))


def _placement(edge: Plane, shape: tuple[int, ...], tuned: Choice) -> float:
    """A factor that is 1 near the middle, where people put the leaf, and small by the frame."""
    fractions = (edge + 0.5) / shape[::-1]
    inset = np.minimum(fractions, 1 - fractions).min(axis=1)
    on_frame = float((inset < tuned.frame_width).mean())
    depth = max(float(inset.max()), 0.5 - float(np.abs(fractions.mean(axis=0) - 0.5).max()))
    return float(min(depth / tuned.central, 1) ** 3 * np.exp(-tuned.frame_penalty * on_frame))


def _leaf_colour(colour: list[float], tuned: Choice) -> float:
    """1 for green, less for autumn colours, least for grey and blue."""
    light, red, yellow, yellower = colour
    warm = np.clip(max(yellow / (light + tuned.lift), yellower) / tuned.warm, 0, 1)
    hue = 1 if red < tuned.red * light else tuned.red_factor
    return float(tuned.grey_factor + (1 - tuned.grey_factor) * warm * hue)
