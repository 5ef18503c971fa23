"""Taking secrets out of what users write beside their code: descriptions, links, contracts and rules."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from lineagekit.model.datasets import Column, Dataset, Exposure
from lineagekit.model.quality.contracts import ContractField, ContractTerms
from lineagekit.model.quality.results import CheckResult
from lineagekit.model.quality.rules import Rule
from lineagekit.model.secrets.rules import rule_without_secrets, value_without_secrets, without_values_of
from lineagekit.model.secrets.text import description_without_secrets, is_secret_name


def dataset_without_secrets(dataset: Dataset) -> Dataset:
    """The dataset itself, if it has none."""
    is_described = dataset.description or any(column.description for column in dataset.columns)
    if not (is_described or dataset.rules or dataset.contract):
        return dataset
    names = shown_names(dataset.rules)
    shown = replace(
        dataset,
        description=_described(dataset.description),
        columns=[_column(column, names) for column in dataset.columns],
        rules=_rules(dataset.rules, names),
        contract=dataset.contract and _contract(dataset.contract, names),
        results=dataset.results and tuple(results_without_secrets(dataset.results, dataset.rules)),
        not_run=dataset.not_run and reasons_without_secrets(dataset.not_run, dataset.rules),
    )
    return dataset if shown == dataset else shown


def contract_without_secrets(terms: ContractTerms) -> ContractTerms:
    return _contract(terms, shown_names(terms.rules))


def exposure_without_secrets(exposure: Exposure) -> Exposure:
    return replace(exposure, url=_described(exposure.url), description=_described(exposure.description))


def shown_names(rules: Iterable[Rule]) -> dict[str, str]:
    """A new name for each rule whose own holds a secret. Two that differed only in that still differ."""
    wanted = {rule.name: rule_without_secrets(rule).name for rule in rules}
    taken, names = set(wanted), {}
    for name, shown in wanted.items():
        if shown != name:
            numbered = (shown if number == 1 else f"{shown} #{number}" for number in range(1, len(taken) + 2))
            names[name] = next(each for each in numbered if each not in taken)
            taken.add(names[name])
    return names


def results_without_secrets(results: Iterable[CheckResult], rules: Iterable[Rule]) -> list[CheckResult]:
    """For results that dbt or an earlier release has worded."""
    by_name = {rule.name: rule for rule in rules}
    names = shown_names(by_name.values())

    def shown(result: CheckResult, rule: Rule) -> CheckResult:
        return replace(
            result,
            name=names.get(result.name, result.name),
            message=without_values_of(rule, result.message),
            expected=without_values_of(rule, text) if isinstance(text := result.expected, str) else text,
        )

    return [shown(result, by_name[result.name]) if result.name in by_name else result for result in results]


def reasons_without_secrets(not_run: Mapping[str, str], rules: Iterable[Rule]) -> dict[str, str]:
    """The same, for why checks did not run."""
    by_name = {rule.name: rule for rule in rules}
    names = shown_names(by_name.values())
    return {
        names.get(name, name): without_values_of(by_name[name], reason) if name in by_name else reason
        for name, reason in not_run.items()
    }


def _described(text: str | None) -> str | None:
    return text and description_without_secrets(text)


def _column(column: Column, names: Mapping[str, str]) -> Column:
    if not (column.description or names):
        return column
    rules = tuple(names.get(name, name) for name in column.rules)
    return replace(column, description=_described(column.description), rules=rules)


def _rules(rules: Iterable[Rule], names: Mapping[str, str]) -> tuple[Rule, ...]:
    return tuple(replace(rule_without_secrets(rule), name=names.get(rule.name, rule.name)) for rule in rules)


def _contract(terms: ContractTerms, names: Mapping[str, str]) -> ContractTerms:
    return replace(
        terms,
        description=_described(terms.description),
        fields=tuple(map(_field, terms.fields)),
        rules=_rules(terms.rules, names),
        schema_rules=terms.schema_rules and _rules(terms.schema_rules, names),
    )


def _field(field: ContractField, *, is_in_a_secret: bool = False) -> ContractField:
    is_secret = is_in_a_secret or is_secret_name(field.name)
    return replace(
        field,
        description=_described(field.description),
        default=value_without_secrets(field.default, is_secret=is_secret),
        members=tuple(_field(member, is_in_a_secret=is_secret) for member in field.members),
    )
