"""The calls in SQL that take a key, and the names by which a key reaches them."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from lineagekit.model.secrets.sql_literals import may_be_secret
from lineagekit.model.secrets.sql_structure import Code
from lineagekit.model.secrets.sql_tokens import Quoting, Token, tokens_of

CIPHER_SIGNS = (
    "crypt", "hmac", "pgp_", "jwt", "keyset", "keyed",
    "add_key", "parquet_key", "signby", "obfuscation",
)  # fmt: skip
"""A function with one of these in its name, or in its package's, takes a key."""
_OF_CURRENCY = re.compile(r"(?<!dbms_)crypto(?!_(?:aead|auth|box|secretbox))")
"""As in `crypto_price`."""
_ROUTINE = re.compile(
    r"\b(?:function|macro|procedure|proc)\s++(?:if not exists )?"
    r"""(?:["`\[]?[\w-]++["`\]]?\.)*+["`\[]?(\w++)"""
)


class Ciphers(NamedTuple):
    """What one script tells of the keys in another."""

    wrappers: frozenset[str] = frozenset()
    """The last part of the name of each routine that is defined around a cipher."""
    keys: frozenset[str] = frozenset()
    """The names that a cipher is given in place of a literal."""


def has_cipher(lower_text: str) -> bool:
    return any(sign in lower_text for sign in CIPHER_SIGNS)


def ciphers_in(scripts: Iterable[str]) -> Ciphers:
    wrappers: set[str] = set()
    keys: set[str] = set()
    for lower in filter(has_cipher, map(str.lower, scripts)):
        _, *routines = _ROUTINE.split(lower)
        names, bodies = routines[::2], routines[1::2]
        wrappers.update(name for name, body in zip(names, bodies, strict=True) if has_cipher(body))
        code = Code(tokens_of(lower, Quoting()))
        keys.update(names_for_keys(code, cipher_arguments(code, ())))
    return Ciphers(frozenset(wrappers), frozenset(keys))


def cipher_arguments(code: Code, wrappers: Collection[str]) -> Iterator[range]:
    """All of them, as a key may come first, last or in parts. `wrappers` are the user's own ciphers."""
    for opening, name in code.calls():
        is_cipher = name.rpartition(".")[2] in wrappers or _is_a_cipher(name)
        if is_cipher:
            yield range(opening, code.after(opening))
    for keyword in (index for index, symbol in enumerate(code.symbols) if symbol in ("exec", "execute")):
        # T-SQL gives a procedure its arguments without brackets.
        call = range(keyword, code.end_of_clause(keyword + 1, over_commas=True))
        if any(code.tokens[index].content.lower() in wrappers for index in call):
            yield call


def names_for_keys(code: Code, calls: Iterable[range]) -> set[str]:
    """Those in each call of a cipher that spells out no key."""
    names: set[str] = set()
    covered = 0
    for call in calls:
        if call.start >= covered:
            covered = call.stop
            arguments = code.tokens[call.start : call.stop]
            if not any(map(may_be_secret, arguments)):
                names |= names_among(arguments)
    return names


def names_among(tokens: Iterable[Token]) -> set[str]:
    return {token.content.lower() for token in tokens if token.kind in ("word", "quoted")}


def _is_a_cipher(name: str) -> bool:
    plain = _OF_CURRENCY.sub("", name)
    return any(sign in plain for sign in CIPHER_SIGNS)
