"""Importing, calling and hashing users' code."""
