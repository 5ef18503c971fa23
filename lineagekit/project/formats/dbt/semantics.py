"""dbt's semantic models, metrics and saved queries, as exposures that read columns."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

from pydantic import ValidationError

from lineagekit.model.datasets import ColumnName, Dataset, Exposure
from lineagekit.model.diagnostics import Diagnostic, did_you_mean
from lineagekit.model.errors import LineageError
from lineagekit.project.formats.dbt.manifest import Manifest, Node, Record
from lineagekit.sql.reader import columns_read

_CALL = re.compile(r"\b(Dimension|TimeDimension|Entity|Metric)\(([^()]*)\)")
_QUOTED = re.compile(r"""['"](\w+)['"]""")
_LIST = re.compile(r"\[([^\]]*)\]")


# --- As the manifest has them ---


class Window(Record):
    name: str
    window_groupings: tuple[str, ...] = ()


class Element(Record):
    """An entity, a dimension or a measure."""

    name: str = ""
    type: str = ""
    expr: str | bool | int | float | None = None
    agg_time_dimension: str | None = None
    non_additive_dimension: Window | None = None
    semantic_model: str = ""

    @property
    def sql(self) -> str:
        return self.name if self.expr is None else str(self.expr)


class SemanticModel(Node):
    entities: tuple[Element, ...] = ()
    dimensions: tuple[Element, ...] = ()
    measures: tuple[Element, ...] = ()
    defaults: Element = Element()
    primary_entity: str | None = None

    @property
    def elements(self) -> list[Element]:
        return [*self.entities, *self.dimensions, *self.measures]

    def named(self, *names: str) -> list[Element]:
        """Its entities and dimensions of these names."""
        return [element for element in (*self.entities, *self.dimensions) if element.name in names]

    def is_identified_by(self, entity: str) -> bool:
        keys = [own.name for own in self.entities if own.type != "foreign"]
        return entity in (self.primary_entity, *keys)


class MetricInput(Record):
    """A measure or another metric."""

    name: str
    filter: Any = None


class Conversion(Record):
    entity: str = ""
    base_measure: MetricInput | None = None
    conversion_measure: MetricInput | None = None
    base_metric: MetricInput | None = None
    conversion_metric: MetricInput | None = None
    constant_properties: tuple[dict[str, str], ...] = ()


class Cumulation(Record):
    metric: MetricInput | None = None


class MetricParams(Record):
    measure: MetricInput | None = None
    numerator: MetricInput | None = None
    denominator: MetricInput | None = None
    metrics: tuple[MetricInput, ...] = ()
    expr: str | bool | int | float | None = None
    conversion_type_params: Conversion | None = None
    cumulative_type_params: Cumulation = Cumulation()
    metric_aggregation_params: Element | None = None

    @property
    def measures_used(self) -> list[MetricInput]:
        conversion = self.conversion_type_params or Conversion()
        return list(filter(None, [self.measure, conversion.base_measure, conversion.conversion_measure]))

    @property
    def metrics_used(self) -> list[MetricInput]:
        conversion = self.conversion_type_params or Conversion()
        single = [self.numerator, self.denominator, self.cumulative_type_params.metric]
        return [*self.metrics, *filter(None, [*single, conversion.base_metric, conversion.conversion_metric])]


class Metric(Node):
    type_params: MetricParams = MetricParams()
    filter: Any = None


class QueryParams(Record):
    metrics: tuple[str, ...] = ()
    group_by: tuple[str, ...] = ()
    where: Any = None


class SavedQuery(Node):
    query_params: QueryParams = QueryParams()


class _Records(Record):
    semantic_models: dict[str, SemanticModel]
    metrics: dict[str, Metric]
    saved_queries: dict[str, SavedQuery]


def _records(manifest: Manifest) -> _Records:
    """They are checked apart from the rest of the manifest, so that a fault in them hides no model."""
    try:
        return _Records.model_validate(manifest.stated)
    except ValidationError as error:
        first = error.errors(include_url=False)[0]
        raise LineageError(
            f"The metrics are left out, as {'.'.join(map(str, first['loc']))} in the manifest is not as dbt "
            f"writes it ({first['msg']}). Run `dbt parse` again."
        ) from error


# --- What they read ---


class _Use(NamedTuple):
    """An expression over the table of a semantic model."""

    model: str
    sql: str


class _Reads(NamedTuple):
    uses: set[_Use]
    homes: set[str]
    """The semantic models whose rows are aggregated, and at which each join starts."""


class SemanticLayer:
    def __init__(self, manifest: Manifest, datasets: Mapping[str, Dataset], dialect: str | None) -> None:
        """`datasets` has that of each stored node, by the node's id."""
        records = _records(manifest)
        self._queries, self._dialect = records.saved_queries.values(), dialect
        self._owners = {group.name: group.owner.label for group in manifest.groups.values()}
        self._datasets = {
            model.name: datasets[parent]
            for model in records.semantic_models.values()
            for parent in model.depends_on.nodes[:1]
            if parent in datasets
        }
        self._models = {model.name: model for model in records.semantic_models.values()}
        self._metrics = {metric.name: metric for metric in records.metrics.values()}
        self._measures = {m.name: (model, m) for model in self._models.values() for m in model.measures}
        self._of_metrics: dict[str, _Reads] = {}
        self._columns: dict[_Use, list[str]] = {}

    def exposures(self, file_of: Callable[[Node], str]) -> Iterator[Exposure]:
        """Each is named as dbt's `--select` names it, as a metric may have a semantic model's name."""
        readers: list[tuple[Node, Iterable[_Use]]] = [
            *((model, _uses_of(model, model.elements)) for model in self._models.values()),
            *((metric, self._of_metric(metric.name).uses) for metric in self._metrics.values()),
            *((query, self._of_query(query)) for query in self._queries),
        ]
        for node, uses in readers:
            known = [use for use in uses if use.model in self._datasets]
            reads = {self._datasets[use.model].name for use in known}
            columns = {
                ColumnName(self._datasets[use.model].name, name) for use in known for name in self._read(use)
            }
            if reads:
                yield Exposure(
                    f"{node.resource_type}:{node.name}",
                    node.resource_type.replace("_", " "),
                    self._owners.get(node.group or ""),
                    description=node.description.strip() or None,
                    reads=tuple(sorted(reads)),
                    columns=tuple(sorted(columns)),
                    file=file_of(node),
                )

    def missing_columns(self, file_of: Callable[[Node], str]) -> Iterator[Diagnostic]:
        """Each is told where its expression is written, and not for every metric built on that."""
        for node, name, use in self._definitions():
            if (dataset := self._datasets.get(use.model)) is None:
                continue
            for column in self._read(use):
                if not dataset.column(column):
                    near = did_you_mean(column, [known.name for known in dataset.columns])
                    message = (
                        f"{name} reads `{column}`, which {dataset.name} does not have."
                        f"{near or ' Correct its `expr`, or add the column.'}"
                    )
                    yield Diagnostic(
                        "error", "metric-unknown-column", message, file_of(node), None, dataset.name
                    )

    def _definitions(self) -> Iterator[tuple[Node, str, _Use]]:
        for model in self._models.values():
            for element in model.elements:
                title = f"`{element.name}` of the semantic model `{model.name}`"
                yield model, title, _Use(model.name, element.sql)
        for metric in self._metrics.values():
            if own := self._own_measure(metric):
                yield metric, f"The metric `{metric.name}`", _Use(own[0].name, own[1].sql)

    def _read(self, use: _Use) -> list[str]:
        """The columns, spelt as their dataset spells them. One that lists only some gains the others."""
        if use not in self._columns:
            dataset = self._datasets[use.model]
            listed = [column.name for column in dataset.columns]
            names = [use.sql] if dataset.column(use.sql) else columns_read(use.sql, listed, self._dialect)
            if names is None:
                names = [word for word in re.findall(r"\w+", use.sql) if dataset.column(word)]
            self._columns[use] = [
                column.name if (column := dataset.presume_column(name)) else name for name in names
            ]
        return self._columns[use]

    def _own_measure(self, metric: Metric) -> tuple[SemanticModel, Element] | None:
        """From dbt 1.12, a simple metric may be its own measure."""
        aggregation = metric.type_params.metric_aggregation_params
        if aggregation is None or aggregation.semantic_model not in self._models:
            return None
        expr = aggregation.expr if metric.type_params.expr is None else metric.type_params.expr
        measure = aggregation.model_copy(update={"name": metric.name, "expr": expr})
        return self._models[aggregation.semantic_model], measure

    def _of_metric(self, name: str) -> _Reads:
        if name in self._of_metrics:
            return self._of_metrics[name]
        # It is kept before it is filled, so that metrics which are built on each other end.
        reads = self._of_metrics[name] = _Reads(set(), set())
        if (metric := self._metrics.get(name)) is None:
            return reads
        params = metric.type_params
        parts = [_of_measure(*own)] if (own := self._own_measure(metric)) else []
        for given in params.measures_used:
            if given.name in self._measures:
                parts.append(self._filtered(_of_measure(*self._measures[given.name]), given))
        parts += [self._filtered(self._of_metric(given.name), given) for given in params.metrics_used]
        for part in parts:
            reads.uses.update(part.uses)
            reads.homes.update(part.homes)
        reads.uses.update(self._of_calls(metric.filter, reads.homes))
        if conversion := params.conversion_type_params:
            shared = [name for pair in conversion.constant_properties for name in pair.values()]
            reads.uses.update(self._named(reads.homes, conversion.entity, *shared))
        return reads

    def _filtered(self, reads: _Reads, given: MetricInput) -> _Reads:
        return _Reads(reads.uses | set(self._of_calls(given.filter, reads.homes)), reads.homes)

    def _of_query(self, query: SavedQuery) -> set[_Use]:
        params = query.query_params
        metrics = [self._of_metric(name) for name in params.metrics]
        homes = {home for metric in metrics for home in metric.homes}
        uses = set(self._of_calls([params.group_by, params.where], homes))
        return uses.union(*(metric.uses for metric in metrics))

    def _of_calls(self, templates: Any, homes: set[str]) -> Iterator[_Use]:
        """What `Dimension('customer__region')` and its kin read, with the keys of the joins to there."""
        for kind, arguments in (call for text in _texts(templates) for call in _CALL.findall(text)):
            listed = _QUOTED.findall(" ".join(_LIST.findall(arguments)))
            name = _first_name(_LIST.sub("", arguments))
            if kind == "Metric":
                inner = self._of_metric(name)
                yield from inner.uses
                keys = [key for entity in listed for key in entity.split("__")]
                yield from self._named(homes | inner.homes, *keys)
            else:
                yield from self._along([*listed, *name.split("__")], homes)

    def _along(self, path: list[str], homes: set[str]) -> Iterator[_Use]:
        """`path` is entities, then a dimension or an entity, and then perhaps a grain of time."""
        here = homes
        for entity, following in pairwise(path):
            there = {
                model.name
                for model in self._models.values()
                if model.is_identified_by(entity) and model.named(following)
            }
            if not there:
                break
            if joining := here - there:
                yield from self._named(joining | there, entity)
            here, path = there if joining else here, path[1:]
        yield from self._named(here, path[0])

    def _named(self, models: Iterable[str], *names: str) -> Iterator[_Use]:
        for model in map(self._models.__getitem__, models):
            yield from _uses_of(model, model.named(*names))


def _uses_of(model: SemanticModel, elements: Iterable[Element]) -> list[_Use]:
    return [_Use(model.name, element.sql) for element in elements]


def _of_measure(model: SemanticModel, measure: Element) -> _Reads:
    names = [measure.agg_time_dimension or model.defaults.agg_time_dimension or ""]
    if window := measure.non_additive_dimension:
        names += [window.name, *window.window_groupings]
    return _Reads(set(_uses_of(model, [measure, *model.named(*names)])), {model.name})


def _first_name(arguments: str) -> str:
    found = _QUOTED.search(arguments)
    return found[1].lower() if found else ""


def _texts(value: Any) -> Iterator[str]:
    """Every string in a filter, whose shape differs between versions of dbt."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
