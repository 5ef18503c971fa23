"""Column-level lineage for Polars and SQL pipelines.

Importing the package registers `LazyFrame.lineage`. Everything else loads when it is first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lineagekit.runtime.namespace import LineageNamespace, lineage

if TYPE_CHECKING:
    from lineagekit.analysis.diff import LineageDiff, diff_documents
    from lineagekit.export.catalogs.openlineage.events import openlineage_events
    from lineagekit.export.catalogs.openlineage.push import push_openlineage
    from lineagekit.export.catalogs.openmetadata.client import OpenMetadataCatalog
    from lineagekit.export.catalogs.openmetadata.sdk import openmetadata_sdk_requests
    from lineagekit.export.catalogs.service import record_run
    from lineagekit.frames.reader import from_explain, from_polars
    from lineagekit.model.diagnostics import Diagnostic
    from lineagekit.model.document import LineageDocument
    from lineagekit.model.edges import Hop, Node
    from lineagekit.model.errors import LineageError
    from lineagekit.model.graph import LineageGraph
    from lineagekit.project.formats.python.steps import dataset
    from lineagekit.project.loading import from_project
    from lineagekit.runtime.trace.session import trace
    from lineagekit.sql.reader import from_sql

__all__ = [
    "Diagnostic",
    "Hop",
    "LineageDiff",
    "LineageDocument",
    "LineageError",
    "LineageGraph",
    "LineageNamespace",
    "Node",
    "OpenMetadataCatalog",
    "dataset",
    "diff_documents",
    "from_explain",
    "from_polars",
    "from_project",
    "from_sql",
    "lineage",
    "openlineage_events",
    "openmetadata_sdk_requests",
    "push_openlineage",
    "record_run",
    "trace",
]

_HOMES = {
    "record_run": "export.catalogs.service",
    "diff_documents": "analysis.diff",
    "LineageDiff": "analysis.diff",
    "openlineage_events": "export.catalogs.openlineage.events",
    "push_openlineage": "export.catalogs.openlineage.push",
    "OpenMetadataCatalog": "export.catalogs.openmetadata.client",
    "openmetadata_sdk_requests": "export.catalogs.openmetadata.sdk",
    "Diagnostic": "model.diagnostics",
    "Hop": "model.edges",
    "LineageDocument": "model.document",
    "LineageError": "model.errors",
    "LineageGraph": "model.graph",
    "Node": "model.edges",
    "dataset": "project.formats.python.steps",
    "from_explain": "frames.reader",
    "from_polars": "frames.reader",
    "from_project": "project.loading",
    "from_sql": "sql.reader",
    "trace": "runtime.trace.session",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'lineagekit' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"lineagekit.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
