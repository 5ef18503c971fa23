"""Runs the examples of the README and the docs: ```python blocks, and the commands of ```console blocks."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parent.parent
PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ lineagekit (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda p: p.name
)
def test_examples_run(page, cli, tmp_path, monkeypatch):
    shutil.copytree(REPOSITORY / "samples", tmp_path / "samples")
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "example"}
    for language, code in BLOCK.findall(page.read_text()):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        for line, shown in COMMAND.findall(code) if language == "console" else ():
            check_command(cli, line, shown)


def check_command(cli, line, shown):
    """It exits as the page says, and prints each line that the page shows whole."""
    words = shlex.split(line, comments=True)
    saved = Path(words[-1]) if words[-2:-1] == [">"] else None
    outcome = cli(*(words[:-2] if saved else words))
    assert outcome.code == int(line.partition("# exits ")[2] or 0), f"{line}\n{outcome.err}"
    if saved:
        saved.write_text(outcome.out)
    printed = " ".join((outcome.out + outcome.err).split())
    for expected in (text for text in shown.splitlines() if "..." not in text and "…" not in text):
        assert " ".join(expected.split()) in printed, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
