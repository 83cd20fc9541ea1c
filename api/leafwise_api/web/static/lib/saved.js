// Small settings. Where the browser forbids storage, they last as long as the page.

const unsaved = new Map();

export function load(name, area = "localStorage") {
  if (unsaved.has(area + name)) return unsaved.get(area + name);
  try {
    return JSON.parse(window[area].getItem(`leafwise.${name}`));
  } catch {
    return null;
  }
}

export function save(name, value, area = "localStorage") {
  try {
    window[area].setItem(`leafwise.${name}`, JSON.stringify(value));
    unsaved.delete(area + name);
  } catch {
    unsaved.set(area + name, value);
  }
  return value;
}

/** Calls `listener` when another tab saves this setting. */
export const onSavedElsewhere = (name, listener) =>
  addEventListener("storage", ({ key }) => key === `leafwise.${name}` && listener());
