"""Descriptions and owners: filled in where the catalog has none, and kept current while they are ours."""
