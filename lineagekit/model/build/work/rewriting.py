"""Changing the text or the place of every step behind a relation."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from lineagekit.model.build.relation import Relation
from lineagekit.model.build.values import Rows, Value
from lineagekit.model.build.work.steps import Work, earliest_first


def steps_of(*relations: Relation) -> Iterator[Work]:
    return earliest_first(root for relation in relations for root in _roots(relation))


def _roots(relation: Relation) -> Iterator[Work]:
    yield relation.rows.work
    values = [value for _, value in relation.columns]
    for value in values:
        yield value.work
        yield value.rows.work
        values += (value.fields or {}).values()


def rewritten(
    relation: Relation, change: Callable[[Work], Work], keeping: Sequence[Relation] = ()
) -> Relation:
    """`change` gets each step that has a text, but for those that `keeping` has too."""
    kept = {id(step) for step in steps_of(*keeping)}
    new: dict[int, Work] = {}
    for step in earliest_first(_roots(relation), kept):
        uses = tuple([(name, inputs, new.get(id(used), used)) for name, inputs, used in step.uses])
        linked = Work(step.role, step.text, uses, step.file, step.line, step.within)
        new[id(step)] = change(linked) if step.text else linked

    def new_rows(rows: Rows) -> Rows:
        return rows._replace(work=new[id(rows.work)]) if id(rows.work) in new else rows

    def new_value(value: Value) -> Value:
        fields = value.fields and {name: new_value(member) for name, member in value.fields.items()}
        work = new.get(id(value.work), value.work)
        return value._replace(work=work, rows=new_rows(value.rows), fields=fields)

    if not new:
        return relation
    return Relation([(name, new_value(value)) for name, value in relation.columns], new_rows(relation.rows))


def reworded(relation: Relation, reword: Callable[[str], str], keeping: Sequence[Relation] = ()) -> Relation:
    return rewritten(relation, lambda step: replace(step, text=reword(step.text or "")), keeping)
