"""The document's schemas: one plain name each, and examples put together from their fields'."""

import json
import re

from leafwise_api.plantnet.schemas import PlantNetError
from leafwise_api.schemas.fields import Problem
from leafwise_db.schema.tables import Document

_FOLDER = "#/components/schemas/"
_ABSENT = object()


def reference(name: str) -> Document:
    return {"$ref": f"{_FOLDER}{name}"}


def resolve(schema: Document, schemas: Document) -> Document:
    return schemas[schema["$ref"].removeprefix(_FOLDER)] | schema if "$ref" in schema else schema


def tidied(draft: Document) -> Document:
    """APIFlask copies a nested schema for each user, as `Identification.Species`."""
    spec: Document = json.loads(re.sub(rf"({_FOLDER})\w+\.", r"\1", json.dumps(draft)))
    drafted = spec["components"]["schemas"]
    schemas = {name.rpartition(".")[2]: schema for name, schema in drafted.items()}
    for replaced in ("HTTPError", "ValidationError"):
        del schemas[replaced]
    schemas |= {model.__name__: model.model_json_schema() for model in (Problem, PlantNetError)}
    for schema in schemas.values():
        for field in schema.get("properties", {}).values():
            field.pop("title", None)
    spec["components"]["schemas"] = dict(sorted(schemas.items()))
    return spec


def without_null(schema: Document) -> Document:
    """A form or a query string has no null: a field is left out instead."""
    plain = {key: value for key, value in schema.items() if (key, value) != ("default", None)}
    plain.pop("title", None)
    kinds = [kind for kind in plain.get("anyOf", ()) if kind != {"type": "null"}]
    if len(kinds) == 1:
        del plain["anyOf"]
        return dict(kinds[0] | plain)
    return plain


def example(schema: Document, schemas: Document, *, whole: bool) -> object:
    """A `whole` one has every field; another only those that are required or have an example."""
    schema = resolve(schema, schemas)
    if "examples" in schema:
        return schema["examples"][0]
    if "anyOf" in schema:
        found = example(schema["anyOf"][0], schemas, whole=whole)
        return None if found is _ABSENT and {"type": "null"} in schema["anyOf"] else found
    if "properties" in schema:
        fields = {
            name: example(field, schemas, whole=whole)
            for name, field in schema["properties"].items()
            if whole or name in schema.get("required", ()) or "examples" in without_null(field)
        }
        return {name: value for name, value in fields.items() if value is not _ABSENT}
    if "items" in schema:
        item = example(schema["items"], schemas, whole=whole)
        return _ABSENT if item is _ABSENT else [item]
    if schema.get("format") == "binary":
        return "(the file's bytes)"
    if schema.get("type") == "boolean":
        return schema.get("default", False)
    return schema.get("default", schema.get("const", schema.get("enum", [_ABSENT])[0]))
