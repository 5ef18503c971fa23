"""A script's statements, and the procedures, branches and loops around them.

Only the structure is found here, from sqlglot's tokens. Each statement is left for sqlglot to parse.
"""

from collections.abc import Callable, Collection
from typing import NamedTuple

from sqlglot import TokenType

from lineagekit.model.wording import words
from lineagekit.sql.dialects import Dialect
from lineagekit.sql.parse.boundaries import batches, end_of_rule, end_of_statement, next_semicolon
from lineagekit.sql.parse.compounds import statements_in, with_exec_if_call
from lineagekit.sql.parse.routines import Heading, heading_of
from lineagekit.sql.parse.tokenizer import MAX_NESTING, Unclosed, tokenized
from lineagekit.sql.parse.tokens import TokenSpan


class Declaration(NamedTuple):
    """A variable or a cursor, without the word DECLARE."""

    span: TokenSpan


class Block(NamedTuple):
    body: list["ScriptNode"]


class Branch(NamedTuple):
    """Statements that may or may not run, as its conditions and those of the branches before it decide."""

    conditions: list[TokenSpan]
    body: list["ScriptNode"]
    handles: TokenSpan | None = None
    """For a handler, the words that say which errors it is for."""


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
"""A part of a script. A `TokenSpan` is one plain statement."""

_TRANSACTION_WORDS = words(
    "TRAN TRANSACTION WORK ISOLATION DISTRIBUTED READ NAME DEFERRED IMMEDIATE EXCLUSIVE "
    "CONVERSATION DIALOG ISOLATED LOGGING QUERY"
)
_AFTER_END = words("IF LOOP WHILE FOR REPEAT CASE TRY CATCH")
_HANDLED = words("SQLEXCEPTION SQLWARNING NOT FOUND SQLSTATE VALUE ,")
_CHANGES = words("INSERT UPDATE DELETE MERGE")
_METHOD_WORDS = words("MEMBER STATIC CONSTRUCTOR MAP ORDER OVERRIDING FINAL INSTANTIABLE NOT")
_AFTER_A_SECTIONS_WORD = words("AS IS EACH STATEMENT OF")
_ELSE = words("ELSE ELSIF ELSEIF")


class _TooDeepError(Exception):
    pass


def structure_of(text: str, dialect: Dialect, first_line: int = 1, depth: int = 0) -> list[ScriptNode]:
    nodes: list[ScriptNode] = []
    for piece in tokenized(text, dialect, first_line):
        if isinstance(piece, Unclosed):
            nodes.append(piece)
            continue
        for batch in batches(piece) if dialect.has_batches else [piece]:
            try:
                nodes += _Splitter(batch, dialect, depth).statements(())
            except _TooDeepError:
                nodes.append(TooDeep(batch))
    return nodes


class _Splitter:
    """Goes through one batch. Each rule starts at its statement's first word, and stops after its last."""

    def __init__(self, span: TokenSpan, dialect: Dialect, depth: int) -> None:
        self._span, self._dialect, self._depth = span, dialect, depth
        self._size = len(span.tokens)
        self._index = 0

    def statements(self, until: Collection[str]) -> list[ScriptNode]:
        nodes: list[ScriptNode] = []
        while self._index < self._size and (word := self._word()) not in until:
            if word == ";":
                self._index += 1
            else:
                nodes += self._statement()
        return nodes

    def _statement(self) -> list[ScriptNode]:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise _TooDeepError
        self._skip_label()
        nodes = _RULES.get(self._word(), _Splitter._simple)(self)
        self._depth -= 1
        return nodes

    def _word(self, ahead: int = 0) -> str:
        return self._span.word(self._index + ahead)

    def _skip(self, *words: str) -> None:
        """Step over the next word if it is one of `words`."""
        self._index = self._span.skip_one_of(self._index, words)

    def _end(self) -> int:
        if self._dialect.semicolons_are_optional:
            return end_of_statement(self._span, self._index)
        return end_of_rule(self._span, self._index) or next_semicolon(self._span, self._index)

    def _rest(self) -> TokenSpan:
        """The tokens up to the end of the statement, which are not yet taken."""
        return self._span.part(self._index, self._end())

    def _take(self, until: Collection[str] = ()) -> TokenSpan:
        """Take the tokens before one of `until`, and that word too; or else those of the whole statement."""
        rest = self._rest()
        length = rest.find(until) if until else rest.size
        if length == rest.size:
            self._index += length
            return rest
        self._index += length + 1
        return rest.part(0, length)

    def _skip_label(self) -> None:
        if self._word() in ("<", "<<"):
            while self._word() not in (">", ">>", ";") and self._index < self._size:
                self._index += 1
            while self._word() in (">", ">>"):
                self._index += 1
        elif self._word(1) == ":" and self._word().isidentifier() and not self._is_variable_use():
            self._index += 2

    def _is_variable_use(self) -> bool:
        return self._word() in _RULES or self._word() in ("SELECT", "RETURN", "CALL", "LET")

    def _simple(self) -> list[ScriptNode]:
        is_first = self._index == 0
        span = self._take()
        if is_first and self._dialect.has_batches and self._dialect.execute_calls_procedures:
            span = with_exec_if_call(span, self._dialect)
        return list(statements_in(span)) if span.tokens else []

    def _skip_end(self) -> None:
        if self._word() != "END":
            return
        self._index += 1
        if self._dialect.branches_hold_one_statement:
            self._skip("TRY", "CATCH")
            return
        self._skip(*_AFTER_END)
        is_last = self._word(1) == ";" or self._index + 1 == self._size
        if is_last and self._word() != ";":
            # It is the block's label.
            self._index += 1

    def _stray_end(self) -> list[ScriptNode]:
        """Outside a block, END is another word for COMMIT."""
        if self._word(1) in _TRANSACTION_WORDS:
            self._take()
            return []
        self._skip_end()
        return []

    def _begin(self) -> list[ScriptNode]:
        is_bare_transaction = self._word(1) == ";" and not self._dialect.begin_always_opens_block
        if is_bare_transaction or self._word(1) in _TRANSACTION_WORDS:
            return self._simple()
        self._index += 1
        while self._word() in ("TRY", "CATCH", "NOT", "ATOMIC"):
            self._index += 1
        if self._span.says(self._index - 1, "ATOMIC", "WITH", "("):
            self._index = self._span.after_brackets(self._index + 1)
        is_handler = self._span.word(self._index - 1) == "CATCH"
        body = self.statements(("END", "EXCEPTION"))
        self._skip("EXCEPTION")
        while self._word() == "WHEN":
            errors = self._take(["THEN"])
            body.append(Branch([], self.statements(("END", "WHEN")), errors))
        self._skip_end()
        return [Branch([], body) if is_handler else Block(body)]

    def _declare(self) -> list[ScriptNode]:
        sections = self._dialect.declare_opens_section
        if sections == "always" or (sections == "in blocks" and self._depth > 1):
            return [Block(self._declarations())]
        if self._word(2) == "HANDLER":
            return self._handler()
        span = self._take().part(1)
        if self._dialect.declares_lists and span.word(0) == "@":
            return [Declaration(item) for item in span.split()]
        return [Declaration(span)]

    def _handler(self) -> list[ScriptNode]:
        """`DECLARE EXIT HANDLER FOR conditions statement`."""
        start = self._index = self._index + 1
        self._take(["FOR"])
        while self._word() in _HANDLED or self._word().isdecimal() or not self._word():
            self._index += 1
            if self._index >= self._size:
                return []
        is_named_condition = self._word() not in _RULES and self._word(1) in ("BEGIN", "SET")
        if is_named_condition:
            self._index += 1
        errors = self._span.part(start, self._index)
        return [Branch([], self._statement(), errors)]

    def _declarations(self) -> list[ScriptNode]:
        """A section of declarations, and the block after it."""
        nodes: list[ScriptNode] = []
        while self._index < self._size and (word := self._word()) not in ("BEGIN", "END"):
            if word in (";", "DECLARE") or self._is_before_method():
                self._index += 1
            elif word in ("RESULT", "BEFORE", "AFTER", "INSTEAD") and self._word(1) in _AFTER_A_SECTIONS_WORD:
                nodes += self._section()
            elif word in ("PROCEDURE", "FUNCTION"):
                nodes += self._create()
            elif word in ("BEFORE", "AFTER", "INSTEAD") and self._word(1) in ("EACH", "STATEMENT", "OF"):
                # One section of a compound trigger. Its END repeats these words.
                self._take(["IS"])
                nodes.append(Block(self._declarations()))
                self._take()
            else:
                nodes.append(Declaration(self._take()))
        return nodes + (self._begin() if self._word() == "BEGIN" else self._stray_end())

    def _is_before_method(self) -> bool:
        return self._word() in _METHOD_WORDS and self._word(1) in (*_METHOD_WORDS, "FUNCTION", "PROCEDURE")

    def _section(self) -> list[ScriptNode]:
        """A compound trigger's `AFTER EACH ROW IS ... END AFTER EACH ROW`, or a constructor's `RESULT IS`."""
        if self._word() == "RESULT":
            self._index += 2
            return []
        self._take(["IS"])
        nodes = self._declarations()
        if self._word() != ";":
            self._take()
        return [Block(nodes)]

    def _if(self) -> list[ScriptNode]:
        if self._dialect.branches_hold_one_statement:
            return self._if_without_end()
        self._index += 1
        conditions = [self._take(["THEN"])]
        branches: list[ScriptNode] = [Branch(conditions, self.statements({*_ELSE, "END"}))]
        while (word := self._word()) in _ELSE:
            self._index += 1
            if word != "ELSE":
                conditions = [*conditions, self._take(["THEN"])]
            branches.append(Branch(conditions, self.statements({*_ELSE, "END"})))
        self._skip_end()
        return branches

    def _if_without_end(self) -> list[ScriptNode]:
        conditions: list[TokenSpan] = []
        branches: list[ScriptNode] = []
        while True:
            if is_if := self._word() == "IF":
                conditions = [*conditions, self._take().part(1)]
            branches.append(Branch(conditions, self._statement()))
            while self._word() == ";":
                self._index += 1
            if not is_if or self._word() != "ELSE":
                return branches
            self._index += 1

    def _case(self) -> list[ScriptNode]:
        self._index += 1
        rest = self._rest()
        conditions = [rest.part(0, rest.find(["WHEN"]))]
        self._index += conditions[0].size
        branches: list[ScriptNode] = []
        while (word := self._word()) in ("WHEN", "ELSE"):
            self._index += 1
            if word != "ELSE":
                conditions = [*conditions, self._take(["THEN"])]
            branches.append(Branch(conditions, self.statements(("WHEN", "ELSE", "END"))))
        self._skip_end()
        return branches

    def _loop(self) -> list[ScriptNode]:
        word = self._word()
        if self._dialect.branches_hold_one_statement:
            return self._while_without_end() if word == "WHILE" else self._simple()
        self._index += 1
        variables: list[str] = []
        if word in ("FOR", "FOREACH"):
            variables = [item.variable(0)[0] for item in self._take(["IN", "AS"]).split()]
            self._skip("ARRAY", "REVERSE")
        source = self._span.part(0, 0) if word in ("LOOP", "REPEAT") else self._take(["LOOP", "DO"])
        body = self.statements(("END", "UNTIL"))
        if self._word() == "UNTIL":
            rest = self._rest()
            source = rest.part(1, rest.find(["END"]))
            self._index += source.size + 1
        self._skip_end()
        return [Loop(variables, source, body)]

    def _while_without_end(self) -> list[ScriptNode]:
        condition = self._take().part(1)
        return [Loop([], condition, self._statement())]

    def _jump(self) -> list[ScriptNode]:
        """`EXIT WHEN a > 0` is `IF a > 0 THEN EXIT`."""
        span = self._take()
        when = span.find(["WHEN"])
        if when == span.size:
            return [span]
        return [Branch([span.part(when + 1)], [span.part(0, when)])]

    def _for_all(self) -> list[ScriptNode]:
        rest = self._rest()
        self._index += rest.find(["INSERT", "UPDATE", "DELETE", "MERGE", "EXECUTE"])
        return [Loop([rest.variable(1)[0]], rest.part(0, 0), self._simple())]

    def _create(self) -> list[ScriptNode]:
        heading = heading_of(self._span, self._index, self._dialect)
        if heading is None:
            return self._type_body() or self._simple()
        start, self._index = self._index, self._after_compound(heading) or heading.body
        if heading.language not in ("", "SQL", "PLPGSQL"):
            self._take()
            return [Foreign(self._span.part(start, self._index), heading.language)]
        return [Routine(heading, self._body(heading))]

    def _after_compound(self, heading: Heading) -> int | None:
        if heading.kind != "TRIGGER":
            return None
        before_body = range(self._index, heading.body)
        return next(
            (index + 2 for index in before_body if self._span.says(index, "COMPOUND", "TRIGGER")), None
        )

    def _type_body(self) -> list[ScriptNode]:
        """The methods of an object type. What they give back is not followed, but what they store is."""
        kind = self._span.skip(self._index + 1, "OR", "REPLACE")
        if not self._span.says(
            self._span.skip_one_of(kind, ("EDITIONABLE", "NONEDITIONABLE")), "TYPE", "BODY"
        ):
            return []
        self._take(["AS", "IS"])
        return [Block(self._declarations())]

    def _replace(self) -> list[ScriptNode]:
        """Teradata's word for CREATE OR REPLACE."""
        return (
            self._create()
            if self._word(1) in ("PROCEDURE", "FUNCTION", "MACRO", "TRIGGER")
            else self._simple()
        )

    def _body(self, heading: Heading) -> list[ScriptNode]:
        if self._span.string(self._index) is not None:
            body = self._in_string(self._take(), 0)
            return _returning_the_last(body) if heading.is_function else body
        if self._word() in ("", ";"):
            return []
        if self._dialect.routine_body == "declarations":
            return self._declarations()
        if heading.is_function and (self._word() not in (*_RULES, "RETURN") or self._is_expression()):
            return [_returned(self._take())]
        if self._dialect.routine_body == "batch":
            return self.statements(())
        return self._statement()

    def _is_expression(self) -> bool:
        """Whether a function's body is an expression that starts as some statement does."""
        return (
            self._word() in ("CASE", "REPLACE", "REPEAT", "IF")
            and self._word(-1) == "AS"
            and self._dialect.has_table_macros
        )

    def _in_string(self, span: TokenSpan, index: int) -> list[ScriptNode]:
        return structure_of(span.tokens[index].text, self._dialect, span.line_at(index), self._depth)

    def _do(self) -> list[ScriptNode]:
        span = self._take()
        language = span.word(span.find(["LANGUAGE"]) + 1)
        if language not in ("", "PLPGSQL"):
            return [Foreign(span, language)]
        if self._dialect.do_takes_expression:
            return []
        for index in range(span.size):
            if span.string(index) is not None:
                return [Block(self._in_string(span, index))]
        return []

    def _execute(self) -> list[ScriptNode]:
        """SQL that is one string, with nothing put into it, is read like any other."""
        span = self._take()
        text = span.skip_one_of(1, ("IMMEDIATE", "(", "SP_EXECUTESQL"))
        end = text + 2 if span.word(1) == "(" else text + 1
        if span.string(text) is not None and end == span.size:
            return [Block(self._in_string(span, text))]
        return [span]


def _returned(expression: TokenSpan) -> TokenSpan:
    return expression.inserting(0, (TokenType.VAR, "RETURN"))


def _returning_the_last(body: list[ScriptNode]) -> list[ScriptNode]:
    """A function that is written in plain SQL returns its last query or expression."""
    last = body[-1] if body else None
    if not isinstance(last, TokenSpan) or last.word(0) in (*_CHANGES, "RETURN"):
        return body
    return [*body[:-1], _returned(last)]


_RULES: dict[str, Callable[[_Splitter], list[ScriptNode]]] = {
    **dict.fromkeys(["LOOP", "WHILE", "FOR", "FOREACH", "REPEAT"], _Splitter._loop),
    **dict.fromkeys(["CREATE", "ALTER"], _Splitter._create),
    **dict.fromkeys(["EXEC", "EXECUTE"], _Splitter._execute),
    **dict.fromkeys(["EXIT", "CONTINUE"], _Splitter._jump),
    "BEGIN": _Splitter._begin,
    "END": _Splitter._stray_end,
    "DECLARE": _Splitter._declare,
    "IF": _Splitter._if,
    "CASE": _Splitter._case,
    "FORALL": _Splitter._for_all,
    "DO": _Splitter._do,
    "REPLACE": _Splitter._replace,
}
