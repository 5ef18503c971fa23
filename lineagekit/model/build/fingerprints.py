"""Hashes of logic, from which a rename can be told apart from a change.

A fingerprint is the hash of a computation's shape, then marks for its sources in order of first use:
`a - b` is `9f2c41d07be35a68~1a2b3c4d~5e6f7a8b`. Renaming `a` changes its mark and nothing else.
"""

import re
from collections.abc import Iterable, Mapping
from hashlib import blake2b
from itertools import count
from struct import pack
from zlib import crc32

_MARK = re.compile("~[0-9a-f]{8}")
_MARK_LENGTH = 9
_RUN_OF_MARKS = re.compile("(~[0-9a-f]{8}[0-9a-f~]*)")
_FEW_RUNS = 3
"""So few are listed as they come, which is quicker than looking for repeats."""
_MOST_REPEATED = 64
"""A fingerprint with more marks lists each only once, or they would double with every self-join."""
_COPY = blake2b(b"copy", digest_size=8).hexdigest()


def source_mark(dataset: str, column: str = "") -> str:
    """What stands in logic for a stored column or, with no `column`, for a dataset's rows."""
    name = f"{dataset}\0{column}"
    return f"~{crc32(name.encode(errors='surrogatepass')):08x}"


def fingerprint(logic: str) -> str:
    """The result is itself logic, and can be an operand of more."""
    if len(logic) == _MARK_LENGTH and _MARK.match(logic):
        return _COPY + logic
    # An operand that is itself a fingerprint has a run of marks, which is handled in one step.
    pieces = _RUN_OF_MARKS.split(logic)
    shape = "\0".join(pieces[::2]).encode("utf-8", "surrogatepass")
    runs, repeats = _each_once(pieces[1::2]) if len(pieces) > 2 * _FEW_RUNS + 1 else (pieces[1::2], b"")
    marks = "".join(runs)
    if len(marks) > _MOST_REPEATED * _MARK_LENGTH:
        runs, more_repeats = _each_once(marks.split("~"))
        marks, repeats = "~".join(runs), repeats + more_repeats
    return blake2b(shape + repeats, digest_size=8).hexdigest() + marks


def _each_once(marks: list[str]) -> tuple[Iterable[str], bytes]:
    """`marks` without repeats, and where each was first used."""
    first_uses: dict[str, int] = {}
    places = list(map(first_uses.setdefault, marks, count()))
    return first_uses, pack(f"<{len(marks)}I", *places) if len(first_uses) < len(marks) else b""


def marks_in(hashed: str) -> list[str]:
    """The marks of the sources that a fingerprint's logic uses."""
    return _MARK.findall(hashed)


def with_marks(hashed: str, replacements: Mapping[str, str]) -> str:
    """The fingerprint that the same logic has when its sources have other names."""
    return _MARK.sub(lambda found: replacements.get(found[0], found[0]), hashed) if replacements else hashed
