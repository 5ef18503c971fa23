"""What the walks of one run share: the ways into functions, where calls lead, and the steps that are left."""

import ast
from dataclasses import dataclass, field
from typing import NamedTuple

from lineagekit.frames.tracing.dataflow.contexts import Context, Invocation
from lineagekit.frames.tracing.dataflow.scopes import Scope

FREE_STEPS = 200
"""Every walk has these, so that a long run of plain code never runs out."""
MOST_STEPS = 40_000
STEPS_OF_A_RUN = 300_000


class Callee(NamedTuple):
    """What a call may run: a function of the user's or, without one, a library."""

    invocation: Invocation
    function: Scope | None = None
    outer: Context | None = None


@dataclass
class Memory:
    contexts: dict[tuple[object, ...], Context] = field(default_factory=dict)
    """One for each way of entering a function, so that walks can share their answers."""
    callees: dict[tuple[ast.Call, Context, int], list[Callee] | None] = field(default_factory=dict)
    """By the number of files that were known too. None where the steps ran out."""
    spent: int = 0

    def allows(self, steps: int) -> bool:
        """Whether a walk that has taken `steps` may take one more, which is then counted."""
        if steps < FREE_STEPS:
            return True
        self.spent += 1
        return steps < MOST_STEPS and self.spent <= STEPS_OF_A_RUN
