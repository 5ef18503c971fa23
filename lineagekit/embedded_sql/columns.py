"""The columns that DuckDB reports, and the lineage under their names."""

from collections.abc import Sequence

from lineagekit.frames.rules.frame import out_of_star
from lineagekit.model.build.relation import Relation
from lineagekit.model.inputs import STAR


def with_unique_names(relation: Relation) -> Relation:
    """DuckDB ignores case, and calls the second `a` of a table `a_1`."""
    taken: set[str] = set()
    columns = []
    for name, value in relation.columns:
        unique, repeats = name, 0
        while unique.lower() in taken:
            repeats += 1
            unique = f"{name}_{repeats}"
        taken.add(unique.lower())
        columns.append((unique, value))
    return Relation(columns, relation.rows)


def under_names(relation: Relation, names: Sequence[str]) -> Relation | None:
    """`relation` with the columns that DuckDB gave it; None if the two do not agree.

    The reader makes up names of its own for a column that has none, and for a repeated one.
    """
    values = {name.lower(): value for name, value in relation.columns}
    wanted = [name.lower() for name in names]
    if STAR in values:
        columns = [(name, values.get(name.lower()) or out_of_star(values[STAR], name)) for name in names]
    elif len(relation.columns) == len(names) and _is_in_order(relation, wanted):
        columns = [(name, value) for name, (_, value) in zip(names, relation.columns, strict=True)]
    elif len(set(wanted)) == len(wanted) and values.keys() >= set(wanted):
        columns = [(name, values[name.lower()]) for name in names]
    else:
        return None
    return with_unique_names(Relation(columns, relation.rows))


def _is_in_order(relation: Relation, wanted: list[str]) -> bool:
    own = [name.lower() for name, _ in relation.columns]
    return all(
        name == other or name not in wanted or name.endswith(f"_{index}")
        for index, (name, other) in enumerate(zip(own, wanted, strict=True), 1)
    )


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
