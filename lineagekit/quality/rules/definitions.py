"""Turning a check, however it was written, into a `Rule`. A wrong one is refused here, before any data."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, cast, get_args

import polars as pl

from lineagekit.engines.expr.nodes import RuleError
from lineagekit.engines.expr.parser import parse_rule_text
from lineagekit.engines.expr.queries import parse_query
from lineagekit.model.diagnostics import did_you_mean, place
from lineagekit.model.errors import LineageError
from lineagekit.model.quality.contracts import spell_path
from lineagekit.model.quality.rules import Action, Rule, Tolerance
from lineagekit.model.secrets.rules import name_of_condition, rule_without_secrets
from lineagekit.quality.errors import CheckDefinitionError
from lineagekit.quality.rules import arguments
from lineagekit.quality.rules.kinds import KINDS, arguments_of

_COMMON_KEYS = ("kind", "name", "severity", "tolerance", "nulls", "description")
_OTHER_SPELLING = {"column": "columns", "columns": "column"}


@dataclass(frozen=True, slots=True)
class PolarsRule(Rule):
    """A rule whose condition is a Polars expression. A saved document keeps only its text."""

    expression: pl.Expr | None = field(default=None, compare=False, repr=False)


def judges_rows(rule: Rule) -> bool:
    level = KINDS[rule.kind].level
    return level == "row" or (level == "either" and rule.params.get("type", "ROW") == "ROW")


def to_rule(check: object, *, file: str | None = None, line: int | None = None, where: str = "check") -> Rule:
    """The rule for a dict, a `DataQualityExpectation` or a `Rule`."""
    check = getattr(check, "rule", check)
    with _refusing(": ".join(filter(None, [place(file, line), where]))):
        if isinstance(check, Rule):
            if check.kind in KINDS and check.params.get("language") != "polars":
                _build(_as_data(check))
            rule = check
        elif isinstance(check, Mapping):
            rule = _build(_flattened(check))
        else:
            raise RuleError(f"a check is a dict with a `kind`, not {arguments.shown(check)}")
    return rule if rule.file or not file else replace(rule, file=file, line=line)


def to_rules(
    checks: Iterable[object], *, file: str | None = None, line: int | None = None
) -> tuple[Rule, ...]:
    """The rules for a list of checks. A name that was made up gets a number if another check has it."""
    if isinstance(checks, str | Mapping) or not isinstance(checks, Iterable):
        raise CheckDefinitionError(f"The checks must be a list, and are {arguments.shown(checks)}.")
    checks = list(checks)
    rules = [to_rule(each, file=file, line=line, where=f"checks[{i}]") for i, each in enumerate(checks)]
    unnamed = [isinstance(check, Mapping) and not check.get("name") for check in checks]
    taken: set[str] = set()
    for position in sorted(range(len(rules)), key=unnamed.__getitem__):
        name, number = rules[position].name, 1
        while name in taken and unnamed[position]:
            number += 1
            name = f"{rules[position].name} #{number}"
        if name in taken:
            raise CheckDefinitionError(f"checks[{position}]: another check is called `{name}`. Rename one.")
        taken.add(name)
        rules[position] = replace(rules[position], name=name)
    return tuple(rules)


def read_tolerance(value: object) -> Tolerance:
    given = {"abs": value.abs, "rel": value.rel} if isinstance(value, Tolerance) else value
    if not isinstance(given, Mapping):
        raise RuleError('it must be like {"abs": 5} or {"rel": 0.01}')
    _refuse_unknown(given, ("abs", "rel"))
    if (given.get("abs") is None) == (given.get("rel") is None):
        raise RuleError("it takes exactly one of `abs` and `rel`")
    if given.get("rel") is None:
        with _about("abs"):
            return Tolerance(abs=arguments.count(given["abs"]))
    with _about("rel"):
        if not 0 <= (fraction := arguments.number(given["rel"])) <= 1:
            raise RuleError(f"it must be a fraction from 0 to 1, and is {fraction}. Write 5% as 0.05")
    return Tolerance(rel=fraction)


@contextmanager
def _refusing(where: str) -> Iterator[None]:
    try:
        yield
    except LineageError as error:
        raise CheckDefinitionError(sentence(f"{where}: {error}")) from None


@contextmanager
def _about(key: str) -> Iterator[None]:
    try:
        yield
    except LineageError as error:
        raise RuleError(f"`{key}`: {error}") from None


def sentence(text: str) -> str:
    return text if text.endswith((".", "?", "!")) else text + "."


def _refuse_unknown(given: Iterable[object], known: tuple[str, ...]) -> None:
    for key in given:
        if key not in known:
            hint = did_you_mean(str(key), known) or f" It takes {', '.join(known)}."
            raise RuleError(f"there is no key `{key}`.{hint}")


def _flattened(check: Mapping[str, Any]) -> dict[str, Any]:
    beside = {key: value for key, value in check.items() if key != "params"}
    params = check.get("params") or {}
    if not isinstance(params, Mapping):
        raise RuleError("`params` must hold the arguments by name")
    if twice := [key for key in params if key in beside]:
        raise RuleError(f"`{twice[0]}` is given both beside `kind` and under `params`. Keep one")
    return {**beside, **params}


def _as_data(rule: Rule) -> dict[str, Any]:
    accepted = arguments_of(KINDS[rule.kind])
    params: dict[str, Any] = {"references": rule.params.get("columns"), **rule.params}
    params |= dict.fromkeys(["column", "columns"], list(rule.columns) or None)
    common = {"kind": rule.kind, "severity": rule.severity, "tolerance": rule.tolerance, "nulls": rule.nulls}
    return common | {key: value for key, value in params.items() if key in accepted}


def _build(check: dict[str, Any]) -> Rule:
    if "kind" not in check:
        _refuse_unknown([key for key in check if did_you_mean(str(key), ["kind"])], ("kind",))
        raise RuleError(f"it needs a `kind`: one of {', '.join(KINDS)}")
    with _about("kind"):
        kind = arguments.choice(check["kind"], KINDS)
    params = _read_arguments(kind, {key: value for key, value in check.items() if key not in _COMMON_KEYS})
    columns = tuple(params.pop("columns", [params.pop("column")] if "column" in params else []))
    rule = _completed(Rule("", kind, columns, params))
    return _with_common_keys(rule, check)


def _read_arguments(name: str, given: dict[str, Any]) -> dict[str, Any]:
    kind = KINDS[name]
    accepted = arguments_of(kind)
    _respell_arguments(given, accepted)
    _refuse_unknown(given, (*accepted, *_COMMON_KEYS))
    params = {}
    for key in accepted:
        if given.get(key) is not None:
            read = arguments.READERS.get(f"{name}.{key}") or arguments.READERS[key]
            with _about(key):
                params[key] = read(given[key])
        elif key in kind.required:
            raise RuleError(f"a `{name}` check needs `{key}`")
    if kind.one_of and params.keys().isdisjoint(kind.one_of):
        raise RuleError(f"a `{name}` check needs {' or '.join(f'`{key}`' for key in kind.one_of)}")
    _refuse_empty_range(params.get("min"), params.get("max"))
    return params


def _respell_arguments(given: dict[str, Any], accepted: Collection[str]) -> None:
    for key, other in _OTHER_SPELLING.items():
        if key in given and key not in accepted and other in accepted and other not in given:
            given[other] = given.pop(key)
    column = given.get("column")
    if isinstance(column, list | tuple) and len(column) == 1:
        given["column"] = column[0]


def _refuse_empty_range(low: object, high: object) -> None:
    if isinstance(low, int | float) and isinstance(high, int | float) and low > high:
        raise RuleError(f"`min` ({low}) is above `max` ({high}), so nothing could pass")


def _completed(rule: Rule) -> Rule:
    params: dict[str, Any] = rule.params
    if "path" in params and (len(rule.columns) > 1 or (rule.kind == "unique" and "[]" in params["path"])):
        raise RuleError("`path` goes into one column, and for `unique` through structs only")
    if rule.kind == "foreign_key":
        params["columns"] = params.pop("references", list(rule.columns))
        if len(params["columns"]) != len(rule.columns):
            raise RuleError("`references` must name as many columns as `columns`")
    if rule.kind == "sql":
        with _about("query"):
            parse_query(params["query"], rule.columns[0] if rule.columns else None)
    if rule.kind != "expr":
        return rule
    condition, params = params["expr"], {"type": "ROW", **params}
    with _about("expr"):
        if isinstance(condition, pl.Expr):
            columns = tuple(dict.fromkeys(condition.meta.root_names()))
            params |= {"expr": str(condition), "language": "polars"}
            return PolarsRule("", "expr", columns, params, expression=condition)
        if not isinstance(condition, str):
            raise RuleError(
                f"it must be SQL text or a Polars expression, and is {arguments.shown(condition)}"
            )
        return replace(rule, columns=parse_rule_text(condition).columns, params=params | {"language": "sql"})


def _with_common_keys(rule: Rule, check: dict[str, Any]) -> Rule:
    def read(key: str, reader: Any, default: Any, *options: Any) -> Any:
        with _about(key):
            return default if check.get(key) is None else reader(check[key], *options)

    severity = cast(Action, read("severity", arguments.choice, "fail", get_args(Action)))
    tolerance = read("tolerance", read_tolerance, None)
    if not judges_rows(rule) and severity in ("drop", "quarantine"):
        raise RuleError(f"it judges the whole table, so it has no rows to {severity}. Use fail or warn")
    if not judges_rows(rule) and tolerance:
        raise RuleError("it judges the whole table, so it takes no `tolerance`")
    description = read("description", arguments.text, None)
    return replace(
        rule,
        name=read("name", arguments.text, _made_up_name(rule)),
        severity=severity,
        tolerance=tolerance,
        nulls=read("nulls", arguments.choice, "pass", ("pass", "fail")),
        details={"description": description} if description else {},
    )


def _made_up_name(rule: Rule) -> str:
    if rule.kind == "expr":
        return name_of_condition(rule_without_secrets(rule).params["expr"])
    path = spell_path([", ".join(rule.columns), *cast(list[str], rule.params.get("path", []))])
    return f"{rule.kind}({path})" if rule.columns else rule.kind
