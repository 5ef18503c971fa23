"""A project that can both be built by lineagekit and be run on an engine, and an edit to one."""

from dataclasses import dataclass, field
from difflib import unified_diff


@dataclass(frozen=True)
class Project:
    name: str
    dialect: str
    # The SQL and Python files, in the order in which they run. Only these are edited.
    steps: dict[str, str]
    # The settings, contracts and data files.
    others: dict[str, str]
    # Each source's values by column, as text.
    rows: dict[str, dict[str, list[str | None]]]
    # SQL that makes what the database holds and the project does not declare.
    outside: str
    # Queries that stand for the contracts, which read columns too.
    contract_queries: tuple[str, ...] = ()

    def sql(self):
        return {path: text for path, text in self.steps.items() if path.endswith(".sql")}

    def python(self):
        return {path: text for path, text in self.steps.items() if path.endswith(".py")}


@dataclass(frozen=True)
class Edit:
    # Every step after the edit.
    steps: dict[str, str]
    # The old name of each table, column or member that was given a new one.
    old_names: dict[str, str] = field(default_factory=dict)
    # It adds, drops, renames or moves columns, and changes no expression.
    reshapes: bool = False
    # It gives a column a type that is no widening of the old one.
    retypes: bool = False


def spliced(project, path, start, end, text):
    """The project's steps, with one stretch of one file replaced."""
    old = project.steps[path]
    return project.steps | {path: old[:start] + text + old[end:]}


def patch(project, edit):
    lines = []
    for path in project.steps | edit.steps:
        old, new = (side.get(path, "").splitlines() for side in (project.steps, edit.steps))
        lines += unified_diff(old, new, f"old/{path}", f"new/{path}", n=1, lineterm="")
    return "\n".join(lines)
