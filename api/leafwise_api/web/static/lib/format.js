import { h } from "./dom.js";
import { language } from "./language.js";

export const number = (value) => value.toLocaleString(language().locale);

export const count = (value, one, many = `${one}s`) =>
  `${number(value)} ${value === 1 ? one : many}`;

export const leaves = (value) => count(value, "leaf", "leaves");

export const rate = (value) => (typeof value === "number" ? `${(value * 100).toFixed(1)}%` : "–");

export const percent = (share) => share.toLocaleString(language().locale, { style: "percent" });

/** A probability is never shown as certain or as impossible. */
export function chance(score) {
  if (score > 0.99) return `>${percent(0.99)}`;
  return score < 0.01 ? `<${percent(0.01)}` : percent(score);
}

export function moment(value) {
  const date = new Date(value);
  const text = date.toLocaleString(language().locale, { dateStyle: "medium", timeStyle: "short" });
  return h("time", { datetime: date.toISOString() }, text);
}

/** ISO 8601 in the device's time zone, so that the day is the local one. */
export function zoned(date) {
  const east = -date.getTimezoneOffset();
  const clock = (milliseconds) => new Date(milliseconds).toISOString();
  const offset = (east < 0 ? "-" : "+") + clock(Math.abs(east) * 60_000).slice(11, 16);
  return clock(date.getTime() + east * 60_000).slice(0, 19) + offset;
}

export const latin = (name) => h("i.latin", { translate: "no" }, name);

/** A species' names in the user's language, the usual one first. */
export const commonNames = ({ common_names: all }) =>
  language()
    .names.map((code) => all?.[code])
    .find(Boolean) ?? [];

export const commonName = (species) => commonNames(species)[0];

export const credit = (item) => [item.credit, item.licence].filter(Boolean).join(" · ");

/** The browser's language, as far as the API and Intl would take it. */
export const LANGUAGE =
  /^[a-z]{2,3}(-[a-z]{4})?(-[a-z]{2}|-\d{3})?\b/i.exec(navigator.language)?.[0] ?? "en";
