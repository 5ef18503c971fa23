"""Datasets' namespaces and names, by OpenLineage's naming conventions."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from lineagekit.model.datasets import Dataset, Project
from lineagekit.model.names import CatalogName, is_file

EVERY_SERVICE = "*"

_SCHEMES = {
    "postgresql": "postgres",
    "mariadb": "mysql",
    "tsql": "mssql",
    "sqlserver": "mssql",
    "s3a": "s3",
    "gcs": "gs",
}
_PORTS = {"postgres": 5432, "mysql": 3306, "mssql": 1433, "redshift": 5439, "oracle": 1521}
_WITHOUT_SCHEMAS = ("mysql", "hive")


class Identity(NamedTuple):
    namespace: str
    name: str


def identities(dataset: Dataset, project: Project, namespaces: Mapping[str, str]) -> list[Identity]:
    """What other producers call `dataset`: where it lies, then, if that is a file, the table it is."""
    found = []
    if dataset.kind == "file" or (dataset.uri and is_file(dataset.uri)):
        found.append(_file(dataset.uri or dataset.name))
    if dataset.catalog_name:
        found.append(_table(dataset.catalog_name, None if found else dataset.uri, project, namespaces))
    return found or [Identity("inmemory://", f"{project.name}.{dataset.name}")]


def _file(location: str) -> Identity:
    scheme, is_object, rest = location.partition("://")
    if not is_object:
        return Identity("file", location)
    bucket, _, key = rest.partition("/")
    return Identity(f"{_SCHEMES.get(scheme, scheme)}://{bucket}", key or "/")


def _table(name: CatalogName, uri: str | None, project: Project, namespaces: Mapping[str, str]) -> Identity:
    namespace = _namespace(name, uri, namespaces) or _placeholder(name, project)
    parts = [part for part in (name.database, name.schema, name.table) if part]
    if uri and uri.startswith(f"{name.service}://{name.database}"):
        # The name was made up from the URI, whose host is already in the namespace.
        parts = [part for part in uri.split("/")[3:] if part] or [name.table]
    if namespace.startswith(_WITHOUT_SCHEMAS):
        parts = parts[-2:]
    return Identity(namespace, ".".join(parts))


def _namespace(name: CatalogName, uri: str | None, namespaces: Mapping[str, str]) -> str | None:
    if given := namespaces.get(name.service or EVERY_SERVICE):
        return given
    if uri:
        return _server(uri)
    return namespaces.get(EVERY_SERVICE)


def _server(uri: str) -> str:
    """`postgres://db:5432` for `postgresql+psycopg://db/shop`."""
    scheme, _, rest = uri.partition("://")
    scheme = scheme.removeprefix("jdbc:").partition("+")[0]
    scheme, host = _SCHEMES.get(scheme, scheme), rest.partition("/")[0]
    if scheme == "bigquery":
        return scheme
    lacks_port = host and scheme in _PORTS and not re.search(r":\d+$", host)
    return f"{scheme}://{host}:{_PORTS[scheme]}" if lacks_port else f"{scheme}://{host}"


def _placeholder(name: CatalogName, project: Project) -> str:
    """Code does not say which host it runs on, so the service's name takes the host's place."""
    scheme = _SCHEMES.get(project.dialect or "", project.dialect or "sql")
    return scheme if scheme == "bigquery" else f"{scheme}://{name.service or project.name}"
