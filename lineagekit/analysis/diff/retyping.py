"""How grave it is that a column has another type."""

from typing import NamedTuple

from lineagekit.analysis.diff.changes import Grade
from lineagekit.analysis.diff.sides import Side, is_unreadable
from lineagekit.model.datasets import Dataset
from lineagekit.model.edges import Node
from lineagekit.model.needs import may_say
from lineagekit.model.quality.type_fit import TEXT_FAMILIES, holds
from lineagekit.model.types import DataType
from lineagekit.types.properties import SORTS, integer_range, types_differ


class Verdict(NamedTuple):
    grade: Grade
    message: str


def is_widened(old: DataType | None, new: DataType | None) -> bool:
    """Whether `new` holds every value of `old`. A struct's members are judged where steps name them."""
    if old is None or new is None:
        return False
    if old.members and new.members:
        pairs = [(type_, new.members[name]) for name, type_ in old.members.items() if name in new.members]
        return all(not types_differ(*pair) or is_widened(*pair) for pair in pairs)
    if old.family == new.family == "list" and old.items and new.items and old.length == new.length:
        return is_widened(old.items[0], new.items[0])
    if old.family == "integer" and new.family == "decimal":
        digits = len(str(integer_range(old)[1]))
        return new.precision is None or new.precision - (new.scale or 0) >= digits
    if old.family == "integer" and new.family == "float":
        return (old.bits or 64) < (new.bits or 64)
    return holds(new, old)


def is_of_another_sort(old: DataType | None, new: DataType | None) -> bool:
    sorts = {SORTS.get(type_.family) if type_ else None for type_ in (old, new)}
    return len(sorts) == 2 and None not in sorts


def of_widening(old: DataType, new: DataType) -> Verdict:
    """More decimals, a finer float or more padding show in what is computed, and in a value's text."""
    if old.items and _members_in(old) != _members_in(new):
        is_any_gone = not _members_in(old) <= _members_in(new)
        gone = "A member is gone. Readers outside the project cannot be seen."
        return (
            Verdict("cannot-tell", gone) if is_any_gone else Verdict("changes-values", "It has a new member.")
        )
    is_same_sort = old.family == new.family or not old.is_numeric
    same_form = (
        is_same_sort
        and (old.scale or 0, old.unit) == (new.scale or 0, new.unit)
        and not (old.padded or new.padded)
    )
    if same_form and (old.family in ("integer", "decimal", "binary") or old.family in TEXT_FAMILIES):
        return Verdict("additive", "The new type holds every value of the old one.")
    return Verdict("changes-values", "The new type holds every value of the old one, in another form.")


def _members_in(type_: DataType) -> set[str]:
    """Their names, at any depth."""
    return set(type_.members).union(*map(_members_in, type_.items))


def of_certain_change(node: Node, side: Side) -> Verdict:
    dataset = side.datasets[node.dataset]
    if dataset.is_source and not _may_be_in_use(node, dataset, side):
        return Verdict("cannot-tell", "Nothing in this project uses it. Readers outside it cannot be seen.")
    return Verdict("breaking", "Its readers get another type.")


def _may_be_in_use(node: Node, dataset: Dataset, side: Side) -> bool:
    readers = (side.datasets[name] for name in side.network.datasets_reading(dataset.name))
    return bool(
        side.network.edges_carrying(node)
        or dataset.contract
        or dataset.rules
        or any(map(is_unreadable, readers))
        or any(exposure.may_read([node]) for exposure in side.exposures)
        or any(need.name == dataset.name for need in side.needs("table"))
        or any(need.detail and may_say(need.detail, node.column or "") for need in side.needs("unread"))
    )
