"""`LazyFrame.lineage`. The reader and the exporters load only when they are first used."""

from typing import TYPE_CHECKING, Any

import polars as pl

from lineagekit.frames.markers import mark_source
from lineagekit.frames.plan.native.objects import replace_plan
from lineagekit.model.errors import LineageError

if TYPE_CHECKING:
    from lineagekit.model.document import LineageDocument
    from lineagekit.model.graph import LineageGraph


class LineageNamespace:
    """The lineage of one LazyFrame."""

    def __init__(self, frame: pl.LazyFrame) -> None:
        self._frame = frame

    def add_source(self, *, name: str, uri: str, destination_table: str | None = None) -> pl.LazyFrame:
        """Name this frame as the dataset at `uri`, and return the same frame.

        `name` is a label for it. `destination_table` names the result of any query that reads it.
        """
        given = {"name": name, "uri": uri, "destination_table": destination_table}
        for parameter, text in given.items():
            is_optional = text is None and parameter == "destination_table"
            if not is_optional and not (isinstance(text, str) and text.strip()):
                raise LineageError(f"`add_source` needs a string that is not empty for `{parameter}`.")
        marked = mark_source(self._frame, name.strip(), uri.strip(), (destination_table or "").strip())
        replace_plan(self._frame, marked)
        return self._frame

    def graph(self) -> "LineageGraph":
        from lineagekit.frames.reader import from_polars

        return from_polars(self._frame)

    def to_json(self) -> "LineageDocument":
        """The document, as a pydantic model: `model_dump_json()` gives its text."""
        return self.graph().to_document()

    def to_markdown(self) -> str:
        """A report, with a diagram and a table of the columns."""
        from lineagekit.export.reports.markdown import markdown_report

        return markdown_report(self.to_json())

    def extract(self) -> list[dict[str, Any]]:
        """The OpenMetadata lineage request for each source."""
        from lineagekit.export.catalogs.openmetadata.offline import lineage_requests

        return lineage_requests(self.to_json())


def lineage(frame: pl.LazyFrame) -> LineageNamespace:
    """`frame.lineage`, in a form that type checkers can follow."""
    if not isinstance(frame, pl.LazyFrame):
        raise LineageError(f"`lineage` takes a Polars LazyFrame, not {type(frame).__name__}.")
    return LineageNamespace(frame)


pl.api.register_lazyframe_namespace("lineage")(LineageNamespace)
