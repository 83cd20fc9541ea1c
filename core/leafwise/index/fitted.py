"""An immutable fit to a library, which answers queries."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from leafwise.arrays import Floats, Ints
from leafwise.errors import InputError
from leafwise.index import verdicts
from leafwise.index.calibration import calibrated
from leafwise.index.channel_fit import FIT_LEAVES, ChannelFit
from leafwise.index.evidence import weigh
from leafwise.index.ranking import Ranker, Ranking
from leafwise.index.references import COLUMNS, References
from leafwise.index.sides import served_by
from leafwise.index.verdicts import Answer, Candidate
from leafwise.models.channels import Channel
from leafwise.models.description import Description
from leafwise.models.layout import OUTLINE_SIZE, Vectors
from leafwise.models.model import Model

SIMILAR = 8
# A metric fitted to fewer leaves says little about new ones, and is quickly fitted again.
FEW_LEAVES = 64
QUICK_FIT_LEAVES = 400


@dataclass(frozen=True, eq=False)
class Index:
    references: References
    _fits: Mapping[str, ChannelFit]
    _outline_columns: Ints  # empty for all
    _fitted: int  # how many leaves the library had at the fit

    @property
    def model(self) -> Model:
        return self.references.model

    @cached_property
    def _ranker(self) -> Ranker:
        return Ranker(self._fits, self.references)

    @property
    def knows_scenes(self) -> bool:
        """Otherwise only a traced outline can be compared with its leaves."""
        return self._ranker.knows_scenes

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        arrays = {name: getattr(self.references, name) for name in COLUMNS}
        arrays |= {"outline_columns": self._outline_columns, "fitted": np.array([self._fitted])}
        arrays["model"] = np.array(self.model.version)
        for name, fit in self._fits.items():
            arrays |= {f"{name}.{key}": array for key, array in fit.to_arrays().items()}
        return arrays

    @classmethod
    def from_arrays(
        cls, arrays: Mapping[str, NDArray[Any]], model: Model, matrix: Vectors
    ) -> "Index":
        if (made_by := str(arrays.get("model", model.version))) != model.version:
            raise InputError(f"The index is of the model {made_by}, not {model.version}.")
        fits = {}
        for channel in model.channels:
            prefix = f"{channel.name}."
            own = {key[len(prefix) :]: arrays[key] for key in arrays if key.startswith(prefix)}
            if own:
                fits[channel.name] = ChannelFit.from_arrays(channel, own)
        references = References(model, matrix, **{name: arrays[name] for name in COLUMNS})
        return cls(references, fits, arrays["outline_columns"], int(arrays["fitted"][0]))

    def updated(self, added: References, removed: Ints) -> "Index":
        """Without the `removed` specimens, then with the `added` ones, under the same metric."""
        old = self.references
        gone = np.concatenate([np.asarray(removed, np.int64), added.specimens.astype(np.int64)])
        kept = ~np.isin(old.specimens, gone)
        if kept.all() and not len(added):
            same = replace(old, matrix=added.matrix)
            return Index(same, self._fits, self._outline_columns, self._fitted)
        references = old.take(kept).joined(added)
        if self._fitted < FEW_LEAVES:
            return fit_channels(
                references, self._outline_columns, self.model.channels, QUICK_FIT_LEAVES
            )
        changed = np.union1d(old.species[~kept], added.species)
        fits = {name: fit.updated(references, kept, changed) for name, fit in self._fits.items()}
        # A first photo outdoors among leaves on paper, or the reverse, brings its channels.
        touched = references.take(np.isin(references.species, changed))
        for channel in self.model.channels:
            if channel.name not in fits and served_by(channel, touched).any():
                fits |= fit_channels(
                    references, self._outline_columns, [channel], QUICK_FIT_LEAVES
                )._fits
        return Index(references, fits, self._outline_columns, self._fitted)

    def rank(self, queries: Vectors) -> Ranking:
        """Rank vectors of one kind, with no regional prior."""
        return self._ranker.rank(queries)

    def answer(
        self,
        photos: Sequence[Description],
        top_k: int,
        *,
        genus_of: Mapping[int, str],
        local_species: Collection[int] = (),
    ) -> Answer:
        """One answer for the photos of one plant. Photos without a leaf are passed over."""
        if top_k < 1:
            raise InputError(f"top_k must be at least 1, not {top_k}.", "invalid_top_k")
        found = [photo for photo in photos if photo.vector is not None]
        unembedded = not any(photo.embedded for photo in photos)
        if not found:
            return verdicts.no_leaf(unembedded)
        ranked = [(photo, self.rank(np.asarray(photo.vector, np.float16)[None])) for photo in found]
        ranked = [(photo, ranking) for photo, ranking in ranked if ranking.judges]
        if not ranked:
            return verdicts.nothing_to_compare(unembedded, empty=not len(self.references))
        species, odds = ranked[0][1].species, self.model.tuning.local_odds
        local = np.append(self.references.species[self.references.local], list(local_species))
        evidence = _fused([ranking for _, ranking in ranked])
        probabilities = softmax(evidence + np.log(odds) * np.isin(species, local))
        best = np.argsort(-probabilities, kind="stable")[:top_k]
        similar = _similar(ranked[0][1], species[best])
        candidates = [
            Candidate(int(species[at]), float(probabilities[at]), similar.get(int(species[at]), []))
            for at in best
        ]
        matches = [ranking.judge_of(candidates[0].species) for _, ranking in ranked]
        channels = {match.fit.channel for _, ranking in ranked for match, _ in ranking.judges}
        return verdicts.judge(
            candidates,
            weigh(matches, species, probabilities, genus_of),
            [photo for photo, _ in ranked],
            outline_only=channels == {self.model.channels.outline},
        )


def _fused(rankings: Sequence[Ranking]) -> Floats:
    """The log-odds of each species, from the photos of one plant, whatever organs they show."""
    evidence = np.vstack([ranking.log_probabilities for ranking in rankings])
    for row, ranking in zip(evidence, rankings, strict=True) if len(rankings) > 1 else ():
        # A flower says nothing against a species that is known by its silhouette alone.
        judged = np.isin(ranking.species, np.concatenate([own for _, own in ranking.judges]))
        row[~judged] = -np.log(len(row))
    # Photos of one plant err alike, so n count as fewer than n.
    return np.asarray(evidence.sum(axis=0) / len(rankings) ** 0.5)


def _similar(ranking: Ranking, wanted: Ints) -> dict[int, list[int]]:
    """The nearest specimens of each species, by the channel that judges it."""
    similar: dict[int, list[int]] = {}
    for match, judged in ranking.judges:
        own = np.intersect1d(wanted, judged)
        wanted = np.setdiff1d(wanted, own)
        similar.update(match.similar(own, SIMILAR))
    return similar


def fit_index(references: References, *, outline_columns: Sequence[int] | None = None) -> Index:
    """Fit to a library. `outline_columns` picks among the 170 outline features; None keeps all."""
    return fit_channels(references, outline_columns, references.model.channels)


def fit_channels(
    references: References,
    outline_columns: Sequence[int] | Ints | None,
    channels: Sequence[Channel],
    most: int = FIT_LEAVES,
    *,
    calibrate: bool = True,
) -> Index:
    if len(references) and references.matrix.shape[1] != references.model.layout.size:
        raise InputError("The descriptors come from another model. Run `leafwise reindex`.")
    columns = np.unique(np.array([] if outline_columns is None else outline_columns, np.int64))
    if ((columns < 0) | (columns >= OUTLINE_SIZE)).any():
        raise InputError(f"Outline columns run from 0 to {OUTLINE_SIZE - 1}.")
    references = references.compact()
    fitted = (ChannelFit.fit(each, references, columns.tolist(), most) for each in channels)
    fits = {fit.channel.name: fit for fit in fitted if fit is not None}
    if calibrate:
        fits = {name: calibrated(one, references, columns.tolist()) for name, one in fits.items()}
    return Index(references, fits, columns, len(references))
