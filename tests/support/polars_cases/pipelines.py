"""Long queries of the kind found in production."""

from datetime import date

import polars as pl
from polars import col

from tests.support.polars_cases.tables import case, copied

CUSTOMER_KEYS = ["orders.customer_id", "customers.customer_id"]
PRODUCT_KEYS = ["orders.product_id", "products.product_id"]
NET = ["orders.amount", "orders.discount"]


def net_amount():
    return col("amount") * (1 - col("discount").fill_null(0))


def twins(*names):
    return [f"{table}.{name}" for name in names for table in ["orders", "orders_archive"]]


@case(
    columns={
        "customer_id": ["events.customer_id"],
        "session": ["events.ts", "events.customer_id"],
        "started": ["events.ts"],
        "hits": [],
        "engaged": ["events.seconds"],
        "converted": ["events.kind"],
        "device": ["events.payload"],
    },
    rows=["events.customer_id", "events.ts"],
)
def sessionisation(t):
    gap = col("ts").diff().over("customer_id")
    return (
        t.events.sort("customer_id", "ts", maintain_order=True)
        .with_columns(fresh=gap.is_null() | (gap > pl.duration(minutes=30)))
        .with_columns(session=col("fresh").cum_sum().over("customer_id"))
        .group_by("customer_id", "session", maintain_order=True)
        .agg(
            started=col("ts").min(),
            hits=pl.len(),
            engaged=col("seconds").sum(),
            converted=(col("kind") == "buy").any(),
            device=col("payload").str.json_path_match("$.device").first(),
        )
    )


@case(
    columns={
        "order_id": twins("order_id"),
        "status": twins("status"),
        "valid_from": twins("ordered_on"),
        "valid_to": twins("ordered_on", "order_id"),
        "in_force": twins("ordered_on", "order_id"),
    },
    rows=twins("order_id", "status", "quantity", "ordered_on"),
)
def slowly_changing_dimension(t):
    def versions(frame):
        return frame.select(
            "order_id", "status", valid_from="ordered_on", digest=pl.struct("status", "quantity").hash()
        )

    history, incoming = versions(t.orders_archive), versions(t.orders)
    changed = incoming.join(history, on=["order_id", "digest"], how="anti", maintain_order="left")
    return (
        pl.concat([history, changed])
        .sort("order_id", "valid_from", maintain_order=True)
        .with_columns(valid_to=col("valid_from").shift(-1).over("order_id"))
        .with_columns(in_force=col("valid_to").fill_null(date(9999, 12, 31)) > date(2024, 3, 1))
        .drop("digest")
    )


@case(
    columns={
        "category": ["products.category"],
        "viewed": ["events.ts", "events.kind"],
        "carted": ["events.ts", "events.kind"],
        "rate": ["events.ts", "events.kind"],
    },
    rows=["events.customer_id", "events.product_id", "products.product_id", "products.category"],
)
def funnel(t):
    first_time = {step: col("ts").filter(col("kind") == step).min() for step in ["view", "cart", "buy"]}
    return (
        t.events.join(t.products, on="product_id")
        .group_by("customer_id", "category")
        .agg(**first_time)
        .with_columns(
            viewed=col("view").is_not_null(),
            carted=(col("cart") > col("view")).fill_null(False),
            bought=(col("buy") > col("cart")).fill_null(False),
        )
        .group_by("category")
        .agg(col("viewed", "carted", "bought").sum())
        .with_columns(rate=col("bought") / col("viewed"))
        .drop("bought")
        .sort("category")
    )


@case(
    columns={
        "name": ["customers.name"],
        "r": ["orders.ordered_on"],
        "f": ["orders.order_id"],
        "m": NET,
        "segment": [*NET, "orders.ordered_on", "orders.order_id", "customers.is_vip"],
    },
    rows=[*CUSTOMER_KEYS, "orders.status"],
)
def recency_frequency_monetary(t):
    def score(value):
        return (value.rank("average") * 5 / pl.len()).ceil()

    return (
        t.orders.filter(~col("status").is_in(["cancelled", "refunded"]))
        .group_by("customer_id")
        .agg(last=col("ordered_on").max(), count=col("order_id").n_unique(), spend=net_amount().sum())
        .with_columns(idle=(pl.lit(date(2024, 5, 1)) - col("last")).dt.total_days())
        .with_columns(r=score(-col("idle")), f=score(col("count")), m=score(col("spend")))
        .join(t.customers, on="customer_id")
        .with_columns(
            segment=pl.when(col("is_vip") | (pl.sum_horizontal("r", "f", "m") >= 11))
            .then(pl.lit("champion"))
            .when(col("r") <= 2)
            .then(pl.lit("at risk"))
            .otherwise(pl.lit("regular"))
        )
        .select("name", "r", "f", "m", "segment")
    )


@case(
    columns={
        "cohort": ["customers.signed_up"],
        "age": ["customers.signed_up", "orders.ordered_on"],
        "retention": CUSTOMER_KEYS,
        "revenue": ["orders.amount"],
    },
    rows=[*CUSTOMER_KEYS, "customers.signed_up", "customers.status", "orders.ordered_on"],
)
def cohort_retention(t):
    members = t.customers.filter(col("status") != "closed").select(
        "customer_id", cohort=col("signed_up").dt.truncate("1q")
    )
    sizes = members.group_by("cohort").agg(size=col("customer_id").n_unique())
    return (
        t.orders.join(members, on="customer_id")
        .with_columns(age=(col("ordered_on") - col("cohort")).dt.total_days() // 90)
        .group_by("cohort", "age")
        .agg(active=col("customer_id").n_unique(), revenue=col("amount").sum())
        .join(sizes, on="cohort")
        .select("cohort", "age", retention=col("active") / col("size"), revenue="revenue")
        .sort("cohort", "age")
    )


@case(
    columns={
        "month": twins("ordered_on"),
        "country": ["customers.country"],
        "revenue": twins("amount", "discount"),
        "margin": [*twins("amount", "discount", "quantity"), "products.price"],
        "growth": [*twins("amount", "discount", "ordered_on"), "customers.country"],
    },
    rows=[
        *twins("order_id", "status", "customer_id", "product_id", "ordered_on"),
        "customers.customer_id",
        "customers.country",
        "products.product_id",
    ],
)
def monthly_revenue_mart(t):
    return (
        pl.concat([t.orders, t.orders_archive])
        .unique("order_id", keep="first", maintain_order=True)
        .filter(status="paid")
        .join(t.customers.with_columns(col("country").fill_null("other")), on="customer_id")
        .join(t.products, on="product_id", how="left", suffix="_product")
        .with_columns(net=net_amount(), cost=col("price") * col("quantity") / 8)
        .group_by(col("ordered_on").dt.month_start().alias("month"), "country")
        .agg(revenue=col("net").sum(), margin=(col("net") - col("cost")).sum())
        .with_columns(growth=col("revenue").pct_change().over("country", order_by="month"))
        .sort("month", "country")
    )


@case(
    columns={
        "name": ["products.name"],
        "name_other": ["products.name"],
        "together": [],
        "confidence": ["orders.customer_id"],
    },
    rows=[*PRODUCT_KEYS, "orders.customer_id"],
)
def bought_together(t):
    baskets = t.orders.select("customer_id", "product_id").unique()
    reach = baskets.group_by("product_id").agg(buyers=col("customer_id").n_unique())
    names = t.products.select("product_id", "name")
    return (
        baskets.join(baskets, on="customer_id", suffix="_other")
        .filter(col("product_id") < col("product_id_other"))
        .group_by("product_id", "product_id_other")
        .len("together")
        .filter(col("together") > 1)
        .join(reach, on="product_id")
        .join(names, on="product_id")
        .join(names, left_on="product_id_other", right_on="product_id", suffix="_other")
        .select("name", "name_other", "together", confidence=col("together") / col("buyers"))
    )


@case(
    columns={
        "order_id": twins("order_id"),
        "verdict": twins("status", "amount"),
        "delta": twins("amount"),
    },
    rows=twins("order_id", "status", "amount"),
)
def reconciliation(t):
    delta = col("amount").fill_null(0) - col("amount_old").fill_null(0)
    return (
        t.orders.join(t.orders_archive, on="order_id", how="full", suffix="_old")
        .select(
            order_id=pl.coalesce("order_id", "order_id_old"),
            verdict=pl.when(col("status_old").is_null())
            .then(pl.lit("added"))
            .when(col("status").is_null())
            .then(pl.lit("removed"))
            .when(delta.abs() > 50)
            .then(pl.lit("changed"))
            .otherwise(pl.lit("close")),
            delta=delta,
        )
        .filter(col("verdict") != "close")
        .sort("order_id")
    )


@case(
    columns=copied("customers", "customer_id")
    | {
        "tenure_z": ["customers.signed_up"],
        "spend_z": NET,
        "dwell_z": ["events.seconds"],
        "in_bonn": ["customers.address"],
        "country_mean": [*NET, "customers.country"],
        "churned": ["customers.status"],
    },
    rows=[*CUSTOMER_KEYS, "events.customer_id", "orders.ordered_on"],
)
def model_features(t):
    def standardise(frame, *names):
        values = col(*names)
        return frame.with_columns(((values - values.mean()) / values.std()).name.suffix("_z"))

    cutoff = date(2024, 4, 1)
    spend = t.orders.filter(col("ordered_on") < cutoff).group_by("customer_id").agg(spend=net_amount().sum())
    dwell = t.events.group_by("customer_id").agg(dwell=col("seconds").median(), last_kind=col("kind").last())
    return (
        t.customers.join(spend, on="customer_id", how="left")
        .join(dwell, on="customer_id", how="left")
        .with_columns(
            col("spend", "dwell").fill_null(0), tenure=(pl.lit(cutoff) - col("signed_up")).dt.total_days()
        )
        .pipe(standardise, "tenure", "spend", "dwell")
        .select(
            "customer_id",
            col("^.*_z$"),
            in_bonn=col("address").struct.field("city") == "Bonn",
            country_mean=col("spend").mean().over("country"),
            churned=col("status") == "closed",
        )
    )


@case(
    columns={
        "tag": ["products.tags"],
        "best": ["products.name", "orders.quantity", "products.product_id"],
        "stars": ["products.ratings"],
        "share": ["orders.quantity"],
    },
    rows=[*PRODUCT_KEYS, "products.tags", "orders.status"],
)
def tag_leaderboard(t):
    sold = t.orders.remove(status="cancelled").group_by("product_id").agg(units=col("quantity").sum())
    return (
        t.products.join(sold, on="product_id")
        .with_columns(stars=col("ratings").list.mean())
        .explode("tags")
        .drop_nulls("tags")
        .group_by(tag=col("tags").str.to_uppercase())
        .agg(
            best=col("name").sort_by("units", "product_id").last(),
            stars=col("stars").mean(),
            units=col("units").sum(),
        )
        .with_columns(share=col("units") / col("units").sum())
        .drop("units")
        .sort("tag")
    )
