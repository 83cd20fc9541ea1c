import { fill, h } from "./dom.js";
import { button } from "./forms.js";

/**
 * A list that grows by a page on request. `fetchPage(cursor)` reads the API, and `draw(item)`
 * makes what is added to `holder`, which lies in `frame`.
 */
export async function paged({ fetchPage, draw, holder, frame = holder, empty }) {
  const footer = h("div.more");

  function add({ items, next_cursor: cursor }) {
    const drawn = items.map(draw);
    holder.append(...drawn);
    const more = async () =>
      add(await fetchPage(cursor))[0]
        ?.querySelector("a, button")
        ?.focus();
    fill(footer, cursor && button("Show more", more));
    return drawn;
  }

  return add(await fetchPage(null)).length ? h("div", frame, footer) : empty;
}
