"""Licences as codes, names and URLs, and which of them a library takes."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

from leafwise.errors import InputError

DEFAULT_LICENCES = ("CC0", "CC BY", "CC BY-SA")
PUBLIC_DOMAIN = "public domain"
UNSTATED = "unstated"  # a table that says nothing, as one of a user's own photos may
RESERVED = "all rights reserved"
_CHOICES = (
    *DEFAULT_LICENCES,
    *("CC BY-NC", "CC BY-NC-SA", "CC BY-ND", "CC BY-NC-ND", PUBLIC_DOMAIN, UNSTATED),
)

# These are matched against lower-case words with one space between them.
_ATTRIBUTION = re.compile(
    r"\b(cc ?by(nc|nd|sa)*|creativecommons org licen[sc]es by)(\b|\d)"
    r"|\b(cc|creative commons) (\w+ )?(attribution|by)\b|^by( (nc|nd|sa|\d))*$"
    r"|^attribution( (non ?commercial|no ?deriv\w*|share ?alike|\d|international|licen[sc]e))*$"
)
_CONDITIONS = {
    "NC": re.compile(r"(\b|by)nc(nd|sa)?(\b|\d)|non ?commercial"),
    "ND": re.compile(r"(\b|by|bync)nd(\b|\d)|no ?deriv"),
    "SA": re.compile(r"(\b|by|bync)sa(\b|\d)|share ?alike"),
}
_ZERO = re.compile(r"\b(cc ?0|(cc|creative commons|publicdomain) zero)\b|^no rights reserved$")
_PUBLIC = re.compile(r"^(pdm?|public domain( mark)?( 1 0)?)$|\bpublicdomain mark\b")


@dataclass(frozen=True)
class Licence:
    kind: str
    version: str = ""

    def __str__(self) -> str:
        return "" if self.kind == UNSTATED else f"{self.kind} {self.version}".strip()


@lru_cache(maxsize=1024)
def read_licence(text: str) -> Licence:
    """Terms that are not understood grant nothing, so they count as all rights reserved."""
    words = " ".join(re.findall(r"[^\W_]+", text.casefold()))
    version = re.search(r"\b([1-4]) ([05])\b", words)
    if not text.strip() or words in (UNSTATED, "unspecified"):
        return Licence(UNSTATED)
    if RESERVED in words:
        return Licence(RESERVED)
    if _ATTRIBUTION.search(words):
        conditions = [code for code, pattern in _CONDITIONS.items() if pattern.search(words)]
        kind = "-".join(["CC BY", *conditions])
    elif _ZERO.search(words):
        kind = "CC0"
    elif _PUBLIC.search(words):
        return Licence(PUBLIC_DOMAIN)
    else:
        return Licence(RESERVED)
    return Licence(kind, ".".join(version.groups()) if version else "")


def parse_licences(text: str | None) -> list[str]:
    """The kinds that a list allows. One that names none of the default three adds to them."""
    named = []
    for part in filter(str.strip, re.split(r"[,;]", text or "")):
        if (kind := read_licence(part).kind) not in _CHOICES:
            raise InputError(
                f"'{part.strip()[:60]}' is not a licence that photos can be taken under. "
                f"Choose from: {', '.join(_CHOICES)}.",
                "unknown_licence",
            )
        named.append(kind)
    if not set(named) & set(DEFAULT_LICENCES):
        named += DEFAULT_LICENCES
    return [kind for kind in _CHOICES if kind in named]


def refusal(licence: Licence, allowed: Collection[str]) -> str | None:
    """Why a photo under this licence is left out, or None if it is taken."""
    if licence.kind not in _CHOICES:
        return "All rights are reserved, or the terms are not an open licence."
    if licence.kind in allowed:
        return None
    if licence.kind == UNSTATED:
        return f"No licence is stated. If you may use it, add '{UNSTATED}' to the licences."
    return f"The licence is {licence.kind}. To take it, add that to the licences."
