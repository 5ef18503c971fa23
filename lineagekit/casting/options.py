"""`CastOptions`: one frozen value that says what data should look like."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from difflib import get_close_matches
from typing import Any, ClassVar, Literal, Self

import polars as pl

from lineagekit.casting.dispatch import cast_any
from lineagekit.casting.fields import Field, schema_with
from lineagekit.casting.losses import Losses
from lineagekit.casting.plan import predicate_columns, sampling_of
from lineagekit.casting.reconciling import Mode, differ, reconciled, sources_of
from lineagekit.casting.results import CastResult, Data
from lineagekit.casting.schemas import as_field
from lineagekit.casting.settings import CastSettings
from lineagekit.engines.files.records import package_of
from lineagekit.types.errors import CastError

Keys = str | Field | Sequence[str | Field]
_FILLS = ("ffill", "bfill", "none")


@dataclass(frozen=True, kw_only=True, eq=False)
class CastOptions:
    """How to filter, cast, fill, resample and de-duplicate data. The defaults change nothing.

    `source` and `target` take any type, field, schema or contract, and hold it as a `Field`.
    """

    source: Any = None
    target: Any = None
    safe: bool = False
    checked_cast: bool = False
    schema_mode: Mode | str = Mode.AUTO
    predicate: str | pl.Expr | None = None
    unique_by: Keys | None = None
    order_by: Keys | None = None
    time_sample_by: Keys | None = None
    fill_strategy: Literal["ffill", "bfill", "none"] = "ffill"
    row_limit: int | None = None
    row_size: int | None = None
    byte_size: int | None = None
    _unless_safe: ClassVar[Losses] = Losses.ACCEPTED

    def __post_init__(self) -> None:
        for name in ("source", "target"):
            object.__setattr__(self, name, None if (end := getattr(self, name)) is None else as_field(end))
        for name in ("unique_by", "order_by", "time_sample_by"):
            object.__setattr__(self, name, _keys(name, getattr(self, name)))
        mode = _choice("schema_mode", self.schema_mode, [mode.value for mode in Mode])
        object.__setattr__(self, "schema_mode", Mode(mode))
        object.__setattr__(self, "fill_strategy", _choice("fill_strategy", self.fill_strategy, _FILLS))
        for name in ("safe", "checked_cast"):
            if not isinstance(flag := getattr(self, name), bool):
                raise TypeError(f"{name} must be True or False, not {flag!r}")
        for name, least in (("row_limit", 0), ("row_size", 1), ("byte_size", 1)):
            if (cap := getattr(self, name)) is not None and (type(cap) is not int or cap < least):
                raise CastError(f"{name} must be a whole number of at least {least}, not {cap!r}")
        predicate_columns(self.predicate)
        sampling_of(self._settings(), required=False)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, CastOptions) or type(other) is not type(self):
            return NotImplemented
        ours, theirs = self.predicate, other.predicate
        # `==` on a Polars expression makes another expression.
        if isinstance(ours, pl.Expr) and isinstance(theirs, pl.Expr):
            return ours.meta.eq(theirs) and self._others() == other._others()
        return type(ours) is type(theirs) and (ours, self._others()) == (theirs, other._others())

    def __hash__(self) -> int:
        return hash(self._others())

    def _settings(self) -> CastSettings:
        values = {name: getattr(self, name) for name in CastOptions.field_names()}
        return CastSettings(**values, unless_safe=self._unless_safe)

    def _others(self) -> tuple[Any, ...]:
        return tuple(getattr(self, name) for name in sorted(self.field_names() - {"predicate"}))

    @classmethod
    def check(cls, options: Any = None, /, **overrides: Any) -> Self:
        """Options from None, other options, a mapping of them, or a target. `overrides` win."""
        if isinstance(options, CastOptions):
            shared = cls.field_names() & options.field_names()
            base = options if isinstance(options, cls) else cls(**{n: getattr(options, n) for n in shared})
            return base.copy(**overrides) if overrides else base
        if isinstance(options, Mapping) and not isinstance(options, pl.Schema):
            return cls().copy(**{**options, **_given(overrides)})
        if isinstance(options, str):
            raise TypeError(f"expected options, a mapping, a type, a field or a schema, not {options!r}")
        return cls(target=options).copy(**overrides)

    @classmethod
    def field_names(cls) -> frozenset[str]:
        return frozenset(option.name for option in fields(cls) if option.init)

    def copy(self, **overrides: Any) -> Self:
        """A copy with `overrides`, where `...` keeps the old value. `columns=` narrows the target."""
        known = sorted({*self.field_names(), "columns"})
        for name in overrides:
            if name not in known:
                close = get_close_matches(str(name), known, n=1)
                cure = (
                    f"Did you mean `{close[0]}`?" if close else "To give columns their types, use `target=`."
                )
                raise TypeError(f"`{name}` is not a cast option. {cure}")
        given = _given(overrides)
        columns = _keys("columns", given.pop("columns", None))
        options = replace(self, **given)
        return options if columns is None else replace(options, target=_narrowed(options.target, columns))

    # Options are frozen, so in these five `copy=False` alters nothing either: use what they return.
    def with_source(self, f: Any, copy: bool = False) -> Self:
        return self.copy(source=f)

    def with_target(self, f: Any, copy: bool = True) -> Self:
        return self.copy(target=f)

    def with_checked_cast(self, value: bool = True, copy: bool = False) -> Self:
        return self.copy(checked_cast=value)

    def check_source(self, obj: Any = None, copy: bool = True) -> Self:
        """These options with the schema of `obj` as their source, unless they have one."""
        return self if obj is None or self.source or self.checked_cast else self.with_source(obj)

    def check_target(self, obj: Any, copy: bool = True) -> Self:
        """These options with the schema of `obj` as their target, unless they have one."""
        return self if obj is None or self.target or self.checked_cast else self.with_target(obj)

    @property
    def merged(self) -> Field | None:
        """What a cast aims at: the target, reconciled with the source under `schema_mode`."""
        source: Field | None = self.source
        target: Field | None = self.target
        if source is None or target is None:
            return target or source
        is_column_of_table = source.fields and target.name and not target.fields
        return reconciled(
            source, target.to_schema() if is_column_of_table else target, Mode(self.schema_mode)
        )

    @property
    def column_names(self) -> list[str] | None:
        return None if self.target is None else list(self.target.to_schema().names)

    def read_columns(self) -> list[str] | None:
        """What a reader must supply: the target's columns, and those that choose rows. None means all."""
        if self.column_names is None:
            return None
        keys = [
            _keys(name, getattr(self, name)) or () for name in ("unique_by", "order_by", "time_sample_by")
        ]
        names = [key if isinstance(key, str) else key.name for group in keys for key in group]
        return list(dict.fromkeys([*self.column_names, *predicate_columns(self.predicate), *names]))

    def need_cast(
        self,
        source: Any = None,
        target: Any = None,
        check_names: bool = False,
        check_dtypes: bool = True,
        check_metadata: bool = False,
        check_nullable: bool = False,
    ) -> bool:
        """Whether the two ends differ in the chosen respects. False if either is unknown."""
        found = self.source if source is None else as_field(source)
        wanted = self.target if target is None else as_field(target)
        if found is None or wanted is None or self.checked_cast:
            return False
        return differ(
            found,
            wanted,
            names=check_names,
            dtypes=check_dtypes,
            metadata=check_metadata,
            nullable=check_nullable,
        )

    def cast(self, obj: Data) -> Data:
        """`obj` with every option applied, as the same kind of object. Lazy data stays lazy."""
        result: CastResult[Data] = cast_any(obj, self._settings(), quarantine=False)
        return result.data

    def cast_with_report(self, obj: Data, *, quarantine: bool = False) -> CastResult[Data]:
        """`cast(obj)` and what it lost. `quarantine` sets aside, unchanged, each row that does not fit."""
        return cast_any(obj, self._settings(), quarantine=quarantine)


class AnnouncingOptions(CastOptions):
    """How a contract conforms data: no value is lost without a word."""

    _unless_safe = Losses.ANNOUNCED


class CountingOptions(CastOptions):
    """How a contract conforms data with a report."""

    _unless_safe = Losses.COUNTED


def _given(overrides: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in overrides.items() if value is not ...}


def _choice(option: str, value: object, allowed: Sequence[str]) -> str:
    if str(value).lower() not in allowed:
        raise CastError(f"{option} cannot be {value!r}; choose one of {', '.join(allowed)}")
    return str(value).lower()


def _keys(option: str, value: Any) -> tuple[str | Field, ...] | None:
    if value is None:
        return None
    is_one = isinstance(value, str | Field) or package_of(value) == "pyarrow"
    keys = [value] if is_one else value
    if not isinstance(keys, Sequence) or any(isinstance(key, pl.Expr | int) for key in keys):
        raise TypeError(f"{option} takes a list of column names or fields, not {value!r}")
    if not keys:
        return None
    return tuple(key if isinstance(key, str) else as_field(key) for key in keys)


def _narrowed(target: Field | None, columns: Sequence[str | Field]) -> Field:
    slots = schema_with(Field(column) if isinstance(column, str) else column for column in columns)
    if target is None:
        return slots
    schema = target.to_schema()
    for slot, found in zip(slots.fields, kept := sources_of(schema, slots), strict=True):
        if found is None:
            raise CastError(f"columns= names {slot.name!r}, but the target has {', '.join(schema.names)}")
    return schema_with(filter(None, kept), schema)
