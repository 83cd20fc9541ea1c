// Small pieces of display. A tone is "good", "warn", "bad" or "plain".

import { pictureAddress } from "./api.js";
import { h } from "./dom.js";
import { credit } from "./format.js";
import { icon } from "./icons.js";
import { t } from "./language.js";

const NOTICE_ICONS = { good: "check", warn: "alert", bad: "alert", plain: "info" };

export const badge = (tone, text) => h(`span.badge.${tone}`, text);

export const notice = (tone, ...children) =>
  h(`div.notice.${tone}`, icon(NOTICE_ICONS[tone]), h("div", children));

export const loading = (text = t("Loading…")) =>
  h("div.loading", { role: "status" }, h("span.spinner"), text);

/** What stands in for missing content. `level` is "h1" if it is all that the screen has. */
export const blank = ({ symbol, title, text = null, level = "h2" }, ...actions) =>
  h(
    "div.blank",
    h("span.emblem", icon(symbol)),
    h(level, title),
    text && h("p", text),
    actions.some(Boolean) && h("div.actions", actions),
  );

export function failure(error, retry, level = "h2") {
  const titles = {
    0: t("No connection"),
    403: t("Not allowed"),
    404: t("Not found"),
    429: t("Too busy"),
  };
  const title = titles[error.status] ?? t("That did not work");
  const symbol = error.status === 0 ? "offline" : "alert";
  const again = h("button", { type: "button", onclick: retry }, t("Try again"));
  return h("div", { role: "alert" }, blank({ symbol, title, text: error.message, level }, again));
}

/** Makes `draw` give a placeholder for an item that it fails on, so that the rest still show. */
export const guarded = (draw) => (item) => {
  try {
    return draw(item);
  } catch (error) {
    console.error(error);
    return h("li", notice("warn", t("This entry cannot be shown.")));
  }
};

/** A bar beside a figure that says the same in words. */
export function bar(fraction) {
  const level = h("span");
  level.style.width = `${Math.max(0, Math.min(1, fraction)) * 100}%`;
  return h("span.bar", { "aria-hidden": "true" }, level);
}

export const noPicture = (text = "") => h("span.picture.none", icon("leaf"), text);

/** The picture behind a signed link, or a placeholder if there is none or it does not load. */
export function picture(url, alt = "") {
  if (!url) return noPicture(alt && t("No picture"));
  const onerror = ({ target }) => target.replaceWith(noPicture(alt && t("Picture unavailable")));
  return h("img.picture", { loading: "lazy", alt, onerror, src: pictureAddress(url) });
}

/** Pairs of a term and its value; those without a value are left out. */
export function facts(pairs) {
  const given = pairs.filter(([, value]) => value || value === 0);
  return h(
    "dl.facts",
    given.map(([term, value]) => h("div", h("dt", term), h("dd", value))),
  );
}

export const link = (href, text, style = "", symbol = null) =>
  h(`a.button${style}`, { href }, symbol && icon(symbol), text);

export const backLink = (href, text) => h("a.back", { href }, icon("back"), text);

const contributionStates = () => ({
  checking: ["plain", t("Being checked")],
  pending: ["warn", t("Waiting for review")],
  accepted: ["good", t("Accepted")],
  rejected: ["bad", t("Rejected")],
  withdrawn: ["plain", t("Withdrawn")],
});

export const contributionBadge = ({ status }) => badge(...contributionStates()[status]);

/** A link to another site. Only http and https are linked, since other schemes can run a script. */
export const outsideLink = (href, text) =>
  /^https?:\/\//i.test(href ?? "") && h("a", { href, target: "_blank", rel: "noreferrer" }, text);

/** A specimen's credit and licence, and the link to its source; null if it has none of them. */
export function attribution(specimen) {
  const [text, source] = [credit(specimen), outsideLink(specimen.source_url, t("Source"))];
  return text || source ? h("small.attribution", text, text && source && " · ", source) : null;
}
