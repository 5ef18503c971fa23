"""Taking passwords and keys out of SQL text before it is stored."""

import re

from lineagekit.model.names import text_without_secrets

_HIDDEN = "'***'"
_STRING = r"""(?:N?'(?:[^'\\]|\\.|'')*'|"[^"\n]*"|\$\$.*?\$\$)"""
_SECRET_WORD = (
    r"(?:password|passwd|passphrase|pwd|secret|credential|token|access_?key|key_id|master_key|symmetric_key)"
)
_HINTS = ("://", "pass", "pwd", "secret", "credential", "token", "crypt", "identified")
_KEY_HINTS = ("access_key", "accesskey", "key_id", "master_key", "symmetric_key")
_CONNECTORS = (
    "s3", "s3cluster", "gcs", "azureblobstorage", "mysql", "postgresql", "mongodb", "remote", "remotesecure",
    "openrowset", "deltalake", "iceberg", "hudi",
)  # fmt: skip
_FLAGS = re.IGNORECASE | re.DOTALL
_AFTER_WORD = re.compile(
    rf"((?:{_SECRET_WORD}[\w.]{{0,40}}['\"]?(?:\s*(?:=>|:=|=)\s*|\s+)|identified\s+by\s+)(?:as\s+)?){_STRING}",
    _FLAGS,
)
_IN_CONNECTION_STRING = re.compile(rf"({_SECRET_WORD}\w{{0,40}}=)[^\s;'\"*][^\s;'\"]*(?=[^'\n]*')", _FLAGS)
_CONNECTOR_CALL = re.compile(
    rf"\b(?:{'|'.join(_CONNECTORS)})\s*\(\s*{_STRING}((?:\s*[,;]\s*{_STRING})+)", _FLAGS
)
_CALL_WITH_A_STRING = re.compile(r"""\((?<![Ii][Nn] \()\s*+[Nn]?['"$]""")
"""Lists after `IN` are left out only because they are many."""
_CIPHER_KEY = re.compile(rf"((?:en|de)crypt\w{{0,20}}\s*\([^,()]*,\s*){_STRING}", _FLAGS)
_ANY_STRING = re.compile(_STRING, _FLAGS)


def sql_without_secrets(text: str) -> str:
    if "'" not in text and '"' not in text and "$$" not in text and "://" not in text:
        return text
    lower = text.lower()
    if any(map(lower.__contains__, _HINTS + _KEY_HINTS if "key" in lower else _HINTS)):
        text = _AFTER_WORD.sub(rf"\1{_HIDDEN}", text_without_secrets(text))
        text = _CIPHER_KEY.sub(rf"\1{_HIDDEN}", _IN_CONNECTION_STRING.sub(r"\1***", text))
    if any(_is_connector(text, call.start()) for call in _CALL_WITH_A_STRING.finditer(text)):
        text = _CONNECTOR_CALL.sub(_with_first_argument_only, text)
    return text


def _is_connector(text: str, opening: int) -> bool:
    return text[max(opening - 200, 0) : opening].rstrip().lower().endswith(_CONNECTORS)


def _with_first_argument_only(call: re.Match[str]) -> str:
    """These functions take a user and a password by position."""
    return call[0].replace(call[1], _ANY_STRING.sub(_HIDDEN, call[1]))
