"""The error for a type that cannot be reached."""

from lineagekit.model.errors import LineageError


class CastError(LineageError, ValueError):
    """Data does not fit its target, or a cast was asked for that cannot be made."""
