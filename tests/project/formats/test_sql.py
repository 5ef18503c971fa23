import pytest

import lineagekit
from tests.support.documents import column_of, dataset_of, extracted, findings_of, inputs_of, names_of, spelt

ORDERS = "CREATE TABLE raw.orders (id INT, amount DOUBLE, status TEXT);"


def test_a_plain_folder_is_read_in_dependency_order(cli, project):
    root = project(
        {
            "a_report.sql": "SELECT * FROM staging.orders",
            "b.sql": "CREATE VIEW staging.orders AS SELECT * FROM raw.orders",
            "deep/z.SQL": ORDERS,
            ".hidden/x.sql": "not sql",
        }
    )
    document = extracted(cli, root, "--strict")
    assert inputs_of(document, "a_report") == {n: [f"staging.orders.{n}"] for n in ("id", "amount", "status")}
    assert column_of(document, "a_report", "amount")["type"] == "float64"


def test_files_that_need_each_other_are_still_exact(cli, project):
    root = project(
        {
            "a.sql": "CREATE TABLE one AS SELECT x FROM src; CREATE TABLE three AS SELECT * FROM two;",
            "b.sql": "CREATE TABLE two AS SELECT * FROM one;",
        }
    )
    assert inputs_of(extracted(cli, root, "--strict"), "three") == {"x": ["two.x"]}


def test_two_bare_selects_of_one_file_name_stay_apart(cli, project):
    root = project({"eu/sales.sql": "SELECT a FROM t", "us/sales.sql": "SELECT b FROM t"})
    assert names_of(extracted(cli, root)) == ["eu.sales", "t", "us.sales"]


def test_defaults_make_spellings_one_dataset(cli, project):
    root = project(
        {
            "lineagekit.toml": 'service = "wh"\ndatabase = "db"\nschema = "main"',
            "a.sql": ORDERS + 'CREATE TABLE main.t AS SELECT * FROM "db"."raw"."orders";',
            "b.sql": "SELECT id FROM DB.Main.T",
        }
    )
    document = extracted(cli, root, "--strict")
    assert names_of(document) == ["b", "raw.orders", "t"]
    assert [*dataset_of(document, "t")["catalog_name"].values()] == ["wh", "db", "main", "t"]


def test_a_short_name_that_two_tables_end_with_is_a_doubt(cli, project):
    root = project(
        {"a.sql": "CREATE TABLE x.t (a INT); CREATE TABLE y.t (a INT);", "b.sql": "SELECT a FROM t"}
    )
    document = extracted(cli, root)
    assert findings_of(document) == [("ambiguous-table", "b.sql", 1)]
    assert column_of(document, "b", "a")["confidence"] == "inferred"


TEMPORARY = """
CREATE TEMP TABLE work AS SELECT id, SUM({0}) AS total FROM src WHERE ok GROUP BY id;
CREATE TABLE out_{0} AS SELECT total FROM work WHERE id > 1;
"""


def test_temporary_tables_are_private_and_can_be_folded(cli, project):
    root = project({f"{name}.sql": TEMPORARY.format(name) for name in "ab"})
    assert inputs_of(extracted(cli, root), "out_b") == {"total": ["work@b.sql.total"]}
    folded = extracted(cli, root, "--fold-temporary")
    assert names_of(folded) == ["out_a", "out_b", "src"]
    total = column_of(folded, "out_b", "total")
    assert total["inputs"] == [{"dataset": "src", "column": "b", "kind": "aggregation", "side": None}]
    assert total["expression"] == "SUM(b)"
    assert spelt(dataset_of(folded, "out_b")["row_inputs"]) == ["src.id", "src.ok"]


def test_groups_have_their_own_dialect_and_exclude_applies(cli, project):
    settings = 'sql = ["**/*.sql", { files = "old/*.sql", dialect = "tsql" }]\nexclude = ["scratch/**"]'
    root = project(
        {
            "lineagekit.toml": settings,
            "old/a.sql": "SELECT TOP 1 total = [x] FROM t",
            "scratch/b.sql": "oops (",
        }
    )
    assert inputs_of(extracted(cli, root, "--strict"), "a") == {"total": ["t.x"]}
    assert inputs_of(extracted(cli, root / "old/a.sql"), "a") == {"total": ["t.x"]}


def test_two_projects_join_on_tables_but_keep_their_own_files(cli, project):
    first = project(
        {
            "lineagekit.toml": 'name = "a"\ndialect = "duckdb"\ndatabase = "db"',
            "q.sql": "CREATE TABLE mart.t AS SELECT x FROM 'in.csv'",
        },
        "a",
    )
    second = project(
        {"lineagekit.toml": 'name = "b"\ndialect = "duckdb"', "r.sql": "SELECT t.x FROM db.mart.t, 'in.csv'"},
        "b",
    )
    document = extracted(cli, first, second)
    assert inputs_of(document, "r") == {"x": ["mart.t.x"]}
    assert sum("in.csv" in name for name in names_of(document)) == 2


def test_sql_from_a_pipe(cli, tmp_path):
    document = extracted(cli, "-", stdin="\ufeffSELECT a + b AS c\r\nFROM t", cwd=tmp_path)
    assert inputs_of(document, "result") == {"c": ["t.a", "t.b"]}


@pytest.mark.parametrize(
    ("files", "finding", "words"),
    [
        ({"bad.sql": "SELECT 1;\nSELECT a FROM (t WHERE"}, ("syntax-error", "bad.sql", 2), ""),
        (
            {"bad.sql": "SELECT 'é'".encode("utf-16-le")},
            ("unreadable-file", "bad.sql", None),
            "Save it as UTF-8",
        ),
        ({"lineagekit.toml": '\ndialekt = "duckdb"'}, ("unknown-setting", "lineagekit.toml", 2), "`dialect`"),
        (
            {"lineagekit.toml": "[datasets.t]\n\nurl = 'x'"},
            ("unknown-setting", "lineagekit.toml", 3),
            "`uri`",
        ),
        ({"lineagekit.toml": "allow = 3"}, ("bad-setting", "lineagekit.toml", 1), "allow"),
        (
            {"lineagekit.toml": 'sql = ["good.sql",\n {files = "x.sql", dialect = "snowflak"}]', "x.sql": ""},
            ("unknown-dialect", "lineagekit.toml", 2),
            "snowflake",
        ),
        (
            {"bad.sql": "\nSELECT * FROM {{ ref('x') }}"},
            ("dbt-not-compiled", "bad.sql", 2),
            "dbt_project.yml",
        ),
        ({"bad.sql": "\nSELECT a FROM ${env}.t"}, ("unset-variable", "bad.sql", 2), "[vars]"),
        ({"bad.sql": "\nSELECT a FROM {{ params.t }}"}, ("unset-variable", "bad.sql", 2), "params.t"),
        ({"bad.sql": "\n{% if x %}SELECT 1{% endif %}"}, ("unset-variable", "bad.sql", 2), "'x'"),
        ({"bad.sql": "\n{% for %}"}, ("bad-template", "bad.sql", 2), ""),
        (
            {"bad.sql": "SELECT {{ x or 'a' * 10 ** 12 }}{% set y = 1 %}"},
            ("unset-variable", "bad.sql", 1),
            "",
        ),
        ({"bad.sql": "{% set y = 'a' * 10 ** 12 %}"}, ("bad-template", "bad.sql", 1), "too large"),
    ],
)
def test_one_bad_thing_is_placed_and_hides_nothing(cli, project, files, finding, words):
    document = extracted(cli, project({"good.sql": "SELECT a FROM t", **files}), code=1)
    assert findings_of(document) == [finding]
    assert words in document["diagnostics"][0]["message"]
    assert inputs_of(document, "good") == {"a": ["t.a"]}


@pytest.mark.parametrize(
    ("files", "arguments", "words"),
    [
        ({"a.sql": ""}, ["a.sq"], "Did you mean `a.sql`?"),
        ({"a.sql": ""}, ["--dialect", "postgress"], "postgres"),
        ({"lineagekit.toml": "\nname = "}, [], "lineagekit.toml"),
        ({"notes.md": ""}, [], "lineagekit init"),
        ({"lineage.json": '{"format_version": 9, "datasets": []}'}, ["lineage.json"], "Upgrade"),
    ],
)
def test_what_cannot_run_exits_2_with_the_cure(cli, project, files, arguments, words):
    outcome = cli("extract", *arguments, cwd=project(files))
    assert (outcome.code, outcome.out) == (2, "")
    assert words in outcome.err


def test_variables_are_filled_and_those_inside_strings_need_no_value(cli, project):
    root = project(
        {
            "lineagekit.toml": 'dialect = "postgres"\n[vars]\nenv = "prod"\nparams = { cols = ["a", "b"] }',
            "q.sql": "SELECT {{ params.cols | join(', ') }} FROM ${env}.t WHERE d = '{{ macros.f(ds) }}'",
            "r.sql": "SELECT '{{a,b},{c,d}}' AS grid, a FROM prod.t",
        }
    )
    document = extracted(cli, root, "--strict")
    assert inputs_of(document, "q") == {"a": ["prod.t.a"], "b": ["prod.t.b"]}
    assert inputs_of(document, "r") == {"grid": [], "a": ["prod.t.a"]}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("s.yaml", "raw.orders: {id: BIGINT, note: TEXT}"),
        ("s.yaml", "\ufeffraw:\r\n  orders:\r\n    id: int64\r\n    note: string\r\n"),
        ("s.json", '{"raw.orders": {"id": "bigint", "note": "varchar"}}'),
        (
            "s.csv",
            "table_schema,table_name,column_name,data_type\nraw,orders,id,bigint\nraw,orders,note,text\n",
        ),
        (
            "s.csv",
            "\ufeffExport, of columns\r\n\r\n"
            '"TABLE_SCHEMA";"TABLE_NAME";"COLUMN_NAME";"ORDINAL_POSITION";"DATA_TYPE"'
            "\r\nraw;orders;note;10;character varying\r\n;;;;\r\n\r\nraw;orders;id;2;bigint\r\n",
        ),
    ],
)
def test_schema_files_as_people_save_them(cli, project, name, text):
    root = project(
        {"lineagekit.toml": f'schemas = "{name}"', name: text, "q.sql": "SELECT * FROM RAW.ORDERS"}
    )
    columns = dataset_of(extracted(cli, root, "--strict"), "q")["columns"]
    assert [(column["name"], column["type"]) for column in columns] == [("id", "int64"), ("note", "string")]


def test_strict_fails_on_a_doubt_unless_it_is_allowed(cli, project):
    root = project({"q.sql": "SELECT * FROM t"})
    assert [cli("extract", root).code, cli("extract", root, "--strict").code] == [0, 1]
    project({"lineagekit.toml": 'allow = ["unknown-schema"]'})
    assert cli("extract", root, "--strict").code == 0


def test_dataset_settings_by_name_and_by_pattern(cli, project):
    settings = """
service = "wh"
[datasets."crm.*"]
service = "salesforce"
owner = "sales"
[datasets."crm.accounts"]
aliases = ["legacy.accts"]
columns = { id = "INT" }
[datasets.q]
catalog_name = "a.b.c.d"
[datasets.gone]
owner = "nobody"
"""
    document = extracted(cli, project({"lineagekit.toml": settings, "q.sql": "SELECT * FROM legacy.accts"}))
    accounts = dataset_of(document, "crm.accounts")
    assert inputs_of(document, "q") == {"id": ["crm.accounts.id"]}
    assert (accounts["owner"], accounts["catalog_name"]["service"]) == ("sales", "salesforce")
    assert [*dataset_of(document, "q")["catalog_name"].values()] == ["a", "b", "c", "d"]
    assert findings_of(document) == [("unknown-dataset", "lineagekit.toml", 11)]


@pytest.mark.parametrize("spelling", ["POSTGRES", "PostgreSQL"])
def test_any_spelling_of_the_dialect_gives_the_same_document(cli, project, spelling):
    settings = 'dialect = "{}"\n[datasets.t.columns]\nid = "BIGSERIAL"'.format
    files = {"a.sql": "SELECT id FROM t"}
    document = extracted(cli, project(files | {"lineagekit.toml": settings(spelling)}))
    assert (document["project"]["dialect"], dataset_of(document, "a")["columns"][0]["type"]) == (
        "postgres",
        "int64",
    )


@pytest.mark.parametrize("pattern", ["/", "/**/*.sql"])
def test_a_pattern_for_the_whole_disk_is_refused_with_its_cure(project, monkeypatch, pattern):
    root = project({"a.sql": "SELECT x FROM t", "lineagekit.toml": f'sql = ["{pattern}"]'})
    with monkeypatch.context() as patch:
        patch.setattr("glob.glob", lambda *_, **__: pytest.fail("the disk is searched"))
        [found] = lineagekit.from_project(root).diagnostics
    assert (found.severity, found.line) == ("error", 1)
    assert f"Write `.{pattern}`" in found.message
    cured = lineagekit.from_project(project({"lineagekit.toml": f'sql = [".{pattern}"]'}))
    assert cured.upstream("a.x") == [("t", "x")]


def test_lines_are_those_of_the_template_and_not_of_what_it_makes(cli, project):
    template = """{# Two lines
    of comment #}
    CREATE TABLE wide AS SELECT
    {%- for kind in ["a", "b", "c"] %}
        SUM(CASE WHEN kind = '{{ kind }}' THEN amount END) AS total_{{ kind }},
        COUNT(*) AS count_{{ kind }},
    {%- endfor %}
        MAX(day) AS latest
    FROM sales;
    SELECT FROM WHERE"""
    document = extracted(cli, project({"a.sql": template}), code=1)
    lines = {column["name"]: column["line"] for column in dataset_of(document, "wide")["columns"]}
    assert [lines[name] for name in ("total_a", "total_c", "count_c", "latest")] == [5, 5, 6, 8]
    assert findings_of(document) == [("syntax-error", "a.sql", 10)]
