import numpy as np
import openpyxl
import pytest

from leafwise.errors import InputError
from leafwise.study import read_table, write_table

CLEAN = "length,area,kind\n1.5,1200.5,oak\n-2,,oak\n0.125,30,ash\n"


def assert_is_the_sample(table):
    np.testing.assert_array_equal(table.values, [[1.5, 1200.5], [-2, np.nan], [0.125, 30]])
    assert [table.classes[label] for label in table.labels] == ["oak", "oak", "ash"]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",,", ",NA,"),
        CLEAN.replace(",,", ",–,"),
        CLEAN.replace("1200.5", '"1,200.5"'),
        CLEAN.replace("1.5", "1.5 cm").replace("-2", "-2 cm").replace("0.125", "0.125 cm"),
        "\ufeffOur leaves\r\n\r\n" + CLEAN.replace("\n", "\r\n") + ",,\r\n",
        "length;area;kind\n1,5;1.200,5;oak\n-2;?;oak\n0,125;30;ash\n",
        "length;area;kind\n1,5;1\u202f200,5;oak\n−2;?;oak\n1,25E-1;30;ash\n",
        "1.5,1200.5,oak\n-2,,oak\n0.125,30,ash\n",
        ",0,1,class\n0,1.5,1200.5,oak\n1,-2,,oak\n2,0.125,30,ash\n",
        "Id,Species,length,area\n7,oak,1.5,1200.5\n8,oak,-2,\n9,ash,0.125,30\n",
        "kind,length,area,remarks\noak,1.5,1200.5,\noak,-2,,torn\nash,0.125,30,\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, text):
    assert_is_the_sample(read(text, ".csv"))


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in [["a", "b", "kind"], [1.5, 1200.5, "oak"], [-2, None, "oak"], [0.125, 30, "ash"]]:
        book.active.append(row)
    book.save(tmp_path / "leaves.xlsx")
    assert_is_the_sample(read_table(tmp_path / "leaves.xlsx"))


@pytest.mark.parametrize(
    ("cell", "point", "comma"), [("1,234", 1234, 1.234), ("1.234", 1.234, 1234)]
)
def test_an_ambiguous_number_is_settled_by_the_table_or_the_user(read, cell, point, comma):
    text = f"a;b;kind\n7;1;oak\n{cell};2;ash\n"
    with pytest.raises(InputError, match=f"Line 3, column 'a': '{cell}' could be .*--decimal"):
        read(text, ".csv")
    assert read(text, ".csv", decimal=".").values[1, 0] == point
    assert read(text, ".csv", decimal=",").values[1, 0] == comma
    assert read(text.replace(";2;", ";2.5;"), ".csv").values[1, 0] == point
    assert read(text.replace(";2;", ";2,5;"), ".csv").values[1, 0] == comma


def test_words_are_nominal_and_none_is_one_of_them(read):
    text = "teeth,site,kind\nnone,1,oak\nfine,2,oak\n?,1,ash\nfine,2,ash\n"
    assert read(text, ".csv").nominal == [["fine", "none"], ()]
    table = read(text, ".csv", nominal=["site"], ignore=["teeth"])
    assert (table.names, table.nominal) == (["site"], [["1", "2"]])


def test_file_names_are_not_a_feature(read):
    rows = "".join(f"oak{n}.jpg,{n}.5,{n % 2}\n" for n in range(8))
    table = read("file,length,code\n" + rows, ".csv")
    assert (table.names, table.classes) == (["length"], ["0", "1"])
    assert "Left out the column 'file': no two rows share a value." in table.notes


def test_a_row_with_no_class_is_left_out_by_line(read):
    table = read(CLEAN + "4,5\n", ".csv")
    assert_is_the_sample(table)
    assert table.notes[-1] == "Left out for having no class: line 5."


def test_a_column_of_words_with_some_numbers_is_pointed_out(read):
    table = read("lobes,kind\n3,oak\nmany,oak\nmany,ash\n", ".csv")
    assert table.nominal == [["3", "many"]]
    assert "'lobes' is read as words" in table.notes[0]


def test_two_unicode_forms_are_one_value(read):
    table = read("margin,kind\ndenté,oak\ndente\u0301,oak\nlisse,ash\n", ".csv")
    assert table.nominal == [["denté", "lisse"]]


def test_a_last_class_named_like_a_total_is_kept(read):
    table = read("season,length\nspr,5\nspr,6\nsum,7\nsum,8\n", ".csv", target="season")
    assert (table.classes, table.labels.tolist()) == (["spr", "sum"], [0, 0, 1, 1])


def test_names_that_differ_in_case_are_pointed_out(read):
    assert "'Oak' and 'oak'" in read(CLEAN.replace(",,oak", ",,Oak"), ".csv").notes[-1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("-2", "c. 2"), "Line 3, column 'length': 'c. 2' is not a number"),
        (CLEAN.replace("-2", "inf"), "Line 3, column 'length': 'inf'"),
        (CLEAN.replace("-2", "1e200"), "Line 3, column 'length': '1e200' is too large"),
        (CLEAN.replace("1.5", "15 mm").replace("-2", "2 cm"), "Line 3, .* is not in mm"),
        (CLEAN + "1,5,30,ash\n", "Line 5 has 4 cells, but the header has 3"),
        (CLEAN.replace("area", "length"), "Line 1: two columns are named 'length'"),
        ("a,b\n1.5,2.5\n2.5,3.5\n", "No column looks like a class. Name it with --class"),
        ("kind,a,n\nx,1.5,1\nx,2,1\ny,3,2\ny,4,2\n", "could be 'kind' or 'n'"),
        ("species,a,label\nx,1,1\nx,2,1\n", "Either 'species' or 'label'"),
        ("a,b,kind\n", "no rows"),
        ("", "empty"),
    ],
)
def test_a_malformed_or_ambiguous_table_gets_its_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text, ".csv")


def test_an_unknown_column_gets_the_list(read):
    with pytest.raises(InputError, match=r"No column is named 'sort'.*length, area, kind"):
        read(CLEAN, ".csv", target="sort")


def test_exported_csv_runs_no_formula_and_reads_back(tmp_path):
    values, species = np.array([[-1e-9], [np.nan], [1.234]]), ["=1+1", "Acer, 'Red'", "Érable"]
    write_table(tmp_path / "out.csv", values, ["x"], species, "csv")
    assert ",=" not in (tmp_path / "out.csv").read_text(encoding="utf-8")
    table = read_table(tmp_path / "out.csv")
    np.testing.assert_array_equal(table.values, values)
    assert [table.classes[label] for label in table.labels] == species
