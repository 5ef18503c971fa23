"""Following a struct that the query built through the nodes that hand it on."""

from collections.abc import Iterator
from itertools import chain

from sqlglot import exp

from lineagekit.model.build.values import Value, one_of
from lineagekit.model.inputs import STAR
from lineagekit.model.wording import words
from lineagekit.sql.expressions.type_inference import element_type
from lineagekit.sql.expressions.visitor import ExpressionVisitor
from lineagekit.sql.query.members import member_of, nth_member
from lineagekit.sql.query.scope import Scope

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


def with_members(value: Value, node: exp.Expression, operands: dict[int, Value], scope: Scope) -> Value:
    """Follow a built struct through `node`, by reading it again with each member pinned where it stood."""
    structs = [(leaf, operands[id(leaf)]) for leaf in _carried(node, operands)]
    shapes = [list(struct.fields) for _, struct in structs if struct.fields]
    if not shapes:
        return value
    if _line_up(shapes, scope):
        names = _stated_names(value, len(shapes[0])) or shapes[0]
        is_by_position = not scope.session.dialect.structs_are_objects
    else:
        names = list(dict.fromkeys(chain.from_iterable(shapes)))
        is_by_position = False

    first_leaf, _ = structs[0]
    pinned_before = scope.pinned
    members: dict[str, Value] = {}
    for position, name in enumerate(names, 1):
        pinned = scope.pinned = dict(operands)
        for leaf, struct in structs:
            if is_by_position:
                member = nth_member(struct, position, scope.session)
            else:
                member = member_of(struct, name, scope.session)
            if rivals := _compared_members(leaf, node, struct, position):
                member = one_of("compared", [member], [("conditional", rival) for rival in rivals])
            pinned[id(leaf)] = member
        visitor = ExpressionVisitor(scope)
        visitor.read(node, "transformation")
        first = pinned[id(first_leaf)]
        members[name] = visitor.value(first.type)
        if first.fields:
            members[name] = with_members(members[name], node, pinned, scope)
    scope.pinned = pinned_before
    return value._replace(fields=members)


def _carried(node: exp.Expression, operands: dict[int, Value]) -> Iterator[exp.Expression]:
    """The operands that `node` may hand on, from left to right."""
    stack = [node]
    while stack:
        node = stack.pop()
        if id(node) in operands:
            yield node
            continue
        for key in reversed(_CARRIED.get(type(node).__name__, ())):
            argument = node.args.get(key)
            if isinstance(argument, list):
                stack += reversed(argument)
            elif argument:
                stack.append(argument)


def _line_up(shapes: list[list[str]], scope: Scope) -> bool:
    """Whether the members of structs with these names are paired by their position."""
    first = shapes[0]
    has_names = not first[0].startswith("_col_")
    if has_names and scope.session.dialect.structs_match_by_name:
        return False
    return STAR not in first and all(len(shape) == len(first) for shape in shapes)


def _stated_names(value: Value, count: int) -> list[str] | None:
    """The names that a type, such as that of a CAST, gives to a struct of `count` members."""
    stated = element_type(value.type) or value.type
    if stated and len(stated.members) == count:
        return list(stated.members)
    return None


def _compared_members(leaf: exp.Expression, top: exp.Expression, struct: Value, position: int) -> list[Value]:
    """The other members that choose one: `MAX` compares those before it, and `DISTINCT` or `NULLIF` all."""
    users = set()
    node: object = leaf
    while node is not top and isinstance(node, exp.Expression):
        node = node.parent
        users.add(type(node).__name__)
    members = list(struct.fields.values()) if struct.fields else []
    before, after = members[: position - 1], members[position:]
    if users & {"Distinct", "ArrayUniqueAgg", "Nullif"}:
        return before + after
    if not users & {"Max", "Min"}:
        return []
    is_array = struct.type is not None and struct.type.family == "list"
    return before + after if is_array or users & {"Array", "List"} else before
