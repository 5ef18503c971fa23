"""A macro or a variable whose SQL is not known, and the call that stands in for it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from sqlglot import exp

from lineagekit.model.diagnostics import Confidence, Diagnostic, Doubt
from lineagekit.project.formats.sqlmesh.tokens import Tokens, parsed, symbol_at
from lineagekit.sql.dialects import Dialect

DECLARE = 'declare the lineage under [datasets."NAME".lineage] in lineagekit.toml'
_WRITES = re.compile(r"(?<![a-z])(insert|update|delete|merge|truncate|copy|alter)(?![a-z])", re.IGNORECASE)

Reach = Literal["schema", "value", "columns", "model"]
"""What it decides: the start of a table's name, one expression, some of the model's columns, or anything."""


@dataclass(frozen=True)
class Unresolved:
    function: str
    """The name of the call that stands in for it. It is empty where there is none."""
    diagnostic: Diagnostic
    last_line: int
    logic: str
    texts: tuple[str, ...] = ()
    """Its arguments and the strings of its code, which may name the tables that it reads."""
    may_write: bool = True
    """Whether it may change a table, if it is a statement."""
    reach: Reach = "model"
    """As far as it is known before the query is parsed."""

    def doubt(self, confidence: Confidence = "unknown") -> Doubt:
        return Doubt(confidence, self.diagnostic)

    def covers(self, line: int | None) -> bool:
        return line is not None and (self.diagnostic.line or 0) <= line <= self.last_line

    def reach_in(self, tree: exp.Expression) -> Reach:
        calls = [call for call in tree.find_all(exp.Anonymous) if call.name.lower() == self.function]
        if not calls:
            return self.reach
        call, parent = calls[0], calls[0].parent
        if type(parent) is exp.Select and call.arg_key == "expressions":
            return (
                "columns" if parent is tree and (tree.args.get("from_") or tree.args.get("from")) else "model"
            )
        while type(parent) is exp.Paren:
            parent = parent.parent
        is_source = isinstance(parent, exp.Table | exp.Subquery | exp.CTE | exp.Lateral | exp.Pivot)
        return "model" if is_source else "value"


def mentions_a_write(texts: Iterable[str]) -> bool:
    return any(map(_WRITES.search, texts))


def columns_among(arguments: Iterable[Tokens], dialect: Dialect) -> list[str]:
    """The SQL of what may be columns of the query around the call."""
    columns: dict[str, None] = {}
    for argument in arguments:
        tree = parsed(argument[2:] if symbol_at(argument, 1) == ":=" else argument, dialect)
        for node in tree.walk(prune=lambda node: isinstance(node, exp.Query)) if tree else ():
            if type(node) is exp.Column and not node.is_star:
                columns[node.sql(dialect.grammars[0])] = None
    return list(columns)
