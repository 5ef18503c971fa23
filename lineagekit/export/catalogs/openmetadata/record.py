"""The record of what a project has written to the catalog, which is kept in the catalog itself.

It is the description of an edge from the project's pipeline to itself. Writing that takes only `EditLineage`,
and the server keeps no history of an edge, which for a large record would outgrow the catalog.
"""

import base64
import json
import zlib
from collections.abc import Iterable, Mapping
from hashlib import blake2b
from typing import Any, NamedTuple

from lineagekit.export.catalogs.openmetadata.server import Ref, Server
from lineagekit.model.errors import LineageError

FORMAT = 1
LIMIT_MB = 512
_HEADING = (
    "What lineagekit has written for this project. If it is deleted, outdated parts of that stay for good."
)
_LINE_LENGTH = 100

Entries = dict[str, dict[str, Any]]
"""By the kind of thing, such as `edge` or `tag`, and then by its name."""


class Entry(NamedTuple):
    kind: str
    name: str
    value: Any
    """Plain JSON, or None to forget it."""


def mark_of(text: str) -> str:
    """What the record holds of a text, to know it again."""
    return blake2b(text.encode(errors="surrogatepass"), digest_size=6).hexdigest()


class Record:
    """As it was when a plan was made, with what that plan has found out since."""

    def __init__(self, pipeline: Ref, entries: Entries | None) -> None:
        self.pipeline, self._entries = pipeline, entries or {}
        self.found: list[Entry] = []

    def of(self, kind: str) -> Mapping[str, Any]:
        return self._entries.get(kind, {})

    def note(self, entry: Entry) -> None:
        """For what is true already, whatever comes of the plan's changes."""
        self.found += self.news([entry])

    def news(self, entries: Iterable[Entry]) -> list[Entry]:
        return [entry for entry in entries if self.of(entry.kind).get(entry.name) != entry.value]


def read_record(server: Server, pipeline: Ref) -> Record:
    return Record(pipeline, _read(server, pipeline) if pipeline.id else None)


def save_entries(server: Server, pipeline: Ref, entries: Iterable[Entry]) -> None:
    """The record is read again first, as another push may have added to it."""
    stored = _read(server, pipeline) or {}
    changed = {kind: dict(named) for kind, named in stored.items()}
    for kind, name, value in entries:
        changed.setdefault(kind, {})[name] = value
    changed = {
        kind: {name: value for name, value in named.items() if value is not None}
        for kind, named in changed.items()
    }
    changed = {kind: named for kind, named in changed.items() if named}
    if changed != stored:
        end = server.reference(pipeline)
        details = {"source": "Manual", "description": _packed(changed)}
        server.send(
            "PUT", "/v1/lineage", {"edge": {"fromEntity": end, "toEntity": end, "lineageDetails": details}}
        )


def _read(server: Server, pipeline: Ref) -> Entries | None:
    end = server.id_of(pipeline)
    found = server.get(f"/v1/lineage/getLineageEdge/{end}/{end}")
    text = ((found or {}).get("edge") or {}).get("description")
    return _unpacked(text, pipeline) if text else None


def _packed(entries: Entries) -> str:
    """The server escapes `+` and `=` in a description, and cannot index a very long word."""
    content = json.dumps({"format": FORMAT, "entries": entries}, sort_keys=True, separators=(",", ":"))
    letters = base64.urlsafe_b64encode(zlib.compress(content.encode())).decode().rstrip("=")
    lines = (letters[start : start + _LINE_LENGTH] for start in range(0, len(letters), _LINE_LENGTH))
    return "\n".join([_HEADING, "", *lines])


def _unpacked(text: str, pipeline: Ref) -> Entries:
    try:
        packed = base64.urlsafe_b64decode("".join(text.partition("\n\n")[2].split()) + "==")
        content = json.loads(zlib.decompressobj().decompress(packed, LIMIT_MB << 20))
        version, entries = content["format"], content["entries"]
    except (ValueError, TypeError, KeyError, zlib.error) as error:
        raise LineageError(
            f"The record of earlier pushes, on the edge from {pipeline.fqn} to itself, has been edited. "
            "Delete that edge, and push again."
        ) from error
    if version != FORMAT:
        raise LineageError(f"{pipeline.fqn} was pushed by a later release of lineagekit. Upgrade this one.")
    return dict(entries)
