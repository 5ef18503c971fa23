import json
import shutil
import socket
from pathlib import Path

import pytest

from lineagekit import LineageDocument
from lineagekit.analysis.selection.narrowed import not_selected
from lineagekit.analysis.selection.selecting import select
from lineagekit.export.formats import EXPORTERS
from lineagekit.project.loading import from_project
from tests.support.dbt_manifests import dbt_files, model, reading, seed, source

FILES = {
    "raw.sql": "CREATE TABLE raw.orders (id INT, amount INT); CREATE TABLE raw.people (id INT, email TEXT);",
    "sql/staging/orders.sql": "CREATE VIEW stg.orders AS SELECT id, amount * 2 AS net FROM raw.orders",
    "sql/staging/people.sql": "CREATE VIEW stg.people AS SELECT id, email FROM raw.people",
    "sql/marts/sales.sql": "CREATE VIEW mart.sales AS SELECT net FROM stg.orders JOIN stg.people USING (id)",
    "sql/marts/total.sql": "CREATE VIEW mart.total AS SELECT SUM(net) AS total FROM mart.sales",
    "people.yaml": "name: people\nnamespace: raw\nschema:\n  - {name: email, tags: [PII.Sensitive]}",
    "lineagekit.toml": """contracts = ["people.yaml"]
[datasets."mart.total"]
owner = "Data Team"
tags = ["daily"]
""",
}


@pytest.fixture
def root(project):
    return project(FILES)


@pytest.mark.parametrize(
    ("selector", "names"),
    [
        ("mart.sales", "mart.sales"),
        ("SALES", "mart.sales"),
        ("+stg.orders", "raw.orders stg.orders"),
        ("stg.orders+", "stg.orders mart.sales mart.total"),
        ("1+mart.sales+0", "stg.orders stg.people mart.sales"),
        ("raw.orders+2", "raw.orders stg.orders mart.sales"),
        ("@stg.orders", "raw.orders raw.people stg.orders stg.people mart.sales mart.total"),
        ("mart", "mart.sales mart.total"),
        ("*.people", "raw.people stg.people"),
        ("tag:pii", "raw.people stg.people"),
        ("tag:daily", "mart.total"),
        ('1+owner:"data team"', "mart.sales mart.total"),
        ("path:./sql/staging/", "stg.orders stg.people"),
        ("sql/marts", "mart.sales mart.total"),
        ("file:total.sql", "mart.total"),
        ("source:raw", "raw.orders raw.people"),
        ("source:*orders+1", "raw.orders stg.orders"),
        ("raw.orders mart.total", "raw.orders mart.total"),
        ("+mart.total,tag:pii,stg total", "stg.people mart.total"),
    ],
)
def test_what_a_selector_means(root, selector, names):
    assert select(from_project(root), [selector]).names == set(names.split())


@pytest.mark.parametrize(
    ("selector", "names"),
    [
        ("pay", "pay"),
        ("marts.finance", "pay"),
        ("p.marts", "pay"),
        ("source:hr", "staff"),
        ("source:*", "staff"),
        ("exposure:board", "pay"),
        ("1+exposure:board+", "pay"),
        ("2+exposure:board", "pay stg_staff"),
        ("+exposure:board", "pay stg_staff staff"),
    ],
)
def test_dbt_names_folders_sources_and_exposures(project, selector, names):
    staff = source("staff", "id")
    staged = model("stg_staff", "select id from db.raw.staff", staff, alias="s")
    pay = model("pay", "select id from db.main.s", staged, file="models/marts/finance/pay.sql", alias="x")
    files = dbt_files(staff, staged, pay, seed("rates", "id\n1\n"))
    board = {"name": "board", "type": "dashboard", "owner": {"name": "hr"}, **reading(pay)}
    manifest = json.loads(files["target/manifest.json"]) | {"exposures": {"exposure.p.board": board}}
    graph = from_project(project(files | {"target/manifest.json": json.dumps(manifest)}))
    found = {graph.datasets[name].dbt_names[0].split(".")[-1] for name in select(graph, [selector]).names}
    assert found == set(names.split())


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["-s", "mart.sale"], "Did you mean `mart.sales`?"),
        (["-s", "mart.total mart.sale"], "`mart.sale` selects nothing"),
        (["-s", "tag:dayly"], "Did you mean `daily`?"),
        (["-s", "owner:x"], "It has `Data Team`."),
        (["-s", "exposure:x"], "none at all was found"),
        (["-s", "config.materialized:view"], "The methods are `tag:`"),
        (["-s", "mart.sales.net"], "Write `mart.sales`."),
        (["-s", "orders"], "could be raw.orders or stg.orders"),
        (["-s", "mart,raw"], "put spaces between them"),
        (["-s", ""], "is empty"),
        (["-s", ","], "is empty"),
        (["-s", "++"], "is not a selector"),
        (["-s", "@mart.sales+"], "has both"),
        (["-s", "mart", "--exclude", "+total"], "Nothing is left"),
        (["--exclude", "totl"], "Did you mean `total`?"),
    ],
)
def test_a_selector_that_matches_nothing_is_an_error(cli, root, arguments, said):
    outcome = cli("extract", root, *arguments)
    assert (outcome.code, outcome.out) == (2, "")
    assert said in outcome.err


def test_a_narrowed_document_opens_and_passes_off_nothing_as_a_source(cli, root, tmp_path):
    saved = tmp_path / "some.json"
    saved.write_text(
        cli("extract", root, "-s", "sales", "-s", "stg", "--exclude", "stg.orders", "-f", "json").out
    )
    document = LineageDocument.load(saved)
    assert [d.name for d in document.datasets] == ["mart.sales", "raw.people", "stg.orders", "stg.people"]
    assert [d.name for d in document.datasets if d.is_source] == ["raw.people"]
    assert not_selected(document) == {"stg.orders"}
    assert {name for step in document.steps for name in step.writes} == {"mart.sales", "stg.people"}
    walked = cli("upstream", "sales.net", saved)
    assert "stg.orders.net  identity  [unknown]" in walked.out
    assert "not-selected" in walked.err


@pytest.mark.parametrize("format_", ["table", *EXPORTERS])
def test_every_format_is_narrowed(cli, root, format_):
    outcome = cli("extract", root, "--select", "mart.total", "--format", format_, "--strict")
    assert outcome.code == 0
    assert "total" in outcome.out
    assert "orders" not in outcome.out
    assert outcome.err == "1 of 6 datasets; columns: 1 exact, 0 inferred, 0 unknown\n"


def test_a_catalog_is_told_of_no_job_that_was_not_selected(cli, root):
    events = json.loads(cli("extract", root, "--select", "mart.total", "--format", "openlineage").out)
    written = {output["name"].rpartition(".")[2] for event in events for output in event.get("outputs", ())}
    assert written == {"total"}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("committed", ["all", "pages"])
def test_a_selection_does_not_replace_the_whole_docs(cli, root, tmp_path, committed):
    docs, saved = tmp_path / "docs", tmp_path / "some.json"
    cli("build", root, "--out", docs)
    if committed == "pages":
        (docs / "lineage.json").unlink()
    saved.write_text(cli("extract", root, "--select", "mart", "--format", "json").out)
    before = contents(docs)
    for arguments in ([root, "--select", "mart"], [root, "--exclude", "mart"], [saved]):
        outcome = cli("build", *arguments, "--out", docs)
        assert outcome.code == 2
        assert "holds the docs of a whole project" in outcome.err
    assert contents(docs) == before


@pytest.mark.parametrize("committed", ["all", "pages"])
def test_the_docs_of_a_selection_are_renewed_like_any_other(cli, root, tmp_path, committed):
    docs = tmp_path / "docs"

    def pages_after(*arguments):
        assert cli("build", root, "--out", docs, "--strict", *arguments).code == 0
        assert cli("build", root, "--out", docs, "--check", *arguments).code == 0
        if committed == "pages":
            (docs / "lineage.json").unlink()
        return sorted(path.stem for path in (docs / "datasets").iterdir())

    assert pages_after("-s", "mart") == ["mart.sales", "mart.total", "stg.orders", "stg.people"]
    assert pages_after("-s", "mart.total") == ["mart.sales", "mart.total"]
    page = (docs / "datasets/mart.sales.md").read_text()
    assert "Not selected" in page
    assert "a source" not in page
    assert len(pages_after()) == 6


def test_a_narrowed_document_is_not_pushed(cli, root, tmp_path):
    saved = tmp_path / "some.json"
    saved.write_text(cli("extract", root, "--select", "mart", "--format", "json").out)
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        for catalog in ("openmetadata", "openlineage", "service"):
            outcome = cli("push", catalog, saved, "--url", f"http://127.0.0.1:{own.getsockname()[1]}")
            assert outcome.code == 2
            assert "was written with --select" in outcome.err, catalog


def test_each_dataset_of_the_sample_can_be_selected_alone(cli, tmp_path):
    shop = shutil.copytree(Path(__file__).parents[2] / "samples/shop", tmp_path / "shop")
    whole, one = tmp_path / "whole.json", tmp_path / "one.json"
    whole.write_text(cli("extract", shop, "--format", "json").out)
    for dataset in LineageDocument.load(whole).datasets:
        one.write_text(cli("extract", whole, "--select", dataset.name, "--format", "json").out)
        assert dataset in LineageDocument.load(one).datasets
        assert cli("build", one, "--out", tmp_path / "docs" / dataset.name).code == 0
