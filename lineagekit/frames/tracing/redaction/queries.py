"""Hidden values in a query whose text or plan does not show where they stand."""

import re
from collections.abc import Iterable
from functools import partial

from lineagekit.frames.tracing.dataflow.ambient import DATA
from lineagekit.frames.tracing.decisions import chosen_by, logic_by_code
from lineagekit.frames.tracing.redaction.constants import Redaction
from lineagekit.model.build.relation import Relation
from lineagekit.model.build.values import Value
from lineagekit.model.build.work import rewriting

_LITERAL = re.compile(
    r"""
    (?P<name> (?:col|field|alias)\("[^"]*"\) | <[a-z][\w ]*> )
    | "(?:[^"\\]|\\.)*" | '(?:[^']|'')*' | (?<![\w.])\d+(?:\.\d+)?(?:e[-+]?\d+)?
    """,
    re.VERBOSE,
)
"""A string or a number in the text of an expression. What has a `name` only looks like one."""


def with_literals_hidden(
    query: Relation, redaction: Redaction, strings: Iterable[str], code_logic: str
) -> Relation:
    """The code stands in for the query's logic. A literal still shows if SQL in `strings` spells it out."""
    texts = [text for text in strings if " " in text and redaction.label != DATA]
    spelt_out = {_bare(literal[0]) for text in texts for literal in _LITERAL.finditer(text)}

    def hidden(literal: re.Match[str]) -> str:
        return literal[0] if literal["name"] or _bare(literal[0]) in spelt_out else redaction.label

    def reworded(name: str, value: Value, text: str) -> Value:
        logic = logic_by_code(f"{name!r} {code_logic}", value.inputs)
        plain = value._replace(logic=logic, expression=_LITERAL.sub(hidden, text), fields=None)
        return chosen_by(plain, redaction.value, "transformation")

    columns = [(name, reworded(name, v, v.expression) if v.expression else v) for name, v in query.columns]
    rows = query.rows._replace(logic=logic_by_code(code_logic, query.rows.inputs))
    hiding = Relation(columns, rows.decided_by("filter", [redaction.value]))
    return rewriting.reworded(hiding, partial(_LITERAL.sub, hidden))


def with_label_for_literals(text: str, label: str) -> str:
    return _LITERAL.sub(lambda literal: literal[0] if literal["name"] else label, text)


def _bare(literal: str) -> str:
    """The same for SQL's `'a'` and `70` as for a plan's `"a"` and `70.0`."""
    return literal.removesuffix(".0").strip("'\"")
