"""A document as OpenLineage events: a job for each dataset written, and one for each dataset checked."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from typing import Any
from uuid import NAMESPACE_URL, uuid5

from lineagekit.analysis.temporaries import fold_temporaries
from lineagekit.analysis.unread import Unread, what_is_unread
from lineagekit.export.catalogs.openlineage.names import EVERY_SERVICE, identities
from lineagekit.export.catalogs.openlineage.order import in_waves
from lineagekit.export.catalogs.openlineage.spellings import field_name, listable, node_name, without_nul
from lineagekit.export.catalogs.outcomes import results_by_dataset
from lineagekit.model.datasets import Column, Dataset, Step
from lineagekit.model.derivation import worked_out
from lineagekit.model.document import LineageDocument
from lineagekit.model.inputs import STAR, Input, RowInput
from lineagekit.model.names import without_secrets
from lineagekit.model.quality.results import CheckResult, CheckRun
from lineagekit.model.times import assume_utc
from lineagekit.model.types import DataType

Json = dict[str, Any]

_SPEC = "https://openlineage.io/spec"
_FACETS = {
    "columnLineage": ("1-2-0", "ColumnLineageDatasetFacet"),
    "schema": ("1-2-0", "SchemaDatasetFacet"),
    "dataQualityAssertions": ("1-1-0", "DataQualityAssertionsDatasetFacet"),
    "documentation": ("1-1-0", "DocumentationDatasetFacet"),
    "ownership": ("1-0-1", "OwnershipDatasetFacet"),
    "symlinks": ("1-0-1", "SymlinksDatasetFacet"),
    "tags": ("1-0-0", "TagsDatasetFacet"),
    "sql": ("1-1-0", "SQLJobFacet"),
}
_DIRECT = ("identity", "transformation", "aggregation")
# The facet has no field that says so, so this ends its `_producer`.
_PARTIAL = "#partial"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def openlineage_events(
    document: LineageDocument,
    *,
    namespace: str | Mapping[str, str] | None = None,
    results: CheckRun | None = None,
    event_time: datetime | None = None,
    static: bool = False,
) -> list[dict[str, Any]]:
    """`COMPLETE` RunEvents, or with `static` JobEvents. The same arguments give the same events.

    `namespace` is that of the tables, such as `postgres://db:5432`, or one for each service's name.
    `event_time` defaults to the time of `results`, else to the start of 1970.
    """
    given = {EVERY_SERVICE: namespace} if isinstance(namespace, str) else namespace or {}
    namespaces = {service: without_secrets(uri) for service, uri in given.items()}
    checked = results_by_dataset(document, results) if results else {}
    time = event_time or (results.started_at if results else _EPOCH)
    jobs = _Jobs(fold_temporaries(document), namespaces, what_is_unread(document))
    return [_event(job, time, static) for wave in in_waves(jobs.all(checked)) for job in wave]


def without_partial_schemas(event: Json) -> Json:
    """For a server that would replace a table's schema with the part of it that we know."""
    return event | {
        side: list(map(_without_partial_schema, event[side]))
        for side in ("inputs", "outputs")
        if side in event
    }


def _without_partial_schema(dataset: Json) -> Json:
    facets = dataset.get("facets", {})
    if not facets.get("schema", {}).get("_producer", "").endswith(_PARTIAL):
        return dataset
    return dataset | {"facets": {key: facet for key, facet in facets.items() if key != "schema"}}


class _Jobs:
    """The `job`, `inputs` and `outputs` of each event.

    A facet replaces the one that the server has, so one that is known only in part is left out. The
    exception is the schema at either end of column lineage, as Marquez links only the fields of a schema.
    """

    def __init__(self, document: LineageDocument, namespaces: Mapping[str, str], unread: Unread) -> None:
        self._project, self._unread = document.project, unread
        self._datasets = {dataset.name: dataset for dataset in document.datasets}
        self._names = {
            dataset.name: list(map(listable, identities(dataset, document.project, namespaces)))
            for dataset in document.datasets
        }
        self._steps: dict[str, list[Step]] = defaultdict(list)
        for step in document.steps:
            for name in step.writes:
                self._steps[name].append(step)

    def all(self, checked: Mapping[str, Sequence[CheckResult]]) -> Iterator[Json]:
        for name, dataset in sorted(self._datasets.items()):
            if dataset.upstream or not dataset.is_source:
                yield self._writing(dataset)
            if results := checked.get(name) or dataset.results:
                yield self._checking(dataset, results)

    def _writing(self, dataset: Dataset) -> Json:
        job: Json = {"namespace": self._project.name, "name": node_name(dataset.name)}
        statements = [step for step in self._steps[dataset.name] if step.sql]
        if statements and not self._is_unread(dataset) and dataset.name not in self._unread.may_lack_writers:
            query = ";\n\n".join(
                dict.fromkeys(str(step.sql).strip().removesuffix(";") for step in statements)
            )
            job["facets"] = _facet("sql", query=query, dialect=statements[0].dialect)
        has_lineage = not self._unread.may_lack_lineage(dataset)
        output = self._described(dataset, is_linked=has_lineage)
        if has_lineage:
            output["facets"] |= self._column_lineage(dataset)
        linked = {source for source, column in dataset.columns_read() if has_lineage and column != STAR}
        inputs = [
            self._described(self._datasets[name], is_linked=name in linked) for name in dataset.upstream
        ]
        return {"job": job, "inputs": inputs, "outputs": [output]}

    def _checking(self, dataset: Dataset, results: Sequence[CheckResult]) -> Json:
        # Assertions belong on an input, and a final table is the input of no job that writes.
        facets = _facet("dataQualityAssertions", assertions=[_assertion(result) for result in results])
        job = {"namespace": self._project.name, "name": node_name(f"{dataset.name}.checks")}
        return {"job": job, "inputs": [self._described(dataset) | {"inputFacets": facets}], "outputs": []}

    def _described(self, dataset: Dataset, *, is_linked: bool = False) -> Json:
        own, *others = self._names[dataset.name]
        facets = self._schema(dataset, is_linked)
        if others:
            links = [{**other._asdict(), "type": "TABLE"} for other in others]
            facets |= _facet("symlinks", identifiers=links)
        if dataset.description:
            facets |= _facet("documentation", description=dataset.description)
        if dataset.owner:
            facets |= _facet("ownership", owners=[{"name": dataset.owner}])
        facets |= self._tags(dataset)
        return {**own._asdict(), "facets": facets}

    def _schema(self, dataset: Dataset, is_linked: bool) -> Json:
        columns = _named_columns(dataset)
        may_lack_types = self._unread.may_lack_annotations(dataset) and any(
            column.type is None for column in columns
        )
        is_partial = may_lack_types or not dataset.columns_complete or self._is_unread(dataset)
        if not columns or (is_partial and not is_linked):
            return {}
        fields = [_field(field_name(column.name), column.type, column.description) for column in columns]
        facet = _facet("schema", fields=fields)
        if is_partial:
            facet["schema"]["_producer"] += _PARTIAL
        return facet

    def _tags(self, dataset: Dataset) -> Json:
        if self._unread.may_lack_annotations(dataset):
            return {}
        tags = [{"key": tag, "value": "true"} for tag in dataset.tags]
        for column in _named_columns(dataset):
            tags += [
                {"key": tag.name, "value": "true", "field": field_name(column.name)} for tag in column.tags
            ]
        return _facet("tags", tags=tags) if tags else {}

    def _is_unread(self, dataset: Dataset) -> bool:
        return dataset.name in self._unread.affected and dataset.row_confidence == "unknown"

    def _column_lineage(self, dataset: Dataset) -> Json:
        fields = {
            field_name(column.name): {
                "inputFields": self._input_fields(column.inputs, _explanation(dataset, column))
            }
            for column in _named_columns(dataset)
        }
        doubt = None if dataset.row_confidence == "exact" else f"({dataset.row_confidence})"
        return _facet("columnLineage", fields=fields, dataset=self._input_fields(dataset.row_inputs, doubt))

    def _input_fields(self, inputs: Iterable[Input | RowInput], description: str | None) -> list[Json]:
        kinds: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
        for edge in inputs:
            if edge.column != STAR:
                kinds[edge.dataset, edge.column][edge.kind] = None
        return [
            {
                **self._names[dataset][0]._asdict(),
                "field": field_name(column),
                "transformations": [_transformation(kind, description) for kind in its_kinds],
            }
            for (dataset, column), its_kinds in kinds.items()
        ]


def _named_columns(dataset: Dataset) -> list[Column]:
    return [column for column in dataset.columns if column.name != STAR]


def _event(job: Json, time: datetime, static: bool) -> Json:
    stamp = assume_utc(time).astimezone(UTC).isoformat()
    schema = f"{_SPEC}/2-0-2/OpenLineage.json#/$defs/{'JobEvent' if static else 'RunEvent'}"
    head: Json = {"eventTime": stamp, "producer": _producer(), "schemaURL": schema}
    content = json.dumps([stamp, job])
    if not static:
        head |= {
            "eventType": "COMPLETE",
            "run": {"runId": str(uuid5(NAMESPACE_URL, content))},
        }
    return head | (without_nul(job) if r"\u0000" in content else job)


@cache
def _producer() -> str:
    return f"pkg:generic/lineagekit@{version('lineagekit')}"


def _facet(key: str, **content: Any) -> Json:
    release, name = _FACETS[key]
    schema = f"{_SPEC}/facets/{release}/{name}.json#/$defs/{name}"
    return {key: _present(_producer=_producer(), _schemaURL=schema, **content)}


def _field(name: str, type_: DataType | None, description: str | None = None) -> Json:
    members = type_.members if type_ and type_.items else {}
    return _present(
        name=name,
        # Marquez tells fields apart by name and type, and takes one with no type for a new one each time.
        type=str(type_) if type_ and type_.family != "any" else "unknown",
        description=description,
        fields=[_field(member, inner) for member, inner in members.items()] or None,
    )


def _explanation(dataset: Dataset, column: Column) -> str | None:
    doubt = None if column.certainty == "exact" else f"({column.certainty})"
    return (
        " ".join(filter(None, (doubt, "\n".join(worked_out(dataset, column)) or column.expression))) or None
    )


def _transformation(kind: str, description: str | None) -> Json:
    return _present(
        type="DIRECT" if kind in _DIRECT else "INDIRECT", subtype=kind.upper(), description=description
    )


def _assertion(result: CheckResult) -> Json:
    return _present(
        assertion=result.kind,
        success=result.status == "PASS",
        column=field_name(result.columns[0]) if len(result.columns) == 1 else None,
        name=result.name,
        severity="error" if result.severity == "fail" else "warn",
        expected=_text(result.expected),
        actual=_text(result.observed),
    )


def _text(value: object) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _present(**values: Any) -> Json:
    return {key: value for key, value in values.items() if value is not None}
