"""Taking secrets out of a rule: what it lists for a column such as `password`, and its code's keys."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from hashlib import blake2b

from pydantic import JsonValue

from lineagekit.model.quality.rules import Rule
from lineagekit.model.secrets.sql import sql_without_secrets
from lineagekit.model.secrets.sql_tokens import Quoting, tokens_of
from lineagekit.model.secrets.text import HIDDEN, description_without_secrets, is_secret_name

_CODE = ("expr", "query", "where", "expression")
_VALUES = ("allowed", "forbidden", "min", "max", "exclusive_min", "exclusive_max", "pattern")
_COUNTS_ONLY = ("length", "row_count")
_NO_VALUES = (
    "engine",
    "test",
    "kind",
    "metric",
    "reason",
    "column",
    "columns",
    "column_name",
    "path",
    "type",
)
"""The keys in another tool's rule that say what it is and where it applies. Any other may hold a value."""
_HARMLESS = re.compile(r"\W{0,3}|-?\d{1,3}(?:\.0)?")
_RULE_TEXT = Quoting(double_quotes_make_text=False)
_LONGEST_MADE_UP_NAME = 80
_SHORTEST_IN_PROSE = 4
_DBT_TEST = re.compile(r"(?:test\.\w+\.)?\w+?__|constraint_check_")
"""dbt names a test after its arguments, and so do we name its constraints."""


def rule_without_secrets(rule: Rule) -> Rule:
    """A rule that has lost a value gets a fingerprint, so that a change to the value still shows."""
    hider = _Hider(rule)
    params = hider.params()
    details = {key: description_without_secrets(text) for key, text in rule.details.items()}
    if not hider.values:
        return (
            rule
            if (params, details) == (rule.params, rule.details)
            else replace(rule, params=params, details=details)
        )
    if reason := params.get("reason"):
        params["reason"] = hider.prose(str(reason))
    digest = blake2b(json.dumps(hider.compared()).encode(), digest_size=8).hexdigest()
    return replace(
        rule,
        name=_shown_name(rule, params, hider),
        params=params,
        details={key: hider.prose(text) for key, text in details.items()},
        fingerprint=digest,
    )


def without_values_of(rule: Rule, message: str) -> str:
    """An error on `rule`, which may quote what the rule lists."""
    hider = _Hider(rule)
    hider.params()
    return hider.prose(message)


def reads_a_secret(rule: Rule) -> bool:
    return _Hider(rule).reads_a_secret(str(rule.params.get("query") or ""))


def name_of_condition(condition: object) -> str:
    return " ".join(str(condition).split())[:_LONGEST_MADE_UP_NAME]


def value_without_secrets(value: JsonValue, *, is_secret: bool) -> JsonValue:
    """A value of a column, in which a member may be a secret though the column is none."""
    if isinstance(value, dict):
        return {
            key: value_without_secrets(inner, is_secret=is_secret or is_secret_name(key))
            for key, inner in value.items()
        }
    if isinstance(value, list):
        return [value_without_secrets(item, is_secret=is_secret) for item in value]
    if is_secret and not _is_harmless(value):
        return HIDDEN
    return description_without_secrets(value) if isinstance(value, str) else value


def _is_harmless(value: object) -> bool:
    return value is None or isinstance(value, bool) or bool(_HARMLESS.fullmatch(str(value)))


def _shown_name(rule: Rule, params: Mapping[str, JsonValue], hider: "_Hider") -> str:
    """A name that was made from the rule's values. One that a person chose stays."""
    stem, number = re.fullmatch(r"(?s)(.*?)( #\d+|)", rule.name).groups()  # type: ignore[union-attr]
    if rule.kind == "expr" and stem == name_of_condition(rule.params.get("expr")):
        return name_of_condition(params["expr"]) + number
    return hider.prose(rule.name) if _DBT_TEST.match(rule.name) else rule.name


class _Hider:
    """Hides a rule's parameters, and keeps the `values` that it took out."""

    def __init__(self, rule: Rule) -> None:
        self._rule = rule
        self.values: list[str] = []
        path = rule.params.get("path")
        self._names = [*rule.columns, *map(str, path if isinstance(path, list) else ())]
        self._is_on_a_secret = any(map(is_secret_name, self._names))

    def params(self) -> dict[str, JsonValue]:
        return {key: self._parameter(key, value) for key, value in self._rule.params.items()}

    def compared(self) -> list[str]:
        """The order of a list means nothing."""
        return sorted(set(self.values)) if self._rule.kind in ("values_in", "values_not_in") else self.values

    def prose(self, text: str) -> str:
        """`text` less the values, however it spells the marks in them."""
        for value in sorted(self.values, key=len, reverse=True):
            if len(value) >= _SHORTEST_IN_PROSE and (words := re.findall(r"[^\W_]+", value, re.ASCII)):
                spelt = "[^A-Za-z0-9]+".join(words)
                text = re.sub(f"(?<![A-Za-z0-9]){spelt}(?![A-Za-z0-9])", HIDDEN, text.replace(value, HIDDEN))
        return text

    def _parameter(self, key: str, value: JsonValue) -> JsonValue:
        kind = self._rule.kind
        if kind == "custom":
            return self._foreign(key, value)
        if key in _CODE and isinstance(value, str):
            return self._polars(value) if self._rule.params.get("language") == "polars" else self._sql(value)
        if key in _VALUES and kind not in _COUNTS_ONLY:
            return self._listed(value, is_secret=self._is_on_a_secret)
        if key == "must" and kind == "sql" and isinstance(value, dict):
            is_secret = self.reads_a_secret(str(self._rule.params.get("query")))
            return {
                sign: self._listed(operand, is_secret=is_secret and isinstance(operand, str))
                for sign, operand in value.items()
            }
        return value

    def _foreign(self, key: str, value: JsonValue) -> JsonValue:
        """A part of another tool's rule, which may hold code, values, and that tool's own login."""
        if isinstance(value, dict):
            return {name: self._foreign(name, inner) for name, inner in value.items()}
        if isinstance(value, list):
            return [self._foreign(key, item) for item in value]
        if isinstance(value, str) and is_secret_name(key):
            return HIDDEN
        if key in _CODE and isinstance(value, str):
            return self._sql(value)
        if self._is_on_a_secret and key not in _NO_VALUES:
            return self._listed(value, is_secret=True)
        return description_without_secrets(sql_without_secrets(value)) if isinstance(value, str) else value

    def _listed(self, value: JsonValue, *, is_secret: bool) -> JsonValue:
        if isinstance(value, list):
            return [self._listed(item, is_secret=is_secret) for item in value]
        shown = value_without_secrets(value, is_secret=is_secret)
        if shown != value:
            is_whole = isinstance(value, float) and value.is_integer()
            self.values.append(f"{value:.0f}" if is_whole else str(value))
        return shown

    def reads_a_secret(self, sql: str) -> bool:
        names = (token.content for token in tokens_of(sql, _RULE_TEXT) if token.kind in ("word", "quoted"))
        return self._is_on_a_secret or any(map(is_secret_name, names))

    def _sql(self, sql: str) -> str:
        """Where a condition reads a secret, any of its literals may be compared with that."""
        literals = [
            token
            for token in tokens_of(sql, _RULE_TEXT)
            if token.is_literal and not _is_harmless(token.content)
        ]
        shown = sql
        if self.reads_a_secret(sql):
            for token in reversed(literals):
                shown = f"{shown[: token.start]}'{HIDDEN}'{shown[token.end :]}"
        shown = description_without_secrets(sql_without_secrets(shown))
        kept = {token.text for token in tokens_of(shown, _RULE_TEXT)}
        self.values += [token.content.replace("''", "'") for token in literals if token.text not in kept]
        return shown

    def _polars(self, text: str) -> str:
        """Polars prints quotes inside a string as they are, so a literal's end cannot be found."""
        rest = text
        for name in self._names:
            rest = rest.replace(f'col("{name}")', "")
        is_secret = self._is_on_a_secret or any(map(is_secret_name, _members_in(text)))
        if not (is_secret and re.search(r'"|\d{4}', rest)):
            return description_without_secrets(text)
        self.values.append(text)
        return f"{HIDDEN} (on {', '.join(self._names)})"


def _members_in(polars_text: str) -> list[str]:
    return re.findall(r"field_by_name\(([^)]*)\)", polars_text)
