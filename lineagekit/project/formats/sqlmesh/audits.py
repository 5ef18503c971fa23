"""Grains and audits as rules. An audit whose verdict no rule of ours would always share is `custom`."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from lineagekit.model.build.catalog import CatalogEntry
from lineagekit.model.errors import LineageError
from lineagekit.model.quality.rules import Action, Rule
from lineagekit.model.secrets.sql import SqlSecrets
from lineagekit.project.formats.sqlmesh.macros.conditions import CannotExpand, value_of
from lineagekit.project.formats.sqlmesh.models import Model
from lineagekit.project.formats.sqlmesh.sections import Block
from lineagekit.project.formats.sqlmesh.tokens import (
    Tokens,
    content_of,
    is_false,
    is_true,
    items_of,
    named_items,
    split,
    symbol_at,
    text_of,
    tokenize,
)
from lineagekit.quality.rules.definitions import to_rule

_NON_BLOCKING = "_non_blocking"
_HTTP_METHODS = ["CONNECT", "DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT", "TRACE"]

Check = dict[str, Any]


class _Arguments(NamedTuple):
    """Those of one audit. Asking for one that is not a plain name or constant raises `CannotExpand`."""

    given: Mapping[str, Tokens]
    model: Model

    def items(self, key: str) -> list[Tokens]:
        if key not in self.given or any(token.varies for token in self.given[key]):
            raise CannotExpand
        return items_of(self.given[key])

    def names(self, key: str) -> list[str]:
        if any(len(item) > 1 or item[0].kind not in ("word", "quoted") for item in self.items(key)):
            raise CannotExpand
        return [content_of(item) for item in self.items(key)]

    def constants(self, key: str) -> list[Any]:
        values = [value_of(item, self.model.dialect) for item in self.items(key)]
        if not all(isinstance(value, str | int | float) for value in values):
            raise CannotExpand
        return values

    def on_column(self, kind: str, **arguments: Any) -> list[Check]:
        return [{"kind": kind, "column": self.names("column"), **arguments}]

    def bounds(self) -> dict[str, Any]:
        prefix = "exclusive_" if is_false(self.given.get("inclusive")) else ""
        return {
            prefix + end: self.constants(f"{end}_v")[0] for end in ("min", "max") if f"{end}_v" in self.given
        }


def _length(arguments: _Arguments) -> list[Check]:
    bounds = arguments.bounds()
    for end, step in (("min", 1), ("max", -1)):
        if f"exclusive_{end}" in bounds:
            bounds[end] = bounds.pop(f"exclusive_{end}") + step
    return arguments.on_column("length", **bounds)


def _for_all(arguments: _Arguments) -> list[Check]:
    criteria = arguments.items("criteria")
    # Engines differ on dividing integers, and on what a backslash or a double quote does in text.
    texts = [
        token.text for item in criteria for token in item if token.kind == "string" or token.symbol == "/"
    ]
    if any(text[0] != "'" or "\\" in text for text in texts):
        raise CannotExpand
    return [{"kind": "expr", "expr": text_of(item)} for item in criteria]


def _no_repeated_null(columns: tuple[str, ...]) -> Check:
    names = ['"' + name.replace('"', '""') + '"' for name in columns]
    if len(names) == 1:
        return {"kind": "expr", "type": "AGGREGATE", "expr": f"COUNT(*) - COUNT({names[0]}) <= 1"}
    has_null = " OR ".join(f"{name} IS NULL" for name in names)
    repeated = (
        f"SELECT 1 AS one FROM {{object}} WHERE {has_null} GROUP BY {', '.join(names)} HAVING COUNT(*) > 1"
    )
    return {"kind": "sql", "query": f"SELECT COUNT(*) FROM ({repeated}) AS repeated", "must": {"==": 0}}


_CHECKS: dict[str, Callable[[_Arguments], list[Check]]] = {
    "not_null": lambda given: [{"kind": "not_null", "columns": given.names("columns")}],
    "unique_values": lambda given: [{"kind": "unique", "columns": [name]} for name in given.names("columns")],
    "unique_combination_of_columns": lambda given: [{"kind": "unique", "columns": given.names("columns")}],
    "accepted_values": lambda given: given.on_column("values_in", allowed=given.constants("is_in")),
    "not_accepted_values": lambda given: given.on_column("values_not_in", forbidden=given.constants("is_in")),
    "not_empty_string": lambda given: given.on_column("values_not_in", forbidden=[""]),
    "valid_http_method": lambda given: given.on_column("values_in", allowed=_HTTP_METHODS),
    "accepted_range": lambda given: given.on_column("range", **given.bounds()),
    "string_length_between": _length,
    "string_length_equal": lambda given: given.on_column(
        "length", **dict.fromkeys(["min", "max"], given.constants("v")[0])
    ),
    "number_of_rows": lambda given: [{"kind": "row_count", "min": given.constants("threshold")[0] + 1}],
    "forall": _for_all,
}


class Audits:
    """Those of one model, whose columns `entry` has."""

    def __init__(self, model: Model, entry: CatalogEntry, defined: Mapping[str, Block]) -> None:
        self._model, self._entry, self._defined = model, entry, {**defined, **model.sections.audits}
        self._secrets = SqlSecrets("", model.dialect.quoting, model.secrets)

    def rules(self) -> Iterator[Rule]:
        calls = items_of(self._model.expanded("audits")[0])
        audited = [rule for call in calls for rule in self._of_call(call)]
        yield from audited
        yield from self._about_nulls(audited)
        yield from self._of_grains(audited)

    def _has(self, column: str) -> bool:
        names = (field.name.lower() for field in self._entry.fields or ())
        return not self._entry.lists_its_columns or column.lower() in names

    def _of_call(self, call: Tokens) -> list[Rule]:
        name, line = call[0].content.lower(), call[0].line
        given = named_items(split(call[2:-1]), (":=", "="))
        audit = self._defined.get(name)
        settings = (audit.properties if audit else {}) | given
        if is_true(settings.get("skip")):
            return []
        blocks = is_true(given.get("blocking")) or not (
            is_false(settings.get("blocking")) or (not audit and name.endswith(_NON_BLOCKING))
        )
        given.pop("blocking", None)
        builtin = name.removesuffix(_NON_BLOCKING)
        rules = [] if audit else self._as_ours(builtin, given, line)
        severity: Action = "fail" if blocks else "warn"
        defaults = named_items(items_of(settings.get("defaults", ())), (":=", "="))
        given = defaults | given
        rules = rules or [self._custom(name if audit else builtin, given, audit, line)]
        return [replace(rule, severity=severity) for rule in rules]

    def _as_ours(self, name: str, given: Mapping[str, Tokens], line: int) -> list[Rule]:
        written = ", ".join(map(text_of, given.values()))
        if name not in _CHECKS or "condition" in given or self._secrets.hidden(written) != written:
            return []
        try:
            checks = _CHECKS[name](_Arguments(given, self._model))
            return [to_rule(check, file=self._model.file, line=line) for check in checks]
        except (CannotExpand, LineageError, TypeError, IndexError):
            return []  # It uses SQL that only the warehouse can run.

    def _custom(self, name: str, given: Mapping[str, Tokens], audit: Block | None, line: int) -> Rule:
        listed = [item for key in ("column", "columns") for item in items_of(given.get(key, ()))]
        words = [content_of(item) for item in listed if len(item) == 1 and item[0].kind in ("word", "quoted")]
        # The project's own audit may mean anything by those names.
        columns = tuple(word for word in words if not audit or self._has(word))
        arguments = {key: self._secrets.hidden(text_of(value)) for key, value in given.items()}
        params: dict[str, Any] = {"engine": "sqlmesh", "audit": name, "arguments": arguments}
        params |= {"query": text_of(audit.query)} if audit else {}
        label = f"{name}({', '.join(columns)})" if columns else name
        return Rule(label, "custom", columns, params, file=self._model.file, line=line)

    def _about_nulls(self, audited: list[Rule]) -> Iterator[Rule]:
        """`unique` skips a key that holds a null, whereas to SQLMesh two nulls are a repeat."""
        never_null = {name.lower() for rule in audited if rule.kind == "not_null" for name in rule.columns}
        for rule in audited:
            if rule.kind == "unique" and not never_null.issuperset(map(str.lower, rule.columns)):
                check = _no_repeated_null(rule.columns) | {"name": f"{rule.name} with nulls"}
                yield to_rule(check | {"severity": rule.severity}, file=rule.file, line=rule.line)

    def _of_grains(self, audited: list[Rule]) -> Iterator[Rule]:
        """SQLMesh never checks a grain, so a broken one only warns, and one that is no column is left out."""
        model = self._model
        keys = [{name.lower() for name in rule.columns} for rule in audited if rule.kind == "unique"]
        for grain in filter(None, [model.stated("grain"), *items_of(model.stated("grains"))]):
            columns = [self._column_of_grain(item) for item in items_of(grain)]
            is_known = all(column and self._has(column) for column in columns)
            if columns and is_known and {column.lower() for column in columns} not in keys:
                check = {"kind": "unique", "columns": list(dict.fromkeys(columns)), "severity": "warn"}
                yield to_rule(
                    check | {"name": f"grain({', '.join(columns)})"}, file=model.file, line=grain[0].line
                )

    def _column_of_grain(self, item: Tokens) -> str:
        """`id`, from `id`, `id AS customer_id` or either in quotes. An expression gives none."""
        if len(item) == 1 and " as " in item[0].content.lower():
            item = tokenize(item[0].content, self._model.dialect)
        return item[0].content if len(item) == 1 or symbol_at(item, 1) == "as" else ""


def standalone_rule(name: str, audit: Model) -> Rule:
    """It never blocks."""
    params: dict[str, Any] = {"engine": "sqlmesh", "audit": name, "query": text_of(audit.header.query)}
    return Rule(name, "custom", (), params, "warn", file=audit.file, line=audit.line)
