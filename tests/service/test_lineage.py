import json
import sys
from hashlib import sha256

import pytest

from lineagekit.export.catalogs.openlineage.events import openlineage_events
from lineagekit.export.catalogs.openmetadata.offline import offline_requests
from lineagekit.export.reports.markdown import markdown_report
from lineagekit.model.datasets import Tag
from lineagekit.model.edges import Node
from lineagekit.model.graph import LineageGraph
from tests.support.servers.service import FINANCE, SHOP, document_of

TRIPLED = SHOP.replace("* 2", "* 3")


def spelt(place):
    return f"{place['project']}:{Node(place['dataset'], place['column'])}"


def ends(page, end):
    return [spelt(hop[end]) for hop in page["items"]]


def test_versions(service, tmp_path):
    answers = [service.push("shop", sql) for sql in (SHOP, SHOP, TRIPLED)]
    assert [(a.status_code, a.json()["version"]) for a in answers] == [(201, 1), (200, 1), (201, 2)]
    document_of(SHOP, "shop").save(tmp_path / "lineage.json")
    fetched = service.get("/projects/shop/versions/1").content
    assert fetched == (tmp_path / "lineage.json").read_bytes()
    assert sha256(fetched).hexdigest() == answers[0].json()["digest"]
    diff = service.json("/projects/shop/diff", old=1)
    assert [(c["kind"], c["dataset"], c["column"]) for c in diff["changes"]] == [
        ("logic", "mart.orders", "total")
    ]
    assert "mart.orders.total" in service.get("/projects/shop/diff?old=1&new=2&format=markdown").text

    # A revert, and as Windows saves it.
    reverted = service.post(
        "/projects/shop/versions", content=b"\xef\xbb\xbf" + fetched.replace(b"\n", b"\r\n")
    )
    assert reverted.status_code == 200
    listed = service.json("/projects/shop/versions")["items"]
    assert [(each["version"], each["current"]) for each in listed] == [(2, False), (1, True)]
    assert service.get("/projects/shop/versions/current").content == fetched
    assert "* 2" in service.get("/lineage/export").text
    for missing in ("shop/versions/3", "shop/versions/0", "nope/versions", "nope/diff?old=1"):
        assert service.get(f"/projects/{missing}").status_code == 404


def test_walks_cross_projects_and_follow_their_current_versions(service):
    service.push_three()
    assert [each["project"] for each in service.json("/projects")["items"]] == ["board", "finance", "shop"]
    reached = ["shop:mart.orders.total", "finance:fin.revenue.revenue", "board:board.kpi.thousands"]
    assert ends(service.json("/lineage/downstream", name="raw.orders.amount"), "target") == reached
    assert (
        ends(service.json("/lineage/downstream", name="raw.orders.amount", depth=2), "target") == reached[:2]
    )
    page = service.json("/lineage/downstream", name="raw.orders.amount", limit=1, offset=1)
    assert (ends(page, "target"), page["total"], page["next_offset"]) == (reached[1:2], 3, 2)
    up = service.json("/lineage/upstream", name="kpi.thousands", rows=True)
    assert {"shop:raw.orders.amount", "shop:raw.orders.status"} <= set(ends(up, "source"))
    own = service.json("/lineage/upstream", name="mart.orders.TOTAL", project="finance")
    assert ends(own, "source") == ["shop:raw.orders.amount"]
    missing = service.get("/lineage/upstream?name=mart.orders.totl")
    assert (missing.status_code, "Did you mean `total`?" in missing.text) == (404, True)

    assert "Did you mean `fin.revenue`?" in service.get("/lineage/upstream?name=fin.revenu").text

    service.push("finance", FINANCE.replace("TOTAL", "id"))
    assert ends(service.json("/lineage/downstream", name="raw.orders.amount"), "target") == reached[:1]
    assert service.delete("/projects/finance").status_code == 204
    assert ends(service.json("/lineage/downstream", name="raw.orders"), "target") == ["shop:mart.orders"]
    assert service.delete("/projects/finance").status_code == 404


def test_walks_are_those_of_the_library():
    from lineagekit.service.snapshots import Snapshot

    more = """
    CREATE TABLE s AS SELECT * FROM unknown WHERE flag; CREATE TABLE n AS SELECT a, a + a AS b FROM unknown;
    CREATE TABLE j AS SELECT o.id, SUM(o.total) OVER (ORDER BY o.total) AS w
    FROM mart.orders o JOIN n ON o.id = b;
    INSERT INTO j SELECT id, w + 1 FROM j WHERE w > 0;
    """
    document = document_of(SHOP + more)
    graph, snapshot = LineageGraph.from_document(document), Snapshot({"one": document})
    for node in graph.to_networkx():
        for direction in ("upstream", "downstream"):
            for rows in (False, True):
                assert snapshot.hops(node, direction, rows, 3) == graph.hops(
                    node, direction, rows=rows, depth=3
                )


def test_search_conflicts_and_exports(on_sqlite):
    service = on_sqlite
    service.push_three()

    def found(q, **more):
        return list(map(spelt, service.json("/lineage/search", q=q, **more)["items"]))

    assert found("REVENUE") == ["finance:fin.revenue", "finance:fin.revenue.revenue"]
    assert found("mart.orders.to") == ["shop:mart.orders.total"]
    assert found("orders", project="finance") == ["shop:mart.orders"]
    assert found("%") == []

    shop, path = document_of(SHOP, "shop"), "/projects/shop/versions/current"
    assert service.get(path, params={"format": "markdown"}).text == markdown_report(shop)
    assert service.json(path, format="openmetadata") == offline_requests(shop)
    assert service.json(path, format="openlineage") == openlineage_events(shop)
    for format_ in ("json", "markdown", "openmetadata", "openlineage"):
        text = service.get("/lineage/export", params={"format": format_}).text
        assert "thousands" in text and "amount" in text

    assert service.json("/lineage/conflicts")["total"] == 0
    warnings = service.push("rival", "CREATE TABLE mart.orders AS SELECT 1 AS id").json()["warnings"]
    assert [warning["code"] for warning in warnings] == ["claimed-twice"]
    (conflict,) = service.json("/lineage/conflicts")["items"]
    assert (conflict["dataset"], conflict["projects"]) == ("mart.orders", ["rival", "shop"])


REVENUE = [("finance", "fin.revenue", "revenue"), ("board", "board.kpi", "thousands")]
ROWS = [("finance", "fin.revenue", None), ("board", "board.kpi", None)]
CANDIDATES = {
    "a changed value": (TRIPLED, "changes-values", REVENUE),
    "a removed column": (SHOP.replace("amount * 2 AS total,", ""), "breaking", REVENUE),
    "a rename": (SHOP.replace("AS total", "AS gross"), "breaking", REVENUE),
    "a column that filters": (
        SHOP.replace("total, status", "total, lower(status) status"),
        "changes-values",
        ROWS,
    ),
    "a new filter": (SHOP.replace("FROM raw.orders", "FROM raw.orders WHERE id > 0"), "changes-values", ROWS),
    "a removed table": (SHOP.partition(";")[0], "breaking", ROWS),
    "a column that nobody reads": (SHOP.replace("note FROM", "lower(note) note FROM"), "changes-values", []),
    "a rename that the project followed": (SHOP.replace("amount", "net"), None, []),
    "a new column": (SHOP.replace("SELECT id", "SELECT 1 AS one, id"), "additive", []),
}


def test_impact(on_sqlite):
    on_sqlite.push_three()
    for case, (sql, verdict, elsewhere) in CANDIDATES.items():
        body = {"new": json.loads(document_of(sql, "shop").model_dump_json())}
        diff = on_sqlite.post("/projects/shop/impact", json=body).json()
        found = [tuple(place.values())[:3] for change in diff["changes"] for place in change["elsewhere"]]
        assert (case, found) == (case, elsewhere)
        assert diff["verdict"] == verdict if verdict else diff["verdict"] != "breaking", case
    assert on_sqlite.json("/projects/shop/versions")["total"] == 1


def test_to_stop_reading_a_table_breaks_none_of_its_other_readers(on_sqlite):
    on_sqlite.push_three()
    on_sqlite.push("audit", "CREATE TABLE a AS SELECT total FROM mart.orders")
    body = {"new": json.loads(document_of("CREATE TABLE a AS SELECT 1 AS total").model_dump_json())}
    diff = on_sqlite.post("/projects/audit/impact", json=body).json()
    assert diff["changes"] and not any(change["elsewhere"] for change in diff["changes"])


def test_posted_sql_is_read_and_touches_nothing(on_sqlite, tmp_path):
    body = {"sql": "SELECT * FROM t", "dialect": "duckdb", "schema": {"t": {"a": "INT"}}}
    answer = on_sqlite.post("/lineage/sql", json=body).json()
    assert answer["datasets"][0]["columns"][0]["inputs"][0]["column"] == "a"
    assert (
        on_sqlite.post("/lineage/sql", json={"sql": "SELECT (("}).json()["diagnostics"][0]["severity"]
        == "error"
    )
    assert on_sqlite.post("/lineage/sql", json={"sql": "SELECT 1", "dialect": "os.path"}).status_code == 422

    (tmp_path / "private.csv").write_text("hidden_column\n1\n")
    touched = []
    sys.addaudithook(
        lambda event, values: event == "open" and "private.csv" in str(values[0]) and touched.append(1)
    )
    sql = f"SELECT * FROM read_csv('{tmp_path}/private.csv'); COPY (SELECT 1) TO '{tmp_path}/out.csv'"
    answer = on_sqlite.post("/lineage/sql", json={"sql": sql, "dialect": "duckdb"})
    assert "private.csv" in answer.text and "hidden_column" not in answer.text
    assert not touched and not (tmp_path / "out.csv").exists()
    assert on_sqlite.json("/projects")["total"] == 0


@pytest.fixture
def announce(on_sqlite):
    """Sends headers that promise a body, and none of it."""
    from http.client import HTTPConnection

    def send(path, size):
        connection = HTTPConnection(on_sqlite.url.removeprefix("http://"), timeout=60)
        connection.request("POST", path, headers={**on_sqlite.headers, "Content-Length": str(size)})
        status = connection.getresponse().status
        connection.close()
        return status

    return send


def test_limits_and_mistakes(on_sqlite, announce):
    service = on_sqlite
    sizes = {"/projects/a/versions": 128, "/projects/a/impact": 256, "/quality/runs": 16, "/lineage/sql": 4}
    assert {announce(path, (size << 20) + 1) for path, size in sizes.items()} == {413}
    assert service.post("/lineage/sql", content=iter([b" " * (1 << 20)] * 4 + [b" "])).status_code == 413
    long = service.post("/lineage/sql", json={"sql": "x" * 1_000_001})
    assert (long.status_code, long.json()) == (
        422,
        {"detail": "body.sql: String should have at most 1000000 characters"},
    )
    assert service.get("/projects?limit=1001").status_code == 422
    assert service.get("/projects/a%00b/versions").status_code == 422
    for body, cause in {
        b"[" * 100_000: "not a lineage document",
        b'{"format_version": 2}': "Upgrade",
    }.items():
        answer = service.post("/projects/a/versions", content=body)
        assert (answer.status_code, cause in answer.text) == (422, True)
    assert service.json("/projects")["total"] == 0


def test_search_finds_tags_also_where_they_flowed_to_another_project(service):
    def found(text):
        items = service.json("/lineage/search", q=text)["items"]
        return {(item["dataset"], item["column"]): item["tag"] for item in items}

    shop = document_of(SHOP, "shop")
    orders = next(dataset for dataset in shop.datasets if dataset.name == "mart.orders")
    orders.tags = ("Gold",)
    orders.column("total").tags, orders.column("note").tags = (Tag("pii_money"),), (Tag("PII.None"),)
    service.push_three()
    service.push("shop", shop)
    reached = [("mart.orders", "total"), ("fin.revenue", "revenue"), ("board.kpi", "thousands")]
    assert found("PII") == found("money") == dict.fromkeys(reached, "pii_money")
    assert found("gold") == {("mart.orders", None): "Gold"}
    assert found("thousands") == {("board.kpi", "thousands"): None}
    orders.tags, orders.column("total").tags = ("pii",), ()
    service.push("shop", shop)
    assert found("pii").keys() > {("mart.orders", None), *reached}
