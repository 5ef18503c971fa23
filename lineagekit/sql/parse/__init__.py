"""From text to tokens, statements and sqlglot's trees."""
