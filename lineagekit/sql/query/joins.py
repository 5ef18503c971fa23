"""What a join compares, and the keys that USING and NATURAL merge."""

from collections.abc import Sequence

from sqlglot import exp

from lineagekit.model.build.values import Value, one_of
from lineagekit.model.diagnostics import Doubt
from lineagekit.model.inputs import STAR
from lineagekit.sql import diagnostics
from lineagekit.sql.dialects import key_of
from lineagekit.sql.expressions import decide_rows
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.sources import DerivedTable, Source, note_layout
from lineagekit.sql.state.explaining import named_uses, step
from lineagekit.sql.state.result import Columns, Result, is_open, values_of

_MOST_LABELS = 4
"""How many sources a message names for the result of a chain of USING joins."""


def apply_join(scope: Scope, join: exp.Join, left_part: int, right_part: int, right_source: int) -> None:
    """Apply a join whose sides are already in `scope`, from these indexes of its parts and sources on."""
    kind, method, side = join.kind, join.method, join.side
    stated_kind = "" if kind in ("INNER", "OUTER") else kind
    scope.rows.logic.append(f"{method} {side} {stated_kind} join")
    heading = " ".join(
        filter(None, [method, side, stated_kind, "JOIN", _named(scope.sources[right_source:])])
    )
    scope.first_joined = left_part
    for key in ("on", "match_condition", "nearest"):
        if condition := join.args.get(key):
            decide_rows(scope, "join", f"{heading} {key.upper()}", condition)
    scope.first_joined = 0
    if not any(map(join.args.get, ("on", "using", "match_condition", "nearest"))) and method != "NATURAL":
        _explain(scope, heading, join)

    left, right = scope.parts[left_part:right_part], scope.parts[right_part:]
    if join.args.get("using") or method == "NATURAL":
        scope.parts[left_part:] = [_merged(scope, left, right, join, heading)]
    if kind in ("SEMI", "ANTI") and not scope.session.dialect.semi_joins_keep_both_sides:
        if side == "RIGHT":
            scope.parts[left_part:] = right
            del scope.sources[:right_source]
        else:
            scope.parts[left_part:] = left
            del scope.sources[right_source:]


def explain_commas(scope: Scope, first_source: int, join: exp.Join) -> None:
    """Note that every row of each source from this index on meets every row of the others."""
    _explain(scope, f"FROM {_named(scope.sources[first_source:])}", join)


def _explain(scope: Scope, text: str, join: exp.Join, keys: Sequence[tuple[str, Value]] = ()) -> None:
    statement = scope.session.statement
    line = statement.line_of(join)
    scope.rows.work.append(step(scope.session, "join", statement.fit_to_store(text), line, named_uses(keys)))


def _named(sources: Sequence[Source]) -> str:
    names = []
    for source in sources:
        alias = source.alias.lstrip('"')
        has_alias = alias and not source.path and alias.lower() != source.origin.lower()
        names.append(f"{source.origin} AS {alias}" if has_alias else source.origin)
    return ", ".join(names)


def _merged(scope: Scope, left: list[Source], right: list[Source], join: exp.Join, heading: str) -> Source:
    """The two sides of a USING or NATURAL join as one source, which has each key once."""
    session, dialect = scope.session, scope.session.dialect
    left_scope, right_scope = Scope(session), Scope(session)
    left_scope.parts, right_scope.parts = left, right
    first, first_starred = left_scope.star((), join)
    second, second_starred = right_scope.star((), join)

    names = [dialect.name_of(name) for name in join.args.get("using") or ()]
    if not names:
        names = _shared_names(first, second)
        note_layout(first_starred + second_starred, session)
        if is_open(first) or is_open(second):
            doubt = diagnostics.unknown_choice("a NATURAL join", session.place(join))
            scope.rows.decide("join", values_of(_doubted(_possible_keys(first, second), doubt)))
            first, second = _doubted(first, doubt), _doubted(second, doubt)

    keys: dict[str, tuple[str, Value]] = {}
    compared: Columns = []
    for name in names:
        left_key, right_key = left_scope.bare(name, join), right_scope.bare(name, join)
        scope.rows.decide("join", [left_key, right_key], "using")
        keys[name.lower()] = name, _merged_key(left_key, right_key, join.side)
        compared += [("", left_key), ("", right_key)]
    _explain(scope, f"{heading} USING ({', '.join(names)})" if names else heading, join, compared)
    if dialect.using_reorders_each_table:
        scope.leading |= dict.fromkeys([*scope.sources, *left, *right], tuple(keys))

    if dialect.using_keeps_keys_in_place and not is_open(first):
        columns = [keys.get(name.lower(), (name, value)) for name, value in first]
    else:
        columns = [*keys.values(), *_without(first, keys)]
    columns += _without(second, keys)
    return _as_one_source(Result(columns, starred=first_starred + second_starred), left + right, scope)


def _shared_names(first: Columns, second: Columns) -> list[str]:
    shared = {key_of(name) for name, _ in second} - {STAR, ""}
    return [name for name, _ in first if key_of(name) in shared]


def _possible_keys(first: Columns, second: Columns) -> Columns:
    """Any column of one side may be among those of the other that cannot be listed."""
    possible: Columns = []
    if is_open(second):
        possible += first
    if is_open(first):
        possible += second
    return possible + first[-1:] + second[-1:]


def _doubted(columns: Columns, doubt: Doubt) -> Columns:
    return [(name, value.doubted(doubt)) for name, value in columns]


def _without(columns: Columns, keys: dict[str, tuple[str, Value]]) -> Columns:
    return [(name, value) for name, value in columns if name.lower() not in keys]


def _merged_key(left: Value, right: Value, side: str) -> Value:
    """The `id` of `a JOIN b USING (id)`."""
    if side == "FULL":
        return one_of("merged key", [left, right])
    return right if side == "RIGHT" else left


def _as_one_source(result: Result, sources: list[Source], scope: Scope) -> Source:
    label = " or ".join(source.label for source in sources[-_MOST_LABELS:])
    merged = DerivedTable(scope.session, result, label)
    if merged.is_open:
        # What the query has already shown about an open side still holds.
        for source in sources:
            merged.found |= {key: value for key, value in source.found.items() if key not in merged.index}
    return merged


def connect_by(scope: Scope, connect: exp.Expression) -> None:
    if not scope.is_listed("level"):
        scope.bound["level"] = Value(logic="level")
    decide_rows(scope, "filter", "START WITH", connect.args.get("start") or [])
    decide_rows(scope, "join", "CONNECT BY", connect.args.get("connect") or [])
