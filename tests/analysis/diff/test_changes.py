"""Each kind of change and of non-change, as an edit to a real project."""

from itertools import count

import pytest

from lineagekit.analysis.diff import LineageDiff, diff_documents
from tests.support.diffs import SHOP, document_of, edited, reached, told

RAW, ORDERS, REVENUE = "sql/raw.sql", "sql/orders.sql", "sql/revenue.sql"
CONTACTS, BEST, SCORES = "sql/contacts.sql", "sql/best.sql", "pipelines/scores.py"
LABELS, CONTRACT = "pipelines/labels.py", "contracts/customers.yaml"

RENAME_TOTAL = (ORDERS, "  total,", "  total AS paid_total,")
FOLLOW_IN_SQL = (REVENUE, "s.total", "s.paid_total")
FOLLOW_IN_POLARS = (SCORES, '"total"', '"paid_total"')

NON_CHANGES = {
    "nothing": [],
    "sql formatting": [(ORDERS, " ".join(SHOP[ORDERS].split()))],
    "sql line ends and BOM": [(ORDERS, "\ufeff" + SHOP[ORDERS].replace("\n", "\r\n"))],
    "sql lower case": [(ORDERS, SHOP[ORDERS].lower()), (REVENUE, SHOP[REVENUE].lower())],
    "sql upper case": [(REVENUE, SHOP[REVENUE].upper())],
    "sql comments": [(ORDERS, "* 1.2", "/* VAT */ * 1.2"), (ORDERS, "'paid'", "'paid' -- only these")],
    "sql parentheses": [(ORDERS, "o.amount * 1.2", "((o.amount) * 1.2)")],
    "sql table alias": [(ORDERS, " o.", " src."), (ORDERS, "AS o\n", "src\n")],
    "sql column alias": [(ORDERS, "gross", "with_vat")],
    "sql CTE name": [(ORDERS, "rounded", "tidy")],
    "sql extra CTE": [
        (ORDERS, ")\nSELECT", "),\nfinal AS (SELECT * FROM rounded)\nSELECT"),
        (ORDERS, "rounded;", "final;"),
    ],
    "sql unused CTE": [(ORDERS, "WITH", "WITH unused AS (SELECT 1 AS one),")],
    "sql moved lines": [
        (ORDERS, "CREATE", "\n\n-- Orders\nCREATE"),
        (ORDERS, "  tax,\n  note", "  note,\n  tax"),
    ],
    "sql moved file": [(ORDERS, None), ("sql/staging/o.sql", SHOP[ORDERS])],
    "sql inner join spelt out": [(REVENUE, "JOIN", "INNER JOIN")],
    "sql group by position": [(REVENUE, "BY c.country", "BY 1")],
    "polars formatting": [(SCORES, '"', "'"), (LABELS, '"-".join(', "'-' . join( ")],
    "polars comments": [(LABELS, '    return "', '    """Loud."""\n    # Agreed.\n    return "')],
    "polars variable": [(SCORES, "large", "big")],
    "polars alias": [(SCORES, "twice", "double")],
    "polars moved lines": [(SCORES, "import lineagekit\n", "import lineagekit\n\n\n\n")],
    "polars moved file": [(SCORES, None), ("pipelines/other.py", SHOP[SCORES])],
    "polars function name": [(SCORES, "def scores", "def compute")],
    "polars alias spelling": [(SCORES, 'score=pl.col("twice") + 1', '(pl.col("twice") + 1).alias("score")')],
    "contract formatting": [(CONTRACT, "schema:", "\n# The CRM's export.\nschema:")],
}

CHANGES = {
    "sql column added": ([(CONTACTS, "id,", "id, 1 AS one,")], ["additive added mart.contacts.one"]),
    "sql unread column removed": (
        [(ORDERS, "tax,\n  note", "tax")],
        ["cannot-tell removed staging.orders.note"],
    ),
    "sql read column removed": ([(RAW, ",\n  note TEXT", "")], ["breaking removed raw.orders.note"]),
    "sql filter column removed": ([(RAW, "  status TEXT,\n", "")], ["breaking removed raw.orders.status"]),
    "sql column renamed": ([(REVENUE, "AS net", "AS margin")], ["cannot-tell renamed mart.revenue.net"]),
    "sql column renamed, readers left": (
        [RENAME_TOTAL, FOLLOW_IN_POLARS],
        ["breaking renamed staging.orders.total"],
    ),
    "column renamed, readers updated": (
        [RENAME_TOTAL, FOLLOW_IN_SQL, FOLLOW_IN_POLARS],
        ["cannot-tell renamed staging.orders.total"],
    ),
    "a change beside a rename": (
        [RENAME_TOTAL, FOLLOW_IN_POLARS, (REVENUE, "s.total - s.tax", "s.tax - s.total"), FOLLOW_IN_SQL],
        ["cannot-tell renamed staging.orders.total", "changes-values logic mart.revenue.net"],
    ),
    "sql source column renamed": (
        [(RAW, "amount", "price"), (ORDERS, "o.amount", "o.price")],
        ["cannot-tell renamed raw.orders.amount"],
    ),
    "sql source retyped": ([(RAW, "note TEXT", "note INT")], ["breaking retyped raw.orders.note"]),
    "sql cast": (
        [(REVENUE, "  c.country,", "  CAST(c.country AS INT) AS country,")],
        ["breaking retyped mart.revenue.country"],
    ),
    "sql guessed type": (
        [(REVENUE, "SUM(s.total) AS", "SUM(s.total) > 1 AS")],
        ["changes-values logic mart.revenue.revenue"],
    ),
    "sql literal in a CTE": ([(ORDERS, "1.2", "1.25")], ["changes-values logic staging.orders.total"]),
    "sql operator": ([(REVENUE, "- s.tax", "+ s.tax")], ["changes-values logic mart.revenue.net"]),
    "sql function": (
        [(REVENUE, "SUM(s.total) ", "MAX(s.total) ")],
        ["changes-values logic mart.revenue.revenue"],
    ),
    "sql distinct aggregate": (
        [(REVENUE, "SUM(s.total) ", "SUM(DISTINCT s.total) ")],
        ["changes-values logic mart.revenue.revenue"],
    ),
    "sql filter literal": ([(ORDERS, "'paid'", "'PAID'")], ["changes-values rows staging.orders"]),
    "sql filter removed": ([(ORDERS, "WHERE o.status = 'paid'", "")], ["changes-values rows staging.orders"]),
    "sql join type": ([(REVENUE, "JOIN", "LEFT JOIN")], ["changes-values rows mart.revenue"]),
    "sql join key": ([(REVENUE, "s.customer_id", "s.id")], ["changes-values rows mart.revenue"]),
    "sql limit": ([(CONTACTS, ";", " LIMIT 5;")], ["changes-values rows mart.contacts"]),
    "sql distinct": ([(CONTACTS, "SELECT", "SELECT DISTINCT")], ["changes-values rows mart.contacts"]),
    "sql dataset added": (
        [("sql/n.sql", "CREATE VIEW mart.n AS SELECT id FROM raw.orders")],
        ["additive added mart.n"],
    ),
    "sql unread dataset removed": ([(CONTACTS, None)], ["cannot-tell removed mart.contacts"]),
    "sql read dataset removed": ([(ORDERS, None)], ["breaking removed staging.orders"]),
    "dataset renamed, readers updated": (
        [(name, "staging.orders", "staging.paid") for name in (ORDERS, REVENUE, SCORES)],
        ["cannot-tell renamed staging.orders"],
    ),
    "sql dataset renamed, readers left": (
        [(name, "staging.orders", "staging.paid") for name in (ORDERS, SCORES)],
        ["breaking renamed staging.orders"],
    ),
    "polars column added": (
        [(SCORES, '"country",', '"country", "note",')],
        ["additive added mart.scores.note"],
    ),
    "polars unread column removed": (
        [(SCORES, '"country",', "")],
        ["cannot-tell removed mart.scores.country"],
    ),
    "polars read column removed": (
        [(SCORES, 'score=pl.col("twice") + 1,', "")],
        ["breaking removed mart.scores.score"],
    ),
    "polars column renamed": ([(SCORES, "score=", "points=")], ["breaking renamed mart.scores.score"]),
    "polars column renamed in case": (
        [(SCORES, "weight=", "Weight=")],
        ["cannot-tell renamed mart.scores.weight"],
    ),
    "polars column retyped": ([(SCORES, "pl.Float32", "pl.String")], ["breaking retyped mart.scores.weight"]),
    "polars literal in an earlier frame": (
        [(SCORES, "* 2", "* 4")],
        ["changes-values logic mart.scores.score"],
    ),
    "polars python function": ([(LABELS, "upper", "lower")], ["changes-values logic mart.labels.label"]),
    "polars filter literal": ([(SCORES, "> 10", "> 11")], ["changes-values rows mart.scores"]),
    "polars filter operator": ([(SCORES, "> 10", ">= 10")], ["changes-values rows mart.scores"]),
    "polars join type": ([(SCORES, 'how="left"', 'how="inner"')], ["changes-values rows mart.scores"]),
    "polars head": (
        [(SCORES, "joined.select", "joined.head(5).select")],
        ["changes-values rows mart.scores"],
    ),
    "polars dataset removed": ([(SCORES, "")], ["breaking removed mart.scores"]),
    "polars dataset renamed": (
        [(SCORES, "mart.scores", "mart.points"), (BEST, "mart.scores", "mart.points")],
        ["cannot-tell renamed mart.scores"],
    ),
    "contract loosened": (
        [(CONTRACT, ", required: true", ", required: true, nullable: true")],
        ["breaking contract raw.customers.id"],
    ),
    "contract tightened": (
        [(CONTRACT, "schema:", "volume_bounds: {min_rows: 5}\nschema:")],
        ["breaking contract raw.customers"],
    ),
    "contract described": (
        [(CONTRACT, "schema:", "description: People.\nschema:")],
        ["additive contract raw.customers"],
    ),
    "pii in sql": (
        [(CONTACTS, "id, country", "id, email AS country")],
        ["cannot-tell pii mart.contacts.country", "changes-values logic mart.contacts.country"],
    ),
    "pii in polars": (
        [(SCORES, '"country",', '"country", "email",')],
        ["cannot-tell pii mart.scores.email", "additive added mart.scores.email"],
    ),
    "sql that cannot be parsed": (
        [(CONTACTS, "SELECT id,", "SELECT ((id,")],
        ["cannot-tell unknown mart.contacts"],
    ),
    "python that cannot be imported": (
        [(SCORES, "import polars", "import polrs")],
        ["cannot-tell unknown mart.scores"],
    ),
    "a step that raises": (
        [(SCORES, "    large =", "    1 / 0\n    large =")],
        ["cannot-tell unknown mart.scores"],
    ),
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    root = tmp_path_factory.mktemp("shop")
    for name, text in SHOP.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text)
    return document_of(root)


@pytest.fixture
def after(project, shop):
    """The diff that some edits make to the shop, or to other files."""
    folders = count()

    def compare(*edits, files=SHOP):
        old = shop if files is SHOP else document_of(project(files, f"old{next(folders)}"))
        return diff_documents(old, document_of(project(edited(files, *edits), f"new{next(folders)}")))

    return compare


def readers(change):
    return [(reader.kind, reader.name, reader.file, reader.line) for reader in change.readers]


@pytest.mark.parametrize("name", NON_CHANGES)
def test_is_no_change(after, name):
    diff = after(*NON_CHANGES[name])
    assert (told(diff), diff.new_errors, diff.verdict) == ([], (), "unchanged")


@pytest.mark.parametrize("name", CHANGES)
def test_is_found_and_graded(after, name):
    edits, expected = CHANGES[name]
    diff = after(*edits)
    assert told(diff) == expected
    assert diff.verdict == expected[0].split()[0]
    assert LineageDiff.model_validate_json(diff.model_dump_json()) == diff


def test_changed_logic_reaches_only_what_is_made_from_it(after):
    [change] = after((ORDERS, "o.tax,", "o.tax + 1 AS tax,")).changes
    assert reached(change.reach) == {"mart.revenue.net", "mart.scores.weight"}
    assert change.reach.owners == ("finance", "growth")
    assert (change.before, change.file, change.line) == ("raw.orders.tax", ORDERS, 3)


def test_a_changed_column_reaches_the_rows_that_it_filters(after):
    [change] = after((ORDERS, "1.2", "1.3")).changes
    expected = {"mart.revenue.revenue", "mart.revenue.net", "mart.scores (rows)", "mart.best (rows)"}
    assert reached(change.reach) == expected


def test_a_changed_filter_reaches_its_own_rows_and_its_readers(after):
    [change] = after((SCORES, "> 10", "> 11")).changes
    assert reached(change.reach) == {"mart.scores (rows)", "mart.best (rows)"}
    assert change.reach.owners == ("growth",)


def test_a_changed_join_says_what_differs(after):
    [change] = after((REVENUE, "s.customer_id", "s.id")).changes
    assert change.message == (
        "It now joins on `staging.orders.id`. It no longer joins on `staging.orders.customer_id`."
    )


def test_a_removed_column_names_each_reader_with_file_and_line(after):
    diff = after((ORDERS, "  tax,\n", ""))
    assert diff.changes[0].place.column == "tax"
    assert readers(diff.changes[0]) == [
        ("step", "mart.revenue", REVENUE, 5),
        ("step", "mart.scores", SCORES, 15),
    ]


def test_a_column_removed_with_its_readers_is_not_breaking(after):
    diff = after((SCORES, 'score=pl.col("twice") + 1,', ""), (BEST, ",\n  score", ""))
    assert told(diff) == ["cannot-tell removed mart.scores.score"]
    assert list(map(str, diff.changes[0].copies)) == ["mart.best.score"]


STARS = {
    "a.sql": "CREATE TABLE a (id INT, x INT, y INT)",
    "b.sql": "CREATE TABLE b AS SELECT * FROM a",
    "c.sql": "CREATE TABLE c AS SELECT * FROM b",
    "d.sql": "CREATE TABLE d AS\nSELECT x + 1 AS z FROM c",
}


@pytest.mark.parametrize(
    ("old", "new", "expected", "column"),
    [
        (" x INT,", "", "breaking removed a.x", "x"),
        (" x INT", " w INT", "breaking renamed a.x", "x"),
        (", y INT", "", "cannot-tell removed a.y", "y"),
        ("y INT", "y INT, n INT", "additive added a.n", "n"),
    ],
)
def test_a_change_passes_through_select_star_as_one(after, old, new, expected, column):
    diff = after(("a.sql", old, new), files=STARS)
    assert told(diff) == [expected]
    assert list(map(str, diff.changes[0].copies)) == [f"b.{column}", f"c.{column}"]
    assert readers(diff.changes[0]) == ([("step", "d", "d.sql", 2)] if column == "x" else [])


def test_a_table_with_no_schema_has_no_columns_to_lose(after):
    files = {"a.sql": "CREATE TABLE a AS SELECT * FROM s", "b.sql": "CREATE TABLE b AS SELECT x AS v FROM a"}
    assert told(after(("b.sql", "x AS", "y AS"), files=files)) == ["changes-values logic b.v"]
    assert told(after(("a.sql", "*", "y"), files=files)) == ["breaking removed a.x", "cannot-tell unknown a"]


def test_columns_that_can_no_longer_be_listed_are_not_called_removed(after):
    files = {"a.sql": "CREATE TABLE a AS SELECT x, y FROM s", "b.sql": "CREATE TABLE b AS SELECT x FROM a"}
    assert told(after(("a.sql", "x, y", "*"), files=files)) == ["cannot-tell unknown a"]


def test_the_case_of_a_table_with_no_schema_is_no_change(after):
    script = "create table t as select a + b as c from s where d > 1"
    assert told(after(("a.sql", script.upper()), files={"a.sql": script})) == []


def test_a_renamed_temporary_table_is_no_change(after):
    script = "CREATE TEMP TABLE tmp AS SELECT x + 1 AS y FROM s; CREATE TABLE t AS SELECT y FROM tmp"
    assert told(after(("a.sql", "tmp", "scratch"), files={"a.sql": script})) == []


def test_a_table_that_reads_itself(after):
    files = {"a.sql": "CREATE TABLE t (n INT, m INT); INSERT INTO t SELECT n + 1, n FROM t"}
    [change] = after(("a.sql", "+ 1", "+ 2"), files=files).changes
    assert reached(change.reach) == {"t.n", "t.m"}


def test_a_new_error_fails_whatever_the_grades(after):
    diff = after(("sql/new.sql", "SELECT (("))
    assert (diff.verdict, diff.fails()) == ("cannot-tell", True)


def test_what_neither_side_can_read_is_not_called_unchanged(after):
    files = {"lineagekit.toml": 'polars = "p.py"', "p.py": "import missing_module"}
    diff = after(("p.py", "module", "module\nx = 1"), files=files)
    assert (diff.verdict, diff.fails(), diff.fails("cannot-tell")) == ("cannot-tell", False, True)


def test_what_the_old_side_could_not_read_is_not_called_added(after):
    diff = after((SCORES, "polrs", "polars"), files=edited(SHOP, (SCORES, "import polars", "import polrs")))
    assert told(diff) == ["cannot-tell unknown mart.scores"]


def test_a_broken_file_that_was_moved_is_not_called_removed(after):
    diff = after((SCORES, None), ("pipelines/moved.py", SHOP[SCORES] + "(("))
    assert told(diff) == ["cannot-tell unknown mart.scores"]


RIDES = {
    "lineagekit.toml": """\
polars = "p.py"
contracts = "wear.yaml"
[datasets.risk]
row_inputs = []
lineage = { risk = "wear.km" }
""",
    "wear.yaml": "name: wear\nschema: {id: integer, km: float}",
    "rides.sql": "CREATE TABLE trips (id INT, km DOUBLE);\nCREATE TABLE rides AS SELECT id, km FROM trips",
    "wear.sql": "CREATE TABLE wear AS SELECT id, km FROM rides",
    "alerts.sql": "CREATE TABLE alerts AS SELECT id FROM 'lake/graded.parquet'",
    "p.py": """\
import polars as pl
import lineagekit

@lineagekit.dataset("graded", inputs={"wear": "wear"})
def graded(wear):
    wear.sink_parquet("lake/graded.parquet")
    return wear

@lineagekit.dataset("risk", inputs={"wear": "wear"})
def risk(wear):
    return wear.map_batches(lambda rows: rows.select(risk=pl.col("km")), schema={"risk": pl.Float64})
""",
}


@pytest.mark.parametrize(
    "slip",
    [
        ("rides.sql", "SELECT id", "SELECT ((id"),
        ("wear.sql", "SELECT", "SELECT (("),
        ("p.py", "wear.sink", "w.sink"),
    ],
)
def test_a_slip_is_not_blamed_on_the_steps_that_follow_it(after, slip):
    assert {change.kind for change in after(slip, files=RIDES).changes} == {"unknown"}


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (("a.sql", "> 1", "> 2"), ["changes-values rows a", "cannot-tell unknown b"]),
        (("p.py", "head(1)", "head(2)"), ["cannot-tell unknown b"]),
    ],
)
def test_a_new_schema_hides_no_edit(after, edit, expected):
    files = {
        "lineagekit.toml": 'polars = "p.py"\n',
        "a.sql": "CREATE TABLE a AS SELECT * FROM s WHERE x > 1",
        "p.py": "import lineagekit\n@lineagekit.dataset('b', inputs={'s': 's'})\ndef b(s): return s.head(1)",
    }
    schema = ("lineagekit.toml", "\n", '\n[datasets.s]\ncolumns = { x = "INT" }')
    assert sorted(told(after(edit, schema, files=files))) == sorted(expected)
