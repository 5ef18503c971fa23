"""The text of dynamic SQL, as far as it is known. In a sketch, `UNKNOWN_PART` stands for each gap."""

from lineagekit.sql.parse.table_references import UNKNOWN_PART
from lineagekit.sql.parse.tokens import TokenSpan

_MARKS = ("@", ":", "$")
_FORMAT_CODES = ("%I", "%s", "%L")
_LONGEST = 100_000


class Sketches:
    def __init__(self) -> None:
        self._by_variable: dict[str, str] = {}

    def assign(self, variable: str, text: str, *, is_adding: bool = False) -> None:
        earlier = self._by_variable.get(variable, "") if is_adding else ""
        self._by_variable[variable] = earlier + text

    def of(self, span: TokenSpan) -> str:
        """The text that an expression of strings and variables makes."""
        pieces: list[str] = []
        for index in range(span.size):
            if (piece := self._known_text(span, index)) is not None:
                pieces.append(piece)
            elif pieces and pieces[-1] != UNKNOWN_PART and self._is_gap(span, index):
                pieces.append(UNKNOWN_PART)
        text = "".join(pieces)[:_LONGEST]
        for code in _FORMAT_CODES:
            text = text.replace(code, UNKNOWN_PART)
        return text

    def _known_text(self, span: TokenSpan, index: int) -> str | None:
        """A variable's text is given at its first token, which is its mark if it has one."""
        text = span.string(index)
        if text is None and span.word(index - 1) not in _MARKS:
            return self._by_variable.get(span.variable(index)[0])
        return text

    def _is_gap(self, span: TokenSpan, index: int) -> bool:
        if span.word(index - 1) in _MARKS and span.variable(index - 1)[0] in self._by_variable:
            return False
        return span.word(index).replace("_", "").isalnum()
