"""The columns that an expression reads, the part that each plays, and the expression's logic.

One loop walks an expression without recursion, so that `a + b + ...` may be any length. A node at which
the part changes, such as a CASE or an aggregate, has a rule in `_RULES`.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any

from sqlglot import exp

from lineagekit.model.inputs import STAR, Input, Kind, RowKind, kind_after
from lineagekit.model.types import BOOLEAN, DataType
from lineagekit.model.values import (
    NO_DOUBTS,
    NO_ROWS,
    Value,
    fingerprint,
    inputs_as,
    logic_of,
    one_of,
    shortened,
    struct_of,
)
from lineagekit.sql import findings
from lineagekit.sql.dialects import key_of
from lineagekit.sql.guessing import cast_type, element_type, guess_type
from lineagekit.sql.results import Columns, Result, stored_columns
from lineagekit.sql.scope import Scope, nth_member, qualifier_of, row_of
from lineagekit.sql.sources import member_of, members_of
from lineagekit.sql.vocabulary import AGGREGATES, DATE_PARTS, EXPANDERS, TAKE_A_DATE_PART, words

Node = exp.Expression
Rule = Callable[["Reading", Any, Kind], None]

_new = tuple.__new__
_FIRST = itemgetter(0)
_COLUMN, _LITERAL, _PAREN = exp.Column, exp.Literal, exp.Paren
_OPERATORS = {
    getattr(exp, name): name
    for name in ("And", "Or", "EQ", "NEQ", "GT", "GTE", "LT", "LTE", "Add", "Sub", "Mul")
}
_VERBATIM = words("JSONPathKey RawString National ByteString UnicodeString Heredoc JSONPathFilter")
"""Nodes whose text is data, so that its case counts."""


class Reading:
    """What has been read of one or more expressions: values, the part of each, and logic in prefix order."""

    __slots__ = ("logic", "reads", "scope")

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.reads: list[tuple[Value, Kind, Node]] = []
        self.logic: list[str] = []

    def read(self, node: Any, kind: Kind) -> None:
        """Read a node, or a list of them, whose columns play the part `kind` unless a rule says otherwise."""
        stack = node[::-1] if type(node) is list else [node]
        scope, reads, logic = self.scope, self.reads, self.logic
        pinned = scope.pinned
        while stack:
            node = stack.pop()
            cls = type(node)
            while cls in _OPERATORS and not pinned:
                logic.append(_OPERATORS[cls])
                args = node.args
                stack.append(args["expression"])
                node = args["this"]
                cls = type(node)
            if pinned and id(node) in pinned:
                self.take(pinned[id(node)], node, kind)
            elif cls is _COLUMN:
                value = scope.column(node)
                reads.append((value, kind, node))
                logic.append(value.logic)
            elif cls is _LITERAL:
                args = node.args
                logic.append(repr(args["this"]) if args["is_string"] else str(args["this"]).lower())
            elif rule := _RULES_BY_CLASS[cls]:
                rule(self, node, kind)
            elif cls is _PAREN:
                stack.append(node.args["this"])
            elif cls in _OPERATORS:
                logic.append(_OPERATORS[cls])
                stack += (node.args["expression"], node.args["this"])
            elif isinstance(node, Node):
                stack += self.open(node)[::-1]
            elif node is not None:
                logic.append(str(node).lower())

    @property
    def values(self) -> Iterator[Value]:
        return map(_FIRST, self.reads)

    def open(self, node: Node, leaving: Sequence[str] = ()) -> list[Any]:
        """Note a node's name and options, and return its operands."""
        name = type(node).__name__
        operands: list[Any] = []
        for key, argument in node.args.items():
            if not argument or key in leaving:
                continue
            if isinstance(argument, Node):
                name += f" {key}"
                operands.append(argument)
            elif type(argument) is list:
                name += f" {key}{len(argument)}"
                operands += argument
            else:
                name += (
                    f" {key}={argument!r}"
                    if type(node).__name__ in _VERBATIM
                    else f" {key}={argument}".lower()
                )
        self.logic.append(name)
        return operands

    def take(self, value: Value, node: Node, kind: Kind) -> None:
        self.reads.append((value, kind, node))
        self.logic.append(value.logic)

    def value(self, type_: DataType | None = None, guessed: bool = True) -> Value:
        inputs: set[Input] = set()
        doubts, rows = NO_DOUBTS, NO_ROWS
        for value, kind, _ in self.reads:
            inputs |= inputs_as(kind, value.inputs)
            if value.doubts:
                doubts |= value.doubts
            if value.rows is not NO_ROWS:
                rows = rows.including(value.rows)
        logic = shortened(";".join(self.logic))
        guessed = guessed and type_ is not None
        return _new(Value, (frozenset(inputs), logic, type_, guessed, None, None, doubts, rows, None))


def decide_rows(scope: Scope, kind: RowKind, node: Any) -> None:
    """Make all that a node, or a list of them, reads a row input of the scope's query."""
    reading = Reading(scope)
    reading.read(node, "transformation")
    scope.rows.read(kind, reading.values)
    scope.rows.logic.append(f"{kind} {';'.join(reading.logic)}")


def value_of(node: Any, scope: Scope) -> Value:
    while type(node) is exp.Paren:
        node = node.this
    if scope.pinned and id(node) in scope.pinned:
        return scope.pinned[id(node)]
    if type(node) is exp.Column:
        return scope.column(node)
    if (whole := _WHOLE_VALUES.get(type(node).__name__)) and (value := whole(node, scope)):
        return value
    return _computed(node, scope)


def described(node: Any, scope: Scope, alias: Node | None = None) -> Value:
    """The value of a select item or an assignment, with its text and line."""
    while type(node) is _PAREN:
        node = node.this
    session = scope.session
    if type(node) is not _COLUMN:
        return value_of(node, scope).placed(*session.text_and_line(node, alias))
    value = scope.column(node)
    if value.expression:
        return value
    if node.args.get("table") and value.inputs and _is_member(value):
        return value.placed(*session.text_and_line(node, alias))
    return value.placed(None, session.line_of(node.args["this"]))


def _is_member(value: Value) -> bool:
    return value.expression is None and next(iter(value.inputs)).kind != "identity"


def _computed(node: Any, scope: Scope) -> Value:
    reading = Reading(scope)
    reading.read(node, "transformation")
    operands = {id(leaf): operand for operand, _, leaf in reading.reads}
    dialect = scope.session.dialect
    if type(node) in (exp.Cast, exp.TryCast):
        value = reading.value(cast_type(node, dialect), guessed=False)
    else:
        value = reading.value(guess_type(node, operands, dialect))
    for operand, _, _ in reading.reads:
        if operand.fields:
            return _with_members(value, node, operands, scope)
    return value


# --- Structs ---

_CARRIED = {
    **dict.fromkeys(
        words(
            "Paren Alias Window Filter Order Limit IgnoreNulls RespectNulls "
            "HavingMax WithinGroup AnyValue First "
            "Last FirstValue LastValue NthValue Max Min ArgMax ArgMin ArrayAgg "
            "ArrayUniqueAgg ArrayConcatAgg Bracket "
            "Explode ExplodeOuter Cast TryCast Nullif ArraySlice ArrayReverse ArrayFirst ArrayLast"
        ),
        ("this",),
    ),
    **dict.fromkeys(["Lag", "Lead"], ("this", "default")),
    **dict.fromkeys(["Coalesce", "ArrayConcat"], ("this", "expressions")),
    **dict.fromkeys(["Array", "Distinct", "List"], ("expressions",)),
    "If": ("true", "false"),
    "Case": ("ifs", "default"),
}
"""The arguments whose struct, or array of structs, a node hands on with its members apart."""


def _carried(node: Node, operands: dict[int, Value]) -> Iterator[Node]:
    stack = [node]
    while stack:
        node = stack.pop()
        if id(node) in operands:
            yield node
            continue
        for key in reversed(_CARRIED.get(type(node).__name__, ())):
            argument: Any = node.args.get(key) or []
            stack += argument[::-1] if type(argument) is list else [argument]


def _compared_members(leaf: Any, node: Node, struct: Value, position: int) -> list[tuple[Kind, Value]]:
    """The other members that choose one: `MAX` compares those before it, and `DISTINCT` or `NULLIF` all."""
    users = set()
    while leaf is not node and (leaf := leaf.parent):
        users.add(type(leaf).__name__)
    members = list((struct.fields or {}).values())
    ranks = bool(users & {"Max", "Min"})
    is_array = bool(users & {"Array", "List"}) or bool(struct.type and struct.type.family == "list")
    compares_all = users & {"Distinct", "ArrayUniqueAgg", "Nullif"} or (ranks and is_array)
    rivals = members[: position - 1] if ranks or compares_all else []
    return [("conditional", member) for member in rivals + (members[position:] if compares_all else [])]


def _with_members(value: Value, node: Node, operands: dict[int, Value], scope: Scope) -> Value:
    """Follow a built struct through `node`, by reading it again with each member in the struct's place."""
    leaves = {id(leaf): leaf for leaf in _carried(node, operands)}
    structs = {place: operands[place] for place in leaves}
    shapes = [list(struct.fields) for struct in structs.values() if struct.fields]
    if not shapes:
        return value
    cast_names = list(value.type.members) if type(node) in (exp.Cast, exp.TryCast) and value.type else []
    is_by_position = scope.session.dialect.family != "duckdb" or shapes[0][0].startswith("_col_")
    if is_by_position and len({len(shape) for shape in shapes}) == 1 and STAR not in shapes[0]:
        names = cast_names if len(cast_names) == len(shapes[0]) else shapes[0]
    else:
        names, is_by_position = list(dict.fromkeys(name for shape in shapes for name in shape)), False
    is_by_position = is_by_position and scope.session.dialect.family != "snowflake"
    pinned, members = scope.pinned, {}
    for position, name in enumerate(names, 1):
        scope.pinned = dict(operands)
        for place, struct in structs.items():
            scope.pinned[place] = (
                nth_member(struct, position, scope.session)
                if is_by_position
                else member_of(struct, name, scope.session)
            )
            if rivals := _compared_members(leaves[place], node, struct, position):
                scope.pinned[place] = one_of("compared", [scope.pinned[place]], rivals)
        reading = Reading(scope)
        reading.read(node, "transformation")
        first = scope.pinned[next(iter(structs))]
        members[name] = reading.value(first.type)
        if first.fields:
            members[name] = _with_members(members[name], node, scope.pinned, scope)
    scope.pinned = pinned
    return value._replace(fields=members)


def _struct(node: Node, scope: Scope) -> Value | None:
    members: Columns = []
    for item in node.expressions:
        if type(item) is exp.PropertyEQ:
            if type(item.this) is exp.Identifier and scope.session.dialect.family == "snowflake":
                # A key of OBJECT_CONSTRUCT that is not a string is a column.
                item.set("this", exp.Column(this=item.this))
            if not isinstance(item.this, exp.Identifier | exp.Literal):
                return None
            members.append((item.name, value_of(item.expression, scope)))
        elif item.is_star and not isinstance(item, exp.Query):
            members += star_columns(item, scope).columns
        else:
            members.append(
                (item.output_name if type(item) is not exp.Literal else "", value_of(item.unalias(), scope))
            )
    return _typed_struct(members)


def _typed_struct(members: Columns) -> Value:
    named = dict(stored_columns(members))
    types = [value.type for value in named.values() if value.type]
    if len(types) < len(named):
        return struct_of(named)
    type_ = DataType("struct", items=tuple(types), names=tuple(map(str, named)))
    return struct_of(named)._replace(type=type_, type_guessed=True)


def dotted_names(node: Any, scope: Scope) -> list[str] | None:
    """The names of `a.b.c.d.e`, which sqlglot parses in part as a Column and in part as Dots."""
    names: list[str] = []
    name_of = scope.session.dialect.name_of
    while type(node) is exp.Dot and type(node.expression) is exp.Identifier:
        names.append(name_of(node.expression))
        node = node.this
    if type(node) is exp.Column and type(node.this) is exp.Identifier:
        return [*qualifier_of(node, scope.session), name_of(node.this), *names[::-1]]
    return [name_of(node), *names[::-1]] if type(node) is exp.Identifier else None


def _is_lambda_parameter(node: Node, name: str) -> bool:
    while found := node.find_ancestor(exp.Lambda):
        if any(parameter.name.lower() == name.lower() for parameter in found.expressions):
            return True
        node = found
    return False


def _dot(node: Node, scope: Scope) -> Value | None:
    member = node.expression
    if names := dotted_names(node, scope):
        return None if _is_lambda_parameter(node, names[0]) else scope.path(names, node)
    if type(member) is exp.Star:
        return row_of(star_columns(node, scope).columns)
    if isinstance(member, exp.Func):
        return _method_call(node, scope)
    whole = value_of(node.this, scope)
    if member.name.isdecimal():
        return nth_member(whole, int(member.name), scope.session)
    return member_of(whole, member.name, scope.session) if type(member) is exp.Identifier else None


_TSQL_METHODS = words("value query exist nodes modify tostring getancestor getlevel isdescendantof")


def _method_call(node: Node, scope: Scope) -> Value | None:
    """`x.upper()` reads the column `x`; `util.clean(a)` has only a schema's name before the dot."""
    names = dotted_names(node.this, scope)
    if not names:
        _restore_columns(node.this)
    if not names or _is_lambda_parameter(node, names[0]):
        return None
    family, method = scope.session.dialect.family, node.expression.name.lower()
    if family == "tsql":
        is_column = method in _TSQL_METHODS or (
            method.startswith("st") and scope.source(names[:1]) is not None
        )
    else:
        is_column = family == "duckdb" and names[0].lower() not in ("main", "pg_catalog", "system")
        is_column = is_column and (len(names) > 1 or scope.lookup(names[0], node) is not None)
    reading = Reading(scope)
    if is_column or scope.session.variables.get(names[0].lower()):
        reading.take(scope.path(names, node), node.this, "transformation")
    else:
        reading.logic.append(".".join(names).lower())
    reading.read(node.expression, "transformation")
    return reading.value()


_NAMING = (
    exp.Column,
    exp.Dot,
    exp.Table,
    exp.TableAlias,
    exp.ColumnDef,
    exp.DataType,
    exp.Schema,
    exp.Parameter,
)


def _restore_columns(receiver: Node) -> None:
    """Before `.method()`, sqlglot takes every column for part of a name, even in a subquery."""
    for node in list(receiver.find_all(exp.Identifier)):
        parent, key = node.parent, node.arg_key
        is_name = isinstance(parent, _NAMING) or key in ("alias", "using")
        is_name = is_name or (
            key == "this" and isinstance(parent, exp.PropertyEQ | exp.Anonymous | exp.Window)
        )
        if not is_name and not _is_lambda_parameter(node, node.name):
            node.replace(exp.Column(this=node.copy()))


def _bracket(node: Node, scope: Scope) -> Value | None:
    """`s['a']`, and Trino's `row[1]`. An array's element is computed like anything else."""
    keys = node.expressions
    if len(keys) != 1 or type(keys[0]) is not exp.Literal:
        return None
    if not keys[0].is_string and not (type(node.this) is exp.Struct and keys[0].is_int):
        return None
    whole = value_of(node.this, scope)
    if not keys[0].is_string:
        first = scope.session.dialect.grammars[0].INDEX_OFFSET
        return nth_member(whole, int(keys[0].name) + max(first, 1), scope.session)
    return _keyed(whole, keys[0].name, scope)


def _keyed(whole: Value, key: str, scope: Scope) -> Value:
    if whole.fields or (whole.type and whole.type.members):
        return member_of(whole, key, scope.session)
    type_ = element_type(whole.type)
    return whole.member(key)._replace(type=type_, type_guessed=type_ is not None)


def _struct_extract(node: Node, scope: Scope) -> Value | None:
    key = node.expression
    return _keyed(value_of(node.this, scope), key.name, scope) if key.is_string else None


def _json_path(node: Node, scope: Scope) -> Value | None:
    """A path into an object that the query built is followed like a struct's member."""
    path = node.expression
    if type(path) is not exp.JSONPath or len(path.expressions) < 2 or node.expressions:
        return None
    whole = value = value_of(node.this, scope)
    for step in path.expressions[1:]:
        if value.fields and type(step) is exp.JSONPathKey and step.this in value.fields:
            value = member_of(value, step.this, scope.session)
        elif type(step) is not exp.JSONPathSubscript:
            break
    reading = Reading(scope)
    reading.open(node)
    reading.take(value, node.this, "transformation")
    reading.read(path, "transformation")
    type_ = guess_type(node, {id(node.this): whole}, scope.session.dialect)
    return reading.value(type_)._replace(fields=value.fields if value is not whole else None)


def star_columns(node: Node, scope: Scope) -> Result:
    """The columns of `*`, `t.*` or `(struct).*`, before any modifier."""
    if type(node) is exp.Dot:
        if names := dotted_names(node.this, scope):
            columns, starred = scope.star(names, node)
            return Result(columns, NO_ROWS, starred)
        return Result(members_of(value_of(node.this, scope), scope.session, scope.session.place(node)))
    columns, starred = scope.star(qualifier_of(node, scope.session) if type(node) is exp.Column else (), node)
    return Result(columns, NO_ROWS, starred)


# --- Subqueries, variables and positions ---


def _subquery(node: Node, scope: Scope) -> Value:
    result = scope.session.read_query(node, scope, "scalar")
    inner = node.unnest()
    is_struct = len(result.columns) != 1 or inner.args.get("kind") == "STRUCT"
    value = _typed_struct(result.columns) if is_struct else result.columns[0][1]
    logic = logic_of("subquery", [value.logic, result.rows.logic])
    rows = result.rows.including(value.rows)
    fields = value.fields and {
        name: member._replace(logic=logic_of("subquery", [member.logic, rows.logic]))
        for name, member in value.fields.items()
    }
    if inner.args.get("for_") or inner.args.get("options"):
        return value.used_as("aggregation")._replace(logic=logic, rows=rows, type=None, fields=None)
    return value._replace(logic=logic, rows=rows, fields=fields)


def _exists(node: Any, scope: Scope) -> Value | None:
    if not isinstance(node.this, exp.Query):
        return None
    rows = scope.session.read_query(node.args["this"], scope, "exists").rows
    return Value(logic=logic_of("exists", [rows.logic]), type=BOOLEAN, type_guessed=True, rows=rows)


def _variable(node: Node, scope: Scope) -> Value | None:
    name, session = node.name.lower(), scope.session
    if name.isdecimal() and session.dialect.family == "snowflake":
        return scope.at_position(int(name), (), node)
    return session.variable(name, is_marked=type(node) is exp.Parameter)


def _named_by_text(node: Node, scope: Scope) -> Value:
    """Snowflake's `IDENTIFIER('a')`."""
    text = scope.session.constant_text(node.this if isinstance(node.this, Node) else node.expressions[0])
    if text is None:
        return Value(logic="identifier").doubted(findings.dynamic_sql(scope.session.place(node)))
    return scope.path([name.strip('"') for name in text.split(".")], node)


def _inserted_value(name: str, node: Node, scope: Scope) -> Value | None:
    return scope.path(["excluded", name], node) if scope.source(["excluded"]) else None


def _function_value(node: Node, scope: Scope) -> Value | None:
    name, arguments = node.name.lower(), node.expressions
    if len(arguments) == 1:
        if name == "identifier":
            return _named_by_text(node, scope)
        if name == "values":
            return _inserted_value(arguments[0].name, node, scope)
        if name == "getvariable":
            return scope.session.variable(arguments[0].name.lower(), is_marked=True)
        if name in scope.session.variables and scope.session.dialect.family == "oracle":
            return scope.session.variables[name]
    if name == "tupleelement" and len(arguments) == 2 and type(arguments[1]) is exp.Literal:
        whole, key = value_of(arguments[0], scope), arguments[1].name
        return nth_member(whole, int(key), scope.session) if key.isdecimal() else _keyed(whole, key, scope)
    if name == "named_struct" and len(arguments) % 2 == 0 and all(key.is_string for key in arguments[::2]):
        pairs = zip(arguments[::2], arguments[1::2], strict=True)
        return _typed_struct([(key.name, value_of(member, scope)) for key, member in pairs])
    if name in ("row", "tuple") and arguments:
        return _typed_struct([("", value_of(argument, scope)) for argument in arguments])
    return None


_WHOLE_VALUES: dict[str, Callable[[Any, Scope], Value | None]] = {
    **dict.fromkeys(["Subquery", "Select", "Union", "Intersect", "Except"], _subquery),
    **dict.fromkeys(["Parameter", "Placeholder"], _variable),
    **dict.fromkeys(["JSONExtract", "JSONExtractScalar"], _json_path),
    "Exists": _exists,
    "Struct": _struct,
    "Tuple": _struct,
    "Dot": _dot,
    "Bracket": _bracket,
    "StructExtract": _struct_extract,
    "DynamicIdentifier": _named_by_text,
    "Anonymous": _function_value,
    "PositionalColumn": lambda node, scope: scope.at_position(int(node.name), (), node),
}
"""Nodes whose value is not simply computed from all that is under them. None means that it is, this time."""


# --- Rules for the part that a column plays ---


def _whole(reading: Reading, node: Node, kind: Kind) -> None:
    if value := _WHOLE_VALUES[type(node).__name__](node, reading.scope):
        reading.take(value, node, kind)
    else:
        reading.read(reading.open(node), kind)


def _with_parts(parts: dict[str, Kind]) -> Rule:
    """The rule for a node whose named arguments play other parts than the rest."""

    def rule(reading: Reading, node: Node, kind: Kind) -> None:
        operands = reading.open(node, leaving=tuple(parts))
        for key, part in parts.items():
            if argument := node.args.get(key):
                reading.logic.append(f"{key}{len(argument) if type(argument) is list else ''}")
                reading.read(argument, kind_after(part, kind))
        reading.read(operands, kind)

    return rule


@lru_cache(maxsize=16)
def _hashed(rows_logic: str) -> str:
    """Every aggregate of a query holds the logic of its rows, which is long."""
    return fingerprint(rows_logic) if "(" in rows_logic else rows_logic


def _aggregate(reading: Reading, node: Node, kind: Kind) -> None:
    scope = reading.scope
    reading.logic.append(_hashed(scope.group_logic))
    operands = reading.open(node)
    if type(node) is exp.Count and type(node.this) is exp.Star:
        return
    clause = scope.clause
    if clause != "select":
        scope.clause = "aggregate"
    if type(node).__name__ == "CombinedAggFunc" and node.name.endswith("If"):
        reading.read(operands.pop(), kind_after("conditional", kind))
    reading.read(operands, kind_after("aggregation", kind))
    scope.clause = clause


def _within_group(reading: Reading, node: Node, kind: Kind) -> None:
    """A percentile is computed from what it is ordered by; anything else is only put in that order."""
    is_measured = isinstance(node.this, exp.PercentileCont | exp.PercentileDisc | exp.Mode)
    reading.logic.append("WithinGroup")
    reading.read(node.this, kind_after("aggregation", kind))
    reading.read(node.expression.expressions, kind_after("aggregation" if is_measured else "window", kind))


def _window(reading: Reading, node: Node, kind: Kind) -> None:
    scope = reading.scope
    reading.logic += ["Window", _hashed(scope.window_logic)]
    function = node.this
    if _RULES_BY_CLASS[type(function)] is _aggregate and type(function) is not exp.Count:
        function = reading.open(function)
    reading.read(function, kind_after("aggregation", kind))
    clauses = {key: argument for key, argument in node.args.items() if argument}
    named, seen = clauses.get("alias"), set()
    while (
        isinstance(named, Node) and (key := named.name.lower()) not in seen and key in (scope.windows or ())
    ):
        seen.add(key)
        base = scope.windows[key].args if scope.windows else {}
        clauses = {key: argument for key, argument in base.items() if argument} | clauses
        named = base.get("alias")
    for key in ("partition_by", "order", "spec", "first"):
        if argument := clauses.get(key):
            reading.logic.append(f"{key}{len(argument) if type(argument) is list else ''}")
            reading.read(argument, kind_after("window", kind))


def _between(reading: Reading, node: Node, kind: Kind) -> None:
    args = node.args
    reading.logic.append("Between symmetric" if args.get("symmetric") else "Between")
    reading.read([args["this"], args["low"], args["high"]], kind)


def _in(reading: Reading, node: Node, kind: Kind) -> None:
    listed, field, scope = node.args.get("expressions"), node.args.get("field"), reading.scope
    is_name = type(field) is exp.Column and scope.session.dialect.family in ("clickhouse", "sqlite")
    if (
        field
        and is_name
        and not scope.is_listed(field.name.lower())
        and field.name not in (scope.macros or ())
    ):
        # `a IN t` is short for `a IN (SELECT * FROM t)`.
        table = exp.From(this=exp.Table(this=field.this, db=field.args.get("table")))
        listed = [exp.Select(expressions=[exp.Star()], from_=table)]
    if listed:
        reading.logic.append(f"In {len(listed)}")
    reading.read([node.args["this"], *listed] if listed else reading.open(node), kind)


def _decode(reading: Reading, node: Node, kind: Kind) -> None:
    operands = reading.open(node)
    for place, operand in enumerate(operands):
        is_compared = place == 0 or (place % 2 == 1 and place < len(operands) - 1)
        reading.read(operand, kind_after("conditional", kind) if is_compared else kind)


def _star(reading: Reading, node: Node, kind: Kind) -> None:
    reading.take(row_of(reading.scope.session.expand_star(node, reading.scope).columns), node, kind)


def _expanding(reading: Reading, node: Node, kind: Kind) -> None:
    inner = Reading(reading.scope)
    inner.read(inner.open(node), "transformation")
    reading.scope.expanded.append(inner.value())
    for value, part, leaf in inner.reads:
        reading.take(value, leaf, kind_after(part, kind))
    reading.logic += inner.logic


def _anonymous(reading: Reading, node: Node, kind: Kind) -> None:
    name, arguments = node.name.lower(), node.expressions
    if value := _function_value(node, reading.scope):
        reading.take(value, node, kind)
    elif name in AGGREGATES or name.endswith("_agg"):
        _aggregate(reading, node, kind)
    elif name in EXPANDERS and reading.scope.session.dialect.family in ("postgres", "duckdb", ""):
        _expanding(reading, node, kind)
    else:
        operands = reading.open(node)
        if name in TAKE_A_DATE_PART and arguments and _is_date_part(arguments[0]):
            reading.logic.append(arguments[0].name.lower())
            operands = arguments[1:]
        if returned := reading.scope.session.functions.get(name):
            reading.take(returned.columns[0][1], node.this, kind)
        reading.read(operands, kind)


def _is_date_part(node: Node) -> bool:
    return type(node) is exp.Column and not node.table and node.name.lower() in DATE_PARTS


def _with_unit(reading: Reading, node: Node, kind: Kind) -> None:
    unit = node.args.get("unit")
    if (
        type(unit) is exp.Var
        and unit.name.lower() not in DATE_PARTS
        and (column := _unit_column(unit, reading.scope))
    ):
        reading.take(column, unit, kind)
    if unit is not None and _is_date_part(unit):
        reading.logic.append(unit.name.lower())
        reading.read(reading.open(node, leaving=["unit"]), kind)
    else:
        reading.read(reading.open(node), kind)


def _unit_column(unit: Node, scope: Scope) -> Value | None:
    """Where a date part is a string it may come from a column, whose name sqlglot takes for the part."""
    phrase = scope.session.phrase
    if (
        scope.session.dialect.family not in ("postgres", "duckdb", "trino")
        or type(unit.parent) is exp.Interval
    ):
        return None
    name = unit.name.upper()
    places = [place for place, token in enumerate(phrase.tokens) if token.text.upper() == name]
    is_argument = (phrase.says(place - 1, "(", name, ",") for place in places)
    return scope.lookup(unit.name.lower(), unit) if any(is_argument) else None


def _comprehension(reading: Reading, node: Node, kind: Kind) -> None:
    scope = reading.scope
    reading.logic.append("Comprehension")
    reading.read(node.args["iterator"], kind)
    variables = [variable for variable in (node.expression, node.args.get("position")) if variable]
    bound, leads = scope.bound, scope.aliases_lead
    scope.bound = {**(bound or {})}
    for place, variable in enumerate(variables):
        scope.bound[key_of(scope.session.dialect.name_of(variable))] = Value(logic=f"item {place}")
    scope.aliases_lead = True
    reading.read(node.this, kind)
    reading.read(node.args.get("condition") or None, kind_after("conditional", kind))
    scope.bound, scope.aliases_lead = bound, leads


def _only(key: str) -> Rule:
    return lambda reading, node, kind: reading.read(node.args.get(key), kind)


def _named_argument(reading: Reading, node: Node, kind: Kind) -> None:
    if type(node.this) is exp.Column and not node.this.table and type(node.parent) is not exp.Struct:
        reading.logic.append(node.this.name.lower())
        reading.read(node.expression, kind)
    else:
        reading.read(reading.open(node), kind)


def _assigning(reading: Reading, node: Node, kind: Kind) -> None:
    """MySQL's `@total := @total + a`; otherwise a named argument."""
    if type(node.this) is not exp.Parameter:
        _named_argument(reading, node, kind)
        return
    value = value_of(node.expression, reading.scope)
    reading.scope.session.assign(f"@{node.this.name}", value, adding=True)
    reading.take(value, node, kind)


def _unsupported(reading: Reading, node: Node, kind: Kind) -> None:
    doubt = findings.unsupported(f"{type(node).__name__} in this place", reading.scope.session.place(node))
    reading.take(Value(logic=type(node).__name__).doubted(doubt), node, kind)


_RULES: dict[str, Rule] = {
    **dict.fromkeys(_WHOLE_VALUES, _whole),
    **dict.fromkeys(["Case", "If", "Nvl2"], _with_parts({"this": "conditional"})),
    **dict.fromkeys(["Filter", "ArrayFilter"], _with_parts({"expression": "conditional"})),
    **dict.fromkeys(["ExplodingGenerateSeries", "Inline", "Stack"], _expanding),
    **dict.fromkeys(["Table", "Command", "Pivot"], _unsupported),
    "Order": _with_parts({"expressions": "window"}),
    "HavingMax": _with_parts({"expression": "window"}),
    "WithinGroup": _within_group,
    "Window": _window,
    "DecodeCase": _decode,
    "Star": _star,
    "Between": _between,
    "In": _in,
    "Columns": _star,
    "PropertyEQ": _assigning,
    "Anonymous": _anonymous,
    "Comprehension": _comprehension,
    "Alias": _only("this"),
    "Kwarg": _named_argument,
    "NextValueFor": lambda reading, node, kind: reading.logic.append(node.sql().lower()),
}


class _RulesByClass(dict[type, Rule | None]):
    """Rules are listed by name, because some classes exist only in some versions of sqlglot."""

    def __missing__(self, cls: type) -> Rule | None:
        rule = _RULES.get(cls.__name__)
        if rule is None and issubclass(cls, exp.AggFunc):
            rule = _aggregate
        elif rule is None and issubclass(cls, exp.Explode):
            rule = _expanding
        elif rule is None and "unit" in getattr(cls, "arg_types", ()):
            rule = _with_unit
        self[cls] = rule
        return rule


_RULES_BY_CLASS = _RulesByClass()


def is_aggregate(node: Any) -> bool:
    """Whether this very node combines rows."""
    if type(node) is exp.Anonymous:
        return node.name.lower() in AGGREGATES or node.name.lower().endswith("_agg")
    return isinstance(node, exp.AggFunc | exp.Window | exp.Filter | exp.WithinGroup)
