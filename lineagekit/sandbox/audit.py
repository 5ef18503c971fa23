"""The floor of the guard on every system: an audit hook that refuses what Python code asks for.

It does not see what native code does. Where the kernel confines the process too, the hook comes first and
gives the error that says what was refused.
"""

import errno
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal
from urllib.parse import parse_qs, unquote, urlsplit

Kind = Literal["write", "connection", "process"]
_File = str | bytes | os.PathLike[str] | int

_WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_REASONS = {
    "write": "Nothing outside the scratch folder may be changed",
    "connection": "No connection may be made",
    "process": "No other program may be started or signalled",
}


class Refused(PermissionError):
    """What the guard did not allow. `target` is the path, `host:port` or program, as the code gave it."""

    def __init__(self, kind: Kind, target: str) -> None:
        super().__init__(errno.EACCES, _REASONS[kind], target)
        self.kind = kind
        self.target = target

    def __reduce__(self) -> tuple[Any, ...]:
        # A pool of processes hangs on an error that it cannot unpickle.
        return Refused, (self.kind, self.target)


def streams() -> list[Path]:
    """The paths that may be written anywhere, because they store nothing."""
    paths = map(Path, (os.devnull, "/dev/zero", "/dev/stdout", "/dev/stderr"))
    return [path for path in paths if path.is_char_device() or path.is_fifo()]


def install(writable: Sequence[Path], on_refusal: Callable[[Refused], None], *, allow_programs: bool) -> None:
    """Adds the hook, for good. Other programs run without it, so allow them only if the kernel holds them."""
    floor = _Floor(writable, on_refusal, allow_programs)
    checks = floor.file_checks() | floor.connection_checks() | floor.process_checks()

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in checks:
            checks[event](*arguments)

    # Importing a library would otherwise try to write beside it, and be reported.
    sys.dont_write_bytecode = True
    _show_folder_of_open()
    if not allow_programs and sys.platform != "win32":
        _show_fork_exec()
    sys.addaudithook(hook)


class _Floor:
    """A check for each audit event. It takes the event's arguments, and raises to refuse."""

    def __init__(
        self, writable: Sequence[Path], on_refusal: Callable[[Refused], None], allow_programs: bool
    ) -> None:
        self._folders = [folder.resolve() for folder in writable]
        self._on_refusal = on_refusal
        self._allow_programs = allow_programs

    def file_checks(self) -> dict[str, Callable[..., None]]:
        return {
            "open": self._open,
            "os.truncate": lambda path, length: self._open(path, None, os.O_WRONLY),
            "os.mkdir": self._mkdir,
            "os.remove": self._change_name,
            "os.rmdir": self._change_name,
            "os.rename": self._rename,
            "os.link": self._link,
            "os.symlink": lambda target, link, dir_fd: self._change_name(link, dir_fd),
            "os.chmod": lambda path, mode, dir_fd: self._change_file(path, dir_fd),
            "os.chown": lambda path, user, group, dir_fd: self._change_file(path, dir_fd),
            "os.utime": lambda path, times, ns, dir_fd: self._change_file(path, dir_fd),
            "os.chflags": lambda path, flags: self._change_file(path),
            "os.setxattr": lambda path, *_: self._change_file(path),
            "os.removexattr": lambda path, name: self._change_file(path),
            # The rest of `shutil` comes down to the events above. These two would go on after a refusal.
            "shutil.move": self._move,
            "shutil.rmtree": self._change_name,
            "_winapi.CopyFile2": lambda source, destination, flags: self._change_file(destination),
            "sqlite3.connect": self._open_database,
        }

    def connection_checks(self) -> dict[str, Callable[..., None]]:
        return {
            "socket.bind": self._bind,
            "socket.connect": self._reach,
            "socket.sendto": self._reach,
            "socket.sendmsg": self._reach,
            "socket.getaddrinfo": lambda host, port, *_: self._look_up((host, port)),
            "socket.gethostbyname": self._look_up,
            "socket.gethostbyaddr": self._look_up,
            "socket.getnameinfo": self._look_up,
        }

    def process_checks(self) -> dict[str, Callable[..., None]]:
        # `os.fork` is not here, since the child keeps the hook.
        return {
            "os.kill": self._signal,
            "os.killpg": lambda group, signal: self._signal(-group, signal),
            "os.system": self._start,
            "os.exec": self._start,
            "os.posix_spawn": self._start,
            "os.startfile": self._start,
            "os.spawn": lambda mode, program, *_: self._start(program),
            "subprocess.Popen": lambda program, command, *_: self._start(program or command),
            "_posixsubprocess.fork_exec": lambda programs, *_: self._start(programs[0]),
            "_winapi.CreateProcess": lambda program, command, *_: self._start(program or command),
        }

    def _refuse(self, kind: Kind, target: object) -> None:
        refusal = Refused(kind, _text(target))
        self._on_refusal(refusal)
        raise refusal

    def _is_writable(self, resolved: Path | None) -> bool:
        return resolved is not None and any(map(resolved.is_relative_to, self._folders))

    def _change_file(self, path: _File, dir_fd: int | None = None) -> None:
        """For a call that follows a symbolic link."""
        if not self._is_writable(_resolved(_located(path, dir_fd))):
            self._refuse("write", path)

    def _change_name(self, path: _File, dir_fd: int | None = None) -> None:
        """For a call that changes the folder that lists `path`, and so does not follow a symbolic link."""
        located = _located(path, dir_fd)
        if located is not None and located.name == "..":
            located = _resolved(located)
        if located is None or not self._is_writable(_resolved(located.parent)):
            self._refuse("write", path)

    def _open(self, path: _File, mode: str | None, flags: int) -> None:
        if not flags & _WRITE_FLAGS or isinstance(path, int):
            return
        resolved = _resolved(_located(path))
        if not self._is_writable(resolved) and resolved not in map(_resolved, streams()):
            self._refuse("write", path)

    def _mkdir(self, path: _File, mode: int, dir_fd: int) -> None:
        located = _located(path, dir_fd)
        # For what is there, the system raises the `FileExistsError` that `exist_ok` expects.
        if located is None or not os.path.lexists(located):
            self._change_name(path, dir_fd)

    def _rename(self, source: _File, destination: _File, source_fd: int, destination_fd: int) -> None:
        self._change_name(source, source_fd)
        self._change_name(destination, destination_fd)

    def _link(self, source: _File, link: _File, source_fd: int, link_fd: int) -> None:
        # A write to a hard link changes its source.
        self._change_file(source, source_fd)
        self._change_name(link, link_fd)

    def _move(self, source: _File, destination: str) -> None:
        self._change_name(source)
        if Path(os.fsdecode(destination)).is_dir():
            self._change_file(destination)
        else:
            self._change_name(destination)

    def _open_database(self, database: _File) -> None:
        file = _written_by_sqlite(_text(database))
        if file and not self._is_writable(_resolved(_located(file))):
            self._refuse("write", database)

    def _bind(self, socket: object, address: object) -> None:
        if _is_making_socket_pair():
            return
        if isinstance(address, tuple) and address[1:2] == (0,):
            # Not reported: when it is imported, urllib3 binds to any free port to see whether IPv6 works.
            raise Refused("connection", _address_text(address))
        self._look_up(address)

    def _reach(self, socket: object, address: object) -> None:
        if address is not None and not _is_making_socket_pair():
            self._look_up(address)

    def _look_up(self, address: object) -> None:
        self._refuse("connection", _address_text(address))

    def _start(self, program: object, *_: object) -> None:
        if not self._allow_programs:
            self._refuse("process", program)

    def _signal(self, pid: int, signal: int) -> None:
        only_asks_if_alive = signal == 0 and sys.platform != "win32"
        if only_asks_if_alive or abs(pid) == os.getpid():
            return
        # Without `waitid`, as on macOS before Python 3.13, only the kernel knows a child from a stranger.
        may_be_child = _is_child(abs(pid)) if hasattr(os, "waitid") else self._allow_programs
        if not may_be_child:
            self._refuse("process", pid)


def _located(path: _File, dir_fd: int | None = None) -> Path | None:
    """The absolute path that a call's arguments name, or None for a descriptor whose path is not known."""
    if isinstance(path, int):
        return _path_of_descriptor(path)
    given = Path(os.fsdecode(path))
    if given.is_absolute() or dir_fd is None or dir_fd < 0:
        return given.absolute()
    folder = _path_of_descriptor(dir_fd)
    return folder and folder / given


def _resolved(path: Path | None) -> Path | None:
    # `Path.resolve` raises its own error for a loop of links, where the caller expects the system's.
    return path and Path(os.path.realpath(path))


def _path_of_descriptor(descriptor: int) -> Path | None:
    try:
        if sys.platform == "darwin":
            import fcntl

            padded = fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024))
            return Path(os.fsdecode(padded.partition(b"\0")[0]))
        path = Path(f"/proc/self/fd/{descriptor}").readlink()
    except OSError:
        return None
    return path if path.is_absolute() else None


def _written_by_sqlite(database: str) -> str | None:
    """The file that SQLite may write: `a.db` for `file:a.db?mode=rw`, and none for `file:a.db?mode=ro`."""
    if database.startswith("file:"):
        uri = urlsplit(database)
        options = parse_qs(uri.query)
        if options.get("mode") in (["ro"], ["memory"]):
            return None
        database = unquote(uri.path)
    return None if database in ("", ":memory:") else database


def _is_making_socket_pair() -> bool:
    """Windows has no `socketpair`, which asyncio needs, so there Python connects two loopback sockets."""
    frame = sys._getframe()
    while frame.f_back and frame.f_globals is globals():
        frame = frame.f_back
    return frame.f_globals.get("__name__") == "socket" and frame.f_code.co_name.endswith("socketpair")


def _is_child(pid: int) -> bool:
    try:
        os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except OSError:
        return False
    return True


def _address_text(address: object) -> str:
    parts = address[:2] if isinstance(address, tuple) else (address,)
    return ":".join(_text(part) for part in parts if part is not None)


def _text(target: object) -> str:
    return os.fsdecode(target) if isinstance(target, bytes | os.PathLike) else str(target)


def _show_folder_of_open() -> None:
    """The event of `os.open` leaves out `dir_fd`, so a write is made by its whole path."""
    plain_open = os.open

    def open_(path: Any, flags: int, mode: int = 0o777, *, dir_fd: int | None = None) -> int:
        if dir_fd is not None and flags & _WRITE_FLAGS:
            path = _located(path, dir_fd) or path
        return plain_open(path, flags, mode, dir_fd=dir_fd)

    if plain_open in os.supports_dir_fd:
        os.supports_dir_fd.add(open_)
        os.open = open_


def _show_fork_exec() -> None:
    """Before Python 3.14, `multiprocessing` spawns an interpreter with no event."""
    import _posixsubprocess

    plain_fork_exec = _posixsubprocess.fork_exec

    def fork_exec(command: Any, programs: Any, *rest: Any) -> int:
        sys.audit("_posixsubprocess.fork_exec", programs, command, None)
        return plain_fork_exec(command, programs, *rest)

    vars(_posixsubprocess)["fork_exec"] = fork_exec
