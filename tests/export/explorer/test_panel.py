"""What the panel and the cards say of each kind of thing."""

import pytest

from lineagekit.export.explorer import explorer_page
from lineagekit.model.datasets import ColumnName, Exposure

pytestmark = pytest.mark.browser


def lines(locator):
    return [line for line in locator.inner_text().splitlines() if line.strip()]


def test_the_overview_counts_certainty_and_what_needs_attention(explore, shop):
    tab = explore(shop)
    assert lines(tab.panel.locator(".figures")) == ["5 exact", "1 inferred", "1 unknown"]
    counts = dict(text.split("\n") for text in tab.section("Browse").locator("a").all_inner_texts())
    assert counts == {
        "Failed checks": "1",
        "Diagnostics": "1",
        "Columns with pii": "3",
        "Columns that may hold pii": "1",
        "Unguarded columns": "11",
        "Declared columns": "1",
        "Checks not run": "1",
        "Datasets": "5",
    }
    tab.panel.get_by_text("Columns with pii").click()
    assert tab.panel.locator(".item .name").all_inner_texts() == [
        "raw.users.email",
        "mart.revenue.email",
        "mart.scores.band",
    ]


def test_failures_pii_and_doubt_show_on_the_graph(explore, shop):
    tab = explore(shop)
    badges = {name: tab.card(name).locator(".head .badge").all_inner_texts() for name in tab.cards}
    assert {name: texts for name, texts in badges.items() if texts} == {
        "raw.users": ["pii"],
        "mart.revenue": ["1 failed", "pii"],
        "mart.scores": ["pii", "unknown"],
    }
    assert tab.card("mart.scores").locator(".row .badge").all_inner_texts() == [
        "inferred",
        "pii",
        "declared",
        "unknown",
    ]


def test_a_dataset(explore, shop):
    tab = explore(shop, {"dataset": "mart.revenue"})
    assert lines(tab.panel.locator("header"))[-2:] == ["mart.revenue", "Revenue by customer."]
    assert tab.facts == {
        "Owner": "finance@example.com",
        "Tags": "gold",
        "Defined in": "sql/mart.revenue.sql:1",
        "Unguarded": "1 of 2 columns",
    }
    failed = ["failed", "total_range", "total", "total is at least 0.", "3 rows are below 0"]
    assert lines(tab.section("Failed checks"))[1:] == failed
    assert lines(tab.section("Other checks"))[1:] == [
        "not run",
        "not_empty",
        "The number of rows is at least 1.",
    ]
    assert lines(tab.section("Contract"))[-2:] == ["1.2.0", "total\tfloat64, required"]
    assert (tab.reach("Exposures"), tab.reach("Owners")) == (["Sales"], ["bi@example.com"])


def test_columns(explore, shop):
    tab = explore(shop)

    def facts(dataset, column, *terms):
        tab.go(dataset=dataset, column=column)
        return [tab.facts[term] for term in terms]

    assert facts("mart.revenue", "total", "Type", "Contract") == ["float64guessed", "float64, required"]
    assert facts("mart.revenue", "email", "Lineage", "Tags") == ["exact", "pii from raw.users.email"]
    assert facts("mart.scores", "band", "Lineage") == ["declaredStated, not read from code."]
    assert facts("raw.users", "id", "Type", "Checks") == ["int64", "Unguarded by any rule or contract"]


def test_a_doubtful_column_shows_the_cause(explore, shop):
    tab = explore(shop, {"dataset": "mart.scores", "column": "score"})
    assert lines(tab.section("Diagnostics"))[1:] == ["opaque-step", "Declare score.", "scores.py:9"]


def test_an_exposure(explore, shop):
    tab = explore(shop, {"exposure": "Sales"})
    assert tab.facts == {"Owner": "bi@example.com", "URL": "https://example.com"}
    assert set(tab.cards) == {"raw.orders", "raw.users", "stage.orders", "mart.revenue", "Sales"}


def test_links_and_project_labels_of_a_joined_graph(explore, shop):
    page = explorer_page(shop, links=[("Runs", "/runs?a=1&b=2")], projects={"mart.revenue": "finance"})
    tab = explore(page, {"dataset": "mart.revenue"})
    assert tab.page.get_by_role("link", name="Runs").get_attribute("href") == "/runs?a=1&b=2"
    assert tab.facts["Project"] == "finance"
    assert "finance" in tab.card("mart.revenue").inner_text()


def test_a_metric_is_shown_with_the_columns_that_it_reads(explore, shop):
    read = ColumnName("mart.revenue", "total")
    shop.exposures.append(Exposure("metric:income", "metric", reads=(read.dataset,), columns=(read,)))

    tab = explore(shop, {"exposure": "metric:income"})
    assert tab.section("Columns").locator(".name").all_inner_texts() == ["mart.revenue.total"]
    tab.go(dataset="raw.orders", column="amount")
    assert "metric:income" in tab.reach("Exposures")
    tab.go(dataset="raw.users", column="email")
    assert tab.reach("Exposures") == ["Sales"]


def test_a_failed_check_links_to_its_column(explore, shop):
    tab = explore(shop, {"list": "failed"})
    tab.panel.get_by_role("link", name="mart.revenue.total").click()
    assert tab.selection == {"dataset": "mart.revenue", "column": "total"}


def test_hops_mark_the_sources_that_fail_or_are_personal(explore, shop):
    tab = explore(shop)
    for column, source in {
        "score": ["mart.revenue.total", "failed"],
        "band": ["mart.revenue.email", "pii"],
    }.items():
        tab.go(dataset="mart.scores", column=column)
        assert lines(tab.section("Upstream").locator(".edge").first) == [*source, "transformation"]
