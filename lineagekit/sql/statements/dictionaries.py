"""ClickHouse's CREATE DICTIONARY, which is read as a view of its source."""

from lineagekit.model.build.catalog import Field
from lineagekit.model.names import TableName, spell_name, split_name
from lineagekit.sql import diagnostics
from lineagekit.sql.diagnostics import UnreadableError
from lineagekit.sql.parse.splitter import structure_of
from lineagekit.sql.parse.table_names import beside, name_at
from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.select import read_query
from lineagekit.sql.state.result import Result
from lineagekit.sql.state.session import Session
from lineagekit.sql.statements.endings import renew
from lineagekit.sql.statements.targets import Target


def read_dictionary(span: TokenSpan, session: Session) -> None:
    start = span.skip(span.find(["DICTIONARY"]) + 1, "IF", "NOT", "EXISTS")
    name, end = name_at(span, start, session.dialect)
    attributes = span.inside_brackets(span.find(["("], end)).split()
    entry = session.define(name)
    renew(entry, session)
    session.catalog.set_kind(entry, "view")
    session.catalog.set_fields(entry, [Field(attribute.tokens[0].text) for attribute in attributes])
    session.builder.show(entry, session.step(), session.scope)
    source = span.inside_brackets(span.find(["SOURCE"], end) + 1)
    options = _options(source.inside_brackets(1))
    query = options.get("QUERY") or _query(name, attributes, source.word(0), options)
    if query:
        result = _result_of(query, span.line, session)
        target = Target(session, entry)
        target.put_by_position(result.columns, [])
        session.statement.note_view()
        target.store(result.rows)
    elif source.word(0) != "NULL":
        what = f"A dictionary's {source.word(0) or 'missing'} source"
        session.report(diagnostics.unsupported(what, session.place()), entry.name)


def _options(listed: TokenSpan) -> dict[str, str]:
    """Each is a word, and then a string or a word."""
    return {listed.word(index): listed.tokens[index + 1].text for index in range(listed.size - 1)}


def _query(name: TableName, attributes: list[TokenSpan], kind: str, options: dict[str, str]) -> str | None:
    """The one that the server would make."""
    if "TABLE" in options:
        table = split_name(".".join(options[key] for key in ("DB", "SCHEMA", "TABLE") if options.get(key)))
        source = spell_name(beside(name, table) if kind == "CLICKHOUSE" else table)
    elif location := options.get("PATH") or options.get("URL"):
        source = "file('{}')".format(location.replace("'", "''"))
    else:
        return None
    where = f" WHERE {options['WHERE']}" if "WHERE" in options else ""
    return f"SELECT {', '.join(map(_selected, attributes))} FROM {source}{where}"


def _selected(attribute: TokenSpan) -> str:
    start = attribute.find(["EXPRESSION"]) + 1
    end = attribute.find(["HIERARCHICAL", "INJECTIVE", "IS_OBJECT_ID"], start)
    return attribute.part(start, end).text or attribute.part(0, 1).text


def _result_of(query: str, line: int, session: Session) -> Result:
    statements = structure_of(query, session.dialect, line)
    if len(statements) != 1 or not isinstance(statements[0], TokenSpan):
        raise UnreadableError(diagnostics.unsupported("This dictionary's query", session.place()))
    outer = session.statement
    session.begin(statements[0])
    try:
        return read_query(session.parse(statements[0]), Scope(session))
    finally:
        outer.mistakes |= session.statement.mistakes
        session.statement = outer
