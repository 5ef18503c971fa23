"""The dialects that can be read, and how each treats case and names."""

import threading
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from sqlglot import Dialects, exp
from sqlglot.dialects.dialect import Dialect as Grammar
from sqlglot.errors import ErrorLevel
from sqlglot.generator import Generator
from sqlglot.parser import Parser
from sqlglot.tokens import Tokenizer

from lineagekit.model.diagnostics import did_you_mean
from lineagekit.model.errors import LineageError
from lineagekit.model.names import Part
from lineagekit.model.secrets.sql_tokens import Quoting

_NOT_SQL = {"", "dax", "prql", "tableau"}
_KNOWN = frozenset(dialect.value for dialect in Dialects) - _NOT_SQL
_SPELLINGS = {
    spelling: name
    for name, spellings in {
        None: "ansi generic sql standard",
        "bigquery": "bq googlesql googlebigquery",
        "duckdb": "duck motherduck",
        "mysql": "mariadb tidb",
        "oracle": "plsql",
        "postgres": "postgresql pg psql pgsql plpgsql greenplum timescaledb cockroachdb alloydb",
        "spark": "sparksql pyspark spark3",
        "sqlite": "sqlite3",
        "trino": "starburst",
        "tsql": "mssql sqlserver transactsql azuresql synapse",
    }.items()
    for spelling in spellings.split()
}
_FAMILIES = {
    **dict.fromkeys(["databricks", "spark2"], "spark"),
    **dict.fromkeys(["athena", "dune", "presto"], "trino"),
    **dict.fromkeys(["doris", "singlestore", "starrocks"], "mysql"),
    **dict.fromkeys(["materialize", "risingwave"], "postgres"),
    "fabric": "tsql",
}
_FOLDS_TO_UPPER = frozenset({"snowflake", "oracle", "exasol"})
_QUOTES_KEEP_CASE = _FOLDS_TO_UPPER | {"postgres", "clickhouse"}


class Cased(str):
    """A column's name whose letter case counts, as `"Total"` does in Postgres."""

    __slots__ = ()


class Implied(str):
    """The name that Postgres gives an unnamed column, such as `count`.

    A query can use it; a dataset does not.
    """

    __slots__ = ()


def key_of(name: str) -> str:
    """What is compared when `name` is looked up; see `Part.key`."""
    return '"' + name if type(name) is Cased else name.lower()


@dataclass(frozen=True, slots=True)
class Dialect:
    name: str | None
    family: str
    """The dialect whose rules for names it shares: `spark` for Databricks. Empty for generic SQL."""
    grammars: tuple[Grammar, ...]
    """Athena has two: Trino's for queries and Hive's for DDL."""
    tokenizer: type[Tokenizer]
    keeps_case: bool
    quoting: Quoting

    def spelt(self, text: str, quoted: bool) -> str:
        """A column's or an alias's name, as `Cased` where its case counts."""
        if self.keeps_case and (quoted or self.family == "clickhouse"):
            folded = text.upper() if self.family in _FOLDS_TO_UPPER else text.lower()
            if text != folded:
                return Cased(text)
        return text

    def name_of(self, identifier: exp.Expression) -> str:
        text = identifier.args.get("this")
        if type(text) is not str:
            return self.name_of(text) if isinstance(text, exp.Expression) else ""
        return self.spelt(text, bool(identifier.args.get("quoted"))) if self.keeps_case else text

    def key(self, identifier: exp.Expression) -> str:
        text = identifier.args.get("this")
        return text.lower() if type(text) is str and not self.keeps_case else key_of(self.name_of(identifier))

    def part(self, text: str, quoted: bool) -> Part:
        """One identifier of a table's name."""
        if quoted and self.family != "clickhouse":
            return Part(text, key_of(self.spelt(text, quoted)) if self.keeps_case else None)
        return tuple.__new__(Part, (text, text.lower() if self.family != "clickhouse" else None))


@cache
def find_dialect(spelling: str | None) -> Dialect:
    plain = "".join(letter for letter in (spelling or "sql").lower() if letter.isalnum())
    name = _SPELLINGS.get(plain, plain)
    if name is not None and name not in _KNOWN:
        raise LineageError(
            f"`{spelling}` is not a SQL dialect.{did_you_mean(plain, _KNOWN)} "
            f"The dialects are {', '.join(sorted(_KNOWN))}."
        )
    family = _FAMILIES.get(name or "", name or "")
    grammars = tuple(map(Grammar.get_or_raise, ["trino", "hive"] if name == "athena" else [name]))
    # sqlglot turns all that follows a word such as GO, END or CALL into one string, statements included.
    settings: dict[str, object] = {"COMMANDS": set()}
    if name in (None, "athena"):
        settings["IDENTIFIERS"] = ['"', "`"]
    tokenizer = type("Tokenizer", (grammars[0].tokenizer_class,), settings)
    return Dialect(name, family, grammars, tokenizer, family in _QUOTES_KEEP_CASE, _quoting(tokenizer))


def _quoting(tokenizer: type[Tokenizer]) -> Quoting:
    return Quoting(
        backslash_escapes="\\" in tokenizer.STRING_ESCAPES,
        double_quotes_make_text='"' in tokenizer.QUOTES,
        has_triple_quotes="'''" in tokenizer.QUOTES,
        line_comments=tuple(mark for mark in tokenizer.COMMENTS if isinstance(mark, str)),
    )


class Tools(NamedTuple):
    tokenizer: Tokenizer
    parsers: list[Parser]
    generator: Generator


_of_thread = threading.local()


def tools_for(dialect: Dialect) -> Tools:
    """sqlglot's tools keep state as they work, so each thread has its own."""
    made: dict[str, Tools] = _of_thread.__dict__
    name, first = dialect.name or "", dialect.grammars[0]
    if name not in made:
        generator = first.generator(comments=False, unsupported_level=ErrorLevel.IGNORE)
        made[name] = Tools(
            dialect.tokenizer(first), [grammar.parser() for grammar in dialect.grammars], generator
        )
    return made[name]
