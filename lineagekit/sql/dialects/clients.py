"""The programs that run scripts, such as psql. `sql/parse/clients` knows what each keeps to itself."""

from typing import NamedTuple


class Client(NamedTuple):
    name: str = ""
    variable: str = ""
    """A regular expression for a variable that the program replaces by its text, which may be any SQL."""


NO_CLIENT = Client()
BTEQ = Client("BTEQ")
DOT_SHELL = Client("dot shell")
"""The shells of DuckDB and SQLite."""
MYSQL_CLIENT = Client("mysql")
NOTEBOOK = Client("notebook")
PSQL = Client("psql", r':(?<!::)(?:"\w+"|(?<=_:)[^\W\d]\w*+|[^\W\d]\w*+(?=\.))')
"""`:day` alone is taken for a parameter, as other programs mean it."""
SNOWSQL = Client("SnowSQL", r"&\{\w+\}|&\w+|<% *[\w.]+ *%>")
SQLCMD = Client("sqlcmd", r"\$\([\w-]+\)")
SQL_PLUS = Client("SQL*Plus", r"&&?\w+\.?")
