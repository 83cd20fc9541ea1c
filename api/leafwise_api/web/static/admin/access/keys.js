// Keys: making, replacing and revoking them.

import { isPublic } from "../../lib/api.js";
import { ask, dialog } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { moment } from "../../lib/format.js";
import { button, checkbox, copyable, field, input, select } from "../../lib/forms.js";
import { toast } from "../../lib/toast.js";
import { badge, blank, link, notice } from "../../lib/widgets.js";
import { api, regionName, session, useRotated } from "../session.js";
import { screen } from "../ui/layout.js";
import { pagedTable } from "../ui/table.js";
import { eraser } from "./erase_person.js";

const ROLES = [
  ["identify", "Identify: public; it can share nothing"],
  ["app", "App: public; its leaves are reviewed"],
  ["contributor", "Contributor: its leaves are trusted"],
  ["admin", "Admin: manages the library"],
  ["monitor", "Monitor: reads only the metrics"],
];
const ROLE_NAMES = {
  identify: "Identify",
  app: "App",
  contributor: "Contributor",
  admin: "Admin",
  monitor: "Monitor",
};
const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/;

const nameOf = ({ id, name }) => name || `Key ${id}`;

/** A public key's region is where its photos go by default. Another key's regions are a limit. */
function regionsOf({ role, regions }) {
  const names = regions?.map(regionName).join(", ");
  if (isPublic(role)) return names ? `All; ${names} by default` : "All";
  return regions ? names || "None left" : "All";
}

function reveal({ key, link: address, qr_code: code }, remark) {
  const unreachable = address && LOOPBACK.test(new URL(address).hostname);
  return dialog("The new key", (close) =>
    h(
      "div.stack",
      remark && notice("warn", remark),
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
    h("legend", "Limit it to regions (none means all)"),
    boxes,
  );
  const choices = session.regions.map(({ slug, name }) => [slug, name]);
  const appRegion = field(
    "Region",
    select("region", [["", "The default region"], ...choices]),
    "It answers this key's photos, unless they name another region or lie in one.",
  );
  const showFor = (role) => {
    appRegion.hidden = !isPublic(role) || !boxes.length;
    limits.hidden = isPublic(role) || role === "monitor" || !boxes.length;
  };
  showFor("app");
  const onchange = ({ target }) => showFor(target.value);
  let created, remark;
  const submit = async ({ region, ...values }, cancelled) => {
    const chosen = limits.hidden ? [] : [...limits.querySelectorAll(":checked")];
    const ticked = chosen.map(({ value }) => value);
    const regions = isPublic(values.role) ? [region].filter(Boolean) : ticked;
    const key = await api.post("keys", { ...values, regions: regions.length ? regions : null });
    if (cancelled.aborted) {
      try {
        await api.delete(`keys/${key.id}`);
        return toast("The key had already been made. It is revoked.");
      } catch {
        remark = "The key had already been made, and could not be revoked.";
      }
    }
    created = key;
  };
  await ask(
    { title: "New key", label: "Create", submit },
    field("Name", input("name", { maxlength: 200, placeholder: "Field app" })),
    field("Role", select("role", ROLES, "app", { onchange })),
    appRegion,
    limits,
  );
  if (created) await reveal(created, remark);
}

/** The old secret stops at once, so the new one is shown even if the dialog was closed. */
async function rotate(key) {
  let rotated;
  const submit = async () => {
    rotated = await api.post(`keys/${key.id}/rotate`);
    if (key.id === session.me.id) useRotated(rotated);
  };
  await ask(
    { title: `Replace the secret of ${nameOf(key)}?`, label: "Replace", submit, danger: true },
    h(
      "p.muted",
      "The old secret stops at once. Those who are given the new one keep their identifications ",
      "and contributions.",
      key.id === session.me.id && " This tab stays signed in.",
    ),
  );
  if (rotated) await reveal(rotated);
}

const managesKeys = (key) => key.role === "admin" && !key.regions && !key.revoked_at;

async function revoke(key) {
  const isLast = managesKeys(key) && (await api.all("keys")).filter(managesKeys).length === 1;
  let prefersRotation = false;
  const instead = button("Replace its secret instead", () => {
    prefersRotation = true;
    instead.closest("dialog").close();
  });
  const submit = () => api.delete(`keys/${key.id}`);
  const isRevoked = await ask(
    { title: `Revoke ${nameOf(key)}?`, label: "Revoke", submit, danger: true },
    isLast &&
      notice(
        "bad",
        "This is the last admin key for all regions. After it, a new one can be made only on the ",
        "server, with ",
        h("code", "leafwise keys create --role admin"),
        ".",
      ),
    h(
      "p.muted",
      key.id === session.me.id
        ? "This is the key you are signed in with. You will be signed out."
        : "Every app and person that uses it is locked out at once. A phone reaches what it has " +
            "sent again only when it is given another key.",
      " This cannot be undone. If the key has leaked or is lost, give it a new secret.",
    ),
    h("div", instead),
  );
  if (isRevoked) toast("Revoked.");
  else if (prefersRotation) await rotate(key);
}

export async function keys({ reload }) {
  const tools = (key) =>
    key.revoked_at
      ? badge("plain", "Revoked")
      : [
          button("New secret", () => rotate(key).then(reload), ".quiet"),
          button("Revoke", () => revoke(key).then(reload), ".quiet.danger"),
        ];
  const columns = [
    [
      "Key",
      (key) =>
        h(
          "div",
          nameOf(key),
          key.id === session.me.id && [" ", badge("good", "Yours")],
          h("small", h("code", `${key.prefix}…`)),
        ),
    ],
    ["Role", (key) => ROLE_NAMES[key.role]],
    ["Regions", regionsOf],
    ["Created", (key) => moment(key.created_at)],
    ["Actions", tools, ".tools"],
  ];
  const actions = [
    link("#/audit", "Audit log"),
    eraser(reload),
    button("New key", () => create().then(reload), ".primary", "plus"),
  ];
  return screen(
    { title: "Keys", about: "A new app key comes with a QR code that sets up a phone.", actions },
    await pagedTable("keys", {}, columns, blank({ symbol: "key", title: "No keys" })),
  );
}
