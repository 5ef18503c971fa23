"""What changed in the promises on the data: contracts, rules, and where `pii` goes."""

from collections.abc import Iterator
from dataclasses import replace

from lineagekit.analysis.diff.changes import Grade
from lineagekit.analysis.diff.findings import Finding
from lineagekit.analysis.diff.matching import Matching, Pair
from lineagekit.analysis.diff.sides import is_private, is_unreadable
from lineagekit.analysis.propagation import is_pii
from lineagekit.model.datasets import Column, Dataset, Tag
from lineagekit.model.edges import Node
from lineagekit.model.lookup import column_node
from lineagekit.model.quality.contract_changes import (
    ContractChange,
    contract_changes,
    needs_major_version,
    rule_changes,
)
from lineagekit.model.quality.contracts import ContractTerms
from lineagekit.model.quality.rules import DBT_ID, Rule

_WHOM = {
    (True, True): " This breaks readers and writers.",
    (True, False): " This breaks readers.",
    (False, True): " This breaks writers, and stored data may not meet it.",
    (False, False): "",
}


def guarantee_changes(matching: Matching) -> Iterator[Finding]:
    for pair in matching.pairs:
        yield from _contract(pair)
        is_readable = not (is_unreadable(pair.old) or is_unreadable(pair.new))
        if is_readable and pair.old.rules != pair.new.rules:
            yield from _rules(pair)
        if any(column.tags for column in pair.new.columns):
            before = {column.name: column for column in pair.old.columns}
            yield from _pii(pair.new, before | {new.name: old for old, new in pair.columns})
    for dataset in matching.added:
        yield from _pii(dataset, {})


def _contract(pair: Pair) -> Iterator[Finding]:
    old, new = pair.old.contract, pair.new.contract
    whole = Node(pair.new.name)
    if old and new:
        yield from _changed_terms(pair.new, old, new)
    elif new:
        yield Finding("contract", "additive", whole, "It now has a contract.", new.file, new.line)
    elif old and not is_unreadable(pair.new):
        message = "Its contract was removed, and with it all that readers were promised."
        yield Finding("contract", "breaking", whole, message, old.file, old.line, starts=[whole])


def _changed_terms(dataset: Dataset, old: ContractTerms, new: ContractTerms) -> Iterator[Finding]:
    if old == new:
        return
    for change in contract_changes(old, new):
        grade: Grade = "breaking" if change.breaking else "additive"
        message = change.message + _WHOM[change.breaks_readers, change.breaks_writers]
        if change.breaking and needs_major_version(old.version, new.version):
            message += " Give the contract a new major version."
        nodes = _nodes(dataset, change)
        finding = Finding("contract", grade, _only(nodes, Node(dataset.name)), message, new.file, new.line)
        if change.breaks_readers:
            finding.starts = nodes
        yield finding


def _rules(pair: Pair) -> Iterator[Finding]:
    """Nobody outside was promised a rule that is in no contract, so no change to one is breaking."""
    names = {old.name: new.name for old, new in pair.columns}
    old = [_with_columns_renamed(rule, names) for rule in _own_rules(pair.old)]
    new = _own_rules(pair.new)
    tests = {rule.details[DBT_ID]: rule for rule in new if DBT_ID in rule.details}
    old = [_as_read_now(rule, tests.get(rule.details.get(DBT_ID, ""), rule)) for rule in old]
    whole = Node(pair.new.name)
    by_name = {rule.name: rule for rule in (*old, *new)}
    sifting = {rule.name for rule in (*old, *new) if rule.severity in ("drop", "quarantine")}
    for change in rule_changes(old, new):
        rule, nodes = by_name[change.rule or ""], _nodes(pair.new, change)
        finding = Finding("rule", "additive", _only(nodes, whole), change.message, rule.file, rule.line)
        if rule.name in sifting:
            finding.grade, finding.starts = "changes-values", [whole]
            finding.message += " It decides which rows are kept."
        elif change.breaks_readers:
            finding.grade, finding.starts = "cannot-tell", nodes
            finding.message += " Data that it stopped may now pass."
        yield finding


def _as_read_now(old: Rule, new: Rule) -> Rule:
    """A stored document may have taken the same dbt test for another kind of rule, as by its Jinja."""
    is_unfiltered = not (old.params.get("where") or new.params.get("where"))
    return replace(new, severity=old.severity) if old.kind != new.kind and is_unfiltered else old


def _with_columns_renamed(rule: Rule, names: dict[str, str]) -> Rule:
    return replace(rule, columns=tuple(names.get(name, name) for name in rule.columns))


def _own_rules(dataset: Dataset) -> list[Rule]:
    promised = {rule.name for rule in dataset.contract.rules} if dataset.contract else ()
    return [rule for rule in dataset.rules if rule.name not in promised]


def _nodes(dataset: Dataset, change: ContractChange) -> list[Node]:
    return [column_node(dataset, name) for name in change.columns] or [Node(dataset.name)]


def _only(nodes: list[Node], otherwise: Node) -> Node:
    return nodes[0] if len(nodes) == 1 else otherwise


def _pii(dataset: Dataset, before: dict[str, Column]) -> Iterator[Finding]:
    if is_private(dataset):
        return
    for column in dataset.columns:
        tags, old = _pii_tags(column), before.get(column.name)
        if not tags or (old and _pii_tags(old)):
            continue
        finding = Finding("pii", "additive", Node(dataset.name, column.name), "", column.file, column.line)
        finding.message = f"It is now tagged `{tags[0].name}`."
        if origins := sorted({origin for tag in tags for origin in tag.origins}):
            finding.grade = "cannot-tell"
            sources = ", ".join(f"`{origin}`" for origin in origins)
            finding.message = f"It now holds `{tags[0].name}` from {sources}. Check that it may."
        yield finding


def _pii_tags(column: Column) -> list[Tag]:
    return [tag for tag in column.tags if is_pii(tag.name)]
