"""A piece of SQL to read."""

from dataclasses import dataclass, field

from lineagekit.model.secrets.sql_ciphers import Ciphers


@dataclass(frozen=True, slots=True)
class SqlScript:
    text: str
    dialect: str | None
    file: str | None
    target: str
    """The name of a bare SELECT's result. A second one is `<target>_2`."""
    name: str | None = None
    first_line: int = 1
    secrets: tuple[str, ...] = field(default=(), repr=False)
    """Values that were filled into it, and that no output may show."""
    ciphers: Ciphers = field(default_factory=Ciphers)
    """Those of the whole project."""
    stand_ins: tuple[tuple[str, str], ...] | None = field(default=(), repr=False)
    """Each text that stands for a value, with that value. None if one of the values is not known."""
