"""The licences that an observation can have: the three that GBIF publishes records under."""

from leafwise.errors import InputError
from leafwise.sources.licences import read_licence

DEFAULT = "CC BY 4.0"
# From the freest to the strictest.
URLS = {
    "CC0 1.0": "http://creativecommons.org/publicdomain/zero/1.0/legalcode",
    "CC BY 4.0": "http://creativecommons.org/licenses/by/4.0/legalcode",
    "CC BY-NC 4.0": "http://creativecommons.org/licenses/by-nc/4.0/legalcode",
}


def require(text: str) -> str:
    """The licence's name, however it was spelt."""
    given = read_licence(text)
    for name in URLS:
        known = read_licence(name)
        if given.kind == known.kind and given.version in ("", known.version):
            return name
    raise InputError(
        f"An observation's licence is one of {', '.join(URLS)}, since GBIF takes no other.",
        "unknown_licence",
    )
