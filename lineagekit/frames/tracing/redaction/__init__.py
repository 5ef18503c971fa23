"""Keeping data, secrets and the machine out of what a trace shows."""
