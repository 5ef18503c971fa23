"""What the engines are told of a cast."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from lineagekit.casting.fields import Field
from lineagekit.casting.losses import Losses
from lineagekit.casting.reconciling import Mode

KeyList = Sequence[str | Field] | None


@dataclass(frozen=True, kw_only=True, eq=False)
class CastSettings:
    """The values of a `CastOptions`, which has checked them and made a `Field` of each schema."""

    source: Field | None
    target: Field | None
    safe: bool
    checked_cast: bool
    schema_mode: Mode
    predicate: str | pl.Expr | None
    unique_by: KeyList
    order_by: KeyList
    time_sample_by: KeyList
    fill_strategy: str
    row_limit: int | None
    row_size: int | None
    byte_size: int | None
    unless_safe: Losses
    """What becomes of losses where `safe` does not refuse them."""
