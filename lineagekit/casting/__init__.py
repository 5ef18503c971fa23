"""Making any frame conform to a schema, with the same values on every engine."""

from lineagekit.casting.fields import Field
from lineagekit.casting.intervals import timedelta_to_iso_duration
from lineagekit.casting.losses import CastWarning
from lineagekit.casting.options import CastOptions
from lineagekit.casting.reconciling import Mode
from lineagekit.casting.results import CastResult
from lineagekit.casting.schemas import field
from lineagekit.types.errors import CastError

__all__ = [
    "CastError",
    "CastOptions",
    "CastResult",
    "CastWarning",
    "Field",
    "Mode",
    "field",
    "timedelta_to_iso_duration",
]
