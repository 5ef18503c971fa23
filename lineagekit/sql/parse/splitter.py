"""A script's statements, and the procedures, branches and loops around them.

Only the structure is found here, from sqlglot's tokens. Each statement is left for sqlglot to parse.
"""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator
from operator import attrgetter
from typing import NamedTuple

from sqlglot import TokenType

from lineagekit.model.wording import words
from lineagekit.sql.dialects import Dialect
from lineagekit.sql.parse.routines import Heading, heading_of
from lineagekit.sql.parse.tokenizer import MAX_NESTING, Unclosed, tokenized
from lineagekit.sql.parse.tokens import TokenSpan

_STARTS = words(
    "SELECT INSERT UPDATE DELETE MERGE WITH DECLARE SET IF ELSE WHILE BEGIN "
    "END CREATE ALTER DROP TRUNCATE EXEC "
    "EXECUTE PRINT RETURN OPEN FETCH CLOSE DEALLOCATE COMMIT ROLLBACK "
    "RAISERROR THROW USE GRANT DENY REVOKE GOTO "
    "BREAK CONTINUE WAITFOR BULK DBCC SAVE CHECKPOINT BACKUP RESTORE ;"
)
_DATA = words("SELECT INSERT UPDATE DELETE MERGE")
_BEFORE_A_QUERY = words("UNION ALL EXCEPT INTERSECT AS FOR")
_BEFORE_AN_ACTION = words("THEN ON FOR , AFTER OF GRANT DENY REVOKE")
_OBJECTS = words(
    "TABLE VIEW PROCEDURE PROC FUNCTION INDEX SCHEMA DATABASE TRIGGER TYPE SEQUENCE SYNONYM COLUMN CONSTRAINT"
)


def batches(span: TokenSpan) -> Iterator[TokenSpan]:
    """The parts between lines that hold only GO."""
    tokens, start = span.tokens, 0
    for place in [place for place, token in enumerate(tokens) if token.text in ("GO", "go", "Go")]:
        line, end = tokens[place].line, place + 1
        end += span.word(end).isdecimal() and tokens[end].line == line
        is_first = place == 0 or tokens[place - 1].line < line or span.word(place - 1) == ";"
        is_last = end == len(tokens) or tokens[end].line > line or span.word(end) == ";"
        if span.word(place) and is_first and is_last:
            yield span.part(start, place)
            start = end
    yield span.part(start) if start else span


def end_of_statement(span: TokenSpan, start: int) -> int:
    """The place after the statement, or the condition of the IF or WHILE, that starts at `start`."""
    head = span.word(start)
    verb = head if head in _DATA else ""
    awaits = {"INSERT": "SELECT", "UPDATE": "SET", "WITH": "VERB"}.get(head, "")
    for place in span.outside_brackets(start):
        word = span.keyword(place)
        if word == "VALUES" or (word == "(" and span.word(place + 1) == "SELECT" and awaits == "SELECT"):
            awaits = ""
        if place == start or word not in _STARTS:
            continue
        if awaits == "VERB" and word in _DATA:
            verb, awaits = word, {"INSERT": "SELECT", "UPDATE": "SET"}.get(word, "")
        elif word == awaits or (awaits == "SELECT" and word in ("EXEC", "EXECUTE")):
            awaits = ""
        elif not _goes_on(span, place, head, verb):
            return place
        elif word == "WITH" and _opens_cte(span, place):
            awaits = "VERB"
    return span.size


def _goes_on(span: TokenSpan, place: int, head: str, verb: str) -> bool:
    """Whether a word that can start a statement is here a part of the one that began with `head`."""
    word, before, after = span.word(place), span.word(place - 1), span.word(place + 1)
    if word == "WITH":
        return before in ("AS", "FOR", "RETURN") or not _opens_cte(span, place)
    if word == "SELECT":
        return before in _BEFORE_A_QUERY or before in ("GRANT", "DENY", "REVOKE", ",", "RETURN")
    if (
        word in ("INSERT", "UPDATE", "DELETE", "EXECUTE", "EXEC", "ALTER", "CREATE")
        and before in _BEFORE_AN_ACTION
    ):
        return before != "ON" or head != "SET"
    if word == "SET":
        return before in ("UPDATE", "DELETE") or (head == "ALTER" and after == "(")
    if word in ("DROP", "ALTER"):
        return before == "OR" or (head == "ALTER" and after in ("COLUMN", "CONSTRAINT"))
    return (
        (word == "IF" and before in _OBJECTS and after in ("EXISTS", "NOT"))
        or (word == "FETCH" and before in ("ROW", "ROWS"))
        or (word == "MERGE" and after == "JOIN")
        or (word == "UPDATE" and after == "(")
        or (word == "INSERT" and before == "BULK")
        or (word == "GRANT" and before == "WITH")
    )


def _opens_cte(span: TokenSpan, place: int) -> bool:
    if span.word(place + 1) == "(":
        return False
    after_name = span.after_brackets(place + 2) if span.word(place + 2) == "(" else place + 2
    return span.says(after_name, "AS", "(") and span.word(place + 1) not in (
        "SCHEMABINDING",
        "ENCRYPTION",
    )


class Declaration(NamedTuple):
    """A variable or a cursor, without the word DECLARE."""

    span: TokenSpan


class Block(NamedTuple):
    body: list["ScriptNode"]


class Branch(NamedTuple):
    """Statements that may or may not run, as its conditions and those of the branches before it decide."""

    conditions: list[TokenSpan]
    body: list["ScriptNode"]


class Loop(NamedTuple):
    variables: list[str]
    source: TokenSpan
    """What the variables run over, or else the condition."""
    body: list["ScriptNode"]


class Routine(NamedTuple):
    heading: Heading
    body: list["ScriptNode"]


class Foreign(NamedTuple):
    """A routine in another language."""

    span: TokenSpan
    language: str


class TooDeep(NamedTuple):
    span: TokenSpan


ScriptNode = TokenSpan | Declaration | Block | Branch | Loop | Routine | Foreign | Unclosed | TooDeep

_START = attrgetter("start")
_TRANSACTION_WORDS = words(
    "; TRAN TRANSACTION WORK ISOLATION DISTRIBUTED READ NAME DEFERRED IMMEDIATE EXCLUSIVE"
)
_DECLARE_SECTIONS = words("oracle snowflake")
_AFTER_END = words("IF LOOP WHILE FOR REPEAT CASE TRY CATCH")
_HANDLED = words("SQLEXCEPTION SQLWARNING NOT FOUND SQLSTATE VALUE ,")
_ELSE = words("ELSE ELSIF ELSEIF")


class _TooDeepError(Exception):
    pass


def structure_of(text: str, dialect: Dialect, first_line: int = 1, depth: int = 0) -> list[ScriptNode]:
    nodes: list[ScriptNode] = []
    for piece in tokenized(text, dialect, first_line):
        if isinstance(piece, Unclosed):
            nodes.append(piece)
            continue
        for batch in batches(piece) if dialect.family in ("tsql", "") else [piece]:
            try:
                nodes += _Structure(batch, dialect, depth).statements(())
            except _TooDeepError:
                nodes.append(TooDeep(batch))
    return nodes


class _Structure:
    def __init__(self, span: TokenSpan, dialect: Dialect, depth: int) -> None:
        self._span, self._dialect, self._depth = span, dialect, depth
        self._size = len(span.tokens)
        self._is_tsql = dialect.family == "tsql"
        self._place = 0

    def statements(self, until: Collection[str]) -> list[ScriptNode]:
        nodes: list[ScriptNode] = []
        while self._place < self._size and (word := self._word()) not in until:
            if word == ";":
                self._place += 1
            else:
                nodes += self._statement()
        return nodes

    def _statement(self) -> list[ScriptNode]:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise _TooDeepError
        self._skip_label()
        nodes = _RULES.get(self._word(), _Structure._simple)(self)
        self._depth -= 1
        return nodes

    def _word(self, ahead: int = 0) -> str:
        return self._span.word(self._place + ahead)

    def _end(self) -> int:
        if self._is_tsql:
            return end_of_statement(self._span, self._place)
        # Searching the text is many times faster than looking at each token.
        tokens, source, place = self._span.tokens, self._span.source, self._place
        while place < self._size and (position := source.find(";", tokens[place].start)) >= 0:
            place = bisect_left(tokens, position, place, key=_START)
            if place < self._size and tokens[place].token_type is TokenType.SEMICOLON:
                return place
            place += place < self._size and tokens[place].start == position
        return self._size

    def _rest(self) -> TokenSpan:
        """The tokens up to the end of the statement, which are not yet taken."""
        return self._span.part(self._place, self._end())

    def _take(self, until: Collection[str] = ()) -> TokenSpan:
        """Take the tokens before one of `until`, and that word too; or else those of the whole statement."""
        rest = self._rest()
        length = rest.find(until) if until else rest.size
        self._place += length + (length < rest.size)
        return rest.part(0, length) if length < rest.size else rest

    def _skip_label(self) -> None:
        if self._word() in ("<", "<<"):
            while self._word() not in (">", ">>", ";") and self._place < self._size:
                self._place += 1
            while self._word() in (">", ">>"):
                self._place += 1
        elif self._word(1) == ":" and self._word().isidentifier() and not self._is_variable_use():
            self._place += 2

    def _is_variable_use(self) -> bool:
        return self._word() in _RULES or self._word() in ("SELECT", "RETURN", "CALL", "LET")

    def _simple(self) -> list[ScriptNode]:
        span = self._take()
        return [span] if span.tokens else []

    def _skip_end(self) -> None:
        if self._word() != "END":
            return
        self._place += 1
        if self._is_tsql:
            self._place += self._word() in ("TRY", "CATCH")
        else:
            self._place += self._word() in _AFTER_END
            is_last = self._word(1) == ";" or self._place + 1 == self._size
            self._place += is_last and self._word() != ";"

    def _stray_end(self) -> list[ScriptNode]:
        """Outside a block, END is another word for COMMIT."""
        self._skip_end()
        return []

    def _begin(self) -> list[ScriptNode]:
        if self._word(1) in _TRANSACTION_WORDS - ({";"} if self._is_tsql else set()):
            return self._simple()
        self._place += 1
        while self._word() in ("TRY", "CATCH", "NOT", "ATOMIC"):
            self._place += 1
        is_handler = self._span.word(self._place - 1) == "CATCH"
        body = self.statements(("END", "EXCEPTION"))
        self._place += self._word() == "EXCEPTION"
        while self._word() == "WHEN":
            self._take(["THEN"])
            body.append(Branch([], self.statements(("END", "WHEN"))))
        self._skip_end()
        return [Branch([], body) if is_handler else Block(body)]

    def _declare(self) -> list[ScriptNode]:
        family = self._dialect.family
        self._place += 1
        if family in _DECLARE_SECTIONS or (family in ("postgres", "redshift") and self._depth > 1):
            return [Block(self._declarations())]
        if self._word(1) == "HANDLER":
            self._take(["FOR"])
            while self._word() in _HANDLED or self._word().isdecimal() or not self._word():
                self._place += 1
                if self._place >= self._size:
                    return []
            self._place += self._word() not in _RULES and self._word(1) in ("BEGIN", "SET")
            return [Branch([], self._statement())]
        self._place -= 1
        span = self._take().part(1)
        is_list = self._is_tsql and span.word(0) == "@"
        return [Declaration(item) for item in (span.split() if is_list else [span])]

    def _declarations(self) -> list[ScriptNode]:
        """A section of declarations, and the block after it."""
        nodes: list[ScriptNode] = []
        while self._place < self._size and (word := self._word()) not in ("BEGIN", "END"):
            if word in (";", "DECLARE"):
                self._place += 1
            elif word in ("PROCEDURE", "FUNCTION"):
                nodes += self._create()
            else:
                nodes.append(Declaration(self._take()))
        return nodes + (self._begin() if self._word() == "BEGIN" else self._stray_end())

    def _if(self) -> list[ScriptNode]:
        if self._is_tsql:
            return self._tsql_if()
        self._place += 1
        conditions = [self._take(["THEN"])]
        branches: list[ScriptNode] = [Branch(conditions, self.statements({*_ELSE, "END"}))]
        while (word := self._word()) in _ELSE:
            self._place += 1
            conditions = conditions if word == "ELSE" else [*conditions, self._take(["THEN"])]
            branches.append(Branch(conditions, self.statements({*_ELSE, "END"})))
        self._skip_end()
        return branches

    def _tsql_if(self) -> list[ScriptNode]:
        conditions: list[TokenSpan] = []
        branches: list[ScriptNode] = []
        while True:
            if is_if := self._word() == "IF":
                conditions = [*conditions, self._take().part(1)]
            branches.append(Branch(conditions, self._statement()))
            while self._word() == ";":
                self._place += 1
            if not is_if or self._word() != "ELSE":
                return branches
            self._place += 1

    def _case(self) -> list[ScriptNode]:
        self._place += 1
        rest = self._rest()
        conditions = [rest.part(0, rest.find(["WHEN"]))]
        self._place += conditions[0].size
        branches: list[ScriptNode] = []
        while (word := self._word()) in ("WHEN", "ELSE"):
            self._place += 1
            conditions = conditions if word == "ELSE" else [*conditions, self._take(["THEN"])]
            branches.append(Branch(conditions, self.statements(("WHEN", "ELSE", "END"))))
        self._skip_end()
        return branches

    def _loop(self) -> list[ScriptNode]:
        word = self._word()
        if self._is_tsql:
            return [Loop([], self._take().part(1), self._statement())] if word == "WHILE" else self._simple()
        self._place += 1
        variables: list[str] = []
        if word in ("FOR", "FOREACH"):
            variables = [item.variable(0)[0] for item in self._take(["IN", "AS"]).split()]
            self._place += self._word() in ("ARRAY", "REVERSE")
        source = self._span.part(0, 0) if word in ("LOOP", "REPEAT") else self._take(["LOOP", "DO"])
        body = self.statements(("END", "UNTIL"))
        if self._word() == "UNTIL":
            rest = self._rest()
            source = rest.part(1, rest.find(["END"]))
            self._place += source.size + 1
        self._skip_end()
        return [Loop(variables, source, body)]

    def _jump(self) -> list[ScriptNode]:
        """`EXIT WHEN a > 0` is `IF a > 0 THEN EXIT`."""
        span = self._take()
        when = span.find(["WHEN"])
        return [Branch([span.part(when + 1)], [span.part(0, when)])] if when < span.size else [span]

    def _for_all(self) -> list[ScriptNode]:
        rest = self._rest()
        self._place += rest.find(["INSERT", "UPDATE", "DELETE", "MERGE", "EXECUTE"])
        return [Loop([rest.variable(1)[0]], rest.part(0, 0), self._simple())]

    def _create(self) -> list[ScriptNode]:
        heading = heading_of(self._span, self._place, self._dialect)
        if heading is None:
            return self._simple()
        start, self._place = self._place, heading.body
        if heading.language not in ("", "SQL", "PLPGSQL"):
            self._take()
            return [Foreign(self._span.part(start, self._place), heading.language)]
        return [Routine(heading, self._body(heading))]

    def _body(self, heading: Heading) -> list[ScriptNode]:
        if self._span.string(self._place) is not None:
            return self._in_string(self._take(), 0, is_expression=heading.is_function)
        if self._word() in ("", ";"):
            return []
        if (
            heading.is_function
            and self._word() not in (*_RULES, "RETURN")
            and self._dialect.family != "oracle"
        ):
            return [self._take().replacing(0, 0, (TokenType.VAR, "RETURN"))]
        if self._is_tsql:
            return self.statements(())
        return self._declarations() if self._dialect.family == "oracle" else self._statement()

    def _in_string(self, span: TokenSpan, place: int, is_expression: bool = False) -> list[ScriptNode]:
        text = span.tokens[place].text
        nodes = structure_of(text, self._dialect, span.line_at(place), self._depth)
        if is_expression and nodes and type(last := nodes[-1]) is TokenSpan and last.word(0) not in _CHANGES:
            nodes[-1] = last if last.word(0) == "RETURN" else last.replacing(0, 0, (TokenType.VAR, "RETURN"))
        return nodes

    def _do(self) -> list[ScriptNode]:
        span = self._take()
        body = next((place for place in range(span.size) if span.string(place) is not None), None)
        language = span.word(span.find(["LANGUAGE"]) + 1)
        if language not in ("", "PLPGSQL"):
            return [Foreign(span, language)]
        return [] if body is None or self._dialect.family == "mysql" else [Block(self._in_string(span, body))]

    def _execute(self) -> list[ScriptNode]:
        """SQL that is one string, with nothing put into it, is read like any other."""
        span = self._take()
        place = 1 + (span.word(1) in ("IMMEDIATE", "(", "SP_EXECUTESQL"))
        is_whole = span.string(place) is not None and span.size == place + 1 + (span.word(1) == "(")
        return [Block(self._in_string(span, place))] if is_whole else [span]


_CHANGES = words("INSERT UPDATE DELETE MERGE")
_RULES: dict[str, Callable[[_Structure], list[ScriptNode]]] = {
    **dict.fromkeys(["LOOP", "WHILE", "FOR", "FOREACH", "REPEAT"], _Structure._loop),
    **dict.fromkeys(["CREATE", "ALTER"], _Structure._create),
    **dict.fromkeys(["EXEC", "EXECUTE"], _Structure._execute),
    **dict.fromkeys(["EXIT", "CONTINUE"], _Structure._jump),
    "BEGIN": _Structure._begin,
    "END": _Structure._stray_end,
    "DECLARE": _Structure._declare,
    "IF": _Structure._if,
    "CASE": _Structure._case,
    "FORALL": _Structure._for_all,
    "DO": _Structure._do,
}
