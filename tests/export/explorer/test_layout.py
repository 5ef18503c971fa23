"""No overlapping labels, no links through cards, and an overview that holds the whole project."""

import pytest

from lineagekit.export.explorer import explorer_page
from lineagekit.model.document import LineageDocument
from lineagekit.sql.reader import from_sql
from tests.support.explorer import NARROW, WIDE
from tests.support.generated.large_projects import warehouse

pytestmark = pytest.mark.browser

SMALLEST_TEXT = """() => {
  const scale = new DOMMatrix(getComputedStyle(document.getElementById("world")).transform).a;
  const sizes = [...document.querySelectorAll(".card *")].map((part) => getComputedStyle(part).fontSize);
  return scale * Math.min(...sizes.map(parseFloat));
}"""
VISIBLE_TEXTS = """(names) => names.map((name) => {
  const texts = document.createTreeWalker(name, NodeFilter.SHOW_TEXT);
  let seen = "";
  for (let text; (text = texts.nextNode()); ) {
    const frame = text.parentElement.closest("span").getBoundingClientRect();
    for (let at = 0; at < text.length; at++) {
      const letter = new Range();
      letter.setStart(text, at);
      letter.setEnd(text, at + 1);
      const { left, right } = letter.getBoundingClientRect();
      if (left >= frame.left - 1 && right <= frame.right + 1) seen += text.data[at];
    }
  }
  return seen;
})"""


@pytest.mark.parametrize("name", ["shop", "tangle"])
def test_nothing_collides_in_any_view(explore, request, name):
    document = request.getfixturevalue(name)
    tab = explore(document)
    assert tab.collisions() == []
    for dataset in document.datasets:
        for selection in [{}, *({"column": column.name, "rows": 1} for column in dataset.columns)]:
            tab.go(dataset=dataset.name, **selection)
            assert tab.collisions() == []


def test_nothing_collides_in_a_dense_project(explore):
    document = warehouse(60, width=4)
    tab = explore(document, {"view": "graph"})
    assert (len(tab.cards), tab.collisions()) == (60, [])
    for dataset in document.datasets[::29]:
        tab.go(dataset=dataset.name, column=dataset.columns[0].name, rows=1)
        assert tab.collisions() == []


@pytest.mark.parametrize("viewport", [WIDE, NARROW], ids=["wide", "narrow"])
@pytest.mark.parametrize("size", [100, 1000])
def test_a_large_overview_has_a_mark_for_every_dataset(explore, size, viewport):
    tab = explore(warehouse(size, width=1), viewport=viewport)
    marks = tab.page.locator(".cell[href], .chip").evaluate_all("(marks) => marks.map((mark) => mark.href)")
    assert set(tab.cards) == {"raw", "staging", "core", "mart", "report"}
    assert (len(set(marks)), tab.collisions()) == (size, [])
    assert tab.page.evaluate("document.documentElement.scrollWidth") == viewport["width"]


def test_groups_that_read_each_other_do_not_collide(explore):
    document = warehouse(400, width=1)
    labels = {dataset.name: f"team {position % 3}" for position, dataset in enumerate(document.datasets)}
    tab = explore(explorer_page(document, projects=labels))
    assert (tab.page.locator(".link").count(), tab.collisions()) == (6, [])


def test_a_small_overview_has_every_dataset_and_column_in_the_window(explore, shop):
    tab = explore(shop)
    assert tab.columns == {(d.name, column.name) for d in shop.datasets for column in d.columns}
    frame = tab.page.locator("#viewport").bounding_box()
    for box in (card.bounding_box() for card in tab.page.locator(".card").all()):
        assert frame["x"] <= box["x"] <= frame["x"] + frame["width"] - box["width"]
        assert frame["y"] <= box["y"] <= frame["y"] + frame["height"] - box["height"]


def test_on_a_narrow_screen_the_panel_is_under_the_traced_column(explore, shop):
    tab = explore(shop, {"dataset": "mart.revenue", "column": "total"}, viewport=NARROW)
    row, panel = tab.page.locator(".row[aria-current]").bounding_box(), tab.panel.bounding_box()
    assert 0 <= row["x"] <= NARROW["width"] - row["width"]
    assert row["y"] + row["height"] < panel["y"]
    assert panel["width"] == NARROW["width"]


@pytest.mark.parametrize("size", [15, 100, 400])
def test_the_overview_can_be_read_in_any_window(explore, size):
    tab = explore(warehouse(size, width=5))
    for viewport in (WIDE, {"width": 1024, "height": 600}, NARROW):
        tab.resize(viewport)
        assert tab.page.evaluate(SMALLEST_TEXT) >= 10


def test_long_names_keep_their_ends(explore):
    start = "customer_lifetime_value_by_region_and_channel_for_the_last_twelve_months"
    sql = f"CREATE TABLE {start}_v1 AS SELECT x AS {start}_net, x AS {start}_gross FROM {start}_v2"
    tab = explore(from_sql(sql).to_document(), {"dataset": f"{start}_v1"})
    seen = tab.page.locator(".card .name").evaluate_all(VISIBLE_TEXTS)
    assert all(text.startswith("customer_l") and len(text) < len(start) for text in seen)
    assert [text.rpartition("months_")[2] for text in seen] == ["v2", "v1", "net", "gross"]


def test_an_empty_project_says_so(explore):
    tab = explore(LineageDocument(format_version=1, datasets=[]))
    assert tab.page.locator("#notice").inner_text() == "No datasets were found."
