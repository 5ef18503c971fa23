"""Whom a column reaches, judged against the graph's own walk."""

import pytest

from lineagekit.export.explorer import notebook_html
from lineagekit.model.datasets import Exposure
from lineagekit.model.edges import Node
from lineagekit.model.graph import LineageGraph
from tests.support.generated.large_projects import chain

pytestmark = pytest.mark.browser

STATUS = {"dataset": "raw.orders", "column": "status"}


def pasted(tab):
    tab.page.evaluate("document.body.appendChild(document.createElement('textarea')).focus()")
    tab.press("Control+v")
    return tab.page.locator("body > textarea").input_value()


@pytest.mark.parametrize("name", ["shop", "tangle"])
def test_the_reach_is_what_the_graph_reaches_with_row_inputs(explore, request, name):
    document = request.getfixturevalue(name)
    graph, tab = LineageGraph.from_document(document), explore(document)
    for node in [Node(d.name, column.name) for d in document.datasets for column in d.columns]:
        tab.go(dataset=node.dataset, column=node.column)
        made, decided = set(tab.reach("Datasets")), set(tab.reach("Decides the rows of"))
        hops = graph.hops(node, "downstream", rows=True)
        assert made == {other.dataset for other in graph.downstream(node) if other != node}
        assert decided == {hop.target.dataset for hop in hops if hop.target.column is None}
        assert tab.reach("Exposures") == [each.name for each in graph.downstream_exposures(node, rows=True)]


@pytest.mark.parametrize("rows", [0, 1])
def test_a_column_that_only_filters_says_whose_rows_it_decides(explore, shop, rows):
    tab = explore(shop, STATUS | {"rows": rows})
    assert tab.facts["Reaches"] == "the rows of 3 datasets, 1 exposure"
    assert ("decides the rows of 3 datasets" in tab.page.locator("#notice").inner_text()) is not bool(rows)
    tab.panel.get_by_role("button", name="Copy all").click()
    assert pasted(tab).splitlines() == [
        "Reach of raw.orders.status",
        "",
        "Decides the rows of (3):",
        "- stage.orders: filter",
        "- mart.revenue: through stage.orders",
        "- mart.scores: through mart.revenue",
        "",
        "Exposures (1):",
        "- Sales: bi@example.com",
        "",
        "Owners (2):",
        "- finance@example.com: mart.revenue",
        "- bi@example.com: Sales",
    ]


def test_the_reach_is_whole_where_the_graph_is_cut(explore):
    document = chain(150, width=1)
    document.exposures.append(Exposure("Board", owner="ceo@example.com", reads=("step149",)))
    first = next(dataset for dataset in document.datasets if dataset.name == "step1")
    tab = explore(document, {"dataset": "step1", "column": first.columns[0].name, "rows": 1})
    assert (len(tab.cards), tab.reach("Exposures")) == (60, ["Board"])
    tab.section("Reach").get_by_role("button", name="Show all 148").last.click()
    assert tab.reach("Decides the rows of") == [f"step{number}" for number in range(2, 150)]
    tab.panel.get_by_role("button", name="Copy all").click()
    assert {"- step149: through step148", "- ceo@example.com: Board"} <= set(pasted(tab).splitlines())


def test_it_can_be_copied_from_a_notebook(explore, shop):
    tab = explore(f"<!doctype html><meta charset=utf-8>{notebook_html(shop)}")
    frame = tab.page.frame_locator("iframe")
    frame.locator(".head", has_text="raw.users").click()
    frame.get_by_role("button", name="Copy all").click()
    frame.get_by_role("button", name="Copied").wait_for()
    assert pasted(tab).startswith("Reach of raw.users\n\nDatasets (2):\n- mart.revenue\n")
