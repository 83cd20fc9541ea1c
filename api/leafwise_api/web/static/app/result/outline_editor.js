// Correcting the outline with a rectangle and strokes.

import { h } from "../../lib/dom.js";
import { form } from "../../lib/forms.js";
import { t } from "../../lib/language.js";
import { markingTools } from "../../lib/marks.js";
import { go } from "../../lib/router.js";
import { backLink } from "../../lib/widgets.js";
import { isTraced, outlined } from "./plant_picture.js";
import { applyMarks, marksOn } from "./refinements.js";

export function editor(record, { params, signal }) {
  const at = Number(params.photo) in record.result.photos ? Number(params.photo) : 0;
  const before = marksOn(record, at);
  let controls = null;
  function onChange(marks) {
    // Applying none brings the automatic outline back.
    if (controls) controls.querySelector(".apply").disabled = !marks.length && !before.length;
  }
  const drawing = markingTools(outlined(record, at), { marks: before, onChange });
  const apply = async () => {
    await applyMarks(record, at, drawing.marks(), signal);
    if (!signal.aborted) go(`/leaf/${record.id}`, { replace: true });
  };
  controls = form(
    { label: t("Apply"), style: ".primary.apply", submit: apply, beside: drawing.buttons },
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
      backLink(`#/leaf/${record.id}`, t("Result")),
      h("h1", isTraced(record.result.photos[at]) ? t("Correct the outline") : t("Mark a leaf")),
    ),
    h("div.frame", drawing.surface),
    h("div.stack.controls", controls, drawing.keys),
  );
}
