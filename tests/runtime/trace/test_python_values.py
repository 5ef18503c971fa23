"""What a tracer tells the code that runs steps: of paths, of returned frames and of inline tables."""

import linecache
import runpy
from pathlib import Path

import polars as pl
import pytest

import lineagekit
from lineagekit.runtime.trace.session import new_tracer, tracing
from tests.runtime.trace.cases import answer_of

pytestmark = pytest.mark.usefixtures("tables")

HEAD = """
import datetime as dt, os, uuid
from pathlib import Path
import polars as pl
from polars import col
t, u = pl.read_parquet("t"), pl.read_parquet("u")
today, folder = dt.date.today(), Path("out")
"""


def run(code):
    """The tracer of `code`, and the globals that it leaves."""
    path = Path("job.py").absolute()
    path.write_text(HEAD + code, encoding="utf-8")
    tracer = new_tracer(str(path))
    with tracing(tracer, {}):
        return tracer, runpy.run_path(str(path))


PATHS = {
    't.write_csv(f"out/sales_{today}.csv")': "out/sales_<now>.csv",
    't.write_csv(folder / f"{today:%Y}" / "sales.csv")': "out/<now>/sales.csv",
    't.write_csv(os.path.join("./out", "sales_%s.csv" % today.strftime("%m")))': "out/sales_<now>.csv",
    't.write_csv(file="out/{}.csv".format(uuid.uuid4().hex))': "out/<random>.csv",
    'for (shop,), part in t.group_by("s"):\n    part.write_csv(f"out/{shop}.csv")': "out/<data>.csv",
    'def save(name):\n    t.write_csv((folder / name).with_suffix(".csv"))\n'
    'save(f"t_{len(t)}")': "out/t_<data>.csv",
    'with open(folder / f"t_{today}.csv", "w") as file:\n    t.write_csv(file)': "out/t_<now>.csv",
    't.write_csv(Path(os.getenv("OUT", "elsewhere")) / "t.csv")': "<env OUT>/t.csv",
    't.write_csv(Path(os.getenv("ABSENT", "out")) / "t.csv")': "out/t.csv",
    't.write_csv(os.getenv("ABSENT") or f"out/{today}.csv")': "out/<now>.csv",
    't.write_csv(f"out/{t.columns[0]}_{today}.csv", separator=os.getenv("ABSENT", ";"))': "out/k_<now>.csv",
    't.write_csv("out/a.csv" if t["a"].max() > 5 else "out/b.csv")': "out/a.csv",
    "import duckdb\nduckdb.sql(f\"COPY (SELECT a FROM t) TO 'out/t_{today}.csv'\")": "out/t_<now>.csv",
    'print(today)\nt.write_csv(folder.joinpath("t.csv"))': "out/t.csv",
}


@pytest.mark.parametrize(("code", "expected"), PATHS.items(), ids=PATHS)
def test_the_parts_of_a_path_that_vary_are_hidden(code, expected, monkeypatch):
    monkeypatch.setenv("OUT", "out")
    Path("out").mkdir()
    tracer, _ = run(f'(folder / f"{{today:%Y}}").mkdir()\n{code}')
    assert {name for step in tracer.builder.finish().steps for name in step.writes} == {expected}


@pytest.mark.parametrize(
    ("body", "confidences", "rows"),
    [
        ('print(u.height)\n    return t.select("a")', set(), set()),
        (
            'if u.filter(col("c") > 6).is_empty():\n        return None\n    return t.select("a")',
            set(),
            {"c"},
        ),
        (
            'if u["c"].max() > 99:\n        return t.select(a="k")\n    return t.select("a")',
            {"unknown"},
            {"c"},
        ),
        ('r = t.select("a")\n    if u["c"].max() > 99:\n        r = r * 2\n    return r', {"unknown"}, {"c"}),
    ],
)
def test_the_branches_that_decide_what_a_function_returns(body, confidences, rows):
    tracer, names = run(f"def step():\n    {body}\nr = step()")
    relation = tracer.python_values.controlled(tracer.relation(names["r"]), names["step"])
    assert {doubt.confidence for doubt in relation.columns[0][1].doubts} == confidences
    assert {edge.column for edge in relation.rows.inputs} == rows


def test_a_write_that_the_rows_did_not_reach_is_reported():
    tracer, _ = run(
        'if u["c"].max() > 99:\n    u.write_csv("high.csv")\nif not "a":\n    t.write_csv("t.csv")'
    )
    assert [(found.code, found.line) for found in tracer.python_values.writes_not_reached()] == [
        ("data-branch", 9)
    ]


@pytest.mark.parametrize(
    ("code", "lines"),
    [
        ('import time\nif time.time() < 0:\n    t.write_csv("t.csv")', [10]),
        ('import os\nif os.getenv("ABSENT"):\n    t.write_csv("t.csv")', []),
        ('def save(f): f.write_csv("t.csv")\nif t.height > 99:\n    save(u)\nsave(t)', [10]),
        ('def save(f): f.write_csv("t.csv")\nif t.height > 99:\n    save(u)', [8]),
        ('def a(f): f.write_csv("t.csv")\ndef b(f): a(f)\nif t.height > 99:\n    b(u)\na(t)', [11]),
        ('def show(f): print(f)\nif t.height > 99:\n    show(u)\nt.write_csv("t.csv")', []),
    ],
)
def test_a_write_that_the_clock_or_a_call_passed_over_is_reported(code, lines):
    assert [found.line for found in run(code)[0].python_values.writes_not_reached()] == lines


def test_an_edited_inline_table_has_another_hash():
    code = 'RATE = {}\nvat = pl.LazyFrame({{"k": [1], "vat": [RATE]}})'
    first, again, edited = (run(code.format(rate))[0].intakes for rate in (0.19, "0.190", 0.21))
    assert first == again
    assert list(first) == list(edited)
    assert first != edited


def test_an_inline_table_of_the_clock_and_of_chance_has_one_hash():
    code = 'runs = pl.DataFrame([{"at": dt.datetime.now(), "id": str(uuid.uuid4()), "version": %d}])'
    first, again, edited = (run(code % version)[0].intakes for version in (1, 1, 2))
    assert first == again != edited


@pytest.mark.parametrize("kind", [pl.DataFrame, pl.LazyFrame])
def test_an_inline_table_from_before_the_trace_has_a_hash(kind):
    def intakes(rate):
        vat, tracer = kind({"vat": [rate]}), new_tracer(__file__)
        with tracing(tracer, {}):
            vat.lazy().select("vat").sink_csv("r.csv")
        return tracer.intakes

    assert intakes(0.19) == intakes(0.19) != intakes(0.21)


def test_values_pass_from_cell_to_cell(monkeypatch):
    cells = [
        "import os\nimport polars as pl\n",
        't, u = pl.read_parquet("t"), pl.read_parquet("u")\ntop = u["c"].max()\n',
        'limit = top + 98757\nword = os.getenv("WORD", "pepper")\nrate = 2\n',
        'x, y = pl.col("a") / limit, pl.col("s") + word\n',
        't.select(x=x, y=y, z=pl.col("a") * rate).write_parquet("r")\n',
    ]
    names = {}
    with lineagekit.trace() as trace:
        for number, cell in enumerate(cells):
            name = f"<ipython-input-{number}>"
            monkeypatch.setitem(linecache.cache, name, (len(cell), None, cell.splitlines(True), name))
            exec(compile(cell, name, "exec"), names)
    result = trace.graph().datasets["r"]
    assert answer_of(result) == "x~<t.a u.c> y<t.s> z<t.a> |"
    assert [c.expression for c in result.columns] == [
        'col("a") / <data>',
        'col("s") + <env WORD>',
        'col("a") * 2',
    ]


def test_a_value_that_left_before_the_trace_is_hidden():
    top = pl.read_parquet("u")["c"].max()
    with lineagekit.trace() as trace:
        pl.read_parquet("t").select(x=pl.col("a") / top).write_parquet("r")
    (column,) = trace.graph().datasets["r"].columns
    assert (column.confidence, column.expression) == ("unknown", 'col("a") / <data>')


def test_an_enum_made_from_data_shows_no_members():
    pl.DataFrame({"shop": ["north", "south"]}).write_parquet("shops")
    with lineagekit.trace() as trace:
        shops = pl.read_parquet("shops")
        typed = shops.cast({"shop": pl.Enum(shops["shop"])})
        lists = typed.select(
            "shop", every=pl.col("shop").implode(), same=pl.col("shop") == pl.col("shop").cast(str)
        )
        lists.write_parquet("r")
        pl.read_parquet("r").write_parquet("again")
    assert "north" not in trace.to_json().model_dump_json()


def test_sql_reads_an_arrow_reader():
    reader = pytest.importorskip("pyarrow").table({"a": [1, 2]}).to_reader()
    with lineagekit.trace():
        assert pl.SQLContext(numbers=reader).execute("SELECT a FROM numbers").collect().height == 2
