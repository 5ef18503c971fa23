"""The names that mark a secret, and the secrets in URIs, connection strings, headers and messages."""

import re
from functools import lru_cache

from lineagekit.model.names import without_secrets

HIDDEN = "***"

_KINDS_OF_KEY = (
    "access|account|aes|api|app|auth|cipher|client|crypt|crypto|cryption|enc|footer|hash|hmac|license|"
    "master|private|session|shared|signing|storage|subscription|symmetric"
)
_SECRET_NAME = re.compile(
    r"password|passwd|pass_?phrase|pwd|secret(?!ar)|credential|token(?!s|i[sz])|authorization|signature$|key_id|"
    rf"(?:{_KINDS_OF_KEY})_?key|(?<![a-z])(?:pass$|salt|pepper|sas(?![a-z])|sig$)"
)
_ABOUT_A_SECRET = re.compile(
    r"_(?:address|at|count|date|kind|length|method|mode|name|policy|state|status|symbol|type|version)$"
)
_SURROGATE_KEY = re.compile(r"(?:\w+\.)?(?:account|app|client|hash|session|storage|subscription)_key")
"""In a warehouse, a column of such a name joins to a dimension."""
_KEY_VARIABLE = re.compile("CREDENTIAL|KEY|PASS|PEPPER|SALT|SECRET|TOKEN")
_LOGIN_VARIABLE = re.compile("AUTH(?!OR)|DSN|UR[IL]")
_PARTS_OF_NAMES = (
    "pass",
    "pwd",
    "secret",
    "credential",
    "token",
    "key",
    "auth",
    "sig",
    "sas",
    "salt",
    "pepper",
)
_SIGNS = ("://", "bearer ", ":thin:", "@tcp(", "@unix(")
_NAMES = re.compile(r"[\w.-]++")

_URI = re.compile(r"(?<![\w+])[A-Za-z][\w+]++://[^\s'\"]+")
_PASSWORD_IN_URI = re.compile(r"://[^\s/?#@:]*+:(?!\d++[/?#])[^\s'\"]{0,200}@")
_VALUE = re.compile(r"""(?!<env |=)(?:'[^']*+'|"[^"]*+"|\{(?:[^}]|\}\})*+\}?|[^\s;&'"`]++)""")
_NAME = r"(?<![\w.-])(?P<name>[\w.-]++)"
_SETTING = re.compile(rf"""{_NAME}(?:['"]?\s*+=|['"]\s*+:)\s*+""")
_SETTING_IN_PROSE = re.compile(rf"""{_NAME}(?:['"]?\s*+[=:]|\s++is\b:?)\s*+""")
_OPTION = re.compile(r"(?<![\w-])--(?P<name>[\w-]++) ++(?!-)")
_HEADER = re.compile(
    r"(\b(?:bearer|authorization: ?\w+|x-[\w-]{0,40}(?:key|token):) +)(?!<env )[^\s'\"]{4,}", re.I
)
_LOGIN = re.compile(
    r"(?<=:thin:)[^/@\s]{1,200}+/\S{1,200}(?=@)|(?<![\w.:-])[\w.-]++:[^\s@]{1,200}+(?=@(?:tcp|unix)\()"
)
"""Oracle's `user/password@host`, and Go's `user:password@tcp(host)`."""


@lru_cache(maxsize=4096)
def is_secret_name(name: str) -> bool:
    """True of `password`, `AWS_SECRET_KEY` and `apiKey`; false of `token_type` and `account_key`."""
    lower = name.lower()
    if _SURROGATE_KEY.fullmatch(lower):
        return False
    words = re.sub(r"[^a-z0-9]+", "_", lower)
    return bool(_SECRET_NAME.search(words)) and not _ABOUT_A_SECRET.search(words)


def is_key_variable(name: str) -> bool:
    """Whether the whole value of a variable of the environment is a secret: `API_KEY`, but not `DATA_URL`."""
    return bool(_KEY_VARIABLE.search(name))


def is_secret_variable(name: str) -> bool:
    """Whether it may hold a secret, if only as a part of an address."""
    upper = name.upper()
    return is_secret_name(name) or is_key_variable(upper) or bool(_LOGIN_VARIABLE.search(upper))


def may_hold_secrets(lower_text: str) -> bool:
    """A quick test, which most text fails."""
    if any(sign in lower_text for sign in _SIGNS):
        return True
    has_likely_name = any(part in lower_text for part in _PARTS_OF_NAMES)
    return has_likely_name and any(map(is_secret_name, set(_NAMES.findall(lower_text))))


def text_without_secrets(text: str) -> str:
    """`text` less the secrets of its URIs, headers, and settings such as `password=...`."""
    return _without_secrets(text, _SETTING)


def prose_without_secrets(text: str) -> str:
    """The same for a comment or a stranger's error, where a person may also have written `password: ...`."""
    return _without_secrets(text, _SETTING_IN_PROSE)


def description_without_secrets(text: str) -> str:
    """The same, but a link keeps the parts of its query string that are no secret, so that it still works."""
    if not may_hold_secrets(text.lower()):
        return text
    return _without_settings(_PASSWORD_IN_URI.sub("://", text), _SETTING)


def _without_secrets(text: str, setting: re.Pattern[str]) -> str:
    if not may_hold_secrets(text.lower()):
        return text
    return _without_settings(_URI.sub(lambda uri: without_secrets(uri[0]), text), setting)


def _without_settings(text: str, setting: re.Pattern[str]) -> str:
    text = _HEADER.sub(rf"\1{HIDDEN}", _LOGIN.sub(HIDDEN, text))
    return _without_values(_without_values(text, _OPTION), setting)


def _without_values(text: str, setting: re.Pattern[str]) -> str:
    pieces, position = [], 0
    for found in setting.finditer(text):
        is_secret = found.start() >= position and is_secret_name(found["name"])
        if is_secret and (value := _VALUE.match(text, found.end())):
            quote = value[0][0] if value[0][0] in "'\"" else ""
            pieces += [text[position : value.start()], quote, HIDDEN, quote]
            position = value.end()
    return "".join(pieces) + text[position:]
