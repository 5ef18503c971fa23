"""How far the SQL that dbt compiled can be trusted. It is the truth about one warehouse at one moment."""

import re
from collections.abc import Iterable

from lineagekit.model.secrets.sql_tokens import Quoting, tokens_of
from lineagekit.project.formats.dbt.manifest import Node
from lineagekit.project.formats.dbt.project import DbtProject
from lineagekit.project.formats.dbt.render.notes import UNKNOWN_TYPE
from lineagekit.types.sql import parse_sql_type

_ASKS_THE_WAREHOUSE = re.compile(
    r"\b(get_columns_in_relation|get_relation|load_relation|load_cached_relation|run_query|load_result|"
    r"get_columns_in_query|dbt_utils\.(star|union_relations|unpivot|get_\w+))\s*\("
)
_DIFFERS_BY_RUN = re.compile(r"\b(env_var|invocation_id|run_started_at|now|utcnow|today)\b")
_PLACEHOLDER = re.compile(r"(?:select|,)\s*(?:\*\s*/\*|/\*(?:(?!\*/).)*+\*/\s*\*)", re.IGNORECASE | re.DOTALL)
"""For a table that is not there yet, dbt_utils writes a star beside a comment."""
_MOVING_END = re.compile(r"current_|now|today|getdate|sysdate|select|lineagekit_value", re.IGNORECASE)
_BRANCHES = re.compile(r"\{%-?\s*if\b.*\{%-?\s*endif", re.DOTALL)
_PARTS_OF_TYPES = frozenset({"character", "varying", "precision", "with", "without", "zone", UNKNOWN_TYPE})


def words_of(sql: str, quoting: Quoting) -> list[str]:
    """The same for two texts that differ only in spaces, comments and stars."""
    return [token.text for token in tokens_of(sql, quoting) if token.kind != "comment" and token.text != "*"]


def names_the_same_columns(first: Iterable[str], second: Iterable[str], dialect: str | None) -> bool:
    """Whether two lists of words differ at most in how types are spelt, and in letter case and order."""
    ours, theirs = ({word.strip('"`').lower() for word in words} for words in (first, second))
    return all(_is_part_of_a_type(word, dialect) for word in ours ^ theirs)


def _is_part_of_a_type(word: str, dialect: str | None) -> bool:
    if word in _PARTS_OF_TYPES or not word.isidentifier():
        return not word.startswith("'")
    type_ = parse_sql_type(word, dialect)
    return type_ is not None and type_.family != "other"


def may_ask_the_warehouse(node: Node, dbt: DbtProject) -> bool:
    return dbt.mentions(node, _ASKS_THE_WAREHOUSE)


def may_differ_by_run(node: Node, dbt: DbtProject) -> bool:
    return dbt.mentions(node, _DIFFERS_BY_RUN)


def has_placeholder(compiled: str) -> bool:
    return bool(_PLACEHOLDER.search(compiled))


def has_moving_end(spines: Iterable[str]) -> bool:
    return any(map(_MOVING_END.search, spines))


def branches_of(code: str) -> str:
    """The part of a template of which one compilation does not show all."""
    found = _BRANCHES.search(code)
    return " ".join(found[0].split()) if found else ""


def without_run_values(node: Node, dbt: DbtProject, quoting: Quoting) -> str:
    """Its compiled SQL. If it may hold a run value, every string that is not in its code is taken for one."""
    compiled = node.compiled_code or ""
    if not may_differ_by_run(node, dbt):
        return compiled
    pieces, position = [], 0
    for token in tokens_of(compiled, quoting):
        is_text = token.kind in ("string", "comment")
        if is_text and not dbt.mentions(node, re.compile(re.escape(token.content))):
            shown = "'<run value>'" if token.kind == "string" else ""
            pieces += [compiled[position : token.start], shown, "\n" * token.text.count("\n")]
            position = token.end
    return "".join(pieces) + compiled[position:]
