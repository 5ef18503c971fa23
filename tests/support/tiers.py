"""Tests that need more than `make test` installs are skipped without it, except in CI."""

import importlib.util
import os

import pytest


def lacking(what):
    """Skip the test, or in CI fail it, because `what` is not here."""
    if os.environ.get("LINEAGEKIT_ALL_TIERS"):
        pytest.fail(f"{what} is missing, and CI runs every tier")
    pytest.skip(f"needs {what}")


def need_module(name):
    if importlib.util.find_spec(name) is None:
        lacking(name)
