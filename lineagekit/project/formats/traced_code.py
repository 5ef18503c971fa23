"""Hashes of the files that ran in a trace, by which a build tells that the trace is out of date."""

import ast
import os
from collections.abc import Iterator, Mapping
from hashlib import blake2b
from pathlib import Path

from lineagekit.project.formats.python.discovery.outlines import parsed


def file_fingerprint(path: Path) -> str | None:
    """A hash of a file's syntax tree; None if it cannot be read or parsed.

    Comments, docstrings, formatting, line endings and the version of Python do not count.
    """
    try:
        tree = parsed(path.read_bytes()) if path.is_file() else None
    except OSError:
        return None
    return blake2b("\n".join(_pieces(tree)).encode(), digest_size=8).hexdigest() if tree else None


def changes_since(fingerprints: Mapping[str, str], root: Path) -> Iterator[str]:
    """What has become of each file that is no longer as it was, such as `job.py has changed`."""
    for name, then in sorted(fingerprints.items()):
        path = root / name
        is_inside = path.is_relative_to(root) and ".." not in Path(name).parts
        if not (is_inside and os.path.exists(path)):  # noqa: PTH110  Path.exists raises for an overlong name.
            yield f"{name} is gone"
        elif (now := file_fingerprint(path)) != then:
            yield f"{name} has changed" if now else f"{name} cannot be read by this Python"


def _pieces(tree: ast.AST) -> Iterator[str]:
    """Breadth first, since a long chain of calls is too deep for recursion."""
    waiting: list[object] = [tree]
    for item in waiting:
        if isinstance(item, ast.Constant):
            # `repr` depends on the version of Unicode, and refuses a very long number.
            yield hex(item.value) if type(item.value) is int else ascii(item.value)
        elif isinstance(item, ast.JoinedStr):
            # Python 3.12 pads the format of `f"{a:{width}}"` with empty strings.
            yield "f"
            waiting.append([part for part in item.values if getattr(part, "value", None) != ""])
        elif isinstance(item, ast.AST):
            # Newer versions of Python have more fields, which are empty in older code.
            fields = {name: value for name, value in ast.iter_fields(item) if value not in (None, [])}
            yield f"{type(item).__name__}({','.join(sorted(fields))})"
            waiting += [fields[name] for name in sorted(fields)]
        elif isinstance(item, list):
            kept = [inner for inner in item if not _is_docstring(inner)]
            yield f"[{len(kept)}]"
            waiting += kept
        else:
            yield ascii(item)


def _is_docstring(node: object) -> bool:
    """Formatters indent them anew."""
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
