"""Recorded runs, and what follows from them."""
