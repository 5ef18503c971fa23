"""Taking passwords and keys out of SQL before it is stored."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from lineagekit.model.names import is_data_file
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
_SHORTEST_KEY = 6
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


class Ciphers(NamedTuple):
    """What one script tells of the keys in another."""

    wrappers: frozenset[str] = frozenset()
    """The last part of the name of each routine that is defined around a cipher."""
    keys: frozenset[str] = frozenset()
    """The names that a cipher is given in place of a literal."""


_NO_CIPHERS = Ciphers()


def ciphers_in(scripts: Iterable[str]) -> Ciphers:
    wrappers: set[str] = set()
    keys: set[str] = set()
    for lower in filter(has_cipher, map(str.lower, scripts)):
        _, *routines = _ROUTINE.split(lower)
        wrappers.update(
            name for name, body in zip(routines[::2], routines[1::2], strict=True) if has_cipher(body)
        )
        code = [token for token in tokens_of(lower, _ANY_DIALECT) if token.kind != "comment"]
        keys.update(_names_for_keys(code, SecretPlaces(code).cipher_arguments(())))
    return Ciphers(frozenset(wrappers), frozenset(keys))


def _names_for_keys(code: list[Token], calls: Iterable[range]) -> set[str]:
    """Those in each call of a cipher that spells out no key."""
    names: set[str] = set()
    covered = 0
    for call in calls:
        if call.start >= covered:
            covered, arguments = call.stop, code[call.start : call.stop]
            if not any(map(_may_be_secret, arguments)):
                names.update(token.content.lower() for token in arguments if token.kind in ("word", "quoted"))
    return names


def _may_be_secret(token: Token) -> bool:
    return token.is_literal and not _HARMLESS.fullmatch(token.content)


def _may_be_a_key(token: Token) -> bool:
    """A stricter test, for a place that is only near a secret. A path or a format is no key."""
    text = token.content
    is_path_or_format = "://" in text or text.startswith(("/", "%", "$.")) or is_data_file(text)
    return (
        token.kind == "string"
        and len(text) >= _SHORTEST_KEY
        and _may_be_secret(token)
        and not is_path_or_format
    )


def has_cipher(lower_text: str) -> bool:
    return any(sign in lower_text for sign in CIPHER_SIGNS)


def _indices(runs: Iterable[range]) -> Iterator[int]:
    """Each once, however deeply the runs are nested."""
    covered = 0
    for run in sorted(runs, key=lambda run: run.start):
        yield from range(max(run.start, covered), run.stop)
        covered = max(covered, run.stop)


class SqlSecrets:
    """The secrets of one script. A literal that has been found in one place is hidden in all that follow."""

    def __init__(
        self,
        script: str,
        quoting: Quoting = _ANY_DIALECT,
        known: Iterable[str] = (),
        elsewhere: Ciphers = _NO_CIPHERS,
    ) -> None:
        """`known` are values that are secret wherever they stand."""
        self._quoting = quoting
        self._known = sorted((value for value in known if len(value) >= _SHORTEST_SECRET), key=len)[::-1]
        self._wrappers = ciphers_in([script]).wrappers | elsewhere.wrappers
        self._literals: set[str] = set()
        lower = script.lower()
        self._keys = {name for name in elsewhere.keys if name in lower}
        """The names that a cipher is given, each of which may stand for a key."""
        self._has_roaming_key = False
        """A cipher here gets its key by a name, so any constant of the script may reach it."""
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
        calls = sorted(places.cipher_arguments(self._wrappers), key=lambda call: call.start)
        self._has_roaming_key |= bool(_names_for_keys(code, calls))
        ciphers = [code[index] for index in _indices(calls)]
        self._keys.update(token.content.lower() for token in ciphers if token.kind in ("word", "quoted"))
        named = (
            code[index]
            for index in _indices(chain(places.named_values(self._keys), places.inserted_values()))
        )
        near = chain(places.beside_secret_names(), places.constants() if self._has_roaming_key else ())
        for token in chain(
            filter(_may_be_secret, chain(ciphers, named)),
            filter(_may_be_a_key, (code[index] for index in _indices(near))),
        ):
            if len(token.content) >= _SHORTEST_SECRET:
                self._literals.add(token.content)
            yield token
        yield from (code[index] for index in _indices(places.connector_arguments()) if code[index].is_literal)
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
