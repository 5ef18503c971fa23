import json

import pytest

from tests.support.diffs import commit, edited
from tests.support.sqlmesh import built, doubts, findings, lineage, rows, with_model

QUERY = "SELECT id, tax AS t, day AS updated_at FROM raw.orders"
COPIED = {"id": "id", "t": "tax", "updated_at": "day"}
SEED = "kind SEED (path '../seeds/s.csv')"


@pytest.mark.parametrize(
    ("header", "kind", "row_inputs", "added"),
    [
        ("", "view", [], {}),
        ("kind FULL", "table", [], {}),
        ("kind EMBEDDED", "temporary", [], {}),
        (
            "kind incremental_by_time_range (time_column (updated_at, '%Y'), batch_size 3)",
            "table",
            ["filter day"],
            {},
        ),
        (
            "kind INCREMENTAL_BY_PARTITION, partitioned_by (id, ROUND(t))",
            "table",
            ["filter id", "filter tax"],
            {},
        ),
        (
            "kind INCREMENTAL_BY_UNIQUE_KEY (unique_key (id, COALESCE(t, 0)))",
            "table",
            ["join id", "join tax"],
            {},
        ),
        (
            "kind SCD_TYPE_2 (unique_key id)",
            "table",
            ["filter day", "join id"],
            {"valid_from": "day id", "valid_to": "day id"},
        ),
        (
            "kind SCD_TYPE_2_BY_COLUMN (unique_key id, columns [t], valid_to_name until)",
            "table",
            ["filter tax", "join id"],
            {"valid_from": "id tax", "until": "id tax"},
        ),
    ],
)
def test_kinds(project, header, kind, row_inputs, added):
    graph = built(project, QUERY, header)
    assert (graph.datasets["shop.m"].kind, rows(graph), lineage(graph)) == (kind, row_inputs, COPIED | added)
    assert (doubts(graph), findings(graph)) == ({}, [])


@pytest.mark.parametrize("brackets", ["{}", "({})"])
def test_when_matched(project, brackets):
    update = "WHEN MATCHED THEN UPDATE SET target.t = source.t + target.t, target.id = source.t"
    graph = built(
        project,
        QUERY,
        f"kind INCREMENTAL_BY_UNIQUE_KEY (unique_key id, when_matched {brackets.format(update)})",
    )
    assert lineage(graph) == COPIED | {"id": "id tax", "t": "shop.m.t tax"}
    assert (rows(graph), findings(graph)) == (["join id", "join shop.m.id"], [])


def test_a_model_may_read_itself(project):
    body = "SELECT id, tax FROM raw.orders WHERE id > (SELECT MAX(id) FROM @this_model)"
    graph = built(project, body, "kind INCREMENTAL_UNMANAGED")
    assert (rows(graph), findings(graph)) == (["filter id", "filter shop.m.id"], [])


@pytest.mark.parametrize(("kind", "expected"), [("FULL", ["tax", "id"]), ("VIEW", ["id", "tax"])])
def test_declared_columns(project, kind, expected):
    graph = built(
        project, "SELECT id, tax FROM raw.orders", f"kind {kind}, columns (tax STRUCT<a INT, b INT>, id TEXT)"
    )
    assert list(lineage(graph).items()) == list(zip(["tax", "id"], expected, strict=True))
    assert [column.type.family for column in graph.datasets["shop.m"].columns] == ["struct", "string"]


@pytest.mark.parametrize(
    "header", ["kind FULL, columns (nope INT)", "kind INCREMENTAL_BY_TIME_RANGE (time_column nope)"]
)
def test_a_header_that_names_no_column_of_the_query(project, header):
    assert findings(built(project, QUERY, header)) == ["error unknown-column models/m.sql:1"]


def test_descriptions_owner_tags_and_parents(project):
    text = """/* What we sold. */
MODEL (name shop.m, owner 'Ann Lee', tags (daily, 'gold'), depends_on [raw.refunds]);
WITH c AS (SELECT id, tax, way /* Inner. */ FROM raw.orders)
SELECT DISTINCT
  id::TEXT, -- The order.
  /* Above. */
  tax,
  way
FROM c -- Of no column."""
    model = built(project, "", files={"models/m.sql": text}).datasets["shop.m"]
    assert (model.description, model.owner, model.tags) == ("What we sold.", "Ann Lee", ("daily", "gold"))
    assert [column.description for column in model.columns] == ["The order.", "Above.", None]
    assert model.upstream == ("raw.orders", "raw.refunds")


def test_the_header_wins_over_comments(project):
    header = "description 'It''s so.', column_descriptions (id = 'Key.')"
    model = built(project, "SELECT id, -- No.\ntax -- No.\nFROM raw.orders", header).datasets["shop.m"]
    assert [model.description, *(column.description for column in model.columns)] == [
        "It's so.",
        "Key.",
        None,
    ]


def test_statements_around_the_query(project):
    body = """CREATE TEMP TABLE paid AS SELECT id, tax FROM raw.orders;
SELECT id, tax FROM paid;
@IF(@runtime_stage = 'creating', CREATE INDEX i ON @this_model (id, tax));
@IF(@runtime_stage = 'evaluating', UPDATE @this_model SET tax = id, id = 0);
ON_VIRTUAL_UPDATE_BEGIN;
JINJA_STATEMENT_BEGIN; INSERT INTO logs.ids (id) SELECT id FROM {{ this_model }}; JINJA_END;
ON_VIRTUAL_UPDATE_END;"""
    graph = built(project, body, "kind FULL")
    assert lineage(graph) == {"id": "paid.id", "tax": "paid.tax shop.m.id"}
    assert (lineage(graph, "logs.ids"), findings(graph)) == ({"id": "shop.m.id"}, [])


@pytest.mark.parametrize(
    ("blueprints", "expected"),
    [
        ("((who := a, c := tax), (who := b, c := @IF(@who = b, id, way)))", {"a.t": "tax", "b.t": "id"}),
        ("((who := a, c := tax))", {"a.t": "tax"}),
        ("@EACH(@ways, w -> (who := @w, c := id))", {"card.t": "id", "cash.t": "id"}),
        ("@EACH(['a'], w -> (who := w, c := id))", {"a.t": "id"}),
    ],
)
def test_blueprints(project, blueprints, expected):
    text = f"MODEL (name @who.t, blueprints {blueprints}); SELECT @c AS v FROM raw.orders"
    graph = built(project, "", files={"models/m.sql": text})
    assert {name: lineage(graph, name)["v"] for name in graph.datasets if name.endswith(".t")} == expected


def test_a_model_has_the_variables_of_its_gateway(project):
    assert lineage(built(project, "SELECT id AS in_@region FROM raw.orders", "gateway far")) == {
        "in_us": "id"
    }


def test_a_model_that_is_turned_off(project):
    assert "shop.m" not in built(project, QUERY, "enabled @IF(@region = 'us', TRUE, FALSE)").datasets


def test_a_seed(project):
    header = "kind SEED (path '$root/seeds/s.csv', csv_settings (delimiter = '|'))"
    seed = built(project, "", header, {"seeds/s.csv": "id|name\n1|a\n"}).datasets["shop.m"]
    assert [(column.name, str(column.type)) for column in seed.columns] == [
        ("id", "int64"),
        ("name", "string"),
    ]
    assert (seed.is_source, seed.uri) == (True, "seeds/s.csv")


@pytest.mark.parametrize(
    ("header", "said"),
    [
        ("kind SEED", "names no file"),
        ("kind SEED (path 'absent.csv')", "absent.csv cannot be read"),
        ("kind SEED (path '../../private')", "outside the project"),
        (f"{SEED}, columns (nope INT)", "has no column `nope`"),
    ],
)
def test_a_seed_that_cannot_be_read(project, header, said):
    (found,) = built(project, "", header, {"seeds/s.csv": "id\n", "../private": "secret\n"}).diagnostics
    assert (found.severity, found.file, said in found.message) == ("error", "models/m.sql", True)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("MODEL (name shop.bad; SELECT 1 AS a", "unreadable-file"),
        ("MODEL (name shop.bad, dialect klingon); SELECT 1 AS a", "unreadable-file"),
        ("MODEL (name shop.bad); SELECT a b c FROM t", "syntax-error"),
        ("MODEL (name shop.bad);", "syntax-error"),
        ("MODEL (name shop.m); SELECT 1 AS a", "duplicate-model"),
    ],
)
def test_one_bad_model_hides_no_other(project, text, code):
    graph = built(project, QUERY, files={"models/z.sql": text})
    assert lineage(graph) == COPIED
    assert [(found.severity, found.code, found.file) for found in graph.diagnostics] == [
        ("error", code, "models/z.sql")
    ]


@pytest.mark.parametrize(
    ("file", "old", "new", "is_change"),
    [
        ("models/m.sql", "unique_key id", "unique_key t", True),
        ("models/m.sql", "INCREMENTAL_BY_UNIQUE_KEY (unique_key id, batch_size 1)", "FULL", True),
        ("models/m.sql", "@start_ds", "@end_ds", True),
        ("models/m.sql", "unique_key id, batch_size 1", "unique_key (ID), batch_size 9", False),
        ("models/s.sql", "kind", "cron '@hourly', kind", False),
        ("seeds/s.csv", "1,a", "1,b", True),
        ("seeds/s.csv", "1,a\n", '1,"a"\r\n', False),
        ("config.yaml", "1.2", "1.3", True),
    ],
)
def test_diff_against_a_revision(cli, project, file, old, new, is_change):
    body = "SELECT id, tax * @rate AS t FROM raw.orders WHERE day > @start_ds"
    seed = {"models/s.sql": f"MODEL (name shop.s, {SEED})", "seeds/s.csv": "id,name\n1,a\n"}
    files = with_model(body, "kind INCREMENTAL_BY_UNIQUE_KEY (unique_key id, batch_size 1)", seed)
    root = project(files)
    commit(root)
    project(edited(files, (file, old, new)))
    outcome = cli("diff", "HEAD", ".", "--format", "json", cwd=root)
    assert [change["grade"] for change in json.loads(outcome.out)["changes"]][:1] == [
        "changes-values"
    ] * is_change


def test_removing_a_column_that_an_embedded_model_passes_on(cli, project):
    reader = {"models/r.sql": "MODEL (name shop.r); SELECT t FROM shop.m"}
    old = project(with_model(QUERY, "kind EMBEDDED", reader), "old")
    new = project(with_model("SELECT id FROM raw.orders", "kind EMBEDDED", reader), "new")
    assert cli("diff", old, new).code == 1


@pytest.mark.parametrize(
    ("action", "code"),
    [("EVER 1", "syntax-error"), ("MATCHED AND source.no THEN UPDATE SET t = source.no", "unknown-column")],
)
def test_a_mistake_in_when_matched(project, action, code):
    graph = built(
        project, QUERY, f"kind INCREMENTAL_BY_UNIQUE_KEY (unique_key id, when_matched (WHEN {action}))"
    )
    assert (sorted(graph.datasets), findings(graph)) == (
        ["raw.orders", "raw.refunds", "shop.m"],
        [f"error {code} models/m.sql:1"],
    )
