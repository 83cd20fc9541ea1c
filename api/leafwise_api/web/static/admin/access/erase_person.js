// Erasing one person's data at their request.

import { ask } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { count } from "../../lib/format.js";
import { button, field, input } from "../../lib/forms.js";
import { toast } from "../../lib/toast.js";
import { api, session } from "../session.js";

const KINDS = ["identification", "contribution", "observation"];

const amounts = (data) => KINDS.map((kind) => count(data[`${kind}s`], kind));

/** Erasing takes an admin of all regions, since a person's data may lie in any of them. */
export const mayErase = () => !session.me.regions;

async function confirmErasure(found) {
  const submit = async () => {
    const erased = await api.delete("senders", { reference: found.reference });
    toast(`Erased ${amounts(erased).join(", ")}.`);
  };
  return ask(
    { title: "Erase all of this person's data?", label: "Erase", submit, danger: true },
    h("p", `${amounts(found).join(", ")}.`),
    h(
      "p.muted",
      "Their photos, places and credits are deleted, and their leaves leave the library. ",
      "This cannot be undone. Backups made before now still hold them.",
    ),
  );
}

/** Shows how much there is first. Resolves to whether it was erased. */
export const eraseSender = async (reference) =>
  confirmErasure(await api.get("senders", { reference }));

async function eraseByReference() {
  let found;
  const submit = async ({ reference }) => (found = await api.get("senders", { reference }));
  const isFound = await ask(
    { title: "Erase a person's data", label: "Find", submit },
    field(
      "Their reference",
      input("reference", { required: true, maxlength: 1000, autocomplete: "off" }),
      "Their app shows it under Settings. The id of anything that they sent will do too.",
    ),
  );
  return isFound && confirmErasure(found);
}

export const eraser = (next) =>
  mayErase() && button("Erase a person", async () => (await eraseByReference()) && next());
