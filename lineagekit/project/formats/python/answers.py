"""What a command tells its worker about the project."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from lineagekit.model.build.catalog import CatalogEntry
from lineagekit.model.quality.rules import Rule
from lineagekit.project.formats.python.known_files import KnownFiles, absolute
from lineagekit.project.formats.python.messages import Question
from lineagekit.project.tasks import Knowledge

_LOOKUPS = frozenset(["declare", "find", "frame", "knows", "table", "temporary"])


class Answers:
    """For the runs of one job. Each `on_` method is a question that the worker may ask."""

    def __init__(self, knowledge: Knowledge) -> None:
        self.knowledge, self._catalog = knowledge, knowledge.catalog
        self._root = self._catalog.root or Path.cwd()

    @cached_property
    def files(self) -> KnownFiles:
        present = self.knowledge.present
        known = (entry for entry in self._catalog if (entry.uri or entry.aliases) and entry.name in present)
        return KnownFiles(known, self.knowledge.side_files, self._root)

    def answer(self, question: Question) -> Any:
        return getattr(self, f"on_{question.name}")(*question.arguments)

    def on_lookup(self, method: str, arguments: Sequence[Any]) -> Any:
        return getattr(self._catalog, method)(*arguments) if method in _LOOKUPS else None

    def on_named(self, text: str, declare: bool) -> CatalogEntry:
        return self._catalog.named(text, declare=declare)

    def on_entry(self, name: str) -> CatalogEntry | None:
        return self._catalog.get(name)

    def on_location(self, location: str) -> CatalogEntry:
        return self.files.entry_at(absolute(location, self._root)) or self._catalog.at(location)

    def on_matching(self, location: str) -> list[CatalogEntry]:
        return self.files.matching(absolute(location, self._root))

    def on_kind(self, path: str) -> Literal["file", "folder"] | None:
        return self.files.kind(path)

    def on_names(self, folder: str) -> list[str]:
        return self.files.names_in(folder)

    def on_globs(self, folder: str) -> list[str]:
        return self.files.globs_in(folder)

    def on_side_file(self, path: str) -> tuple[str, bytes] | None:
        return self.knowledge.side_files.get(path)

    def on_rules(self, name: str) -> tuple[Rule, ...]:
        return tuple(self.knowledge.rules_of(name))


def snapshot(answer: Any) -> Any:
    """An answer as it is now, to be compared with a later one. An entry changes, and equals only itself."""
    if isinstance(answer, CatalogEntry):
        fields = None if answer.fields is None else tuple(answer.fields)
        state = answer.kind, answer.uri, answer.aliases, answer.ambiguous_between
        return answer.name, fields, *state
    return [snapshot(item) for item in answer] if isinstance(answer, list) else answer
