"""Reading hints for the generated tables from the text of a step's expressions, and from its constants."""

import inspect
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime
from types import CodeType
from typing import Any

import polars as pl

from lineagekit.generation.hints import Condition, Hints, ParsedText

_USE = re.compile(r'col\("([^"\n]*)"\)((?:(?!col\(|\.alias\(|\.then\().)*)')
_OPERATOR = re.compile(r" (==|!=|<=|>=|<|>)v? |\.(is_in|is_between|is_null|starts_with|ends_with|contains)\(")
_CONSTANT = re.compile(r'"([^"\n]*)"|(\d{4}-\d\d-\d\d(?: [\d:]{8})?)|(?<![\w.])(-?\d+(?:\.\d+)?)(?!\w)')
_PARSED = {
    r"\.str\.(strptime|to_date)": pl.Date(),
    r"\.str\.to_(integer|decimal)|cast\((U?Int|Float|Decimal)": pl.Int64(),
    r"cast\(Date": pl.Date(),
}
_MOST_CONSTANTS = 12


def polars_hints(expressions: str, constants: Sequence[Any], columns: Collection[str]) -> Hints:
    """The text is only skimmed. An exact reading is what is being tested, and is not needed here."""
    hints = Hints()
    formats = [constant for constant in constants if _is_date_format(constant)]
    date_format = formats[0] if formats else None
    for name, use in _USE.findall(expressions):
        _note_use(name, use, columns, hints)
        for pattern, dtype in _PARSED.items():
            if re.search(pattern, use):
                hints.spellings[name.lower()] = ParsedText(dtype, date_format)
    # What no expression shows is a test in Python or on a Series, or a long list.
    for value in constants:
        if str(value) not in expressions and value not in (*columns, *formats):
            hints.constants.append(value)
    hints.constants = list(dict.fromkeys(hints.constants))[:_MOST_CONSTANTS]
    return hints


def _is_date_format(constant: object) -> bool:
    return isinstance(constant, str) and re.search("%[Yy]", constant) is not None


def _note_use(name: str, use: str, columns: Collection[str], hints: Hints) -> None:
    """A test of a computed column gives only its constants, which any source may then take."""
    conditions = list(_conditions(use))
    if name in columns:
        hints.conditions[name.lower()] += conditions
    else:
        hints.constants += [constant for operator, constant in conditions if operator != "~"]


def _constants(use: str, start: int) -> Iterator[str | int | float]:
    for text, day, number in _CONSTANT.findall(use, start):
        if not number:
            yield day or text
        elif "." in number:
            yield float(number)
        else:
            yield int(number)


def _conditions(use: str) -> Iterator[Condition]:
    if not (found := _OPERATOR.search(use)):
        return
    constants = list(_constants(use, found.end()))
    match found[1] or found[2]:
        case "is_null":
            yield Condition("==", None)
        case "is_in":
            yield from (Condition("==", constant) for constant in constants)
        case "is_between":
            yield from map(Condition, (">=", "<="), constants)
        case "starts_with" | "ends_with" | "contains" as test if constants:
            text = str(constants[0])
            patterns = {"starts_with": f"^{re.escape(text)}.*", "ends_with": f".*{re.escape(text)}$"}
            yield Condition("~", patterns.get(test, text))
        case operator if constants:
            yield Condition(operator, constants[0])


def constants_in(start: Iterable[Any], known: Mapping[str, Any]) -> Iterator[Any]:
    """The numbers, dates and short texts in code and values, and in the globals in `known` that they name."""
    waiting, seen = list(start), set()
    for item in waiting:
        if id(item) in seen:
            continue
        seen.add(id(item))
        if isinstance(item, CodeType):
            waiting += [*item.co_consts, *(known.get(name) for name in item.co_names)]
        elif inspect.isfunction(item) and item.__globals__ is known:
            waiting += [item.__code__, item.__defaults__]
        elif isinstance(item, tuple | list | dict | set | frozenset) and len(item) <= 100:
            waiting += sorted(item, key=repr)
        elif type(item) in (int, float, date, datetime) or (type(item) is str and len(item) < 40):
            yield item
