"""Column-level lineage for Polars and SQL pipelines.

Importing the package registers `LazyFrame.lineage`. Everything else loads when it is first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lineagekit.runtime.namespace import LineageNamespace, lineage

if TYPE_CHECKING:
    from lineagekit.analysis.diff import LineageDiff, diff_documents
    from lineagekit.export.openlineage import openlineage_events
    from lineagekit.export.openlineage_push import push_openlineage
    from lineagekit.export.openmetadata.client import OpenMetadataCatalog
    from lineagekit.export.openmetadata.sdk import openmetadata_sdk_requests
    from lineagekit.export.service_client import record_run
    from lineagekit.frames.reader import from_explain, from_polars
    from lineagekit.model.diagnostics import Diagnostic
    from lineagekit.model.document import LineageDocument
    from lineagekit.model.errors import LineageError
    from lineagekit.model.graph import LineageGraph
    from lineagekit.model.traversal import Hop, Node
    from lineagekit.project.loading import from_project
    from lineagekit.project.python.steps import dataset
    from lineagekit.runtime.tracing import trace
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
    "record_run": "export.service_client",
    "diff_documents": "analysis.diff",
    "LineageDiff": "analysis.diff",
    "openlineage_events": "export.openlineage",
    "push_openlineage": "export.openlineage_push",
    "OpenMetadataCatalog": "export.openmetadata.client",
    "openmetadata_sdk_requests": "export.openmetadata.sdk",
    "Diagnostic": "model.diagnostics",
    "Hop": "model.traversal",
    "LineageDocument": "model.document",
    "LineageError": "model.errors",
    "LineageGraph": "model.graph",
    "Node": "model.traversal",
    "dataset": "project.python.steps",
    "from_explain": "frames.reader",
    "from_polars": "frames.reader",
    "from_project": "project.loading",
    "from_sql": "sql.reader",
    "trace": "runtime.tracing",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'lineagekit' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"lineagekit.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
