"""Migrations: SQL files that each run once, in an order that their tool takes from their names."""
