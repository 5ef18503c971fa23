"""What surrounds a statement: the routine, blocks, branches and loops that it is in."""

from dataclasses import dataclass, field, replace

from lineagekit.model.build.values import NO_ROWS, Rows, logic_of
from lineagekit.sql.state.result import Result


@dataclass(frozen=True, slots=True)
class Context:
    in_block: bool = False
    in_function: bool = False
    routine: str = ""
    """The name of the procedure, function or trigger."""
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

    def guarded(self, rows: Rows) -> Rows:
        """The rows that a statement here gives, which the guard decides too."""
        if self.guard is NO_ROWS:
            return rows
        return rows.including(self.guard)._replace(logic=logic_of("if", [self.guard.logic, rows.logic]))
