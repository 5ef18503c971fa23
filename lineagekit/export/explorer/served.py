"""What the service knows beyond its joined document, and how that enters the page's data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from lineagekit.export.explorer.checks import Json, packed_check
from lineagekit.model.quality.states import CheckState, Tone

UNSEEN = "This token cannot see results."


class ListedProject(NamedTuple):
    name: str
    address: str
    verdict: str | None = None
    tone: Tone = "plain"
    errors: Sequence[str] = ()


class ListedCheck(NamedTuple):
    check: CheckState
    history: str | None
    """The address of its past runs."""


class Gone(NamedTuple):
    """A column that its project no longer writes, or one that is made from it."""

    label: Literal["gone", "source gone"]
    note: str


@dataclass(frozen=True)
class Served:
    projects: Sequence[ListedProject]
    checks: Mapping[str, Sequence[ListedCheck]]
    """By dataset. They take the place of the document's, in which two projects' rules of one name are one."""
    gone: Mapping[str, Mapping[str, Gone]]
    """By dataset and column."""
    shows_results: bool

    def add_to(self, data: Json) -> None:
        data["projects"] = [project._asdict() for project in self.projects]
        data["unseen"] = None if self.shows_results else UNSEEN
        for dataset in data["datasets"]:
            dataset.pop("checks", None)
            if checks := self.checks.get(dataset["name"]):
                dataset["checks"] = [self._packed(*listed) for listed in checks]
            if gone := self.gone.get(dataset["name"]):
                dataset["goneColumns"] = [[column, found._asdict()] for column, found in gone.items()]

    def _packed(self, check: CheckState, history: str | None) -> Json:
        if self.shows_results:
            return packed_check(check) | ({"history": history} if history else {})
        return packed_check(replace(check, result=None, reason=UNSEEN, at=None)) | {"state": "hidden"}
