"""An immutable fit to a library, which answers queries."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from leafwise.arrays import Ints
from leafwise.errors import InputError
from leafwise.index import verdicts
from leafwise.index.calibration import calibrated
from leafwise.index.channel_fit import FIT_LEAVES, ChannelFit
from leafwise.index.ranking import Ranking, rank
from leafwise.index.references import COLUMNS, References
from leafwise.index.verdicts import Answer, Candidate
from leafwise.models.channels import CHANNELS, OUTLINE_ONLY, Channel
from leafwise.models.extractor import Description
from leafwise.models.vectors import OUTLINE_SIZE, SIZE, Vectors

SIMILAR = 8
LOCAL_ODDS = 3.0  # how much likelier a region's own species are taken to be
# A metric fitted to fewer leaves says little about new ones, and is quickly fitted again.
FEW_LEAVES = 64
QUICK_FIT_LEAVES = 400


@dataclass(frozen=True, eq=False)
class Index:
    references: References
    _spaces: Mapping[str, ChannelFit]
    _outline_columns: Ints  # empty for all
    _fitted: int  # how many leaves the library had at the fit

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        arrays = {name: getattr(self.references, name) for name in COLUMNS}
        arrays |= {"outline_columns": self._outline_columns, "fitted": np.array([self._fitted])}
        for name, space in self._spaces.items():
            arrays |= {f"{name}.{key}": array for key, array in space.to_arrays().items()}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]], matrix: Vectors) -> "Index":
        spaces = {}
        for channel in CHANNELS:
            prefix = f"{channel.name}."
            own = {key[len(prefix) :]: arrays[key] for key in arrays if key.startswith(prefix)}
            if own:
                spaces[channel.name] = ChannelFit.from_arrays(channel, own)
        references = References(matrix, **{name: arrays[name] for name in COLUMNS})
        return cls(references, spaces, arrays["outline_columns"], int(arrays["fitted"][0]))

    def updated(self, added: References, removed: Ints) -> "Index":
        """Without the `removed` specimens, then with the `added` ones, under the same metric."""
        old = self.references
        gone = np.concatenate([np.asarray(removed, np.int64), added.specimens.astype(np.int64)])
        kept = ~np.isin(old.specimens, gone)
        if kept.all() and not len(added):
            same = References(added.matrix, **{name: getattr(old, name) for name in COLUMNS})
            return Index(same, self._spaces, self._outline_columns, self._fitted)
        references = old.take(kept).joined(added)
        if self._fitted < FEW_LEAVES:
            return fit_channels(references, self._outline_columns, CHANNELS, QUICK_FIT_LEAVES)
        changed = np.union1d(old.species[~kept], added.species)
        spaces = {
            name: space.updated(references, kept, changed) for name, space in self._spaces.items()
        }
        return Index(references, spaces, self._outline_columns, self._fitted)

    def rank(self, queries: Vectors) -> Ranking:
        """Rank vectors of one kind, with no regional prior."""
        return rank(self._spaces, self.references, queries)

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
        found = [(photo.vector, photo.flaws) for photo in photos if photo.vector is not None]
        unembedded = not any(photo.embedded for photo in photos)
        if not found:
            return verdicts.no_leaf(unembedded)
        rankings = [self.rank(np.asarray(vector, np.float16)[None]) for vector, _ in found]
        species = rankings[0].species
        if not len(species):
            return verdicts.empty_library(unembedded)

        # Leaves of one plant err alike, so n photos count as fewer than n.
        evidence = np.vstack([ranking.log_probabilities for ranking in rankings])
        logits = evidence.sum(axis=0) / len(found) ** 0.5
        local = np.append(self.references.species[self.references.local], list(local_species))
        probabilities = softmax(logits + np.log(LOCAL_ODDS) * np.isin(species, local))
        best = np.argsort(-probabilities, kind="stable")[:top_k]
        similar = _similar(rankings[0], species[best])
        candidates = [
            Candidate(int(species[at]), float(probabilities[at]), similar[int(species[at])])
            for at in best
        ]
        return verdicts.judge(
            candidates,
            verdicts.sure_genus(species, probabilities, genus_of),
            min(ranking.strangeness(candidates[0].species) for ranking in rankings),
            min((flaws for _, flaws in found), key=len),
            all(each.matches[0].space.channel is OUTLINE_ONLY for each in rankings),
        )


def _similar(ranking: Ranking, wanted: Ints) -> dict[int, list[int]]:
    """The nearest specimens of each species, by the best channel that knows it."""
    similar: dict[int, list[int]] = {}
    for match in ranking.matches:
        own = np.intersect1d(wanted, match.space.species)
        wanted = np.setdiff1d(wanted, own)
        similar.update(match.similar(own, SIMILAR))
    return similar


def fit_index(references: References, *, outline_columns: Sequence[int] | None = None) -> Index:
    """Fit to a library. `outline_columns` picks among the 170 outline features; None keeps all."""
    return fit_channels(references, outline_columns, CHANNELS)


def fit_channels(
    references: References,
    outline_columns: Sequence[int] | Ints | None,
    channels: Sequence[Channel],
    most: int = FIT_LEAVES,
    *,
    calibrate: bool = True,
) -> Index:
    if len(references) and references.matrix.shape[1] != SIZE:
        raise InputError("The descriptors come from another extractor. Run `leafwise reindex`.")
    columns = np.unique(np.array([] if outline_columns is None else outline_columns, np.int64))
    if ((columns < 0) | (columns >= OUTLINE_SIZE)).any():
        raise InputError(f"Outline columns run from 0 to {OUTLINE_SIZE - 1}.")
    references = references.compact()
    fitted = (ChannelFit.fit(each, references, columns.tolist(), most) for each in channels)
    spaces = {space.channel.name: space for space in fitted if space is not None}
    if calibrate:
        spaces = {
            name: calibrated(one, references, columns.tolist()) for name, one in spaces.items()
        }
    return Index(references, spaces, columns, len(references))
