// What is noted of a tree besides its name and its place: the fields, and the API's request.

import { h } from "./dom.js";
import { field, input, select } from "./forms.js";
import { t } from "./language.js";

// The server's limits.
const MOST_GIRTH_CM = 6000;
const MOST_HEIGHT_M = 150;

/** A register has its own words for a condition, so the `present` one is offered too. */
function conditions(present) {
  const usual = [
    ["", t("Not known")],
    ["good", t("Good")],
    ["fair", t("Fair")],
    ["poor", t("Poor")],
    ["dead", t("Dead")],
  ];
  return usual.some(([value]) => value === present) ? usual : [...usual, [present, present]];
}

export function factFields({ girth_cm, height_m, condition = "", planted = null }) {
  const measure = (name, value, max) =>
    input(name, { type: "number", inputmode: "decimal", step: "any", min: 0.01, max, value });
  const origins = [
    ["", t("Not known")],
    [true, t("Yes")],
    [false, t("No")],
  ];
  return [
    h(
      "div.pair",
      field(t("Girth (cm)"), measure("girth_cm", girth_cm, MOST_GIRTH_CM)),
      field(t("Height (m)"), measure("height_m", height_m, MOST_HEIGHT_M)),
    ),
    h(
      "div.pair",
      field(t("Condition"), select("condition", conditions(condition ?? ""), condition ?? "")),
      field(t("Planted"), select("planted", origins, planted ?? "")),
    ),
  ];
}

export const numberIn = (text) => (text === "" ? null : Number(text));

export const factsRequest = ({ girth_cm, height_m, condition, planted }) => ({
  girth_cm: numberIn(girth_cm),
  height_m: numberIn(height_m),
  condition,
  planted: planted === "" ? null : planted === "true",
});

/** The fields of the request `after` that differ from `before`. */
export const changedFields = (before, after) =>
  Object.fromEntries(Object.entries(after).filter(([name, value]) => value !== before[name]));
