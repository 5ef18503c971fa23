"""Valid SQL that sqlglot refuses and no workaround saves. It is reported as unsupported, not as a mistake."""

import re
from typing import NamedTuple

from lineagekit.sql.dialects import Dialect
from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.parse.workarounds.entries import is_among


class Gap(NamedTuple):
    what: str
    """What a message calls it."""
    dialect: str
    pattern: str
    """A regular expression for the tokens in upper case, with spaces between and `_` for what is quoted."""
    example: str
    """A test fails once this can be read."""


def beyond_the_parser(span: TokenSpan, dialect: Dialect) -> str | None:
    """What to call the part of a refused statement that is known to be valid."""
    text = " ".join(span.word(index) or "_" for index in range(span.size))
    for gap in GAPS:
        if is_among(dialect, [gap.dialect]) and re.search(gap.pattern, text):
            return gap.what
    return None


GAPS = (
    Gap("A WITH expression", "bigquery", r"\bWITH \(", "SELECT WITH(v AS a + 1, v * 2) FROM t"),
    Gap(
        "This pipe operator", "bigquery", r"\|> (DESCRIBE|FORK|IF|LOG|RECURSIVE|TEE)\b", "FROM t |> DESCRIBE"
    ),
    Gap("APPLY without brackets", "clickhouse", r" APPLY \w", "SELECT * APPLY sum FROM t"),
    Gap("IMPORT or EXPORT", "hive", r"^(IMPORT|EXPORT) ", "EXPORT TABLE t TO '/exports/t'"),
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
    Gap("ORDER BY ... USING", "postgres", r" USING [<>]", "SELECT a FROM t ORDER BY b USING >"),
    Gap("The flow operator", "snowflake", r" ->> ", "SELECT a FROM t ->> SELECT a FROM $1"),
    Gap(
        "AUTO CDC from snapshots",
        "spark",
        r"\b(APPLY CHANGES|AUTO CDC) .*\bFROM SNAPSHOT ",
        "AUTO CDC INTO t FROM SNAPSHOT (SELECT * FROM u) KEYS (a)",
    ),
    Gap("RESTORE", "spark", r"^RESTORE ", "RESTORE TABLE t TO VERSION AS OF 1"),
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
)
