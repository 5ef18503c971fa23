"""Reading hints for the generated tables from a statement's parse tree."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any

import networkx as nx
import polars as pl
from sqlglot import exp

from lineagekit.generation.hints import Condition, Hints, ParsedText

Evaluate = Callable[[Any], Any]
"""Gives the value of an expression that reads no column, or None."""

_OPERATORS = {
    "eq": "==", "nullsafeeq": "==", "neq": "!=", "nullsafeneq": "!=", "lt": "<", "lte": "<=",
    "gt": ">", "gte": ">=", "nullif": "!=",
}  # fmt: skip
_PATTERN_TESTS = ("like", "ilike", "regexplike", "regexpfullmatch", "similarto", "startswith", "contains")
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_NEGATED = {"==": "!=", "!=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<", "~": "!~"}
_TYPES_BY_USE: dict[pl.DataType, str] = {
    pl.String(): "lower upper trim length substring dpipe concat split splitpart replace left right md5 pad "
    "regexpreplace regexpextract startswith strposition sha2",
    pl.Datetime(): "datetrunc timestamptrunc datediff dateadd year month day quarter week timetostr lastday",
    pl.Int64(): "sum avg mul div round abs mod stddev",
    pl.Boolean(): "and or not where if logicaland logicalor",
    pl.List(pl.Int64()): "explode unnest arraysize arraycontains",
}
_TYPE_BY_USE = {use: dtype for dtype, uses in _TYPES_BY_USE.items() for use in uses.split()}


def sql_hints(tree: Any, evaluate: Evaluate) -> Hints:
    reader = _HintReader(tree, evaluate)
    for node in tree.walk():
        reader.read(node)
    return reader.finish()


class _HintReader:
    def __init__(self, tree: exp.Expression, evaluate: Evaluate) -> None:
        self._evaluate = evaluate
        self._hints = Hints()
        self._compared: nx.Graph[str] = nx.Graph()
        """Joins each two columns that are compared with each other."""
        self._aliases: dict[str, list[str]] = defaultdict(list)
        for alias in tree.find_all(exp.Alias):
            self._aliases[alias.alias.lower()] += _names(alias.this)[:3]

    def read(self, node: exp.Expression) -> None:
        for subject, operator, other in _comparisons(node):
            if _names(other):
                self._note_pair(_names(subject), operator, _names(other))
            elif names := _behind(_names(subject), self._aliases):
                condition = _condition(node, operator, self._evaluate(other))
                for name in names:
                    self._hints.conditions[name].append(condition)
        if isinstance(node, exp.Join):
            self._hints.keys.update(key.name.lower() for key in node.args.get("using") or ())
        elif isinstance(node, exp.Column):
            _note_use(node, _behind([node.name.lower()], self._aliases), self._hints)

    def _note_pair(self, left: list[str], operator: str, right: list[str]) -> None:
        """For a comparison with columns on its right side."""
        names, others = _behind(left, self._aliases), _behind(right, self._aliases)
        if operator == "==":
            self._hints.keys.update(names, others)
        if len(left) == len(right) == 1:
            self._compared.add_edges_from(product(names, others))

    def finish(self) -> Hints:
        for group in nx.connected_components(self._compared):
            _share(sorted(group), self._hints)
        return self._hints


def _names(node: Any) -> list[str]:
    """The columns that make the value of `node`: of a subquery, those that it selects."""
    if isinstance(node, exp.Query):
        return [name for item in node.selects[:1] for name in _names(item)]
    inner = node.walk(prune=lambda child: isinstance(child, exp.Query))
    return [column.name.lower() for column in inner if isinstance(column, exp.Column)]


def _behind(names: Sequence[str], aliases: dict[str, list[str]]) -> list[str]:
    found = list(dict.fromkeys(names))
    for name in found:
        found += [inner for inner in dict.fromkeys(aliases.get(name, ())) if inner not in found]
    return found


def _comparisons(node: Any) -> Iterator[tuple[Any, str, Any]]:
    if operator := _OPERATORS.get(node.key):
        if _names(node.this):
            yield node.this, operator, node.expression
        else:
            yield node.expression, _MIRRORED.get(operator, operator), node.this
    elif isinstance(node, exp.Between):
        yield node.this, ">=", node.args["low"]
        yield node.this, "<=", node.args["high"]
    elif isinstance(node, exp.In):
        others = [node.args["query"]] if node.args.get("query") else node.expressions[:20]
        yield from ((node.this, "==", other) for other in others)
    elif isinstance(node, exp.Is):
        yield node.this, "==", node.expression
    elif isinstance(node, exp.Case) and node.this:
        yield from ((node.this, "==", branch.this) for branch in node.args["ifs"])
    elif node.key in _PATTERN_TESTS:
        yield node.this, "~", node.expression


def _condition(node: Any, operator: str, constant: Any) -> Condition:
    if node.key in ("like", "ilike"):
        pieces = ({"%": ".*", "_": "."}.get(character) or re.escape(character) for character in str(constant))
        constant = f"^{''.join(pieces)}$"
    elif node.key in ("startswith", "contains"):
        constant = f"^{re.escape(str(constant))}.*"
    outer = node.parent.parent if isinstance(node.parent, exp.Paren) else node.parent
    is_negated = isinstance(outer, exp.Not) or node.args.get("negate")
    return Condition(_NEGATED[operator] if is_negated else operator, constant)


def _note_use(column: exp.Column, names: list[str], hints: Hints) -> None:
    user: Any = column.parent
    while isinstance(user, exp.Trim | exp.Nullif | exp.Paren) and isinstance(user.parent, exp.Cast):
        user = user.parent
    dtype = _type_by_use(column, user)
    for name in names:
        if spelling := _spelling(user, hints.spellings.get(name)):
            hints.spellings[name] = spelling
        if dtype:
            hints.types.setdefault(name, dtype)
        elif spelling:
            hints.types.setdefault(name, pl.String())


def _type_by_use(column: exp.Column, user: exp.Expression) -> pl.DataType | None:
    if isinstance(user, exp.Extract) or (isinstance(user, exp.Add | exp.Sub) and user.find(exp.Interval)):
        return pl.Datetime()
    if column.arg_key == "this" or isinstance(user, exp.Binary | exp.Concat | exp.DateDiff | exp.Unnest):
        return _TYPE_BY_USE.get(user.key)
    return None


def _spelling(user: Any, earlier: ParsedText | None) -> ParsedText | None:
    if isinstance(user, exp.Cast):
        if user.to.is_type(*exp.DataType.NUMERIC_TYPES):
            return ParsedText(pl.Int64())
        if user.to.is_type(*exp.DataType.TEMPORAL_TYPES):
            return ParsedText(pl.Date())
        return ParsedText(pl.Boolean()) if user.to.is_type("boolean") else None
    if isinstance(user, exp.StrToTime | exp.StrToDate) and user.args.get("format"):
        return ParsedText(pl.Datetime(), user.args["format"].name)
    if isinstance(user, exp.JSONExtract | exp.JSONExtractScalar):
        path = [key.name for key in user.expression.find_all(exp.JSONPathKey)]
        return ParsedText(_with_member(earlier.dtype if earlier else None, path))
    return None


def _with_member(dtype: Any, path: list[str]) -> Any:
    if not path:
        return dtype or pl.Int64()
    members = dict(dtype.to_schema()) if isinstance(dtype, pl.Struct) else {}
    return pl.Struct(members | {path[0]: _with_member(members.get(path[0]), path[1:])})


def _share(names: list[str], hints: Hints) -> None:
    """Columns that are compared with each other need values from the same range."""
    conditions = [condition for name in names for condition in hints.conditions.get(name, ())]
    dtype = next((hints.types[name] for name in names if name in hints.types), None)
    for name in names:
        hints.conditions[name] = [c for c in conditions if c.constant is not None]
        if dtype:
            hints.types.setdefault(name, dtype)
