import { h } from "./dom.js";

const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const number = (value) => value.toLocaleString();

export const count = (value, one, many = `${one}s`) =>
  `${number(value)} ${value === 1 ? one : many}`;

export const leaves = (value) => count(value, "leaf", "leaves");

export const rate = (value) => (typeof value === "number" ? `${(value * 100).toFixed(1)}%` : "–");

/** A probability is never shown as certain or as impossible. */
export function chance(score) {
  if (score > 0.99) return ">99%";
  return score < 0.01 ? "<1%" : `${Math.round(score * 100)}%`;
}

export function moment(value) {
  const date = new Date(value);
  return h("time", { datetime: date.toISOString() }, MOMENT.format(date));
}

/** ISO 8601 in the device's time zone, so that the day is the local one. */
export function zoned(date) {
  const east = -date.getTimezoneOffset();
  const clock = (milliseconds) => new Date(milliseconds).toISOString();
  const offset = (east < 0 ? "-" : "+") + clock(Math.abs(east) * 60_000).slice(11, 16);
  return clock(date.getTime() + east * 60_000).slice(0, 19) + offset;
}

export const latin = (name) => h("i.latin", { translate: "no" }, name);

export const credit = (item) => [item.credit, item.licence].filter(Boolean).join(" · ");

/** The browser's language, if the API would take it. */
export const LANGUAGE = /^[a-z]{2,3}(-[a-z0-9]{1,8}){0,2}/i.exec(navigator.language)?.[0] ?? "en";
