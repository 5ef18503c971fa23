"""`--results` puts a run on the datasets, with its time and the checks that it could not make."""

import json
from pathlib import Path

import pytest

from lineagekit import LineageDocument
from lineagekit.export.explorer import explorer_page
from lineagekit.model.times import to_the_minute
from tests.support.documents import dataset_of, extracted
from tests.support.explorer import opened

RELEASED = Path(__file__).parents[1] / "fixtures" / "v1" / "results.json"
FILES = {
    "lineagekit.toml": 'name = "p"\nsql = ["*.sql"]\ncontracts = ["*.yaml"]\n[datasets.t]\nuri = "t.csv"',
    "t.csv": "a\n1\n",
    "t.yaml": "name: t\nschema: {a: integer}",
    "u.yaml": "name: u\nschema: {a: integer}",
    "u.sql": "CREATE TABLE u AS SELECT a FROM t",
}
REASON = "It has no stored data. `--run` computes it."


@pytest.mark.parametrize("is_released", [False, True])
def test_the_docs_keep_the_time_and_the_reasons(cli, project, tmp_path, is_released):
    root, results = project(FILES), RELEASED if is_released else tmp_path / "results.json"
    if not is_released:
        cli("check", root, "--out", results)
    assert cli("build", root, "--results", results, "--out", tmp_path / "docs").code == 0
    datasets = {d.name: d for d in LineageDocument.load(tmp_path / "docs/lineage.json").datasets}
    assert [check.state for check in datasets["t"].checks] == ["passed"]
    (check,) = datasets["u"].checks
    assert (check.name, check.state, check.reason) == ("schema(a)", "not run", REASON)
    assert f"{check.at:%Y-%m-%dT%H:%M:%S}" == json.loads(results.read_text())["started_at"][:19]
    page = (tmp_path / "docs/datasets/u.md").read_text()
    assert f"| not run: {REASON} |" in page and to_the_minute(check.at) in page
    assert "1 not run" in (tmp_path / "docs/README.md").read_text()


def test_a_document_without_results_has_neither_key(cli, project):
    assert {"not_run", "checked_at"}.isdisjoint(dataset_of(extracted(cli, project(FILES)), "u"))


@pytest.mark.browser
def test_the_explorer_counts_and_explains_what_did_not_run(cli, project, browser, tmp_path):
    document = LineageDocument.model_validate(extracted(cli, project(FILES), "--results", RELEASED))
    (tmp_path / "page.html").write_text(explorer_page(document), encoding="utf-8")
    with opened(browser, f"{(tmp_path / 'page.html').as_uri()}#list=not-run") as tab:
        shown = " ".join(tab.panel.locator(".check").inner_text().split())
    time = to_the_minute(document.datasets[0].checked_at)
    assert shown == f"not run schema(a) u {REASON.replace('`', '')} {time}"
