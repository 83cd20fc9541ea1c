// Correcting the outline with a rectangle and strokes.

import { h } from "../lib/dom.js";
import { form } from "../lib/forms.js";
import { hintOf, markingTools } from "../lib/marks.js";
import { go } from "../lib/router.js";
import { backLink } from "../lib/widgets.js";
import { outlined } from "./leaf_picture.js";
import { isTraced } from "./organs.js";
import * as records from "./records.js";
import { api, randomId } from "./session.js";

async function refine(record, at, marks, once, signal) {
  const sender = api(record.key);
  const hint = { photo: at, ...hintOf(marks) };
  const { id } = await sender.post(`identifications/${record.remote}/refine`, { hint }, once);
  await records.update(record.id, ({ copies }) => ({ copies: [...copies, id] }));
  const result = await sender.settled(`identifications/${id}`, signal);
  if (result.error) throw new Error(result.error.detail);
  await records.update(record.id, ({ hints }) => ({
    remote: id,
    result,
    hints: { ...hints, [at]: marks },
  }));
}

export function editor(record, { params, signal }) {
  const at = Number(params.photo) in record.result.photos ? Number(params.photo) : 0;
  let once;
  let controls = null;
  function onChange(marks) {
    once = randomId();
    if (controls) controls.querySelector(".apply").disabled = !marks.length;
  }
  const drawing = markingTools(outlined(record, at), { marks: record.hints[at], onChange });
  const apply = async () => {
    await refine(record, at, drawing.marks(), once, signal);
    if (!signal.aborted) go(`/leaf/${record.id}`, { replace: true });
  };
  controls = form(
    { label: "Apply", style: ".primary.apply", submit: apply, beside: drawing.buttons },
    drawing.choice,
  );
  onChange(drawing.marks());
  const shortcut = (event) =>
    (event.ctrlKey || event.metaKey) && event.key === "z" && drawing.undo();
  addEventListener("keydown", shortcut, { signal });

  return h(
    "div.editor",
    h(
      "div.stack.tight.intro",
      backLink(`#/leaf/${record.id}`, "Result"),
      h("h1", isTraced(record.result.photos[at]) ? "Correct the outline" : "Mark a leaf"),
    ),
    h("div.frame", drawing.surface),
    h("div.stack.controls", controls, drawing.keys),
  );
}
