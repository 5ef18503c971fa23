"""A rule that is a whole query: making sure that it only reads, and only the tables that it may."""

import re
from collections.abc import Mapping
from typing import Any

from sqlglot import exp, parse_one
from sqlglot.errors import ParseError, SqlglotError

from lineagekit.engines.base import Engine
from lineagekit.engines.expr.nodes import AGGREGATES, Expr, RuleError, UnsupportedError
from lineagekit.engines.expr.parser import filtered, parse_statement, to_expr

SUBJECT = "lineagekit_object"
_PROPERTY = "lineagekit_property"

_WRITING = (exp.DML, exp.DDL, exp.Into, exp.NextValueFor)
_ONLY_READS = "the query must be one SELECT that only reads"
_CHANGE = re.compile(r"\s*(?:INSERT|UPDATE|DELETE|MERGE|CREATE|ALTER|DROP|TRUNCATE)\s", re.IGNORECASE)
_DIALECTS = ("tsql", "snowflake", "bigquery", "postgres", "databricks", "oracle", "mysql")
_PROCEDURE_CALL = re.compile(r"\s*(?:CALL|EXEC|EXECUTE)\s", re.IGNORECASE)
_TABLE_FUNCTION_KEYS = ("read_csv", "readcsv", "readparquet")


def parse_query(text: str, column: str | None) -> Any:
    """The tree of one `SELECT`, in which `{object}` is the table and `{property}` is `column`."""
    if "{property}" in text and column is None:
        raise UnsupportedError("the query uses {property}, and the rule has no column")
    for mark, name in (("{object}", SUBJECT), ("{property}", _PROPERTY)):
        text = text.replace("$" + mark, name).replace(mark, name)
    tree = _parse_standard_sql(text)
    if tree.find(*_WRITING) or _CHANGE.match(text):
        raise RuleError(_ONLY_READS)
    if not isinstance(tree, exp.Query) or tree.find(exp.Lock, exp.Command):
        raise UnsupportedError(_ONLY_READS)
    for node in list(tree.walk()):
        _refuse_what_reaches_out(node)
        if isinstance(node, exp.Identifier) and node.name == _PROPERTY:
            node.replace(exp.to_identifier(column, quoted=True))
    return tree


def _parse_standard_sql(text: str) -> Any:
    if _PROCEDURE_CALL.match(text):
        raise UnsupportedError("the query calls a procedure")
    try:
        return parse_statement(text)
    except RuleError as error:
        if "{{" in text or "{%" in text:
            raise UnsupportedError("the query is a template") from None
        if isinstance(error.__context__, ParseError) and any(_is_query(text, each) for each in _DIALECTS):
            raise UnsupportedError("the query is not standard SQL") from None
        # No parser knows all that every database accepts.
        raise UnsupportedError(str(error)) from None


def _refuse_what_reaches_out(node: Any) -> None:
    if isinstance(node, exp.Anonymous) and node.name.upper() != "NOW":
        raise UnsupportedError(f"the query calls {node.name}, which is not a standard function")
    is_table_function = isinstance(node, exp.Table) and not node.name
    if is_table_function or node.key in _TABLE_FUNCTION_KEYS:
        raise UnsupportedError("the query may read tables only, not files or table functions")


def _is_query(text: str, dialect: str) -> bool:
    try:
        return isinstance(parse_one(text, dialect=dialect), exp.Query)
    except (SqlglotError, RecursionError):
        return False


def resolve_tables(
    tree: Any, subject: Engine, alias: str | None, others: Mapping[str, Engine]
) -> dict[str, Engine]:
    """Rename each table in `tree` to a key of the result, so that nothing else can be read."""
    known = {name.lower(): table for name, table in others.items()} | {(alias or SUBJECT).lower(): subject}
    own = {cte.alias.lower() for cte in tree.find_all(exp.CTE)}
    tables: dict[str, Engine] = {}
    for node in list(tree.find_all(exp.Table)):
        written = ".".join(part.name for part in node.parts).lower()
        if written in own and _sees_cte(node, written):
            continue
        table = subject if written == SUBJECT else _table_called(written, known)
        if table is None:
            raise RuleError(
                f"the query reads `{written}`, which was not given. Call the checked table {{object}}"
            )
        name = f"lineagekit_table_{len(tables)}"
        tables[name] = table
        label = node.args.get("alias") or exp.TableAlias(this=node.this.copy())
        node.replace(exp.Table(this=exp.to_identifier(name), alias=label, joins=node.args.get("joins")))
    return tables


def _table_called(written: str, known: Mapping[str, Engine]) -> Engine | None:
    """The table of that name, or else the only one whose name differs by a schema in front."""
    if written in known:
        return known[written]
    alike = [name for name in known if name.endswith(f".{written}") or written.endswith(f".{name}")]
    return known[alike[0]] if len(alike) == 1 else None


def _sees_cte(table: Any, name: str) -> bool:
    """Whether a `WITH` that defines `name` is in scope at `table`."""
    child, node = table, table.parent
    while node is not None:
        if isinstance(node, exp.With):
            visible = node.expressions if node.recursive else node.expressions[: child.index]
        else:
            visible = node.ctes if isinstance(node, exp.Query) and not isinstance(child, exp.With) else []
        if any(cte.alias.lower() == name for cte in visible):
            return True
        child, node = node, node.parent
    return False


def as_aggregate(tree: Any) -> Expr | None:
    """`SELECT <aggregates> FROM one_table [WHERE ...]` as an expression, which every engine answers alike."""
    clauses = {key.rstrip("_") for key, value in tree.args.items() if value}
    if (
        not isinstance(tree, exp.Select)
        or clauses - {"where"} != {"expressions", "from"}
        or len(tree.selects) != 1
    ):
        return None
    source = tree.args.get("from_") or tree.args["from"]
    if not isinstance(source.this, exp.Table) or any(each.table for each in tree.find_all(exp.Column)):
        return None
    try:
        value = to_expr(tree.selects[0].unalias())
        where = tree.args.get("where") and to_expr(tree.args["where"].this)
    except RuleError:
        return None
    if not any(expr.op in AGGREGATES for expr in value.walk()):
        return None
    return filtered(value, where) if where else value
