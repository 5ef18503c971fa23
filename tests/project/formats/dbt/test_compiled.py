"""When the manifest that dbt left is trusted. No dbt is at hand here to parse the project again."""

import json
import os
import sys

import pytest

import lineagekit
from tests.support.dbt_manifests import codes_of, lineage_of
from tests.support.dbt_templates import STAFF, parsed, template

FROM_STAFF, COMPILED_FROM = " from {{ ref('staff') }}", ' from "db"."main"."staff"'
PIVOT = (
    "select id {% for v in tools.values_in(ref('staff'), 'name') %}, "
    "max(name = '{{ v }}') as {{ v }}{% endfor %}"
)
STAR = "select {{ tools.star(ref('staff'), ['salary']) }}"
DOUBLE = "{% macro twice(x) %}{{ x }} * 2{% endmacro %}"


@pytest.fixture(autouse=True)
def without_dbt(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))


def compiled(items, compiled_items, rest=""):
    return template("m", items + FROM_STAFF + rest, STAFF, compiled=compiled_items + COMPILED_FROM + rest)


@pytest.mark.parametrize(
    ("model", "catalog", "lineage"),
    [
        (compiled("select {{ var('c', 'id') }} as x", "select name as x"), None, {"x": "exact"}),
        (compiled(STAR, "select * /* no columns yet */"), None, {"id": "exact", "name": "exact"}),
        (compiled(STAR, 'select "id", "name", "dropped"'), None, {"id": "exact", "name": "exact"}),
        (
            compiled(PIVOT, "select id, max(name = 'ann') as ann", " group by 1"),
            None,
            {"id": "exact", "ann": "exact"},
        ),
        (compiled(PIVOT, "select id", " group by 1"), None, {"id": "inferred", "*": "inferred"}),
        (compiled(PIVOT, "select id", " group by 1"), ["id", "ann"], {"id": "inferred", "ann": "inferred"}),
        (compiled("select {{ gone() }}", "select id"), None, {"id": "exact"}),
        (compiled("select {{ gone() }}", "select id"), ["id", "ann"], {"id": "exact", "ann": "unknown"}),
        (compiled("select {{ dbt_utils.star(x) }}", "select * /* none */"), None, {"*": "unknown"}),
        (compiled("select {{ dbt_utils.star(x) }}", "select id"), None, {"id": "inferred", "*": "unknown"}),
        (compiled("select {{ dbt_utils.star(x) }}", "select id"), ["id"], {"id": "exact"}),
    ],
)
def test_compiled_sql_counts_unless_it_holds_placeholders(project, model, catalog, lineage):
    graph = lineagekit.from_project(project(parsed(STAFF, model, catalog=catalog and {"m": catalog})))
    assert {name: found[0] for name, found in lineage_of(graph, "m").items()} == lineage
    assert set(codes_of(graph)) <= {"dbt-needs-warehouse", "dbt-not-compiled"}


def test_the_variables_of_the_command_that_compiled_it_count(project):
    files = parsed(STAFF, template("m", "select {{ var('c', 'id') }} as x" + FROM_STAFF, STAFF))
    run = {"metadata": {}, "args": {"vars": {"c": "name"}}}
    graph = lineagekit.from_project(project(files | {"target/run_results.json": json.dumps(run)}))
    assert lineage_of(graph, "m") == {"x": ("exact", "staff.name")}


def test_a_run_value_in_sql_that_only_dbt_could_render_is_hidden(project):
    model = compiled(
        "select {{ gone() }} || '{{ env_var('A') }}' || 'kept' as x",
        "select name || 'tangerine' || 'kept' as x",
    )
    graph = lineagekit.from_project(project(parsed(STAFF, model)))
    assert graph.datasets["db.main.m"].column("x").expression == "name || '<run value>' || 'kept'"


@pytest.fixture
def root(project):
    model = compiled("select {{ twice('id') }} as x", "select id * 2 as x")
    model["depends_on"]["macros"] = ["macro.p.twice"]
    return project(parsed(STAFF, model, macros=DOUBLE))


def save_later(path, text):
    path.write_text(text)
    later = path.stat().st_mtime + 60
    os.utime(path, (later, later))


@pytest.mark.parametrize(
    ("file", "text", "severity", "is_exact"),
    [
        ("models/m.sql", "select 1 as x", "error", False),
        ("models/m.sql", None, "error", False),
        ("macros/all.sql", DOUBLE.replace("2", "3"), "error", False),
        ("models/new.sql", "select 1 as x", "error", True),
        ("models/sources.yml", "sources: []", "warning", True),
        ("dbt_project.yml", "name: p\nvars: {}", "warning", True),
    ],
)
def test_a_manifest_that_is_older_than_a_file(root, file, text, severity, is_exact):
    (root / file).unlink() if text is None else save_later(root / file, text)
    graph = lineagekit.from_project(root)
    (stale,) = (found for found in graph.diagnostics if found.code == "dbt-stale-manifest")
    assert (stale.severity, file in stale.message, "`dbt parse`" in stale.message) == (severity, True, True)
    assert (graph.datasets["db.main.m"].is_exact, graph.datasets["db.main.staff"].is_exact) == (
        is_exact,
        True,
    )


def test_a_checkout_with_other_line_endings_is_no_edit(root):
    for path in [root / "dbt_project.yml", *root.glob("m*/*")]:
        save_later(path, "\ufeff" + path.read_text() + "\r\n")
    assert codes_of(lineagekit.from_project(root)) == []


def test_a_file_that_dbt_ignores_is_not_new(root):
    (root / ".dbtignore").write_text("# Not yet\ndrafts/\n")
    (root / "models/drafts").mkdir()
    (root / "models/drafts/a.sql").write_text("select 1")
    assert codes_of(lineagekit.from_project(root)) == []


def test_a_manifest_that_is_kept_elsewhere_is_read_as_it_is(root):
    (root / "target").rename(root / "prod")
    (root / "models/m.sql").write_text("select 1 as y")
    graph = lineagekit.from_project(root / "prod/manifest.json")
    assert (codes_of(graph), lineage_of(graph, "m")) == ([], {"x": ("exact", "staff.id")})


@pytest.mark.parametrize("setting", [".", "target/manifest.json"])
def test_the_target_path_is_followed(project, setting):
    files = parsed(STAFF, settings="""target-path: "{{ env_var('OUT', 'built') }}" """)
    files["built/manifest.json"] = files.pop("target/manifest.json")
    graph = lineagekit.from_project(project({"lineagekit.toml": f'dbt = "{setting}"'} | files))
    assert (codes_of(graph), graph.datasets["db.main.staff"].is_exact) == ([], True)


def test_without_dbt_or_a_manifest_the_cure_is_to_install_it(cli, project):
    outcome = cli("extract", project({"dbt_project.yml": "name: p"}))
    assert (outcome.code, "pip install 'lineagekit[dbt]'" in outcome.err) == (1, True)


def test_a_project_file_that_is_not_yaml_is_named_and_not_quoted(cli, project):
    outcome = cli("extract", project({"dbt_project.yml": "name: p\nvars: {password: tangerine: ["}))
    assert (outcome.code, "dbt_project.yml:2" in outcome.err, "tangerine" in outcome.err) == (1, True, False)
