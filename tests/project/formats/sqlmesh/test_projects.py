import pytest

import lineagekit
from tests.support.documents import extracted, findings_of, inputs_of, names_of
from tests.support.sqlmesh import BASE, built, doubts, findings, lineage, with_model

QUERY = "SELECT @STAR(raw.orders, exclude := [amount, way, day]) FROM raw.orders"
COPIED = {"id": ["raw.orders.id"], "tax": ["raw.orders.tax"]}
PYTHON_MODEL = "from sqlmesh import model\n@model('shop.p', columns={'a': 'int'})\ndef f(): ..."


def test_a_folder_of_models_needs_no_config(project):
    files = {
        "a.sql": "-- Sales.\nMODEL (name shop.sales, kind FULL);\nSELECT price FROM raw.tills",
        "b.sql": "model(name shop.totals); SELECT SUM(price) AS total FROM shop.sales",
        "plain.sql": "CREATE TABLE report AS SELECT * FROM shop.totals",
    }
    graph = lineagekit.from_project(project(files))
    assert graph.upstream("report.total") == [
        ("shop.totals", "total"),
        ("shop.sales", "price"),
        ("raw.tills", "price"),
    ]
    assert findings(graph) == []


@pytest.mark.parametrize("has_config", [True, False])
@pytest.mark.parametrize("path", [".", "mesh", "mesh/models", "mesh/models/m.sql"])
def test_any_path_finds_the_project_around_its_models(cli, project, path, has_config):
    files = with_model(QUERY, files={"macros/a.sql": "{% macro a() %}{% endmacro %}"})
    kept = {f"mesh/{name}": text for name, text in files.items() if has_config or name != "config.yaml"}
    document = extracted(cli, path, "--strict", cwd=project(kept))
    assert [
        name.rpartition("raw.")[2] for edges in inputs_of(document, "shop.m").values() for name in edges
    ] == ["orders.id", "orders.tax"]


def test_init_keeps_the_project_whole(cli, project):
    root = project(
        with_model(QUERY, files={"models/p.py": PYTHON_MODEL, "audits/a.sql": "AUDIT (name a); SELECT 1"})
    )
    assert cli("init", cwd=root).code == 0
    document = extracted(cli, root)
    assert (names_of(document), inputs_of(document, "shop.m")) == (
        ["raw.orders", "raw.refunds", "shop.m", "shop.p"],
        COPIED,
    )
    assert findings_of(document) == [("sqlmesh-python-model", "models/p.py", 2)]


def test_names_from_paths_and_ignored_files(project):
    files = {
        "config.yaml": "model_defaults: {dialect: bigquery}\nignore_patterns: ['models/old/**']",
        "models/shop/a.sql": "MODEL (kind FULL); SELECT x FROM `my-co.raw.t`",
        "models/shop/b.sql": "SELECT x FROM shop.a",
        "models/c.sql": "MODEL (name `my-co.shop.c`); SELECT x FROM shop.b",
        "models/old/d.sql": "MODEL (name shop.d); SELECT 1 AS x",
    }
    graph = lineagekit.from_project(project(files))
    assert sorted(graph.datasets) == ["my-co.raw.t", "my-co.shop.c", "shop.a", "shop.b"]
    assert (graph.project.dialect, findings(graph)) == ("bigquery", [])


def test_a_config_in_python_is_read_and_not_run(project):
    config = """import os
from sqlmesh.core.config import Config, GatewayConfig, ModelDefaultsConfig
open("ran", "w")
defaults = {"dialect": "tsql"}
config = Config(
    project="books",
    gateways={"a": GatewayConfig(), "b": GatewayConfig(connection=connect(), variables={"side": "b"})},
    default_gateway="b",
    model_defaults=ModelDefaultsConfig(**defaults),
    variables={"layer": os.environ.get("LAYER", "raw")},
)"""
    root = project(
        {
            "config.py": config,
            "models/m.sql": "MODEL (name shop.m); SELECT TOP 1 [a b] AS x_@side FROM @layer.t",
        }
    )
    graph = lineagekit.from_project(root)
    assert (lineage(graph), findings(graph), graph.project.name) == ({"x_b": "raw.t.a b"}, [], "books")
    assert not (root / "ran").exists()


def test_external_models_of_the_default_gateway(project):
    files = {
        "external_models/a.yaml": """\
- {name: raw.t, columns: {shared: INT}}
- {name: raw.t, gateway: far, columns: {far: INT}}
- {name: raw.t, gateway: local, columns: {near: INT}}"""
    }
    assert lineage(built(project, "SELECT * FROM raw.t", files=files)) == {"near": "raw.t.near"}


def test_the_settings_give_a_variable_its_value(project):
    graph = built(
        project, "SELECT id AS in_@region FROM raw.orders", files={"lineagekit.toml": "vars.region = 'asia'"}
    )
    assert lineage(graph) == {"in_asia": "id"}


def test_no_secret_and_nothing_of_the_environment_is_shown(cli, project, tmp_path, monkeypatch):
    monkeypatch.setenv("ZONE", "hunter0")
    config = """\
gateways:
  main:
    connection: {type: postgres, password: hunter1, user: {{ env_var('ZONE') }} }
model_defaults: {dialect: postgres}
variables:
  api_token: hunter2
  zone: {{ env_var('ZONE') }}
  pepper: {{ env_var('APP_SECRET', 'hunter3') }}
"""
    body = (
        "SELECT CONCAT(id, @api_token, @zone, @pepper) AS a, @IF(@zone = 'x', id, tax) AS b FROM raw.orders"
    )
    audits = "audits (forall(criteria := (a <> @api_token)))"
    root = project(with_model(body, audits, {"config.yaml": config}))
    outcome = cli("build", root, "--out", tmp_path / "out")
    written = [path.read_text() for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert outcome.code == 0 and written
    assert "hunter" not in "".join([outcome.out, outcome.err, *written])
    assert doubts(lineagekit.from_project(root)) == {"b": "unknown"}


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("config.yaml", "gateways:\n  password: hunter1: [\n"),
        ("config.yaml", "gateways: {{ hunter1 }}"),
        ("config.yaml", "model_defaults: {dialect: klingon}"),
        ("external_models.yaml", "raw.orders: hunter1"),
        ("macros/a.sql", "{% macro %}"),
    ],
)
def test_a_bad_file_of_the_project_hides_no_model(project, file, text):
    graph = built(project, "SELECT id FROM raw.orders", files={file: text})
    (found,) = graph.diagnostics
    assert (found.severity, found.file, "hunter" in found.message) == ("error", file, False)
    assert lineage(graph)["id"] in ("id", "wh.raw.orders.id")


def test_sql_beside_the_project_is_plain_sql(project):
    files = BASE | {"scripts/report.sql": "SELECT id FROM raw.orders"}
    assert lineage(built(project, "SELECT 1 AS a", files=files), "report") == {"id": "id"}
