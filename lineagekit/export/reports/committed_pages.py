"""What the committed pages tell of the build that wrote them, where its document is not at hand."""

import html
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from lineagekit.analysis.carry_over import KEPT
from lineagekit.analysis.causes import by_cause
from lineagekit.analysis.diff.sides import is_defined
from lineagekit.analysis.unread import Unread
from lineagekit.export.reports.docs_folder import own_pages
from lineagekit.export.reports.markdown import MarkdownDocs
from lineagekit.export.reports.page_names import OVERVIEW, page_names
from lineagekit.model.datasets import Project
from lineagekit.model.diagnostics import Diagnostic
from lineagekit.model.document import DOCUMENT_LIMIT_MB, LineageDocument
from lineagekit.model.io.files import read_text

_DEFINED_IN = re.compile(r"^[|-] \[.*?\.md\)\s.*?[ >]`([^`]+?)(?::\d+)?`", re.MULTILINE)
_PLACES = re.compile(r"^- \*\*(?:Defined in|Written in|Contract):.*?`([^`]+?)(?::\d+)?`", re.MULTILINE)
_TAG = re.compile(r"</?(?:a|code)\b[^>]*>")
_NO_SCHEMA = "its schema is not known"


class CommittedPages:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.names = set(own_pages(folder))

    def _text(self, name: str) -> str:
        path = self._folder / name
        return read_text(path, limit_mb=DOCUMENT_LIMIT_MB) if path.is_file() else ""

    @cached_property
    def _overview(self) -> str:
        return self._text(OVERVIEW)

    def files(self) -> set[str]:
        """Those that define a dataset."""
        return set(_DEFINED_IN.findall(self._overview))

    def are_of_another_project(self, new: LineageDocument) -> bool:
        """Two projects may share sources, but neither defines a dataset of the other's."""
        names = page_names(new.datasets)
        title = re.search(r"^# Lineage of (.+)", self._overview, re.MULTILINE)
        if _letters(title[1] if title else Project().name) != _letters(new.project.name):
            return self.names.isdisjoint(names[each.name] for each in new.datasets if is_defined(each))
        files = {dataset.file for dataset in new.datasets}
        return not title and self.names.isdisjoint(names.values()) and self.files().isdisjoint(files)

    def agree_with(self, document: LineageDocument, templates: Path | None) -> bool:
        """Whether they have its datasets and columns. Git does not renew an ignored document with them."""
        names, docs = page_names(document.datasets), MarkdownDocs(document, templates)
        return self.names == set(names.values()) and all(
            _rows(docs.page(dataset)) == _rows(self._text(names[dataset.name]))
            for dataset in document.datasets
        )

    def causes_of_loss(self, new: LineageDocument, unread: Unread) -> list[Diagnostic]:
        """The diagnostics of `new` for which it may know less than the pages do."""
        names = page_names(new.datasets)
        gone = [_letters(self._text(name)) for name in self.names.difference(names.values())]
        nameless = [found for found in unread.opaque if found.dataset is None]
        hiding = [found for found in nameless if any(_letters(found.file or "") in page for page in gone)]
        return [*self._unseen([*unread.failures, *hiding]), *self._lost_schemas(new, names)]

    def knowing_more(self, new: LineageDocument) -> Iterator[str]:
        """The datasets whose page has a schema, a writer or a contract that `new` lacks."""
        names, docs = page_names(new.datasets), MarkdownDocs(new, None)
        for dataset in new.datasets:
            old = self._text(names[dataset.name])
            has_lost_a_file = set(_PLACES.findall(old)) - set(_PLACES.findall(docs.page(dataset)))
            if has_lost_a_file or (old and _NO_SCHEMA not in old and not dataset.columns_complete):
                yield dataset.name

    def _unseen(self, failures: list[Diagnostic]) -> Iterator[Diagnostic]:
        """Pages that were written in spite of a failure know no more than a build with it does."""
        shown = self._overview.rpartition("## Diagnostics")[2]
        letters = "" if f"`{KEPT}`" in shown else _letters(shown)
        for cause in by_cause(failures):
            is_shown = any(_letters(found.message) in letters for found in cause.diagnostics)
            yield from (f for f in cause.diagnostics if not (is_shown and _letters(f.file or "") in letters))

    def _lost_schemas(self, new: LineageDocument, names: dict[str, str]) -> Iterator[Diagnostic]:
        datasets = {dataset.name: dataset for dataset in new.datasets}
        for found in new.diagnostics:
            if found.code != "unknown-schema" or found.dataset not in datasets:
                continue
            lacking = (
                name for name in datasets[found.dataset].upstream if not datasets[name].columns_complete
            )
            if any(_had_only_a_schema(self._text(names[name])) for name in lacking):
                yield found


def _had_only_a_schema(page: str) -> bool:
    """To delete a model, its DDL or its contract is a change like any other."""
    return ", a source" in page and not any(mark in page for mark in (_NO_SCHEMA, "Defined in:", "Contract:"))


def _rows(page: str) -> list[str]:
    return [_TAG.sub("", line) for line in page.splitlines() if line.startswith("| ")]


def _letters(text: str) -> str:
    """What is left of a text however a release escapes it."""
    return re.sub(r"[\W_]+", "", html.unescape(_TAG.sub("", text)))
