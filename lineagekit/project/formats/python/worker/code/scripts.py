"""Running a script, a module or a notebook as its user would."""

import __future__

import ast
import os
import sys
from importlib import import_module
from importlib.util import spec_from_file_location
from pathlib import Path

from lineagekit.frames.tracing.main_module import install_main, joining_threads
from lineagekit.model.diagnostics import Diagnostic
from lineagekit.project.formats.python.messages import ScriptJob
from lineagekit.project.formats.python.notebooks import read_notebook
from lineagekit.project.formats.python.worker.clues import ClueCollector
from lineagekit.project.formats.python.worker.code.functions import awaited
from lineagekit.project.formats.python.worker.storage.unconnected import Unconnected

_AS_IN_A_NOTEBOOK = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT | __future__.annotations.compiler_flag


def unpack_notebook(path: Path, file: str) -> list[Diagnostic]:
    """Puts the notebook's Python in place of its copy, where the tracer reads the lines that run."""
    notebook = read_notebook(path.read_text(encoding="utf-8-sig"))
    path.write_text(notebook.source, encoding="utf-8")
    message = (
        "`%{}` is not run, so what it reads and writes is missing. Write it in Python, or list its file."
    )
    return [
        Diagnostic("warning", "not-followed", message.format(name), file, n) for n, name in notebook.skipped
    ]


def run_script(job: ScriptJob, path: Path, clues: ClueCollector) -> None:
    is_notebook = path.suffix == ".ipynb"
    module = install_main(path, [str(path), *job.arguments])
    if job.module:
        name = f"{job.module}.__main__" if path.stem == "__main__" else job.module
        module.__spec__, module.__package__ = spec_from_file_location(name, path), name.rpartition(".")[0]
    else:
        sys.path.insert(0, str(path.parent))
    if is_notebook:
        os.chdir(path.parent)
        vars(module).update(display=lambda *_, **__: None, get_ipython=lambda: Unconnected(None))
    flags = _AS_IN_A_NOTEBOOK if is_notebook else 0
    code = compile(path.read_bytes(), path, "exec", flags, dont_inherit=True)
    clues.add_code([*(part for word in job.arguments for part in word.split("=")), code], vars(module))
    with joining_threads():
        try:
            if module.__package__:
                import_module(module.__package__)
            awaited(eval(code, vars(module)))
        except SystemExit as stop:
            if stop.code not in (0, None):
                raise
