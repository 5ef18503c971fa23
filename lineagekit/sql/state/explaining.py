"""Noting formulas and conditions as people read them, with their places."""

from collections.abc import Iterable, Sequence

from sqlglot import exp

from lineagekit.model.build.values import Value
from lineagekit.model.build.work.steps import Role, Use, Work
from lineagekit.model.derivation import NOT_SHOWN
from lineagekit.sql.state.session import Session


def step(session: Session, role: Role, text: str | None, line: int, uses: tuple[Use, ...] = ()) -> Work:
    return Work(role, text, uses, session.script.file, session.only_line or line, session.statement.within)


def written_as(value: Value, text: str | None, line: int, session: Session) -> Value:
    """`value`, whose last step is `text`."""
    return value.computed_by(step(session, "value", text, line, value.uses()))


def step_of(node: exp.Expression, role: Role, uses: tuple[Use, ...], session: Session) -> Work:
    """For the rarer nodes, which sqlglot writes out."""
    statement = session.statement
    text = (statement.text_of(node.copy()) or NOT_SHOWN).strip()
    return step(session, role, text, statement.line_of(node), uses)


def clause(
    keyword: str, nodes: Sequence[exp.Expression], role: Role, uses: tuple[Use, ...], session: Session
) -> Work:
    """The condition `WHERE a > 1`. In `LEFT JOIN t ON`, the last word is the one to look for."""
    sought = "ON" if "JOIN " in keyword and keyword.endswith(" ON") else keyword
    text, line = session.statement.clause_and_line(sought, nodes)
    return step(session, role, f"{keyword} {text}", line, uses)


def without_repeats(
    text: str, kind: Role, line: int, columns: Iterable[tuple[str, Value]], session: Session
) -> Work:
    """A condition that compares whole rows. Inside a query, a column may be computed for that alone."""
    computed = [(name, value) for name, value in columns if value.work] if session.statement.within else []
    return step(session, kind, text, line, named_uses(computed))


def named_uses(columns: Iterable[tuple[str, Value]]) -> tuple[Use, ...]:
    return tuple([(str(name), value.inputs, value.work) for name, value in columns])


def name_as_written(node: object) -> str:
    """That of a column, a variable, a window, a function or a position; empty for any other node."""
    if type(node) is exp.Column:
        this, table = node.args["this"], node.args.get("table")
        name = this.args["this"] if type(this) is exp.Identifier else this.name
        return f"{table.name}.{name}" if table else str(name)
    if type(node) is exp.Parameter:
        return f"@{node.name}"
    if type(node) is exp.Identifier:
        return node.name
    if type(node) is exp.Literal:
        return f"item {node.name}"
    return f"{node}()" if type(node) is str else ""
