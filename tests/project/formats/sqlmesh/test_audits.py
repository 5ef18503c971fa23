import json

import pytest

from tests.support.sqlmesh import built, findings, with_model

QUERY = "SELECT id, tax, way FROM raw.orders"


def rules_of(graph, name="shop.m"):
    return [
        f"{rule.severity} {rule.kind} {' '.join(rule.columns)}".strip() for rule in graph.datasets[name].rules
    ]


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("grain (id, way)", ["warn unique id way"]),
        ("grains ['id as order_id', (tax, way), absent]", ["warn unique id", "warn unique tax way"]),
        (
            "grain id, audits (not_null(columns = [id]), UNIQUE_VALUES(columns := id))",
            ["fail not_null id", "fail unique id"],
        ),
        ("audits not_null_non_blocking(columns := (id, tax))", ["warn not_null id tax"]),
        ("audits (not_null(columns := id, blocking := false))", ["warn not_null id"]),
        ("audits (not_null(columns := id, condition := tax > 1))", ["fail custom id"]),
        ("audits (forall(criteria := (id > 0, id / 2 > 1)))", ["fail custom"]),
        ("audits (accepted_range(column := tax, min_v := id))", ["fail custom tax"]),
        ("audits (accepted_range(column := tax, min_v := @start_epoch))", ["fail custom tax"]),
        ("audits (valid_email(column := way))", ["fail custom way"]),
    ],
)
def test_rules(project, header, expected):
    graph = built(project, QUERY, header)
    assert (rules_of(graph), findings(graph)) == (expected, [])


@pytest.mark.parametrize(
    ("audit", "passing", "failing"),
    [
        ("not_null(columns := (n, s))", "1,a", "1,"),
        ("unique_values(columns := (n, s))", "1,a\n,b", "1,a\n2,a"),
        ("unique_values(columns := n)", ",a", ",a\n,b"),
        ("unique_combination_of_columns(columns := (n, s))", "1,a\n1,b", "1,a\n1,a"),
        ("unique_combination_of_columns(columns := (n, s))", "1,\n2,", "1,\n1,"),
        ("accepted_values(column := s, is_in := @ways)", "1,card\n1,", "1,gold"),
        ("not_accepted_values(column := n, is_in := (-1, 2))", "1,a", "-1,a"),
        ("accepted_range(column := n, min_v := 0, max_v := 5)", "5,a", "6,a"),
        ("accepted_range(column := n, min_v := 0, inclusive := false)", "1,a", "0,a"),
        ("string_length_between(column := s, max_v := 3, inclusive := false)", "1,ab", "1,abc"),
        ("string_length_equal(column := s, v := 2)", "1,ab", "1,a"),
        ("number_of_rows(threshold := 1)", "1,a\n2,b", "1,a"),
        ("valid_http_method(column := s)", "1,GET", "1,get"),
        ("forall(criteria := (n > 0, LENGTH(s) = 1))", "1,a\n,b", "1,ab"),
    ],
)
def test_verdicts_are_those_of_sqlmesh(cli, project, audit, passing, failing):
    header = f"kind SEED (path 's.csv'), columns (n INT, s TEXT), audits ({audit})"
    for lines, code in [(passing, 0), (failing, 1)]:
        outcome = cli(
            "check", project(with_model("", header, {"models/s.csv": f"n,s\n{lines}\n"})), "--strict"
        )
        assert outcome.code == code, outcome.out


def test_audits_of_the_project(project):
    files = {
        "audits/all.sql": """AUDIT (name small, blocking false, defaults (most = 3));
SELECT * FROM @this_model WHERE @column > @most;
AUDIT (name idle, skip true); SELECT 1 AS a;
AUDIT (name alone, standalone true); SELECT * FROM shop.m WHERE id < 0"""
    }
    body = f"{QUERY};\nAUDIT (name inline);\nSELECT * FROM @this_model WHERE id < 0;"
    graph = built(project, body, "audits (small(column := tax), inline, idle)", files)
    assert (rules_of(graph), findings(graph)) == (["warn custom tax", "fail custom", "warn custom"], [])
    assert graph.datasets["shop.m"].rules[0].params == {
        "engine": "sqlmesh",
        "audit": "small",
        "arguments": {"most": "3", "column": "tax"},
        "query": "SELECT * FROM @this_model WHERE @column > @most",
    }


def test_audits_of_the_defaults_and_of_an_external_model(project):
    files = {
        "config.yaml": "model_defaults: {owner: core, audits: ['not_null(columns := id)']}",
        "external_models.yaml": "- {name: raw.orders, audits: [{name: not_null, columns: '[id, tax]'}]}",
    }
    graph = built(project, QUERY, "audits (number_of_rows(threshold := 1))", files)
    assert (rules_of(graph), graph.datasets["shop.m"].owner) == (
        ["fail not_null id", "fail row_count"],
        "core",
    )
    assert rules_of(graph, "raw.orders") == ["fail not_null id tax"]


def test_an_audit_of_no_column_is_an_error_on_its_line(project):
    graph = built(project, QUERY, "\naudits (not_null(columns := nope))")
    assert findings(graph) == ["error rule-unknown-column models/m.sql:2"]


@pytest.mark.parametrize(
    ("header", "items", "statuses"),
    [
        ("kind INCREMENTAL_BY_TIME_RANGE (time_column day)", "n::INT", ["FAIL"]),
        ("kind INCREMENTAL_BY_UNIQUE_KEY (unique_key n, merge_filter source.n > 0)", "n", ["FAIL"]),
        ("kind FULL, columns (day DATE, n INT)", "n", []),
        ("kind FULL", "@odd(n) AS n", []),
    ],
)
def test_check_runs_a_model_only_if_its_sql_gives_its_columns(cli, project, header, items, statuses):
    seed = {
        "models/s.sql": "MODEL (name shop.s, kind SEED (path 's.csv'))",
        "models/s.csv": "n,day\n,2024-01-01\n1,2024-01-02\n",
    }
    body = f"SELECT {items}, day FROM shop.s WHERE day::DATE BETWEEN @start_date AND @end_date"
    root = project(with_model(body, f"{header}, audits (not_null(columns := n))", seed))
    run = json.loads(cli("check", root, "--run", "--format", "json").out)
    assert [result["status"] for dataset in run["datasets"] for result in dataset["results"]] == statuses
