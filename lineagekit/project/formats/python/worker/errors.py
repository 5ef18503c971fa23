"""What went wrong in users' code, in words that are the same on every machine and hold no secret."""

import os
import re
import sys
import traceback
from pathlib import Path

from polars.exceptions import ColumnNotFoundError, PanicException, PolarsError

from lineagekit.model.diagnostics import Location
from lineagekit.model.errors import LineageError
from lineagekit.model.secrets.text import is_secret_variable, prose_without_secrets
from lineagekit.project.formats.python.messages import Failure, FailureKind
from lineagekit.project.formats.python.worker.storage.files import NoSchema
from lineagekit.project.formats.python.worker.variables import variables_behind
from lineagekit.project.formats.python.worker.workplace import Workplace
from lineagekit.sandbox.guard import Refused

USER_CODE_FAILURES = (Exception, SystemExit, KeyboardInterrupt, PanicException)
"""Users' code may raise anything, and the other steps must still be read."""

_DENIED = re.compile("permission denied|operation not permitted|readonly database", re.IGNORECASE)
_SHORTEST_VALUE = 4
_LONGEST_TEXT = 400
_REFUSALS = {
    "write": "write `{}`, which is outside the project",
    "connection": "connect to {}",
    "process": "start or signal `{}`",
}


def failure_of(error: BaseException, workplace: Workplace, last_words: str = "") -> Failure:
    """`last_words` are what the code wrote to standard error before it exited."""
    chain = _chain(error)
    at = next(filter(None, (_location(link, workplace) for link in chain)), Location(None, None))
    for link in chain:
        if isinstance(link, NoSchema):
            return Failure("schema", "", "", *(_location(link, workplace) or at), link.dataset)
    for link in chain:
        if isinstance(link, Refused):
            return Failure("refused", "", refusal_text(link, workplace), *at)
    raised = error
    if isinstance(error, LineageError):
        if not isinstance(error.__context__, PolarsError):
            return Failure("usage", "", cleaned(str(error), workplace), *at)
        raised = error.__context__
    text = _text_of(raised, last_words)
    if _DENIED.search(text):
        return Failure("refused", "", "write outside the project, or to connect", *at)
    variables = variables_behind(chain, workplace)
    return Failure(_kind(raised), type(raised).__name__, _shortened(text, workplace), *at, None, variables)


def _text_of(error: BaseException, last_words: str) -> str:
    if isinstance(error, SystemExit) and isinstance(error.code, int):
        after = f" after {last_words!r}" if last_words else ""
        return f"exit code {error.code}{after}"
    return error.msg if isinstance(error, SyntaxError) else str(error)


def _shortened(text: str, workplace: Workplace) -> str:
    # Pydantic quotes what it was given, which may be all the settings.
    text = re.sub(r" \[type=.*|\n *For further information.*", "", text)
    # Polars appends the whole plan after a blank line.
    text = cleaned(text.partition("\n\n")[0], workplace)
    return " ".join(text.split())[:_LONGEST_TEXT].rstrip(".")


def refusal_text(refused: Refused, workplace: Workplace) -> str:
    target = Path(refused.target).name if refused.kind != "connection" else refused.target
    return _REFUSALS[refused.kind].format(cleaned(target, workplace))


def _kind(error: BaseException) -> FailureKind:
    if isinstance(error, ColumnNotFoundError):
        return "column"
    return "polars" if isinstance(error, PolarsError) else "python"


def _chain(error: BaseException) -> list[BaseException]:
    chain = [error]
    while (inner := chain[-1].__cause__ or chain[-1].__context__) and inner not in chain:
        chain.append(inner)
    return chain


def _location(error: BaseException, workplace: Workplace) -> Location | None:
    """The last line of the project's own code that `error` passed through."""
    locations = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        locations.append((error.filename, error.lineno or 1))
    for file, line in reversed(locations):
        if workplace.is_own(file):
            return Location(workplace.shown(file), line)
    return None


def cleaned(text: str, workplace: Workplace) -> str:
    for name, value in _variables_in(text, workplace):
        text = text.replace(value, f"<env {name}>")
    scratch = workplace.scratch
    text = re.sub(re.escape(str(scratch.folder / "tmp")) + r"[^\s'\"]*", "<temporary>", text)
    for folder in (workplace.root, workplace.real_root):
        text = text.replace(f"{folder}{os.sep}", "").replace(str(folder), ".")
    text = re.sub(
        re.escape(str(scratch.folder)) + r"[^\s'\"]*", lambda path: workplace.location(path[0]), text
    )
    for folder in (Path(sys.prefix), Path(sys.base_prefix)):
        text = re.sub(re.escape(f"{folder}{os.sep}lib") + r"\S*?python[\d.]+/(site-packages/)?", "", text)
    text = re.sub(r" at 0x[0-9a-f]+", "", text)
    return prose_without_secrets(text)


def _variables_in(text: str, workplace: Workplace) -> list[tuple[str, str]]:
    """Those that the code names, or whose names say that they are secret. The longest values come first."""
    present = []
    for name, value in os.environ.items():
        if len(value) < _SHORTEST_VALUE or value not in text:
            continue
        is_set_by_us = name == "PWD" or workplace.is_own(value) or name in workplace.made_up_variables
        if not is_set_by_us:
            present.append((name, value))
    if not present:
        return []
    code = workplace.code().upper()
    named = [(name, value) for name, value in present if name.upper() in code or is_secret_variable(name)]
    return sorted(named, key=lambda variable: (-len(variable[1]), variable[0]))
