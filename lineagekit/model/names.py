"""How tables and files are named, and when two spellings are one name."""

import posixpath
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

_PART = re.compile(r'"((?:[^"]|"")*)"(?=\.|$)|`([^`]*)`(?=\.|$)|\[([^\]]*)\](?=\.|$)|([^.]+)')
_URI = re.compile(r"([A-Za-z][A-Za-z0-9+.:_-]+?)://(.*)", re.DOTALL)
_AZURE_SCHEMES = frozenset({"abfs", "abfss", "wasb", "wasbs"})
_FILE_SCHEMES = _AZURE_SCHEMES | {
    "file",
    "s3",
    "s3a",
    "gs",
    "gcs",
    "az",
    "azure",
    "adl",
    "hdfs",
    "hf",
    "dbfs",
}
_FILE_SUFFIX = re.compile(
    r"\.(parquet|pq|csv|tsv|ipc|arrow|feather|ndjson|jsonl|json|avro|orc|xlsx)(\.(gz|zst))?$", re.IGNORECASE
)


class Part(NamedTuple):
    """One identifier of a name.

    `key` is what SQL compares: the lower-case text where case does not count, and the text behind a
    `"` where quoting makes it count. It is None outside SQL, where any case matches.
    """

    text: str
    key: str | None = None

    def matches(self, other: "Part") -> bool:
        if self.key is not None and other.key is not None:
            return self.key == other.key
        return self.text.lower() == other.text.lower()


TableName = tuple[Part, ...]
"""The last one to four parts of `service.database.schema.table`."""


@dataclass(frozen=True, slots=True)
class CatalogName:
    """A table's place in a catalog. A part that neither its name nor the project gives is None."""

    service: str | None
    database: str | None
    schema: str | None
    table: str

    @property
    def parts(self) -> tuple[str, ...]:
        return tuple(part for part in (self.service, self.database, self.schema, self.table) if part)

    def __str__(self) -> str:
        return ".".join(map(spell_part, self.parts))


@lru_cache(maxsize=4096)
def split_name(text: str) -> TableName:
    """`raw."v1.2"` as its two parts."""
    if text.isidentifier():
        return (Part(text),)
    parts = (quoted.replace('""', '"') or "".join(rest) for quoted, *rest in _PART.findall(text))
    return tuple(Part(part) for part in parts) or (Part(text),)


def spell_part(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if "." in text else text


def spell_name(name: TableName) -> str:
    if len(name) == 1:
        return spell_part(name[0].text)
    return ".".join([spell_part(part.text) for part in name])


def is_location(text: str) -> bool:
    """Whether `text`, which a user gave as a dataset's name, is a path or URI instead of a table's name."""
    return "/" in text or "\\" in text or ("." in text and bool(_FILE_SUFFIX.search(text)))


def is_data_file(path: str) -> bool:
    """By its suffix. JSON is more often settings."""
    return bool(_FILE_SUFFIX.search(path)) and not path.lower().endswith(".json")


def is_file(uri: str) -> bool:
    found = _URI.match(uri)
    return not found or found[1].lower() in _FILE_SCHEMES


@lru_cache(maxsize=4096)
def without_secrets(uri: str) -> str:
    """`uri` less its user, password, query string, fragment and `;key=value` options."""
    found = _URI.match(uri)
    if not found:
        return uri
    scheme, rest = found[1].lower(), found[2]
    if scheme in _FILE_SCHEMES:
        # `?` is also a glob character, and `#` may be part of a file's name.
        authority, slash, path = re.sub(r"\?[\w%-]*=.*", "", rest, flags=re.DOTALL).partition("/")
        is_container = scheme in _AZURE_SCHEMES and ":" not in authority.partition("@")[0]
        if ":" in authority and "@" not in authority and "@" in path:
            authority, slash, path = path.partition("@")[2].partition("/")
        return f"{scheme}://{authority if is_container else authority.rpartition('@')[2]}{slash}{path}"
    # People paste passwords unescaped, so one may hold `/`, `?`, `#` or `@`.
    rest = re.sub(r"^[^/?#@:;]*(:(?!\d+(/|;|\?|$))(?:(?!\?\w+=).)*|[^/?#;]*)@", "", rest, flags=re.DOTALL)
    return f"{scheme}://{re.split('[?#;]', rest)[0]}"


def file_name(uri: str, root: Path | None) -> str:
    """The normalised path of a file or object, relative to `root` where it lies inside."""
    uri = without_secrets(uri)
    if found := _URI.match(uri):
        if found[1] != "file":
            return f"{found[1]}://{posixpath.normpath(found[2])}"
        uri = unquote(found[2].removeprefix("localhost"))
    path = posixpath.normpath(uri.replace("\\", "/"))
    if root is not None and Path(path).is_relative_to(root):
        return Path(path).relative_to(root).as_posix()
    return path


@lru_cache(maxsize=4096)
def table_of_uri(uri: str) -> TableName:
    """The table that a URI names: `https://crm/accounts` is `https.crm.public.accounts`."""
    scheme, _, rest = without_secrets(uri).partition("://")
    authority, _, path = rest.partition("/")
    host = re.sub(r":\d*$", "", authority) or "external"
    last = unquote(path.rstrip("/").rpartition("/")[2])
    if len(name := split_name(last)) == 4:
        return name
    return Part(scheme), Part(host), Part("public"), Part(last or host)
