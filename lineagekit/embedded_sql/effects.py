"""What a statement that DuckDB has run does to its connection, to files, and to the graph."""

from lineagekit.embedded_sql.binder import BoundQuery, BoundStatement
from lineagekit.embedded_sql.columns import under_names
from lineagekit.embedded_sql.connections import Connection, Key
from lineagekit.embedded_sql.diagnostics import with_any_key
from lineagekit.embedded_sql.session import Change
from lineagekit.embedded_sql.statements import DUCKDB, Statement, listing, table_names
from lineagekit.frames.tracing.calls.escapes import with_values_put_in
from lineagekit.frames.tracing.io import writes
from lineagekit.frames.tracing.tracer import Write
from lineagekit.model.build.catalog import CatalogEntry, Field
from lineagekit.model.build.relation import Relation, combined_rows, source_relation
from lineagekit.model.build.values import NO_ROWS, Value, one_of
from lineagekit.model.inputs import STAR
from lineagekit.sql.parse.headers import created_at
from lineagekit.sql.parse.table_names import name_at

_DEFAULT = Value(logic="default")
"""A column that nothing has been put in."""

_TRANSACTIONS = {
    "BEGIN": Connection.begin,
    "START": Connection.begin,
    "COMMIT": Connection.commit,
    "END": Connection.commit,
    "ROLLBACK": Connection.rollback,
    "ABORT": Connection.rollback,
}


def follow_command(connection: Connection, statement: Statement) -> bool:
    """Take in a statement that reads no rows and gives none, and say whether it was one."""
    span, head = statement.span, statement.head
    if index := statement.attached_at:
        connection.attach(statement, index)
    elif head == "DETACH":
        connection.detach(_last_word(statement))
    elif head in _TRANSACTIONS:
        _TRANSACTIONS[head](connection)
    elif head == "DROP":
        _drop(connection, statement)
    elif _removes_every_row(statement):
        return _empty(connection, statement)
    elif head == "PREPARE":
        prepared = Statement(span.part(span.find(["AS"]) + 1), None, statement.moved, statement.hidden)
        connection.prepared[span.word(1)] = prepared
    elif (macro := _macro_defined(statement)) is not None:
        connection.instance.macros[macro] = statement
    elif head in ("SET", "RESET") and "python_scan_all_frames" in map(str.lower, statement.words):
        connection.scans_all_frames = head == "SET" and _last_word(statement) not in ("false", "0")
    else:
        return _creates_nothing(connection, statement)
    return True


def _last_word(statement: Statement) -> str:
    return statement.span.tokens[-1].text.lower()


def _removes_every_row(statement: Statement) -> bool:
    if statement.head != "DELETE":
        return statement.head == "TRUNCATE"
    _, name_end = name_at(statement.span, 2, DUCKDB)
    return name_end == statement.span.size


def _macro_defined(statement: Statement) -> str | None:
    span = statement.span
    kind = span.find(["MACRO", "FUNCTION"])
    if statement.head != "CREATE" or kind >= span.find(["(", "AS"]):
        return None
    return span.tokens[span.find(["("], kind) - 1].text.lower()


def _drop(connection: Connection, statement: Statement) -> None:
    span = statement.span
    if span.word(1) == "SCHEMA":
        schema = span.tokens[-2 if span.word(span.size - 1) == "CASCADE" else -1].text.lower()
        for key in [key for key in connection.tables() if key[1] == schema]:
            connection.drop(key)
    for item in span.part(created_at(span)[1]).split():
        if (name := name_at(item, 0, DUCKDB)[0]) and (found := connection.find(name)):
            connection.drop(found)


def _empty(connection: Connection, statement: Statement) -> bool:
    span = statement.span
    start = 2 if span.word(1) in ("TABLE", "FROM") else 1
    name, _ = name_at(span, start, DUCKDB)
    key = connection.find(name) if name else None
    if key and isinstance(table := connection.get(key), Relation):
        connection.put(key, Relation([(column, _DEFAULT) for column, _ in table.columns]))
        return True
    return False


def _creates_nothing(connection: Connection, statement: Statement) -> bool:
    """`IF NOT EXISTS` counts only in memory. In a file, the statement is what made the table in its day."""
    if not statement.creates_if_absent:
        return False
    name = name_at(statement.span, created_at(statement.span)[1], DUCKDB)[0]
    is_temporary = bool(statement.references.temporaries)
    key = connection.key_to_create(name, is_temporary=is_temporary)
    return not connection.is_dataset(key) and connection.get(key) is not None


def apply(bound: BoundStatement) -> None:
    session, request = bound.session, bound.request
    if request.statement.head == "EXPORT" or session.in_memory.has_generated_columns or not bound.is_followed:
        bound.give_up()
    _reshape(bound)
    for change in session.changes:
        relation = with_values_put_in(request.tracer, _written(bound, change))
        name = change.entry.name
        if request.statement.matches_unnamed_keys:
            table = session.held.get(name) or source_relation(change.entry)
            relation = with_any_key(request.tracer, table, relation)
        if name in session.entries:
            _keep(bound, session.keys[name], change._replace(relation=relation))
        elif name in session.paths:
            writes.store(request.tracer, Write(change.entry, relation, "COPY"))
        else:
            _store(bound, change._replace(relation=relation))


def doubt_tables_in_memory(bound: BoundStatement) -> None:
    """For a statement that may have run, or not."""
    bound.give_up()
    session = bound.session
    session.changes = [change for change in session.changes if change.entry.name in session.entries]
    for change in session.changes:
        bound.request.connection.put(session.keys[change.entry.name], bound.unknown([STAR]))


def _written(bound: BoundStatement, change: Change) -> Relation:
    if bound.is_followed and not change.has_made_up_names:
        return change.relation
    names = [field.name for field in _columns_now(bound, change.entry) or ()]
    if not bound.is_followed:
        return bound.unknown(names or [STAR])
    if not names:
        return change.relation
    return under_names(change.relation, names) or change.relation


def _columns_now(bound: BoundStatement, entry: CatalogEntry) -> list[Field] | None:
    session, request = bound.session, bound.request
    if path := session.paths.get(entry.name):
        return request.connection.columns_of_query(
            listing(request.statement.moved.get((path, "write"), path))
        )
    return request.connection.columns_of_table(session.keys[entry.name])


def _reshape(bound: BoundStatement) -> None:
    """Follow CREATE TABLE with no query, and ALTER."""
    if not bound.is_followed:
        return
    session, connection = bound.session, bound.request.connection
    for entry in session.in_memory.declared:
        columns = [(field.name, _DEFAULT) for field in entry.fields or ()]
        connection.put(session.keys[entry.name], Relation(columns))
    if bound.request.statement.head == "ALTER":
        _alter_columns(bound)
        _rename_tables(bound)


def _alter_columns(bound: BoundStatement) -> None:
    session, connection = bound.session, bound.request.connection
    for name, before in session.held.items():
        key = session.keys.get(name)
        if key is None or not isinstance(connection.get(key), Relation):
            continue
        values = dict(before.columns)
        columns = []
        for field in session.entries[name].fields or ():
            earlier_name = session.in_memory.earlier_names.get(field.name, field.name)
            columns.append((field.name, values.get(earlier_name, _DEFAULT)))
        connection.put(key, Relation(columns, before.rows))


def _rename_tables(bound: BoundStatement) -> None:
    session, connection = bound.session, bound.request.connection
    for old, new in session.in_memory.renamed:
        old_key = session.keys[old.name]
        if (table := connection.get(old_key)) is not None:
            database, schema, _ = old_key
            _, _, new_name = session.keys[new.name]
            connection.drop(old_key)
            connection.put((database, schema, new_name), table)
    references = bound.request.statement.references
    if references.creates and not session.in_memory.renamed:
        # A dataset was renamed, which the reader has told the graph.
        for old_name in table_names(references.writes):
            if key := connection.find(old_name):
                connection.drop(key)


def _keep(bound: BoundStatement, key: Key, change: Change) -> None:
    """A table in memory passes on all that was put in it."""
    request, relation = bound.request, change.relation
    before = request.connection.get(key)
    if bound.makes_a_view:
        names = [name for name, _ in relation.columns] if change.has_made_up_names else None
        has_data = request.tracer.python_values.operands() is not None
        request.connection.put(key, BoundQuery(bound, relation, names=names, has_data=has_data))
    elif request.statement.head == "CREATE" or not bound.is_followed:
        request.connection.put(key, relation)
    else:
        earlier = before if isinstance(before, Relation) else bound.session.held[change.entry.name]
        request.connection.put(key, _added(earlier, relation, replaces=_sets_every_row(request.statement)))


def _sets_every_row(statement: Statement) -> bool:
    span = statement.span
    return statement.head in ("UPDATE", "ALTER") and span.find(["WHERE", "FROM"]) == span.size


def _added(before: Relation, change: Relation, *, replaces: bool) -> Relation:
    values = dict(before.columns)
    for name, value in change.columns:
        earlier = values.get(name) or values.get(STAR, _DEFAULT)
        values[name] = value if replaces or earlier is _DEFAULT else one_of("then", [earlier, value])
    rows = change.rows if before.rows is NO_ROWS else combined_rows("then", [before.rows, change.rows])
    return Relation(list(values.items()), rows)


def _store(bound: BoundStatement, change: Change) -> None:
    """A table in a database file is a dataset."""
    tracer = bound.request.tracer
    tracer.report_unnamed(change.relation)
    is_whole = change.is_whole or bound.request.statement.head == "CREATE"
    record = tracer.builder.create if is_whole else tracer.builder.write
    record(change.entry, change.relation, bound.session.step())
