"""Rules and casts on Polars."""
