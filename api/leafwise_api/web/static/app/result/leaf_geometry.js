// Choosing one of the leaves that were found in a photo. An outline is a list of [x, y].

const MARGIN = 0.02;
const SAME_LEAF = 0.5; // of the smaller outline lies within the other, as the server has it
const SCAN_LINES = 200;
const ROWS = [0.3, 0.4, 0.5, 0.6, 0.7];

function bounds(outline) {
  const [xs, ys] = [0, 1].map((axis) => outline.map((point) => point[axis]));
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

/** The stretches `[from, to]` of the row at `y` that lie inside. */
function spans(outline, y) {
  const crossings = outline
    .flatMap(([x1, y1], at) => {
      const [x2, y2] = outline.at(at - 1);
      return y1 > y === y2 > y ? [] : x1 + ((y - y1) * (x2 - x1)) / (y2 - y1);
    })
    .sort((a, b) => a - b);
  return crossings.flatMap((x, at) => (at % 2 ? [] : [[x, crossings[at + 1]]]));
}

/** A point well inside, which the centre of a lobed or bent leaf need not be. */
export function innerPoint(outline) {
  const [, top, , bottom] = bounds(outline);
  const [[from, to, y]] = ROWS.map((share) => top + share * (bottom - top))
    .flatMap((y) => spans(outline, y).map((span) => [...span, y]))
    .sort((a, b) => b[1] - b[0] - (a[1] - a[0]));
  return [(from + to) / 2, y].map((value) => Number(value.toFixed(4)));
}

/** Which of the leaves an outline is of, or -1. */
export const leafAt = (leaves, outline) =>
  leaves
    .map(innerPoint)
    .findIndex(([x, y]) => spans(outline, y).some(([a, b]) => a <= x && x <= b));

function overlap(one, other) {
  let sum = 0;
  for (let y = 0.5 / SCAN_LINES; y < 1; y += 1 / SCAN_LINES)
    for (const [a, b] of spans(one, y))
      for (const [c, d] of spans(other, y)) sum += Math.max(0, Math.min(b, d) - Math.max(a, c));
  return sum;
}

/** Whether two outlines in one photo are of one leaf. An empty one stands for the whole photo. */
export const isSameLeaf = (one, other) =>
  overlap(one, other) >= SAME_LEAF * Math.min(overlap(one, one), overlap(other, other));

/** The marks that a person would draw to single out one leaf. */
export function marksFor(leaves, chosen) {
  const [left, top, right, bottom] = bounds(leaves[chosen]);
  const corners = [
    [Math.max(0, left - MARGIN), Math.max(0, top - MARGIN)],
    [Math.min(1, right + MARGIN), Math.min(1, bottom + MARGIN)],
  ];
  const tap = (leaf, at) => ({
    tool: at === chosen ? "leaf" : "background",
    points: [innerPoint(leaf)],
  });
  return [{ tool: "rect", points: corners }, ...leaves.map(tap)];
}
