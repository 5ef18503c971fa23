"""A FROM clause: its sources, their aliases, and the joins between them."""

from collections.abc import Sequence
from typing import Any

from sqlglot import exp

from lineagekit.engines.sql_types import from_sql_type
from lineagekit.model.inputs import STAR, Side
from lineagekit.model.values import Value, one_of
from lineagekit.sql import findings
from lineagekit.sql.dialects import key_of
from lineagekit.sql.expressions import decide_rows, value_of
from lineagekit.sql.reshaping import pivoted
from lineagekit.sql.results import Columns, Result, RowDraft, aligned, is_open
from lineagekit.sql.scope import Scope
from lineagekit.sql.session import Session, UnreadableError
from lineagekit.sql.sources import Derived, Source, Stored
from lineagekit.sql.table_functions import (
    Expansion,
    element_of,
    expand,
    function_name,
    items_of,
    named_as,
    position_in,
)
from lineagekit.sql.vocabulary import words

_KEEP_KEYS_IN_PLACE = ("duckdb", "sqlite", "clickhouse")
_READ_TIME = words("sample when version system_time changes only partition pattern")
"""The options of a table that change which of its rows are read."""


def bind_from(scope: Scope, node: Any, joins: Sequence[Any] = (), side: Side | None = None) -> None:
    """Add to `scope` the sources of `node` and `joins`. `side` is theirs in a join further out."""
    if not joins and _bind_plain_table(scope, node, side):
        return
    if type(node) is exp.Final:
        node = node.this
        scope.rows.logic.append("final")
    if nested := node.args.get("joins"):
        joins = [*nested, *joins]
    last = len(joins) - 1
    while last >= 0 and _is_expansion(joins[last]):
        last -= 1
    start = len(scope.parts)
    first_side = side or ("left" if last >= 0 else None)
    if not (joins and _bind_plain_table(scope, node, first_side)):
        _bind_one(scope, node, first_side)
    for place, join in enumerate(joins):
        middle, sources, args = len(scope.parts), len(scope.sources), join.args
        is_comma = len(args) == 1 or len([*filter(None, args.values())]) == 1
        if not is_comma and args.get("kind") == "ARRAY":
            _array_join(scope, join)
            continue
        bind_from(
            scope, args["this"], (), side or (None if last < 0 else "right" if place == last else "left")
        )
        if is_comma:
            # A comma binds less tightly than JOIN: a later USING does not see the sources before it.
            start = middle
        else:
            _join(scope, join, start, middle, sources)


def _bind_plain_table(scope: Scope, node: Any, side: Side | None) -> bool:
    """The short way for nearly every table: one that a schema knows by one word, with at most an alias."""
    args, session = node.args, scope.session
    if type(node) is not exp.Table or len(args) != 1 + ("alias" in args):
        return False
    if type(this := args.get("this")) is not exp.Identifier or len(name := this.args) != 2 or name["quoted"]:
        return False
    key = name["this"].lower()
    if key in scope.ctes or not (entry := session.known_table(key)):
        return False
    source: Source = Stored(session, entry)
    if len(args) == 1:
        source.alias, source.path = key, (key,)
    else:
        source = aliased(source, node)
    source.side = side
    scope.add(source)
    return True


def _is_expansion(join: exp.Expression) -> bool:
    """Whether it only spreads an array over rows, which makes nothing the side of a join."""
    this = join.args["this"]
    if type(this) is exp.Table:
        return (
            type(this.args.get("this")) is not exp.Identifier
            and function_name(this.this or this)[:4] != "read"
        )
    return not isinstance(this.this if type(this) is exp.Lateral else this, exp.Query | exp.Values)


def _bind_one(scope: Scope, node: Any, side: Side | None) -> None:
    args = node.args
    if type(node) is exp.Subquery and not args.get("alias") and not args.get("pivots") and _holds_joins(node):
        bind_from(scope, node.this, (), side)
        return
    source = _table(node, scope) if type(node) is exp.Table else source_of(node, scope)
    if pivots := args.get("pivots"):
        for pivot in pivots:
            result = pivoted(pivot, source, scope)
            source = aliased(Derived(scope.session, result, "a pivot"), pivot, source.alias)
    if source.label != _EXPANSION:
        source.side = side
    scope.add(source)
    if "laterals" in args and type(node) is exp.Table:
        for lateral in args["laterals"] or ():
            bind_from(scope, lateral)


def _holds_joins(node: Any) -> bool:
    """Whether these are only brackets around tables, as in `(a JOIN b ON ...)`."""
    inner = node.this
    if type(inner) is exp.Subquery:
        return bool(inner.args.get("alias") or inner.args.get("joins")) or _holds_joins(inner)
    return type(inner) in (exp.Table, exp.Unnest)


def source_of(node: Any, scope: Scope) -> Source:
    """One item of a FROM clause, under its alias, without its joins and pivots."""
    session, cls = scope.session, type(node)
    if cls is exp.Table:
        return _table(node, scope)
    if cls is exp.Subquery and _holds_joins(node):
        inner = Scope(session, scope.outer)
        bind_from(inner, node.this)
        columns, starred = inner.star((), node)
        return aliased(Derived(session, Result(columns, inner.rows.finish(), starred)), node)
    if cls is exp.Lateral and isinstance(node.this, exp.Query | exp.Values):
        scope.rows.logic.append(f"lateral {node.args.get('cross_apply')}")
        source = Derived(session, session.read_query(_query_in(node.this), scope, "table"))
        return aliased(source, node if node.args.get("alias") else node.this)
    if cls is exp.Values:
        return aliased(Derived(session, session.read_query(node, scope, "table"), "VALUES"), node)
    if isinstance(node, exp.Query):
        return aliased(Derived(session, session.read_query(_query_in(node), _beside(scope), "table")), node)
    if cls is exp.TableFromRows and session.constant_text(node.this):
        return _table(node, scope)
    if cls.__name__ in ("AtIndex", "Pivot"):
        return _super_items(node, scope)
    return _function(node, node.this if cls in (exp.Lateral, exp.TableFromRows) else node, scope)


def _query_in(node: Any) -> Any:
    return (
        node.this
        if type(node) is exp.Subquery and (node.args.get("joins") or node.args.get("pivots"))
        else node
    )


def _beside(scope: Scope) -> Scope:
    """The scope around a subquery in FROM, which does not see the sources beside it."""
    outer = scope.outer or Scope(scope.session)
    if scope.session.dialect.family != "duckdb" or not scope.parts:
        return outer
    beside = Scope(scope.session, outer)
    beside.siblings = scope
    return beside


def _table(node: Any, scope: Scope) -> Source:
    session, args = scope.session, node.args
    this = args.get("this")
    dialect = session.dialect
    if type(this) is exp.Identifier and not args.get("db") and not args.get("catalog"):
        key = dialect.key(this)
        if key in scope.ctes and not this.args.get("temporary"):
            return aliased(Derived(session, scope.ctes[key], this.name), node, key)
        if key == "dual" and dialect.family in ("oracle", "mysql", "snowflake"):
            return aliased(Derived(session, Result([("dummy", Value(logic="'X'"))]), "dual"), node, key)
    elif type(this) is exp.Values:
        return aliased(Derived(session, session.read_query(this, scope, "table"), "VALUES"), node)
    elif this is None or (type(this) is not exp.Identifier and _is_call(this) and type(node) is exp.Table):
        return _function(node, this, scope)
    try:
        name = session.table_name(node)
    except UnreadableError as error:
        value = Value(logic=node.sql()).doubted(error.doubt)
        return _expanded(node, Expansion([(STAR, value)], [value]), [], scope)
    if len(name) > 1 and session.dialect.family in ("bigquery", "redshift"):
        owner = scope.source([name[0].text])
        if (
            owner
            and (not owner.path or session.dialect.family == "bigquery")
            and not session.catalog.find(name)
        ):
            return _path_items(node, scope.path([part.text for part in name], node), scope)
    source = Stored(session, *session.table(name, node))
    if not _READ_TIME.isdisjoint(args) and any(map(args.get, _READ_TIME)):
        options = [str(args.get(option) or "") for option in sorted(_READ_TIME)]
        source.rows = source.rows.after(" ".join(options).lower())
    if args.get("alias"):
        return aliased(source, node)
    source.path = tuple([part.text.lower() for part in name])
    source.alias = name[-1].key or source.path[-1]
    return source


def _is_call(node: Any) -> bool:
    is_identifier = type(node).__name__ == "DynamicIdentifier" or function_name(node) == "identifier"
    return not is_identifier and isinstance(node.expression if type(node) is exp.Dot else node, exp.Func)


def aliased(source: Source, node: Any, default: str = "") -> Source:
    """`source` under the alias, and the column names, that `node` gives it."""
    if not (alias := node.args.get("alias")):
        source.alias = default
        return source
    if listed := alias.args.get("columns"):
        columns = renamed(source.columns(source.session.place(alias)), listed, source.session)
        source = Derived(source.session, Result(columns, source.rows), source.label)
    name = alias.args.get("this")
    source.alias = source.session.dialect.key(name) if name else default
    if name and not source.entry:
        source.label = name.name
    return source


def renamed(columns: Columns, listed: Sequence[exp.Expression], session: Session) -> Columns:
    """`columns` under a list of names, which may be shorter."""
    names, at = [session.dialect.name_of(name) for name in listed], session.place(listed[0])
    if is_open(columns):
        values = aligned(columns, [*names, STAR], findings.unknown_positions("A list of column names", at))
        is_partial = session.dialect.family in ("postgres", "duckdb", "redshift")
        if not is_partial:
            values = aligned(columns, names, findings.unknown_positions("A list of column names", at))
        return list(zip([*names, STAR], values, strict=False))
    if len(names) > len(columns):
        doubt = session.mistake(findings.column_count("This list of names", len(names), len(columns), at))
        return list(zip(names, aligned(columns, names, doubt), strict=True))
    return [(name, value) for name, (_, value) in zip(names, columns, strict=False)] + columns[len(names) :]


# --- Table functions ---

_EXPANSION = "a table function"


def _function(node: Any, call: Any, scope: Scope) -> Source:
    session = scope.session
    holder = node if node.args.get("alias") or type(call) is not exp.Unnest else call
    alias = holder.args.get("alias")
    listed = (alias.args.get("columns") or []) if alias else []
    names = [session.dialect.name_of(name) for name in listed]
    offset = call.args.get("offset") if type(call) is exp.Unnest else None
    is_numbered = bool(offset or node.args.get("ordinality"))
    # In BigQuery the one name is that of the item, and renames no column.
    is_item_named = bool(names) and session.dialect.family == "bigquery" and type(call) is exp.Unnest
    counter = session.dialect.name_of(offset) if isinstance(offset, exp.Identifier) else "ordinality"
    if call is None:
        calls = [item.this if type(item) is exp.Table else item for item in node.args.get("rows_from") or []]
        parts = [expand(item, [], scope) for item in calls]
        expansion = Expansion([c for p in parts for c in p.columns], [v for p in parts for v in p.expanded])
    else:
        expansion = expand(call, names, scope)
    if node.args.get("outer"):
        scope.rows.logic.append("outer")
    if is_numbered:
        expansion = expansion._replace(
            columns=[*expansion.columns, (counter, position_in(expansion.expanded))]
        )
    source = _expanded(holder, expansion, [] if is_item_named else listed, scope)
    source.alias = key_of(names[0]) if is_item_named else source.alias or function_name(call)
    return source


def _expanded(node: Any, expansion: Expansion, listed: Sequence[Any], scope: Scope) -> Source:
    session = scope.session
    if expansion.starred and listed:
        columns = renamed(expansion.columns, listed, session)
    else:
        columns = named_as(expansion.columns, [session.dialect.name_of(name) for name in listed])
    for place, definition in enumerate(listed[: len(columns)]):
        if isinstance(kind := definition.args.get("kind"), exp.DataType):
            label, value = columns[place]
            columns[place] = (
                label,
                value._replace(type=from_sql_type(kind, session.dialect.family), type_guessed=False),
            )
    alias = node.args.get("alias")
    name = alias.args.get("this") if alias else None
    if name and expansion.element and session.dialect.family == "postgres" and columns[0][0] != "value":
        columns = [(session.dialect.name_of(name), columns[0][1]), *columns[1:]]
    rows = RowDraft(expansion.rows)
    if expansion.expanded:
        rows.decide("filter", expansion.expanded, "unnest")
    label = " and ".join(expansion.starred) or _EXPANSION
    source = Derived(session, Result(columns, rows.finish(), expansion.starred), label)
    source.element, source.alias = expansion.element, session.dialect.key(name) if name else ""
    return source


def _path_items(node: Any, array: Value, scope: Scope) -> Source:
    """`FROM orders AS o, o.lines AS l`."""
    source = _expanded(node, items_of(array, node.alias_or_name, scope, node), [], scope)
    source.alias = source.alias or node.name.lower()
    return source


def _super_items(node: Any, scope: Scope) -> Source:
    """Redshift's `o.lines AS l AT i` and `UNPIVOT o.attributes AS v AT k`."""
    node = node.this if type(node) is exp.Pivot else node
    counter, item = (node.expression, node.this) if type(node).__name__ == "AtIndex" else (None, node)
    path = item.unalias()
    array = scope.path([part.name for part in path.parts], path)
    items = items_of(array, item.alias_or_name, scope, item)
    if counter:
        items = items._replace(columns=[*items.columns, (counter.name, position_in([array]))])
    source = _expanded(exp.Table(), items, [], scope)
    source.alias = item.alias_or_name.lower()
    return source


def _array_join(scope: Scope, join: Any) -> None:
    """ClickHouse's ARRAY JOIN: without an alias, the elements take the array's name."""
    scope.bound = scope.bound or {}
    for item in [join.this, *join.expressions]:
        path = item.unalias()
        is_table = type(path) is exp.Table and type(path.this) is exp.Identifier
        if is_table:
            array = scope.path([scope.session.dialect.name_of(part) for part in path.parts], path)
        else:
            array = value_of(path.this if type(path) is exp.Table else path, scope)
        scope.rows.decide("filter", [array], f"array join {join.side}")
        named = item.args.get("alias") or path.this
        scope.bound[scope.session.dialect.key(named)] = element_of(array)


# --- Joins ---


def _join(scope: Scope, join: Any, start: int, middle: int, sources: int) -> None:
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
            doubt = findings.unknown_choice("a NATURAL join", at)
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
    merged = Derived(session, Result(columns, starred=first_starred + second_starred), label)
    for source in (*left, *right) if merged.is_open else ():
        merged.found |= {key: value for key, value in source.found.items() if key not in merged.index}
    return merged


def connect_by(scope: Scope, connect: exp.Expression) -> None:
    if not scope.is_listed("level"):
        scope.bound = {**(scope.bound or {}), "level": Value(logic="level")}
    decide_rows(scope, "filter", connect.args.get("start") or [])
    decide_rows(scope, "join", connect.args.get("connect") or [])
