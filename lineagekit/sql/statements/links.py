"""The clauses by which one table shows the rows of another: partitions, inheritance, ClickHouse's engines."""

import re

from lineagekit.model.build.catalog import CatalogEntry
from lineagekit.model.build.links import LinkKind
from lineagekit.model.inputs import STAR, RowKind
from lineagekit.model.names import TableName, split_name
from lineagekit.model.wording import words
from lineagekit.sql import diagnostics
from lineagekit.sql.parse.headers import LONGEST_PREAMBLE, created_at
from lineagekit.sql.parse.table_names import beside, name_at
from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.state.session import Session

SIGNS = "partition|inherit|engine|stream|synonym"
"""One of these is in the text of each statement that has such a clause."""

_AFTER_THE_KEY = ("PARTITION BY", "PARTITION", "PRIMARY KEY", "SAMPLE", "TTL", "SETTINGS", "COMMENT", "AS")
_MIRRORS = words("STREAM SYNONYM")
_PREFIX_PATTERN = re.compile(r"\^(\w+)(?:\.\*)?")


def read_links(span: TokenSpan, session: Session) -> None:
    kind, start = created_at(span)
    name, end = name_at(span, start, session.dialect)
    if span.word(0) == "CREATE" and (not name or span.word(kind - 1) == "ON"):
        _read_mirror(span, session)
    elif name and span.word(kind) == "TABLE" and span.word(0) == "CREATE":
        _read_parents(name, span.part(end), session)
        if session.dialect.has_table_engines:
            _read_engine(name, span.part(end), session)
    elif name and span.word(0) == "ALTER" and not session.dialect.partitions_move_rows:
        for action in span.part(end).split():
            _read_new_parent(name, action, session)


def _table_at(span: TokenSpan, index: int, session: Session) -> CatalogEntry | None:
    name, _ = name_at(span, index, session.dialect)
    return session.table(name)[0] if name else None


def _read_mirror(span: TokenSpan, session: Session) -> None:
    """A stream or a synonym is read as a view, but unlike one it has the columns that its table gains."""
    kind = span.part(0, LONGEST_PREAMBLE).find(_MIRRORS)
    if span.word(kind) not in _MIRRORS:
        return
    start = span.skip(kind + 1, "IF", "NOT", "EXISTS")
    mirror = _table_at(span, start, session)
    shown = _table_at(span, span.find(["FOR", "TABLE", "VIEW"], start) + 1, session)
    if mirror and shown:
        session.builder.link(mirror, shown, "mirror")
        session.lives.mirrored.add(shown)


def _read_parents(name: TableName, clauses: TokenSpan, session: Session) -> None:
    parents: list[tuple[CatalogEntry | None, LinkKind]] = []
    if clauses.says(0, "PARTITION", "OF"):
        parents.append((_table_at(clauses, 2, session), "partition"))
    if (inherits := clauses.find(["INHERITS"])) < clauses.find(["AS"]):
        listed = clauses.inside_brackets(inherits + 1).split()
        parents += [(_table_at(item, 0, session), "heir") for item in listed]
    if clauses.has(["MERGE", "MRG_MYISAM"]) and (union := clauses.find(["UNION"])) < clauses.size:
        for item in clauses.inside_brackets(clauses.skip(union + 1, "=")).split():
            if part := _table_at(item, 0, session):
                session.builder.link(session.table(name)[0], part, "shard")
    for parent, kind in parents:
        if parent:
            session.builder.link(parent, session.table(name)[0], kind)


def _read_new_parent(name: TableName, action: TokenSpan, session: Session) -> None:
    verb = action.word(0)
    if verb in ("ATTACH", "DETACH") and action.word(1) == "PARTITION":
        whole, part = session.table(name)[0], _table_at(action, 2, session)
        if part and verb == "ATTACH":
            session.builder.link(whole, part, "partition")
        elif part:
            session.builder.unlink(whole, part, session.ending(whole, session.scope))
    elif verb == "INHERIT" and (parent := _table_at(action, 1, session)):
        session.builder.link(parent, session.table(name)[0], "heir")
    elif action.says(0, "NO", "INHERIT") and (parent := _table_at(action, 2, session)):
        session.builder.unlink(parent, session.table(name)[0], session.ending(parent, session.scope))


def _read_engine(name: TableName, clauses: TokenSpan, session: Session) -> None:
    start = clauses.find(["ENGINE"])
    if start == clauses.size:
        return
    table, _ = session.table(name)
    called = clauses.skip(start + 1, "=")
    engine = clauses.word(called)
    arguments = clauses.inside_brackets(called + 1).split() if clauses.word(called + 1) == "(" else []
    if engine.endswith("MERGETREE"):
        session.catalog.set_merge_keys(table, _merge_keys(table, engine, arguments, clauses.part(called)))
        session.catalog.set_sample_keys(table, _sample_keys(table, clauses.part(called)))
    elif engine in ("DISTRIBUTED", "BUFFER", "MERGE"):
        _read_tables_behind(name, engine, arguments[engine == "DISTRIBUTED" :][:2], session)


def _read_tables_behind(name: TableName, engine: str, place: list[TokenSpan], session: Session) -> None:
    """`place` has the database, which `Merge` may leave out, and the table."""
    table, _ = session.table(name)
    texts = [argument.tokens[0].text if argument.size == 1 else "" for argument in place] or [""]
    if engine == "MERGE":
        prefix = _PREFIX_PATTERN.fullmatch(texts[-1])
        texts[-1] = f"{prefix[1]}{STAR}" if prefix else ""
    if not texts[-1]:
        session.report(diagnostics.unsupported("Which tables this engine reads", session.place()), table.name)
        return
    # A database that is a call or a macro, such as `currentDatabase()`, is taken for the table's own.
    parts = [session.dialect.part(text, True) for text in texts if text and "{" not in text]
    behind = beside(name, tuple(parts) or split_name(texts[-1]))
    part, _ = session.table(behind[1:] if _is_known_without_database(behind, session) else behind)
    session.builder.link(table, part, "match" if engine == "MERGE" else "shard")
    session.catalog.set_merge_keys(table, part.merge_keys)
    session.catalog.set_sample_keys(table, part.sample_keys)


def _is_known_without_database(name: TableName, session: Session) -> bool:
    """The engine must name a database, where the script's other statements need not."""
    whole, short = (session.catalog.find(each) for each in (name, name[-1:]))
    return (
        len(name) == 2
        and not (whole and whole.declared)
        and bool(short and short.declared and len(short.table) == 1)
    )


def _sample_keys(table: CatalogEntry, clauses: TokenSpan) -> tuple[str, ...]:
    start = clauses.find(["SAMPLE"]) + 1
    key = clauses.part(start, clauses.find([*_AFTER_THE_KEY, "ORDER BY"], start))
    return tuple(
        field.name for field in table.fields or () if field.name in {token.text for token in key.tokens}
    )


def _merge_keys(
    table: CatalogEntry, engine: str, arguments: list[TokenSpan], clauses: TokenSpan
) -> tuple[tuple[str, RowKind], ...]:
    """Rows with one sorting key become one, and the engine's arguments choose which."""
    if engine.removeprefix("REPLICATED").removeprefix("SHARED") == "MERGETREE":
        return ()
    start = clauses.find(["ORDER BY"]) if clauses.has(["ORDER BY"]) else clauses.find(["PRIMARY KEY"])
    key = clauses.part(start + 1, clauses.find(_AFTER_THE_KEY, start + 1))
    columns = {field.name for field in table.fields or ()}
    uses: list[tuple[TokenSpan, RowKind]] = [(key, "group_by"), *((each, "filter") for each in arguments)]
    found = ((token.text, kind) for tokens, kind in uses for token in tokens.tokens if token.text in columns)
    return tuple(dict.fromkeys(found))
