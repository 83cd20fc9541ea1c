// Every contribution, whatever has become of it.

import { confirmFirst } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { credit, latin, moment } from "../lib/format.js";
import { button } from "../lib/forms.js";
import { blank, contributionBadge, picture } from "../lib/widgets.js";
import { afterwards, filter, filters, regionFilter, screen } from "./layout.js";
import { api, regionName } from "./session.js";
import { pagedTable } from "./table.js";

const STATUSES = [
  ["", "Any"],
  ["checking", "Being checked"],
  ["pending", "Waiting for review"],
  ["accepted", "Accepted"],
  ["rejected", "Rejected"],
  ["withdrawn", "Withdrawn"],
];

export const nameOf = (contribution) =>
  contribution.species?.scientific_name ?? contribution.given_name;

export function withdrawSender({ sender }, next) {
  const text = "Everything that this device has sent is deleted, accepted leaves too.";
  const withdraw = () => api.delete("contributions", { sender });
  return afterwards(
    confirmFirst("Withdraw all from this sender?", text, "Withdraw all", withdraw),
    "Withdrawn.",
    next,
  );
}

export async function contributions({ query, reload }) {
  const withdraw = ({ id }) => {
    const text = "Its photos leave the index and the store.";
    const asking = confirmFirst("Withdraw this contribution?", text, "Withdraw", () =>
      api.delete(`contributions/${id}`),
    );
    return afterwards(asking, "Withdrawn.", reload);
  };
  const columns = [
    [
      "Leaf",
      (each) =>
        h(
          "div.with-picture",
          picture(each.photos[0]?.thumbnail_url),
          h("div", latin(nameOf(each)), h("small", credit(each))),
        ),
    ],
    [
      "Status",
      (each) =>
        h("div", contributionBadge(each), each.status === "rejected" && h("small", each.reason)),
    ],
    ["Region", (each) => regionName(each.region)],
    ["Sent", (each) => moment(each.created_at)],
    [
      "Actions",
      (each) => each.photos.length > 0 && button("Withdraw", () => withdraw(each), ".quiet.danger"),
      ".tools",
    ],
  ];
  const empty = blank({ symbol: "inbox", title: "No contributions here" });
  return screen(
    { title: "All contributions", about: "Oldest first.", back: ["#/review", "Review"] },
    filters(
      filter("Status", "status", STATUSES, query.status),
      regionFilter(query.region, { withAll: true }),
    ),
    await pagedTable("contributions", query, columns, empty),
  );
}
