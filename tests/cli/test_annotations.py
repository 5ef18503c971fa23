import pytest

from lineagekit.cli.annotations import github_annotations
from lineagekit.model.diagnostics import Diagnostic


@pytest.fixture
def root(project, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    return project({".git/HEAD": "", "analytics/a.sql": ""}) / "analytics"


@pytest.mark.parametrize(
    ("diagnostic", "expected"),
    [
        (Diagnostic("error", "c", "m", "a.sql", 3), "::error file=analytics/a.sql,line=3,title=c::m"),
        (Diagnostic("info", "c", "m", "../b.sql"), "::notice file=b.sql,title=c::m"),
        (Diagnostic("warning", "c", "m", "../../outside.sql", 1), "::warning title=c::m"),
        (
            Diagnostic("error", "c", "9%\r\n::stop-commands::x", "a,b::c\n.sql"),
            "::error file=analytics/a%2Cb%3A%3Ac%0A.sql,title=c::9%25%0D%0A::stop-commands::x",
        ),
    ],
)
def test_annotation(root, capsys, diagnostic, expected):
    github_annotations([diagnostic], root)
    assert capsys.readouterr() == ("", expected + "\n")


def test_nothing_is_printed_elsewhere(root, capsys, monkeypatch):
    monkeypatch.delenv("GITHUB_ACTIONS")
    github_annotations([Diagnostic("error", "c", "m")], root)
    assert capsys.readouterr() == ("", "")
