"""What the docs folder holds, what of it is committed, and where its pages link."""

import json
import re
from pathlib import Path
from urllib.parse import unquote

import pytest

import lineagekit
from lineagekit.export.reports.markdown import markdown_report
from tests.support.diffs import commit, git
from tests.support.documents import column_of, extracted
from tests.support.hostile_project import FILE, hostile_files

RELEASED_TEMPLATES = Path(__file__).parents[2] / "fixtures/v1/templates"
SHOP = Path(__file__).parents[3] / "samples/shop"
SQL = {"sql/a.sql": "\nCREATE TABLE a AS SELECT x + 1 AS y FROM src"}
MASKING = {
    "lineagekit.toml": 'contracts = ["*.yaml"]',
    "a.sql": "CREATE TABLE s (mail TEXT); CREATE TABLE a AS SELECT mail, MD5(mail) AS key FROM s;"
    "CREATE TABLE b AS SELECT key FROM a",
    "s.yaml": "name: s\nschema:\n  - {name: mail, type: string, tags: [pii], max_length: 8765}",
    "a.yaml": "name: a\nschema:\n  - {name: key, type: string, masks: [pii]}",
}


def page(root, name="a", folder="lineage"):
    return (root / folder / f"datasets/{name}.md").read_text()


def links(text):
    return re.findall(r'<a href="([^"]*)">', text)


def test_a_fresh_clone_has_only_the_pages_and_passes_the_check(cli, project):
    root = project(SQL)
    cli("build", cwd=root)
    git(commit(root), "clean", "-Xf")
    kept = {path.name for path in (root / "lineage").iterdir()}
    assert kept == {".gitattributes", ".gitignore", "README.md", "datasets"}
    assert cli("build", "--check", cwd=root).code == 0


@pytest.mark.parametrize(
    ("ignored", "stale"),
    [
        ("*.json\n/explorer.html", ""),
        ("**/*.json\n!lineage.json\nexplorer.html  \r\n", "lineage.json"),
        ("*.json\n# explorer.html\ndatasets/explorer.html\nexplorer.html/", "explorer.html"),
    ],
)
def test_only_what_the_users_gitignore_lists_may_be_missing(cli, project, ignored, stale):
    root = project(SQL | {"lineage/.gitignore": ignored})
    cli("build", cwd=root)
    assert (root / "lineage/.gitignore").read_bytes() == ignored.encode()
    for name in ("explorer.html", "lineage.json", "openmetadata.json"):
        (root / "lineage" / name).unlink()
    assert (f"is stale: {stale}." if stale else "up to date") in cli("build", "--check", cwd=root).out


def test_an_ignored_file_that_is_there_is_compared(cli, project):
    root = project(SQL)
    cli("build", cwd=root)
    (root / "lineage/lineage.json").write_text("{}")
    assert "is stale: lineage.json." in cli("build", "--check", cwd=root).out


def test_a_folder_of_the_first_release_is_upgraded(cli, project):
    signed = "<!-- lineagekit build wrote {}; edits will be lost -->\nOld"
    old = {
        f"lineage/{n}": signed.format(n)
        for n in ("index.html", "README.md", "datasets/gone.md", "datasets/a.md")
    }
    root = project(SQL | old)
    extracted_text = cli("extract", "--format", "json", cwd=root).out
    (root / "lineage/lineage.json").write_text(json.dumps(json.loads(extracted_text), indent=2))
    assert "removed 2 old pages" in cli("build", cwd=root).out
    assert not (root / "lineage/index.html").exists()
    assert "lineage/lineage.json" in git(commit(root), "ls-files").stdout.split()
    (root / "lineage/.gitignore").unlink()
    assert cli("build", "--check", cwd=root).code == 0


def test_the_users_own_index_stays(cli, project):
    root = project(SQL | {"lineage/index.html": "Mine"})
    cli("build", cwd=root)
    assert (root / "lineage/index.html").read_text() == "Mine"


def test_copies_of_the_released_templates_still_work(cli, tmp_path):
    assert cli("build", SHOP, "--out", tmp_path, "--templates", RELEASED_TEMPLATES).code == 0
    assert "15 datasets. Of the columns that steps write" in (tmp_path / "README.md").read_text()
    assert "```mermaid" in page(tmp_path, "staging.orders", ".")


def test_a_templates_front_matter_stays_first(cli, project):
    own = {"own/markdown/dataset.md.j2": "---\ntitle: T\n---\nAt {{ source(dataset.file, dataset.line) }}"}
    root = project(SQL | own)
    for _ in range(2):
        assert cli("build", "--templates", "own", cwd=root).code == 0
    assert page(root).startswith("---\ntitle: T\n---\n")
    assert links(page(root)) == ["../../sql/a.sql#L2"]


def test_a_link_to_the_source_stands_for_the_sql(cli, project):
    root = project(hostile_files())
    cli("build", cwd=root)
    path, line = links(page(root, "mart.wide"))[0].split("#")
    assert ((root / "lineage/datasets" / unquote(path)).resolve(), line) == (root / FILE, "L1")
    assert "CREATE TABLE" not in page(root, "mart.wide")


def test_a_folder_outside_the_project_links_only_within_one_repository(cli, project, tmp_path):
    root = project(SQL)
    cli("build", root, "--out", tmp_path / "docs")
    assert (links(page(tmp_path, folder="docs")), "CREATE TABLE" in page(tmp_path, folder="docs")) == (
        [],
        True,
    )
    git(tmp_path, "init")
    cli("build", root, "--out", tmp_path / "docs")
    assert links(page(tmp_path, folder="docs")) == ["../../project/sql/a.sql#L2"]


def test_what_is_no_file_of_this_project_gets_no_link(cli, project):
    root, other = project(SQL), project({"lineagekit.toml": "", "sql/a.sql": "SELECT 1 AS n"}, "other")
    cli("build", "-", "--out", "piped", cwd=root, stdin=SQL["sql/a.sql"])
    cli("build", other, root, "--out", other / "joined")
    assert links(page(root, folder="piped") + (other / "joined/README.md").read_text()) == []


@pytest.mark.parametrize(
    ("url", "folder"),
    [
        ("https://github.com/o/r.git", "https://github.com/o/r/blob/HEAD/project"),
        ("https://github.com/o/r/blob/main/project/", "https://github.com/o/r/blob/main/project"),
        ("https://gitlab.com/g/sub/r", "https://gitlab.com/g/sub/r/-/blob/HEAD/project"),
        ('http://git.example.com:81/a "b"&<c>', "http://git.example.com:81/a%20%22b%22%26%3Cc%3E"),
    ],
)
def test_links_lead_to_the_repository_that_the_settings_name(cli, project, tmp_path, url, folder):
    root = project(SQL | {"lineagekit.toml": f"source_url = '{url}'"})
    git(tmp_path, "init")
    assert cli("build", cwd=root).code == 0
    assert links(page(root)) == [f"{folder}/sql/a.sql#L2"]


@pytest.mark.parametrize(
    "url",
    [
        "git@github.com:hunter2/r.git",
        "javascript:alert('hunter2')",
        "https://me:hunter2@example.com/r",
        "https://me:1/hunter2@example.com/r",
        "https://hunter2@example.com/r",
        "https://example.com/r?token=hunter2",
    ],
)
def test_a_bad_source_url_is_an_error_and_is_not_shown(cli, project, url):
    root = project(SQL | {"lineagekit.toml": f'source_url = "{url}"'})
    outcome = cli("build", cwd=root)
    assert outcome.code == 1
    assert "lineagekit.toml:1: bad-setting: `source_url` is ignored: it must be the address" in outcome.err
    written = "".join(path.read_text() for path in (root / "lineage").rglob("*.*"))
    assert "hunter2" not in written + outcome.err


def test_pages_say_where_a_tag_is_declared_comes_from_and_stops(cli, project):
    root = project(MASKING)
    assert cli("build", cwd=root).code == 0
    assert '`pii` declared in <a href="../../s.yaml#L3">' in page(root, "s")
    assert "The length of `mail` is at most 8765." in page(root, "s")
    assert "| `mail` |  | `pii` from `s.mail` |\n| `key` |  | masks `pii` from `s.mail` |" in page(root)
    assert "pii" not in page(root, "b")
    assert "masks pii" in cli("upstream", "b.key", cwd=root).out


def test_a_document_without_masked_tags_is_no_change(cli, project):
    root = project(MASKING)
    document = extracted(cli, root)
    assert "masked" not in column_of(document, "a", "mail")
    assert column_of(document, "a", "key").pop("masked") == [{"name": "pii", "origins": ["s.mail"]}]
    (root / "old.json").write_text(json.dumps(document))
    compared = cli("diff", "old.json", ".", "--format", "json", cwd=root)
    assert (compared.code, json.loads(compared.out)["changes"]) == (0, [])


def test_the_document_and_the_requests_have_a_record_to_a_line(cli, tmp_path):
    cli("build", SHOP, "--out", tmp_path)
    for name, records_of in {
        "lineage.json": lambda saved: [r for d in saved["datasets"] for r in d["columns"] + d["rules"]],
        "openmetadata.json": lambda saved: saved["requests"],
    }.items():
        text = (tmp_path / name).read_text()
        whole = [json.loads(line) for line in text.splitlines() if re.fullmatch(r" *\{.*\}", line)]
        records = records_of(json.loads(text))
        assert len(records) > 30 and [record for record in records if record not in whole] == []


def test_a_large_projects_overview_holds_no_count(cli, project):
    sql = ";".join(f"CREATE TABLE s{n % 3}.t{n} AS SELECT a FROM raw.src" for n in range(520))
    root = project({"all.sql": sql})
    cli("build", cwd=root)
    before = set((root / "lineage/README.md").read_text().splitlines())
    project({"all.sql": "CREATE TABLE s1.new AS SELECT a FROM raw.src;\n" + sql})
    cli("build", cwd=root)
    assert before < set((root / "lineage/README.md").read_text().splitlines())


def test_a_long_name_is_shortened_only_where_it_stays_clear():
    tables = [
        "a_long_warehouse_name.a_long_schema.sales",
        "a_long_warehouse_name.a_long_schema.fees",
        "old.fees",
    ]
    query = "SELECT a.x, b.y, c.z FROM {} a, {} b, {} c".format(*tables)
    report = markdown_report(lineagekit.from_sql(query, target="out").to_document())
    assert "| `sales.x` identity" in report
    assert f"| `{tables[1]}.y` identity" in report
