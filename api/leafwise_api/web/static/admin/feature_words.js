// The outline features' names, in words. core/leafwise/features defines them.

const CLASSES = {
  contour: "The leaf's proportions",
  curvature: "Distances from the centre to the margin",
  hocs: "Teeth, lobes and tips, at several scales",
};

const SINGLE = {
  "contour.aspect_ratio": "Width over length",
  "contour.rectangularity": "How much of the rectangle around it the leaf fills",
  "contour.hull_area_ratio": "How much of a taut band around it the leaf fills",
  "contour.hull_perimeter_ratio": "The margin's length over that of a taut band around the leaf",
  "contour.perimeter_length_width_ratio": "The margin's length over length plus width",
  "curvature.min_distance_ratio": "How close the margin comes to the centre",
  "curvature.max_distance_ratio": "How far the margin reaches from the centre",
  "curvature.standard_dev_ratio": "How much the margin's distance from the centre varies",
  "curvature.zero_crossing_rate": "How often the margin swings in and out",
  "curvature.top_peaks": "How much of the margin lies further out than its mean",
};

// By bin: the less of a circle on the margin the leaf covers, the more the margin juts out.
const SMALL_CIRCLE = ["comes to a sharp point", "juts out", "juts out", "curves gently outward"]
  .concat(["is nearly straight", "is nearly straight", "curves gently inward"])
  .concat(["is notched", "is notched", "is deeply notched"]);
const LARGEST_SMALL_RADIUS = 20;

function largeCircle(bin) {
  if (bin < 3) return "lies on a narrow part or a tip";
  return bin < 8 ? "lies on a broad part" : "lies in a bay between lobes";
}

/** What a feature or a class of features measures; null for a name that is neither. */
export function inWords(name) {
  const [, measure, radius, bin] = name.match(/^hocs\.(arc|area)_r(\d+)_b(\d)$/) ?? [];
  if (!measure) return SINGLE[name] ?? CLASSES[name] ?? null;
  const shape = radius <= LARGEST_SMALL_RADIUS ? SMALL_CIRCLE[bin] : largeCircle(bin);
  const part = measure === "arc" ? "rim" : "area";
  return `How much of the margin ${shape}, by the ${part} of a circle of radius ${radius}`;
}
