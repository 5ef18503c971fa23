"""Just enough reading of SQL to find a place to edit. It shares nothing with the reader that is judged."""

import re
from functools import lru_cache
from typing import NamedTuple

_TOKEN = re.compile(r"""--[^\n]*|'(?:[^']|'')*'|"[^"]*"|\d+\.\d+|\w+|\$\$|<>|<=|>=|!=|\|\||::|:=|\S""")
_CONSTRAINTS = {"CHECK", "PRIMARY", "FOREIGN", "UNIQUE", "CONSTRAINT"}
_AFTER_A_LIST = {"FROM", "UNION", ";", "$$"}
KEYWORDS = frozenset(
    re.findall(
        r"\w+",
        """ALL AND AS ASC BETWEEN BY CASE CHECK CREATE CROSS DELETE DESC DISTINCT ELSE END EXCEPT EXCLUDE
        EXISTS FILTER FIRST FOREIGN FROM FULL FUNCTION GROUP HAVING IN INDEX INNER INSERT INTERSECT INTO IS
        JOIN KEY LANGUAGE LAST LATERAL LEFT LIKE LIMIT MACRO NATURAL NOT NULL NULLS ON OR ORDER OUTER OVER
        PARTITION PRIMARY REFERENCES REPLACE RETURNS RIGHT SELECT SET TABLE THEN UNION UPDATE USING VALUES
        VIEW WHEN WHERE WITH INT INTEGER BIGINT SMALLINT DECIMAL NUMERIC DOUBLE VARCHAR TEXT DATE""",
    )
)


class Token(NamedTuple):
    text: str
    start: int
    end: int
    # A bracket has the depth of what is outside it.
    depth: int

    @property
    def word(self):
        return self.text.upper()

    @property
    def is_name(self):
        return self.text.isidentifier() and self.word not in KEYWORDS


class Item(NamedTuple):
    """`a + 1 AS b` in a select list, or `b INT` in a table. `name` is None for `*` or a bare expression."""

    name: str | None
    text: str
    start: int
    end: int


class Columns(NamedTuple):
    """The column list of a table, or a select list."""

    path: str
    dataset: str
    items: list[Item]
    declared: bool
    nested: bool


@lru_cache(maxsize=512)
def tokens(text):
    found, depth = [], 0
    for match in _TOKEN.finditer(text):
        depth -= match[0] in ")]}"
        if not match[0].startswith("--"):
            found.append(Token(match[0], match.start(), match.end(), depth))
        depth += match[0] in "([{"
    return found


def listed(text, first):
    """The tokens of each comma-separated part of the list that starts at token number `first`."""
    rest = tokens(text)[first:]
    parts = [[]]
    for token in rest:
        level = token.depth - rest[0].depth
        if level < 0 or (level == 0 and token.word in _AFTER_A_LIST):
            break
        if level == 0 and token.text == ",":
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def named_after(text, *keywords):
    """Each `schema.name` that follows one of the keywords, with the number of the token after it."""
    every = tokens(text)
    return [
        ("".join(token.text for token in every[at + 1 : at + 4]).lower(), at + 4)
        for at in range(len(every) - 4)
        if every[at].word in keywords and every[at + 2].text == "."
    ]


def declared_tables(text):
    every = tokens(text)
    return [
        (name, at)
        for name, at in named_after(text, "TABLE")
        if every[at].text == "(" and every[at + 2].text not in ",)"
    ]


def computed_datasets(text):
    """The datasets whose values a file decides, be it SQL or Python."""
    if steps := re.findall(r'dataset\(\s*"([\w.]+)"', text):
        return steps
    if text.upper().startswith("ALTER"):
        return []
    declared = declared_tables(text)
    written = named_after(text, "TABLE", "VIEW", "INTO", "UPDATE")
    return [name for name, at in written if (name, at) not in declared]


def column_lists(project):
    for path, text in project.sql().items():
        for name, at in declared_tables(text):
            parts = [part for part in listed(text, at + 1) if part[0].word not in _CONSTRAINTS]
            yield Columns(path, name, [_item(text, part, part[0].text) for part in parts], True, False)
        for name in computed_datasets(text)[:1]:
            every = tokens(text)
            for at, token in enumerate(every):
                if token.word == "SELECT":
                    parts = listed(text, at + 1 + (every[at + 1].word == "DISTINCT"))
                    items = [_item(text, part, _output_name(part)) for part in parts]
                    yield Columns(path, name, items, False, token.depth > 0)


def _item(text, part, name):
    return Item(name, text[part[0].start : part[-1].end], part[0].start, part[-1].end)


def _output_name(part):
    is_operand = len(part) > 1 and part[-2].text in ("+", "-", "*", "/", "||")
    return part[-1].text if part[-1].is_name and not is_operand else None


def mentions(text, name):
    return re.search(rf"\b{re.escape(name)}\b", text) is not None


def with_name(text, old, new):
    """`text` after a search and replace of whole words, which leaves calls and schemas alone."""
    return re.sub(rf"\b{re.escape(old)}\b(?![(.])", new, text)
