"""Handlers that run when a query finds no row. That query's rows decide whether they do."""

from collections.abc import Sequence
from dataclasses import dataclass

from lineagekit.model.build.values import NO_ROWS, Rows
from lineagekit.model.wording import words
from lineagekit.sql.parse.splitter import Branch, ScriptNode
from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.script.nodes import spans_in

_OF_A_COUNT = words("NO_DATA_FOUND TOO_MANY_ROWS FOUND 02000 P0002 P0003 1329")
_ALWAYS_ONE_ROW = words("COUNT SUM MIN MAX AVG")


@dataclass(slots=True)
class Watch:
    """The handlers of one block, and the rows of the queries so far that may set them off."""

    handlers: list[Branch]
    rows: Rows = NO_ROWS

    @property
    def is_declared(self) -> bool:
        """As with `DECLARE ... HANDLER`, which stands before the statements, and minds FETCH too."""
        return "HANDLER" in _words_of(self.handlers[0])

    @property
    def leaves_block(self) -> bool:
        return any("CONTINUE" not in _words_of(handler) for handler in self.handlers)

    def flags(self) -> list[str]:
        """The variables that a declared handler sets."""
        spans = spans_in(self.handlers) if self.is_declared else ()
        return [
            item.variable(0)[0] for span in spans if span.word(0) == "SET" for item in span.part(1).split()
        ]

    def does_more_than_set_flags(self) -> bool:
        return any(span.word(0) not in ("SET", "LEAVE", "CLOSE") for span in spans_in(self.handlers))


def watch_over(nodes: Sequence[ScriptNode]) -> Watch | None:
    handlers = [node for node in nodes if type(node) is Branch and _words_of(node) & _OF_A_COUNT]
    return Watch(handlers) if handlers else None


def may_find_no_row(query: TokenSpan) -> bool:
    starts_with_aggregate = query.word(1) in _ALWAYS_ONE_ROW or query.word(3) in _ALWAYS_ONE_ROW
    return not starts_with_aggregate or query.has(["GROUP BY", "HAVING", "OVER"])


def _words_of(branch: Branch) -> set[str]:
    return {token.text.upper() for token in branch.handles.tokens} if branch.handles else set()
