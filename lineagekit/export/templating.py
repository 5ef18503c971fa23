"""The Jinja2 environment of every report, and where its templates are found."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import FileSystemLoader, StrictUndefined, TemplateError, TemplateSyntaxError
from jinja2.sandbox import SandboxedEnvironment

from lineagekit.export.escaping import (
    markdown_block,
    markdown_code,
    markdown_message,
    markdown_text,
    mermaid_text,
)
from lineagekit.model.errors import LineageError

_PACKAGE = Path(__file__).parent.parent
# A wheel holds the templates inside the package; a checkout, beside it.
BUILT_IN = _PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent / "templates"


@cache
def _environment(overrides: Path | None) -> SandboxedEnvironment:
    environment = SandboxedEnvironment(
        loader=FileSystemLoader([overrides, BUILT_IN] if overrides else [BUILT_IN], encoding="utf-8-sig"),
        autoescape=lambda name: bool(name and name.endswith(".html.j2")),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        text=markdown_text,
        message=markdown_message,
        code=markdown_code,
        block=markdown_block,
        label=mermaid_text,
    )
    return environment


def render(template: str, overrides: Path | None = None, /, **context: Any) -> str:
    """Fill a template. A file of the same name in the folder `overrides` is used in its place."""
    try:
        return _environment(overrides).get_template(template).render(context)
    except TemplateSyntaxError as error:
        raise LineageError(
            f"{error.filename}:{error.lineno}: {error.message}. Correct the template."
        ) from error
    except TemplateError as error:
        raise LineageError(
            f"The template {template} failed: {error}. Compare it with the built-in one."
        ) from error
