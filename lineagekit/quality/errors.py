"""What checks raise and warn."""

from typing import TYPE_CHECKING

from lineagekit.model.errors import LineageError

if TYPE_CHECKING:
    from lineagekit.quality.report import Report


class CheckDefinitionError(LineageError, ValueError):
    """A check is wrongly written, whatever the data."""


class DataQualityError(Exception):
    """The data failed a blocking check. `report` holds every result."""

    def __init__(self, message: str, report: "Report") -> None:
        super().__init__(message, report)
        self.report = report

    def __str__(self) -> str:
        return str(self.args[0])


class DataQualityCheckFailedError(DataQualityError):
    """The data failed a `DataQualityExpectation` whose action is `FAIL`, or it could not be evaluated."""


class DataQualityWarning(UserWarning):
    """The data failed a check that does not block."""
