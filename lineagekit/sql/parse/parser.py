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
from lineagekit.sql.parse.clients.placeholders import has_placeholders, with_placeholders_settled
from lineagekit.sql.parse.slips import keyword_meant, plain_mistake
from lineagekit.sql.parse.tokenizer import MAX_NESTING, is_too_deep
from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.parse.workarounds.entries import Context, DefinedFunctions
from lineagekit.sql.parse.workarounds.fallbacks import defining_query
from lineagekit.sql.parse.workarounds.gaps import beyond_the_parser
from lineagekit.sql.parse.workarounds.tables import as_meant, respelt, simpler_forms, values_respelt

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


class Parser:
    def __init__(self, dialect: Dialect, file: str | None, functions: DefinedFunctions) -> None:
        self._dialect, self._file = dialect, file
        self._context = Context(dialect, functions)
        self._parsers = tools_for(dialect).parsers
        self.lost_words: list[str] = []
        """Those that bear on a value, though on no lineage, and that the trees lack."""

    def parse(self, span: TokenSpan, quotable: str) -> Any:
        """The tree of a statement. Raises `UnreadableError`.

        `quotable` is the statement with its secrets hidden. A message quotes nothing that is not in it.
        """
        if gc.get_count()[0] > _MOST_UNCOLLECTED:
            gc.collect(0)
        at = Location(self._file, span.line)
        if is_too_deep(span):
            raise UnreadableError(diagnostics.over_limit(f"This statement nests over {MAX_NESTING} deep", at))
        if has_placeholders(span, self._dialect):
            span = with_placeholders_settled(span, self._dialect)
            if has_placeholders(span, self._dialect):
                raise UnreadableError(diagnostics.dynamic_sql(at))
        found = self._attempt(span, at, quotable)
        if isinstance(found, Doubt):
            found = plain_mistake(span, self._dialect, self._file) or self._recover(span, at, quotable, found)
        if isinstance(found, Doubt):
            raise UnreadableError(found)
        return found

    def _recover(self, span: TokenSpan, at: Location, quotable: str, doubt: Doubt) -> exp.Expression | Doubt:
        """The tree of a simpler form of a refused statement; else the best account of the refusal."""
        plain = respelt(span, self._context)
        if plain is not span:
            self.lost_words += values_respelt(span, plain, self._context)
            found = self._attempt(plain, at, quotable)
            if not isinstance(found, Doubt):
                return found
            doubt = found
        for simpler in simpler_forms(plain, self._context):
            found = self._attempt(simpler, at, quotable)
            if not isinstance(found, Doubt):
                return found
        if what := beyond_the_parser(span, self._dialect):
            return diagnostics.unsupported(what, at)
        # sqlglot keeps a CREATE as text if there is more after its query, which is how many slips look.
        if query := defining_query(plain):
            found = self._attempt(query, at, quotable)
            return found if isinstance(found, Doubt) else doubt
        return doubt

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
        cause = _plain_cause(first.get("description") or "")
        near = first.get("highlight") or ""
        # A string may be a secret.
        if _UNQUOTED_WORD.fullmatch(near) and near in quotable:
            cause += f" at `{near}`"
        cause += "."
        place = first.get("line"), first.get("col")
        index = next((i for i, token in enumerate(span.tokens) if (token.line, token.col) == place), -1)
        if keyword := keyword_meant(span, index):
            cause += f" Did you mean `{keyword}`?"
        line = span.line
        if first.get("line"):
            line = max(line, span.offset + first["line"])
        return diagnostics.not_parsed(cause, span.text, self._dialect.name, Location(self._file, line))


def _plain_cause(description: str) -> str:
    """sqlglot's description of an error, without its own tokens and classes."""
    expected = re.match(r"Expect(?:ed|ing) (.+?)\.?(?: but got| for <class|\n|$)", description)
    return f"The parser expected {expected[1]}" if expected else "The parser stopped"
