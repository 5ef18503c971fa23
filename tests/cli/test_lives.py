"""The commands that run or compare a project, where a table has had several lives."""

import pytest

LOAD = """CREATE TABLE w AS SELECT b AS v FROM raw;
TRUNCATE w;
INSERT INTO w SELECT a FROM raw;
CREATE OR REPLACE TABLE w AS SELECT v * 10 AS v FROM w;
CREATE TABLE totals AS SELECT SUM(v) AS v FROM w"""
FILES = {
    "lineagekit.toml": 'dialect = "duckdb"\ncontracts = ["totals.yaml"]\n'
    '[datasets.raw]\nuri = "raw.csv"\ncolumns = {a = "INT", b = "INT"}',
    "raw.csv": "a,b\n1,100\n2,200\n",
    "totals.yaml": "name: totals\nchecks: [{name: sum, kind: range, columns: [v], min: 30, max: 30}]",
    "load.sql": LOAD,
}


@pytest.fixture
def folder(project):
    return project(FILES)


def test_check_computes_each_life(cli, folder):
    done = cli("check", "--run", cwd=folder)
    assert (done.code, done.out.splitlines()[-1]) == (0, "Passed: 1 passed, 0 failed, 0 warned, 0 not run.")


def test_verify_sees_the_edges_of_each_life(cli, folder):
    assert "Ran 4 of 4 steps; observed 4 of 4 column edges" in cli("verify", cwd=folder).out


def test_the_end_of_another_table_is_no_change(cli, project, folder):
    edited = project(FILES | {"load.sql": f"CREATE TABLE q (a INT); DROP TABLE q; {LOAD}"}, "edited")
    assert cli("diff", folder, edited).out.startswith("No change")
