"""The commands and the substitution variables of SQL*Plus and SQLcl."""

import re

from lineagekit.sql.dialects import Dialect
from lineagekit.sql.parse.clients.definitions import Definitions, unquoted
from lineagekit.sql.parse.clients.scanner import Scanner


def _abbreviations(commands: str) -> frozenset[str]:
    """All spellings of commands whose required letters are in upper case, as `COLumn`."""
    spellings = set()
    for command in commands.split():
        shortest = sum(not letter.islower() for letter in command)
        spellings |= {command[:length].upper() for length in range(shortest, len(command) + 1)}
    return frozenset(spellings)


_COMMANDS = _abbreviations(
    "@ @@ ! ACCept ARCHIVE ATTRibute BREak BTItle CD CLear COLumn COMPute CONNect COPY DEFine DESCribe "
    "DISConnect EXECute EXIT HELP HISTory HOst LOAD UNLOAD PASSWord PAUse PRInt PROmpt "
    "QUIT RECOVER REMark REPFooter "
    "REPHeader SAVe SET SHOw SHUTDOWN SPOol STArt STARTUP STORE TIMIng TTItle UNDEFine VARiable WHENEVER"
)
_KEPT = _abbreviations("COPY EXECute LOAD UNLOAD")
"""These move data or run code, and need no semicolon."""
_REPORTED = {"COPY": "COPY BETWEEN DATABASES", "LOAD": "IMPORT", "UNLOAD": "EXPORT"}
"""What stands for these, whose arguments are no SQL and may hold passwords."""
_DEFINE, _FORGETTING = _abbreviations("DEFine"), _abbreviations("ACCept UNDEFine")

_VARIABLE = r"&&?(?P<name>\w++)\.?"
_MARKS = (
    r"^[ \t]*+(?:(?P<slash>[/.])[ \t]*$|(?P<word>@@?|!|[a-z]++(?![\w$#.(])))"
    rf"|{_VARIABLE}|(?P<hyphen>(?<!-)-)(?=[ \t]*\n\s*+[,)])"
)
_DIRECTIVE = r"(?<![\w$])\$(?:(?:els)?if\b(?s:.{0,500}?)\$then|error\b(?s:.{0,500}?)\$end|else|end)\b"
"""Conditional compilation. Without it, the code of every branch is read."""
_CONTINUED_LINES = re.compile(r"(?:.*(?<!-)-[ \t]*\n)*+.*")
_SQL = re.compile(r"\s*set\s+(?:transaction|role|constraints?)\b|\s*execute\s+immediate\b", re.IGNORECASE)
_CODE = re.compile(
    r"(?!\s*(?:pro|rem)\w*\s+\w)[^\n]*:=|\s*exit\b|\s*\w+\s+\w+(?:\(.*\)|%\w+);", re.IGNORECASE
)
_BLOCK = re.compile(
    r"(?:declare|begin|<<|create\s+(?:or\s+replace\s+)?(?:\w*editionable\s+)?"
    r"(?:procedure|function|package|trigger|type\s+body))",
    re.IGNORECASE,
)
_END_OF_BLOCK = re.compile(r"end(?:\s+(?!if\b|loop\b|case\b)\S+)?", re.IGNORECASE)
_DEFINITION = re.compile(r"\s*+(?P<name>\w+)\s*+=(?P<value>.*?);?\s*", re.DOTALL)
_NEW_VALUE = re.compile(r"\b(?:new|old)_v\w*\s+(\w+)", re.IGNORECASE)


def as_sql_plus_sends(text: str, dialect: Dialect) -> str:
    return _SqlPlus(text, dialect).run()


class _SqlPlus:
    def __init__(self, text: str, dialect: Dialect) -> None:
        self._scanner = Scanner(text, dialect)
        self._definitions = Definitions()
        self._queried: set[str] = set()
        """The variables that a query may set at any time."""
        self._in_block = False

    def run(self) -> str:
        scanner = self._scanner
        for found in scanner.marks(f"{_MARKS}|(?P<directive>{_DIRECTIVE})"):
            if found["slash"]:
                scanner.end_statement(found.end())
                self._in_block = False
            elif found["name"]:
                scanner.replace(found.end(), self._definitions.get(found["name"].lower(), found[0]))
            elif found["hyphen"] or found["directive"]:
                scanner.replace(found.end(), " ")
            elif self._is_command(found):
                self._command(found)
            else:
                if scanner.is_between_statements and _BLOCK.match(scanner.text, found.start("word")):
                    self._in_block = True
                scanner.keep(found.end())
        return scanner.result()

    def _is_command(self, found: re.Match[str]) -> bool:
        scanner = self._scanner
        if found["word"].upper() not in _COMMANDS or not scanner.is_between_statements:
            return False
        if _SQL.match(scanner.text, found.start()):
            return False
        if not self._in_block:
            return True
        # Other tools need no slash after a block.
        may_have_ended = _END_OF_BLOCK.fullmatch(scanner.last_statement)
        return bool(may_have_ended) and not _CODE.match(scanner.text, found.start())

    def _command(self, found: re.Match[str]) -> None:
        scanner, word = self._scanner, found["word"].upper()
        lines = _CONTINUED_LINES.match(scanner.text, found.end())
        is_remark = word.startswith("REM")
        end = lines.end() if lines and not is_remark else scanner.end_of_line(found.end())
        rest = re.sub(r"-[ \t]*\n", " ", scanner.text[found.end() : end])
        if word in _KEPT:
            self._keep(word, rest.partition(" --")[0], end)
            return
        if not is_remark:
            self._note(word, rest)
        scanner.replace(end)

    def _keep(self, word: str, rest: str, end: int) -> None:
        rest = self._substituted(rest)
        if word in _REPORTED:
            self._scanner.replace(end, _REPORTED[word])
        elif rest.count("(") > rest.count(")"):
            self._scanner.replace(end, f"EXEC{rest}")
            return
        else:
            self._scanner.replace(end, rest if ":=" in rest else f"EXEC{rest}")
        self._scanner.end_statement(end)

    def _note(self, word: str, rest: str) -> None:
        if word in _DEFINE and (definition := _DEFINITION.fullmatch(rest)):
            name = definition["name"].lower()
            if name not in self._queried:
                value = unquoted(definition["value"])
                self._definitions.define(name, self._substituted(value))
            return
        queried = [name.lower() for name in _NEW_VALUE.findall(rest)]
        self._queried.update(queried)
        for name in rest.lower().split() if word in _FORGETTING else queried:
            self._definitions.forget(name)

    def _substituted(self, text: str) -> str:
        return re.sub(_VARIABLE, lambda found: self._definitions.get(found["name"].lower(), found[0]), text)
