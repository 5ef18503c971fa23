"""Walks over the structure of a script."""

from collections.abc import Iterator, Sequence

from lineagekit.sql.parse.splitter import Block, Branch, Declaration, Loop, Routine, ScriptNode
from lineagekit.sql.parse.tokens import TokenSpan


def spans_in(nodes: Sequence[ScriptNode]) -> Iterator[TokenSpan]:
    """Each statement, declaration and condition, but not those of the routines that `nodes` define."""
    for node in nodes:
        if isinstance(node, TokenSpan):
            yield node
        elif isinstance(node, Declaration):
            yield node.span
        elif isinstance(node, Block | Branch | Loop):
            if isinstance(node, Branch):
                yield from node.conditions[-1:]
            elif isinstance(node, Loop):
                yield node.source
            yield from spans_in(node.body)


def owner_within(node: Block | Routine, owners: tuple[str, ...], file: str | None) -> tuple[str, ...]:
    """The `Context.owners` of the statements in `node`."""
    if isinstance(node, Routine):
        return (".".join([*owners[:1], node.heading.name.lower()]), *owners)
    local = next((each for each in node.body if type(each) is Routine and each.heading.is_local), None)
    return (f"{file}:{local.heading.span.line}", *owners) if local else owners


def routines_in(
    nodes: Sequence[ScriptNode], owners: tuple[str, ...], file: str | None
) -> Iterator[tuple[Routine, tuple[str, ...]]]:
    """Each routine, with the owners around it."""
    for node in nodes:
        if isinstance(node, Routine):
            yield node, owners
        if isinstance(node, Block | Routine):
            yield from routines_in(node.body, owner_within(node, owners, file), file)
        elif isinstance(node, Branch | Loop):
            yield from routines_in(node.body, owners, file)
