"""Putting contracts, rules and the results of checks on the graph."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from lineagekit.analysis.propagation import propagate
from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.build.catalog import CatalogEntry, Field
from lineagekit.model.datasets import Dataset, Tag
from lineagekit.model.diagnostics import Diagnostic, Location, Severity, by_place, did_you_mean, place
from lineagekit.model.errors import LineageError
from lineagekit.model.graph import LineageGraph
from lineagekit.model.io.files import read_text
from lineagekit.model.names import file_name
from lineagekit.model.quality.contract_changes import contract_changes
from lineagekit.model.quality.contracts import ContractField, ContractTerms
from lineagekit.model.quality.results import CheckRun
from lineagekit.model.quality.rules import Rule
from lineagekit.model.quality.type_fit import meets
from lineagekit.model.secrets.records import shown_names
from lineagekit.model.times import assume_utc
from lineagekit.model.types import DataType
from lineagekit.project.annotate.broken_contracts import broken_promises, stray_contracts
from lineagekit.project.dbt_names import table_meant

RESULTS_LIMIT_MB = 256


class ProjectContracts:
    """The contract of each dataset, collected before the steps are read."""

    def __init__(self, builder: GraphBuilder) -> None:
        self._builder = builder
        self.terms: dict[str, ContractTerms] = {}
        """By the dataset's name in the document."""

    def add(self, dataset: str, terms: ContractTerms) -> None:
        """Tie `terms` to a dataset, which takes its columns from them unless something else gives them."""
        catalog = self._builder.catalog
        entry = catalog.named(
            table_meant(dataset, catalog, Location(terms.file, terms.line), self._builder.report)
        )
        if doubt := entry.ambiguity(terms.file, terms.line):
            self._builder.report(doubt.diagnostic)
        terms = _within(terms, catalog.root)
        first = self.terms.setdefault(entry.name, terms)
        if first is not terms and contract_changes(first, terms):
            message = (
                f"{entry.name} already has a contract ({place(first.file, first.line)}), "
                "so this one is ignored. Keep one of them."
            )
            self._builder.report(Diagnostic("error", "duplicate-contract", message, terms.file, terms.line))
        self._builder.catalog.mark_declared(entry)
        if entry.fields is None and first.fields:
            self._builder.catalog.set_fields(entry, [Field(field.name) for field in first.fields])
        self.fill_types(entry)
        self._builder.show(entry)

    def fill_types(self, entry: CatalogEntry) -> None:
        """Give the contract's type to each column whose own is unknown or a guess."""
        if entry.fields and (terms := self.terms.get(entry.name)):
            promised = {field.name.lower(): field.stored_type for field in terms.fields}
            self._builder.catalog.set_fields(
                entry, [_filled(field, promised.get(field.name.lower())) for field in entry.fields]
            )


def _within(terms: ContractTerms, root: Path | None) -> ContractTerms:
    """A step may have loaded its contract by an absolute path, which no output may hold."""
    if not terms.file or (file := file_name(terms.file, root)) == terms.file:
        return terms
    return replace(terms, file=file, rules=tuple(replace(rule, file=file) for rule in terms.rules))


def _filled(field: Field, promised: DataType | None) -> Field:
    is_certain = field.type is not None and field.type.family != "null" and not field.type_guessed
    if promised is None or is_certain:
        return field
    lacks_items = promised.family in ("list", "struct") and not promised.items
    is_vague = promised.family == "number" or lacks_items
    if is_vague and field.type and meets(promised, field.type):
        return field
    # A frame needs one numeric type where the contract allows any, so what follows from it is a guess.
    return field._replace(type=promised, type_guessed=is_vague)


def annotate(
    graph: LineageGraph, contracts: Mapping[str, ContractTerms], rules: Mapping[str, Sequence[Rule]]
) -> None:
    """Attach both to the datasets that they name, report what the code breaks, and spread the tags."""
    found = [*graph.diagnostics]
    for name in sorted(graph.datasets.keys() & {*contracts, *rules}):
        dataset = graph.datasets[name]
        if terms := contracts.get(name):
            found.extend(broken_promises(dataset, terms))
            _attach_contract(dataset, terms)
        dataset.rules = _named_once([*(terms.rules if terms else ()), *dataset.rules, *rules.get(name, ())])
        _hide_secrets_in_names(dataset)
        found.extend(_attach_rules(dataset))
    found.extend(stray_contracts(graph))
    graph.diagnostics = by_place(found)
    propagate(graph.datasets)


def drop_overruled_comments(graph: LineageGraph, contracts: Mapping[str, ContractTerms]) -> None:
    """A contract's description comes before that of a COMMENT in SQL."""
    for name in contracts.keys() & graph.datasets.keys():
        dataset, terms = graph.datasets[name], contracts[name]
        if terms.description:
            dataset.description = None
        for field in terms.fields:
            if field.description and (column := dataset.column(field.name)):
                column.description = None


def _attach_contract(dataset: Dataset, terms: ContractTerms) -> None:
    dataset.contract = terms
    dataset.description = dataset.description or terms.description
    dataset.owner = dataset.owner or terms.owner
    dataset.tags = tuple(dict.fromkeys([*dataset.tags, *terms.tags]))
    for field in terms.fields:
        if column := dataset.presume_column(field.name):
            column.description = column.description or field.description
            column.tags = tuple(dict.fromkeys([*column.tags, *map(Tag, _tags(field))]))


def _tags(field: ContractField) -> Iterator[str]:
    """A struct or a list holds whatever its members are tagged as."""
    yield from field.tags
    for member in field.members:
        yield from _tags(member)


def _named_once(rules: Iterable[Rule]) -> tuple[Rule, ...]:
    named: dict[str, Rule] = {}
    for rule in rules:
        name, count = rule.name, 1
        while name in named and _demand(named[name]) != _demand(rule):
            count += 1
            name = f"{rule.name} #{count}"
        named.setdefault(name, replace(rule, name=name))
    return tuple(named.values())


def _hide_secrets_in_names(dataset: Dataset) -> None:
    """dbt names a test after the values that it lists, and each result and message goes by that name."""
    if not (names := shown_names(dataset.rules)):
        return

    def renamed(rules: Iterable[Rule]) -> tuple[Rule, ...]:
        return tuple(replace(rule, name=names.get(rule.name, rule.name)) for rule in rules)

    dataset.rules = renamed(dataset.rules)
    dataset.contract = dataset.contract and replace(dataset.contract, rules=renamed(dataset.contract.rules))


def _demand(rule: Rule) -> tuple[object, ...]:
    return rule.kind, rule.columns, rule.params, rule.severity, rule.tolerance, rule.nulls


def _attach_rules(dataset: Dataset) -> Iterator[Diagnostic]:
    promised = {field.name for field in dataset.contract.fields} if dataset.contract else set()
    for rule in dataset.rules:
        for name in rule.columns:
            if column := dataset.presume_column(name):
                column.rules = tuple(dict.fromkeys([*column.rules, rule.name]))
            elif name not in promised:
                near = did_you_mean(name, [column.name for column in dataset.columns])
                message = (
                    f"The rule `{rule.name}` reads `{name}`, which {dataset.name} does not have."
                    f"{near or ' Correct the rule, or add the column.'}"
                )
                # A rule that another engine runs may only ask whether the column is there.
                only_warns = rule.kind == "custom" and rule.severity == "warn"
                severity: Severity = "warning" if only_warns else "error"
                yield Diagnostic(severity, "rule-unknown-column", message, rule.file, rule.line, dataset.name)


def attach_results(graph: LineageGraph, run: CheckRun) -> None:
    """Put each outcome on its dataset. Outcomes of datasets that the graph lacks are reported."""
    for outcomes in run.datasets:
        if dataset := graph.datasets.get(outcomes.dataset):
            earlier = (result for result in dataset.results if result.name not in outcomes.not_run)
            merged = {result.name: result for result in (*earlier, *outcomes.results)}
            dataset.results = tuple(merged.values())
            reasons = dataset.not_run | outcomes.not_run
            dataset.not_run = {name: reason for name, reason in reasons.items() if name not in merged}
            dataset.checked_at = assume_utc(run.started_at)
        elif outcomes.results:
            message = (
                f"The results for {outcomes.dataset} are left out, as the project has no such dataset. "
                "Run `lineagekit check` again."
            )
            graph.diagnostics.append(Diagnostic("warning", "stale-results", message))


def load_results(path: Path) -> CheckRun:
    """Read what `lineagekit check --format json` wrote."""
    try:
        return CheckRun.model_validate_json(read_text(path, limit_mb=RESULTS_LIMIT_MB))
    except ValidationError as error:
        first = error.errors(include_url=False)[0]
        problem = ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
        raise LineageError(
            f"{path} holds no results of checks ({problem}). Write it with `lineagekit check --format json`."
        ) from error
