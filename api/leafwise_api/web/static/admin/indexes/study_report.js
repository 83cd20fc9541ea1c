// What a feature study found.

import { ask } from "../../lib/dialog.js";
import { h, svg } from "../../lib/dom.js";
import { count, number, rate } from "../../lib/format.js";
import { button } from "../../lib/forms.js";
import { bar, notice } from "../../lib/widgets.js";
import { card, section, tiles } from "../ui/layout.js";
import { table } from "../ui/table.js";
import { startJob } from "./indexes.js";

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

// These are in the order of the histogram's bins. The less of a circle on the margin the leaf
// covers, the more the margin juts out.
const SMALL_CIRCLE = ["comes to a sharp point", "juts out", "juts out", "curves gently outward"]
  .concat(["is nearly straight", "is nearly straight", "curves gently inward"])
  .concat(["is notched", "is notched", "is deeply notched"]);
const LARGEST_SMALL_RADIUS = 20;

function largeCircle(bin) {
  if (bin < 3) return "lies on a narrow part or a tip";
  return bin < 8 ? "lies on a broad part" : "lies in a bay between lobes";
}

/** What a feature or a class of features measures; null for a name that is neither. */
function inWords(name) {
  const [, measure, radius, bin] = name.match(/^hocs\.(arc|area)_r(\d+)_b(\d)$/) ?? [];
  if (!measure) return SINGLE[name] ?? CLASSES[name] ?? null;
  const shape = radius <= LARGEST_SMALL_RADIUS ? SMALL_CIRCLE[bin] : largeCircle(bin);
  const part = measure === "arc" ? "rim" : "area";
  return `How much of the margin ${shape}, by the ${part} of a circle of radius ${radius}`;
}

const MOST_FEATURES = 12;
const ABOUT_FEATURES =
  "A feature is important if many good rules use it. In a name such as hocs.area_r3_b9, r3 is the radius of a circle moved along the margin, and b0 to b9 say how much of it the leaf covers, from least to most.";
const ABOUT_RULES =
  "Each rule tests the features on its left and names the species on its right. J is how much the rule tells, in bits: it grows with the share of leaves that the rule covers, and with how far it beats a guess. So a rule at J 0.066 tells twice as much as one at 0.033. The percentage is how often the rule is right.";
const SHAPES = new Set(["svg", "g", "path", "rect", "circle", "text", "title"]);

/** Copies only shapes and text, so that nothing else in the picture can reach the page. */
function copied(node) {
  if (node.nodeType === Node.TEXT_NODE) return node.data;
  if (!SHAPES.has(node.localName)) return null;
  const attributes = [...node.attributes].filter(({ name }) => !/^(on|style|xmlns)/.test(name));
  return svg(
    node.localName,
    Object.fromEntries(attributes.map(({ name, value }) => [name, value])),
    [...node.childNodes].map(copied),
  );
}

function network(markup) {
  // The page's policy refuses the picture's own style sheet; plots.css has its rules.
  const unstyled = markup.replace(/<style>.*?<\/style>/s, "");
  const picture = copied(
    new DOMParser().parseFromString(unstyled, "image/svg+xml").documentElement,
  );
  return h("div.network", { tabindex: 0, role: "group", "aria-label": "Rule network" }, picture);
}

const explained = (name) => [h("code", name), h("small", inWords(name))];

function bars(items, note = (_item) => null) {
  const most = Math.max(...items.map(({ importance }) => importance)) || 1;
  const row = (item) =>
    h(
      "li",
      h("span", explained(item.name), note(item)),
      bar(item.importance / most),
      h("span", item.importance.toFixed(1)),
    );
  return h("ol.bars", items.map(row));
}

function selection({ id, region, report }) {
  const { selected, features, accuracy } = report;
  if (selected.length === features.length) {
    return card(
      "Selection",
      h("p.muted", "No smaller set of features was shown to do as well as all of them."),
    );
  }
  const apply = () =>
    ask(
      {
        title: "Re-index with these features?",
        label: "Re-index",
        submit: () => startJob("reindex", { region, study: id }),
      },
      h("p.muted", "The new index is held back if it scores worse than the active one."),
    );
  return card(
    "Selection",
    h(
      "p",
      `${count(selected.length, "feature")} of ${features.length} score ${rate(accuracy.selected)} on held-out leaves, and all of them ${rate(accuracy.all)}.`,
    ),
    h("details", h("summary", "The selected features"), h("code", selected.join(", "))),
    h("div.actions", button("Re-index with the selection", apply, ".primary")),
  );
}

function collectionBound({ collections_compared: compared, collection_bound: bound }) {
  const columns = [
    ["Feature", (each) => [h("code", each.name), h("div.muted", inWords(each.name))]],
    ["Collection", (each) => each.collection],
    ["Explains there", (each) => rate(each.within), ".figure"],
    ["Elsewhere", (each) => rate(each.across), ".figure"],
  ];
  const none = compared.length
    ? `None, among ${count(compared.length, "collection")} compared.`
    : "This could not be checked: the collections share too few species.";
  return section(
    "Features that fit only one collection",
    bound.length ? table(columns, bound) : h("p.muted", none),
  );
}

export function studyReport(job) {
  const { report } = job;
  const used = report.features.filter(({ importance }) => importance > 0);
  const classNote = (each) =>
    h("small", `${each.used} of ${each.features} used; alone ${rate(each.accuracy)}`);
  return [
    report.left_out > 0 &&
      notice("warn", `It leaves out ${count(report.left_out, "photo")} with no traced outline.`),
    tiles([
      ["Leaves", number(report.n)],
      ["Species", number(report.species)],
      ["Rules", number(report.rules)],
      ["Features in no rule", number(report.unused.length)],
    ]),
    h(
      "div.columns",
      card(
        "Most important features",
        used.length
          ? [bars(used.slice(0, MOST_FEATURES)), h("p.muted", ABOUT_FEATURES)]
          : h("p.muted", "The rules use no feature."),
      ),
      h("div.stack", card("Importance by class", bars(report.classes, classNote)), selection(job)),
    ),
    section("From features to species", h("p.muted", ABOUT_RULES), network(report.network_svg)),
    collectionBound(report),
  ];
}
