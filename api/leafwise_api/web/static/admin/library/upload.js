// Uploading a leaf set. It uses XMLHttpRequest, since fetch does not report an upload's progress.

import { address, refusal, unreachable } from "../../lib/api.js";
import { dialog } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { button, checkbox, field, form, input, select } from "../../lib/forms.js";
import { go } from "../../lib/router.js";
import { api, isGlobalAdmin, ownRegions } from "../session.js";

export function formData(values) {
  const body = new FormData();
  for (const [name, value] of Object.entries(values)) body.append(name, value);
  return body;
}

/** Maps a table's columns that went unused. */
export const columnsField = (placeholder) =>
  field(
    "Other columns",
    input("column", { placeholder }),
    "Optional: FIELD=HEADING for each that a report lists as not read, with “;” between.",
  );

function send(request, values, progress) {
  request.open("POST", address("leaf-sets"));
  request.responseType = "json";
  for (const header of Object.entries(api.headers)) request.setRequestHeader(...header);
  request.upload.onprogress = ({ loaded, total }) => (progress.value = total && loaded / total);
  return new Promise((resolve, reject) => {
    request.onerror = () => reject(unreachable());
    request.onload = () =>
      request.status === 202
        ? resolve(request.response)
        : reject(refusal(request.status, request.response));
    request.send(formData(values));
  });
}

/** Closing the dialog stops the upload. */
export async function uploadLeafSet() {
  const request = new XMLHttpRequest();
  const progress = h("progress", { "aria-label": "Upload", value: 0 });
  const sending = h("div", { hidden: true }, h("small", "Uploading…"), progress);
  const name = input("name", { maxlength: 200, placeholder: "An export's own, or the file's" });

  const regions = isGlobalAdmin()
    ? [["", "An export's own, or else the global library"], ...ownRegions()]
    : ownRegions();
  const cap = input("per_species", { type: "number", min: 1, value: 100 });
  const fetching = h("div.stack", { hidden: true }, licencesField(), field("Most a species", cap));
  const fetch = { value: "true", onchange: ({ target }) => (fetching.hidden = !target.checked) };

  async function submit(values) {
    sending.hidden = false;
    const { id } = await send(request, values, progress).finally(() => (sending.hidden = true));
    go(`/jobs/${id}`);
  }

  await dialog("Upload a leaf set", (close) =>
    form(
      { label: "Upload", submit, beside: button("Cancel", close) },
      field(
        "Archive",
        input("archive", { type: "file", required: true }),
        "A ZIP or tar with a folder for each species, or with a manifest. " +
          "To fetch from: a GBIF download, an iNaturalist export or a table of URLs.",
      ),
      checkbox("fetch", "Fetch the photos that it names by URL", fetch),
      fetching,
      field("Name", name, "If a leaf set has this name, the leaves are added to it."),
      field("Region", select("region", regions)),
      h(
        "div.pair",
        field("Credit", input("credit")),
        field("Licence", input("licence", { placeholder: "CC BY 4.0" })),
      ),
      field(
        "Species column",
        input("species_column", { maxlength: 200 }),
        "Only if a report shows that the wrong one of a manifest was read.",
      ),
      columnsField("collector=Who; file=Picture"),
      field(
        "Names to accept",
        input("accept"),
        "Only if a report skips real species as no known plant. Put “;” between them.",
      ),
      checkbox("each_leaf", "Make a specimen of each leaf in a photo", { value: "true" }),
      checkbox("dry_run", "Only report what would be imported", { value: "true" }),
      sending,
    ),
  );
  request.abort();
}

const CHOICES = [
  ["", "CC0, CC BY and CC BY-SA"],
  ["CC BY-NC,CC BY-NC-SA", "Also CC BY-NC and CC BY-NC-SA"],
  ["CC0,CC BY", "Only CC0 and CC BY"],
  ["CC0", "Only CC0"],
];

/** Which licences photos may be downloaded under. */
export const licencesField = () =>
  field(
    "Licences",
    select("licences", CHOICES),
    "NC photos may not be used commercially. Those with all rights reserved are never taken.",
  );
