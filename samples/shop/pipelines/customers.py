import hashlib

import polars as pl

import lineagekit


def pseudonym(email: str) -> str:
    return hashlib.sha256(email.encode()).hexdigest()[:12]


@lineagekit.dataset(
    "mart.customer_value", inputs={"orders": "staging.orders", "customers": "staging.customers"}
)
def customer_value(orders: pl.LazyFrame, customers: pl.LazyFrame, loyal_from: int = 3) -> pl.LazyFrame:
    spending = orders.group_by("customer_id").agg(
        orders=pl.len(),
        lifetime_value=pl.col("amount").sum(),
        last_order=pl.col("ordered_on").max(),
    )
    return customers.join(spending, on="customer_id", how="left").select(
        "customer_id",
        "name",
        "country",
        "last_order",
        email_hash=pl.col("email").map_elements(pseudonym, return_dtype=pl.String),
        lifetime_value=pl.col("lifetime_value").fill_null(0),
        segment=pl.when(pl.col("orders") >= loyal_from)
        .then(pl.lit("loyal"))
        .when(pl.col("last_order").is_not_null())
        .then(pl.lit("occasional"))
        .otherwise(pl.lit("prospect")),
    )
