// Texts in the page's language. As with gettext, a text's key is its English, so a page that sets
// no language is in English. A test collects the keys, so each must be a literal in its call.

let current = {
  code: "en",
  texts: {},
  locale: undefined,
  names: [navigator.language.toLowerCase(), navigator.language.split("-")[0], "en"],
};

/**
 * `code` is that of the `texts`, `locale` is for dates and numbers, and `names` are the languages
 * in which to look for a species' common name.
 */
export const language = () => current;

export function useLanguage(chosen) {
  current = chosen;
  document.documentElement.lang = chosen.code;
}

const filled = (text, values) =>
  text.split(/\{(\w+)\}/).map((part, at) => (at % 2 ? values[part] : part));

/** The children of an element: the values for the text's `{names}` may be elements too. */
export const rich = (english, values) => filled(current.texts[english] ?? english, values);

export const t = (english, values = {}) => rich(english, values).join("");

/** A translation is filed under `other`, and has a text for each of its language's plural forms. */
export function plural(count, one, other) {
  const forms = current.texts[other];
  const rules = new Intl.PluralRules(forms ? current.code : "en");
  const text = (forms ?? { one, other })[rules.select(count)] ?? forms.other;
  return filled(text, { count: count.toLocaleString(current.locale) }).join("");
}
