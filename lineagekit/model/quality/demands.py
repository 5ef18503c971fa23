"""What a rule demands, in words."""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from lineagekit.model.quality.contracts import spell_path
from lineagekit.model.quality.rules import Rule
from lineagekit.model.secrets.rules import rule_without_secrets
from lineagekit.model.wording import counted

_Params = Mapping[str, Any]

_MOST_VALUES = 30
_BOUNDS = {"min": ">=", "exclusive_min": ">", "max": "<=", "exclusive_max": "<"}
_COMPARISONS = {"==": "exactly", "!=": "not", ">": "above", ">=": "at least", "<": "below", "<=": "at most"}
_COMPARES_ITS_OWN_VALUE = ("row_count", "sql", "custom")


def demand(rule: Rule) -> str:
    """Whole sentences, in which backticks mark code as in a diagnostic's message. They hold no secret."""
    rule = rule_without_secrets(rule)
    try:
        sentences = [_WORDING.get(rule.kind, _kept)(rule, rule.params), *_allowances(rule, rule.params)]
    except (KeyError, TypeError, ValueError):
        # A saved document may give a rule any parameters.
        sentences = [f"A {_code(rule.kind)} check with {_value(rule.params)} passes"]
    return " ".join(f"{sentence}." for sentence in sentences)


def _allowances(rule: Rule, params: _Params) -> Iterator[str]:
    if params.get("where"):
        yield f"Only rows where {_code(params['where'])} are checked"
    if params.get("must") and rule.kind not in _COMPARES_ITS_OWN_VALUE:
        measure = "percentage" if params.get("unit") == "percent" else "number"
        yield f"The {measure} of rows that break this must be {_limits(params['must'])}"
    elif rule.tolerance and rule.tolerance.rel:
        yield f"Up to {rule.tolerance.rel * 100:g}% of the rows may break this"
    elif rule.tolerance and rule.tolerance.abs:
        yield f"Up to {counted(rule.tolerance.abs, 'row')} may break this"
    if rule.nulls == "fail" and rule.kind != "not_null":
        yield "A null fails"


def _code(text: object) -> str:
    # A backtick of the user's would end the code, so its look-alike stands in.
    return "`" + str(text).strip().replace("`", "ˋ") + "`"


def _value(value: object) -> str:
    return _code(json.dumps(value, ensure_ascii=False, default=str))


def _values(values: list[Any]) -> str:
    more = f" and {len(values) - _MOST_VALUES:,} more" if len(values) > _MOST_VALUES else ""
    return (", ".join(map(_value, values[:_MOST_VALUES])) or "no values") + more


def _subject(rule: Rule) -> str:
    path: Any = rule.params.get("path") or ()
    return ", ".join(_code(spell_path([column, *path])) for column in rule.columns)


def _limits(comparisons: _Params) -> str:
    return " and ".join(_limit(sign, operand) for sign, operand in comparisons.items())


def _limit(sign: str, operand: Any) -> str:
    if sign in _COMPARISONS:
        return f"{_COMPARISONS[sign]} {operand if isinstance(operand, int | float) else _value(operand)}"
    low, high = operand
    if sign == "between":
        return f"{_limit('>', low)} and {_limit('<', high)}"
    return f"either {_limit('<=', low)} or {_limit('>=', high)}"


def _bounds(params: _Params) -> str:
    return _limits({sign: params[key] for key, sign in _BOUNDS.items() if params.get(key) is not None})


def _row_count(rule: Rule, params: _Params) -> str:
    limits = filter(None, [_bounds(params), _limits(params.get("must") or {})])
    return f"The number of rows is {' and '.join(limits)}"


def _not_null(rule: Rule, params: _Params) -> str:
    return f"{_subject(rule)} {'is' if len(rule.columns) == 1 else 'are'} never null"


def _freshness(rule: Rule, params: _Params) -> str:
    age = params["max_age"]
    newest = f"The newest {_subject(rule)}" if rule.columns else "The data"
    now = f" at {_code(params['now'])}" if params.get("now") else ""
    zone = f", where a time with no zone is in {_code(params['timezone'])}" if params.get("timezone") else ""
    return f"{newest} is at most {_code(age) if isinstance(age, str) else f'{age} seconds'} old{now}{zone}"


def _expr(rule: Rule, params: _Params) -> str:
    scope = "the table as a whole" if params.get("type") == "AGGREGATE" else "each row"
    return f"{_code(params['expr'])} holds for {scope}"


def _parses_as(rule: Rule, params: _Params) -> str:
    spelling = f" in the format {_code(params['format'])}" if params.get("format") else ""
    clauses = [f"can be read as {_code(params['type'])}{spelling}"] if params.get("type") else []
    clauses += [f"fits {_code(type_)}" for type_ in params.get("fits") or ()]
    return f"{_subject(rule)} {' and '.join(clauses)}"


def _foreign_key(rule: Rule, params: _Params) -> str:
    referenced = ", ".join(map(_code, params.get("columns") or rule.columns))
    return f"Each {_subject(rule)} is found in {referenced} of {_code(params['dataset'])}"


def _kept(rule: Rule, params: _Params) -> str:
    """Another tool's rule, or one that is only prose."""
    on = f" on {_subject(rule)}" if rule.columns else ""
    if name := params.get("test") or params.get("audit"):
        arguments = params.get("arguments") or {}
        given = ", ".join(f"{_code(key)} = {_value(arguments[key])}" for key in arguments)
        return f"The {'test' if params.get('test') else 'audit'} {_code(name)}{on} passes" + (
            f", with {given}" if given else ""
        )
    if params.get("query"):
        return f"{_code(params['query'])} finds no rows"
    if params.get("expr"):
        return _expr(rule, params)
    stated = {key: value for key, value in params.items() if key not in ("engine", "reason", "where")}
    if what := stated.get("implementation") or stated:
        return f"This holds{on}: {_code(what) if isinstance(what, str) else _value(what)}"
    return rule.details.get("description", "").strip().rstrip(".") or f"It is stated only by its name{on}"


_WORDING: dict[str, Callable[[Rule, _Params], str]] = {
    "row_count": _row_count,
    "not_null": _not_null,
    "unique": lambda rule, params: f"No two rows have the same {_subject(rule)}",
    "values_in": lambda rule, params: f"{_subject(rule)} is one of {_values(params['allowed'])}",
    "values_not_in": lambda rule, params: f"{_subject(rule)} is none of {_values(params['forbidden'])}",
    "freshness": _freshness,
    "range": lambda rule, params: f"{_subject(rule)} is {_bounds(params)}",
    "regex": lambda rule, params: f"{_subject(rule)} has a match of {_code(params['pattern'])}",
    "expr": _expr,
    "length": lambda rule, params: f"The length of {_subject(rule)} is {_bounds(params)}",
    "unique_items": lambda rule, params: f"No list in {_subject(rule)} holds an item twice",
    "multiple_of": lambda rule, params: f"{_subject(rule)} is a multiple of {params['factor']}",
    "parses_as": _parses_as,
    "foreign_key": _foreign_key,
    "sql": lambda rule, params: f"The result of {_code(params['query'])} is {_limits(params['must'])}",
}
