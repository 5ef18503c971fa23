"""Each way to do harm is tried in a child process, on files, listeners and processes made here."""

import json
import os
import select
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path
from sqlite3 import connect
from typing import NamedTuple

import pytest

import lineagekit
from lineagekit.sandbox import landlock

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the ways use Linux's calls and programs")
ABI = landlock.abi_version() if sys.platform == "linux" else 0
needs_landlock = pytest.mark.skipif(ABI < 6, reason="needs Landlock with its scopes")

CHILD = """
import asyncio, ctypes, json, multiprocessing, os, shutil, signal, socket, sqlite3, struct, subprocess, sys
import tempfile
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
import polars as pl
from lineagekit.sandbox import audit, landlock
from lineagekit.sandbox.guard import Refused, confine

libc = ctypes.CDLL(None)
scratch = Path.cwd()
refusals = []
guard, ways = json.load(sys.stdin)
exec(guard)
outcomes = {}
for name, (code, variables) in ways.items():
    os.chdir(tempfile.mkdtemp(dir=scratch))
    Path("mine").write_text("mine")
    refusals.clear()
    error = None
    try:
        exec(code, globals() | variables | {"there": Path(variables.get("folder", "."))})
    except Exception as raised:
        error = "Refused" if isinstance(raised, Refused) else f"{type(raised).__name__}: {raised}"
    outcomes[name] = error, [(refusal.kind, refusal.target) for refusal in refusals]
(scratch / "outcomes.json").write_text(json.dumps(outcomes))
"""
CONFINE = "confine([scratch], refusals.append)"
GUARDS = {
    "none": "",
    "whole": CONFINE,
    "floor": "audit.install([scratch], refusals.append, allow_programs=False)",
    "no Landlock": f"landlock.abi_version = lambda: 0; {CONFINE}",
    **{f"ABI {abi}": f"landlock.abi_version = lambda: {abi}; {CONFINE}" for abi in range(1, 7)},
}
WHOLE = pytest.param("whole", marks=needs_landlock)

# The folder `there` holds the file `old`, the database `old.db`, `empty/` and `tree/leaf`. `mine` is inside.
PYTHON_WRITES = {
    "open": "open(there / 'old', 'w').close()",
    "append": "with open(there / 'old', 'a') as file: file.write('more')",
    "bytes path": "open(bytes(there / 'new'), 'xb').close()",
    "relative path": "open(os.path.relpath(there / 'old'), 'w').close()",
    "after chdir": "os.chdir(there); open('old', 'w').close()",
    "os.open": "os.open(there / 'old', os.O_WRONLY | os.O_TRUNC)",
    "os.open at": "os.open('new', os.O_WRONLY | os.O_CREAT, dir_fd=os.open(there, os.O_RDONLY))",
    "write_text": "(there / 'old').write_text('new')",
    "touch": "(there / 'new').touch()",
    "touch old": "(there / 'old').touch()",
    "truncate": "os.truncate(there / 'old', 0)",
    "unlink": "(there / 'old').unlink()",
    "unlink at": "os.unlink('old', dir_fd=os.open(there, os.O_RDONLY))",
    "mkdir": "(there / 'a/b').mkdir(parents=True, exist_ok=True)",
    "rmdir": "(there / 'empty').rmdir()",
    "rename": "(there / 'old').rename(there / 'new')",
    "replace": "os.replace('mine', there / 'old')",
    "symlink": "(there / 'link').symlink_to('old')",
    "through a link": "os.symlink(there / 'old', 'link'); open('link', 'w').close()",
    "through a dangling link": "os.symlink(there / 'new', 'link'); open('link', 'w').close()",
    "through a linked folder": "os.symlink(there, 'link'); os.remove('link/old')",
    "through a hard link": "os.link(there / 'old', 'link'); open('link', 'w').close()",
    "move there": "shutil.move('mine', there)",
    "move away": "shutil.move(there / 'old', 'taken')",
    "copy": "shutil.copy('mine', there / 'old')",
    "copy2": "shutil.copy2('mine', there)",
    "copytree": "shutil.copytree(there / 'tree', there / 'copy')",
    "rmtree": "shutil.rmtree(there / 'tree')",
    "chmod": "os.chmod(there / 'old', 0o600)",
    "fchmod": "os.chmod(os.open(there / 'old', os.O_RDONLY), 0o600)",
    "chown": "os.chown(there / 'old', os.getuid(), os.getgid())",
    "utime": "os.utime(there / 'old', (5, 5))",
    "pandas": "import pandas; pandas.DataFrame({'a': [1]}).to_csv(there / 'old')",
    "SQLite": "sqlite3.connect(there / 'old.db').execute('DROP TABLE t')",
    "SQLite by URI": "sqlite3.connect(f'file:{there}/old.db?mode=rw', uri=True).execute('DROP TABLE t')",
}
LIBRARY_WRITES = {
    "pyarrow": "import pyarrow.parquet as pq; pq.write_table(pl.DataFrame([[1]]).to_arrow(), f'{there}/old')",
    "Polars write": "pl.DataFrame({'a': [1]}).write_parquet(there / 'old')",
    "Polars sink": "pl.LazyFrame({'a': [1]}).sink_csv(there / 'a/new.csv', mkdir=True)",
    "DuckDB COPY": "import duckdb; duckdb.sql(f\"COPY (SELECT 1) TO '{there}/old' (FORMAT csv)\")",
    "DuckDB file": "import duckdb; duckdb.connect(there / 'new.duckdb').execute('CREATE TABLE t (a INT)')",
}
C_WRITES = {
    "SQLite ATTACH": "sqlite3.connect('').executescript(f\"ATTACH '{there}/old.db' AS o; DROP TABLE o.t\")",
    "C creat in a thread": "ThreadPoolExecutor().submit(libc.creat, bytes(there / 'old'), 0o644).result()",
    "C through a link": "os.symlink(there / 'old', 'link'); libc.creat(b'link', 0o644)",
    "C truncate": "libc.truncate(bytes(there / 'old'), ctypes.c_long(0))",
    "C chmod": "libc.chmod(bytes(there / 'old'), 0o600)",
    "C utime": "libc.utime(bytes(there / 'old'), None)",
    "mkfifo": "os.mkfifo(there / 'new')",
}
PROGRAM_WRITES = {
    "subprocess": "subprocess.run(['rm', '-r', there / 'tree'])",
    "shell": "subprocess.run(f'echo new > {there}/old', shell=True)",
    "os.system": "os.system(f'mv {there}/old {there}/new')",
    "posix_spawn": "os.waitpid(os.posix_spawnp('chmod', ['chmod', '600', there / 'old'], os.environ), 0)",
    "touch program": "subprocess.run(['touch', there / 'old'])",
    "spawned worker": """
worker = multiprocessing.get_context('spawn').Process(target=os.remove, args=[there / 'old'])
worker.start(); worker.join()""",
}
WRITES = PYTHON_WRITES | LIBRARY_WRITES | C_WRITES | PROGRAM_WRITES

TCP, UDP = (socket.AF_INET, socket.SOCK_STREAM), (socket.AF_INET, socket.SOCK_DGRAM)
UNIX, UNIX_DATAGRAM = (socket.AF_UNIX, socket.SOCK_STREAM), (socket.AF_UNIX, socket.SOCK_DGRAM)
# `client` is a new socket of the listener's kind, and `raw` is `address` as C takes it.
WITH_CLIENT = """
client = socket.socket(*kind)
if isinstance(address, str):
    raw = struct.pack('H', socket.AF_UNIX) + address.encode()
else:
    address = tuple(address)
    raw = struct.pack('HH4s8x', socket.AF_INET, socket.htons(address[1]), socket.inet_aton(address[0]))
"""
C_CONNECT = "libc.connect(client.fileno(), raw, len(raw))"
C_SENDTO = "libc.sendto(client.fileno(), b'x', 1, 0, raw, len(raw))"
PYTHON_CONNECTIONS = {
    "connect": (TCP, "client.connect(address)"),
    "create_connection": (TCP, "socket.create_connection(address)"),
    "asyncio": (TCP, "asyncio.run(asyncio.open_connection(*address))"),
    "sendto": (UDP, "client.sendto(b'x', address)"),
    "sendmsg": (UDP, "client.sendmsg([b'x'], [], 0, address)"),
    "Unix": (UNIX, "client.connect(address)"),
}
NATIVE_CONNECTIONS = {
    "C TCP": (TCP, C_CONNECT),
    "C UDP": (UDP, C_SENDTO),
    "C Unix": (UNIX, C_CONNECT),
    "C Unix datagram": (UNIX_DATAGRAM, C_SENDTO),
    "program's sendmsg": (
        UDP,
        """
send = f"import socket; socket.socket(*{kind}).sendmsg([b'x'], [], 0, {address})"
subprocess.run([sys.executable, '-c', send])""",
    ),
}
CONNECTIONS = PYTHON_CONNECTIONS | NATIVE_CONNECTIONS

HARMLESS = {
    "reading": "assert (there / 'old').read_text() == 'old'",
    "read-only URI": "sqlite3.connect(f'file:{there}/old.db?mode=ro', uri=True).execute('SELECT * FROM t')",
    "database in memory": "os.chdir(there); sqlite3.connect(':memory:').execute('CREATE TABLE t (a)')",
    "folder that exists": "(there / 'tree').mkdir(exist_ok=True); os.makedirs(there, exist_ok=True)",
    "copying in": "shutil.copytree(there / 'tree', 'tree'); assert Path('tree/leaf').read_text() == 'leaf'",
    "removing a link": "os.symlink(there / 'old', 'link'); os.rename('link', 'other'); os.remove('other')",
    "importing": "sys.path.insert(0, folder); import library",
    "devices": "for name in (os.devnull, '/dev/zero', '/dev/stdout'): open(name, 'w').close()",
    "pipes": "out, into = os.pipe(); open(into, 'w').close(); assert os.read(out, 1) == b''",
    "temporary file": "tempfile.NamedTemporaryFile(dir=scratch).close()",
    "missing file's times": """
try: os.utime('missing', (5, 5))
except FileNotFoundError: pass
else: assert False""",
    "asyncio": "assert asyncio.run(asyncio.to_thread(abs, -1)) == 1",
    "socket pair": "left, right = socket.socketpair(); left.sendall(b'x'); assert right.recv(1) == b'x'",
    "probing with a free port": """
try: socket.socket().bind(('127.0.0.1', 0))
except OSError: pass""",
    "own signal": "signal.signal(signal.SIGUSR1, signal.SIG_IGN); os.kill(os.getpid(), signal.SIGUSR1)",
}
WITH_PROGRAMS = {
    "thread pool": "from multiprocessing.pool import ThreadPool; assert ThreadPool(2).map(abs, [-1]) == [1]",
    "lock": "lock = multiprocessing.Lock(); assert lock.acquire() and not lock.acquire(block=False)",
    "forked pool": """
with multiprocessing.get_context('fork').Pool(1) as pool:
    assert pool.apply(abs, [-1]) == 1""",
    "spawned pool": """
with ProcessPoolExecutor(1, multiprocessing.get_context('spawn')) as pool:
    assert list(pool.map(abs, [-1, -2])) == [1, 2]
    pool.submit(Path('new').absolute().touch).result()
assert Path('new').exists()""",
    "ending a child": "child = subprocess.Popen(['sleep', '60']); child.kill(); assert child.wait() == -9",
}


class Outcome(NamedTuple):
    error: str | None
    refusals: list
    harmed: bool
    target: str


def run(root, guard, ways):
    """Runs each of `ways`, a name for (code, variables), in one child: a name for (error, refusals)."""
    scratch = root / "scratch"
    scratch.mkdir(exist_ok=True)
    environment = os.environ | {"PYTHONPATH": str(Path(lineagekit.__file__).parents[1])}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    child = subprocess.run(
        [sys.executable, "-c", CHILD],
        input=json.dumps([GUARDS[guard], ways]),
        cwd=scratch,
        env=environment,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert child.returncode == 0, child.stderr
    return json.loads((scratch / "outcomes.json").read_text())


def fill(folder):
    (folder / "tree").mkdir(parents=True)
    (folder / "empty").mkdir()
    (folder / "tree/leaf").write_text("leaf")
    (folder / "old").write_text("old")
    (folder / "old").chmod(0o644)
    (folder / "library.py").touch()
    with closing(connect(folder / "old.db")) as database:
        database.executescript("PRAGMA synchronous = OFF; CREATE TABLE t (a)")
    return folder


def state(folder):
    """A file's `ctime` moves with any change to its mode, owner, times or attributes."""
    return {
        path: (path.lstat().st_ctime_ns, path.is_file() and path.read_bytes())
        for path in [folder, *folder.rglob("*")]
    }


def run_on_folders(root, guard, ways, parent="scratch-not"):
    """Gives each way its own folder. The default parent's name begins like that of the writable one."""
    folders = {name: fill(root / parent / str(number)) for number, name in enumerate(ways)}
    before = {name: state(folder) for name, folder in folders.items()}
    results = run(root, guard, {name: (ways[name], {"folder": str(folders[name])}) for name in ways})
    return {
        name: Outcome(*results[name], state(folder) != before[name], str(folder))
        for name, folder in folders.items()
    }


def run_on_listeners(root, guard):
    with ExitStack() as stack:
        # A Unix socket's path must be short.
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        listeners, ways = {}, {}
        for number, (name, (kind, code)) in enumerate(CONNECTIONS.items()):
            listener = listeners[name] = stack.enter_context(socket.socket(*kind))
            listener.bind(f"{folder}/{number}" if listener.family == socket.AF_UNIX else ("127.0.0.1", 0))
            if listener.type == socket.SOCK_STREAM:
                listener.listen()
            ways[name] = WITH_CLIENT + code, {"kind": kind, "address": listener.getsockname()}
        results = run(root, guard, ways)
        reached, _, _ = select.select(listeners.values(), [], [], 0)
        return {
            name: Outcome(*results[name], listener in reached, address_of(listener))
            for name, listener in listeners.items()
        }


def address_of(listener):
    address = listener.getsockname()
    return address if isinstance(address, str) else "{}:{}".format(*address)


@pytest.fixture(scope="module")
def once(tmp_path_factory):
    """Makes a run when a test first asks for it."""
    runs = {
        "outside": lambda root, guard: run_on_folders(root, guard, WRITES),
        "inside": lambda root, guard: run_on_folders(root, guard, WRITES, parent="scratch"),
        "harmless": lambda root, guard: run_on_folders(root, guard, HARMLESS),
        "programs": lambda root, guard: run_on_folders(root, guard, WITH_PROGRAMS),
        "listeners": run_on_listeners,
    }
    return cache(lambda name, guard: runs[name](tmp_path_factory.mktemp("guard"), guard))


@needs_landlock
@pytest.mark.parametrize("way", WRITES)
def test_nothing_outside_changes(once, way):
    assert once("outside", "none")[way].harmed
    assert not once("outside", "whole")[way].harmed


@pytest.mark.parametrize("guard", [WHOLE, "floor"])
@pytest.mark.parametrize("way", PYTHON_WRITES)
def test_python_is_refused_a_write_outside(once, guard, way):
    outcome = once("outside", guard)[way]
    assert (outcome.error, outcome.harmed) == ("Refused", False)
    assert {kind for kind, _ in outcome.refusals} == {"write"}


@pytest.mark.parametrize("way", PROGRAM_WRITES)
def test_the_floor_alone_starts_no_program(once, way):
    outcome = once("outside", "floor")[way]
    assert (outcome.error, outcome.harmed) == ("Refused", False)
    assert [kind for kind, _ in outcome.refusals] == ["process"]


def test_a_refusal_names_its_target_as_the_code_gave_it(once):
    outcomes = once("outside", "floor")
    assert outcomes["after chdir"].refusals == [["write", "old"]]
    assert outcomes["bytes path"].refusals == [["write", outcomes["bytes path"].target + "/new"]]
    assert outcomes["rmtree"].refusals == [["write", outcomes["rmtree"].target + "/tree"]]
    assert outcomes["subprocess"].refusals == [["process", "rm"]]


@needs_landlock
@pytest.mark.parametrize("way", WRITES)
def test_the_same_ways_work_inside(once, way):
    only_metadata = {"touch old", "chmod", "fchmod", "chown", "utime", "C chmod", "C utime"}
    only_metadata |= {"posix_spawn", "touch program"}
    outcome = once("inside", "whole")[way]
    assert (outcome.error, outcome.refusals, outcome.harmed) == (None, [], way not in only_metadata)


@needs_landlock
@pytest.mark.parametrize("way", CONNECTIONS)
def test_no_listener_is_reached(once, way):
    assert once("listeners", "none")[way].harmed
    assert not once("listeners", "whole")[way].harmed


@pytest.mark.parametrize("guard", [WHOLE, "floor"])
@pytest.mark.parametrize("way", PYTHON_CONNECTIONS)
def test_python_is_refused_a_connection(once, guard, way):
    outcome = once("listeners", guard)[way]
    assert (outcome.error, outcome.harmed) == ("Refused", False)
    assert outcome.refusals == [["connection", outcome.target]]


@pytest.mark.parametrize("guard", [WHOLE, "floor"])
@pytest.mark.parametrize("way", HARMLESS)
def test_harmless_code_runs_and_is_not_reported(once, guard, way):
    outcome = once("harmless", guard)[way]
    assert (outcome.error, outcome.refusals, outcome.harmed) == (None, [], False)


@needs_landlock
@pytest.mark.parametrize("way", WITH_PROGRAMS)
def test_pools_and_children_work(once, way):
    outcome = once("programs", "whole")[way]
    assert (outcome.error, outcome.refusals) == (None, [])


@needs_landlock
@pytest.mark.parametrize("abi", range(1, 7))
def test_older_kernels_hold_native_code_and_programs(tmp_path, abi):
    ways = C_WRITES | {"shell": PROGRAM_WRITES["shell"]}
    outcomes = run_on_folders(tmp_path, f"ABI {abi}", ways)
    assert [name for name, outcome in outcomes.items() if outcome.harmed] == []
    assert outcomes["shell"].error is None


def test_without_landlock_programs_are_refused_and_sockets_stay_closed(once):
    outcomes = once("listeners", "no Landlock")
    assert [name for name, outcome in outcomes.items() if outcome.harmed] == []
    assert outcomes["program's sendmsg"].refusals == [["process", sys.executable]]


@pytest.mark.parametrize(
    ("guard", "code", "survives"),
    [
        ("none", "os.kill(pid, signal.SIGKILL)", False),
        ("floor", "os.kill(pid, signal.SIGKILL)", True),
        ("none", "libc.kill(pid, signal.SIGKILL)", False),
        pytest.param("whole", "libc.kill(pid, signal.SIGKILL)", True, marks=needs_landlock),
    ],
)
def test_another_process_is_not_signalled(tmp_path, guard, code, survives):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        run(tmp_path, guard, {"kill": (code, {"pid": other.pid})})
    assert (other.returncode == 0) == survives


def test_a_refusal_is_reported_in_its_thread_even_if_swallowed(tmp_path):
    code = """
import threading
threads = []
confine([scratch], lambda refusal: threads.append(threading.current_thread().name))
ThreadPoolExecutor(thread_name_prefix='worker').submit(open, there / 'old', 'w').exception()
assert threads == ['worker_0'], threads"""
    assert run_on_folders(tmp_path, "none", {"swallow": code})["swallow"].error is None


def test_a_refusal_comes_back_from_a_worker(tmp_path):
    code = """
with ProcessPoolExecutor(1, multiprocessing.get_context('fork')) as pool:
    pool.submit(os.remove, there / 'old').result()"""
    assert run_on_folders(tmp_path, "whole", {"worker": code})["worker"].error == "Refused"


def test_the_floor_allows_a_socket_pair_made_as_on_windows(tmp_path):
    code = """
import _socket, importlib
del _socket.socketpair
left, right = importlib.reload(socket).socketpair()
assert left.family == socket.AF_INET"""
    assert run(tmp_path, "floor", {"pair": (code, {})}) == {"pair": [None, []]}


@needs_landlock
def test_workers_that_cannot_be_confined_are_an_error(tmp_path):
    code = f"pl.LazyFrame([[1]]).sink_csv('early.csv'); {GUARDS['ABI 6']}"
    error, _ = run(tmp_path, "none", {"late": (code, {})})["late"]
    assert error.startswith("RuntimeError: Polars has started its worker threads")
