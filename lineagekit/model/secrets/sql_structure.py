"""Finding brackets, calls, lists and clauses among SQL's tokens, which need not parse."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from lineagekit.model.secrets.sql_tokens import Token

LONGEST_VALUE = 200
"""In tokens. It keeps the work linear."""

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_ENDS_A_LIST = (")", ";", "from", "union")
_ENDS_A_CLAUSE = frozenset({
    *_ENDS_A_LIST, ",", "and", "else", "end", "group", "having", "join", "on", "or", "order", "select", "set",
    "then", "values", "when", "where",
})  # fmt: skip


class Code:
    """The tokens that are not comments. Each method takes and gives indices of `tokens`."""

    def __init__(self, tokens: Iterable[Token]) -> None:
        self.tokens = [token for token in tokens if token.kind != "comment"]
        self.symbols = [token.symbol for token in self.tokens]
        self.closers: dict[int, int] = {}
        """By the bracket that each closes."""
        self.enclosing: list[int] = []
        """For each token, the index of the bracket that is open there; -1 if none is."""
        opened: list[int] = []
        for index, symbol in enumerate(self.symbols):
            self.enclosing.append(opened[-1] if opened else -1)
            if symbol in _CLOSERS:
                opened.append(index)
            elif opened and symbol == _CLOSERS[self.symbols[opened[-1]]]:
                self.closers[opened.pop()] = index

    def within(self, runs: Iterable[range]) -> Iterator[Token]:
        """Each token once, however deeply the runs are nested."""
        covered = 0
        for run in sorted(runs, key=lambda run: run.start):
            for index in range(max(run.start, covered), run.stop):
                yield self.tokens[index]
            covered = max(covered, run.stop)

    def symbol(self, index: int) -> str:
        return self.symbols[index] if 0 <= index < len(self.symbols) else ""

    def after(self, index: int) -> int:
        """The index after a token or, if it is a bracket, after the one that closes it."""
        if self.symbol(index) in _CLOSERS:
            return self.closers.get(index, len(self.tokens) - 1) + 1
        return index + 1

    def after_operand(self, start: int) -> int:
        is_call = self.symbol(start).isidentifier() and self.symbol(start + 1) == "("
        return self.after(start + 1 if is_call else start)

    def is_in_a_call(self, index: int) -> bool:
        """Or in a tuple, but not in a subquery or a list of options."""
        opening = self.enclosing[index]
        is_short = self.symbol(opening) == "(" and self.after(opening) - opening < LONGEST_VALUE
        return is_short and self.symbol(opening + 1) not in ("select", "with")

    def start_of_clause(self, anchor: int) -> int:
        """Walks back, over each whole `CASE ... END`."""
        depth, open_cases = self.enclosing[anchor], 0
        for index in range(anchor - 1, max(anchor - LONGEST_VALUE, depth), -1):
            symbol = self.symbols[index] if self.enclosing[index] == depth else ""
            if symbol == "end":
                open_cases += 1
            elif symbol == "case" and open_cases:
                open_cases -= 1
            elif symbol == "case" or (symbol in _ENDS_A_CLAUSE and not open_cases):
                return index + 1
        return max(anchor - LONGEST_VALUE, depth) + 1

    def end_of_clause(self, anchor: int, *, over_commas: bool = False) -> int:
        index, last = anchor, min(anchor + LONGEST_VALUE, len(self.tokens))
        while index < last and (
            self.symbols[index] not in _ENDS_A_CLAUSE or (over_commas and self.symbols[index] == ",")
        ):
            index = self.after(index)
        return min(index, len(self.tokens))

    def calls(self) -> Iterator[tuple[int, str]]:
        """The opening bracket and the dotted name of each call."""
        for opening, symbol in enumerate(self.symbols):
            if symbol != "(" or opening == 0:
                continue
            start = self.start_of_name(opening)
            if self.symbol(start - 1) not in ("into", "table"):
                parts = [token.content for token in self.tokens[start:opening] if token.text not in "[]"]
                yield opening, "".join(parts).lower()

    def start_of_name(self, end: int) -> int:
        start = end
        while start > 0:
            start = self.enclosing[start - 1] if self.symbol(start - 1) == "]" else start - 1
            if self.symbol(start - 1) != ".":
                break
            start -= 1
        return max(start, 0)

    def items(self, start: int) -> list[range]:
        """The items of the list with commas that begins at `start`."""
        bounds, index = [start - 1], start
        while index < len(self.tokens) and self.symbols[index] not in _ENDS_A_LIST:
            if self.symbols[index] == ",":
                bounds.append(index)
            index = self.after(index)
        return [range(comma + 1, end) for comma, end in pairwise([*bounds, index])]

    def rows(self, keyword: int) -> Iterator[list[range]]:
        if self.symbols[keyword] == "select":
            yield self.items(keyword + 1)
        else:
            yield from (self.items(row.start + 1) for row in self.items(keyword + 1))
