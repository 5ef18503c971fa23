import textwrap

import pytest

from tests.support.documents import extracted

SOURCES = """
[datasets.sales]
uri = "data/sales.parquet"
columns = { shop = "TEXT", price = "DOUBLE", units = "BIGINT", day = "DATE" }

[datasets.rates]
uri = "data/rates.csv"
columns = { shop = "TEXT", rate = "DOUBLE" }
"""
IMPORTS = "import os, sys; from pathlib import Path; import polars as pl\n"


@pytest.fixture
def clone(project):
    """A project with two declared files and no data. Each Python file gets one line of imports on top."""

    def write(code="", settings='scripts = ["job.py"]', files=None, tables="", folder="project"):
        given = {"job.py": code, **(files or {})}
        dedented = {
            name: IMPORTS + textwrap.dedent(text).lstrip("\n") if name.endswith(".py") else text
            for name, text in given.items()
        }
        return project(
            {"lineagekit.toml": f"{settings}\n{SOURCES}{textwrap.dedent(tables)}", **dedented}, folder
        )

    return write


@pytest.fixture
def exact(cli, clone):
    """The document of a clone that builds with no warning."""

    def build(*arguments, **options):
        return extracted(cli, clone(*arguments, **options), "--strict")

    return build
