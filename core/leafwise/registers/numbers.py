"""Numbers as people write them, and the units of a tree's girth and height."""

import math
import re
from dataclasses import dataclass
from statistics import median

from leafwise.errors import InputError
from leafwise.registers.columns import OTHER, UNITS, Layout, size_of
from leafwise.registers.records import MAX_GIRTH_CM, MAX_HEIGHT_M

_CENTIMETRES = {"cm": 1, "m": 100, "mm": 0.1, "in": 2.54, "ft": 30.48}
_WORDS = {"cm": "centimetres", "m": "metres", "mm": "millimetres", "in": "inches", "ft": "feet"}
_MANY = 20
_VETERAN_CM = 300  # of girth
_PLAIN = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d{1,3})?")
_GROUPED = re.compile(r"([+-]?\d{1,3}([ .,'’\u00a0\u202f])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?")
_THOUSANDS_OR_NOT = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_WITH_UNIT = re.compile(rf"(?i)(.*\d) ?({'|'.join(UNITS.values())})\.?")


def number(text: str) -> float | None:
    """One comma or point by itself is the decimal mark."""
    text = text.replace("−", "-")
    if _PLAIN.fullmatch(text):
        value = float(text.replace(",", "."))
    elif match := _GROUPED.fullmatch(text):
        value = float(f"{match[1].replace(match[2], '')}.{match[3] or 0}")
    else:
        return None
    return value if math.isfinite(value) else None


@dataclass(frozen=True)
class _Size:
    fact: str
    per_centimetre: float
    most: float
    usual: tuple[float, float]  # the middle tree of any register lies between these
    units: tuple[str, ...]


_SIZES = {
    "girth": _Size("girth_cm", 1, MAX_GIRTH_CM, (6, 800), ("cm", "m", "mm", "in", "ft")),
    "diameter": _Size("girth_cm", math.pi, MAX_GIRTH_CM, (6, 800), ("cm", "m", "mm", "in")),
    "height": _Size("height_m", 0.01, MAX_HEIGHT_M, (1, 50), ("m", "cm", "ft")),
}


@dataclass(frozen=True)
class SizeColumn:
    at: int
    size: _Size
    unit: str

    def read(self, text: str) -> float | None:
        """In the fact's own unit. Registers write 0 or -1 where nothing was measured."""
        written, unit = _split_unit(text)
        if (value := number(written)) is None:
            raise InputError("is not one number")
        if value <= 0:
            return None
        value *= _CENTIMETRES[unit or self.unit] * self.size.per_centimetre
        if value > self.size.most or value < 0.005:
            raise InputError("cannot be a tree's")
        if value * 1000 <= self.size.most and _THOUSANDS_OR_NOT.fullmatch(written):
            raise InputError("may have a decimal mark or a mark of thousands")
        is_converted = _CENTIMETRES[unit or self.unit] * self.size.per_centimetre != 1
        return round(value, 2) if is_converted else value


def _split_unit(text: str) -> tuple[str, str]:
    if text[-1].isdigit() or not (match := _WITH_UNIT.fullmatch(text)):
        return text, ""
    return match[1], next(u for u, words in UNITS.items() if re.fullmatch(words, match[2].lower()))


def size_columns(layout: Layout) -> list[SizeColumn]:
    """Settle each size's unit, or ask. Of a girth and a diameter, the better filled is taken."""
    girth, diameter = layout.of_kind("girth"), layout.of_kind("diameter")
    if girth is not None and diameter is not None:
        spare = min(diameter, girth, key=lambda at: (at in layout.said, len(layout.values(at))))
        layout.fields[spare] = OTHER
    found = {name: at for name in _SIZES if (at := layout.of_kind(name)) is not None}
    stated = {name: _stated_unit(layout, at, name) for name, at in found.items()}
    is_metric = bool({"cm", "m", "mm"} & set(stated.values()))
    columns = []
    for name, at in found.items():
        if unit := stated[name] or _only_unit(layout, at, name, is_metric=is_metric):
            layout.fields[at] = f"{name}_{unit}"
            columns.append(SizeColumn(at, _SIZES[name], unit))
    return columns


def _stated_unit(layout: Layout, at: int, name: str) -> str:
    headed = size_of(layout.header[at], name)
    in_cells = {_split_unit(text)[1] for text in layout.values(at)}
    unit = layout.fields[at].partition("_")[2] or (headed[0] if headed else "")
    return unit or (min(in_cells) if in_cells and "" not in in_cells else "")


def _only_unit(layout: Layout, at: int, name: str, *, is_metric: bool) -> str:
    """The one unit in which these could be a town's trees. Where there is not just one, it asks."""
    size, heading = _SIZES[name], layout.header[at]
    values = [value for text in layout.values(at) if (value := number(text)) and value > 0]
    if not values and at not in layout.said:
        layout.fields[at] = OTHER
        layout.notes.append(f"'{heading}' has no unit and no numbers, and was kept as it is.")
        return ""
    is_english = (size_of(heading, name) or ("", True))[1]
    units = [u for u in size.units if u not in ("in", "ft") or (is_english and not is_metric)]
    middle, (low, high) = median(values or [0]), size.usual
    fits = [u for u in units if low <= middle * _CENTIMETRES[u] * size.per_centimetre <= high]
    if fits == ["cm", "mm"] and not is_english and middle * size.per_centimetre < _VETERAN_CM:
        fits.pop()  # these would be saplings, and only English registers are known to use mm
    # Some towns give a height as a class from 1 to 8.
    may_be_classes = name == "height" and len(values) >= _MANY and set(values) <= set(range(9))
    if len(fits) == 1 and not may_be_classes:
        layout.notes.append(
            f"'{heading}' gives no unit. Its middle value is {middle:g}, so it was read as "
            f"{_WORDS[fits[0]]}."
        )
        return fits[0]
    choices = {f"{name}_{u}={heading}": f"{name} in {_WORDS[u]}" for u in fits or size.units}
    layout.ask(
        f"The column '{heading}' gives no unit. Its middle value is {middle:g}.",
        choices | {f"{OTHER}={heading}": "keep it as it is"},
    )
    return ""
