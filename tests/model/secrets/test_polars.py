from types import SimpleNamespace

import polars as pl

import lineagekit

FRAME = {"card": ["a"], "api_key": ["b"]}


def expressions(graph, name):
    return {column.name: column.expression for column in graph.datasets[name].columns}


def test_a_plan_alone_shows_what_is_secret():
    query = pl.LazyFrame(FRAME).select(
        is_ours=pl.col("api_key") == "zq81-key",
        client_secret=pl.lit("zq82-key"),
        is_gold=pl.col("card") == "gold",
    )
    assert expressions(lineagekit.from_polars(query, target="out"), "out") == {
        "is_ours": 'col("api_key") == "***"',
        "client_secret": 'lit("***")',
        "is_gold": 'col("card") == "gold"',
    }


def traced(salt):
    settings = SimpleNamespace(hashing={"salt": salt, "prefix": "customer"})
    token_column = "api_key"
    with lineagekit.trace() as trace:
        made = pl.col("card") + f"{settings.hashing['prefix']}:{settings.hashing['salt']}"
        pl.DataFrame(FRAME).select(salted=made, upper=pl.col(token_column).str.to_uppercase()).write_csv(
            "out.csv"
        )
    return trace.graph()


def test_a_trace_hides_a_setting_and_still_sees_it_change(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    old, new = traced("zq81-salt"), traced("zq82-salt")
    assert expressions(old, "out.csv") == {
        "salted": 'col("card") + "customer:***"',
        "upper": 'col("api_key").str.to_uppercase()',
    }
    changes = lineagekit.diff_documents(old.to_document(), new.to_document()).changes
    assert [(change.kind, change.column) for change in changes] == [("logic", "salted")]
