import json
from textwrap import indent

import pytest

import lineagekit
from tests.support.dbt_manifests import (
    codes_of,
    dbt_files,
    diff_of,
    lineage_of,
    model,
    node,
    reading,
    seed,
    source,
)
from tests.support.diffs import told
from tests.support.task_results import assert_pickled_results_give_the_same
from tests.support.tiers import need_module

ORDERS = seed("orders", "id,amount,day\n1,2.5,2024-01-01\n2,4.0,2024-01-02\n")
TAXES = model("taxes", "select id, amount / 5 as tax from db.main.orders", ORDERS, alias="vat", version=2)
STAFF = source("staff", {"name": "id", "data_type": "int"}, {"name": "pay", "data_type": "int"})
TWICE = '.select("id", twice=pl.col("amount") * 2)'
EXACT = {"id": ("exact", "orders.id"), "twice": ("exact", "orders.amount")}


def python_model(name, body, *parents, head="import polars as pl", **more):
    code = f"{head}\n\n\ndef model(dbt, session):\n{indent(body, '    ')}\n"
    about = {"language": "python", "raw_code": code} | reading(*parents or [ORDERS]) | more
    return node("model", name, f"models/{name}.py", **about)


def built(project, *models, adapter="duckdb"):
    return lineagekit.from_project(project(dbt_files(ORDERS, TAXES, STAFF, *models, adapter=adapter)))


def row_inputs_of(graph, name):
    rows = graph.datasets[f"db.main.{name}"].row_inputs
    return [f"{row.dataset.rpartition('.')[2]}.{row.column} {row.kind}" for row in rows]


def lineages(project, bodies, *parents, adapter="duckdb"):
    """One build for them all, as each starts a process."""
    models = [python_model(f"m{number}", body, *parents) for number, body in enumerate(bodies)]
    graph = built(project, *models, adapter=adapter)
    return {body: lineage_of(graph, f"m{number}") for number, body in enumerate(bodies)}


def test_lineage_with_its_file_and_lines(project):
    body = """\
dbt.config(materialized="table")
orders = dbt.ref("orders").pl().filter(pl.col("amount") > 0)
taxes = pl.from_pandas(dbt.ref("p", "taxes", v=2).df())
return orders.join(taxes, on="id").select(
    "day",
    gross=pl.col("amount") + pl.col("tax"),
).to_arrow()"""
    totals = python_model("totals", body, ORDERS, TAXES)
    graph = built(project, totals, model("report", "select * from db.main.totals", totals))
    assert lineage_of(graph, "totals") == {
        "day": ("exact", "orders.day"),
        "gross": ("exact", "orders.amount", "vat.tax"),
    }
    assert row_inputs_of(graph, "totals") == ["orders.amount filter", "orders.id join", "vat.id join"]
    gross = graph.datasets["db.main.totals"].column("gross")
    assert (gross.file, gross.line, codes_of(graph)) == ("models/totals.py", 10, [])
    assert list(lineage_of(graph, "report")) == ["day", "gross"]


def test_each_way_into_and_out_of_polars(project):
    bodies = [
        f'return dbt.ref("orders").pl(lazy=True){TWICE}',
        f'return pl.DataFrame(dbt.ref("orders")){TWICE}',
        f'return pl.from_arrow(dbt.ref("orders").arrow()){TWICE}.to_arrow()',
        f'return pl.from_pandas(dbt.ref("orders").df()){TWICE}.to_pandas()',
        f'return session.createDataFrame(pl.from_arrow(dbt.ref("orders").toArrow()){TWICE}.to_pandas())',
        f'df = dbt.ref("orders").pl(){TWICE}\nout = df.to_arrow()\ndf.drop_in_place("id")\nreturn out',
    ]
    assert lineages(project, bodies) == dict.fromkeys(bodies, EXACT)


def test_snowflake_gives_names_in_upper_case(project):
    body = 'df = pl.from_pandas(dbt.ref("orders").to_pandas())\n'
    body += 'return session.create_dataframe(df[["ID"]].to_pandas())'
    assert lineages(project, [body], adapter="snowflake") == {body: {"ID": ("exact", "orders.id")}}


def test_duckdb_before_and_after_polars(project):
    need_module("duckdb"), need_module("pyarrow")
    bodies = [
        f'return dbt.ref("orders").filter("id > 1").pl(){TWICE}',
        f'o = dbt.ref("orders")\ndf = session.sql("from o").pl(){TWICE}\nreturn session.sql("from df")',
    ]
    assert lineages(project, bodies) == dict.fromkeys(bodies, EXACT)


def test_what_pandas_may_have_changed_is_not_exact(project):
    need_module("pandas"), need_module("pyarrow")
    start = 'df = dbt.ref("orders").pl().select("id", "amount")\nother = df.to_pandas()\n'
    bodies = [
        start + "other.fillna(0, inplace=True)\nreturn other",
        start + 'try:\n    other["id"] = 1\nexcept TypeError:\n    pass\nreturn other',
        start + 'other["id"] = other["amount"]\nreturn pl.from_pandas(other)',
        start + 'return df.select("id", score=pl.Series(other.to_numpy().sum(axis=1))).to_pandas()',
    ]
    certainties = [
        {name: told[0] for name, told in found.items()} for found in lineages(project, bodies).values()
    ]
    assert certainties == [
        {"*": "unknown"},
        {"*": "unknown"},
        {"id": "unknown", "amount": "unknown"},
        {"id": "exact", "score": "unknown"},
    ]


def test_both_branches_of_an_incremental_model(project):
    need_module("duckdb"), need_module("pyarrow")
    body = f"""\
df = dbt.ref("orders").pl()
if dbt.is_incremental:
    df = df.join(session.sql(f"select id from {{dbt.this}}").pl(), on="id", how="anti")
return df{TWICE}"""
    folder = project(dbt_files(ORDERS, python_model("log", body, config={"materialized": "incremental"})))
    graph = lineagekit.from_project(folder)
    assert (lineage_of(graph, "log"), row_inputs_of(graph, "log")) == (
        EXACT,
        ["log.id join", "orders.id join"],
    )
    assert_pickled_results_give_the_same(folder)


def test_the_unique_key_of_an_incremental_model(project):
    def keyed(key):
        config = {"materialized": "incremental", "unique_key": key}
        return project(
            dbt_files(ORDERS, python_model("m", 'return dbt.ref("orders").pl()', config=config)), key
        )

    assert row_inputs_of(lineagekit.from_project(keyed("id")), "m") == ["m.id join", "orders.id join"]
    assert diff_of(keyed("id"), keyed("day")).verdict == "changes-values"


def configured(factor, token):
    body = """\
scaled = pl.col("amount") * dbt.config.get("factor")
return dbt.ref("orders").pl().select(scaled=scaled, token=pl.lit(dbt.config.meta_get("tenant")))"""
    config, written = (
        {"factor": factor, "meta": {"tenant": token}},
        {"meta": {"tenant": "{{ env_var('T') }}"}},
    )
    return dbt_files(ORDERS, python_model("m", body, config=config, unrendered_config=written))


def test_the_config_is_logic_but_the_environment_is_not(project):
    old, new = project(configured(2, "zebra"), "old"), project(configured(3, "okapi"))
    assert told(diff_of(old, new)) == ["changes-values logic db.main.m.scaled"]
    assert "zebra" not in lineagekit.from_project(old).to_document().model_dump_json()


def test_a_source_of_which_only_documented_columns_are_known(project):
    start = 'df = dbt.source("hr", "staff").pl()\nreturn df'
    bodies = [
        start + '.select(more=pl.col("pay") + 1)',
        start + '.drop("id")',
        start + '.unique().select("id")',
        start + '.select(name for name in df.columns if name.startswith("p"))',
    ]
    assert list(lineages(project, bodies, STAFF).values()) == [
        {"more": ("exact", "staff.pay")},
        {"pay": ("exact", "staff.pay"), "*": ("inferred", "staff.*")},
        {"id": ("inferred", "staff.id")},
        {"pay": ("inferred", "staff.pay")},
    ]


@pytest.mark.parametrize(
    ("body", "head", "cause"),
    [
        ('return dbt.ref("orders").df()', "import pandas", "lineagekit.toml."),
        ('return dbt.ref("orders").pl().select("price")', "import polars", "at line 5. ColumnNotFoundError"),
        ("return None", "import polars, not_installed", "No module named 'not_installed'"),
        ("os._exit(3)", "import os, polars", "It ended its process"),
        ('dbt.ref("orders").pl().write_csv("copy.csv")', "import polars", "not straight from Polars"),
    ],
)
def test_any_other_model_is_unknown_and_no_error(project, tmp_path, body, head, cause):
    graph = built(project, python_model("m", body, ORDERS, TAXES, head=head))
    assert lineage_of(graph, "m") == {"*": ("unknown",)}
    assert graph.datasets["db.main.m"].upstream == ("db.main.orders", "db.main.vat")
    (found,) = graph.diagnostics
    assert (found.severity, found.code, cause in found.message) == ("warning", "dbt-python-model", True)
    assert list(tmp_path.rglob("copy.csv")) == []


def test_verify_runs_the_model(cli, project):
    twice = python_model("m", f'return pl.from_pandas(dbt.ref("orders").df()){TWICE}.to_pandas()')
    outcome = cli("verify", project(dbt_files(ORDERS, twice)), "--format", "json", "--strict")
    assert (outcome.code, json.loads(outcome.out)["summary"]["steps_run"]) == (0, 1)
