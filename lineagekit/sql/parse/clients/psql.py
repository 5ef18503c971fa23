"""psql's backslash commands, its variables, and the rows that follow a COPY."""

import re

from lineagekit.sql.dialects import Dialect
from lineagekit.sql.parse.clients.definitions import Definitions, unquoted
from lineagekit.sql.parse.clients.scanner import BY_LINE, Scanner

_VARIABLE = r"(?<![:'\"]):(?P<quote>['\"]?)(?P<name>[^\W\d]\w*+)(?P=quote)"
_MARKS = rf"\\(?P<command>[a-z]\w*+|[!?;])|{_VARIABLE}"
_ARGUMENTS = re.compile(r"""(?:'(?:[^'\\\n]|\\.)*+'|"[^"\n]*+"|`[^`\n]*+`|[^\\\n])*+(?:\\\\)?""")
_ARGUMENT = re.compile(rf"""'(?:[^'\\]|\\.|'')*+'|{_VARIABLE}|[^\s':]+|:""")
_COPIED_ROWS = re.compile(
    r"^(?P<copy>[ \t]*(?:copy\b[^;]{0,5000}?\bfrom\s+stdin\b[^;]{0,500};|\\copy\b.*\bfrom\s+stdin\b).*)"
    r"(?P<rows>(?:\n(?!\\\.$|\\?copy\b.*\bstdin\b).*+)*+\n\\\.$)",
    BY_LINE,
)
_SENDING = ("g", "gx", "gset", "gexec", "gdesc", "crosstabview", "watch", ";")
_TAKING_THE_LINE = ("!", "copy")
_LAST_WORD_OF_ITEM = re.compile(r'(\w+)"?\s*+(?:,|\bfrom\b|\Z)', re.IGNORECASE)


def as_psql_sends(text: str, dialect: Dialect) -> str:
    if "\\" not in text and ":'" not in text:
        return text
    if "\n\\." in text:
        text = _COPIED_ROWS.sub(lambda found: found["copy"] + "\n" * found["rows"].count("\n"), text)
    return _Psql(text, dialect).run()


class _Psql:
    def __init__(self, text: str, dialect: Dialect) -> None:
        self._scanner = Scanner(text, dialect)
        self._definitions = Definitions()
        self._queried: set[str] = set()
        """The variables that hold a query's result, and so stand for that query."""
        self._open_ifs = 0

    def run(self) -> str:
        for found in self._scanner.marks(_MARKS):
            if found["command"]:
                self._command(found["command"], found.end())
            else:
                self._scanner.replace(found.end(), self._value(found))
        return self._scanner.result()

    def _value(self, variable: re.Match[str]) -> str:
        name, quote = variable["name"], variable["quote"]
        if name not in self._definitions:
            return f"':{name}'" if quote == "'" else variable[0]
        value = self._definitions.get(name, "")
        if not quote or name in self._queried:
            return value
        return quote + value.replace(quote, quote * 2) + quote

    def _command(self, command: str, start: int) -> None:
        scanner = self._scanner
        arguments = _ARGUMENTS.match(scanner.text, start)
        end = arguments.end() if arguments and command != ";" else start
        if command in _TAKING_THE_LINE:
            end = scanner.end_of_line(start)
        rest = scanner.text[start:end].removesuffix("\\\\").strip()
        if command.lower() == "copy":
            self._copy(rest, start, end)
        elif command in _SENDING:
            self._send(command, rest, end)
        else:
            self._note(command, rest)
            scanner.replace(end)

    def _copy(self, rest: str, start: int, end: int) -> None:
        self._scanner.replace(start, "copy")
        # Some people spread it over lines, and end it with a semicolon.
        if rest.count("(") <= rest.count(")"):
            self._scanner.replace(end, " " + rest.partition(" --")[0])
            self._scanner.end_statement(end)

    def _send(self, command: str, rest: str, end: int) -> None:
        scanner = self._scanner
        scanner.end_statement(end)
        if command == "gexec":
            scanner.replace(end, "EXECUTE IMMEDIATE gexec")
            scanner.end_statement(end)
        elif command == "gset":
            query = scanner.last_statement
            for column in _LAST_WORD_OF_ITEM.findall(query):
                name = rest + column.lower()
                self._definitions.define(name, f"(SELECT {column} FROM ({query}) AS gset)")
                self._queried.add(name)

    def _note(self, command: str, rest: str) -> None:
        name, _, value = rest.replace("\t", " ").partition(" ")
        if command in ("if", "endif"):
            self._open_ifs += 1 if command == "if" else -1
        elif command == "set" and self._open_ifs <= 0 and "`" not in value:
            self._definitions.define(name, "".join(map(self._argument, _ARGUMENT.finditer(value))))
            self._queried.discard(name)
        elif command in ("set", "unset", "getenv"):
            self._definitions.forget(name)
        elif command == "prompt":
            self._definitions.forget(rest.rpartition(" ")[2])

    def _argument(self, found: re.Match[str]) -> str:
        return self._value(found) if found["name"] else unquoted(found[0]).replace("\\'", "'")
