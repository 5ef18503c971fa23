"""The places in SQL where a secret can stand, other than in a cipher's call. Most are runs of tokens."""

import re
from collections.abc import Collection, Iterator

from lineagekit.model.secrets.sql_structure import LONGEST_VALUE, Code
from lineagekit.model.secrets.sql_tokens import Token
from lineagekit.model.secrets.text import is_secret_name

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
_BEFORE_A_CONSTANT = (*_STARTS_AN_ITEM, ":", "then", "else", "with")


def may_call_a_connector(lower_text: str) -> bool:
    names = (
        lower_text[max(call.start() - 40, 0) : call.start()]
        for call in _CALL_WITH_A_STRING.finditer(lower_text)
    )
    return any(_CONNECTOR.search(name.rstrip().rpartition(" ")[2]) for name in names)


def connector_arguments(code: Code) -> Iterator[range]:
    """All but the first, which is the address."""
    for opening, name in code.calls():
        if _CONNECTOR.fullmatch(name):
            arguments = code.items(opening + 1)
            yield range(arguments[0].stop, code.after(opening))


def named_values(code: Code, keys: Collection[str]) -> Iterator[range]:
    """`password = 'x'`, `'secret': 'x'` and `'x' AS api_key`. `keys` are names that reach a cipher."""
    for index, token in enumerate(code.tokens):
        if token.kind in ("number", "mark"):
            continue
        is_key = token.kind != "string" and token.content.lower() in keys
        is_label = _is_secret_label(token)
        if not (is_key or is_label):
            continue
        if code.symbol(index - 1) == "as":
            yield _constant_before(code, index - 1)
        elif is_label and code.symbol(code.start_of_name(index + 1) - 1) == "case":
            yield from _cases_after(code, index)
        elif is_label or _is_assigned(code, index):
            yield _value_after(code, index)


def beside_secret_names(code: Code) -> Iterator[range]:
    """The whole comparison or item of such a name: `'x' = lower(password)`, `CASE ... END AS token`."""
    for index, token in enumerate(code.tokens):
        if token.kind in ("word", "quoted") and is_secret_name(token.content):
            anchor = index
            while code.is_in_a_call(anchor) and index - anchor < LONGEST_VALUE:
                anchor = code.enclosing[anchor]
            if code.symbol(index + 1) in ("=>", ":", ":=") or _is_defined_there(code, index):
                continue
            yield range(code.start_of_clause(anchor), code.end_of_clause(anchor))


def constants(code: Code) -> Iterator[range]:
    """Each literal that may become the value of a column or a variable, as against one that is tested."""
    for index, token in enumerate(code.tokens):
        is_listed = code.symbol(code.enclosing[index] - 1) == "in"
        if token.kind == "string" and code.symbol(index - 1) in _BEFORE_A_CONSTANT and not is_listed:
            yield range(index, index + 1)


def inserted_values(code: Code) -> Iterator[range]:
    """What `INSERT INTO users (name, password)` puts into such a column."""
    for opening, closing in code.closers.items():
        if code.symbol(closing + 1) not in ("values", "select"):
            continue
        if positions := _secret_positions(code, opening):
            for row in code.rows(closing + 1):
                yield from (row[position] for position in positions if position < len(row))


def _secret_positions(code: Code, opening: int) -> list[int]:
    """Of the secret names in a list of columns."""
    names = [code.tokens[item.start].content if item else "" for item in code.items(opening + 1)]
    return [position for position, name in enumerate(names) if is_secret_name(name)]


def passwords(code: Code) -> Iterator[int]:
    """The token after `IDENTIFIED BY`, which Oracle takes without quotes."""
    for index, symbol in enumerate(code.symbols):
        if symbol == "identified":
            by = index + 3 if code.symbol(index + 1) == "with" else index + 1
            password = by + 2 if code.symbol(by + 1) in ("password", "values") else by + 1
            if code.symbol(by) in ("by", "as") and password < len(code.tokens):
                yield password


def _is_defined_there(code: Code, name: int) -> bool:
    """Whether it stands in a table's list of columns, or is an option with its own value."""
    opening = code.enclosing[name]
    is_a_column = opening > 0 and code.symbol(code.start_of_name(opening) - 1) in _BEFORE_A_TABLE
    return is_a_column or any(code.tokens[index].is_literal for index in _value_after(code, name))


def _is_assigned(code: Code, name: int) -> bool:
    """Whether it is a variable that gets a value here, and not a column that is compared."""
    if code.symbol(name - 1) in ("@", "declare", "set", "let", "variable"):
        return True
    return code.symbol(_after_type(code, name)) in (":=", "default")


def _after_type(code: Code, name: int) -> int:
    """Passes over the type in `@key VARCHAR(20) = 'x'` and in `key::TEXT = 'x'`."""
    if code.symbol(name + 1) == "::":
        return code.after_operand(name + 2)
    index = name + 2 if code.symbol(name + 1) == "constant" else name + 1
    if index >= len(code.tokens) or code.tokens[index].kind != "word":
        return name + 1
    index = code.after(index + 1) if code.symbol(index + 1) == "(" else index + 1
    is_declared = code.symbol(name - 1) in ("@", "declare") and code.symbol(index) == "="
    return index if is_declared or code.symbol(index) in (":=", "default") else name + 1


def _value_after(code: Code, name: int) -> range:
    start = _after_type(code, name)
    is_in_a_list = code.symbol(code.enclosing[name] - 1) == "in"
    follows_text = code.tokens[name].kind == "string" and not is_in_a_list
    continues_text = follows_text and code.symbol(start) in (",", *_JOINS_TEXT)
    if code.symbol(start) == "is" and "distinct" in (code.symbol(start + 1), code.symbol(start + 2)):
        start += 4 if code.symbol(start + 1) == "not" else 3
    elif code.symbol(start) in _GIVES_A_VALUE or continues_text:
        start += 1
    elif code.symbol(start) not in ("(", "") or code.symbol(name - 1) in _BEFORE_A_TABLE:
        return range(0)
    end = code.after_operand(start)
    while code.symbol(end) in _JOINS_TEXT and end - start < LONGEST_VALUE:
        end = code.after_operand(end + 1)
    is_query = code.symbol(start + 1) in ("select", "with")
    return range(0) if is_query else range(start, min(end, len(code.tokens)))


def _cases_after(code: Code, name: int) -> Iterator[range]:
    """What `CASE password WHEN 'x' THEN` compares it with."""
    for index in range(name, min(name + LONGEST_VALUE, len(code.tokens) - 1)):
        if code.symbol(index) == "end":
            return
        if code.symbol(index) == "when":
            yield range(index + 1, index + 2)


def _constant_before(code: Code, end: int) -> range:
    """The select item that ends there, unless it reads a column."""
    depth = code.enclosing[end]
    start = end
    while start > max(end - LONGEST_VALUE, 0):
        token = code.tokens[start - 1]
        is_outermost = code.enclosing[start - 1] == depth
        starts_the_item = is_outermost and token.symbol != "(" and token.symbol in _STARTS_AN_ITEM
        if start - 1 == depth or starts_the_item:
            break
        is_type = code.symbol(start - 2) in ("::", "as")
        is_function = code.symbol(start) == "("
        if token.kind in ("word", "quoted") and not (is_type or is_function or token.symbol == "as"):
            return range(0)
        start -= 1
    return range(start, end)


def _is_secret_label(token: Token) -> bool:
    if token.kind != "string":
        return is_secret_name(token.content)
    # `'host=db password=' || 'x'` ends in a label, as `'password', 'x'` is one.
    label = re.search(r"(?:^|[\s;&?](?=[\w.-]++=))([\w.-]++)=?$", token.content[-200:])
    return label is not None and is_secret_name(label[1])
