"""What Python itself does with files, and where that takes the rows that Polars wrote."""
