"""Taking passwords and keys out of SQL before it is stored."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from lineagekit.model.secrets import sql_places
from lineagekit.model.secrets.sql_ciphers import (
    CIPHER_SIGNS,
    Ciphers,
    cipher_arguments,
    ciphers_in,
    has_cipher,
    names_among,
    names_for_keys,
)
from lineagekit.model.secrets.sql_literals import may_be_a_key, may_be_secret
from lineagekit.model.secrets.sql_structure import Code
from lineagekit.model.secrets.sql_tokens import Quoting, Token, tokens_of
from lineagekit.model.secrets.text import (
    HIDDEN,
    may_hold_secrets,
    prose_without_secrets,
    text_without_secrets,
)

_ANY_DIALECT = Quoting()
_NO_CIPHERS = Ciphers()
_HIDDEN_STRING = f"'{HIDDEN}'"
_SIGNS = (*CIPHER_SIGNS, "identified")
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
        if token.kind == "string" and may_be_secret(token):
            opening, _, closing = token.parts
            pieces += [expression[position : token.start], opening, HIDDEN, closing]
            position = token.end
    return "".join(pieces) + expression[position:]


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
        self._wrappers = elsewhere.wrappers
        self._literals: set[str] = set()
        lower = script.lower()
        self._keys = {name for name in elsewhere.keys if name in lower}
        """The names that a cipher is given, each of which may stand for a key."""
        self._has_roaming_key = False
        """A cipher here gets its key by a name, so any constant of the script may reach it."""
        self._is_clean = not (self._known or self._may_hold_any(lower))
        if self._is_clean:
            return
        self._wrappers |= ciphers_in([script]).wrappers
        if has_cipher(lower) or any(name in lower for name in self._wrappers):
            # A key is set before the call that shows it to be one.
            self._hidden(script, 0)

    def hidden(self, text: str) -> str:
        """`text` is a part of the script, or sqlglot's spelling of one."""
        if self._is_clean:
            return text
        for value in self._known:
            text = text.replace(value, HIDDEN)
        return self._hidden(text, 0)

    def _hidden(self, text: str, depth: int) -> str:
        if not self._may_hold_any(text.lower()):
            return text
        tokens = list(tokens_of(text, self._quoting))
        secret = set(self._secret_tokens(Code(tokens)))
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
        return has_sign or may_hold_secrets(lower_text) or sql_places.may_call_a_connector(lower_text)

    def _secret_tokens(self, code: Code) -> Iterator[Token]:
        for token in self._keys_and_values(code):
            if len(token.content) >= _SHORTEST_SECRET:
                self._literals.add(token.content)
            yield token
        for token in code.within(sql_places.connector_arguments(code)):
            if token.is_literal:
                yield token
        for index in sql_places.passwords(code):
            yield code.tokens[index]

    def _keys_and_values(self, code: Code) -> Iterator[Token]:
        """The literals that a cipher or a secret name is given, and the likely keys near one."""
        calls = sorted(cipher_arguments(code, self._wrappers), key=lambda call: call.start)
        arguments = list(code.within(calls))
        self._keys |= names_among(arguments)
        if names_for_keys(code, calls):
            self._has_roaming_key = True
        yield from filter(may_be_secret, arguments)

        named = [*sql_places.named_values(code, self._keys), *sql_places.inserted_values(code)]
        yield from filter(may_be_secret, code.within(named))

        near = list(sql_places.beside_secret_names(code))
        if self._has_roaming_key:
            near += sql_places.constants(code)
        yield from filter(may_be_a_key, code.within(near))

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
