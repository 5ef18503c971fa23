"""The saved form of a graph: all that any exporter, `diff` or the service needs."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import fields, replace
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import (
    BaseModel,
    SerializerFunctionWrapHandler,
    TypeAdapter,
    ValidationError,
    model_serializer,
    model_validator,
)

from lineagekit.model.datasets import Column, Dataset, Exposure, Project, Step
from lineagekit.model.derivation import steps_are_in_order
from lineagekit.model.diagnostics import CONFIDENCES, Confidence, Diagnostic
from lineagekit.model.errors import LineageError
from lineagekit.model.io.files import read_text, write_text
from lineagekit.model.io.json_layout import Lines, object_pieces, one_line, run_pieces
from lineagekit.model.needs import Need
from lineagekit.model.wording import words

DOCUMENT_LIMIT_MB = 2048
_ALWAYS_SAVED = {
    Dataset: words(
        "name kind uri catalog_name aliases file line upstream columns columns_complete row_inputs "
        "row_confidence row_fingerprint description owner tags contract rules results"
    ),
    Column: words(
        "name type type_guessed confidence declared inputs expression file line fingerprint description "
        "description_from tags rules"
    ),
}
"""Programs count on these keys. Any other field is left out where it is null or empty by default."""
_LEFT_OUT_IF: dict[type, dict[str, tuple[object, ...]]] = {
    record: {
        field.name: (None,) if field.default is None else ((), [], {})
        for field in fields(record)
        if field.name not in keys
    }
    for record, keys in _ALWAYS_SAVED.items()
}
_RUNS_BY = {"steps": "file", "exposures": "name", "diagnostics": "file", "needs": "file"}
_PARAMETER_SHAPES: dict[str, type] = {"path": list, "allowed": list, "forbidden": list, "must": dict}


class LineageDocument(BaseModel):
    """Column-level lineage, as stored in `lineage.json`."""

    format_version: Literal[1]
    project: Project = Project()
    datasets: list[Dataset]
    steps: list[Step] = []
    exposures: list[Exposure] = []
    diagnostics: list[Diagnostic] = []
    needs: list[Need] | None = None
    """Left out where they are not known."""
    code_fingerprints: dict[str, str] | None = None
    """In a saved trace, a hash of each of the project's files that ran; left out of any other document."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        names = Counter(dataset.name for dataset in self.datasets)
        for dataset in self.datasets:
            if names[dataset.name] > 1:
                raise ValueError(f"the dataset `{dataset.name}` is listed twice")
            read = {name for name, _ in dataset.columns_read()}.union(dataset.upstream)
            if missing := [name for name in read if name not in names]:
                raise ValueError(f"`{dataset.name}` reads `{min(missing)}`, which is not listed")
            dataset.upstream = tuple(sorted(read))
            if not steps_are_in_order(dataset):
                raise ValueError(f"a formula of `{dataset.name}` uses a step that does not come before it")
            for rule in (*dataset.rules, *(dataset.contract.rules if dataset.contract else ())):
                for key, shape in _PARAMETER_SHAPES.items():
                    if not isinstance(rule.params.get(key), shape | None) and rule.kind != "custom":
                        raise ValueError(f"`{key}` of the rule `{rule.name}` is not a {shape.__name__}")
        return self

    # With a return type, pydantic would describe the saved form by that type and not by the fields.
    @model_serializer(mode="wrap")
    def _saved_form(self, serialize: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        saved: dict[str, Any] = serialize(self)
        _leave_out_nulls([saved], ("needs", "code_fingerprints"))
        for dataset in saved.get("datasets", ()):
            _leave_out_defaults(Dataset, [dataset])
            _leave_out_defaults(Column, dataset.get("columns", ()))
        _leave_out_nulls(saved.get("exposures", ()), ("columns", "file"))
        _leave_out_nulls(saved.get("steps", ()), ("code_fingerprint",))
        _leave_out_nulls(saved.get("needs", ()), Need.__slots__)
        return saved

    @classmethod
    def load(cls, path: str | Path) -> "LineageDocument":
        """Read a saved `lineage.json`."""
        return parse_document(read_text(Path(path), limit_mb=DOCUMENT_LIMIT_MB), str(path))

    def save(self, path: str | Path) -> None:
        """Write `lineage.json`, atomically, with the same bytes on every run."""
        write_text(Path(path), json_pieces(self))


def _leave_out_nulls(records: Iterable[dict[str, Any]], keys: Iterable[str]) -> None:
    for record in records:
        for key in keys:
            if record.get(key) is None:
                record.pop(key, None)


def _leave_out_defaults(kind: type, records: Iterable[dict[str, Any]]) -> None:
    for record in records:
        for key, defaults in _LEFT_OUT_IF[kind].items():
            if key in record and record[key] in defaults:
                del record[key]


def parse_document(text: str | bytes, origin: str) -> LineageDocument:
    """The document in `text`, or a `LineageError` that names `origin`."""
    try:
        return LineageDocument.model_validate_json(text)
    except ValidationError as error:
        first = error.errors(include_url=False)[0]
        if first["loc"] == ("format_version",) and isinstance(first["input"], int):
            cause = (
                f"has format version {first['input']}, which this release cannot read. Upgrade lineagekit."
            )
        else:
            where = ".".join(map(str, first["loc"]))
            problem = f"{where}: {first['msg']}" if where else first["msg"]
            cause = f"is not a lineage document ({problem}). Write it again with `lineagekit build`."
        raise LineageError(f"{origin} {cause}") from error


_DATASET, _COLUMN = TypeAdapter(Dataset).serializer, TypeAdapter(Column).serializer
_OPTIONAL = set(_LEFT_OUT_IF[Column])
_optional_values = attrgetter(*_OPTIONAL)
_DEFAULTS = _optional_values(Column(""))


def json_pieces(document: LineageDocument) -> Iterator[str]:
    """The document as JSON, a dataset at a time, so that a large one is never in memory twice."""
    saved = document.model_copy(update={"datasets": []}).model_dump(mode="json")
    members = {
        key: run_pieces(value, _RUNS_BY[key]) if key in _RUNS_BY else [one_line(value)]
        for key, value in saved.items()
    }
    members["datasets"] = run_pieces(map(_saved_dataset, document.datasets), "name")
    return object_pieces(members.items())


def _saved_dataset(dataset: Dataset) -> dict[str, Any]:
    """Columns are most of a document, so they go straight to text."""
    saved: dict[str, Any] = _DATASET.to_python(replace(dataset, columns=[]), mode="json")
    _leave_out_defaults(Dataset, [saved])
    saved["columns"] = Lines(map(_column_line, dataset.columns))
    return saved


def _column_line(column: Column) -> str:
    left_out = _OPTIONAL
    if _optional_values(column) != _DEFAULTS:
        left_out = {key for key, empty in _LEFT_OUT_IF[Column].items() if getattr(column, key) in empty}
    return _COLUMN.to_json(column, exclude=left_out).decode()


def count_confidences(document: LineageDocument) -> dict[Confidence, int]:
    """How many of the columns that steps write are exact, inferred and unknown."""
    written = (dataset for dataset in document.datasets if not dataset.is_source)
    counts = Counter(column.confidence for dataset in written for column in dataset.columns)
    return {confidence: counts[confidence] for confidence in CONFIDENCES}
