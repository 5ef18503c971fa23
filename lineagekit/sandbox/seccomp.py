"""A seccomp filter for what Landlock leaves open: sockets of every kind, io_uring and files' metadata.

A socket can be made but not given an address, so libraries that make one when they are imported still load.
A filter cannot see paths, so a change of mode, owner, times or attributes succeeds without effect everywhere:
`shutil.copy2` and SQLite stop if it fails.
"""

import ctypes
import errno
import os
import struct
import sys
from typing import Any, NamedTuple

from lineagekit.sandbox.linux import forgo_new_privileges, syscall


class _Call(NamedTuple):
    """A system call's number on each architecture that has it."""

    x86_64: int
    aarch64: int | None


_ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
_X32_CALLS = 0x40000000

_SECCOMP = _Call(317, 277)
_SOCKET = _Call(41, 198)
_SENDTO = _Call(44, 206)
_IOCTL = _Call(16, 29)
_TRUNCATE = _Call(76, 45)
_UTIMENSAT = _Call(280, 88)
_IO_URING_SETUP = _Call(425, 425)
_CONNECTING = {
    "connect": _Call(42, 203),
    "bind": _Call(49, 200),
    "listen": _Call(50, 201),
    # These two hold their address in memory, where a filter cannot see whether there is one.
    "sendmsg": _Call(46, 211),
    "sendmmsg": _Call(307, 269),
}
_CHANGING_METADATA = {
    "chmod": _Call(90, None),
    "fchmod": _Call(91, 52),
    "fchmodat": _Call(268, 53),
    "fchmodat2": _Call(452, 452),
    "chown": _Call(92, None),
    "fchown": _Call(93, 55),
    "lchown": _Call(94, None),
    "fchownat": _Call(260, 54),
    "utime": _Call(132, None),
    "utimes": _Call(235, None),
    "futimesat": _Call(261, None),
    "setxattr": _Call(188, 5),
    "lsetxattr": _Call(189, 6),
    "fsetxattr": _Call(190, 7),
    "setxattrat": _Call(463, 463),
    "removexattr": _Call(197, 14),
    "lremovexattr": _Call(198, 15),
    "fremovexattr": _Call(199, 16),
    "removexattrat": _Call(466, 466),
    "file_setattr": _Call(469, 469),
}
# Other families, such as netlink, act on a plain `write`.
_FAMILIES_THAT_NEED_AN_ADDRESS = (1, 2, 10)  # AF_UNIX, AF_INET, AF_INET6
_CHATTR_REQUESTS = (0x40086602, 0x401C5820)  # FS_IOC_SETFLAGS, FS_IOC_FSSETXATTR

_SET_MODE_FILTER, _FILTER_FLAG_TSYNC = 1, 1
_RETURN_ALLOW, _RETURN_ERRNO = 0x7FFF0000, 0x00050000
_LOAD, _JUMP_IF_EQUAL, _JUMP_IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_NUMBER_OFFSET, _ARCHITECTURE_OFFSET, _ARGUMENTS_OFFSET = 0, 4, 16

_Program = list[bytes]


def restrict(*, refuse_truncate: bool) -> bool:
    """Filters every thread, and tells whether it could. `refuse_truncate` is for a Landlock that does not."""
    machine = os.uname().machine
    if machine not in _ARCHITECTURES or sys.maxsize < 2**32:
        return False
    program = _program(machine, _rules(refuse_truncate))
    instructions = ctypes.create_string_buffer(b"".join(program))
    header = struct.pack("HP", len(program), ctypes.addressof(instructions))
    try:
        forgo_new_privileges()
        unfiltered_thread = syscall(getattr(_SECCOMP, machine), _SET_MODE_FILTER, _FILTER_FLAG_TSYNC, header)
    except OSError:
        return False
    if unfiltered_thread:
        return False
    _let_utime_find_its_file()
    return True


def _rules(refuse_truncate: bool) -> dict[_Call, _Program]:
    allow, refuse, skip = _return(_RETURN_ALLOW), _fail(errno.EACCES), _fail(0)
    return {
        **dict.fromkeys(_CONNECTING.values(), refuse),
        **dict.fromkeys(_CHANGING_METADATA.values(), skip),
        _SOCKET: _if_among(0, _FAMILIES_THAT_NEED_AN_ADDRESS, allow) + refuse,
        _SENDTO: _if_null(4, allow) + refuse,
        _IOCTL: _if_among(1, _CHATTR_REQUESTS, skip) + allow,
        # `Path.touch` sets a path's times to now (null), and makes the file only if that fails.
        _UTIMENSAT: _if_null(1, skip) + _if_null(2, refuse) + skip,
        # Its operations pass by the filter. Libraries do without it where the kernel has none.
        _IO_URING_SETUP: _fail(errno.ENOSYS),
        _TRUNCATE: refuse if refuse_truncate else allow,
    }


def _let_utime_find_its_file() -> None:
    """Makes `os.utime` fail only where its file is missing, which the filter cannot tell."""
    filtered_utime = os.utime

    def utime(path: Any, times: object = None, *, ns: object = None, **lookup: Any) -> None:
        filtered_utime(path, (0, 0), **lookup)
        os.stat(path, **lookup)  # noqa: PTH116 (a `Path` cannot be a descriptor)

    os.utime = utime


def _program(machine: str, rules: dict[_Call, _Program]) -> _Program:
    # The calls of a 32-bit program have other numbers, and would match no rule.
    foreign = _fail(errno.ENOSYS)
    native = _load(_NUMBER_OFFSET) + _if(_JUMP_IF_AT_LEAST, _X32_CALLS, foreign)
    for call, rule in rules.items():
        if (number := getattr(call, machine)) is not None:
            native += _if(_JUMP_IF_EQUAL, number, rule)
    native += _return(_RETURN_ALLOW)
    return _load(_ARCHITECTURE_OFFSET) + _if(_JUMP_IF_EQUAL, _ARCHITECTURES[machine], native) + foreign


def _if_among(argument: int, values: tuple[int, ...], then: _Program) -> _Program:
    program = _load(_ARGUMENTS_OFFSET + 8 * argument)
    for value in values:
        program += _if(_JUMP_IF_EQUAL, value, then)
    return program


def _if_null(argument: int, then: _Program) -> _Program:
    low_half = _ARGUMENTS_OFFSET + 8 * argument
    if_high_half_is_zero = _load(low_half + 4) + _if(_JUMP_IF_EQUAL, 0, then)
    return _load(low_half) + _if(_JUMP_IF_EQUAL, 0, if_high_half_is_zero)


def _if(jump: int, value: int, then: _Program) -> _Program:
    return [_instruction(jump, value, skip_if_false=len(then)), *then]


def _load(offset: int) -> _Program:
    return [_instruction(_LOAD, offset)]


def _fail(code: int) -> _Program:
    """The call is not made. With code 0 it seems to have succeeded."""
    return _return(_RETURN_ERRNO | code)


def _return(action: int) -> _Program:
    return [_instruction(_RETURN, action)]


def _instruction(code: int, value: int, skip_if_false: int = 0) -> bytes:
    return struct.pack("=HBBI", code, 0, skip_if_false, value)
