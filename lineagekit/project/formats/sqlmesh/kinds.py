"""What a model's kind and declared columns make of the result of its query."""

from collections.abc import Sequence

from lineagekit.model.build.catalog import Field
from lineagekit.model.build.values import Rows, Value, computed
from lineagekit.model.diagnostics import Diagnostic, Doubt, did_you_mean
from lineagekit.model.inputs import STAR, Kind, RowKind
from lineagekit.project.formats.sqlmesh.models import Model
from lineagekit.project.formats.sqlmesh.tokens import (
    Token,
    Tokens,
    content_of,
    items_of,
    symbol_at,
    text_of,
    unwrapped,
)
from lineagekit.sql.query.members import named_in_star
from lineagekit.sql.state.result import Columns, Result
from lineagekit.sql.state.session import Session
from lineagekit.types.text import parse_type

_ABOUT_RUNNING = (
    "batch_",
    "auto_restatement_",
    "forward_only",
    "disable_restatement",
    "on_destructive_change",
    "on_additive_change",
    "partition_by_time_column",
    "when_matched",
    "merge_filter",
)
"""The options that change no value. The last two do, but as a `MERGE`, which has logic of its own."""


def logic_of_kind(model: Model) -> str:
    options = {
        key: _plain(value) for key, value in model.options.items() if not key.startswith(_ABOUT_RUNNING)
    }
    partitions = _plain(model.stated("partitioned_by")) if model.kind == "INCREMENTAL_BY_PARTITION" else []
    return f"{model.kind} {sorted(options.items())} {partitions}"


def _plain(tokens: Tokens) -> list[str]:
    return [
        token.content if token.kind == "string" else token.content.lower()
        for item in items_of(tokens)
        for token in item
    ]


class Materialization:
    """Of one model, in the session that has read its query."""

    def __init__(self, model: Model, session: Session) -> None:
        self._model, self._session = model, session

    def stored(self, result: Result) -> Result:
        columns = result.columns
        rows = self._rows(columns, result.rows.after(logic_of_kind(self._model)))
        added = self._validity(columns) if self._model.kind.startswith("SCD_TYPE_2") else []
        if not self._model.columns:
            return Result([*columns, *added], rows)
        declared = {field.name.lower() for field in self._model.columns}
        undeclared = [(name, value) for name, value in added if name.lower() not in declared]
        return Result([*self._as_declared([*columns, *added]), *undeclared], rows)

    def _rows(self, columns: Columns, rows: Rows) -> Rows:
        options, is_by_partition = self._model.options, self._model.kind == "INCREMENTAL_BY_PARTITION"
        deciding: list[tuple[RowKind, list[Tokens]]] = [
            # A format may follow the column.
            ("filter", items_of(options.get("time_column", ()))[:1]),
            ("filter", items_of(self._model.stated("partitioned_by")) if is_by_partition else []),
            ("join", items_of(options.get("unique_key", ()))),
            ("filter", self._marks_of_change()),
        ]
        for kind, expressions in deciding:
            if values := self._values_in(expressions, columns):
                rows = rows.decided_by(kind, values)
        return rows

    def _marks_of_change(self) -> list[Tokens]:
        """What tells a slowly changing dimension that a row has a new version."""
        if self._model.kind == "SCD_TYPE_2_BY_COLUMN":
            return items_of(self._model.options.get("columns", ()))
        return self._updated_at() if self._model.kind == "SCD_TYPE_2_BY_TIME" else []

    def _updated_at(self) -> list[Tokens]:
        stated = items_of(self._model.options.get("updated_at_name", ()))
        if stated or self._model.kind != "SCD_TYPE_2_BY_TIME":
            return stated
        return [[Token("word", "updated_at", self._model.line)]]

    def _validity(self, columns: Columns) -> Columns:
        options = self._model.options
        choosing = [*items_of(options.get("unique_key", ())), *self._marks_of_change()]
        operands: list[tuple[Kind, Value]] = [
            *(("transformation", value) for value in self._values_in(self._updated_at(), columns)),
            *(("conditional", value) for value in self._values_in(choosing, columns)),
        ]
        type_ = parse_type(
            text_of(options.get("time_data_type", ())) or "TIMESTAMP", self._model.dialect.name
        )
        added = []
        for end in ("valid_from", "valid_to"):
            name = content_of(options.get(f"{end}_name", ())) or end
            if all(name.lower() != other.lower() for other, _ in columns):
                added.append((name, computed(end, operands).typed(type_).placed(None, self._model.line)))
        return added

    def _values_in(self, expressions: Sequence[Tokens], columns: Columns) -> list[Value]:
        """Those of the columns that the expressions read."""
        by_name = {name.lower(): value for name, value in columns}
        values: list[Value] = []
        for tokens in expressions:
            if content_of(tokens) == STAR:
                values += by_name.values()
            elif len(tokens) == 1:
                values.append(self._column(tokens[0].content, columns, tokens[0].line))
            else:
                names = (t.content.lower() for i, t in enumerate(tokens) if symbol_at(tokens, i + 1) != "(")
                values += [by_name[name] for name in names if name in by_name]
        return values

    def _column(self, name: str, columns: Columns, line: int) -> Value:
        by_name = {other.lower(): value for other, value in columns}
        if name.lower() in by_name:
            return by_name[name.lower()]
        if STAR in by_name:
            return named_in_star(by_name[STAR], name, self._session)
        message = (
            f"The header names `{name}`, which the query does not select."
            f"{did_you_mean(name, by_name) or ' Correct the name, or add the column.'}"
        )
        mistake = Diagnostic("error", "unknown-column", message, self._model.file, line)
        return Value(logic=name.lower()).doubted(self._session.mistake(Doubt("unknown", mistake)))

    def _as_declared(self, columns: Columns) -> Columns:
        """A view takes the declared names in order. A table takes its query's columns by name."""
        declared = self._model.columns
        selected = {name.lower(): name for name, _ in columns}
        if self._model.kind == "VIEW" and len(columns) == len(declared) and STAR not in selected:
            values = [value for _, value in columns]
        else:
            values = [self._column(field.name, columns, self._model.line) for field in declared]
        return [
            (selected.get(field.name.lower(), field.name), _typed(value, field))
            for field, value in zip(declared, values, strict=True)
        ]


def _typed(value: Value, field: Field) -> Value:
    return value.typed(field.type) if field.type else value


def merge_statement(model: Model, target: str, source: str, columns: Sequence[str]) -> str | None:
    """The update of stored rows, where the header has a say in it. The names are SQL."""
    when_matched, merge_filter = (model.options.get(key, ()) for key in ("when_matched", "merge_filter"))
    if not (when_matched or merge_filter):
        return None
    keys = [text_of(key) for key in items_of(model.options.get("unique_key", ())) if len(key) == 1]
    conditions = [f"target.{key} = source.{key}" for key in keys]
    conditions += [f"({text_of(merge_filter)})"] if merge_filter else []
    update_all = "WHEN MATCHED THEN UPDATE SET " + ", ".join(f"{name} = source.{name}" for name in columns)
    action = text_of(unwrapped(when_matched)) or update_all
    match = " AND ".join(conditions) or "TRUE"
    return f"MERGE INTO {target} AS target USING {source} AS source ON {match} {action}"
