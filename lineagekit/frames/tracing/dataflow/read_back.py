"""The walk through a file that the code writes with Python, and then reads again."""

import ast

from lineagekit.frames.tracing.dataflow.contexts import (
    Context,
    Invocation,
    Ref,
)
from lineagekit.frames.tracing.dataflow.findings import Role
from lineagekit.frames.tracing.dataflow.syntax import expressions_in, last_name
from lineagekit.frames.tracing.dataflow.walk import Walk
from lineagekit.model.wording import words

_LOAD_FILES = words("joblib np numpy torch")
"""Their `load` takes a path. That of `json` and its like takes a file, which `open` gives."""
_READS_A_FILE = words("loadtxt open read_bytes read_text")
WRITES_A_FILE = words("dump print save savetxt to_csv to_json to_pickle write writelines writerow writerows")


def follow(walk: Walk, call: Invocation, role: Role) -> None:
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
    return method in WRITES_A_FILE or method.startswith(("write_", "sink_"))


def _file_names(walk: Walk, call: ast.AST, context: Context) -> set[str]:
    strings = walk.strings_in(Ref(operand, context) for operand in expressions_in(call))
    names = {
        text.rpartition("/")[2] for text in strings if len(text) > 2 and not text.lower().startswith("utf")
    }
    return {name for name in names if "." in name} or names
