"""The call to Polars that is under way, and the user's code that makes it."""

import ast
from collections.abc import Iterator
from contextlib import contextmanager

from lineagekit.frames.tracing.callsite import Script
from lineagekit.frames.tracing.dataflow.contexts import Ref
from lineagekit.frames.tracing.dataflow.sites import Slices, Stack
from lineagekit.frames.tracing.dataflow.syntax import arguments_of, expressions_in, last_name
from lineagekit.frames.tracing.hooks import Call
from lineagekit.frames.tracing.operands import Operand, operands_of
from lineagekit.model.wording import words

_NAMES_A_DATASET = words("file path query source table_name target workbook")
_NAMES_A_DATABASE = words("connection uri")


class CurrentCall:
    def __init__(self, script: Script, slices: Slices) -> None:
        self._script, self._slices = script, slices
        self._stack: Stack | None = None
        self.call: Call | None = None
        """None unless the observer has heard it."""

    @contextmanager
    def under_way(self, call: Call, stack: Stack) -> Iterator[None]:
        earlier = self.call, self._stack
        self.call, self._stack = call, stack
        try:
            yield
        finally:
            self.call, self._stack = earlier

    def sites(self) -> Stack:
        return self._stack or self._script.stack()

    def written(self) -> Ref | None:
        return self._slices.call_at(self.sites())

    def lacks_source(self) -> bool:
        """Whether the call or one of its callers does. A dataclass's constructor needs none."""
        sites = self.sites().sites
        return not (sites and all(site.written or site.code.co_name == "__init__" for site in sites))

    def is_in_plain_files(self, stack: Stack) -> bool:
        return all(self._script.codebase.is_plain(site.file.path) for site in stack.sites)

    def operands_of(self, call: Call) -> list[Operand]:
        written = self.written()
        return operands_of(call, written.node if written else None)

    def arguments(self) -> list[ast.expr]:
        """All but the database that the call is sent to."""
        written = self.written()
        if not (written and isinstance(node := written.node, ast.Call)):
            return expressions_in(written.node) if written else []
        if last_name(node).startswith(("read_database", "scan_database")):
            return [*node.args[:1], *(k.value for k in node.keywords if k.arg not in _NAMES_A_DATABASE)]
        return arguments_of(node)

    def naming_operands(self) -> list[Ref]:
        """Those that may say which dataset is read or written."""
        written = self.written()
        if not (written and isinstance(node := written.node, ast.Call)):
            return []
        named = [keyword.value for keyword in node.keywords if keyword.arg in _NAMES_A_DATASET]
        return [Ref(operand, written.context) for operand in (*node.args[:1], *named)]
