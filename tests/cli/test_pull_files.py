"""`lineagekit pull files`."""

import gzip
import io
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import polars as pl
import pytest

from lineagekit.model.io.yaml_files import read_yaml
from lineagekit.types.polars import from_polars_type
from lineagekit.types.text import parse_pulled_type
from tests.support.documents import dataset_of, extracted
from tests.support.tiers import need_module

FILE = "lineagekit.schemas.yaml"
ROWS = pl.DataFrame({"id": [1, 2], "note": ["zq-one", "zq-two"]})
COLUMNS = {"id": "int64", "note": "string"}


def saved(method, frame=ROWS):
    buffer = io.BytesIO()
    getattr(frame, f"write_{method}")(buffer)
    return buffer.getvalue()


def pulled(cli, root, *arguments, code=0):
    outcome = cli("pull", "files", *arguments, cwd=root)
    assert outcome.code == code, outcome.err
    text = (root / FILE).read_text() if (root / FILE).exists() else ""
    assert "zq" not in text + outcome.out + outcome.err
    return (read_yaml(root / FILE) if text else None), outcome


def reading(*paths):
    selects = (f"CREATE TABLE t{n} AS SELECT * FROM read_parquet('{path}');" for n, path in enumerate(paths))
    return {"lineagekit.toml": 'dialect = "duckdb"', "q.sql": "\n".join(selects)}


FORMATS = {
    "a.parquet": saved("parquet"),
    "./a.bin": saved("parquet"),
    "a.arrow": saved("ipc"),
    "./a.arrows": saved("ipc_stream"),
    "a.json": saved("json"),
    "a.jsonl": saved("ndjson"),
    "lines.json": saved("ndjson"),
    "a.ndjson.gz": gzip.compress(saved("ndjson")),
    "a [1].csv": saved("csv"),
    "utf16.csv.gz": gzip.compress(saved("csv").decode().encode("utf-16")),
    "utf16.csv": saved("csv").decode().encode("utf-16"),
    "utf16.ndjson": saved("ndjson").decode().encode("utf-16"),
    "utf16.json": saved("json").decode().encode("utf-16"),
    "a.csv.gz": gzip.compress(saved("csv")),
    "a.tsv": "id\tnote\n1\tzq\n",
    "excel.CSV": "\ufeffOrders of zq\r\n\r\nid;note\r\n1;zq\r\n2;zq, too\r\n",
}


def test_an_empty_column_has_no_type_and_keeps_one_that_is_known(cli, project):
    root = project({"a.csv": "id,note\n1,\n2,\n"})
    assert pulled(cli, root, "a.csv")[0] == {"a.csv": {"id": "int64", "note": None}}
    project({FILE: "a.csv: {id: int64, note: date}"})
    assert pulled(cli, root, "a.csv")[0] == {"a.csv": {"id": "int64", "note": "date"}}


@pytest.mark.parametrize("name", FORMATS)
def test_each_format(cli, project, name):
    schemas, outcome = pulled(cli, project({name: FORMATS[name]}), name)
    assert schemas == {name: COLUMNS}
    assert outcome.out == f"Wrote 1 schema to {FILE}.\n  {name}: 2 columns\n"


def test_a_pull_makes_a_clone_without_data_exact(cli, project):
    need_module("deltalake")
    files = reading("data/a.parquet", "data/days/*.parquet", "events", "data/delta", "data/named.csv")
    files["lineagekit.toml"] += '\n[datasets."raw.named"]\nuri = "data/named.csv"'
    data = ["data/a.parquet", "data/days/1.parquet", "events/n=1/0.parquet", "events/n=2.5/0.parquet"]
    root = project(
        files | dict.fromkeys(data, saved("parquet")) | {"data/named.csv": saved("csv")}, "env=prod"
    )
    ROWS.write_delta(root / "data/delta")
    schemas, _ = pulled(cli, root)
    assert list(schemas) == ["./events", "data/a.parquet", "data/days/*.parquet", "data/delta", "raw.named"]
    shutil.rmtree(root / "data"), shutil.rmtree(root / "events")
    document = extracted(cli, root, "--strict")
    types = [{c["name"]: c["type"] for c in dataset_of(document, f"t{n}")["columns"]} for n in range(5)]
    assert types == [COLUMNS, COLUMNS, COLUMNS | {"n": "float64"}, COLUMNS, COLUMNS]


def test_sources_that_show_only_once_others_are_known(cli, project):
    step = (
        "import lineagekit, polars as pl\n@lineagekit.dataset('out', inputs={'first': 'raw.first'})\n"
        "def out(first):\n    return first.join(pl.scan_csv('second.csv'), on='id')"
    )
    settings = 'polars = ["step.py"]\n[datasets."raw.first"]\nuri = "first.csv"'
    root = project(
        {"lineagekit.toml": settings, "step.py": step, "first.csv": "id\n1", "second.csv": "id\n1"}
    )
    dry = pulled(cli, root, "--dry-run")
    assert dry[0] is None and "second.csv:" in dry[1].out
    assert list(pulled(cli, root)[0]) == ["raw.first", "second.csv"]
    assert (root / FILE).read_text() == dry[1].out


TYPES = [
    *(pl.Int8, pl.UInt8, pl.Int16, pl.UInt64, pl.Int128, pl.Float32, pl.Boolean, pl.Binary, pl.Null),
    *(pl.Date, pl.Time, pl.Duration("ms"), pl.Datetime("ns"), pl.Datetime("us", "America/New_York")),
    *(pl.Decimal(12, 2), pl.Categorical, pl.List(pl.List(pl.Int8)), pl.Array(pl.Float64, (2, 3))),
    pl.Struct({"a b": pl.List(pl.Struct({'é"<,>': pl.Datetime("ms", "UTC")})), "": pl.Int8, "1": pl.String}),
]


@pytest.mark.parametrize("dialect", [None, "postgres", "snowflake", "sqlite"])
def test_each_type_reads_back_as_itself(cli, project, dialect):
    frame = pl.DataFrame(schema={f"no: {n}": dtype for n, dtype in enumerate(TYPES)})
    schemas, _ = pulled(cli, project({"a.ipc": saved("ipc", frame)}), "a.ipc")
    read = {name: parse_pulled_type(text, dialect) for name, text in schemas["a.ipc"].items()}
    assert read == {name: from_polars_type(dtype) for name, dtype in frame.schema.items()}


def test_members_and_keys_that_are_data_are_left_out(cli, project):
    enum = pl.Enum(["zq"])
    frame = pl.DataFrame(schema={"e": enum, "deep": pl.Struct({"l": pl.List(enum)})})
    by_user = '[{"id": 1, "visits": {"zq@example.com": 3}}]'
    schemas, _ = pulled(cli, project({"d/a.ipc": saved("ipc", frame), "d/b.json": by_user}), "d")
    assert schemas == {
        "d/a.ipc": {"e": "enum", "deep": "struct<l: list<enum>>"},
        "d/b.json": {"id": "int64", "visits": "struct"},
    }


@pytest.mark.parametrize(
    "text",
    [
        "zq,1\nzr,2\n",
        "zq;1,5\nzr;-20\n",
        "zq,zq,7\nzr,zr,8\n",
        "zq,2024-01-31\n",
        "zq,zq@example.com\nzr,none\n",
        "zq,C-104\nzr,C-7\n",
        "zq,open\nzr,shut\nzs,open\n",
        "zq,open,NA\nzr,open,3\n",
        "zq,true\nzr,FALSE\n",
        "zq,1990,2020\nzr,1985,2001\n",
    ],
)
def test_a_first_row_of_data_is_not_taken_for_names(cli, project, text):
    schemas, outcome = pulled(cli, project({"a.csv": text}), "a.csv")
    polars = pl.read_csv(text.encode(), has_header=False, separator=";" if ";" in text else ",")
    assert list(schemas["a.csv"]) == polars.columns
    assert "a.csv: Its first row looks like data" in outcome.err


@pytest.mark.parametrize(
    "text",
    [
        "land,2019,2020\nzq,5,1999\nzr,6,7\n",
        "land,1/22/20\nzq,5\n",
        "q1,q2\n",
        "type,n\ntype,1\nzq,2\n",
        "a,b\nzq,1\na,b\nzr,2\n",
    ],
)
def test_a_header_with_numbers_is_one(cli, project, text):
    assert ",".join(pulled(cli, project({"a.csv": text}), "a.csv")[0]["a.csv"]) == text.partition("\n")[0]


BAD = {
    "cut.parquet": (saved("parquet")[:40], "not valid Parquet"),
    "cut.csv.gz": (gzip.compress(saved("csv"))[:20], "not valid CSV"),
    "plain.csv.gz": (saved("csv"), "not valid CSV"),
    "empty.csv": ("", "It is empty"),
    "binary.csv": (b"a\0zq\n", "not text in UTF-8"),
    "wide.csv": ("a,b\n1,2\n3,4\n5,zq,zq\n", "line 4 has 3 cells"),
    "quote.csv": ('a,b\n1,2\n3,4\n5,"zq\n', "line 4 and does not close"),
    "cut.json": ('[{"a": "zq', "not valid JSON"),
    "numbers.json": ("[1, 2]", "not valid JSON"),
    "none.json": ("[]", "no columns"),
    "keyed.json": ('{"zq@example.com": 1}', "keys look like data"),
    "merge.csv": ("<<,b\n1,2\n", "`<<`"),
    "book.xlsx": ("PK zq", "not Parquet, CSV"),
}


def test_one_bad_file_does_not_hide_the_others(cli, project):
    need_module("deltalake")
    files = {name: content for name, (content, _) in BAD.items()} | {"delta/_delta_log/0.json": "zq"}
    root = project(files | {"good.csv": saved("csv")})
    schemas, outcome = pulled(cli, root, *BAD, "delta", "gone.csv", "good.csv", code=1)
    assert schemas == {"good.csv": COLUMNS}
    causes = {name: cause for name, (_, cause) in BAD.items()} | {
        "delta": "Delta",
        "gone.csv": "no data file",
    }
    said = dict(line.removeprefix("not pulled: ").split(": ", 1) for line in outcome.err.splitlines())
    assert [name for name, cause in causes.items() if cause not in said[name]] == []


def test_files_as_people_save_them_give_their_columns(cli, project):
    files = {
        "latin.csv": "größe\nzqé\n".encode("cp1252"),
        "latin.ndjson": '{"größe": "zqé"}\n'.encode("cp1252"),
        "inch.csv": 'name,price\nTV 32",90\nradio,0.5\n',
        "bare.csv": '1,TV 32",90\n2,radio,0.5\n'.encode("utf-16"),
    }
    schemas, _ = pulled(cli, project(files), *files)
    assert schemas.pop("latin.csv") == schemas.pop("latin.ndjson") == {"größe": "string"}
    assert schemas["inch.csv"] == {"name": "string", "price": "float64"}
    assert list(schemas["bare.csv"].values()) == ["int64", "string", "float64"]


def test_an_ambiguous_column_is_text_and_a_note_says_why(cli, project):
    schemas, outcome = pulled(cli, project({"a.csv": "id,day\n1,01/02/2024\n"}), "a.csv")
    assert schemas == {"a.csv": {"id": "int64", "day": "string"}}
    assert "`day` is stored as text: the value like `99/99/9999` at line 2 could be read day" in outcome.err


@pytest.mark.parametrize(
    ("rows", "type_", "note"),
    [
        ("1,zq\n2,zq\n", "int64", ""),
        ("１２,zq\n2,zq\n", "int64", ""),
        ("1.5,zq\n2.0,zq\n", "float64", ""),
        ("1.55E+01,zq\n2.0,zq\n", "float64", ""),
        ("45664,zq\n7,zq\n", "int64", ""),
        ("5 kg,zq\nzq,zq\nzq,zq\n", "string", ""),
        ("1,zq\n\n2,zq\nTotal,\n", "int64", "`Total` at line 5 is a unit or the label of a total"),
        ("kg,\n1,zq\n2,zq\n", "int64", "`kg` at line 2 is a unit or the label of a total"),
        ("7,zq\n12.0,zq\n", "float64", "`99.0` at line 3 is a whole number"),
        ("1.45E+03,zq\n", "float64", "`9.99E+99` at line 2 is a whole number"),
        ("$1450,zq\n$380,zq\n", "string", "`$9999` at line 2 is a number with a unit"),
        ("3,zq\n12 kg,zq\n", "string", "`99 kg` at line 3 is a number with a unit"),
        ("45664,zq\n45665,zq\n", "int64", "at line 2 could be a spreadsheet's number for a date"),
        ("45664.375,zq\n45665,zq\n", "float64", "at line 2 could be a spreadsheet's number for a date"),
        ("20250107,zq\n", "int64", "at line 2 could be a date"),
        ("07/01/25,zq\n", "string", "at line 2 could be a date whose year has two digits"),
        ('1,"zq\nzq"\n#DIV/0!,zq\n', "string", "`#DIV/0!` at line 4 is not a valid integer"),
        ("1,zq\n2,zq\nzq 3,zq\n", "string", "`xx 9` at line 4 is not a valid integer"),
    ],
)
def test_a_column_has_the_type_that_is_meant_or_a_note(cli, project, rows, type_, note):
    schemas, outcome = pulled(cli, project({"a.csv": f"n,word\n{rows}"}), "a.csv")
    assert schemas == {"a.csv": {"n": type_, "word": "string"}}
    assert note in outcome.err if note else outcome.err == ""


def test_a_note_names_the_one_of_several_files(cli, project):
    root = project({"d/a.csv": "n\n1\n2\n", "d/b.csv": "n\n3\nzq\n"})
    assert "at line 3 of b.csv is not a valid integer" in pulled(cli, root, "d/*.csv")[1].err


@pytest.mark.parametrize("named", [[], ["a.csv"]])
def test_a_contract_settles_the_types_as_it_does_for_check(cli, project, named):
    contract = "name: a\nschema: {id: integer, small: int8, day: date, code: string, price: float}"
    settings = 'contracts = "a.yaml"\n[datasets.a]\nuri = "a.csv"'
    rows = "ID,small,day,code,price\n1.0,2,20250107,7,3\n"
    root = project({"lineagekit.toml": settings, "a.yaml": contract, "a.csv": rows})
    schemas, outcome = pulled(cli, root, *named)
    assert schemas == {
        "a": {"ID": "int64", "small": "i8", "day": "date", "code": "string", "price": "float64"}
    }
    assert outcome.err == ""
    assert cli("check", root).code == 0


def test_a_key_in_two_spellings_gets_a_note(cli, project):
    outcome = pulled(cli, project({"a.ndjson": '{"ID": 1}\n{"Id": 2}\n'}), "a.ndjson")[1]
    assert "some records spell the key `ID` and others `Id`" in outcome.err


def test_a_compressed_file_is_read_to_its_end(cli, project):
    lines = (b'{"text": "' + b"a" * 1000 + b'"}\n') * 70_000 + b'{"late": 1}\n'
    schemas, _ = pulled(cli, project({"a.ndjson.gz": gzip.compress(lines, 1)}), "a.ndjson.gz")
    assert schemas == {"a.ndjson.gz": {"text": "string", "late": "int64"}}


def test_a_folder_is_split_into_its_datasets_and_named_from_the_project(cli, project):
    parquet = ["hive/n=1/a.parquet", "parts/part-0.parquet", "named/a.parquet", "more/a.parquet"]
    files = {f"data/{name}": saved("parquet") for name in parquet} | {
        "data/README.md": "",
        "data/a.csv": "a\n1",
    }
    root = project(files | {"lineagekit.toml": '[datasets."raw.named"]\nuri = "./data/named/"'})
    assert cli("pull", "files", "../data", cwd=root / "data").code == 0
    keys = ["data/a.csv", "data/hive", "data/more/a.parquet", "data/parts", "raw.named"]
    assert list(read_yaml(root / FILE)) == keys


def test_what_the_file_holds_is_kept(cli, project):
    held = "z.other: [a]\ngone.parquet: {x: date}\na.parquet: {old: int32}\n"
    root = project(reading("a.parquet", "gone.parquet") | {"a.parquet": saved("parquet"), FILE: held})
    schemas, _ = pulled(cli, root, code=1)
    assert list(schemas.items()) == [
        ("a.parquet", COLUMNS),
        ("gone.parquet", {"x": "date"}),
        ("z.other", ["a"]),
    ]
    first = (root / FILE).read_bytes()
    assert cli("pull", "files", root).code == 1
    assert (root / FILE).read_bytes() == first


def test_comments_are_kept(cli, project):
    held = '# From sales.\nz.other: ["a #1"]\na.csv:  # Daily.\n  # The key.\n  id: int8  # Grows.\n'
    held += "  old: date  # Soon gone.\n# End.\n"
    root = project({"a.csv": "id\n1\n", FILE: held})
    assert pulled(cli, root, "a.csv")[0] == {"a.csv": {"id": "int64"}, "z.other": ["a #1"]}
    first = (root / FILE).read_text()
    assert first.splitlines()[1:] == [
        *("# Soon gone.", "a.csv:  # Daily.", "  # The key.", "  id: int64  # Grows."),
        *("# From sales.", "z.other:", "- 'a #1'", "# End."),
    ]
    pulled(cli, root, "a.csv")
    assert (root / FILE).read_text() == first


def test_another_kind_of_file_is_not_overwritten(cli, project):
    root = project({"a.csv": saved("csv")})
    assert cli("pull", "files", "a.csv", "--out", "a.csv", cwd=root).code == 2
    assert (root / "a.csv").read_bytes() == saved("csv")


class Ranges(BaseHTTPRequestHandler):
    def do_GET(self):
        content = saved("parquet")
        first, _, last = self.headers.get("Range", "0-").removeprefix("bytes=").partition("-")
        part = content[int(first) : int(last or len(content)) + 1] if first else content[-int(last) :]
        start = int(first) if first else len(content) - len(part)
        self.send_response(206 if "Range" in self.headers else 200)
        self.send_header("Content-Range", f"bytes {start}-{start + len(part) - 1}/{len(content)}")
        self.send_header("Content-Length", len(part))
        self.end_headers()
        self.wfile.write(part if self.command == "GET" else b"")

    do_HEAD = do_GET


def test_a_file_at_a_url(cli, project):
    with ThreadingHTTPServer(("127.0.0.1", 0), Ranges) as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        root = project(reading(f"{url}/a.parquet", f"{url}/b.csv"))
        outcome = cli("pull", "files", root)
        server.shutdown()
    assert "b.csv: From a URL, only Parquet and IPC" in outcome.err
    assert [column["name"] for column in dataset_of(extracted(cli, root), "t0")["columns"]] == ["id", "note"]
