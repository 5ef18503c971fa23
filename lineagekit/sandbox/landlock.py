"""Linux's Landlock: no write outside given folders, no TCP, and no signal to a process outside.

The numbers are those of the kernel's `linux/landlock.h`.
"""

import os
import re
import struct
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from lineagekit.sandbox.linux import forgo_new_privileges, syscall

TRUNCATE_ABI = 3
_ALL_THREADS_ABI = 8
_POLARS_WORKER = re.compile(rb"polars-\d|tokio-|async-executor")

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_CREATE_RULESET_VERSION = 1 << 0
_RESTRICT_SELF_TSYNC = 1 << 3
_RULE_PATH_BENEATH = 1

_WRITE_FILE = 1 << 1
_REMOVE = 1 << 4 | 1 << 5  # folders, files
_MAKE = 1 << 7 | 1 << 8 | 1 << 9 | 1 << 10 | 1 << 12  # folders, files, sockets, pipes, symbolic links
_MAKE_DEVICE = 1 << 6 | 1 << 11  # character, block
_REFER = 1 << 13
_TRUNCATE = 1 << 14
_IOCTL_DEVICE = 1 << 15
_BIND_TCP, _CONNECT_TCP = 1 << 0, 1 << 1
_SCOPE_ABSTRACT_SOCKET, _SCOPE_SIGNAL = 1 << 0, 1 << 1

# Each table holds what an ABI version added.
_FILE_RIGHTS = {
    1: _WRITE_FILE | _REMOVE | _MAKE | _MAKE_DEVICE,
    2: _REFER,
    TRUNCATE_ABI: _TRUNCATE,
    5: _IOCTL_DEVICE,
}
_NETWORK_RIGHTS = {4: _BIND_TCP | _CONNECT_TCP}
_SCOPES = {6: _SCOPE_ABSTRACT_SOCKET | _SCOPE_SIGNAL}


def abi_version() -> int:
    """The kernel's version of Landlock, or 0 where it is missing, turned off or barred by a container."""
    try:
        return syscall(_CREATE_RULESET, 0, 0, _CREATE_RULESET_VERSION)
    except OSError:
        return 0


def restrict(folders: Sequence[Path], streams: Sequence[Path], abi: int) -> None:
    """Leaves only `folders` and `streams` writable, as far as version `abi` can."""
    if abi < _ALL_THREADS_ABI and _polars_has_workers():
        raise RuntimeError(
            "Polars has started its worker threads, which this kernel cannot confine, so they could write "
            "anywhere. Confine the process before it first uses Polars."
        )
    file_rights = _known(_FILE_RIGHTS, abi)
    attributes = struct.pack("=QQQ", file_rights, _known(_NETWORK_RIGHTS, abi), _known(_SCOPES, abi))
    ruleset = syscall(_CREATE_RULESET, attributes, len(attributes), 0)
    try:
        for folder in folders:
            # A device file would be a way out of the folder.
            _allow(ruleset, folder, file_rights & ~_MAKE_DEVICE)
        # The other streams are pipes, which Landlock leaves alone and takes no rule for.
        for device in filter(Path.is_char_device, streams):
            _allow(ruleset, device, file_rights & (_WRITE_FILE | _IOCTL_DEVICE))
        forgo_new_privileges()
        syscall(_RESTRICT_SELF, ruleset, _RESTRICT_SELF_TSYNC if abi >= _ALL_THREADS_ABI else 0)
    finally:
        os.close(ruleset)


def _polars_has_workers() -> bool:
    for name in Path("/proc/self/task").glob("*/comm"):
        # A thread can end while the others are read.
        with suppress(FileNotFoundError, ProcessLookupError):
            if _POLARS_WORKER.match(name.read_bytes()):
                return True
    return False


def _known(flags_by_abi: dict[int, int], abi: int) -> int:
    return sum(flags for since, flags in flags_by_abi.items() if since <= abi)


def _allow(ruleset: int, path: Path, rights: int) -> None:
    descriptor = os.open(path, os.O_PATH)
    try:
        syscall(_ADD_RULE, ruleset, _RULE_PATH_BENEATH, struct.pack("=Qi", rights, descriptor), 0)
    finally:
        os.close(descriptor)
