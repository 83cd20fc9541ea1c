// Which language the app speaks: the one chosen here, or else the phone's.

import { h } from "../../lib/dom.js";
import { LANGUAGE } from "../../lib/format.js";
import { field, select } from "../../lib/forms.js";
import { t, useLanguage } from "../../lib/language.js";
import { load, save } from "../../lib/saved.js";
import translations from "../languages/all.js";

const LANGUAGES = { en: {}, ...translations };

const base = (tag) => tag.split("-")[0];
const codeFor = (tag) => [tag, base(tag)].find((each) => each in LANGUAGES);
const chosen = () => codeFor(load("language") ?? "");

export function applyLanguage() {
  const code = chosen() ?? navigator.languages.map(codeFor).find(Boolean) ?? "en";
  // A phone's own language may have species' names, dates and numbers, though it has no texts.
  const own = chosen() && base(code) !== base(LANGUAGE) ? code : LANGUAGE;
  const names = [own, base(own), base(code)].map((each) => each.toLowerCase());
  useLanguage({ code, texts: LANGUAGES[code], locale: own, names });
}

function ownName(code) {
  const name = new Intl.DisplayNames(code, { type: "language" }).of(code);
  return name[0].toLocaleUpperCase(code) + name.slice(1);
}

/** `changed` draws the screen again. */
export function languageField(changed) {
  const onchange = ({ target }) => {
    save("language", target.value || null);
    applyLanguage();
    changed();
  };
  const choice = select("language", [["", t("As on this phone")]], "", { onchange });
  for (const code of Object.keys(LANGUAGES)) {
    const attributes = { value: code, lang: code, translate: "no", selected: code === chosen() };
    choice.append(h("option", attributes, ownName(code)));
  }
  return field(t("Language"), choice);
}
