"""Handing one statement at a time to sqlglot's parser."""

import gc
import logging
import re
from typing import Any

from sqlglot import exp
from sqlglot.errors import ParseError

from lineagekit.model.diagnostics import Doubt, Location
from lineagekit.sql import diagnostics
from lineagekit.sql.diagnostics import SQLGLOT_FAULTS, UnreadableError
from lineagekit.sql.dialects import Dialect, tools_for
from lineagekit.sql.parse.fallbacks import simpler_forms
from lineagekit.sql.parse.misreadings import DefinedFunctions, as_meant
from lineagekit.sql.parse.tokenizer import MAX_NESTING, is_too_deep
from lineagekit.sql.parse.tokens import TokenSpan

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


def beyond_the_parser(span: TokenSpan, dialect: Dialect) -> str | None:
    """What to call the part of a refused statement that is known to be valid."""
    text = " ".join(span.word(place) or "_" for place in range(span.size))
    gaps = _GAPS.get(dialect.family, {})
    return next((what for pattern, what in gaps.items() if re.search(pattern, text)), None)


_MOST_UNCOLLECTED = 1_000_000
_LOGGER = logging.getLogger("sqlglot")


class SqlglotSilence:
    """sqlglot logs SQL that it cannot parse, secrets and all. We report such SQL ourselves."""

    def filter(self, record: logging.LogRecord) -> bool:
        return False

    def __enter__(self) -> None:
        _LOGGER.addFilter(self)

    def __exit__(self, *_: object) -> None:
        _LOGGER.removeFilter(self)


class CollectionPause:
    """A tree is garbage once it is read. Until then, each pass of the cycle collector over it is wasted."""

    def __enter__(self) -> None:
        self._was_enabled = gc.isenabled()
        gc.disable()

    def __exit__(self, *_: object) -> None:
        if self._was_enabled:
            gc.enable()


class Parser:
    def __init__(self, dialect: Dialect, file: str | None, functions: DefinedFunctions) -> None:
        self._dialect, self._file, self._functions = dialect, file, functions
        self._parsers = tools_for(dialect).parsers

    def parse(self, span: TokenSpan, quotable: str) -> Any:
        """The tree of a statement. Raises `UnreadableError`.

        `quotable` is the statement with its secrets hidden. A message quotes nothing that is not in it.
        """
        if gc.get_count()[0] > _MOST_UNCOLLECTED:
            gc.collect(0)
        at = Location(self._file, span.line)
        if is_too_deep(span):
            raise UnreadableError(diagnostics.over_limit(f"This statement nests over {MAX_NESTING} deep", at))
        found = self._attempt(span, at, quotable)
        if isinstance(found, Doubt):
            for simpler in simpler_forms(span, self._dialect):
                if not isinstance(second := self._attempt(simpler, at, quotable), Doubt):
                    return second
            if what := beyond_the_parser(span, self._dialect):
                found = diagnostics.unsupported(what, at)
            raise UnreadableError(found)
        return found

    def _attempt(self, span: TokenSpan, at: Location, quotable: str) -> exp.Expression | Doubt:
        doubts, tokens = [], as_meant(span, self._dialect, self._functions)
        for parser in self._parsers:
            try:
                trees: list[Any] = parser.parse(tokens, span.source)
            except ParseError as error:
                doubts.append(self._syntax_error(error, span, quotable))
            except SQLGLOT_FAULTS:
                doubts.append(diagnostics.unsupported("This statement", at))
            else:
                if trees and trees[0] is not None and type(trees[0]) is not exp.Command:
                    tree: exp.Expression = trees[0]
                    return tree
                doubts.append(diagnostics.unsupported(f"This form of {span.word(0) or 'statement'}", at))
            finally:
                parser.reset()
        return doubts[0]

    def _syntax_error(self, error: ParseError, span: TokenSpan, quotable: str) -> Doubt:
        first = error.errors[0] if error.errors else {}
        cause = re.split(r" but got| for <class|\n", str(first.get("description") or "Invalid SQL"))[0]
        cause = "Something is missing" if cause.startswith("Required keyword") else cause
        near = str(first.get("highlight") or "")
        # A string may be a secret.
        where = f" at `{near}`" if re.fullmatch(r"[^'\"\s]{1,40}", near) and near in quotable else ""
        line = span.offset + first["line"] if first.get("line") else span.line
        at = Location(self._file, max(line, span.line))
        return diagnostics.syntax_error(f"{cause.rstrip('.')}{where}", self._dialect.name, at)
