"""Expressions as text for people, close to how they are written in Polars."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import chain, islice, pairwise, repeat
from typing import Any

from lineagekit.frames.plan.functions import OPERATORS, PYTHON_FUNCTION, REDACTED
from lineagekit.frames.plan.nodes import Call, Constant, Expr, calls_in
from lineagekit.frames.plan.signatures import (
    LISTED,
    POSITIONAL,
    UNWRITTEN,
    Parameter,
    Written,
    as_written,
    has_options,
    parameters_of,
    public_name,
)
from lineagekit.model.build.values import Value
from lineagekit.model.hidden_columns import ALARM, BAD_KEY
from lineagekit.model.secrets.sql_ciphers import has_cipher
from lineagekit.model.secrets.text import HIDDEN, is_secret_name, text_without_secrets
from lineagekit.model.wording import words

_LONGEST = 2000
MOST_ITEMS = 200
_LONGEST_LIST = 1500
"""It leaves room for what follows a list."""
_quoted = json.JSONEncoder(ensure_ascii=False).encode
_STRING = re.compile(r'(?P<column>\bcol\()?"(?:[^"\\]|\\.)*+"?')
_FREE_STANDING = words("""
    all_horizontal any_horizontal arctan2 arg_where business_day_count coalesce concat_arr concat_list
    concat_str corr cov cum_fold cum_reduce date_diff date_range date_ranges datetime datetime_range
    datetime_ranges duration fold int_range int_ranges linear_space linear_spaces list max_horizontal
    mean_horizontal min_horizontal reduce repeat rolling_corr rolling_cov sum_horizontal time_range
    time_ranges
""")
_TIME_UNITS = (("h", 3600 * 10**9), ("m", 60 * 10**9), ("s", 10**9), ("ms", 10**6), ("us", 1000), ("ns", 1))


def spell(value: Any) -> str:
    """A literal or an option, in short. A trace puts this text into logic, so it must stay as it is."""
    if isinstance(value, str):
        return _quoted(text_without_secrets(value))
    if isinstance(value, int | float):
        return repr(value)
    if isinstance(value, tuple) and [type(part) for part in value] == [int, int, int, int, bool, bool]:
        return f'"{_interval(*value)}"'
    if isinstance(value, list | tuple):
        more = ", …" if len(value) > 12 else ""
        return f"[{', '.join([spell(item) for item in value[:12]])}{more}]"
    return "…" if callable(value) else text_without_secrets(repr(value)).replace("datetime.", "")


def spell_out(value: Any) -> str:
    """A literal or an option, with as much of a list as can be read."""
    if isinstance(value, list):
        return f"[{_first_of(map(spell_out, value))}]"
    return value.__name__ if isinstance(value, type) else spell(value)


def _first_of(texts: Iterator[str]) -> str:
    shown, length = [], 0
    for text in islice(texts, MOST_ITEMS):
        shown.append(text)
        if (length := length + len(text) + 2) > _LONGEST_LIST:
            break
    return ", ".join(shown if next(texts, None) is None else [*shown, "…"])


def _interval(months: int, weeks: int, days: int, rest: int, counts_rows: bool, is_negative: bool) -> str:
    """A length of time as Polars spells it, such as `1d12h`."""
    parts = [(months, "mo"), (weeks, "w"), (days, "d")]
    for unit, size in [("i", 1)] if counts_rows else _TIME_UNITS:
        parts.append((rest // size, unit))
        rest %= size
    return "-" * is_negative + ("".join(f"{count}{unit}" for count, unit in parts if count) or "0s")


def render(expr: Expr, columns: Mapping[str, Value]) -> str:
    return cut(f"lit({expr.text})" if isinstance(expr, Constant) else _Renderer(expr, columns).text(expr))


def is_internal(column: str) -> bool:
    """Whether Polars or a cast made the column for its own use."""
    return "_POLARS_" in column or column.startswith((ALARM, BAD_KEY))


def cut(text: str) -> str:
    return text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "…"


def without_literals(expression: str, secrets: Collection[str]) -> str:
    """A rendered expression less these parts of its strings. A column's name stays whole."""
    spellings = [_quoted(secret)[1:-1] for secret in sorted(secrets, key=len, reverse=True)]

    def hidden(string: re.Match[str]) -> str:
        text = string[0]
        for spelling in () if string["column"] else spellings:
            text = text.replace(spelling, HIDDEN)
        return text

    return _STRING.sub(hidden, expression)


@lru_cache(maxsize=1024)
def _is_cipher(function: str) -> bool:
    return has_cipher(function.lower())


def _without_secrets(call: Call) -> Call:
    """Less the strings that a cipher is given, or that a column such as `api_key` is compared with."""
    is_comparison = call.name in ("==", "!=", "is_in")
    tests_a_secret = is_comparison and any(isinstance(arg, str) and is_secret_name(arg) for arg in call.args)
    if not (tests_a_secret or _is_cipher(call.name)):
        return call
    hidden = Constant(_quoted(HIDDEN), "")
    args = [hidden if isinstance(arg, Constant) and '"' in arg.text else arg for arg in call.args]
    return replace(call, args=args)


class _Renderer:
    def __init__(self, whole: Expr, columns: Mapping[str, Value]) -> None:
        self._whole, self._columns = whole, columns

    @cached_property
    def _has_redactions(self) -> bool:
        return any(call.name == REDACTED for call in calls_in(self._whole))

    def text(self, expr: Expr) -> str:
        expr = _without_redactions(expr)
        if isinstance(expr, str):
            return self._column(expr)
        if isinstance(expr, Constant):
            return expr.text
        expr = _without_secrets(expr)
        if expr.name in OPERATORS:
            return f"{self._operand(expr.args[0])} {expr.name} {self._operand(expr.args[1])}"
        return _FORMS.get(expr.name, _Renderer._call)(self, expr)

    def _column(self, name: str) -> str:
        if is_internal(name):
            # Polars numbers its own temporary columns differently on each run.
            value = self._columns.get(name)
            return f"({value.expression})" if value and value.expression else "col(…)"
        return f'col("{name}")' if name.isidentifier() else f"col({spell(name)})"

    def _operand(self, expr: Expr) -> str:
        if isinstance(expr, Call) and expr.name == "cast" and not (expr.options[1] or expr.shown):
            expr = expr.args[0]  # Polars puts these in to bring both sides to one type.
        expr = _without_redactions(expr)
        return (
            f"({self.text(expr)})" if isinstance(expr, Call) and expr.name in OPERATORS else self.text(expr)
        )

    def _receiver(self, expr: Expr) -> str:
        expr = _without_redactions(expr)
        if isinstance(expr, Constant):
            return f"lit({expr.text})"
        return (
            f"({self.text(expr)})" if isinstance(expr, Call) and expr.name in OPERATORS else self.text(expr)
        )

    def _argument(self, expr: Expr) -> str:
        """Where Polars would take a string for a column, it is written `lit("x")`."""
        is_string = isinstance(expr, Constant) and expr.text.startswith('"')
        return self._receiver(expr) if is_string else self.text(expr)

    def _options(self, call: Call) -> Sequence[Any] | None:
        """None where the plan does not show them."""
        # A trace takes hidden values out of `options` alone.
        if call.shown is not None and (
            all(type(option) is bool or option is ... for option in call.shown) or not self._has_redactions
        ):
            return call.shown
        return None if call.hidden is not None and not call.options else call.options

    def _call(self, call: Call) -> str:
        known = self._options(call)
        name, args, options = as_written(Written(call.name, call.args, known or ()))
        is_method = bool(args) and public_name(name) not in _FREE_STANDING
        takes_names = name == "is_between" if is_method else name != "datetime"
        text_of = self._argument if takes_names else self.text
        for_args, for_options = parameters_of(name)
        values = list(map(text_of, args[is_method:]))
        if name in ("replace", "replace_strict") and (mapping := _mapping(args[1:3])):
            values[:2], for_args = [mapping], for_args[1:]
        arguments = [*_given(for_args[is_method:], values), *_given(for_options, _spelt(options))]
        arguments.sort(key=lambda argument: argument[0] != POSITIONAL)
        texts = [text if label == POSITIONAL else f"{label}={text}" for label, text in arguments]
        is_open = known is None and not options and has_options(name)
        texts += ["…"] if is_open or any(option is ... for option in options) else []
        receiver = f"{self._receiver(args[0])}." if is_method else ""
        return f"{receiver}{public_name(name)}({', '.join(texts)})"

    def _listed(self, call: Call) -> str:
        return f"[{', '.join(map(self._argument, call.args))}]"

    def _cast(self, call: Call) -> str:
        strict, wraps = call.shown or (True, False)
        option = ", wrap_numerical=True" if wraps else "" if strict else ", strict=False"
        return f"{self._receiver(call.args[0])}.cast({call.options[0]}{option})"

    def _written(self, call: Call) -> str:
        template, operands = call.written or ("", [])
        texts = [
            self._receiver(arg) if f"{{{n}}}." in template else self._argument(arg)
            for n, arg in enumerate(operands)
        ]
        return template.format(*texts)

    def _python(self, call: Call) -> str:
        if len(call.args) == 1:
            return f"{self._receiver(call.args[0])}.map_batches(<Python function>)"
        return f"map_batches([{', '.join([self._argument(arg) for arg in call.args])}], <Python function>)"

    def _format(self, call: Call) -> str:
        arguments = [self._argument(arg) for arg in call.args]
        match call.options:
            case (str(text), list(offsets)):
                pieces = [text.encode()[start:end] for start, end in pairwise([0, *offsets, None])]
                arguments.insert(0, spell(b"{}".join(pieces).decode(errors="replace")))
            case ():
                arguments.insert(0, "…")
        return f"format({', '.join(arguments)})"

    def _when(self, call: Call) -> str:
        condition, then, otherwise = call.args
        text = f"when({self.text(condition)}).then({self._argument(then)})"
        if isinstance(otherwise, Call) and otherwise.name == "when":
            return f"{text}.{self._when(otherwise)}"
        rest = self._argument(otherwise)
        return text if rest == "None" or rest.startswith("lit(None).cast(") else f"{text}.otherwise({rest})"

    def _over(self, call: Call) -> str:
        mapping, partitions, *order = call.options
        keys = [
            spell(arg) if isinstance(arg, str) and not is_internal(arg) else self.text(arg)
            for arg in call.args[1:]
        ]
        keys[partitions:] = [f"order_by={key}" for key in keys[partitions:]]
        flags = zip(("descending", "nulls_last"), order, strict=False)
        is_open = mapping is None or (len(keys) > partitions and not order)
        keys += [f"{name}=True" for name, is_set in flags if is_set]
        keys += [f'mapping_strategy="{mapping}"'] if mapping in ("explode", "join") else []
        keys += ["…"] if is_open else []
        return f"{self._receiver(call.args[0])}.over({', '.join(keys)})"

    def _struct(self, call: Call) -> str:
        members = call.args if call.name == "struct" else call.args[1:]
        texts = [
            self._argument(arg) if arg == name else f"{self._receiver(arg)}.alias({spell(name)})"
            for name, arg in zip(call.options, members, strict=False)
        ]
        receiver = "" if call.name == "struct" else f"{self._receiver(call.args[0])}."
        return f"{receiver}{call.name}({', '.join(texts)})"


def _without_redactions(expr: Expr) -> Expr:
    """A redaction shows only where it has a text of its own."""
    while isinstance(expr, Call) and expr.name == REDACTED and not expr.written:
        expr = expr.args[0]
    return expr


def _spelt(options: Sequence[Any]) -> list[str | None]:
    return [None if option is ... else spell_out(option) for option in options]


def _given(parameters: Sequence[Parameter], texts: Iterable[str | None]) -> list[tuple[str, str]]:
    """The texts that are known and are not the default, each with the name of its parameter."""
    return [
        (name, text)
        for (name, default), text in zip(chain(parameters, repeat((POSITIONAL, None))), texts, strict=False)
        if text is not None and text != default and name != UNWRITTEN
    ]


def _mapping(sides: Sequence[Expr]) -> str | None:
    """The old and the new values of `replace` in pairs, unless a trace has hidden either."""
    match sides:
        case [Constant(data=list(old), value=None), Constant(data=list(new), value=None)] if len(old) == len(
            new
        ):
            pairs = (f"{spell_out(key)}: {spell_out(value)}" for key, value in zip(old, new, strict=True))
            return f"{{{_first_of(pairs)}}}"
    return None


_FORMS: dict[str, Callable[[_Renderer, Call], str]] = {
    "cast": _Renderer._cast,
    REDACTED: _Renderer._written,
    "when": _Renderer._when,
    LISTED: _Renderer._listed,
    "format": _Renderer._format,
    PYTHON_FUNCTION: _Renderer._python,
    "over": _Renderer._over,
    **dict.fromkeys(["struct", "struct.eval", "struct.with_fields"], _Renderer._struct),
}
