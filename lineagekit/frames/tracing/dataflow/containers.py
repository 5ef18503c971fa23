"""The walk into a list, a set or a dict that the code writes out, item by item."""

import ast
from typing import NamedTuple

from lineagekit.frames.tracing.dataflow import libraries
from lineagekit.frames.tracing.dataflow.contexts import (
    Context,
)
from lineagekit.frames.tracing.dataflow.findings import Role
from lineagekit.frames.tracing.dataflow.parts import (
    COUNT,
    EACH,
    Key,
    Part,
    as_lookup,
    is_item,
    key_of,
    reordered,
)
from lineagekit.frames.tracing.dataflow.syntax import Comprehension, expressions_in
from lineagekit.frames.tracing.dataflow.walk import Walk, deciding


class _Item(NamedTuple):
    node: ast.expr
    is_unpacked: bool = False
    """It is a container itself, as in `[*others]` or `{**others}`."""


def container(walk: Walk, node: ast.AST, context: Context, part: Part, role: Role) -> None:
    if isinstance(node, Comprehension) and role != "callee":
        for loop in node.generators:
            walk.ask(loop.iter, context, (COUNT,), deciding(role, "choice"))
            walk.ask_all(loop.ifs, context, deciding(role, "choice"))
    asked = as_lookup(part)
    if not asked or not is_item(asked[0]):
        walk.ask_all([item.node for item in _items(node, None)], context, role)
        walk.opaque(part, role)
        return
    for item in _items(node, asked[0]):
        walk.ask(item.node, context, reordered(asked) if item.is_unpacked else asked[1:], role)
    if asked != part:
        libraries.looked_up(walk, part, role)


def _items(node: ast.AST, key: Key | None) -> list[_Item]:
    """The items of a container that `key` may give. With no key, all that it holds."""
    if key and not key.is_open and (copied := _copied_by(node)):
        return [_Item(copied, is_unpacked=True)]
    match node:
        case ast.Dict(names, values):
            return _of_mapping(list(zip(names, values, strict=True)), key)
        case ast.DictComp(name, value):
            return _of_mapping([(name, value)], key)
        case ast.List(elements) | ast.Tuple(elements) | ast.Set(elements):
            return _of_sequence(elements, key, is_set=isinstance(node, ast.Set))
        case ast.ListComp() | ast.GeneratorExp() if key == COUNT:
            return []
    return [_Item(element) for element in expressions_in(node)]


def _of_sequence(elements: list[ast.expr], key: Key | None, *, is_set: bool) -> list[_Item]:
    items = [
        _Item(element.value, is_unpacked=True) if isinstance(element, ast.Starred) else _Item(element)
        for element in elements
    ]
    unpacked = [item for item in items if item.is_unpacked]
    if key == COUNT and not is_set:
        return unpacked
    if key and isinstance(key.name, int) and not unpacked:
        return items[key.name :][:1]
    return items


def _of_mapping(pairs: list[tuple[ast.expr | None, ast.expr]], key: Key | None) -> list[_Item]:
    """The pair of `**others` has no name."""
    items = [_Item(value, is_unpacked=True) for name, value in pairs if name is None]
    for name, value in pairs:
        if name is None:
            continue
        if key is None:
            items += [_Item(name), _Item(value)]
        elif key in (EACH, COUNT):
            items.append(_Item(name))
        elif key.is_open or key_of(name).is_open or key_of(name).name == key.name:
            items.append(_Item(value))
    return items


def _copied_by(node: ast.AST) -> ast.expr | None:
    """The mapping of which a comprehension takes some items, each under its own key."""
    match node:
        case ast.DictComp(key, ast.Subscript(mapping, index)) if ast.dump(key) == ast.dump(index):
            return mapping
        case ast.DictComp(
            ast.Name(key),
            ast.Name(value),
            [
                ast.comprehension(
                    ast.Tuple([ast.Name(first), ast.Name(second)]), ast.Call(ast.Attribute(mapping, "items"))
                )
            ],
        ) if (key, value) == (first, second):
            return mapping
    return None
