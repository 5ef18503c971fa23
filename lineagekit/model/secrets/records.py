"""Taking secrets out of what users write beside their code: descriptions, links, and the SQL of rules."""

from dataclasses import replace

from pydantic import JsonValue

from lineagekit.model.datasets import Dataset, Exposure
from lineagekit.model.quality.contracts import ContractField, ContractTerms
from lineagekit.model.quality.rules import Rule
from lineagekit.model.secrets.sql import sql_without_secrets
from lineagekit.model.secrets.text import HIDDEN, description_without_secrets, is_secret_name

_HOLDS_ANY_CODE = ("custom", "sql")


def dataset_without_secrets(dataset: Dataset) -> Dataset:
    """The dataset itself, if it has none."""
    is_described = dataset.description or any(column.description for column in dataset.columns)
    if not (is_described or dataset.rules or dataset.contract):
        return dataset
    shown = replace(
        dataset,
        description=_described(dataset.description),
        columns=[
            replace(column, description=_described(column.description)) if column.description else column
            for column in dataset.columns
        ],
        rules=tuple(map(_rule, dataset.rules)),
        contract=dataset.contract and _contract(dataset.contract),
    )
    return dataset if shown == dataset else shown


def exposure_without_secrets(exposure: Exposure) -> Exposure:
    return replace(exposure, url=_described(exposure.url), description=_described(exposure.description))


def _described(text: str | None) -> str | None:
    return text and description_without_secrets(text)


def _contract(terms: ContractTerms) -> ContractTerms:
    fields, rules = tuple(map(_field, terms.fields)), tuple(map(_rule, terms.rules))
    terms = replace(terms, schema_rules=terms.schema_rules and tuple(map(_rule, terms.schema_rules)))
    return replace(terms, description=_described(terms.description), fields=fields, rules=rules)


def _field(field: ContractField) -> ContractField:
    return replace(
        field, description=_described(field.description), members=tuple(map(_field, field.members))
    )


def _rule(rule: Rule) -> Rule:
    details = {key: description_without_secrets(text) for key, text in rule.details.items()}
    if rule.kind not in _HOLDS_ANY_CODE:
        return replace(rule, details=details) if details else rule
    return replace(
        rule, details=details, params={key: _value(key, value) for key, value in rule.params.items()}
    )


def _value(name: str, value: JsonValue) -> JsonValue:
    if isinstance(value, dict):
        return {key: _value(key, inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_value(name, item) for item in value]
    if not isinstance(value, str):
        return value
    return HIDDEN if is_secret_name(name) else description_without_secrets(sql_without_secrets(value))
