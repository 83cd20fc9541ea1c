"""The OpenAPI document is valid, and the service keeps to it.

LEAFWISE_TEST_EXAMPLES=80 makes the generated run a deep one, on both databases.
"""

import importlib
import os
import pkgutil
import re

import jsonschema_rs
import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from pydantic import BaseModel
from schemathesis import GenerationMode
from schemathesis.specs.openapi import checks

import leafwise_api
from leafwise.settings import Settings
from leafwise_api.app import create_app
from leafwise_db.state import State
from tests.support import world
from tests.support.leaves import files, zipped

EXAMPLES = int(os.environ.get("LEAFWISE_TEST_EXAMPLES", 3))
# PostgreSQL refuses more values than SQLite does, so the quick run needs only that.
DATABASES = ["postgresql", "sqlite"] if "LEAFWISE_TEST_EXAMPLES" in os.environ else ["postgresql"]
CHECKS = [
    schemathesis.checks.not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
REAL_FILES = {
    "photo": [world.LEAF],
    "images": [world.LEAF],
    "archive": zipped(files(seeds=[0])),
    "checklist": b"scientificName,family\nAcer rubrum,Sapindaceae\n",
}


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    return create_app(State(Settings(home=tmp_path_factory.mktemp("openapi"))))


@pytest.fixture(scope="module")
def spec(app):
    return app.test_client().get("/openapi.json").json


def operations(spec):
    return [
        (f"{method.upper()} {path}", operation)
        for path, item in spec["paths"].items()
        for method, operation in item.items()
    ]


def test_the_document_is_valid_openapi(spec):
    schemathesis.openapi.from_dict(spec).validate()
    ids = [operation["operationId"] for _, operation in operations(spec)]
    assert len(set(ids)) == len(ids)


def test_it_has_every_route_but_the_pages(app, spec):
    served = {
        f"{method} " + re.sub(r"<(?:id:)?(\w+)>", r"{\1}", rule.rule)
        for rule in app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
        if rule.endpoint.partition(".")[0] not in ("pages", "docs", "openapi")
    }
    assert {name for name, _ in operations(spec)} == served


def test_schemas_have_plain_names_that_no_two_share(spec):
    """The document drops the prefixes that APIFlask would tell namesakes apart by."""
    modules = pkgutil.walk_packages(leafwise_api.__path__, "leafwise_api.")
    models = {
        value
        for module in modules
        for value in vars(importlib.import_module(module.name)).values()
        if isinstance(value, type) and issubclass(value, BaseModel)
    }
    used = [model.__name__ for model in models if model.__name__ in spec["components"]["schemas"]]
    assert sorted(used) == sorted(spec["components"]["schemas"])


def test_every_body_has_a_schema_and_an_example_that_fits_it(spec):
    checked = 0
    for name, operation in operations(spec):
        for body in (operation.get("requestBody", {}), *operation["responses"].values()):
            for media in body.get("content", {}).values():
                assert media["schema"], name
                if media["schema"].get("format") != "binary":
                    schema = media["schema"] | {"components": spec["components"]}
                    assert jsonschema_rs.is_valid(schema, media["example"]), (name, media)
                    checked += 1
    assert checked > 300


def _untyped(schema, place):
    """The places that a generator would make an empty class of, or leave without a type."""
    kinds = [kind for kind in schema.get("anyOf", [schema]) if kind != {"type": "null"}]
    [kind, *others] = kinds
    needed = {"format" if kind.get("type") in ("integer", "number") else "type", "$ref"}
    unhandled = {"oneOf", "prefixItems", "patternProperties", "const"}
    if others or unhandled & set(kind) or not needed & set(kind):
        yield place
    elif kind.get("type") == "array":
        yield from _untyped(kind.get("items", {}), f"{place}[]")
    elif isinstance(kind.get("additionalProperties"), dict):
        yield from _untyped(kind["additionalProperties"], f"{place}[]")
    for name, field in kind.get("properties", {}).items():
        yield from _untyped(field, f"{place}.{name}")


def test_every_field_has_one_plain_type_as_client_generators_need(spec):
    schemas = dict(spec["components"]["schemas"])
    for name, operation in operations(spec):
        schemas |= {f"{name} {each['name']}": each["schema"] for each in operation["parameters"]}
    assert [place for name, schema in schemas.items() for place in _untyped(schema, name)] == []
    assert "Result" not in schemas  # it would hide Swift's own, which the generated code uses
    parts = [p for n in schemas if n.endswith("Form") for p in schemas[n]["properties"].values()]
    assert parts and not [p for p in parts if p["type"] == "number" or "enum" in p.get("items", {})]


def test_keys_and_headers_are_described(spec):
    described = dict(operations(spec))
    create, poll = (described[n] for n in ("POST /api/v1/identifications", "GET /api/v1/jobs/{id}"))

    assert create["security"] == [{"key": []}]
    assert {"key_in_query": []} in described["GET /v2/species"]["security"]
    assert described["GET /healthz"]["security"] == []
    assert {each["name"] for each in create["parameters"]} == {"Leafwise-Client", "Idempotency-Key"}
    assert "Location" in create["responses"]["202"]["headers"]
    assert "Retry-After" in create["responses"]["429"]["headers"]
    assert "Retry-After" in poll["responses"]["200"]["headers"]
    assert list(create["responses"]["415"]["content"]) == ["application/problem+json"]


@pytest.fixture(scope="module", params=DATABASES)
def populated(request, tmp_path_factory):
    options = {"client_rate_limit": "off", "key_rate_limit": "off"}
    if request.param == "postgresql":
        options["database_url"] = request.getfixturevalue("postgres").new_database()
    with world.outline_service(tmp_path_factory.mktemp("generated"), **options) as local:
        yield local, *world.populate(local)


def test_no_list_fails_on_nul_or_a_huge_number(spec, populated):
    admin = populated[0].admin
    for path, item in spec["paths"].items():
        for parameter in item.get("get", {}).get("parameters", ()):
            if parameter["in"] == "query" and "{" not in path:
                for value in ("a\0", "9" * 18, "9" * 30):
                    reply = admin.get(path, None, **{parameter["name"]: value})
                    assert reply.status_code < 500, reply.url


def test_generated_requests_meet_no_fault_and_no_reply_outside_the_schema(populated):
    local, app, ids = populated
    schema = schemathesis.openapi.from_wsgi("/openapi.json", local.app)
    found = [result.ok() for result in schema.get_all_operations()]
    # What removes things goes last, so that the others have something to work on.
    for operation in sorted(found, key=lambda each: each.method.upper() == "DELETE"):
        client = app if "/identifications" in operation.path else local.admin
        _exercise(operation, client, ids)


def _exercise(operation, client, ids):
    resource = re.search(r"([\w-]+)/\{(\w+)\}", operation.path)

    @settings(
        max_examples=EXAMPLES,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(
        st.one_of(operation.as_strategy(generation_mode=m) for m in GenerationMode), st.booleans()
    )
    def run(case, invented):
        # Invented ids and files are refused at the door, so half of the cases get real ones.
        if resource and (not invented or resource[1] == "keys"):
            case.path_parameters[resource[2]] = ids[resource[1]]
        for values in (case.query, case.body):
            if isinstance(values, dict) and not invented:
                real = REAL_FILES | {"region": "south"}
                values.update({name: real[name] for name in real.keys() & values.keys()})
        if case.query and "wait" in case.query:
            case.query["wait"] = 0.01
        case.headers.update(client.headers)
        case.query.pop("api-key", None)
        case.call_and_validate(checks=CHECKS)

    run()
