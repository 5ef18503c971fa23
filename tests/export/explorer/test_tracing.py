"""What a trace shows, judged against the graph's own walk."""

import pytest

from lineagekit.model.edges import Node
from lineagekit.model.graph import LineageGraph
from tests.support.generated.large_projects import chain, warehouse

pytestmark = pytest.mark.browser

TOTAL = {"dataset": "mart.revenue", "column": "total"}


@pytest.mark.parametrize("name", ["shop", "tangle"])
def test_a_trace_holds_just_the_columns_that_the_graph_reaches(explore, request, name):
    document = request.getfixturevalue(name)
    graph, tab = LineageGraph.from_document(document), explore(document)
    for node in [Node(d.name, column.name) for d in document.datasets for column in d.columns]:
        for rows in (False, True):
            tab.go(dataset=node.dataset, column=node.column, rows=int(rows))
            shown = tab.columns
            assert shown >= {node, *graph.upstream(node, rows=rows), *graph.downstream(node)}
            # One row stands for all the columns of a dataset whose rows are decided.
            decided = tab.page.locator(".card:has(.rows) .head .name").all_text_contents()
            reached = {node, *graph.upstream(node, rows=rows), *graph.downstream(node, rows=rows)}
            assert shown <= reached
            assert {dataset for dataset, _ in reached - shown} <= set(decided)


def test_each_hop_has_its_kind_expression_file_and_line(explore, shop):
    tab = explore(shop)
    tab.card("mart.revenue").get_by_text("total").click()
    assert tab.selection == TOTAL
    assert [
        hop.replace("\n", " | ") for hop in tab.section("Upstream").locator(".hop").all_inner_texts()
    ] == [
        "mart.revenue.total | failed | SUM(net) | sql/mart.revenue.sql:4 | "
        "stage.orders.net | aggregation · left",
        "stage.orders.net | amount / 100 | sql/stage.orders.sql:3 | raw.orders.amount | transformation",
    ]
    assert "amount / 100" in tab.card("stage.orders").inner_text()


def test_row_inputs_can_be_switched_on(explore, shop):
    tab = explore(shop, TOTAL)
    without = tab.columns
    tab.page.get_by_label("Row inputs").check()
    assert tab.selection == TOTAL | {"rows": "1"}
    assert tab.columns - without == {
        ("raw.orders", "status"),
        ("raw.orders", "user"),
        ("raw.users", "id"),
        ("stage.orders", "user"),
    }


def test_only_doubtful_edges_are_dashed(explore, shop):
    paths = explore(shop, TOTAL).page.locator(".link path")
    dashes = paths.evaluate_all("(paths) => paths.map((path) => getComputedStyle(path).strokeDasharray)")
    assert sorted(dashes) == ["6px, 4px", "none", "none"]


def test_a_dataset_shows_what_it_reads_and_what_reads_it(explore, shop):
    tab = explore(shop, {"dataset": "stage.orders"})
    assert set(tab.cards) == {"raw.orders", "stage.orders", "mart.revenue", "mart.scores", "Sales"}
    assert tab.columns == {("stage.orders", "user"), ("stage.orders", "net")}


def test_a_long_path_says_what_it_left_out_and_can_be_shown_whole(explore):
    tab = explore(chain(150, width=1), {"dataset": "step149"})
    notice = tab.page.locator("#notice")
    assert "Showing the nearest 60 of 150 datasets." in notice.inner_text()
    notice.get_by_role("button").click()
    assert (len(tab.cards), notice.inner_text()) == (150, "")


def test_which_rows_is_not_counted_as_a_column(explore):
    document = chain(100, width=2)
    start = Node("step99", next(d for d in document.datasets if d.name == "step99").columns[1].name)
    total = 1 + len(LineageGraph.from_document(document).upstream(start, rows=True))
    tab = explore(document, {"dataset": start.dataset, "column": start.column, "rows": 1})
    columns, rows = len(tab.columns), tab.page.locator(".row.rows").count()
    assert tab.page.locator("#notice").inner_text().splitlines()[0] == (
        f"Showing the nearest {columns} of {total} columns, and the rows of {rows} of 99 datasets."
    )


def test_pointing_at_a_dataset_in_a_large_overview_lights_its_lineage(explore):
    document = warehouse(400, width=1)
    graph, tab = LineageGraph.from_document(document), explore(document)
    cell = tab.page.locator(".cell[title^='core.']").first
    name = cell.get_attribute("title").split()[0]
    cell.hover()
    tab.page.wait_for_selector(".dimmed", state="attached")
    titles = tab.page.locator(".cell.lit").evaluate_all("(cells) => cells.map((cell) => cell.title)")
    related = graph.upstream(Node(name)) + graph.downstream(Node(name))
    assert {title.split()[0] for title in titles} == {name, *map(str, related)}
