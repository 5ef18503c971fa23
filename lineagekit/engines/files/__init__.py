"""Data files and records as Polars frames."""
