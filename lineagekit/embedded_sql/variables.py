"""What Python hands to DuckDB with a query: the objects that it may scan, and its parameters."""

import ast
import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from types import FrameType
from typing import Any

from lineagekit.frames.tracing.dataflow.scopes import SourceFile
from lineagekit.frames.tracing.tracer import Tracer
from lineagekit.model.build.values import Value, computed

_SCANNED_PACKAGES = ("numpy", "pandas", "polars", "pyarrow")
_BETWEEN_PIECES = re.compile(r"\{\w*\}|%[sdf]|\n")


def variable_in(caller: FrameType, name: str, *, in_all_frames: bool) -> Any:
    """As DuckDB's replacement scan finds it; None if there is none."""
    frame: FrameType | None = caller
    while frame:
        for names in (frame.f_locals, frame.f_globals):
            if name in names:
                return names[name]
        frame = frame.f_back if in_all_frames else None
    return None


def is_scannable(thing: Any) -> bool:
    """Told from the class alone, so that none of the object's own code runs."""
    kind = type(thing)
    packages = {str(base.__module__).partition(".")[0] for base in kind.__mro__}
    is_stream = hasattr(kind, "__arrow_c_stream__")
    return kind is dict or is_stream or (not packages.isdisjoint(_SCANNED_PACKAGES) and not callable(thing))


def parameter_value(tracer: Tracer, parameters: Any, paths: Collection[Any]) -> Value:
    """Stands for each of a statement's parameters but its `paths`, since the reader does not count `?`."""
    if parameters is None:
        return Value(logic="parameter")
    listed = parameters if isinstance(parameters, Mapping | list | tuple) else [parameters]
    items = listed.items() if isinstance(listed, Mapping) else enumerate(listed)
    values = [tracer.value(value) for key, value in items if key not in paths]
    return computed("parameter", [("identity", value) for value in values])


def rows_of_parameters(tracer: Tracer, rows: Any) -> Value:
    """The rows of `executemany` are data, unless the script writes them out."""
    if tracer.python_values.making_of(rows) is None:
        return Value(logic=f"literal {tracer.script.logic}")
    return tracer.python_values.unknown()


def strings_written_out(tracer: Tracer) -> list[str]:
    """The strings, and the pieces of templates, in the files whose calls are under way."""
    files = dict.fromkeys(site.file for site in tracer.script.stack().sites)
    return [piece for file in files for piece in _strings_in(file)]


@lru_cache(maxsize=32)
def _strings_in(file: SourceFile) -> list[str]:
    constants = (node.value for node in ast.walk(file.tree) if isinstance(node, ast.Constant))
    texts = (value for value in constants if isinstance(value, str))
    # The lines are taken apart, since `textwrap.dedent` may have moved them.
    return list({piece.strip() for text in texts for piece in _BETWEEN_PIECES.split(text)} - {""})
