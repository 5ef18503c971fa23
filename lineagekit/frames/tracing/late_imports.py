"""Acting on an optional library without importing it."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


@contextmanager
def when_imported(name: str, action: Callable[[ModuleType], None]) -> Iterator[None]:
    """Call `action` with the module `name`: now if it is loaded, else when the block first imports it.

    That is before the `import` returns, so `from name import x` gets what `action` has put there.
    To undo `action` afterwards, let it enter an `ExitStack` that is opened around this block.
    """
    if (module := sys.modules.get(name)) is not None:
        action(module)
        yield
        return
    finder = _Finder(name, action)
    sys.meta_path.insert(0, finder)
    try:
        yield
    finally:
        finder.is_waiting = False
        with suppress(ValueError):
            sys.meta_path.remove(finder)


class _Finder:
    def __init__(self, name: str, action: Callable[[ModuleType], None]) -> None:
        self._name, self._action = name, action
        self.is_waiting = True

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != self._name or not self.is_waiting:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        found = (finder.find_spec(name, path, target) for finder in later if hasattr(finder, "find_spec"))
        spec = next(filter(None, found), None)
        if spec and hasattr(spec.loader, "exec_module"):
            loader: Any = _Loader(spec, self._loaded)
            spec.loader = loader
        return spec

    def _loaded(self) -> None:
        # A module may put another in its place while it loads.
        if self.is_waiting and (module := sys.modules.get(self._name)) is not None:
            self.is_waiting = False
            self._action(module)


class _Loader:
    """Stands in for a module's loader until the module runs, which sees only the real one."""

    def __init__(self, spec: ModuleSpec, loaded: Callable[[], None]) -> None:
        self._spec, self._loaded = spec, loaded
        self._real: Any = spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def exec_module(self, module: ModuleType) -> None:
        self._spec.loader = module.__loader__ = self._real
        self._real.exec_module(module)
        self._loaded()
