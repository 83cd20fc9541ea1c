// Correcting a specimen's mask with a rectangle and strokes.

import { pictureAddress } from "../../lib/api.js";
import { dialog } from "../../lib/dialog.js";
import { h, svg } from "../../lib/dom.js";
import { button, form } from "../../lib/forms.js";
import { hintOf, markingTools } from "../../lib/marks.js";
import { api } from "../session.js";

async function surfaceOf({ photo_url: photo, mask_url: mask }) {
  const image = h("img", { src: pictureAddress(photo) });
  await image.decode().catch(() => Promise.reject(new Error("The photo did not load.")));
  const { naturalWidth: width, naturalHeight: height } = image;
  const layer = (style, url) =>
    svg(`image${style}`, { href: pictureAddress(url), width, height, preserveAspectRatio: "none" });
  return svg(
    "svg.outlined",
    { viewBox: `0 0 ${width} ${height}`, "aria-label": "The photo, dimmed outside its mask" },
    layer("", photo),
    layer(".dimming", mask),
  );
}

/** Resolves to whether the mask was made anew. */
export async function correctMask(specimen) {
  const tools = markingTools(await surfaceOf(specimen));
  const closed = new AbortController();
  let done = false;
  await dialog(
    "Correct the mask",
    (close) => {
      async function submit() {
        const hint = tools.marks().length ? hintOf(tools.marks()) : null;
        const { id } = await api.post(`specimens/${specimen.id}/refine`, { hint });
        const { error, report } = await api.settled(`jobs/${id}`, closed.signal);
        const fault = error?.detail ?? report.skipped[0]?.reason;
        if (fault) throw new Error(fault);
        done = true;
        close();
      }
      const beside = [button("Cancel", close), ...tools.buttons];
      return form(
        { label: "Apply", submit, beside },
        tools.surface,
        tools.choice,
        tools.keys,
        h(
          "small",
          "The marks replace any earlier ones. With none, the leaf is found automatically.",
        ),
      );
    },
    ".large",
  );
  closed.abort();
  return done;
}
