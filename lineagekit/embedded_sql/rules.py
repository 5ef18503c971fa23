"""What each call to DuckDB means. One that has no rule, or whose rule fails, gives `unknown`."""

import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from types import ModuleType
from typing import Any

import polars as pl

from lineagekit.embedded_sql.batch import Batch
from lineagekit.embedded_sql.columns import quoted, under_names, with_unique_names
from lineagekit.embedded_sql.diagnostics import from_python, not_followed, run_later, unseen_table
from lineagekit.embedded_sql.files import PATH_NAMES, read_by_function
from lineagekit.embedded_sql.hooks import Call, Sequel
from lineagekit.embedded_sql.objects import Objects, is_relation
from lineagekit.embedded_sql.paths import Mover, paths_in
from lineagekit.embedded_sql.relation_methods import OTHER, OWN, as_sql
from lineagekit.embedded_sql.results import FETCHES, deliver
from lineagekit.embedded_sql.statements import move_paths, statements_in
from lineagekit.embedded_sql.variables import is_scannable, parameter_value, rows_of_parameters
from lineagekit.frames.tracing.calls.escapes import with_values_put_in
from lineagekit.frames.tracing.hooks import calling_as
from lineagekit.frames.tracing.io import writes
from lineagekit.frames.tracing.io.paths import entry_named
from lineagekit.frames.tracing.tracer import RULE_FAILURES, Tracer, Write
from lineagekit.model.build.relation import Relation
from lineagekit.model.inputs import STAR
from lineagekit.model.names import Part, split_name
from lineagekit.model.wording import words

_QUERIES = words("execute executemany from_query query sql")
_READERS = words("from_csv_auto from_parquet read_csv read_json read_parquet")
_WRITERS = words("to_csv to_parquet write_csv write_parquet")
_SCANS = words("arrow df from_arrow from_df")
_PARAMETERS = ("parameters", "params")


class Rules:
    def __init__(
        self, duckdb: ModuleType, tracer: Tracer, mover: Mover, instance_of: Callable[[Any], object]
    ) -> None:
        self._duckdb, self._tracer, self._mover = duckdb, tracer, mover
        self._objects = Objects(duckdb, tracer, instance_of)
        self._last: dict[int, tuple[str, Relation | None]] = {}
        """The last text that each thread has run, and its result."""

    def before(self, call: Call) -> Sequel:
        returned, raised = self._sequel(call)
        return Sequel(partial(self._guarded, returned), partial(self._guarded, raised) if raised else None)

    def last_result(self, text: str) -> Relation | None:
        executed, result = self._last.get(threading.get_ident(), (None, None))
        return result if executed == text else None

    def _guarded(self, rule: Callable[..., None], *args: Any) -> None:
        """The script has to run on. What is left with no lineage is taken for unseen where it is used."""
        with self._tracer.lock, calling_as("placeholder"), suppress(*RULE_FAILURES):
            rule(*args)

    def _sequel(self, call: Call) -> Sequel:
        if call.name in _WRITERS:
            return self._write(call)
        if call.name == "query_df" or (call.name == "query" and call.is_on_relation):
            return self._query_over(call)
        if call.name in _QUERIES and not call.is_on_relation:
            return self._query(call)
        if call.name in _READERS:
            return self._read(call)
        return Sequel(partial(self._method if call.is_on_relation else self._function, call))

    def _batch(self, call: Call, text: str, inputs: Mapping[str, Any] | None = None) -> Batch:
        """For a call that does what the SQL in `text` would."""
        return Batch(
            self._tracer, self._objects, call, statements_in(text), self._objects.inputs(inputs or {})
        )

    # --- SQL ---

    def _query(self, call: Call) -> Sequel:
        given, parameters = call.argument(0, "query"), call.argument(1, *_PARAMETERS)
        text = getattr(given, "query", given)
        if not isinstance(text, str):
            return Sequel(lambda _: None)
        is_many = call.name == "executemany"
        batch = Batch(self._tracer, self._objects, call, statements_in(text, None if is_many else parameters))
        moved_text, moved_parameters = move_paths(text, parameters, batch.statements, self._mover)
        call.replace(given if moved_text == text else moved_text, 0, "query")
        call.replace(moved_parameters, 1, *_PARAMETERS)
        self._guarded(batch.look_ahead)

        def returned(result: Any) -> None:
            if is_many:
                parameter = rows_of_parameters(self._tracer, parameters)
            else:
                paths = {one.parameter for statement in batch.statements for one in statement.locations}
                parameter = parameter_value(self._tracer, parameters, paths)
            connection, is_pending = self._objects.connection(call), call.name.startswith("execute")
            if is_pending:
                connection.pending = None
            relation = batch.follow(result, parameter)
            self._last[threading.get_ident()] = text, relation
            if is_pending:
                connection.pending = relation

        return Sequel(returned, batch.fail)

    def _query_over(self, call: Call) -> Sequel:
        """`relation.query(name, sql)` and `duckdb.query_df(frame, name, sql)`."""
        if call.name == "query_df":
            scanned, first = call.argument(0, "df"), 1
        else:
            scanned, first = call.args[0], 0
        name, text = call.argument(first, "virtual_table_name"), call.argument(first + 1, "sql_query")
        if not isinstance(text, str):
            return Sequel(lambda _: None)
        batch = Batch(self._tracer, self._objects, call, statements_in(text))
        call.replace(move_paths(text, None, batch.statements, self._mover)[0], first + 1, "sql_query")
        self._guarded(batch.look_ahead)

        def returned(result: Any) -> None:
            batch.inputs = self._objects.inputs({name: scanned})
            batch.follow(result)

        return Sequel(returned)

    # --- Files ---

    def _read(self, call: Call) -> Sequel:
        given = call.argument(0, *PATH_NAMES)
        call.replace(self._mover.moved_argument(given, "read"), 0, *PATH_NAMES)

        def returned(result: Any) -> None:
            paths, connection = paths_in(given), self._objects.connection(call)
            if not paths:
                self._objects.note(call, result, from_python(self._tracer, result.columns))
            else:
                self._objects.note(
                    call, result, read_by_function(self._tracer, connection, call, paths, result)
                )

        return Sequel(returned)

    def _write(self, call: Call) -> Sequel:
        """`relation.write_csv(path)`, or `duckdb.write_csv(frame, path)`."""
        takes_frame = call.owner == "module"
        index = 1 if takes_frame else 0
        given = call.argument(index, "file_name", "filename")
        call.replace(self._mover.moved_argument(given, "write"), index, "file_name", "filename")

        def returned(_: Any) -> None:
            relation = self._objects.lineage(call, call.argument(0, "df") if takes_frame else call.args[0])
            for path in paths_in(given):
                entry = entry_named(self._tracer, path)
                writes.store(self._tracer, Write(entry, relation, call.name))

        return Sequel(returned)

    # --- The rest ---

    def _function(self, call: Call, result: Any) -> None:
        """A method of a connection, or the function that calls it on the default one."""
        name, connection = call.name, self._objects.connection(call)
        first: Any = next(iter(call.operands), None)
        if name in FETCHES and not is_relation(result):
            deliver(self._tracer, call, connection.pending or unseen_table(self._tracer, [STAR]), result)
        elif name in _SCANS:
            relation = self._objects.lineage(call, first)
            self._objects.note(call, result, under_names(relation, result.columns) or relation)
        elif name in ("table", "view"):
            table = ".".join(quoted(part.text) for part in split_name(first))
            self._batch(call, f"FROM {table}").follow(result)
            self._objects.note(call, result, self._objects.relations[result].lineage, table)
        elif name in ("register", "unregister"):
            self._register(call)
        elif name == "append":
            self._append(call)
        elif name in ("begin", "commit", "rollback"):
            getattr(connection, name)()
        elif name in ("appender", "query_appender"):
            self._batch(call, f"INSERT INTO {first} VALUES (?)" if name == "appender" else first).fill()
        elif is_relation(result):
            self._not_followed(call, result)

    def _register(self, call: Call) -> None:
        connection = self._objects.connection(call)
        key = connection.key_to_create((Part(call.argument(0, "view_name")),), is_temporary=True)
        connection.drop(key)
        if scanned := self._objects.scanned(call.argument(1, "python_object")):
            connection.put(key, scanned)

    def _append(self, call: Call) -> None:
        by_name = "BY NAME" if call.kwargs.get("by_name") else ""
        text = f"INSERT INTO {call.argument(0, 'table_name')} {by_name} SELECT * FROM {OWN}"
        self._batch(call, text, {OWN: call.argument(1, "df")}).follow(None)

    def _method(self, call: Call, result: Any) -> None:
        own, objects = call.args[0], self._objects
        if call.name in FETCHES:
            relation = objects.lineage(call, own)
            if isinstance(result, pl.LazyFrame) and objects.connection(call).tables():
                relation = run_later(self._tracer, relation)
            deliver(self._tracer, call, relation, result)
        elif call.name in ("execute", "materialize"):
            objects.note(call, result, objects.lineage(call, own))
        elif call.name in ("insert", "update"):
            if table := objects.relations[own].table:
                self._batch(call, f"INSERT INTO {table} VALUES (?)").fill()
        elif call.owner == "relation" and (text := as_sql(call)):
            other = next(filter(is_relation, call.operands), None)
            batch = self._batch(call, text, {OWN: own, OTHER: other})
            if call.name in ("create_view", "to_view"):
                batch.follow(None)
                objects.note(call, result, batch.inputs[OWN])
            else:
                batch.follow(result)
        elif is_relation(result) and result is not own:
            self._not_followed(call, result)

    def _not_followed(self, call: Call, result: Any) -> None:
        tracer, operands = self._tracer, _flattened(call.operands)
        given = [call.args[0], *operands] if call.is_on_relation else operands
        sources = [self._objects.lineage(call, one) for one in given if _is_table(one)]
        sources += self._read_by_subqueries(call, operands)
        if call.name == "values":
            sources.append(from_python(tracer, [STAR]))
        names = result.columns if isinstance(result, self._duckdb.DuckDBPyRelation) else [STAR]
        relation = with_values_put_in(tracer, not_followed(tracer, names, sources, call.name.strip("_")))
        self._objects.note(call, result, with_unique_names(relation))

    def _read_by_subqueries(self, call: Call, operands: list[Any]) -> list[Relation]:
        """An argument may hold a subquery, and so read any table."""
        texts = [str(one) for one in operands if isinstance(one, str | self._duckdb.Expression)]
        if call.name == "table_function":
            texts = [f"FROM {texts[0]}({texts[1:]!r})"]
        sources = []
        for text in texts:
            if "from" in text.lower():
                batch = self._batch(call, f"SELECT ({text})")
                sources += [batch.bind(statement).unknown([STAR]) for statement in batch.statements]
        return sources


def _flattened(operands: Iterable[Any]) -> list[Any]:
    flat: list[Any] = []
    for operand in operands:
        flat += operand if type(operand) in (list, tuple) else [operand]
    return flat


def _is_table(operand: object) -> bool:
    return is_relation(operand) or (is_scannable(operand) and type(operand) is not dict)
