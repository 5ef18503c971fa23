import pytest

from lineagekit.model.datasets import ColumnName, Exposure
from tests.support.openmetadata.shop import MAPPINGS, MART, ORDERS, document_of

BOARD = "shop_exposures.weekly"
URL = "https://bi.example.com/boards/7"


def exposed(*reads, **fields):
    document = document_of()
    document.exposures = [Exposure("weekly", "dashboard", reads=reads, **fields)]
    return document


def into(server, dashboard):
    return {source for source, target in server.edges() if target == dashboard}


def test_an_exposure_is_a_dashboard_with_an_edge_from_all_that_it_reads(shop, catalog):
    document = exposed("mart.revenue", "raw.orders", url=URL)
    assert catalog.push(document).ok
    assert shop.all("dashboard")[BOARD]["sourceUrl"] == URL
    assert into(shop, BOARD) == {MART, ORDERS}
    shop.received.clear()
    catalog.push(document, prune=True)
    assert shop.writes() == []


def test_a_connectors_dashboard_is_found_by_its_address(shop, catalog):
    shop.curate("PUT", "services/dashboardServices", body={"name": "bi", "serviceType": "Looker"})
    shop.curate("PUT", "dashboards", body={"name": "7", "service": "bi", "sourceUrl": f"{URL}/"})
    assert catalog.push(exposed("mart.revenue", url=URL)).ok
    assert (list(shop.all("dashboard")), into(shop, "bi.7")) == (["bi.7"], {MART})


def test_an_address_that_is_no_web_page_is_no_link(shop, catalog):
    assert catalog.push(exposed("mart.revenue", url="javascript:alert(1)")).ok
    assert "sourceUrl" not in shop.all("dashboard")[BOARD]


def test_a_metric_is_no_dashboard(shop, catalog):
    catalog.push(exposed("mart.revenue", columns=(ColumnName("mart.revenue", "total"),)))
    assert shop.all("dashboard") == {}


@pytest.mark.parametrize(("skip", "left"), [((), {MART}), (["exposures"], {MART, ORDERS})])
def test_pruning_follows_what_it_reads_unless_exposures_are_skipped(shop, catalog, skip, left):
    catalog.push(exposed("mart.revenue", "raw.orders"))
    assert catalog.push(exposed("mart.revenue"), prune=True, skip=skip).ok
    assert into(shop, BOARD) == left


def test_a_bot_that_cannot_list_dashboards_pushes_the_rest_and_prunes_none_of_their_edges(shop, catalog):
    catalog.push(exposed("mart.revenue"))
    shop.interfere = lambda request, serve: (403, {}) if "/dashboards" in request.path else serve()
    report = catalog.push(exposed("mart.revenue"), prune=True)
    assert report.ok and report.notes[0].startswith("Exposures are skipped")
    assert (shop.mappings(), into(shop, BOARD)) == (MAPPINGS, {MART})


def test_the_link_of_our_dashboard_follows_the_exposure(shop, catalog):
    catalog.push(exposed("mart.revenue", url=URL))
    assert catalog.push(exposed("mart.revenue", url=f"{URL}0")).ok
    assert shop.all("dashboard")[BOARD]["sourceUrl"] == f"{URL}0"
