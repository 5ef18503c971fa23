import json

import pytest

import lineagekit
from lineagekit import LineageDocument, LineageGraph
from tests.support.dbt_manifests import codes_of, dbt_files, diff_of, model, node, reading, source
from tests.support.diffs import told

ITEMS = "id, buyer, placed, amount, tax, status, note"
BUYERS = model("buyers", "select id, region, joined from db.raw.buyers")


def element(name, expr=None, **more):
    return {"name": name, "expr": expr, **more}


def semantic_model(on, time, **parts):
    about = {"defaults": {"agg_time_dimension": time}} | reading(on) | parts
    return node("semantic_model", on["name"], "models/semantic.yml", **about)


def metric(name, where=None, **params):
    return node("metric", name, "models/metrics.yml", type_params=params, filter=where and filtered(where))


def filtered(where):
    return {"where_filters": [{"where_sql_template": where}]}


def shop(*more, items=ITEMS, net="amount - coalesce(tax, 0)"):
    orders = model("orders", f"select {items} from db.raw.orders")
    of_orders = semantic_model(
        orders,
        "placed",
        entities=[element("order", "id", type="primary"), element("buyer", type="foreign")],
        dimensions=[element("placed"), element("state", "upper(status)")],
        measures=[element("net", net), element("sold", 1)],
    )
    of_buyers = semantic_model(
        BUYERS,
        "joined",
        entities=[element("buyer", "id", type="primary")],
        dimensions=[element("joined"), element("region")],
        measures=[element("signed", "1")],
    )
    simple = metric("revenue", measure={"name": "net"}), metric("count", measure={"name": "sold"})
    return dbt_files(orders, BUYERS, of_orders, of_buyers, *simple, *more)


SOLD, STATE = {"name": "sold"}, "{{ Dimension('order__state') }} = 'PAID'"
REVENUE = "orders.amount orders.placed orders.tax"
BY_REGION = "buyers.id buyers.region orders.buyer orders.placed"


@pytest.mark.parametrize(
    ("reader", "columns"),
    [
        (metric("x", measure={"name": "net"}), REVENUE),
        (metric("x", STATE, measure=SOLD), "orders.placed orders.status"),
        (metric("x", measure=SOLD | {"filter": filtered(STATE)}), "orders.placed orders.status"),
        (metric("x", "{{ Dimension('buyer__region') }} = 'EU'", measure=SOLD), BY_REGION),
        (metric("x", '{{ Dimension("region", entity_path=["buyer"]) }} = 1', measure=SOLD), BY_REGION),
        (metric("x", "{{ Entity('buyer') }} > 0", measure=SOLD), "orders.buyer orders.placed"),
        (
            metric("x", "{{ TimeDimension('buyer__joined__month', 'month') }} > 0", measure=SOLD),
            "buyers.id buyers.joined orders.buyer orders.placed",
        ),
        (
            metric("x", "{{ Metric('count', group_by=['buyer']) }} > 2", measure={"name": "signed"}),
            "buyers.id buyers.joined orders.buyer orders.placed",
        ),
        (metric("x", numerator={"name": "revenue"}, denominator={"name": "count"}), REVENUE),
        (
            metric("x", expr="n", metrics=[{"name": "count", "filter": filtered(STATE)}]),
            "orders.placed orders.status",
        ),
        (metric("x", metrics=[{"name": "x"}, {"name": "revenue"}]), REVENUE),
        (metric("x", cumulative_type_params={"metric": {"name": "revenue"}}), REVENUE),
        (
            metric(
                "x",
                conversion_type_params={
                    "entity": "buyer",
                    "base_measure": {"name": "signed"},
                    "conversion_metric": {"name": "count"},
                },
            ),
            "buyers.id buyers.joined orders.buyer orders.placed",
        ),
        (
            metric("x", expr="length(note)", metric_aggregation_params={"semantic_model": "orders"}),
            "orders.note orders.placed",
        ),
        (metric("note", metric_aggregation_params={"semantic_model": "orders"}), "orders.note orders.placed"),
        (
            node(
                "saved_query",
                "x",
                "q.yml",
                query_params={"metrics": ["count"], "group_by": ["Dimension('buyer__region')"]},
            ),
            BY_REGION,
        ),
    ],
)
def test_the_columns_that_each_kind_reads(project, reader, columns):
    graph = lineagekit.from_project(project(shop(reader)))
    (exposure,) = [one for one in graph.exposures if one.name.endswith(f":{reader['name']}")]
    assert [f"{read.dataset}.{read.column}" for read in exposure.columns] == [
        f"db.main.{column}" for column in columns.split()
    ]
    assert codes_of(graph) == []


@pytest.mark.parametrize("items", [ITEMS.replace(" tax,", ""), ITEMS.replace("tax", "tax as vat")])
def test_removing_or_renaming_a_column_names_the_metric(project, items):
    diff = diff_of(project(shop(), "old"), project(shop(items=items)))
    (change,) = diff.changes
    assert change.grade == "breaking"
    assert [(reader.name, reader.file) for reader in change.readers] == [
        ("metric:revenue", "models/metrics.yml"),
        ("semantic_model:orders", "models/semantic.yml"),
    ]
    assert [(error.code, error.file) for error in diff.new_errors] == [
        ("metric-unknown-column", "models/semantic.yml")
    ]


@pytest.mark.parametrize(
    ("items", "exposures"),
    [
        (ITEMS.replace(", note", ""), ()),
        (ITEMS.replace("tax", "tax * 2 as tax"), ("metric:revenue", "semantic_model:orders")),
        (f"distinct {ITEMS}", ("metric:count", "metric:revenue", "semantic_model:orders")),
    ],
)
def test_a_change_reaches_only_the_metrics_that_read_it(project, items, exposures):
    diff = diff_of(project(shop(), "old"), project(shop(items=items)))
    assert (diff.verdict != "breaking", diff.reach.exposures) == (True, exposures)


@pytest.mark.parametrize("net", ["date_diff('day', placed, current_date)", "amount.cents", "amount +* tax ("])
def test_only_a_column_can_be_missing(project, net):
    assert codes_of(lineagekit.from_project(project(shop(net=net)))) == []


@pytest.mark.parametrize("items", [ITEMS, "*"])
def test_a_document_without_metrics_shows_no_change(project, items):
    bare = dbt_files(model("orders", f"select {items} from db.raw.orders"), BUYERS)
    assert told(diff_of(project(bare, "old"), project(shop(items=items)))) == []


def test_downstream_and_the_reports_name_the_metrics(cli, project, tmp_path):
    assert cli("build", project(shop()), "--out", tmp_path / "docs").code == 0
    saved = tmp_path / "docs/lineage.json"
    assert "  metric:revenue  models/metrics.yml" in cli("downstream", "raw.orders.tax", saved).out
    walked = json.loads(cli("downstream", "raw.orders.status", saved, "--format", "json").out)
    assert walked["exposures"] == ["semantic_model:orders"]
    assert "metric:revenue" in next((tmp_path / "docs").rglob("db.main.orders.md")).read_text()
    joined = LineageGraph.from_document(LineageDocument.load(saved)).merge(lineagekit.from_sql("select 1"))
    assert [one.name for one in joined.downstream_exposures("buyers.region")] == ["semantic_model:buyers"]


def test_a_malformed_metric_hides_no_model(project):
    graph = lineagekit.from_project(project(shop(metric("x", measure=7), source("orders"))))
    assert (codes_of(graph), "db.main.orders" in graph.datasets) == (["unreadable-file"], True)
