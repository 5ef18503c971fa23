"""A clock that stands still on a day of the generated rows, so that code goes the same way every day."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

_NOW = datetime(2024, 1, 17, 12, tzinfo=UTC)
_LONGEST_PAUSE, _A_MOMENT = 20, 0.02
"""A pause between two tries is cut to a moment, in which other threads can run. A longer sleep is a hang."""

# Where pytest is installed, time-machine imports it for a fixture, which takes longer than all our imports.
sys.modules["pytest"] = None  # type: ignore[assignment]
import time_machine  # noqa: E402

del sys.modules["pytest"]


@contextmanager
def still_clock() -> Iterator[None]:
    """Only sleeping moves it, so that a loop which waits for a time still ends."""
    real_sleep = time.sleep
    with time_machine.travel(_NOW, tick=False) as traveller:

        def sleep(seconds: float) -> None:
            real_sleep(seconds if seconds > _LONGEST_PAUSE else min(seconds, _A_MOMENT))
            traveller.shift(seconds)

        time.sleep = sleep  # type: ignore[assignment]
        try:
            yield
        finally:
            time.sleep = real_sleep
