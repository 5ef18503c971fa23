"""Casts on Polars."""
