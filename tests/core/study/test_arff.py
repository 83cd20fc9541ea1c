import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leafwise.errors import InputError
from leafwise.study import write_table
from leafwise.study.datasets.arff import read_arff
from leafwise.study.trees.c45 import build_tree

HEADER = """% Leaves
@RELATION 'some leaves'

@attribute 'blade length' REAL % in cm
@attribute margin {smooth, 'fine, sharp', "it's"}
@attribute species{Érable,oak}
@data
"""
ROWS = "1.5,smooth,Érable\n?, 'fine, sharp' ,oak % odd\n-2e1\t\"it's\"\t'oak'\n"


def assert_is_the_sample(table):
    assert table.names == ["blade length", "margin"]
    assert table.nominal == [[], ["smooth", "fine, sharp", "it's"]]
    np.testing.assert_array_equal(table.values, [[1.5, 0], [np.nan, 1], [-20, 2]])
    assert [table.classes[label] for label in table.labels] == ["Érable", "oak", "oak"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_quotes_comments_encodings_and_line_ends(read, encoding, newline):
    assert_is_the_sample(read((HEADER + ROWS).replace("\n", newline).encode(encoding), ".arff"))


def test_arff_is_known_by_its_content(read):
    assert_is_the_sample(read(HEADER + ROWS, ".txt"))


def test_sparse_rows(read):
    rows = "{0 1.5}\n{0 ?, 1 'fine, sharp', 2 oak}, {1}\n{2 oak,1 \"it's\",0 -20}\n"
    assert_is_the_sample(read(HEADER + rows, ".arff"))


def test_what_is_left_out_is_noted(read):
    text = (
        "@attribute file string\n@attribute kind {a,\nb}\n@attribute day date 'yyyy'\n"
        "@attribute x numeric\n@data\nf1,a,2020,1\nf2,?,2021,2\nf3,b,2021,3\n"
    )
    table = read(text, ".arff", target="Kind")
    assert (table.names, table.values.tolist(), table.labels.tolist()) == (
        ["x"],
        [[1], [3]],
        [0, 1],
    )
    assert len(table.notes) == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "1,smooth\n", "Line 8: the row has 2 values, but there are 3"),
        (HEADER + ROWS + "1,5,smooth,oak\n", "Line 11: the row has 4 values"),
        (HEADER + "1,wavy,oak\n", "Line 8: 'wavy' is not among the values declared for 'margin'"),
        (HEADER + "long,smooth,oak\n", "Line 8: 'blade length' needs a finite number"),
        (HEADER + "inf,smooth,oak\n", "Line 8: .* finite"),
        (HEADER + "1_0,smooth,oak\n", "Line 8: .* not '1_0'"),
        (HEADER + "1,'smooth,oak\n", "Line 8: a quote is not closed"),
        (HEADER + "1,smooth,oak,{2}\n", "Line 8: .* weight"),
        (HEADER + "{3 1}\n", "Line 8: index 3"),
        (HEADER + "{0 1\n", "Line 8: a sparse row must end"),
        (HEADER + "1,smooth,?\n", "No row has a value for the class"),
        (HEADER, "No rows"),
        ("@attribute a real\n@attribute a real\n", "Line 2: 'a' is declared twice"),
        ("@attribute blade length real\n", "Line 1: .* quote a name that has spaces"),
        ("@attribute a {x,y\n@data\n", "Line 1: .* must end with one }"),
        ("@attribute a real\n1\n", "Line 2: expected @relation, @attribute or @data"),
        ("@attribute a real\n@attribute b real\n@data\n1,2.5\n", "'b' holds measurements"),
        ("", "without a @data line"),
    ],
)
def test_a_malformed_file_gets_its_line_and_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text, ".arff")


PIECES = [*"{}'\",%?\\ \t\n@01-e.", "@data\n", "@attribute ", " string", "nan", "1e999", "\0", "²"]
EDITS = st.tuples(
    st.integers(0, 240), st.integers(0, 12), st.sampled_from(PIECES) | st.text(max_size=3)
)


@settings(max_examples=400, deadline=None, derandomize=True, database=None)
@given(st.lists(EDITS, min_size=1, max_size=4))
def test_a_damaged_file_gives_a_usable_table_or_a_clear_error(edits):
    text = HEADER + ROWS + "{0 3, 2 oak}\n"
    for at, removed, piece in edits:
        at = len(text) - at % len(text)
        text = text[:at] + piece + text[at + removed :]
    try:
        table = read_arff(text.split("\n"))
    except InputError as error:
        assert error.code == "invalid_table"
    else:
        assert not np.isinf(table.values).any()
        assert table.labels.max() < len(table.classes)
        tree = build_tree(table.values, table.labels, table.levels)
        assert tree.nodes[0].counts.sum() == len(table.values)


WORDS = st.text(st.characters(exclude_characters="\0", exclude_categories=["Cs"]), max_size=6)


@settings(max_examples=80, deadline=None, derandomize=True, database=None)
@given(WORDS, st.lists(WORDS, min_size=1, max_size=3), st.floats(-1e30, 1e30) | st.just(np.nan))
def test_any_name_and_number_survives_export(name, species, number):
    stream, values = io.StringIO(), np.full((len(species), 1), number)
    write_table(stream, values, [name], species, "arff")
    table = read_arff(stream.getvalue().split("\n"))
    assert (table.names, [table.classes[label] for label in table.labels]) == ([name], species)
    np.testing.assert_array_equal(table.values, values)
