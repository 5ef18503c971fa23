"""What checks raise and warn. The errors that hold a `Report` are beside it."""

from lineagekit.model.errors import LineageError


class CheckDefinitionError(LineageError, ValueError):
    """A check is wrongly written, whatever the data."""


class DataQualityWarning(UserWarning):
    """The data failed a check that does not block."""
