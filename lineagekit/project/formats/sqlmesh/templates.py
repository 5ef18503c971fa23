"""Jinja as SQLMesh has it, in a sandbox."""

from collections.abc import Mapping
from typing import Any

from jinja2 import StrictUndefined, TemplateError

from lineagekit.project.formats.sql.templates import BoundedSandbox, limited

TEMPLATE_FAULTS = (TemplateError, ArithmeticError, LookupError, TypeError, ValueError, RecursionError)


def sandbox() -> BoundedSandbox:
    environment = BoundedSandbox()
    environment.undefined = StrictUndefined
    environment.add_extension("jinja2.ext.do")
    environment.add_extension("jinja2.ext.loopcontrols")
    return environment


def fill(template: str, names: Mapping[str, Any]) -> str:
    """Raises one of `TEMPLATE_FAULTS`."""
    return limited(sandbox().from_string(template).generate(names))
