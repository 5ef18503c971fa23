"""The arguments that a script cannot run without, from its use of argparse, click or typer."""

import ast
from collections.abc import Iterable, Iterator

from lineagekit.project.formats.python.discovery.outlines import Outline, dotted

_OPTIONAL_COUNTS = ("?", "*", -1)
_Function = ast.FunctionDef | ast.AsyncFunctionDef


def required_arguments(reached: Iterable[tuple[Outline, ast.AST]]) -> tuple[str, ...]:
    """Such as `("--day DAY", "PATH")`. `reached` is the code that running the script may carry out."""
    nodes = {node: outline for outline, code in reached for node in ast.walk(code)}
    commands = [node for node in nodes if isinstance(node, _Function) and _is_decorated(node, "command")]
    if len(commands) > 1 or any(_has_subcommands(node) for node in nodes):
        return ("COMMAND",)
    found: list[str] = []
    for node in sorted(nodes, key=lambda node: (nodes[node].path, getattr(node, "lineno", 0))):
        found += _asked_for_by(node, nodes[node])
    return tuple(dict.fromkeys(found))


def _is_decorated(function: _Function, name: str) -> bool:
    decorators = (found.func if isinstance(found, ast.Call) else found for found in function.decorator_list)
    return any(dotted(decorator)[-1:] == (name,) for decorator in decorators)


def _has_subcommands(node: ast.AST) -> bool:
    if isinstance(node, _Function):
        return _is_decorated(node, "group")
    return isinstance(node, ast.Call) and dotted(node.func)[-1:] == ("add_subparsers",)


def _asked_for_by(node: ast.AST, outline: Outline) -> Iterator[str]:
    match node:
        case ast.Call(called, arguments):
            name = outline.resolved(dotted(called))
            if name[-1:] == ("add_argument",) or name in (("click", "argument"), ("click", "option")):
                yield from _declared(node, is_option=name[-1] == "option")
            elif name[-1:] == ("add_mutually_exclusive_group",) and _keywords(node).get("required") is True:
                yield "OPTION"
            elif name == ("typer", "run") and arguments:
                for function in outline.definitions.get(".".join(dotted(arguments[0])), ()):
                    yield from _typer_parameters(function)
        case ast.FunctionDef() if _is_decorated(node, "command") and ("typer",) in outline.modules:
            yield from _typer_parameters(node)


def _keywords(call: ast.Call) -> dict[str | None, object]:
    """Each keyword's constant, or its node where it is no constant."""
    return {
        keyword.arg: keyword.value.value if isinstance(keyword.value, ast.Constant) else keyword.value
        for keyword in call.keywords
    }


def _texts(call: ast.Call) -> list[str]:
    return [arg.value for arg in call.args if isinstance(arg, ast.Constant) and isinstance(arg.value, str)]


def _declared(call: ast.Call, *, is_option: bool) -> Iterator[str]:
    names, keywords = _texts(call), _keywords(call)
    flags = [name for name in names if name.startswith("-")]
    has_default = "default" in keywords
    if flags:
        # A required option of click's is content with its default, and one of argparse's is not.
        is_met = is_option and has_default
        if keywords.get("required") is True and not is_met:
            yield _option(max(flags, key=len))
        return
    count = keywords.get("nargs", 1)
    may_be_left_out = count in _OPTIONAL_COUNTS or isinstance(count, ast.AST)
    if names and keywords.get("required", not has_default) and not may_be_left_out:
        yield names[0].upper()


def _option(flag: str) -> str:
    return f"{flag} {flag.lstrip('-').replace('-', '_').upper()}"


def _typer_parameters(function: ast.AST) -> Iterator[str]:
    if not isinstance(function, _Function):
        return
    signature = function.args
    no_defaults = [None] * (len(signature.args) - len(signature.defaults))
    defaults = [*no_defaults, *signature.defaults, *signature.kw_defaults]
    for parameter, default in zip([*signature.args, *signature.kwonlyargs], defaults, strict=True):
        is_context = parameter.annotation and dotted(parameter.annotation)[-1:] == ("Context",)
        if not is_context and _leaves_it_required(default):
            yield _typer_usage(parameter, default)


def _typer_usage(parameter: ast.arg, default: ast.expr | None) -> str:
    for part in filter(None, (parameter.annotation, default)):
        for node in ast.walk(part):
            if isinstance(node, ast.Call) and _is_call_of(node, "Option"):
                flags = [text for text in _texts(node) if text.startswith("--")]
                return _option(flags[0] if flags else f"--{parameter.arg.replace('_', '-')}")
    return parameter.arg.upper()


def _is_call_of(node: ast.AST, *names: str) -> bool:
    return isinstance(node, ast.Call) and not set(dotted(node.func)[-1:]).isdisjoint(names)


def _leaves_it_required(default: ast.expr | None) -> bool:
    """Typer takes no default, `...`, `typer.Option()` and `typer.Option(...)` to mean that."""
    if isinstance(default, ast.Call) and _is_call_of(default, "Argument", "Option"):
        given = [word.value for word in default.keywords if word.arg in ("default", "default_factory")]
        default = next(iter([*default.args, *given]), None)
    return default is None or (isinstance(default, ast.Constant) and default.value is ...)
