"""Following a struct member by member.

Beside its named members, `Value.fields` holds two that no query can name. Being members, they pass
through every filter, condition and union as the others do.
"""

from collections.abc import Callable, Mapping, Sequence

from lineagekit.frames import diagnostics
from lineagekit.model.build.values import Value, computed, one_of, struct_of
from lineagekit.model.inputs import Kind

NULLS = "\0nulls"
"""What decides whether the struct as a whole is null, or is there at all."""
REST = "\0rest"
"""The members that cannot be listed, such as those of a source's struct."""

_MOST_MEMBERS = 10_000
_NOTHING = Value(logic="null")


def built(members: Mapping[str, Value]) -> Value:
    return _limited(struct_of({**members, NULLS: _NOTHING}))


def with_length(struct: Value, causes: Sequence[tuple[Kind, Value]]) -> Value:
    """A struct that was built of members whose length `causes` decide."""
    return struct._replace(fields={**_opened(struct), NULLS: computed("length", causes)})


def _limited(struct: Value) -> Value:
    """Nesting a struct in itself doubles its members each time, so past a limit they count as one."""
    members = [struct]
    for value in members:
        members += (value.fields or {}).values()
        if len(members) > _MOST_MEMBERS:
            return struct._replace(fields=unnamed(struct))
    return struct


def member(value: Value, name: str) -> Value:
    fields = value.fields
    if not fields or name in fields:
        return value.member(name)
    # A cast or a union gives null for a member that a struct lacks.
    return fields[REST].member(name) if REST in fields else fields[NULLS]


def member_names(value: Value) -> list[str] | None:
    """The names of all members in order, if they are known."""
    if value.fields:
        return None if REST in value.fields else [name for name in value.fields if name != NULLS]
    return list(value.type.names) if value.type and value.type.members else None


def either(operation: str, branches: Sequence[Value], beside: Sequence[tuple[Kind, Value]] = ()) -> Value:
    """A value taken from any of `branches`. `beside` holds what chooses between them."""
    if not any(branch.fields for branch in branches):
        return one_of(operation, branches, beside)
    names = dict.fromkeys(name for branch in branches for name in branch.fields or ())
    if any(branch.inputs and not branch.fields for branch in branches):
        names[REST] = None
    fields = {name: either(operation, [member(b, name) for b in branches], beside) for name in names}
    whole = one_of(operation, [branch._replace(fields=None) for branch in branches], beside)
    return whole._replace(fields=fields)


def carried(operation: str, kind: Kind, value: Value, others: Sequence[tuple[Kind, Value]]) -> Value:
    """The result of a function that moves or picks the values of `value` without looking into them."""
    whole = computed(operation, [(kind, value), *others])
    if not value.fields:
        return whole
    return whole._replace(fields={n: carried(operation, kind, v, others) for n, v in value.fields.items()})


def with_members(value: Value, added: Mapping[str, Value], *, keep_others: bool) -> Value:
    fields = _opened(value)
    nulls = fields[NULLS]
    kept = fields if keep_others else {NULLS: nulls}
    new = {name: carried("member", "identity", v, [("conditional", nulls)]) for name, v in added.items()}
    return _limited(struct_of({**kept, **new}))


def without_members(value: Value, names: Sequence[str]) -> Value:
    return struct_of({name: v for name, v in _opened(value).items() if name not in names})


def cast_members(value: Value, operation: str, names: Sequence[str]) -> Value:
    """Polars casts a struct's members by name."""
    return struct_of({n: carried(operation, "transformation", member(value, n), ()) for n in (*names, NULLS)})


def renamed_in_order(value: Value, names: Sequence[str]) -> Value:
    old = member_names(value)
    if old is None:
        return struct_of({**dict.fromkeys(names, unnamed(value)[REST]), NULLS: member(value, NULLS)})
    pairs = [*zip(names, old, strict=False), (NULLS, NULLS)]
    return struct_of({new: member(value, name) for new, name in pairs})


def renamed_by(value: Value, rename: Callable[[str], str] | None) -> Value:
    """`rename` is None where the plan does not show it."""
    if rename is None:
        return struct_of(unnamed(value))
    return struct_of({n if n in (NULLS, REST) else rename(n): v for n, v in _opened(value).items()})


def unnamed(value: Value) -> dict[str, Value]:
    """The members of `value` once their names are lost. That matters only if they differ in inputs."""
    whole = value._replace(fields=None, type=None)
    return {
        REST: whole.doubted(diagnostics.unclear_members()) if value.fields else whole,
        NULLS: member(value, NULLS),
    }


def _opened(value: Value) -> Mapping[str, Value]:
    if value.fields:
        return value.fields
    names = member_names(value)
    return {**({name: value.member(name) for name in names} if names else {REST: value}), NULLS: value}
