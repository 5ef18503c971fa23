"""What surrounds a statement: the routine, blocks, branches and loops that it is in."""

from dataclasses import dataclass, field, replace

from lineagekit.model.build.values import NO_ROWS, Rows, logic_of
from lineagekit.sql.state.frames import Frame
from lineagekit.sql.state.parameters import decides_anything
from lineagekit.sql.state.result import Result


@dataclass(frozen=True, slots=True)
class Context:
    in_block: bool = False
    in_function: bool = False
    routine: str = ""
    """The name of the procedure, function or trigger."""
    root: str = ""
    """What the scopes of that routine's statements start with."""
    frames: tuple[Frame, ...] = ()
    """One for each routine around the statement, the outermost first."""
    owners: tuple[str, ...] = ()
    """The packages, routines and blocks whose own routines it can call, the nearest first."""
    shared: tuple[str, ...] = ()
    """The keys of the variables that those owners share with their routines."""
    ctes: dict[str, Result] = field(default_factory=dict)
    """What every query here can read, such as a trigger's `inserted`."""
    is_conditional: bool = False
    """A statement here may not run at all."""
    branches: tuple[str, ...] = ()
    """A name for each branch and loop around it, from the outermost on."""
    guard: Rows = NO_ROWS
    """What decides whether, and how often, a statement here runs."""

    def also_guarded_by(self, guard: Rows) -> "Context":
        logic = logic_of("and", [self.guard.logic, guard.logic])
        return replace(self, guard=self.guard.including(guard)._replace(logic=logic))

    def also_decided_by(self, rows: Rows) -> "Context":
        """As `also_guarded_by`, for rows whose logic belongs to another statement, such as a row count's."""
        return replace(self, guard=self.guard.including(rows)) if decides_anything(rows) else self

    def guarded(self, rows: Rows) -> Rows:
        """The rows that a statement here gives, which the guard decides too."""
        if not self.guard.logic:
            return rows.including(self.guard)
        return rows.including(self.guard)._replace(logic=logic_of("if", [self.guard.logic, rows.logic]))
