import pytest

import lineagekit

TABLE = "CREATE TABLE s.w (a INT, b INT);\n"


def described(graph):
    dataset = graph.datasets["s.w"]
    texts = {"": dataset.description, **{column.name: column.description for column in dataset.columns}}
    return {name: text for name, text in texts.items() if text}


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("postgres", TABLE + "COMMENT ON TABLE s.w IS 'Whole'; COMMENT ON COLUMN s.w.A IS $$It's a$$"),
        (
            "postgres",
            "CREATE TABLE s.v (z INT, b INT); COMMENT ON TABLE s.v IS 'Whole'; COMMENT ON COLUMN "
            "s.v.z IS 'It''s a';"
            "COMMENT ON COLUMN s.v.b IS 'Old'; COMMENT ON COLUMN s.v.b IS NULL; COMMENT ON INDEX s.v IS 'No';"
            "ALTER TABLE s.v RENAME z TO a; ALTER TABLE s.v RENAME TO w",
        ),
        (
            "mysql",
            "CREATE TABLE s.w (a INT COMMENT 'It''s a', b INT, KEY b (b) COMMENT 'No') COMMENT = 'Whole'",
        ),
        (
            "mysql",
            "CREATE TABLE s.w (b INT); ALTER TABLE s.w ADD a INT COMMENT 'It''s a';"
            "ALTER TABLE s.w COMMENT 'Whole'",
        ),
        ("snowflake", "CREATE VIEW s.w (a COMMENT 'It''s a', b) COMMENT = 'Whole' AS SELECT 1, 'comment'"),
        (
            "snowflake",
            TABLE + "ALTER TABLE s.w SET COMMENT = 'Whole'; ALTER TABLE s.w ALTER a COMMENT 'It''s a'",
        ),
        (
            "bigquery",
            "CREATE TABLE s.w (a INT64 OPTIONS (description = \"It's a\")) OPTIONS (description = 'Whole')",
        ),
        (
            "spark",
            "CREATE TABLE s.w (b STRUCT<x: INT COMMENT 'No'>, a INT COMMENT \"It's a\") "
            "USING csv OPTIONS (comment '#') COMMENT 'Whole'",
        ),
        (
            "hive",
            "CREATE TABLE s.w (b INT) COMMENT 'Whole' PARTITIONED BY (a INT COMMENT \"It's a\")",
        ),
        (
            "clickhouse",
            "CREATE TABLE s.w (a Int32) ENGINE = Memory COMMENT 'Whole'; ALTER TABLE s.w COMMENT "
            "COLUMN a 'It''s a'",
        ),
        (
            "tsql",
            TABLE + "EXEC sp_addextendedproperty 'MS_Description', 'Whole', 'SCHEMA', 's', 'TABLE', 'w';\n"
            "EXECUTE sys.sp_addextendedproperty @name = N'Description', @value = N'It''s a', "
            "@level0type = N'SCHEMA', "
            "@level0name = N's', @level1type = N'TABLE', @level1name = w, @level2type = N'COLUMN', "
            "@level2name = N'a'",
        ),
    ],
)
def test_each_way_to_describe_a_table_and_a_column(dialect, sql):
    graph = lineagekit.from_sql(sql, dialect)
    assert (described(graph), graph.diagnostics) == ({"": "Whole", "a": "It's a"}, [])


def test_a_new_life_has_no_comment():
    sql = f"{TABLE}COMMENT ON TABLE s.w IS 'Old'; DROP TABLE s.w; {TABLE}"
    assert described(lineagekit.from_sql(sql, "postgres")) == {}


def test_a_comment_in_another_file_reaches_copies_and_gives_way_to_a_contract(project):
    files = {
        "a_comments.sql": "COMMENT ON COLUMN s.w.a IS 'From SQL'; COMMENT ON COLUMN s.w.b IS 'Overruled'",
        "b_tables.sql": TABLE + "CREATE VIEW v AS SELECT a FROM s.w",
        "w.yaml": "name: w\nnamespace: s\nschema: [{name: b, type: integer, description: From the contract}]",
        "lineagekit.toml": 'dialect = "postgres"\ncontracts = ["w.yaml"]',
    }
    graph = lineagekit.from_project(project(files))
    assert described(graph) == {"a": "From SQL", "b": "From the contract"}
    assert graph.datasets["v"].column("a").description == "From SQL"
