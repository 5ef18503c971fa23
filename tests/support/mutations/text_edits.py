"""Edits inside a statement: changes of logic, typing slips and tidying."""

import re

from tests.support.mutations.projects import Edit, spliced
from tests.support.mutations.sql_text import KEYWORDS, column_lists, computed_datasets, tokens

_OPERATORS = {"+": "-", "-": "+", "/": "*", ">": "<=", "<": ">=", ">=": "<", "<=": ">", "<>": "=", "=": "<>"}
_AGGREGATES = {"SUM": "MAX", "MAX": "MIN", "MIN": "MAX", "AVG": "SUM"}
_TYPES_WITH_SIZES = ("DECIMAL", "VARCHAR", "NUMERIC")


def _change_token(project, random, is_wanted, change, queries_only=True):
    """Changes one token. `is_wanted` is given the tokens before it, the token, and the next one."""
    places = []
    for path, text in project.sql().items():
        if not queries_only or computed_datasets(text) or re.search("MACRO|FUNCTION", text):
            every = tokens(text)
            places += [
                (path, token)
                for at, token in enumerate(every[:-1])
                if is_wanted([each.word for each in every[max(0, at - 4) : at]], token, every[at + 1].word)
            ]
    if not places:
        return None
    path, token = random.choice(places)
    return Edit(spliced(project, path, token.start, token.end, change(token)))


def change_number(project, random):
    return _change_token(
        project,
        random,
        lambda before, token, _: token.text.isdigit() and not set(before) & set(_TYPES_WITH_SIZES),
        lambda token: str(int(token.text) * 2 + 1),
    )


def change_string(project, random):
    return _change_token(
        project,
        random,
        lambda _, token, after: re.fullmatch(r"'[A-Za-z ]+'", token.text) and after != ":",
        lambda token: f"{token.text[:-1]}s'",
    )


def change_operator(project, random):
    return _change_token(
        project,
        random,
        lambda before, token, _: token.text in _OPERATORS and "SET" not in before,
        lambda token: _OPERATORS[token.text],
    )


def change_filter(project, random):
    changes = {"WHERE": "WHERE NOT", "HAVING": "HAVING NOT", "AND": "AND NOT", "OR": "AND"}
    return _change_token(
        project,
        random,
        lambda before, token, _: token.word in changes and "BETWEEN" not in before,
        lambda token: changes[token.word],
    )


def change_join_kind(project, random):
    kinds = {"LEFT", "RIGHT", "FULL", "INNER", "OUTER", "CROSS"}
    return _change_token(
        project,
        random,
        lambda before, token, _: token.word == "LEFT" or (token.word == "JOIN" and before[-1] not in kinds),
        lambda token: "RIGHT" if token.word == "LEFT" else "LEFT JOIN",
    )


def change_aggregate(project, random):
    return _change_token(
        project,
        random,
        lambda _, token, after: token.word in _AGGREGATES and after == "(",
        lambda token: _AGGREGATES[token.word],
    )


def _slip(project, random, is_wanted, change):
    return _change_token(project, random, is_wanted, change, queries_only=False)


def omit_comma(project, random):
    return _slip(project, random, lambda _, token, __: token.text == ",", lambda _: " ")


def add_comma(project, random):
    return _slip(
        project,
        random,
        lambda _, token, after: token.text == "," or (token.is_name and after in ("FROM", "WHERE", ")")),
        lambda token: f"{token.text},",
    )


def unbalance_brackets(project, random):
    return _slip(
        project,
        random,
        lambda _, token, __: token.text in "()",
        lambda token: random.choice([" ", token.text * 2]),
    )


def _misspell(project, random, is_wanted):
    def misspelt(token):
        at = random.randrange(1, len(token.text))
        head, tail = token.text[: at - 1], token.text[at + 1 :]
        before, letter = token.text[at - 1 : at + 1]
        return head + random.choice([before, letter + before, before + letter * 2]) + tail

    return _slip(project, random, lambda *at: len(at[1].text) > 2 and is_wanted(*at), misspelt)


def misspell_keyword(project, random):
    return _misspell(project, random, lambda _, token, __: token.word in KEYWORDS)


def misspell_column(project, random):
    names = {item.name for columns in column_lists(project) for item in columns.items}
    return _misspell(
        project,
        random,
        lambda before, token, after: (
            token.text in names
            and not _is_table(before)
            and before[-1] != "AS"
            and after not in {"(", ".", "INT", "INTEGER", "BIGINT", "DATE", "DOUBLE", *_TYPES_WITH_SIZES}
        ),
    )


def _is_table(before):
    return before[-1:] == ["."] and before[-3] in ("FROM", "JOIN", "INTO", "UPDATE", "REFERENCES")


def misspell_table(project, random):
    return _misspell(
        project,
        random,
        lambda before, token, after: (
            token.is_name and after != "." and (_is_table(before) or before[-1] in ("FROM", "JOIN"))
        ),
    )


def misspell_function(project, random):
    return _misspell(
        project,
        random,
        lambda before, token, after: (
            token.is_name and after == "(" and (before[-1] != "." or before[-2] == "UTIL")
        ),
    )


def select_ungrouped_column(project, random):
    """Selects a column that the query so far only aggregates."""
    places = [
        (columns.path, item, match[2])
        for columns in column_lists(project)
        for item in columns.items
        if (match := re.search(r"\b(SUM|MAX|MIN|AVG)\(([a-z][\w.]+)", item.text, flags=re.IGNORECASE))
        and match[2].upper() not in KEYWORDS
    ]
    if not places:
        return None
    path, item, column = random.choice(places)
    return Edit(spliced(project, path, item.end, item.end, f", {column} AS detail"))


def reformat(project, random):
    path, text = random.choice(list(project.sql().items()))
    for token in reversed(tokens(text)):
        if token.word in KEYWORDS:
            lead = "\n  " if token.word in ("FROM", "WHERE", "AND", "ON") else ""
            text = text[: token.start] + lead + token.text.swapcase() + text[token.end :]
    return Edit(project.steps | {path: text})


def add_comment(project, random):
    return _slip(
        project,
        random,
        lambda _, token, __: token.word in (",", "SELECT", "WHERE"),
        lambda token: f"{token.text} -- don't drop this; finance reads it\n",
    )


def _rename_local(project, random, pattern):
    places = [
        (path, name)
        for path, text in project.sql().items()
        for name in re.findall(pattern, text, flags=re.IGNORECASE)
        if name.upper() not in KEYWORDS
    ]
    if not places:
        return None
    path, name = random.choice(places)
    text = re.sub(rf"(?<![\w.']){name}\b(?!')", f"{name}_rows", project.steps[path], flags=re.IGNORECASE)
    return Edit(project.steps | {path: text})


def rename_alias(project, random):
    return _rename_local(project, random, r"\b(?:FROM|JOIN) [\w.]+ (?:AS )?(\w+)")


def rename_cte(project, random):
    return _rename_local(project, random, r"(?:WITH|,)\s+(\w+) AS\s+\(")
