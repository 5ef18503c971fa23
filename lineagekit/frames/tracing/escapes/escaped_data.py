"""The data that has left Polars, and the lineage of a Python value that a walk has led back to it."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from lineagekit.frames.rules.frame import doubted_rows
from lineagekit.frames.tracing import diagnostics
from lineagekit.frames.tracing.callsite import Script
from lineagekit.frames.tracing.dataflow.findings import Exit, Findings, Role
from lineagekit.frames.tracing.dataflow.sites import Slices
from lineagekit.frames.tracing.decisions import Decision, logic_by_code
from lineagekit.model.build.values import NO_ROWS, Rows, Value, computed
from lineagekit.model.diagnostics import Doubt, Location
from lineagekit.model.inputs import Kind

_KINDS: dict[Role, Kind] = {"value": "transformation", "untraced": "transformation"}
"""In any other role, data only chooses."""


class _Departure(NamedTuple):
    value: Value
    place: Location


class Departures:
    def __init__(self, script: Script, slices: Slices) -> None:
        self._script, self._slices = script, slices
        self._left: dict[Exit, _Departure] = {}
        self._datasets: set[str] = set()
        self.last_place: Location | None = None
        """Where values last left, as against a number of rows or the keys of groups."""

    def __bool__(self) -> bool:
        return bool(self._left)

    def note(self, left: Exit, value: Value) -> None:
        place = self._script.place()
        if left in self._left and (earlier := self._left[left].value) != value:
            value = computed("", [("identity", earlier), ("identity", value)]).with_logic(earlier.logic)
        self._left[left] = _Departure(value, place)
        if left.left == "values":
            self.last_place = place
            self._datasets.update(value.rows.datasets)

    def every(self, role: Role) -> Findings:
        return Findings(dict.fromkeys((left, role) for left in self._left), is_written_out=False)

    def exposed(self) -> Rows:
        return Rows(datasets=frozenset(self._datasets)) if self._datasets else NO_ROWS

    def scalar(self, found: Findings) -> Value:
        """No plan shows what Python did to the data, so the code stands in for that logic."""
        parts = [(_KINDS.get(role, "conditional"), self._left[left].value) for left, role in found.exits]
        value = computed("scalar", parts)
        code = f"{self._script.logic} {self._slices.logic_beside(self._script.path)}"
        found_doubts = value.doubts.union(self._doubts(found))
        return value._replace(logic=logic_by_code(code, value.inputs), doubts=found_doubts)

    def collection(self, found: Findings) -> Value:
        """Any dataset whose values have left Polars may be upstream of a list or an array."""
        behind = [self._left[left] for left, _ in found.exits]
        likely = computed("from Python", [("transformation", left.value) for left in behind])
        logic, rows = logic_by_code(self._script.logic, likely.inputs), likely.rows.including(self.exposed())
        doubt = diagnostics.from_python(behind[-1].place if behind else self.last_place, self._script.place())
        doubt = diagnostics.too_far(self._script.place()) if found.is_cut_short else doubt
        return likely._replace(logic=logic, rows=rows).doubted(doubt)

    def decision(self, found: Findings, gates: tuple[Role, ...]) -> Decision | None:
        """An exit in one of the roles `gates` has decided only whether there is a result."""
        if not (found.has_data or found.chances):
            return None
        rows = NO_ROWS
        if any(role in gates for role in found.chances):
            rows = doubted_rows(rows, diagnostics.by_chance(self._script.place()))
        for left in [left for left, role in found.exits if role in gates]:
            value, place = self._left[left]
            rows = rows.decided_by("filter", [value])
            if left.left != "count":
                rows = doubted_rows(rows, diagnostics.gate(place, self._script.place()))
        choosing = {(left, role): None for left, role in found.exits if role not in gates}
        others = Findings(choosing, found.branches, found.reads, is_cut_short=found.is_cut_short)
        others.chances = {role: None for role in found.chances if role not in gates}
        return Decision(None if others.is_empty else self.scalar(others), rows, others.has_data)

    def _doubts(self, found: Findings) -> Iterator[Doubt]:
        at = self._script.place()
        places = {role: self._left[left].place for left, role in reversed(found.exits)}
        if "branch" in places:
            yield diagnostics.branch(places["branch"])
        elif places:
            yield diagnostics.scalar(places.get("value") or places.popitem()[1], at)
        for statement, scope in found.branches:
            place = self._script.place_of(statement, scope)
            yield diagnostics.branch(place) if isinstance(statement, ast.If) else diagnostics.caught(place)
        yield from (diagnostics.read_unseen(self._script.place_of(*read), at) for read in found.reads)
        if found.chances:
            yield diagnostics.by_chance(at)
        if found.is_cut_short:
            yield diagnostics.too_far(at)
