"""What a pack knows of its library: for each channel, a metric and a bounded set of exemplars.

An exemplar is a photo's embedding or, once a library outgrows the budget, the mean of a few that
are alike. So a pack's size does not depend on the number of photos.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.cluster import hierarchy

from leafwise.arrays import Floats, Ints
from leafwise.errors import ConflictError
from leafwise.index.channel_fit import FIT_LEAVES, ChannelFit
from leafwise.index.halves import unit
from leafwise.index.metric import group_means
from leafwise.index.prototypes import cell_weight, cells_of
from leafwise.index.references import References
from leafwise.index.sides import served_by
from leafwise.models.channels import Channel
from leafwise.models.layout import EMBEDDED, HEADER, KIND, Kind
from leafwise.models.model import Model

EXEMPLAR_BYTES = 2_600_000
_SILHOUETTE_SHRINKAGE = 0.4  # chosen from Kew's to the odd species of Leafsnap's field photos
_MOST_CLUSTERED = 1500  # photos of one species
_BOOKKEEPING_BYTES = 16  # of an exemplar: its scale, weight, species and collection


class PackChannels(NamedTuple):
    leaf: Channel  # a leaf on paper among single leaves
    scene: Channel  # any other photo among single leaves
    outdoors: Channel
    silhouette: Channel


def channels_of(model: Model) -> PackChannels:
    """The model's own, less the outline features, which the graph does not measure."""
    own, start = model.channels, model.layout.margin.start

    def embedded(channel: Channel, least_shrinkage: float = 0) -> Channel:
        shrinkage = max(channel.tuned.shrinkage, least_shrinkage)
        tuned = replace(channel.tuned, form_emphasis=0, shrinkage=shrinkage)
        return replace(channel, columns=slice(start, channel.columns.stop), tuned=tuned)

    silhouette = embedded(own.silhouette, _SILHOUETTE_SHRINKAGE)
    return PackChannels(embedded(own.fused), own.scene, own.outdoors, silhouette)


@dataclass(frozen=True)
class Head:
    fit: ChannelFit
    # A row for each exemplar. Directions are left out where the graph can derive them.
    looks: Floats
    directions: Floats | None
    places: Ints  # of its species, among the fit's
    collections: Ints  # numbered from 0
    weights: Floats


def packed_part(library: References) -> tuple[References, list[Channel]]:
    """The specimens that a pack is made of, and its channels.

    Only an outline can compare a silhouette with a photo. So silhouettes count only in a library
    that has nothing else, whose pack turns each leaf into one.
    """
    headers, channels = library.read(HEADER), channels_of(library.model)
    embedded = headers[:, EMBEDDED] > 0
    photos = library.take(embedded & (headers[:, KIND] != Kind.SILHOUETTE))
    if len(photos):
        return photos, [each for each in channels[:3] if served_by(each, photos).any()]
    if embedded.any():
        return library.take(embedded), [channels.silhouette]
    raise ConflictError("The library has no leaves to pack. Import a leaf set.", "empty_library")


def _is_derived(channel: Channel) -> bool:
    return bool(channel.columns == channel.embedding)


def quota(library: References, channels: Sequence[Channel], budget: int = EXEMPLAR_BYTES) -> int:
    """The most exemplars that a species may have in each channel; at least one."""
    quotas = np.arange(1, _MOST_CLUSTERED + 1)
    sizes = np.zeros(len(quotas))
    for channel in channels:
        counts = np.unique(library.species[served_by(channel, library)], return_counts=True)[1]
        each = channel.embedding.stop - channel.embedding.start + _BOOKKEEPING_BYTES
        each += 0 if _is_derived(channel) else channel.tuned.rank
        sizes += each * np.minimum.outer(quotas, counts).sum(axis=1)
    return max(int(np.count_nonzero(sizes <= budget)), 1)


def fit_head(
    channel: Channel, library: References, most: int, fit_leaves: int = FIT_LEAVES
) -> Head | None:
    """None if the channel serves none of these."""
    fit = ChannelFit.fit(channel, library, (), fit_leaves)
    if fit is None:
        return None
    parts = [_condensed(fit, library, own, most) for own in fit.members(library, fit.species)]
    looks, directions, collections, weights = map(np.concatenate, zip(*parts, strict=True))
    return Head(
        fit,
        looks,
        None if _is_derived(channel) else directions,
        np.repeat(np.arange(len(parts)), [len(part[0]) for part in parts]),
        np.unique(collections, return_inverse=True)[1],
        weights,
    )


def _condensed(
    fit: ChannelFit, library: References, leaves: Ints, most: int
) -> tuple[Floats, Floats, Ints, Floats]:
    """One species' exemplars. Ward's method merges the photos that are most alike."""
    leaves = leaves[:: len(leaves) // _MOST_CLUSTERED + 1]
    features, collections = fit.features_of(library, leaves), library.collections[leaves]
    looks, directions = unit(features[:, fit.channel.looks]), fit.metric.place(features)[0]
    _, cells, counts = cells_of(library.species[leaves], collections)
    weights = (cell_weight(counts) / counts)[cells]
    if len(leaves) <= most:
        return looks, directions, collections, weights
    clusters = hierarchy.fcluster(hierarchy.ward(looks), most, "maxclust")
    _, firsts, clusters = np.unique(clusters, return_index=True, return_inverse=True)
    return (
        unit(group_means(looks, clusters, weights)),
        group_means(directions, clusters, weights),
        collections[firsts],
        np.bincount(clusters, weights).astype(np.float32),
    )
