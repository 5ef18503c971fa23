"""The places in SQL where a secret can stand."""

import re
from collections.abc import Collection, Iterator
from itertools import pairwise

from lineagekit.model.secrets.sql_tokens import Token
from lineagekit.model.secrets.text import is_secret_name

CIPHER_SIGNS = (
    "crypt", "hmac", "pgp_", "jwt", "keyset", "keyed",
    "add_key", "parquet_key", "signby", "obfuscation",
)  # fmt: skip
"""A function with one of these in its name, or in its package's, takes a key."""
_OF_CURRENCY = re.compile(r"(?<!dbms_)crypto(?!_(?:aead|auth|box|secretbox))")
"""As in `crypto_price`."""
_CONNECTORS = (
    "azureblobstorage", "azurequeue", "cosn", "deltalake", "externaldistributed", "gcs", "hudi", "iceberg",
    "jdbc", "mongodb", "mysql", "odbc", "opendatasource", "openrowset", "oss", "postgresql", "redis",
    "remote", "s3",
)  # fmt: skip
"""These take a user and a password by position."""

_CONNECTOR = re.compile(
    rf"(?:materialized)?(?:{'|'.join(_CONNECTORS)})(?:s3|azure)?(?:cluster|secure|queue)?"
)
_CALL_WITH_A_STRING = re.compile(r"""\((?<!in \()\s*+n?['"$]""")
"""Lists after `IN` are left out only because they are many."""
_GIVES_A_VALUE = frozenset({"=", "==", ":=", "=>", ":", "<>", "!=", "as", "default", "in", "like"})
_BEFORE_A_TABLE = ("into", "table", "view", "exists", "from", "join", "with", "update")
_JOINS_TEXT = ("||", "+")
_STARTS_AN_ITEM = (",", "(", "select", "distinct")
_ENDS_A_LIST = (")", ";", "from", "union")
_ENDS_A_CLAUSE = frozenset(
    (
        *_ENDS_A_LIST,
        ",",
        "and",
        "else",
        "end",
        "group",
        "having",
        "join",
        "on",
        "or",
        "order",
        "select",
        "set",
        "then",
        "values",
        "when",
        "where",
    )
)
_BEFORE_A_CONSTANT = (*_STARTS_AN_ITEM, ":", "then", "else", "with")
_LONGEST_VALUE = 200
"""In tokens. It keeps the work linear."""
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


def may_call_a_connector(lower_text: str) -> bool:
    names = (
        lower_text[max(call.start() - 40, 0) : call.start()]
        for call in _CALL_WITH_A_STRING.finditer(lower_text)
    )
    return any(_CONNECTOR.search(name.rstrip().rpartition(" ")[2]) for name in names)


class SecretPlaces:
    """Each method gives runs of tokens whose literals are secret. `tokens` holds no comments."""

    def __init__(self, tokens: list[Token]) -> None:
        self._tokens = tokens
        self._symbols = [token.symbol for token in tokens]
        self._closers: dict[int, int] = {}
        self._enclosing: list[int] = []
        """For each token, the index of the bracket that is open there; -1 if none is."""
        opened: list[int] = []
        for index, symbol in enumerate(self._symbols):
            self._enclosing.append(opened[-1] if opened else -1)
            if symbol in _CLOSERS:
                opened.append(index)
            elif opened and symbol == _CLOSERS[self._symbols[opened[-1]]]:
                self._closers[opened.pop()] = index

    def cipher_arguments(self, wrappers: Collection[str]) -> Iterator[range]:
        """All of them, as a key may come first, last or in parts. `wrappers` are the user's own ciphers."""
        for opening, name in self._calls():
            is_cipher = name.rpartition(".")[2] in wrappers or _is_a_cipher(name)
            if is_cipher:
                yield range(opening, self._after(opening))
        for keyword in (index for index, symbol in enumerate(self._symbols) if symbol in ("exec", "execute")):
            # T-SQL gives a procedure its arguments without brackets.
            call = range(keyword, self._end_of_clause(keyword + 1, over_commas=True))
            if any(self._tokens[index].content.lower() in wrappers for index in call):
                yield call

    def connector_arguments(self) -> Iterator[range]:
        """All but the first, which is the address."""
        for opening, name in self._calls():
            if _CONNECTOR.fullmatch(name):
                arguments = self._items(opening + 1)
                yield range(arguments[0].stop, self._after(opening))

    def named_values(self, keys: Collection[str]) -> Iterator[range]:
        """`password = 'x'`, `'secret': 'x'` and `'x' AS api_key`. `keys` are names that reach a cipher."""
        for index, token in enumerate(self._tokens):
            if token.kind in ("number", "mark"):
                continue
            is_key = token.kind != "string" and token.content.lower() in keys
            if is_key or _is_secret_label(token):
                if self._symbol(index - 1) == "as":
                    yield self._constant_before(index - 1)
                elif not is_key or self._is_assigned(index) or _is_secret_label(token):
                    yield self._value_after(index)

    def beside_secret_names(self) -> Iterator[range]:
        """The whole comparison or item of such a name: `'x' = lower(password)`, `CASE ... END AS token`."""
        for index, token in enumerate(self._tokens):
            if token.kind in ("word", "quoted") and is_secret_name(token.content):
                anchor = index
                while self._is_in_a_call(anchor) and index - anchor < _LONGEST_VALUE:
                    anchor = self._enclosing[anchor]
                if self._symbol(index + 1) in ("=>", ":", ":=") or self._is_defined_there(index):
                    continue
                yield range(self._start_of_clause(anchor), self._end_of_clause(anchor))

    def constants(self) -> Iterator[range]:
        """Each literal that may become the value of a column or a variable, as against one that is tested."""
        for index, token in enumerate(self._tokens):
            is_listed = self._symbol(self._enclosing[index] - 1) == "in"
            if token.kind == "string" and self._symbol(index - 1) in _BEFORE_A_CONSTANT and not is_listed:
                yield range(index, index + 1)

    def inserted_values(self) -> Iterator[range]:
        """What `INSERT INTO users (name, password)` puts into such a column."""
        for opening, closing in self._closers.items():
            if self._symbol(closing + 1) not in ("values", "select"):
                continue
            names = [self._tokens[item.start].content if item else "" for item in self._items(opening + 1)]
            if positions := [position for position, name in enumerate(names) if is_secret_name(name)]:
                for row in self._rows(closing + 1):
                    yield from (row[position] for position in positions if position < len(row))

    def passwords(self) -> Iterator[int]:
        """The token after `IDENTIFIED BY`, which Oracle takes without quotes."""
        for index, symbol in enumerate(self._symbols):
            if symbol == "identified":
                by = index + 3 if self._symbol(index + 1) == "with" else index + 1
                password = by + 2 if self._symbol(by + 1) in ("password", "values") else by + 1
                if self._symbol(by) in ("by", "as") and password < len(self._tokens):
                    yield password

    def _symbol(self, index: int) -> str:
        return self._symbols[index] if 0 <= index < len(self._symbols) else ""

    def _after(self, index: int) -> int:
        """The index after a token or, if it is a bracket, after the one that closes it."""
        if self._symbol(index) in _CLOSERS:
            return self._closers.get(index, len(self._tokens) - 1) + 1
        return index + 1

    def _is_in_a_call(self, index: int) -> bool:
        """Or in a tuple, but not in a subquery or a list of options."""
        opening = self._enclosing[index]
        is_short = self._symbol(opening) == "(" and self._after(opening) - opening < _LONGEST_VALUE
        return is_short and self._symbol(opening + 1) not in ("select", "with")

    def _is_defined_there(self, name: int) -> bool:
        """Whether it stands in a table's list of columns, or is an option with its own value."""
        opening = self._enclosing[name]
        is_a_column = opening > 0 and self._symbol(self._start_of_name(opening) - 1) in _BEFORE_A_TABLE
        return is_a_column or any(self._tokens[index].is_literal for index in self._value_after(name))

    def _start_of_clause(self, anchor: int) -> int:
        depth, cases = self._enclosing[anchor], 0
        for index in range(anchor - 1, max(anchor - _LONGEST_VALUE, depth), -1):
            symbol = self._symbols[index] if self._enclosing[index] == depth else ""
            cases += (symbol == "end") - (symbol == "case")
            if cases < 0 or (not cases and symbol not in ("case", "end") and symbol in _ENDS_A_CLAUSE):
                return index + 1
        return max(anchor - _LONGEST_VALUE, depth) + 1

    def _end_of_clause(self, anchor: int, *, over_commas: bool = False) -> int:
        index, last = anchor, min(anchor + _LONGEST_VALUE, len(self._tokens))
        while index < last and (
            self._symbols[index] not in _ENDS_A_CLAUSE or (over_commas and self._symbols[index] == ",")
        ):
            index = self._after(index)
        return min(index, len(self._tokens))

    def _calls(self) -> Iterator[tuple[int, str]]:
        """The opening bracket and the dotted name of each call."""
        for opening, symbol in enumerate(self._symbols):
            if (
                symbol == "("
                and opening
                and self._symbol(self._start_of_name(opening) - 1) not in ("into", "table")
            ):
                name = self._tokens[self._start_of_name(opening) : opening]
                yield opening, "".join(token.content for token in name if token.text not in "[]").lower()

    def _start_of_name(self, end: int) -> int:
        start = end
        while start > 0:
            start = self._enclosing[start - 1] if self._symbol(start - 1) == "]" else start - 1
            if self._symbol(start - 1) != ".":
                break
            start -= 1
        return max(start, 0)

    def _items(self, start: int) -> list[range]:
        """The items of the list with commas that begins at `start`."""
        bounds, index = [start - 1], start
        while index < len(self._tokens) and self._symbols[index] not in _ENDS_A_LIST:
            if self._symbols[index] == ",":
                bounds.append(index)
            index = self._after(index)
        return [range(comma + 1, end) for comma, end in pairwise([*bounds, index])]

    def _rows(self, keyword: int) -> Iterator[list[range]]:
        if self._symbols[keyword] == "select":
            yield self._items(keyword + 1)
        else:
            yield from (self._items(row.start + 1) for row in self._items(keyword + 1))

    def _is_assigned(self, name: int) -> bool:
        """Whether it is a variable that gets a value here, and not a column that is compared."""
        if self._symbol(name - 1) in ("@", "declare", "set", "let", "variable"):
            return True
        return self._symbol(self._after_type(name)) in (":=", "default")

    def _after_type(self, name: int) -> int:
        """Passes over the type in `@key VARCHAR(20) = 'x'` and in `key::TEXT = 'x'`."""
        if self._symbol(name + 1) == "::":
            return self._after_operand(name + 2)
        index = name + 1 + (self._symbol(name + 1) == "constant")
        if index >= len(self._tokens) or self._tokens[index].kind != "word":
            return name + 1
        index = self._after(index + 1) if self._symbol(index + 1) == "(" else index + 1
        is_declared = self._symbol(name - 1) in ("@", "declare") and self._symbol(index) == "="
        return index if is_declared or self._symbol(index) in (":=", "default") else name + 1

    def _value_after(self, name: int) -> range:
        start = self._after_type(name)
        is_in_a_list = self._symbol(self._enclosing[name] - 1) == "in"
        follows_text = self._tokens[name].kind == "string" and not is_in_a_list
        if self._symbol(start) in _GIVES_A_VALUE or (
            follows_text and self._symbol(start) in (",", *_JOINS_TEXT)
        ):
            start += 1
        elif self._symbol(start) not in ("(", "") or self._symbol(name - 1) in _BEFORE_A_TABLE:
            return range(0)
        end = self._after_operand(start)
        while self._symbol(end) in _JOINS_TEXT and end - start < _LONGEST_VALUE:
            end = self._after_operand(end + 1)
        is_query = self._symbol(start + 1) in ("select", "with")
        return range(0) if is_query else range(start, min(end, len(self._tokens)))

    def _after_operand(self, start: int) -> int:
        is_call = self._symbol(start).isidentifier() and self._symbol(start + 1) == "("
        return self._after(start + 1 if is_call else start)

    def _constant_before(self, end: int) -> range:
        """The select item that ends there, unless it reads a column."""
        depth = self._enclosing[end]
        start = end
        while start > max(end - _LONGEST_VALUE, 0):
            token, is_outermost = self._tokens[start - 1], self._enclosing[start - 1] == depth
            if start - 1 == depth or (
                is_outermost and token.symbol != "(" and token.symbol in _STARTS_AN_ITEM
            ):
                break
            is_type = self._symbol(start - 2) in ("::", "as")
            is_function = self._symbol(start) == "("
            if token.kind in ("word", "quoted") and not (is_type or is_function or token.symbol == "as"):
                return range(0)
            start -= 1
        return range(start, end)


def _is_a_cipher(name: str) -> bool:
    plain = _OF_CURRENCY.sub("", name)
    return any(sign in plain for sign in CIPHER_SIGNS)


def _is_secret_label(token: Token) -> bool:
    if token.kind != "string":
        return is_secret_name(token.content)
    # `'host=db password=' || 'x'` ends in a label, as `'password', 'x'` is one.
    label = re.search(r"(?:^|[\s;&?](?=[\w.-]++=))([\w.-]++)=?$", token.content[-200:])
    return label is not None and is_secret_name(label[1])
