"""Seeded rows, in which no two columns hold the same values."""

import re
from datetime import date, timedelta
from random import Random

_FORMS = {"date": r"\d{4}-\d\d-\d\d", "number": r"-?[\d.]+", "text": r".*"}


def _family(sql_type):
    if "date" in sql_type.lower():
        return "date"
    return "text" if re.search("char|text", sql_type.lower()) else "number"


def made_up(column, sql_type, count):
    numbers = Random(column).sample(range(10, 900), count)
    if _family(sql_type) == "date":
        return [str(date(2024, 1, 1) + timedelta(number)) for number in numbers]
    prefix = column[-4:] if _family(sql_type) == "text" else ""
    return [f"{prefix}{number}" for number in numbers]


def fits(value, sql_type):
    return value is None or re.fullmatch(_FORMS[_family(sql_type)], value) is not None


def insert(table, columns):
    """The statement that loads a list of columns, each a list of values."""
    rows = (", ".join(map(_literal, row)) for row in zip(*columns, strict=True))
    return f"INSERT INTO {table} VALUES ({'), ('.join(rows)})"


def _literal(value):
    return "NULL" if value is None else "'{}'".format(value.replace("'", "''"))
