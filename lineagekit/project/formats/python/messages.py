"""What a command and its worker say to each other."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, is_dataclass
from typing import Any, Literal, NamedTuple

import polars as pl

from lineagekit.model.build.catalog import CatalogEntry
from lineagekit.model.build.relation import Relation
from lineagekit.model.build.results import Change
from lineagekit.model.datasets import Project
from lineagekit.model.diagnostics import Diagnostic, Doubt
from lineagekit.model.quality.contracts import ContractTerms
from lineagekit.model.quality.rules import Rule

NO_ROWS, MANY_ROWS = -1, -2
"""Two draws, for code that cannot bear the generated rows and for code that needs more of them."""
STAMPS = (
    ("2024-01-13", "2024-01-14", "2024-01-15", "2024-01-16"),
    ("20240113", "20240114", "20240115", "20240116"),
    ("1985", "1986", "1987", "1988"),
)
"""Ways to name two files of a glob, and then two others."""
PLAIN_DRAWS, DRAWS = 6, 8
"""The draws below the first are orderly, and differ in the types and spellings that they suppose."""


@dataclass(frozen=True)
class ImportJob:
    """Find the steps of a file under `polars`, or the function that a `target` names."""

    file: str
    line: int | None = None
    target: str | None = None


@dataclass(frozen=True)
class FunctionJob:
    file: str
    line: int | None
    name: str
    outputs: tuple[str, ...] = ()
    inputs: Mapping[str, str] = field(default_factory=dict)
    """The dataset that each parameter is given."""
    target: str | None = None
    """As in `package.module:name`. Without one, it is the step of its file with this `number`."""
    number: int = 0
    arguments: Mapping[str, Any] = field(default_factory=dict)
    rules: tuple[Rule, ...] = ()
    contract: ContractTerms | None = None


@dataclass(frozen=True)
class DbtModelJob(FunctionJob):
    """The function `model` of its file. `inputs` has keys like `ref:orders` and `source:shop.orders`."""

    adapter: str | None = None
    this: Mapping[str, str | None] = field(default_factory=dict)
    config: Mapping[str, Any] = field(default_factory=dict)
    is_incremental: bool = False


class Handover(NamedTuple):
    """Where a dbt model gets its session, a table of the warehouse, or a frame of pandas or Arrow."""

    kind: Literal["session", "table", "frame"]
    line: int | None


@dataclass(frozen=True)
class ScriptJob:
    file: str
    module: str | None
    arguments: tuple[str, ...]
    result: str
    """The name of what it collects last, if it writes nothing."""
    line: int | None = None


Job = ImportJob | FunctionJob | ScriptJob


class Clues(NamedTuple):
    """What the code shows of the values that it expects."""

    expressions: tuple[str, ...] = ()
    constants: tuple[Any, ...] = ()
    column_names: tuple[str, ...] = ()
    """Those that it missed, and that a pivot would have made of such values."""

    def joined(self, other: "Clues") -> "Clues":
        return Clues(*(tuple(dict.fromkeys([*own, *more])) for own, more in zip(self, other, strict=True)))


@dataclass(frozen=True)
class Conditions:
    """What can be varied, where a job does not run or gives nothing under the first."""

    draw: int = 0
    is_second: bool = False
    """The draw's other values, which show what depends on them."""
    clues: Clues = field(default_factory=Clues)
    is_eager: bool = False
    """A parameter with no annotation is given a DataFrame."""
    is_one_plan: bool = False
    """Every source is a LazyFrame, whatever was asked for."""
    variables: tuple[tuple[str, str], ...] = ()
    """Made-up values for what the environment lacks."""
    tables: tuple[str, ...] = ()
    """Those to make in each SQLite or DuckDB file that is opened."""
    hidden: frozenset[str] = frozenset()
    """Files and globs that seem to be the job's own outputs."""
    naming: int = 0
    """Which of `STAMPS` names the files of a glob, counted from 1."""
    runs_twice: bool = False
    copies_ahead: bool = False
    imports_again: bool = False
    has_real_clock: bool = False
    real_handovers: frozenset[Handover] = frozenset()
    """Those at which a stand-in will not do."""

    @property
    def stamps(self) -> tuple[str, ...]:
        """What stands for `*` in the names of a glob's files."""
        if not self.naming:
            return ("*",)
        return STAMPS[self.naming - 1][2:] if self.is_second else STAMPS[self.naming - 1][:2]


class Setup(NamedTuple):
    root: str
    import_path: list[str]
    shows_output: bool
    file_limit_mb: int | None


class Request(NamedTuple):
    job: Job
    conditions: Conditions
    project: Project
    wanted: tuple[str, ...] | None = None
    """The datasets whose rows are wanted, from rows that the command supplies. None asks for lineage."""
    wants_clues: bool = False
    answers: Sequence[tuple["Question", Any]] = ()
    """To what the worker is sure to ask, since each question costs two changes of process."""


class Question(NamedTuple):
    """Calls the method `name` of the command's `Answers`."""

    name: str
    arguments: tuple[Any, ...]


def last_writes(changes: Iterable[Change]) -> dict[str, Relation]:
    """What each dataset was last given, by the name that it ends up with."""
    written: dict[str, Relation] = {}
    for method, arguments in changes:
        if method in ("create", "write"):
            written[arguments[0].name] = arguments[1]
        elif method == "rename" and arguments[0].name in written:
            written[arguments[1].name] = written.pop(arguments[0].name)
    return written


FailureKind = Literal["python", "polars", "column", "refused", "schema", "usage", "stopped"]


class Failure(NamedTuple):
    kind: FailureKind
    error: str
    """The name of the exception."""
    text: str
    file: str | None
    line: int | None
    subject: str | None = None
    """The dataset that has no schema."""
    variables: tuple[str, ...] = ()
    """Those of the environment that it may be about."""
    is_of_rows: bool = False
    """Its text is withheld, as it may quote a generated value."""


@dataclass
class Outcome:
    failure: Failure | None = None
    changes: list[Change] = field(default_factory=list)
    """Filled by the command, as they are sent one by one so that a crash loses none."""
    results: list[tuple[str, Relation]] = field(default_factory=list)
    """What was returned, by dataset."""
    missing: list[tuple[str, str | None, int | None]] = field(default_factory=list)
    """The datasets with no schema that it read or looked for, each with its file and line."""
    doubts: list[Doubt] = field(default_factory=list)
    """On all that the job made."""
    guessed: set[tuple[str, str]] = field(default_factory=set)
    """The columns of uncertain type that it computed with."""
    entries: list[CatalogEntry] = field(default_factory=list)
    logic: str = ""
    """A hash of the function's code."""
    reads: set[str] = field(default_factory=set)
    """The datasets that it was given rows of."""
    sought: set[str] = field(default_factory=set)
    """The paths and globs that it looked for, which another step may be the one to write."""
    found: set[str] = field(default_factory=set)
    """The files that it looked at, and found, before it wrote them."""
    written: set[str] = field(default_factory=set)
    """The files that it wrote."""
    side_files: dict[str, bytes] = field(default_factory=dict)
    """What it wrote beside datasets, such as a fitted model."""
    calls: int = 0
    """To Polars, which tells how far it got."""
    has_computed: bool = False
    has_collected: bool = False
    has_eager_sources: bool = False
    """It was given a DataFrame, or made a frame of its own values."""
    has_seen_values: bool = False
    is_shaped_by_data: bool = False
    has_listed_a_glob: bool = False
    caught_errors: int = 0
    """Those of Polars, which the code went on from unless it failed."""
    empty_looks: int = 0
    """How often it looked at a frame that had no rows."""
    unreached: list[Diagnostic] = field(default_factory=list)
    """One for each write that a branch on data passed over."""
    met_foreign_frame: bool = False
    """One that an import or an earlier step had left behind."""
    failed_handovers: frozenset[Handover] = frozenset()
    clues: Clues = field(default_factory=Clues)
    steps: list[FunctionJob] = field(default_factory=list)
    rules: list[tuple[str, Rule]] = field(default_factory=list)
    frames: dict[str, pl.DataFrame] = field(default_factory=dict)

    @property
    def gaps(self) -> int:
        """The places at which other rows might have led further."""
        return self.empty_looks + self.caught_errors + len(self.unreached)


_RECORD_MODULES = ("lineagekit.model.", __name__)
_VALUE_MODULES = ("datetime", "decimal", "zoneinfo", "polars.datatypes.classes", "polars.schema")


def record_class(module: str, name: str) -> type | None:
    """The classes that a worker's message may hold. Making one does nothing else."""
    found = getattr(sys.modules.get(module), name, None)
    if not isinstance(found, type) or found.__module__ != module:
        return None
    is_record = module.startswith(_RECORD_MODULES) and (is_dataclass(found) or issubclass(found, tuple))
    return found if is_record or module in _VALUE_MODULES or found is pl.DataFrame else None
