from pathlib import Path

import polars as pl

import lineagekit
from lineagekit.quality import load_contract

SHOP = Path(__file__).parent.parent
CONTRACT = load_contract(SHOP / "contracts/staging_suppliers.yaml")


@lineagekit.dataset("staging.suppliers")
def suppliers() -> pl.LazyFrame:
    # The export has drifted: its headers changed case, it gained a column, and it repeats rows.
    export = pl.scan_csv(SHOP / "data/suppliers.csv", infer_schema=False)
    return CONTRACT.conform(export, unique_by="supplier_id")
