"""Putting contracts, rules, settings and results on the graph."""
