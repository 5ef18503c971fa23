"""The SQL cases that have several statements, as projects with a file for each."""

import json
import re
from pathlib import Path

import sqlglot

from tests.support.sql_cases import SCHEMA, load_cases

SAMPLES = Path(__file__).parents[2] / "samples"
_IS_OLD = int(sqlglot.__version__.partition(".")[0]) < 30
# Temporary tables, variables, blocks and settings end with their file.
_SCRIPT_STATE = re.compile(
    r"[#@]|\b(TEMP|TEMPORARY|VOLATILE|BEGIN|DECLARE|CACHE|PREPARE|DELIMITER|STDIN|MAGIC)\b"
    r"|^\s*(USE|SET|DROP|IF)\b",
    re.IGNORECASE | re.MULTILINE,
)
_QUERY = re.compile(r"SELECT|WITH|FROM|\(", re.IGNORECASE)
# Files that alter one table are read in the order of their names, and in a project the files of an external
# table are a dataset of their own.
_NOT_ALIKE_IN_FILES = re.compile(r"^(ALTER|RENAME|EXCHANGE|EXEC sp_rename|CREATE EXTERNAL)\b", re.IGNORECASE)


def all_cases():
    cases = load_cases(Path(__file__).parents[1] / "sql/cases")
    return [case for case in cases if not (case.needs_new_sqlglot and _IS_OLD)]


def statements_of(case):
    pieces = re.findall(r"(?:'[^']*'|\$\$.*?\$\$|[^;])+", case.sql, flags=re.DOTALL)
    return [piece.strip() for piece in pieces if piece.strip()]


def split_cases():
    return [case for case in all_cases() if _can_be_split(statements_of(case))]


def _can_be_split(statements):
    return len(statements) > 1 and not any(map(_SCRIPT_STATE.search, statements))


def stands_apart(case):
    """Whether its statements mean the same as files, in any order, as they do as one script."""
    statements = statements_of(case)
    queries = [statement for statement in statements if _QUERY.match(statement)]
    remakes_a_table = case.id.startswith("lives") and "CREATE OR" in case.sql
    return len(queries) < 2 and not remakes_a_table and not any(map(_NOT_ALIKE_IN_FILES.search, statements))


def settings_of(case):
    return {
        "lineagekit.toml": f'dialect = "{case.dialect}"\nschemas = ["schema.json"]',
        "schema.json": json.dumps(SCHEMA),
    }


def case_project(case, *, backwards):
    """A bare query is in `result.sql`, as the cases call its result so."""
    statements = statements_of(case)
    files = settings_of(case)
    for number, statement in enumerate(reversed(statements) if backwards else statements):
        is_query = _QUERY.match(statement)
        files[f"{number:02}/{'result' if is_query else f'part{number}'}.sql"] = statement
    return files
