"""Values that differ from run to run. A model decides by the true one, but writes a label."""

import operator
import re
from collections.abc import Callable, Iterator
from typing import Any

from jinja2 import TemplateRuntimeError

from lineagekit.project.formats.dbt.render.notes import Notes

MARK = re.compile(r"lineagekit_value_(\d+)_", re.IGNORECASE)
"""It is a word, so that it comes whole through whatever a macro does to names."""
ENVIRONMENT = "env "

_COMPARING = ("startswith", "endswith")
_SAME_SETTING = ("lower", "upper", "strip", "trim", "string", "as_text", "as_bool", "as_native", "as_number")
_NOT_IN_A_LABEL = re.compile(r"""['"`\\\n;]|\*/""")


def _arithmetic(apply: Callable[[Any, Any], Any], sign: str, *, is_reflected: bool = False) -> Any:
    def method(self: "RunValue", other: Any) -> "RunValue | str":
        left, right = (other, self) if is_reflected else (self, other)
        if sign == "+" and type(other) is str:
            return f"{left}{right}"
        return self._derived(
            apply(true_value(left), true_value(right)), f"{_label(left)} {sign} {_label(right)}"
        )

    return method


def _comparison(apply: Callable[[Any, Any], Any]) -> Any:
    def method(self: "RunValue", other: Any) -> Any:
        self._compared(other)
        return apply(self._value, true_value(other))

    return method


class RunValue:
    """What is computed from one is one too."""

    def __init__(self, value: Any, label: str, notes: Notes, setting: str | None = None) -> None:
        """`setting` is the variable of the environment that it is, if any."""
        self._value, self._label, self._notes, self._setting = value, label, notes, setting

    def __str__(self) -> str:
        labels = [label for label, _ in self._notes.run_values]
        label = _NOT_IN_A_LABEL.sub("", self._label)
        if label not in labels:
            self._notes.run_values.append((label, self._value))
            labels.append(label)
        return f"lineagekit_value_{labels.index(label)}_"

    def __repr__(self) -> str:
        return f"'{self}'" if isinstance(self._value, str) else str(self)

    def __format__(self, spec: str) -> str:
        return str(self._derived(format(self._value, spec), f"{self._label}:{spec}") if spec else self)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        member = getattr(self._value, name)
        if not callable(member):
            return self._derived(member, f"{self._label}.{name}")
        return lambda *arguments, **options: passed_through(
            name, getattr(type(self._value), name), self, *arguments, **options
        )

    def __getitem__(self, key: Any) -> Any:
        bounds = f"{key.start or ''}:{key.stop or ''}" if isinstance(key, slice) else key
        return self._derived(self._value[key], f"{self._label}[{bounds}]")

    def __iter__(self) -> Iterator[Any]:
        return (self._derived(item, f"{self._label}[{index}]") for index, item in enumerate(self._value))

    def __len__(self) -> int:
        return len(self._value)

    def __bool__(self) -> bool:
        self._compared("")
        return bool(self._value)

    def __hash__(self) -> int:
        return hash(self._value)

    def __index__(self) -> int:
        return operator.index(self._value)

    __eq__, __ne__, __contains__ = map(_comparison, (operator.eq, operator.ne, operator.contains))
    __lt__, __le__, __gt__, __ge__ = map(_comparison, (operator.lt, operator.le, operator.gt, operator.ge))
    __add__, __radd__ = _arithmetic(operator.add, "+"), _arithmetic(operator.add, "+", is_reflected=True)
    __sub__, __rsub__ = _arithmetic(operator.sub, "-"), _arithmetic(operator.sub, "-", is_reflected=True)
    __mul__, __rmul__ = _arithmetic(operator.mul, "*"), _arithmetic(operator.mul, "*", is_reflected=True)
    __truediv__, __floordiv__ = _arithmetic(operator.truediv, "/"), _arithmetic(operator.floordiv, "//")
    __mod__ = _arithmetic(operator.mod, "%")

    def __neg__(self) -> "RunValue":
        return self._derived(-self._value, f"-{self._label}")

    def _derived(self, value: Any, label: str) -> "RunValue":
        return RunValue(value, label, self._notes)

    def _compared(self, other: object) -> None:
        if self._setting:
            self._notes.compares(self._setting, other)


def true_value(value: Any) -> Any:
    return value._value if isinstance(value, RunValue) else value


def _label(value: Any) -> str:
    return value._label if isinstance(value, RunValue) else str(value).removesuffix(", 0:00:00")


def passed_through(name: str, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    """The result of a function that knows nothing of run values."""
    given = [*arguments, *options.values()]
    first = next((value for value in given if isinstance(value, RunValue)), None)
    if first is None:
        return function(*arguments, **options)
    try:
        result = function(
            *map(true_value, arguments), **{key: true_value(value) for key, value in options.items()}
        )
    except (ValueError, LookupError, re.error):
        # Python's own message may quote the value.
        raise TemplateRuntimeError(f"`{name}` fails for {first}") from None
    others = [value for value in given if value is not first]
    if name in _COMPARING:
        first._compared(others[0])
    if result is None or isinstance(result, bool):
        return result
    if name in _SAME_SETTING or name in ("int", "float"):
        return RunValue(result, first._label, first._notes, first._setting)
    labels = [_label(value) for value in arguments if value is not first]
    labels += (f"{key}={_label(value)}" for key, value in options.items() if value is not first)
    return first._derived(result, f"{first._label}.{name}({', '.join(labels)})")


def note_lookup(key: Any, table: Any) -> None:
    """To look a setting up in a mapping is to compare it with each key."""
    if isinstance(table, dict) and isinstance(key, RunValue):
        key._compared(table)
    elif isinstance(table, dict) and isinstance(key, Watched):
        key._listener(table)


def as_run_value(text: Any, notes: Notes) -> Any:
    """A macro or a variable that writes nothing but a run value still is one."""
    found = MARK.fullmatch(text.strip()) if type(text) is str and notes.run_values else None
    if found is None:
        return text
    label, value = notes.run_values[int(found[1])]
    setting = (
        label if label.startswith(ENVIRONMENT) and label.removeprefix(ENVIRONMENT).isidentifier() else None
    )
    return RunValue(str(value), label, notes, setting)


class Watched(str):
    """Text that tells what it is compared with."""

    _listener: Callable[[object], None]

    def __new__(cls, text: str, listener: Callable[[object], None]) -> "Watched":
        watched = super().__new__(cls, text)
        watched._listener = listener
        return watched

    def __eq__(self, other: object) -> bool:
        self._listener(other)
        return super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__

    def __contains__(self, other: object) -> bool:
        self._listener(other)
        return str(other) in str(self)

    def startswith(self, prefix: Any, *bounds: Any) -> bool:
        self._listener(prefix)
        return super().startswith(prefix, *bounds)

    def endswith(self, suffix: Any, *bounds: Any) -> bool:
        self._listener(suffix)
        return super().endswith(suffix, *bounds)

    def lower(self) -> "Watched":
        return Watched(super().lower(), self._listener)

    def upper(self) -> "Watched":
        return Watched(super().upper(), self._listener)

    def strip(self, characters: str | None = None, /) -> "Watched":
        return Watched(super().strip(characters), self._listener)
