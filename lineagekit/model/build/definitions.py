"""What is said of a dataset apart from the steps that write it."""

from dataclasses import dataclass, field, replace
from typing import TypeVar

from lineagekit.model.build.redirects import redirected_value
from lineagekit.model.build.scopes import Scope
from lineagekit.model.build.values import Value
from lineagekit.model.datasets import Step

_Said = TypeVar("_Said")


@dataclass(slots=True)
class Definition:
    is_shown: bool = False
    """It is in the graph even if no step reads or writes it."""
    step: Step | None = None
    scope: Scope = ()
    turn: int = 0
    generated: dict[str, tuple[Value, Step]] = field(default_factory=dict)
    automatic: frozenset[str] = frozenset()
    descriptions: dict[str, str] = field(default_factory=dict)
    """By the column's name. The dataset's own has the name ""."""

    def copied(self) -> "Definition":
        return replace(self, generated=dict(self.generated), descriptions=dict(self.descriptions))

    def rename_column(self, old: str, new: str) -> None:
        def renamed(dataset: str, column: str) -> tuple[str, str]:
            return dataset, new if column == old else column

        self.generated = {
            name: (redirected_value(value, renamed), step)
            for name, (value, step) in with_key_renamed(self.generated, old, new).items()
        }
        self.automatic = frozenset(new if name == old else name for name in self.automatic)
        self.descriptions = with_key_renamed(self.descriptions, old, new)

    def drop_column(self, name: str) -> None:
        self.generated.pop(name, None)
        self.descriptions.pop(name, None)
        self.automatic -= {name}


def with_key_renamed(by_column: dict[str, _Said], old: str, new: str) -> dict[str, _Said]:
    return {new if name == old else name: said for name, said in by_column.items()}
