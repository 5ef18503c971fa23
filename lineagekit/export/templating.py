"""The Jinja2 environment of every report, and where its templates are found."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from jinja2 import FunctionLoader, StrictUndefined, TemplateError, TemplateSyntaxError
from jinja2.loaders import split_template_path
from jinja2.sandbox import SandboxedEnvironment

from lineagekit.export.escaping import (
    markdown_block,
    markdown_code,
    markdown_heading,
    markdown_message,
    markdown_text,
    mermaid_text,
)
from lineagekit.model.errors import LineageError
from lineagekit.model.io.files import read_text

_TEMPLATE_LIMIT_MB = 16
_PACKAGE = Path(__file__).parent.parent
# A wheel holds the templates inside the package; a checkout, beside it.
BUILT_IN = _PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent / "templates"


def _source(folders: list[Path], name: str) -> tuple[str, str, Callable[[], bool]] | None:
    """A template's text and path, and a test of whether the file is still as it was."""
    for path in (folder.joinpath(*split_template_path(name)) for folder in folders):
        if path.is_file():
            break
    else:
        return None
    changed = path.stat().st_mtime_ns
    text = read_text(path, limit_mb=_TEMPLATE_LIMIT_MB)
    return text, str(path), lambda: path.is_file() and path.stat().st_mtime_ns == changed


@cache
def _environment(overrides: Path | None) -> SandboxedEnvironment:
    environment = SandboxedEnvironment(
        loader=FunctionLoader(partial(_source, [overrides, BUILT_IN] if overrides else [BUILT_IN])),
        autoescape=lambda name: bool(name and name.endswith(".html.j2")),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        text=markdown_text,
        heading=markdown_heading,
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
