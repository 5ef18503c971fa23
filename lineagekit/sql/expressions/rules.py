"""Which rule reads which node. Nodes are listed by name, as some exist only in some versions of sqlglot."""

from sqlglot import exp

from lineagekit.model.build.values import Value
from lineagekit.model.inputs import Kind, kind_after
from lineagekit.sql import diagnostics
from lineagekit.sql.expressions import (
    aggregates,
    conditionals,
    date_parts,
    functions,
    member_access,
    references,
    structs,
    subqueries,
)
from lineagekit.sql.expressions.visitor import WHOLE_VALUES, ExpressionVisitor, Rule


def _whole(visitor: ExpressionVisitor, node: exp.Expression, kind: Kind) -> None:
    if value := WHOLE_VALUES[type(node).__name__](node, visitor.scope):
        visitor.take(value, node, kind)
    else:
        visitor.read(visitor.open(node), kind)


def _with_part(key: str, part: Kind) -> Rule:
    """The rule for a node of which one argument plays another part than the rest."""

    def rule(visitor: ExpressionVisitor, node: exp.Expression, kind: Kind) -> None:
        operands = visitor.open(node, leaving=[key])
        visitor.read_labelled(key, node.args.get(key), kind_after(part, kind))
        visitor.read(operands, kind)

    return rule


def _naming(*keys: str) -> Rule:
    """The rule for a node with arguments that name a type or the like, though parsed as columns."""

    def rule(visitor: ExpressionVisitor, node: exp.Expression, kind: Kind) -> None:
        for key in keys:
            if name := node.args.get(key):
                visitor.logic.append(str(name).lower())
        visitor.read(visitor.open(node, leaving=keys), kind)

    return rule


def _alias(visitor: ExpressionVisitor, node: exp.Expression, kind: Kind) -> None:
    visitor.read(node.this, kind)


def _unsupported(visitor: ExpressionVisitor, node: exp.Expression, kind: Kind) -> None:
    doubt = diagnostics.unsupported(f"{type(node).__name__} in this place", visitor.scope.session.place(node))
    visitor.take(Value(logic=type(node).__name__).doubted(doubt), node, kind)


WHOLE_VALUES.update(
    {
        **dict.fromkeys(["Subquery", "Select", "Union", "Intersect", "Except"], subqueries.subquery),
        **dict.fromkeys(["Parameter", "Placeholder"], references.variable),
        **dict.fromkeys(["JSONExtract", "JSONExtractScalar"], member_access.json_path),
        **dict.fromkeys(references.KEYWORDS, references.keyword),
        "Exists": subqueries.exists,
        "Struct": structs.struct,
        "Tuple": structs.struct,
        "Dot": member_access.dot,
        "Bracket": member_access.bracket,
        "StructExtract": member_access.struct_extract,
        "DynamicIdentifier": references.named_by_text,
        "Anonymous": functions.function_value,
        "PositionalColumn": references.positional_column,
    }
)
_RULES: dict[str, Rule] = {
    **dict.fromkeys(WHOLE_VALUES, _whole),
    **dict.fromkeys(["If", "Nvl2"], _with_part("this", "conditional")),
    **dict.fromkeys(["Filter", "ArrayFilter"], _with_part("expression", "conditional")),
    **dict.fromkeys(["ExplodingGenerateSeries", "Inline", "Stack"], functions.expanding),
    **dict.fromkeys(["Table", "Command", "Pivot"], _unsupported),
    **dict.fromkeys(["JSONObject", "JSONArray"], _naming("return_type")),
    "Order": _with_part("expressions", "window"),
    "HavingMax": _with_part("expression", "window"),
    "WithinGroup": aggregates.within_group,
    "Window": aggregates.window,
    "Between": conditionals.between,
    "Case": conditionals.case,
    "Comprehension": conditionals.comprehension,
    "DecodeCase": conditionals.decode,
    "In": conditionals.membership,
    "Columns": references.star,
    "Star": references.star,
    "Anonymous": functions.anonymous,
    "Kwarg": functions.named_argument,
    "NextValueFor": functions.next_value,
    "PropertyEQ": functions.assigning,
    "Extract": date_parts.extract,
    "Alias": _alias,
    "DataType": _naming("collate", "kind"),
    "Normalize": _naming("form"),
}


def rule_for(cls: type) -> Rule | None:
    if rule := _RULES.get(cls.__name__):
        return rule
    if issubclass(cls, exp.AggFunc):
        return aggregates.aggregate
    if issubclass(cls, exp.Explode):
        return functions.expanding
    return date_parts.with_unit if "unit" in getattr(cls, "arg_types", ()) else None
