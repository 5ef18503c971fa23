"""A data contract as data: what the document keeps of it."""

from dataclasses import dataclass

from lineagekit.model.rules import Rule
from lineagekit.model.types import ANY, DataType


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


@dataclass(frozen=True, slots=True)
class ContractTerms:
    """What a contract promises of one dataset. `rules` holds every guarantee that data can break."""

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
