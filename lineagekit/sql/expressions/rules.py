"""Which rule reads which node. Nodes are listed by name, as some exist only in some versions of sqlglot."""

from sqlglot import exp

from lineagekit.sql.expressions import aggregates, conditionals, structs, subqueries
from lineagekit.sql.expressions.visitor import WHOLE_VALUES, Rule

WHOLE_VALUES.update(
    {
        **dict.fromkeys(["Subquery", "Select", "Union", "Intersect", "Except"], subqueries.subquery),
        **dict.fromkeys(["Parameter", "Placeholder"], subqueries.variable),
        **dict.fromkeys(["JSONExtract", "JSONExtractScalar"], structs.json_path),
        **dict.fromkeys(subqueries.BARE_WORDS, subqueries.column_before_word),
        "Exists": subqueries.exists,
        "Struct": structs.struct,
        "Tuple": structs.struct,
        "Dot": structs.dot,
        "Bracket": structs.bracket,
        "StructExtract": structs.struct_extract,
        "DynamicIdentifier": subqueries.named_by_text,
        "Anonymous": subqueries.function_value,
        "PositionalColumn": lambda node, scope: scope.at_position(int(node.name), (), node),
    }
)
_RULES: dict[str, Rule] = {
    **dict.fromkeys(WHOLE_VALUES, conditionals.whole),
    **dict.fromkeys(["If", "Nvl2"], conditionals.with_parts({"this": "conditional"})),
    **dict.fromkeys(["Filter", "ArrayFilter"], conditionals.with_parts({"expression": "conditional"})),
    **dict.fromkeys(["ExplodingGenerateSeries", "Inline", "Stack"], conditionals.expanding),
    **dict.fromkeys(["Table", "Command", "Pivot"], conditionals.unsupported),
    "Order": conditionals.with_parts({"expressions": "window"}),
    "HavingMax": conditionals.with_parts({"expression": "window"}),
    "WithinGroup": aggregates.within_group,
    "Window": aggregates.window,
    "DecodeCase": conditionals.decode,
    "Star": conditionals.star,
    "Between": conditionals.between,
    "Case": conditionals.case,
    "In": conditionals.membership,
    "Columns": conditionals.star,
    "PropertyEQ": conditionals.assigning,
    "Anonymous": conditionals.anonymous,
    "Comprehension": conditionals.comprehension,
    "Alias": conditionals.only("this"),
    "Extract": conditionals.extract,
    "DataType": conditionals.naming("collate", "kind"),
    "Normalize": conditionals.naming("form"),
    **dict.fromkeys(["JSONObject", "JSONArray"], conditionals.naming("return_type")),
    "Kwarg": conditionals.named_argument,
    "NextValueFor": conditionals.next_value,
}


def rule_for(cls: type) -> Rule | None:
    if rule := _RULES.get(cls.__name__):
        return rule
    if issubclass(cls, exp.AggFunc):
        return aggregates.aggregate
    if issubclass(cls, exp.Explode):
        return conditionals.expanding
    return conditionals.with_unit if "unit" in getattr(cls, "arg_types", ()) else None
