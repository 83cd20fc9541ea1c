"""The language of a common name, from a code or a name, as a two-letter code where there is one."""

import re

from leafwise.leafsets.columns import header_key

_SPELLINGS = """
    ar ara arabic; bg bul bulgarian; ca cat catalan; cs ces cze czech; cy cym wel welsh
    da dan danish dansk; de deu ger german deutsch deutscher; el ell gre greek; en eng english
    es spa spanish espanol; et est estonian; eu eus baq basque; fa fas per persian
    fi fin finnish suomi; fr fra fre french francais; ga gle irish; he heb hebrew; hi hin hindi
    hr hrv croatian; hu hun hungarian magyar; id ind indonesian; is isl ice icelandic
    it ita italian italiano; ja jpn japanese; ko kor korean; lt lit lithuanian; lv lav latvian
    mi mri mao maori; ms msa malay; nb nob; nl nld dut dutch nederlands nederlandse; nn nno
    no nor norwegian norsk; pl pol polish polski; pt por portuguese portugues
    ro ron rum romanian; ru rus russian; sk slk slo slovak; sl slv slovenian slovene
    sr srp serbian; sv swe swedish svenska svenskt; sw swa swahili; th tha thai; tr tur turkish
    uk ukr ukrainian; vi vie vietnamese; zh zho chi chinese
"""
_CODES = {
    spelling: group.split()[0]
    for group in re.split(r"[;\n]", _SPELLINGS)
    for spelling in group.split()
}


def known_language(text: str) -> str | None:
    return _CODES.get(header_key(text))


def language_code(text: str) -> str:
    """Gives "de" for "German", "deu" and "de-AT". A language not known here stays as written."""
    if tag := re.fullmatch(r"([A-Za-z]{2,3})([-_][A-Za-z0-9]+)+", text):
        text = tag[1]
    return known_language(text) or text.casefold()
