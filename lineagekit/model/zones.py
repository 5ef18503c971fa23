"""Time zones that are a fixed offset from UTC, such as `+05:30`."""

import re
from datetime import timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

_OFFSET = re.compile(r"([+-])([01][0-9]|2[0-3])(?::?([0-5][0-9]))?")


def offset_minutes(zone: str | None) -> int | None:
    """How far its clocks are ahead of UTC. None for a zone that has a name."""
    found = _OFFSET.fullmatch(zone or "")
    if found is None:
        return None
    sign, hours, minutes = found.groups("0")
    return (int(hours) * 60 + int(minutes)) * (-1 if sign == "-" else 1)


def zone_named(zone: str) -> tzinfo:
    """Raises as `ZoneInfo` does for what is neither an offset nor the name of a zone."""
    ahead = offset_minutes(zone)
    return ZoneInfo(zone) if ahead is None else timezone(timedelta(minutes=ahead), zone)
