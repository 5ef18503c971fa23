"""Making one graph of several."""
