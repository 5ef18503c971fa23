import csv
import io
import re
from dataclasses import replace

import pytest

import lineagekit
from lineagekit.model.datasets import ColumnName, Exposure

SQL = """CREATE TABLE raw.people (id INT, email TEXT, age INT, fax TEXT, active BOOLEAN);
CREATE VIEW stg.people AS SELECT id, LOWER(email) AS email, age * 12 AS months FROM raw.people WHERE active;
CREATE VIEW mart.safe AS SELECT MD5(email) AS token, email AS fake, months FROM stg.people;
CREATE VIEW mart.adults AS SELECT id FROM stg.people WHERE months > 216 AND email LIKE '%.org';
CREATE VIEW mart.own AS SELECT token, months + 1 AS next FROM mart.safe;
CREATE VIEW mart.leak AS SELECT email FROM raw.people;
"""
FILES = {
    "q.sql": SQL,
    "people.yaml": "name: people\nnamespace: stg\nschema:\n  - {name: email, type: string, tags: [pii]}",
    "safe.yaml": """name: safe
namespace: mart
schema:
  - {name: token, type: string, masks: [pii]}
  - {name: fake, type: string, masks: [pii]}
""",
    "lineagekit.toml": """contracts = ["*.yaml"]
[datasets."mart.own"]
owner = "finance"
[datasets."raw.*"]
owner = "crm"
""",
}
KINDS = [
    ["column", "stg.people.months"],
    ["pii"],
    ["owner", "finance"],
    ["exposure", "board"],
    ["unused"],
    ["inexact"],
]


@pytest.fixture
def saved(project, tmp_path):
    """A document of the project, with a dashboard, and a metric that names its one column."""

    def save(files=FILES):
        graph = lineagekit.from_project(project(files))
        if "mart.own" in graph.datasets:
            metric = Exposure("growth", reads=("mart.own",), columns=(ColumnName("mart.own", "next"),))
            graph.exposures += [metric, Exposure("board", "dashboard", "sales", reads=("mart.adults",))]
        graph.to_document().save(tmp_path / "lineage.json")
        return tmp_path / "lineage.json"

    return save


@pytest.fixture
def rows(cli):
    def read(fields, *arguments):
        table = csv.DictReader(io.StringIO(cli("report", *arguments, "--format", "csv").out))
        return [" | ".join(row[field] for field in fields.split()) for row in table]

    return read


def test_a_column_from_end_to_end(rows, saved):
    assert rows("part dataset column inputs formula role", "column", "stg.people.months", saved()) == [
        "source | raw.people | age |  |  | ",
        "column | stg.people | months | raw.people.age | age * 12 | transformation",
        "downstream | mart.safe | months | stg.people.months |  | identity",
        "downstream | mart.own | next | mart.safe.months | months + 1 | transformation",
        "upstream rows | stg.people |  | raw.people.active |  | filter",
        "downstream rows | mart.adults |  | stg.people.months |  | filter",
        "exposure | growth |  | mart.own |  | reads it",
        "exposure | board |  | mart.adults |  | reads rows that it decides",
    ]


def test_a_column_comes_after_all_that_it_is_made_from(rows, project):
    sql = """CREATE TABLE a AS SELECT x FROM z; CREATE TABLE b AS SELECT x FROM a;
    INSERT INTO b SELECT x + 1 FROM b; CREATE TABLE c AS SELECT z.x + b.x AS x FROM z, b"""
    assert rows("dataset hops", "column", "c.x", project({"q.sql": sql})) == [
        "z | 1",
        "a | 2",
        "b | 1",
        "c | 0",
    ]


def test_personal_data_and_its_masks(cli, rows, saved):
    assert sorted(rows("status dataset column comes_from", "pii", saved())) == [
        "decides rows | mart.adults |  | stg.people.email",
        "masked but copied | mart.safe | fake | stg.people.email",
        "masked | mart.safe | token | stg.people.email",
        "may hold | mart.leak | email | ",
        "may hold | raw.people | email | ",
        "tagged | stg.people | email | ",
    ]
    assert "It is a plain copy, so nothing hides the value." in cli("report", "pii", saved()).out


def test_a_tag_on_a_dataset_is_followed_to_an_exposure(rows, saved):
    files = {"q.sql": SQL, "lineagekit.toml": '[datasets."stg.people"]\ntags = ["PII.Sensitive"]'}
    found = rows("status dataset column comes_from", "pii", saved(files))
    assert "carries | mart.own | next | stg.people.months" in found
    assert "exposure | growth |  | mart.own.next" in found


def test_no_tag_is_not_taken_for_no_personal_data(cli, project):
    root = project({"q.sql": "CREATE VIEW v AS SELECT email, password FROM t"})
    assert "does not mean that the project holds no personal data" in cli("report", "pii", root).out


def test_an_owner_needs_the_columns_that_feed_it_or_decide_its_rows(rows, saved):
    assert rows("dataset hops owner columns read_by", "owner", "Finance", saved()) == [
        "mart.safe | 1 |  | token; months | mart.own",
        "stg.people | 2 |  | email; months | mart.safe",
        "raw.people | 3 | crm | email; age; active | stg.people",
    ]


def test_an_exposure_that_names_its_columns_needs_only_those(rows, saved):
    assert rows("dataset columns", "exposure", "growth", saved()) == [
        "mart.own | next",
        "mart.safe | months",
        "stg.people | months",
        "raw.people | age; active",
    ]
    assert rows("dataset", "owner", "sales", saved()) == ["mart.adults", "stg.people", "raw.people"]


def test_columns_that_nothing_reads(rows, saved):
    assert rows("dataset column verdict notes", "unused", saved()) == [
        "mart.adults | id | cannot tell | ",
        "mart.leak | email | final | ",
        "mart.own | token | unread | ",
        "mart.safe | fake | unread | in its contract",
        "raw.people | fax | unread | ",
    ]


def test_a_reader_outside_the_selection_still_counts(rows, saved):
    assert rows("dataset column", "unused", saved(), "--select", "raw") == ["raw.people | fax"]


@pytest.mark.parametrize(
    ("sql", "verdict"),
    [
        ("INSERT INTO t (b) SELECT b + 1 FROM t", "unread | "),
        (
            "CREATE VIEW w AS WITH c AS (SELECT a, b FROM t) SELECT a FROM c",
            "unread | its name is in the SQL of `w`",
        ),
        ("CREATE VIEW w AS SELECT x.* FROM t, x", "cannot tell | "),
        ("SELEC 1", "cannot tell | "),
        ("DO $$ BEGIN EXECUTE 'x' || y; END $$", "cannot tell | "),
        ("CREATE VIEW w AS SELECT a FROM t WHERE (", "cannot tell | "),
    ],
)
def test_how_sure_an_unread_column_is(rows, project, sql, verdict):
    files = {"t.sql": "CREATE TABLE t (a INT, b INT); CREATE VIEW v AS SELECT a FROM t", "more.sql": sql}
    found = rows("dataset column verdict notes", "unused", project(files), "--dialect", "postgres")
    assert [row for row in found if row.startswith("t |")] == [f"t | b | {verdict}"]


def test_a_star_over_unknown_columns_may_read_any(rows, project):
    sql = "CREATE VIEW s AS SELECT *, 1 AS one FROM t; CREATE VIEW v AS SELECT * EXCLUDE (one) FROM s"
    found = rows("dataset column verdict", "unused", project({"q.sql": sql}), "--dialect", "duckdb")
    assert "s | one | cannot tell" in found


def test_a_part_of_a_project_shows_no_column_to_be_unread(rows, project):
    root = project(FILES)
    assert "unread" in rows("verdict", "unused", root)
    assert "unread" not in rows("verdict", "unused", root / "q.sql")


DOUBTS = """CREATE VIEW s1 AS SELECT * FROM raw.a;
CREATE VIEW s2 AS SELECT * FROM s1;
CREATE VIEW m AS SELECT s2.x, s2.y + 1 AS y FROM s2;
CREATE VIEW n AS SELECT z, raw.b.sure FROM raw.b, raw.c;
CREATE VIEW top AS SELECT m.x + n.z AS mixed, n.z, n.sure FROM m, n;
"""


def test_cures_are_ranked_by_what_each_alone_would_fix(rows, project):
    assert rows("fixes reaches own_columns code", "inexact", project({"q.sql": DOUBTS})) == [
        "8 | 9 | 6 | unknown-schema",
        "2 | 3 | 1 | unresolved-column",
    ]


@pytest.mark.parametrize(
    ("rank", "cured"),
    [
        (0, "CREATE TABLE raw.a (x INT, y INT);" + DOUBTS),
        (1, DOUBTS.replace("SELECT z,", "SELECT raw.b.z,")),
    ],
)
def test_a_cure_fixes_as_many_columns_as_it_is_credited_with(cli, rows, project, rank, cured):
    def in_doubt(sql):
        return int(
            re.search(r"In doubt:\*\* (\d+)", cli("report", "inexact", project({"q.sql": sql})).out)[1]
        )

    promised = int(rows("fixes", "inexact", project({"q.sql": DOUBTS}))[rank])
    assert in_doubt(DOUBTS) - in_doubt(cured) == promised


def test_a_selection_counts_its_own_columns_wherever_their_cause_lies(rows, project):
    root = project({"q.sql": DOUBTS, "bad.sql": "SELEC 1"})
    assert rows("fixes reaches code", "inexact", root, "-s", "m") == [
        "2 | 2 | unknown-schema",
        " |  | syntax-error",
    ]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["column", "mart.own.nxt"], "Did you mean `next`?"),
        (["column", "mart.own"], "as in `mart.own.token`"),
        (["owner", "finanse"], "Did you mean `finance`?"),
        (["exposure", "bord"], "Did you mean `board`?"),
        (["unsed"], "Did you mean 'unused'?"),
    ],
)
def test_an_unknown_name_gets_the_nearest(cli, saved, arguments, said):
    outcome = cli("report", *arguments, saved())
    assert (outcome.code, outcome.out) == (2, "")
    assert said in outcome.err


HOSTILE = "=1+<b>|x\n# `y`"


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind[0])
def test_users_text_stays_text(cli, saved, kind):
    more = {
        "=.sql": 'CREATE VIEW "=v<i>|" AS SELECT *, p.email || p.months AS "=|" FROM stg.people p, "<t>|"'
    }
    path = saved(FILES | more)
    document = lineagekit.LineageDocument.load(path)
    for dataset in document.datasets:
        dataset.owner = dataset.owner or HOSTILE
    document.exposures = [replace(each, kind=HOSTILE, description=HOSTILE) for each in document.exposures]
    document.save(path)
    cells = [
        cell for row in csv.reader(io.StringIO(cli("report", *kind, path, "-f", "csv").out)) for cell in row
    ]
    assert any(cell.startswith("'=") for cell in cells)
    assert not any(cell.startswith("=") for cell in cells)
    page = re.sub(r"```mermaid.*?```\n\n", "", cli("report", *kind, path).out, flags=re.DOTALL)
    assert set(re.findall("<[^>]*>", page)) <= {"<br />", "<code>", "</code>"}
    for table in re.findall(r"(?:^\|.*\n)+", page, re.MULTILINE):
        assert len({len(re.findall(r"(?<!\\)\|", line)) for line in table.splitlines()}) == 1, table


def test_a_template_can_be_replaced(cli, saved, project):
    own = project(
        {"reports/unused.md.j2": "{{ columns | length }} in {{ document.datasets | length }}"}, "own"
    )
    assert cli("report", "unused", saved(), "--templates", own).out == "5 in 6\n"
