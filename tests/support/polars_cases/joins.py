"""Every kind of join, and where each key and each suffixed column comes from."""

import polars as pl
from polars import col

from tests.support.polars_cases.tables import case, copied

CUSTOMER_KEYS = ["orders.customer_id", "customers.customer_id"]
PRODUCT_KEYS = ["orders.product_id", "products.product_id"]
ARCHIVE_KEYS = ["orders.order_id", "orders_archive.order_id"]


def order_lines(t):
    return t.orders.select("customer_id", "amount")


def customer_names(t):
    return t.customers.select("customer_id", "name")


@case(
    columns=copied("orders")
    | copied("customers", "name", "country")
    | {"status_right": ["customers.status"]}
    | copied("customers", "is_vip", "signed_up", "referrer_id", "address"),
    rows=CUSTOMER_KEYS,
)
def inner_join_of_whole_tables(t):
    return t.orders.join(t.customers, on="customer_id")


@case(columns=copied("orders", "customer_id", "amount") | copied("customers", "name"), rows=CUSTOMER_KEYS)
def left_join(t):
    return order_lines(t).join(customer_names(t), on="customer_id", how="left")


@case(columns=copied("orders", "amount") | copied("customers", "customer_id", "name"), rows=CUSTOMER_KEYS)
def right_join_takes_the_right_key(t):
    return order_lines(t).join(customer_names(t), on="customer_id", how="right")


@case(
    columns=copied("orders", "customer_id", "amount")
    | {"customer_id_right": ["customers.customer_id"], "name": ["customers.name"]},
    rows=CUSTOMER_KEYS,
)
def full_join_keeps_both_keys(t):
    return order_lines(t).join(customer_names(t), on="customer_id", how="full")


@case(
    columns={"customer_id": CUSTOMER_KEYS, "amount": ["orders.amount"], "name": ["customers.name"]},
    rows=CUSTOMER_KEYS,
)
def full_join_coalesced(t):
    return order_lines(t).join(customer_names(t), on="customer_id", how="full", coalesce=True)


@case(
    columns=copied("orders", "customer_id", "amount")
    | {"customer_id_c": ["customers.customer_id"], "name": ["customers.name"]},
    rows=CUSTOMER_KEYS,
)
def left_join_not_coalesced(t):
    return order_lines(t).join(customer_names(t), on="customer_id", how="left", coalesce=False, suffix="_c")


@case(
    columns=copied("orders", "amount") | copied("customers", "customer_id", "referrer_id"),
    rows=["orders.customer_id", "customers.referrer_id"],
)
def right_join_frees_the_left_key_name(t):
    """The left key is merged away, so `customer_id` in the output is the right side's own column."""
    referred = t.customers.select("customer_id", "referrer_id")
    return order_lines(t).join(referred, left_on="customer_id", right_on="referrer_id", how="right")


@case(columns=copied("customers", "customer_id", "name"), rows=[*CUSTOMER_KEYS, "orders.status"])
def semi_join(t):
    return customer_names(t).join(t.orders.filter(col("status") == "refunded"), on="customer_id", how="semi")


@case(columns=copied("orders"), rows=ARCHIVE_KEYS)
def anti_join_of_twin_tables(t):
    return t.orders.join(t.orders_archive, on="order_id", how="anti")


@case(
    columns={"order_id": ["orders.order_id"], "share": ["orders.amount", "orders_archive.amount"]},
    rows=["orders_archive.status"],
)
def cross_join_with_a_total(t):
    total = t.orders_archive.filter(col("status") == "paid").select(col("amount").sum())
    return t.orders.join(total, how="cross").select("order_id", share=col("amount") / col("amount_right"))


@case(
    columns={
        "old": ["orders_archive.amount"],
        "new": ["orders.amount"],
        "order_id": ["orders_archive.order_id"],
    },
    rows=ARCHIVE_KEYS,
)
def twin_tables_are_told_apart(t):
    return t.orders_archive.join(t.orders, on="order_id").select(
        old="amount", new="amount_right", order_id="order_id"
    )


@case(
    columns={"name": ["customers.name"], "referrer_country": ["customers.country"]},
    rows=["customers.referrer_id", "customers.customer_id"],
)
def self_join(t):
    return t.customers.join(
        t.customers, left_on="referrer_id", right_on="customer_id", how="left", suffix="_ref"
    ).select("name", referrer_country="country_ref")


@case(
    columns=copied("orders", "amount") | copied("events", "kind"),
    rows=["orders.customer_id", "orders.product_id", "events.customer_id", "events.product_id"],
)
def two_keys(t):
    return t.orders.join(t.events, on=["customer_id", "product_id"], nulls_equal=True).select(
        "amount", "kind"
    )


@case(
    columns={"ordered_on": ["orders.ordered_on"], "ts": ["events.ts"], "kind": ["events.kind"]},
    rows=["orders.ordered_on", "events.ts"],
)
def expression_keys_are_not_merged(t):
    return t.orders.select("ordered_on").join(
        t.events.select("ts", "kind"), left_on=col("ordered_on").dt.week(), right_on=col("ts").dt.week()
    )


@case(
    columns=copied("orders", "amount") | copied("products", "price"),
    rows=["orders.quantity", "orders.customer_id", "products.product_id"],
)
def key_derived_in_an_earlier_step(t):
    keyed = t.orders.with_columns(product_id=col("quantity") + col("customer_id"))
    return keyed.join(t.products, on="product_id").select("amount", "price")


@case(columns=copied("orders", "amount"), rows=["orders.customer_id", "events.customer_id", "events.kind"])
def join_whose_columns_are_all_dropped(t):
    """The join still repeats rows, so its keys and the filter under it are row inputs."""
    return t.orders.join(t.events.filter(kind="buy"), on="customer_id", how="left").select("amount")


@case(
    columns={
        "name": ["customers.name"],
        "name_right": ["products.name"],
        "status_right": ["customers.status"],
    },
    rows=CUSTOMER_KEYS + PRODUCT_KEYS,
)
def one_suffix_two_tables(t):
    return (
        t.orders.join(t.customers, on="customer_id")
        .join(t.products, on="product_id")
        .select("name", "name_right", "status_right")
    )


@case(
    columns={"amount_right": ["orders.quantity"], "amount_old": ["orders_archive.amount"]},
    rows=ARCHIVE_KEYS,
)
def name_that_only_looks_suffixed(t):
    return (
        t.orders.rename({"quantity": "amount_right"})
        .join(t.orders_archive, on="order_id", suffix="_old")
        .select("amount_right", "amount_old")
    )


@case(
    columns={
        "buyer": ["customers.name"],
        "item": ["products.name"],
        "referrer": ["customers.name"],
        "change": ["orders.amount", "orders_archive.amount"],
        "visits": [],
        "unit price": ["awkward.unit price"],
    },
    rows=CUSTOMER_KEYS
    + PRODUCT_KEYS
    + ARCHIVE_KEYS
    + ["customers.referrer_id", "events.customer_id", "awkward.id"],
)
def six_joins(t):
    return (
        t.orders.join(t.customers, on="customer_id", suffix="_c")
        .join(t.products, on="product_id", suffix="_p")
        .join(t.customers, left_on="referrer_id", right_on="customer_id", how="left", suffix="_r")
        .join(t.orders_archive, on="order_id", how="left", suffix="_a")
        .join(t.events.group_by("customer_id").len("visits"), on="customer_id", how="left")
        .join(t.awkward, left_on="order_id", right_on="id", how="left")
        .select(
            col("name").alias("buyer"),
            col("name_p").alias("item"),
            col("name_r").alias("referrer"),
            (col("amount") - col("amount_a")).alias("change"),
            "visits",
            "unit price",
        )
    )


@case(
    columns={"name": ["customers.name"], "name_right": ["products.name"], "status_right": ["orders.status"]},
    rows=CUSTOMER_KEYS + PRODUCT_KEYS,
)
def join_nested_on_the_right(t):
    lines = t.orders.join(t.products, on="product_id")
    return t.customers.join(lines, on="customer_id").select("name", "name_right", "status_right")


@case(
    columns=copied("events", "customer_id", "ts") | copied("orders", "amount"),
    rows=["events.ts", "events.customer_id", "orders.ordered_on", "orders.customer_id"],
)
def asof_join_by_group(t):
    placed = t.orders.select("customer_id", "amount", ts=col("ordered_on").cast(pl.Datetime("us")))
    return t.events.select("customer_id", "ts").join_asof(
        placed.sort("ts", maintain_order=True), on="ts", by="customer_id"
    )


@case(
    columns=copied("orders", "amount") | copied("products", "price", "name"),
    rows=["orders.amount", "products.price"],
)
def asof_join_keeps_a_differently_named_key(t):
    offers = t.products.select("price", "name").sort("price", maintain_order=True)
    return (
        t.orders.select("amount")
        .sort("amount")
        .join_asof(offers, left_on="amount", right_on="price", strategy="nearest")
    )


@case(
    columns={"order_id": ["orders.order_id"], "order_id_right": ["orders_archive.order_id"]},
    rows=["orders.customer_id", "orders_archive.customer_id", "orders.amount", "orders_archive.amount"],
)
def join_where_with_suffixed_names(t):
    return t.orders.join_where(
        t.orders_archive, col("customer_id") == col("customer_id_right"), col("amount") > col("amount_right")
    ).select("order_id", "order_id_right")


@case(
    columns={
        "order_id": ["orders.order_id"],
        "amount": ["orders.amount"],
        "discount": ["orders.discount", "orders_archive.discount"],
    },
    rows=ARCHIVE_KEYS,
)
def update_by_key(t):
    patch = t.orders_archive.select("order_id", "discount")
    return t.orders.select("order_id", "amount", "discount").update(patch, on="order_id")


@case(
    columns={"customer_id": ["orders.customer_id"], "paid": ["orders.amount"], "open": ["orders.quantity"]},
    rows=["orders.customer_id", "orders.status", "orders.discount"],
)
def diamond_over_a_cached_frame(t):
    base = t.orders.drop_nulls("discount").cache()
    paid = base.filter(status="paid").group_by("customer_id").agg(paid=col("amount").sum())
    still_open = base.filter(status="open").group_by("customer_id").agg(open=col("quantity").sum())
    return paid.join(still_open, on="customer_id", how="left")


@case(
    columns={"who": ["customers.name"], "state": ["customers.status"], "spent": ["orders.amount"]},
    rows=[*CUSTOMER_KEYS, "orders.status"],
)
def sql_context_join(t):
    context = pl.SQLContext(o=t.orders, c=t.customers, unused=t.products)
    return context.execute(
        """
        WITH paid AS (SELECT customer_id, amount, quantity FROM o WHERE status = 'paid')
        SELECT c.name AS who, c.status AS state, paid.amount AS spent
        FROM paid JOIN c ON paid.customer_id = c.customer_id
        """
    )


@case(columns=copied("customers", "name"), rows=[*CUSTOMER_KEYS, "orders.quantity"])
def sql_in_subquery(t):
    context = pl.SQLContext(orders=t.orders, customers=t.customers)
    return context.execute(
        "SELECT name FROM customers WHERE customer_id IN (SELECT customer_id FROM orders WHERE quantity > 4)"
    )
