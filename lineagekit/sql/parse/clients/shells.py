"""The commands of sqlcmd, SnowSQL and BTEQ, and of the shells of MySQL, DuckDB and SQLite."""

import re

from lineagekit.sql.dialects import Dialect
from lineagekit.sql.parse.clients.definitions import Definitions, unquoted
from lineagekit.sql.parse.clients.scanner import BY_LINE, Scanner

_SQLCMD = re.compile(
    r"^[ \t]*+(?::setvar[ \t]+(?P<defined>[\w-]+)(?P<value>.*)|:?!!.*"
    r"|:(?:r|on error|connect|out|error|perftrace|reset|list|listvar|serverlist|xml|exit|quit|help|ed)\b.*)"
    r"|\$\((?P<name>[\w-]+)\)",
    BY_LINE,
)
_SNOWSQL = re.compile(
    r"^[ \t]*+!(?:define[ \t]+(?P<defined>\w+)[ \t]*=(?P<value>.*?);?[ \t]*$|[a-z]+\b.*)"
    r"|(?<!&)&(?P<brace>\{)?(?P<name>\w+)(?(brace)\})",
    BY_LINE,
)
_FILE_TRANSFER = re.compile(
    r"^[ \t]*+(?:put|get\s+@\S+)\s+file://[^;\n]*+(?:\s*\n[ \t]*(?:@|\w+ *=)[^;\n]*+)*+", BY_LINE
)
"""Its path is in no quotes, so `//` and `/*` would start comments."""
_DOT_COMMAND = r"^[ \t]*+\.(?P<command>[a-z]+)\b(?P<rest>.*)"
_IMPORT = re.compile(r"""(?P<path>'[^']*'|"[^"]*"|\S+)\s+(?P<table>[\w."]+)(?:\s+--\w+(?: \d+)?)*\s*$""")
_MOVING_DATA = ("backup", "clone", "export", "import", "restore", "save")

_DELIMITER = re.compile(r"^[ \t]*DELIMITER[ \t]+(\S+)[ \t]*$", BY_LINE)
_VERSIONED = re.compile(r"/\*!\d{5,6}((?:[^*/]|\*(?!/)|/(?!\*!))*+)\*/")
_MYSQL_COMMAND = (
    r"(?P<send>\\g)|^[ \t]*+(?:(?P<use>use[ \t]+[\w`$]+)[ \t]*$"
    r"|(?:\\[.!a-fh-z]|(?:source|tee|notee|pager|nopager|warnings|nowarning|charset|system)\b)(?!.*=).*)"
)
_MYSQL_TELLTALE = re.compile(_MYSQL_COMMAND, BY_LINE)


def as_sqlcmd_sends(text: str, dialect: Dialect) -> str:
    return _with_definitions_applied(text, _SQLCMD) if ":" in text or "!!" in text else text


def as_snowsql_sends(text: str, dialect: Dialect) -> str:
    if "file://" in text:
        text = _FILE_TRANSFER.sub(lambda found: "PUT" + "\n" * found[0].count("\n") + ";", text)
    return _with_definitions_applied(text, _SNOWSQL) if "!" in text else text


def _with_definitions_applied(text: str, pattern: re.Pattern[str]) -> str:
    definitions = Definitions()

    def replacement(found: re.Match[str]) -> str:
        if found["name"]:
            return definitions.get(found["name"].lower(), found[0])
        if found["defined"]:
            definitions.define(found["defined"].lower(), unquoted(found["value"].partition(" --")[0]))
        # The line may be the last of a comment.
        return "*/" if found[0].rstrip().endswith("*/") and "/*" not in found[0] else ""

    return pattern.sub(replacement, text)


def as_dot_shell_sends(text: str, dialect: Dialect) -> str:
    if not re.search(_DOT_COMMAND, text, BY_LINE):
        return text
    scanner = Scanner(text, dialect)
    for found in scanner.marks(_DOT_COMMAND):
        if not scanner.is_between_statements:
            continue
        command = found["command"].lower()
        if command == "import" and (loaded := _IMPORT.search(found["rest"])):
            path = unquoted(loaded["path"]).replace("'", "''")
            scanner.replace(found.end(), f"COPY {loaded['table']} FROM '{path}'")
        else:
            scanner.replace(found.end(), command if command in _MOVING_DATA else "")
        scanner.end_statement(found.end())
    return scanner.result()


def as_bteq_sends(text: str, dialect: Dialect) -> str:
    scanner = Scanner(text, dialect)
    for found in scanner.marks(_DOT_COMMAND):
        if scanner.is_between_statements:
            moves_data = found["command"].lower() in _MOVING_DATA and "reset" not in found["rest"].lower()
            scanner.replace(found.end(), found["command"] if moves_data else "")
            scanner.end_statement(found.end())
    return scanner.result()


def as_mysql_sends(text: str, dialect: Dialect) -> str:
    # mysqldump puts views and triggers in `/*!50001 ... */`, which is run.
    text = _with_semicolons(_VERSIONED.sub(r" \1 ", text))
    if not _MYSQL_TELLTALE.search(text):
        return text
    scanner = Scanner(text, dialect)
    for found in scanner.marks(_MYSQL_COMMAND):
        if found["send"]:
            scanner.end_statement(found.end())
        elif scanner.is_between_statements:
            scanner.replace(found.end(), found["use"] or "")
            scanner.end_statement(found.end())
    return scanner.result()


def _with_semicolons(text: str) -> str:
    """After `DELIMITER $$`, statements end with `$$`."""
    first, *rest = _DELIMITER.split(text)
    pieces = [first]
    for delimiter, piece in zip(rest[::2], rest[1::2], strict=True):
        ending = re.compile(rf"{re.escape(delimiter)}(?=[ \t]*(?:$|--))", re.MULTILINE)
        pieces.append(ending.sub(";", piece))
    return "".join(pieces)
