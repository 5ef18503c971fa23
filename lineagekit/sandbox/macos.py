"""The macOS sandbox: no write outside given folders, no network, and no signal to a process outside."""

import ctypes
import json
import os
from collections.abc import Sequence
from pathlib import Path

# The last rule that matches decides. `lsopen` and Apple events would have a program outside do the work.
_PROFILE = """
(version 1)
(allow default)
(deny file-write* network* signal lsopen appleevent-send)
(allow signal (target same-sandbox))
(allow file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
"""


def restrict(folders: Sequence[Path]) -> bool:
    """Tells whether the sandbox now holds. It cannot be entered from inside another."""
    quoted = [json.dumps(str(folder), ensure_ascii=False) for folder in folders]
    profile = _PROFILE + "".join(f"(allow file-write* (subpath {folder}))\n" for folder in quoted)
    system = ctypes.CDLL("/usr/lib/libSystem.B.dylib")
    error = ctypes.c_char_p()
    status: int = system.sandbox_init(os.fsencode(profile), ctypes.c_uint64(0), ctypes.byref(error))
    return status == 0
