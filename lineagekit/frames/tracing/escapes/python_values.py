"""Python's own values: what the operands of the call under way may be made from."""

import ast
import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from os import PathLike
from typing import Any

from lineagekit.frames.plan.render import spell
from lineagekit.frames.tracing import diagnostics
from lineagekit.frames.tracing.callsite import Script, is_a_check_calling
from lineagekit.frames.tracing.dataflow.ambient import DATA
from lineagekit.frames.tracing.dataflow.findings import EscapeKind, Findings, Role
from lineagekit.frames.tracing.dataflow.parts import EACH, WHOLE, Key, Part
from lineagekit.frames.tracing.dataflow.sites import Heard, Slices, Stack
from lineagekit.frames.tracing.decisions import Decision
from lineagekit.frames.tracing.escapes.copies import Copies
from lineagekit.frames.tracing.escapes.current_call import CurrentCall
from lineagekit.frames.tracing.escapes.escaped_data import EscapedData
from lineagekit.frames.tracing.escapes.names import DatasetNames
from lineagekit.frames.tracing.hooks import Call
from lineagekit.frames.tracing.operands import (
    Operand,
    is_method,
    leaves,
    mapped,
    spelt_name,
)
from lineagekit.frames.tracing.redaction.constants import Redaction, redaction_of
from lineagekit.frames.tracing.redaction.machine import Machine
from lineagekit.model.build.relation import Relation
from lineagekit.model.build.values import Rows, Value, fingerprint
from lineagekit.model.diagnostics import Diagnostic


class PythonValues:
    def __init__(self, script: Script) -> None:
        self._script = script
        self._slices, self._copies = Slices(script.codebase), Copies()
        self._escaped = EscapedData(script, self._slices)
        self._has_lent_columns = False
        self._are_files_plain = True
        # The environment is read only when first needed, by when the script may have added to it.
        self._machine = cache(partial(Machine, script.root))
        self.current = CurrentCall(script, self._slices)
        self.names = DatasetNames(self.current, self._slices, self._escaped, self._machine)

    # What the run has done

    @property
    def has_escapes(self) -> bool:
        """Whether anything has left Polars, if only a number of rows."""
        return bool(self._escaped)

    @property
    def may_read_the_clock(self) -> bool:
        return not self._are_files_plain

    def note_call(self, call: Call, *, builds_expression: bool = False, computes: bool = False) -> Stack:
        """The user's code is calling Polars. What the call gives knows its own lineage."""
        stack = self._script.stack()
        self._slices.note_call(Heard(stack, spelt_name(call), builds_expression, computes))
        self._are_files_plain = self._are_files_plain and self.current.is_in_plain_files(stack)
        return stack

    def note_escape(self, value: Value, scalars: Iterable[Any] = (), kind: EscapeKind = "values") -> None:
        """The call that is under way gives Python something made from `value`, with `scalars` in it."""
        kind = "verdict" if is_a_check_calling() else kind
        made = self._slices.note_escape(self.current.sites(), kind)
        self._escaped.note(made, value)
        given = [scalar for scalar in scalars if scalar is not None]
        self._has_lent_columns |= kind == "values" and not given
        self._copies.note_scalars(given, made)

    def note_copy(self, copy: Any, relation: Relation) -> None:
        """`copy` holds `relation`: a list until it is changed, anything else for as long as it lives."""
        self._copies.note(copy, relation)

    def copy_of(self, data: Any) -> Relation | None:
        """What `data` is an unchanged copy of."""
        return self._copies.relation_of(data)

    def exposed(self) -> Rows:
        """The datasets whose values have left Polars."""
        return self._escaped.exposed()

    # Where no walk is needed

    def is_plainly_written(self, value: Any) -> bool:
        """Whether the files alone show that `value` is made of constants."""
        return self._are_files_plain and not self._escaped and not self._is_of_the_machine(value)

    def is_self_contained(self, call: Call, stack: Stack) -> bool:
        return self._slices.is_self_contained(stack, is_method=is_method(call))

    def _is_of_the_machine(self, value: Any) -> bool:
        return any(isinstance(item, str) and self._machine().may_be_in(item) for item in leaves(value))

    # Where the operands of the call under way come from

    def origins_of(self, operand: Operand, role: Role, value: Any = None) -> Findings:
        """They are empty where there is nothing to hide or to doubt."""
        written = (
            None if self.current.lacks_source() or self._is_of_the_machine(value) else self.current.written()
        )
        if written and self._slices.leads_nowhere(operand.nodes, written.context, role):
            return Findings()
        return self._origins(operand.nodes, role)

    def _origins(self, nodes: Sequence[ast.AST], role: Role, part: Part = WHOLE) -> Findings:
        """Code with no source may have handed on any data that has left."""
        written = self.current.written()
        found = self._slices.of(tuple(nodes), written.context, role, part) if written else Findings()
        if any(escape.kind == "verdict" for escape, _ in found.escapes) and is_a_check_calling():
            found = replace(found, escapes={key: None for key in found.escapes if key[0].kind != "verdict"})
        is_constant = bool(written) and all(isinstance(node, ast.Constant) for node in nodes)
        if role == "value" and not is_constant and self.current.lacks_source():
            return replace(found, escapes=self._escaped.every(role).escapes, is_written_out=False)
        return found

    def _origins_of_value(self, value: Any) -> Findings:
        """Of the operand that is or holds `value`; if none does, of them all."""
        call = self.current.call
        operands = (
            [(operand.nodes, operand.values(call)) for operand in self.current.operands_of(call)]
            if call
            else []
        )
        if same := [nodes for nodes, values in operands if any(given is value for given in values)]:
            return self._origins(sum(same, ()), "value")
        for nodes, values in operands:
            table = values[0] if len(values) == 1 and isinstance(values[0], dict) else {}
            if len(keys := [key for key, given in table.items() if given is value]) == 1:
                return self._origins(nodes, "value", (Key(keys[0]),))
        return self._origins(self.current.arguments(), "value")

    def redaction(self, value: Any, found: Findings | None = None) -> Redaction | None:
        """What stands for an operand in an output, unless the code writes it out."""
        found = found or self._origins_of_value(value)
        if data := self._data_in(value, found):
            is_array = bool(getattr(value, "ndim", 0))
            is_collection = is_array or isinstance(value, list | tuple | set | frozenset | dict)
            return Redaction(
                DATA, (self._escaped.collection if is_collection else self._escaped.scalar)(data)
            )
        if label := found.ambient:
            return redaction_of(label, fingerprint(repr(found.tokens)))
        if not self._is_of_the_machine(value):
            return None
        shown = mapped(
            value, lambda item: self._machine().without(item, found) if type(item) is str else item
        )
        return redaction_of(spell(shown), repr(shown)) if shown != value else None

    def _data_in(self, value: Any, found: Findings) -> Findings | None:
        """The very object that left Polars is data, by whatever way it came."""
        if not self.current.written() and self._is_a_constant_of_the_code(value):
            return None
        if found.has_data:
            return found
        escapes = filter(None, map(self._copies.escape_of, leaves(value) if self._escaped else ()))
        same = Findings(dict.fromkeys((escape, "value") for escape in escapes))
        return same if same.has_data else None

    def _is_a_constant_of_the_code(self, value: Any) -> bool:
        constants = [constant for site in self.current.sites().sites[:1] for constant in site.code.co_consts]
        return isinstance(value, str) and any(value is constant for constant in constants)

    def chosen_by_chance(self) -> Value:
        """For the name of a column that the clock or chance has given the call under way."""
        return self._escaped.scalar(Findings(chances={"branch": None}))

    def keys_of(self, operand: Operand) -> Redaction | None:
        """For the names in a `**mapping`, if data makes them."""
        written = self.current.written()
        keywords = written.node.keywords if written and isinstance(written.node, ast.Call) else []
        mappings = [given.value for given in keywords if not given.arg and given.value in operand.nodes]
        found = self._origins(mappings, "value", (EACH,)) if mappings else Findings()
        return Redaction(DATA, self._escaped.scalar(found)) if found.has_data else None

    def text_redaction(self) -> tuple[Redaction, set[str]] | None:
        """For the text and the parameters of a query, with the strings that the code spells out for them."""
        found = self._origins(self.current.arguments(), "value")
        texts = (
            [item for item in leaves(self.current.call.operands) if isinstance(item, str)]
            if self.current.call
            else []
        )
        redaction = self.redaction(texts[0] if texts else None, found)
        return (redaction, found.strings) if redaction else None

    def operands(self) -> Value | None:
        """The data that the arguments of the call under way may have been made from."""
        found = self._origins(self.current.arguments(), "value")
        return self._escaped.scalar(found) if found.has_data else None

    def unknown(self) -> Value:
        """A list or an array that the call under way is handed."""
        return self._escaped.collection(self._origins(self.current.arguments(), "value"))

    def may_be_data(self, values: Any) -> bool:
        """Once whole columns have left, as for pandas or a buffer, any library may bring them back."""
        if isinstance(values, Iterator):
            return True
        found = self._origins_of_value(values)
        is_from_a_library = not (found.is_written_out or found.ambient)
        is_read_back = bool(found.reads and self._escaped.last_location)
        is_suspect = is_read_back or (self._has_lent_columns and is_from_a_library)
        return is_suspect or bool(found.escapes or found.branches or found.is_cut_short)

    def making_of(self, values: Any, *, is_untraced: bool = False) -> str | None:
        """The logic that makes the values of a table, unless the code writes them out."""
        if is_untraced:
            operands = self.current.operands_of(self.current.call) if self.current.call else []
            found = self._origins([node for operand in operands for node in operand.nodes], "untraced")
        else:
            found = self._origins_of_value(values)
        is_written_out = found.is_written_out and not (found.ambient or found.has_data)
        return None if is_written_out else repr(found.tokens)

    # What has decided that it is made

    def decision(self, operand: Operand, gates: tuple[Role, ...] = ("gate",)) -> Decision | None:
        """How data has picked the frames or the expressions of `operand`."""
        return self._escaped.decision(self.origins_of(operand, "object"), gates)

    def controlled(self, relation: Relation, function: Callable[..., Any] | None = None) -> Relation:
        """`relation` with the conditions on data under which it is written, or `function` returned it."""
        decision = self._decision_of_write() if function is None else self._decision_of_result(function)
        return decision.applied_to(relation) if decision else relation

    def _decision_of_write(self) -> Decision | None:
        stack = self.current.sites()
        if not stack.sites or (not self._escaped and self.current.is_in_plain_files(stack)):
            return None
        if self.current.lacks_source():
            return self._escaped.decision(self._escaped.every("choice"), ())
        # A buffer holds data too, but that does not decide where the write goes.
        is_to_a_path = self.current.call and any(
            isinstance(given, str | PathLike) for given in self.current.call.operands[1:2]
        )
        found = self._slices.of_write(stack, self.current.naming_operands() if is_to_a_path else [])
        return self._escaped.decision(found, ("gate", "choice"))

    def _decision_of_result(self, function: Callable[..., Any]) -> Decision | None:
        code = getattr(inspect.unwrap(function), "__code__", None)
        if not self._escaped and (not code or self._script.codebase.is_plain(code.co_filename)):
            return None
        found = (code and self._slices.of_results(code)) or self._escaped.every("choice")
        return self._escaped.decision(found, ("gate",))

    def writes_not_reached(self) -> list[Diagnostic]:
        """A warning for each write that a branch on data, the clock or chance has passed over so far."""
        writes = self._slices.writes_not_reached() if self._escaped or not self._are_files_plain else ()
        return [diagnostics.write_not_reached(self._script.location_of(*write)) for write in writes]
