"""The page as a file, with no browser."""

import json
import os
import re
import subprocess
import sys
from collections import Counter

import pytest

from lineagekit.export.explorer import explorer_page, explorer_policy
from lineagekit.model.datasets import Dataset
from lineagekit.model.document import LineageDocument
from tests.support.generated.large_projects import chain, warehouse

PRINT_PAGE = """
import sys
from lineagekit.export.explorer import explorer_page
from lineagekit.model.document import LineageDocument
sys.stdout.buffer.write(explorer_page(LineageDocument.load(sys.argv[1])).encode())
"""


def datasets_in(page):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])["datasets"]


def groups_in(page):
    return Counter(dataset["group"] for dataset in datasets_in(page))


def test_the_bytes_do_not_depend_on_hash_seed_saving_or_dataset_order(shop, tangle, tmp_path):
    shop.datasets += tangle.datasets
    expected = explorer_page(shop).encode()
    shop.datasets.reverse()
    shop.save(tmp_path / "lineage.json")
    command = [sys.executable, "-c", PRINT_PAGE, tmp_path / "lineage.json"]
    assert subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": "7"}) == expected


def test_a_cycle_is_cut_where_it_turns_back(tangle):
    tangle.datasets.append(Dataset("report", upstream=("c",)))
    names = [dataset["name"] for dataset in datasets_in(explorer_page(tangle))]
    assert [name for name in names if name in ("a", "b", "c", "report")] == ["a", "b", "c", "report"]


def test_a_chain_deeper_than_the_stack_is_summed_up_in_a_few_bands():
    groups = groups_in(explorer_page(chain(3001, width=1)))
    assert groups == {"Sources": 1} | {f"Steps {first}–{first + 499}": 500 for first in range(1, 3000, 500)}


@pytest.mark.parametrize(
    ("names", "files", "expected"),
    [
        (["raw.a", "raw.b", "mart.c"], [None, "x/b.sql", "y/c.sql"], {"raw": 2, "mart": 1}),
        (["db.a", "db.b", "db.c"], [None, "x/b.sql", "y/c.sql"], {"Sources": 1, "x": 1, "y": 1}),
        (["a", "stg_b", "fct_c"], [None, "b.sql", "c.sql"], {"Sources": 1, "stg_*": 1, "fct_*": 1}),
        (["a", "b", "c"], [None, "b.sql", "c.sql"], {"Sources": 1, "Outputs": 2}),
    ],
    ids=["schema", "folder", "prefix", "depth"],
)
def test_groups_follow_the_first_convention_that_divides_the_project(names, files, expected):
    datasets = [
        Dataset(name, file=file, row_fingerprint=file) for name, file in zip(names, files, strict=True)
    ]
    assert groups_in(explorer_page(LineageDocument(format_version=1, datasets=datasets))) == expected


def test_project_labels_come_before_schemas_and_the_smallest_are_pooled():
    document = warehouse(100, width=1)
    labels = {d.name: f"team {min(position // 7, 12)}" for position, d in enumerate(document.datasets)}
    groups = groups_in(explorer_page(document, projects=labels))
    assert (len(groups), groups["team 12"], groups["Others"]) == (12, 16, 14)


def test_a_template_can_be_replaced_and_the_policy_follows(shop, project):
    folder = project({"explorer/theme.css": "body { color: teal }"})
    page = explorer_page(shop, folder)
    assert "color: teal" in page
    assert explorer_policy(folder) != explorer_policy()
    assert explorer_policy(folder) in page.replace("&#39;", "'")
