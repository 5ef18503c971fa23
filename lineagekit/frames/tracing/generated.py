"""What a run on generated rows must not show: columns that are named by those rows."""

from lineagekit.frames.tracing.dataflow.ambient import DATA
from lineagekit.frames.tracing.decisions import logic_by_code
from lineagekit.frames.tracing.doubts import NAMED_BY_DATA
from lineagekit.frames.tracing.tracer import Tracer
from lineagekit.model.inputs import STAR
from lineagekit.model.relation import Relation
from lineagekit.model.values import Value, one_of


def without_generated_names(tracer: Tracer, relation: Relation) -> Relation:
    """The columns whose names were made from values stand as one, `*`."""
    made_up = [name for name in tracer.named_by_data if name]

    def reworded(value: Value) -> Value:
        logic = logic_by_code(tracer.script.logic, value.inputs)
        return value._replace(logic=logic, expression=value.expression and DATA, fields=None)

    listed, unlisted = [], []
    for name, value in relation.columns:
        if not any(doubt.diagnostic.code == NAMED_BY_DATA for doubt in value.doubts):
            listed.append((name, value))
        elif any(part in name for part in made_up):
            unlisted.append(value)
        else:
            listed.append((name, reworded(value)))
    if unlisted:
        listed.append((STAR, reworded(one_of("", unlisted)).typed(None)))
    return Relation(listed, relation.rows)
