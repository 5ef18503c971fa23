"""Casts of Arrow and pandas data, which run on Polars."""
