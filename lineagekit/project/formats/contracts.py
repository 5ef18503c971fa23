"""A project's contract files."""

import re
from collections.abc import Iterator
from functools import cached_property

from lineagekit.model.diagnostics import Diagnostic
from lineagekit.model.errors import LineageError
from lineagekit.model.names import file_name
from lineagekit.model.quality.contracts import ContractTerms
from lineagekit.project.formats.reader import FormatReader
from lineagekit.quality.contracts.contract import read_contract


class ContractFiles(FormatReader):
    def contracts(self) -> Iterator[tuple[str, ContractTerms]]:
        return ((terms.dataset, terms) for terms in self._terms)

    @cached_property
    def _terms(self) -> list[ContractTerms]:
        found: list[ContractTerms] = []
        for path in self.files:
            shown = file_name(str(path), self.inventory.root)
            try:
                found += read_contract(path, shown).tables
            except LineageError as error:
                self.inventory.diagnostics.append(_refusal(error, shown))
        return found


def _refusal(error: LineageError, file: str) -> Diagnostic:
    found = re.match(rf"{re.escape(file)}(?::(\d+))?: (.*)", str(error), re.DOTALL)
    if found is None:
        return Diagnostic("error", "bad-contract", str(error), file)
    line, message = found.groups()
    return Diagnostic("error", "bad-contract", message, file, int(line) if line else None)
