import { confirmFirst } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { count, credit, leaves, moment, number } from "../../lib/format.js";
import { button } from "../../lib/forms.js";
import { go } from "../../lib/router.js";
import { badge, blank, link, notice } from "../../lib/widgets.js";
import { actsIn, api, download, regionName } from "../session.js";
import { afterwards, screen, tiles } from "../ui/layout.js";
import { pagedTable } from "../ui/table.js";
import { specimens } from "./specimens.js";
import { uploadLeafSet } from "./upload.js";

/** The starter is the one leaf set that has species and no photos. */
const isNamesOnly = ({ species, specimens }) => species > 0 && specimens === 0;

const ABOUT_STARTER =
  "With a model that knows names, these answer beside every library. They rank below its own species, tell when a plant is one that it lacks, and count in no accuracy figure.";

const COLUMNS = [
  [
    "Name",
    (set) =>
      h(
        "div",
        h("a", { href: `#/leaf-sets/${set.id}` }, set.name),
        isNamesOnly(set) && [" ", badge("plain", "Names only")],
        h("small", credit(set)),
      ),
  ],
  ["Region", (set) => regionName(set.region)],
  ["Added", (set) => moment(set.created_at)],
  ["Species", (set) => number(set.species), ".figure"],
  [
    "Leaves",
    (set) =>
      h(
        "div",
        set.held > 0 && [badge("warn", `${number(set.held)} held`), " "],
        number(set.specimens),
      ),
    ".figure",
  ],
];

export async function leafSets() {
  const text = "Gather or upload photos of named leaves, and Leafwise learns their species.";
  const actions = [
    link("#/gather", "Gather from iNaturalist", "", "download"),
    button("Upload a leaf set", uploadLeafSet, ".primary", "upload"),
  ];
  return screen(
    { title: "Leaf sets", about: "The collections that the library is made of.", actions },
    await pagedTable(
      "leaf-sets",
      {},
      COLUMNS,
      blank({ symbol: "folder", title: "No leaf sets yet", text }),
    ),
  );
}

const exported = ({ id, name }, format) =>
  download(`leaf-sets/${id}/export`, { format }, `${name}.${format}`);

export async function leafSet({ params, reload }) {
  const set = await api.get(`leaf-sets/${params.id}`);
  const remove = () => {
    const text = isNamesOnly(set)
      ? "Its species stop answering, unless they have photos or are on a list of yours. The command “leafwise sets add-starter” brings them back."
      : `This deletes ${leaves(set.specimens)} from the index and the store.`;
    const asking = confirmFirst(`Remove ${set.name}?`, text, "Remove", () =>
      api.delete(`leaf-sets/${set.id}`),
    );
    return afterwards(asking, "Removed.", () => go("/leaf-sets"));
  };
  const actions = actsIn(set.region) && [
    !isNamesOnly(set) && [
      button("Archive", () => exported(set, "zip"), "", "download"),
      button("Manifest", () => exported(set, "csv"), "", "download"),
    ],
    button("Remove", remove, ".danger", "trash"),
  ];
  const about = [regionName(set.region), credit(set)].filter(Boolean).join(" · ");
  const heading = { title: set.name, about, back: ["#/leaf-sets", "Leaf sets"], actions };
  if (isNamesOnly(set))
    return screen(
      heading,
      notice("plain", h("strong", `${count(set.species, "name")}. `), ABOUT_STARTER),
    );
  return screen(
    heading,
    tiles([
      ["Leaves", number(set.specimens)],
      ["Species", number(set.species)],
      ["Held out of the index", number(set.held)],
    ]),
    actsIn(set.region) && (await specimens({ leaf_set: set.id }, reload)),
  );
}
