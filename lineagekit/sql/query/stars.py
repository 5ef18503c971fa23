"""`*` with its modifiers, and `COLUMNS(...)`."""

import re

from sqlglot import exp

from lineagekit.model.build.values import NO_ROWS, Value, computed, struct_of
from lineagekit.model.inputs import STAR, Kind
from lineagekit.model.needs import Need
from lineagekit.sql import diagnostics
from lineagekit.sql.expressions import described, is_aggregate, star_columns
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.sources import DerivedTable
from lineagekit.sql.state.result import Columns, Result, is_open, values_of

_PATTERN_TESTS = (exp.Like, exp.ILike, exp.Glob, exp.SimilarTo)


def is_star(node: exp.Expression) -> bool:
    """Whether a select item stands for many columns."""
    cls = type(node)
    if cls is exp.Column:
        return type(node.args["this"]) is exp.Star
    if cls is exp.Dot:
        return type(node.expression) is exp.Star
    if cls is exp.Apply:
        return is_star(node.this)
    if cls is exp.Not or cls in _PATTERN_TESTS:
        # `* LIKE 'a%'` chooses columns, whereas `COLUMNS(*) LIKE 'a%'` tests each.
        return is_star(node.this) and type(node.this) is not exp.Columns
    return cls in (exp.Star, exp.Columns)


def expand_star(node: exp.Expression, scope: Scope) -> Result:
    cls = type(node)
    if cls is exp.Apply:
        return _applied(node, scope)
    if cls is exp.Columns:
        return _chosen_columns(node.this, scope)
    if cls is exp.Not:
        return _passing(expand_star(node.this.this, scope), node.this, scope, is_negated=True)
    if cls in _PATTERN_TESTS:
        return _passing(expand_star(node.this, scope), node, scope)
    result = star_columns(node, scope)
    if cls is exp.Column:
        return _modified(result, node.this, scope)
    if cls is exp.Dot:
        return _modified(result, node.expression, scope)
    return _modified(result, node, scope)


def _applied(node: exp.Expression, scope: Scope) -> Result:
    """ClickHouse's `* APPLY(sum)`."""
    function = call = node.expression
    if type(function) is exp.Var:
        call = exp.func(function.name or "f", "x", dialect="clickhouse")
    kind: Kind = "aggregation" if any(map(is_aggregate, call.walk())) else "transformation"
    columns: Columns = []
    for name, value in expand_star(node.this, scope).columns:
        columns.append((STAR if name == STAR else "", computed(function.sql(), [(kind, value)])))
    return Result(columns)


def _modified(result: Result, star: exp.Expression, scope: Scope) -> Result:
    """`result` after the ILIKE, EXCEPT, REPLACE and RENAME of its star."""
    if is_open(result.columns) and any(map(star.args.get, ("ilike", "except_", "rename"))):
        scope.session.statement.has_trimmed_a_star = True
    if is_open(result.columns):
        left_out = [*(star.args.get("except_") or ()), *(star.args.get("rename") or ())]
        replaced = [item.alias for item in star.args.get("replace") or ()]
        for name in (*(item.unalias().name for item in left_out), *replaced):
            scope.session.need(Need("exclusion", None, name))
    if pattern := star.args.get("ilike"):
        result = _matching(result, _as_regex(exp.ILike, pattern.name), scope)
    columns = excluding(result.columns, star.args.get("except_") or [], scope)
    for item in star.args.get("replace") or []:
        name = item.args["alias"]
        columns = _changed(columns, _indexes(columns, name), name, name, described(item.this, scope), scope)
    # Each old name means the column that had it before any was renamed, so two may be swapped.
    renames = [(item, _indexes(columns, item.this)) for item in star.args.get("rename") or []]
    for item, indexes in renames:
        columns = _changed(columns, indexes, item.this, item.args["alias"], None, scope)
    return Result(columns, NO_ROWS, result.starred)


def excluding(columns: Columns, excluded: list[exp.Expression], scope: Scope) -> Columns:
    for item in excluded:
        if type(item) is exp.Column and item.table and not scope.source([item.table]):
            columns = [_without_member(column, item) for column in columns]
        else:
            indexes = _excluded_indexes(columns, item, scope)
            columns = [column for index, column in enumerate(columns) if index not in indexes]
    return columns


def _excluded_indexes(columns: Columns, item: exp.Expression, scope: Scope) -> list[int]:
    indexes = _indexes(columns, item)
    if type(item) is exp.Column and item.table:
        logic, values = scope.column(item).logic, values_of(columns)
        return [index for index in indexes if values[index].logic == logic]
    if not indexes and not is_open(columns):
        # Looking the name up reports that no source has it.
        scope.bare(item.name, item)
    return indexes


def _without_member(column: tuple[str, Value], member: exp.Column) -> tuple[str, Value]:
    """Databricks' `* EXCEPT (struct.member)`."""
    name, value = column
    if name.lower() != member.parts[0].name.lower():
        return column
    if not value.fields or len(member.parts) > 2:
        return name, computed(f"without {member.sql().lower()}", [("transformation", value)])
    kept = {key: field for key, field in value.fields.items() if key.lower() != member.name.lower()}
    return name, struct_of(kept)


def _indexes(columns: Columns, named: exp.Expression) -> list[int]:
    """Where the columns of this name are. Those in the very same case hide the others."""
    wanted = named.name
    if exact := [index for index, (name, _) in enumerate(columns) if name == wanted]:
        return exact
    return [index for index, (name, _) in enumerate(columns) if name.lower() == wanted.lower()]


def _changed(
    columns: Columns,
    indexes: list[int],
    old: exp.Expression,
    new: exp.Expression,
    value: Value | None,
    scope: Scope,
) -> Columns:
    name = scope.session.dialect.name_of(new)
    if indexes:
        index = indexes[0]
        _, before = columns[index]
        return [*columns[:index], (name, value or before), *columns[index + 1 :]]
    own = _unlisted(columns, old, scope)
    # It is among the unlisted columns, so its position is unknown: a `*` stays on either side of it.
    stars = [(STAR, star) for spelt, star in columns if spelt == STAR]
    return [*columns, (name, value or own), *stars[-1:]]


def _is_qualified(name: exp.Expression) -> bool:
    """Whether `name` is in a modifier of `t.*` or `struct.*`, and not of a bare `*`."""
    star = name.find_ancestor(exp.Star)
    return star is not None and type(star.parent) in (exp.Column, exp.Dot)


def _unlisted(columns: Columns, old: exp.Expression, scope: Scope) -> Value:
    """A column that a modifier names and `columns` do not list. Looking it up reports it if it is missing."""
    name = scope.session.dialect.name_of(old)
    if _is_qualified(old) and is_open(columns):
        return DerivedTable(scope.session, Result(columns)).through_star(name, scope.session.place(old))
    return scope.bare(name, old)


def _chosen_columns(choice: exp.Expression, scope: Scope) -> Result:
    if is_star(choice):
        return expand_star(choice, scope)
    everything = star_columns(exp.Star(), scope)
    if choice.is_string:
        return _matching(everything, choice.name, scope)
    if type(choice) is exp.Array and all(item.is_string for item in choice.expressions):
        return Result([(item.name, scope.bare(item.name, item)) for item in choice.expressions])
    if type(choice) is exp.Lambda and _tests_name(choice.this):
        return _passing(everything, choice.this, scope)
    return _undecided(everything, scope)


def _tests_name(test: exp.Expression) -> bool:
    """Whether the body of a lambda is as simple as `name LIKE 'a%'`."""
    return type(test) in _PATTERN_TESTS and type(test.this) is exp.Identifier and test.expression.is_string


def _passing(result: Result, test: exp.Expression, scope: Scope, *, is_negated: bool = False) -> Result:
    """The columns whose names pass a test such as LIKE."""
    if test.args.get("negate"):
        is_negated = not is_negated
    return _matching(result, _as_regex(type(test), test.expression.name), scope, wanted=not is_negated)


def _undecided(result: Result, scope: Scope) -> Result:
    doubt = diagnostics.unknown_choice("COLUMNS(...)", scope.session.place())
    return Result([(name, value.doubted(doubt)) for name, value in result.columns])


def _matching(result: Result, pattern: str, scope: Scope, wanted: bool = True) -> Result:
    try:
        search = re.compile(pattern).search
    except re.error:
        return _undecided(result, scope)
    kept = [(name, value) for name, value in result.columns if name == STAR or bool(search(name)) == wanted]
    return Result(kept)


def _as_regex(test: type, pattern: str) -> str:
    if test is exp.SimilarTo:
        return f"^(?:{pattern})$"
    wildcards = {"*": ".*", "?": "."} if test is exp.Glob else {"%": ".*", "_": "."}
    body = "".join(wildcards.get(letter, re.escape(letter)) for letter in pattern)
    flags = "(?i)" if test is exp.ILike else ""
    return f"{flags}^{body}$"
