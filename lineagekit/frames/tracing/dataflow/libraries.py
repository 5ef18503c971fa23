"""The walk through code that is not the user's. Its result is made from all that it is handed, unless a rule
here knows better."""

import ast
import sys
from collections.abc import Iterable
from itertools import takewhile

from lineagekit.frames.tracing.dataflow import ambient
from lineagekit.frames.tracing.dataflow.ambient import Variable
from lineagekit.frames.tracing.dataflow.contexts import (
    Called,
    Changed,
    Context,
    Invocation,
    Ref,
    argument_at,
)
from lineagekit.frames.tracing.dataflow.findings import MAKES_THE_VALUE, Role
from lineagekit.frames.tracing.dataflow.parts import (
    COUNT,
    EACH,
    WHOLE,
    Key,
    Part,
    as_lookup,
    reordered,
)
from lineagekit.frames.tracing.dataflow.walk import Walk
from lineagekit.model.wording import words

_SAME_ITEMS = words("""
    builtins.frozenset builtins.iter builtins.list builtins.reversed builtins.set builtins.sorted
    builtins.tuple tqdm.tqdm
""")
_SAME_VALUE = words(
    "builtins.dict builtins.vars copy.copy copy.deepcopy dataclasses.asdict types.SimpleNamespace"
)
_COMPUTES_ONLY = words(
    "builtins calendar collections copy dataclasses datetime decimal enum itertools math polars typing"
)


def looked_up(walk: Walk, part: Part, role: Role) -> None:
    """The key and the default of `get`."""
    match part:
        case (Key("get" | "pop" | "setdefault"), Called(call), *rest) if call.args:
            walk.index(call.args[0], call.context, role)
            for default in call.args[1:]:
                walk.ask(default, call.context, tuple(rest), role)


def member(walk: Walk, module: str, part: Part, role: Role) -> None:
    """`part` of a module that is not the user's."""
    keys = list(takewhile(lambda step: isinstance(step, Key) and step.is_attribute, part))
    name, rest = ".".join([module, *(key.name for key in keys)]), part[len(keys) :]
    call = rest[0].invocation if rest and isinstance(rest[0], Called) else None
    if call and _passes_on(walk, name, call, rest[1:], role):
        return
    package = name.partition(".")[0]
    if role == "callee" or (call and rest[0].is_explained):
        walk.opaque(rest, role)
    elif role == "object":
        _picked_by_a_library(walk, name, call, rest)
    elif role == "untraced" and ambient.is_reader(name):
        walk.found.is_written_out = False
        walk.opaque(rest[1:], role)
    elif name != "polars.col" or role == "untraced":
        walk.note(name, role)
        walk.found.is_computed |= role == "value"
        walk.found.is_written_out &= package in _COMPUTES_ONLY and name != "builtins.open"
        _note_origin(walk, name, call, rest, role)
        walk.opaque(rest, role)


def _picked_by_a_library(walk: Walk, name: str, call: Invocation | None, rest: Part) -> None:
    """Python's own functions may pick one frame of several. Other libraries make new ones, in plain sight."""
    package = name.partition(".")[0]
    if package not in sys.stdlib_module_names:
        return
    if package == "random":
        walk.note_label(_label_of(walk, name, call), "branch")
    for step in rest:
        if isinstance(step, Called):
            walk.ask_all(step.invocation.arguments, step.invocation.context, "object")


def _note_origin(walk: Walk, name: str, call: Invocation | None, rest: Part, role: Role) -> None:
    asked = [step.name if step.is_attribute else "" for step in rest if isinstance(step, Key)]
    if call and call.node not in walk.facts.reached and ambient.gives_data(name, asked):
        walk.found.reads.append((call.node, call.context.scope))
    if role not in MAKES_THE_VALUE:
        walk.note_label(_label_of(walk, name, call), role)
    elif name in ambient.GETTERS or name.startswith(ambient.ENVIRONMENTS):
        walk.found.variables.add(_variable(walk, name, rest))
    elif call and (variable := _keyword(call, "envvar")):
        walk.found.variables.add(_named(walk, Ref(variable, call.context)))
    else:
        walk.note_label(_label_of(walk, name, call), role)


def _keyword(call: Invocation, name: str) -> ast.expr | None:
    return next((keyword.value for keyword in call.keywords if keyword.arg == name), None)


def _label_of(walk: Walk, name: str, call: Invocation | None) -> str | None:
    is_seeded = bool(call) and "random." in name and any("seed(" in file.text for file in walk.facts.files)
    return ambient.label_of(name, len(call.arguments) if call else sys.maxsize, is_seeded)


def _variable(walk: Walk, name: str, rest: Part) -> Variable:
    is_getter = name in ambient.GETTERS or name.endswith((".get", ".pop", ".setdefault"))
    if not is_getter and rest and isinstance(rest[0], Called):
        rest = rest[1:]  # The call gives the mapping, as `dotenv_values()` does.
    match rest:
        case (Called(call), *_) | (Key("get", True), Called(call), *_) if call.arguments:
            return _named(walk, Ref(call.arguments[0], call.context))
        case (Key(str(variable), False), *_):
            return Variable(variable)
        case (Key(_, False, Ref() as index), *_):
            return _named(walk, index)
    return Variable("")


def _named(walk: Walk, name: Ref) -> Variable:
    strings = walk.strings_in([name])
    return Variable(strings.pop() if len(strings) == 1 else "")


def _passes_on(walk: Walk, name: str, call: Invocation, part: Part, role: Role) -> bool:
    """Follow a function that hands on a part of an argument as it is. Gives whether it is one."""
    args, context = call.args, call.context
    match name:
        case "builtins.len" if len(args) == 1 and role != "callee":
            walk.note(name, role)
            walk.ask(args[0], context, (COUNT,), role)
        case "builtins.isinstance" | "builtins.hasattr" | "builtins.type":
            pass  # A frame's class is the same for all rows.
        case "builtins.getattr" if len(args) > 1 and isinstance(args[1], ast.Constant):
            walk.ask(args[0], context, (Key(args[1].value, True, Ref(args[0], context)), *part), role)
            walk.ask_all(args[2:], context, role)
        case "functools.partial" if args and part and isinstance(part[0], Called | Changed):
            whole = part[0].invocation._replace(is_loose=True)
            walk.ask(args[0], context, (part[0]._replace(invocation=whole), *part[1:]), role)
            if role not in ("object", "callee"):
                walk.ask_all(call.arguments[1:], context, role)
        case _ if name in _SAME_VALUE:
            return _passes_on_members(walk, call, part, role)
        case _:
            return _passes_on_items(walk, name, call, part, role)
    return True


def _passes_on_items(walk: Walk, name: str, call: Invocation, part: Part, role: Role) -> bool:
    """The same for a function of sequences."""
    args, context = call.args, call.context
    match name, part:
        case "builtins.enumerate" | "builtins.zip", _ if part == (COUNT,):
            for argument in args:
                walk.ask(argument, context, part, role)
        case "builtins.set" | "builtins.frozenset", _ if part == (COUNT,):
            return False
        case "builtins.enumerate", (Key(_, False), Key(1, False), *rest) if args:
            walk.ask(args[0], context, (EACH, *rest), role)
        case "builtins.zip", (Key(_, False), Key(int(index), False), *rest) if index in range(len(args)):
            walk.ask(args[index], context, (EACH, *rest), role)
        case _, (Key(_, False), *_) if name in _SAME_ITEMS and len(call.arguments) == len(args) == 1:
            walk.ask(args[0], context, reordered(part), role)
        case _:
            return False
    return True


def _passes_on_members(walk: Walk, call: Invocation, part: Part, role: Role) -> bool:
    """The same for one that copies a mapping or an object, as `dict(other, rate=2)` does."""
    asked = as_lookup(part)
    is_by_name = asked and isinstance(asked[0], Key) and isinstance(asked[0].name, str)
    if not is_by_name or any(isinstance(argument, ast.Call) for argument in call.args):
        return False
    for keyword, wanted in argument_at(call, None, asked[0].name, asked[1:]):
        walk.ask(keyword, call.context, wanted, role)
    for argument in call.args:
        walk.ask(argument, call.context, part, role)
    looked_up(walk, part, role)
    return True


def options(
    walk: Walk, declarations: Iterable[ast.AST], context: Context, wanted: str | None, role: Role
) -> None:
    """The default of an option of argparse or Click, unless the command line gives it."""
    for call in declarations:
        if not isinstance(call, ast.Call) or not _takes_its_default(call, wanted):
            continue
        keywords = {keyword.arg: keyword.value for keyword in call.keywords}
        if "default" in keywords:
            walk.ask(keywords["default"], context, WHOLE, role)
        if "envvar" in keywords and role in MAKES_THE_VALUE:
            walk.found.variables.add(_named(walk, Ref(keywords["envvar"], context)))


def _takes_its_default(option: ast.Call, wanted: str | None) -> bool:
    """Whether it declares the option `wanted`, and the command line does not give that."""
    destinations = [keyword.value for keyword in option.keywords if keyword.arg == "dest"]
    flags = [str(flag.value) for flag in (*option.args, *destinations) if isinstance(flag, ast.Constant)]
    names = [flag.lstrip("-").replace("-", "_") for flag in flags]
    given = {argument.partition("=")[0] for argument in sys.argv}
    return (wanted is None or wanted in names) and given.isdisjoint(flags)
