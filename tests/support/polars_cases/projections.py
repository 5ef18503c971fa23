"""Choosing, naming and casting columns; choosing and ordering rows."""

import polars as pl
import polars.selectors as cs
from polars import col

from tests.support.polars_cases.tables import case, copied


@case(columns=copied("orders"), rows=[])
def untouched_source(t):
    return t.orders


@case(columns={"a": ["orders.amount"]}, rows=["orders.status"])
def filter_then_double(t):
    return t.orders.filter(col("status") == "paid").select(a=col("amount") * 2)


@case(
    columns=copied("orders") | {"amount": ["orders.amount", "orders.quantity"], "source": []},
    rows=[],
)
def with_columns_replaces_in_place_and_appends(t):
    return t.orders.with_columns(source=pl.lit("web"), amount=col("amount") * col("quantity"))


@case(columns={"quantity": ["orders.amount"], "amount": ["orders.quantity"]}, rows=[])
def siblings_read_the_input_frame(t):
    return t.orders.with_columns(quantity="amount", amount="quantity").select("quantity", "amount")


@case(columns={"amount": ["orders.discount"], "before": ["orders.amount"]}, rows=[])
def overwritten_column_forgets_its_past(t):
    return (
        t.orders.with_columns(before=col("amount"), unused=col("quantity") + col("product_id"))
        .with_columns(amount=col("discount"))
        .select("amount", "before")
    )


@case(columns={"v": ["orders.amount", "orders.quantity"]}, rows=[])
def sixty_steps_that_each_read_twice(t):
    frame = t.orders.with_columns(v=col("amount") + col("quantity"))
    for _ in range(60):
        frame = frame.with_columns(v=(col("v") + col("v")) / 2)
    return frame.select("v")


@case(
    columns={"name": ["products.category"], "category": ["products.name"]},
    rows=["products.category"],
)
def rename_swaps_two_names(t):
    return (
        t.products.rename({"name": "category", "category": "name"})
        .filter(col("name") == "toys")
        .select("name", "category")
    )


@case(
    columns={f"P_{n.upper()}": [f"products.{n}"] for n in ["product_id", "category", "price"]},
    rows=[],
)
def drop_then_rename_by_function(t):
    return t.products.drop("name", "tags", "ratings", "absent", strict=False).rename(
        lambda n: f"P_{n.upper()}"
    )


@case(columns=copied("orders"), rows=[])
def cast_by_name_and_by_type(t):
    return t.orders.cast({"quantity": pl.Float32, "status": pl.Categorical}).cast({cs.date(): pl.Datetime})


@case(columns=copied("orders", "quantity", "amount", "discount", "ordered_on"), rows=[])
def selector_algebra(t):
    return t.orders.select((cs.numeric() - cs.ends_with("_id")) | cs.temporal())


@case(
    columns={
        "amount": ["orders.amount"],
        "discount": ["orders.discount"],
        "half": ["orders.quantity"],
    },
    rows=[],
)
def selector_sees_a_derived_type(t):
    return t.orders.with_columns(half=col("quantity") / 2).select(col(pl.Float64))


@case(
    columns={f"key_{n}": [f"orders.{n}"] for n in ["order_id", "customer_id", "product_id"]},
    rows=[],
)
def regex_with_prefix(t):
    return t.orders.select(col("^.*_id$").cast(pl.String).name.prefix("key_"))


@case(
    columns={
        "amount_each": ["orders.amount", "orders.quantity"],
        "discount_each": ["orders.discount", "orders.quantity"],
    },
    rows=[],
)
def several_columns_times_one(t):
    return t.orders.select((col("amount", "discount") / col("quantity")).name.suffix("_each"))


@case(
    columns={"kind": ["events.kind"], "seconds": ["events.seconds"], "EVENT_ID": ["events.event_id"]},
    rows=[],
)
def exclude_and_name_map(t):
    return t.events.select(pl.exclude("^.*_id$", "ts", "payload"), col("event_id").name.map(str.upper))


@case(columns=copied("events", "payload", "kind", "event_id"), rows=[])
def columns_by_position(t):
    return t.events.select(pl.last(), pl.nth(3), pl.first())


@case(
    columns={
        "literal": ["orders.amount"],
        "quantity": ["orders.quantity", "orders.status"],
        "discount": ["orders.discount"],
    },
    rows=[],
)
def default_output_names(t):
    return t.orders.select(
        1 + col("amount"),
        pl.when(col("status") == "paid").then(col("quantity")),
        (1 - col("discount")).name.keep(),
    )


@case(columns={"n": [], "order_id": ["orders.order_id"], "tag": [], "rows": [], "i": []}, rows=[])
def columns_without_inputs(t):
    return t.orders.with_row_index("n").select(
        "n", "order_id", tag=pl.lit('col("amount")'), rows=pl.len(), i=pl.int_range(pl.len())
    )


@case(
    columns={
        'net "each"': ["awkward.total (net, EUR)", "awkward.größe 📦"],
        "x": ['awkward.col("x")'],
        "id": ["awkward.ID"],
        'a").alias("b': ["awkward.a.b", "awkward.unit price"],
    },
    rows=['awkward.say "hi"'],
)
def awkward_names(t):
    return t.awkward.filter(col('say "hi"') != "hej").select(
        (col("total (net, EUR)") / col("größe 📦")).alias('net "each"'),
        col('col("x")').alias("x"),
        col("ID").alias("id"),
        (col("a.b") * col("unit price")).alias('a").alias("b'),
    )


@case(
    columns=copied("orders", "order_id"),
    rows=["orders.amount", "orders.quantity", "orders.status", "orders.discount"],
)
def filter_on_a_derived_column_then_remove(t):
    return (
        t.orders.with_columns(each=col("amount") / col("quantity"))
        .filter(col("each") > 10, status="paid")
        .remove(col("discount") > 0.25)
        .select("order_id")
    )


@case(columns=copied("customers", "name"), rows=["customers.country", "customers.referrer_id"])
def drop_nulls_by_selector(t):
    return t.customers.select("name", "country", "referrer_id").drop_nulls(cs.exclude("name")).select("name")


@case(columns=copied("orders", "order_id"), rows=["orders.status", "orders.amount", "orders.quantity"])
def sort_by_expression_then_head(t):
    return (
        t.orders.sort(
            "status", col("amount") / col("quantity"), descending=[False, True], maintain_order=True
        )
        .head(10)
        .select("order_id")
    )


@case(columns=copied("products", "name"), rows=["products.category", "products.price"])
def top_k_rows(t):
    return t.products.top_k(5, by=["category", "price"]).select("name")


@case(columns=copied("events", "kind", "seconds"), rows=[])
def positional_row_choices_read_no_column(t):
    return t.events.set_sorted("ts").reverse().slice(2, 40).gather_every(2).tail(12).select("kind", "seconds")


@case(
    columns={"order_id": ["orders.order_id"], "net": ["orders.amount", "orders.discount"]},
    rows=["orders.status"],
)
def sql_on_one_frame(t):
    return t.orders.sql(
        "SELECT order_id, amount * (1 - COALESCE(discount, 0)) AS net FROM self WHERE status = 'paid'"
    )


@case(
    columns={
        "amount": ["orders.amount"],
        "order_id": ["orders.order_id"],
        "channel": [],
        "units": ["orders.quantity"],
    },
    rows=[],
)
def match_to_schema_inserts_and_drops(t):
    return t.orders.match_to_schema(
        {"amount": pl.Float64, "order_id": pl.Int64, "channel": pl.String, "units": pl.Int64},
        missing_columns={"channel": "insert", "units": col("quantity") * 2},
        extra_columns="ignore",
    )
