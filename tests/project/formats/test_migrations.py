import pytest

import lineagekit

START, ADD, DROP = "CREATE TABLE w (a INT)", "ALTER TABLE w ADD b INT, ADD c INT", "ALTER TABLE w DROP b"
UNDO = "DROP TABLE w"
LIQUIBASE = "--liquibase formatted sql\n\n--changeset shop:1\n"


def read(project, files, dialect="postgres"):
    return lineagekit.from_project(project(files), dialect=dialect)


def columns(graph):
    return {name: [column.name for column in dataset.columns] for name, dataset in graph.datasets.items()}


def halves(up, down):
    """The three steps, each with a half that must not run."""
    steps = {"1_start": START, "2_add": ADD, "10_drop": DROP}
    return {f"db/{name}.sql": f"{up}\n{sql};\n{down}\n{UNDO};\n" for name, sql in steps.items()}


LAYOUTS = {
    "flyway": {"V1__a.sql": START, "V1.2__b.sql": ADD, "V1_10__c.sql": DROP, "U1_10__c.sql": UNDO},
    "flyway in subfolders": {"z/V1__a.sql": START, "a/V2__b.sql": ADD, "m/R__c.sql": DROP},
    "golang-migrate": {"1_a.up.sql": START, "2_b.up.sql": ADD, "10_c.up.sql": DROP, "10_c.down.sql": UNDO},
    "diesel": {"m/1_a/up.sql": START, "m/2_b/up.sql": ADD, "m/10_c/up.sql": DROP, "m/10_c/down.sql": UNDO},
    "prisma": {f"p/{n}_step/migration.sql": sql for n, sql in [(1, START), (2, ADD), (10, DROP)]},
    "plain numbers": {"1_a.sql": START, "1.1_b.sql": ADD, "10-c.sql": DROP},
    "dates": {"2024-01-02_a.sql": START, "2024-1-10_b.sql": ADD, "2025-01-01_a.sql": DROP},
    "numbered folders": {"1_a/z.sql": START, "2_b/1_x.sql": ADD, "10_c/a.sql": DROP},
    "goose": halves("-- +goose Up", "-- +goose Down"),
    "goose from Windows": {
        k: v.replace("\n", "\r\n") for k, v in halves("-- +goose up", "--+goose down").items()
    },
    "dbmate": halves("-- migrate:up transaction:false", "-- migrate:down"),
    "sql-migrate": halves("-- +migrate Up", "-- +migrate Down"),
    "play": halves("# --- !Ups", "# --- !Downs"),
    "tern": halves("", "---- create above / drop below ----"),
    "mybatis": halves("-- // step", "-- //@UNDO"),
    "node-pg-migrate": halves("-- Up Migration", "-- Down Migration"),
    "liquibase": {
        "db/changes.sql": f"{LIQUIBASE}{START}\n--rollback {UNDO};\n"
        f"--changeset shop:2 endDelimiter:@@\n{ADD}\n@@\n"
        f"--changeset shop:3 ignore:true\n{UNDO};\n--changeset shop:4\n{DROP}\n"
    },
    "liquibase with a changelog": {
        "db/sql/z.sql": LIQUIBASE + START,
        "db/sql/y.sql": LIQUIBASE + ADD,
        "db/last/x.sql": LIQUIBASE + DROP,
        "db/changelog.yaml": "- include: {file: db/sql/z.sql }\n- include:\n    file: sql/y.sql\n"
        "- includeAll:\n    path: last/\n",
    },
    "sqitch": {
        "sqitch.plan": "%project=w\n\nz 2024-01-01\n@v1 2024-01-01\ny [z] 2024-01-02\nx 2024-01-03\n",
        "deploy/z.sql": START,
        "deploy/y.sql": ADD,
        "deploy/x.sql": DROP,
        "revert/z.sql": UNDO,
        "verify/y.sql": "SELECT b FROM w",
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_tools_order(project, layout):
    graph = read(project, LAYOUTS[layout])
    assert (columns(graph), graph.diagnostics) == ({"w": ["a", "c"]}, [])


def test_a_statement_is_judged_at_its_turn(project):
    graph = read(
        project,
        {
            "V1__a.sql": f"{START};\nCREATE TABLE early AS SELECT b FROM w",
            "V2__b.sql": f"{ADD}; CREATE TABLE kept AS SELECT b FROM w; SELECT setval('s', MAX(a)) FROM w",
            "V3__c.sql": DROP,
            "report.sql": "\n\nSELECT b FROM w",
        },
    )
    assert [(found.code, found.file, found.line) for found in graph.diagnostics] == [
        ("unknown-column", "V1__a.sql", 2),
        ("unknown-column", "report.sql", 3),
    ]
    assert graph.upstream("kept.b") == [lineagekit.Node("w@V3__c.sql#1", "b")]
    assert {name for name, found in graph.datasets.items() if found.kind == "table"} == {
        "w",
        "early",
        "kept",
        "report",
    }


def test_a_rebuilt_table_keeps_its_lineage(project):
    rebuild = (
        "CREATE TABLE w2 (z INT); INSERT INTO w2 SELECT a FROM w; DROP TABLE w; ALTER TABLE w2 RENAME TO w"
    )
    graph = read(
        project, {"V1__a.sql": "CREATE TABLE w AS SELECT a FROM raw", "V2__b.sql": rebuild}, "postgres"
    )
    assert columns(graph) == {"raw": ["a"], "w": ["z"], "w@V2__b.sql#1": ["a"]}
    assert list(map(str, graph.upstream("w.z"))) == ["w@V2__b.sql#1.a", "raw.a"]


def test_a_migration_that_asks_the_catalog_first_does_what_it_says(project):
    files = {
        "V1__a.sql": f"{START}; CREATE TABLE gone (a INT); ALTER TABLE w ADD b INT",
        "V2__b.sql": f"IF NOT EXISTS (SELECT 1 FROM sys.tables WHERE name = 'w') {START}\nGO\n"
        "IF EXISTS (SELECT 1 FROM sys.tables WHERE name = 'gone') DROP TABLE dbo.gone",
    }
    assert columns(read(project, files, "tsql")) == {"w": ["a", "b"]}


def test_two_databases_have_an_order_each(project):
    files = {"x/V1__a.sql": START, "x/V2__b.sql": UNDO, "y/V1__a.sql": "CREATE TABLE v (a INT)"}
    assert columns(read(project, files)) == {"v": ["a"]}


def test_a_numbered_pipeline_is_read_in_the_order_of_its_needs(project):
    files = {"1_drill_down.sql": "SELECT * FROM w", "2_make.sql": "CREATE OR REPLACE VIEW w AS SELECT 1 AS a"}
    assert columns(read(project, files)) == {"1_drill_down": ["a"], "w": ["a"]}


def test_scripts_with_no_order_drop_only_their_own_tables(project):
    work = "CREATE TABLE w AS SELECT {0} AS v FROM raw; CREATE TABLE of_{0} AS SELECT v FROM w; DROP TABLE w"
    files = {"a.sql": work.format("a"), "b.sql": work.format("b"), "clean.sql": "DROP TABLE of_a"}
    graph = read(project, files)
    assert [str(graph.upstream(f"of_{name}.v")[-1]) for name in "ab"] == ["raw.a", "raw.b"]


def test_a_partition_in_another_file_gets_its_tables_rows(project):
    files = {
        "a.sql": "INSERT INTO w SELECT a FROM raw",
        "b.sql": "CREATE TABLE w1 PARTITION OF w DEFAULT",
        "c.sql": f"{START} PARTITION BY LIST (a)",
    }
    assert read(project, files).upstream("w1.a") == [lineagekit.Node("raw", "a")]


def test_a_schema_of_today_does_not_judge_an_earlier_migration(project):
    files = {
        "V1__a.sql": "ALTER TABLE w ADD c INT; UPDATE w SET c = b; SELECT nope FROM fixed",
        "V2__b.sql": DROP,
        "schema.yaml": "w: {a: INT, c: INT}\nfixed: {a: INT}",
        "lineagekit.toml": 'schemas = ["schema.yaml"]',
    }
    graph = read(project, files)
    assert [found.message.partition(".")[0] for found in graph.diagnostics] == [
        "`nope` is not a column of fixed"
    ]
    assert columns(graph) == {"w": ["a", "c"], "w@V2__b.sql#1": ["b"]}


def test_numbered_folders_that_cannot_run_by_name_are_read_in_the_order_of_their_needs(project):
    files = {
        "1_stage/a.sql": "CREATE TABLE v AS SELECT * FROM w",
        "1_stage/b.sql": START,
        "2_more/a.sql": ADD,
    }
    assert columns(read(project, files))["v"] == ["a", "b", "c"]


def test_a_placeholder_needs_a_value_only_where_it_could_change_the_lineage(project):
    files = {
        "V1__a.sql": "CREATE SCHEMA ${app}; CREATE TABLE ${app}.w (a INT) TABLESPACE ${disk};"
        'GRANT SELECT ON "${app}".w TO ${reader}; CREATE TABLE ${flyway:defaultSchema}.v (a INT);'
        "CREATE TABLE ${given}.u (a INT)",
        "V2__b.sql": "ALTER TABLE v ${change}",
        "lineagekit.toml": 'vars = {given = "set"}',
    }
    graph = read(project, files)
    assert list(graph.datasets) == ["app.w", "set.u", "v"]
    assert [(found.code, found.file) for found in graph.diagnostics] == [("unset-variable", "V2__b.sql")]


def test_gooses_mark_ends_a_statement(project):
    block = "-- +goose StatementBegin\n{}\n-- +goose StatementEnd\n"
    text = "-- +goose Up\n" + block.format(START) + block.format(ADD)
    assert columns(read(project, {"1_a.sql": text})) == {"w": ["a", "b", "c"]}
