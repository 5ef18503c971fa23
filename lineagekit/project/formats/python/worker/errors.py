"""What went wrong in users' code, in words that are the same on every machine and hold no secret."""

import os
import re
import sys
import traceback
from pathlib import Path

from polars.exceptions import ColumnNotFoundError, PanicException, PolarsError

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
    file, line = next(filter(None, (_place(link, workplace) for link in chain)), (None, None))
    if missing := next((link for link in chain if isinstance(link, NoSchema)), None):
        return Failure("schema", "", "", *(_place(missing, workplace) or (file, line)), missing.dataset)
    if refused := next((link for link in chain if isinstance(link, Refused)), None):
        return Failure("refused", "", refusal_text(refused, workplace), file, line)
    if isinstance(error, LineageError) and not isinstance(error.__context__, PolarsError):
        return Failure("usage", "", cleaned(str(error), workplace), file, line)
    raised = error.__context__ if isinstance(error, LineageError) and error.__context__ else error
    text = raised.msg if isinstance(raised, SyntaxError) else str(raised)
    if isinstance(raised, SystemExit) and isinstance(raised.code, int):
        text = f"exit code {raised.code}{' after ' + repr(last_words) if last_words else ''}"
    if _DENIED.search(text):
        return Failure("refused", "", "write outside the project, or to connect", file, line)
    variables = variables_behind(chain, workplace)
    # Pydantic quotes what it was given, which may be all the settings.
    text = re.sub(r" \[type=.*|\n *For further information.*", "", text)
    # Polars appends the whole plan after a blank line.
    text = " ".join(cleaned(text.partition("\n\n")[0], workplace).split())[:_LONGEST_TEXT].rstrip(".")
    return Failure(_kind(raised), type(raised).__name__, text, file, line, None, variables)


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


def _place(error: BaseException, workplace: Workplace) -> tuple[str, int | None] | None:
    """The last line of the project's own code that `error` passed through."""
    locations = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        locations.append((error.filename, error.lineno or 1))
    own = [(file, line) for file, line in locations if workplace.is_own(file)]
    return (workplace.shown(own[-1][0]), own[-1][1]) if own else None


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
    present = [(name, v) for name, v in os.environ.items() if len(v) >= _SHORTEST_VALUE and v in text]
    present = [(name, value) for name, value in present if name != "PWD" and not workplace.is_own(value)]
    present = [(name, value) for name, value in present if name not in workplace.made_up_variables]
    code = workplace.code().upper() if present else ""
    named = [(name, value) for name, value in present if name.upper() in code or is_secret_variable(name)]
    return sorted(named, key=lambda variable: (-len(variable[1]), variable[0]))
