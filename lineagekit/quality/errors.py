"""What a check that is wrongly written raises."""

from lineagekit.model.errors import LineageError


class CheckDefinitionError(LineageError, ValueError):
    """A check is wrongly written, whatever the data."""
