"""The two sets of lineage: a column's inputs, and a dataset's row inputs."""

from collections.abc import Collection
from typing import Any, Literal, NamedTuple, get_type_hints

from pydantic import GetCoreSchemaHandler
from pydantic_core import core_schema

Kind = Literal["identity", "transformation", "aggregation", "conditional", "window"]
RowKind = Literal["filter", "join", "group_by", "sort"]
Side = Literal["left", "right"]

STAR = "*"
"""The one column that stands for those that cannot be listed."""


def as_json_object(cls: Any, source: Any, handler: GetCoreSchemaHandler) -> core_schema.CoreSchema:
    """Tuples hash several times faster than dataclasses, but pydantic would store them as arrays."""
    fields = core_schema.typed_dict_schema(
        {
            name: core_schema.typed_dict_field(
                handler.generate_schema(hint), required=name not in cls._field_defaults
            )
            for name, hint in get_type_hints(cls).items()
        }
    )
    return core_schema.no_info_after_validator_function(
        lambda values: cls(**values),
        fields,
        serialization=core_schema.plain_serializer_function_ser_schema(cls._asdict, return_schema=fields),
    )


class Input(NamedTuple):
    """A source column and its part: `SUM(amount)` reads `amount` as an `aggregation`."""

    dataset: str
    column: str
    kind: Kind
    side: Side | None = None
    """The side of the last join that it passed through."""

    @classmethod
    def __get_pydantic_core_schema__(
        cls, source: Any, handler: GetCoreSchemaHandler
    ) -> core_schema.CoreSchema:
        return as_json_object(cls, source, handler)


class RowInput(NamedTuple):
    """A source column that decides which rows exist, how they are grouped, or their order."""

    dataset: str
    column: str
    kind: RowKind

    @classmethod
    def __get_pydantic_core_schema__(
        cls, source: Any, handler: GetCoreSchemaHandler
    ) -> core_schema.CoreSchema:
        return as_json_object(cls, source, handler)


def kind_after(kind: Kind, step: Kind) -> Kind:
    """The kind of an input that was `kind`, once a later step has used it as `step`."""
    if step in ("conditional", "window") or kind == "identity":
        return step
    return step if kind == "transformation" and step == "aggregation" else kind


def in_order(inputs: Collection[Input]) -> tuple[Input, ...]:
    try:
        return tuple(sorted(inputs))
    except TypeError:
        # Two differ only in that one has no side.
        return tuple(sorted(inputs, key=lambda edge: (*edge[:3], edge.side or "")))
