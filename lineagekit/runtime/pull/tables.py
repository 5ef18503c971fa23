"""The schemas of the tables that a project reads, or of all that its databases have."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from lineagekit.engines.sql.information_schema import Database, Table, read_database
from lineagekit.model.datasets import Dataset, Project
from lineagekit.model.diagnostics import did_you_mean
from lineagekit.model.errors import LineageError
from lineagekit.model.names import CatalogName, is_file, is_location, spell_part
from lineagekit.project.build import Build
from lineagekit.project.discovery import project_inventory
from lineagekit.project.settings import SETTINGS_FILE, Settings
from lineagekit.project.tasks import Tracker
from lineagekit.runtime.check.sources import Sources
from lineagekit.runtime.pull.rounds import Pull, pull_sources, table_key


class Connection(NamedTuple):
    label: str
    """What messages call it."""
    url: str
    """A secret; empty where its variable is not set."""
    service: str | None = None
    """Only where its tables are not those of the project's default service."""


def connection_in(variable: str, setting: str, service: str | None = None) -> Connection:
    if not variable.isidentifier():
        raise LineageError(f"{setting} must name an environment variable, not hold a URL.")
    return Connection(f"The database in {variable}", os.environ.get(variable, "").strip(), service)


def pull_tables(
    pull: Pull, given: Connection | None, *, every_table: bool, dialect: str | None, track: Tracker
) -> None:
    """From the connection `given`, else from the project's."""
    connections = [given] if given else _connections_of(project_inventory(pull.root).settings)
    databases: dict[Connection, Database] = {}
    for connection in connections:
        with pull.trying(connection.label):
            if not connection.url:
                raise LineageError("The variable is not set. Put the database's URL in it.")
            databases[connection] = read_database(connection.url)
    if not databases:
        raise LineageError("\n".join(pull.gaps))
    puller = _Puller(pull, databases, given)
    pull_sources(pull, puller.pull_source, dialect, track)
    if every_table:
        puller.pull_the_rest()


def _connections_of(settings: Settings) -> list[Connection]:
    if not settings.connections:
        raise LineageError(
            f"{SETTINGS_FILE} has no [connections]. Add one, or give --url-env VARIABLE or --file DATABASE."
        )
    is_alone = len(settings.connections) == 1
    return [
        connection_in(
            said.url_env,
            f"`url_env` of the connection `{name}`",
            None if is_alone or name.lower() == (settings.service or "").lower() else name,
        )
        for name, said in settings.connections.items()
    ]


class _Puller:
    def __init__(self, pull: Pull, databases: dict[Connection, Database], given: Connection | None) -> None:
        self._pull, self._databases, self._given = pull, databases, given
        self._by_url = {connection.url: database for connection, database in databases.items()}
        self._sources: tuple[Build, Sources] | None = None
        self._taken: set[tuple[str, Table]] = set()

    def pull_source(self, built: Build, dataset: Dataset) -> None:
        if dataset.catalog_name is None or _is_stored_elsewhere(dataset):
            return
        with self._pull.trying(dataset.name):
            url = self._given.url if self._given else self._url_of(built, dataset)
            # A connection that failed has a gap of its own.
            if database := self._by_url.get(url):
                table = _find(dataset.catalog_name, database, built.graph.project)
                self._taken.add((url, table))
                self._add(dataset.name, database, table)

    def pull_the_rest(self) -> None:
        for connection, database in self._databases.items():
            for table in sorted(_all_tables(database)):
                name = _name_of(table, database, connection.service)
                if (connection.url, table) not in self._taken:
                    with self._pull.trying(name):
                        self._add(name, database, table)

    def _url_of(self, built: Build, dataset: Dataset) -> str:
        if self._sources is None or self._sources[0] is not built:
            self._sources = built, Sources(built, None)
        return self._sources[1].locate(dataset).data

    def _add(self, name: str, database: Database, table: Table) -> None:
        if table in database.unreadable:
            raise LineageError(database.unreadable[table])
        self._pull.add(table_key(name), database.tables[table])


def _is_stored_elsewhere(dataset: Dataset) -> bool:
    """In a file or behind a web service; or the project's own DDL gives its columns."""
    uris = [*filter(None, [dataset.uri]), *filter(is_location, dataset.aliases)]
    is_defined = dataset.is_source and dataset.file is not None and dataset.columns_complete
    return is_defined or any(is_file(uri) or uri.startswith("http") for uri in uris)


def _name_of(table: Table, database: Database, service: str | None) -> str:
    schema, name = table
    if service:
        parts = [service, database.name, schema, name]
    else:
        parts = [schema, name] if database.has_schemas else [name]
    return ".".join(map(spell_part, parts))


def _find(name: CatalogName, database: Database, project: Project) -> Table:
    """The table that `name` means. The project's defaults may be those of another copy of the database."""
    own_names = (database.name.lower(), (project.database or "").lower())
    if name.database and name.database.lower() not in own_names:
        raise LineageError(f"The connection leads to the database `{database.name}`. Pull it from its own.")
    alike = [
        (schema, table) for schema, table in _all_tables(database) if table.lower() == name.table.lower()
    ]
    for schema in _schemas_to_search(name, database, project):
        if found := _best_spelt(alike, schema, name.table):
            return found
    if name.schema is None and len(alike) == 1:
        return alike[0]
    raise _no_such_table(name, database, alike)


def _all_tables(database: Database) -> list[Table]:
    return [*database.tables, *database.unreadable]


def _schemas_to_search(name: CatalogName, database: Database, project: Project) -> Sequence[str]:
    schemas = {schema.lower() for schema, _ in _all_tables(database)}
    is_a_schema = (name.schema or "").lower() in schemas
    if not is_a_schema and name.schema in (None, project.schema, database.name):
        return database.search_path
    return [name.schema] if name.schema else []


def _best_spelt(alike: list[Table], schema: str, name: str) -> Table | None:
    """Of those in `schema`: the one that is spelt just so, else one in lower case, else the first."""
    if (schema, name) in alike:
        return schema, name
    candidates = [(its_schema, table) for its_schema, table in alike if its_schema.lower() == schema.lower()]
    for its_schema, table in candidates:
        if table.islower():
            return its_schema, table
    return candidates[0] if candidates else None


def _no_such_table(name: CatalogName, database: Database, alike: list[Table]) -> LineageError:
    spelt = [_name_of(table, database, None) for table in alike or _all_tables(database)]
    asked = ".".join(filter(None, (name.schema, name.table)))
    hint = f" It has {' and '.join(sorted(spelt))}." if alike else did_you_mean(asked, spelt)
    return LineageError(f"The database `{database.name}` has no such table.{hint}")
