// Buttons and forms that do one thing at a time and show why it failed.

import { fill, h, uniqueId } from "./dom.js";
import { icon } from "./icons.js";
import { t } from "./language.js";
import { toast } from "./toast.js";
import { notice } from "./widgets.js";

// It sets `aria-disabled`, because `disabled` would take the keyboard's focus away.
async function whileBusy(control, work, onError) {
  if (control.ariaDisabled === "true") return;
  control.ariaDisabled = "true";
  try {
    await work();
  } catch (error) {
    if (error.name !== "AbortError") onError(error);
  } finally {
    control.ariaDisabled = null;
  }
}

/** `style` is classes, such as ".primary.wide". */
export function button(text, action, style = "", symbol = null) {
  const complain = (error) => toast(error.message, { bad: true });
  const onclick = () => whileBusy(element, action, complain);
  const element = h(`button${style}`, { type: "button", onclick }, symbol && icon(symbol), text);
  return element;
}

export function named(label, element) {
  element.setAttribute("aria-label", label);
  return element;
}

/** `submit` gets the fields by name; what it throws is shown above the buttons. */
export function form({ label, submit, style = ".primary", beside = null }, ...fields) {
  const problem = h("div", { role: "alert" });
  const send = h(`button${style}`, { type: "submit" }, label);
  const onsubmit = (event) => {
    event.preventDefault();
    fill(problem);
    const values = Object.fromEntries(new FormData(element));
    whileBusy(
      send,
      () => submit(values),
      (error) => fill(problem, notice("bad", error.message)),
    );
  };
  const element = h("form.stack", { onsubmit }, fields, problem, h("div.actions", beside, send));
  return element;
}

/** `control` is an input, or an element that holds one. */
export function field(label, control, help = null) {
  const target = control.querySelector("input") ?? control;
  target.id ||= uniqueId();
  const note = help && h("small", { id: uniqueId() }, help);
  if (note) target.setAttribute("aria-describedby", note.id);
  return h("div.field", h("label", { for: target.id }, label), control, note);
}

export const input = (name, attributes = {}) => h("input", { name, ...attributes });

/** `choices` are `[value, text, disabled]`. */
export function select(name, choices, chosen = null, attributes = {}) {
  const option = ([value, text, disabled]) =>
    h("option", { value, disabled, selected: !disabled && `${value}` === `${chosen}` }, text);
  return h("select", { name, ...attributes }, choices.map(option));
}

export const checkbox = (name, label, attributes = {}) =>
  h("label.check", input(name, { type: "checkbox", ...attributes }), h("span", label));

/** A secret to copy. Plain http has no clipboard API, so there the selection is copied. */
export function copyable(label, value) {
  const box = input(null, { value, readonly: true, class: "code" });
  const copy = async () => {
    box.select();
    if (navigator.clipboard) await navigator.clipboard.writeText(value);
    else if (!document.execCommand("copy")) return;
    copier.lastChild.replaceWith(t("Copied"));
  };
  const copier = button(t("Copy"), copy, "", "copy");
  return field(label, h("div.joined", box, copier));
}
