"""`[[accept]]`: a break that the team means."""

import json

import pytest
from markdown_it import MarkdownIt

from tests.support.diffs import SHOP, commit, document_of, edited
from tests.support.repositories import BREAK, BROKEN, MAKER, SQL, diffed, inside
from tests.support.servers.service import serving
from tests.support.tiers import need_module

pytestmark = pytest.mark.slow

REASON = "Nobody needs it."


def accept(name="a.y", reason=REASON, after=""):
    entry = f"[[accept]]\nchange = {json.dumps(name)}\nreason = {json.dumps(reason)}"
    return {"lineagekit.toml": f"{after}\n{entry}\n"}


def unused(result):
    return [(found["code"], found["file"], found["line"]) for found in result.diff["unused_acceptances"]]


@pytest.fixture
def root(project):
    return commit(project(SQL))


def test_an_accepted_break_is_listed_and_passes_at_every_bar(cli, project, root, monkeypatch):
    project(BREAK | accept())
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    result = diffed(cli, root, "main", "--fail-on", "additive")
    assert (result.outcome, result.changes, result.diff["new_errors"]) == ((0, "accepted"), BROKEN, [])
    assert result.diff["changes"][0]["accepted"] == result.diff["accepted_errors"][0]["reason"] == REASON
    assert ("::error" in result.err, "::notice file=b.sql,line=3" in result.err) == (False, True)
    text = cli("diff", "main", cwd=root).out
    assert text.startswith("Accepted. 1 change (1 accepted)")
    assert f"breaking, accepted: column removed: a.y  (a.sql:1)\n    reason: {REASON}\n" in text
    comment = cli("diff", "main", "--format", "markdown", cwd=root).out
    assert comment.startswith("## 🔵 Lineage: accepted\n")
    assert f"  - Accepted (breaking): {REASON}\n" in comment


def test_an_acceptance_holds_in_a_revision_and_is_spent_once_merged(cli, project, root):
    commit(project(BREAK | accept()))
    assert diffed(cli, root, "HEAD~1..HEAD").outcome == (0, "accepted")
    result = diffed(cli, root, "main")
    assert (result.outcome, unused(result)) == (
        (0, "unchanged"),
        [("spent-acceptance", "lineagekit.toml", 3)],
    )
    commit(project(MAKER))
    result = diffed(cli, project(BREAK), "main")
    assert result.outcome == (1, "breaking")
    assert "give it a new reason" in result.diff["unused_acceptances"][0]["message"]
    project(accept(reason="This time for good."))
    assert diffed(cli, root, "main").outcome == (0, "accepted")


def test_a_committed_document_has_the_acceptances_of_its_revision(cli, project):
    root = project(SQL | accept())
    document_of(root).save(root / "docs/lineage.json")
    commit(root)
    project(BREAK)
    assert diffed(cli, root, "main:docs/lineage.json").outcome == (1, "breaking")
    assert "does not say which acceptances are spent" in diffed(cli, root, "docs/lineage.json").err


def test_an_acceptance_that_matches_nothing_is_reported(cli, project, root):
    result = diffed(cli, project(accept("a.yy")), "main")
    assert (result.outcome, unused(result)) == (
        (0, "unchanged"),
        [("unmatched-acceptance", "lineagekit.toml", 3)],
    )
    project(BREAK)
    for format_ in ("terminal", "markdown"):
        outcome = cli("diff", "main", "--format", format_, cwd=root)
        assert (outcome.code, "Did you mean `a.y`?" in outcome.out) == (1, True)


@pytest.mark.parametrize("entry", ['change = "a.y"', 'change = "a.y"\nreason = " "', 'reason = "Why not."'])
def test_an_acceptance_needs_a_name_and_a_reason(cli, project, entry):
    settings = f"{accept('other')['lineagekit.toml']}[[accept]]\n{entry}"
    outcome = cli("extract", project(SQL | {"lineagekit.toml": settings}))
    assert (outcome.code, outcome.err.count("bad-setting")) == (1, 1)
    assert f"lineagekit.toml:{6 if 'change' in entry else 5}: bad-setting" in outcome.err


@pytest.mark.parametrize(
    "more",
    [
        {"b.sql": "CREATE TABLE b AS\nSELECT\n  y, typo\nFROM a"},
        {"c.sql": "INSERT INTO c SELECT x y z FROM"},
        {"a.sql": "CREATE TABLE a AS SELECT 1 AS one FROM source", "c.sql": "SELECT x FROM a"},
    ],
)
def test_any_other_error_or_break_still_fails(cli, project, root, more):
    outcome = cli("diff", "main", cwd=project(BREAK | accept() | more))
    assert (outcome.code, ", besides what is accepted." in outcome.out) == (1, True)


def test_a_polars_reader_that_fails_is_accepted_with_the_break(cli, project):
    root = commit(project(SHOP))
    files = edited(SHOP, ("sql/orders.sql", "  total,\n  tax,", "  total,"))
    project(files | accept("staging.orders.tax", after=SHOP["lineagekit.toml"]))
    assert diffed(cli, root, "main", "--fail-on", "additive").outcome == (0, "accepted")


@pytest.mark.parametrize("name", ["b.sql", "b"])
def test_an_error_is_accepted_by_its_file_or_dataset(cli, project, name):
    root = commit(project(MAKER | {"b.sql": "INSERT INTO b SELECT y FROM a"}))
    project({"b.sql": "INSERT INTO b SELECT y y y FROM a"} | accept(name))
    result = diffed(cli, root, "main", "--fail-on", "additive")
    assert result.outcome == (0, "accepted")
    assert [found["error"]["code"] for found in result.diff["accepted_errors"]] == ["syntax-error"]


def test_the_lines_that_a_failing_diff_gives_make_it_pass(cli, project):
    root = commit(project(inside("shop", SQL | {"lineagekit.toml": ""})))
    project(inside("shop", BREAK | {"c.sql": "INSERT INTO c SELECT x y z FROM"}))
    comment = cli("diff", "main", "--format", "markdown", cwd=root).out
    lines = cli("diff", "main", cwd=root).out.partition("shop/lineagekit.toml, with a reason:\n")[2]
    assert f"```toml\n{lines.replace('    ', '')}```" in comment
    project({"shop/lineagekit.toml": lines.replace('""', json.dumps(REASON))})
    result = diffed(cli, root, "main")
    assert (result.code, unused(result)) == (0, [])


def test_a_reason_stays_text(cli, project, root):
    project(BREAK | accept(reason="<img src=x> @team [a](b)\n::error::x \x1b[2J postgres://u:hunter2@h/db"))
    text, comment = (cli("diff", "main", "--format", f, cwd=root).out for f in ("terminal", "markdown"))
    page = MarkdownIt().render(comment)
    assert [mark for mark in ("<img", "<a ", "@team", "\x1b", "hunter2") if mark in page] == []
    assert [mark for mark in ("\n::", "\x1b", "hunter2") if mark in text] == []


def test_a_break_that_only_the_service_sees_can_be_accepted(cli, project, tmp_path, monkeypatch):
    need_module("fastapi")
    root = commit(project(MAKER | {"lineagekit.toml": 'name = "shop"'}))
    reader = project({"b.sql": SQL["b.sql"], "lineagekit.toml": 'name = "billing"'}, "billing")
    with serving(tmp_path / "service.db") as service:
        monkeypatch.setenv("LINEAGEKIT_TOKEN", service.token)
        assert cli("push", "service", reader, "--url", service.url).code == 0
        project(BREAK)
        assert diffed(cli, root, "main", "--service", service.url).outcome == (1, "breaking")
        project(accept(after='name = "shop"'))
        assert diffed(cli, root, "main", "--service", service.url).outcome == (0, "accepted")
