"""Hiding the options of a call on frames that no expression holds, such as the `n` of `head`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from lineagekit.frames.plan.render import spell
from lineagekit.frames.rules.frame import columns_read
from lineagekit.frames.tracing.dataflow.ambient import DATA
from lineagekit.frames.tracing.decisions import chosen_by
from lineagekit.frames.tracing.redaction.constants import Redaction
from lineagekit.frames.tracing.redaction.queries import with_label_for_literals
from lineagekit.model.build.relation import Relation
from lineagekit.model.build.values import Rows, Value, logic_of
from lineagekit.model.build.work.rewriting import reworded, steps_of


@dataclass
class RedactedOptions:
    """The hidden options of a call, with the frames as they were before it."""

    redaction: Redaction
    text: str | None
    before: Sequence[Relation]

    def applied_to(self, relation: Relation) -> Relation:
        """Whatever the call has changed gets a logic and a text that do not hold the options' values."""
        logics = {value.logic for value in self._earlier}
        columns = [
            (name, value if value.logic in logics else self._reworded(name, value))
            for name, value in relation.columns
        ]
        has_changed_rows = relation.rows.logic not in self._rows_logics
        # Data that shows in no column may still have decided the rows.
        is_unaccounted_for = self.redaction.label == DATA and columns == list(relation.columns)
        if has_changed_rows or is_unaccounted_for:
            return self._with_steps_hidden(Relation(columns, self._reworded_rows(relation.rows)))
        return self._with_steps_hidden(Relation(columns, relation.rows))

    def _with_steps_hidden(self, relation: Relation) -> Relation:
        # A lazy frame is read anew each time, so its earlier steps are known by their text.
        earlier = {step.text for step in steps_of(*self.before)}

        def hidden(text: str) -> str:
            return (
                text if text in earlier else self.text or with_label_for_literals(text, self.redaction.label)
            )

        return reworded(relation, hidden, keeping=self.before)

    @cached_property
    def _earlier(self) -> list[Value]:
        return [value for source in self.before for _, value in source.columns]

    @cached_property
    def _rows_logics(self) -> list[str]:
        return [source.rows.logic for source in self.before]

    def _reworded(self, name: str, value: Value) -> Value:
        read = columns_read(value)
        namesakes = [dict(source.columns).get(name) for source in self.before]
        sources = [old.logic for old in self._earlier if old in namesakes or read & columns_read(old)]
        receiver = f"col({spell(name)})." if any(namesakes) else ""
        text = receiver + self.text if self.text else value.expression
        logic = logic_of(repr(name), [*sources, *self._rows_logics])
        plain = value._replace(logic=logic, expression=text, fields=None)
        return chosen_by(plain, self.redaction.value, "transformation")

    def _reworded_rows(self, rows: Rows) -> Rows:
        read = columns_read(rows)
        keys = [old.logic for old in self._earlier if read & columns_read(old)]
        plain = rows._replace(logic=logic_of("options", [*self._rows_logics, *keys]))
        return plain.decided_by("filter", [self.redaction.value])
