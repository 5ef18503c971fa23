"""A table that a push created follows its model, and `pull` returns its columns or none."""

import copy
from random import Random

import pytest

import lineagekit
from lineagekit.export.catalogs.openmetadata.client import OpenMetadataCatalog
from tests.export.catalogs.openmetadata.test_offline import replay
from tests.support.failures import PROJECT, edit
from tests.support.openmetadata.server import LIMITED_TOKEN
from tests.support.openmetadata.shop import document_of

MADE, SOURCE = "wh.db.mart.made", "wh.db.raw.t"
SCHEMA = {"raw.t": {"a": "INT", "b": "TEXT", "c": "DATE"}}
READ = "CREATE TABLE mart.copied AS SELECT * FROM mart.made"
VERSIONS = ["1.7.7", "1.8.12", "2.0.7"]
LABEL = {"tagFQN": "PII.Sensitive", "source": "Classification", "labelType": "Manual", "state": "Confirmed"}


def model(columns, schema=SCHEMA):
    return document_of(f"CREATE TABLE mart.made AS SELECT {columns} FROM raw.t", schema)


def push(catalog, document, **options):
    """A second push must write nothing."""
    report = catalog.push(document, **{"create_missing": True} | options)
    assert report.failures == ()
    again = catalog.plan(document, **{"create_missing": True} | options)
    assert {change.action for change in again.changes} == {"keep"} and not again._record.found
    return report


def pulled(catalog, table="mart.made"):
    reader = document_of(READ.replace("mart.made", table), None, name="reader")
    schema = catalog.pull(reader).schemas.get(table)
    return schema and list(schema.items())


def names(server, fqn=MADE):
    return [column["name"] for column in server.table(fqn)["columns"]]


def curate(server, path, **fields):
    edits = [{"op": "add", "path": f"/columns/{path}/{key}", "value": fields[key]} for key in fields]
    server.curate("PATCH", "tables", server.table(MADE)["id"], body=edits)


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize(
    ("columns", "detail", "expected"),
    [
        ("a", "drops b", [("a", "int32")]),
        ("b, a", "reorders its columns", [("b", "string"), ("a", "int32")]),
        ("a, c, b", "adds c", [("a", "int32"), ("c", "date"), ("b", "string")]),
        ("a, c AS b", "retypes b", [("a", "int32"), ("b", "date")]),
        ("a, b::VARCHAR(3) AS b", "retypes b", [("a", "int32"), ("b", "string(3)")]),
        ('a AS "A", b', "adds A; drops a", [("A", "int32"), ("b", "string")]),
    ],
)
def test_pull_returns_the_model_as_it_is_now(server, catalog, columns, detail, expected):
    push(catalog, model("a, b"))
    report = push(catalog, model(columns))
    assert [change.detail for change in report.changes if change.name == MADE] == [detail]
    assert pulled(catalog) == expected
    assert {target for _, target in server.mappings()} == {f"{MADE}.{name}" for name, _ in expected}


def test_what_people_set_stays_with_its_column(server, catalog):
    push(catalog, model("a, b, c"))
    plan = catalog.plan(model("c AS b, a"))
    theirs = {"description": "Curated", "displayName": "Bee", "tags": [LABEL], "constraint": "NOT_NULL"}
    curate(server, 1, **theirs)
    assert catalog.apply(plan).ok
    first, second = server.table(MADE)["columns"]
    assert first.items() >= (theirs | {"name": "b", "dataType": "DATE"}).items()
    assert (second["name"], second["tags"], second.get("description")) == ("a", [], None)


def test_the_members_of_a_struct_follow_too(server, catalog):
    def struct(members):
        return document_of(f"CREATE TABLE mart.made (s STRUCT({members}))", None, dialect="duckdb")

    push(catalog, struct("x INT, y INT"))
    curate(server, "0/children/1", description="Curated")
    push(catalog, struct("y DATE, z INT"))
    assert pulled(catalog) == [("s", "struct<y: date, z: int32>")]
    assert server.table(MADE)["columns"][0]["children"][0]["description"] == "Curated"


def test_a_container_follows(server, catalog):
    for columns in ("a, b, c", "c, a"):
        sql = f"COPY (SELECT {columns} FROM raw.t) TO 's3://lake/out.parquet'"
        push(catalog, document_of(sql, SCHEMA, dialect="duckdb"))
    stored = server.all("container")['s3.lake."out.parquet"']["dataModel"]["columns"]
    assert [column["name"] for column in stored] == ["c", "a"]


@pytest.fixture
def reported(server, catalog):
    """Another tool's mappings out of our table, of which one reads the column `a`."""
    push(catalog, model("a, b, c"))
    server.add_table("wh", "db", "bi", "report", x="INT", y="INT")
    mappings = [
        {"fromColumns": [f"{MADE}.a", f"{MADE}.b"], "toColumn": "wh.db.bi.report.x", "function": "a + b"},
        {"fromColumns": [f"{MADE}.b"], "toColumn": "wh.db.bi.report.y"},
    ]
    server.add_edge(MADE, "wh.db.bi.report", source="ViewLineage", columnsLineage=copy.deepcopy(mappings))
    return mappings


@pytest.mark.parametrize("version", VERSIONS)
def test_a_new_type_loses_nobodys_mappings(server, catalog, reported):
    push(catalog, model("a, b", {"raw.t": SCHEMA["raw.t"] | {"a": "BIGINT"}}))
    edge = server.edges()[MADE, "wh.db.bi.report"]
    assert (edge["source"], edge["columnsLineage"]) == ("ViewLineage", reported)
    assert {pair for pair in server.mappings() if SOURCE in pair[0]} == {
        (f"{SOURCE}.{name}", f"{MADE}.{name}") for name in "ab"
    }


def test_the_mappings_come_back_after_a_push_that_died(server, catalog, reported):
    def die_after_the_patch(request, serve):
        return (401, {}) if any(method == "PATCH" for method, _ in server.writes()[:-1]) else serve()

    retyped = model("a::BIGINT AS a, b, c")
    server.interfere = die_after_the_patch
    with pytest.raises(lineagekit.LineageError):
        catalog.push(retyped)
    assert (f"{MADE}.a", "wh.db.bi.report.x") not in server.mappings()
    server.interfere = lambda request, serve: serve()
    push(catalog, retyped)
    assert server.edges()[MADE, "wh.db.bi.report"]["columnsLineage"] == reported


def test_a_table_that_a_connector_took_over_is_left_alone(server, catalog):
    push(catalog, model("a, b"))
    plan = catalog.plan(model("a"))
    theirs = copy.deepcopy(server.add_table("wh", "db", "mart", "made", b="TEXT", a="INT", more="INT"))
    assert "taken it over" in catalog.apply(plan).failures[0]
    push(catalog, model("c AS a"))
    assert server.table(MADE)["columns"] == theirs["columns"]


def test_a_source_follows_the_schema_of_the_project_that_made_it(server, catalog):
    push(catalog, model("a"))
    push(catalog, model("a", {"raw.t": {"c": "DATE", "a": "INT"}}))
    assert pulled(catalog, "raw.t") == [("c", "date"), ("a", "int32")]


@pytest.mark.parametrize("reader_is_first", [False, True])
@pytest.mark.parametrize("schema", [None, {"mart.made": {"a": "INT", "b": "TEXT"}}], ids=["none", "old"])
def test_a_project_that_reads_the_table_does_not_turn_it_back(server, catalog, schema, reader_is_first):
    reader = document_of("CREATE TABLE mart.copied AS SELECT a, b FROM mart.made", schema, name="reader")
    if reader_is_first:
        catalog.push(reader, create_missing=True)
    push(catalog, model("c, a"))
    (failure,) = catalog.push(reader, create_missing=True).failures
    assert "has no column `b`" in failure
    assert pulled(catalog) == [("c", "date"), ("a", "int32")]


def test_a_table_made_in_part_becomes_whole(server, catalog):
    push(catalog, model("c, a", None))
    assert pulled(catalog, "raw.t") is None
    push(catalog, model("c, a"))
    assert pulled(catalog, "raw.t") == [("a", "int32"), ("b", "string"), ("c", "date")]
    assert len(server.mappings()) == 2


def test_a_type_that_is_not_known_does_not_replace_one_that_was(server, catalog):
    push(catalog, model("a, b"))
    push(catalog, model("b, a", None))
    assert pulled(catalog) == [("b", "string"), ("a", "int32")]


def test_a_table_that_lacks_a_new_column_is_not_pulled(server, catalog):
    push(catalog, model("a, b"))
    report = catalog.push(model("a, 1 AS n"))
    assert names(server) == ["a"] and "Pass --create-missing" in report.notes[0]
    assert pulled(catalog) is None
    push(catalog, model("a, 1 AS n"))
    assert [name for name, _ in pulled(catalog)] == ["a", "n"]


def test_a_star_with_no_schema_keeps_the_columns_and_is_pulled_only_if_the_code_is_the_same(server, catalog):
    push(catalog, model("*"))
    push(catalog, model("*", None))
    assert [name for name, _ in pulled(catalog)] == ["a", "b", "c"]
    push(catalog, document_of("CREATE TABLE mart.made AS SELECT * FROM raw.other", None))
    assert names(server) == ["a", "b", "c"] and pulled(catalog) is None


def test_an_error_that_may_hide_a_column_drops_none(server, catalog, project):
    root = project(PROJECT)
    edit(root, {"sql/z.sql": "ALTER TABLE main.good ADD COLUMN late INT"})
    push(catalog, lineagekit.from_project(root).to_document())
    edit(root, {"sql/z.sql": "{% if %}"})
    catalog.push(lineagekit.from_project(root).to_document(), create_missing=True, prune=True)
    assert names(server, "wh.db.main.good") == ["g", "late"]


def test_a_bot_without_edit_all_gets_a_note_and_pull_gives_nothing_wrong(server, catalog):
    limited = OpenMetadataCatalog(server.url, token=LIMITED_TOKEN)
    push(limited, model("a, b"))
    report = limited.push(model("a"), create_missing=True)
    assert report.ok and "`EditAll`" in report.notes[0]
    assert names(server) == ["a", "b"] and pulled(limited) is None
    push(catalog, model("a"))
    assert pulled(limited) == [("a", "int32")]


def test_tables_from_before_the_record_are_taken_over(server, catalog):
    replay(server, model("a, b"))
    push(catalog, model("c, a", {"raw.t": {"a": "INT", "c": "DATE"}}))
    assert (names(server), names(server, SOURCE)) == (["c", "a"], ["a", "c"])


def test_a_reader_from_before_the_record_takes_nothing_over(server, catalog):
    reader = document_of(READ, {"mart.made": {"a": "INT"}}, name="reader")
    replay(server, model("a, b"))
    replay(server, reader)
    push(catalog, reader)
    assert names(server) == ["a", "b"]


def test_a_push_of_some_files_drops_no_column_that_another_adds(server, catalog, project):
    root = project(PROJECT | {"sql/z.sql": "ALTER TABLE main.good ADD COLUMN late INT"})
    push(catalog, lineagekit.from_project(root).to_document())
    edit(root, {"sql/z.sql": None, "sql/star.sql": None})
    part = lineagekit.from_project(root).to_document()
    assert "pass --prune" in push(catalog, part).notes[0]
    assert names(server, "wh.db.main.good") == ["g", "late"] and pulled(catalog, "main.good") is None
    push(catalog, part, prune=True)
    assert [name for name, _ in pulled(catalog, "main.good")] == ["g"]


@pytest.mark.parametrize("version", VERSIONS)
def test_any_run_of_changes_ends_in_the_model_with_peoples_words(server, catalog):
    random, words = Random(17), {}
    types = {"a": "int32", "b": "string", "c": "date"}
    for turn in range(12):
        sources = {name: random.choice("abc") for name in random.sample("vwxyz", random.randint(1, 5))}
        push(catalog, model(", ".join(f"{source} AS {name}" for name, source in sources.items())))
        words = {name: words.get(name) for name in sources}
        assert pulled(catalog) == [(name, types[source]) for name, source in sources.items()]
        assert {c["name"]: c.get("description") for c in server.table(MADE)["columns"]} == words
        assert server.mappings() == {(f"{SOURCE}.{sources[name]}", f"{MADE}.{name}") for name in sources}
        position = random.randrange(len(sources))
        words[list(sources)[position]] = f"Turn {turn}"
        curate(server, position, description=f"Turn {turn}")
