"""What a trace knows of each frame and Series.

It is kept on the object itself, so it keeps no frame alive and cannot pass to another at the same address.
"""

import re
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, NamedTuple

import polars as pl

from lineagekit.frames.diagnostics import unnamed_frame
from lineagekit.frames.markers import KNOWN, mark_known
from lineagekit.frames.plan.load import plan_of, with_text
from lineagekit.frames.plan.native.objects import plan_object, table_of
from lineagekit.frames.plan.nodes import PlanNode, sources_of
from lineagekit.frames.reader import FrameLineage, read_frame
from lineagekit.frames.rules.frame import any_of, doubted_rows
from lineagekit.frames.tracing import diagnostics
from lineagekit.frames.tracing.call_lines import place_steps
from lineagekit.frames.tracing.callsite import Script
from lineagekit.frames.tracing.escapes.python_values import PythonValues
from lineagekit.frames.tracing.files.trail import FileTrail
from lineagekit.frames.tracing.operands import SCALARS, flattened
from lineagekit.frames.tracing.redaction.constants import Redactions
from lineagekit.frames.tracing.redaction.literals import Literals
from lineagekit.frames.tracing.redaction.secrets import SecretValues
from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.build.catalog import CatalogEntry, Field
from lineagekit.model.build.relation import Relation, combined_rows, source_relation
from lineagekit.model.build.values import Value, fingerprint
from lineagekit.model.build.work.steps import Work
from lineagekit.model.diagnostics import Diagnostic, Doubt
from lineagekit.model.types import DataType
from lineagekit.types.polars import from_polars_type

Data = pl.DataFrame | pl.Series
FRAMES = (pl.DataFrame, pl.LazyFrame, pl.Series)

RULE_FAILURES = (Exception, pl.exceptions.PanicException)
"""A placeholder may refuse anything that the real frame took, and the script has to run on."""

QueryReader = Callable[[str, str | None, GraphBuilder, str | None, int | None], Relation]
"""Gives the result of a query, from its text and the name of its kind of database, if that is known."""

_MOST_HASHED_ROWS = 100_000
_UNNAMED = re.compile(r"frame_[0-9a-f]{6}(_\d+)?")
_NOTE = "_lineagekit_note_"
_numbers = count()


class Write(NamedTuple):
    entry: CatalogEntry | None
    """None for a temporary file."""
    relation: Relation
    method: str
    path: str | None = None


@dataclass(slots=True)
class Note:
    """With neither a relation nor a placeholder, the object was made by a call that the trace missed."""

    relation: Relation | None = None
    placeholder: Any = None
    empty: pl.DataFrame | None = None
    """The columns that `relation` describes, with no rows."""
    plan: object = None
    """The real plan that `placeholder` mirrors. `add_source` puts another in its place."""
    writes: Sequence[Write] = ()
    """What a lazy sink will write once it is collected."""
    lines: Mapping[str, int] = field(default_factory=dict)
    """The line on which each column of a lazy query was last computed."""


class Tracer:
    def __init__(self, builder: GraphBuilder, script: Script, read_query: QueryReader) -> None:
        self.builder, self.script, self.read_query = builder, script, read_query
        self.literals, self.python_values, self.redactions = (
            Literals(script),
            PythonValues(script),
            Redactions(),
        )
        self.secrets = SecretValues(script)
        self.intakes: dict[str, str] = {}
        """For a source, a hash of how its values come in: those of an inline table, the options of a scan."""
        self.databases: dict[str, str] = {}
        """For a table, the address of the database in which it was first used."""
        self.lock = threading.RLock()
        self.trail = FileTrail()
        self.name_for_frame: Callable[[str, list[str]], str] = _name_in_a_trace
        self.attribute = f"{_NOTE}{next(_numbers)}"
        self._known: dict[str, Relation] = {}
        self._unnamed: dict[str, Diagnostic] = {}

    def note(self, thing: Any) -> Note | None:
        note: Note | None = vars(thing).get(self.attribute)
        return note

    def is_known_elsewhere(self, thing: Any) -> bool:
        """Whether another tracer saw it being made, and this one did not."""
        return self.attribute not in vars(thing) and any(name.startswith(_NOTE) for name in vars(thing))

    def put(self, thing: Any, **known: Any) -> None:
        vars(thing)[self.attribute] = Note(**known)

    @contextmanager
    def with_lineage_changed(self, frame: Any, change: Callable[[Relation], Relation]) -> Iterator[None]:
        """Meanwhile `frame` has what `change` makes of its lineage. If it is changed in place, that lasts."""
        relation, own = self.relation(frame), self.note(frame)
        if own and own.relation:
            self.put(frame, relation=change(relation), empty=own.empty)
        elif own and own.writes:
            writes = [write._replace(relation=change(write.relation)) for write in own.writes]
            vars(frame)[self.attribute] = replace(own, writes=writes)
        else:
            self.assign(frame, change(relation))
        changed = self.note(frame)
        try:
            yield
        finally:
            if self.note(frame) is changed:
                vars(frame)[self.attribute] = own

    def hide_members(self, values: Iterable[Any]) -> None:
        for dtype in [value for value in values if isinstance(value, pl.DataType)]:
            self.redactions.hide_members(from_polars_type(dtype))

    def placeholder(self, thing: Any) -> Any:
        """The lazy counterpart of a frame, a Series or a grouping."""
        note = self.note(thing)
        if note and note.placeholder is not None and note.plan is plan_object(thing):
            return note.placeholder
        relation, note = self.relation(thing), self.note(thing)
        if isinstance(thing, pl.LazyFrame):
            return self.frame_of(relation, _empty(thing))
        assert note and note.empty is not None
        note.placeholder = self.frame_of(relation, note.empty)
        return note.placeholder

    def frame_of(self, relation: Relation, empty: pl.DataFrame) -> pl.LazyFrame:
        return mark_known(empty.lazy(), self._key(relation)) if empty.width else pl.LazyFrame()

    def _key(self, relation: Relation) -> str:
        key = str(len(self._known))
        self._known[key] = relation
        return key

    def placeholders(self, value: Any) -> Any:
        """An argument, with each frame in it replaced by its placeholder."""
        if isinstance(value, pl.DataFrame | pl.LazyFrame):
            return self.placeholder(value)
        if isinstance(value, list | tuple) and value and isinstance(value[0], pl.DataFrame | pl.LazyFrame):
            return [self.placeholders(item) for item in value]
        return value

    def relation(self, thing: Any) -> Relation:
        note = self.note(thing)
        if isinstance(thing, pl.LazyFrame):
            if note and note.plan is plan_object(thing):
                return _on_lines(self.read(note.placeholder), note.lines)
            # One from before the trace, or that `add_source` has named since, is read as `from_polars` would.
            return self.read(thing) if note else self._from_before(thing)
        if not (note and note.relation):
            if note:
                self.assign(thing, self.unseen(names_of(thing)))
            else:
                self.assign(thing, self.unnamed(thing, self.python_values.making_of(thing, is_untraced=True)))
            return self.relation(thing)
        return note.relation

    def _from_before(self, frame: pl.LazyFrame) -> Relation:
        """Its inline tables were made out of sight, so all of them share one hash."""
        relation = self.read(frame, is_from_before=True)
        if unnamed := [name for name in relation.rows.datasets if _UNNAMED.fullmatch(name)]:
            sources = [source for source in sources_of(plan_of(*with_text(frame))[0]) if not source.marker]
            tables = [table_of(source.data) for source in sources if source.data is not None]
            logic = self.python_values.making_of(frame, is_untraced=True) or " ".join(
                map(_spelt_rows, tables)
            )
            self.intakes.update(dict.fromkeys(unnamed, fingerprint(logic)))
        return relation

    def lineage(self, placeholder: pl.LazyFrame, *, is_from_before: bool = False) -> FrameLineage:
        def revise(plan: PlanNode) -> None:
            (self._resolve if is_from_before else self._revise)(plan)
            place_steps(plan, placeholder)

        found = read_frame(
            placeholder,
            self.builder,
            file=self.script.file,
            line=self.script.line(),
            known=self._known,
            hidden_logic=lambda: self.script.logic,
            revise=revise,
        )
        sinks = tuple((path, self.secrets.hidden_in(relation)) for path, relation in found.sinks)
        return found._replace(relation=self.secrets.hidden_in(found.relation), sinks=sinks)

    def read(self, placeholder: pl.LazyFrame, *, is_from_before: bool = False) -> Relation:
        found = self.lineage(placeholder, is_from_before=is_from_before).relation
        columns = [
            (name, value._replace(doubts=self._located(value.doubts)) if value.doubts else value)
            for name, value in found.columns
        ]
        columns = [(name, self._typed(value, value.type)) for name, value in columns]
        return Relation(columns, found.rows._replace(doubts=self._located(found.rows.doubts)))

    def _typed(self, value: Value, type_: DataType | None) -> Value:
        shown = self.redactions.shown(type_)
        return value if value.type == shown else value._replace(type=shown)

    def _resolve(self, plan: PlanNode) -> None:
        self.literals.resolve(plan)
        self.redactions.lift(plan)

    def _revise(self, plan: PlanNode) -> None:
        """Every frame that the trace knows has a marker, so one that has none must not pass for a source."""
        self._resolve(plan)
        for source in sources_of(plan):
            if source.schema and not source.marker and not source.files:
                source.marker = KNOWN, self._key(self.unseen(source.schema))

    def unseen(self, names: Iterable[str]) -> Relation:
        relation = self.opaque(names, [], diagnostics.unseen(self.script.location()))
        return relation._replace(rows=relation.rows.including(self.python_values.exposed()))

    def _located(self, found: frozenset[Doubt]) -> frozenset[Doubt]:
        if all(doubt.diagnostic.file for doubt in found) or (at := self.script.location()).line is None:
            return found
        return frozenset(
            doubt
            if doubt.diagnostic.file
            else doubt._replace(diagnostic=replace(doubt.diagnostic, **at._asdict()))
            for doubt in found
        )

    def follow(self, result: Any, placeholder: Any, lines: Mapping[str, int] | None = None) -> None:
        """`result` is what `placeholder` computes."""
        if isinstance(result, pl.DataFrame):
            self.settle(result, self.read(placeholder))
        else:
            self.put(result, placeholder=placeholder, plan=plan_object(result), lines=lines or {})

    def settle(self, result: pl.DataFrame, planned: Relation) -> None:
        """`result` is what a plan gave. Polars has been seen to give a column more than it planned."""
        if [name for name, _ in planned.columns] == result.columns:
            self.put(result, relation=planned, empty=result.clear())
        else:
            self.assign(
                result, Relation([*self.unseen(result.columns).columns, *planned.columns], planned.rows)
            )

    def assign(self, result: Any, relation: Relation) -> None:
        """`relation` has the columns of `result`, by name. For a Series, any name will do."""
        empty, values = _empty(result), dict(relation.columns)
        if isinstance(result, pl.Series):
            values = {result.name: values.get(result.name) or relation.columns[0][1]}
        columns = [
            (name, self._typed(values[name], from_polars_type(dtype))) for name, dtype in empty.schema.items()
        ]
        if isinstance(result, pl.LazyFrame):
            self.follow(result, self.frame_of(Relation(columns, relation.rows), empty))
        else:
            self.put(result, relation=Relation(columns, relation.rows), empty=empty)

    def value(self, data: Any) -> Value:
        """The lineage of one column's worth of data, in whatever form. It carries its own row inputs."""
        if (
            relation := self.relation(data)
            if isinstance(data, pl.Series)
            else self.python_values.copy_of(data)
        ):
            value = relation.columns[0][1]
            # That a column's values are in doubt says nothing of the rows of the frame that it is put in.
            rows = relation.rows._replace(doubts=relation.rows.doubts - value.doubts)
            return value._replace(rows=rows.including(value.rows))
        is_written = self.python_values.is_plainly_written(data)
        if not isinstance(data, SCALARS) and (
            hasattr(data, "shape") or (not is_written and self.python_values.may_be_data(data))
        ):
            return self.python_values.unknown()
        if not is_written and (redaction := self.python_values.redaction(data)):
            return redaction.value
        return Value(logic=repr(data) if isinstance(data, SCALARS) else f"literal {self.script.logic}")

    def described(self, value: Value, text: str) -> Value:
        return value.computed_by(Work("value", text, value.uses(), None, self.script.line()))

    def opaque(self, names: Iterable[str], sources: Sequence[Relation], doubt: Doubt) -> Relation:
        """A result in which any column of `sources` may feed any column, and decide the rows."""
        values = [value for source in sources for _, value in source.columns]
        operation = f"opaque {self.script.logic}"
        rows = combined_rows(operation, [source.rows for source in sources]).decided_by("filter", values)
        value = any_of(values, doubt, operation)
        return Relation([(name, value) for name in names], doubted_rows(rows, doubt))

    def unnamed(self, thing: Any, making: str | None) -> Relation:
        """A frame that comes from no dataset is a source of its own.

        `making` is the logic that makes its values; None where the code writes them out.
        """
        schema = _empty(thing).schema
        if not schema:
            return Relation([])
        stem = self.name_for_frame(self.script.file, list(schema))
        name = stem if stem not in self._unnamed else f"{stem}_{len(self._unnamed) + 1}"
        entry = self.builder.catalog.frame(name)
        self.builder.catalog.set_fields(
            entry,
            [
                Field(column, self.redactions.shown(from_polars_type(dtype)))
                for column, dtype in schema.items()
            ],
        )
        self.intakes[entry.name] = fingerprint(making or _spelt_rows(thing))
        found = unnamed_frame(name, *self.script.location())
        self._unnamed[name] = replace(found, message=found.message.replace("`.lineage", "`.lazy().lineage"))
        return source_relation(entry)

    @property
    def has_unnamed_frames(self) -> bool:
        return bool(self._unnamed)

    def report_unnamed(self, relation: Relation) -> None:
        """An unnamed frame matters only once it reaches a stored dataset."""
        for name in relation.rows.datasets.union(*(value.rows.datasets for _, value in relation.columns)):
            if name in self._unnamed:
                self.builder.report(self._unnamed[name])


def _name_in_a_trace(file: str, columns: list[str]) -> str:
    return f"frame_{fingerprint(ascii((file, columns)))[:6]}"


def frames_in(values: Iterable[Any]) -> list[Any]:
    return [part for part in flattened(values) if isinstance(part, FRAMES)]


def names_of(thing: Any) -> list[str]:
    return [thing.name] if isinstance(thing, pl.Series) else thing.collect_schema().names()


def _on_lines(relation: Relation, lines: Mapping[str, int]) -> Relation:
    columns = [
        (name, value._replace(line=lines[name]) if value.expression and name in lines else value)
        for name, value in relation.columns
    ]
    return Relation(columns, relation.rows)


def _spelt_rows(thing: Any) -> str:
    frame = thing.to_frame() if isinstance(thing, pl.Series) else thing
    return ascii(frame.lazy().head(_MOST_HASHED_ROWS).collect().rows())


def _empty(thing: Any) -> pl.DataFrame:
    if isinstance(thing, pl.LazyFrame):
        return pl.DataFrame(schema=thing.collect_schema())
    return thing.clear().to_frame() if isinstance(thing, pl.Series) else thing.clear()
