"""Our own nodes for a Polars plan, and the two ways to get them."""
