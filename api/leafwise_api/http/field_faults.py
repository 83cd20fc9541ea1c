"""What is wrong with a request's fields, in sentences for people."""

import re
from collections.abc import Sequence

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from leafwise_api.schemas.fields import Language
from leafwise_db.library.regions import SLUG_PATTERN

_FIELDS_SHOWN = 5
_LONGEST_NAME = 100

# By pydantic's type of error, what the value must be. The braces take the error's context.
_WANTED = {
    "greater_than": "more than {gt}",
    "greater_than_equal": "at least {ge}",
    "less_than": "less than {lt}",
    "less_than_equal": "at most {le}",
    "string_too_short": "text of at least {min_length} character(s)",
    "string_too_long": "text of at most {max_length} character(s)",
    "too_short": "a list of at least {min_length} item(s)",
    "too_long": "a list of at most {max_length} item(s)",
    "literal_error": "{expected}",
    "enum": "{expected}",
    "finite_number": "a finite number",
    "timezone_aware": "a time with its zone, such as 2026-05-17T09:30:00Z",
}
# Failing that, by the type's first word.
_KINDS = {
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "string": "text",
    "date": "a date, such as 2026-05-17",
    "datetime": "a time, such as 2026-05-17T09:30:00Z",
    "url": "a web address, such as https://example.org/leaf.jpg",
    **dict.fromkeys(("list", "tuple", "set"), "a list"),
    **dict.fromkeys(("dict", "model"), "a JSON object"),
}
_PATTERNS = {
    TypeAdapter(Language).json_schema()["pattern"]: "a language code, such as en or pt-BR",
    SLUG_PATTERN: "up to 63 lower-case letters, digits, - and _, such as north-bavaria",
}
_UNNAMED = "of the form that /docs gives"
# Pydantic puts the member of a union that it tried among a field's names.
_UNION_MEMBER = re.compile(r"int|str|float|bool|constrained-\w+|[\w-]*\[.*\]")


def describe(error: ValidationError) -> str:
    """A sentence for each field at fault, which names it and says what it should be."""
    by_field: dict[str, list[ErrorDetails]] = {}
    for fault in error.errors():
        by_field.setdefault(_name(fault["loc"]), []).append(fault)
    return " ".join(_sentence(*each) for each in list(by_field.items())[:_FIELDS_SHOWN])


def _name(place: Sequence[int | str]) -> str:
    steps = (
        f"[{step}]" if isinstance(step, int) else f".{step}"
        for step in place
        if not _UNION_MEMBER.fullmatch(str(step))
    )
    name = "".join(steps).removeprefix(".")[:_LONGEST_NAME]
    return f"The field '{name}'" if name else "The request"


def _sentence(name: str, faults: Sequence[ErrorDetails]) -> str:
    """Several faults of one field are the members of a union, any of which would do."""
    first = faults[0]
    if first["type"] == "missing":
        return f"{name} is required."
    if first["type"] == "extra_forbidden":
        return f"{name} is unknown. /docs lists the fields."
    if first["type"] == "value_error":
        return f"{name} cannot be used: {str(first['ctx']['error']).rstrip('.')}."
    # The union's member of the value's own type gives the most useful message.
    telling = [fault for fault in faults if not fault["type"].endswith("_type")] or faults
    if telling[0]["type"] == "string_too_short" and telling[0]["ctx"]["min_length"] == 1:
        return f"{name} must not be empty."
    return f"{name} must be {' or '.join(dict.fromkeys(map(_wanted, telling)))}."


def _wanted(fault: ErrorDetails) -> str:
    kind, context = fault["type"], fault.get("ctx", {})
    if kind == "string_pattern_mismatch":
        return _PATTERNS.get(context["pattern"], _UNNAMED)
    if kind not in _WANTED:
        return _KINDS.get(kind.partition("_")[0], _UNNAMED)
    values = {name: f"{v:g}" if isinstance(v, float) else v for name, v in context.items()}
    return _WANTED[kind].format(**values).replace("(s)", "" if 1 in context.values() else "s")
