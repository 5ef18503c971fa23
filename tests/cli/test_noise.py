"""Only the diagnostics that bear on an answer are printed, and one cause is one entry."""

import json

import pytest

from tests.support.dbt_manifests import dbt_files, model

PAY = "CREATE TABLE raw.staff (id INT, pay INT); CREATE VIEW pay AS SELECT id, pay FROM raw.staff;"


def stars(count, table):
    return {f"other_{n:02}.sql": f"CREATE VIEW other_{n} AS SELECT * FROM {table(n)}" for n in range(count)}


@pytest.mark.parametrize(
    "command",
    [
        ["upstream", "pay.pay"],
        ["downstream", "raw.staff.pay"],
        ["extract", "--select", "+pay", "--strict"],
        ["report", "column", "pay.pay"],
        ["report", "pii"],
    ],
)
def test_warnings_about_other_datasets_are_counted(cli, project, command):
    root = project({"pay.sql": PAY} | stars(30, "raw.t{}".format))
    outcome = cli(*command, root)
    assert outcome.code == 0
    assert outcome.err.splitlines()[:-1] == [
        "With no bearing on this answer: 30 warnings. Add --all-diagnostics to list all."
    ]
    assert cli(*command, root, "--all-diagnostics").err.count("unknown-schema") == 30


def test_a_strict_build_of_a_selection_passes_over_warnings_elsewhere(cli, project, tmp_path):
    root = project({"pay.sql": PAY} | stars(1, "raw.t{}".format))
    assert cli("build", root, "--out", tmp_path / "some", "--strict", "--select", "pay").code == 0
    assert cli("build", root, "--out", tmp_path / "all", "--strict").code == 1


def test_a_hook_that_runs_unseen_bears_on_every_answer(cli, project):
    hook = {"post-hook": [{"sql": "insert into {{ run_query('select 1').columns[0][0] }} select 1"}]}
    staff = model("staff", "select 1 as id, 2 as pay")
    ids = model("ids", "select id from db.main.staff", staff)
    root = project(dbt_files(staff, ids, model("other", "select 1 as a", config=hook)))
    assert "dbt-hook" in cli("upstream", "ids.id", root).err
    assert "dbt-hook" in cli("downstream", "staff.pay", root).err
    assert "staff,pay,cannot tell" in cli("report", "unused", root, "--format", "csv").out


def test_a_doubt_about_one_column_is_not_printed_for_another(cli, project):
    root = project({"q.sql": "CREATE VIEW v AS SELECT a.x, y FROM a, b"})
    assert "unresolved-column" not in cli("upstream", "v.x", root).err
    assert "unresolved-column" in cli("upstream", "v.y", root).err
    assert cli("extract", root, "--select", "v", "--strict").code == 1


def test_a_doubt_about_rows_is_printed_when_rows_are_followed(cli, project):
    root = project({"q.sql": "CREATE VIEW v AS SELECT a.x FROM a, b WHERE y > 0"})
    assert "unresolved-column" not in cli("upstream", "v.x", root).err
    assert "unresolved-column" in cli("upstream", "v.x", root, "--rows").err
    assert "unresolved-column" in cli("report", "column", "v.x", root).err


def test_a_broken_statement_may_hide_a_reader_and_always_fails_the_command(cli, project):
    root = project({"pay.sql": PAY, "bad.sql": "CREATE VIEW bad AS SELECT ( FROM"})
    down, up = cli("downstream", "pay.pay", root), cli("upstream", "pay.pay", root)
    assert "bad.sql:1: syntax-error" in down.err
    assert "syntax-error" not in up.err
    assert "With no bearing on this answer: 1 error." in up.err
    assert (down.code, up.code, cli("extract", root, "--select", "pay").code) == (1, 1, 1)


@pytest.mark.parametrize("direction", ["upstream", "downstream"])
@pytest.mark.parametrize(
    ("sql", "code"), [("SELEC 1", "syntax-error"), ("DO $$ BEGIN EXECUTE 'x' || y; END $$", "dynamic-sql")]
)
def test_code_with_no_known_target_bears_on_every_answer(cli, project, direction, sql, code):
    root = project({"pay.sql": PAY, "odd.sql": sql})
    assert code in cli(direction, "pay.pay", root, "--dialect", "postgres").err


def test_a_name_that_is_not_found_comes_with_what_could_not_be_read(cli, project):
    outcome = cli("upstream", "gone.x", project({"bad.sql": "SELEC 1"} | stars(3, "t{}".format)))
    assert outcome.code == 2
    assert "syntax-error" in outcome.err
    assert "unknown-schema" not in outcome.err


def test_one_cause_is_one_entry(cli, project, tmp_path):
    root = project(stars(30, lambda n: "raw.events"))
    entry, advice, _ = cli("build", root, "--out", tmp_path / "docs").err.splitlines()
    assert entry.endswith("(29 more like it, at other_01.sql:1, other_02.sql:1, other_03.sql:1, ...)")
    assert advice == "`lineagekit extract --all-diagnostics` will list all 30."
    assert len(json.loads(cli("extract", root, "--format", "json").out)["diagnostics"]) == 30


def test_a_flood_of_one_code_does_not_bury_an_error(cli, project):
    lines = cli("extract", project(stars(30, "t{}".format) | {"z.sql": "SELEC 1"})).err.splitlines()
    assert len(lines) == 9
    assert "syntax-error" in lines[5]
    assert lines[6] == "... and 25 more unknown-schema warnings."


PARTS = {
    "staging.sql": "CREATE VIEW staging.sales AS SELECT id, total FROM raw.sales;",
    "other.sql": "CREATE VIEW mart.other AS SELECT 1 AS id, 2 AS extra;",
    "sales.yaml": "name: sales\nnamespace: raw\nschema:\n  - {name: id, type: integer}\n  - {name: total}\n",
    "other.yaml": "name: other\nnamespace: mart\nschema:\n  - {name: id, type: integer}\n",
    "functions.sql": "CREATE FUNCTION mine.f(x INT) RETURNS INT LANGUAGE sql AS 'SELECT x + 1';",
    "lineagekit.toml": """dialect = "postgres"
contracts = ["*.yaml"]
[datasets."mart.other".lineage]
id = ["staging.sales.total"]
""",
}


@pytest.mark.parametrize(
    "query",
    [
        "SELECT id FROM staging.sales",
        "SELECT * FROM staging.sales",
        "SELECT extra FROM mart.other",
        "SELECT mine.f(id) AS next FROM raw.sales",
        "SELECT 1 AS one",
    ],
)
def test_one_file_gets_no_warning_that_the_whole_project_disproves(cli, project, query):
    root = project(PARTS | {"out.sql": f"CREATE VIEW mart.own AS {query};"})
    assert cli("extract", "--strict", cwd=root).code == 0
    outcome = cli("extract", "out.sql", "--strict", cwd=root)
    assert (outcome.code, len(outcome.err.splitlines())) == (0, 1), outcome.err
    assert outcome.out.startswith("mart.own")


def test_one_file_keeps_its_own_error_and_takes_on_no_other(cli, project):
    files = {"bad.sql": "SELEC 1", "wrong.sql": "CREATE VIEW w AS SELECT nope FROM raw.sales"}
    root = project(PARTS | files | {"out.sql": "CREATE VIEW v AS SELECT * FROM staging.sales"})
    assert cli("extract", "out.sql", cwd=root).code == 0
    wrong = cli("extract", "wrong.sql", cwd=root)
    assert wrong.code == 1
    assert "`nope` is not a column" in wrong.err
    assert "bad.sql" not in wrong.err


def test_one_file_does_not_list_the_datasets_of_other_contracts(cli, project):
    assert cli("extract", "staging.sql", cwd=project(PARTS)).out.splitlines()[-1] == "sources  raw.sales"


def test_a_walk_in_one_file_says_that_it_saw_only_that(cli, project):
    root = project(PARTS | {"out.sql": "CREATE VIEW v AS SELECT * FROM staging.sales"})
    assert "Only a part of the project was read" in cli("upstream", "v", "out.sql", cwd=root).err
