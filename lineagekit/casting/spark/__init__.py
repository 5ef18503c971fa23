"""Casts on Spark."""
