"""Time zones that are a fixed offset from UTC, such as `+05:30`."""

import re

_OFFSET = re.compile(r"([+-])([01][0-9]|2[0-3])(?::?([0-5][0-9]))?")


def offset_minutes(zone: str | None) -> int | None:
    """How far its clocks are ahead of UTC. None for a zone that has a name."""
    found = _OFFSET.fullmatch(zone or "")
    if found is None:
        return None
    sign, hours, minutes = found.groups("0")
    return (int(hours) * 60 + int(minutes)) * (-1 if sign == "-" else 1)
