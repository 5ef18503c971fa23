"""The names of models and tables."""

import re
from collections.abc import Iterable

from lineagekit.model.names import TableName, split_name
from lineagekit.project.formats.sqlmesh.tokens import Tokens

_DOTTED = re.compile(r"(?<![\w.])\w++(?:\.\w++)++")


def table_name(tokens: Tokens) -> TableName:
    """It may be written as SQL, as a string, or in one pair of BigQuery's quotes."""
    is_whole = len(tokens) == 1
    parts = (token.content if is_whole or token.text[0] == "`" else token.text for token in tokens)
    return split_name("".join(parts))


def shortened(name: TableName, default_catalog: str | None) -> TableName:
    """`db.shop.orders` is `shop.orders` where the connection's database is `db`."""
    is_in_default = len(name) == 3 and name[0].text.lower() == (default_catalog or "").lower()
    return name[1:] if is_in_default else name


def dotted_names(texts: Iterable[str]) -> set[str]:
    """Whatever in `texts` may name a table, in lower case."""
    return {name for text in texts for name in _DOTTED.findall(re.sub('["`]', "", text.lower()))}
