"""The records that a graph holds and a document stores."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal

from lineagekit.model.diagnostics import Confidence
from lineagekit.model.inputs import STAR, Input, RowInput
from lineagekit.model.names import CatalogName
from lineagekit.model.quality.contracts import ContractTerms
from lineagekit.model.quality.results import CheckResult
from lineagekit.model.quality.rules import Rule
from lineagekit.model.quality.states import CheckState, states_of
from lineagekit.model.types import DataType

DatasetKind = Literal["table", "view", "temporary", "file", "frame"]


@dataclass(frozen=True, slots=True)
class Project:
    """The project's name, and the defaults that complete its tables' names."""

    name: str = "default"
    service: str | None = None
    database: str | None = None
    schema: str | None = None
    dialect: str | None = None


@dataclass(frozen=True, slots=True)
class Tag:
    """A tag on a column. `origins` holds the `dataset.column`s it flowed from; none where it is declared."""

    name: str
    origins: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, order=True)
class ColumnName:
    dataset: str
    column: str

    def __str__(self) -> str:
        return f"{self.dataset}.{self.column}"


@dataclass(frozen=True, slots=True)
class Operand:
    """What a name in a formula stands for. Several steps or columns are alternatives, as in a union."""

    name: str
    """As the formula writes it; empty if it does not."""
    steps: tuple[int, ...] = ()
    """Positions in the dataset's `formulas`, counted from 1."""
    columns: tuple[ColumnName, ...] = ()


@dataclass(frozen=True, slots=True)
class Formula:
    """One step in working out a value, or a condition on rows."""

    name: str
    """What the code calls the value. A condition has its kind here: filter, join, group_by or sort."""
    text: str
    operands: tuple[Operand, ...] = ()
    within: str | None = None
    """The CTE, subquery or kind of statement that it is part of."""
    file: str | None = None
    line: int | None = None

    @property
    def is_copy(self) -> bool:
        """It is a branch that passes a stored column on."""
        if len(self.operands) != 1:
            return False
        [operand] = self.operands
        return operand.name == self.text and len(operand.columns) == 1 and not operand.steps


@dataclass(slots=True)
class Column:
    """A column of a stored dataset. Its inputs are one hop away."""

    name: str
    type: DataType | None = None
    type_guessed: bool = False
    confidence: Confidence = "exact"
    declared: bool = False
    """The user stated the inputs; they were not read from code."""
    inputs: tuple[Input, ...] = ()
    expression: str | None = None
    """What last computed it, a line for each branch or statement; null for a plain copy."""
    file: str | None = None
    line: int | None = None
    fingerprint: str | None = None
    """A hash of its logic; null where no step writes it."""
    description: str | None = None
    description_from: str | None = None
    """The `dataset.column` that the description was inherited from."""
    tags: tuple[Tag, ...] = ()
    rules: tuple[str, ...] = ()
    """The names of the dataset's rules that read it."""
    masked: tuple[Tag, ...] = ()
    """The tags that reach it and stop, because its contract says that it masks them; left out where empty."""
    formulas: tuple[Formula, ...] = ()
    """One for each branch or writer; left out where `expression` and `inputs` say it all."""

    @property
    def certainty(self) -> str:
        """The word to show a reader: the confidence, or `declared`."""
        return "declared" if self.declared else self.confidence


@dataclass(frozen=True, slots=True)
class Variant:
    """Another way in which a dataset's code runs, such as on an incremental run. `diff` compares it too."""

    when: str
    row_fingerprint: str
    fingerprints: dict[str, str]
    """Those of the columns whose logic is not the usual one."""


@dataclass(slots=True)
class Dataset:
    name: str
    kind: DatasetKind = "table"
    uri: str | None = None
    catalog_name: CatalogName | None = None
    """Null for what no catalog knows: a file, a temporary table, an unnamed frame."""
    aliases: tuple[str, ...] = ()
    file: str | None = None
    line: int | None = None
    upstream: tuple[str, ...] = ()
    """Every dataset that it reads, with or without a column edge."""
    columns: list[Column] = field(default_factory=list)
    columns_complete: bool = True
    """False where only the columns that some step reads or writes are known."""
    row_inputs: tuple[RowInput, ...] = ()
    row_confidence: Confidence = "exact"
    row_fingerprint: str | None = None
    """A hash of its filters, joins, groupings and sorts; null where no step writes it."""
    description: str | None = None
    owner: str | None = None
    tags: tuple[str, ...] = ()
    contract: ContractTerms | None = None
    rules: tuple[Rule, ...] = ()
    """Every rule on it, its contract's included."""
    results: tuple[CheckResult, ...] = ()
    source_fingerprints: dict[str, str] | None = None
    """A hash of the scan options or inline values of each source that has any; left out where not known.

    A dbt seed has that of its own content.
    """
    dbt_names: tuple[str, ...] = ()
    """What dbt calls it; left out where empty. People find it by these, but they join no two datasets."""
    variants: tuple[Variant, ...] | None = None
    """Left out where they are not known."""
    formulas: tuple[Formula, ...] = ()
    """The inner steps of its columns and conditions, each after those that it uses; left out where empty."""
    conditions: tuple[Formula, ...] = ()
    """Its filters, joins, groupings, sorts and limits, in order; left out where empty."""
    not_run: dict[str, str] = field(default_factory=dict)
    """For each check that the run of `results` could not make, the reason; left out where empty."""
    checked_at: datetime | None = None
    """When that run began; left out where there was none."""

    @property
    def checks(self) -> list[CheckState]:
        return states_of(self.rules, self.results, self.not_run, self.checked_at)

    @property
    def is_source(self) -> bool:
        return self.row_fingerprint is None

    @property
    def is_exact(self) -> bool:
        return self.row_confidence == "exact" and all(column.confidence == "exact" for column in self.columns)

    def columns_read(self) -> set[tuple[str, str]]:
        """The dataset and name of each column input and row input."""
        inputs = {(edge.dataset, edge.column) for column in self.columns for edge in column.inputs}
        return inputs.union((row.dataset, row.column) for row in self.row_inputs)

    def column(self, name: str) -> Column | None:
        """The column with this name, else the only one that has it in another case."""
        alike = [column for column in self.columns if column.name.lower() == name.lower()]
        return alike[0] if len(alike) == 1 else next((c for c in alike if c.name == name), None)

    def presume_column(self, name: str) -> Column | None:
        """The column, which is added on trust where the dataset's columns are not all known."""
        if not (column := self.column(name)) and not self.columns_complete:
            star = self.column(STAR)
            self.columns.append(column := replace(star, name=name) if star else Column(name))
        return column


def columns_read_by(readers: Iterable[Dataset]) -> dict[str, set[str]]:
    """For each dataset that they read, which of its columns."""
    read: dict[str, set[str]] = {}
    for reader in readers:
        for source in reader.upstream:
            read.setdefault(source, set())
        for source, column in reader.columns_read():
            read[source].add(column)
    return read


@dataclass(frozen=True, slots=True)
class Step:
    """One SQL statement, Polars function or traced write."""

    language: Literal["sql", "polars", "python"]
    file: str | None = None
    line: int | None = None
    name: str | None = None
    """The function, procedure or dbt model that it is, or is part of."""
    sql: str | None = None
    dialect: str | None = None
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    code_fingerprint: str | None = None
    """A hash of a Polars function's code, by which `diff` knows that it was not edited; else left out."""

    def touching(self, reads: tuple[str, ...], writes: tuple[str, ...]) -> "Step":
        code = self.language, self.file, self.line, self.name, self.sql, self.dialect
        return Step(*code, reads, writes, self.code_fingerprint)

    def sort_key(self) -> tuple[str, int, tuple[str, ...]]:
        return self.file or "", self.line or 0, self.writes


@dataclass(frozen=True, slots=True)
class Exposure:
    """A dashboard, metric, model or application outside the project's steps that reads its datasets."""

    name: str
    kind: str | None = None
    owner: str | None = None
    url: str | None = None
    description: str | None = None
    reads: tuple[str, ...] = ()
    columns: tuple[ColumnName, ...] | None = None
    """Those that it reads; left out where it may read any."""
    file: str | None = None
    """Where it is defined; left out where that is not known."""

    def names_column(self, dataset: str, column: str) -> bool:
        wanted = column.lower()
        return any(own.dataset == dataset and own.column.lower() == wanted for own in self.columns or ())

    def may_read(self, nodes: Iterable[tuple[str, str | None]]) -> bool:
        """Each of `nodes` is a dataset with one of its columns, or with None for its rows."""
        return any(
            self.columns is None or column is None or column == STAR or self.names_column(dataset, column)
            for dataset, column in nodes
            if dataset in self.reads
        )
