"""Every line of a text file is accounted for, in whatever encoding it was saved."""

import csv
import gc
import io
import json
import random
import tempfile

import pytest

from lineagekit import LineageError
from lineagekit.engines.open import open_data
from lineagekit.model.types import STRING
from lineagekit.quality import enforce_contract, expect, load_contract

HEADER = "id,name,price\n"
FILLER = "7,lamp,700\n" * 250_000


def saved(folder, content, name="a.csv"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def table(path):
    """The header and the rows, as text."""
    with open_data(path) as engine:
        names = list(engine.schema)
    with open_data(path, types=dict.fromkeys(names, STRING)) as engine:
        return [names, *([cell or "" for cell in row] for row in engine.to_frame().rows())]


def by_python(text):
    return [row for row in csv.reader(io.StringIO(text, newline="")) if row]


READABLE = {
    "first row": HEADER + '1,TV 32",90\n2,radio,500\n3,lamp,700\n',
    "last cell": HEADER + '1,TV,90\n2,radio,5"',
    "two on a line": HEADER + '1,TV 32",40"\n2,radio,500\n',
    "paired across lines": HEADER + '1,TV 32",90\n2,radio,500\n3,TV 40",700\n',
    "header": 'id,size",price\n1,32,90\n2,40,500\n',
    "beside line breaks": HEADER + '1,"a\nb, ""c""",90\n2,TV 32",500\n3,"d\r\ne",700\n',
    "space after a quote": HEADER + '1,"Big" ,90\n2,radio,500\n',
    "mixed line ends": HEADER + "1,a,1\r2,b,2\r\n3,c,3\n4,d,4\r",
    "doubled line ends": "id,name\r\r\n1,a\r\r\n2,b\r\r\n",
    "Ctrl-Z in a cell": HEADER + "1,a\x1ab,1\n2,b,2\n",
    "NUL in a cell": HEADER + '1,a\0b,1\n2,b",2\n',
    "far in": HEADER + FILLER + '1,TV 32",90\n2,TV 40",90\n',
    "line breaks throughout": HEADER + '1,"a\n\n\n\n\n\n\n\n\n\n\nb",2\n' * 120_000,
}


@pytest.mark.parametrize("case", READABLE)
def test_rows_are_those_of_pythons_reader(case, tmp_path):
    assert table(saved(tmp_path, READABLE[case])) == by_python(READABLE[case])


def test_a_long_cell_is_read_beside_an_inch_mark(tmp_path):
    long = "a" * 200_000
    assert table(saved(tmp_path, f'a,b\n1,"{long}"\n2,32"\n'))[1:] == [["1", long], ["2", '32"']]


def test_random_files_give_the_rows_of_pythons_reader(tmp_path):
    chance = random.Random(1)
    cells = ["a", "", 'b"', 'c""', 'd"e"', '"f,g"', '"h\ni"', '"j""k"', '"l\rm"', '""', ' "n', "é"]
    for _ in range(100):
        some, ends = chance.sample(cells, 3), chance.sample(["\n", "\r\n", "\r", "\n\n"], 2)
        rows = [f"{n},{chance.choice(some)},{chance.choice(some)}{chance.choice(ends)}" for n in range(5)]
        text = HEADER + "".join(rows)
        assert table(saved(tmp_path, text, "a.csv")) == by_python(text), text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + '1,"TV,90\n2,radio,500\n', "line 2 and does not close"),
        (HEADER + '1,a,1\n2,b,"500\n', "line 3 and does not close"),
        (HEADER + '1,"TV,90\n2,"radio",500\n3,c,3\n', "line 2 and does not close"),
        (HEADER + '1,"TV,"90"\n', "line 2 and does not close"),
        ('id,"name,price\n1,a,1\n', "line 1 and does not close"),
        ('"id,name,price\n1,a,1\n', "line 1 and does not close"),
        (HEADER + FILLER + '1,"TV,90\n' + FILLER, "line 250,002 and does not close"),
        (HEADER + FILLER + "1,a,b,90\n", "line 250,002 has 4 cells"),
        (HEADER + '1,"a\nb",1\n2,TV 32",2\n3,c,d,3\n', "line 5 has 4 cells"),
        (HEADER + "1,a,1\n2,b,2\n3,c,d,\n", "line 4 has 4 cells"),
        ("id,name\n1,Smith,John\n2,Doe,Jane\n", "line 2 has 3 cells"),
        ("id,name\n1,Smith,John\n", "line 2 has 3 cells"),
        ("name,city\nSmith,John,Rome\nDoe,Jane,Oslo\n", "line 2 has 3 cells"),
        ("Orders\n\nid,name\n1,a,b\n2,c,d\n3,e,f\n", "line 4 has 3 cells"),
        ("id,name\n1,a\nx,y,z\n2,3,4\n5,6,7\n", "line 3 has 3 cells"),
    ],
    ids=range(15),
)
def test_a_row_that_cannot_be_read_is_named(text, message, tmp_path):
    with pytest.raises(LineageError, match=rf"a\.csv cannot be read.*{message}"):
        expect(saved(tmp_path, text)).row_count(min=0).evaluate()


def test_the_bad_one_of_several_files_is_named(tmp_path):
    saved(tmp_path, HEADER + "1,a,1\n")
    saved(tmp_path, HEADER + "1,a,1\n2,b,2\n3,c,c,3\n", "b.csv")
    with pytest.raises(LineageError, match=r"In b\.csv: The row at line 4"):
        table(tmp_path)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,b\n1,2\n\x1a", [["a", "b"], ["1", "2"]]),
        ("a,b\n1,2\n\x1a3,4\x1a", [["a", "b"], ["1", "2"], ["3", "4"]]),
        (",a\n0,5\n1,6\n", [["column_1", "a"], ["0", "5"], ["1", "6"]]),
        (",name\nx,ann\ny,bob\n", [["column_1", "name"], ["x", "ann"], ["y", "bob"]]),
        ("id,,\n1,,\n2,a,b\n", [["id", "column_2", "column_3"], ["1", "", ""], ["2", "a", "b"]]),
        ("a,b,,\n1,2,,\n3,4,5,\n", [["a", "b", "column_3"], ["1", "2", ""], ["3", "4", "5"]]),
        ("```csv\na,b\n1,2\n```\n", [["a", "b"], ["1", "2"]]),
        ("a,b\n1,2,\n3,4,\n", [["a", "b"], ["1", "2"], ["3", "4"]]),
        ("a,b\n1,2\n,,,,\n3,4\n", [["a", "b"], ["1", "2"], ["3", "4"]]),
        ('a, b\n1, "x, y"\n2, z\n', [["a", "b"], ["1", "x, y"], ["2", "z"]]),
        ('TVs of 32"\nname,city\nann,Rome\n', [["name", "city"], ["ann", "Rome"]]),
        ("Orders, 2024\na,b,c\n1,2,3\n", [["a", "b", "c"], ["1", "2", "3"]]),
        ('"a";"b"\n"1";"x,y"\n', [["a", "b"], ["1", "x,y"]]),
    ],
    ids=range(13),
)
def test_only_titles_and_padding_are_left_out(text, expected, tmp_path):
    assert table(saved(tmp_path, text)) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("filler", ["", FILLER], ids=["small", "large"])
@pytest.mark.parametrize(("name", "separator"), [("a.csv", ","), ("a.txt", "\t")])
def test_each_encoding_gives_the_same_rows(name, separator, filler, encoding, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    text = (HEADER + filler + "1,Café €,5\n").replace(",", separator).replace("\n", "\r\n")
    split = expect(saved(tmp_path, text.encode(encoding), name)).range("id", min=2, severity="drop").split()
    gc.collect()
    assert list(scratch.iterdir()) == []
    assert split.dropped.collect().rows() == [(1, "Café €", 5)]
    assert split.kept.collect().height == filler.count("\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("shift", range(3))
def test_a_large_file_is_not_cut_inside_a_character(shift, encoding, tmp_path):
    text = "name\n" + "a" * shift + ("😀" * 500 + "\n") * 600
    assert table(saved(tmp_path, f"\ufeff{text}".encode(encoding))) == by_python(text)


def test_a_large_file_that_changes_its_encoding_is_refused(tmp_path):
    content = f"{HEADER}1,é,1\n{FILLER}".encode() + "2,é,2\n".encode("cp1252")
    with pytest.raises(LineageError, match="not in one encoding"):
        table(saved(tmp_path, content))


def test_files_of_one_table_may_differ_in_how_they_were_saved(tmp_path):
    saved(tmp_path, "id,name\n1,é", "a.csv")
    saved(tmp_path, "Title\n\nid,name\r\n2,é\r\n".encode("utf-16"), "b.csv")
    saved(tmp_path, 'id,name\n3,é"\n'.encode("cp1252"), "c.csv")
    saved(tmp_path, "name;id\né;4\n", "d.csv")
    assert table(tmp_path)[1:] == [["1", "é"], ["2", "é"], ["3", 'é"'], ["4", "é"]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_large_json_lines_keep_their_text_and_their_digits(encoding, tmp_path):
    usual = {"id": 2, "name": "a" * 1000, "n": 0.5, "in": {"n": [0.5]}, "share": 0.5}
    last = {"id": 1, "name": "é€", "n": 2**53 + 1, "in": {"n": [2**53 + 1]}, "share": 1}
    text = f"{json.dumps(usual)}\n" * 33_000 + json.dumps(last, ensure_ascii=False)
    path = saved(tmp_path, text.encode(encoding), "a.ndjson")
    dropped = expect(path).range("id", min=2, severity="drop").split().dropped
    assert dropped.collect().to_dicts() == [last | {"n": str(2**53 + 1), "in": {"n": [str(2**53 + 1)]}}]


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("name,,\nann,1,x\nbob,2,y\ncy,3,z\n", ["name", "column_2", "column_3"], 3),
        ("orders\nid,name\n1,ann\n", ["id", "name"], 1),
        ("orders,january,\nid,name,city\n1,ann,Rome\n", ["id", "name", "city"], 1),
        ("Orders,,\nid,name,city\n1,ann,Rome\n", ["id", "name", "city"], 1),
        ("Orders,,\nname,city,land\nAnn,Rome,Italy\n", ["name", "city", "land"], 1),
        ("Orders,\n,\nName,City\nAnn,Rome\n", ["Name", "City"], 1),
    ],
    ids=range(6),
)
def test_a_title_is_told_from_a_header_of_one_name(text, names, rows, tmp_path):
    header, *found = table(saved(tmp_path, text))
    assert (header, len(found)) == (names, rows)


@pytest.mark.parametrize(
    ("text", "column", "rows"),
    [
        ("Name,,\nAnn,a,x\nBob,b,y\nCy,c,z\n", "name", 3),
        ("Tags\nred;big\nblue;small\n", "Tags", 2),
        ("tags\nred|big\nblue|small\n", "tags", 2),
        ("Orders,,\nName,City,Land\nAnn,Rome,Italy\n", "City", 1),
        ("orders\nname;city\nann;rome\n", "city", 1),
        ("people\nname,city\nanna,rome\nbert,oslo\n", "city", 2),
        ("people,\nname,city\nanna,rome\n", "city", 1),
        ("people\nname, city\nanna, rome\n", "city", 1),
        ("people,january,\nname,city,land\nanna,rome,italy\n", "city", 1),
        ("name,,\nann,a,x\nbob,b,y\ncy,c,z\n", "name", 3),
        ("tags\na;b\nc;d\ne;f\n", "tags", 3),
        ("name\nSmith, John\nDoe, Jane\n", "name", 2),
    ],
    ids=range(12),
)
def test_the_expected_columns_settle_a_header_in_doubt(text, column, rows, tmp_path):
    path = saved(tmp_path, text)
    assert expect(path).not_null(column).row_count(min=rows, max=rows).evaluate().ok
    volume = {"min_rows": rows, "max_rows": rows}
    contract = load_contract({"name": "t", "schema": [{"name": column}], "volume_bounds": volume})
    assert enforce_contract(contract, path, "warn").ok
    with pytest.raises(LineageError, match="Line 2 could be the header"):
        expect(path).row_count(min=1).evaluate()


@pytest.mark.parametrize("separator", [",", ";", "\t", "|", ", "])
@pytest.mark.parametrize("cell", ['"Weird Al" Yankovic', '"TV 32" black"', '"a" or "b"', '""a""', '"a, b" c'])
def test_a_cell_with_text_after_its_quote_stays_as_it_is_written(cell, separator, tmp_path):
    rows = [["id", "a", "b", "c", "d"], ["1", cell, '"x ""y"""', "", cell]]
    path = saved(tmp_path, "".join(separator.join(row) + "\r\n" for row in rows))
    assert expect(path).row_count(min=1).split().kept.collect().rows() == [(1, cell, 'x "y"', None, cell)]


def test_full_width_digits_are_numbers(tmp_path):
    split = expect(saved(tmp_path, "n,word\n１２．５,１\n3,a\n")).range("n", max=5, severity="drop").split()
    assert (split.kept.collect().height, split.dropped.collect().rows()) == (1, [(12.5, "１")])
