"""Turning SQL that holds `@` macros and Jinja into plain SQL."""
