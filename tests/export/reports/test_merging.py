"""Branches that make unrelated edits, each with its docs rebuilt, merge in real git."""

import json
import random
from dataclasses import dataclass, field

import pytest

from tests.support.diffs import commit, git


@dataclass
class Model:
    """A view over a source of its own, or over `raw.shared`."""

    source: str
    columns: list[str] = field(default_factory=lambda: ["id", "v + 1 AS v"])
    rest: str = ""
    contract: str = ""


def files_of(name, model):
    ddl = f"CREATE TABLE {model.source} (id INT, v INT);\n" if model.source == f"raw.{name}" else ""
    columns = ",\n  ".join(model.columns)
    query = f"SELECT\n  {columns}\nFROM {model.source} s {model.rest}"
    return {
        f"sql/{name}.sql": f"{ddl}CREATE VIEW mart.{name} AS {query}",
        f"contracts/{name}.yaml": f"name: {name}\nnamespace: mart\n"
        + (model.contract or "schema: [{name: id, type: integer}]\n"),
    }


def edited(name, **changes):
    return files_of(name, Model(f"raw.{name}", **changes))


NAMES = [f"m{number}" for number in range(6)]
BASE = {
    "lineagekit.toml": 'name = "shop"\ndialect = "duckdb"\ncontracts = ["contracts/*.yaml"]\n',
    "sql/shared.sql": "CREATE TABLE raw.shared (id INT, v INT);\nCREATE TABLE raw.other (k INT, w INT);",
    **{file: text for name in NAMES for file, text in edited(name).items()},
}
EDITS = {
    "formula": lambda name: edited(name, columns=["id", "v * 2 AS v"]),
    "new column": lambda name: edited(name, columns=["id", "v + 1 AS v", "id + v AS total"]),
    "dropped column": lambda name: edited(name, columns=["id"]),
    "filter": lambda name: edited(name, rest="WHERE s.v > 0"),
    "description": lambda name: edited(
        name, contract=f"description: All of {name}.\nowner: {name}\nschema: [{{name: id, type: integer}}]\n"
    ),
    "check": lambda name: edited(name, contract="schema: [{name: id, type: integer, min: 0, tags: [pii]}]\n"),
    "new model": lambda name: files_of(f"{name}_new", Model(f"mart.{name}")),
    "new source": lambda name: edited(f"{name}_own"),
}
SHARING_EDITS = {
    "join": lambda name: edited(name, rest="JOIN raw.other o ON o.k = s.id"),
    "new reader": lambda name: files_of(f"{name}_reader", Model("raw.shared")),
    "unknown schema": lambda name: files_of(f"{name}_star", Model(f"outside.{name}", ["*"])),
}


@pytest.fixture
def merge(cli, project):
    """Merges two sets of edits to `BASE`, and gives the files in conflict and the project's folder."""

    def merged(one, other, *, with_document):
        root = project(
            BASE | ({"lineage/.gitignore": "explorer.html\nopenmetadata.json\n"} if with_document else {})
        )
        for files, branch in (({}, ["--create", "one"]), (one, ["main"]), (other, ["main"])):
            project(files)
            assert cli("build", cwd=root).code == 0
            git(commit(root), "switch", *branch)
        git(root, "merge", "one", check=False)
        git(root, "clean", "-Xf")
        assert (root / "lineage/lineage.json").exists() == with_document
        return git(root, "diff", "--name-only", "--diff-filter=U").stdout.split(), root

    return merged


def random_pair(seed, edits):
    rng = random.Random(seed)
    first = rng.randrange(len(NAMES) - 1)
    names = rng.sample(NAMES, 2) if seed % 2 else NAMES[first : first + 2]
    return [edits[rng.choice(sorted(edits))](name) for name in names]


def assert_current(cli, root):
    checked = cli("build", "--check", cwd=root)
    assert (checked.code, checked.out) == (0, "lineage is up to date.\n")


@pytest.mark.parametrize("with_document", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_unrelated_edits_merge_into_current_docs(cli, merge, seed, with_document):
    edits = EDITS if with_document else EDITS | SHARING_EDITS
    conflicts, root = merge(*random_pair(seed, edits), with_document=with_document)
    assert conflicts == []
    assert_current(cli, root)


@pytest.mark.parametrize("edit", EDITS)
def test_the_layout_needs_no_merge_driver(cli, project, merge, edit):
    """GitHub's merge button uses none."""
    project({"lineage/.gitattributes": ""})
    conflicts, root = merge(EDITS[edit]("m2"), EDITS[edit]("m3"), with_document=True)
    assert conflicts == []
    assert_current(cli, root)


@pytest.mark.parametrize("names", [("new_a", "new_b"), ("new_b", "new_a")])
def test_two_new_readers_of_one_source_with_neighbouring_names(cli, merge, names):
    conflicts, root = merge(*(files_of(name, Model("raw.shared")) for name in names), with_document=False)
    assert conflicts == []
    assert_current(cli, root)
    assert (root / "lineage/datasets/raw.shared.md").read_text().count("- [`mart.new_") == 2


def test_two_new_warnings(cli, merge):
    conflicts, root = merge(*map(SHARING_EDITS["unknown schema"], ["m0", "m4"]), with_document=False)
    assert conflicts == []
    assert_current(cli, root)


def test_a_build_settles_a_conflict_in_the_document(cli, merge):
    """Git could keep both sides here too, but would not keep them JSON."""
    readers = (files_of(name, Model("raw.shared")) for name in ("new_a", "new_b"))
    conflicts, root = merge(*readers, with_document=True)
    assert conflicts == ["lineage/lineage.json"]
    assert cli("build", cwd=root).code == 0
    names = {dataset["name"] for dataset in json.loads((root / conflicts[0]).read_text())["datasets"]}
    assert {"mart.new_a", "mart.new_b"} <= names


def test_an_edit_changes_few_lines(cli, project):
    root = project(BASE | {"lineage/.gitignore": "explorer.html\nopenmetadata.json\n"})
    cli("build", cwd=root)
    commit(root)
    project(EDITS["formula"]("m2"))
    cli("build", cwd=root)
    assert git(root, "diff", "--numstat", "lineage").stdout.splitlines() == [
        "1\t1\tlineage/datasets/mart.m2.md",
        "2\t2\tlineage/lineage.json",
    ]


@pytest.mark.parametrize(
    ("page", "old", "new"),
    [
        ("README.md", "`mart.m1`", "`mart.m9`"),
        ("README.md", " --> ", " -.-> "),
        ("datasets/raw.m1.md", "- [", ""),
    ],
)
def test_check_forgives_only_the_order_of_entries(cli, project, page, old, new):
    root = project(BASE)
    cli("build", cwd=root)
    path = root / "lineage" / page
    path.write_text(path.read_text().replace(old, new, 1))
    assert f"is stale: {page}." in cli("build", "--check", cwd=root).out
