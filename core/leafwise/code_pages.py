"""Text that is not Unicode: which of the old code pages it is in."""

import re
from collections.abc import Sequence

import charset_normalizer

_OTHER_SCRIPTS = ["cp1251", "cp866", "cp932", "gbk", "cp949", "cp950"]
# A run of high bytes, a short word of nothing else, or Japanese kana.
_FOREIGN_WORD = re.compile(rb"[\x80-\xff]{4}|^[\x80-\xff]{3}$|(\x83.){3}")


def code_page(data: bytes, western: Sequence[str] = ("cp1252",)) -> str:
    """One of `western`, the first on a tie, unless the words are plainly of another script.

    A detector alone takes a few accents among ASCII for almost any code page.
    """
    words = [word for word in re.findall(rb"[^\0-?]+", data[:1_000_000]) if not word.isascii()]
    words = list(dict.fromkeys(words))[:2000]
    sample = b" ".join(words)
    foreign = filter(_FOREIGN_WORD.search, words)
    if 2 * sum(map(_high, foreign)) > _high(sample):
        match = charset_normalizer.from_bytes(sample, cp_isolation=_OTHER_SCRIPTS).best()
        if match is not None:
            return match.encoding
    return max(western, key=lambda page: _plausible_letters(sample.decode(page, "replace")))


def _high(word: bytes) -> int:
    return sum(byte > 127 for byte in word)


def _plausible_letters(text: str) -> int:
    return sum(
        letter.islower() or letter in "×’–" or (letter.isupper() and not before.isalpha())
        for before, letter in zip(" " + text, text, strict=False)
        if not letter.isascii()
    )
