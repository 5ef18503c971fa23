"""Seeded queries, pipelines and projects."""
