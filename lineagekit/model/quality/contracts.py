"""A data contract as data: what the document keeps of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from pydantic import JsonValue, SerializerFunctionWrapHandler, model_serializer

from lineagekit.model.quality.rules import Rule, without_null
from lineagekit.model.types import ANY, DataType

ELEMENT = "[]"
"""The name of a list's one member."""


def spell_path(path: Sequence[str]) -> str:
    """A column and the way into it, as messages write them: `items[].price`."""
    return path[0] + "".join(step if step == ELEMENT else f".{step}" for step in path[1:])


@dataclass(frozen=True, slots=True)
class ContractField:
    name: str
    type: DataType = ANY
    required: bool = False
    """The column must exist."""
    nullable: bool = True
    description: str | None = None
    tags: tuple[str, ...] = ()
    masks: tuple[str, ...] = ()
    """Tags that stop here instead of flowing on, because the column masks what they mark."""
    id: str | None = None
    """What stays the same when it is renamed."""
    physical_type: DataType | None = None
    """How it is stored, such as `decimal(10, 2)` for a `number`."""
    format: str | None = None
    """The Java pattern, such as `dd/MM/yyyy`, in which text spells a date or a time."""
    timezone: str | None = None
    """The zone of a timestamp that states none."""
    default: JsonValue = None
    members: tuple["ContractField", ...] = ()
    """A struct's members, or a list's `ELEMENT`."""
    line: int | None = field(default=None, compare=False)
    server_type: DataType | None = None
    """`physical_type` as the contract's servers mean it, if that differs, as Snowflake's `INT` does."""

    @model_serializer(mode="wrap")
    def _saved_form(self, serialize: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        return without_null(serialize(self), "server_type")

    @property
    def stored_type(self) -> DataType | None:
        """The most exact type that the contract gives, if any."""
        stored = self.physical_type
        if stored and _refines(stored, self.type):
            return stored
        return None if self.type == ANY else self.type


@dataclass(frozen=True, slots=True)
class ContractTerms:
    """What a contract promises of one dataset. `rules` holds the guarantees that the graph shows."""

    name: str
    namespace: str | None = None
    version: str | None = None
    description: str | None = None
    owner: str | None = None
    tags: tuple[str, ...] = ()
    strict: bool = False
    fields: tuple[ContractField, ...] = ()
    rules: tuple[Rule, ...] = ()
    file: str | None = None
    line: int | None = None
    id: str | None = None
    """What stays the same when it is renamed."""
    primary_key: tuple[str, ...] = ()
    form: Literal["short", "odcs"] = "short"
    """In ODCS every listed field must exist, so there an optional field is one that may be null."""
    schema_rules: tuple[Rule, ...] | None = None
    """Further demands, such as a text's `format`. Like types, they are judged with the schema.

    Null in the short form, which has none, and in a document that did not record them.
    """

    @model_serializer(mode="wrap")
    def _saved_form(self, serialize: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        return without_null(serialize(self), "schema_rules")

    @property
    def dataset(self) -> str:
        """The name of its dataset, as the contract spells it."""
        return f"{self.namespace}.{self.name}" if self.namespace else self.name


def _refines(physical: DataType, logical: DataType) -> bool:
    """Whether a field's physical type is of the kind of its logical one, and may say more."""
    if logical.family == "number" and physical.is_numeric:
        return True
    if physical.family == "other" or logical.bits or logical.items:
        return False
    return logical.family in ("any", physical.family)
