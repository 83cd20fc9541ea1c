"""Saying each schema in the part of JSON Schema that client generators turn into plain types.

What a route accepts does not change. `tests/api/test_generated_clients.py` runs such clients.
"""

from typing import Any

from leafwise_db.schema.tables import Document

# Without these, Java and Kotlin get 32-bit ids, and BigDecimals that Moshi sends as text.
_FORMATS = {"integer": "int64", "number": "double"}
_NOT_SCHEMAS = ("example", "examples", "default", "enum")


def simplify(node: Any) -> None:
    """Every schema in a part of the document, in place."""
    if isinstance(node, list):
        for each in node:
            simplify(each)
    elif isinstance(node, dict):
        _simplify_schema(node)
        for key, value in node.items():
            if key == "properties":  # its keys are fields' names, and no keywords
                simplify(list(value.values()))
            elif key not in _NOT_SCHEMAS:
                simplify(value)


def _simplify_schema(schema: Document) -> None:
    kind = schema.get("type")
    if isinstance(kind, str) and kind in _FORMATS:
        schema.setdefault("format", _FORMATS[kind])
    if "const" in schema:
        schema["enum"] = [schema.pop("const")]
    members = schema.get("prefixItems")
    if members and all(member == members[0] for member in members):
        schema["items"] = schema.pop("prefixItems")[0]
    if len(schema.get("patternProperties", ())) == 1:
        [(pattern, values)] = schema.pop("patternProperties").items()
        schema.update(propertyNames={"pattern": pattern}, additionalProperties=values)


def as_part(field: Document) -> Document:
    """A field of a multipart form.

    The Python client cannot put a float into one, and with a list of enums Kotlin's does not
    compile. Both are text on the wire, so the document says text.
    """
    said = field.get("description", "")
    if choices := field.get("items", {}).get("enum"):
        description = f"{said} Each is one of {', '.join(choices)}."
        return field | {
            "items": {"type": "string", "examples": choices[:1]},
            "description": description.strip(),
        }
    if field.get("type") != "number":
        return field
    description = f"A decimal number from {field['minimum']} to {field['maximum']}. {said}"
    examples = [str(value) for value in field["examples"]]
    return {"type": "string", "description": description.strip(), "examples": examples}
