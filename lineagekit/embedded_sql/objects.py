"""What a trace knows of DuckDB's connections and relations. It keeps none of them alive."""

from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from lineagekit.embedded_sql.columns import with_unique_names
from lineagekit.embedded_sql.connections import Connection, Instance, Query, Scanned, Variables
from lineagekit.embedded_sql.diagnostics import from_python, unseen_table
from lineagekit.embedded_sql.hooks import Call
from lineagekit.embedded_sql.variables import is_scannable, variable_in
from lineagekit.frames.tracing.tracer import FRAMES, Tracer
from lineagekit.model.build.relation import Relation
from lineagekit.model.inputs import STAR


class Made(NamedTuple):
    """What is known of a relation."""

    lineage: Scanned
    connection: Connection
    table: str | None
    """The name that `table` was given, for `insert` and `update`."""


class Objects:
    def __init__(self, duckdb: ModuleType, tracer: Tracer, instance_of: Callable[[Any], object]) -> None:
        self._duckdb, self._tracer, self._instance_of = duckdb, tracer, instance_of
        self._instances: dict[object, Instance] = {}
        self._connections: WeakKeyDictionary[Any, Connection] = WeakKeyDictionary()
        self.relations: WeakKeyDictionary[Any, Made] = WeakKeyDictionary()

    def connection(self, call: Call) -> Connection:
        if call.is_on_relation and (made := self.relations.get(call.args[0])):
            return made.connection
        if call.is_on_relation:
            # Which connection a relation from before the trace has is not known, nor are its tables.
            return Connection(None, Instance(), self._duckdb.Error)
        real = call.connection(self._duckdb)
        if real not in self._connections:
            instance = self._instances.setdefault(self._instance_of(real), Instance())
            self._connections[real] = Connection(real, instance, self._duckdb.Error)
        return self._connections[real]

    def note(self, call: Call, result: Any, lineage: Scanned, table: str | None = None) -> None:
        self.relations[result] = Made(lineage, self.connection(call), table)

    def scanned(self, thing: Any) -> Scanned | None:
        """What DuckDB reads when it is given `thing` as a table; None if it cannot be one."""
        tracer = self._tracer
        if is_relation(thing):
            made = self.relations.get(thing)
            return made.lineage if made else unseen_table(tracer, [STAR])
        if not is_scannable(thing):
            return None
        known = tracer.relation(thing) if isinstance(thing, FRAMES) else tracer.python_values.copy_of(thing)
        return with_unique_names(known or from_python(tracer, [STAR]))

    def inputs(self, things: Mapping[str, Any]) -> dict[str, Scanned]:
        found = {name.lower(): self.scanned(thing) for name, thing in things.items()}
        return {name: lineage for name, lineage in found.items() if lineage}

    def variables(self, call: Call) -> Variables:
        in_all_frames = self.connection(call).scans_all_frames
        return lambda name: self.scanned(variable_in(call.caller, name, in_all_frames=in_all_frames))

    def lineage(self, call: Call, thing: Any) -> Relation:
        """Of the rows that `thing` gives now."""
        found = self.scanned(thing) or from_python(self._tracer, [STAR])
        return found.relation(self.variables(call)) if isinstance(found, Query) else found


def is_relation(thing: Any) -> bool:
    return type(thing).__name__ in ("DuckDBPyRelation", "GroupedRelation")
