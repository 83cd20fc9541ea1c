import datetime
import io
import tracemalloc
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leafwise.errors import InputError
from leafwise.formats.tabular import read_sheet, write_csv
from tests.support.leaf_sets import QUICK, xlsx_bytes, zip_bytes

HEADER = ["file", "species", "place"]
ROWS = [["a.jpg", "Acer rubrum", "Würzburg"], ["b.jpg", "Quercus × turneri", "Forêt d’Orléans"]]


def read_whole(source, **options):
    sheet = read_sheet(source, **options)
    numbered = list(sheet.rows)
    rows, lines = [row for _, row in numbered], [line for line, _ in numbered]
    return SimpleNamespace(**vars(sheet) | {"rows": rows, "lines": lines})


def text(delimiter=",", end="\n"):
    return "".join(delimiter.join(row) + end for row in [HEADER, *ROWS])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize(
    ("delimiter", "end"), [(",", "\n"), (";", "\r\n"), ("\t", "\r"), ("|", "\n")]
)
def test_encodings_delimiters_and_line_ends(encoding, delimiter, end):
    sheet = read_whole(text(delimiter, end).encode(encoding))
    assert (sheet.header, sheet.rows, sheet.lines) == (HEADER, ROWS, [2, 3])
    assert sheet.delimiter == delimiter


@pytest.mark.parametrize(
    "before",
    ["Survey\n\n", "Survey, spring;;\n;;\n", "sep=;\n\n", "Exported;2024-05-01\n\n", "# a\n# b\n"],
)
def test_rows_around_the_table_are_left_out_and_lines_kept(before):
    body = text(";").replace("b.jpg", ";;\nfile;species;place\nb.jpg")
    sheet = read_whole(f"{before}{body}\nTotal;2;\n".encode())
    assert (sheet.header, sheet.rows, sheet.lines, sheet.header_line) == (HEADER, ROWS, [4, 7], 3)


@pytest.mark.parametrize(
    ("encoding", "name"),
    [("cp1251", "Клён остролистный"), ("cp932", "イロハモミジ"), ("gbk", "鸡爪槭 银杏 中国枫香树")],
)
def test_code_pages_of_other_scripts(encoding, name):
    assert read_whole(f"species;name\nAcer;{name}\n".encode(encoding)).rows == [["Acer", name]]


def test_padding_and_a_markdown_fence_are_left_out():
    rows = b"b.jpg,Tilia\n" * 20  # a file with over 1% of control bytes is no text
    sheet = read_whole(b"```csv\nfile,species\na.jpg,Acer\0\0\n" + rows + b"```\n")
    assert (sheet.rows, sheet.lines[0]) == ([["a.jpg", "Acer"], *[["b.jpg", "Tilia"]] * 20], 3)


@pytest.mark.parametrize(("encoding", "notes"), [("utf-8", 0), ("cp1252", 1)])
def test_an_accent_far_down_decides_the_encoding_and_a_guess_is_named(encoding, notes):
    sheet = read_whole(("a,b\n" + f"1,{'x' * 999}\n" * 700 + "2,Hêtre\n").encode(encoding))
    assert sheet.rows[-1] == ["2", "Hêtre"]
    assert sum("Windows-1252" in note for note in sheet.notes) == len(sheet.notes) == notes


def test_a_change_of_encoding_far_down_is_refused():
    start = "a,b\n" + f"Hêtre,{'x' * 999}\n" * 700
    with pytest.raises(InputError, match=r"mixes encodings.*Lindenstra"):
        read_whole(start.encode() + "2,Lindenstraße\n".encode("cp1252"))


def test_a_closing_total_is_noted_and_a_label_that_recurs_is_data():
    sheet = read_whole(b"season,n\nspr,1\nsum,2\nsum,3\nTotal,6\n")
    assert [row[0] for row in sheet.rows] == ["spr", "sum", "sum"]
    assert sheet.notes == ["Line 5 was left out as a closing total."]


def test_a_stream_holds_little_of_its_file(tmp_path):
    (tmp_path / "large.csv").write_text("a,b\n" + f'é,"{"x" * 999}"\n' * 20_000, encoding="utf-8")
    read_whole("é".encode())
    tracemalloc.start()
    try:
        assert sum(1 for _ in read_sheet(tmp_path / "large.csv").rows) == 20_000
        assert tracemalloc.get_traced_memory()[1] < 8_000_000
    finally:
        tracemalloc.stop()


def test_decimal_commas_do_not_split_cells():
    assert read_whole(b"a;b\n1,5;2,5\n3,5;4,5\n").rows == [["1,5", "2,5"], ["3,5", "4,5"]]


def test_a_table_of_numbers_keeps_every_row():
    sheet = read_sheet(b"0,1,x\n0,1,x\n2,3,y\n")
    assert (sheet.header, [line for line, _ in sheet.rows]) == (["0", "1", "x"], [2, 3])


def test_one_column_is_not_split_at_a_stray_comma():
    sheet = read_whole(b"name\nAcer rubrum L., 1753\nAlnus\nTilia\nUlmus\n")
    assert sheet.rows[0] == ["Acer rubrum L., 1753"]


def test_a_quoted_cell_may_span_lines_and_ragged_rows_lose_nothing():
    sheet = read_whole(b'a,b\n"1,\n""2""", x\n3\n4,5,,\n6,7,8\n9,10\n')
    assert sheet.rows == [['1,\n"2"', "x"], ["3", ""], ["4", "5"], ["6", "7", "8"], ["9", "10"]]
    assert sheet.lines == [2, 4, 5, 6, 7]


def test_a_stray_quotation_mark_swallows_no_rows():
    assert read_whole(b'a\tb\n"1\t2\n3\t4\n').rows == [['"1', "2"], ["3", "4"]]
    with pytest.raises(InputError, match="Line 3 opens a quotation mark"):
        read_whole(b'a,b\n1,2\n3,"4\n5,6\n')


def test_a_workbook_reads_like_text_past_its_cover_sheet():
    table = [["Survey"], [], ["id", "date", "size"], [17.0, datetime.datetime(2024, 5, 1), 1.5]]
    sheet = read_whole(xlsx_bytes([["Read me"]], table))
    assert (sheet.rows, sheet.lines) == ([["17", "2024-05-01", "1.5"]], [4])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\n , ,\n,,\n", "empty"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "old or password-protected"),
        (bytes(range(256)) * 3, "not a CSV"),
        (zip_bytes({"a": "b"}), "not an XLSX"),
        (xlsx_bytes([["a"]])[:-99], "damaged"),
    ],
    ids=range(6),
)
def test_what_is_no_table_is_refused_with_the_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        read_whole(content)


def test_written_text_never_starts_a_formula():
    stream = io.StringIO()
    row = ["=1+1", "+A1", "-A1", "@x", " =1", "'=1", "-1.5", -2, "it's"]
    write_csv(stream, ["=h"], [row])
    assert stream.getvalue() == "'=h\r\n'=1+1,'+A1,'-A1,'@x,' =1,''=1,-1.5,-2,it's\r\n"


CELLS = st.text(
    st.sampled_from("=+-@'\",;\t\r\n a1é×") | st.characters(codec="utf-8", min_codepoint=1)
)


@QUICK
@given(st.lists(st.tuples(CELLS, CELLS), max_size=4), st.sampled_from(["utf-8-sig", "utf-16"]))
def test_written_cells_read_back_exactly(cells, encoding):
    rows = [["a.jpg", *pair] for pair in cells]
    stream = io.StringIO()
    write_csv(stream, HEADER, rows)
    sheet = read_whole(stream.getvalue().encode(encoding), is_header=HEADER.__eq__, strip=False)
    assert sheet.rows == rows


WESTERN = """Forêt|© Club|Grün-Erle|Érable|Rødgran|Quercus ×hispanica|Süßkirsche|São Paulo|Castaño
|Åre|12°|O’Hara|Città|Chêne pédonculé|Ré|Straße|µm|cm²|5–6|“Red”"""


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_one_western_word_among_ascii_is_read_rightly(encoding):
    for place in map(str.strip, WESTERN.split("|")):
        sheet = read_whole(f"file,place\na.jpg,{place}\n".encode(encoding))
        assert sheet.rows == [["a.jpg", place]]


@QUICK
@given(st.binary() | CELLS.map(str.encode))
def test_any_bytes_give_a_table_or_a_refusal(content):
    try:
        sheet = read_whole(content)
    except InputError:
        return
    assert sheet.header
    assert all(len(row) >= len(sheet.header) for row in sheet.rows)
    assert sheet.lines == sorted(set(sheet.lines))
