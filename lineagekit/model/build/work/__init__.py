"""How a value was worked out and which conditions chose its rows, from the readers to the document."""
