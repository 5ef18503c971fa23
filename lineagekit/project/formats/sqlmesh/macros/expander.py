"""Replacing each macro and variable with its SQL. What cannot be replaced is noted as `Unresolved`."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import reduce
from inspect import signature
from typing import Any, NamedTuple
from zlib import crc32

from lineagekit.model.build.fingerprints import fingerprint
from lineagekit.model.diagnostics import Diagnostic
from lineagekit.model.errors import LineageError
from lineagekit.project.formats.sqlmesh.macros.builtins import BUILTINS, READ_THEIR_ARGUMENTS, Surroundings
from lineagekit.project.formats.sqlmesh.macros.conditions import CannotExpand, value_of
from lineagekit.project.formats.sqlmesh.macros.jinja import filled_block
from lineagekit.project.formats.sqlmesh.macros.lambdas import Lambda, lambda_in
from lineagekit.project.formats.sqlmesh.macros.splicing import CLAUSES, JOIN_KINDS, clause_length, splice
from lineagekit.project.formats.sqlmesh.macros.unresolved import (
    DECLARE,
    Reach,
    Unresolved,
    columns_among,
    mentions_a_write,
)
from lineagekit.project.formats.sqlmesh.macros.variables import as_tokens, time_variables
from lineagekit.project.formats.sqlmesh.python.functions import Answers, returned_sql
from lineagekit.project.formats.sqlmesh.python.source import Code
from lineagekit.project.formats.sqlmesh.python.values import NotPlain
from lineagekit.project.formats.sqlmesh.tokens import (
    Token,
    Tokens,
    closing,
    content_of,
    identifier,
    items_of,
    joined,
    named_items,
    on_line,
    split,
    symbol_at,
    text_of,
    tokenize,
)

_MOST_TOKENS = 2_000_000
_MOST_DEPTH = 60
_SET_IT = "Set it under [vars] in lineagekit.toml."
_VARIABLE = re.compile(r"@(?:\{(\w+)\}|([^\W\d]\w*))")
_STATEMENTS = frozenset({"alter", "create", "delete", "drop", "grant", "insert", "merge", "revoke", "update"})

Locals = Mapping[str, Tokens]
"""The parameters of the lambdas that are being called."""


@dataclass(frozen=True)
class Definitions:
    """What a model's macros can use."""

    variables: Mapping[str, Any] = field(repr=False)
    """Those of the config."""
    python_macros: Mapping[str, Code]
    jinja_macros: str
    blueprint: Mapping[str, Tokens] = field(default_factory=dict)


class _Call(NamedTuple):
    tokens: Tokens
    """From its name to its closing bracket."""
    names: Locals

    @property
    def name(self) -> str:
        return self.tokens[0].text[1:].lower()

    @property
    def written(self) -> list[Tokens]:
        """Its arguments, not yet expanded."""
        return split(self.tokens[2:-1])


class Expander:
    """For one model, whose `@DEF`s it remembers from statement to statement."""

    def __init__(self, definitions: Definitions, around: Surroundings, file: str) -> None:
        self.stage = "evaluating"
        """SQLMesh's `@runtime_stage`."""
        self._definitions, self._around, self._dialect, self._file = definitions, around, around.dialect, file
        self._defined: dict[str, Tokens] = {}
        self._lambdas: dict[str, Lambda] = {}
        self._unresolved: list[Unresolved] = []
        self._tokens_made = self._depth = 0
        self._stood_in: Counter[str] = Counter()

    def expanded(self, tokens: Tokens) -> tuple[Tokens, list[Unresolved]]:
        """Raises `LineageError` past the limits of size and nesting."""
        self._unresolved = []
        return self._expand(tokens, {}), self._unresolved

    def python_result(self, code: Code, arguments: Sequence[Tokens], line: int) -> Tokens:
        """Raises `NotPlain`."""
        positional = [argument for argument in arguments if symbol_at(argument, 1) != ":="]
        answers = Answers(self._configured, self._around.fields_of, self.stage, self._dialect)
        sql = returned_sql(code, positional, named_items(arguments), answers)
        return on_line(tokenize(sql, self._dialect), line)

    def _expand(self, tokens: Tokens, names: Locals) -> list[Token]:
        self._depth += 1
        if self._depth > _MOST_DEPTH:
            raise LineageError(f"Its macros nest over {_MOST_DEPTH} deep. See whether one calls itself.")
        done: list[Token] = []
        index = 0
        while index < len(tokens):
            first = tokens[index]
            if first.kind in ("macro", "template", "jinja") or "@" in first.text:
                made, index = self._replace(tokens, index, names, done)
                index += splice(done, made, first, tokens[index - 1], symbol_at(tokens, index))
            else:
                done.append(first)
                index += 1
        self._depth -= 1
        return done

    def _replace(self, tokens: Tokens, index: int, names: Locals, done: list[Token]) -> tuple[Tokens, int]:
        """What stands for the macro at `index`, and the index after it."""
        token, end = tokens[index], index + 1
        is_part_of_name = "." in (symbol_at(tokens, index - 1), symbol_at(tokens, end))
        made: Tokens = [token]
        if token.kind == "jinja":
            made = self._jinja(token)
        elif token.kind == "macro" and symbol_at(tokens, end) == "(" and (last := closing(tokens, end)):
            call, end = _Call(tokens[index : last + 1], names), last + 1
            made, end = (
                self._clause(call, tokens, end, done) if call.name in CLAUSES else (self._call(call), end)
            )
        elif token.kind == "macro" and not is_part_of_name:
            made = self._variable_or_stand_in(token, names, symbol_at(tokens, index - 1))
        elif token.kind in ("macro", "template", "quoted"):
            made = self._name(token, names, is_last_part=symbol_at(tokens, end) != ".")
        elif _starts_a_text(tokens, index):
            text, varies = self._filled(tokens[end].content, names)
            made, end = [as_tokens(text, self._dialect)[0]._replace(line=token.line, varies=varies)], end + 1
        self._tokens_made += 1 + sum(1 + len(each.text) // 100 for each in made)
        if self._tokens_made > _MOST_TOKENS:
            raise LineageError(f"Its macros make over {_MOST_TOKENS:,} words of SQL. Split it up.")
        return made, end

    # --- Variables ---

    def _configured(self, name: str) -> Tokens | None:
        if name in self._definitions.blueprint:
            return self._expand(self._definitions.blueprint[name], {})
        variables = self._definitions.variables
        return as_tokens(variables[name], self._dialect, name) if name in variables else None

    def _variable(self, name: str, names: Locals) -> Tokens | None:
        name = name.lower()
        for variables in (names, self._defined, time_variables(self._dialect)):
            if name in variables:
                return variables[name]
        if name == "this_model" and self._around.model:
            parts = (identifier(part.text, self._dialect) for part in self._around.model)
            return tokenize(".".join(parts), self._dialect)
        own = {"runtime_stage": self.stage, "this_env": "prod"}
        return as_tokens(own[name], self._dialect) if name in own else self._configured(name)

    def _variable_or_stand_in(self, token: Token, names: Locals, before: str) -> Tokens:
        value = self._variable(token.text[1:], names)
        if value is None and self._dialect.has_stages and before in ("from", "into", "join"):
            return [token._replace(kind="word")]
        if value is None:
            return self._stand_in([token], _unset(token.text))
        is_name = before in ("as", "from", "join") and len(value) == 1 and value[0].kind == "string"
        if is_name and not (before != "as" and "/" in value[0].text):
            return self._name(token, names, is_last_part=True)
        return on_line(value, token.line)

    def _name(self, token: Token, names: Locals, *, is_last_part: bool) -> Tokens:
        text, varies = self._filled(token.text, names)
        if token.kind == "quoted":
            return [token._replace(text=text)]
        is_unset = "@" in text
        if is_unset and self._dialect.has_stages and token.kind == "macro":
            return [token._replace(kind="word")]
        text = re.sub("[@{}]", "", text)
        if (is_unset or varies) and is_last_part:
            self._note("", [token], _unset(token.text))
        elif is_unset or varies:
            message = f"`{token.text}` has no value, so `{text}` takes its place in names. {_SET_IT}"
            self._note("", [token], message, reach="schema")
        parts = (identifier(part.strip('"`'), self._dialect) for part in text.split("."))
        return on_line(tokenize(".".join(parts), self._dialect), token.line)

    def _filled(self, template: str, names: Locals) -> tuple[str, bool]:
        """With the text of each variable that has a value, and whether any of those varies."""
        used: list[Token] = []

        def text(found: re.Match[str]) -> str:
            value = self._variable(found[1] or found[2], names)
            used.extend(value or ())
            return found[0] if value is None else content_of(value)

        return _VARIABLE.sub(text, template), any(token.varies for token in used)

    # --- Calls ---

    def _call(self, call: _Call) -> Tokens:
        try:
            return _CONTROLS.get(call.name, Expander._plain_call)(self, call)
        except CannotExpand as error:
            message = (
                f"`{call.tokens[0].text}` {error}, so what it gives is not known. Write it out, or {DECLARE}."
            )
            return self._stand_in(call.tokens, message, call.names)

    def _arguments(self, written: Sequence[Tokens], names: Locals) -> list[Tokens]:
        """An argument that is itself a macro may become several, or none."""
        return split(self._expand(joined(written), names))

    def _plain_call(self, call: _Call) -> Tokens:
        arguments, line = self._arguments(call.written, call.names), call.tokens[0].line
        if call.name in self._lambdas:
            return on_line(self._apply(self._lambdas[call.name], arguments, call.names), line)
        if code := self._definitions.python_macros.get(call.name):
            with suppress(NotPlain):
                return self._expand(self.python_result(code, arguments, line), call.names)
            raise CannotExpand("is a Python macro that does more than put text together, and it is never run")
        if call.name not in BUILTINS:
            raise CannotExpand("is neither built in nor defined in the project's `macros` folder")
        if call.name in READ_THEIR_ARGUMENTS and any(token.varies for token in joined(arguments)):
            raise CannotExpand("has an argument that is known only when SQLMesh runs")
        positional = [argument for argument in arguments if symbol_at(argument, 1) != ":="]
        try:
            bound = signature(BUILTINS[call.name]).bind(self._around, *positional, **named_items(arguments))
            sql = BUILTINS[call.name](*bound.args, **bound.kwargs)
        except (TypeError, IndexError, ValueError) as error:
            raise CannotExpand("is not given the arguments that it takes") from error
        return self._expand(on_line(tokenize(sql, self._dialect), line), call.names)

    def _apply(self, function: Lambda, arguments: Sequence[Tokens], names: Locals) -> Tokens:
        bound = function.bound(arguments)
        return self._expand(function.body_with(bound, self._dialect), {**names, **bound})

    def _define(self, call: _Call) -> Tokens:
        if len(call.written) != 2:
            raise CannotExpand("is not given a name and a value")
        name, value = call.written
        if function := lambda_in(value):
            self._lambdas[content_of(name).lower()] = function
        else:
            self._defined[content_of(name).lower()] = self._expand(value, call.names)
        return []

    def _var(self, call: _Call) -> Tokens:
        arguments = self._arguments(call.written, call.names)
        if not arguments:
            raise CannotExpand("is not given a name")
        value = self._configured(content_of(arguments[0]).lower())
        if value is None:
            default = arguments[-1][2:] if symbol_at(arguments[-1], 1) == ":=" else arguments[-1]
            value = default if len(arguments) > 1 else as_tokens(None, self._dialect)
        return on_line(value, call.tokens[0].line)

    def _value(self, tokens: Tokens, names: Locals) -> Any:
        return value_of(self._expand(tokens, names), self._dialect)

    def _eval(self, call: _Call) -> Tokens:
        value = self._value(call.tokens[2:-1], call.names)
        return on_line(as_tokens(value, self._dialect), call.tokens[0].line)

    def _sql(self, call: _Call) -> Tokens:
        written = joined(self._arguments(call.written[:1], call.names))
        text, varies = self._filled(content_of(written), call.names)
        if varies or any(token.varies for token in written):
            raise CannotExpand("depends on a value that is known only when SQLMesh runs")
        return self._expand(on_line(tokenize(text, self._dialect), call.tokens[0].line), call.names)

    def _if(self, call: _Call) -> Tokens:
        if len(call.written) < 2:
            raise CannotExpand("is not given a condition and a value")
        condition, *branches = call.written
        if symbol_at(branches[0], 0) in _STATEMENTS and symbol_at(branches[0], 1) != "(":
            # A statement has commas of its own. One that may run is read, as in any script.
            with suppress(CannotExpand):
                if not self._value(condition, call.names):
                    return []
            return self._expand(joined(branches), call.names)
        return self._expand(
            joined(branches[:1] if self._value(condition, call.names) else branches[1:]), call.names
        )

    def _items_and_lambda(self, call: _Call) -> tuple[list[Tokens], Lambda]:
        function = lambda_in(call.written[-1]) if call.written else None
        if function is None:
            raise CannotExpand("is not given a function such as `x -> x + 1`")
        items = self._arguments(call.written[:-1], call.names)
        if len(items) == 1 and items[0][0].varies:
            raise CannotExpand("is given a list that is known only when SQLMesh runs")
        is_list_of_results = len(call.written) == 2 and call.written[0][0].text.lower() in (
            "@each",
            "@filter",
        )
        return (items_of(items[0]) if len(items) == 1 and not is_list_of_results else items), function

    def _each(self, call: _Call) -> Tokens:
        items, function = self._items_and_lambda(call)
        return joined(self._apply(function, [item], call.names) for item in items)

    def _filter(self, call: _Call) -> Tokens:
        items, function = self._items_and_lambda(call)
        tests = (value_of(self._apply(function, [item], call.names), self._dialect) for item in items)
        return joined(item for item, is_kept in zip(items, tests, strict=True) if is_kept)

    def _reduce(self, call: _Call) -> Tokens:
        items, function = self._items_and_lambda(call)
        return (
            reduce(lambda left, right: self._apply(function, [left, right], call.names), items)
            if items
            else []
        )

    def _clause(self, call: _Call, tokens: Tokens, start: int, done: list[Token]) -> tuple[Tokens, int]:
        """`@WHERE(condition) a > 1` is `WHERE a > 1`, or nothing."""
        try:
            is_kept = self._value(call.tokens[2:-1], call.names)
        except CannotExpand as error:
            is_kept = True
            self._note(
                "", call.tokens, f"`{call.tokens[0].text}` {error}, so its clause is taken to be there."
            )
        if is_kept:
            return tokenize(call.name.upper().replace("_", " "), self._dialect, call.tokens[0].line), start
        while call.name == "join" and done and done[-1].symbol in JOIN_KINDS:
            done.pop()
        return [], start + clause_length(call.name, tokens[start:])

    def _jinja(self, block: Token) -> Tokens:
        definitions = self._definitions
        blueprint = {name: content_of(self._configured(name) or ()) for name in definitions.blueprint}
        names = {"this_model": text_of(self._variable("this_model", {}) or ()), "runtime_stage": self.stage}
        variables = {**definitions.variables, **blueprint}
        try:
            filled = filled_block(block, definitions.jinja_macros, variables, names, self._dialect)
        except CannotExpand as error:
            message = f"This Jinja {error}, so its SQL is not known. Correct it, or {DECLARE}."
            return self._stand_in([block], message)
        return self._expand([token for token in filled if token.kind != "jinja"], {})

    # --- What is not known ---

    def _stand_in(self, tokens: Tokens, message: str, names: Locals | None = None) -> Tokens:
        """A call with the columns that the macro is given. The session gives it the macro's doubt."""
        # The name is part of a value's logic, so it does not depend on the model's other macros.
        written = text_of(tokens)
        self._stood_in[written] += 1
        name = "jinja" if tokens[0].kind == "jinja" else tokens[0].text[1:].lower()
        function = f"unknown_{name}_{crc32(written.encode(), self._stood_in[written]):08x}"
        noted = len(self._unresolved)
        arguments = self._arguments(
            [part for part in split(tokens[2:-1]) if not lambda_in(part)], names or {}
        )
        del self._unresolved[noted:]
        self._note(function, tokens, message, arguments)
        sql = f"{function}({', '.join(columns_among(arguments, self._dialect))})"
        return [token._replace(varies=True) for token in tokenize(sql, self._dialect, tokens[0].line)]

    def _note(
        self,
        function: str,
        tokens: Tokens,
        message: str,
        arguments: Sequence[Tokens] = (),
        reach: Reach = "model",
    ) -> None:
        code = self._definitions.python_macros.get(tokens[0].text[1:].lower())
        texts = (text_of(tokens), *map(text_of, arguments), *(code.strings() if code else ()))
        logic = fingerprint(repr([texts, code and code.logic()]))
        diagnostic = Diagnostic("warning", "sqlmesh-macro", message, self._file, tokens[0].line)
        may_write = code is None or mentions_a_write([*texts, *code.names()])
        self._unresolved.append(
            Unresolved(function, diagnostic, tokens[-1].line, logic, texts, may_write, reach)
        )


def _starts_a_text(tokens: Tokens, index: int) -> bool:
    """As in `@'to @{name}'`, and not as in Postgres' `a <@'{1}'`."""
    is_sign = tokens[index].text == "@" and (
        tokens[index].gap or symbol_at(tokens, index - 1) not in ("<", "@")
    )
    following = tokens[index + 1 : index + 2]
    return bool(is_sign) and any(token.kind in ("string", "quoted") and not token.gap for token in following)


def _unset(variable: str) -> str:
    return f"`{variable}` has no value, so its SQL is not known. {_SET_IT}"


_CONTROLS: dict[str, Callable[[Expander, _Call], Tokens]] = {
    "def": Expander._define,
    "var": Expander._var,
    "blueprint_var": Expander._var,
    "eval": Expander._eval,
    "sql": Expander._sql,
    "if": Expander._if,
    "each": Expander._each,
    "filter": Expander._filter,
    "reduce": Expander._reduce,
}
"""The macros that decide for themselves which of their arguments are expanded."""
