"""What a time without a zone means."""

from datetime import UTC, datetime


def assume_utc(moment: datetime) -> datetime:
    """A moment that has a zone keeps it."""
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
