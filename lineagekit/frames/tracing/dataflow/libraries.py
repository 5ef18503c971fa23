"""The walk through code that is not the user's. Its result is made from all that it is handed, unless a rule
here knows better."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import takewhile
from typing import TYPE_CHECKING

from lineagekit.frames.tracing.dataflow import ambient
from lineagekit.frames.tracing.dataflow.ambient import Variable
from lineagekit.frames.tracing.dataflow.contexts import (
    Anchor,
    Called,
    Changed,
    Context,
    Invocation,
    Ref,
    argument_at,
)
from lineagekit.frames.tracing.dataflow.findings import MAKES_THE_VALUE, Role
from lineagekit.frames.tracing.dataflow.memory import Callee
from lineagekit.frames.tracing.dataflow.parts import COUNT, EACH, WHOLE, Key, Part, as_lookup
from lineagekit.frames.tracing.dataflow.scopes import Scope
from lineagekit.frames.tracing.dataflow.syntax import expressions_in, last_name
from lineagekit.model.wording import words

if TYPE_CHECKING:
    from lineagekit.frames.tracing.dataflow.walk import Walk

CHANGES_A_FRAME = words("drop_in_place extend hstack insert_column replace_column scatter vstack")
CHANGES_IN_POLARS = CHANGES_A_FRAME | {"append"}

_ADDS_AN_ITEM = words("add append appendleft insert put setdefault")
CHANGES_A_CONTAINER = _ADDS_AN_ITEM | words("clear discard extend pop popleft remove reverse sort update")
_TAKES_AND_CHANGES = words("drop_in_place pop popleft setdefault")
_FILLS_AN_ARGUMENT = words(
    "copyfileobj copyto dump heappush insort print save savetxt setattr shuffle writer"
)
_LOAD_FILES = words("joblib np numpy torch")
"""Their `load` takes a path. That of `json` and its like takes a file, which `open` gives."""
_READS_A_FILE = words("loadtxt open read_bytes read_text")
_WRITES_A_FILE = words("dump print save savetxt to_csv to_json to_pickle write writelines writerow writerows")
_FETCHES = words("fetchall fetchmany fetchone")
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


def is_item(step: object) -> bool:
    return isinstance(step, Key) and not step.is_attribute


def reordered(part: Part) -> Part:
    """`part` of a sequence, as asked of one that has the same items in other places."""
    return (EACH, *part[1:]) if part and is_item(part[0]) and isinstance(part[0].name, int) else part


def opaque(walk: Walk, part: Part, role: Role) -> None:
    """`part` is asked of an object of which no more is known."""
    if part and isinstance(part[-1], Changed) and not _is_overridden(part):
        walk.callees[Callee(part[-1].invocation)] = None
    if role == "callee" or any(isinstance(step, Called) and step.is_explained for step in part):
        return
    for step in part:
        if isinstance(step, Key) and step.is_attribute:
            walk.note(str(step.name), role)
            walk.note_label(ambient.label_of(f".{step.name}", 1, is_seeded=False), role)
            if step.name in ambient.FILE_SIZES and step.written and role != "object":
                walk.found.reads.append((step.written.node, step.written.context.scope))
        elif isinstance(step, Called) and role != "object":
            _handed(walk, step.invocation, role)


def _is_overridden(part: Part) -> bool:
    """Whether it calls a method of a base class that the user's subclass has of its own."""
    match part:
        case (Called(made, True), Key(), Changed()):
            return last_name(made.node) != "super"
    return False


def _handed(walk: Walk, call: Invocation, role: Role) -> None:
    walk.note(" ".join(keyword.arg or "" for keyword in call.keywords), role)
    walk.ask_all(call.arguments, call.context, role)
    walk.found.is_computed |= role == "value"
    if last_name(call.node) in _FETCHES and call.node not in walk.facts.escapes:
        walk.found.reads.append((call.node, call.context.scope))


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
        opaque(walk, rest, role)
    elif role == "object":
        # Python's own functions may pick one frame of several. Other libraries make new ones, in plain sight.
        if package == "random":
            walk.note_label(_label_of(walk, name, call), "branch")
        for step in rest if package in sys.stdlib_module_names else ():
            if isinstance(step, Called):
                walk.ask_all(step.invocation.arguments, step.invocation.context, role)
    elif role == "untraced" and ambient.is_reader(name):
        walk.found.is_written_out = False
        opaque(walk, rest[1:], role)
    elif name != "polars.col" or role == "untraced":
        walk.note(name, role)
        walk.found.is_computed |= role == "value"
        walk.found.is_written_out &= package in _COMPUTES_ONLY and name != "builtins.open"
        _note_origin(walk, name, call, rest, role)
        opaque(walk, rest, role)


def _note_origin(walk: Walk, name: str, call: Invocation | None, rest: Part, role: Role) -> None:
    asked = [step.name if step.is_attribute else "" for step in rest if isinstance(step, Key)]
    if call and call.node not in walk.facts.reached and ambient.gives_data(name, asked):
        walk.found.reads.append((call.node, call.context.scope))
    if role not in MAKES_THE_VALUE:
        walk.note_label(_label_of(walk, name, call), role)
    elif name in ambient.GETTERS or name.startswith(ambient.ENVIRONMENTS):
        walk.found.variables.add(_variable(walk, name, rest))
    elif call and (given := [keyword.value for keyword in call.keywords if keyword.arg == "envvar"]):
        walk.found.variables.add(_named(walk, Ref(given[0], call.context)))
    else:
        walk.note_label(_label_of(walk, name, call), role)


def _label_of(walk: Walk, name: str, call: Invocation | None) -> str | None:
    is_seeded = bool(call) and "random." in name and any("seed(" in file.text for file in walk.facts.files)
    return ambient.label_of(name, len(call.arguments) if call else sys.maxsize, is_seeded)


def _variable(walk: Walk, name: str, rest: Part) -> Variable:
    is_getter = name in ambient.GETTERS or name.endswith((".get", ".pop", ".setdefault"))
    match rest if is_getter or not (rest and isinstance(rest[0], Called)) else rest[1:]:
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
    match name, part:
        case "builtins.len", _ if len(args) == 1 and role != "callee":
            walk.note(name, role)
            walk.ask(args[0], context, (COUNT,), role)
        case "builtins.enumerate" | "builtins.zip", _ if part == (COUNT,):
            for argument in args:
                walk.ask(argument, context, part, role)
        case "builtins.set" | "builtins.frozenset", _ if part == (COUNT,):
            return False
        case "builtins.isinstance" | "builtins.hasattr" | "builtins.type", _:
            pass  # A frame's class is the same for all rows.
        case "builtins.getattr", _ if len(args) > 1 and isinstance(args[1], ast.Constant):
            walk.ask(args[0], context, (Key(args[1].value, True, Ref(args[0], context)), *part), role)
            walk.ask_all(args[2:], context, role)
        case "builtins.enumerate", (Key(_, False), Key(1, False), *rest) if args:
            walk.ask(args[0], context, (EACH, *rest), role)
        case "builtins.zip", (Key(_, False), Key(int(index), False), *rest) if index in range(len(args)):
            walk.ask(args[index], context, (EACH, *rest), role)
        case "functools.partial", (Called() | Changed(), *_) if args:
            whole = part[0].invocation._replace(is_loose=True)
            walk.ask(args[0], context, (part[0]._replace(invocation=whole), *part[1:]), role)
            walk.ask_all(call.arguments[1:] if role not in ("object", "callee") else (), context, role)
        case _, (Key(_, False), *_) if name in _SAME_ITEMS and len(call.arguments) == len(args) == 1:
            walk.ask(args[0], context, reordered(part), role)
        case _ if name in _SAME_VALUE and (asked := as_lookup(part)) and isinstance(asked[0], Key):
            if not isinstance(asked[0].name, str) or any(isinstance(arg, ast.Call) for arg in args):
                return False
            for argument, wanted in [
                *argument_at(call, None, asked[0].name, asked[1:]),
                *((a, part) for a in args),
            ]:
                walk.ask(argument, context, wanted, role)
            looked_up(walk, part, role)
        case _:
            return False
    return True


def decided(walk: Walk, anchors: Sequence[Anchor], role: Role) -> None:
    """Follow the conditions of a change, and of the calls that lead to it."""
    for node, context, use in anchors:
        walk.decided(node, context, use, role)
    _, context, use = anchors[0]
    if use is None and role != "callee" and context.calls is None:
        # A `try` around a caller is most often around the whole program, and so around the use too.
        for call in walk.callers(context):
            walk.decided(call.node, call.context, None, role, with_tries=False)


def _changes_its_object(call: Invocation, role: Role) -> bool:
    method = last_name(call.node)
    is_discarded = isinstance(call.context.scope.index.parents.get(call.node, (None,))[0], ast.Expr)
    if method in _TAKES_AND_CHANGES or (is_discarded and method in CHANGES_A_CONTAINER | CHANGES_A_FRAME):
        return True
    is_output = method.startswith(("write_", "sink_", "glimpse", "show", "mkdir"))
    return role != "object" and not is_output and (is_discarded or "fit" in method)


@lru_cache(maxsize=1 << 14)
def may_change(call: ast.Call, operand: ast.expr, scope: Scope) -> bool:
    """Whether a library's function of this name may change `operand`, in any role."""
    method = last_name(call)
    if not _is_receiver(call, operand):
        return method in _FILLS_AN_ARGUMENT or method in _WRITES_A_FILE or method == "add_argument"
    is_discarded = isinstance(scope.index.parents.get(call, (None,))[0], ast.Expr)
    return is_discarded or method in _TAKES_AND_CHANGES or "fit" in method or method == "add_argument"


def is_container_method(call: ast.Call, operand: ast.expr) -> bool:
    return _is_receiver(call, operand) and last_name(call) in CHANGES_A_CONTAINER


def _is_receiver(call: ast.AST, operand: ast.expr) -> bool:
    return isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute) and call.func.value is operand


def changed(walk: Walk, change: Changed) -> None:
    """A library was handed an object. A method whose result nobody takes is called for what it changes."""
    call, operand, part, role, anchors = change
    method, context = last_name(call.node), call.context
    if method == "add_argument":
        wanted = [step.name for step in part if isinstance(step, Key) and step.is_attribute][1:2]
        options(walk, [call.node], context, str(wanted[0]) if wanted else None, role)
        return
    others = [argument for argument in call.arguments if argument is not operand]
    if _is_receiver(call.node, operand):
        if not _changes_its_object(call, role):
            return
    elif method in _FILLS_AN_ARGUMENT or method in _WRITES_A_FILE:
        is_first = operand in call.args[:1]
        if role == "object" or is_first == (method in ("dump", "print", "write", "writerow", "writerows")):
            return
        others += expressions_in(call.node)[:1]
    else:
        return
    decided(walk, anchors, role)
    asked = as_lookup(part)
    is_of_an_item = method in _ADDS_AN_ITEM and bool(asked) and is_item(asked[0])
    if method == "setdefault" and others:
        walk.index(others.pop(0), context, role)
    for other in [] if asked == (COUNT,) and method in ("append", "insert") else others:
        walk.ask(
            other,
            context,
            asked[1:] if is_of_an_item else reordered(asked) if method == "extend" else WHOLE,
            role,
        )


def changed_by_polars(walk: Walk, method: str, change: Changed) -> None:
    """A frame knows how it was changed in place, but not on what condition. A buffer holds what left."""
    if _is_receiver(change.invocation.node, change.operand):
        if method in CHANGES_IN_POLARS:
            decided(walk, change.anchors, change.role)
    elif method.startswith(("write_", "sink_", "serialize")) and change.role != "object":
        for escape in walk.facts.escapes.get(change.invocation.node, ()):
            walk.found.escapes[escape, change.role] = None


def options(
    walk: Walk, declarations: Iterable[ast.AST], context: Context, wanted: str | None, role: Role
) -> None:
    """The default of an option of argparse or Click, unless the command line gives it."""
    given = {argument.partition("=")[0] for argument in sys.argv}
    for call in [call for call in declarations if isinstance(call, ast.Call)]:
        keywords = {keyword.arg: keyword.value for keyword in call.keywords}
        flags = [
            str(flag.value) for flag in (*call.args, keywords.get("dest")) if isinstance(flag, ast.Constant)
        ]
        is_wanted = wanted is None or wanted in [flag.lstrip("-").replace("-", "_") for flag in flags]
        if is_wanted and given.isdisjoint(flags):
            walk.ask_all([keywords["default"]] if "default" in keywords else [], context, role)
            if "envvar" in keywords and role in MAKES_THE_VALUE:
                walk.found.variables.add(_named(walk, Ref(keywords["envvar"], context)))


def read_back(walk: Walk, call: Invocation, role: Role) -> None:
    """A file that Python reads holds what the code has written to a file of that name."""
    if not _reads_a_file(call.node) or role in ("callee", "object") or walk.is_nested:
        return
    walk.found.is_written_out = False
    names = _file_names(walk, call.node, call.context)
    for scope in [scope for file in walk.facts.files for scope in file.scope.mentioning("(")]:
        context = call.context.around(scope) or walk.any_call_of(scope)
        for writer in [other for other in scope.index.calls if _writes_a_file(other)]:
            if not names & _file_names(walk, writer, context):
                continue
            if writer in walk.facts.calls:
                walk.found.reads.append((call.node, call.context.scope))
            else:
                walk.ask_all(expressions_in(writer), context, role)


def _reads_a_file(call: ast.AST) -> bool:
    match call:
        case ast.Call(ast.Attribute(module, "load")):
            return last_name(module) in _LOAD_FILES
    return last_name(call) in _READS_A_FILE


def _writes_a_file(call: ast.Call) -> bool:
    method = last_name(call)
    if method == "print":
        return any(keyword.arg == "file" for keyword in call.keywords)
    return method in _WRITES_A_FILE or method.startswith(("write_", "sink_"))


def _file_names(walk: Walk, call: ast.AST, context: Context) -> set[str]:
    strings = walk.strings_in(Ref(operand, context) for operand in expressions_in(call))
    names = {
        text.rpartition("/")[2] for text in strings if len(text) > 2 and not text.lower().startswith("utf")
    }
    return {name for name in names if "." in name} or names
