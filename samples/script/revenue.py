"""Revenue by country. An ordinary script, which knows nothing of lineagekit.

lineagekit build samples/script                           # with no data, and writing none
lineagekit trace samples/script/revenue.py --status paid  # for real
"""

import argparse
import logging
from pathlib import Path

import polars as pl

HERE = Path(__file__).parent
log = logging.getLogger("revenue")

parser = argparse.ArgumentParser(description="Revenue by country.")
parser.add_argument("--status", default="paid")
parser.add_argument("--out", type=Path, default=HERE / "out")
arguments = parser.parse_args()
arguments.out.mkdir(exist_ok=True)

customers = pl.read_csv(HERE / "data/customers.csv")
test_accounts = customers.filter("is_test")["customer_id"]
log.info("Leaving out %d test accounts", len(test_accounts))

orders = (
    pl.scan_csv(HERE / "data/orders.csv")
    .filter(pl.col("status") == arguments.status, ~pl.col("customer_id").is_in(test_accounts.implode()))
    .with_columns(net=pl.col("amount") * (1 - pl.col("discount").fill_null(0)))
    .collect()
)
if orders.is_empty():
    raise SystemExit(f"No order is {arguments.status}.")
orders.select("order_id", "customer_id", "net").write_parquet(arguments.out / "net_orders.parquet")

revenue = (
    pl.read_parquet(arguments.out / "net_orders.parquet")
    .join(customers, on="customer_id")
    .group_by("country")
    .agg(revenue=pl.col("net").sum(), orders=pl.len())
    .sort("country")
)
revenue.write_csv(arguments.out / "revenue.csv")
print(f"{revenue.height} countries")
