"""The lineage of the calls that no lazy plan describes."""
