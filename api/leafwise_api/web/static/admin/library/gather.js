// Gathering a region's library from iNaturalist.

import { h } from "../../lib/dom.js";
import { button, checkbox, field, form, input, select } from "../../lib/forms.js";
import { go } from "../../lib/router.js";
import { actsIn, api, isGlobalAdmin, session } from "../session.js";
import { screen } from "../ui/layout.js";
import { formData, licencesField } from "./upload.js";

const POSITION = /^\s*(-?\d+(?:\.\d+)?)\s*[,;\s]\s*(-?\d+(?:\.\d+)?)\s*$/;
const LONGEST_SLUG = 63;

// The form as it was last sent, to run a trial for real or to fill the form in after a failure.
let last = { job: null, values: {} };

const slugOf = (name) =>
  name
    .split(",")[0]
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .replace(/^-|-$/g, "")
    .slice(0, LONGEST_SLUG);

/** The region that was typed, by its slug or its name. A new one gets a slug made of the text. */
function regionOf(text) {
  const typed = text.trim().toLowerCase();
  const known = session.regions.find(({ slug, name }) =>
    [slug, name.toLowerCase()].includes(typed),
  );
  if (known || /^[a-z0-9][a-z0-9_-]*$/.test(typed)) return { region: known?.slug ?? text };
  return { region: slugOf(text) || `region-${Date.now().toString(36)}`, name: text };
}

async function start(values) {
  const { where, radius, checklist, region, ...rest } = values;
  const [, lat, lon] = POSITION.exec(where) ?? [];
  const place = lat ? { lat, lon, radius } : { place: where };
  const { id } = await api.post(
    "gatherings",
    formData({ ...rest, ...regionOf(region), ...place, ...(checklist.name && { checklist }) }),
  );
  last = { job: id, values };
  go(`/jobs/${id}`);
}

/** The button that repeats a trial as a real gathering, if this page started that trial. */
export const runForReal = (job) =>
  job.report?.dry_run &&
  job.id === last.job &&
  button("Gather these", () => start({ ...last.values, dry_run: "" }), ".primary", "download");

function placeFields(region) {
  const radius = field("Radius in km", input("radius", { type: "number", min: 1, value: 25 }));
  const where = input("where", { maxlength: 200, placeholder: "Munich, or 48.14, 11.58" });
  let suggested = "";
  const follow = () => {
    radius.hidden = !POSITION.test(where.value);
    const suggestion = radius.hidden ? slugOf(where.value) : "";
    if (region.matches("input") && region.value === suggested) region.value = suggestion;
    suggested = suggestion;
  };
  const useOwn = async () => {
    const { coords } = await new Promise((resolve, reject) =>
      navigator.geolocation.getCurrentPosition(resolve, () =>
        reject(new Error("The browser gave no position. Type the place's name.")),
      ),
    );
    where.value = `${coords.latitude.toFixed(2)}, ${coords.longitude.toFixed(2)}`;
    follow();
  };
  where.addEventListener("input", follow);
  const own = isSecureContext && button("Here", useOwn, "", "pin");
  const help = "A name, or a latitude and longitude. Leave it empty to use the region's area.";
  return [field("Place", h("div.joined", where, own), help), radius];
}

function regionControl() {
  const own = session.regions.filter(({ slug }) => actsIn(slug));
  const choices = own.map(({ slug, name }) => [slug, name]);
  if (!isGlobalAdmin()) return select("region", choices);
  return input("region", { required: true, maxlength: LONGEST_SLUG, list: "regions" });
}

const regionList = () =>
  h(
    "datalist",
    { id: "regions" },
    session.regions.map(({ slug, name }) => h("option", { value: slug }, name)),
  );

const amount = (name, attributes) => input(name, { type: "number", min: 1, ...attributes });

const choices = () =>
  h(
    "details",
    h("summary", "Species, amounts and licences"),
    h(
      "div.stack",
      field(
        "List of species",
        input("checklist", { type: "file" }),
        "A checklist or a city's tree inventory, in place of the local trees and shrubs.",
      ),
      field(
        "Or within these taxa",
        input("taxa", { placeholder: "Quercus, Rosaceae" }),
        "Genera or families, with commas between.",
      ),
      h(
        "div.pair",
        field(
          "Species that get photos",
          amount("max_species", { placeholder: "100, or the whole list" }),
        ),
        field("Photos a species", amount("per_species", { value: 56 })),
      ),
      licencesField(),
    ),
  );

function refill(element) {
  for (const control of element.elements) {
    const value = last.values[control.name];
    if (value === undefined || control.name === "dry_run") continue;
    if (control.type === "checkbox") control.checked = true;
    else if (control.type !== "file") control.value = value;
    else if (value.name) {
      const files = new DataTransfer();
      files.items.add(value);
      control.files = files.files;
    }
  }
  element.elements.where.dispatchEvent(new Event("input"));
  return element;
}

export function gather() {
  const region = regionControl();
  const about =
    "Leafwise finds the trees and shrubs that grow there, and learns them from iNaturalist's " +
    "openly licensed photos, with their names and credits.";
  return screen(
    { title: "Where are your trees?", about },
    h(
      "div.card.question",
      refill(
        form(
          { label: "Gather", submit: start },
          placeFields(region),
          field("Region", region, isGlobalAdmin() && "A new name makes a region."),
          regionList(),
          choices(),
          checkbox("dry_run", "Only list the species, photos, size and time", { value: "true" }),
        ),
      ),
    ),
    h(
      "p.muted",
      "Have photos of your own? ",
      h("a", { href: "#/leaf-sets" }, "Upload a leaf set"),
      ".",
    ),
  );
}
