import { h, uniqueId } from "./dom.js";
import { button, form, named } from "./forms.js";
import { t } from "./language.js";
import { toast } from "./toast.js";

/** A modal dialog. `content` is called with the function that closes it. */
export function dialog(title, content, style = "") {
  const id = uniqueId();
  const element = h(`dialog${style}`, { "aria-labelledby": id });
  const close = () => element.close();
  element.append(
    h("h2", { id }, title),
    content(close),
    named(t("Close"), button("", close, ".quiet.square.closer", "close")),
  );
  addEventListener("hashchange", close);
  document.body.append(element);
  element.showModal();
  return new Promise((resolve) => {
    element.addEventListener("close", () => {
      removeEventListener("hashchange", close);
      element.remove();
      resolve();
    });
  });
}

/**
 * A form in a dialog, which stays open if `submit` fails. Resolves to whether it was sent.
 * If it is closed while a request is on its way, this waits for that request's outcome.
 * `submit` gets the fields, and a signal that aborts when the dialog closes.
 */
export async function ask({ title, label, submit, danger = false }, ...fields) {
  const closed = new AbortController();
  let sent = false;
  let underWay = null;
  await dialog(title, (close) => {
    const finish = async (values) => {
      try {
        underWay = submit(values, closed.signal);
        await underWay;
      } finally {
        underWay = null;
      }
      sent = true;
      close();
    };
    const style = danger ? ".primary.danger" : ".primary";
    return form({ label, style, submit: finish, beside: button(t("Cancel"), close) }, fields);
  });
  closed.abort();
  if (!underWay) return sent;
  toast(t("It was already sent. Waiting for the server…"));
  try {
    await underWay;
    return true;
  } catch (error) {
    if (error.name !== "AbortError") toast(error.message, { bad: true });
    return false;
  }
}

/** Asks before something that cannot be undone. */
export const confirmFirst = (title, text, label, submit) =>
  ask({ title, label, submit, danger: true }, h("p.muted", text));
