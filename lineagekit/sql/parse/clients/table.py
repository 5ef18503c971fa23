"""Which function stands in for which program."""

from collections.abc import Callable

from lineagekit.sql.dialects import Dialect, clients
from lineagekit.sql.parse.clients import notebooks, psql, shells, sql_plus

_STAND_INS: dict[clients.Client, Callable[[str, Dialect], str]] = {
    clients.BTEQ: shells.as_bteq_sends,
    clients.DOT_SHELL: shells.as_dot_shell_sends,
    clients.MYSQL_CLIENT: shells.as_mysql_sends,
    clients.NOTEBOOK: notebooks.as_notebook_sends,
    clients.PSQL: psql.as_psql_sends,
    clients.SNOWSQL: shells.as_snowsql_sends,
    clients.SQLCMD: shells.as_sqlcmd_sends,
    clients.SQL_PLUS: sql_plus.as_sql_plus_sends,
}


def without_client_commands(text: str, dialect: Dialect) -> str:
    """`text` as the database would get it.

    A command that moves data, and has no equal in SQL, stays as a statement, so that it is reported.
    """
    stand_in = _STAND_INS.get(dialect.client)
    return stand_in(text, dialect) if stand_in else text
