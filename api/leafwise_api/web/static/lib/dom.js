// Elements are built here and never parsed from markup, so a string is always text.

const SVG = "http://www.w3.org/2000/svg";

const absent = (value) => value === null || value === undefined || value === false;
const present = (children) => children.flat(Infinity).filter((it) => !absent(it) && it !== "");

function build(create, selector, rest) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag);
  if (classes.length) element.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (absent(value)) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(rest));
  return element;
}

/** `h("a.button", {href, onclick}, ...children)`. Null and false children are left out. */
export const h = (selector, ...rest) => build((tag) => document.createElement(tag), selector, rest);

export const svg = (selector, ...rest) =>
  build((tag) => document.createElementNS(SVG, tag), selector, rest);

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
  return element;
}

let ids = 0;
export const uniqueId = () => `id-${++ids}`;
