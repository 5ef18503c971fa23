"""The environment in which `dbt parse` runs."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from lineagekit.model.errors import LineageError
from lineagekit.model.io.files import read_text
from lineagekit.model.secrets.text import is_secret_variable
from lineagekit.project.formats.dbt.parse.folder import FILE_LIMIT_MB

_READ = re.compile(r"""env_var\(\s*\\?["']+(?P<name>\w+)\\?["']+\s*(?P<default>,)?""")
_AS_NUMBER = re.compile(r"\|\s*(int|float|as_number|as_native)\b")
_AS_BOOLEAN = re.compile(r"\|\s*as_bool\b|enabled")
_ONLY_SHOWN = re.compile(r"\s*(- )?(description|owner|url|email):")

OUR_SETTINGS = {
    "DO_NOT_TRACK": "1",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "DBT_USE_COLORS": "false",
    "DBT_LOG_FORMAT": "text",
    "DBT_LOG_LEVEL_FILE": "none",
    "DBT_PRINT": "false",
    "DBT_WRITE_JSON": "true",
    "DBT_PARTIAL_PARSE": "false",
    "PYTHONIOENCODING": "utf-8",
}


def stand_ins(files: Iterable[Path]) -> dict[str, str]:
    """Values for the variables that dbt would miss, and for those that must not get into its manifest."""
    uses: defaultdict[str, list[str]] = defaultdict(list)
    required = set()
    for file in files:
        for line in _lines_with_variables(file):
            for found in _READ.finditer(line):
                uses[found["name"]].append("description:" if file.suffix == ".md" else line)
                if not found["default"]:
                    required.add(found["name"])
    values = {}
    for name, lines in uses.items():
        if all(map(_ONLY_SHOWN.match, lines)):
            values[name] = f"<env {name}>"
        elif _is_secret(name) if name in os.environ else name in required:
            values[name] = _made_up(name, "\n".join(lines))
    return values


def variable_in(setting: object) -> str | None:
    """The first that a setting reads."""
    found = _READ.search(setting) if isinstance(setting, str) else None
    return found["name"] if found else None


def mentions_any(file: Path, words: Iterable[str]) -> bool:
    return any(map(text_of(file).__contains__, words))


def text_of(file: Path) -> str:
    # dbt itself reports a file that cannot be read.
    with suppress(LineageError):
        return read_text(file, limit_mb=FILE_LIMIT_MB)
    return ""


def _lines_with_variables(file: Path) -> list[str]:
    if "env_var" not in (text := text_of(file)):
        return []
    return [line for line in re.sub(r"env_var\(\s+", "env_var(", text).splitlines() if "env_var" in line]


def _is_secret(name: str) -> bool:
    return name.startswith("DBT_ENV_SECRET") or is_secret_variable(name)


def _made_up(name: str, lines: str) -> str:
    if _AS_BOOLEAN.search(lines):
        return "True"
    return "1" if _AS_NUMBER.search(lines) else name.lower()
