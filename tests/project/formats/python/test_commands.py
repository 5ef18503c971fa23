"""`diff`, `verify`, `check --run` and `pull files` on listed scripts and functions."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.support.documents import extracted, inputs_of
from tests.support.tiers import need_module

RATES = "shop,rate\nnorth,0.5\nsouth,7\n"
CONTRACT = "name: doubled\nschema:\n  twice: {type: float, max: 2}\n"
CHECKED = 'scripts = ["job.py"]\ncontracts = ["c.yaml"]'
DOUBLED = '[datasets.doubled]\nuri = "out.csv"\n'
WRITE = '.select(twice=pl.col("rate") * 2).write_csv("out.csv")'


@pytest.mark.parametrize(
    ("code", "old", "new", "verdict"),
    [
        ('pl.read_csv("data/rates.csv", null_values="@")', "NA", "0", "changes-values"),
        ('pl.read_csv("data/rates.csv", low_memory=@)', "True", "False", "unchanged"),
        ('pl.DataFrame({"rate": [@]})', "0.19", "0.21", "changes-values"),
    ],
)
def test_diff_sees_how_a_source_is_taken_in(cli, clone, code, old, new, verdict):
    sides = [
        clone(code.replace("@", text) + WRITE, folder=side) for side, text in (("old", old), ("new", new))
    ]
    assert json.loads(cli("diff", *sides, "--format", "json").out)["verdict"] == verdict


def test_a_set_of_names_has_one_order(cli, clone, monkeypatch):
    code = """
        wide = pl.read_csv("data/rates.csv").select((pl.col("rate") + n).alias(f"r{n}") for n in range(12))
        wide.select(list(set(wide.columns))).write_csv("out.csv")
    """
    documents = []
    for seed in ("1", "2"):
        monkeypatch.setenv("PYTHONHASHSEED", seed)
        documents.append(extracted(cli, clone(code)))
    assert documents[0] == documents[1]


def test_verify_catches_an_edge_that_a_script_is_said_to_lack(cli, clone):
    code = """
        pl.read_parquet("data/sales.parquet").select("price", "units").write_parquet("mid.tmp")
        os.replace("mid.tmp", "mid.parquet")
        pl.read_parquet("mid.parquet").select(total=pl.col("price") * pl.col("units")).write_csv("out.csv")
    """
    honest = cli("verify", clone(code), "--strict")
    assert (honest.code, "observed 4 of 4 column edges" in honest.out) == (0, True), honest.out
    declared = '[datasets."out.csv".lineage]\ntotal = ["mid.parquet.price"]'
    breaches = json.loads(cli("verify", clone(code, tables=declared), "--format", "json").out)["breaches"]
    assert [(found["column"], found["input"]["column"]) for found in breaches] == [("total", "units")]


def failures(cli, root):
    found = json.loads(cli("check", root, "--run", "--format", "json").out)
    assert found["summary"]["ERROR"] == found["summary"]["NOT_RUN"] == 0, found
    return found["summary"]["FAIL"]


@pytest.mark.parametrize(
    "code",
    [
        'pl.read_csv("data/rates.csv")' + WRITE,
        'if not Path("out.csv").exists(): pl.read_csv("data/rates.csv")' + WRITE,
        """import duckdb; duckdb.sql("COPY (SELECT rate * 2 AS twice FROM 'data/rates.csv') TO 'out.csv'")""",
    ],
)
def test_check_runs_a_script_on_the_real_data(cli, clone, code):
    need_module("duckdb")
    old = "twice\n1\n"
    root = clone(code, CHECKED, {"data/rates.csv": RATES, "c.yaml": CONTRACT, "out.csv": old}, DOUBLED)
    assert (failures(cli, root), (root / "out.csv").read_text()) == (1, old)


@pytest.mark.parametrize("connect", ['sqlite3.connect("shop.db")', 'psycopg.connect("host=db")'])
def test_check_answers_a_query_with_the_real_rows(cli, clone, connect):
    need_module("psycopg"), need_module("duckdb")
    code = f'import psycopg, sqlite3\npl.read_database("SELECT rate FROM rates", {connect}){WRITE}'
    root = clone(code, CHECKED, {"data/rates.csv": RATES, "c.yaml": CONTRACT}, DOUBLED)
    with closing(sqlite3.connect(root / "shop.db")) as database:
        database.executescript("CREATE TABLE rates (rate REAL); INSERT INTO rates VALUES (7)")
    assert failures(cli, root) == 1


def test_pull_follows_a_script_from_one_file_to_the_next(cli, project):
    code = (
        'import polars as pl\npl.read_csv("a.csv").join(pl.read_csv("b.csv"), on="id").write_csv("out.csv")'
    )
    data = {"a.csv": "id,x\n1,2\n", "b.csv": "id,y\n1,3\n"}
    root = project({"job.py": code, **data})
    assert [cli(*command, cwd=root).code for command in (["init"], ["pull", "files"])] == [0, 0]
    for name in data:
        (root / name).unlink()
    assert inputs_of(extracted(cli, root, "--strict"), "out.csv")["y"] == ["b.csv.y"]


def test_a_value_of_the_environment_stays_out_of_an_error(cli, clone, monkeypatch):
    monkeypatch.setenv("SHOP_LOGIN", "zq81-77")
    document = extracted(cli, clone('raise RuntimeError("as " + os.environ["SHOP_LOGIN"])'), code=1)
    assert "RuntimeError: as <env SHOP_LOGIN>." in document["diagnostics"][0]["message"]


def test_pull_finds_the_files_of_a_dated_name(cli, clone):
    code = 'import datetime\npl.read_csv(f"in_{datetime.date.today():%Y%m%d}.csv").write_csv("out.csv")'
    root = clone(code, files={"in_20310506.csv": "id\n1\n"})
    assert "in_<now>.csv: 1 column" in cli("pull", "files", root).out
    assert inputs_of(extracted(cli, root, "--strict"), "out.csv") == {"id": ["in_<now>.csv.id"]}
