"""What a statement that DuckDB has run does to its connection, to files, and to the graph."""

from lineagekit.embedded_sql.columns import under_names
from lineagekit.embedded_sql.connections import Connection, Key
from lineagekit.embedded_sql.queries import Query, Reading
from lineagekit.embedded_sql.session import Change
from lineagekit.embedded_sql.statements import DUCKDB, Statement, listing
from lineagekit.embedded_sql.unknowns import with_any_key
from lineagekit.frames.tracing.calls.escapes import with_values_put_in
from lineagekit.frames.tracing.io import writes
from lineagekit.frames.tracing.tracer import Write
from lineagekit.model.build.catalog import CatalogEntry, Field
from lineagekit.model.build.relation import Relation, combined_rows, source_relation
from lineagekit.model.build.values import NO_ROWS, Value, one_of
from lineagekit.model.inputs import STAR
from lineagekit.sql.names import name_at
from lineagekit.sql.parse.headers import created_at

_DEFAULT = Value(logic="default")
"""A column that nothing has been put in."""


def follow_command(connection: Connection, statement: Statement) -> bool:
    """Take in a statement that reads no rows and gives none, and say whether it was one."""
    phrase, head = statement.phrase, statement.head
    if place := statement.attached_at:
        connection.attach(statement, place)
    elif head == "DETACH":
        connection.detach(phrase.tokens[-1].text.lower())
    elif head in ("BEGIN", "START"):
        connection.begin()
    elif head in ("COMMIT", "END"):
        connection.commit()
    elif head in ("ROLLBACK", "ABORT"):
        connection.rollback()
    elif head == "DROP":
        _drop(connection, statement)
    elif head == "TRUNCATE" or (head == "DELETE" and name_at(phrase, 2, DUCKDB)[1] == phrase.size):
        return _empty(connection, statement)
    elif head == "PREPARE":
        prepared = Statement(phrase.part(phrase.find(["AS"]) + 1), None, statement.moved, statement.hidden)
        connection.prepared[phrase.word(1)] = prepared
    elif head == "CREATE" and (kind := phrase.find(["MACRO", "FUNCTION"])) < phrase.find(["(", "AS"]):
        connection.instance.macros[phrase.tokens[phrase.find(["("], kind) - 1].text.lower()] = statement
    elif "python_scan_all_frames" in map(str.lower, statement.words) and head in ("SET", "RESET"):
        connection.scans_all_frames = head == "SET" and phrase.tokens[-1].text.lower() not in ("false", "0")
    else:
        return _creates_nothing(connection, statement)
    return True


def _drop(connection: Connection, statement: Statement) -> None:
    phrase = statement.phrase
    if phrase.word(1) == "SCHEMA":
        schema = phrase.tokens[-2 if phrase.word(phrase.size - 1) == "CASCADE" else -1].text.lower()
        for key in [key for key in connection.tables() if key[1] == schema]:
            connection.drop(key)
    for item in phrase.part(created_at(phrase)[1]).split():
        if (name := name_at(item, 0, DUCKDB)[0]) and (found := connection.find(name)):
            connection.drop(found)


def _empty(connection: Connection, statement: Statement) -> bool:
    phrase = statement.phrase
    name = name_at(phrase, 1 + (phrase.word(1) in ("TABLE", "FROM")), DUCKDB)[0]
    key = connection.find(name) if name else None
    if key and isinstance(table := connection.get(key), Relation):
        connection.put(key, Relation([(column, _DEFAULT) for column, _ in table.columns]))
        return True
    return False


def _creates_nothing(connection: Connection, statement: Statement) -> bool:
    """`IF NOT EXISTS` counts only in memory. In a file, the statement is what made the table in its day."""
    if not statement.creates_if_absent:
        return False
    name = name_at(statement.phrase, created_at(statement.phrase)[1], DUCKDB)[0]
    is_temporary = bool(statement.mentions.temporaries)
    key = connection.key_to_create(name, is_temporary=is_temporary)
    return not connection.is_dataset(key) and connection.get(key) is not None


def apply(reading: Reading) -> None:
    session, request = reading.session, reading.request
    if (
        request.statement.head == "EXPORT"
        or session.in_memory.has_generated_columns
        or not reading.is_followed
    ):
        reading.give_up()
    _reshape(reading)
    for change in session.changes:
        relation = with_values_put_in(request.tracer, _written(reading, change))
        name = change.entry.name
        if request.statement.matches_unnamed_keys:
            table = session.held.get(name) or source_relation(change.entry)
            relation = with_any_key(request.tracer, table, relation)
        if name in session.entries:
            _keep(reading, session.keys[name], change._replace(relation=relation))
        elif name in session.paths:
            writes.store(request.tracer, Write(change.entry, relation, "COPY"))
        else:
            _store(reading, change._replace(relation=relation))


def doubt_tables_in_memory(reading: Reading) -> None:
    """For a statement that may have run, or not."""
    reading.give_up()
    session = reading.session
    session.changes = [change for change in session.changes if change.entry.name in session.entries]
    for change in session.changes:
        reading.request.connection.put(session.keys[change.entry.name], reading.unknown([STAR]))


def _written(reading: Reading, change: Change) -> Relation:
    if reading.is_followed and not change.has_made_up_names:
        return change.relation
    names = [field.name for field in _columns_now(reading, change.entry) or ()]
    if not reading.is_followed:
        return reading.unknown(names or [STAR])
    return (names and under_names(change.relation, names)) or change.relation


def _columns_now(reading: Reading, entry: CatalogEntry) -> list[Field] | None:
    session, request = reading.session, reading.request
    if path := session.paths.get(entry.name):
        return request.connection.columns_of_query(
            listing(request.statement.moved.get((path, "write"), path))
        )
    return request.connection.columns_of_table(session.keys[entry.name])


def _reshape(reading: Reading) -> None:
    """Follow CREATE TABLE with no query, and ALTER."""
    session, connection = reading.session, reading.request.connection
    altered = session.in_memory
    if not reading.is_followed:
        return
    for entry in altered.declared:
        connection.put(session.keys[entry.name], Relation([(f.name, _DEFAULT) for f in entry.fields or ()]))
    if reading.request.statement.head != "ALTER":
        return
    for name, before in session.held.items():
        values, fields = dict(before.columns), session.entries[name].fields or ()
        columns = [(f.name, values.get(altered.earlier_names.get(f.name, f.name), _DEFAULT)) for f in fields]
        if name in session.keys and isinstance(connection.get(session.keys[name]), Relation):
            connection.put(session.keys[name], Relation(columns, before.rows))
    for old, new in altered.renamed:
        if (table := connection.get(session.keys[old.name])) is not None:
            connection.drop(session.keys[old.name])
            connection.put((*session.keys[old.name][:2], session.keys[new.name][2]), table)
    mentions = reading.request.statement.mentions
    if mentions.creates and not altered.renamed:
        # A dataset was renamed, which the reader has told the graph.
        for old_name in mentions.writes:
            if isinstance(old_name, tuple) and (key := connection.find(old_name)):
                connection.drop(key)


def _keep(reading: Reading, key: Key, change: Change) -> None:
    """A table in memory passes on all that was put in it."""
    request, relation = reading.request, change.relation
    before = request.connection.get(key)
    if reading.makes_a_view:
        names = [name for name, _ in relation.columns] if change.has_made_up_names else None
        has_data = request.tracer.python_values.operands() is not None
        request.connection.put(key, Query(reading, relation, names=names, has_data=has_data))
    elif request.statement.head == "CREATE" or not reading.is_followed:
        request.connection.put(key, relation)
    else:
        earlier = before if isinstance(before, Relation) else reading.session.held[change.entry.name]
        request.connection.put(key, _added(earlier, relation, replaces=_sets_every_row(request.statement)))


def _sets_every_row(statement: Statement) -> bool:
    phrase = statement.phrase
    return statement.head in ("UPDATE", "ALTER") and phrase.find(["WHERE", "FROM"]) == phrase.size


def _added(before: Relation, change: Relation, *, replaces: bool) -> Relation:
    values = dict(before.columns)
    for name, value in change.columns:
        earlier = values.get(name) or values.get(STAR, _DEFAULT)
        values[name] = value if replaces or earlier is _DEFAULT else one_of("then", [earlier, value])
    rows = change.rows if before.rows is NO_ROWS else combined_rows("then", [before.rows, change.rows])
    return Relation(list(values.items()), rows)


def _store(reading: Reading, change: Change) -> None:
    """A table in a database file is a dataset."""
    tracer = reading.request.tracer
    tracer.report_unnamed(change.relation)
    is_whole = change.is_whole or reading.request.statement.head == "CREATE"
    record = tracer.builder.create if is_whole else tracer.builder.write
    record(change.entry, change.relation, reading.session.step())
