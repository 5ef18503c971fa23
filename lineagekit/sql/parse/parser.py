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
from lineagekit.sql.parse.tokenizer import MAX_NESTING, is_too_deep
from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.parse.workarounds.entries import Context, DefinedFunctions
from lineagekit.sql.parse.workarounds.gaps import beyond_the_parser
from lineagekit.sql.parse.workarounds.tables import as_meant, simpler_forms

_MOST_UNCOLLECTED = 1_000_000
_UNQUOTED_WORD = re.compile(r"[^'\"\s]{1,40}")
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
        self._dialect, self._file = dialect, file
        self._context = Context(dialect, functions)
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
        if not isinstance(found, Doubt):
            return found
        for simpler in simpler_forms(span, self._context):
            second = self._attempt(simpler, at, quotable)
            if not isinstance(second, Doubt):
                return second
        if what := beyond_the_parser(span, self._dialect):
            raise UnreadableError(diagnostics.unsupported(what, at))
        raise UnreadableError(found)

    def _attempt(self, span: TokenSpan, at: Location, quotable: str) -> exp.Expression | Doubt:
        """The tree from the first grammar that gives one; else the first grammar's reason."""
        doubts = []
        tokens = as_meant(span, self._context).tokens
        for parser in self._parsers:
            try:
                trees = parser.parse(tokens, span.source)
            except ParseError as error:
                doubts.append(self._syntax_error(error, span, quotable))
            except SQLGLOT_FAULTS:
                doubts.append(diagnostics.unsupported("This statement", at))
            else:
                tree = trees[0] if trees else None
                # A `Command` is a statement that sqlglot has kept as text.
                if isinstance(tree, exp.Expression) and type(tree) is not exp.Command:
                    return tree
                doubts.append(diagnostics.unsupported(f"This form of {span.word(0) or 'statement'}", at))
            finally:
                parser.reset()
        return doubts[0]

    def _syntax_error(self, error: ParseError, span: TokenSpan, quotable: str) -> Doubt:
        first = error.errors[0] if error.errors else {}
        cause = _plain_cause(first.get("description") or "Invalid SQL")
        near = first.get("highlight") or ""
        # A string may be a secret.
        if _UNQUOTED_WORD.fullmatch(near) and near in quotable:
            cause += f" at `{near}`"
        line = span.line
        if first.get("line"):
            line = max(line, span.offset + first["line"])
        return diagnostics.syntax_error(cause, span.text, self._dialect.name, Location(self._file, line))


def _plain_cause(description: str) -> str:
    """sqlglot's description of an error, without its own tokens and classes."""
    if description.startswith("Required keyword"):
        return "Something is missing"
    return re.split(r" but got| for <class|\n", description)[0].rstrip(".")
