"""Reading Polars' private plan. No other code touches its objects."""
