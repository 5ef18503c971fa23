"""Following a struct that the query built through the nodes that hand it on."""

from collections.abc import Iterator
from typing import Any

from lineagekit.model.build.values import Value, one_of
from lineagekit.model.inputs import STAR, Kind
from lineagekit.model.wording import words
from lineagekit.sql.expressions.type_inference import element_type
from lineagekit.sql.expressions.visitor import ExpressionVisitor, Node
from lineagekit.sql.query.scope import Scope, nth_member
from lineagekit.sql.query.sources import member_of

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


def with_members(value: Value, node: Node, operands: dict[int, Value], scope: Scope) -> Value:
    """Follow a built struct through `node`, by reading it again with each member in the struct's place."""
    leaves = {id(leaf): leaf for leaf in _carried(node, operands)}
    structs = {place: operands[place] for place in leaves}
    shapes = [list(struct.fields) for struct in structs.values() if struct.fields]
    if not shapes:
        return value
    stated = element_type(value.type) or value.type
    stated_names = list(stated.members) if stated else []
    is_by_position = scope.session.dialect.family != "duckdb" or shapes[0][0].startswith("_col_")
    if is_by_position and len({len(shape) for shape in shapes}) == 1 and STAR not in shapes[0]:
        names = stated_names if len(stated_names) == len(shapes[0]) else shapes[0]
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
        visitor = ExpressionVisitor(scope)
        visitor.read(node, "transformation")
        first = scope.pinned[next(iter(structs))]
        members[name] = visitor.value(first.type)
        if first.fields:
            members[name] = with_members(members[name], node, scope.pinned, scope)
    scope.pinned = pinned
    return value._replace(fields=members)
