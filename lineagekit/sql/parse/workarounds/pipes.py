"""Pipe syntax. sqlglot lacks many of its operators, and applies others out of their order.

A pipeline becomes one SELECT, whose items are its steps in standard syntax, each named after its operator:

    FROM t |> WHERE a > 0 |> DROP b
    SELECT (SELECT * FROM t) AS "|>FROM", (SELECT * FROM "|>" WHERE a > 0) AS "|>WHERE",
        (SELECT * EXCEPT (b)) AS "|>DROP"
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from sqlglot import Token, TokenType, exp

from lineagekit.model.wording import words
from lineagekit.sql.parse.tokens import (
    AS,
    CLOSE,
    COMMA,
    EVERYTHING_FROM,
    FROM,
    OPEN,
    SELECT,
    NewToken,
    TokenSpan,
)
from lineagekit.sql.parse.workarounds.entries import Context, Fallback, Rewrite

PIPE = "|>"
"""The name of a step's input table, and the start of the step's own name."""

_INPUT = (TokenType.IDENTIFIER, PIPE)
_ALL_OF_INPUT = (*EVERYTHING_FROM, _INPUT)
_ALL_COLUMNS = (SELECT, (TokenType.STAR, "*"))
_SET_OPERATORS = words("UNION INTERSECT EXCEPT MINUS")
_JOIN_STARTS = words("JOIN LEFT RIGHT FULL INNER OUTER CROSS NATURAL SEMI ANTI")
_QUERY_STARTS = words("SELECT WITH FROM VALUES TABLE")
_AFTER_FROM = _SET_OPERATORS | {"SELECT", "WHERE", "ORDER BY", "LIMIT"}
_GROUPS_OF_KEYS = ("ROLLUP", "CUBE", "GROUPING SETS")


class _Step(NamedTuple):
    operator: str
    query: TokenSpan


def with_pipelines_as_steps(span: TokenSpan, context: Context) -> TokenSpan:
    """Each level of brackets is rewritten as it closes, so a step holds no pipeline any more."""
    levels: list[list[Token]] = [[]]
    for token in span.tokens:
        if token.token_type is TokenType.R_PAREN and len(levels) > 1:
            inner = _as_steps(span._replace(tokens=levels.pop()))
            levels[-1] += inner.tokens
        levels[-1].append(token)
        if token.token_type is TokenType.L_PAREN:
            levels.append([])
    return _as_steps(span._replace(tokens=levels[0])) if len(levels) == 1 else span


def with_bars_as_pipes(span: TokenSpan, context: Context) -> Iterator[TokenSpan]:
    """Spark lets `|` stand for `|>`."""
    piped = span
    for index in range(span.size):
        operator, after = span.word(index + 1), span.word(index + 2)
        is_call = after == "(" and operator in _JOIN_STARTS - {"JOIN"}
        if span.word(index) == "|" and (operator in _STEPS or operator in _JOIN_STARTS) and not is_call:
            piped = piped.replacing(index, index + 1, (TokenType.PIPE_GT, PIPE))
    if piped is not span:
        yield piped


def with_expressions_as_pipelines(span: TokenSpan, context: Context) -> Iterator[TokenSpan]:
    """`WITH(v AS a + 1, w AS v * 2, w)` is `(SELECT a + 1 AS v |> EXTEND v * 2 AS w |> SELECT w)`."""
    piped, pipe = span, (TokenType.PIPE_GT, PIPE)
    for index in reversed(range(span.size)):
        if not span.says(index, "WITH", "(") or span.word(index + 3) != "AS":
            continue
        *variables, result = _items(piped.inside_brackets(index + 1))
        items = [_bracketed(item.part(2)).appending(AS).followed_by(item.part(0, 1)) for item in variables]
        if items:
            steps = [item.inserting(0, pipe, (TokenType.VAR, "EXTEND")) for item in items[1:]]
            end = piped.after_brackets(index + 1)
            select = piped.part(index, index + 1).replacing(0, 1, SELECT)
            last = result.inserting(0, pipe, SELECT, OPEN).followed_by(piped.part(end - 1, end))
            query = select.followed_by(items[0], *steps, last)
            piped = piped.part(0, index).followed_by(_bracketed(query), piped.part(end))
    if piped is not span:
        yield with_pipelines_as_steps(piped, context)


def _as_steps(span: TokenSpan) -> TokenSpan:
    """What is no pipeline, or has an operator that is not known, is left for sqlglot to judge."""
    pipes = [index for index in span.outside_brackets() if span.type_at(index) is TokenType.PIPE_GT]
    if not pipes:
        return span
    start = _start_of_query(span.part(0, pipes[0]))
    operators = [span.part(pipe + 1, end) for pipe, end in zip(pipes, [*pipes[1:], span.size], strict=True)]
    steps = [step for operator in operators if (step := _step(operator))]
    if start is None or len(steps) < len(operators):
        return span
    items = [
        _bracketed(query).appending(AS, (TokenType.IDENTIFIER, PIPE + operator))
        for operator, query in [_head(span.part(start, pipes[0])), *steps]
    ]
    # The first step's name spans the whole pipeline, which lets it be shown as it was written.
    items[0].tokens[-1].start, items[0].tokens[-1].end = span.tokens[start].start, span.tokens[-1].end
    return span.part(0, start).followed_by(_listed(items).as_query())


def is_pipeline(node: exp.Expression) -> bool:
    """Whether this SELECT only lists the steps of a query in pipe syntax."""
    if type(node) is not exp.Select or node.args.get("from_") or not node.expressions:
        return False
    return bool(node.expressions[0].alias in (f"{PIPE}FROM", f"{PIPE}QUERY"))


def _start_of_query(before: TokenSpan) -> int | None:
    """Where the first step starts: after a CREATE or an INSERT, and after the CTEs, which all steps see."""
    has_ctes = False
    for index in before.outside_brackets():
        word = before.keyword(index)
        if word == "WITH":
            has_ctes = has_ctes or before.word(before.skip(index + 1, "RECURSIVE") + 1) in ("AS", "(")
        elif word == "(":
            is_cte = has_ctes and before.word(index - 1) == "AS"
            if not is_cte and _opens_query(before, index):
                return index
        elif word in _QUERY_STARTS and (word != "TABLE" or not before.has(_QUERY_STARTS | {"("}, index + 1)):
            return index
    return None


def _opens_query(span: TokenSpan, index: int) -> bool:
    while span.word(index) == "(":
        index += 1
    return span.word(index) in _QUERY_STARTS


def _head(span: TokenSpan) -> _Step:
    """Only a bare FROM clause, in any of its spellings, passes its tables' aliases on."""
    first = span.word(0)
    if first == "SELECT" and span.text.upper().startswith("TABLE"):
        # An earlier rewrite has spelt `TABLE t` out.
        return _Step("FROM", span)
    if span.has(_AFTER_FROM):
        return _Step("QUERY", span)
    tables = span.part(1) if first in ("FROM", "TABLE") else span
    return _Step("FROM", tables.inserting(0, *EVERYTHING_FROM) if tables.tokens else span)


def _step(span: TokenSpan) -> _Step | None:
    operator = span.word(0)
    if operator in _JOIN_STARTS or operator in _SET_OPERATORS:
        is_join = span.find(["JOIN"]) < span.find(_SET_OPERATORS)
        return _Step("JOIN", _clause(span)) if is_join else _Step("CLAUSES", _set_operation(span))
    if operator not in _STEPS or (span.size == 1 and operator != "DISTINCT"):
        return None
    name, as_query = _STEPS[operator]
    return _Step(name, as_query(span))


def _listed(items: Iterable[TokenSpan]) -> TokenSpan:
    first, *others = items
    return first.followed_by(*(item.inserting(0, COMMA) for item in others))


def _bracketed(span: TokenSpan) -> TokenSpan:
    return span.inserting(0, OPEN).appending(CLOSE)


def _items(span: TokenSpan) -> list[TokenSpan]:
    """As `split`, which would also cut at the comma in `STRUCT<a INT64, b INT64>`."""
    cuts, angles = [-1], 0
    for index in span.outside_brackets():
        word = span.word(index)
        if word == "<" and span.word(index - 1) in ("STRUCT", "ARRAY", "MAP"):
            angles += 1
        elif word in (">", ">>"):
            angles = max(angles - len(word), 0)
        elif word == "," and not angles:
            cuts.append(index)
    bounds = zip(cuts, [*cuts[1:], span.size], strict=True)
    return [span.part(start + 1, end) for start, end in bounds if end > start + 1]


# --- Each operator, its own word included, as a standard query ---


def _clause(span: TokenSpan) -> TokenSpan:
    return span.inserting(0, *_ALL_OF_INPUT)


def _select(span: TokenSpan) -> TokenSpan:
    """A comma may close the list, even before a WINDOW clause."""
    window = span.find(["WINDOW"], 1)
    if span.word(window - 1) == "," and (window == span.size or span.word(window + 2) == "AS"):
        span = span.replacing(window - 1, window)
    return span.replacing(0, 1, SELECT)


def _distinct(span: TokenSpan) -> TokenSpan:
    return span.inserting(1, (TokenType.STAR, "*")).as_query()


def _star_with(span: TokenSpan, modifier: NewToken, items: list[TokenSpan]) -> TokenSpan:
    if not items:
        return span
    return _bracketed(_listed(items)).inserting(0, *_ALL_COLUMNS, modifier)


def _set(span: TokenSpan) -> TokenSpan:
    items = _items(span.part(1))
    if any(item.word(1) != "=" or item.size < 3 for item in items):
        return span.inserting(0, *_ALL_COLUMNS)
    replaced = [_bracketed(item.part(2)).appending(AS).followed_by(item.part(0, 1)) for item in items]
    return _star_with(span, (TokenType.REPLACE, "REPLACE"), replaced)


def _drop(span: TokenSpan) -> TokenSpan:
    return _star_with(span, (TokenType.EXCEPT, "EXCEPT"), span.part(1).split())


def _rename(span: TokenSpan) -> TokenSpan:
    return _star_with(span, (TokenType.RENAME, "RENAME"), span.part(1).split())


def _with(span: TokenSpan) -> TokenSpan:
    return _listed(span.split()).appending(*_ALL_COLUMNS)


def _call(span: TokenSpan) -> TokenSpan:
    """The input becomes the function's first argument."""
    first = min(span.find(["("]) + 1, span.size)
    comma = () if span.word(first) == ")" else (COMMA,)
    return span.inserting(first, OPEN, *_ALL_OF_INPUT, CLOSE, *comma).replacing(0, 1, *_ALL_COLUMNS, FROM)


def _set_operation(span: TokenSpan) -> TokenSpan:
    """`UNION ALL (a), (b)` is `UNION ALL (a) UNION ALL (b)`."""
    start = next((index for index in span.outside_brackets() if _opens_query(span, index)), 0)
    if span.word(start) != "(":
        return _clause(span)
    operator, operands = span.part(0, start), span.part(start).split()
    return _clause(span.part(0, 0).followed_by(*(operator.followed_by(operand) for operand in operands)))


def _aggregate(span: TokenSpan) -> TokenSpan:
    """The keys are selected first. GROUP BY and ORDER BY then name the items by their numbers."""
    ends = (index for index in span.outside_brackets() if span.says(index, "GROUP", "AND", "ORDER BY"))
    group = min(span.find(["GROUP BY"]), next(ends, span.size))
    sorts_by_keys = span.word(group) == "GROUP"
    selection = _Selection()
    keys = _items(span.part(group + 3 if sorts_by_keys else group + 1))
    numbers = [selection.key(key, is_sorted=sorts_by_keys) for key in keys]
    for aggregate in _items(span.part(1, group)):
        selection.aggregate(aggregate)
    if not selection.items:
        return span.replacing(0, 1, SELECT, COMMA)
    query = _listed(selection.items).as_query()
    if numbers:
        query = query.appending((TokenType.GROUP_BY, "GROUP BY")).followed_by(_listed(numbers))
    if selection.order:
        query = query.appending((TokenType.ORDER_BY, "ORDER BY")).followed_by(_listed(selection.order))
    return query


class _Selection:
    """The select list and the order that AGGREGATE implies."""

    def __init__(self) -> None:
        self.items: list[TokenSpan] = []
        self.order: list[TokenSpan] = []
        self._in_sets: dict[str, int] = {}
        """The number of each key of ROLLUP and its kin, by its text. There, a key may be named again."""

    def key(self, key: TokenSpan, *, is_sorted: bool = False, in_set: bool = False) -> TokenSpan:
        """Select a key of GROUP BY, and give it with numbers for its expressions."""
        opening = key.skip_one_of(0, _GROUPS_OF_KEYS)
        is_bracketed = key.word(opening) == "(" and key.after_brackets(opening) == key.size
        if is_bracketed and (opening or key.size == 2 or (in_set and not _opens_query(key, 0))):
            members = [self.key(member, in_set=True) for member in _items(key.inside_brackets(opening))]
            return key.part(0, opening).followed_by(_bracketed(_listed(members))) if members else key
        number = self._in_sets.get(key.text.lower()) or self._select(key, is_sorted)
        if in_set:
            self._in_sets[key.text.lower()] = number
        return _as_number(key, key.size, number)

    def aggregate(self, item: TokenSpan) -> None:
        self._select(item, is_sorted=False)

    def _select(self, item: TokenSpan, is_sorted: bool) -> int:
        end = item.size - 2 if item.word(item.size - 2) == "NULLS" else item.size
        if item.keyword(end - 1) in ("ASC", "DESC"):
            end -= 1
        self.items.append(item.part(0, max(end, 1)))
        if is_sorted or end < item.size:
            self.order.append(_as_number(item, end, len(self.items)))
        return len(self.items)


def _as_number(item: TokenSpan, end: int, number: int) -> TokenSpan:
    return item.replacing(0, end, (TokenType.NUMBER, str(number)))


_STEPS: dict[str, tuple[str, Callable[[TokenSpan], TokenSpan]]] = {
    **dict.fromkeys(
        ["WHERE", "LIMIT", "OFFSET", "TABLESAMPLE", "ORDER BY", "SORT BY", "CLUSTER BY", "DISTRIBUTE BY"],
        ("CLAUSES", _clause),
    ),
    **dict.fromkeys(["PIVOT", "UNPIVOT", "MATCH_RECOGNIZE"], ("RESHAPE", _clause)),
    **dict.fromkeys(["EXTEND", "WINDOW"], ("EXTEND", _select)),
    "AGGREGATE": ("AGGREGATE", _aggregate),
    "AS": ("AS", _clause),
    "ASSERT": ("ASSERT", _select),
    "CALL": ("CALL", _call),
    "DISTINCT": ("DISTINCT", _distinct),
    "DROP": ("DROP", _drop),
    "RENAME": ("RENAME", _rename),
    "SELECT": ("SELECT", _select),
    "SET": ("SET", _set),
    "WITH": ("WITH", _with),
}
"""By an operator's word: the name of its step, and what makes a query of it."""

REWRITES = (Rewrite(with_pipelines_as_steps, contains=PIPE, example="FROM t |> DROP a |> SET b = c"),)
FALLBACKS = (
    Fallback(
        with_expressions_as_pipelines,
        dialects={"bigquery"},
        example="SELECT WITH(x AS a + 1, y AS x * b, z AS c, y) AS v FROM t",
    ),
    Fallback(with_bars_as_pipes, dialects={"spark"}, example="FROM t | WHERE c > 0 | SELECT a"),
)
