"""A model's tuned numbers.

Unless a line says otherwise, each was chosen on the odd species, in name order, of the test sets
of docs/recognition.md: Leafsnap's field photos for leaves on paper, and wild-trees for the rest.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Views:
    """How large the network sees each picture, in patches along a side."""

    cut_out: int = 18
    frame: int = 22  # a frame that is not square has about as many patches in all
    close_up: int = 14  # the leaf as it lies on its paper


@dataclass(frozen=True)
class Kernel:
    """Kernel ridge regression among a photo's nearest leaves, by exp(decay × (cosine − 1))."""

    share: float = 1.0  # of a score
    decay: float = 4.0
    ridge: float = 0.1
    neighbours: int = 192
    # How much of their side's mean embedding is taken off leaves on paper, and off plants
    # outdoors, so that one side can be compared with the other.
    centring: float = 0.5


@dataclass(frozen=True)
class Doubt:
    """Where verdicts change. Strangeness is 1 for a photo like the library's own."""

    confident: float = 0.88  # the least score
    unusual: float = 1.9  # the strangeness above which no species is stated confidently
    unknown: float = 2.5
    sure_genus: float = 0.8  # the least sum of a genus's scores
    unusual_genus: float = 2.5  # the strangeness above which no genus is stated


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
    scene_emphasis: float = 1.0
    strong_directions: float = 0.08  # the power that stretches those that part species more
    resolution_range: float = 1.5  # how far the logarithm of a stranger's resolution may stray

    shortlist: int = 6  # the species whose leaves are read
    mean_share: float = 0.6  # of a score is the cosine to the species' mean,
    leaf_share: float = 0.4  # and this much that to its nearest leaf
    kernel: Kernel | None = None
    crowding_penalty: float = 0.2  # species amid many others would catch every unusual leaf
    scarcity_bonus: float = 0.0  # over its count of leaves: a mean of few is far from any leaf
    favour: float = 20.0  # from a collection's resemblance to the query to its weight's logarithm

    sharpness: float = 5.3  # from scores to log-odds, over the logarithm of the species' count
    # Held-out leaves share their paper, light and often their tree with the library's. Unless
    # species are in several collections, a stranger's photo gets this share of their sharpness,
    # up to a cap.
    stranger_share: float = 0.8
    stranger_sharpness: float = 14.0
    cluttered_trust: float = 0.4  # the share of that which holds where the outline is a guess

    resemblance_share: float = 0.5  # of closeness to the library; the rest is the best score
    least_typical: float = 0.11  # copies of one scan lie closer than any photo of another leaf
    assumed_distance: float = 0.16  # of embeddings, where a handful of leaves sets no scale
    doubt: Doubt = Doubt()


@dataclass(frozen=True)
class Tuning:
    views: Views
    fused: Matching
    silhouette: Matching  # chosen on random halves of Kew's silhouettes, too
    outline: Matching
    scene: Matching
    # The outline alone errs more often than the best channel, so it must be surer to overrule it.
    best_known_odds: float = 3.0
    same_side_odds: float = 1.0  # for species known on paper, or outdoors, as the photo is
    outdoor_photo_worth: float = 0.05  # in leaves on paper, when the photo to name is on paper
    silhouette_share: float = 0.25  # the most that silhouettes get beside plants outdoors
    local_odds: float = 3.0  # how much likelier a region's own species are taken to be; not tuned
