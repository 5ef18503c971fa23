"""Functions that make rows: every spelling of unnest, and those that read files."""
