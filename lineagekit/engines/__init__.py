"""Compiling a rule or a cast to Polars expressions or to SQL, and running it."""
