"""How grave it is that a column has another type."""

from typing import NamedTuple

from lineagekit.analysis.diff.changes import Grade
from lineagekit.analysis.diff.sides import Side, is_unreadable
from lineagekit.model.datasets import Dataset
from lineagekit.model.edges import Node
from lineagekit.model.quality.type_fit import TEXT_FAMILIES, holds
from lineagekit.model.types import DataType
from lineagekit.types.properties import SORTS, types_differ


class Verdict(NamedTuple):
    grade: Grade
    message: str


def is_widened(old: DataType | None, new: DataType | None) -> bool:
    """Whether `new` is `old` with more room: for values or, if it is a struct, for members."""
    if old is None or new is None:
        return False
    if old.members and new.members:
        pairs = [(type_, new.members.get(name)) for name, type_ in old.members.items()]
        is_in_place = new.names[: len(old.names)] == old.names
        return is_in_place and all(not types_differ(*pair) or is_widened(*pair) for pair in pairs)
    return holds(new, old)


def is_of_another_sort(old: DataType | None, new: DataType | None) -> bool:
    sorts = {SORTS.get(type_.family) if type_ else None for type_ in (old, new)}
    return len(sorts) == 2 and None not in sorts


def of_widening(old: DataType, new: DataType) -> Verdict:
    """More decimals, a finer float or more padding show in what is computed, and in a value's text."""
    same_form = (old.scale or 0, old.unit) == (new.scale or 0, new.unit) and not (old.padded or new.padded)
    if same_form and (old.family in ("integer", "decimal", "binary") or old.family in TEXT_FAMILIES):
        return Verdict("additive", "The new type holds every value of the old one.")
    return Verdict("changes-values", "The new type holds every value of the old one, in another form.")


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
        or any(need.name == dataset.name for need in side.needs("table", "unread"))
    )
