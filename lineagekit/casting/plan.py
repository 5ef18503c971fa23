"""Options and a source schema, resolved into the steps that every engine follows."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import polars as pl

from lineagekit.casting.arrow.zones import zones_in
from lineagekit.casting.fields import Field, parts_of
from lineagekit.casting.intervals import Step, read_step
from lineagekit.casting.losses import Losses
from lineagekit.casting.reconciling import Mode, reconciled, sources_of
from lineagekit.casting.settings import CastSettings, KeyList
from lineagekit.engines.cast_formats import Formats, format_of_member
from lineagekit.engines.cast_rules import (
    MAX_JSON_NESTING,
    Loss,
    can_fail,
    can_lose_digits,
    excess_digits,
    match_name,
    reads_json,
    rounding_witness,
)
from lineagekit.engines.expr.nodes import Expr
from lineagekit.engines.expr.parser import parse_rule_text
from lineagekit.engines.expr.typecheck import TypeChecker
from lineagekit.engines.polars.casts import cast_expression, is_bad
from lineagekit.model.secrets.text import HIDDEN, is_secret_name
from lineagekit.model.types import STRING, DataType
from lineagekit.types.errors import CastError
from lineagekit.types.polars import polars_zone
from lineagekit.types.properties import NESTED_FAMILIES

NULL = DataType("null")


@dataclass(frozen=True)
class Column:
    """One output column: where it comes from, and what it must become."""

    source: str | None
    source_type: DataType
    target: Field
    is_declared: bool = False
    """The target gives its type."""
    shows_values: bool = True
    """Whether an error may quote what the column holds."""

    @property
    def name(self) -> str:
        return self.target.name

    @property
    def converts(self) -> bool:
        return self.source_type != self.target.dtype

    @property
    def formats(self) -> Formats:
        return formats_of(self.target)

    @property
    def can_fail(self) -> bool:
        return can_fail(self.source_type, self.target.dtype)

    @property
    def can_lose_digits(self) -> bool:
        return can_lose_digits(self.source_type, self.target.dtype)

    @property
    def can_lose_a_part(self) -> bool:
        """Whether a value can be rounded or lose a member, and so be lost though it is not null."""
        source, target = self.source_type, self.target.dtype
        rounds = rounding_witness(source, target) or excess_digits(source, target) or self.can_lose_digits
        return self.can_fail and (bool(rounds) or target.family in NESTED_FAMILIES)

    def bad_values(self) -> str:
        """A failure's message, which each engine completes with the count and a value."""
        return f"column {self.name!r} cannot be cast to {self.target.dtype}. Bad values: "

    def null_values(self) -> str:
        return f"column {self.name!r} may hold no nulls, and has no default. Null, missing or bad values: "

    def deep_json(self) -> str:
        return (
            f"column {self.name!r} holds JSON that is nested over {MAX_JSON_NESTING} levels; "
            "keep it as text, or set such rows aside with quarantine=True"
        )


class Sampling(NamedTuple):
    time: str
    type: DataType
    step: Step
    partition: list[str]
    fill: str


@dataclass(frozen=True)
class CastPlan:
    """Keys name an output column or, failing that, a source column that the target drops."""

    target: Field
    columns: list[Column]
    losses: Losses
    predicate: Expr | pl.Expr | None
    order_by: list[str]
    sampling: Sampling | None
    unique_by: list[str]
    row_limit: int | None
    fallible_keys: Sequence[str] = ()
    """The keys in which a bad value may reach the choice of rows, as null or as the default."""

    def column(self, name: str) -> Column:
        return next(column for column in self.columns if column.name == name)

    @property
    def keys(self) -> list[str]:
        """The output columns that decide which rows stay."""
        sampled = (self.sampling.time, *self.sampling.partition) if self.sampling else ()
        return [c.name for c in self.columns if c.name in (*self.order_by, *sampled, *self.unique_by)]

    @property
    def json_columns(self) -> list[Column]:
        """Those that must refuse JSON which is too deep to read, as nothing else would tell of its loss."""
        if self.losses is not Losses.ACCEPTED:
            return []
        return [
            column
            for column in self.columns
            if column.converts and reads_json(column.source_type, column.target.dtype)
        ]

    @property
    def chooses_rows(self) -> bool:
        chosen = self.order_by or self.sampling or self.unique_by
        return bool(chosen) or self.predicate is not None or self.row_limit is not None


def make_plan(settings: CastSettings, source: Field) -> CastPlan:
    private = _private_names(source, settings.source, settings.target)
    source = _without_items(source)
    target, columns = _columns(settings, source)
    plan = CastPlan(
        target=target,
        columns=[replace(c, shows_values=False) if _loose(c.name) in private else c for c in columns],
        losses=Losses.REFUSED if settings.safe else settings.unless_safe,
        predicate=_typed_predicate(settings.predicate, source),
        order_by=_key_names("order_by", settings.order_by, target, source),
        sampling=_sampling(settings, target),
        unique_by=_key_names("unique_by", settings.unique_by, target, source),
        row_limit=settings.row_limit,
    )
    fallible = [key for key in plan.keys if _lets_bad_values_pass(plan.column(key), plan.losses)]
    return replace(plan, fallible_keys=fallible)


def _columns(settings: CastSettings, source: Field) -> tuple[Field, list[Column]]:
    """The schema of the output, and how each of its columns is made."""
    if settings.target is None or settings.checked_cast or settings.schema_mode is Mode.OVERWRITE:
        return source, [Column(field.name, field.dtype, field) for field in source.fields]
    target = reconciled(source, _as_table(settings.target), settings.schema_mode)
    declared = settings.target.to_schema().fields
    typed = {field.name for field in declared if field.dtype.family not in ("any", "null")}
    pairs = zip(sources_of(source, target), target.fields, strict=True)
    return target, [_column(found, wanted, wanted.name in typed) for found, wanted in pairs]


def _typed_predicate(predicate: str | pl.Expr | None, source: Field) -> Expr | pl.Expr | None:
    if isinstance(predicate, str):
        return TypeChecker(source.dtype.members).condition(parse_rule_text(predicate))
    return predicate


def _lets_bad_values_pass(column: Column, losses: Losses) -> bool:
    if not column.can_fail or losses is Losses.REFUSED:
        return False
    if has_default(column.target):
        return losses is not Losses.ANNOUNCED
    return column.target.nullable or column.target.dtype.family in NESTED_FAMILIES


def _private_names(source: Field, *others: Field | None) -> set[str]:
    """The columns that either end marks as `pii`. A mark on a table covers all that it has or gets."""
    ends = [source, *filter(None, others)]
    columns = [column for end in ends for column in end.to_schema().fields]
    tables = [end for end in ends if end.fields or not end.name]
    if not any(map(is_pii, tables)):
        columns = list(filter(holds_pii, columns))
    return {_loose(column.name) for column in columns}


def _loose(name: str) -> str:
    return name.strip().casefold()


def _without_items(source: Field) -> Field:
    """What the data's own schema says of its lists is true already, and would be costly to check."""
    if not parts_of(source):
        return source
    return replace(source, item=None, fields=tuple(map(_without_items, source.fields)))


def predicate_columns(predicate: object) -> list[str]:
    if isinstance(predicate, str):
        return list(parse_rule_text(predicate).columns)
    if isinstance(predicate, pl.Expr):
        return predicate.meta.root_names()
    if predicate is not None:
        raise TypeError(f"predicate must be SQL text or a Polars expression, not {type(predicate).__name__}")
    return []


def sampling_of(settings: CastSettings, *, required: bool) -> tuple[str, Step] | None:
    """The first column of `time_sample_by` that has a positive step."""
    fields = settings.target.to_schema().fields if settings.target else ()
    declared = {field.name.casefold(): field for field in fields}
    for key in settings.time_sample_by or ():
        name = key if isinstance(key, str) else key.name
        step = _step_of(key) or _step_of(declared.get(name.casefold()))
        if step is None and required:
            raise CastError(f"to resample on {name!r}, give its field metadata={{'time_sampling': 'PT1H'}}")
        if step and step.size:
            return name, step
    return None


def _step_of(key: str | Field | None) -> Step | None:
    if isinstance(key, Field) and "time_sampling" in key.metadata:
        return read_step(key.metadata["time_sampling"])
    return None


def default_text(field: Field) -> str:
    """The default as text, which every engine reads alike."""
    value = field.default.as_py() if hasattr(field.default, "as_py") else field.default
    if isinstance(value, dict | list | tuple):
        return json.dumps(value, default=str)
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def formats_of(field: Field, inherited: Formats = None) -> Formats:
    own: Formats = field.metadata.get("format") or inherited
    if field.item:
        return formats_of(field.item, own)
    members = {m.name: found for m in field.fields if (found := formats_of(m, format_of_member(own, m.name)))}
    return members or own


def holds_pii(field: Field) -> bool:
    return is_pii(field) or is_secret_name(field.name) or any(map(holds_pii, parts_of(field)))


def is_pii(field: Field) -> bool:
    """A mark such as `pii: email` counts too."""
    return str(field.metadata.get("pii")).lower() not in ("none", "false", "no", "0")


def _is_marked(field: Field, key: str) -> bool:
    """Arrow's metadata holds only text."""
    return str(field.metadata.get(key)).lower() in ("true", "1")


def has_default(field: Field) -> bool:
    return field.default is not None or any(map(has_default, parts_of(field)))


def forbids_nulls(field: Field) -> bool:
    """Whether a null in it, or in one of its members, is an error."""
    return (not field.nullable and field.default is None) or any(map(forbids_nulls, parts_of(field)))


def _as_table(target: Field) -> Field:
    if not target.name and target.dtype.family != "struct":
        raise CastError(
            f"a table cannot be cast to the bare type {target.dtype}; give a schema or a named field"
        )
    return target.to_schema()


def _column(found: Field | None, target: Field, is_declared: bool) -> Column:
    if found is None and not target.nullable and target.default is None:
        raise CastError(
            f"column {target.name!r} is missing, and may hold no nulls; add it, or give it a default"
        )
    column = Column(found.name, found.dtype, target, is_declared) if found else Column(None, NULL, target)
    try:
        if column.converts:
            _check_zones(target.dtype)
        cast_expression(pl.col(target.name), column.source_type, target.dtype, column.formats)
        _check_defaults(target)
    except CastError as error:
        raise CastError(f"column {target.name!r}: {error}") from None
    return column


def _check_zones(dtype: DataType) -> None:
    for zone in zones_in(dtype):
        try:
            pl.Series(dtype=pl.Datetime("us", polars_zone(zone)))
        except pl.exceptions.ComputeError:
            raise CastError(f"{zone!r} is not a time zone; give one such as Europe/Paris or +05:30") from None


def _check_defaults(field: Field) -> None:
    shown = HIDDEN if is_secret_name(field.name) else repr(field.default)
    if isinstance(field.default, bytes) and default_text(field).encode() != field.default:
        raise CastError(f"the default {shown} is not UTF-8; fill the nulls after the cast")
    if field.default is not None:
        text = pl.DataFrame({"default": [default_text(field)]})
        if text.select(
            is_bad(pl.col("default"), STRING, field.dtype, counted=Loss.BAD | Loss.ROUNDING)
        ).item():
            raise CastError(f"the default {shown} is not a valid {field.dtype}")
    for part in parts_of(field):
        _check_defaults(part)


def _key_names(option: str, keys: KeyList, *schemas: Field) -> list[str]:
    names = []
    for key in keys or ():
        name = key if isinstance(key, str) else key.name
        matches = [found for schema in schemas if (found := match_name(name, schema.names, [])) is not None]
        if not matches:
            raise CastError(f"{option} names {name!r}, but the columns are {', '.join(schemas[0].names)}")
        names.append(matches[0])
    return list(dict.fromkeys(names))


def _sampling(settings: CastSettings, target: Field) -> Sampling | None:
    found = sampling_of(settings, required=True)
    if found is None:
        return None
    [time], step = _key_names("time_sample_by", found[:1], target), found[1]
    dtype = target.dtype.members[time]
    if dtype.family != "timestamp" and (dtype.family != "date" or step.unit == "microseconds"):
        raise CastError(
            f"column {time!r} is {dtype}, which cannot be resampled by that step; make it a timestamp"
        )
    declared = settings.target.to_schema().fields if settings.target else ()
    keys = [m for m in declared if _is_marked(m, "primary_key")]
    partition = [name for name in _key_names("primary_key", keys, target) if name != time]
    return Sampling(time, dtype, step, partition, settings.fill_strategy)
