import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leafwise.errors import InputError
from leafwise.photos.hint import parse_hint

HINT = {"photo": 1, "rect": [0, 0.1, 1, 0.8], "leaf": [[[0.5, 0.5]]], "background": []}


def test_text_and_a_document_give_the_same_hint_which_survives_storage():
    hint = parse_hint(json.dumps(HINT), photos=2)
    assert hint == parse_hint(HINT, photos=2) == parse_hint(hint.model_dump_json(), photos=2)
    assert hint.rect == (0, 0.1, 1, 0.8) and hint.leaf == [[(0.5, 0.5)]]


def test_rounding_past_the_edge_and_null_strokes_are_forgiven():
    assert parse_hint('{"rect": [0.334, 0, 0.667, 1], "leaf": null}').leaf == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("{}", "empty"),
        ('{"leaf": [[]]}', "stroke is empty"),
        ('{"rect": [0.2, 0.2, 0, 0.5]}', "rectangle is empty"),
        ('{"rect": [0.6, 0.2, 0.6, 0.5]}', "outside the photo"),
        ('{"rect": [100, 80, 300, 400]}', "outside the photo"),
        ('{"background": [[[0.5, -0.1]]]}', "outside the photo"),
        ('{"rect": [0, 0, 1]}', "rect must be four finite numbers"),
        ('{"rect": [0, 0, NaN, 1]}', "finite"),
        ('{"rect": [0, 0, true, 1]}', "number"),
        ('{"leaf": [[0.5, 0.5]]}', r"a list of strokes.* leaf\[0\] is not"),
        ('{"rectangle": [0, 0, 1, 1]}', "no member 'rectangle'; its members are photo, rect"),
        ('{"photo": "1"}', "photo must be a whole number"),
        ('{"photo": 1, "rect": [0, 0, 1, 1]}', "counted from 0"),
        ("rect=0,0,1,1", "JSON"),
        pytest.param("[" * 5000, "JSON", id="deep"),
        pytest.param(json.dumps({"leaf": [[[0, 0]]] * 101}), "100 strokes", id="long"),
    ],
)
def test_a_bad_hint_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=f"cannot be used: [^{{]*{cause}") as raised:
        parse_hint(text)
    assert raised.value.code == "invalid_hint"


numbers = st.floats(0, 0.5) | st.floats() | st.integers()
values = st.recursive(numbers | st.none() | st.text(max_size=3), lambda v: st.lists(v, max_size=4))
strokes = st.lists(st.lists(st.lists(numbers, min_size=2, max_size=2), max_size=2), max_size=2)
parts = {
    "photo": st.just(0) | values,
    "rect": st.lists(numbers, min_size=4, max_size=4) | values,
    "leaf": strokes | values,
    "background": strokes,
}


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.fixed_dictionaries({}, optional=parts), st.booleans())
def test_any_document_is_refused_or_lies_on_the_photo(document, as_text):
    try:
        hint = parse_hint(json.dumps(document) if as_text else document)
    except InputError as error:
        assert error.code == "invalid_hint"
    else:
        points = [n for stroke in hint.leaf + hint.background for point in stroke for n in point]
        assert hint.rect or points
        assert all(-0.01 < n < 1.01 for n in [*points, *(hint.rect or ())])
