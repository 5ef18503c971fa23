"""Names, packages, metrics, tests and a Polars model, in a manifest that dbt-duckdb has written."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import lineagekit
from tests.support.dbt_manifests import codes_of, lineage_of
from tests.support.tiers import need_module

pytestmark = pytest.mark.dbt
FILES = {
    "dbt_project.yml": "name: p\nprofile: p\npackages-install-path: vendor\n",
    "profiles.yml": "p: {target: t, outputs: {t: {type: duckdb, path: db.duckdb}}}\n",
    "packages.yml": "packages: [{local: own/lab}]\n",
    "own/lab/dbt_project.yml": "name: lab\n",
    "own/lab/models/units.sql": "select 100 as cents",
    "seeds/staff.csv": "id,name,salary,hired\n1,Ada,10,2024-01-31\n",
    "models/pay_v1.sql": "select id, salary from {{ ref('staff') }}",
    "models/pay_v2.sql": "select * from {{ ref('staff') }}",
    "models/metricflow_time_spine.sql": "select date '2024-01-01' as date_day",
    "models/in_cents.py": """\
import polars as pl


def model(dbt, session):
    pay = dbt.ref("pay", v=1).pl()
    units = dbt.ref("lab", "units").pl()
    return pay.join(units, how="cross").select(total=pl.col("salary") * pl.col("cents"))
""",
    "models/schema.yml": """\
sources:
  - name: hr
    tables:
      - name: teams
        columns:
          - name: boss
            data_tests: [relationships: {arguments: {to: "ref('pay')", field: id}}]
models:
  - name: pay
    latest_version: 2
    versions: [{v: 1}, {v: 2}]
    columns:
      - name: id
        data_tests: [not_null: {config: {where: "salary > {{ env_var('LEAST') }}"}}]
semantic_models:
  - name: pay
    model: ref('pay')
    defaults: {agg_time_dimension: hired}
    entities: [{name: person, type: primary, expr: id}]
    dimensions:
      - {name: hired, type: time, type_params: {time_granularity: day}}
      - {name: called, type: categorical, expr: name}
    measures: [{name: paid, agg: sum, expr: salary}]
metrics:
  - name: payroll
    label: Payroll
    type: simple
    type_params: {measure: paid}
    filter: "{{ Dimension('person__called') }} = 'Ada'"
""",
}


def test_all_that_the_project_says(project):
    need_module("dbt")
    folder = project(FILES)
    environment = os.environ | {"DO_NOT_TRACK": "1", "LEAST": "-7654321"}
    for command in ("deps", "compile"):
        dbt = [Path(sys.executable).with_name("dbt"), "--quiet", "--no-version-check", command]
        subprocess.run(dbt, cwd=folder, env=environment, check=True)
    graph = lineagekit.from_project(folder)
    assert codes_of(graph) == []
    assert graph.find("pay").dataset == "db.main.pay_v2"
    assert graph.datasets[graph.find("lab.units").dataset].file == "own/lab/models/units.sql"
    assert lineage_of(graph, "in_cents") == {"total": ("exact", "pay_v1.salary", "units.cents")}
    assert [one.name for one in graph.downstream_exposures("staff.name")] == [
        "semantic_model:pay",
        "metric:payroll",
    ]
    assert [rule.kind for rule in graph.datasets["db.hr.teams"].rules] == ["foreign_key"]
    assert "7654321" not in graph.to_document().model_dump_json()
