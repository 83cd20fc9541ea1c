"""Choosing a varied set of a species' photos, by always taking the one that is most wanted."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from leafwise.sources.remote_photos import RemotePhoto

LEAF_SHARE = 0.6
OTHER_ORGAN_SHARE = 0.1  # each of flowers and fruit
_SHARES = {"leaf": LEAF_SHARE, "flower": OTHER_ORGAN_SHARE, "fruit": OTHER_ORGAN_SHARE, "": 0}

# The penalties. They state an order of preference, and are not fitted.
_UNCONFIRMED = 6.0
_SAME_PLANT = 5.0  # for each photo already taken, as are the next two
_SAME_OBSERVER = 0.5
_SAME_MONTH = 0.25
_FAR = 2.5
_NOT_LEADING = 0.5
_UNKNOWN_ORGAN = 1.0
_ORGAN_IN_EXCESS = 4.0


@dataclass(frozen=True)
class Candidate:
    photo: RemotePhoto
    observer: str
    organs: frozenset[str]  # that its observation is annotated with
    near: bool
    confirmed: bool  # someone else agrees with the name
    leading: bool  # the first photo of its observation
    may_be_bare: bool  # taken in winter, and nobody says that it has leaves

    @property
    def in_flower_or_fruit(self) -> bool:
        return bool(self.organs - {"leaf"})

    @property
    def subject(self) -> str:
        """The likeliest organ. A plant in flower and in leaf is photographed for its flowers."""
        return min(self.organs, default="")

    @property
    def month(self) -> str:
        return self.photo.date[5:7]


@dataclass
class _Taken:
    per_species: int
    plants: Counter[str] = field(default_factory=Counter)
    observers: Counter[str] = field(default_factory=Counter)
    months: Counter[str] = field(default_factory=Counter)
    subjects: Counter[str] = field(default_factory=Counter)

    def add(self, candidate: Candidate) -> None:
        self.plants[candidate.photo.plant_id] += 1
        self.observers[candidate.observer] += 1
        self.months[candidate.month] += 1
        self.subjects[candidate.subject] += 1

    def rank(self, candidate: Candidate) -> tuple[bool, bool, float]:
        """The least is taken. An organ's share is filled first, and winter is the last resort."""
        subject = candidate.subject
        is_lacking = self.subjects[subject] + 0.5 < _SHARES[subject] * self.per_species
        is_sound = candidate.confirmed and not self.plants[candidate.photo.plant_id]
        return candidate.may_be_bare, not (is_lacking and is_sound), self._penalty(candidate)

    def _penalty(self, candidate: Candidate) -> float:
        organ = {"leaf": 0, "": _UNKNOWN_ORGAN}.get(candidate.subject, _ORGAN_IN_EXCESS)
        return (
            organ
            + _UNCONFIRMED * (not candidate.confirmed)
            + _FAR * (not candidate.near)
            + _NOT_LEADING * (not candidate.leading)
            + _SAME_PLANT * self.plants[candidate.photo.plant_id]
            + _SAME_OBSERVER * self.observers[candidate.observer]
            + _SAME_MONTH * self.months[candidate.month]
        )


def choose(
    candidates: Iterable[Candidate], held: Iterable[Candidate], count: int, per_species: int
) -> list[RemotePhoto]:
    taken = _Taken(per_species)
    for candidate in held:
        taken.add(candidate)
    left, chosen = list(candidates), []
    for _ in range(min(count, len(left))):
        best = left.pop(min(range(len(left)), key=lambda at: taken.rank(left[at])))
        taken.add(best)
        chosen.append(best.photo)
    return chosen
