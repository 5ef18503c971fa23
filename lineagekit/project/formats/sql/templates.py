"""Filling `{{ ds }}` and `${env}` in SQL that is not dbt's."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from jinja2 import StrictUndefined, TemplateError, TemplateSyntaxError, UndefinedError
from jinja2.exceptions import SecurityError
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment

from lineagekit.model.diagnostics import Diagnostic

_MOST_CHARACTERS = 64 << 20
_MOST_ITERATIONS = 1_000_000
_SET_IT = "Set it under [vars] in lineagekit.toml."
_JINJA = re.compile(r"\{\{-?\s*[A-Za-z_]|\{%-?\s*[a-z]|\{#")
_DBT = re.compile(r"\{\{-?\s*(ref|source|config)\s*\(")
_DOLLAR = re.compile(r"\$\{(?:(?:hivevar|hiveconf|var):)?([A-Za-z_][\w.]*)\}")
_TEXT_OR_PLACEHOLDER = re.compile(
    r"'[^']*'|--[^\n]*|/\*.*?(?:\*/|\Z)|(?:\{\{-?|\$\{)\s*(?P<name>[A-Za-z_][\w.:]*)|(?P<tag>\{%)", re.DOTALL
)
_ALSO_IN_DOUBLE_QUOTES = re.compile(
    r'""".*?"""|"(?:[^"\\]|\\.)*+"|' + _TEXT_OR_PLACEHOLDER.pattern, re.DOTALL
)
_NOTEBOOK = "-- Databricks notebook source"


class _Placeholder(StrictUndefined):
    """An unset variable stays as it was written, which is harmless inside a SQL string."""

    def __str__(self) -> str:  # type: ignore[override]
        return f"{{{{ {self._undefined_name} }}}}"

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name in ("unsafe_callable", "alters_data", "jinja_pass_arg"):
            raise AttributeError(name)
        return _Placeholder(name=f"{self._undefined_name}.{name}")

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self


class BoundedSandbox(SandboxedEnvironment):
    intercepted_binops: ClassVar[frozenset[str]] = frozenset({"*", "**"})  # type: ignore[misc]

    def __init__(self) -> None:
        super().__init__(undefined=_Placeholder, keep_trailing_newline=True)
        self.iterations = 0
        self.globals["range"] = self._counted_range

    def _counted_range(self, *bounds: int) -> range:
        self.iterations += len(range(*bounds))
        if self.iterations > _MOST_ITERATIONS:
            raise SecurityError(f"its loops run more than {_MOST_ITERATIONS:,} times")
        return range(*bounds)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        sizes = [abs(side) if isinstance(side, int | float) else len(side) for side in (left, right)]
        repeats = operator == "*" and not all(isinstance(side, int | float) for side in (left, right))
        if (repeats and sizes[0] * sizes[1] > _MOST_CHARACTERS) or (operator == "**" and sizes[1] > 64):
            raise SecurityError(f"the result of `{operator}` is too large")
        return super().call_binop(context, operator, left, right)


def fill_template(
    text: str, variables: Mapping[str, Any], file: str | None, *, double_quotes_make_text: bool
) -> str | Diagnostic:
    """`text` with its variables filled in, or the reason why it is not SQL yet."""
    if "{" not in text:
        return text
    if found := _DBT.search(text):
        message = (
            "This is a dbt model, which cannot be read apart from its project. "
            "Give lineagekit the folder of dbt_project.yml, or name that under `dbt` in lineagekit.toml."
        )
        return Diagnostic("error", "dbt-not-compiled", message, file, _line_at(text, found.start()))
    pattern = _ALSO_IN_DOUBLE_QUOTES if double_quotes_make_text else _TEXT_OR_PLACEHOLDER
    text = _DOLLAR.sub(lambda found: str(variables.get(found[1], found[0])), text)
    if _JINJA.search(text):
        try:
            text = limited(BoundedSandbox().from_string(text).generate(variables))
        except (TemplateError, ArithmeticError, TypeError, ValueError, RecursionError) as error:
            # Braces that stand only inside strings, as in Postgres' '{{a,b},{c,d}}', need not be a template.
            if _placeholder_in_code(text, pattern):
                return _template_failed(error, file)
    # A notebook's own parameters get their values when it runs, and are read as such.
    if not text.startswith(_NOTEBOOK) and (found := _placeholder_in_code(text, pattern)):
        message = f"`{found['name']}` has no value, so the file is not read. {_SET_IT}"
        return Diagnostic("error", "unset-variable", message, file, _line_at(text, found.start()))
    return text


def limited(output: Iterable[str]) -> str:
    """All that a template writes, unless that is too much."""
    pieces, size = [], 0
    for piece in output:
        pieces.append(piece)
        if (size := size + len(piece)) > _MOST_CHARACTERS:
            raise SecurityError(f"it makes more than {_MOST_CHARACTERS >> 20} MB of SQL")
    return "".join(pieces)


def _template_failed(error: Exception, file: str | None) -> Diagnostic:
    line = error.lineno if isinstance(error, TemplateSyntaxError) else None
    frame = error.__traceback__
    while frame:
        line = frame.tb_lineno if frame.tb_frame.f_code.co_filename == "<template>" else line
        frame = frame.tb_next
    if isinstance(error, UndefinedError):
        message = f"{error}, so the file is not read. {_SET_IT}"
        return Diagnostic("error", "unset-variable", message, file, line)
    message = f"The template cannot be filled: {str(error).rstrip('.')}. Correct it, or exclude the file."
    return Diagnostic("error", "bad-template", message, file, line)


def _placeholder_in_code(text: str, pattern: re.Pattern[str]) -> re.Match[str] | None:
    return next((found for found in pattern.finditer(text) if found.lastgroup), None)


def _line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1
