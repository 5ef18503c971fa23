"""Statements that move rows between tables and files: COPY, LOAD DATA, EXPORT DATA, external tables."""

from collections.abc import Sequence

from sqlglot import exp

from lineagekit.model.build.catalog import CatalogEntry
from lineagekit.model.build.values import Value
from lineagekit.model.inputs import STAR
from lineagekit.sql import diagnostics
from lineagekit.sql.diagnostics import UnreadableError
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.select import read_query
from lineagekit.sql.query.set_operations import union_by_name
from lineagekit.sql.query.sources import DerivedTable, stored
from lineagekit.sql.state.result import Result, is_open
from lineagekit.sql.state.session import Session
from lineagekit.sql.statements.targets import Target, target_of

_STREAMS = ("STDIN", "STDOUT", "PSTDIN", "PSTDOUT")
_PATH_OPTIONS = ("path", "uri", "uris", "location", "external_location")


def read_copy(node: exp.Copy, scope: Scope) -> None:
    session, files = scope.session, node.args.get("files") or []
    is_copy_from = node.args.get("kind")
    if not is_copy_from:
        _export(_selected(node.this, scope), files, session)
    elif (destination := _path(node.this, session)) is not None:
        session.create(session.catalog.at(destination), _selected(files[0], scope))
    else:
        target, listed = target_of(node.this, session)
        is_by_name = session.dialect.copy_matches_by_name or _asks_to_match_names(node)
        if files and isinstance(files[0], exp.Query):
            _load(target, listed, read_query(files[0], scope), is_by_name)
        elif files and files[0].name.upper() in _STREAMS:
            session.builder.show(target.entry)
        else:
            _load(target, listed, _contents(_paths(files, session), session), is_by_name, is_file=True)


def read_load_data(node: exp.LoadData, scope: Scope) -> None:
    session = scope.session
    target, listed = target_of(node.this, session)
    if path := node.args.get("inpath"):
        contents = _contents(_paths([path], session), session)
        _load(target, listed, contents, is_by_name=False, is_file=True)
    else:
        contents = _contents(locations_in(node.args.get("files")), session)
        _load(target, [], contents, is_by_name=True, is_file=True)


def read_export_data(node: exp.Expression, scope: Scope) -> None:
    result, paths = read_query(node.this, scope), locations_in(node.args.get("options"))
    if not paths:
        raise UnreadableError(diagnostics.dynamic_sql(scope.session.place()))
    scope.session.create(scope.session.catalog.at(paths[0]), result)


def locations_in(properties: exp.Expression | None) -> list[str]:
    """The paths among a statement's options."""
    if not properties:
        return []
    paths = []
    for item in properties.find_all(exp.Property, exp.LocationProperty):
        if type(item) is exp.LocationProperty:
            paths.append(item.name)
        elif type(item) is exp.Property and item.name.lower() in _PATH_OPTIONS:
            value = item.args["value"]
            paths += [part.name for part in value.expressions or [value] if part.is_string]
    return [path for path in paths if path]


def read_files_as(entry: CatalogEntry, paths: list[str], session: Session) -> None:
    """An external table is its files under another name, so the two are one dataset where they can be."""
    if not any(session.catalog.knows(path) and session.catalog.at(path) is not entry for path in paths):
        for path in paths:
            session.catalog.tie_uri(path, entry)
        return
    contents = _contents(paths, session)
    if entry.fields is None:
        session.create(entry, contents)
    else:
        _load(Target(session, entry), [], contents, is_by_name=True, is_file=True)


def _selected(node: exp.Expression, scope: Scope) -> Result:
    if type(node) is not exp.Schema:
        return read_query(node, scope)
    columns = [exp.Column(this=name) for name in node.expressions]
    return read_query(exp.Select(expressions=columns, from_=exp.From(this=node.this)), scope)


def _export(result: Result, files: list[exp.Expression], session: Session) -> None:
    if not (files and files[0].name.upper() in _STREAMS):
        session.create(session.file(_paths(files, session)[0]), result)


def _path(node: exp.Expression, session: Session) -> str | None:
    node = node.this if type(node) is exp.Table else node
    if type(node) is exp.Var and node.name.startswith("@"):
        return str(node.name)
    return None if type(node) is exp.Column else session.constant_text(node)


def _paths(files: Sequence[exp.Expression], session: Session) -> list[str]:
    paths = [_path(file, session) for file in files]
    if not paths or not all(paths):
        raise UnreadableError(diagnostics.dynamic_sql(session.place()))
    return [path for path in paths if path]


def _asks_to_match_names(node: exp.Copy) -> bool:
    options = " ".join(option.sql().upper() for option in node.args.get("params") or [])
    _, is_stated, setting = options.partition("MATCH_BY_COLUMN_NAME")
    if is_stated:
        return "NONE" not in setting[:8]
    # These formats name their columns, but one that is given in FILE_FORMAT is loaded whole.
    return "FILE_FORMAT" not in options and ("JSON" in options or "AVRO" in options)


def _contents(paths: list[str], session: Session) -> Result:
    if not paths:
        raise UnreadableError(diagnostics.dynamic_sql(session.place()))
    sources = [stored(session, session.file(path)) for path in paths]
    results = [Result(source.columns(session.place()), source.rows) for source in sources]
    return results[0] if len(results) == 1 else union_by_name(results, session)


def _load(
    target: Target, listed: list[exp.Expression], result: Result, is_by_name: bool, is_file: bool = False
) -> None:
    if is_by_name and not listed:
        target.put_by_name(result, skip_others=True)
    elif is_file and is_open(result.columns):
        _load_unknown_file(target, listed, result)
    else:
        target.put_by_position(result.columns, listed)
    target.store(result.rows)


def _load_unknown_file(target: Target, listed: list[exp.Expression], result: Result) -> None:
    """The file's columns go in by position. They are taken to be named as the table's are."""
    session = target.session
    doubt = diagnostics.unknown_positions(f"Loading a file into {target.entry.name}", session.place())
    file = DerivedTable(session, result)
    names = [session.dialect.name_of(name) for name in listed] or target.source.names()
    for name in names:
        target.put(name, (file.column(name) or Value()).doubted(doubt))
    if not listed and target.source.is_open:
        target.put(STAR, file.index[STAR])
