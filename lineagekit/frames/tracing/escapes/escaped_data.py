"""The data that has left Polars, and the lineage of a Python value that a walk has led back to it."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from lineagekit.frames.rules.frame import doubted_rows
from lineagekit.frames.tracing import diagnostics
from lineagekit.frames.tracing.callsite import Script
from lineagekit.frames.tracing.dataflow.findings import Escape, Findings, Role
from lineagekit.frames.tracing.dataflow.sites import Slices
from lineagekit.frames.tracing.decisions import Decision, logic_by_code
from lineagekit.model.build.values import NO_ROWS, Rows, Value, computed
from lineagekit.model.diagnostics import Doubt, Location
from lineagekit.model.inputs import Kind

_KINDS: dict[Role, Kind] = {"value": "transformation", "untraced": "transformation"}
"""In any other role, data only chooses."""


class _Escaped(NamedTuple):
    value: Value
    location: Location


class EscapedData:
    def __init__(self, script: Script, slices: Slices) -> None:
        self._script, self._slices = script, slices
        self._escapes: dict[Escape, _Escaped] = {}
        self._datasets: set[str] = set()
        self.last_location: Location | None = None
        """Where values last left, as against a number of rows or the keys of groups."""

    def __bool__(self) -> bool:
        return bool(self._escapes)

    def note(self, escape: Escape, value: Value) -> None:
        location = self._script.location()
        if escape in self._escapes and (earlier := self._escapes[escape].value) != value:
            value = computed("", [("identity", earlier), ("identity", value)]).with_logic(earlier.logic)
        self._escapes[escape] = _Escaped(value, location)
        if escape.kind == "values":
            self.last_location = location
            self._datasets.update(value.rows.datasets)

    def every(self, role: Role) -> Findings:
        return Findings(dict.fromkeys((escape, role) for escape in self._escapes), is_written_out=False)

    def exposed(self) -> Rows:
        return Rows(datasets=frozenset(self._datasets)) if self._datasets else NO_ROWS

    def scalar(self, found: Findings) -> Value:
        """No plan shows what Python did to the data, so the code stands in for that logic."""
        parts = [
            (_KINDS.get(role, "conditional"), self._escapes[escape].value) for escape, role in found.escapes
        ]
        value = computed("scalar", parts)
        code = f"{self._script.logic} {self._slices.logic_beside(self._script.path)}"
        found_doubts = value.doubts.union(self._doubts(found))
        return value._replace(logic=logic_by_code(code, value.inputs), doubts=found_doubts)

    def collection(self, found: Findings) -> Value:
        """Any dataset whose values have left Polars may be upstream of a list or an array."""
        behind = [self._escapes[escape] for escape, _ in found.escapes]
        likely = computed("from Python", [("transformation", escape.value) for escape in behind])
        logic, rows = logic_by_code(self._script.logic, likely.inputs), likely.rows.including(self.exposed())
        doubt = diagnostics.from_python(
            behind[-1].location if behind else self.last_location, self._script.location()
        )
        doubt = diagnostics.too_far(self._script.location()) if found.is_cut_short else doubt
        return likely._replace(logic=logic, rows=rows).doubted(doubt)

    def decision(self, found: Findings, gates: tuple[Role, ...]) -> Decision | None:
        """An escape in one of the roles `gates` has decided only whether there is a result."""
        if not (found.has_data or found.chances):
            return None
        rows = NO_ROWS
        if any(role in gates for role in found.chances):
            rows = doubted_rows(rows, diagnostics.by_chance(self._script.location()))
        for escape in [escape for escape, role in found.escapes if role in gates]:
            value, location = self._escapes[escape]
            rows = rows.decided_by("filter", [value])
            if escape.kind != "count":
                rows = doubted_rows(rows, diagnostics.gate(location, self._script.location()))
        choosing = {(escape, role): None for escape, role in found.escapes if role not in gates}
        others = Findings(choosing, found.branches, found.reads, is_cut_short=found.is_cut_short)
        others.chances = {role: None for role in found.chances if role not in gates}
        return Decision(None if others.is_empty else self.scalar(others), rows, others.has_data)

    def _doubts(self, found: Findings) -> Iterator[Doubt]:
        at = self._script.location()
        locations = {role: self._escapes[escape].location for escape, role in reversed(found.escapes)}
        if "branch" in locations:
            yield diagnostics.branch(locations["branch"])
        elif locations:
            yield diagnostics.scalar(locations.get("value") or locations.popitem()[1], at)
        for statement, scope in found.branches:
            location = self._script.location_of(statement, scope)
            yield (
                diagnostics.branch(location)
                if isinstance(statement, ast.If)
                else diagnostics.caught(location)
            )
        yield from (diagnostics.read_unseen(self._script.location_of(*read), at) for read in found.reads)
        if found.chances:
            yield diagnostics.by_chance(at)
        if found.is_cut_short:
            yield diagnostics.too_far(at)
