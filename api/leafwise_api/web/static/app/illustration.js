import { svg } from "../lib/dom.js";

const BLADE = "M0 52C-30 50-46 22-40-6-35-30-14-44 0-68 14-44 35-30 40-6 46 22 30 50 0 52z";
const VEINS = "M0 50V-50M0 38l-27-20M0 38l27-20M0 16l-28-24M0 16l28-24M0-6l-18-20M0-6l18-20";
const CORNERS =
  "M22 44V30a14 14 0 0 1 14-14h14M150 16h14a14 14 0 0 1 14 14v14M178 136v14a14 14 0 0 1-14 14h-14M50 164H36a14 14 0 0 1-14-14v-14";

/** A leaf in a camera's frame. */
export const viewfinder = () =>
  svg(
    "svg.viewfinder",
    { viewBox: "0 0 200 180", "aria-hidden": "true" },
    svg("path.corners", { d: CORNERS }),
    svg(
      "g",
      { transform: "translate(101 88) rotate(32) scale(.92)" },
      svg("path.stalk", { d: "M0 48q0 14 4 24" }),
      svg("path.blade", { d: BLADE }),
      svg("path.veins", { d: VEINS }),
    ),
  );
