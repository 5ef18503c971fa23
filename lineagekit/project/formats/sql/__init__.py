"""A project's SQL files."""
