import { h } from "../../lib/dom.js";
import { latin } from "../../lib/format.js";

export const speciesLink = ({ id, scientific_name: name }) =>
  h("a", { href: `#/species/${id}` }, latin(name));
