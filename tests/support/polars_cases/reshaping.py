"""Stacking, de-duplicating, exploding, pivoting and whole-frame fills."""

import polars as pl
import polars.selectors as cs
from polars import col

from tests.support.polars_cases.tables import SCHEMAS, case, copied


def twins(name):
    return [f"orders.{name}", f"orders_archive.{name}"]


@case(columns={name: twins(name) for name in SCHEMAS["orders"]}, rows=[])
def concat_twin_tables(t):
    return pl.concat([t.orders, t.orders_archive])


@case(
    columns={"value": ["orders.amount", "events.seconds", "products.price"], "origin": []},
    rows=["orders.status", "events.kind"],
)
def concat_relaxed_with_filtered_branches(t):
    return pl.concat(
        [
            t.orders.filter(status="paid").select(value="amount", origin=pl.lit("order")),
            t.events.filter(kind="buy").select(value="seconds", origin=pl.lit("event")),
            t.products.select(value="price", origin=pl.lit("product")),
        ],
        how="vertical_relaxed",
    )


@case(columns={"id": twins("order_id")}, rows=["orders.amount", "orders_archive.discount"])
def filter_after_concat_reads_every_branch(t):
    both = pl.concat(
        [t.orders.select(id="order_id", v="amount"), t.orders_archive.select(id="order_id", v="discount")]
    )
    return both.filter(col("v") > 0.2).select("id")


@case(
    columns={
        "customer_id": ["orders.customer_id", "events.customer_id"],
        "amount": ["orders.amount"],
        "kind": ["events.kind"],
    },
    rows=[],
)
def concat_diagonal_matches_by_name(t):
    return pl.concat(
        [t.orders.select("customer_id", "amount"), t.events.select("kind", "customer_id")], how="diagonal"
    )


@case(columns=copied("orders", "amount") | copied("products", "name"), rows=["products.price"])
def concat_horizontal(t):
    by_price = t.products.sort("price", maintain_order=True).select("name")
    return pl.concat([t.orders.select("amount"), by_price], how="horizontal")


@case(
    columns={"order_id": twins("order_id"), "amount": ["orders.amount"], "status": ["orders_archive.status"]},
    rows=twins("order_id"),
)
def concat_align_is_a_full_join(t):
    return pl.concat(
        [t.orders.select("order_id", "amount"), t.orders_archive.select("order_id", "status")], how="align"
    )


@case(columns={"a": ["orders.amount", "orders_archive.discount"]}, rows=[])
def struct_field_through_concat(t):
    first = t.orders.select(s=pl.struct(a="amount", b="quantity"))
    second = t.orders_archive.select(s=pl.struct(a="discount", b="product_id"))
    return pl.concat([first, second]).select(col("s").struct.field("a"))


@case(columns={"order_id": twins("order_id"), "amount": twins("amount")}, rows=twins("order_id"))
def merge_sorted(t):
    return t.orders.merge_sorted(t.orders_archive, key="order_id").select("order_id", "amount")


@case(columns=copied("orders", "status"), rows=["orders.status", "orders.quantity"])
def unique_compares_columns_dropped_later(t):
    return t.orders.select("status", "quantity").unique().select("status")


@case(columns=copied("orders", "customer_id", "amount"), rows=["orders.customer_id", "orders.ordered_on"])
def latest_row_for_each_key(t):
    return (
        t.orders.sort("ordered_on", maintain_order=True)
        .unique("customer_id", keep="last", maintain_order=True)
        .select("customer_id", "amount")
    )


@case(columns=copied("products", "name", "tags"), rows=["products.tags"])
def explode_a_list(t):
    return t.products.select("name", "tags").explode("tags")


@case(columns=copied("orders", "order_id"), rows=["orders.quantity"])
def explode_a_derived_list_then_drop_it(t):
    return t.orders.with_columns(unit=pl.int_ranges("quantity")).explode("unit").select("order_id")


@case(
    columns=copied("orders", "status", "amount"),
    rows=["orders.status", "orders.amount"],
)
def explode_undoes_a_grouping(t):
    """An exploded column is a row input, although here only the key decides the list lengths."""
    return t.orders.group_by("status", maintain_order=True).agg("amount").explode("amount")


@case(
    columns={
        "name": ["customers.name"],
        "address.city": ["customers.address"],
        "address.zip": ["customers.address"],
    },
    rows=[],
)
def unnest_with_a_separator(t):
    return t.customers.select("name", "address").unnest("address", separator=".")


@case(
    columns={"order_id": ["orders.order_id"], "variable": [], "value": ["orders.amount", "orders.discount"]},
    rows=[],
)
def unpivot(t):
    """`variable` holds column names, which are literals."""
    return t.orders.unpivot(cs.float(), index="order_id")


@case(
    columns={"id": ["awkward.id"], "field": [], "n": ["awkward.ID", "awkward.a.b", 'awkward.col("x")']},
    rows=[],
)
def unpivot_everything_but_the_index(t):
    return t.awkward.select("ID", "id", "a.b", 'col("x")').unpivot(
        index="id", variable_name="field", value_name="n"
    )


@case(
    columns={
        "customer_id": ["orders.customer_id"],
        "paid": ["orders.amount", "orders.status"],
        "open": ["orders.amount", "orders.status"],
    },
    rows=["orders.customer_id"],
)
def pivot(t):
    """The `on` column only chooses values; the index alone decides the rows."""
    return t.orders.pivot(
        "status", ["paid", "open"], index="customer_id", values="amount", aggregate_function="sum"
    )


@case(
    columns={"product_id": ["orders.product_id"]}
    | {
        f"{v}_{s}": [f"orders.{v}", "orders.status"] for v in ["amount", "quantity"] for s in ["paid", "open"]
    },
    rows=["orders.product_id"],
)
def pivot_two_values(t):
    return t.orders.pivot(
        "status",
        ["paid", "open"],
        index="product_id",
        values=["amount", "quantity"],
        aggregate_function="max",
    )


@case(columns={"rank": [], "name": ["products.name"]}, rows=["products.price"])
def row_index_after_a_sort(t):
    return (
        t.products.sort("price", maintain_order=True).with_row_index("rank", offset=1).select("rank", "name")
    )


@case(columns=copied("orders", "amount", "discount"), rows=[])
def whole_frame_shift_and_fills(t):
    return (
        t.orders.select("amount", "discount")
        .shift(2)
        .fill_null(strategy="forward")
        .fill_nan(None)
        .fill_null(0)
    )


@case(
    columns={"amount": twins("amount"), "status": ["orders.status"]},
    rows=[],
)
def update_by_position(t):
    return t.orders.select("amount", "status").update(t.orders_archive.select("amount").head(20))


@case(columns={"id": twins("customer_id")}, rows=[*twins("customer_id"), "orders.status"])
def sql_union(t):
    context = pl.SQLContext(recent=t.orders, old=t.orders_archive)
    return context.execute(
        """
        SELECT customer_id AS id FROM recent WHERE status = 'open'
        UNION SELECT customer_id AS id FROM (SELECT customer_id FROM old LIMIT 5) AS sample
        """
    )
