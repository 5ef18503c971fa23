"""The circumstances in which a model is rendered, and what is learnt about the model on the way."""

from dataclasses import dataclass, field
from typing import Any, Literal

from lineagekit.project.formats.dbt.manifest import Node

UNKNOWN_COLUMN, UNKNOWN_VALUE, UNKNOWN_TYPE = "unknown_column", "unknown_value", "unknown"
"""What stands in the SQL for an answer that only a warehouse has."""


@dataclass(frozen=True)
class Run:
    """By default, the first run in a warehouse that holds all else."""

    is_incremental: bool = False
    assumed: tuple[tuple[str, str], ...] = ()
    """Settings, such as `target.name`, each with another value than it has."""
    has_empty_warehouse: bool = False
    unlisted_columns: Literal["documented", "documented and more", "unknown"] = "documented"
    """What a table is said to have, if its columns are not all known."""
    is_contrary: bool = False
    """Each yes or no that has to be guessed is the other one."""
    has_plain_environment: bool = False
    """`env_var` gives plain text, as in dbt. The SQL of such a run must reach no output."""


class GapOfARun(str):
    """One that no warehouse would fill, as it is in what differs from run to run."""


@dataclass
class Notes:
    asks_if_incremental: bool = False
    asks_the_warehouse: bool = False
    guesses: int = 0
    """How often it was told a yes or no that is not known."""
    has_lost_track: bool = False
    """It hangs on something whose other values cannot be tried, so it may have any other columns."""
    takes_documented_columns: bool = False
    gaps: dict[str, None] = field(default_factory=dict)
    """What it needs that is not known, each as the end of `It needs ...`."""
    comparisons: dict[str, set[str]] = field(default_factory=dict)
    """For each setting that it decides by, the values that it compares it with."""
    run_values: list[tuple[str, Any]] = field(default_factory=list)
    """The label and the present value of each thing in its SQL that differs from run to run."""
    spines: list[str] = field(default_factory=list)
    """The ends of each spine of dates. Its SQL has the right lineage, but too few of them."""
    secrets: set[str] = field(default_factory=set)
    config: dict[str, Any] = field(default_factory=dict)
    """What its own `config(...)` says."""
    queries: list[str] = field(default_factory=list)
    """Those whose results it uses."""
    uses_of_results: list[str] = field(default_factory=list)
    """The constants with which it works on, or compares, a result that is not known."""
    statements: list[str] = field(default_factory=list)
    """What else it has the warehouse run."""
    ephemerals: dict[str, Node] = field(default_factory=dict)
    defaults: dict[str, str] = field(default_factory=dict)
    """The default that it gives each variable of the environment."""

    def lacks(self, what: str) -> None:
        self.gaps[what] = None

    def loses_track(self, what: str) -> None:
        self.has_lost_track = True
        self.lacks(what)

    def compares(self, setting: str, other: object) -> None:
        if type(other) is str:
            self.comparisons.setdefault(setting, set()).add(other)
        elif type(other) is int:
            # Whatever the operator, one of these gives each outcome.
            self.compares(setting, (str(other - 1), str(other), str(other + 1)))
        elif isinstance(other, tuple | dict):
            for one in other:
                self.compares(setting, one)
