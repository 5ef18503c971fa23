"""The names that a database makes up for the columns of a subquery that have none."""

from collections.abc import Sequence

from sqlglot import exp

from lineagekit.model.build.values import Value
from lineagekit.sql import diagnostics
from lineagekit.sql.query.members import member_of
from lineagekit.sql.query.sources import Source
from lineagekit.sql.state.result import any_of
from lineagekit.sql.state.session import Session


def among_unnamed(
    name: str, sources: Sequence[Source], session: Session, node: exp.Expression | None
) -> Value | None:
    """What a name that no source lists may still mean: `"max(x)"`, or a member of an unnested struct."""
    at = session.place(node)
    unnamed = [value for source in sources for spelt, value in source.columns(at) if not spelt]
    if name.endswith(")"):
        values = [value for value in unnamed if _plain(value.expression) == _plain(name)] or unnamed
    elif session.dialect.unnest_takes_structs:
        structs = [
            value for value in unnamed if not value.type and _plain(value.expression).startswith("unnest(")
        ]
        values = [member_of(struct, name, session) for struct in structs]
    else:
        return None
    if len(values) <= 1:
        return values[0] if values else None
    return any_of(values, diagnostics.unknown_choice(f"`{name}`", at))


def _plain(text: str | None) -> str:
    return "".join((text or "").lower().split())
