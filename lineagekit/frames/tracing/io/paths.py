"""The paths that a call to Polars names, and the datasets that they stand for."""

import os
import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from lineagekit.frames.tracing.files.events import absolute
from lineagekit.frames.tracing.hooks import Call
from lineagekit.frames.tracing.tracer import Tracer
from lineagekit.model.build.catalog import Catalog, CatalogEntry


def paths_read(call: Call) -> list[str]:
    """Empty for bytes in memory."""
    source = call.given.get("source")
    paths = [_path(item) for item in (source if isinstance(source, list | tuple) else [source])]
    return [path for path in paths if path] if all(paths) else []


def name_written(call: Call) -> str | None:
    """A path or a table's name; None for a buffer, or for text that is returned."""
    return _path(target_of(call)[1])


def target_of(call: Call) -> tuple[str, Any]:
    """Where a writer writes, and the parameter that says so."""
    named = ((key, call.given.get(key)) for key in ("path", "file", "target", "table_name", "workbook"))
    return next(((key, target) for key, target in named if target is not None), ("", None))


def _path(target: Any) -> str | None:
    """Also that of an open file, a partitioned folder, a workbook, or a Delta or Iceberg table."""
    if isinstance(target, str | os.PathLike):
        return str(os.fspath(target))
    if callable(location := getattr(target, "location", None)):
        return str(location())
    inner = getattr(target, "_pl_partition_by", target)
    for name in ("table_uri", "base_path", "_base_path", "filename", "name"):
        if isinstance(path := getattr(inner, name, None), str | os.PathLike) and str(path)[:1] != "<":
            return str(os.fspath(path))
    return None


def entry_at(catalog: Catalog, path: str) -> CatalogEntry:
    """A relative path is from the working directory, which need not be the project's folder."""
    if "://" not in path and not path.startswith("~") and not Path(path).is_absolute() and catalog.root:
        path = os.path.relpath(path, catalog.root)
    return catalog.at(path)


def entry_named(tracer: Tracer, path: str) -> CatalogEntry:
    """The dataset at a path of the call under way. No value from outside the code stands in its name."""
    catalog, hidden = tracer.builder.catalog, tracer.python_values.names.hidden(path)
    if "://" not in path and (name := tracer.trail.temporary_name(absolute(path))):
        return catalog.at(name)
    return declared_or_hidden(catalog, path, hidden)


def declared_or_hidden(catalog: Catalog, path: str, hidden: str) -> CatalogEntry:
    if hidden != path and ((entry := entry_at(catalog, path)).declared or entry.lists_its_columns):
        return entry
    return catalog.at(hidden) if hidden.startswith("<") else entry_at(catalog, hidden)


def entry_read(tracer: Tracer, path: str) -> CatalogEntry:
    """A glob in a folder that the script has written is that folder."""
    folder = re.split(r"/[^/]*[*?\[]", path)[0]
    return (
        tracer.trail.stored.get(absolute(path))
        or tracer.trail.stored.get(absolute(folder))
        or entry_named(tracer, path)
    )


def entries_read(tracer: Tracer, path: str) -> list[CatalogEntry]:
    """A glob or a folder takes in the files under it that the script has written."""
    entry, pattern = entry_read(tracer, path), absolute(path)
    members = [
        member
        for file, member in tracer.trail.stored.items()
        if file.startswith(pattern + os.sep) or fnmatchcase(file, pattern.replace("**/", ""))
    ]
    return [entry] if tracer.builder.is_written(entry) or not members else list(dict.fromkeys(members))
