"""Hashes of logic, from which a rename can be told apart from a change.

A fingerprint is the hash of a computation's shape, then a mark for each source in order of first use:
`a - b` is `9f2c41d07be35a68~1a2b3c4d~5e6f7a8b`. Renaming `a` changes its mark and nothing else.
"""

import re
from collections.abc import Mapping
from hashlib import blake2b
from itertools import count
from zlib import crc32

_MARK = re.compile("(~[0-9a-f]{8})")


def source_mark(dataset: str, column: str = "") -> str:
    """What stands in logic for a stored column or, with no `column`, for a dataset's rows."""
    name = f"{dataset}\0{column}"
    return f"~{crc32(name.encode(errors='surrogatepass')):08x}"


def fingerprint(logic: str) -> str:
    """The result is itself logic, and can be an operand of more."""
    pieces = _MARK.split(logic)
    marks = pieces[1::2]
    places = dict(zip(dict.fromkeys(marks), map(str, count()), strict=False))
    pieces[1::2] = map(places.__getitem__, marks)
    shape = blake2b("\0".join(pieces).encode(errors="surrogatepass"), digest_size=8)
    return shape.hexdigest() + "".join(places)


def with_marks(hashed: str, replacements: Mapping[str, str]) -> str:
    """The fingerprint that the same logic has when its sources have other names."""
    return _MARK.sub(lambda found: replacements.get(found[0], found[0]), hashed) if replacements else hashed
