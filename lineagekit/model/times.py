"""What a time without a zone means, and how a page gives a time."""

from datetime import UTC, datetime


def assume_utc(moment: datetime) -> datetime:
    """A moment that has a zone keeps it."""
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def to_the_minute(moment: datetime) -> str:
    """`2025-01-31 09:30 UTC`."""
    return f"{assume_utc(moment).astimezone(UTC):%Y-%m-%d %H:%M} UTC"
