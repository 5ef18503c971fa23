import json

import pytest

import lineagekit
from tests.support.diffs import edited
from tests.support.sqlmesh import BASE, built, doubts, findings, lineage, rows, with_model

MACROS = """\
from sqlglot import exp
from sqlmesh import SQL, macro
from shared import FACTOR

raise SystemExit("This file is never run.")

@macro()
def cents(evaluator, value: SQL, scale: int = FACTOR):
    '''A docstring.'''
    return f"ROUND({value} * {scale})"

@macro("hashed")
def mask(evaluator, column):
    return exp.func("MD5", column).as_(f"{column.name}_hash")

@macro()
def but(evaluator, table, names: list[str]):
    items = []
    for name in evaluator.columns_to_types(table):
        if name not in names:
            items.append(exp.column(name) * evaluator.var("rate") if name == "tax" else name)
    return items

@macro()
def opaque(evaluator, column):
    return helper(column)

def helper(column):
    return column.transform(str.upper)

@macro()
def grant(evaluator):
    evaluator.engine_adapter.execute("GRANT SELECT ON t TO r")

@macro()
def tidy(evaluator):
    evaluator.engine_adapter.execute("DELETE FROM t")
"""
FILES = {"macros/all.py": MACROS, "shared.py": "FACTOR = 100"}
MODEL = """\
from sqlmesh import model

SOURCE = "raw.orders"
COLUMNS = {"id": "int", "score": "double"}

@model(
    "shop.p",
    kind=dict(name=ModelKindName.INCREMENTAL_BY_UNIQUE_KEY, unique_key="id"),
    columns=COLUMNS,
    owner="ml",
    depends_on=["raw.refunds"],
    audits=[("not_null", {"columns": [to_column(name) for name in ("id", "score")]})],
)
def execute(context, **kwargs):
    # A comment.
    return context.fetchdf(f"SELECT * FROM {context.resolve_table(SOURCE)}") * 2
"""


def test_macros_that_put_text_together_are_followed(project):
    items = "@cents(amount) AS a, @HASHED(way), @but(raw.orders, [amount, way, day, tax])"
    graph = built(project, f"SELECT {items} FROM raw.orders", files=FILES)
    assert (lineage(graph), findings(graph)) == ({"a": "amount", "way_hash": "way", "id": "id"}, [])
    assert graph.datasets["shop.m"].columns[0].expression == "ROUND(amount * 100)"


@pytest.mark.parametrize(
    "shared", ["FACTOR = 1\nFACTOR += 1", "FACTOR = 1\nif x:\n  FACTOR = 2", "FACTOR = f()"]
)
def test_a_constant_that_code_may_change_is_not_known(project, shared):
    graph = built(project, "SELECT id, @cents(tax) AS a FROM raw.orders", files=FILES | {"shared.py": shared})
    assert (lineage(graph), doubts(graph)) == ({"id": "id", "a": "tax"}, {"a": "unknown"})


@pytest.mark.parametrize(
    ("macro", "doubted"), [("grant", {}), ("tidy", {"id": "inferred", "rows": "inferred"})]
)
def test_a_statement_that_is_not_known_counts_if_it_may_write(project, macro, doubted):
    assert doubts(built(project, f"SELECT id FROM raw.orders; @{macro}()", files=FILES)) == doubted


def test_a_python_model(project):
    graph = built(project, "SELECT score FROM shop.p", files={"models/p.py": MODEL})
    model = graph.datasets["shop.p"]
    assert (model.upstream, model.owner, model.line) == (("raw.orders", "raw.refunds"), "ml", 6)
    assert doubts(graph, "shop.p") == dict.fromkeys(["id", "score", "rows"], "unknown")
    assert [rule.name for rule in model.rules] == ["not_null(id, score)"]
    assert (lineage(graph), doubts(graph)) == ({"score": "shop.p.score"}, {})
    assert findings(graph) == ["warning sqlmesh-python-model models/p.py:6"]


def test_a_python_model_that_returns_sql(project):
    code = """from sqlmesh import model
@model("@{who}.p", is_sql=True, blueprints=[{"who": "a", "column": "tax"}],
       kind=IncrementalByTimeRangeKind(time_column=TimeColumn(column="day", format="%Y")))
def entry(evaluator):
    return f"SELECT day, {evaluator.blueprint_var('column')} AS v FROM raw.orders"
"""
    graph = lineagekit.from_project(project(BASE | {"models/p.py": code}))
    assert (lineage(graph, "a.p"), rows(graph, "a.p")) == ({"day": "day", "v": "tax"}, ["filter day"])
    assert findings(graph) == []


@pytest.mark.parametrize(
    ("code", "found"),
    [("@model(name())\ndef f(): ...", "warning sqlmesh-python-model"), ("@model(", "error unreadable-file")],
)
def test_a_python_model_with_no_plain_name_is_reported(project, code, found):
    graph = built(project, "SELECT 1 AS a", files={"models/p.py": f"from sqlmesh import model\n{code}"})
    assert [finding.partition(" models/p.py")[0] for finding in findings(graph)] == [found]


@pytest.mark.parametrize(
    ("file", "old", "new", "is_change"),
    [
        ("models/p.py", "* 2", "* 3", True),
        ("models/p.py", "A comment.", "Another.\n", False),
        ("macros/all.py", "str.upper", "str.lower", True),
        ("macros/all.py", "DELETE", "TRUNCATE", False),
    ],
)
def test_an_edit_to_code_that_is_not_followed(cli, project, file, old, new, is_change):
    files = with_model("SELECT @opaque(tax) AS a FROM raw.orders", files=FILES | {"models/p.py": MODEL})
    sides = project(files, "old"), project(edited(files, (file, old, new)), "new")
    assert bool(json.loads(cli("diff", *sides, "--format", "json").out)["changes"]) == is_change
