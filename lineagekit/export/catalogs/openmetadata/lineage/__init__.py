"""Edges in OpenMetadata."""
