"""Each kind of Polars source has the same lineage in a build, which reads no data, as in a trace."""

import json
import sqlite3
from contextlib import closing

import polars as pl
import pytest

from tests.support.documents import dataset_of, extracted, inputs_of, spelt
from tests.support.tiers import need_module

ROWS = pl.DataFrame({"shop": ["a", "b"], "price": [1.5, 2.5], "units": [3, 4]})
SETTINGS = """
scripts = ["job.py"]

[datasets.sales]
{location}
columns = {{ shop = "TEXT", price = "DOUBLE", units = "BIGINT" }}
"""
JOB = """
import sqlite3
import polars as pl
from polars import read_parquet, scan_csv

sales = ({read}).lazy().filter(pl.col("shop") != "z")
sales.select("units", total=pl.col("price") * pl.col("units")).collect().write_csv("out.csv")
"""


def write_partitions(rows, path):
    rows.write_parquet(path, partition_by="shop")


def write_delta(rows, path):
    need_module("deltalake")
    rows.write_delta(path)


def write_sqlite(rows, path):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE sales (shop TEXT, price REAL, units INTEGER)")
        database.executemany("INSERT INTO sales VALUES (?, ?, ?)", rows.rows())


WRITERS = {
    "in.parquet": pl.DataFrame.write_parquet,
    "in.csv": pl.DataFrame.write_csv,
    "in.arrow": pl.DataFrame.write_ipc,
    "in.arrows": pl.DataFrame.write_ipc_stream,
    "in.ndjson": pl.DataFrame.write_ndjson,
    "in.json": pl.DataFrame.write_json,
    "in.avro": pl.DataFrame.write_avro,
    "hive": write_partitions,
    "lake": write_delta,
    "shop.db": write_sqlite,
}
READS = [
    ("in.parquet", 'pl.scan_parquet("in.parquet")'),
    ("in.parquet", 'pl.read_parquet("in.parquet")'),
    ("in.parquet", 'read_parquet(["in.parquet"])'),
    ("in.csv", 'pl.scan_csv("in.csv")'),
    ("in.csv", 'pl.read_csv(open("in.csv", "rb"))'),
    ("in.csv", 'scan_csv("in.csv")'),
    ("in.arrow", 'pl.scan_ipc("in.arrow")'),
    ("in.arrow", 'pl.read_ipc("in.arrow")'),
    ("in.arrows", 'pl.read_ipc_stream("in.arrows")'),
    ("in.ndjson", 'pl.scan_ndjson("in.ndjson")'),
    ("in.ndjson", 'pl.read_ndjson("in.ndjson")'),
    ("in.json", 'pl.read_json("in.json")'),
    ("in.avro", 'pl.read_avro("in.avro")'),
    ("hive", 'pl.scan_parquet("hive")'),
    ("lake", 'pl.scan_delta("lake")'),
    ("lake", 'pl.read_delta("lake")'),
    ("shop.db", 'pl.read_database("SELECT * FROM sales", sqlite3.connect("shop.db"))'),
]


@pytest.mark.parametrize(("file", "read"), READS, ids=[read for _, read in READS])
def test_a_build_and_a_trace_agree(cli, project, monkeypatch, file, read):
    location = "" if file == "shop.db" else f'uri = "{file}"'
    root = project({"lineagekit.toml": SETTINGS.format(location=location), "job.py": JOB.format(read=read)})
    monkeypatch.chdir(root)
    built = extracted(cli, "--strict")
    assert inputs_of(built, "out.csv") == {"units": ["sales.units"], "total": ["sales.price", "sales.units"]}
    assert spelt(dataset_of(built, "out.csv")["row_inputs"]) == ["sales.shop"]

    WRITERS[file](ROWS, file)
    outcome = cli("trace", "--format", "json", "job.py")
    assert outcome.code == 0, outcome.err
    # A trace reads no settings, so it calls a file by its path.
    traced = json.loads(outcome.out.replace(f'"dataset":"{file}"', '"dataset":"sales"'))
    assert lineage_of(traced) == lineage_of(built)


def lineage_of(document):
    dataset = dataset_of(document, "out.csv")
    keys = ("name", "type", "inputs", "expression", "confidence")
    columns = [{key: column.get(key) for key in keys} for column in dataset["columns"]]
    return columns, dataset["row_inputs"], dataset["row_confidence"]
