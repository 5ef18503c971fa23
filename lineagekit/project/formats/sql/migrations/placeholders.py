"""The placeholders of Flyway and Liquibase, whose values are in the tool's own settings."""

import re
from collections.abc import Container
from pathlib import PurePosixPath

from lineagekit.project.formats.sql.migrations.halves import is_liquibase
from lineagekit.project.formats.sql.migrations.series import is_flyway

_DEFAULT_SCHEMA = re.compile(
    r"""["`\[]?\$\{(?:flyway:defaultSchema|database\.defaultSchemaName)\}["`\]]?\."""
)
_PLACEHOLDER = r"\$\{([\w.:-]+)\}"
_QUALIFIER = re.compile(rf"""{_PLACEHOLDER}(?=["`\]]?\.)""")
_NO_TABLE = re.compile(
    r"((?:\b(?:SCHEMA(?:\s+IF\s+NOT\s+EXISTS)?|TABLESPACE|ROLE|USER|AUTHORIZATION|OWNER\s+TO"
    r"|search_path\s*(?:TO|=))"
    rf"""|\b(?:GRANT|REVOKE)\b[^;]{{0,999}}?\b(?:TO|FROM))\s*["`\[]?){_PLACEHOLDER}""",
    re.IGNORECASE,
)


def with_names_for_placeholders(text: str, file: str, known: Container[str]) -> str:
    """One that is a schema, a role or the like stands for its own name, unless its value is `known`.

    Any other could be a table, a column or a whole clause, and stays.
    """
    if "${" not in text or not (is_flyway(PurePosixPath(file)) or is_liquibase(text)):
        return text

    def named(placeholder: str) -> str:
        return f"${{{placeholder}}}" if placeholder in known else re.sub(r"\W", "_", placeholder)

    text = _QUALIFIER.sub(lambda found: named(found[1]), _DEFAULT_SCHEMA.sub("", text))
    return _NO_TABLE.sub(lambda found: found[1] + named(found[2]), text)
