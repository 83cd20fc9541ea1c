import { attribution } from "../lib/attribution.js";
import { fill, h } from "../lib/dom.js";
import { latin } from "../lib/format.js";
import { picture } from "../lib/widgets.js";
import { api } from "./session.js";

const REFERENCES = 3;

/** Some of the library's photos of a species, to judge another by; none with an id in `except`. */
export function references(title, species, except = []) {
  const holder = h("div.references");
  const figure = (each) =>
    h("figure", picture(each.thumbnail_url, species.scientific_name), attribution(each));
  const show = ({ items }) => {
    const sound = items.filter(({ id }) => !except.includes(id));
    fill(holder, sound.length ? sound.slice(0, REFERENCES).map(figure) : h("small", "No picture."));
  };
  api
    .get(`species/${species.id}/pictures`, { limit: 3 * REFERENCES })
    .then(show, (error) => fill(holder, h("small", error.message)));
  return h("div.stack.tight", h("h3", title, latin(species.scientific_name)), holder);
}
