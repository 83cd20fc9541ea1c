"""A refused value is explained in words that a page can show as they are."""

from typing import Literal

import pytest
from pydantic import Field, ValidationError

from leafwise_api.http.field_faults import describe
from leafwise_api.schemas import fields


class Sample(fields.Body):
    name: fields.Name
    species: fields.SpeciesReference = 1
    lang: fields.Language = "en"
    lat: fields.Latitude = 0
    role: Literal["app", "admin"] = "app"
    ids: list[int] = Field([1], min_length=1)


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ({"name": " "}, "'name' must not be empty"),
        ({"name": "x" * 201}, "'name' must be text of at most 200 characters"),
        ({"species": [1]}, "'species' must be a whole number or text"),
        ({"species": 0}, "'species' must be at least 1"),
        ({"species": ""}, "'species' must not be empty"),
        ({"lang": "English!"}, "'lang' must be a language code, such as en or pt-BR"),
        ({"lat": 91}, "'lat' must be at most 90"),
        ({"lat": "north"}, "'lat' must be a number"),
        ({"role": "king"}, "'role' must be 'app' or 'admin'"),
        ({"ids": []}, "'ids' must be a list of at least 1 item"),
        ({"ids": [1, "x"]}, "'ids[1]' must be a whole number"),
    ],
)
def test_the_field_is_named_with_what_it_should_be(values, said):
    with pytest.raises(ValidationError) as refusal:
        Sample.model_validate({"name": "x"} | values)
    assert describe(refusal.value) == f"The field {said}."


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_replies_say_so_under_the_same_code(local):
    problem = local.admin.post("regions", json={"slug": "North Bavaria"}, expect=422).json()
    assert problem["code"] == "invalid_request"
    assert "The field 'slug' must be up to 63 lower-case letters" in problem["detail"]
    problem = local.admin.post("regions", json={}, expect=422).json()
    assert problem["detail"] == "The field 'slug' is required."
    problem = local.admin.post("regions", json=[1], expect=422).json()
    assert problem["detail"] == "The request must be a JSON object."
