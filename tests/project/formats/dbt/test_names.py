import json

import pytest

import lineagekit
from lineagekit import LineageDocument, LineageError, LineageGraph, Node
from tests.support.dbt_manifests import codes_of, dbt_files, documented, lineage_of, model, seed, source
from tests.support.diffs import told
from tests.support.servers.service import serving
from tests.support.tiers import need_module

SQL = "select salary from db.raw.staff_export"
STAFF = source("staff", {"name": "salary", "data_type": "int"}, alias="staff_export")
PAY = model("fct_pay", SQL, STAFF, alias="pay")
VERSIONS = [
    model("teams", SQL, alias=f"teams_{n}", file=f"models/teams_v{n}.sql", version=n, latest_version=2)
    | {"unique_id": f"model.p.teams.v{n}"}
    for n in (1, 2, 3)
]
UNITS = [model("units", SQL, alias=f"{name}_units", package_name=name) for name in ("metric", "imperial")]
FILES = dbt_files(STAFF, PAY, *VERSIONS, *UNITS, source("teams"))
CONTRACT = "name: {}\nschema:\n  - {{name: salary, type: integer}}\n"


@pytest.mark.parametrize(
    ("name", "dataset"),
    [
        ("fct_pay", "db.main.pay"),
        ("pay", "db.main.pay"),
        ("p.FCT_PAY", "db.main.pay"),
        ("teams", "db.main.teams_2"),
        ("teams.v1", "db.main.teams_1"),
        ("teams_v3", "db.main.teams_3"),
        ("metric.units", "db.main.metric_units"),
        ("hr.staff", "db.raw.staff_export"),
    ],
)
def test_a_saved_document_knows_the_names(project, tmp_path, name, dataset):
    lineagekit.from_project(project(FILES)).to_document().save(tmp_path / "lineage.json")
    graph = LineageGraph.from_document(LineageDocument.load(tmp_path / "lineage.json"))
    assert (graph.find(name), graph.find(f"{name}.salary")) == (Node(dataset), Node(dataset, "salary"))


def test_a_name_that_two_packages_use(project):
    folder = project(FILES | {"lineagekit.toml": '[datasets.units]\nowner = "lab"\n'})
    graph = lineagekit.from_project(folder)
    either = "`units` could be db.main.imperial_units or db.main.metric_units"
    with pytest.raises(LineageError, match=either):
        graph.find("units.salary")
    (error,) = [found for found in graph.diagnostics if found.severity == "error"]
    assert (error.message.startswith(either), error.file, error.line) == (True, "lineagekit.toml", 1)


def test_the_commands_take_a_dbt_name(cli, project):
    outcome = cli("upstream", "fct_pay.salary", project(FILES), "--format", "json")
    assert json.loads(outcome.out)["start"] == {"dataset": "db.main.pay", "column": "salary"}
    assert "Did you mean `fct_pay`?" in cli("upstream", "fct_pays", project(FILES)).err


def test_settings_contracts_and_steps_take_a_dbt_name(project):
    settings = 'contracts = ["pay.yaml"]\npolars = ["step.py"]\n[datasets."teams.v1"]\nowner = "people"\n'
    step = (
        'import lineagekit\n@lineagekit.dataset("db.main.copy", inputs={"pay": "fct_pay"})\n'
        "def copy(pay):\n    return pay\n"
    )
    more = {"lineagekit.toml": settings, "pay.yaml": CONTRACT.format("fct_pay"), "step.py": step}
    graph = lineagekit.from_project(project(FILES | more))
    assert codes_of(graph) == []
    assert graph.datasets["db.main.teams_1"].owner == "people"
    assert graph.datasets["db.main.pay"].contract.name == "fct_pay"
    assert lineage_of(graph, "copy") == {"salary": ("exact", "pay.salary")}


def test_a_contract_stays_with_a_table_of_its_name(project):
    more = {"lineagekit.toml": 'contracts = ["c.yaml"]\n', "c.yaml": CONTRACT.format("teams")}
    graph = lineagekit.from_project(project(FILES | more))
    assert [name for name, dataset in graph.datasets.items() if dataset.contract] == ["db.raw.teams"]
    assert codes_of(graph) == ["ambiguous-table"]


def test_sql_and_other_projects_never_mean_a_model_by_its_dbt_name(project):
    graph = lineagekit.from_project(project(dbt_files(STAFF, PAY, model("m", "select salary from fct_pay"))))
    assert graph.datasets["db.main.m"].upstream == ("fct_pay",)
    joined = graph.merge(lineagekit.from_sql("create table report as select salary from hr.staff"))
    assert joined.datasets["report"].upstream == ("hr.staff",)


def test_the_names_are_no_change(project):
    old, new = (lineagekit.from_project(project(FILES)).to_document() for _ in range(2))
    for dataset in old.datasets:
        dataset.dbt_names = ()
    assert "dbt_names" not in old.model_dump_json()
    assert told(lineagekit.diff_documents(old, new)) == []


def test_the_service_takes_a_dbt_name(project, tmp_path):
    need_module("fastapi")
    with serving(tmp_path / "service.db") as service:
        service.push("p", lineagekit.from_project(project(FILES)).to_document())
        assert service.json("/lineage/upstream", name="fct_pay.salary")["start"]["dataset"] == "db.main.pay"
        assert service.json("/lineage/search", q="fct_pay")["items"][0]["dataset"] == "db.main.pay"


@pytest.mark.parametrize(
    ("files", "folder"),
    [
        ({}, "dbt_packages/lab"),
        ({"dbt_project.yml": "name: p\npackages-install-path: vendor\n"}, "vendor/lab"),
    ],
)
def test_the_files_of_a_package(project, files, folder):
    about = {"package_name": "lab", "patch_path": "lab://models/lab.yml", "version": 2}
    about |= documented({"name": "one", "data_type": "int"}) | {"config": {"contract": {"enforced": True}}}
    nodes = model("units", "select 1 as one", **about), seed("sizes", None, package_name="lab")
    graph = lineagekit.from_project(project(dbt_files(*nodes) | files | {f"{folder}/seeds/sizes.csv": "n\n"}))
    units = graph.datasets["db.main.units"]
    assert units.file == f"{folder}/models/units.sql"
    assert (units.contract.file, units.contract.version) == (f"{folder}/models/lab.yml", "2")
    assert [column.name for column in graph.datasets["db.main.sizes"].columns] == ["n"]
