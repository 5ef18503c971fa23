"""Valid SQL that sqlglot refuses, which must not be called the user's mistake."""

import re

from lineagekit.sql.dialects import Dialect
from lineagekit.sql.phrases import Phrase

_GAPS: dict[str, dict[str, str]] = {
    "bigquery": {
        r"\bWITH \(": "A WITH expression",
        r"\|> (SET|DROP|RENAME|CALL|WINDOW|ASSERT) ": "This pipe operator",
    },
    "clickhouse": {r" APPLY \w": "APPLY without brackets"},
    "hive": {r"^(IMPORT|EXPORT) ": "IMPORT or EXPORT"},
    "mysql": {r"^LOAD (DATA|XML) ": "This form of LOAD DATA"},
    "oracle": {
        r" MODEL .*\bDIMENSION BY ": "The MODEL clause",
        r"\bWITH (FUNCTION|PROCEDURE) ": "A function in a WITH clause",
        r"^INSERT INTO \( ": "An INSERT into a subquery",
        r" PARTITION BY \( [^()]* \) (LEFT|RIGHT) ": "A partitioned outer join",
    },
    "postgres": {r"^CREATE (OR REPLACE )?RULE ": "A rule", r" USING [<>]": "ORDER BY ... USING"},
    "snowflake": {r" ->> ": "The flow operator"},
    "spark": {
        r"\b(APPLY CHANGES|AUTO CDC) INTO ": "APPLY CHANGES",
        r"^RESTORE ": "RESTORE",
        r"^\w+ WITH SCHEMA EVOLUTION ": "A change with schema evolution",
        r"\|> (SET|DROP) ": "This pipe operator",
    },
    "teradata": {
        r"^UPD(ATE)? .* FROM .* SET ": "UPDATE ... FROM ... SET",
        r" \( (NAMED|TITLE) ": "NAMED or TITLE",
    },
}


def beyond_the_parser(phrase: Phrase, dialect: Dialect) -> str | None:
    """What to call the part of a refused statement that is known to be valid."""
    text = " ".join(phrase.word(place) or "_" for place in range(phrase.size))
    gaps = _GAPS.get(dialect.family, {})
    return next((what for pattern, what in gaps.items() if re.search(pattern, text)), None)
