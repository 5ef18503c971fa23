"""Valid SQL that sqlglot refuses and no workaround saves. It is reported as unsupported, not as a mistake."""

import re
from typing import NamedTuple

from lineagekit.sql.dialects import Dialect
from lineagekit.sql.parse.phrases import BRACKETS, wording
from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.parse.workarounds.entries import is_among


class Gap(NamedTuple):
    what: str
    """What a message calls it."""
    dialect: str
    """One or several, with spaces between. The example is in the first."""
    pattern: str
    """A regular expression as `phrases` describes them."""
    example: str
    """A test fails once this can be read."""


def beyond_the_parser(span: TokenSpan, dialect: Dialect) -> str | None:
    """What to call the part of a refused statement that is known to be valid."""
    text = wording(span)
    for gap in GAPS:
        if is_among(dialect, gap.dialect.split()) and re.search(gap.pattern, text):
            return gap.what
    return None


GAPS = (
    Gap(
        "This pipe operator", "bigquery", r"\|> (DESCRIBE|FORK|IF|LOG|RECURSIVE|TEE)\b", "FROM t |> DESCRIBE"
    ),
    Gap("APPLY without brackets", "clickhouse", r" APPLY \w", "SELECT * APPLY sum FROM t"),
    Gap(
        "This form of LOAD DATA",
        "mysql",
        r"^LOAD (DATA|XML) ",
        "LOAD DATA INFILE 'in.csv' INTO TABLE t SET a = 1",
    ),
    Gap(
        "The MODEL clause",
        "oracle",
        r" MODEL .*\bDIMENSION BY ",
        "SELECT a, b FROM t MODEL DIMENSION BY (a) MEASURES (b) RULES (b[1] = 0)",
    ),
    Gap(
        "A function in a WITH clause",
        "oracle",
        r"\bWITH (FUNCTION|PROCEDURE) ",
        "WITH FUNCTION one RETURN NUMBER IS BEGIN RETURN 1; END; SELECT one FROM t",
    ),
    Gap(
        "An INSERT into a subquery",
        "oracle",
        r"^INSERT INTO \( ",
        "INSERT INTO (SELECT a FROM t) VALUES (1)",
    ),
    Gap(
        "A partitioned outer join",
        "oracle",
        r" PARTITION BY \( [^()]* \) (LEFT|RIGHT) ",
        "SELECT b FROM t PARTITION BY (c) RIGHT JOIN u ON t.a = u.a",
    ),
    Gap("A rule", "postgres", r"^CREATE (OR REPLACE )?RULE ", "CREATE RULE r AS ON INSERT TO t DO NOTHING"),
    Gap("The flow operator", "snowflake", r" ->> ", "SELECT a FROM t ->> SELECT a FROM $1"),
    Gap(
        "AUTO CDC from snapshots",
        "spark",
        r"\b(APPLY CHANGES|AUTO CDC) .*\bFROM SNAPSHOT ",
        "AUTO CDC INTO t FROM SNAPSHOT (SELECT * FROM u) KEYS (a)",
    ),
    Gap(
        "A change with schema evolution",
        "spark",
        r"^\w+ WITH SCHEMA EVOLUTION ",
        "INSERT WITH SCHEMA EVOLUTION INTO t SELECT * FROM u",
    ),
    Gap(
        "UPDATE ... FROM ... SET",
        "teradata",
        r"^UPD(ATE)? .* FROM .* SET ",
        "UPDATE t FROM t, u SET b = u.d WHERE t.a = u.a",
    ),
    Gap("NAMED or TITLE", "teradata", r" \( (NAMED|TITLE) ", "SELECT a + 1 (NAMED v) FROM t"),
    Gap(
        "A stream of this kind",
        "snowflake",
        r"^CREATE VIEW \S+ (\. \S+ )*AS SELECT \* FROM $",
        "CREATE STREAM s ON STAGE landing",
    ),
    Gap(
        "This function with parameters",
        "clickhouse",
        r"\w \( [^()]*\) \( (?!SELECT )[^()]*, ",
        "SELECT studentTTestOneSample(0.95)(a, 20.0) FROM t",
    ),
    Gap(
        "This form of ALTER", "spark", r"^ALTER TABLE .* CHANGE ", "ALTER TABLE t CHANGE COLUMN a.b c STRING"
    ),
    Gap("A script", "hive", r" (MAP|REDUCE) \w.* USING ' ", "FROM t MAP a, b USING 'script' AS v"),
    Gap(
        "A virtual table",
        "sqlite",
        r"^CREATE VIRTUAL TABLE ",
        "CREATE VIRTUAL TABLE v USING fts5(a, content = 't')",
    ),
    Gap(
        "A second ON CONFLICT",
        "sqlite",
        r" ON CONFLICT .* ON CONFLICT ",
        "INSERT INTO t VALUES (1, 2, 3) ON CONFLICT (a) DO NOTHING ON CONFLICT DO NOTHING",
    ),
    Gap(
        "SEARCH or CYCLE",
        "postgres oracle",
        r" SEARCH (DEPTH|BREADTH) FIRST BY \w+ , | CYCLE \w.* SET ",
        "WITH RECURSIVE r AS (SELECT a, b FROM t) SEARCH DEPTH FIRST BY a, b SET o SELECT a FROM r",
    ),
    Gap(
        "An alias of USING", "postgres", r" USING \( [^()]*\) AS ", "SELECT j.a FROM t JOIN u USING (a) AS j"
    ),
    Gap(
        "An INSERT into a part of a column",
        "postgres",
        r"^INSERT INTO [^()]*\( (?!SELECT )[^()]*[.\[] [^()]*\) (VALUES|SELECT) ",
        "INSERT INTO n (xs[1]) VALUES (1)",
    ),
    Gap(
        "COPY of a change",
        "postgres",
        r"^COPY \( (INSERT|UPDATE|DELETE|MERGE|SUBSCRIBE) ",
        "COPY (DELETE FROM t RETURNING a) TO 'gone.csv'",
    ),
    Gap("PIVOT XML", "oracle", r" PIVOT XML \( ", "SELECT * FROM t PIVOT XML (count(a) FOR b IN (ANY))"),
    Gap(
        "An analytic view",
        "oracle",
        r" ANALYTIC VIEW ",
        "WITH v ANALYTIC VIEW AS (USING sales HIERARCHIES (h)) SELECT a FROM v",
    ),
    Gap(
        "A flashback query",
        "oracle",
        r" (VERSIONS (BETWEEN|PERIOD FOR)|AS OF (SNAPSHOT|PERIOD FOR)) ",
        "SELECT a FROM t VERSIONS PERIOD FOR p BETWEEN 1 AND 2",
    ),
    Gap(
        "A mining function",
        "oracle",
        r" (PREDICTION|CLUSTER|FEATURE)\w* \( .* USING ",
        "SELECT PREDICTION(model USING *) FROM t",
    ),
    Gap(
        "This clause",
        "teradata",
        r" (SELECT NORMALIZE|FROM FOREIGN TABLE|EXPAND ON|NEW \w+ \() |^(SELECT NORMALIZE"
        r"|INSERT EXPLAIN|DUMP EXPLAIN) ",
        "SELECT NORMALIZE ON MEETS OR OVERLAPS a, b FROM t",
    ),
    Gap(
        "This clause",
        "exasol",
        r" (VALUES BETWEEN|WITH INVALID) ",
        "INSERT INTO t (a) VALUES BETWEEN 1 AND 9",
    ),
    Gap(
        "This form of LOAD DATA",
        "bigquery",
        r"^LOAD DATA .*\b(PARTITIONS|WITH PARTITION COLUMNS) \( ",
        "LOAD DATA INTO t PARTITIONS (a = 1) FROM FILES (uris = ['in.avro'])",
    ),
    Gap(
        "OPENJSON with a computed path",
        "tsql",
        rf" OPENJSON \( (?:[^(),]|{BRACKETS})+, \w+ \( ",
        "SELECT a FROM OPENJSON(@doc, ISNULL(@path, '$')) WITH (a INT)",
    ),
    Gap("A model", "bigquery", r"\( MODEL \w", "SELECT * FROM ML.WEIGHTS(MODEL `p.d.m`)"),
    Gap("APPLY with a lambda", "clickhouse", r" APPLY \( \w+ -> ", "SELECT * APPLY (v -> sum(v)) FROM t"),
    Gap(
        "INTERPOLATE",
        "clickhouse",
        r" WITH FILL .*\bINTERPOLATE ",
        "SELECT a FROM t ORDER BY a WITH FILL INTERPOLATE",
    ),
    Gap("PREFERRING", "exasol", r" PREFERRING ", "DELETE FROM t PREFERRING HIGH a"),
    Gap(
        "An import in a query",
        "exasol",
        r"\( (IMPORT|EXPLAIN) ",
        "SELECT * FROM (IMPORT INTO (a INT) FROM EXA AT c TABLE t)",
    ),
    Gap(
        "A change to a period",
        "mysql",
        r" FOR PORTION OF |^DELETE HISTORY ",
        "DELETE FROM t FOR PORTION OF p FROM '2001-01-01' TO '2002-01-01'",
    ),
    Gap("An assignment in a condition", "mysql", r"= @ \w+ := ", "UPDATE t SET a = 2 WHERE a = @v := 1"),
    Gap(
        "COPY with a program",
        "postgres",
        r"^COPY .* PROGRAM ' ",
        "COPY (SELECT a FROM t) TO PROGRAM 'gzip' (ESCAPE '\\')",
    ),
    Gap(
        "A procedure in a WITH clause",
        "snowflake",
        r"^WITH \w+ AS PROCEDURE ",
        "WITH p AS PROCEDURE () RETURNS INT LANGUAGE SQL AS 'BEGIN RETURN 1; END' CALL p()",
    ),
    Gap(
        "A change in a FROM clause",
        "tsql",
        r" FROM \( (INSERT|UPDATE|DELETE|MERGE) .* OUTPUT ",
        "INSERT INTO log (p) SELECT x FROM (DELETE dst OUTPUT deleted.x) AS gone",
    ),
    Gap(
        "This table function",
        "tsql",
        r" (FROM|JOIN|APPLY|INTO|,) (OPENXML|PREDICT|CONTAINSTABLE|FREETEXTTABLE"
        r"|CHANGETABLE|OPENDATASOURCE) \( | FROM :: ",
        "SELECT a FROM OPENXML(@doc, '/r') WITH (a INT)",
    ),
    Gap(
        "A graph pattern",
        "tsql",
        r" MATCH \( \w.* (-|<-|< -) \( ",
        "SELECT 1 FROM t, u, n WHERE MATCH(t<-(u)-n-(u)->t)",
    ),
)
