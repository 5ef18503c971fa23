"""The Polars reader."""
