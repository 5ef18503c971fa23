"""Turning the Jinja of a model into SQL, with the graph in the place of a warehouse."""
