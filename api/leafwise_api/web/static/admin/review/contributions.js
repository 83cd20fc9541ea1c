// Every contribution, whatever has become of it.

import { confirmFirst } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { count, credit, latin, moment, number } from "../../lib/format.js";
import { button } from "../../lib/forms.js";
import { toast } from "../../lib/toast.js";
import { blank, contributionBadge, picture } from "../../lib/widgets.js";
import { eraser, eraseSender, mayErase } from "../access/erase_person.js";
import { api, regionName } from "../session.js";
import { afterwards, filter, filters, regionFilter, screen } from "../ui/layout.js";
import { pagedTable } from "../ui/table.js";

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

export async function withdrawSender({ sender }, next) {
  const sent = (await api.all("contributions", { sender })).filter(
    ({ status, photos }) => status === "checking" || photos.length,
  );
  const accepted = sent.filter(({ status }) => status === "accepted").length;
  const title = `Withdraw ${count(sent.length, "contribution")} from this sender?`;
  const text = `Every leaf that this device has contributed is deleted, ${number(accepted)} of them accepted. This cannot be undone.`;
  const withdraw = async () => {
    const { withdrawn } = await api.delete("contributions", { sender });
    toast(`Withdrew ${count(withdrawn, "contribution")}.`);
  };
  if (await confirmFirst(title, text, "Withdraw all", withdraw)) next();
}

export const undoReview = ({ id, version }) =>
  api.post(`contributions/${id}/review`, { decision: "undo", seen: version });

export async function contributions({ query, reload }) {
  const withdraw = ({ id }) => {
    const text = "Its photos leave the index and the store.";
    const asking = confirmFirst("Withdraw this contribution?", text, "Withdraw", () =>
      api.delete(`contributions/${id}`),
    );
    return afterwards(asking, "Withdrawn.", reload);
  };
  const undo = (each) =>
    undoReview(each)
      .then(() => toast("It is waiting for review again."))
      .finally(reload);
  const erase = async ({ sender }) => (await eraseSender(sender)) && reload();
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
        h(
          "div",
          contributionBadge(each),
          each.status === "rejected" && h("small", each.reason),
          each.status !== "withdrawn" && each.reviewer && h("small", `By ${each.reviewer}`),
          each.review_by && h("small", "Expires ", moment(each.review_by)),
          each.kept_until && h("small", "Photos kept until ", moment(each.kept_until)),
        ),
    ],
    ["Region", (each) => regionName(each.region)],
    ["Sent", (each) => moment(each.created_at)],
    [
      "Actions",
      (each) => [
        (each.status === "accepted" || each.kept_until) &&
          button("Undo", () => undo(each), ".quiet"),
        each.photos.length > 0 && button("Withdraw", () => withdraw(each), ".quiet.danger"),
        mayErase() && !each.anonymous && button("Erase sender", () => erase(each), ".quiet.danger"),
      ],
      ".tools",
    ],
  ];
  const empty = blank({ symbol: "inbox", title: "No contributions here" });
  return screen(
    {
      title: "All contributions",
      about: "Oldest first.",
      back: ["#/review", "Review"],
      actions: eraser(reload),
    },
    filters(
      filter("Status", "status", STATUSES, query.status),
      regionFilter(query.region, { withAll: true }),
    ),
    await pagedTable("contributions", query, columns, empty),
  );
}
