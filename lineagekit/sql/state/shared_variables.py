"""Variables that outlive a call: those of a package, of the block around a routine, and of a MySQL session.

A routine takes each as one more parameter, which it may set, and which every call passes without saying so.
"""

from lineagekit.model.build.routines import Argument, Summary
from lineagekit.model.build.values import Value, one_of
from lineagekit.sql.state.context import Context
from lineagekit.sql.state.parameters import parameter_value


def shared_key(owner: str, name: str) -> str:
    """What a variable is called outside of its `owner`, which is empty for the session."""
    return f"{owner.replace('.', '/')} {name}"


def name_in(context: Context, key: str) -> str:
    owner, _, name = key.rpartition(" ")
    return name if not owner or _is_among(owner, context.owners) else key


def share(key: str, context: Context, variables: dict[str, Value]) -> None:
    """Make the variable a parameter of the present routine, unless that is where it is declared."""
    owner, name = key.rpartition(" ")[0], name_in(context, key)
    frame = context.frames[-1] if context.frames else None
    if frame is None or key in frame.shared:
        return
    if _is_among(owner, context.owners) and not _is_among(owner, frame.owners):
        return
    unset = f"variable {name[1:]}" if name.startswith("@") else name
    value = variables.get(name) or Value(logic=unset)
    if name != key and key in variables:
        value = one_of("either", [value, variables[key]])
    mark = parameter_value(frame.mark, key, value.logic)
    value = variables[name] = value._replace(inputs=value.inputs | mark.inputs)
    frame.shared[key] = name, value


def shared_arguments(
    routines: list[Summary], context: Context, variables: dict[str, Value]
) -> list[Argument]:
    keys = dict.fromkeys(each.name for routine in routines for each in routine.parameters if each.is_shared)
    for key in keys:
        share(key, context, variables)
    names = {key: name_in(context, key) for key in keys}
    return [Argument(key, variables.get(name, Value()), name) for key, name in names.items()]


def _is_among(owner: str, owners: tuple[str, ...]) -> bool:
    return any(owner == other.replace(".", "/") for other in owners)
