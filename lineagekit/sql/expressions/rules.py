"""Which rule reads which node. Nodes are listed by name, as some exist only in some versions of sqlglot."""

from sqlglot import exp

from lineagekit.sql.expressions import aggregates, members, parts, references
from lineagekit.sql.expressions.reading import WHOLE_VALUES, Rule

WHOLE_VALUES.update(
    {
        **dict.fromkeys(["Subquery", "Select", "Union", "Intersect", "Except"], references.subquery),
        **dict.fromkeys(["Parameter", "Placeholder"], references.variable),
        **dict.fromkeys(["JSONExtract", "JSONExtractScalar"], members.json_path),
        **dict.fromkeys(references.BARE_WORDS, references.column_before_word),
        "Exists": references.exists,
        "Struct": members.struct,
        "Tuple": members.struct,
        "Dot": members.dot,
        "Bracket": members.bracket,
        "StructExtract": members.struct_extract,
        "DynamicIdentifier": references.named_by_text,
        "Anonymous": references.function_value,
        "PositionalColumn": lambda node, scope: scope.at_position(int(node.name), (), node),
    }
)
_RULES: dict[str, Rule] = {
    **dict.fromkeys(WHOLE_VALUES, parts.whole),
    **dict.fromkeys(["If", "Nvl2"], parts.with_parts({"this": "conditional"})),
    **dict.fromkeys(["Filter", "ArrayFilter"], parts.with_parts({"expression": "conditional"})),
    **dict.fromkeys(["ExplodingGenerateSeries", "Inline", "Stack"], parts.expanding),
    **dict.fromkeys(["Table", "Command", "Pivot"], parts.unsupported),
    "Order": parts.with_parts({"expressions": "window"}),
    "HavingMax": parts.with_parts({"expression": "window"}),
    "WithinGroup": aggregates.within_group,
    "Window": aggregates.window,
    "DecodeCase": parts.decode,
    "Star": parts.star,
    "Between": parts.between,
    "Case": parts.case,
    "In": parts.membership,
    "Columns": parts.star,
    "PropertyEQ": parts.assigning,
    "Anonymous": parts.anonymous,
    "Comprehension": parts.comprehension,
    "Alias": parts.only("this"),
    "Extract": parts.extract,
    "DataType": parts.naming("collate", "kind"),
    "Normalize": parts.naming("form"),
    **dict.fromkeys(["JSONObject", "JSONArray"], parts.naming("return_type")),
    "Kwarg": parts.named_argument,
    "NextValueFor": parts.next_value,
}


def rule_for(cls: type) -> Rule | None:
    if rule := _RULES.get(cls.__name__):
        return rule
    if issubclass(cls, exp.AggFunc):
        return aggregates.aggregate
    if issubclass(cls, exp.Explode):
        return parts.expanding
    return parts.with_unit if "unit" in getattr(cls, "arg_types", ()) else None
