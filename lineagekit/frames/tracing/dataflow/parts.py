"""The part of a value that is asked for: `settings.limits["a"]` asks `settings` for `.limits["a"]`."""

import ast
from collections.abc import Hashable
from typing import Any, NamedTuple


class Key(NamedTuple):
    """An attribute or an item."""

    name: Hashable
    is_attribute: bool = False
    written: Any = None
    """Where the code has the attribute's object, which a method takes as `self`, or the item's key."""

    @property
    def is_open(self) -> bool:
        return self.name in (ANY.name, EACH.name, COUNT.name)


ANY = Key(...)
"""An item whose key is computed."""
EACH = Key(iter)
"""What a loop gives: the items of a list, the keys of a dict."""
COUNT = Key(len)
"""How many items there are, whatever they hold."""

Part = tuple[Any, ...]
"""Keys, and the calls between them, from the value outwards. The whole value is `()`."""

WHOLE: Part = ()


def key_of(index: ast.AST | None) -> Key:
    match index:
        case ast.Constant(value):
            return Key(value)
        case ast.UnaryOp(ast.USub(), ast.Constant(int(value))):
            return Key(-value)
    return ANY


def root_of(node: ast.AST) -> tuple[str | None, Part]:
    """The variable that `node` is a part of: `totals.by_shop[name]` is `.by_shop[ANY]` of `totals`."""
    keys: list[Key] = []
    while True:
        match node:
            case ast.Name(name):
                return name, tuple(reversed(keys))
            case ast.Attribute(node, name):
                keys.append(Key(name, is_attribute=True))
            case ast.Subscript(node, index):
                keys.append(key_of(index))
            case ast.Call(ast.Attribute(node, "get" | "setdefault"), [index, *_]):
                keys.append(key_of(index))
            case ast.Call(ast.Name("super")):
                node = ast.Name("self")
            case _:
                return None, WHOLE


def as_lookup(part: Part) -> Part:
    """`part` of a dict or a list, with the methods that only look up written as the items that they give."""
    match part:
        case (Key("copy", True), call, *rest) if not isinstance(call, Key):
            return as_lookup(tuple(rest))
        case (Key("get" | "pop" | "setdefault", True), call, *rest) if not isinstance(call, Key):
            return (key_of(call.invocation.args[0]) if call.invocation.args else ANY, *rest)
        case (Key("items" | "keys" | "values", True), _, last) if last == COUNT:
            return (COUNT,)
        case (Key("keys", True), _, *rest):
            return (EACH, *rest[1:])
        case (Key("values", True), _, *rest):
            return (ANY, *rest[1:])
        case (Key("items", True), _, _, Key(0 | 1 as index, False), *rest):
            return (ANY if index else EACH, *rest)
    return part


def asks_only_for_keys(part: Part) -> bool:
    """Whether the values of a dict do not matter to it."""
    return as_lookup(part)[:1] in ((EACH,), (COUNT,))


def below(stored: Part, part: Part) -> Part | None:
    """What `part` asks of a value that was put at `stored`; None if it asks for something else."""
    for key in stored:
        part = part if key.is_attribute else as_lookup(part)
        if not part or not isinstance(asked := part[0], Key):
            return WHOLE
        if asked.is_attribute and not key.is_attribute and asked.name != key.name:
            return WHOLE  # Any other method of a container may read any of its items.
        if asked.name != key.name and not (asked.is_open or key.is_open):
            return None
        part = part[1:]
    return part


def is_item(step: object) -> bool:
    return isinstance(step, Key) and not step.is_attribute


def reordered(part: Part) -> Part:
    """`part` of a sequence, as asked of one that has the same items in another order."""
    return (EACH, *part[1:]) if part and is_item(part[0]) and isinstance(part[0].name, int) else part
