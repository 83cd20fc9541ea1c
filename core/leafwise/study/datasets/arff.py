"""Reads Weka's ARFF, dense or sparse."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from leafwise.arrays import Floats
from leafwise.study.datasets.table import LARGEST, Table, TableError, assemble, find_column

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_TOKEN = re.compile(rf"""{_QUOTED}|%.*|[{{}},]|[^\s,{{}}%'"][^\s,{{}}%]*|['"]""")
_SPECIAL = re.compile(r"""['"{}%_]""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_NUMERIC = ("numeric", "real", "integer")


class _Fault(Exception):
    """What is wrong with the line being read."""


@dataclass
class _Attribute:
    name: str
    kind: str  # numeric, nominal, string or date
    codes: dict[str, int] = field(default_factory=dict)

    def number(self, token: str) -> float:
        if token == "?":
            return math.nan
        text = _unquote(token)
        if self.kind == "numeric":
            try:
                value = math.inf if "_" in text else float(text)
            except ValueError:
                value = math.inf
            if abs(value) > LARGEST:
                raise _Fault(f"{self.name!r} needs a finite number or ?, not {text!r}")
            return value
        if self.kind == "nominal" and text not in self.codes:
            raise _Fault(f"{text!r} is not among the values declared for {self.name!r}")
        return self.codes.setdefault(text, len(self.codes))


def read_arff(lines: Iterable[str], target: str | None = None, ignore: Sequence[str] = ()) -> Table:
    """The class is the attribute named `target`, or else the last, as in Weka."""
    numbered = ((n, line.strip()) for n, line in enumerate(lines, 1))
    content = ((n, line) for n, line in numbered if line and not line.startswith("%"))
    attributes = _header(content)
    worded = [c for c, attribute in enumerate(attributes) if attribute.kind != "numeric"]
    rows, places = [], []
    for n, line in content:
        places.append(n)
        try:
            row = _plain_row(line, attributes, worded)
            rows.append(_row(_tokens(line), attributes) if row is None else row)
        except _Fault as fault:
            raise TableError(f"Line {n}: {fault}.") from None
    if not rows:
        raise TableError("No rows follow @data.")
    values = np.array(rows)
    del rows
    names = [attribute.name for attribute in attributes]
    column = len(names) - 1 if target is None else find_column(names, target)
    nominal = [list(attribute.codes) for attribute in attributes]
    if attributes[column].kind == "numeric":
        nominal[column] = _whole_numbers_as_classes(values[:, column], names[column])
    free = [c for c in worded if attributes[c].kind != "nominal" and c != column]
    notes = [f"Left out the {attributes[c].kind} attribute {names[c]!r}." for c in free]
    ignored = [find_column(names, name) for name in ignore]
    return assemble(values, names, nominal, column, free + ignored, places, notes)


def _whole_numbers_as_classes(column: Floats, name: str) -> list[str]:
    """Recode the column in place, and give the names of its classes."""
    known = ~np.isnan(column)
    distinct, codes = np.unique(column[known], return_inverse=True)
    if (distinct % 1).any() or 2 * len(distinct) > len(codes):
        raise TableError(f"{name!r} holds measurements, not classes. Name the class with --class.")
    column[known] = codes
    return [f"{value:.0f}" for value in distinct]


def _header(content: Iterator[tuple[int, str]]) -> list[_Attribute]:
    attributes: dict[str, _Attribute] = {}
    for n, line in content:
        try:
            if line.lower().startswith("@relation"):
                continue
            keyword, *rest = _tokens(line)
            if keyword.lower() == "@data":
                if not attributes:
                    raise _Fault("@data comes before any @attribute")
                if rest:
                    raise _Fault("the rows must start on the line after @data")
                return list(attributes.values())
            if keyword.lower() != "@attribute":
                raise _Fault(f"expected @relation, @attribute or @data, not {keyword[:40]!r}")
            while "{" in rest and "}" not in rest and (more := next(content, None)):
                if more[1].startswith("@"):
                    break
                rest += _tokens(more[1])
            attribute = _attribute(rest)
            if attributes.setdefault(attribute.name, attribute) is not attribute:
                raise _Fault(f"{attribute.name!r} is declared twice")
        except _Fault as fault:
            raise TableError(f"Line {n}: {fault}.") from None
    raise TableError("The file ends without a @data line.")


def _attribute(tokens: list[str]) -> _Attribute:
    if len(tokens) < 2 or tokens[0] in "{},":
        raise _Fault("@attribute needs a name and a type")
    name, kind = _unquote(tokens[0]), tokens[1].lower()
    if kind == "{":
        if tokens[-1] != "}" or "}" in tokens[2:-1] or "{" in tokens[2:]:
            raise _Fault(f"the values of {name!r} must end with one }}")
        values = [_unquote(token) for token in _cells(tokens[2:-1])]
        if not values or len(set(values)) < len(values):
            raise _Fault(f"{name!r} needs at least one value, and each only once")
        return _Attribute(name, "nominal", {value: code for code, value in enumerate(values)})
    if kind.partition("[")[0] in _NUMERIC:
        return _Attribute(name, "numeric")
    if kind in ("string", "date"):
        return _Attribute(name, kind)
    raise _Fault(
        f"the type of {name!r} is {tokens[1]!r}; use numeric, string, date or a list of values in"
        " braces, and quote a name that has spaces"
    )


def _tokens(line: str) -> list[str]:
    tokens = [token for token in _TOKEN.findall(line) if not token.startswith("%")]
    if "'" in tokens or '"' in tokens:
        raise _Fault("a quote is not closed")
    return tokens


def _unquote(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1])


def _between_commas(tokens: list[str]) -> list[list[str]]:
    parts: list[list[str]] = [[]]
    for token in tokens:
        if token == ",":
            parts.append([])
        else:
            parts[-1].append(token)
    return parts if parts[-1] else parts[:-1]


def _cells(tokens: list[str]) -> list[str]:
    """Values separated by commas or, where there is no comma, by spaces."""
    if "," not in tokens:
        return tokens
    return [" ".join(part) or "?" for part in _between_commas(tokens)]


def _plain_row(line: str, attributes: list[_Attribute], worded: list[int]) -> Floats | None:
    """The fast path for a row of unquoted values. On None, `_row` reads it or names its fault."""
    cells = line.split(",")
    if len(cells) != len(attributes):
        return None
    words = [cells[column].strip() for column in worded]
    for column in worded:
        cells[column] = "0"
    if _SPECIAL.search("".join(cells)) or not all(w and _TOKEN.fullmatch(w) for w in words):
        return None
    if any(word[0] in "{}%" or word in "'\"" for word in words):
        return None
    try:
        row = np.array(cells, dtype=float)
    except ValueError:
        return None
    for column, word in zip(worded, words, strict=True):
        row[column] = attributes[column].number(word)
    return None if (np.abs(row) > LARGEST).any() else row


def _row(tokens: list[str], attributes: list[_Attribute]) -> Floats:
    if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
        if not re.fullmatch(r"1(\.0*)?", tokens[-2]):
            raise _Fault("rows with a weight are not supported")
        tokens = tokens[:-4] if tokens[-4] == "," else tokens[:-3]
    if tokens[:1] == ["{"]:
        return _sparse_row(tokens, attributes)
    cells = _cells(tokens)
    if len(cells) != len(attributes):
        raise _Fault(f"the row has {len(cells)} values, but there are {len(attributes)} attributes")
    return np.array([a.number(cell) for a, cell in zip(attributes, cells, strict=True)], float)


def _sparse_row(tokens: list[str], attributes: list[_Attribute]) -> Floats:
    if tokens[-1] != "}":
        raise _Fault("a sparse row must end with }")
    # What a sparse row leaves out is 0, or a nominal attribute's first value.
    row = np.array([0 if a.kind in ("numeric", "nominal") else math.nan for a in attributes], float)
    seen = set()
    for pair in _between_commas(tokens[1:-1]):
        if len(pair) != 2 or not re.fullmatch(r"[0-9]{1,9}", pair[0]):
            raise _Fault(f"expected an index and a value, not {' '.join(pair)!r}")
        if (column := int(pair[0])) >= len(attributes) or column in seen:
            raise _Fault(f"index {column} is repeated, or past the last, {len(attributes) - 1}")
        seen.add(column)
        row[column] = attributes[column].number(pair[1])
    return row
