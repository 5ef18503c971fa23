"""The lineage rules for joins: which side each column comes from, and under what name."""

from collections.abc import Callable
from functools import cached_property, partial

from lineagekit.frames import diagnostics
from lineagekit.frames.plan.nodes import Call, Expr, Join
from lineagekit.frames.rules.expressions import Scope, evaluate
from lineagekit.frames.rules.frame import Frame, HiddenLogic, Question, Unsure, doubted_rows, out_of_star
from lineagekit.frames.rules.structs import either
from lineagekit.model.build.relation import combined_rows
from lineagekit.model.build.values import NO_ROWS, Rows, Value
from lineagekit.model.inputs import STAR, Side

_SUFFIX = diagnostics.left_out_of_text("the `suffix` of a join")
_COALESCE = diagnostics.left_out_of_text("whether a join merges its keys (`coalesce`)")
_NULLS = diagnostics.left_out_of_text("whether a semi join on all columns is an `INTERSECT`")

Settle = Callable[..., None]
"""Gives a node the options that a later step has revealed."""


def join(
    node: Join, left: Frame, right: Frame, hidden_logic: HiddenLogic, settle: Settle, is_unique: bool
) -> Frame:
    """`is_unique` says that the next step drops repeated rows."""
    rows = _rows(node, left, right, hidden_logic)
    if _is_intersection(node, left, is_unique):
        return Frame(_from_both_sides(node, left, Scope(right, hidden_logic, right.rows.logic)), rows)
    is_filter = node.how in ("semi", "anti")
    columns = _Layout(node, left, right, settle).columns() if node.predicate or not is_filter else {}
    if node.predicate is not None:
        condition = evaluate(node.predicate, Scope(Frame(columns, rows), hidden_logic, rows.logic))
        rows = rows.decided_by("join", [condition])
    return Frame(_from_side(left, "left") if is_filter else columns, rows)


def _rows(node: Join, left: Frame, right: Frame, hidden_logic: HiddenLogic) -> Rows:
    left_scope, right_scope = (Scope(frame, hidden_logic, frame.rows.logic) for frame in (left, right))
    keys = [evaluate(key, left_scope) for key in node.left_on]
    keys += [evaluate(key, right_scope) for key in node.right_on]
    rows = combined_rows(node.how, [left.rows, right.rows])
    if node.by is None:
        keys += [*left.columns.values(), *right.columns.values()]
        rows = doubted_rows(rows, diagnostics.left_out_of_text("the `by` columns of `join_asof`"))
    for left_name, right_name in node.by or ():
        keys += [left.column(left_name), right.column(right_name)]
    return rows.decided_by("join", keys, node.options)


def _is_intersection(node: Join, left: Frame, is_unique: bool) -> bool:
    """Polars plans `INTERSECT` as a semi join on all columns, in which nulls match, and then `unique`.

    For `INTERSECT ALL` it numbers the repeats in a last key of its own instead.
    """
    if node.how != "semi" or node.nulls_equal is False or not node.left_on:
        return False
    keys = [_key_name(key) or "" for key in node.left_on]
    return keys == list(left.columns) and (is_unique or keys[-1].startswith("_POLARS_TMP"))


def _from_both_sides(node: Join, left: Frame, right: Scope) -> dict[str, Value]:
    pairs = zip(left.columns.items(), node.right_on, strict=False)
    columns = {
        name: either("intersect", [value, evaluate(_key_name(key) or key, right)])
        for (name, value), key in pairs
    }
    return columns if node.nulls_equal else {name: value.doubted(_NULLS) for name, value in columns.items()}


def _from_side(frame: Frame, side: Side) -> dict[str, Value]:
    return {name: value.from_side(side) for name, value in frame.columns.items()}


def _is_listed(columns: dict[str, Value]) -> bool:
    return STAR not in columns and Unsure not in map(type, columns)


def _key_name(key: Expr) -> str | None:
    """The column that a key is, under the cast with which Polars brings both sides to one type."""
    if isinstance(key, Call) and key.name == "cast" and not key.options[1]:
        key = key.args[0]
    return key if isinstance(key, str) else None


class _Layout:
    """Works out the columns of a join's result."""

    def __init__(self, node: Join, left: Frame, right: Frame, settle: Settle) -> None:
        self._node, self._settle = node, settle
        self._left, self._right = _from_side(left, "left"), _from_side(right, "right")
        names = [(_key_name(a), _key_name(b)) for a, b in zip(node.left_on, node.right_on, strict=False)]
        self._keys = [(a, b) for a, b in names if a is not None and b is not None]
        if len(self._keys) < len(names) or node.coalesce is False:
            self._keys = []
        for left_name, right_name in self._keys:
            if left_name not in self._left:
                self._left[left_name] = left.column(left_name).from_side("left")
            if right_name not in self._right:
                self._right[right_name] = right.column(right_name).from_side("right")
        self._perhaps: dict[str, str] = {}

    def columns(self) -> dict[str, Value]:
        left, right = self._left, self._right
        if self._node.coalesce is None:
            self._leave_keys_open()
        else:
            self._merge_keys()
        for _, name in self._node.by or ():
            right.pop(name, None)
        columns = dict(left)
        shows_options = self._node.suffix is not None and self._node.by is not None and not self._perhaps
        is_plain = shows_options and _is_listed(left) and _is_listed(right)
        for name, value in right.items():
            if is_plain:
                columns[name + (self._node.suffix or "") if name in left else name] = value
            else:
                self._add_unsure(columns, name, value)
        return columns

    def _merge_keys(self) -> None:
        node, left, right = self._node, self._left, self._right
        if node.how == "full":
            left.update({a: either("merged key", [left[a], right[b]]) for a, b in self._keys})
        for left_name, right_name in self._keys:
            if node.how == "right":
                left.pop(left_name, None)
            elif not node.is_asof or left_name == right_name:
                right.pop(right_name, None)

    def _leave_keys_open(self) -> None:
        """Lay the keys out so that the answer holds whether or not the join merges them."""
        how, left, right = self._node.how, self._left, self._right
        for left_name, right_name in dict(self._keys).items():
            if how == "right":
                key, namesake = left.pop(left_name), right.get(left_name)
                left[self._unsure(left_name, is_suffixed=bool(namesake), beside=right_name)] = namesake or key
                if namesake:
                    right[left_name] = either("merged key", [key, namesake]).doubted(_COALESCE)
                continue
            if how == "full":
                left[left_name] = either("merged key", [left[left_name], right[right_name]]).doubted(
                    _COALESCE
                )
            if not self._node.is_asof or left_name == right_name:
                self._perhaps[right_name] = left_name

    def _add_unsure(self, columns: dict[str, Value], name: str, value: Value) -> None:
        left, suffix = self._left, self._node.suffix
        if name == STAR:
            self._add_star(columns, value)
        elif isinstance(name, Unsure):
            self._add_unsure_again(columns, name, value)
        elif name in left:
            # A `by` column of `join_asof` is dropped, so where those are hidden any column may be.
            if name in self._perhaps or suffix is None or self._node.by is None:
                columns[self._unsure(name, is_suffixed=True, beside=self._perhaps.get(name))] = value
            else:
                columns[name + suffix] = value
        elif rivals := self._rivals(name):
            # If the left side has this name too, the right side's column is the one that gets the suffix.
            beside = self._perhaps.get(name)
            key = name if beside is None else self._unsure(name, is_suffixed=False, beside=beside)
            columns[key] = either("one of", [*rivals, value]).doubted(_SUFFIX)
            columns[Unsure.perhaps(name, _SUFFIX, is_suffixed=True)] = value
        elif name in self._perhaps:
            columns[self._unsure(name, is_suffixed=False, beside=self._perhaps[name])] = value
        else:
            columns[name] = value

    def _add_unsure_again(self, columns: dict[str, Value], key: Unsure, value: Value) -> None:
        """A column whose name was open already may clash with one on the left, and get this suffix too."""
        question = key.question
        rivals = [
            name
            for name in self._left
            if name == STAR or question.fits(name.question.likely_name if isinstance(name, Unsure) else name)
        ]
        if not rivals:
            columns[key] = value
            return
        # While a name fits these, the column cannot be said to be absent.
        columns[Unsure.perhaps(question.base, _SUFFIX, is_suffixed=True, absent=question.absent)] = value
        if not question.is_suffixed and question.base not in self._left:
            columns[Unsure.perhaps(question.base, _SUFFIX, absent=question.absent)] = value

    def _rivals(self, name: str) -> list[Value]:
        """The left side's columns that may have this name."""
        rivals = [self._left[key] for key in self._laid_out_left.keys_that_fit(name)]
        return [*rivals, out_of_star(self._left[STAR], name)] if STAR in self._left else rivals

    @cached_property
    def _laid_out_left(self) -> Frame:
        """Asked for only once the keys are laid out, which changes the left side's names."""
        return Frame(self._left, NO_ROWS)

    def _add_star(self, columns: dict[str, Value], star: Value) -> None:
        """Any of the right side's unlisted columns may also be there with the suffix."""
        for key in self._left:
            name = key.question.likely_name if isinstance(key, Unsure) else key
            if name != STAR and name not in self._right:
                columns[Unsure.perhaps(name, _SUFFIX, is_suffixed=True)] = out_of_star(star, name)
        others = [columns[STAR]] if STAR in columns else []
        columns[STAR] = (
            either("one of", [*others, star]).doubted(diagnostics.unknown_schema()) if others else star
        )

    def _unsure(self, base: str, *, is_suffixed: bool, beside: str | None) -> Unsure:
        """`beside` is given for a key, which exists only if the join does not merge its keys."""
        node, settle = self._node, self._settle
        if is_suffixed and node.suffix is not None:
            base, is_suffixed = base + node.suffix, False

        def found(name: str) -> None:
            if is_suffixed:
                settle(node, suffix=name.removeprefix(base))
            if beside is not None:
                settle(node, coalesce=False)

        if beside is None:
            return Unsure(Question(base, is_suffixed, _SUFFIX, found))
        absent = partial(settle, node, coalesce=True)
        return Unsure(Question(base, is_suffixed, _COALESCE, found, absent, beside, node.how == "full"))
