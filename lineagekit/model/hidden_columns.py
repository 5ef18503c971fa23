"""The columns that a cast adds to a Polars plan for its own use, and that lineage must know."""

ALARM = "__lineagekit_alarm"
"""A column that warns, fails or sets a rounded row aside when a lazy cast runs. Lineage skips its filter."""
BAD_KEY = "__lineagekit_bad_key_"
"""The prefix of a column that holds a key as it came, where the cast lost it."""
