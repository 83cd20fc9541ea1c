// The log of what admins did: who, to which things, and what those were before.

import { h } from "../../lib/dom.js";
import { moment } from "../../lib/format.js";
import { blank } from "../../lib/widgets.js";
import { screen } from "../ui/layout.js";
import { pagedTable } from "../ui/table.js";

const EVENTS = { created: " was created", removed: " was removed" };
// Where the things say what happened, these say what they cannot: why, and with what.
const ALWAYS_SHOWN = ["reason", "file", "format", "model", "place", "dry_run"];

const capital = (text) => text[0].toUpperCase() + text.slice(1);
const inWords = (name) => capital(name.replaceAll("_", " "));

function asText(value) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (Array.isArray(value)) return value.map(asText).join(", ");
  if (value === null || typeof value !== "object") return `${value ?? ""}`;
  return Object.entries(value)
    .map(([name, each]) => `${name}: ${asText(each)}`)
    .join("; ");
}

function change({ field, old, new: now }, event) {
  const values = event === "changed" ? `${old ?? "none"} → ${now ?? "none"}` : (now ?? old);
  return `${capital(field)}: ${values}`;
}

function thing({ kind, id, name, event, changes }) {
  if (id === null) return h("small", `${capital(kind)}: ${name} ${event}`);
  const isSelfEvident = name.toLowerCase().startsWith(`${kind} `);
  const told = changes.filter(({ field }) => event === "changed" || !/^(name|secret)$/.test(field));
  return h(
    "div",
    isSelfEvident ? name : `${capital(kind)} “${name}”`,
    EVENTS[event],
    h("small", told.map((each) => change(each, event)).join(" · ")),
  );
}

function action({ title, action: request, things, detail }) {
  const isTold = things.some(({ event }) => event !== "unchanged");
  const asked = Object.entries(detail)
    .filter(([name, value]) => (ALWAYS_SHOWN.includes(name) || !isTold) && value && asText(value))
    .filter(([name]) => !(things.length && name === "contribution"))
    .map(([name, value]) => `${inWords(name)}: ${asText(value)}`);
  // An entry from before things were recorded has only its address to say which one it was.
  if (!things.length && request !== title && /\/\d+|\/[0-9a-f]{32}|regions\//.test(request))
    asked.push(request);
  return h(
    "div.stack.tight",
    h("strong", title),
    things.map(thing),
    asked.length > 0 && h("small", asked.join(" · ")),
  );
}

export async function auditLog() {
  const columns = [
    ["Action", action],
    ["By", (entry) => entry.actor_name],
    ["When", (entry) => moment(entry.at)],
  ];
  return screen(
    { title: "Audit log", about: "What admins did, newest first.", back: ["#/keys", "Keys"] },
    await pagedTable("audit", {}, columns, blank({ symbol: "list", title: "Nothing yet" })),
  );
}
