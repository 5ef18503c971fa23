import json
import shutil
from pathlib import Path

import pytest

SHOP = Path(__file__).parents[2] / "samples" / "shop"
TABLES = """
CREATE TABLE t (id INT, a INT, b INT, c INT, s TEXT);
CREATE TABLE u (id INT, x INT, y INT);
"""
SETTINGS = 'dialect = "duckdb"\n'
STEP = """
import polars as pl
import lineagekit

@lineagekit.dataset("result", inputs={{"t": "t"}})
def result(t):
    return {}
"""
OPAQUE = (
    "t.map_batches(lambda f: f.select('id', score=pl.col('a') + pl.col('b')),"
    " schema={'id': pl.Int32, 'score': pl.Int32}, projection_pushdown=False)"
)


def sql_files(sql, settings=SETTINGS):
    return {"lineagekit.toml": settings, "tables.sql": TABLES, "result.sql": sql}


def polars_files(body, settings=""):
    toml = f'{SETTINGS}polars = ["step.py"]\n{settings}'
    return {"lineagekit.toml": toml, "tables.sql": TABLES, "step.py": STEP.format(body)}


def verified(cli, *arguments):
    code, out, _ = cli("verify", *arguments, "--format", "json")
    return code, json.loads(out)


def pairs(items, status=None):
    return {
        (item["column"], f"{item['input']['dataset']}.{item['input']['column']}")
        for item in items
        if status is None or item["status"] == status
    }


def saved_without(cli, root, file, column, source):
    """Saves the graph, less the edges from the column `source` to `column` or, with None, to the rows."""
    document = json.loads(cli("extract", root, "--format", "json").out)
    for dataset in document["datasets"]:
        named = [found for found in dataset["columns"] if found["name"] == column]
        for owner, key in [(found, "inputs") for found in named] if column else [(dataset, "row_inputs")]:
            owner[key] = [edge for edge in owner[key] if edge["column"] != source]
    file.write_text(json.dumps(document))
    return file


@pytest.mark.parametrize(
    ("sql", "column", "source"),
    [
        ("SELECT id, a + b AS v FROM t", "v", "t.b"),
        ("SELECT id, CASE WHEN s LIKE 'rare%' THEN a END AS v FROM t WHERE c = 4711", "v", "t.s"),
        ("SELECT id, row_number() OVER (ORDER BY b) AS v FROM t", "v", "t.b"),
        ("SELECT a FROM t WHERE c BETWEEN 1000 AND 1002", None, "t.c"),
        ("SELECT a FROM t ORDER BY c", None, "t.c"),
        ("UPDATE t SET a = a + 1 WHERE c > 2", "a", "t.a"),
        ("INSERT INTO u SELECT id, a, b * c FROM t", "y", "t.c"),
    ],
)
def test_an_edge_removed_on_purpose_is_caught(cli, project, tmp_path, sql, column, source):
    root = project(sql_files(sql))
    saved = saved_without(cli, root, tmp_path / "wrong.json", column, source.partition(".")[2])
    code, found = verified(cli, root, "--graph", saved)
    assert (code, pairs(found["breaches"])) == (1, {(column, source)})


@pytest.mark.parametrize("folder", ["project", "."])
def test_a_saved_graph_as_the_path_is_tested_inside_a_project_or_alone(cli, project, tmp_path, folder):
    root = project(sql_files("SELECT id, a + b AS v FROM t"))
    code, out, _ = cli("verify", saved_without(cli, root, tmp_path / folder / "lineage.json", "v", "b"))
    assert code == 1
    assert out == (
        "dataset  column edges seen  row edges seen\n"
        "result              2 of 2               -\n\n"
        "Missing from the graph:\n"
        "  result.sql:1: changing t.b changes result.v.\n\n"
        "FAILED: 1 influence that the graph lacks. "
        "Ran 1 of 1 steps; observed 2 of 2 column edges and 0 of 0 row edges.\n"
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "sql",
    [
        "SELECT id, row_number() OVER (ORDER BY a % 2) AS n, lag(b) OVER (ORDER BY c) AS l FROM t",
        "WITH w AS (SELECT id, lag(b) OVER (ORDER BY c) AS l FROM t) SELECT id, l FROM w LIMIT 3",
        "SELECT sum(a / 7) AS v, avg(b * 0.1) AS w, string_agg(s) AS j FROM t",
        "SELECT a, a, b + 1, c AS A FROM t",
        "CREATE TEMP TABLE m AS SELECT a + b AS v, c FROM t; CREATE TABLE r AS SELECT v FROM m WHERE c > 2",
        "INSERT INTO u (y, x) SELECT a, b FROM t; INSERT INTO u BY NAME SELECT c AS y FROM t",
        "INSERT INTO u SELECT id, a, b FROM t WHERE id NOT IN (SELECT id FROM u)",
        "UPDATE u SET x = t.a FROM t WHERE t.id = u.id; DELETE FROM u WHERE y > 5",
        "MERGE INTO u USING t ON t.id = u.id WHEN MATCHED THEN UPDATE SET x = t.a "
        "WHEN NOT MATCHED THEN INSERT VALUES (t.id, t.b, t.c)",
        "WITH unused AS (SELECT x FROM u) SELECT a FROM t",
        "SELECT upper(name) AS n, amount * 2 AS v, year(made) AS y FROM no_schema WHERE state = 'paid'",
        "SELECT * FROM no_schema WHERE amount > 100",
        "SELECT CAST(s AS INT) + a AS v FROM t",
        "SELECT strptime(s, '%d/%m/%Y') AS v FROM t",
        "SELECT s ->> '$.user.name' AS v FROM t",
        "SELECT 1 AS v",
    ],
)
def test_a_right_graph_is_observed_and_has_no_breach(cli, project, sql):
    code, found = verified(cli, project(sql_files(sql)), "--strict")
    assert (code, found["breaches"]) == (0, []), found["steps"]
    assert [edge for edge in found["edges"] if edge["column"] and edge["status"] != "observed"] == []


def test_an_edge_without_effect_is_not_observed_and_is_no_finding(cli, project):
    root = project(sql_files("SELECT a, coalesce(b * 0, 0) AS zero FROM t"))
    code, found = verified(cli, root)
    assert (code, pairs(found["edges"], "not_observed")) == (0, {("zero", "t.b")})
    assert "Observed:\n  result.a <- t.a\n" in cli("verify", root, "--edges").out


def test_a_random_column_is_set_aside_and_the_others_are_tested(cli, project):
    root = project(sql_files("SELECT a, b + random() AS noise, now() AS loaded FROM t"))
    code, found = verified(cli, root)
    assert (code, found["steps"][0]["status"]) == (0, "not_deterministic")
    assert "result.noise" in found["steps"][0]["reason"]
    assert pairs(found["edges"], "observed") == {("a", "t.a")}
    assert pairs(found["edges"], "not_tested") == {("noise", "t.b")}


@pytest.mark.slow
@pytest.mark.parametrize(
    "files",
    [
        sql_files("SELECT a, b FROM t WHERE random() < 0.5"),
        polars_files("t.select('a', pl.col('b').shuffle())"),
        polars_files("t.select(pl.col('a').sample(1))"),
    ],
)
def test_chance_is_no_breach(cli, project, files):
    code, found = verified(cli, project(files))
    assert (code, found["steps"][0]["status"]) == (0, "not_deterministic")


def test_a_step_that_cannot_run_is_listed_and_hides_no_other(cli, project):
    root = project(sql_files("SELECT our_udf(a) AS v FROM t") | {"other.sql": "SELECT a FROM t"})
    code, found = verified(cli, root)
    assert (code, [step["status"] for step in found["steps"]]) == (0, ["run", "not_run"])
    assert "our_udf" in found["steps"][1]["reason"]
    assert cli("verify", root, "--strict").code == 1
    assert cli("verify", root, "--strict", "--dataset", "other").code == 0
    assert cli("verify", root, "--dataset", "othr").code == 2


@pytest.mark.parametrize(
    ("dialect", "sql", "status"),
    [
        ("clickhouse", "SELECT id, b * 2 AS a FROM t WHERE a > 3", "not_run"),
        ("snowflake", 'SELECT v FROM (SELECT a AS "v", b AS v FROM t)', "not_run"),
        ("postgres", "INSERT INTO u (x, y) SELECT * FROM no_schema", "not_run"),
        ("bigquery", "SELECT id, SUM(a) AS a FROM t GROUP BY id ORDER BY a", "run"),
        ("mysql", "UPDATE u SET u.x = u.y", "run"),
    ],
)
def test_sql_is_run_only_where_duckdb_means_the_same(cli, project, dialect, sql, status):
    code, found = verified(cli, project(sql_files(sql, f'dialect = "{dialect}"')))
    assert (code, found["steps"][0]["status"]) == (int(status == "not_run"), status)


def test_a_step_that_takes_a_value_out_is_seen_to_read_and_breaks_no_promise(cli, project):
    _, found = verified(cli, project(polars_files("t.select(v=pl.col('a') + t.collect()['b'][0])")))
    assert found["breaches"] == []
    assert (found["opaque"][0]["column"], found["opaque"][0]["confidence"]) == ("v", "inferred")
    assert [source["column"] for source in found["opaque"][0]["reads"]] == ["a", "b"]


def test_sql_reaches_no_file(cli, project, tmp_path):
    (tmp_path / "note.txt").write_text("private")
    sql = f"SELECT * FROM glob('{tmp_path}/*'); COPY (SELECT a FROM t) TO '{tmp_path}/out.csv'"
    _, found = verified(cli, project(sql_files(sql)))
    assert [step["status"] for step in found["steps"]] == ["not_run", "run"]
    assert not (tmp_path / "out.csv").exists()


def test_an_opaque_function_is_seen_to_read_and_stays_inferred(cli, project):
    code, found = verified(cli, project(polars_files(OPAQUE)))
    reads = {one["column"]: [source["column"] for source in one["reads"]] for one in found["opaque"]}
    assert (code, reads) == (0, {"id": ["id"], "score": ["a", "b"], None: []})
    assert {edge["confidence"] for edge in found["edges"]} == {"inferred"}


@pytest.mark.parametrize("rows", ["", "[datasets.result]\nrow_inputs = []\n"])
def test_a_wrong_declaration_is_caught(cli, project, rows):
    declared = f'{rows}[datasets.result.lineage]\nid = ["t.id"]\nscore = ["t.a"]\n'
    code, out, _ = cli("verify", project(polars_files(OPAQUE, declared)))
    assert code == 1
    assert "step.py:5: changing t.b changes result.score. Add it to the declaration" in out
    assert "FAILED: 1 influence" in out


@pytest.mark.slow
@pytest.mark.parametrize("rows", ["f.filter(pl.col('c') > 4)", "f.sort('c').head(3)", "f.sort('c')"])
def test_what_picks_the_rows_of_an_opaque_step_need_not_be_declared_for_a_column(cli, project, rows):
    declared = '[datasets.result.lineage]\nid = ["t.id"]\nscore = ["t.a", "t.b"]\n'
    code, found = verified(cli, project(polars_files(OPAQUE.replace("f.select", f"{rows}.select"), declared)))
    assert (code, found["breaches"]) == (0, [])
    assert found["opaque"][0]["reads"] == [{"dataset": "t", "column": "c"}]


def test_generated_values_keep_the_contract(cli, project):
    contract = "name: t\nschema:\n  - {name: s, type: string, required: true, pattern: '^[A-Z]{2}-\\d+$'}\n"
    body = "t.select(n=pl.col('s').str.slice(3).cast(pl.Int64))"
    files = polars_files(body, 'contracts = ["t.yaml"]\n') | {"t.yaml": contract}
    _, found = verified(cli, project(files))
    assert pairs(found["edges"], "observed") == {("n", "t.s")}


@pytest.mark.slow
def test_the_shop_is_observed_and_a_removed_edge_is_caught(cli, tmp_path):
    root = shutil.copytree(SHOP, tmp_path / "shop")
    code, found = verified(cli, saved_without(cli, root, root / "lineage.json", "margin", "cost"))
    assert (code, pairs(found["breaches"])) == (1, {("margin", "staging.products.cost")})
    assert {step["status"] for step in found["steps"]} == {"run"}
    edges = found["summary"]["column_edges"]
    assert edges["observed"] >= 0.9 * edges["total"] > 50
