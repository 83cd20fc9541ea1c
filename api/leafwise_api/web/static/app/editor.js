// Correcting the outline with a rectangle and strokes.

import { h, uniqueId } from "../lib/dom.js";
import { button, form, input } from "../lib/forms.js";
import { icon } from "../lib/icons.js";
import { go } from "../lib/router.js";
import { backLink } from "../lib/widgets.js";
import { outlined } from "./leaf_picture.js";
import { drawingOn, hintOf } from "./marks.js";
import * as records from "./records.js";
import { api, randomId } from "./session.js";

const TOOLS = {
  rect: ["box", "Box", "Drag a box around the whole leaf."],
  leaf: ["leaf", "Leaf", "Draw over parts of the leaf that were missed."],
  background: ["minus", "Background", "Draw over what is not the leaf."],
};
const KEYS = "Arrow keys move the pointer. Space starts and ends a mark.";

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
  const advice = h("p.muted", { role: "status" }, TOOLS.rect[2]);
  const keys = h("small.keys", { id: uniqueId() }, KEYS);
  const surface = outlined(record, at);
  surface.setAttribute("role", "application");
  surface.setAttribute("aria-describedby", keys.id);
  surface.tabIndex = 0;

  let tool = "rect";
  let once;
  const choice = ([value, [symbol, name, text]]) => {
    const onchange = () => ([tool, advice.textContent] = [value, text]);
    const radio = input("tool", { type: "radio", value, checked: value === tool, onchange });
    return h(`label.tool.${value}`, radio, icon(symbol), name);
  };
  const undo = button("Undo", () => drawing.undo(), "", "undo");
  const clear = button("Clear", () => drawing.clear());
  const apply = async () => {
    await refine(record, at, drawing.marks(), once, signal);
    if (!signal.aborted) go(`/leaf/${record.id}`, { replace: true });
  };
  const controls = form(
    { label: "Apply", style: ".primary.apply", submit: apply, beside: [undo, clear] },
    h("div.tools", { role: "radiogroup", "aria-label": "Tool" }, Object.entries(TOOLS).map(choice)),
    advice,
  );
  const drawing = drawingOn(surface, {
    marks: record.hints[at] ?? [],
    tool: () => tool,
    onChange(marks, canUndo) {
      once = randomId();
      undo.disabled = !canUndo;
      clear.disabled = controls.querySelector(".apply").disabled = !marks.length;
    },
  });
  const shortcut = (event) =>
    (event.ctrlKey || event.metaKey) && event.key === "z" && drawing.undo();
  addEventListener("keydown", shortcut, { signal });

  return h(
    "div.editor",
    h(
      "div.stack.tight.intro",
      backLink(`#/leaf/${record.id}`, "Result"),
      h("h1", "Correct the outline"),
    ),
    h("div.frame", surface),
    h("div.stack.controls", controls, keys),
  );
}
