"""What a cast does about a value that it cannot keep."""

import sys
import traceback
import warnings
from enum import Enum, auto
from typing import NamedTuple

from lineagekit.engines.cast_rules import Loss

CURES = (
    "Pass quarantine=True to set such rows aside, report=True to count them, or safe=False to accept the loss"
)


class CastWarning(UserWarning):
    """A contract's `conform` made a value null, or rounded it."""


class Losses(Enum):
    ACCEPTED = auto()
    """A bad value becomes null or the default, and rounding is no loss."""
    COUNTED = auto()
    """The caller reads a report, in which rounding counts too."""
    ANNOUNCED = auto()
    """A loss is a warning, or an error where a default would hide it."""
    REFUSED = auto()

    @property
    def counted(self) -> Loss:
        if self is Losses.ANNOUNCED:
            return Loss.ALL & ~Loss.BLANK
        return Loss.BAD if self is Losses.ACCEPTED else Loss.ALL


class Caller(NamedTuple):
    """The line that asked for a cast, which a lazy frame has left by the time that it runs."""

    file: str
    line: int
    module: str

    def warn(self, message: str) -> None:
        # With no registry of what it has shown, Python shows the warning again for the next frame.
        warnings.warn_explicit(message, CastWarning, self.file, self.line, self.module)


def caller() -> Caller:
    for frame, line in traceback.walk_stack(sys._getframe()):
        module = frame.f_globals.get("__name__", "")
        if module.partition(".")[0] not in ("lineagekit", "polars"):
            return Caller(frame.f_code.co_filename, line, module)
    return Caller(__file__, 1, __name__)
