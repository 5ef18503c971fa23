"""Running a script under a trace, as `python SCRIPT ARGS` would run it."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager
from pathlib import Path
from types import ModuleType, TracebackType
from typing import NamedTuple

from lineagekit.frames.tracing.callsite import Script
from lineagekit.frames.tracing.hooks import HOOK_FILE
from lineagekit.frames.tracing.main_module import install_main, joining_threads
from lineagekit.model.diagnostics import Diagnostic
from lineagekit.model.document import LineageDocument
from lineagekit.model.errors import LineageError
from lineagekit.runtime.trace.session import new_tracer, tracing

_INTERRUPTED = 130
_NOTHING_WRITTEN = (
    "The script wrote no dataset through Polars in this process, so it has no lineage. "
    "Write its results with a `write_*` or `sink_*` method."
)


class TracedRun(NamedTuple):
    document: LineageDocument
    exit_code: int
    root: Path
    """The folder that the document's files are named from."""


def trace_script(script: str, arguments: Sequence[str]) -> TracedRun:
    path = Path(script).absolute()
    try:
        source = path.read_bytes()
    except OSError as error:
        raise LineageError(f"{script} cannot be read: {error.strerror}. Name a Python script.") from error
    tracer, exit_code = new_tracer(str(path)), 0
    with (
        _as_main(path, [script, *arguments]) as module,
        tracing(tracer, vars(module)) as traced,
        joining_threads(),
    ):
        try:
            exec(compile(source, path, "exec", dont_inherit=True), vars(module))
        except BaseException as error:  # noqa: BLE001  Whatever ends the script, its lineage is still due.
            if exit_code := _end_as_python_does(error):
                tracer.builder.report(_failure(error, exit_code, tracer.script))
    if not exit_code and not traced.graph().steps:
        tracer.builder.report(Diagnostic("warning", "nothing-written", _NOTHING_WRITTEN, tracer.script.file))
    return TracedRun(traced.to_json(), exit_code, tracer.script.root)


@contextmanager
def _as_main(path: Path, argv: list[str]) -> Iterator[ModuleType]:
    kept = sys.argv, sys.path[:], sys.modules["__main__"], sys.stdout, sys.stderr
    module = install_main(path, argv)
    sys.path[: 0 if sys.flags.safe_path else 1] = [str(path.resolve().parent)]
    try:
        with chdir(Path.cwd()):
            yield module
    finally:
        sys.argv, sys.path[:], sys.modules["__main__"], sys.stdout, sys.stderr = kept


def _end_as_python_does(error: BaseException) -> int:
    if not isinstance(error, SystemExit):
        error.__traceback__ = _without_our_frames(error.__traceback__)
        sys.excepthook(type(error), error, error.__traceback__)
        return _INTERRUPTED if isinstance(error, KeyboardInterrupt) else 1
    if error.code is None or isinstance(error.code, int):
        return error.code or 0
    print(error.code, file=sys.stderr)
    return 1


def _entries(traceback: TracebackType | None) -> Iterator[TracebackType]:
    while traceback:
        yield traceback
        traceback = traceback.tb_next


def _without_our_frames(traceback: TracebackType | None) -> TracebackType | None:
    kept = None
    for entry in reversed(list(_entries(traceback))):
        if entry.tb_frame.f_code.co_filename not in (__file__, HOOK_FILE):
            kept = TracebackType(kept, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return kept


def _failure(error: BaseException, exit_code: int, script: Script) -> Diagnostic:
    """The error's own text is left out, since it may quote data or a password."""
    entries = _entries(error.__traceback__)
    lines = [entry.tb_lineno for entry in entries if entry.tb_frame.f_code.co_filename == script.path]
    cause = f"exited with {exit_code}" if isinstance(error, SystemExit) else f"raised {type(error).__name__}"
    message = (
        f"The script {cause}, so what it would have written later is missing. Fix it and trace it again."
    )
    line = lines[-1] if lines else getattr(error, "lineno", None)
    return Diagnostic("error", "script-failed", message, script.file, line)
