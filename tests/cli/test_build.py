import csv
import io
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
import sqlglot
from markdown_it import MarkdownIt

from tests.support.documents import extracted

SHOP = Path(__file__).parents[2] / "samples/shop"
NOT_COMMITTED = ("explorer.html", "lineage.json", "openmetadata.json")
FILES = {
    "a.sql": "CREATE TABLE a AS SELECT x + 1 AS y FROM src",
    "b.sql": "CREATE TABLE b AS SELECT y FROM a",
}


def contents(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_build_writes_the_docs_and_check_notices_a_change(cli, project):
    root = project(FILES)
    assert cli("build", "--out", "docs", "--check", cwd=root).code == 1
    assert not (root / "docs").exists()
    outcome = cli("build", "--out", "docs", cwd=root)
    assert (outcome.code, outcome.err) == (0, "3 datasets; columns: 2 exact, 0 inferred, 0 unknown\n")
    written = contents(root / "docs")
    pages = {f"datasets/{name}.md" for name in ("a", "b", "src")}
    assert set(written) == {"README.md", *NOT_COMMITTED, ".gitignore", ".gitattributes", *pages}
    assert b"| `y` |  | [`a.y`](a.md) identity |  | `src.x` |" in written["datasets/b.md"]
    assert json.loads(written["lineage.json"]) == extracted(cli, root)
    (root / "docs/README.md").write_bytes(written["README.md"].replace(b"\n", b"\r\n"))
    assert cli("build", "--out", "docs", "--check", cwd=root).code == 0
    project({"b.sql": "CREATE TABLE b AS SELECT y * 2 AS y FROM a"})
    stale = cli("build", "--out", "docs", "--check", cwd=root)
    assert stale.code == 1
    assert "datasets/b.md" in stale.out
    assert (root / "docs/datasets/b.md").read_bytes() == written["datasets/b.md"]


def test_only_its_own_old_pages_are_removed(cli, project):
    root = project(FILES)
    cli("build", cwd=root)
    pages = root / "lineage/datasets"
    (pages / "notes.md").write_text("mine")
    (pages / "copy.md").write_bytes((pages / "b.md").read_bytes())
    (root / "b.sql").unlink()
    assert cli("build", cwd=root).code == 0
    assert set(contents(pages)) == {"a.md", "src.md", "notes.md", "copy.md"}


def test_a_file_that_is_not_ours_is_never_overwritten(cli, project):
    root = project(FILES | {"README.md": "# Mine"})
    outcome = cli("build", "--out", ".", cwd=root)
    assert (outcome.code, (root / "README.md").read_text()) == (2, "# Mine")
    assert not (root / "lineage.json").exists()


def test_a_saved_document_builds_the_same_folder(cli, tmp_path):
    cli("build", SHOP, "--out", tmp_path / "first")
    cli("build", tmp_path / "first/lineage.json", "--out", tmp_path / "second")
    assert contents(tmp_path / "first") == contents(tmp_path / "second")


def test_output_is_the_same_under_any_hash_seed(cli, tmp_path):
    cli("build", SHOP, "--out", tmp_path)
    command = [sys.executable, "-m", "lineagekit", "build", "--out", tmp_path, "--check"]
    assert subprocess.run(command, cwd=SHOP, env=os.environ | {"PYTHONHASHSEED": "5"}).returncode == 0
    assert not any(str(SHOP).encode() in text for text in contents(tmp_path).values())


@pytest.mark.skipif(
    pl.__version__ < "2" or sqlglot.__version__ < "30", reason="the pages are made with the newest libraries"
)
def test_the_committed_pages_of_the_sample_are_fresh(cli, tmp_path):
    copy = shutil.copytree(SHOP, tmp_path / "shop", ignore=shutil.ignore_patterns("lineage"))
    assert cli("build", "--strict", cwd=copy).code == 0
    fresh, committed = (
        {name: text for name, text in contents(folder).items() if name not in NOT_COMMITTED}
        for folder in (copy / "lineage", SHOP / "lineage")
    )
    assert fresh == committed, "run `make demo`"


def test_a_template_can_be_overridden(cli, project):
    own = {"lineagekit.toml": 'templates = "own"', "own/markdown/dataset.md.j2": "Page of {{ dataset.name }}"}
    root = project(FILES | own)
    cli("build", cwd=root)
    assert (root / "lineage/datasets/a.md").read_text().endswith("\nPage of a\n")
    project({"own/markdown/dataset.md.j2": "\n{% if %}"}, "project")
    outcome = cli("build", "--templates", root / "own/../own", cwd=root)
    assert outcome.code == 2
    assert "dataset.md.j2:2" in outcome.err


HOSTILE = [
    "<script>alert(1)</script>",
    'say "hi"',
    "a|b",
    "`x`",
    "two\nlines",
    "[l](http://e)",
    "=1+1",
    "*b*",
]


@pytest.fixture
def hostile(project):
    names = ['"' + name.replace('"', '""') + '"' for name in HOSTILE]
    sql = f'CREATE TABLE "../<b>|" AS SELECT {", ".join(names)} FROM "<i>`src`"'
    return project({"lineagekit.toml": 'dialect = "postgres"', "q.sql": sql})


def test_hostile_names_stay_text_in_markdown(cli, hostile):
    assert cli("build", cwd=hostile).code == 0
    pages = [text.decode() for name, text in contents(hostile / "lineage").items() if name.endswith(".md")]
    html = MarkdownIt().enable("table").render("".join(pages))
    assert len(pages) == 3
    assert not re.search(r"<script|<b>|<i>|http://e\"|<em>b", html)
    assert html.count("<td><code>a|b</code></td>") == 2
    assert "<td><code>&lt;script&gt;alert(1)&lt;/script&gt;</code></td>" in html


def test_hostile_names_stay_text_in_csv_and_mermaid(cli, hostile):
    rows = list(csv.DictReader(io.StringIO(cli("extract", hostile, "--format", "csv").out)))
    assert [row["column"] for row in rows] == [name.replace("=", "'=") for name in HOSTILE]
    labels = re.findall(r'\["(.*)"\]', cli("extract", hostile, "--format", "mermaid").out)
    assert len(labels) == 2 * len(HOSTILE) + 2
    assert not re.search(r'["<>|`\[\]]', "".join(labels))


def test_diagrams_fall_back_to_fit_and_say_so(cli, project):
    sql = ";".join(f"CREATE TABLE s{n % 3}.t{n} AS SELECT a FROM raw.src" for n in range(520))
    diagram = cli("extract", project({"all.sql": sql}), "--format", "mermaid").out
    assert diagram.count("-->") == 3
    assert "grouped by schema" in diagram


def test_init_lists_what_it_finds_and_keeps_an_existing_file(cli, project):
    step = "import lineagekit\n@lineagekit.dataset('c', inputs={'b': 'b'})\ndef c(b): return b"
    root = project(
        {"sql/a.sql": FILES["a.sql"], "b.sql": FILES["b.sql"], "jobs/c.py": step, "jobs/run.py": "1/0"}
    )
    assert "Found 2 SQL files, 1 Polars file." in cli("init", "--dialect", "duckdb", cwd=root).out
    assert [d["name"] for d in extracted(cli, root)["datasets"]] == ["a", "b", "c", "src"]
    assert cli("init", cwd=root).code == 2
