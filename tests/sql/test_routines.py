"""Routines across the files of a project, and at sizes where a second reading of each would show."""

import pickle
import re
from itertools import permutations

import pytest

import lineagekit
from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.build.results import Recorder
from lineagekit.sql.reader import read_sql
from lineagekit.sql.state.script import SqlScript
from tests.support.generated.random_routines import RandomRoutines
from tests.support.sql_cases import lineage_of

TABLES = "CREATE TABLE t (a INT, b INT, c INT); CREATE TABLE dst (x INT, y INT);"
FILL = (
    "CREATE OR REPLACE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql AS $$\nBEGIN {}; RETURN NEW; END $$;"
)
ON_T = "CREATE TRIGGER fill BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION fill();"


def read_project(folder, dialect, files):
    folder.mkdir(exist_ok=True)
    (folder / "lineagekit.toml").write_text(f'dialect = "{dialect}"')
    for name, text in files.items():
        (folder / name).write_text(text)
    return lineagekit.from_project(folder)


def in_every_order(tmp_path, dialect, texts):
    """The one lineage that the files give, however they are named."""
    found = []
    for number, order in enumerate(permutations(texts)):
        files = {f"{letter}.sql": text for letter, text in zip("abcd", order, strict=False)}
        graph = read_project(tmp_path / f"order{number}", dialect, files)
        assert list(map(str, graph.diagnostics)) == [], files
        found.append(lineage_of(graph))
    assert all(lineage == found[0] for lineage in found)
    return found[0]


def test_arguments_pass_through_procedures_in_other_files(tmp_path):
    texts = [
        TABLES,
        "CREATE PROCEDURE dbo.put @v INT, @top INT OUT AS "
        "INSERT dst (x) VALUES (@v) SELECT @top = MAX(b) FROM t",
        "CREATE PROCEDURE dbo.pass @v INT AS DECLARE @top INT "
        "EXEC [dbo].[put] @v, @top OUT INSERT dst (y) VALUES (@top)",
        "DECLARE @a INT = (SELECT a FROM t WHERE c = 1) EXEC pass @a",
    ]
    assert in_every_order(tmp_path, "tsql", texts) == {"dst": "x = t.a; y = t.b | t.c"}


def test_functions_in_three_files_call_each_other(tmp_path):
    function = "CREATE FUNCTION dbo.{} () RETURNS INT AS BEGIN RETURN dbo.{}() + (SELECT {} FROM t) END"
    texts = [function.format(*names) for names in ("fga", "ghb", "hfc")]
    texts.append("CREATE VIEW v AS SELECT dbo.f() AS p, dbo.h() AS q")
    assert in_every_order(tmp_path, "tsql", texts) == {"v": "p = t.a t.b t.c; q = t.a t.b t.c |"}


def test_a_routine_calls_its_namesakes_in_other_files(tmp_path):
    texts = [
        "CREATE PROCEDURE a.put(v INT) LANGUAGE sql AS 'CALL b.put(v)'",
        "CREATE PROCEDURE b.put(v INT) LANGUAGE sql AS 'CALL b.put(1, v)'",
        "CREATE PROCEDURE b.put(v INT, w INT) LANGUAGE sql AS 'INSERT INTO dst (x, y) VALUES (v, w)'",
        "CALL a.put((SELECT a FROM t))",
    ]
    assert in_every_order(tmp_path, "postgres", texts) == {"dst": "x =; y = t.a |"}


def test_a_call_of_a_later_file_changes_no_fingerprint(tmp_path):
    def fingerprint(call):
        files = {
            "a.sql": f"INSERT INTO dst (x) SELECT a FROM t; {call}",
            "b.sql": "CREATE PROCEDURE put() LANGUAGE sql AS 'INSERT INTO dst (x) SELECT b FROM t'",
        }
        return read_project(tmp_path, "postgres", files).datasets["dst"].column("x").fingerprint

    assert fingerprint("CALL put()") == fingerprint("")


def test_a_table_argument_whose_type_is_in_another_file(tmp_path):
    texts = [
        "CREATE TYPE dbo.batch AS TABLE (m INT, o INT)",
        "CREATE PROCEDURE put @rows dbo.batch READONLY AS INSERT dst (y, x) SELECT * FROM @rows",
        "DECLARE @todo dbo.batch INSERT @todo SELECT a, b FROM t EXEC put @todo",
    ]
    assert in_every_order(tmp_path, "tsql", texts) == {
        "@todo": "m = t.a; o = t.b |",
        "@rows": "m = @todo.m; o = @todo.o |",
        "dst": "y = @rows.m; x = @rows.o |",
    }


def test_a_table_argument_whose_type_is_not_known():
    graph = lineagekit.from_sql(
        "CREATE PROCEDURE put @rows batch READONLY AS INSERT dst (x) SELECT m FROM @rows\nGO\n"
        "DECLARE @todo batch INSERT @todo (m, o) SELECT a, b FROM t EXEC put @todo",
        "tsql",
    )
    assert {("t", "a"), ("t", "b")}.intersection(graph.upstream("dst.x")) == {("t", "a")}


def test_a_trigger_and_its_function_in_other_files(tmp_path):
    texts = [TABLES, FILL.format("NEW.a := NEW.b; INSERT INTO dst (x) VALUES (NEW.c)"), ON_T]
    assert in_every_order(tmp_path, "postgres", texts) == {"t": "a = t.b |", "dst": "x = t.c |"}


def test_a_trigger_functions_lineage_and_mistakes_are_placed_in_its_own_file(tmp_path):
    function = "\n" + FILL.format("NEW.a := NEW.b * 2;\nINSERT INTO dst (z) VALUES (1)")
    graph = read_project(tmp_path, "postgres", {"function.sql": function, "tables.sql": TABLES + ON_T})
    column = graph.datasets["t"].column("a")
    assert (column.file, column.line, column.expression) == ("function.sql", 3, "NEW.b * 2")
    assert [(each.code, each.file, each.line) for each in graph.diagnostics] == [
        ("unknown-column", "function.sql", 4)
    ]


def test_a_function_that_no_trigger_runs_warns_on_its_own_line():
    graph = lineagekit.from_sql(
        f"{TABLES}\n\n{FILL.format('INSERT INTO dst (x) VALUES (NEW.a)')}", "postgres"
    )
    assert [(each.code, each.line) for each in graph.diagnostics] == [("unsupported-sql", 3)]


def test_migrations_replace_a_triggers_function_and_drop_what_it_read(tmp_path):
    files = {
        "V1__start.sql": TABLES + FILL.format("NEW.a := NEW.b") + ON_T,
        "V2__by_c.sql": "ALTER TABLE t DROP COLUMN b;" + FILL.format("NEW.a := NEW.c"),
    }
    graph = read_project(tmp_path, "postgres", files)
    assert (lineage_of(graph), graph.diagnostics) == ({"t": "a = t.c |"}, [])
    assert [column.name for column in graph.datasets["t"].columns] == ["a", "c"]
    assert lineage_of(read_project(tmp_path, "postgres", {"V3__end.sql": "DROP TRIGGER fill ON t;"})) == {}


def test_a_routine_calls_those_of_later_migrations(tmp_path):
    files = {
        "V1__start.sql": TABLES + FILL.format("CALL s.put(NEW.a + s.top())") + ON_T,
        "R__a.sql": "CREATE PROCEDURE s.put(v INT) LANGUAGE plpgsql AS 'BEGIN CALL s.store(v); END'",
        "R__b.sql": "CREATE PROCEDURE s.store(v INT) LANGUAGE sql AS 'INSERT INTO dst (x) VALUES (v)'",
        "R__c.sql": "CREATE FUNCTION s.top() RETURNS INT LANGUAGE sql AS 'SELECT max(b) FROM t'",
    }
    graph = read_project(tmp_path, "postgres", files)
    assert (lineage_of(graph), graph.diagnostics) == ({"dst": "x = t.a t.b |"}, [])


def test_a_trigger_that_has_fired_follows_a_renamed_column(tmp_path):
    files = {
        "V1__start.sql": TABLES + FILL.format("NEW.a := NEW.b") + ON_T + "INSERT INTO t (b) VALUES (1);",
        "V2__rename.sql": "ALTER TABLE t RENAME COLUMN b TO price;" + FILL.format("NEW.a := NEW.price"),
    }
    assert lineage_of(read_project(tmp_path, "postgres", files)) == {"t": "a = t.price; price = |"}


def test_a_script_that_drops_routines_takes_no_lineage_from_other_files(tmp_path):
    texts = [TABLES + FILL.format("NEW.a := NEW.b") + ON_T, "DROP TRIGGER fill ON t; DROP FUNCTION fill;"]
    assert in_every_order(tmp_path, "postgres", texts) == {"t": "a = t.b |"}


@pytest.mark.parametrize("step", [1, -1], ids=["callers first", "callers last"])
def test_procedures_that_each_call_the_next_twice(step):
    """There are 2 ** 300 paths."""
    procedures = [
        f"CREATE PROC p{n} @v INT, @w INT AS EXEC p{n + 1} @v, @w EXEC p{n + 1} @w, @v" for n in range(300)
    ]
    procedures.append("CREATE PROC p300 @v INT, @w INT AS INSERT dst (x) VALUES (@v)")
    call = "DECLARE @a INT, @b INT SELECT @a = a, @b = b FROM t EXEC p0 @a, @b"
    graph = lineagekit.from_sql("\nGO\n".join([*procedures[::step], call]), "tsql")
    assert (lineage_of(graph), graph.diagnostics) == ({"dst": "x = t.a t.b |"}, [])
    assert len(graph.steps) == 2


def test_a_constant_argument_changes_no_fingerprint_and_a_computed_one_does():
    def fingerprint(calls):
        procedure = "CREATE PROCEDURE put(v INT) LANGUAGE sql AS 'INSERT INTO dst (x) VALUES (v)';"
        return lineagekit.from_sql(procedure + calls, "postgres").datasets["dst"].column("x").fingerprint

    assert fingerprint("") == fingerprint("CALL put(1)")
    assert fingerprint("CALL put((SELECT a * 2 FROM t))") != fingerprint("CALL put((SELECT a * 3 FROM t))")


def test_what_is_kept_of_routines_can_be_pickled_and_holds_no_secret():
    sql = TABLES + FILL.format("NEW.a := pgp_sym_encrypt(NEW.b, 'hunter2-key')") + ON_T
    builder = GraphBuilder()
    recorder = Recorder(builder)
    with recorder.recording():
        read_sql(SqlScript(sql, "postgres", "a.sql", "result"), builder)
    result, other = pickle.loads(pickle.dumps(recorder.result())), GraphBuilder()
    assert result.holds(other)
    result.apply(other)
    assert lineage_of(other.finish()) == {"t": "a = t.b |"}
    assert "hunter2" not in other.finish().to_document().model_dump_json()


@pytest.mark.postgres
@pytest.mark.parametrize("seed", range(40))
def test_a_column_comes_from_just_the_sources_that_postgres_puts_into_it(postgres_url, seed):
    import psycopg

    routines = RandomRoutines(seed)
    script = routines.script()
    graph = lineagekit.from_sql(script, "postgres")
    assert graph.diagnostics == [], script
    with psycopg.connect(postgres_url) as connection, connection.transaction(force_rollback=True):
        connection.execute(f"CREATE SCHEMA routines; SET LOCAL search_path = routines; {script}")
        for table, columns in routines.tables.items():
            for column in columns:
                held = str(connection.execute(f"SELECT {column} FROM {table}").fetchall())
                found = {node.column for node in graph.upstream(f"{table}.{column}") if node.dataset == "src"}
                assert found == set(re.findall(r"<(\w+)>", held)), f"{table}.{column} in {script}"
