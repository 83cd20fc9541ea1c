"""The tuned numbers of each stage, in the order of the stages, and the segmenters made of them.

Unless a class says otherwise, its numbers were tuned together: on the gold masks of
`white-paper/single` and `uci-leaf`, and on contact sheets of `on-tree` and Leafsnap at 800 px.

How to read the names and the comments:
- A comment "of the photo" means that the number is a share of the photo, and likewise for others.
- Contrast, shade and tint are in the units of `automatic/paper_contrast.py`.
- A `lift` is added to a brightness before dividing by it, so that noise in the dark stays small.
- A `rank` picks a quantile. A `cover` is the share of a new pixel that a resized mask must fill.
- A thing is a connected region that differs from the paper. Its mass is its summed contrast.
- The finest stalk is a unit of length: the width of the thinnest stalk that is looked for.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class CutOuts:
    """Reading a leaf from a picture's transparency. Tuned on drawn pictures only."""

    most_opaque: float = 0.93  # of the picture
    oblong_fill: float = 0.93  # of its box: a shape that fills more is a photo with margins,
    oblong_aspect: float = 0.3  # unless it is narrower than this
    reach: float = 2  # pixels of gap to bridge, beyond a stalk's width


@dataclass(frozen=True)
class Paper:
    """Finding the paper, and fitting its colour."""

    side: int = 112  # pixels
    lift: float = 60
    grain_rank: float = 0.3  # the paper is among the smoothest pixels
    grainy: float = 0.04  # a roughness that calls for a median filter: cloth, wood, ruled lines
    smooth_in_grains: float = 3
    smooth_limits: tuple[float, float] = (0.045, 0.1)
    least_area: float = 0.01  # of the photo
    inland_contact: float = 0.02  # granted to a region that does not touch the frame
    # Paper cut in two: a region with this share of the frame may have another half,
    halved_contact: tuple[float, float] = (0.1, 0.75)
    half_contact: float = 0.08  # which has this much of the frame,
    half_area: float = 0.04  # and of the photo,
    half_shade: float = 0.45  # and differs no more than this
    half_tint: float = 0.1
    # Each fit's degree, and how far from it a pixel of the paper may lie.
    fits: tuple[tuple[int, float], ...] = ((1, 0.3), (2, 0.2), (3, 0.16))
    shade_weight: float = 0.6
    tint_weight: float = 1.5
    cut_off_tolerance: float = 0.08  # for paper that the leaf parts from the rest
    least_fitting: float = 0.3  # of the region, or the fit is dropped
    ridge: float = 1e-3
    samples: int = 1000


@dataclass(frozen=True)
class Sheets:
    """Telling a sheet from the table that it lies on."""

    candidates: int = 3
    least_area: float = 0.06  # of the photo
    least_blank_area: float = 0.15
    surrounded: float = 0.8  # of the sheet, within the table's hull
    corner_tolerance: float = 0.012  # of the perimeter
    most_corners_cropped: int = 6
    straight: float = 0.95  # of the hull, within those corners
    oblong: float = 0.75  # of its box
    solid: float = 0.92  # of the hull
    solid_cropped: float = 0.6
    least_thing: float = 0.004  # of the sheet
    thing_rank: float = 0.8
    thing_contrast: float = 0.25


@dataclass(frozen=True)
class Things:
    """Separating the things that lie on the paper from the paper."""

    side: int = 256  # pixels
    faintest: float = 0.1
    faintest_in_noises: float = 6
    nearby: float = 30  # the photo's side over the radius of a neighbourhood
    of_nearby: float = 0.3  # of the strongest contrast nearby
    certain: float = 0.3


@dataclass(frozen=True)
class Foreign:
    """Setting aside rulers, fingers and the table."""

    grey_picture: float = 0.03  # its greatest tint
    lift: float = 60
    bar_saturation: float = 0.06
    bar_tint: float = 0.2  # of a bar that is grey in itself
    bar_faint_tint: float = 0.06  # of one that has the paper's colour
    bar_length: float = 0.3  # of the photo
    bar_before: float = 0.25  # a bar ends before this much of the photo,
    bar_beyond: float = 0.7  # or has its middle beyond this much
    bar_fill: float = 0.6  # of its box
    bar_attached: float = 0.6  # of its inner side: with more, it is part of the leaf
    finger_redder: float = 0.05
    finger_red: float = 0.06  # of its brightness
    finger_on_frame: int = 6  # pixels
    widest_grip: float = 0.8  # of the root of the fingers' area
    least_held: float = 0.25  # of the fingers' area
    table_on_frame: float = 0.3


@dataclass(frozen=True)
class Choice:
    """Choosing the leaf. A thing's score is the root of its mass, times factors of at most 1."""

    candidates: int = 36
    least_score: float = 0.07
    least_length: float = 0.012  # of the photo
    peak_rank: float = 0.9
    edge_rank: float = 0.7
    least_edge: float = 0.9  # of the faintest contrast
    sharp_edge: float = 0.5  # of the thing's peak contrast
    least_on_sheet: float = 0.15
    bar_penalty: float = 0.9
    bar_contact_gain: float = 5
    oblong_fill: float = 0.9  # of its box: a label, a card or a ruler
    oblong_area: int = 60  # pixels: a smaller thing has no shape to tell
    oblong_factor: float = 0.3
    frame_width: float = 0.012  # of the photo
    frame_penalty: float = 4
    central: float = 0.3  # of the photo, from the frame
    lift: float = 20
    warm: float = 0.08  # this much yellow is as good as any more
    grey_factor: float = 0.25
    red: float = 0.1  # of the brightness
    red_factor: float = 0.35
    least_uncrossed: float = 0.1  # of what a background stroke drops, or it drops nothing
    # A lamp's reflection is lighter than the paper, and burnt out or blurred.
    glare_light: float = 230
    glare_paper: float = 150  # on lighter paper no leaf burns out, however sharp its edge
    glare_edge: float = 0.6  # the step in brightness at its edge, over its rise above the paper
    matt_black: float = 30  # paper that shows no lamp
    # Things that may be the leaf's other leaflets.
    leaflet_gap: float = 0.22  # of the leaf's extent
    leaflet_mass: float = 0.02  # of the leaf's
    leaflet_inset: float = 0.04  # of the photo


@dataclass(frozen=True)
class Plainness:
    """Telling paper from clutter. `shown` is the paper's share of all that is around the leaf."""

    like_paper: float = 0.2
    unlike_paper: float = 0.5
    most_on_blank: float = 0.03
    leaf_cover: float = 0.1  # of a thumbnail's pixel
    most_leaf_on_frame: float = 0.35
    # Green paper must show more, since it is more often a large leaf.
    green_shown: float = 0.75
    green_on_frame: float = 0.8
    # Paper out to the frame.
    on_frame: float = 0.5
    shown: float = 0.45
    visible: float = 0.35
    shown_round_large_leaf: float = 0.85
    # Paper too rough to show, but of one colour.
    rough_on_frame: float = 0.85
    rough_shown: float = 0.9
    # A sheet on a table.
    sheet_shown: float = 0.85
    sheet_visible: float = 0.1
    sheet_beside: float = 0.8
    blank_sheet_visible: float = 0.3
    blank_sheet_even: float = 0.97


@dataclass(frozen=True)
class FullPages:
    """Telling a page full of leaves from clutter. Set on drawn pages, checked on `wild-trees`."""

    light_rank: float = 0.9
    like_paper: float = 0.3
    least_sheet: float = 0.3  # of the photo
    oblong: float = 0.85  # of its box
    least_covered: float = 0.18  # of the sheet, by things that lie wholly on it
    thing_contrast: float = 0.2
    clean: float = 0.1
    gaps: float = 0.95  # paper, of all that is no thing nor beside one
    least_gaps: float = 0.03  # of the photo
    most_leaf: float = 0.55  # of all the things: with more, the page holds one thing


@dataclass(frozen=True)
class Outdoors:
    """Telling bark, soil or sky from paper, though they are even.

    Tuned on the odd species of `wild-trees` and `leafsnap-field`, and on the other sets on paper.
    """

    rough: float = 0.025  # the ground's median shade, once a sensor's noise is averaged out
    rough_of_thing: float = 0.04  # of the thing's contrast: a clear leaf may lie on cloth
    thing_rank: float = 0.9
    shadow: float = 0.5  # of the contrast at that rank: what is fainter may be its shadow
    on_frame: float = 0.02  # a thing that takes more of the frame grows into the picture
    white_light: float = 80  # white or grey paper is no darker,
    white_tint: float = 0.1  # and no more tinted for its brightness
    blade_fill: float = 0.75  # of its hull


@dataclass(frozen=True)
class Guessing:
    """Guessing at a leaf in clutter. No gold masks exist: `on-tree` was judged by eye."""

    # A green thing against an even ground, such as the sky, is traced as on paper.
    most_on_frame: float = 0.2
    least_area: float = 0.04
    least_ground: float = 0.2
    ground_beside: float = 0.7
    # Otherwise GrabCut starts from an even, green patch.
    side: int = 128  # pixels
    most_zoom: float = 3
    lift: float = 30
    full_green: float = 0.25
    least_green: float = 0.03
    well_lit: float = 70
    off_centre_penalty: float = 2.5
    greenest_rank: float = 0.97
    of_greenest: float = 0.5
    even_rank: float = 0.6
    even: float = 0.08
    middle: float = 0.1  # a squared radius, where the frame is at 1
    sure_middle: float = 0.15
    sure_rank: float = 0.25


@dataclass(frozen=True)
class Tracing:
    """The window in which the edge is traced."""

    tries: int = 3
    slack: float = 0.08  # of the leaf's extent
    wider_slack: float = 0.4  # once the leaf has led out of the window
    margin: int = 7  # pixels of the small copy in which the leaf was located
    traced_cover: float = 0.05  # of such a pixel
    largest_side: int = 512
    smallest_side: int = 384
    most_zoom: float = 6
    finest_stalk: float = 260  # the window's side over the finest stalk
    smoothing: float = 0.4  # pixels
    line_cover: float = 0.42  # of an enlarged pixel
    reach: float = 3.5  # pixels of gap to bridge, beyond a stalk's width


@dataclass(frozen=True)
class Weighing:
    """Comparing each pixel's colour with the leaf's."""

    samples: int = 2000
    tint_weight: float = 2
    sample_rank: float = 0.4  # fainter pixels of the located thing may be its shadow
    grey: float = 0.01  # a leaf's tint
    least_depth: float = 0.12
    full_tint: float = 0.3  # this much is as good as any more,
    full_of_own: float = 0.3  # or this share of the leaf's own
    shadow_tint: float = 0.04
    tint_limits: tuple[float, float] = (-0.5, 1.5)  # of the full tint
    most_shade: float = 1.3
    shade_weight: float = 0.1
    most_tint_share: float = 0.85
    profile_tint: float = 2
    strength_depth: float = 0.4
    leaf: float = 0.52  # the evidence that makes a pixel leaf
    pale_yellow: float = 0.12
    pale_area: float = 0.08  # of the rest of the leaf
    pale_radius: int = 3  # pixels
    pale_reach: int = 6


@dataclass(frozen=True)
class PaleMargins:
    """Keeping a cream margin that a shadow adjoins. Tuned on half of `white-paper/single`."""

    yellow_in_shades: float = 0.5
    most_paper_tint: float = 0.08  # of its brightness: on coloured paper a shadow is as yellow
    edge: float = 0.2  # the fall in strength at its edge. Light through a leaf fades softly
    sharp_share: float = 0.4  # of its free edge


@dataclass(frozen=True)
class Edges:
    """Placing the blade's edge."""

    certainly_leaf: float = 0.8
    certainly_not_leaf: float = 0.2
    height: float = 0.55  # of the way up a step, from the paper to the leaf
    least_step: float = 0.15  # of the paper's brightness
    least_margin: float = 0.02  # of what is certainly leaf
    core_margin: float = 0.4
    midrib_radius: float = 3  # in finest stalks
    midrib_strength: float = 0.06
    sharp: float = 0.23  # the rise in one pixel that a shadow does not reach
    still_sharp: float = 0.5  # of that, along an edge that has begun
    most_strength: float = 0.8
    paper_strength: float = 0.18
    wall_strength: float = 0.45


@dataclass(frozen=True)
class Stalks:
    """Finding stalks and needles as ridges."""

    pale_depth: float = 0.15  # a paler leaf's ridges are sought in its colour
    solid: float = 0.9
    blur_from: float = 1.5  # pixels of the finest stalk
    radius: float = 1.6  # in finest stalks
    grain_rank: float = 0.9
    faint_in_grains: float = 2
    faint: float = 0.04  # of the paper's brightness
    faint_height: float = 0.8  # of a ridge's half height
    height: float = 0.35  # of the leaf's contrast


@dataclass(frozen=True)
class Assembly:
    """Joining the pieces, and filling false holes."""

    most_pieces: int = 200
    dirt: float = 3  # in squares of the finest stalk
    dirt_share: float = 0.004  # of the main piece
    bridge_width: float = 0.7  # in finest stalks
    least_hole: float = 0.001  # of the leaf
    hole_strength: float = 0.3  # below it, a hole's pixel is paper
    hole_paper: float = 0.35  # of a true hole


@dataclass(frozen=True)
class Gloss:
    """Filling gloss that is as bright as paper. Tuned on half of `white-paper/single`."""

    rim: float = 2  # in finest stalks: a mouth of twice this is sealed
    least_area: float = 0.015  # of the leaf
    roughness: float = 0.08  # the median change of strength between neighbours
    least_strength: float = 0.15  # the median


@dataclass(frozen=True)
class FaintEnds:
    """Following a petiole or needle that fades. Tuned on contact sheets of Leafsnap at 224 px."""

    gap: float = 1.5  # in finest stalks
    shortest: float = 0.08  # of the leaf's extent
    shortest_in_gaps: float = 2.5
    outward: float = 0.7  # of a line's length, gained in distance from the leaf
    widest: float = 3  # in finest stalks
    least_dot: float = 0.08  # of the paper's brightness
    least_height: float = 0.14  # of the middling dot
    most_scatter: float = 0.1  # across the line, over its length


@dataclass(frozen=True)
class Several:
    """Finding the leaves beside the chosen one.

    Tuned on `white-paper/multi` and `objects`, and on the odd species of `leafsnap-field`.
    """

    most: int = 200
    least_mass: float = 0.03  # of the chosen leaf's,
    ample_mass: float = 0.002  # or of the photo at full contrast
    least_leaf_score: float = 0.35  # of the chosen leaf's
    most_on_frame: float = 0.15  # of its edge
    most_green_on_frame: float = 0.35
    most_beside_leaf: float = 0.25  # of its edge: with more, it is that leaf's shadow
    least_hue_agreement: float = 0.75  # a colour chart has less
    grey: float = 0.05  # a mean tint below which hues mean nothing
    # Print and writing. Set on drawn pages.
    ink_saturation: float = 0.06  # a thing with less is black or grey
    leaf_yellow: float = 0.5  # of its green: green ink is bluer
    stroke_depth: float = 0.012  # of the photo, from a stroke's middle to its edge
    needle_length: float = 0.12  # of the photo: a straight stroke that is longer is no letter
    needle_width: float = 0.25  # of its length
    oblong_fill: float = 0.95  # of its box
    disc_fill: float = 0.88  # of the circle around it
    reach: float = 0.5  # replaces that of tracing, since neighbours lie close
    covered: float = 0.3  # of a thing, by a trace that takes it in
    rounds: int = 2  # leaves that a shadow joins are one thing, until the first is taken


@dataclass(frozen=True)
class Petioles:
    """Removing the petiole. The rule that spares pointed tips was chosen on Swedish and Flavia."""

    side: int = 400  # pixels
    cover: float = 0.15  # of such a pixel
    cut_cover: float = 0.3
    top_hat_radius: float = 0.035  # of the leaf's extent
    radius_of_depth: float = 0.6
    least_radius: float = 1.5  # pixels
    thin_beyond: float = 1.5  # pixels outside the opening
    least_blade: float = 0.5  # of the area: with less, a narrow leaf is a bundle of needles
    candidates: int = 6
    shortest_run: float = 0.04  # of the extent, along the outline
    shortest: float = 0.03  # of the extent
    longest: int = 600  # pixels
    least_elongation: float = 1.6
    least_blade_width: float = 3.6  # in widths of the petiole: a needle has no blade
    flare: float = 1.5  # the sides have parted at this many widths,
    flare_pixels: float = 2.5  # and at least this much more than one
    widest: float = 1.4  # in radii of the top-hat
    widest_knob: float = 4  # in widths
    most_bulk: float = 1.7  # of length × width: with more, it carries a leaflet
    # The width near the end over the width near the blade. A cone has a third.
    evenness: float = 0.74
    long: float = 8  # in widths
    broad_blade: float = 3  # its depth, in widths
    evenness_if_long: float = 0.5  # too long and thin for a tip, even if it tapers
    evenness_if_short: float = 0.9  # short enough for a drip tip, which tapers
    wide: float = 0.8  # in radii of the top-hat
    evenness_if_wide: float = 0.86  # as wide as the tip of a lobe
    steps_back: tuple[int, ...] = (0, 3, 7, 14)  # pixels
    most_fallen: float = 0.004  # of the leaf
    most_area: float = 0.3
    narrow_leaf: float = 0.05  # its depth over its extent
    most_area_of_narrow_leaf: float = 0.05  # any more is one needle of a bundle


@dataclass(frozen=True)
class Hints:
    """Cutting from a hint. Checked on the pasted scenes of `benchmarks.assisted`."""

    most_disobeyed: float = 0.03  # of a stroke
    coarse_side: int = 150  # pixels
    fine_side: int = 380
    rounds: int = 3
    middle: float = 0.55  # a squared radius, where the rectangle is at 1
    least_found: float = 0.04  # of that middle, or colour has failed
    sure_depth: float = 0.5  # of the deepest
    stroke_cover: float = 0.1  # of a coarse pixel
    neighbour_contact: float = 0.15  # of a background stroke's surroundings
    clear_depth: float = 0.8  # of the deepest
    least_recut: float = 0.6  # of what the random walk kept


@dataclass(frozen=True)
class Walks:
    """The random walk before GrabCut. Checked on `benchmarks.assisted --camouflage`."""

    lab_weights: tuple[float, float, float] = (0.5, 1.5, 1.5)  # light counts for less than hue
    vein: float = 3.0  # a step in colour that is no edge, however smooth the photo
    edge_in_steps: float = 0.7  # of the median step
    least_edge: float = 0.3
    leak: float = 1e-5  # through any edge
    alike: float = 18.0  # how far the colours of one leaf usually spread
    sure: float = 0.75  # chances of being leaf
    likely: float = 0.4
    possible: float = 0.08


@dataclass(frozen=True)
class Segmenter:
    """A version, and the numbers that give its masks. A step whose numbers are None is left out."""

    version: str  # descriptors and caches are keyed by it, so other masks need another version
    cut_outs: CutOuts = CutOuts()
    paper: Paper = Paper()
    sheets: Sheets = Sheets()
    things: Things = Things()
    foreign: Foreign = Foreign()
    choice: Choice = Choice()
    plainness: Plainness = Plainness()
    full_pages: FullPages | None = FullPages()
    outdoors: Outdoors | None = Outdoors()
    guessing: Guessing = Guessing()
    tracing: Tracing = Tracing()
    weighing: Weighing = Weighing()
    pale_margins: PaleMargins | None = PaleMargins()
    edges: Edges = Edges()
    stalks: Stalks = Stalks()
    assembly: Assembly = Assembly()
    gloss: Gloss | None = Gloss()
    faint_ends: FaintEnds | None = FaintEnds()
    several: Several = Several()
    petioles: Petioles = Petioles()
    hints: Hints = Hints()
    walks: Walks = Walks()


# Stored descriptors were computed from its masks, which must therefore never change.
SEGMENTER = Segmenter("2")
# The 2016 paper's features are measured on the masks of this earlier version, which lacks five
# steps. Keeping it keeps their figures, and users' tables of features, comparable across releases.
FIRST_SEGMENTER = Segmenter(
    "1", full_pages=None, outdoors=None, pale_margins=None, gloss=None, faint_ends=None
)
