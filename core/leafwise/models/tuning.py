"""A model's tuned numbers.

Unless a line says otherwise, each was chosen on the odd species, in name order, of the test sets
of docs/recognition.md: Leafsnap's field photos for leaves on paper, and wild-trees for the rest.
"""

from dataclasses import dataclass
from math import inf


@dataclass(frozen=True)
class Views:
    """What the network sees, with sizes in patches along a side. Descriptors depend on these."""

    cut_out: int = 18
    frame: int = 22  # a frame that is not square has about as many patches in all
    close_up: int = 14  # the leaf as it lies on its paper
    cut_out_share: float = 1.0  # of the cut-out's embedding, in the close-up's
    paper_bias: float = 0.4  # how much of it is taken off a scene on paper


@dataclass(frozen=True)
class Kernel:
    """Kernel ridge regression among a photo's nearest leaves, by exp(decay × (cosine − 1))."""

    share: float = 1.0  # of a score
    decay: float = 4.0
    ridge: float = 0.1
    neighbours: int = 192
    centring: float = 0.5  # how much of the library's mean embedding is taken off first


@dataclass(frozen=True)
class Doubt:
    """Where verdicts change. `leafwise.index.evidence` says how each is measured."""

    confident: float = 0.88  # the least probability
    confident_assurance: float = -inf
    unusual: float = 1.9  # the strangeness above which no species is stated confidently
    sure_genus: float = 0.8  # the least sum of a genus's probabilities
    genus_assurance: float = -inf
    unknown: float = 2.5  # the strangeness above which nothing in the library is like the photo,
    unknown_resemblance: float = -inf  # and the resemblance below which nothing is
    suspect: float = 3.0  # the doubt of a specimen's label from which an audit lists it


@dataclass(frozen=True)
class Matching:
    """How one channel fits its metric and scores a species."""

    rank: int  # the most directions that its metric keeps
    shrinkage: float  # of the covariance within species, towards a sphere
    # An embedding's features weigh 1. The few measured ones weigh more, or they would drown.
    outline_emphasis: float = 2.0
    form_emphasis: float = 3.0
    grid_emphasis: float = 3.0
    # With one collection, and with half the species in several: texture changes most between
    # cameras, and only such species show the metric how.
    texture_emphasis: tuple[float, float] = (0.3, 1.2)
    close_up_emphasis: float = 1.0
    strong_directions: float = 0.08  # the power that stretches those that part species more
    resolution_range: float = 1.5  # how far the logarithm of a stranger's resolution may stray

    shortlist: int = 6  # the species whose leaves are read
    mean_share: float = 0.6  # of a score is the cosine to the species' mean,
    leaf_share: float = 0.4  # and this much that to its nearest leaf
    # Of the shortfall in plain resemblance, which holds for species that the metric has not seen.
    resemblance_penalty: float = 0.0
    kernel: Kernel | None = None
    crowding_penalty: float = 0.2  # species amid many others would catch every unusual leaf
    scarcity_bonus: float = 0.0  # over its count of leaves: a mean of few is far from any leaf
    peer_bonus: float = 0.0  # and this too, where the other species of its collection have more
    favour: float = 20.0  # from a collection's resemblance to the query to its weight's logarithm

    sharpness: float = 5.3  # from scores to log-odds, over the logarithm of the species' count
    # Held-out leaves share their paper, light and often their tree with the library's. Unless
    # species are in several collections, a stranger's photo gets this share of their sharpness,
    # up to a cap.
    stranger_share: float = 0.8
    stranger_sharpness: float = 14.0
    cluttered_trust: float = 0.4  # the share of that which holds where the outline is a guess
    paper_trust: float = 1.0  # and for a leaf on paper, which scores low against plants outdoors

    resemblance_share: float = 0.5  # of closeness to the library; the rest is the best score
    least_typical: float = 0.11  # copies of one scan lie closer than any photo of another leaf
    assumed_distance: float = 0.16  # of embeddings, where a handful of leaves sets no scale
    doubt: Doubt = Doubt()


@dataclass(frozen=True)
class Sides:
    """The log-odds that a library's plants outdoors name a photo, rather than its single leaves.

    To these add the logarithm of the ratio of their species.
    """

    on_paper: float = -0.9
    off_paper: float = 2.5
    untraced: float = 2.3
    strange_to_leaves: float = 1.5  # times the logarithm of the photo's strangeness there
    strange_to_plants: float = -2.0  # times its strangeness there, less 1


@dataclass(frozen=True)
class Tuning:
    views: Views
    fused: Matching
    silhouette: Matching  # chosen on random halves of Kew's silhouettes, too
    outline: Matching
    scene: Matching  # of single leaves, for a photo that has no outline
    outdoors: Matching
    sides: Sides = Sides()
    # The outline alone errs more often than the best channel, so it must be surer to overrule it.
    best_known_odds: float = 3.0
    local_odds: float = 3.0  # how much likelier a region's own species are taken to be; not tuned
