"""Delta and Iceberg scans. Their typed view hangs, and their text shows neither table nor columns.

The serialised plan does hold each table, so there a marked, empty frame can take the scan's place.
"""

import io
import json
import pickle
from typing import Any

import polars as pl

from lineagekit.frames import markers

DATASET_SCAN = "PythonDataset SCAN"
_MOST_BYTES = 4_000_000


class _LimitedBuffer(io.BytesIO):
    """Serialising copies in-memory frames, so it is given up on a plan that holds large ones."""

    def write(self, data: Any) -> int:
        if self.tell() > _MOST_BYTES:
            raise OverflowError
        return super().write(data)


def with_tables_marked(frame: pl.LazyFrame) -> pl.LazyFrame | None:
    """The same query over marked placeholders; None if it holds large frames or cannot be pickled."""
    buffer = _LimitedBuffer()
    try:
        frame._ldf.serialize_json(buffer)
        plan = json.loads(buffer.getvalue(), object_hook=_replace_scan)
        return pl.LazyFrame.deserialize(io.StringIO(json.dumps(plan)), format="json")
    except (pl.exceptions.PolarsError, ArithmeticError, AttributeError, LookupError, OSError, ValueError):
        return None


def _replace_scan(node: dict[str, Any]) -> Any:
    match node:
        case {"Scan": {"scan_type": {"PythonDataset": {"dataset_object": {"dataset_object": list(data)}}}}}:
            # Polars pickled this a moment ago, in this process, behind a header of its own.
            dataset = pickle.loads(bytes(data[data.index(pickle.PROTO[0]) :]))
            uri = dataset.table_uri() if hasattr(dataset, "table_uri") else dataset.table.get().location()
            empty = pl.LazyFrame(schema=pl.Schema(dataset.schema()))
            buffer = io.BytesIO()
            markers.mark_source(empty, "", uri)._ldf.serialize_json(buffer)
            return json.loads(buffer.getvalue())
    return node
