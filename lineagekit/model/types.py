"""The one column type that SQL, Polars, Arrow, contracts and catalogs are mapped to and from."""

import json
import re
from collections import deque
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, cast, get_args

from pydantic import GetCoreSchemaHandler
from pydantic_core import core_schema

Family = Literal[
    "any", "null", "boolean", "integer", "float", "decimal", "number", "string", "binary", "categorical",
    "enum", "json", "date", "time", "timestamp", "duration", "list", "struct", "map", "other",
]  # fmt: skip
TimeUnit = Literal["s", "ms", "us", "ns"]

MAX_NESTING = 64
ITEM_COUNTS = {"list": 1, "map": 2}


@dataclass(frozen=True, slots=True)
class DataType:
    """A type, as exact as its source states it: a contract's `integer` has no `bits`.

    `str()` gives the form stored in a document, such as `decimal(15, 2)` or `list<struct<a: int64>>`,
    and `DataType.parse` reads it back. `number` is any numeric type.
    """

    family: Family
    bits: int | None = None
    unsigned: bool = False
    precision: int | None = None
    scale: int | None = None
    length: int | None = None
    """The most characters or bytes; for a list, its fixed size."""
    padded: bool = False
    """SQL's `CHAR(n)` and `BINARY(n)`, as against `VARCHAR(n)` and `VARBINARY(n)`."""
    unit: TimeUnit | None = None
    timezone: str | None = None
    items: tuple["DataType", ...] = ()
    """A list's element, a map's key and value, or a struct's members; empty where they are not known."""
    names: tuple[str, ...] = ()
    """A struct's member names, an enum's values, or the native spelling of an `other` type."""

    @property
    def is_numeric(self) -> bool:
        return self.family in ("integer", "float", "decimal", "number")

    @property
    def members(self) -> dict[str, "DataType"]:
        """A struct's members by name."""
        return dict(zip(self.names, self.items, strict=True)) if self.family == "struct" else {}

    def __str__(self) -> str:
        return _spell(self)

    @staticmethod
    def parse(text: str) -> "DataType":
        """The type that `str()` spells as `text`. Raises `ValueError` for any other text."""
        return _parse(text)

    @classmethod
    def __get_pydantic_core_schema__(
        cls, source: Any, handler: GetCoreSchemaHandler
    ) -> core_schema.CoreSchema:
        from_text = core_schema.no_info_after_validator_function(_parse, core_schema.str_schema())
        return core_schema.json_or_python_schema(
            json_schema=from_text,
            python_schema=core_schema.union_schema([core_schema.is_instance_schema(cls), from_text]),
            serialization=core_schema.plain_serializer_function_ser_schema(
                _spell, return_schema=core_schema.str_schema()
            ),
        )


ANY = DataType("any")
BOOLEAN = DataType("boolean")
INT64 = DataType("integer", bits=64)
FLOAT64 = DataType("float", bits=64)
STRING = DataType("string")
DATE = DataType("date")

_PADDED: dict[str, Family] = {"char": "string", "fixed_binary": "binary"}
_WORD = re.compile(r"[A-Za-z_][\w/+-]*", re.ASCII)
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[\w/+-]+|\S')
_SIZED = re.compile(r"(uint|int|float)(8|16|32|64|128|256)")


def _quoted(name: str) -> str:
    return name if _WORD.fullmatch(name) else json.dumps(name, ensure_ascii=False)


@lru_cache(maxsize=4096)
def _spell(type_: DataType) -> str:
    if type_.bits and type_.family == "float":
        return f"float{type_.bits}"
    if type_.bits:
        return f"uint{type_.bits}" if type_.unsigned else f"int{type_.bits}"
    if type_.items:
        return _spell_nested(type_)
    word: str = type_.family
    if type_.padded:
        word = "char" if type_.family == "string" else "fixed_binary"
    numbers = [str(number) for number in (type_.precision, type_.scale, type_.length) if number is not None]
    words = [_quoted(word) for word in (type_.unit, type_.timezone, *type_.names) if word is not None]
    arguments = ", ".join(numbers + words)
    return f"{word}({arguments})" if arguments else word


def _spell_nested(type_: DataType) -> str:
    items = [_spell(item) for item in type_.items]
    if type_.names:
        items = [f"{_quoted(name)}: {item}" for name, item in zip(type_.names, items, strict=True)]
    size = "" if type_.length is None else f"({type_.length})"
    return f"{type_.family}<{', '.join(items)}>{size}"


@lru_cache(maxsize=4096)
def _parse(text: str) -> DataType:
    tokens = deque(_TOKEN.findall(text))
    try:
        parsed = _read_type(tokens, 0)
        if not tokens:
            return parsed
    except (IndexError, ValueError):
        pass
    raise ValueError(f"{text[:80]!r} is not a type such as int64, string or list<date>")


def _read_type(tokens: deque[str], depth: int) -> DataType:
    word = tokens.popleft()
    if sized := _SIZED.fullmatch(word):
        kind, bits = sized.groups()
        return DataType("float" if kind == "float" else "integer", int(bits), unsigned=kind == "uint")
    if depth > MAX_NESTING or (word not in _PADDED and word not in get_args(Family)):
        raise ValueError(word)
    family = _PADDED.get(word) or cast(Family, word)
    names, items = _read_items(tokens, family, depth)
    arguments: list[str] = []
    while _next_item(tokens, "(", ")", started=bool(arguments)):
        arguments.append(_read_word(tokens))
    if family in ("enum", "other"):
        return DataType(family, names=tuple(arguments))
    if family in ("timestamp", "duration", "time"):
        return _temporal(family, arguments)
    first, second = [*map(int, arguments), None, None][:2]
    if family == "decimal":
        return DataType(family, precision=first, scale=second)
    return DataType(family, length=first, padded=word in _PADDED, items=tuple(items), names=tuple(names))


def _read_items(tokens: deque[str], family: Family, depth: int) -> tuple[list[str], list[DataType]]:
    """What stands between `<` and `>`: the names of a struct's members, and the types."""
    names: list[str] = []
    items: list[DataType] = []
    while _next_item(tokens, "<", ">", started=bool(items)):
        if family == "struct":
            names.append(_read_word(tokens))
            if tokens.popleft() != ":":
                raise ValueError(family)
        items.append(_read_type(tokens, depth + 1))
    if items and family != "struct" and len(items) != ITEM_COUNTS.get(family):
        raise ValueError(family)
    return names, items


def _temporal(family: Family, arguments: list[str]) -> DataType:
    unit = None
    if arguments and arguments[0] in get_args(TimeUnit):
        unit = cast(TimeUnit, arguments.pop(0))
    return DataType(family, unit=unit, timezone=arguments[0] if arguments else None)


def _next_item(tokens: deque[str], opening: str, closing: str, *, started: bool) -> bool:
    """Step over the bracket or comma before an item of a list, and say whether an item follows."""
    if not started:
        if not tokens or tokens[0] != opening:
            return False
        tokens.popleft()
        return True
    mark = tokens.popleft()
    if mark not in (",", closing):
        raise ValueError(mark)
    return mark == ","


def _read_word(tokens: deque[str]) -> str:
    token = tokens.popleft()
    return str(json.loads(token)) if token.startswith('"') else token
