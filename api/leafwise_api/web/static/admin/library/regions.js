import { isPublic } from "../../lib/api.js";
import { ask } from "../../lib/dialog.js";
import { h, svg } from "../../lib/dom.js";
import { number } from "../../lib/format.js";
import { button, checkbox, field, input, select } from "../../lib/forms.js";
import { settleSpecies } from "../../lib/species_search.js";
import { badge, blank, notice } from "../../lib/widgets.js";
import {
  actsIn,
  api,
  GLOBAL,
  isGlobalAdmin,
  loadRegions,
  ownRegions,
  session,
} from "../session.js";
import { afterwards, card, screen } from "../ui/layout.js";
import { table } from "../ui/table.js";

const slugOf = (name) =>
  name
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .match(/[a-z0-9]+/g)
    ?.join("-") ?? "";

const areaField = () =>
  field(
    "Area",
    input("area", { type: "file", accept: ".geojson,.json" }),
    "Optional: a GeoJSON file of polygons. With it, a phone's position picks the region.",
  );

/** `{area}`, or nothing if no file was chosen. */
async function areaIn(file) {
  if (!file?.name) return {};
  try {
    return { area: JSON.parse(await file.text()) };
  } catch {
    throw new Error(`${file.name} is not GeoJSON. Export the area as GeoJSON, in degrees.`);
  }
}

/** The shape of a Polygon or MultiPolygon, to recognise it by. */
function sketch({ type, coordinates }) {
  const rings = type === "Polygon" ? coordinates : coordinates.flat();
  const squeeze = Math.cos((rings[0][0][1] * Math.PI) / 180);
  const isCut = [180, -180].every((edge) => rings.flat().some(([lon]) => lon === edge));
  const projected = rings.map((ring) => {
    const lap = isCut && ring.every(([lon]) => lon < 0) ? 360 : 0;
    return ring.map(([lon, lat]) => [(lon + lap) * squeeze, -lat]);
  });
  const [[x, right], [y, bottom]] = [0, 1].map((axis) =>
    projected
      .flat()
      .reduce(
        ([low, high], point) => [Math.min(low, point[axis]), Math.max(high, point[axis])],
        [Infinity, -Infinity],
      ),
  );
  const scale = 1000 / Math.max(right - x, bottom - y);
  const d = projected
    .map((ring) => `M${ring.map(([px, py]) => [(px - x) * scale, (py - y) * scale]).join("L")}z`)
    .join("");
  const viewBox = `0 0 ${(right - x) * scale} ${(bottom - y) * scale}`;
  return svg(
    "svg.area",
    { viewBox, role: "img", "aria-label": "The shape of its area" },
    svg("path", { d }),
  );
}

function create() {
  const slug = input("slug", { required: true, maxlength: 63, autocapitalize: "none" });
  let ownSlug = false;
  slug.addEventListener("input", () => (ownSlug = true));
  const oninput = ({ target }) => {
    if (!ownSlug) slug.value = slugOf(target.value);
  };
  const submit = async ({ area, ...names }) =>
    api.post("regions", { ...names, ...(await areaIn(area)) });
  return ask(
    { title: "New region", label: "Create", submit },
    field("Name", input("name", { required: true, maxlength: 200, oninput })),
    field(
      "Slug",
      slug,
      "What apps call it: small letters, digits and hyphens. It cannot be changed.",
    ),
    areaField(),
  );
}

/** A misspelt name would leave a species unprotected, so the admin confirms each new one. */
async function settleAll(text, known) {
  const meant = [];
  for (const name of text.split("\n").map((line) => line.trim())) {
    if (known.includes(name)) meant.push(name);
    else if (name) meant.push((await settleSpecies(api, name, "List it as typed")).species);
  }
  return meant;
}

async function edit(slug) {
  const region = await api.get(`regions/${slug}`);
  const submit = async ({ name, area, drop, sensitive }) =>
    api.patch(`regions/${slug}`, {
      name,
      sensitive_species: await settleAll(sensitive, region.sensitive_species),
      ...(drop && { area: null }),
      ...(await areaIn(area)),
    });
  return ask(
    { title: "Edit the region", label: "Save", submit },
    region.area && sketch(region.area),
    field("Name", input("name", { value: region.name, required: true, maxlength: 200 })),
    isGlobalAdmin() && [areaField(), region.area && checkbox("drop", "Remove its area")],
    field(
      "Sensitive species",
      h("textarea", { name: "sensitive", rows: 3 }, region.sensitive_species.join("\n")),
      "A species or a genus on each line. Exports of observations coarsen their places.",
    ),
  );
}

async function remove({ slug, name }) {
  const affected = (await api.all("keys")).filter(
    (key) => !key.revoked_at && key.regions?.includes(slug),
  );
  const effect = ({ role, regions }) => {
    if (isPublic(role)) return "has this region. Its photos then go to the default one.";
    const after =
      regions.length > 1 ? "It keeps its other regions." : "It could then change nothing.";
    return `is limited to this region. ${after}`;
  };
  const warning = (key) =>
    notice("warn", `The ${key.role} key ${key.name || key.prefix} ${effect(key)}`);
  const submit = () => api.delete(`regions/${slug}`);
  return ask(
    { title: `Remove ${name}?`, label: "Remove", danger: true, submit },
    h("p.muted", "Its area and its lists of species go. A region with leaves cannot be removed."),
    h("p.muted", "Its observations pass to the global library, and sensitive ones stay so."),
    affected.map(warning),
  );
}

const AUTOMATIC =
  "Automatic means the global library if it has photos, and otherwise the first region that got species of its own.";

function chooseDefault({ region, is_chosen: isChosen }) {
  const submit = (body) =>
    body.region ? api.request("PUT", "default-region", { body }) : api.delete("default-region");
  const choices = [["", "Automatic"], ...ownRegions()];
  return ask(
    { title: "Choose the default region", label: "Save", submit },
    field("Region", select("region", choices, isChosen ? (region ?? GLOBAL) : ""), AUTOMATIC),
  );
}

function defaultCard(present, reload) {
  const change = () => afterwards(chooseDefault(present), "Saved.", reload);
  return card(
    "Default region",
    h(
      "div.spread",
      h(
        "p",
        h("strong", present.name),
        present.is_chosen ? ", as chosen" : ", picked automatically",
      ),
      isGlobalAdmin() && button("Change", change),
    ),
    h("small", "It answers a photo that names no region, lies in none, and whose key has none."),
  );
}

export async function regions({ reload }) {
  const [{ default: present }] = await Promise.all([
    api.get("regions", { limit: 1 }),
    loadRegions(),
  ]);
  const tools = (region) => [
    actsIn(region.slug) &&
      button("Edit", () => afterwards(edit(region.slug), "Saved.", reload), ".quiet"),
    isGlobalAdmin() &&
      button("Remove", () => afterwards(remove(region), "Removed.", reload), ".quiet.danger"),
  ];
  const columns = [
    [
      "Name",
      ({ slug, name, is_default: isDefault }) =>
        h(
          "div",
          actsIn(slug) ? h("a", { href: `#/species?region=${slug}` }, name) : name,
          isDefault && [" ", badge("good", "Default")],
        ),
    ],
    ["Slug", ({ slug }) => h("code", slug)],
    ["Picked by position", (region) => (region.has_area ? "Yes" : "No, it has no area")],
    ["Own leaves", (region) => number(region.specimens), ".figure"],
    ["Listed species", (region) => number(region.listed_species), ".figure"],
    ["Actions", tools, ".tools"],
  ];
  const actions =
    isGlobalAdmin() &&
    button("New region", () => afterwards(create(), "Created.", reload), ".primary", "plus");
  const empty = blank({
    symbol: "pin",
    title: "No regions yet",
    text: "Until there is one, the global library answers everywhere.",
  });
  return screen(
    {
      title: "Regions",
      about: "A region answers with the global leaves and its own, and favours what grows there.",
      actions,
    },
    session.regions.length
      ? [table(columns, session.regions), defaultCard(present, reload)]
      : h("div.card", empty),
  );
}
