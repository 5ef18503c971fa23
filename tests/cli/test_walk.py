import json

import pytest

SQL = """CREATE TABLE raw.orders (amount INT, status TEXT);
CREATE TABLE paid AS SELECT amount * 2 AS net FROM raw.orders WHERE status = 'paid';
CREATE TABLE totals AS SELECT SUM(net) AS total, COUNT(*) AS n FROM paid;
"""


@pytest.fixture
def root(project):
    return project({"q.sql": SQL})


def test_upstream_is_a_tree_with_kinds_and_expressions(cli, root):
    assert cli("upstream", "TOTALS.total", root).out == (
        "totals.total  = SUM(net)  q.sql:3\n"
        "└─ paid.net  aggregation  = amount * 2  q.sql:2\n"
        "   └─ raw.orders.amount  transformation\n"
    )


def test_row_inputs_lead_to_every_column_of_the_dataset(cli, root):
    assert cli("downstream", "orders.status", root).out == "raw.orders.status\n"
    assert cli("downstream", "orders.status", root, "--rows").out == (
        "raw.orders.status\n"
        "└─ rows of paid  filter  q.sql:2\n"
        "   ├─ rows of totals  q.sql:3\n"
        "   └─ paid.net  = amount * 2  q.sql:2\n"
        "      └─ totals.total  aggregation  = SUM(net)  q.sql:3\n"
    )


def test_json_lists_the_hops_to_a_depth(cli, root):
    (hop,) = json.loads(cli("upstream", "totals", root, "--depth", "1", "--format", "json").out)["hops"]
    assert (hop["source"], hop["kind"]) == ({"dataset": "paid", "column": None}, "reads")


@pytest.mark.parametrize(
    ("name", "hint"), [("totals.totl", "`total`"), ("totls", "`totals`"), ("net", "`paid.net`")]
)
def test_a_typo_gets_the_nearest_name(cli, root, name, hint):
    outcome = cli("upstream", name, root)
    assert outcome.code == 2
    assert f"Did you mean {hint}?" in outcome.err
