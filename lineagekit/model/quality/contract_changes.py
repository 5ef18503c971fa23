"""What changed between two versions of a contract, and whom each change breaks."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, TypeVar

from lineagekit.model.quality.contracts import ELEMENT, ContractField, ContractTerms, spell_path
from lineagekit.model.quality.guarantees import Guarantee, guarantees_of
from lineagekit.model.quality.rules import Rule
from lineagekit.model.quality.type_fit import holds
from lineagekit.model.types import DataType

_Path = tuple[str, ...]

_TYPE_VERBS = {(True, True): "changed", (True, False): "widened", (False, True): "narrowed"}
_GUARANTEE_VERBS = {(True, True): "edited", (True, False): "loosened", (False, True): "tightened"}
"""Both are by whether the change breaks readers, and whether it breaks writers."""


@dataclass(frozen=True, slots=True)
class ContractChange:
    """One difference. Writers stand for stored data too, which may not meet the new contract."""

    kind: str
    message: str
    columns: tuple[str, ...] = ()
    """The top-level columns concerned, by their old names; none for the whole table."""
    breaks_readers: bool = False
    breaks_writers: bool = False
    rule: str | None = None

    @property
    def breaking(self) -> bool:
        return self.breaks_readers or self.breaks_writers


def contract_changes(old: ContractTerms, new: ContractTerms) -> list[ContractChange]:
    fields = _FieldComparison(new)
    changes = [*_table_changes(old, new), *fields.changes(old.fields, new.fields)]
    old_key = tuple(fields.old_path((name,))[0] for name in new.primary_key)
    if old.primary_key and new.primary_key and old.primary_key != old_key:
        message = f"The primary key changed from {_listed(old.primary_key)} to {_listed(new.primary_key)}."
        changes.append(ContractChange("primary-key-changed", message, old.primary_key, True, True))
    # What is promised of a field comes and goes with it, and that change is already listed.
    before = [g for g in _guarantees(old, new) if not fields.concerns_only(g, fields.removed)]
    after = [fields.as_before(g) for g in _guarantees(new, old) if not fields.concerns_only(g, fields.added)]
    return [*changes, *_guarantee_changes(before, after)]


def rule_changes(old: Sequence[Rule], new: Sequence[Rule]) -> list[ContractChange]:
    """The guarantees that were loosened, tightened or edited. A rule's name plays no part."""
    return list(_guarantee_changes(_guarantees_of_all(old), _guarantees_of_all(new)))


def needs_major_version(old: str | None, new: str | None) -> bool:
    """Whether a breaking change still has to be announced, because the major number did not go up."""
    return major_version(new) <= major_version(old)


def major_version(version: str | None) -> int:
    found = re.search(r"\d{1,18}", version or "")
    return int(found[0]) if found else 0


class _Named(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def id(self) -> str | None: ...


_N = TypeVar("_N", bound=_Named)


def paired(old: Sequence[_N], new: Sequence[_N]) -> Iterator[tuple[_N | None, _N | None]]:
    """Each old table or field with the new one of its id, else of its name; then those that are new."""
    by_id = {item.id: item for item in new if item.id}
    old_ids = {item.id for item in old if item.id}
    by_name = {item.name: item for item in new if item.id not in old_ids}
    for item in old:
        yield item, by_id[item.id] if item.id and item.id in by_id else by_name.pop(item.name, None)
    yield from ((None, item) for item in by_name.values())


def _table_changes(old: ContractTerms, new: ContractTerms) -> Iterator[ContractChange]:
    if old.dataset != new.dataset:
        yield ContractChange("table-renamed", f"`{old.dataset}` was renamed `{new.dataset}`.", (), True, True)
    if old.strict != new.strict:
        message = f"Extra columns are now {'refused' if new.strict else 'allowed'}."
        kind = "guarantee-added" if new.strict else "guarantee-removed"
        yield ContractChange(kind, message, (), old.strict, new.strict)
    for aspect in ("description", "owner", "tags"):
        if getattr(old, aspect) != getattr(new, aspect):
            yield ContractChange("documentation", f"The {aspect} of the contract changed.")


class _FieldComparison:
    """Compares fields at every depth, and remembers which came, went or took another name."""

    def __init__(self, new: ContractTerms) -> None:
        self._terms = new
        self._old_paths: dict[_Path, _Path] = {}
        self.removed: set[_Path] = set()
        self.added: set[_Path] = set()

    def old_path(self, path: _Path) -> _Path:
        return self._old_paths.get(path, path)

    def as_before(self, guarantee: Guarantee) -> Guarantee:
        paths = [self.old_path((column, *guarantee.path)) for column in guarantee.columns]
        columns = tuple(path[0] for path in paths)
        columns = tuple(sorted(columns)) if guarantee.aspect == "unique" else columns
        return replace(guarantee, columns=columns, path=paths[0][1:] if paths else ())

    @staticmethod
    def concerns_only(guarantee: Guarantee, fields: set[_Path]) -> bool:
        paths = [(column, *guarantee.path) for column in guarantee.columns]
        return bool(paths) and all(any(p[: n + 1] in fields for n in range(len(p))) for p in paths)

    def changes(
        self, old: Sequence[ContractField], new: Sequence[ContractField], was: _Path = (), now: _Path = ()
    ) -> Iterator[ContractChange]:
        for before, after in paired(old, new):
            if before and after:
                paths = (*was, before.name), (*now, after.name)
                self._old_paths[paths[1]] = paths[0]
                yield from _field_changes(before, after, paths[0])
                yield from self.changes(before.members, after.members, *paths)
            elif before:
                self.removed.add(path := (*was, before.name))
                message = f"{_spelt(path)} was removed."
                yield ContractChange("field-removed", message, path[:1], True, self._terms.strict)
            elif after:
                self.added.add((*now, after.name))
                yield self._addition(after, (*was, after.name))

    def _addition(self, field: ContractField, path: _Path) -> ContractChange:
        is_required = field.required and not (self._terms.form == "odcs" and field.nullable)
        is_required = is_required or field.name == ELEMENT
        message = f"The {'required' if is_required else 'optional'} field {_spelt(path)} was added."
        return ContractChange("field-added", message, path[:1], False, is_required)


def _field_changes(old: ContractField, new: ContractField, path: _Path) -> Iterator[ContractChange]:
    name, columns = _spelt(path), path[:1]
    if old.name != new.name:
        yield ContractChange("field-renamed", f"{name} was renamed `{new.name}`.", columns, True, True)
    yield from _type_changes(old, new, path)
    if old.required != new.required:
        kind, word = ("guarantee-added", "now") if new.required else ("guarantee-removed", "no longer")
        yield ContractChange(kind, f"{name} is {word} required.", columns, old.required, new.required)
    for aspect in ("description", "tags", "masks", "default"):
        if getattr(old, aspect) != getattr(new, aspect):
            yield ContractChange("documentation", f"The {aspect} of {name} changed.", columns)


def _type_changes(old: ContractField, new: ContractField, path: _Path) -> Iterator[ContractChange]:
    name, columns = _spelt(path), path[:1]
    before, after = _compared_types(old, new)
    breaks_readers, breaks_writers = not holds(before, after), not holds(after, before)
    if verb := _TYPE_VERBS.get((breaks_readers, breaks_writers)):
        message = f"The type of {name} {verb} from {before} to {after}."
        yield ContractChange(f"type-{verb}", message, columns, breaks_readers, breaks_writers)
    # Where the type holds the zone, the change above has told of it.
    aspects = ("timezone", "format") if before.timezone == after.timezone else ("format",)
    for aspect in aspects:
        was, now = getattr(old, aspect), getattr(new, aspect)
        if was != now:
            message = f"The {aspect} of {name} changed from {was or 'the default'} to {now or 'the default'}."
            yield ContractChange("type-changed", message, columns, True, True)


def _compared_types(old: ContractField, new: ContractField) -> tuple[DataType, DataType]:
    before, after = old.type, new.type
    if old.members or new.members:
        # Members are compared one by one.
        return replace(before, items=(), names=()), replace(after, items=(), names=())
    if before == after and old.physical_type and new.physical_type:
        return old.physical_type, new.physical_type
    return before, after


def _guarantees(terms: ContractTerms, other: ContractTerms) -> list[Guarantee]:
    rules = list(terms.rules)
    is_comparable = other.form == "short" or other.schema_rules is not None
    if is_comparable and terms.schema_rules:
        rules += terms.schema_rules
    stated = _guarantees_of_all(rules)
    ruled = {guarantee.columns for guarantee in stated if guarantee.aspect == "not_null"}
    flagged = tuple(field.name for field in terms.fields if not field.nullable and (field.name,) not in ruled)
    return [*stated, *guarantees_of(Rule("not_null", "not_null", flagged))]


def _guarantees_of_all(rules: Iterable[Rule]) -> list[Guarantee]:
    return [guarantee for rule in rules for guarantee in guarantees_of(rule)]


def _guarantee_changes(before: Sequence[Guarantee], after: Sequence[Guarantee]) -> Iterator[ContractChange]:
    old, new = _by_subject(before), _by_subject(after)
    old_keys, new_keys = _unique_keys(before), _unique_keys(after)
    for subject in {**old, **new}:
        was, now = old.get(subject, []), new.get(subject, [])
        aspect, _, _ = subject
        if aspect == "unique":
            # A key is implied by a smaller one, which has another subject.
            lost, gained = _not_implied(was, new_keys), _not_implied(now, old_keys)
        else:
            lost, gained = _not_implied(was, now), _not_implied(now, was)
        if lost or gained:
            yield _guarantee_change(was, now, lost, gained)


def _unique_keys(guarantees: Iterable[Guarantee]) -> list[Guarantee]:
    return [guarantee for guarantee in guarantees if guarantee.aspect == "unique"]


def _not_implied(guarantees: list[Guarantee], by: list[Guarantee]) -> list[Guarantee]:
    return [guarantee for guarantee in guarantees if not any(other.implies(guarantee) for other in by)]


def _by_subject(guarantees: Iterable[Guarantee]) -> dict[tuple[str, _Path, _Path], list[Guarantee]]:
    groups = defaultdict(list)
    for guarantee in guarantees:
        groups[guarantee.subject].append(guarantee)
    return groups


def _guarantee_change(
    was: list[Guarantee], now: list[Guarantee], lost: list[Guarantee], gained: list[Guarantee]
) -> ContractChange:
    first = (lost or gained)[0]
    before, after = _text_of_difference(was, now), _text_of_difference(now, was)
    if before and after:
        detail = f"from {before} to {after}"
        verb = _GUARANTEE_VERBS[bool(lost), bool(gained)]
    else:
        detail = before or after or str(first)
        # Guarantees that differ only in a hidden value read the same.
        is_edited = lost and gained and not (before or after)
        verb = "edited" if is_edited else "removed" if lost else "added"
    message = f"A guarantee on {_subject_text(first)} was {verb}: {detail}."
    return ContractChange(
        f"guarantee-{verb}", message, first.columns, bool(lost), bool(gained), first.rule.name
    )


def _text_of_difference(guarantees: list[Guarantee], others: list[Guarantee]) -> str:
    """What `guarantees` say and `others` do not."""
    shared = set(map(str, others))
    return " and ".join(text for text in dict.fromkeys(map(str, guarantees)) if text not in shared)


def _subject_text(guarantee: Guarantee) -> str:
    return ", ".join(_spelt((column, *guarantee.path)) for column in guarantee.columns) or "the table"


def _spelt(path: _Path) -> str:
    return f"`{spell_path(path)}`"


def _listed(names: Sequence[str]) -> str:
    return f"({', '.join(names)})"
