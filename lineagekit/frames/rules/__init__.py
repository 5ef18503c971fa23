"""The lineage of each node of a plan."""
