"""The likely type of a computed column. Only a CAST's type is certain."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from sqlglot import exp

from lineagekit.model.build.values import Value
from lineagekit.model.types import ANY, BOOLEAN, DATE, FLOAT64, INT64, MAX_NESTING, STRING, DataType
from lineagekit.model.wording import words
from lineagekit.sql.dialects import Dialect, find_dialect
from lineagekit.types.sql import from_sql_type, parse_sql_type

_INT32 = DataType("integer", 32)
_DECIMAL = DataType("decimal")
_TIMESTAMP = DataType("timestamp")
_DURATION = DataType("duration")
_JSON = DataType("json")
_MAP = DataType("map")
_NULL = DataType("null")
_WIDTH = {"boolean": 0, "integer": 1, "decimal": 2, "number": 3, "float": 4, "date": 5, "timestamp": 6}
_DIVIDE_INTEGERS = words("postgres redshift tsql trino sqlite teradata")
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Mod)
_FUNCTIONS = {
    **dict.fromkeys(
        words("now getdate sysdate sysdatetime getutcdate to_timestamp make_timestamp"), _TIMESTAMP
    ),
    **dict.fromkeys(words("make_date today to_date"), DATE),
    **dict.fromkeys(words("count_big date_part datepart strlen epoch_ms hash"), INT64),
    **dict.fromkeys(words("mean geomean product stdev stdevp mad"), FLOAT64),
    **dict.fromkeys(words("to_char format printf btrim datename to_varchar"), STRING),
    **dict.fromkeys(words("map_concat map_filter transform_keys transform_values"), _MAP),
    "age": _DURATION,
}


def cast_type(node: exp.Expression, dialect: Dialect) -> DataType | None:
    to = node.args.get("to")
    return from_sql_type(to, dialect.family) if isinstance(to, exp.DataType) else None


def element_type(container: DataType | None) -> DataType | None:
    """The type of a list's elements or a map's values."""
    if container and container.family == "json":
        return container
    if container and container.family in ("list", "map") and container.items:
        return None if container.items[-1] == ANY else container.items[-1]
    return None


def guess_type(node: Any, operands: dict[int, Value], dialect: Dialect) -> DataType | None:
    """`operands` holds the values of the columns and subqueries under `node`, by their node's id."""
    return _Guess(operands, dialect).of(node)


class _Guess:
    __slots__ = ("depth", "dialect", "operands")

    def __init__(self, operands: dict[int, Value], dialect: Dialect) -> None:
        self.operands, self.dialect, self.depth = operands, dialect, 0

    def of(self, node: Any) -> DataType | None:
        if operand := self.operands.get(id(node)):
            return operand.type
        if node is None or self.depth > MAX_NESTING // 2:
            return None
        rule = _RULES.get(type(node).__name__)
        if rule is None:
            return _fixed_type(node.__class__, self.dialect.name)
        self.depth += 1
        type_ = rule(self, node)
        self.depth -= 1
        return type_

    def widest(self, nodes: Iterable[Any]) -> DataType | None:
        """The type that holds them all. A literal or a NULL beside a column of unknown type tells little."""
        widest = None
        for node in nodes:
            type_ = self.of(node)
            if type_ is None or type_ is _NULL or type_ is widest:
                continue
            if (
                widest is None
                or _rank(type_) > _rank(widest)
                or (widest.family == "string" and type_.family in _WIDTH)
            ):
                widest = type_
        return STRING if widest and widest.family == "string" else widest


def _rank(type_: DataType) -> tuple[int, int]:
    return _WIDTH.get(type_.family, -1), type_.bits or type_.scale or 0


@cache
def _fixed_type(cls: Any, dialect: str | None) -> DataType | None:
    """The type that sqlglot knows a function always returns."""
    if issubclass(cls, exp.Predicate | exp.Connector | exp.Not):
        return BOOLEAN
    returns = find_dialect(dialect).grammars[0].EXPRESSION_METADATA.get(cls, {}).get("returns")
    return from_sql_type(exp.DataType.build(returns)) if returns else None


_Rule = Callable[[_Guess, Any], DataType | None]


def _like(*keys: str) -> _Rule:
    def rule(guess: _Guess, node: Any) -> DataType | None:
        if len(keys) == 1 and type(node.args.get(keys[0])) is not list:
            return guess.of(node.args.get(keys[0]))
        arguments = [node.args.get(key) for key in keys]
        return guess.widest(item for part in arguments for item in (part if type(part) is list else [part]))

    return rule


def _always(type_: DataType) -> _Rule:
    return lambda guess, node: type_


def _literal(guess: _Guess, node: Any) -> DataType:
    if node.args["is_string"]:
        return STRING
    text = str(node.this)
    return FLOAT64 if not text.isdecimal() else _INT32 if len(text) < 10 else INT64


def _arithmetic(guess: _Guess, node: Any) -> DataType | None:
    steps = []
    while type(node) in _ARITHMETIC and id(node) not in guess.operands:
        steps.append(node)
        node = node.args["this"]
    type_ = guess.of(node)
    for step in reversed(steps):
        type_ = _combined(type_, guess.of(step.args["expression"]), step, guess.dialect.family)
    return type_


def _combined(left: DataType | None, right: DataType | None, step: Any, family: str) -> DataType | None:
    if left is None or right is None:
        return None
    if left.family == right.family == "integer" and left.bits == right.bits:
        return left
    if left.is_numeric and right.is_numeric:
        if left.family == "decimal" and type(step.expression) is exp.Literal:
            return _DECIMAL
        widest = right if _rank(right) > _rank(left) else left
        return _DECIMAL if widest.family == "decimal" else widest
    families = left.family, right.family
    if type(step) is exp.Sub and set(families) <= {"date", "timestamp"}:
        return INT64 if families == ("date", "date") and family not in ("spark", "trino") else _DURATION
    if "date" in families and "duration" in families:
        return _TIMESTAMP if family in ("postgres", "duckdb", "redshift") else DATE
    for kept in ("timestamp", "date", "duration", "string"):
        if kept in families:
            return STRING if kept == "string" else left if left.family == kept else right
    return None


def _quotient(guess: _Guess, node: Any) -> DataType | None:
    families = {type_.family if type_ else "" for type_ in (guess.of(node.this), guess.of(node.expression))}
    if families == {"integer"} and guess.dialect.family in _DIVIDE_INTEGERS:
        return INT64
    if "duration" in families:
        return _DURATION
    return _DECIMAL if families <= {"decimal", "integer"} and _keeps_decimals(guess, families) else FLOAT64


def _keeps_decimals(guess: _Guess, families: set[str]) -> bool:
    return "decimal" in families and guess.dialect.family != "duckdb"


def _sum(guess: _Guess, node: Any) -> DataType | None:
    type_ = guess.of(node.this)
    if type_ and type_.family in ("integer", "boolean"):
        return INT64
    if type_ and type_.family == "decimal":
        return _widest_decimal(type_.scale) if type_.precision else type_
    return FLOAT64 if type_ and type_.family == "float" else type_


@cache
def _widest_decimal(scale: int | None) -> DataType:
    return DataType("decimal", precision=38, scale=scale)


def _average(guess: _Guess, node: Any) -> DataType | None:
    type_ = guess.of(node.this)
    if type_ and type_.family in ("duration", "timestamp"):
        return type_
    return _DECIMAL if type_ and _keeps_decimals(guess, {type_.family}) else FLOAT64


def _case(guess: _Guess, node: Any) -> DataType | None:
    return guess.widest([*(branch.args["true"] for branch in node.args["ifs"]), node.args.get("default")])


def _decode(guess: _Guess, node: Any) -> DataType | None:
    return guess.widest([*node.expressions[2::2], node.expressions[-1]])


def _list_of(rule: _Rule) -> _Rule:
    def listed(guess: _Guess, node: Any) -> DataType:
        element = rule(guess, node)
        return DataType("list", items=(element,) if element else ())

    return listed


def _shifted_date(guess: _Guess, node: Any) -> DataType | None:
    type_ = guess.of(node.this)
    is_fine = node.text("unit").upper() in ("HOUR", "MINUTE", "SECOND", "MILLISECOND", "MICROSECOND")
    return _TIMESTAMP if is_fine and not (type_ and type_.family in ("timestamp", "time")) else type_


def _truncated_date(guess: _Guess, node: Any) -> DataType | None:
    type_ = guess.of(node.this)
    is_widened = guess.dialect.family in ("postgres", "redshift", "spark", "duckdb")
    return _TIMESTAMP if type_ is None or (is_widened and type_.family == "date") else type_


def _concatenation(guess: _Guess, node: Any) -> DataType:
    last = guess.of(node.expression)
    return last if last and last.family in ("list", "json", "binary") else STRING


def _within_group(guess: _Guess, node: Any) -> DataType | None:
    if isinstance(node.this, exp.PercentileDisc | exp.Mode):
        return guess.of(node.expression.expressions[0].this)
    return guess.of(node.this)


def _named_type(name: Any, dialect: Dialect) -> DataType | None:
    """The type in `from_json(a, 'map<string, int>')`. A bare list of members is not read."""
    named = parse_sql_type(name.name, dialect.name) if name and name.is_string else None
    return named if named and named.family in ("list", "map", "struct") else None


_RULES: dict[str, _Rule] = {
    **dict.fromkeys(
        words(
            "Paren Alias Neg Abs Round Ceil Floor Trunc Window Filter Order "
            "Limit IgnoreNulls RespectNulls AnyValue "
            "First Last FirstValue LastValue NthValue ArgMax ArgMin Nullif Lag "
            "Lead Mode HavingMax Collate Prior "
            "ConnectByRoot AtTimeZone ArraySort SortArray ArrayFilter ArrayDistinct ArraySlice ArrayConcat "
            "ArrayConcatAgg ArrayReverse BitwiseAnd BitwiseOr BitwiseXor "
            "AddMonths PercentileDisc Try SafeFunc"
        ),
        _like("this"),
    ),
    **dict.fromkeys(words("Coalesce Greatest Least Max Min"), _like("this", "expressions")),
    **dict.fromkeys(words("If Nvl2"), _like("true", "false")),
    **dict.fromkeys(words("Add Sub Mul Mod"), _arithmetic),
    **dict.fromkeys(words("Div SafeDivide"), _quotient),
    **dict.fromkeys(words("Cast TryCast"), lambda guess, node: cast_type(node, guess.dialect)),
    **dict.fromkeys(words("DateAdd DateSub TsOrDsAdd DatetimeAdd TimestampAdd TimestampSub"), _shifted_date),
    **dict.fromkeys(words("DateTrunc TimestampTrunc DatetimeTrunc"), _truncated_date),
    **dict.fromkeys(words("ArrayAgg ArrayUniqueAgg"), _list_of(_like("this"))),
    **dict.fromkeys(words("Split RegexpSplit StringToArray RegexpExtractAll"), _list_of(_always(STRING))),
    **dict.fromkeys(words("Bracket Explode"), lambda guess, node: element_type(guess.of(node.this))),
    **dict.fromkeys(
        words(
            "Count CountIf RowNumber Rank DenseRank Ntile DateDiff TimestampDiff "
            "DatetimeDiff Extract IntDiv Length "
            "ArraySize Grouping ApproxDistinct ExplodingGenerateSeries Year "
            "Month Day Quarter Week Hour Minute"
        ),
        _always(INT64),
    ),
    **dict.fromkeys(words("Median PercentileCont PercentRank CumeDist Pow Corr"), _always(FLOAT64)),
    **dict.fromkeys(
        words(
            "Concat ConcatWs Substring Left Right Lower Upper Trim Pad Replace "
            "RegexpReplace RegexpExtract SplitPart "
            "GroupConcat Initcap JSONExtractScalar JSONBExtractScalar TimeToStr ToChar National MD5"
        ),
        _always(STRING),
    ),
    **dict.fromkeys(words("JSONExtract JSONBExtract ParseJSON"), _always(_JSON)),
    **dict.fromkeys(words("RegexpLike StartsWith EndsWith Contains ArrayContains Boolean"), _always(BOOLEAN)),
    **dict.fromkeys(words("Date TsOrDsToDate StrToDate LastDay CurrentDate"), _always(DATE)),
    **dict.fromkeys(words("GenerateSeries GenerateDateArray"), _list_of(_like("start"))),
    **dict.fromkeys(words("Map VarMap StrToMap MapFromEntries"), _always(_MAP)),
    "FromJson": lambda guess, node: _named_type(node.expression, guess.dialect),
    "Array": _list_of(_like("expressions")),
    "Distinct": _like("expressions"),
    "Literal": _literal,
    "Null": _always(_NULL),
    "Interval": _always(_DURATION),
    "DPipe": _concatenation,
    "Sum": _sum,
    "Avg": _average,
    "Case": _case,
    "DecodeCase": _decode,
    "WithinGroup": _within_group,
    "Convert": lambda guess, node: from_sql_type(node.this) if isinstance(node.this, exp.DataType) else None,
    "Anonymous": lambda guess, node: _FUNCTIONS.get(node.name.lower()),
}
