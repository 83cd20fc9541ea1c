"""The app's texts, as its source has them, and a made-up language that shows where they go."""

import json
import re
import string

from leafwise_api.web import assets

_LITERAL = r'("(?:[^"\\\n]|\\.)*")'
_CALL = re.compile(rf"(?<![\w.])(?:(?:t|rich)\(\s*|plural\([^,]+,\s*{_LITERAL},\s*){_LITERAL}")
PLACEHOLDER = re.compile(r"(\{\w+\})")

# Greek has no Latin letter in its dates either, so any that shows has not been translated.
PSEUDO = "el"
_LETTERS = "αβςδεφγηιϳκλμνοπϙρστυϝωχψζ"
_GREEK = str.maketrans(string.ascii_letters, _LETTERS + _LETTERS.upper())


def source_texts():
    """Each key, with its singular if it is a plural."""
    files = [*assets.FOLDER.glob("app/**/*.js"), *assets.FOLDER.glob("lib/*.js")]
    return {
        json.loads(key): one and json.loads(one)
        for file in [*sorted(files), assets.FOLDER / "app.html"]
        for one, key in _CALL.findall(file.read_text(encoding="utf-8"))
    }


def pseudo(text):
    """Each word is a quarter longer."""

    def longer(word):
        return (word[0] + word[0][-1] * (len(word[0]) // 4)).translate(_GREEK)

    parts = PLACEHOLDER.split(text)
    parts[::2] = (re.sub("[A-Za-z]+", longer, part) for part in parts[::2])
    return "".join(parts)


def pseudo_language():
    return {
        key: {"one": pseudo(one), "other": pseudo(key)} if one else pseudo(key)
        for key, one in source_texts().items()
    }


def speak_pseudo(visitor):
    """Gives a visitor's app this language, as one more file would."""
    visitor.texts = pseudo_language()
    module = f"export default {json.dumps({PSEUDO: visitor.texts})};"
    visitor.context.route(
        "**/languages/all.js",
        lambda route: route.fulfill(body=module, content_type="text/javascript"),
    )


def shown_texts(page):
    """All that is seen or read out, but for what is marked as not to be translated."""
    return page.evaluate(
        """() => [...document.body.querySelectorAll(":not(noscript, script, textarea)")]
          .filter((it) => !it.closest("[translate=no], [hidden]"))
          .flatMap((it) => [
            ...[...it.childNodes].filter((node) => node instanceof Text).map(({ data }) => data),
            ...["aria-label", "alt", "title", "placeholder"].map((name) => it.getAttribute(name)),
          ]).filter((text) => text?.trim())"""
    )


def cut_off(page):
    """The texts that reach out of the screen, or out of an element that they are in."""
    return page.evaluate(
        """() => {
          const [found, range] = [[], new Range()];
          const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
          for (let node; (node = walker.nextNode()); ) {
            range.selectNode(node);
            const { left, right, top, width } = range.getBoundingClientRect();
            if (!width || !node.parentElement.checkVisibility()) continue;
            const isOutside = (it) => {
              const box = it.getBoundingClientRect();
              const isOut = left < box.left - 1 || right > box.right + 1;
              const isAbove = it.matches("nav") && top < box.top;
              return isOut || isAbove || (it !== document.body && isOutside(it.parentElement));
            };
            if (isOutside(node.parentElement)) found.push(node.data);
          }
          const pen = document.createElement("canvas").getContext("2d");
          for (const select of document.querySelectorAll("select")) {
            const { font, paddingLeft, paddingRight } = getComputedStyle(select);
            const room = select.clientWidth - parseFloat(paddingLeft) - parseFloat(paddingRight);
            const { text } = select.selectedOptions[0];
            pen.font = font;
            if (select.clientWidth && pen.measureText(text).width > room + 1) found.push(text);
          }
          return found;
        }"""
    )
