"""What a template is given for an answer that is not known."""

from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from lineagekit.project.formats.dbt.render.notes import Notes, Run

TYPE_OF_A_COLUMN = "the type of a column"
_JINJA_ASKS = ("unsafe_callable", "alters_data", "jinja_pass_arg")


class Guesses:
    """A model that had to be told yes or no is rendered again with the contrary, to see what hangs on it."""

    def __init__(self, run: Run, notes: Notes) -> None:
        self._run, self._notes = run, notes

    def no(self) -> bool:
        self._notes.guesses += 1
        return self._run.is_contrary

    def yes(self) -> bool:
        return not self.no()

    def note_constants(self, given: Iterable[object]) -> None:
        self._notes.uses_of_results += (
            str(one) for one in given if type(one) in (str, int, float, timedelta)
        )

    def give_up(self) -> None:
        """For a question with more answers than yes and no."""
        self._notes.loses_track(next(iter(self._notes.gaps), TYPE_OF_A_COLUMN))


class Unknown(str):
    """A column's type, or a cell of a result. That may be of any type, so most uses of it give it again."""

    _guesses: Guesses

    def __new__(cls, text: str, guesses: Guesses) -> "Unknown":
        unknown = super().__new__(cls, text)
        unknown._guesses = guesses
        return unknown

    def __getattr__(self, name: str) -> "Unknown":
        if name.startswith("_") or name in _JINJA_ASKS:
            raise AttributeError(name)
        return self

    def __call__(self, *arguments: Any, **options: Any) -> "Unknown":
        self._guesses.note_constants([*arguments, *options.values()])
        return self

    __sub__ = __rsub__ = __mul__ = __truediv__ = __floordiv__ = __neg__ = __round__ = __call__
    lower = upper = strip = lstrip = rstrip = replace = split = partition = __call__  # type: ignore[assignment]
    __getitem__ = __call__

    def __add__(self, other: object) -> str:
        return f"{self}{other}" if isinstance(other, str) else self(other)

    def _no(self, *arguments: Any) -> bool:
        self._guesses.note_constants(arguments)
        return self._guesses.no()

    def _yes(self, *arguments: Any) -> bool:
        return not self._no(*arguments)

    __eq__ = __lt__ = __le__ = __contains__ = startswith = endswith = _no
    __ne__ = __gt__ = __ge__ = __bool__ = _yes

    def __hash__(self) -> int:
        """It is being looked up in a mapping."""
        self._guesses.give_up()
        return super().__hash__()


def note_use_of(values: Iterable[object]) -> None:
    """They are given to a function that knows nothing of unknown answers."""
    for value in values:
        if isinstance(value, Unknown):
            value._guesses.give_up()
