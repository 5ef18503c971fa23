"""The step of a resampling, written as an ISO-8601 duration."""

import re
from datetime import timedelta
from decimal import Decimal
from typing import Literal, NamedTuple

from lineagekit.types.errors import CastError

_WHOLE, _PART = "([0-9]{1,6})", "([0-9]{1,9}(?:[.,][0-9]{1,6})?)"
_ISO = re.compile(
    f"P(?!$)(?:{_WHOLE}Y)?(?:{_WHOLE}M)?(?:{_WHOLE}W)?(?:{_WHOLE}D)?"
    f"(?:T(?!$)(?:{_PART}H)?(?:{_PART}M)?(?:{_PART}S)?)?"
)
# 1 January 1970 was a Thursday.
DAYS_SINCE_MONDAY = 3


class Step(NamedTuple):
    size: int
    unit: Literal["microseconds", "days", "weeks", "months"]


def read_step(value: object) -> Step:
    text = timedelta_to_iso_duration(value) if isinstance(value, timedelta) else str(value)
    found = _ISO.fullmatch(text.strip().upper())
    if not found:
        raise CastError(f"the step {text!r} is not an ISO-8601 duration such as PT15M, PT1H, P1D, P1W or P1M")
    years, months, weeks, days, hours, minutes, seconds = (
        Decimal(part.replace(",", ".")) for part in found.groups("0")
    )
    months, all_days, clock = years * 12 + months, weeks * 7 + days, hours * 3600 + minutes * 60 + seconds
    if months and (all_days or clock):
        raise CastError(f"the step {text!r} mixes months with shorter units; give one or the other")
    if months:
        return Step(int(months), "months")
    if clock:
        return Step(int((all_days * 86400 + clock) * 1_000_000), "microseconds")
    return Step(int(all_days), "days") if days else Step(int(weeks), "weeks")


def timedelta_to_iso_duration(td: timedelta) -> str:
    """One hour is `PT1H` and zero is `PT0S`. Years, months and weeks are never used."""
    if td < timedelta():
        return "-" + timedelta_to_iso_duration(-td)
    seconds = f"{td.seconds % 60}.{td.microseconds:06}".rstrip("0").rstrip(".")
    parts = ((str(td.seconds // 3600), "H"), (str(td.seconds // 60 % 60), "M"), (seconds, "S"))
    clock = "".join(amount + unit for amount, unit in parts if amount != "0")
    if not td.days:
        return f"PT{clock or '0S'}"
    return f"P{td.days}D" + (f"T{clock}" if clock else "")
