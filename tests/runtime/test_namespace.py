import pickle
import subprocess
import sys

import polars as pl
import pytest
from polars import col

import lineagekit
from tests.support.frames import codes_of, inputs_of

DATA = pl.DataFrame({"id": [1, 2, 3], "amount": [1.5, 2.5, 3.5], "note": ["a", "b", "c"]})
ORDERS, REFUNDS = "svc.db.raw.orders", "svc.db.raw.refunds"


def named(name, **options):
    return DATA.lazy().lineage.add_source(name=name, uri=f"postgres://host/svc.db.raw.{name}", **options)


def result_in(graph):
    (dataset,) = (dataset for dataset in graph.datasets.values() if not dataset.is_source)
    return dataset


def test_add_source_returns_the_same_frame_with_the_same_rows():
    frame = DATA.lazy()
    assert frame.lineage.add_source(name="t", uri="t.csv") is frame
    assert frame.collect().equals(DATA)
    assert frame.collect_schema() == DATA.schema


def test_pushdown_is_as_it_was(tmp_path):
    DATA.write_parquet(path := tmp_path / "t.parquet")
    queries = [
        lambda frame: frame.filter(col("id") > 1).select("amount"),
        lambda frame: frame.head(2).select("note"),
    ]
    for query in queries:
        marked = pl.scan_parquet(path).lineage.add_source(name="t", uri=str(path))
        scan = query(pl.scan_parquet(path)).explain().partition("Parquet SCAN")[2]
        assert query(marked).explain().partition("Parquet SCAN")[2].split() == scan.split()


@pytest.mark.parametrize(
    ("uri", "name"),
    [
        ("postgres://me:secret@host:5432/svc.db.raw.orders?password=secret", ORDERS),
        ("https://crm/accounts", "https.crm.public.accounts"),
        ("s3://key:secret@bucket/raw/größe | 1.parquet", "s3://bucket/raw/größe | 1.parquet"),
        ("./data/orders.csv", "data/orders.csv"),
    ],
)
def test_the_uri_gives_the_name_and_no_secret(uri, name):
    frame = DATA.lazy().lineage.add_source(name="label", uri=uri)
    graph = frame.lineage.graph()
    assert result_in(graph).upstream == (name,)
    assert graph.find("label.id") == (name, "id")
    assert "secret" not in graph.to_document().model_dump_json() + frame.explain(optimized=False)


def test_a_name_survives_pickling_and_the_outermost_wins():
    frame = pickle.loads(pickle.dumps(named("orders")))
    assert result_in(frame.lineage.graph()).upstream == (ORDERS,)
    again = frame.select(n=pl.len()).lineage.add_source(name="counts", uri="counts.csv")
    assert inputs_of(result_in(again.lineage.graph())) == {"n": ["counts.csv.n"]}


def test_the_derived_name_does_not_depend_on_the_order_of_a_join():
    pair = named("orders"), named("refunds")
    names = {result_in(a.join(b, on="id").lineage.graph()).name for a, b in (pair, pair[::-1])}
    assert names == {"derived.lineage.public.orders__refunds__result"}


def test_a_destination_survives_joins():
    frame = named("orders").join(named("refunds", destination_table="svc.db.mart.net"), on="id")
    assert result_in(frame.lineage.graph()).name == "svc.db.mart.net"
    assert result_in(lineagekit.from_polars(frame, "other")).name == "other"


def test_of_two_destinations_the_first_is_used():
    first, second = named("orders", destination_table="a"), named("refunds", destination_table="b")
    graph = first.join(second, on="id").lineage.graph()
    assert (result_in(graph).name, codes_of(graph)) == ("a", ["several-destinations"])


def test_the_outputs():
    frame = named("orders", destination_table="svc.db.mart.net").join(named("refunds"), on="id")
    namespace = lineagekit.lineage(frame.select(net=col("amount") - col("amount_right")))
    assert isinstance(namespace.to_json(), lineagekit.LineageDocument)
    assert "amount_right" in namespace.to_markdown().replace("\\", "")
    first, second = namespace.extract()
    assert f"{ORDERS}.amount" in str(first)
    assert f"{REFUNDS}.amount" in str(second)


@pytest.mark.parametrize("options", [{"name": " "}, {"uri": None}, {"destination_table": ""}])
def test_an_empty_argument_gets_a_message(options):
    with pytest.raises(lineagekit.LineageError, match=next(iter(options))):
        DATA.lazy().lineage.add_source(**{"name": "t", "uri": "t.csv"} | options)


def test_naming_a_frame_loads_nothing_heavy():
    code = (
        "import sys, polars, lineagekit;"
        "polars.LazyFrame({'a': [1]}).lineage.add_source(name='t', uri='t.csv');"
        "print(*{'pydantic', 'networkx', 'sqlglot'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
