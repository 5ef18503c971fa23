"""A piece of SQL to read, and what it is known to touch before it is read."""

from dataclasses import dataclass, field

from lineagekit.model.names import TableName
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


@dataclass(frozen=True, slots=True)
class Outline:
    """Tables by their names, completed by `USE` and `search_path`; files by their paths."""

    reads: tuple[TableName | str, ...]
    writes: tuple[TableName | str, ...]
    """What it changes without defining it."""
    creates: tuple[TableName | str, ...]
    temporaries: tuple[TableName, ...]
    functions: tuple[str, ...]
    """The last part of the name of each persistent function that it defines, in lower case."""
