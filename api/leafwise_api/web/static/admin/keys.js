// Keys, and the log of what admins did with theirs.

import { ask, confirmFirst, dialog } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { button, checkbox, copyable, field, input, select } from "../lib/forms.js";
import { badge, blank, link, notice } from "../lib/widgets.js";
import { afterwards, screen } from "./layout.js";
import { api, regionName, session } from "./session.js";
import { pagedTable } from "./table.js";

const ROLES = [
  ["app", "App: public; its leaves are reviewed"],
  ["contributor", "Contributor: its leaves are trusted"],
  ["admin", "Admin: manages the library"],
];
const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/;

function reveal({ key, link: address, qr_code: code }) {
  const unreachable = address && LOOPBACK.test(new URL(address).hostname);
  return dialog("The new key", (close) =>
    h(
      "div.stack",
      h(
        "p.muted",
        code && "Scan the code with a phone to open the app, ready to use. ",
        "The key is shown only now.",
      ),
      code && h("img.qr", { src: code, alt: "QR code of the app's link" }),
      unreachable &&
        notice(
          "warn",
          "This link works only on this computer. For a phone, serve with ",
          h("code", "--host 0.0.0.0"),
          " and open the console by the computer's network address.",
        ),
      address && copyable("Link", address),
      copyable("Key", key),
      button("Done", close, ".primary"),
    ),
  );
}

async function create() {
  const boxes = session.regions.map(({ slug, name }) => checkbox(null, name, { value: slug }));
  const limits = h(
    "fieldset.stack.tight",
    { hidden: true },
    h("legend", "Limit it to regions (none means all)"),
    boxes,
  );
  const onchange = ({ target }) => (limits.hidden = target.value === "app" || !boxes.length);
  let created;
  const submit = async (values) => {
    const regions = limits.hidden
      ? []
      : [...limits.querySelectorAll(":checked")].map(({ value }) => value);
    created = await api.post("keys", { ...values, regions: regions.length ? regions : null });
  };
  await ask(
    { title: "New key", label: "Create", submit },
    field("Name", input("name", { maxlength: 200, placeholder: "Field app" })),
    field("Role", select("role", ROLES, "app", { onchange })),
    limits,
  );
  if (created) await reveal(created);
}

function revoke({ id, name, prefix }) {
  const text =
    id === session.me.id
      ? "This is the key you are signed in with. You will be signed out."
      : "Every app and person that uses it is locked out at once.";
  return confirmFirst(`Revoke ${name || prefix}?`, text, "Revoke", () => api.delete(`keys/${id}`));
}

export async function keys({ reload }) {
  const tools = (key) =>
    key.revoked_at
      ? badge("plain", "Revoked")
      : button("Revoke", () => afterwards(revoke(key), "Revoked.", reload), ".quiet.danger");
  const columns = [
    [
      "Key",
      (key) =>
        h(
          "div",
          key.name || `Key ${key.id}`,
          key.id === session.me.id && [" ", badge("good", "Yours")],
          h("small", h("code", `${key.prefix}…`)),
        ),
    ],
    ["Role", (key) => key.role],
    ["Regions", (key) => key.regions?.map(regionName).join(", ") ?? "All"],
    ["Created", (key) => moment(key.created_at)],
    ["Actions", tools, ".tools"],
  ];
  const actions = [
    link("#/audit", "Audit log"),
    button("New key", () => create().then(reload), ".primary", "plus"),
  ];
  return screen(
    { title: "Keys", about: "A new app key comes with a QR code that sets up a phone.", actions },
    await pagedTable("keys", {}, columns, blank({ symbol: "key", title: "No keys" })),
  );
}

export async function audit() {
  const detail = (entry) =>
    Object.entries(entry.detail)
      .filter(([, value]) => value !== null && value !== "")
      .map(
        ([name, value]) => `${name}: ${typeof value === "object" ? JSON.stringify(value) : value}`,
      )
      .join(", ");
  const columns = [
    ["Action", (entry) => h("div", h("code", entry.action), h("small", detail(entry)))],
    ["By", (entry) => entry.actor],
    ["When", (entry) => moment(entry.at)],
  ];
  return screen(
    { title: "Audit log", about: "What admins did, newest first.", back: ["#/keys", "Keys"] },
    await pagedTable("audit", {}, columns, blank({ symbol: "list", title: "Nothing yet" })),
  );
}
