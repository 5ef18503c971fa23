"""Hashes of logic, from which a rename can be told apart from a change.

A fingerprint is the hash of a computation's shape, then a mark for each source in order of first use:
`a - b` is `9f2c41d07be35a68~1a2b3c4d~5e6f7a8b`. Renaming `a` changes its mark and nothing else.
"""

import re
from collections.abc import Mapping
from hashlib import blake2b
from itertools import count
from struct import pack
from zlib import crc32

_MARK = re.compile("~[0-9a-f]{8}")
_RUN_OF_MARKS = re.compile("(~[0-9a-f]{8}(?:~[0-9a-f]{8})*+)")
_COPY = blake2b(b"copy", digest_size=8).hexdigest()


def source_mark(dataset: str, column: str = "") -> str:
    """What stands in logic for a stored column or, with no `column`, for a dataset's rows."""
    name = f"{dataset}\0{column}"
    return f"~{crc32(name.encode(errors='surrogatepass')):08x}"


def fingerprint(logic: str) -> str:
    """The result is itself logic, and can be an operand of more."""
    if len(logic) == len("~1a2b3c4d") and _MARK.match(logic):
        return _COPY + logic
    pieces = _RUN_OF_MARKS.split(logic)
    # Each run starts with an empty mark, which keeps the runs apart.
    marks = "~".join(pieces[1::2]).split("~")
    first_uses: dict[str, int] = {}
    shape = blake2b("\0".join(pieces[::2]).encode("utf-8", "surrogatepass"), digest_size=8)
    shape.update(pack(f"<{len(marks)}I", *map(first_uses.setdefault, marks, count())))
    return shape.hexdigest() + "~".join(first_uses)


def with_marks(hashed: str, replacements: Mapping[str, str]) -> str:
    """The fingerprint that the same logic has when its sources have other names."""
    return _MARK.sub(lambda found: replacements.get(found[0], found[0]), hashed) if replacements else hashed
