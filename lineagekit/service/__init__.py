"""The catalog across repositories."""
