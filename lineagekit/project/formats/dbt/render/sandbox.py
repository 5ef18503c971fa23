"""Jinja as dbt sets it up, with limits."""

import re
import time
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from types import BuiltinFunctionType
from typing import Any

import yaml
from jinja2 import Template, TemplateError, TemplateSyntaxError, Undefined, nodes
from jinja2.exceptions import SecurityError
from jinja2.runtime import Context
from sqlglot.errors import SqlglotError

from lineagekit.project.formats.dbt.render.guesses import note_use_of
from lineagekit.project.formats.dbt.render.lines import mark_lines
from lineagekit.project.formats.dbt.render.run_values import RunValue, note_lookup, passed_through, true_value
from lineagekit.project.formats.sql.templates import BoundedSandbox, limited

MOST_SECONDS = 60
FAILURES = (
    TemplateError,
    ArithmeticError,
    AttributeError,
    LookupError,
    RecursionError,
    SqlglotError,
    TypeError,
    ValueError,
    re.error,
    yaml.YAMLError,
)
"""What a template can raise."""

_MACRO = "macro"
_SAME = ("as_text", "as_bool", "as_number", "as_native")
_OF_ONE_VALUE = ("abs", "capitalize", "float", "int", "lower", "round", "string", "title", "trim", "upper")
_TESTS_OF_TYPE = ("float", "integer", "iterable", "mapping", "none", "number", "sequence", "string")


class Returned(BaseException):
    """Carries the value of `return(...)` out of a macro. Jinja swallows some other exceptions."""

    def __init__(self, value: Any) -> None:
        self.value = value


class _Names(Mapping[str, Any]):
    """Those of the model that is being rendered. With these, a macro is compiled once for all models."""

    def __init__(self, sandbox: "DbtSandbox") -> None:
        self._sandbox = sandbox

    def __getitem__(self, name: str) -> Any:
        try:
            return self._sandbox.names[name]
        except KeyError:
            return self._sandbox.globals[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._sandbox.names)

    def __len__(self) -> int:
        return len(self._sandbox.names)


class DbtSandbox(BoundedSandbox):
    def __init__(self) -> None:
        super().__init__()
        self.undefined, self.keep_trailing_newline = Undefined, False
        self.add_extension("jinja2.ext.do")
        self.add_extension("jinja2.ext.loopcontrols")
        self.filters.update(
            dict.fromkeys(_SAME, lambda value: value), is_list=lambda value: isinstance(value, list)
        )
        self.filters.update(
            {name: partial(passed_through, name, self.filters[name]) for name in _OF_ONE_VALUE}
        )
        self.filters["replace"] = _replace
        self.tests.update({name: _of_true_value(self.tests[name]) for name in _TESTS_OF_TYPE})
        self.names: Mapping[str, Any] = {}
        self._shared: Any = _Names(self)
        self._templates: dict[tuple[str, bool], Template] = {}
        self._deadline = 0.0

    def start(self) -> None:
        """The limits count from here."""
        self.iterations, self._deadline = 0, time.monotonic() + MOST_SECONDS

    def text_of(self, code: str, *, marks_lines: bool = False) -> str:
        """What `code` makes of the present `names`. Raises one of `FAILURES`."""
        if (code, marks_lines) not in self._templates:
            tree = self.parse(code)
            if marks_lines:
                mark_lines(tree)
            self._templates[code, marks_lines] = self.from_string(tree)
        template = self._templates[code, marks_lines]
        try:
            return limited(template.root_render_func(template.new_context(self._shared, shared=True)))
        except Returned as returned:
            raise TemplateError("`return` stands outside a macro") from returned

    def line_of(self, error: BaseException, code: str) -> int | None:
        """The line of `code` at which it failed."""
        template = self._templates.get((code, True))
        frame = error.__traceback__
        if template is None:
            return error.lineno if isinstance(error, TemplateSyntaxError) else None
        while frame:
            if frame.tb_frame.f_globals is template.root_render_func.__globals__:
                return template.get_corresponding_lineno(frame.tb_lineno)
            frame = frame.tb_next
        return None

    def macro_of(self, code: str) -> Callable[..., Any]:
        tree = self.parse(code)
        definition = tree.find(nodes.Macro)
        if definition is None:
            raise TemplateError("this is no macro")
        # Under its own name, a macro that calls itself would get round the catching of its `return`.
        definition.name = _MACRO
        macro: Callable[..., Any] = getattr(
            self.from_string(tree).make_module(self._shared, shared=True), _MACRO
        )
        return macro

    def getitem(self, obj: Any, argument: Any) -> Any:
        note_lookup(argument, obj)
        return super().getitem(obj, argument)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        # The limits hold for the true values.
        super().call_binop(context, operator, true_value(left), true_value(right))
        return self.binop_table[operator](left, right)

    def call(self, context: Context, function: Any, /, *arguments: Any, **options: Any) -> Any:
        if time.monotonic() > self._deadline:
            raise SecurityError(f"it takes over {MOST_SECONDS} seconds")
        if isinstance(getattr(function, "__self__", None), str) and function.__name__ == "join":
            return function(str(item) if isinstance(item, RunValue) else item for item in arguments[0])
        if type(getattr(function, "__self__", None)) is str and function.__name__ == "replace":
            arguments = tuple(str(given) if isinstance(given, RunValue) else given for given in arguments)
        if isinstance(function, BuiltinFunctionType) and function.__name__ == "get" and arguments:
            note_lookup(arguments[0], function.__self__)
        if _is_of_patterns(function):
            note_use_of(arguments)
        if _computes(function) and any(
            isinstance(given, RunValue) for given in (*arguments, *options.values())
        ):
            own = {
                name: value for name, value in options.items() if name not in ("_loop_vars", "_block_vars")
            }
            return passed_through(function.__name__, function, *arguments, **own)
        return super().call(context, function, *arguments, **options)


def _replace(text: Any, old: Any, new: Any, count: int | None = None) -> Any:
    """Jinja's own makes plain text of a run value or an unknown answer."""
    if isinstance(text, RunValue):
        return passed_through("replace", _replace, text, old, new, *([] if count is None else [count]))
    kept = text if isinstance(text, str) else str(text)
    return kept.replace(str(old), str(new), -1 if count is None else count)


def _of_true_value(test: Any) -> Callable[[Any], bool]:
    return lambda value: test(true_value(value))


def _is_of_patterns(function: Any) -> bool:
    is_a_method = isinstance(function, BuiltinFunctionType) and isinstance(function.__self__, re.Pattern)
    return is_a_method or getattr(function, "__module__", None) == "re"


def _computes(function: Any) -> bool:
    """Whether it is one of Python's functions that need true values, and do not just keep them."""
    if isinstance(function, BuiltinFunctionType):
        return not isinstance(function.__self__, list | dict | set)
    return callable(function) and getattr(function, "__module__", None) in ("datetime", "re")
