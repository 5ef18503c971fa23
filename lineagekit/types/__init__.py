"""Our column types, to and from those of Polars, Arrow and SQL."""
