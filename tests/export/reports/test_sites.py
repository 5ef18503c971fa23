"""The docs folder, as it is, in MkDocs and in the MDX compiler that Docusaurus uses."""

import html
import json
import re
import shutil
import subprocess

import pytest
from markdown_it import MarkdownIt

from tests.support.hostile_project import TABLES, TEXTS, hostile_files
from tests.support.tiers import lacking

# Prints, for each file, the kinds of node in it and its text.
COMPILE = """
const fs = require("fs");
Promise.all(["@mdx-js/mdx", "remark-gfm"].map((name) => import(require.resolve(name)))).then(([mdx, gfm]) => {
  const walk = (node) => [node, ...(node.children ?? []).flatMap(walk)];
  const found = {};
  for (const path of process.argv.slice(1)) {
    const keep = (tree) => void (found[path] = walk(tree).map((n) => [n.name ?? n.type, n.value ?? ""]));
    const remarkPlugins = [gfm.default, () => keep];
    mdx.compileSync({ path, value: fs.readFileSync(path) }, { format: "mdx", remarkPlugins });
  }
  console.log(JSON.stringify(found));
});
"""


@pytest.fixture(params=["inside the project", "outside it"])
def docs(request, cli, project, tmp_path):
    root = project(hostile_files())
    folder = (root if request.param == "inside the project" else tmp_path) / "docs"
    assert cli("build", root, "--out", folder).code == 0
    return folder


def lost_from(text):
    return [hostile for hostile in TEXTS if hostile not in text.replace("\u200b", "")]


def text_of(page):
    return html.unescape(re.sub(r"<[^>]*>", "", page))


def test_commonmark_shows_every_text_as_it_is(docs):
    for name in ("README.md", "datasets/mart.wide.md", "datasets/raw.t.md"):
        text = text_of(MarkdownIt().enable(["table", "strikethrough"]).render((docs / name).read_text()))
        assert (lost_from(text), "edits will be lost" in text) == ([], False)


def test_no_page_has_a_name_or_a_title_that_docusaurus_misreads(docs):
    pages = list((docs / "datasets").iterdir())
    assert len(pages) > len(TABLES)
    assert [
        p.name for p in pages if re.match(r"_|\d+[-_.]\w+\.|(?i:index|readme|datasets)\.md", p.name)
    ] == []
    titles = [MarkdownIt().render(page.read_text().partition("\n")[0]) for page in pages]
    assert [title for title in titles if not title.startswith("<h1>") or "\\" in title] == []


@pytest.mark.slow
def test_mkdocs_builds_every_page_strictly(docs):
    if not shutil.which("mkdocs"):
        lacking("mkdocs")
    (docs.parent / "mkdocs.yml").write_text("site_name: Lineage")
    done = subprocess.run(["mkdocs", "build", "--strict"], cwd=docs.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    site = docs.parent / "site"
    assert len(list(site.rglob("index.html"))) == len(list(docs.rglob("*.md")))
    assert (site / "explorer.html").exists()
    for folder in (".", "datasets/mart.wide", "datasets/raw.t"):
        text = text_of((site / folder / "index.html").read_text())
        assert (lost_from(text), "edits will be lost" in text) == ([], False)


@pytest.mark.slow
def test_mdx_finds_no_code_in_any_page(cli, docs, tmp_path):
    probe = ["node", "-e", "require.resolve('@mdx-js/mdx')"]
    if not shutil.which("node") or subprocess.run(probe, capture_output=True).returncode:
        lacking("@mdx-js/mdx on NODE_PATH")
    (docs / "whole.md").write_text(cli("extract", tmp_path / "project", "--format", "markdown").out)
    pages = [page.relative_to(docs).as_posix() for page in docs.rglob("*.md")]
    done = subprocess.run(["node", "-e", COMPILE, *pages], cwd=docs, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    nodes = json.loads(done.stdout)
    kinds = {kind for page in nodes.values() for kind, _ in page}
    assert "br" in kinds and not {kind for kind in kinds if re.match("mdx|script|image", kind)}
    for name in ("README.md", "datasets/mart.wide.md", "datasets/raw.t.md"):
        assert lost_from("".join(value for _, value in nodes[name])) == []
