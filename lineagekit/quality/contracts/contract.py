"""A contract: loading it, and giving it back as ODCS."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from lineagekit.casting import CastOptions, Field
from lineagekit.casting.options import AnnouncingOptions, CountingOptions
from lineagekit.model.document import LineageDocument
from lineagekit.model.errors import LineageError
from lineagekit.model.graph import LineageGraph
from lineagekit.model.io.files import write_text
from lineagekit.model.io.yaml_files import NESTING_LIMIT, is_too_deep, parse_yaml, read_yaml, yaml_text
from lineagekit.model.quality.contracts import ContractField, ContractTerms
from lineagekit.quality.contracts.conforming import target_of
from lineagekit.quality.contracts.odcs.lineage import fill_lineage
from lineagekit.quality.contracts.odcs.reading import owner_of, purpose_of, read_tables
from lineagekit.quality.contracts.sections import Section, hint
from lineagekit.quality.contracts.short_form import as_odcs
from lineagekit.quality.errors import CheckDefinitionError

Lineage = LineageGraph | LineageDocument


@dataclass(frozen=True)
class Contract:
    """What a producer promises of one table or, in ODCS, of several. `load_contract` makes one."""

    name: str
    namespace: str | None
    version: str
    description: str | None
    owner: str | None
    tables: tuple[ContractTerms, ...] = field(repr=False)
    _odcs: Mapping[str, Any] = field(repr=False)

    @property
    def terms(self) -> ContractTerms:
        """The terms of its only table."""
        if len(self.tables) != 1:
            names = ", ".join(table.name for table in self.tables)
            problem = f"covers several tables ({names}). Name one." if names else "lists no table. Add one."
            raise LineageError(f"The contract `{self.name}` {problem}")
        return self.tables[0]

    @property
    def schema(self) -> tuple[ContractField, ...]:
        """The fields of its only table."""
        return self.terms.fields

    def table(self, name: str) -> ContractTerms:
        """The terms of the table with this logical, physical or full name."""
        named = tables_by_name(self)
        if name not in named:
            raise LineageError(f"The contract `{self.name}` has no table `{name}`.{hint(name, named)}")
        return named[name]

    def to_field(self, table: str | None = None) -> Field:
        """Its columns as the target of a cast. `table` names one of several tables."""
        return target_of(self.terms if table is None else self.table(table))

    def conform(
        self,
        data: Any,
        *,
        report: bool = False,
        quarantine: bool = False,
        table: str | None = None,
        **options: Any,
    ) -> Any:
        """`data` cast to this contract, as the same kind of frame. `options` are those of `CastOptions`.

        With `report` or `quarantine` the result is a `CastResult`, which also says what did not fit.
        Without them or `safe`, a loss is a `CastWarning`, or an error where a default would hide it.
        """
        casting = CastOptions.check(self.to_field(table), **options)
        if options.get("safe", ...) is ...:
            casting = (CountingOptions if report or quarantine else AnnouncingOptions).check(casting)
        return (
            casting.cast_with_report(data, quarantine=quarantine)
            if report or quarantine
            else casting.cast(data)
        )

    def to_odcs(self, lineage: Lineage | None = None) -> dict[str, Any]:
        """The ODCS document, with every key that was loaded. `lineage` says where each column comes from."""
        document: dict[str, Any] = _copy(self._odcs)
        if lineage is not None:
            fill_lineage(document, self.tables, as_graph(lineage))
        return document

    def save(self, path: str | PathLike[str], lineage: Lineage | None = None) -> None:
        """Write `to_odcs(lineage)` as YAML, or as JSON to a `.json` path."""
        document, path = to_jsonable_python(self.to_odcs(lineage)), Path(path)
        is_json = path.suffix.lower() == ".json"
        write_text(
            path,
            json.dumps(document, indent=2, ensure_ascii=False) + "\n" if is_json else yaml_text(document),
        )


ContractSource = Contract | Mapping[str, Any] | str | PathLike[str]


def load_contract(source: ContractSource) -> Contract:
    """Read a contract in our short form or in ODCS v3, from a dict, a YAML or JSON file, or YAML text."""
    if isinstance(source, Contract):
        return source
    if isinstance(source, str) and ("\n" in source or ": " in source or source.startswith("{")):
        return _contract_of(parse_yaml(source.removeprefix("\ufeff"), "contract"), None)
    if isinstance(source, str | PathLike):
        return read_contract(Path(source), Path(source).as_posix())
    if is_too_deep(source):
        raise CheckDefinitionError(f"contract: it is nested over {NESTING_LIMIT} levels deep. Flatten it.")
    return _contract_of(source, None)


def read_contract(path: Path, shown_as: str) -> Contract:
    return _contract_of(read_yaml(path, shown_as), shown_as)


def tables_by_name(contract: Contract) -> dict[str, ContractTerms]:
    sections = Section(contract._odcs).sections("schema")
    logical = {s.needed_text("name"): terms for s, terms in zip(sections, contract.tables, strict=True)}
    return logical | {name: terms for terms in contract.tables for name in (terms.name, terms.dataset)}


def as_graph(lineage: Lineage) -> LineageGraph:
    return lineage if isinstance(lineage, LineageGraph) else LineageGraph.from_document(lineage)


def _contract_of(values: Any, file: str | None) -> Contract:
    if not isinstance(values, Mapping):
        found = "is empty" if values is None else f"holds a {type(values).__name__}"
        raise CheckDefinitionError(
            f"{file or 'contract'}: it {found}. A contract has a `name` and a `schema`."
        )
    given = Section(values, file)
    is_odcs = "kind" in given or "apiVersion" in given
    if is_odcs and not given.choice("kind", ["DataContract"]):
        raise given.refusal("`kind` is missing. An ODCS file has `kind: DataContract`.")
    document = given if is_odcs else Section(as_odcs(given), file)
    tables = read_tables(document)
    return Contract(
        document.text("name") or document.needed_text("id"),
        document.text("domain"),
        document.needed_text("version"),
        purpose_of(document),
        owner_of(document),
        tables if is_odcs else (replace(tables[0], form="short"),),
        _copy(document.values),
    )


def _copy(value: Any) -> Any:
    """Plain dicts and lists, none of them shared as YAML's aliases share them."""
    if isinstance(value, Mapping):
        return {key: _copy(item) for key, item in value.items()}
    return [_copy(item) for item in value] if isinstance(value, list | tuple) else value
