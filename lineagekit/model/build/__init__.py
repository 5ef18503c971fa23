"""What the readers compute with, and how their results become a graph."""
