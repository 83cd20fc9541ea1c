// Whose a picture or a text is, and where it is from.

import { h } from "./dom.js";
import { credit } from "./format.js";

/** Any other scheme could run a script. */
export const outsideLink = (href, text) =>
  /^https?:\/\//i.test(href ?? "") && h("a", { href, target: "_blank", rel: "noreferrer" }, text);

/** A specimen's credit and licence, and the link to its source; null if it has none of them. */
export function attribution(specimen) {
  const [text, source] = [credit(specimen), outsideLink(specimen.source_url, "Source")];
  return text || source ? h("small.attribution", text, text && source && " · ", source) : null;
}
