"""The part of a trigger function that can run for one trigger.

A function that serves several tables asks which it is on, and may name columns that only some of them have.
"""

from collections.abc import Sequence

from lineagekit.model.build.catalog import CatalogEntry
from lineagekit.model.build.routines import Trigger
from lineagekit.sql.builtins import is_pseudo_column
from lineagekit.sql.dialects import Dialect
from lineagekit.sql.parse.splitter import Block, Branch, Loop, ScriptNode
from lineagekit.sql.parse.tokens import TokenSpan

_EQUAL, _UNEQUAL = ("=", "IN"), ("<>", "!=", "NOT")


def reachable_in(
    nodes: Sequence[ScriptNode], trigger: Trigger, table: CatalogEntry, dialect: Dialect
) -> list[ScriptNode]:
    return _Pruner(trigger, table, dialect).pruned(nodes, is_conditional=False)


def members_named_in(span: TokenSpan, dialect: Dialect) -> list[str]:
    """The `a` of each `NEW.a` and `OLD.a`."""
    starts = (index for index in range(span.size) if span.word(index) in ("NEW", "OLD"))
    names = (span.variable(index + 2)[0] for index in starts if span.word(index + 1) == ".")
    return [name for name in names if name != "*" and not is_pseudo_column(name, dialect)]


class _Pruner:
    def __init__(self, trigger: Trigger, table: CatalogEntry, dialect: Dialect) -> None:
        self._dialect = dialect
        name = trigger.table[-1].text
        self._possible = {"TG_TABLE_NAME": {name.lower()}, "TG_RELNAME": {name.lower()}}
        self._possible["TG_OP"] = {event.lower() for event in trigger.events}
        self._possible["TG_NAME"] = {trigger.name}
        self._columns = (
            {field.name.lower() for field in table.fields or ()} if table.lists_its_columns else None
        )

    def pruned(self, nodes: Sequence[ScriptNode], *, is_conditional: bool) -> list[ScriptNode]:
        kept: list[ScriptNode] = []
        previous: ScriptNode | None = None
        for node in nodes:
            if isinstance(node, Branch):
                runs = self._runs(node, previous)
                if runs is not False:
                    kept.append(node._replace(body=self.pruned(node.body, is_conditional=True)))
                last = node.body[-1] if node.body else None
                if isinstance(last, TokenSpan) and last.word(0) == "RETURN":
                    if runs:
                        break
                    is_conditional = True
            elif isinstance(node, Block | Loop):
                kept.append(node._replace(body=self.pruned(node.body, is_conditional=is_conditional)))
            elif not (is_conditional and isinstance(node, TokenSpan) and self._names_missing_column(node)):
                kept.append(node)
            previous = node
        return kept

    def _runs(self, branch: Branch, previous: ScriptNode | None) -> bool | None:
        """None unless the trigger alone settles it."""
        conditions = branch.conditions
        if not conditions:
            return None
        is_else = isinstance(previous, Branch) and previous.conditions is conditions
        if conditions[0].size == 1 and len(conditions) > 1 and conditions[0].word(0) in self._possible:
            # CASE TG_OP WHEN 'INSERT' THEN
            truths = [self._is_among(conditions[0].word(0), each) for each in conditions[1:]]
        else:
            truths = [self._truth(each) for each in conditions]
        earlier, own = (truths, True) if is_else else (truths[:-1], truths[-1])
        if True in earlier or own is False:
            return False
        return own if None not in earlier else None

    def _truth(self, condition: TokenSpan) -> bool | None:
        while condition.word(0) == "(" and condition.after_brackets(0) == condition.size:
            condition = condition.inside_brackets(0)
        for joint, settling in (("OR", True), ("AND", False)):
            if (index := condition.find([joint])) < condition.size:
                both = {self._truth(condition.part(0, index)), self._truth(condition.part(index + 1))}
                return settling if settling in both else None if None in both else not settling
        if self._names_missing_column(condition):
            return False
        if condition.word(0) not in self._possible or condition.word(1) not in (*_EQUAL, *_UNEQUAL):
            return None
        is_among = self._is_among(condition.word(0), condition.part(condition.skip(2, "IN")))
        return is_among if is_among is None or condition.word(1) in _EQUAL else not is_among

    def _is_among(self, variable: str, listed: TokenSpan) -> bool | None:
        if any(listed.word(index) not in ("", "(", ",", ")") for index in range(listed.size)):
            return None
        texts, possible = {text.lower() for text in listed.strings(0, listed.size)}, self._possible[variable]
        return True if possible <= texts else False if possible.isdisjoint(texts) else None

    def _names_missing_column(self, span: TokenSpan) -> bool:
        """Such a statement fails whenever it runs, so a branch must be keeping it from this table."""
        return self._columns is not None and not self._columns.issuperset(
            members_named_in(span, self._dialect)
        )
