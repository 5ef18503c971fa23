"""Grouping: plain, over time, and with Python code."""

import polars as pl
import polars.selectors as cs
from polars import col

from tests.support.polars_cases.tables import case, copied


@case(
    columns={
        "status": ["orders.status"],
        "total": ["orders.amount"],
        "n": [],
        "discounted": ["orders.discount"],
    },
    rows=["orders.status"],
)
def sum_len_and_count(t):
    return t.orders.group_by("status").agg(
        total=col("amount").sum(), n=pl.len(), discounted=col("discount").count()
    )


@case(
    columns={"month": ["orders.ordered_on"], "bulk": ["orders.quantity"], "buyers": ["orders.customer_id"]},
    rows=["orders.ordered_on", "orders.quantity"],
)
def expression_keys(t):
    return t.orders.group_by(month=col("ordered_on").dt.month(), bulk=col("quantity") > 3).agg(
        buyers=col("customer_id").n_unique()
    )


@case(columns={"status": ["orders.quantity"], "seen": ["orders.status"]}, rows=["orders.quantity"])
def key_alias_does_not_shadow_the_input(t):
    return t.orders.group_by(status=col("quantity") % 2).agg(seen=col("status").first())


@case(columns=copied("products", "category", "product_id", "price"), rows=["products.category"])
def wildcard_leaves_out_the_key(t):
    return t.products.select("product_id", "category", "price").group_by("category").agg(pl.all().max())


@case(
    columns={
        "customer_id": ["orders.customer_id"],
        "amount_mean": ["orders.amount"],
        "discount_mean": ["orders.discount"],
        "max_quantity": ["orders.quantity"],
    },
    rows=["orders.customer_id"],
)
def selectors_inside_agg(t):
    return t.orders.group_by(cs.starts_with("customer")).agg(
        cs.float().mean().name.suffix("_mean"), col("quantity").max().name.prefix("max_")
    )


@case(
    columns={
        "customer_id": ["orders.customer_id"],
        "paid": ["orders.amount", "orders.status"],
        "bulk": ["orders.quantity"],
    },
    rows=["orders.customer_id"],
)
def filter_inside_agg_is_not_a_row_input(t):
    return t.orders.group_by("customer_id").agg(
        paid=col("amount").filter(col("status") == "paid").sum(), bulk=(col("quantity") > 3).sum()
    )


@case(
    columns={
        "customer_id": ["events.customer_id"],
        "latest": ["events.kind", "events.ts"],
        "longest": ["events.product_id", "events.seconds"],
    },
    rows=["events.customer_id"],
)
def ordering_inside_agg_is_not_a_row_input(t):
    return t.events.group_by("customer_id").agg(
        latest=col("kind").sort_by("ts", maintain_order=True).last(),
        longest=col("product_id").max_by("seconds"),
    )


@case(
    columns={
        "status": ["orders.status"],
        "weighted": ["orders.amount", "orders.quantity"],
        "r": ["orders.discount", "orders.product_id"],
        "ids": ["orders.order_id"],
    },
    rows=["orders.status"],
)
def aggregates_of_two_columns_and_lists(t):
    return t.orders.group_by("status").agg(
        weighted=(col("amount") * col("quantity")).sum() / col("quantity").sum(),
        r=pl.corr("discount", "product_id"),
        ids=col("order_id"),
    )


@case(
    columns={"customer_id": ["orders.customer_id"], "units": ["orders.quantity"]},
    rows=["orders.customer_id", "orders.amount"],
)
def having(t):
    return t.orders.group_by("customer_id").having(col("amount").sum() > 250).agg(units=col("quantity").sum())


@case(columns={"n": [], "buyers": [], "spend": ["orders.amount"]}, rows=["orders.customer_id"])
def aggregate_of_an_aggregate(t):
    """A count has no column inputs, so neither has a key made from one."""
    return (
        t.orders.group_by("customer_id")
        .agg(n=pl.len(), total=col("amount").sum(), unused=col("discount").max())
        .group_by("n")
        .agg(buyers=pl.len(), spend=col("total").mean())
    )


@case(columns=copied("events", "customer_id", "kind", "seconds"), rows=["events.customer_id", "events.ts"])
def first_rows_of_each_group(t):
    return (
        t.events.sort("ts", descending=True, maintain_order=True)
        .select("kind", "customer_id", "seconds")
        .group_by("customer_id", maintain_order=True)
        .head(2)
    )


@case(columns=copied("orders", "quantity", "amount", "discount"), rows=["orders.status"])
def whole_frame_sum(t):
    return t.orders.filter(status="paid").select("quantity", "amount", "discount").sum()


@case(
    columns={
        "kind": ["events.kind"],
        "_lower_boundary": ["events.ts"],
        "_upper_boundary": ["events.ts"],
        "ts": ["events.ts"],
        "seconds": ["events.seconds"],
        "len": [],
    },
    rows=["events.ts", "events.kind"],
)
def dynamic_windows_with_boundaries(t):
    return t.events.group_by_dynamic("ts", every="1w", group_by="kind", include_boundaries=True).agg(
        col("seconds").sum(), pl.len()
    )


@case(
    columns={"customer_id": ["events.customer_id"], "ts": ["events.ts"], "busy": ["events.seconds"], "n": []},
    rows=["events.ts", "events.customer_id"],
)
def rolling_groups(t):
    return t.events.rolling("ts", period="1h", group_by="customer_id").agg(
        busy=col("seconds").sum(), n=pl.len()
    )


@case(columns={"status": ["orders.status"], "count": ["orders.status"]}, rows=["orders.status"])
def value_counts_unnested(t):
    return t.orders.select(col("status").value_counts()).unnest("status")


@case(
    columns={"status": ["orders.status"], "id": ["orders.order_id", "orders.amount"]}, rows=["orders.status"]
)
def struct_field_through_an_aggregate(t):
    best = pl.struct(id="order_id", units="quantity").sort_by("amount", maintain_order=True).last()
    return t.orders.group_by("status").agg(best=best).select("status", col("best").struct.field("id"))


@case(
    columns={"customer_id": ["orders.customer_id"], "amount": ["orders.amount"]},
    rows=["orders.customer_id", "orders.quantity"],
    opaque=True,
)
def map_groups_over_frames(t):
    return t.orders.group_by("customer_id").map_groups(
        lambda group: group.filter(col("quantity") == col("quantity").max()).select("customer_id", "amount"),
        schema={"customer_id": pl.Int64, "amount": pl.Float64},
    )


@case(
    columns={"status": ["orders.status"], "total": ["orders.amount"], "n": []},
    rows=["orders.status", "orders.quantity", "orders.amount"],
)
def sql_group_by_having_order_by(t):
    return t.orders.sql(
        """
        SELECT status, SUM(amount) AS total, COUNT(*) AS n FROM self
        GROUP BY status HAVING SUM(quantity) > 35 ORDER BY total DESC LIMIT 2
        """
    )
