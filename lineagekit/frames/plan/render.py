"""Expressions as text for people, close to how they are written in Polars."""

import json
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

from lineagekit.frames.plan.functions import OPERATORS, PYTHON_FUNCTION, REDACTED
from lineagekit.frames.plan.nodes import Call, Constant, Expr
from lineagekit.model.build.values import Value
from lineagekit.model.hidden_columns import ALARM, BAD_KEY
from lineagekit.model.secrets.sql_ciphers import has_cipher
from lineagekit.model.secrets.text import HIDDEN, is_secret_name, text_without_secrets
from lineagekit.model.wording import words

_LONGEST = 2000
_quoted = json.JSONEncoder(ensure_ascii=False).encode
_STRING = re.compile(r'(?P<column>\bcol\()?"(?:[^"\\]|\\.)*+"?')
_FREE_STANDING = words("""
    all_horizontal any_horizontal arctan2 business_day_count coalesce concat_arr concat_list concat_str corr
    cum_fold cum_reduce date_range date_ranges datetime datetime_range datetime_ranges fold int_range
    int_ranges linear_space linear_spaces list max_horizontal mean_horizontal min_horizontal reduce repeat
    sum_horizontal time_range time_ranges
""")
_DURATION_PARTS = (
    "weeks",
    "days",
    "hours",
    "minutes",
    "seconds",
    "milliseconds",
    "microseconds",
    "nanoseconds",
)
_TIME_UNITS = (("h", 3600 * 10**9), ("m", 60 * 10**9), ("s", 10**9), ("ms", 10**6), ("us", 1000), ("ns", 1))
_FRIENDLY_NAMES = {"fill_null_with_strategy": "fill_null", "shift_and_fill": "shift"}
# A plan gives options by position. `_` marks one that is not shown, and a flag shows only when it is set.
_OPTION_NAMES = {
    **dict.fromkeys(["cum_count", "cum_max", "cum_min", "cum_prod", "cum_sum"], "reverse"),
    **dict.fromkeys(["arg_sort", "list.sort", "arr.sort"], "descending nulls_last"),
    **dict.fromkeys(["rolling_max", "rolling_mean", "rolling_min", "rolling_sum"], "window_size min_samples"),
    **dict.fromkeys(["rolling_std", "rolling_var", "rolling_quantile"], "window_size min_samples"),
    **dict.fromkeys(["diff", "hash", "int_range", "int_ranges", "std", "var", "is_in"], "_"),
    **dict.fromkeys(["cum_fold", "cum_reduce"], "_"),
    "rolling": "period",
    "gather_every": "offset n",
    "concat_str": "separator ignore_nulls",
    "fill_null_with_strategy": "strategy limit",
    "rank": "method descending",
    "round": "decimals",
    "sort": "_ nulls_last descending",
    "sort_by": "_ nulls_last descending",
    "str.contains": "literal",
    "str.replace": "n literal",
    "str.strptime": "format",
    "top_k": "reverse",
    "top_k_by": "reverse",
}


def spell(value: Any) -> str:
    """A literal or an option."""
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


def _interval(months: int, weeks: int, days: int, rest: int, counts_rows: bool, is_negative: bool) -> str:
    """A length of time as Polars spells it, such as `1d12h`."""
    parts = [(months, "mo"), (weeks, "w"), (days, "d")]
    for unit, size in [("i", 1)] if counts_rows else _TIME_UNITS:
        parts.append((rest // size, unit))
        rest %= size
    return "-" * is_negative + ("".join(f"{count}{unit}" for count, unit in parts if count) or "0s")


def render(expr: Expr, columns: Mapping[str, Value]) -> str:
    return cut(f"lit({expr.text})" if isinstance(expr, Constant) else _Renderer(columns).text(expr))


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


def _without_secrets(call: Call) -> Call:
    """Less the strings that a cipher is given, or that a column such as `api_key` is compared with."""
    is_comparison = call.name in ("==", "!=", "is_in")
    has_secret_column = any(isinstance(arg, str) and is_secret_name(arg) for arg in call.args)
    if not (has_cipher(call.name.lower()) or (is_comparison and has_secret_column)):
        return call
    hidden = Constant(_quoted(HIDDEN), "")
    args = [hidden if isinstance(arg, Constant) and '"' in arg.text else arg for arg in call.args]
    return replace(call, args=args)


class _Renderer:
    def __init__(self, columns: Mapping[str, Value]) -> None:
        self._columns = columns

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
        if isinstance(expr, Call) and expr.name == "cast" and not expr.options[1]:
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

    def _call(self, call: Call) -> str:
        if call.name in _FREE_STANDING or not call.args:
            return f"{call.name}({', '.join([*[self._argument(arg) for arg in call.args], *_options(call)])})"
        arguments = [*map(self.text, call.args[1:]), *_options(call)]
        name = _FRIENDLY_NAMES.get(call.name, call.name)
        return f"{self._receiver(call.args[0])}.{name}({', '.join(arguments)})"

    def _cast(self, call: Call) -> str:
        return f"{self._receiver(call.args[0])}.cast({call.options[0]})"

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

    def _duration(self, call: Call) -> str:
        parts = zip(_DURATION_PARTS, [self.text(arg) for arg in call.args], strict=False)
        return f"duration({', '.join([f'{name}={text}' for name, text in parts if text != '0'])})"

    def _format(self, call: Call) -> str:
        arguments = [self._argument(arg) for arg in call.args]
        match call.options:
            case (str(text), list(offsets)):
                pieces = [text.encode()[start:end] for start, end in pairwise([0, *offsets, None])]
                arguments.insert(0, spell(b"{}".join(pieces).decode(errors="replace")))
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
        keys += ["descending=True"] if order and order[0] else []
        keys += [f'mapping_strategy="{mapping}"'] if mapping in ("explode", "join") else []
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


def _options(call: Call) -> list[str]:
    if not call.options:
        return []
    if call.name not in _OPTION_NAMES:
        return [spell(option) for option in call.options if option is not None and type(option) is not bool]
    named = zip(_OPTION_NAMES[call.name].split(), call.options, strict=False)
    return [f"{name}={spell(option)}" for name, option in named if name != "_" and _is_set(option)]


def _is_set(option: Any) -> bool:
    return any(option) if isinstance(option, list) else option is not None and option is not False


_FORMS: dict[str, Callable[[_Renderer, Call], str]] = {
    "cast": _Renderer._cast,
    REDACTED: _Renderer._written,
    "when": _Renderer._when,
    "duration": _Renderer._duration,
    "format": _Renderer._format,
    PYTHON_FUNCTION: _Renderer._python,
    "over": _Renderer._over,
    **dict.fromkeys(["struct", "struct.eval", "struct.with_fields"], _Renderer._struct),
}
