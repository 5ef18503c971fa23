import polars as pl

import lineagekit


@lineagekit.dataset("mart.daily_sales", inputs={"orders": "staging.orders"})
def daily_sales(orders: pl.LazyFrame) -> pl.LazyFrame:
    return (
        orders.group_by(day="ordered_on")
        .agg(revenue=pl.col("amount").sum(), new_customers=(pl.col("order_number") == 1).sum())
        .sort("day")
        .with_columns(revenue_7d=pl.col("revenue").rolling_sum_by("day", "7d"))
    )


@lineagekit.dataset(
    "mart.product_margin",
    inputs={"lines": "staging.order_lines", "orders": "staging.orders", "products": "staging.products"},
)
def product_margin(lines: pl.LazyFrame, orders: pl.LazyFrame, products: pl.LazyFrame) -> pl.LazyFrame:
    return (
        lines.join(orders, on="order_id", how="semi")
        .join(products, on="product_id")
        .group_by("product_id", "title", "category", "supplier_id")
        .agg(
            units=pl.col("quantity").sum(),
            margin=(pl.col("quantity") * (pl.col("price") - pl.col("cost"))).sum(),
        )
        .with_columns(category_share=pl.col("margin") / pl.col("margin").sum().over("category"))
    )
