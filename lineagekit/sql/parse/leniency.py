"""Slips that a database refuses but that the parser, which is lenient, reads past.

They leave the lineage as it was meant, so a build does not report them. `diff` fails on one that is new.
"""

import re
from typing import NamedTuple

from sqlglot import TokenType

from lineagekit.model.wording import is_one_slip_from, words
from lineagekit.sql.dialects import Dialect, find_dialect
from lineagekit.sql.parse.phrases import BRACKETS, LITERAL, NAME, wording
from lineagekit.sql.parse.slips import stray_bracket
from lineagekit.sql.parse.tokenizer import tokenized
from lineagekit.sql.parse.tokens import TokenSpan


class _Slip(NamedTuple):
    pattern: str
    """As in `phrases`."""
    cause: str
    valid_in: str = ""
    """The families of dialects that take it. Generic SQL takes what any of them does."""


_CREATE = r"^CREATE (?:OR REPLACE )?(?:TEMP |TEMPORARY |MATERIALIZED )?(?:TABLE|VIEW) (?:IF NOT EXISTS )?"
_CLAUSE = "FROM|WHERE|GROUP BY|ORDER BY|HAVING|UNION"
_SLIPS = [
    _Slip(
        r"(?<!AS )(CREATE|ALTER|TABLE|VIEW|INDEX|UPDATE|DELETE|FROM|AS|ADD|COLUMN|PRIMARY) \1 ",
        "A keyword stands twice.",
    ),
    _Slip(r"(?:,|\(|SELECT) , ", "A list has a comma too many.", "teradata"),
    _Slip(
        rf", (?:{_CLAUSE}) |, $", "A list ends in a comma.", "bigquery clickhouse duckdb redshift snowflake"
    ),
    _Slip(r", \) ", "A list ends in a comma.", "bigquery clickhouse duckdb snowflake teradata tsql"),
    _Slip(r"AS [,)] ", "AS is followed by no name."),
    _Slip(rf"{_CREATE}{NAME} SELECT ", "AS is missing before the query.", "mysql spark"),
    _Slip(r"WITH (?!DATA |CHECK )\w+ \( SELECT ", "AS is missing before a CTE's query.", "spark"),
    _Slip(r"SELECT FROM ", "Nothing is selected.", "postgres redshift"),
    _Slip(r"FROM (?:(?:LEFT|RIGHT|INNER) )?JOIN ", "FROM names no table."),
    _Slip(r"USING \( \) |PARTITION BY (?:ORDER BY|\)) ", "A list of keys is empty."),
    _Slip(
        rf"(?<!CROSS )(?<!NATURAL )(?<!POSITIONAL )(?<!NATURAL LEFT )(?<!NATURAL FULL )(?<!NATURAL RIGHT )"
        rf"(?<!NATURAL INNER )(?<!OUTER )JOIN {NAME} (?:AS )?(?:\w+ )?(?:WHERE |GROUP BY |ORDER BY |$)",
        "A join has no condition.",
        "bigquery clickhouse hive mysql snowflake spark sqlite",
    ),
    _Slip(rf"WHEN {NAME} (?:=|<|>|<=|>=|<>) {LITERAL} {LITERAL} (?:WHEN|ELSE|END) ", "THEN is missing."),
    _Slip(r"THEN ' ' END ", "ELSE is missing.", "bigquery mysql spark"),
    _Slip(r"\( \d+ \d+ \) ", "A comma is missing between two numbers."),
    _Slip(rf"BETWEEN {LITERAL} \d", "AND is missing after BETWEEN."),
    _Slip(rf"^INSERT .* VALUES {BRACKETS} \( ", "A comma is missing between two rows.", "clickhouse"),
]
_TYPES = words(
    "BIGINT BOOLEAN DATE DECIMAL DOUBLE FLOAT INT INTEGER NUMERIC SMALLINT STRING TEXT TIMESTAMP VARCHAR"
)
_CONSTRAINT_WORDS = words("CHECK DEFAULT PRIMARY REFERENCES UNIQUE")
_BEFORE_A_NAME = words(". COLLATE CONSTRAINT DEFAULT REFERENCES")
_NO_SLIPS = words("DEFAULTS INET NTEXT NVARCHAR UBIGINT UINT UINTEGER USMALLINT VARWCHAR")
"""Real words that some grammars of sqlglot do not know."""
_COMPILED = [(re.compile(rf"(?<![^ ])(?<!\. )(?:{slip.pattern})"), slip) for slip in _SLIPS]


def slips_in(span: TokenSpan, dialect: Dialect) -> list[str]:
    """A sentence for each."""
    text = wording(span)
    causes = [
        slip.cause
        for pattern, slip in _COMPILED
        if not (slip.valid_in and dialect.family in ("", *words(slip.valid_in)))
        for _ in pattern.finditer(text)
    ]
    bracket = stray_bracket(span)
    return [*causes, bracket[0]] if bracket else causes


def misspelt_in_definition(item: TokenSpan) -> str | None:
    """A word in a column's definition or a constraint that is no keyword, but one slip from one."""
    for index in item.outside_brackets(1):
        word, before, after = item.word(index), item.word(index - 1), item.word(index + 1)
        if index == 1:
            meant = _TYPES if not item.says(0, "CONSTRAINT") else frozenset()
        elif before in ("PRIMARY", "FOREIGN", "NOT"):
            meant = words("KEY NULL")
        else:
            meant = words("NOT") if after == "NULL" else _CONSTRAINT_WORDS
        is_name = index > 1 and before in _BEFORE_A_NAME
        is_unknown = item.type_at(index) in (TokenType.VAR, TokenType.IN) and word not in _NO_SLIPS
        if (
            is_unknown
            and not is_name
            and word not in meant
            and any(is_one_slip_from(word, one) for one in meant)
        ):
            return item.tokens[index].text
    return None


def slips_in_text(sql: str, dialect: str | None) -> list[str]:
    own = find_dialect(dialect)
    spans = (span for span in tokenized(sql, own, 1) if isinstance(span, TokenSpan))
    return [cause for span in spans for cause in slips_in(span, own)]
