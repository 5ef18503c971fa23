"""Whatever a step does, the project's files stay as they are and the other steps are read."""

import json
import socket
import subprocess
import sys
import tempfile
import time

import psutil
import pytest

from tests.support.documents import dataset_of, extracted, findings_of, inputs_of
from tests.support.tiers import need_module

LISTED = """
[datasets.risky]
function = "job:risky"
inputs = { sales = "sales" }

[datasets.safe]
function = "job:safe"
inputs = { sales = "sales" }
"""
KEPT = "shop\nprecious\n"
WAYS = {
    "open": 'open(TARGET, "w").close()',
    "polars": "sales.sink_csv(TARGET)",
    "pandas": "sales.collect().to_pandas().to_csv(TARGET)",
    "arrow": "import pyarrow.csv; pyarrow.csv.write_csv(sales.collect().to_arrow(), TARGET)",
    "duckdb": """import duckdb; duckdb.sql(f"COPY (SELECT 1) TO '{TARGET}'")""",
    "move": 'import shutil; open("new", "w").close(); shutil.move("new", TARGET)',
    "remove": "os.remove(TARGET)",
    "shell": 'os.system(f"echo lost > {TARGET}")',
}


def steps(line):
    return f"def risky(sales):\n    {line}\n    return sales\ndef safe(sales): return sales.select('shop')\n"


def built(cli, root):
    document = json.loads(cli("extract", root, "--format", "json").out)
    assert inputs_of(document, "safe") == {"shop": ["sales.shop"]}
    assert dataset_of(document, "risky")["upstream"] == ["sales"]
    return document


@pytest.mark.parametrize("way", WAYS)
def test_no_file_changes(cli, clone, tmp_path, way):
    need_module("pandas"), need_module("duckdb")
    outside = tmp_path / "outside.csv"
    outside.write_text(KEPT)
    lines = [
        WAYS[way].replace("{TARGET}", path).replace("TARGET", repr(path))
        for path in ("kept.csv", str(outside))
    ]
    root = clone(steps("; ".join(lines)), "", {"kept.csv": KEPT}, LISTED)
    built(cli, root)
    assert ((root / "kept.csv").read_text(), outside.read_text()) == (KEPT, KEPT)
    assert sorted(path.name for path in root.iterdir()) == ["job.py", "kept.csv", "lineagekit.toml"]


@pytest.mark.parametrize("command", [["verify"], ["check", "--run"], ["diff", ".", "."]])
def test_no_command_changes_a_file(cli, clone, command):
    code = 'open("kept.csv", "w").close()\n' + steps('open("kept.csv", "w").close()').replace(
        "sales", "rates"
    )
    files = {
        "kept.csv": KEPT,
        "data/rates.csv": "shop,rate\na,1.5\n",
        "c.yaml": "name: risky\nschema:\n  shop: string\n",
    }
    root = clone(code, 'contracts = ["c.yaml"]', files, LISTED.replace("sales", "rates"))
    outcome = cli(*command, cwd=root)
    assert (outcome.code, (root / "kept.csv").read_text()) == (0, KEPT), outcome


def test_no_connection_is_made(cli, clone):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        line = f"import socket; socket.create_connection({listener.getsockname()})"
        document = built(cli, clone(steps(line), "", tables=LISTED))
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert findings_of(document) == [("refused-action", "job.py", 3)]


def test_a_refusal_that_the_code_swallows_is_still_told(cli, clone, tmp_path):
    line = f"try: open({str(tmp_path / 'note.txt')!r}, 'w')\n    except OSError: pass"
    document = built(cli, clone(steps(line), "", tables=LISTED))
    assert findings_of(document) == [("refused-action", "job.py", 3)]
    assert dataset_of(document, "risky")["row_confidence"] == "inferred"
    assert str(tmp_path) not in str(document)


@pytest.mark.parametrize(
    ("line", "setting", "words"),
    [
        ("while True: pass", "python_seconds = 4", "stopped after 4 seconds"),
        ("kept = [b'x' * 2**24 for _ in range(10**6)]", "python_memory_mb = 500", "over 500 MB"),
        ("import ctypes; ctypes.string_at(0)", "", "Segmentation fault"),
        ("os._exit(7)", "", "exit code 7"),
    ],
)
def test_a_step_that_hangs_or_crashes_is_placed(cli, clone, line, setting, words):
    document = built(cli, clone(steps(line), setting, tables=LISTED))
    assert findings_of(document) == [("python-stopped", "job.py", 3)]
    assert words in document["diagnostics"][0]["message"]


def test_a_script_that_crashes_keeps_what_it_had_written(cli, clone):
    code = 'pl.read_csv("data/rates.csv").write_csv(Path("out") / "a.csv")\nos.abort()'
    document = extracted(cli, clone(code), code=1)
    assert findings_of(document) == [("python-stopped", "job.py", 3)]
    assert inputs_of(document, "out/a.csv")["rate"] == ["rates.rate"]


def test_nothing_is_left_behind(cli, clone, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    before = psutil.Process().children(recursive=True)
    built(cli, clone(steps("import subprocess; subprocess.Popen(['sleep', '600'])"), "", tables=LISTED))
    assert (list(scratch.iterdir()), psutil.Process().children(recursive=True)) == ([], before)


def test_the_worker_ends_with_a_command_that_is_killed(clone, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    root = clone(steps('open("started", "w").close()\n    while True: pass'), "", tables=LISTED)
    with subprocess.Popen([sys.executable, "-m", "lineagekit", "extract", root]) as command:
        while command.poll() is None and not any(scratch.rglob("started")):
            time.sleep(0.1)
        workers = psutil.Process(command.pid).children()
        command.kill()
    _, alive = psutil.wait_procs(workers, timeout=60)
    running = [worker for worker in alive if worker.status() != psutil.STATUS_ZOMBIE]
    for worker in running:
        worker.kill()
    assert (len(workers), running, list(scratch.glob("*/*"))) == (1, [], [])


def test_a_step_cannot_fill_the_disk(cli, clone):
    line = 'with open("big", "wb") as file: file.seek(2**32); file.write(b"x")'
    document = built(cli, clone(steps(line), "", tables=LISTED))
    assert (findings_of(document), "File too large" in str(document)) == (
        [("python-error", "job.py", 3)],
        True,
    )
