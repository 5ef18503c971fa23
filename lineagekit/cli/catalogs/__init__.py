"""One module for each catalog. Its `push`, and its `pull` if it has one, become commands under its name."""

import pkgutil
from collections.abc import Callable, Iterator
from importlib import import_module


def catalog_commands(verb: str) -> Iterator[tuple[str, Callable[..., None]]]:
    """The name of each catalog that has the function `verb`, with that function."""
    for found in pkgutil.iter_modules(__path__):
        module = import_module(f"{__name__}.{found.name}")
        if hasattr(module, verb):
            yield found.name, getattr(module, verb)
