"""The programs that run scripts, such as psql, and what each keeps from the database."""

from typing import NamedTuple


class Client(NamedTuple):
    commands: str = ""
    """A regular expression for a line that is the program's own."""
    telltale: str = ""
    """Text without which a script has none of its commands. A script counts as starting with a new line."""
    copies_rows: bool = False
    """It has `\\copy`, and rows of data may follow `COPY ... FROM stdin;`."""
    slash_ends_statement: bool = False
    """A line that holds only `/` runs what is before it."""
    has_delimiter_command: bool = False
    """After `DELIMITER $$`, statements end with `$$`."""
    runs_versioned_comments: bool = False
    """What is in `/*!50001 ... */` is run. mysqldump puts views and triggers there."""


NO_CLIENT = Client()
DUCKDB_SHELL = Client(
    commands=r"\.(?:mode|headers?|timer|echo|print|output|once|bail|open|exit|quit)(?: [^(\n]*)?",
    telltale="\n.",
)
MYSQL_CLIENT = Client(has_delimiter_command=True, runs_versioned_comments=True)
PSQL = Client(commands=r"\\[a-z!?].*", telltale="\\", copies_rows=True)
SNOWSQL = Client(commands=r"!(?:set|define|print|spool)\b.*")
SQLCMD = Client(commands=r":(?:setvar|on error|connect)\b.*")
SQL_PLUS = Client(
    commands=r"(?:prompt|rem|remark|spool|whenever (?:sql|os)error|show errors?|undefine)(?:[ \t].*)?"
    r"|set[ \t]+(?:serveroutput|define|echo|feedback|verify|timing"
    r"|linesize|pagesize|heading|termout)[ \t]+\w.*",
    slash_ends_statement=True,
)
