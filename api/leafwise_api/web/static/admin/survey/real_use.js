// Accuracy in real use, beside the score that the library gives itself.

import { h } from "../../lib/dom.js";
import { latin, number, rate } from "../../lib/format.js";
import { blank } from "../../lib/widgets.js";
import { api, GLOBAL, regionName } from "../session.js";
import { card, filter, filters, regionFilter, screen, section } from "../ui/layout.js";
import { table } from "../ui/table.js";

const MOST_SPECIES = 200;
const MONTH = new Intl.DateTimeFormat(undefined, {
  year: "numeric",
  month: "long",
  timeZone: "UTC",
});
const CHOSEN =
  "New photos, against the name that a person then gave them. People tend to accept the first " +
  "answer, so this errs high.";
const CONFIRMED =
  "New photos, against the name that an admin gave them. The doubtful are checked first, so this " +
  "errs low until all are.";
const OWN =
  "Its own photos, held out from it in turn. They are more alike than new ones, and never of a " +
  "species that it lacks.";

const percent = (share) => Math.round(share * 100);
const basis = ({ right, n, low, high }) =>
  `${number(right)} of ${number(n)}; likely ${percent(low)}–${percent(high)}%`;

/** A rate with its count and its interval. */
export const measured = (each) =>
  each?.n ? h("div", rate(each.rate), h("small", basis(each))) : "–";

const RATES = [
  ["Right at first", ({ top1 }) => measured(top1), ".figure"],
  ["Among the first five", ({ top5 }) => measured(top5), ".figure"],
];

const figure = (label, value, note) =>
  h("div.headline", h("small", label), h("strong", value), h("small", note));

const headlines = ({ top1, top5 }) =>
  h(
    "div.pair",
    figure("Right at first", rate(top1.rate), top1.n > 0 && basis(top1)),
    figure("Among the first five", rate(top5.rate), top5.n > 0 && basis(top5)),
  );

function ownScores(standings) {
  const scored = standings.filter(({ top1 }) => top1 !== null);
  const one = ({ region, top1 }) => figure("Right at first", rate(top1), regionName(region));
  return scored.length ? h("div.pair", scored.map(one)) : h("p.muted", "No index has a score yet.");
}

export async function realUse({ query: { region, confirmed } }) {
  const [report, { regions }] = await Promise.all([
    api.get("observations/accuracy", { region, confirmed }),
    api.get("overview"),
  ]);
  const chosen = regions.filter((each) => !region || (each.region ?? GLOBAL) === region);
  const hasIndex = chosen.some(({ index }) => index);
  const answering = hasIndex ? chosen : regions.filter((each) => !each.region);
  const by = (title, heading, name, rows) =>
    section(title, table([[heading, name], ...RATES], rows));
  const bases = [
    ["", "Chosen or confirmed"],
    ["true", "Confirmed by admins"],
  ];
  const text = "They come as people record or contribute what they had identified, and name it.";
  return screen(
    {
      title: "Accuracy in real use",
      about: "“Likely” is the 95% Wilson interval: the fewer the cases, the wider it is.",
      back: ["#/observations", "Observations"],
    },
    filters(
      regionFilter(region, { withAll: true }),
      filter("Count", "confirmed", bases, confirmed),
    ),
    h(
      "div.columns.even",
      !confirmed &&
        card("Real use: chosen or confirmed", headlines(report.overall), h("small", CHOSEN)),
      card("Real use: confirmed by admins", headlines(report.confirmed), h("small", CONFIRMED)),
      card("Not real use: the library scoring itself", ownScores(answering), h("small", OWN)),
    ),
    report.overall.top1.n
      ? [
          h(
            "div.columns",
            by("By region", "Region", (each) => regionName(each.region), report.by_region),
            by("By month", "Month", ({ month }) => MONTH.format(new Date(month)), report.by_month),
          ),
          by(
            "By species, the most often missed first",
            "Species",
            (each) => latin(each.scientific_name),
            report.by_species.slice(0, MOST_SPECIES),
          ),
          report.by_species.length > MOST_SPECIES &&
            h("small", `The first ${MOST_SPECIES} of ${number(report.by_species.length)} species.`),
        ]
      : h("div.card", blank({ symbol: "chart", title: "No figures from real use yet", text })),
  );
}
