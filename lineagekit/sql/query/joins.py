"""What a join compares, and the keys that USING and NATURAL merge."""

from typing import Any

from sqlglot import exp

from lineagekit.model.build.values import Value, one_of
from lineagekit.model.inputs import STAR
from lineagekit.sql import diagnostics
from lineagekit.sql.dialects import key_of
from lineagekit.sql.expressions import decide_rows
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.sources import DerivedTable, Source
from lineagekit.sql.state.result import Result, is_open

_KEEP_KEYS_IN_PLACE = ("duckdb", "sqlite", "clickhouse")


def apply_join(scope: Scope, join: Any, start: int, middle: int, sources: int) -> None:
    args = join.args
    kind, method = (args.get("kind") or "").upper(), (args.get("method") or "").upper()
    side = (args.get("side") or "").upper()
    scope.rows.logic.append(f"{method} {side} {'' if kind in ('INNER', 'OUTER') else kind} join")
    for key in ("on", "match_condition", "nearest"):
        if condition := args.get(key):
            decide_rows(scope, "join", condition)
    is_filter = kind in ("SEMI", "ANTI") and scope.session.dialect.family != "clickhouse"
    left, right = scope.parts[start:middle], scope.parts[middle:]
    if args.get("using") or method == "NATURAL":
        names = [scope.session.dialect.name_of(name) for name in args.get("using") or ()]
        merged = _merged(scope, left, right, names, side, join)
        scope.parts[start:] = [merged]
    if is_filter:
        scope.parts[start:] = right if side == "RIGHT" else left
        scope.sources[:] = scope.sources[sources:] if side == "RIGHT" else scope.sources[:sources]


def _merged(
    scope: Scope, left: list[Source], right: list[Source], names: list[str], side: str, join: Any
) -> Source:
    """The two sides of a USING or NATURAL join as one source, which has each key once."""
    session, at = scope.session, scope.session.place(join)
    halves = [Scope(session), Scope(session)]
    halves[0].parts, halves[1].parts = left, right
    (first, first_starred), (second, second_starred) = (half.star((), join) for half in halves)
    if not names:
        shared = {key_of(name) for name, _ in second} - {STAR, ""}
        names = [name for name, _ in first if key_of(name) in shared]
        if is_open(first) or is_open(second):
            doubt = diagnostics.unknown_choice("a NATURAL join", at)
            candidates = (first if is_open(second) else []) + (second if is_open(first) else [])
            scope.rows.decide(
                "join", [value.doubted(doubt) for _, value in candidates + first[-1:] + second[-1:]]
            )
            first, second = ([(n, v.doubted(doubt)) for n, v in columns] for columns in (first, second))
    keys: dict[str, tuple[str, Value]] = {}
    for name in names:
        pair = [half.bare(name, join) for half in halves]
        scope.rows.decide("join", pair, "using")
        keys[name.lower()] = name, one_of("merged key", pair) if side == "FULL" else pair[side == "RIGHT"]
    if session.dialect.family == "spark":
        scope.leading = (scope.leading or {}) | dict.fromkeys([*scope.sources, *left, *right], tuple(keys))
    rest = [column for column in second if column[0].lower() not in keys]
    if session.dialect.family in _KEEP_KEYS_IN_PLACE and not is_open(first):
        columns = [keys.get(name.lower(), (name, value)) for name, value in first] + rest
    else:
        columns = [*keys.values(), *(column for column in first if column[0].lower() not in keys), *rest]
    label = " or ".join(source.label for source in (*left, *right)[-4:])
    merged = DerivedTable(session, Result(columns, starred=first_starred + second_starred), label)
    for source in (*left, *right) if merged.is_open else ():
        merged.found |= {key: value for key, value in source.found.items() if key not in merged.index}
    return merged


def connect_by(scope: Scope, connect: exp.Expression) -> None:
    if not scope.is_listed("level"):
        scope.bound = {**(scope.bound or {}), "level": Value(logic="level")}
    decide_rows(scope, "filter", connect.args.get("start") or [])
    decide_rows(scope, "join", connect.args.get("connect") or [])
