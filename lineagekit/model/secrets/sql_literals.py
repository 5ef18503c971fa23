"""Whether a literal could be a secret, judged by its text alone."""

import re

from lineagekit.model.names import is_data_file
from lineagekit.model.secrets.sql_tokens import Token

_HARMLESS = re.compile(
    r"\W{0,3}|\d{1,3}|(?:(?:aes|bf|3?des|cbc|ecb|gcm|ctr|cfb\d*|ofb|pad|pkcs\d?|none|default|md5|sha\d*|"
    r"128|192|256|384|512|utf-?8|al32utf8|hex|base64|escape)[-/:_]?)+",
    re.IGNORECASE,
)
"""What stands beside a key and tells how it is used: a separator, a flag, an algorithm or an encoding."""
_SHORTEST_KEY = 6


def may_be_secret(token: Token) -> bool:
    return token.is_literal and not _HARMLESS.fullmatch(token.content)


def may_be_a_key(token: Token) -> bool:
    """A stricter test, for a place that is only near a secret. A path or a format is no key."""
    text = token.content
    is_path_or_format = "://" in text or text.startswith(("/", "%", "$.")) or is_data_file(text)
    return (
        token.kind == "string"
        and len(text) >= _SHORTEST_KEY
        and may_be_secret(token)
        and not is_path_or_format
    )
