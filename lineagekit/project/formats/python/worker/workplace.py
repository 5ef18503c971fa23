"""What stays the same from one run to the next: the guard, the scratch copy and the hooks."""

import linecache
import os
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib import invalidate_caches
from pathlib import Path
from types import ModuleType
from typing import Any, Protocol

from lineagekit.frames.tracing.callsite import calling_frames
from lineagekit.frames.tracing.dataflow.codebase import PACKAGE
from lineagekit.frames.tracing.hooks import Call, Observer, calling_as, hooked
from lineagekit.model.diagnostics import Location
from lineagekit.project.formats.python.messages import Question, Setup
from lineagekit.project.formats.python.worker.pools import use_threads_for_processes
from lineagekit.sandbox.channel import Parent
from lineagekit.sandbox.child import limit_file_size, settle_in
from lineagekit.sandbox.file_calls import FileCalls
from lineagekit.sandbox.guard import Refused
from lineagekit.sandbox.process import ERROR_LOG
from lineagekit.sandbox.scratch import AsOnDisk, Contents, Scratch

_STANDARD_LIBRARY = (str(Path(os.__file__).parent) + os.sep, "<")
_FOLDERS_IN_HOME = ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")
_LONGEST_LAST_WORDS = 1000
_PROGRAM_EVENTS = frozenset(["subprocess.Popen", "os.system", "os.posix_spawn", "os.spawn"])
_GLOB_EVENTS = frozenset(["glob.glob", "pathlib.Path.glob", "pathlib.Path.rglob"])


class Listener(Protocol):
    """Hears what the code does beside calling Polars."""

    def on_refusal(self, refused: Refused) -> None: ...

    def on_program(self) -> None: ...

    def on_glob(self, pattern: str) -> None: ...

    def on_statement(self, *, gives_rows: bool) -> None: ...

    def on_table_written(self, name: str, columns: list[str]) -> None: ...

    def for_sqlite(self, path: str) -> str:
        """The file to open in its place."""


class Workplace(ExitStack):
    def __init__(self, folder: Path, parent: Parent, setup: Setup) -> None:
        super().__init__()
        self.parent, self.real_root = parent, Path(setup.root)
        self.listener: Listener | None = None
        self.made_up_variables: Collection[str] = ()
        self.answers: Sequence[tuple[Question, Any]] = ()
        """Those that came with the request."""
        self._observers: Sequence[Observer] = ()
        self.scratch = Scratch(folder)
        self.root = self.scratch.twin(self.real_root)
        self.calls = FileCalls(self.scratch)
        self.imported: dict[str, Any] = {}
        """What each file or target gave, for as long as the project's modules stay loaded."""
        if not setup.shows_output:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        settle_in(folder, self._on_refusal)
        if setup.file_limit_mb:
            limit_file_size(setup.file_limit_mb)
        self._move_in(setup.import_path)
        self.calls.install()
        sys.addaudithook(self._audit)
        use_threads_for_processes(self)
        self.enter_context(hooked(self, list))

    def _move_in(self, import_path: list[str]) -> None:
        self.scratch.create()
        self.root.mkdir(parents=True)
        os.chdir(self.root)
        os.environ.update(HOME=str(self.scratch.home), USERPROFILE=str(self.scratch.home), PWD=str(self.root))
        for name in _FOLDERS_IN_HOME:
            os.environ.pop(name, None)
        is_package = (self.real_root / "src/__init__.py").exists()
        first = [self.root] if is_package else [self.root, self.root / "src"]
        sys.path[:] = dict.fromkeys([*map(str, first), *map(self._in_copy, import_path)])
        self.import_path = sys.path[:]

    def _in_copy(self, folder: str) -> str:
        path = Path(folder)
        is_installed = {"site-packages", "dist-packages"} & {*path.parts} or path.is_relative_to(
            sys.base_prefix
        )
        is_the_projects = path.is_relative_to(self.real_root) and not is_installed
        return str(self.scratch.twin(path)) if is_the_projects else folder

    def ask(self, name: str, *arguments: Any) -> Any:
        question = Question(name, arguments)
        for asked, answer in self.answers:
            if asked == question:
                return answer
        with calling_as("polars"):
            return self.parent.ask(question)

    @contextmanager
    def running(
        self, contents: Contents, observers: Sequence[Observer], listener: Listener
    ) -> Iterator[None]:
        """One run, after which the scratch copy is as it was."""
        self.scratch.contents, self._observers, self.listener = contents, observers, listener
        try:
            yield
        finally:
            self.scratch.contents, self._observers, self.listener = AsOnDisk(), (), None
            with self.calls.paused():
                os.chdir(self.root)
                self.scratch.reset()
                self.calls.adopted.clear()

    def before(self, call: Call) -> None:
        for observer in self._observers:
            observer.before(call)

    def after(self, call: Call, result: Any) -> Any:
        for observer in self._observers:
            result = observer.after(call, result)
        return result

    def born(self, made: Any) -> None:
        for observer in self._observers:
            observer.born(made)

    def _on_refusal(self, refused: Refused) -> None:
        if self.listener:
            self.listener.on_refusal(refused)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _PROGRAM_EVENTS and self.listener:
            self.listener.on_program()
        elif event in _GLOB_EVENTS and self.listener and not self.calls.is_paused:
            parts = arguments[:1] if event == "glob.glob" else arguments
            joint = "/**/" if event.endswith("rglob") else "/"
            self.listener.on_glob(joint.join(map(os.fsdecode, parts)))

    def error_output_size(self) -> int:
        return os.fstat(2).st_size

    def last_words(self, since: int) -> str:
        """The last line of standard error past the size `since`, where argparse says what it lacks."""
        with suppress(ValueError):  # The code may have closed it.
            sys.stderr.flush()
        with self.calls.paused(), (self.scratch.folder / ERROR_LOG).open("rb") as log:
            log.seek(max(since, self.error_output_size() - _LONGEST_LAST_WORDS))
            return log.read().decode(errors="replace").strip().rpartition("\n")[2]

    def is_own(self, file: str) -> bool:
        return file.startswith(str(self.scratch.folder))

    def own_modules(self) -> dict[str, ModuleType]:
        return {name: module for name, module in list(sys.modules.items()) if self._holds(module)}

    def namespaces(self) -> list[dict[str, Any]]:
        return [vars(module) for module in self.own_modules().values()] + [
            step.function.__globals__
            for imported in self.imported.values()
            for step in imported.steps[:1]
            if hasattr(step.function, "__globals__")
        ]

    def _holds(self, module: ModuleType) -> bool:
        names = getattr(module, "__dict__", {})
        folders = getattr(names.get("__path__"), "_path", None) or ()
        return any(isinstance(path, str) and self.is_own(path) for path in (names.get("__file__"), *folders))

    def code(self) -> str:
        """The text of the project's code that has been looked at in this process."""
        with self.calls.paused():
            files = sorted(
                file for file in self.scratch.folder.rglob("*") if file.suffix in (".py", ".ipynb")
            )
            return "".join(line for file in files for line in linecache.getlines(str(file)))

    def forget_modules(self) -> None:
        for name in self.own_modules():
            del sys.modules[name]
        self.imported.clear()
        sys.path[:] = self.import_path
        invalidate_caches()

    def shown(self, file: str) -> str:
        """A file in the copy, as outputs spell it."""
        return Path(os.path.relpath(file, self.root)).as_posix()

    def callsite(self) -> Location:
        """The line of the project's code that is running."""
        own = (frame for frame in calling_frames() if self.is_own(frame.f_code.co_filename))
        frame = next(own, None)
        return (
            Location(self.shown(frame.f_code.co_filename), frame.f_lineno) if frame else Location(None, None)
        )

    def is_called_directly(self) -> bool:
        """Whether the project's code is calling, with no library but Python's own in between."""
        for frame in calling_frames():
            file = frame.f_code.co_filename
            if "site-packages" in file and not file.startswith(PACKAGE):
                return False
            if not file.startswith((PACKAGE, *_STANDARD_LIBRARY)):
                return self.is_own(file)
            if "importlib" in file or file.endswith("linecache.py"):
                return False
        return False

    def location(self, path: str) -> str:
        """A path that the code gave, as it would be spelt outside the copy."""
        if not path.startswith(str(self.scratch.folder)):
            return path
        scratch_file = Path(os.path.normpath(path))
        original = self.scratch.original(scratch_file)
        if scratch_file.is_relative_to(self.scratch.home):
            return f"~/{scratch_file.relative_to(self.scratch.home).as_posix()}"
        if original is None:
            return f"<temporary>/{scratch_file.name}"
        return original.as_posix() if self.calls.is_adopted(original) else self.shown(path)
