"""`*` with its modifiers, and `COLUMNS(...)`."""

import re
from typing import Any

from sqlglot import exp

from lineagekit.model.build.values import NO_ROWS, Value, computed, struct_of
from lineagekit.model.inputs import STAR, Kind
from lineagekit.sql import diagnostics
from lineagekit.sql.expressions import described, is_aggregate, star_columns
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.state.result import Columns, Result

_PATTERN_TESTS = (exp.Like, exp.ILike, exp.Glob, exp.SimilarTo)


def is_star(node: Any) -> bool:
    """Whether a select item stands for many columns."""
    cls = type(node)
    if cls is exp.Column:
        return type(node.args["this"]) is exp.Star
    if cls is exp.Dot:
        return type(node.expression) is exp.Star
    if cls is exp.Apply or cls is exp.Not or cls in _PATTERN_TESTS:
        return is_star(node.this) and (cls is exp.Apply or type(node.this) is not exp.Columns)
    return cls is exp.Star or cls is exp.Columns


def expand_star(node: Any, scope: Scope) -> Result:
    if type(node) is exp.Apply:
        columns = expand_star(node.this, scope).columns
        call = (
            exp.func(node.expression.name or "f", "x", dialect="clickhouse")
            if type(node.expression) is exp.Var
            else node.expression
        )
        kind: Kind = "aggregation" if any(map(is_aggregate, call.walk())) else "transformation"
        applied = [(name, computed(node.expression.sql(), [(kind, value)])) for name, value in columns]
        return Result([(name if name == STAR else "", value) for name, value in applied])
    if type(node) is exp.Columns:
        return _chosen_columns(node.this, scope)
    if type(node) is exp.Not or type(node) in _PATTERN_TESTS:
        test = node.this if type(node) is exp.Not else node
        wanted = (type(node) is exp.Not) == bool(test.args.get("negate"))
        return _matching(
            expand_star(test.this, scope), _as_regex(type(test), test.expression.name), scope, wanted
        )
    result = star_columns(node, scope)
    star = node if type(node) is exp.Star else node.this if type(node) is exp.Column else node.expression
    if not any(star.args.values()):
        return result
    if pattern := star.args.get("ilike"):
        result = _matching(result, _as_regex(exp.ILike, pattern.name), scope)
    columns = excluding(result.columns, star.args.get("except_") or [], scope)
    for item in star.args.get("replace") or []:
        name = item.args["alias"]
        columns = _changed(columns, _places(columns, name), name, name, described(item.this, scope), scope)
    # Each old name means the column that had it before any was renamed, so two may be swapped.
    renames = [(item, _places(columns, item.this)) for item in star.args.get("rename") or []]
    for item, places in renames:
        columns = _changed(columns, places, item.this, item.args["alias"], None, scope)
    return Result(columns, NO_ROWS, result.starred)


def excluding(columns: Columns, excluded: list[exp.Expression], scope: Scope) -> Columns:
    for item in excluded:
        places = _places(columns, item)
        if type(item) is exp.Column and item.table and not scope.source([item.table]):
            columns = [_without_member(column, item) for column in columns]
            continue
        if type(item) is exp.Column and item.table:
            logic = scope.column(item).logic
            places = [place for place in places if columns[place][1].logic == logic]
        elif not places and all(name != STAR for name, _ in columns):
            scope.bare(item.name, item)
        columns = [column for place, column in enumerate(columns) if place not in places]
    return columns


def _without_member(column: tuple[str, Value], member: exp.Column) -> tuple[str, Value]:
    """Databricks' `* EXCEPT (struct.member)`."""
    name, value = column
    if name.lower() != member.parts[0].name.lower():
        return column
    if not value.fields or len(member.parts) > 2:
        return name, computed(f"without {member.sql().lower()}", [("transformation", value)])
    return name, struct_of(
        {key: kept for key, kept in value.fields.items() if key.lower() != member.name.lower()}
    )


def _places(columns: Columns, named: exp.Expression) -> list[int]:
    places = [place for place, (name, _) in enumerate(columns) if name.lower() == named.name.lower()]
    return [place for place in places if columns[place][0] == named.name] or places


def _changed(
    columns: Columns,
    places: list[int],
    old: exp.Expression,
    new: exp.Expression,
    value: Value | None,
    scope: Scope,
) -> Columns:
    name = scope.session.dialect.name_of(new)
    if places:
        place = places[0]
        return [*columns[:place], (name, value or columns[place][1]), *columns[place + 1 :]]
    own = scope.bare(scope.session.dialect.name_of(old), old)
    # It is among the unlisted columns, so its position is unknown: a `*` stays on either side of it.
    stars = [column for column in columns if column[0] == STAR]
    return [*columns, (name, value or own), *stars[-1:]]


def _chosen_columns(choice: exp.Expression, scope: Scope) -> Result:
    if is_star(choice):
        return expand_star(choice, scope)
    everything = star_columns(exp.Star(), scope)
    if choice.is_string:
        return _matching(everything, choice.name, scope)
    if type(choice) is exp.Array and all(item.is_string for item in choice.expressions):
        return Result([(item.name, scope.bare(item.name, item)) for item in choice.expressions])
    test = choice.this if type(choice) is exp.Lambda else None
    if (
        test
        and type(test) in _PATTERN_TESTS
        and type(test.this) is exp.Identifier
        and test.expression.is_string
    ):
        pattern = _as_regex(type(test), test.expression.name)
        return _matching(everything, pattern, scope, not test.args.get("negate"))
    return _undecided(everything, scope)


def _undecided(result: Result, scope: Scope) -> Result:
    doubt = diagnostics.unknown_choice("COLUMNS(...)", scope.session.place())
    return Result([(name, value.doubted(doubt)) for name, value in result.columns])


def _matching(result: Result, pattern: str, scope: Scope, wanted: bool = True) -> Result:
    try:
        search = re.compile(pattern).search
    except re.error:
        return _undecided(result, scope)
    return Result(
        [column for column in result.columns if column[0] == STAR or bool(search(column[0])) == wanted]
    )


def _as_regex(test: type, pattern: str) -> str:
    if test is exp.SimilarTo:
        return f"^(?:{pattern})$"
    many, one = ("*", "?") if test is exp.Glob else ("%", "_")
    body = "".join(
        ".*" if letter == many else "." if letter == one else re.escape(letter) for letter in pattern
    )
    return f"{'(?i)' * (test is exp.ILike)}^{body}$"
