import { svg } from "../../lib/dom.js";

const BLADE = "M0 0C-13-4-19-16-16-29-14-39-6-45 0-55 6-45 14-39 16-29 19-16 13-4 0 0z";
const VEINS = "M0-2V-44M0-10l-10-9M0-10l10-9M0-23l-9-9M0-23l9-9";
const TWIG = "M34 142C66 130 96 106 122 70M84 113q22 0 42 12M108 117q0 10-5 18M108 117q5 8 8 22";
// Each leaf's foot, its turn and its size.
const LEAVES = [
  [122, 70, 36, 0.95],
  [100, 97, -24, 1],
  [64, 127, -28, 0.85],
  [111, 85, 84, 0.92],
];
const FRUITS = [
  [101, 141],
  [117, 145],
];
const CORNERS =
  "M22 44V30a14 14 0 0 1 14-14h14M150 16h14a14 14 0 0 1 14 14v14M178 136v14a14 14 0 0 1-14 14h-14M50 164H36a14 14 0 0 1-14-14v-14";

const leaf = ([x, y, turn, size]) =>
  svg(
    "g",
    { transform: `translate(${x} ${y}) rotate(${turn}) scale(${size})` },
    svg("path.blade", { d: BLADE }),
    svg("path.veins", { d: VEINS }),
  );

const flower = () =>
  svg(
    "g",
    { transform: "translate(142 126)" },
    [0, 72, 144, 216, 288].map((turn) =>
      svg("ellipse.petal", { cy: -10, rx: 6.5, ry: 8, transform: `rotate(${turn})` }),
    ),
    svg("circle.fruit", { r: 4.5 }),
  );

/** A twig with leaves, a flower and fruit, in a camera's frame. */
export const viewfinder = () =>
  svg(
    "svg.viewfinder",
    { viewBox: "0 0 200 180", "aria-hidden": "true" },
    svg("path.corners", { d: CORNERS }),
    svg("path.stalk", { d: TWIG }),
    LEAVES.map(leaf),
    FRUITS.map(([cx, cy]) => svg("circle.fruit", { cx, cy, r: 7 })),
    flower(),
  );
