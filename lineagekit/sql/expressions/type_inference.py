"""The likely type of a computed column. Only a CAST's type is certain."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from sqlglot import exp

from lineagekit.model.build.values import Value
from lineagekit.model.types import ANY, BOOLEAN, DATE, FLOAT64, INT64, MAX_NESTING, STRING, DataType
from lineagekit.model.wording import words
from lineagekit.sql.dialects import Dialect
from lineagekit.types.sql import from_sql_type, parse_sql_type

_INT32 = DataType("integer", 32)
_DECIMAL = DataType("decimal")
_TIMESTAMP = DataType("timestamp")
_DURATION = DataType("duration")
_JSON = DataType("json")
_MAP = DataType("map")
_NULL = DataType("null")
_WIDTH = {"boolean": 0, "integer": 1, "decimal": 2, "number": 3, "float": 4, "date": 5, "timestamp": 6}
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
    if container is None or container.family == "json":
        return container
    if container.family not in ("list", "map") or not container.items:
        return None
    element = container.items[-1]
    return None if element == ANY else element


def guess_type(node: exp.Expression, operands: dict[int, Value], dialect: Dialect) -> DataType | None:
    """`operands` holds the values of the columns and subqueries under `node`, by their node's id."""
    return _Guess(operands, dialect).of(node)


class _Guess:
    __slots__ = ("depth", "dialect", "operands")

    def __init__(self, operands: dict[int, Value], dialect: Dialect) -> None:
        self.operands, self.dialect, self.depth = operands, dialect, 0

    def of(self, node: exp.Expression | None) -> DataType | None:
        if operand := self.operands.get(id(node)):
            return operand.type
        if node is None or self.depth > MAX_NESTING // 2:
            return None
        cls: type = type(node)
        rule = _RULES.get(cls.__name__)
        if rule is None:
            return _fixed_type(cls, self.dialect)
        self.depth += 1
        type_ = rule(self, node)
        self.depth -= 1
        return type_

    def widest(self, nodes: Iterable[exp.Expression | None]) -> DataType | None:
        """The type that holds them all. A literal or a NULL beside a column of unknown type tells little."""
        widest = None
        for node in nodes:
            type_ = self.of(node)
            if type_ is None or type_ is _NULL or type_ is widest:
                continue
            if widest is None or _is_wider(type_, widest):
                widest = type_
        return STRING if _family(widest) == "string" else widest


def _is_wider(type_: DataType, other: DataType) -> bool:
    if other.family == "string" and type_.family in _WIDTH:
        return True
    return _rank(type_) > _rank(other)


def _family(type_: DataType | None) -> str:
    return type_.family if type_ else ""


def _rank(type_: DataType) -> tuple[int, int]:
    return _WIDTH.get(type_.family, -1), type_.bits or type_.scale or 0


@cache
def _fixed_type(cls: Any, dialect: Dialect) -> DataType | None:
    """The type that sqlglot knows a function always returns."""
    if issubclass(cls, exp.Predicate | exp.Connector | exp.Not):
        return BOOLEAN
    returns = dialect.grammars[0].EXPRESSION_METADATA.get(cls, {}).get("returns")
    return from_sql_type(exp.DataType.build(returns)) if returns else None


_Rule = Callable[[_Guess, exp.Expression], DataType | None]


def _like(key: str) -> _Rule:
    """The rule for a node that has the type of one of its arguments."""
    return lambda guess, node: guess.of(node.args.get(key))


def _widest_of(*keys: str) -> _Rule:
    def rule(guess: _Guess, node: exp.Expression) -> DataType | None:
        operands: list[exp.Expression | None] = []
        for key in keys:
            argument = node.args.get(key)
            operands += argument if isinstance(argument, list) else [argument]
        return guess.widest(operands)

    return rule


def _always(type_: DataType) -> _Rule:
    return lambda guess, node: type_


def _literal(guess: _Guess, node: exp.Expression) -> DataType:
    if node.args["is_string"]:
        return STRING
    text = str(node.this)
    if not text.isdecimal():
        return FLOAT64
    return _INT32 if len(text) < 10 else INT64


def _arithmetic(guess: _Guess, node: exp.Expression) -> DataType | None:
    steps = []
    while type(node) in _ARITHMETIC and id(node) not in guess.operands:
        steps.append(node)
        node = node.args["this"]
    type_ = guess.of(node)
    for step in reversed(steps):
        right = guess.of(step.expression)
        if type_ is None or right is None:
            return None
        if type_.is_numeric and right.is_numeric:
            type_ = _of_numbers(type_, right, step)
        else:
            type_ = _of_times(type_, right, step, guess.dialect)
    return type_


def _of_numbers(left: DataType, right: DataType, step: exp.Expression) -> DataType:
    if left.family == "decimal" and type(step.expression) is exp.Literal:
        return _DECIMAL
    widest = right if _rank(right) > _rank(left) else left
    return _DECIMAL if widest.family == "decimal" else widest


def _of_times(left: DataType, right: DataType, step: exp.Expression, dialect: Dialect) -> DataType | None:
    """The type of arithmetic on anything but two numbers: times, or else text that `+` joins."""
    families = {left.family, right.family}
    if type(step) is exp.Sub and families <= {"date", "timestamp"}:
        counts_days = families == {"date"} and not dialect.date_difference_is_interval
        return INT64 if counts_days else _DURATION
    if families == {"date", "duration"}:
        return _TIMESTAMP if dialect.date_plus_interval_is_timestamp else DATE
    for kept in ("timestamp", "date", "duration"):
        if kept in families:
            return left if left.family == kept else right
    return STRING if "string" in families else None


def _quotient(guess: _Guess, node: exp.Expression) -> DataType | None:
    families = {_family(guess.of(node.this)), _family(guess.of(node.expression))}
    if families == {"integer"} and guess.dialect.divides_integers:
        return INT64
    if "duration" in families:
        return _DURATION
    is_exact = "decimal" in families and families <= {"decimal", "integer"}
    return _DECIMAL if is_exact and not guess.dialect.divides_decimals_as_floats else FLOAT64


def _sum(guess: _Guess, node: exp.Expression) -> DataType | None:
    type_ = guess.of(node.this)
    if type_ is None:
        return None
    if type_.family in ("integer", "boolean"):
        return INT64
    if type_.family == "decimal" and type_.precision:
        return _widest_decimal(type_.scale)
    return FLOAT64 if type_.family == "float" else type_


@cache
def _widest_decimal(scale: int | None) -> DataType:
    return DataType("decimal", precision=38, scale=scale)


def _average(guess: _Guess, node: exp.Expression) -> DataType | None:
    type_ = guess.of(node.this)
    if _family(type_) in ("duration", "timestamp"):
        return type_
    if _family(type_) == "decimal" and not guess.dialect.divides_decimals_as_floats:
        return _DECIMAL
    return FLOAT64


def _case(guess: _Guess, node: exp.Expression) -> DataType | None:
    return guess.widest([*(branch.args["true"] for branch in node.args["ifs"]), node.args.get("default")])


def _decode(guess: _Guess, node: exp.Expression) -> DataType | None:
    return guess.widest([*node.expressions[2::2], node.expressions[-1]])


def _list_of(rule: _Rule) -> _Rule:
    def listed(guess: _Guess, node: exp.Expression) -> DataType:
        element = rule(guess, node)
        return DataType("list", items=(element,) if element else ())

    return listed


def _shifted_date(guess: _Guess, node: exp.Expression) -> DataType | None:
    type_ = guess.of(node.this)
    is_fine = node.text("unit").upper() in ("HOUR", "MINUTE", "SECOND", "MILLISECOND", "MICROSECOND")
    return _TIMESTAMP if is_fine and _family(type_) not in ("timestamp", "time") else type_


def _truncated_date(guess: _Guess, node: exp.Expression) -> DataType | None:
    type_ = guess.of(node.this)
    if _family(type_) == "date" and guess.dialect.date_trunc_gives_timestamp:
        return _TIMESTAMP
    return type_ or _TIMESTAMP


def _concatenation(guess: _Guess, node: exp.Expression) -> DataType:
    last = guess.of(node.expression)
    return last if last and last.family in ("list", "json", "binary") else STRING


def _within_group(guess: _Guess, node: exp.Expression) -> DataType | None:
    if isinstance(node.this, exp.PercentileDisc | exp.Mode):
        return guess.of(node.expression.expressions[0].this)
    return guess.of(node.this)


def _named_type(name: exp.Expression | None, dialect: Dialect) -> DataType | None:
    """The type in `from_json(a, 'map<string, int>')`. A bare list of members is not read."""
    if name is None or not name.is_string:
        return None
    named = parse_sql_type(name.name, dialect.name)
    return named if _family(named) in ("list", "map", "struct") else None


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
    **dict.fromkeys(words("Coalesce Greatest Least Max Min"), _widest_of("this", "expressions")),
    **dict.fromkeys(words("If Nvl2"), _widest_of("true", "false")),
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
    "Array": _list_of(_widest_of("expressions")),
    "Distinct": _widest_of("expressions"),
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
