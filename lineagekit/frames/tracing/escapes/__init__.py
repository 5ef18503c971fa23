"""Data that leaves Polars for Python, and what it does when it comes back."""
