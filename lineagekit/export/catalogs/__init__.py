"""Sending lineage to servers."""
