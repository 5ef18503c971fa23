"""What docs/architecture.md says of the code's layout, beyond the layers that import-linter holds."""

import re
from collections import Counter
from importlib import import_module
from pathlib import Path

import networkx as nx
import pytest

from tests.support.tiers import need_module

REPOSITORY = Path(__file__).parents[1]
PACKAGE = REPOSITORY / "lineagekit"


def test_no_folder_has_over_20_modules():
    modules = Counter(path.parent for path in PACKAGE.rglob("*.py") if path.name != "__init__.py")
    assert {folder.name: count for folder, count in modules.items() if count > 20} == {}


@pytest.mark.slow
def test_no_modules_import_each_other():
    need_module("grimp")
    imports = import_module("grimp").build_graph("lineagekit", cache_dir=None)
    graph = nx.DiGraph({name: imports.find_modules_directly_imported_by(name) for name in imports.modules})
    assert len(graph) > 100
    assert [cycle for cycle in nx.strongly_connected_components(graph) if len(cycle) > 1] == []


def test_every_path_on_the_page_exists():
    page = (REPOSITORY / "docs/architecture.md").read_text(encoding="utf-8")
    paths = set(re.findall(r"`(\w+/[\w/.]*)`", page))
    assert len(paths) > 40
    assert [path for path in paths if not ((PACKAGE / path).exists() or (REPOSITORY / path).exists())] == []
