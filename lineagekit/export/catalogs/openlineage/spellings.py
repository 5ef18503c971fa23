"""Spellings that Marquez can store and read back. A name that it accepts is never changed.

It stores a bad name before it checks it, and from then on fails to list what lies beside it.
"""

import json
import re
from hashlib import sha256
from typing import Any

from lineagekit.export.catalogs.openlineage.names import Identity

_NOT_IN_A_NAMESPACE = re.compile(r"[^\w:;=/.@+-]", re.ASCII)
_LONGEST_NAMESPACE = 1024
_LONGEST_FIELD = 255
_BLANK = re.compile(r"[\x01- ]*")
_LINE_BREAK = re.compile(r"[\n\r\x85\u2028\u2029]")


def listable(identity: Identity) -> Identity:
    return Identity(_namespace(identity.namespace), node_name(identity.name))


def node_name(name: str) -> str:
    """A blank name, such as that of a CSV file's index column, or one of several lines, as a JSON string.

    Marquez makes the id of a node from the name, and fails to draw any graph whose ids hold a line break.
    """
    return json.dumps(name) if _BLANK.fullmatch(name) or _LINE_BREAK.search(name) else name


def field_name(name: str) -> str:
    shown = node_name(name)
    return shown if len(shown) <= _LONGEST_FIELD else _with_hash(shown, name, _LONGEST_FIELD)


def without_nul(value: Any) -> Any:
    """JSON with the replacement character for each NUL, which Marquez's Postgres refuses in any text."""
    match value:
        case str():
            return value.replace("\0", "\N{REPLACEMENT CHARACTER}")
        case list():
            return [without_nul(item) for item in value]
        case dict():
            return {without_nul(key): without_nul(item) for key, item in value.items()}
    return value


def _namespace(text: str) -> str:
    if len(text) <= _LONGEST_NAMESPACE and not _NOT_IN_A_NAMESPACE.search(text):
        return text
    return _with_hash(_NOT_IN_A_NAMESPACE.sub("_", text), text, _LONGEST_NAMESPACE)


def _with_hash(spelling: str, original: str, longest: int) -> str:
    """The hash keeps two names apart that have lost what told them apart."""
    suffix = f"-{sha256(original.encode(errors='surrogatepass')).hexdigest()[:8]}"
    return spelling[: longest - len(suffix)] + suffix
