"""Where a statement stands, which tells whether it surely runs after another."""

Scope = tuple[str, ...]
"""What runs in order, such as a script or a routine, and then the branches and loops inside that.

It is empty for a step whose turn among the others is not known.
"""

_ROUTINE = "routine "


def routine_root(name: str) -> str:
    return f"{_ROUTINE}{name.lower()}"


def is_in_routine(scope: Scope) -> bool:
    return bool(scope) and scope[0].startswith(_ROUTINE)


def is_within(scope: Scope, outer: Scope) -> bool:
    """Whether a later statement at `outer` runs whenever one at `scope` has."""
    return bool(outer) and scope[: len(outer)] == outer
