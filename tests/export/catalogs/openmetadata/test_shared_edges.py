"""Edges that connectors, people and other projects write to as well."""

import pytest

from lineagekit import LineageError
from tests.support.openmetadata.others import connector_adds, pairs_of, person_draws, person_sets
from tests.support.openmetadata.shop import CUSTOMERS, MAPPINGS, MART, ORDERS, REVENUE, TOTAL, document_of

COUNTED = REVENUE.replace("SUM(o.amount)", "COUNT(o.id)")
CUSTOMERS_ONLY = "CREATE TABLE mart.revenue AS SELECT email, 0 AS total FROM raw.customers"


def pair(source, column):
    return f"{ORDERS}.{source}", f"{MART}.{column}"


def pairs(server):
    return pairs_of(server.edges()[ORDERS, MART])


def record_of(server):
    pipeline = server.all("pipeline")["lineagekit.shop"]["id"]
    return server.store.edges[pipeline, pipeline]


def test_a_connectors_mapping_on_our_edge_survives_and_our_function_returns(shop, catalog):
    catalog.push(document_of())
    connector_adds(shop, ORDERS, MART, ["status"], "email")
    assert catalog.push(document_of(), prune=True).ok
    assert pairs(shop) == {pair("amount", "total"), pair("status", "email")}
    assert [found.get("function") for found in shop.edges()[ORDERS, MART]["columnsLineage"]] == [None, TOTAL]


def test_our_outdated_pair_leaves_a_connectors_edge(shop, catalog):
    connector_adds(shop, ORDERS, MART, ["status"], "email")
    catalog.push(document_of())
    catalog.push(document_of(COUNTED))
    assert pairs(shop) == {pair("id", "total"), pair("status", "email")}
    assert shop.edges()[ORDERS, MART]["sqlQuery"] == "SELECT theirs"


def test_a_pair_that_a_connector_wrote_first_stays_its_own(shop, catalog):
    connector_adds(shop, ORDERS, MART, ["amount"], "total")
    catalog.push(document_of())
    catalog.push(document_of(COUNTED))
    assert pairs(shop) == {pair("id", "total"), pair("amount", "total")}


def test_a_connectors_wider_mapping_keeps_the_source_that_we_drop(shop, catalog):
    catalog.push(document_of())
    connector_adds(shop, ORDERS, MART, ["amount", "status"], "total")
    catalog.push(document_of(COUNTED))
    assert pairs(shop) == {pair("id", "total"), pair("amount", "total"), pair("status", "total")}


def test_a_source_that_a_person_drew_into_our_mapping_survives(shop, catalog):
    catalog.push(document_of())
    person_draws(shop, ORDERS, MART, "status", "total")
    catalog.push(document_of(COUNTED))
    assert pairs(shop) == {pair("id", "total"), pair("status", "total")}


def test_a_persons_description_stays_while_our_sql_follows_the_code(shop, catalog):
    catalog.push(document_of())
    person_sets(shop, ORDERS, MART, description="Ask finance first.")
    catalog.push(document_of(COUNTED))
    edge = shop.edges()[ORDERS, MART]
    assert (edge["description"], edge["sqlQuery"]) == ("Ask finance first.", COUNTED)


def test_two_projects_each_take_back_only_their_own_pairs(shop, catalog):
    other = "INSERT INTO mart.revenue (email) SELECT status FROM raw.orders"
    catalog.push(document_of())
    catalog.push(document_of(other, name="other"))
    catalog.push(document_of(CUSTOMERS_ONLY), prune=True)
    assert pairs(shop) == {pair("status", "email")}


def test_pruning_takes_only_our_part_of_an_edge_that_others_added_to(shop, catalog):
    catalog.push(document_of())
    person_draws(shop, ORDERS, MART, "status", "email")
    report = catalog.push(document_of(CUSTOMERS_ONLY), prune=True)
    assert f"     - {ORDERS}.amount -> {MART}.total" in report.lines()
    assert pairs(shop) == {pair("status", "email")}
    assert shop.edges()[ORDERS, MART].keys().isdisjoint({"pipeline", "sqlQuery", "description"})


def test_pruning_leaves_a_connectors_edge_as_it_was_before_us(shop, catalog):
    shop.add_edge(ORDERS, MART, source="QueryLineage", sqlQuery="SELECT theirs")
    catalog.push(document_of())
    catalog.push(document_of(CUSTOMERS_ONLY), prune=True)
    edge = shop.edges()[ORDERS, MART]
    assert (edge["source"], edge["sqlQuery"], pairs(shop)) == ("QueryLineage", "SELECT theirs", set())


@pytest.mark.parametrize("version", ["1.11.4"])
def test_pruning_spares_the_servers_edge_between_services(shop, catalog):
    shop.add_table("crm", "db", "raw", "people", id="INT")
    document = document_of("INSERT INTO raw.customers (id) SELECT id FROM raw.people")
    people = next(dataset for dataset in document.datasets if dataset.name == "raw.people")
    people.catalog_name = type(people.catalog_name)("crm", "db", "raw", "people")
    catalog.push(document)
    (between,) = (edge for edge in shop.store.edges.values() if edge["source"] == "ChildAssets")
    assert between["pipeline"]["name"] == "shop"
    shop.received.clear()
    assert catalog.push(document, prune=True).ok
    assert shop.writes() == []


@pytest.mark.parametrize("version", ["1.7.7"])
def test_an_old_server_takes_an_edge_that_held_a_dropped_column(shop, catalog):
    connector_adds(shop, ORDERS, MART, ["status"], "email")
    shop.add_table("wh", "db", "raw", "orders", id="INT", customer="INT", amount="DOUBLE")
    assert catalog.push(document_of()).ok
    assert shop.mappings() == MAPPINGS


@pytest.mark.parametrize("last_write", range(1, 4))
def test_a_push_that_is_cut_off_disowns_nothing(shop, catalog, last_write):
    for source in (ORDERS, CUSTOMERS):
        shop.add_edge(source, MART, source="QueryLineage")
    sent = []

    def expire(request, serve):
        if len(sent) >= last_write:
            return 401, {"message": "Expired token"}
        sent.extend([request] * (request.method == "PUT"))
        return serve()

    shop.interfere = expire
    with pytest.raises(LineageError):
        catalog.push(document_of())
    shop.interfere = lambda request, serve: serve()
    catalog.push(document_of("CREATE TABLE raw.customers AS SELECT id FROM raw.orders"), prune=True)
    assert shop.mappings() == {(f"{ORDERS}.id", f"{CUSTOMERS}.id")}


def test_an_edited_record_stops_the_push_and_names_the_cure(shop, catalog):
    catalog.push(document_of())
    record_of(shop)["description"] = "Tidied up."
    with pytest.raises(LineageError, match=r"lineagekit\.shop to itself, has been edited\. Delete that edge"):
        catalog.push(document_of(COUNTED))
    assert shop.mappings() == MAPPINGS


class TestWithNoRecord:
    """As release 0.1 and `openmetadata.json` leave a catalog."""

    @staticmethod
    def forget(server):
        record_of(server).pop("description")

    def test_our_own_edge_follows_the_code(self, shop, catalog):
        catalog.push(document_of())
        self.forget(shop)
        catalog.push(document_of(COUNTED))
        assert pairs(shop) == {pair("id", "total")}

    def test_its_sql_tells_our_pairs_from_a_connectors(self, shop, catalog):
        catalog.push(document_of())
        self.forget(shop)
        connector_adds(shop, ORDERS, MART, ["status"], "email")
        catalog.push(document_of(COUNTED))
        assert pairs(shop) == {pair("id", "total"), pair("status", "email")}

    def test_its_formula_tells_our_pair_on_a_connectors_edge(self, shop, catalog):
        connector_adds(shop, ORDERS, MART, ["status"], "email")
        catalog.push(document_of())
        self.forget(shop)
        catalog.push(document_of())
        catalog.push(document_of(COUNTED))
        assert pairs(shop) == {pair("id", "total"), pair("status", "email")}

    def test_our_stale_edge_is_pruned(self, shop, catalog):
        catalog.push(document_of())
        self.forget(shop)
        catalog.push(document_of(CUSTOMERS_ONLY), prune=True)
        assert set(shop.edges()) == {(CUSTOMERS, MART)}
