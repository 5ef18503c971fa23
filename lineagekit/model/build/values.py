"""What is known of one column, and of the rows, of an intermediate result.

Both readers compute with these values, so the rules for kinds, sides and structs are written once.

`logic` describes a computation for `diff`: operations, literals and source columns, never aliases
or formatting. Equal logic means equal results. It is hashed as soon as it grows long.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from lineagekit.model.build import fingerprints
from lineagekit.model.build.fingerprints import fingerprint as fingerprint
from lineagekit.model.build.work.steps import NO_INPUTS, NO_WORK, Use, Work, gathered
from lineagekit.model.diagnostics import Doubt
from lineagekit.model.inputs import Input, Kind, RowInput, RowKind, Side, kind_after
from lineagekit.model.types import DataType

_LONGEST_LOGIC = 4_000
_MOST_EXPRESSIONS = 8
_MOST_CACHED = 4_096
"""How many sets of inputs each function remembers. SQL reads one column over and over."""
NO_DOUBTS: frozenset[Doubt] = frozenset()

# A named tuple's own constructor and `_replace` are written in Python, and cost several times this.
_new = tuple.__new__
source_mark = lru_cache(maxsize=1 << 14)(fingerprints.source_mark)


def shortened(logic: str) -> str:
    return logic if len(logic) <= _LONGEST_LOGIC else fingerprint(logic)


def logic_of(operation: str, operands: Iterable[str]) -> str:
    logic = f"{operation}({','.join(operands)})"
    return logic if len(logic) <= _LONGEST_LOGIC else fingerprint(logic)


class Rows(NamedTuple):
    """What decides the rows of a result, and every dataset that it reads, even by `COUNT(*)` alone."""

    inputs: frozenset[RowInput] = frozenset()
    datasets: frozenset[str] = frozenset()
    doubts: frozenset[Doubt] = frozenset()
    logic: str = ""
    work: Work = NO_WORK
    """Its conditions, as people read them."""

    def including(self, other: "Rows") -> "Rows":
        """These rows, with all that `other` has but its logic."""
        if other is NO_ROWS or other is self:
            return self
        inputs, datasets = self.inputs | other.inputs, self.datasets | other.datasets
        work = self.work if other.work is NO_WORK else gathered([self.work, other.work])
        return _new(Rows, (inputs, datasets, self.doubts | other.doubts, self.logic, work))

    def decided_by(self, kind: RowKind, values: Sequence["Value"], operation: str = "") -> "Rows":
        """The rows after a filter, join, grouping or sort on `values`. `operation` holds its options."""
        rows, inputs, doubts, logic = self, [], NO_DOUBTS, [self.logic]
        for value in values:
            inputs.append(row_inputs_as(kind, value.inputs))
            logic.append(value.logic)
            if value.doubts:
                doubts |= value.doubts
            if value.rows is not NO_ROWS:
                rows = rows.including(value.rows)
        decided = logic_of(f"{kind} {operation}", logic)
        return _new(
            Rows, (rows.inputs.union(*inputs), rows.datasets, rows.doubts | doubts, decided, rows.work)
        )

    def after(self, operation: str) -> "Rows":
        """The rows after a step that reads no column, such as `LIMIT 10`."""
        return _new(
            Rows, (self.inputs, self.datasets, self.doubts, logic_of(operation, [self.logic]), self.work)
        )

    def explained_by(self, condition: Work) -> "Rows":
        return _new(Rows, (*self[:4], gathered([self.work, condition])))


NO_ROWS = Rows()


class Value(NamedTuple):
    """One column of an intermediate result."""

    inputs: frozenset[Input] = frozenset()
    logic: str = ""
    type: DataType | None = None
    type_guessed: bool = False
    expression: str | None = None
    """The text of the last step that computed it; None for a source column that was only passed on."""
    line: int | None = None
    doubts: frozenset[Doubt] = frozenset()
    rows: Rows = NO_ROWS
    """Row inputs that count only if this value is used, such as the `WHERE` of a scalar subquery."""
    fields: Mapping[str, "Value"] | None = None
    """The members of a struct that the query itself built. `inputs` holds theirs too."""
    work: Work = NO_WORK
    """Every step that computed it, as people read them."""

    def used_as(self, kind: Kind) -> "Value":
        """The same value, its inputs and its members' now playing the part `kind`."""
        if kind == "identity":
            return self
        fields = self.fields and {name: member.used_as(kind) for name, member in self.fields.items()}
        return self._replace(inputs=inputs_as(kind, self.inputs), fields=fields)

    def from_side(self, side: Side) -> "Value":
        """The same value, having passed through a join."""
        inputs, logic, type_, guessed, text, line, doubts, rows, fields, work = self
        inputs = _inputs_from(side, inputs)
        fields = fields and {name: member.from_side(side) for name, member in fields.items()}
        return _new(Value, (inputs, logic, type_, guessed, text, line, doubts, rows, fields, work))

    def placed(self, expression: str | None, line: int | None) -> "Value":
        """The same value, written as `expression` on `line`."""
        inputs, logic, type_, guessed, _, _, doubts, rows, fields, work = self
        return _new(Value, (inputs, logic, type_, guessed, expression, line, doubts, rows, fields, work))

    def computed_by(self, step: Work) -> "Value":
        """The same value, with `step` as the last in working it out."""
        inputs, logic, type_, guessed, _, _, doubts, rows, fields, _ = self
        fields = fields and {name: member._built_by(step) for name, member in fields.items()}
        return _new(Value, (inputs, logic, type_, guessed, step.text, step.line, doubts, rows, fields, step))

    def _built_by(self, step: Work) -> "Value":
        """A member has no text of its own. Unless it is a plain copy, that of its struct explains it."""
        if self.inputs and not self.work and all(edge.kind == "identity" for edge in self.inputs):
            return self
        fields = self.fields and {name: member._built_by(step) for name, member in self.fields.items()}
        return self._replace(work=step, fields=fields)

    def uses(self) -> tuple[Use, ...]:
        """What a step uses whose text stands for this value."""
        if self.work.uses and self.work.is_gathering:
            return self.work.uses
        return (("", self.inputs, self.work),) if self.inputs or self.work else ()

    def typed(self, type_: DataType | None, guessed: bool = False) -> "Value":
        inputs, logic, _, _, text, line, doubts, rows, fields, work = self
        return _new(Value, (inputs, logic, type_, guessed, text, line, doubts, rows, fields, work))

    def with_logic(self, logic: str) -> "Value":
        return _new(Value, (self.inputs, logic, *self[2:]))

    def doubted(self, doubt: Doubt) -> "Value":
        fields = self.fields and {name: member.doubted(doubt) for name, member in self.fields.items()}
        return self._replace(doubts=self.doubts | {doubt}, fields=fields)

    def member(self, name: str) -> "Value":
        """A struct's member: followed if the query built the struct, else the whole column transformed."""
        if self.fields and name in self.fields:
            return self.fields[name]
        type_ = self.type.members.get(name) if self.type else None
        whole = computed(f"member {name!r}", [("transformation", self)])
        return whole.typed(type_, self.type_guessed and type_ is not None)


@lru_cache(maxsize=1 << 12)
def source_rows(dataset: str) -> Rows:
    return _new(Rows, (NO_ROWS.inputs, frozenset([dataset]), NO_DOUBTS, source_mark(dataset), NO_WORK))


@lru_cache(maxsize=_MOST_CACHED)
def inputs_as(kind: Kind, inputs: frozenset[Input]) -> frozenset[Input]:
    """`inputs` once a step has used them as `kind`."""
    return frozenset(
        [_new(Input, (dataset, column, kind_after(own, kind), side)) for dataset, column, own, side in inputs]
    )


@lru_cache(maxsize=_MOST_CACHED)
def row_inputs_as(kind: RowKind, inputs: frozenset[Input]) -> frozenset[RowInput]:
    """`inputs` once they have decided a step's rows."""
    return frozenset([_new(RowInput, (edge.dataset, edge.column, kind)) for edge in inputs])


@lru_cache(maxsize=_MOST_CACHED)
def _inputs_from(side: Side, inputs: frozenset[Input]) -> frozenset[Input]:
    return frozenset([_new(Input, (edge.dataset, edge.column, edge.kind, side)) for edge in inputs])


def source_value(dataset: str, column: str, type_: DataType | None = None, guessed: bool = False) -> Value:
    inputs = frozenset([_new(Input, (dataset, column, "identity", None))])
    logic = source_mark(dataset, column)
    return _new(Value, (inputs, logic, type_, guessed, None, None, NO_DOUBTS, NO_ROWS, None, NO_WORK))


def computed(operation: str, operands: Sequence[tuple[Kind, Value]]) -> Value:
    """The result of `operation`, which names a function with its options, or a literal."""
    parts, logic, doubts, rows, work = [], [], NO_DOUBTS, NO_ROWS, NO_WORK
    for kind, value in operands:
        logic.append(value.logic)
        if value.inputs:
            parts.append(value.inputs if kind == "identity" else inputs_as(kind, value.inputs))
        if value.doubts:
            doubts |= value.doubts
        if value.rows is not NO_ROWS:
            rows = rows.including(value.rows)
        if work is NO_WORK and value.work is not NO_WORK:
            work = Work("value", None, tuple([("", each.inputs, each.work) for _, each in operands]))
    inputs = parts[0] if len(parts) == 1 else NO_INPUTS.union(*parts)
    made = logic_of(operation, logic)
    return _new(Value, (inputs, made, None, False, None, None, doubts, rows, None, work))


def struct_of(members: Mapping[str, Value]) -> Value:
    whole = computed(f"struct {list(members)!r}", [("transformation", value) for value in members.values()])
    return whole._replace(fields=members)


def one_of(operation: str, branches: Sequence[Value], beside: Sequence[tuple[Kind, Value]] = ()) -> Value:
    """A value taken from any of `branches`: a union, a merged key, a `CASE`.

    `beside` holds what chooses between them. Structs are still followed member by member.
    """
    inputs: set[Input] = set()
    doubts, rows = NO_DOUBTS, NO_ROWS
    type_, guessed, line = None, False, None
    texts: dict[str, None] = {}
    names: dict[str, None] = {}
    for branch in branches:
        inputs |= branch.inputs
        line = line or branch.line
        if branch.doubts:
            doubts |= branch.doubts
        if branch.rows is not NO_ROWS:
            rows = rows.including(branch.rows)
        if branch.type and branch.type.family != "null":
            type_ = type_ or branch.type
            guessed = guessed or branch.type_guessed or (branch.type is not type_ and branch.type != type_)
        if branch.expression and len(texts) < _MOST_EXPRESSIONS:
            texts.update(dict.fromkeys(branch.expression.splitlines()))
        if branch.fields:
            names.update(dict.fromkeys(branch.fields))
    logic = [branch.logic for branch in branches]
    if beside:
        choosing = computed("by", beside)
        inputs, doubts, rows = (
            inputs | choosing.inputs,
            doubts | choosing.doubts,
            rows.including(choosing.rows),
        )
        logic.append(choosing.logic)
    fields = {name: one_of(operation, [branch.member(name) for branch in branches], beside) for name in names}
    text = "\n".join(list(texts)[:_MOST_EXPRESSIONS]) or None
    parts = (
        frozenset(inputs),
        logic_of(operation, logic),
        type_,
        guessed,
        text,
        line,
        doubts,
        rows,
        fields or None,
        _choice_of(branches),
    )
    return _new(Value, parts)


def _choice_of(branches: Sequence[Value]) -> Work:
    if not any(branch.work for branch in branches):
        return NO_WORK
    return Work("choice", None, tuple([("", branch.inputs, branch.work) for branch in branches]))
