"""What the text of a formula or a condition refers to."""

from collections.abc import Iterable

from lineagekit.frames.plan.nodes import Call, Expr, Join, columns_in
from lineagekit.frames.plan.render import is_internal
from lineagekit.frames.rules.frame import Frame
from lineagekit.model.build.work.steps import Use


def uses_in(exprs: Iterable[Expr], frame: Frame) -> tuple[Use, ...]:
    """The columns of `frame` that `exprs` name, and the Series in them whose making a trace saw."""
    uses: list[Use] = []
    names, parts = set(), list(exprs)
    for part in parts:
        if isinstance(part, str):
            names.add(part)
        elif isinstance(part, Call):
            parts += part.args
        elif part.value:
            uses.append((part.text, part.value.inputs, part.value.work))
    for name in sorted(names):
        value = frame.column(name)
        if is_internal(name):
            # The text spells out a temporary column's formula in place of its name.
            uses += value.work.uses or [("", value.inputs, value.work)]
        else:
            uses.append((str(name), value.inputs, value.work))
    return tuple(uses)


def uses_of_join(node: Join, left: Frame, right: Frame) -> tuple[Use, ...]:
    """A name that both sides have is told apart by its side."""
    compared = columns_in(node.predicate) if node.predicate is not None else set()
    uses: list[Use] = []
    for side, frame, keys in ((0, left, node.left_on), (1, right, node.right_on)):
        names = compared | {name.removesuffix(node.suffix or "_right") for name in compared if side}
        others = [*(pair[side] for pair in node.by or ()), *(names & frame.columns.keys())]
        prefix = "right." if side else "left."
        uses += [
            (name and prefix + name, inputs, work) for name, inputs, work in uses_in([*keys, *others], frame)
        ]
    return tuple(uses)
