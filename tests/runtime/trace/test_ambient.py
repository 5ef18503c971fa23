"""No output holds a value of the environment, the clock, chance or the machine."""

import runpy
import sys
from pathlib import Path

import pytest

import lineagekit

HEAD = """
import argparse, datetime as dt, functools, os, random, socket, tempfile, time, uuid
from dataclasses import dataclass, field
from os import environ, getenv
from pathlib import Path
import numpy as np
import polars as pl
from polars import col
import settings
t = pl.read_parquet("t")
"""
SETTINGS = """
import os
from dataclasses import dataclass, field
from datetime import date
import polars as pl

def required(name):
    return os.environ[name]

@dataclass
class Settings:
    salt: str = field(default_factory=lambda: required("WORD"))
    rate: float = 0.5

class BaseSettings:
    def __init__(self):
        self.number = int(os.environ["NUMBER"])

class Options(BaseSettings):
    number: int = 1

SALT, STARTED = os.getenv("WORD", "plain"), date.today()
CURRENT = Settings(rate=0.25)
CONFIG = {"salt": os.environ.get("WORD"), "rate": 3}
SALTED = (pl.col("s") + SALT).hash()
LOOKUP = pl.LazyFrame({"k": [1]}).with_columns(tag=pl.lit(SALT))
"""
EXPRESSIONS = {
    'col("s") + os.environ["WORD"]': 'col("s") + <env WORD>',
    'col("a") * 2 + int(getenv("NUMBER"))': '(col("a") * 2) + <env NUMBER>',
    'col("s") == environ.get("WORD", "x").upper()': 'col("s") == <env WORD>',
    'col("s").hash(seed=int(getenv("NUMBER")))': 'col("s").hash(seed=<env NUMBER>)',
    'col("s").str.replace("x", getenv("WORD"))': 'col("s").str.replace("x", <env WORD>)',
    'col("s").is_in(getenv("WORD").split("-"))': 'col("s").is_in(<env WORD>)',
    'col("s").fill_null(f"no {getenv(\'WORD\')}")': 'col("s").fill_null(<env WORD>)',
    'col("b").round(int(getenv("NUMBER")))': 'col("b").round(<env NUMBER>)',
    'col("b").rolling_mean(int(getenv("NUMBER")))': 'col("b").rolling_mean(<env NUMBER>)',
    'col("s").replace({"x": getenv("WORD")})': 'col("s").replace(<env WORD>)',
    'pl.coalesce("s", pl.lit("-"), pl.lit(getenv("WORD")))': 'coalesce(col("s"), lit("-"), <env WORD>)',
    'pl.when(col("a") > 2).then(pl.lit(getenv("WORD")))': 'when(col("a") > 2).then(<env WORD>)',
    "pl.sql_expr(f\"a + {getenv('NUMBER')}\")": "sql_expr(<env NUMBER>)",
    'pl.concat_list("a").list.eval(pl.element() * int(getenv("NUMBER"))).list.len()': None,
    'pl.Series([getenv("WORD")] * 4)': "lit(<env WORD>)",
    'col("s").cast(pl.Enum(["x", "y", "z", getenv("WORD")]))': 'col("s").cast(<env WORD>)',
    'int(getenv("NUMBER"))': "lit(<env NUMBER>)",
    'col("a") * (2 if getenv("NUMBER") == "2" else 3)': 'col("a") * <env NUMBER>',
    'col("s") + dict(os.environ)["WORD"]': 'col("s") + <env WORD>',
    'col("s") + settings.SALT': 'col("s") + <env WORD>',
    'col("s") + settings.required("WORD")': 'col("s") + <env WORD>',
    'col("a") * {k: settings.CONFIG[k] for k in ("salt", "rate")}["rate"]': 'col("a") * 3',
    'col("a") * {k: v for k, v in settings.CONFIG.items() if k}["rate"]': 'col("a") * 3',
    'col("s") + {k: v for k, v in settings.CONFIG.items() if k}["salt"]': 'col("s") + <env WORD>',
    'col("a") * (lambda c: {k: c[k] for k in ["rate"] if k in c})(settings.CONFIG)["rate"]': 'col("a") * 3',
    'col("s") + settings.CURRENT.salt': 'col("s") + <env WORD>',
    'col("a") * settings.CURRENT.rate': 'col("a") * 0.25',
    'col("a") * settings.Options().number': 'col("a") * <env NUMBER>',
    'col("s") + settings.CONFIG["salt"]': 'col("s") + <env WORD>',
    'col("a") * settings.CONFIG["rate"]': 'col("a") * 3',
    "settings.SALTED": '(col("s") + <env WORD>).hash(<env WORD>)',
    '(lambda salt=getenv("WORD"): col("s") + salt)()': 'col("s") + <env WORD>',
    'col("s") + eval("os.envi" + "ron")["API_TOKEN"]': 'col("s") + "<env API_TOKEN>"',
    'col(getenv("ABSENT", "a")) * 2': 'col("a") * 2',
    "pl.lit(dt.datetime.now())": "lit(<now>)",
    'col("ts") > dt.datetime.now() - dt.timedelta(days=7)': 'col("ts") > <now>',
    'pl.lit(dt.datetime.now(dt.UTC).strftime("%f"))': "lit(<now>)",
    "pl.lit(settings.STARTED)": "lit(<now>)",
    "time.time_ns()": "lit(<now>)",
    "pl.lit(str(uuid.uuid4()))": "lit(<random>)",
    'col("a").shuffle(seed=random.randrange(10**9))': 'col("a").shuffle(seed=<random>)',
    'col("a") + random.Random(1).randrange(1, 2)': 'col("a") + 1',
    'pl.lit(f"{socket.gethostname()}:{os.getpid()}")': "lit(<machine>)",
    "pl.lit(tempfile.mktemp())": "lit(<temporary>)",
    'pl.lit(str(Path(__file__).resolve().parent / "data" / "in.csv"))': 'lit("data/in.csv")',
    'pl.lit(str(Path(__file__).resolve().parent.parent / "shared"))': 'lit("../shared")',
    "pl.lit(os.path.dirname(os.path.dirname(os.getcwd())))": 'lit("../..")',
    'pl.lit(f"{Path(__file__).parent.name}_x")': 'lit("<project>_x")',
    'pl.lit("one" + Path(__file__).name)': 'lit("onejob.py")',
    "pl.lit(str(Path.cwd()))": 'lit(".")',
    'pl.lit(os.path.expanduser("~/notes"))': 'lit("~/notes")',
}
STATEMENTS = [
    'r = t.head(int(getenv("NUMBER")))',
    'r = t.select("s", "a").fill_null(getenv("WORD"))',
    'r = t.lazy().filter(s=getenv("WORD")).top_k(int(getenv("NUMBER")), by="a")',
    'r = t.group_by_dynamic("ts", every=getenv("NUMBER") + "d").agg(col("a").sum())',
    'r = (t["a"] * int(getenv("NUMBER"))).to_frame()',
    'r = t["s"].str.replace("x", getenv("WORD")).to_frame()',
    "r = pl.sql(f\"SELECT a * {getenv('NUMBER')} AS x, b + 70 AS y FROM t WHERE s <> '{getenv('WORD')}'\")",
    'r = t.join(pl.DataFrame({"tag": [getenv("WORD")], "at": [time.time()]}), how="cross")',
    'r = pl.DataFrame({"a": t["a"], "tag": getenv("WORD")})',
    'r = t.lazy().join(settings.LOOKUP, on="k")',
    'r = pl.date_range(dt.date(2020, 1, int(getenv("NUMBER"))), dt.date(2020, 2, 1), eager=True).to_frame()',
    'parser = argparse.ArgumentParser()\nparser.add_argument("--word", default=getenv("WORD"))\n'
    'r = t.select(x=col("s") + parser.parse_args([]).word)',
]


@pytest.fixture
def traced(tables, monkeypatch):
    """Traces `code` in a folder of its own. The settings are imported before the trace begins."""

    def trace(code, folder, **environment):
        root = tables / folder
        root.mkdir()
        (root / "t").write_bytes((tables / "t").read_bytes())
        (root / "settings.py").write_text(SETTINGS, encoding="utf-8")
        (root / "job.py").write_text(f'{HEAD}{code}\nr.lazy().sink_parquet("r")\n', encoding="utf-8")
        with monkeypatch.context() as patch:
            patch.chdir(root)
            patch.syspath_prepend(root)
            for name, value in {"HOME": f"/home/{folder}", "WORD": "pepper", **environment}.items():
                patch.setenv(name, value)
            __import__("settings")
            with lineagekit.trace() as found:
                runpy.run_path(str(root / "job.py"))
            del sys.modules["settings"]
        return found

    return trace


def on_two_machines(traced, code):
    first = traced(code, "one", WORD="pepper", NUMBER="2", API_TOKEN="hunter2hunter2")
    second = traced(code, "two", WORD="sea-salt", NUMBER="3", API_TOKEN="swordfish99")
    assert first.to_json() == second.to_json()
    assert first.graph().datasets["r"].is_exact
    return first.graph().datasets["r"]


@pytest.mark.parametrize(("code", "text"), EXPRESSIONS.items(), ids=EXPRESSIONS)
def test_an_expression_shows_a_label(traced, code, text):
    (column,) = on_two_machines(traced, f"r = t.select(x={code})").columns
    assert column.expression == text if text else "<env NUMBER>" in column.expression


@pytest.mark.parametrize("code", STATEMENTS)
def test_a_call_on_frames_is_the_same_on_two_machines(traced, code):
    on_two_machines(traced, code)


def test_sql_keeps_the_literals_that_it_spells_out(traced):
    columns = on_two_machines(
        traced, "r = t.sql(f'SELECT a * {getenv(\"NUMBER\")}, b + 70 FROM self')"
    ).columns
    assert [column.expression for column in columns] == ['col("a") * <env NUMBER>', 'col("b") + 70.0']


def test_a_default_shows_as_the_variable_does(traced):
    code = 'r = t.select(x=col("s") + getenv("OTHER", "plain"))'
    unset, set_ = traced(code, "one", WORD="a"), traced(code, "two", WORD="a", OTHER="pepper")
    assert unset.to_json() == set_.to_json()


@pytest.mark.parametrize(
    "code",
    [
        'r = t.select(x=col("ts") > dt.datetime.now() - dt.timedelta(days=EDITED))',
        'r = t.select(x=col("a").clip(EDITED, int(getenv("WORD"))))',
        'r = t.select(x=(col("a") * EDITED).hash(seed=int(getenv("WORD"))))',
        'r = t.select(x=col("a") * EDITED).fill_null(int(getenv("WORD")))',
    ],
)
def test_an_edit_beside_a_hidden_value_is_a_change(traced, code):
    old, new = (traced(code.replace("EDITED", days), days, WORD="50") for days in ("7", "30"))
    assert (
        old.to_json().datasets[0].columns[0].fingerprint != new.to_json().datasets[0].columns[0].fingerprint
    )


def test_a_path_that_the_code_spells_out_stays(traced):
    found = traced(f'r = t.select(x=pl.lit("{Path.cwd()}/one/in.csv"))', "one", WORD="a")
    assert found.graph().datasets["r"].columns[0].expression == f'lit("{Path.cwd()}/one/in.csv")'


@pytest.mark.parametrize("made", ["pl.select({})", "{}.to_frame()"])
def test_only_the_clocks_argument_of_a_range_is_hidden(traced, made):
    eager = ", eager=True" * ("to_frame" in made)
    days = f'pl.date_range(dt.date(2010, 1, 1), dt.date.today(), "1d"{eager})'
    (column,) = on_two_machines(traced, f"r = {made.format(days)}").columns
    assert column.expression.startswith('date_range(date(2010, 1, 1), <now>, "1d"')


def test_a_random_folder_between_two_settings_is_hidden(traced):
    code = """
r, places = t, {"root": "OUT".lower(), "stem": "ROWS".lower()}
folder = Path(places["root"]).joinpath(str(uuid.uuid4()), places["stem"])
folder.mkdir(parents=True)
t.write_csv(folder / "t.csv")
"""
    assert "out/<random>/rows/t.csv" in traced(code, "one").graph().datasets


def handed_on(times):
    return "v = 417\n" + "v = v + 1\n" * times


def test_a_value_from_too_far_away_is_hidden_and_not_exact(traced, monkeypatch):
    monkeypatch.setattr("lineagekit.frames.tracing.dataflow.memory.MOST_STEPS", 10_000)
    found = traced(handed_on(4000) + 'r = t.select("a", x=col("a") * v)', "one")
    near, far = found.graph().datasets["r"].columns
    assert (near.confidence, far.confidence, far.expression) == ("exact", "unknown", 'col("a") * <data>')
    assert [problem.code for problem in found.graph().diagnostics] == ["untraced-call"]


def test_a_method_of_the_users_is_not_taken_for_that_of_its_base_class(traced):
    code = """
import abc
class Store(abc.ABC):
    rate = 3
    def write(self, what):
        print(what)
store = Store()
store.write(time.time())
r = t.select(x=col("a") * store.rate)
"""
    assert on_two_machines(traced, code).columns[0].expression == 'col("a") * 3'


def test_the_name_of_the_checkout_stays_out_of_a_path(traced):
    code = 'r = t\nROOT = Path(__file__).parent\nt.write_csv(ROOT / f"{ROOT.name}_x.csv")'
    assert set(traced(code, "shop").graph().datasets) == {"t", "r", "<project>_x.csv"}


def confidences(dataset):
    return [column.confidence for column in dataset.columns], dataset.row_confidence


@pytest.mark.parametrize(
    ("code", "column", "rows"),
    [
        (
            'r = t.select("a")\nif dt.date.today().year < 2000:\n    r = t.select(a="k")',
            "inferred",
            "inferred",
        ),
        ('r = t.select("a") if random.random() < 2 else t.select("k")', "inferred", "inferred"),
        ('r = random.choice([t.select("a"), t.select("k")])', "inferred", "inferred"),
        ('r = [t.select("a"), t.select("k")][time.time() < 0]', "inferred", "inferred"),
        ('r = t.select(x=col("a") + 1 if time.time() else col("k") + 1)', "inferred", "exact"),
        ('name = "a" if time.time() else "k"\nr = t.select(x=col(name))', "inferred", "exact"),
        ('name = "a" if time.time() else "k"\nr = t.select(name)', "inferred", "inferred"),
        ('r = t.select("a") if getenv("WORD") else t.select("k")', "exact", "exact"),
        ('r = t.select("a") if random.Random(1).random() else t.select("k")', "exact", "exact"),
        ('r = t.select("a")\nif time.time() < 0:\n    print("slow")', "exact", "exact"),
    ],
)
def test_a_branch_on_the_clock_or_on_chance_is_inferred(traced, code, column, rows):
    assert confidences(traced(code, "one").graph().datasets["r"]) == ([column], rows)


def test_a_write_that_the_clock_lets_by_has_inferred_rows(traced):
    found = traced('r = t.select("a")\nif time.time():\n    r.write_csv("some.csv")', "one")
    assert confidences(found.graph().datasets["some.csv"]) == (["exact"], "inferred")


@pytest.mark.parametrize(
    ("size", "confidence"),
    [
        ("t.estimated_size()", "inferred"),
        ("t.n_chunks()", "inferred"),
        ('t["s"].estimated_size()', "inferred"),
        ('pq.ParquetFile("t").metadata.num_rows', "unknown"),
        ('pq.read_metadata("t").num_rows', "unknown"),
        ('len(pl.read_parquet_metadata("t"))', "unknown"),
        ('Path("t").stat().st_size', "unknown"),
        ('os.stat("t").st_size', "unknown"),
        ('os.path.getsize("t")', "unknown"),
    ],
)
def test_a_size_is_data(traced, size, confidence):
    found = traced(f'import pyarrow.parquet as pq\nr = t.select(x=col("a") * {size})', "one")
    (column,) = found.graph().datasets["r"].columns
    assert (column.expression, column.confidence) == ('col("a") * <data>', confidence)


@pytest.mark.parametrize(
    "loop",
    [
        "for n, part in enumerate(t.iter_slices(3)):",
        "for n, part in enumerate(t.lazy().collect_batches(chunk_size=3)):",
        "n = 0\nfor part in t.iter_slices(3):\n    n += 1",
    ],
)
def test_the_number_of_a_slice_is_data_in_a_path(traced, loop):
    found = traced(f'r = t\n{loop}\n    part.write_csv(f"chunk_{{n}}.csv")', "one")
    assert set(found.graph().datasets) == {"t", "r", "chunk_<data>.csv"}
