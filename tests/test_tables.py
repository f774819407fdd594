import tracemalloc
import zipfile

import numpy as np
import pytest

from adapt.errors import SimadaptError
from adapt.tables import MAX_BYTES, read_table

CLEAN = "time,x,y\n0.0,1.5,-2.0\n0.1,1.625,1200.25\n0.2,1.75,0.001\n"
NAMES = ["time", "x", "y"]
VALUES = [[0.0, 1.5, -2.0], [0.1, 1.625, 1200.25], [0.2, 1.75, 0.001]]
HEADER, BODY = CLEAN.split("\n", 1)

SPELLINGS = {
    "commas": lambda text: text,
    "comma and space": lambda text: text.replace(",", ", "),
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "tabs, decimal commas": lambda text: text.replace(",", "\t").replace(".", ","),
    "spaces": lambda text: text.replace(",", " "),
    "aligned": lambda text: text.replace(",", "  \t ").replace("\n", "  \n  "),
    "spaces, decimal commas": lambda text: text.replace(",", " ").replace(".", ","),
    "trailing separator": lambda text: text.replace("\n", ",\n"),
    "margin column": lambda text: "".join(f",{line}\n" for line in text.splitlines()),
    "quoted decimal commas": lambda text: "".join(
        '"' + line.replace(",", '";"').replace(".", ",").replace(";", ",") + '"\n'
        for line in text.splitlines()
    ),
}
SURROUNDINGS = {
    "none": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "no last newline": str.rstrip,
    "byte-order mark": lambda text: "\ufeff" + text,
    "title": lambda text: "Pouring\n" + text,
    "wordy title": lambda text: "Pouring with the left arm, trial 3\n\n" + text,
    "export details": lambda text: "Device: UR5\nRate: 100 Hz\n\n" + text,
    "comments": lambda text: "# it's \"fine, 1, 2\n" + text.replace("\n", "\n% 4, 5, 6 or so\n", 2),
    "empty rows": lambda text: "\n" + text.replace("\n", "\n\n  \n"),
    "code fence": lambda text: f"```csv\n{text}```\n",
}


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)

    return write_and_read


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("header", [True, False])
def test_every_spelling_in_every_surrounding_gives_the_clean_table(read, spelling, header):
    for name, surround in SURROUNDINGS.items():
        for text in (False, True):
            table = read(surround(SPELLINGS[spelling](CLEAN if header else BODY)), text=text)
            assert (table.names, table.values.tolist()) == (NAMES if header else None, VALUES), name


@pytest.mark.parametrize(
    "content",
    [
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Trial,,\nRate,100,\n,,\n" + CLEAN + ",,\n,,\n",
        ",position,position\n" + CLEAN,
        "My first recording\n" + CLEAN.replace(",", " "),
        "# " + CLEAN,
        "%" + CLEAN,
        "# time x y\n" + BODY,
        CLEAN.replace("-2.0", "\N{MINUS SIGN}2.0 # contact"),
        CLEAN.replace("0.001", "1E-03"),
        CLEAN.replace("1200.25", '"1,200.25"'),
        CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        ",Name,cup\n,ID,1\n" + CLEAN,
    ],
)
def test_other_layouts(read, content):
    table = read(content)
    assert (table.names, table.values.tolist()) == (NAMES, VALUES)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["Höhe", "angle (°)", "t [µs]", "déplacement"])
@pytest.mark.parametrize("padding", ["", "\n"])
def test_encodings(read, encoding, name, padding):
    table = read((CLEAN.replace("y", name) + padding).encode(encoding))
    assert (table.names, table.values.tolist()) == (["time", "x", name], VALUES)


def test_a_sentence_in_a_comment_names_nothing(read):
    assert read("# recorded last Monday\n1 2 3\n4 5 6\n").names is None


def test_units_stay_with_their_names_between_spaces(read):
    assert read("time [s] x (m)\n0 1\n1 2\n").names == ["time [s]", "x (m)"]
    assert read('"a x (m) b" y\n0 1\n1 2\n').names == ["a x (m) b", "y"]


def test_an_unnamed_index_column_is_kept(read):
    assert read(",x\n0,1.5\n1,2.5\n").names == ["", "x"]


def test_lines_count_everything_in_the_file(read):
    table = read('Title\n\nx,note\n1,"two\nlines"\n# skipped\n\n2,b\n', text=True)
    assert table.lines == [4, 8]
    assert table.cells == [["1", "two\nlines"], ["2", "b"]]


def test_numbers_survive_exactly(read, tmp_path):
    matrix = np.random.default_rng(0).normal(size=(4, 4)) * 10.0 ** np.arange(-6, 10, 4)
    np.savetxt(tmp_path / "pose.txt", matrix)
    assert np.array_equal(read_table(tmp_path / "pose.txt").values, matrix)


@pytest.mark.parametrize(
    ("content", "names", "cells"),
    [
        ("x\n1.5\n", ["x"], [["1.5"]]),
        ("1.5", None, [["1.5"]]),
        ("1.5,0.25", None, [["1.5", "0.25"]]),
        ("x;z\n1,5;0,25\n", ["x", "z"], [["1,5", "0,25"]]),
        ("missed\nyes\nno\n", ["missed"], [["yes"], ["no"]]),
        ("Day one\nx\n1.5\n", ["x"], [["1.5"]]),
        ("x,z,missed\n,,yes\n", ["x", "z", "missed"], [["", "", "yes"]]),
        ("x,z,missed\n,,yes\n1,2,\n", ["x", "z", "missed"], [["", "", "yes"], ["1", "2", ""]]),
        ("x,z,notes\n1,2\n3,4\n", ["x", "z", "notes"], [["1", "2", ""], ["3", "4", ""]]),
        ("x\tnotes\n1.5\thit 2 of 3\n", ["x", "notes"], [["1.5", "hit 2 of 3"]]),
        ("x;notes\n1,5;low, then wide\n", ["x", "notes"], [["1,5", "low, then wide"]]),
        ('x,notes\n1.5,"ball #2; low, wide"\n', ["x", "notes"], [["1.5", "ball #2; low, wide"]]),
    ],
)
def test_small_tables_with_text(read, content, names, cells):
    table = read(content, text=True)
    assert (table.names, table.cells) == (names, cells)


def test_text_mode_gives_nan_for_all_but_finite_numbers(read):
    values = read("a,b,c,d,e\n1.5,,word,inf,1_2\n", text=True).values
    np.testing.assert_array_equal(values, [[1.5, np.nan, np.nan, np.nan, np.nan]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows of data"),
        (HEADER, "no rows of data"),
        (CLEAN.replace("1.625", "n/a"), "line 3: column 'x' holds 'n/a'"),
        (CLEAN.replace("1.625", ""), "line 3: column 'x' is empty"),
        (CLEAN.replace("1.5", "nan"), "line 2: column 'x' holds 'nan'"),
        (CLEAN.replace("0.1,", "#DIV/0!,"), "line 3: column 'time' holds '#DIV/0!'"),
        (BODY.replace("0.0,", "about 0,"), "line 1: cell 1 holds 'about 0'"),
        ("oops,1\n2,3\n4,5\n", "line 1: cell 1 holds 'oops'"),
        (CLEAN + CLEAN, "line 5: column 'time' holds 'time'"),
        (CLEAN + "0.3,1.8", "line 5 has 2 cells, but line 1 has 3"),
        (CLEAN.replace("1200", "1,200"), "line 3 has 4 cells, but line 1 has 3"),
        ("x,z\n1,5,0,25\n1,6,0,35\n", "line 2 has 4 cells, but line 1 has 2"),
        (f"{HEADER}\nzeit,weite,tiefe\n{BODY}", "lines 1 and 2 both look like column names"),
        ("x;y\n1,5;1.234\n", "1,5 on line 2 but 1.234 on line 2"),
        ("x\ty\n7\t1,234\n", "line 2: the comma in 1,234 may mark decimals or thousands"),
        ("x\n1,5\n2,25\n", "line 2: 1,5 may be one number or two"),
        (CLEAN.replace("1.625", '"1.625'), "line 3 has a stray quote"),
        ("some words\n" * 300, "no numbers in its first 200 rows"),
        (b"PK\x03\x04\x14\x00\x00\x00\x08\x00", "not a text table"),
    ],
)
def test_refusals_name_the_line_and_the_cause(read, content, message):
    with pytest.raises(SimadaptError, match=r"table\.csv") as refusal:
        read(content)
    assert message in str(refusal.value)


def test_missing_and_oversized_files(tmp_path):
    path = tmp_path / "huge.csv"
    with pytest.raises(SimadaptError, match="No such file"):
        read_table(path)
    with path.open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(SimadaptError, match="limit of 64 MB"):
        read_table(path)


def test_blank_rows_among_the_data_are_listed_and_comments_are_not(read):
    table = read("Title\n\nx,z\n,\n1,2\n# note\n\n3,4\n,\n\n", text=True)
    assert (table.lines, table.blank_lines, table.preamble) == ([5, 8], [4, 7], [["Title"]])


@pytest.mark.parametrize(
    "content",
    [
        "1," * 10**6,
        CLEAN + "," * 10**6,
        "a," * 9000 + "\n" + "1,2\n" * 9000,
        "1,2\n" + "1 " * 20000,
    ],
    ids=["only row", "last row", "wide header", "spaces"],
)
def test_a_huge_row_is_refused_in_little_memory(read, content):
    tracemalloc.start()
    with pytest.raises(SimadaptError, match="limit of"):
        read(content, text=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6


def workbook(path, *sheets):
    """Write the least that makes an .xlsx file. A sheet maps places such as A1 to values."""

    def cell(place, value):
        if isinstance(value, str) and not value.startswith("#D"):
            body = f' t="inlineStr"><is><t>{value}</t></is>'
        else:
            body = ' t="e"' * isinstance(value, str) + f"><v>{value}</v>"
        return f'<row r="{place.lstrip("ABCDEF")}"><c r="{place}"{body}</c></row>'

    numbers = range(len(sheets))
    names = "".join(f'<sheet name="s{k}" sheetId="{k + 1}" r:id="r{k}"/>' for k in numbers)
    links = "".join(
        f'<Relationship Id="r{k}" Type="/worksheet" Target="worksheets/{k}.xml"/>' for k in numbers
    )
    root = '<Relationship Id="r" Type="/relationships/officeDocument" Target="xl/workbook.xml"/>'
    with zipfile.ZipFile(path, "w") as file:
        file.writestr("_rels/.rels", f"<Relationships>{root}</Relationships>")
        file.writestr("xl/workbook.xml", f"<workbook><sheets>{names}</sheets></workbook>")
        file.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        for k, sheet in enumerate(sheets):
            rows = "".join(cell(*each) for each in sheet.items())
            file.writestr(
                f"xl/worksheets/{k}.xml", f"<worksheet><sheetData>{rows}</sheetData></worksheet>"
            )
    return path


SHEET = {"A1": "Pouring"} | {
    f"{column}{line}": value
    for line, row in zip((3, 4, 6, 7), [NAMES, *VALUES], strict=True)
    for column, value in zip("BCD", row, strict=True)
}


def test_a_workbook_gives_the_clean_table_and_its_row_numbers(tmp_path):
    table = read_table(workbook(tmp_path / "a.XLSX", {"A1": "Read me"}, SHEET, {}))
    assert (table.names, table.values.tolist()) == (NAMES, VALUES)
    assert (table.lines, table.blank_lines) == ([4, 6, 7], [5])


@pytest.mark.parametrize(
    ("sheets", "message"),
    [
        ([SHEET, SHEET], "tables in the sheets 's0' and 's1'"),
        ([SHEET | {"C6": "#DIV/0!"}], "line 6: column 'x' holds '#DIV/0!'"),
        ([SHEET | {"FFF1000000": 1}], "limit of 16,000,000 cells"),
        ([{}], "no rows of data"),
    ],
)
def test_workbooks_that_are_refused(tmp_path, sheets, message):
    with pytest.raises(SimadaptError, match=message):
        read_table(workbook(tmp_path / "a.xlsx", *sheets))


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_row_of_units_joins_the_names(read, spelling):
    table = read(SPELLINGS[spelling](f"{HEADER}\nms,-,[cm]\n{BODY}"))
    assert (table.names, table.values.tolist()) == (["time [ms]", "x", "y [cm]"], VALUES)


def test_a_file_of_only_a_byte_order_mark_is_refused_without_a_log_line(read, caplog):
    with pytest.raises(SimadaptError, match="no rows of data"):
        read("\ufeff")
    assert not caplog.records
