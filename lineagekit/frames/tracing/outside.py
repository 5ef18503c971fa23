"""Values while they are outside Polars: where data left, and what the operands of a call may be made from."""

import ast
import inspect
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import date, time, timedelta
from decimal import Decimal
from functools import cached_property
from numbers import Number
from os import PathLike
from typing import Any, NamedTuple

from lineagekit.frames.frame import doubted_rows
from lineagekit.frames.functions import words
from lineagekit.frames.rendering import spell
from lineagekit.frames.tracing import doubts
from lineagekit.frames.tracing.copies import Copies
from lineagekit.frames.tracing.dataflow.ambient import DATA
from lineagekit.frames.tracing.dataflow.contexts import Ref
from lineagekit.frames.tracing.dataflow.findings import Exit, Findings, Left, Role
from lineagekit.frames.tracing.dataflow.parts import EACH, WHOLE, Key, Part
from lineagekit.frames.tracing.dataflow.scopes import Scope
from lineagekit.frames.tracing.dataflow.sites import Heard, Slices, Stack
from lineagekit.frames.tracing.dataflow.syntax import arguments_of, expressions_in, last_name, start
from lineagekit.frames.tracing.dataflow.texts import with_labels
from lineagekit.frames.tracing.decisions import Decision, logic_by_code
from lineagekit.frames.tracing.hooks import Call
from lineagekit.frames.tracing.machine import Machine
from lineagekit.frames.tracing.operands import Operand, leaves, mapped, operands_of, spelt_name
from lineagekit.frames.tracing.places import Place, Script
from lineagekit.frames.tracing.veils import Veil, veil_of
from lineagekit.model.diagnostics import Diagnostic, Doubt
from lineagekit.model.inputs import Kind
from lineagekit.model.relation import Relation
from lineagekit.model.values import NO_ROWS, Rows, Value, computed, fingerprint

SCALARS = (str, bytes, int, float, Number, Decimal, date, time, timedelta, type(None))

_NAMES_A_DATASET = words("file path query source table_name target workbook")
_NAMES_A_DATABASE = words("connection uri")


class _Left(NamedTuple):
    value: Value
    place: Place


class Outside:
    def __init__(self, script: Script) -> None:
        self._script = script
        self._slices, self._copies = Slices(script.codebase), Copies()
        self._left: dict[Exit, _Left] = {}
        self._last_exit: Place | None = None
        self._has_lent_columns = False
        self._datasets: set[str] = set()
        self.call: Call | None = None
        self._stack: Stack | None = None
        self._are_files_plain = True

    @property
    def has_data(self) -> bool:
        return self._last_exit is not None

    @property
    def has_exits(self) -> bool:
        """Also a number of rows, or the keys of groups."""
        return bool(self._left)

    @property
    def _is_quiet(self) -> bool:
        return self._are_files_plain and not self._left

    @cached_property
    def _machine(self) -> Machine:
        return Machine(self._script.root)

    def note_call(self, call: Call, *, builds_expression: bool = False, computes: bool = False) -> Stack:
        """The user's code is calling Polars. What the call gives knows its own lineage."""
        stack = self._script.stack()
        self._slices.note_call(Heard(stack, spelt_name(call), builds_expression, computes))
        if self._are_files_plain:
            self._are_files_plain = all(
                self._script.codebase.is_plain(site.file.path) for site in stack.sites
            )
        return stack

    @contextmanager
    def under_way(self, call: Call, stack: Stack) -> Iterator[None]:
        earlier = self.call, self._stack
        self.call, self._stack = call, stack
        try:
            yield
        finally:
            self.call, self._stack = earlier

    def is_plainly_written(self, value: Any) -> bool:
        """Whether it is plain, with no walk through the code, that `value` is made of constants."""
        return self._is_quiet and not any(map(self._is_of_the_machine, leaves(value)))

    def _is_of_the_machine(self, value: Any) -> bool:
        return isinstance(value, str) and self._machine.without(value) != value

    def note_exit(self, value: Value, scalars: Iterable[Any] = (), left: Left = "values") -> None:
        """The call that is under way gives Python something made from `value`, with `scalars` in it."""
        place, made = self._script.place(), self._slices.note_exit(self._sites(), left)
        earlier = self._left[made].value if made in self._left else value
        self._left[made] = _Left(value if earlier == value else _both(earlier, value), place)
        scalars = list(scalars)
        if left == "values":
            self._has_lent_columns |= not scalars
            self._last_exit = place
            self._datasets.update(value.rows.datasets)
        self._copies.note_scalars(scalars, made)

    def note_copy(self, copy: Any, relation: Relation) -> None:
        """`copy` holds `relation`: a list until it is changed, anything else for as long as it lives."""
        self._copies.note(copy, relation)

    def copy_of(self, data: Any) -> Relation | None:
        """What `data` is an unchanged copy of."""
        return self._copies.relation_of(data)

    def _sites(self) -> Stack:
        return self._stack or self._script.stack()

    def _written(self) -> Ref | None:
        return self._slices.call_at(self._sites())

    def operands_of(self, call: Call) -> list[Operand]:
        written = self._written()
        return operands_of(call, written.node if written else None)

    def found_for(self, nodes: Iterable[ast.AST], role: Role, part: Part = WHOLE) -> Findings:
        """Where `nodes` of the call under way may come from. With no source, that is any data that has left."""
        written, sites = self._written(), self._sites().sites
        if written and all(site.written or site.code.co_name == "__init__" for site in sites):
            return self._slices.of(tuple(nodes), written.context, role, part)
        if role != "value" or (written and all(isinstance(node, ast.Constant) for node in nodes)):
            return Findings()
        return self._anything(role)

    def _anything(self, role: Role) -> Findings:
        return Findings(dict.fromkeys((left, role) for left in self._left), is_written_out=False)

    def _found_for_value(self, value: Any) -> Findings:
        """Of the operand that is or holds `value`; if none does, of them all."""
        if call := self.call:
            operands = [(operand.nodes, operand.values(call)) for operand in self.operands_of(call)]
            if same := [nodes for nodes, values in operands if any(given is value for given in values)]:
                return self.found_for(sum(same, ()), "value")
            for nodes, values in operands:
                table = values[0] if len(values) == 1 and isinstance(values[0], dict) else {}
                if len(keys := [key for key, given in table.items() if given is value]) == 1:
                    return self.found_for(nodes, "value", (Key(keys[0]),))
        return self.found_for(self._arguments(), "value")

    def _arguments(self) -> list[ast.expr]:
        """Those of the call under way, but for the database that it is sent to."""
        written = self._written()
        if not (written and isinstance(node := written.node, ast.Call)):
            return expressions_in(written.node) if written else []
        if last_name(node).startswith(("read_database", "scan_database")):
            return [*node.args[:1], *(k.value for k in node.keywords if k.arg not in _NAMES_A_DATABASE)]
        return arguments_of(node)

    def veil(self, value: Any, found: Findings | None = None) -> Veil | None:
        """What stands for an operand in an output, unless the code writes it out."""
        found = found or self._found_for_value(value)
        if data := self._data_in(value, found):
            is_collection = isinstance(value, list | tuple | set | frozenset | dict) or getattr(
                value, "ndim", 0
            )
            return Veil(DATA, self._unknown(data) if is_collection else self._made_of(data))
        if label := found.ambient:
            return veil_of(label, fingerprint(repr(found.tokens)))
        if any(map(self._is_of_the_machine, leaves(value))):
            shown = mapped(
                value, lambda item: self._machine.without(item, found.strings) if type(item) is str else item
            )
            return veil_of(spell(shown), repr(shown)) if shown != value else None
        return None

    def _data_in(self, value: Any, found: Findings) -> Findings | None:
        if not self._written() and self._is_a_constant_of_the_code(value):
            return None
        if found.has_data:
            return found
        exits = [left for item in leaves(value) if (left := self._copies.exit_of(item))] if self._left else []
        return Findings(dict.fromkeys((left, "value") for left in exits)) if exits else None

    def _is_a_constant_of_the_code(self, value: Any) -> bool:
        constants = [constant for site in self._sites().sites[:1] for constant in site.code.co_consts]
        return isinstance(value, str) and any(value is constant for constant in constants)

    def keys_of(self, operand: Operand) -> Veil | None:
        """For the names in a `**mapping`, if data makes them."""
        written = self._written()
        keywords = written.node.keywords if written and isinstance(written.node, ast.Call) else []
        mappings = [
            keyword.value for keyword in keywords if not keyword.arg and keyword.value in operand.nodes
        ]
        found = self.found_for(mappings, "value", (EACH,)) if mappings else None
        return Veil(DATA, self._made_of(found)) if found and found.has_data else None

    def text_veil(self) -> tuple[Veil, set[str]] | None:
        """For the text and the parameters of a query, with the strings that the code spells out for them."""
        found = self.found_for(self._arguments(), "value")
        texts = [item for item in leaves(self.call.operands) if isinstance(item, str)] if self.call else []
        veil = self.veil(texts[0] if texts else None, found)
        return (veil, found.strings) if veil else None

    def operands(self) -> Value | None:
        """The data that the arguments of the call under way may have been made from."""
        found = self.found_for(self._arguments(), "value")
        return self._made_of(found) if found.has_data else None

    def may_be_data(self, values: Any) -> bool:
        """Once whole columns have left, as for pandas or in a buffer, they may come back by way of any library."""
        if isinstance(values, Iterator):
            return True
        found = self._found_for_value(values)
        is_from_a_library = not (found.is_written_out or found.ambient)
        is_suspect = (self._has_lent_columns and is_from_a_library) or (self.has_data and bool(found.reads))
        return is_suspect or bool(found.exits or found.branches)

    def making_of(self, values: Any, *, is_untraced: bool = False) -> str | None:
        """The logic that makes `values`, unless the code writes them out."""
        if is_untraced:
            nodes = (
                [node for operand in self.operands_of(self.call) for node in operand.nodes]
                if self.call
                else []
            )
            found = self.found_for(nodes, "untraced")
        else:
            found = self._found_for_value(values)
        is_written_out = found.is_written_out and not (found.ambient or found.has_data)
        return None if is_written_out else repr(found.tokens)

    def unknown(self) -> Value:
        """Values from Python. Any dataset whose data has left Polars may be upstream of them."""
        return self._unknown(self.found_for(self._arguments(), "value"))

    def _unknown(self, found: Findings) -> Value:
        behind = [self._left[left] for left, _ in found.exits]
        place = behind[-1].place if behind else self._last_exit
        likely = computed("from Python", [("transformation", left.value) for left in behind])
        likely = likely._replace(rows=likely.rows.including(self.exposed()))
        return likely.with_logic(f"{likely.logic} {self._script.logic}").doubted(
            doubts.from_python(place, self._script.place())
        )

    def exposed(self) -> Rows:
        return Rows(datasets=frozenset(self._datasets)) if self._datasets else NO_ROWS

    def _made_of(self, found: Findings) -> Value:
        kinds: dict[Role, Kind] = {"value": "transformation", "untraced": "transformation"}
        value = computed(
            "scalar", [(kinds.get(role, "conditional"), self._left[left].value) for left, role in found.exits]
        )
        # No plan shows what Python did to the value, and how often a loop has run must not show.
        code = f"{self._script.logic} {self._slices.logic_beside(self._script.path)}"
        value = value.with_logic(logic_by_code(code, value.inputs))
        return value._replace(doubts=value.doubts | set(self._doubts(found)))

    def _doubts(self, found: Findings) -> Iterator[Doubt]:
        branches = [self._left[left].place for left, role in found.exits if role == "branch"]
        at = self._script.place()
        if branches:
            yield doubts.branch(branches[-1], at)
        elif found.exits:
            yield doubts.scalar(self._left[next(iter(found.exits))[0]].place, at)
        for statement, scope in found.branches:
            place = self._place_of(statement, scope)
            yield doubts.branch(place, at) if isinstance(statement, ast.If) else doubts.caught(place)
        yield from (doubts.read_unseen(self._place_of(*read), at) for read in found.reads)

    def _place_of(self, node: ast.AST, scope: Scope) -> Place:
        return Place(self._script.name_of(scope.file.path), start(node)[0])

    def decision(self, found: Findings, gates: tuple[Role, ...] = ("gate",)) -> Decision | None:
        """An exit in one of the roles `gates` has decided only whether there is a result."""
        if not found.has_data:
            return None
        rows = NO_ROWS
        for left in [left for left, role in found.exits if role in gates]:
            value, place = self._left[left]
            rows = rows.decided_by("filter", [value])
            rows = (
                rows if left.left == "count" else doubted_rows(rows, doubts.gate(place, self._script.place()))
            )
        others = Findings(
            {key: None for key in found.exits if key[1] not in gates}, found.branches, found.reads
        )
        return Decision(self._made_of(others) if others.has_data else None, rows)

    def controlled(self, relation: Relation, function: Callable[..., Any] | None = None) -> Relation:
        """`relation` with the conditions on data under which it is being written, or `function` returned it."""
        decision = self.decision_of_write() if function is None else self._decision_of_result(function)
        return decision.applied_to(relation) if decision else relation

    def decision_of_write(self) -> Decision | None:
        if self._is_quiet:
            return None
        sites = self._sites()
        if not (
            self._written() and all(site.written or site.code.co_name == "__init__" for site in sites.sites)
        ):
            return self.decision(self._anything("choice"))
        return self.decision(
            self._slices.of_write(sites, self._naming_operands() if self._is_to_a_path() else []),
            ("gate", "choice"),
        )

    def writes_not_reached(self) -> list[Diagnostic]:
        """A warning for each write that a branch on data has passed over so far."""
        writes = self._slices.writes_not_reached() if self._left else ()
        return [doubts.write_not_reached(self._place_of(*write)) for write in writes]

    def _is_to_a_path(self) -> bool:
        """A buffer holds data too, but that does not decide where the write goes."""
        return bool(self.call and any(isinstance(given, str | PathLike) for given in self.call.operands[1:2]))

    def _decision_of_result(self, function: Callable[..., Any]) -> Decision | None:
        code = getattr(inspect.unwrap(function), "__code__", None)
        if self._is_quiet and (not code or self._script.codebase.is_plain(code.co_filename)):
            return None
        return self.decision((code and self._slices.of_results(code)) or self._anything("choice"))

    def _naming_operands(self) -> list[Ref]:
        written = self._written()
        if not (written and isinstance(node := written.node, ast.Call)):
            return []
        named = [keyword.value for keyword in node.keywords if keyword.arg in _NAMES_A_DATASET]
        return [Ref(operand, written.context) for operand in (*node.args[:1], *named)]

    def hidden(self, text: str) -> str:
        """A path or a table's name that the call under way is handed, with a label for each part that varies."""
        if not self._left and all(
            self._script.codebase.is_plain(site.file.path) for site in self._sites().sites
        ):
            return text
        return with_labels(text, self._naming_operands(), self._slices.walk)


def _both(earlier: Value, later: Value) -> Value:
    both = computed("", [("identity", earlier), ("identity", later)])
    return both.with_logic(earlier.logic)
