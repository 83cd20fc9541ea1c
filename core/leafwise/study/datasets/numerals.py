"""Numbers as people and spreadsheets write them."""

import math
import re
from dataclasses import dataclass

MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "<na>", "nan", "null", "\\n"})
# Among words these may be real values; among numbers they can only mean that one is missing.
NO_NUMBER = MISSING | {"-", "--", "–", "—", ".", "none", "nil", "n.a.", "nd", "n.d.", "missing"}

_SIGNS = "%‰°$€£¥"
_NUMERAL = re.compile(
    rf"(?P<sign>[-+−–]?)(?P<before>[{_SIGNS}]?)\s?(?P<late_sign>[-−]?)"
    r"(?P<digits>[0-9.,](?:[0-9.,'’\s]*[0-9.,])?)(?P<exponent>[eE][-+−]?[0-9]+)?"
    rf"(?P<after>\s?[{_SIGNS}]|\s?(?:[mcµk]?m[23²³]?|[mk]?g|px)|\s[^\W\d_]{{1,3}})?"
)


def _form(mark: str, separator: str) -> re.Pattern[str]:
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{separator}'’\s][0-9]{{3}})+"
    return re.compile(rf"(?:[0-9]+|{grouped})(?:[{mark}][0-9]*)?|[{mark}][0-9]+")


_FORMS = {".": _form(".", ","), ",": _form(",", ".")}


@dataclass(frozen=True)
class Numeral:
    values: dict[str, float]  # by decimal mark; a mark that cannot read the text has no entry
    unit: str

    @property
    def ambiguous(self) -> bool:
        """As 1,234 is: a little over one, or over a thousand."""
        return len(set(self.values.values())) > 1

    @property
    def mark(self) -> str | None:
        """The decimal mark that the text proves."""
        return next(iter(self.values)) if len(self.values) == 1 else None


def read_numeral(text: str) -> Numeral | None:
    if not (match := _NUMERAL.fullmatch(text)):
        return None
    sign = "-" if (match["sign"] + match["late_sign"]).strip("+") else ""
    exponent = (match["exponent"] or "").replace("−", "-")
    values = {}
    for mark, form in _FORMS.items():
        if form.fullmatch(match["digits"]):
            digits = re.sub(rf"[^0-9{mark}]", "", match["digits"]).replace(mark, ".")
            values[mark] = float(sign + digits + exponent)
    if not values or not all(map(math.isfinite, values.values())):
        return None
    return Numeral(values, match["before"] + (match["after"] or "").strip())
