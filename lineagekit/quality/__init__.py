"""Expectations, checks and contracts."""
