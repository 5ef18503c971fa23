"""Kinds of text that a pattern can tell, such as a UUID."""

from lineagekit.engines.cast_rules import ISO_DATE, ISO_TIME, OFFSET
from lineagekit.engines.expr.nodes import Expr, call, literal

_LONGEST_HOSTNAME = 253
_HEX = "[0-9A-Fa-f]"
_OCTET = "(?:25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])"
_IPV4 = rf"{_OCTET}(?:\.{_OCTET}){{3}}"
_GROUP = f"{_HEX}{{1,4}}"
_LABEL = "[0-9A-Za-z](?:[0-9A-Za-z-]{0,61}[0-9A-Za-z])?"
_BASE64 = "[0-9A-Za-z+/]"
_IN_URI = r"[0-9A-Za-z._~:/?#\[\]@!$&'()*+,;=-]"
# RFC 6531 lets an address hold any character beyond ASCII.
_BEYOND_ASCII = r"\x{A1}-\x{10FFFF}"
_ATOM = f"[0-9A-Za-z!#$%&'*+/=?^_`{{|}}~{_BEYOND_ASCII}-]+"
_MAILBOX = rf'(?:{_ATOM}(?:\.{_ATOM})*|"(?:[ !#-\[\]-~]|\\[ -~])*")'
_LETTER = f"0-9A-Za-z{_BEYOND_ASCII}"
_MAIL_LABEL = f"[{_LETTER}](?:[{_LETTER}-]*[{_LETTER}])?"
_ZONED_TIME = f"{ISO_TIME}(?:[Zz]|{OFFSET})?"


def _ipv6() -> str:
    """The grammar of RFC 3986, with a form for each number of groups that follow `::`."""
    last_two = f"(?:{_GROUP}:{_GROUP}|{_IPV4})"
    endings = ["", _GROUP, *(f"(?:{_GROUP}:){{{count}}}{last_two}" for count in range(6))]
    forms = [f"(?:{_GROUP}:){{6}}{last_two}", f"::{endings[7]}"]
    forms += [f"(?:(?:{_GROUP}:){{0,{6 - after}}}{_GROUP})?::{endings[after]}" for after in range(7)]
    return "|".join(forms)


PATTERNS = {
    "uuid": f"{_HEX}{{8}}(?:-{_HEX}{{4}}){{3}}-{_HEX}{{12}}",
    "email": rf"{_MAILBOX}@(?:{_MAIL_LABEL}(?:\.{_MAIL_LABEL})*|\[(?:{_IPV4}|IPv6:[0-9A-Fa-f:.]+)\])",
    "ipv4": _IPV4,
    "ipv6": _ipv6(),
    "hostname": rf"{_LABEL}(?:\.{_LABEL})*\.?",
    "uri": f"[A-Za-z][0-9A-Za-z+.-]*:{_IN_URI}*(?:%{_HEX}{{2}}{_IN_URI}*)*",
    "base64": f"(?:{_BASE64 * 4})*(?:{_BASE64}{{2}}==|{_BASE64}{{3}}=)?",
    "full-date": ISO_DATE,
    "full-time": _ZONED_TIME,
    "date-time": f"{ISO_DATE}[Tt ]{_ZONED_TIME}",
}


def spells(text: Expr, name: str) -> Expr:
    """Whether all of `text` is of the kind called `name`."""
    matches = call("matches", text, value=f"^(?:{PATTERNS[name]})$")
    if name != "hostname":
        return matches
    return call("and", matches, call("le", call("length", text), literal(_LONGEST_HOSTNAME)))
