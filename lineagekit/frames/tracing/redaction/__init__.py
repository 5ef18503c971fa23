"""Keeping data, secrets and the machine out of a trace's expressions."""
