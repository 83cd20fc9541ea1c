// Screens by the address's fragment, such as "#/species/12?region=alps".

import { fill } from "./dom.js";
import { t } from "./language.js";
import { blank, failure, link, loading } from "./widgets.js";

const SPINNER_AFTER_MS = 200;

export function go(path, { replace = false } = {}) {
  if (replace) location.replace(`#${path}`);
  else location.hash = path;
}

// When a screen is drawn again, the control with the same name or link gets the focus back.
const identity = (element) => element.name || element.href;

const missing = () =>
  blank(
    { symbol: "question", title: t("There is no such page"), level: "h1" },
    link("#/", t("Home")),
  );

/**
 * `routes` maps paths such as "/species/:id" to screens. A screen gets `{params, query, signal,
 * reload, isRedraw}` and returns elements; `signal` aborts when it is left. `gate` may return a
 * screen to show instead. Returns the function that shows the current one.
 */
export function router(routes, gate) {
  const main = document.querySelector("main");
  const product = document.title;
  let current = new AbortController();
  let shownPath = null;

  function match(path) {
    for (const [pattern, screen] of Object.entries(routes)) {
      const found = new RegExp(`^${pattern.replace(/:(\w+)/g, "(?<$1>[\\w-]+)")}$`).exec(path);
      if (found) return [screen, found.groups];
    }
    return [missing];
  }

  async function show(isRedraw = false) {
    current.abort();
    current = new AbortController();
    const { signal } = current;
    const [path, search] = (location.hash.slice(1) || "/").split("?");
    const query = Object.fromEntries(new URLSearchParams(search));
    const moved = path !== shownPath;
    const spinner =
      moved && setTimeout(() => signal.aborted || fill(main, loading()), SPINNER_AFTER_MS);
    const reload = () => signal.aborted || show(true);
    let content;
    try {
      const [screen, params] = match(path);
      content = await ((await gate()) ?? screen)({ params, query, signal, reload, isRedraw });
    } catch (error) {
      content = failure(error, reload, "h1");
    }
    clearTimeout(spinner);
    if (signal.aborted) return;
    const hadFocus = main.contains(document.activeElement);
    const control = (!moved && hadFocus && identity(document.activeElement)) || null;
    fill(main, content);
    const heading = main.querySelector("h1");
    document.title = `${heading.textContent} · ${product}`;
    heading.tabIndex = -1;
    if (moved) scrollTo(0, 0);
    if (hadFocus || (moved && shownPath !== null)) {
      const same = [...main.querySelectorAll("a, [name]")].find((it) => identity(it) === control);
      (same instanceof HTMLElement ? same : heading).focus({ preventScroll: true });
    }
    shownPath = path;
    markSection(path);
  }

  return () => show();
}

function markSection(path) {
  const section = path.split("/")[1];
  for (const anchor of document.querySelector("header nav").querySelectorAll("a")) {
    const here = anchor.dataset.sections.split(" ").includes(section);
    anchor.ariaCurrent = here ? "page" : null;
    if (here) anchor.parentElement.scrollLeft = anchor.offsetLeft - innerWidth / 3;
  }
}
