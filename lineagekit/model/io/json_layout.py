"""JSON laid out for git: a record to a line, and lines that never change between the records.

Git takes two changes for a conflict if their lines touch. So each comma has a line of its own. It also moves
an insertion down past equal lines, up to the next record, which therefore opens with a line that names it.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pydantic_core import to_json

Record = Mapping[str, Any]


class Lines(list[str]):
    """A list of records that are JSON text already."""


def object_pieces(members: Iterable[tuple[str, Iterable[str]]]) -> Iterator[str]:
    """A whole file, from each key and the pieces of its value."""
    opening = "{"
    for key, pieces in members:
        yield f"{opening}\n{one_line(key)}: "
        yield from pieces
        opening = ","
    yield "\n}\n"


def one_line(value: object) -> str:
    return to_json(value, inf_nan_mode="null").decode()


def line_pieces(records: Iterable[object]) -> Iterator[str]:
    """A list with each record on a line."""
    opening = "["
    for record in records:
        yield f"{opening}\n{one_line(record)}\n"
        opening = ","
    yield "[]" if opening == "[" else "]"


def run_pieces(records: Iterable[Record], key: str) -> Iterator[str]:
    """A list in which each run of records that agree in `key` opens with that key, on a line of its own."""
    last = None
    for record in records:
        head = one_line({key: record[key]})[:-1] if key in record else "{"
        if head == last:
            yield f",\n{{{_members(record, ' ')}}}\n"
        else:
            rest = _members({name: value for name, value in record.items() if name != key}, " ")
            yield ("\n," if last else "[") + f"\n{head}{',' if key in record else ''}\n {rest}}}\n"
        last = head
    yield "\n]" if last else "[]"


def _members(record: Record, indent: str) -> str:
    """The members that hold no list of records share lines."""
    lines: list[str] = []
    plain: dict[str, Any] = {}
    for key, value in record.items():
        if text := _laid_out(value, indent + " "):
            lines += [one_line(plain)[1:-1], f"{one_line(key)}:{text}"]
            plain = {}
        else:
            plain[key] = value
    return f",\n{indent}".join(filter(None, [*lines, one_line(plain)[1:-1]]))


def _laid_out(value: Any, indent: str) -> str | None:
    """None for a value that needs no lines of its own."""
    if lines := value if isinstance(value, Lines) else _is_records(value) and list(map(one_line, value)):
        return f"[\n{indent}" + f"\n{indent},\n{indent}".join(lines) + f"\n{indent[1:]}]"
    if isinstance(value, dict) and any(map(_is_records, value.values())):
        return f"{{{_members(value, indent)}}}"
    return None


def _is_records(value: object) -> bool:
    return isinstance(value, list | tuple) and bool(value) and isinstance(value[0], dict)
