"""Taking passwords and keys out of SQL before it is stored."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from lineagekit.model.secrets.sql_places import CIPHER_SIGNS, SecretPlaces, may_call_a_connector
from lineagekit.model.secrets.sql_tokens import Quoting, Token, tokens_of
from lineagekit.model.secrets.text import (
    HIDDEN,
    may_hold_secrets,
    prose_without_secrets,
    text_without_secrets,
)

_ANY_DIALECT = Quoting()
_HIDDEN_STRING = f"'{HIDDEN}'"
_SIGNS = (*CIPHER_SIGNS, "identified")
_HARMLESS = re.compile(
    r"\W{0,3}|\d{1,3}|(?:(?:aes|bf|3?des|cbc|ecb|gcm|ctr|cfb\d*|ofb|pad|pkcs\d?|none|default|md5|sha\d*|"
    r"128|192|256|384|512|utf-?8|al32utf8|hex|base64|escape)[-/:_]?)+",
    re.IGNORECASE,
)
"""What stands beside a key and tells how it is used: a separator, a flag, an algorithm or an encoding."""
_ROUTINE = re.compile(
    r"\b(?:function|macro|procedure|proc)\s++(?:if not exists )?"
    r"""(?:["`\[]?[\w-]++["`\]]?\.)*+["`\[]?(\w++)"""
)
_APOSTROPHE = re.compile(r"(?<=[A-Za-z])'(?=(?:s|t|d|m|ll|re|ve)\b)")
_SHORTEST_SECRET = 4
_DEEPEST_STRING = 4


def sql_without_secrets(text: str) -> str:
    """For SQL on its own, whose dialect is not known."""
    return SqlSecrets(text).hidden(text)


def constant_without_secrets(expression: str) -> str:
    """For an expression of SQL or Polars that reads no column, and so is all of a secret column's value."""
    pieces, position = [], 0
    for token in tokens_of(expression, Quoting(backslash_escapes=True)):
        if token.kind == "string" and not _HARMLESS.fullmatch(token.content):
            opening, _, closing = token.parts
            pieces += [expression[position : token.start], opening, HIDDEN, closing]
            position = token.end
    return "".join(pieces) + expression[position:]


def cipher_wrappers(script: str) -> set[str]:
    """The last part of the name of each routine that `script` defines around a cipher."""
    lower = script.lower()
    if not has_cipher(lower):
        return set()
    _, *routines = _ROUTINE.split(lower)
    return {name for name, body in zip(routines[::2], routines[1::2], strict=True) if has_cipher(body)}


def has_cipher(lower_text: str) -> bool:
    return any(sign in lower_text for sign in CIPHER_SIGNS)


class SqlSecrets:
    """The secrets of one script. A literal that has been found in one place is hidden in all that follow."""

    def __init__(
        self,
        script: str,
        quoting: Quoting = _ANY_DIALECT,
        known: Iterable[str] = (),
        wrappers: Iterable[str] = (),
    ) -> None:
        """`known` are values that are secret wherever they stand; `wrappers`, ciphers from other scripts."""
        self._quoting = quoting
        self._known = sorted((value for value in known if len(value) >= _SHORTEST_SECRET), key=len)[::-1]
        self._wrappers = cipher_wrappers(script).union(wrappers)
        self._literals: set[str] = set()
        self._keys: set[str] = set()
        """The names that a cipher is given, each of which may stand for a key."""
        lower = script.lower()
        if has_cipher(lower) or any(name in lower for name in self._wrappers):
            # A key is set before the call that shows it to be one.
            self._hidden(script, 0)

    def hidden(self, text: str) -> str:
        for value in self._known:
            text = text.replace(value, HIDDEN)
        return self._hidden(text, 0)

    def _hidden(self, text: str, depth: int) -> str:
        if not self._may_hold_any(text.lower()):
            return text
        tokens = list(tokens_of(text, self._quoting))
        secret = set(self._secret_tokens([token for token in tokens if token.kind != "comment"]))
        pieces, position = [], 0
        for token in tokens:
            shown = _HIDDEN_STRING if token in secret else self._shown(token, depth)
            if shown != token.text:
                pieces += [text[position : token.start], shown]
                position = token.end
        return "".join(pieces) + text[position:]

    def _may_hold_any(self, lower_text: str) -> bool:
        if self._keys or self._literals:
            return True
        has_sign = any(sign in lower_text for sign in chain(_SIGNS, self._wrappers))
        return has_sign or may_hold_secrets(lower_text) or may_call_a_connector(lower_text)

    def _secret_tokens(self, code: list[Token]) -> Iterator[Token]:
        places = SecretPlaces(code)
        ciphers = list(places.cipher_arguments(self._wrappers))
        for index in chain(*ciphers):
            if code[index].kind in ("word", "quoted"):
                self._keys.add(code[index].content.lower())
        named = list(places.named_values(self._keys))
        for index in chain(*ciphers, *named, *places.inserted_values()):
            if code[index].is_literal and not _HARMLESS.fullmatch(code[index].content):
                if len(code[index].content) >= _SHORTEST_SECRET:
                    self._literals.add(code[index].content)
                yield code[index]
        yield from (code[index] for index in chain(*places.connector_arguments()) if code[index].is_literal)
        yield from (code[index] for index in places.passwords())

    def _shown(self, token: Token, depth: int) -> str:
        """A token that is in no secret place may still hold one."""
        if token.is_literal and token.content in self._literals:
            return _HIDDEN_STRING
        if token.kind == "quoted":
            return text_without_secrets(token.text)
        if token.kind not in ("comment", "string"):
            return token.text
        if depth == _DEEPEST_STRING:
            return _HIDDEN_STRING if self._may_hold_any(token.text.lower()) else token.text
        return self._string(token, depth) if token.kind == "string" else self._comment(token, depth)

    def _comment(self, token: Token, depth: int) -> str:
        """It may be a note on a password, or SQL that is switched off."""
        words = token.text.lstrip("-/*#")
        # An apostrophe opens no string.
        plain = _APOSTROPHE.sub("’", words)
        shown = self._hidden(prose_without_secrets(plain), depth + 1)
        if shown == plain:
            return token.text
        closing = "*/" if words.endswith("*/") and not shown.endswith("*/") else ""
        return token.text.removesuffix(words) + shown + closing

    def _string(self, token: Token, depth: int) -> str:
        """It may be a connection string, or SQL that is run later."""
        opening, content, closing = token.parts
        quote = closing if len(closing) == 1 else ""
        plain = content.replace(quote * 2, quote).replace("\\" + quote, quote) if quote else content
        shown = self._hidden(text_without_secrets(plain), depth + 1)
        if shown == plain:
            return token.text
        return opening + (shown.replace(quote, quote * 2) if quote else shown) + closing
