"""Linux system calls that Python has no function for."""

import ctypes
import os

_PR_SET_NO_NEW_PRIVS = 38


def syscall(number: int, *arguments: int | bytes) -> int:
    """Makes a system call. Bytes are passed as a pointer to them."""
    function = ctypes.CDLL(None, use_errno=True).syscall
    function.restype = ctypes.c_long
    return _checked(function(*_words(number, *arguments)))


def forgo_new_privileges() -> None:
    """Turns off set-user-ID programs, as the kernel demands of a thread before it may confine itself."""
    _checked(ctypes.CDLL(None, use_errno=True).prctl(*_words(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)))


def _words(*arguments: int | bytes) -> list[ctypes.c_long | bytes]:
    return [ctypes.c_long(argument) if isinstance(argument, int) else argument for argument in arguments]


def _checked(result: int) -> int:
    if result < 0:
        code = ctypes.get_errno()
        raise OSError(code, os.strerror(code))
    return result
