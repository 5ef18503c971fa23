"""A workflow's `connectionOptions`, which are the options of `push openmetadata` as text."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field, ValidationError, field_validator

from lineagekit.export.catalogs.http import DEFAULT_TIMEOUT, TOKEN_VARIABLE
from lineagekit.export.catalogs.parallel import DEFAULT_JOBS
from lineagekit.export.escaping import printable
from lineagekit.model.diagnostics import did_you_mean
from lineagekit.model.errors import LineageError


class ConnectorOptions(BaseModel):
    path: Path
    dry_run: bool = False
    create_missing: bool = False
    prune: bool = False
    results: Path | None = None
    skip: list[str] = []
    pipeline: str | None = None
    storage_service: str | None = None
    dialect: str | None = None
    timeout: float = Field(DEFAULT_TIMEOUT, ge=0.01, allow_inf_nan=False)
    jobs: int = Field(DEFAULT_JOBS, ge=1, le=32)

    @field_validator("skip", mode="before")
    @classmethod
    def _split(cls, text: str) -> list[str]:
        return text.replace(",", " ").split()

    @classmethod
    def read(cls, given: Mapping[str, str]) -> Self:
        """An empty value counts as none. No error quotes a value, which may be a misplaced secret."""
        if unknown := sorted(given.keys() - cls.model_fields.keys()):
            cure = (
                did_you_mean(unknown[0], cls.model_fields) or f" Choose from {', '.join(cls.model_fields)}."
            )
            raise LineageError(f"The workflow's connectionOptions cannot have `{unknown[0]}`.{cure}")
        filled = {name: value for name, value in given.items() if value}
        if "path" not in filled:
            raise LineageError(
                "The workflow's connectionOptions lack `path`. Give a project or a lineage.json."
            )
        try:
            return cls.model_validate(filled)
        except ValidationError as error:
            found = error.errors()[0]
            name, cause = found["loc"][0], found["msg"]
            raise LineageError(f"`{name}` in the workflow's connectionOptions is wrong. {cause}.") from None


_SETTINGS = {
    **{f"--{name.replace('_', '-')}": f"`{name}`" for name in ConnectorOptions.model_fields},
    "--ca-file": "`sslConfig.caCertificate`",
    TOKEN_VARIABLE: "`securityConfig.jwtToken`",
}
_FLAG_OR_VARIABLE = re.compile(rf"(?<![\w-])`?({'|'.join(_SETTINGS)})(?![\w-])`?")


def for_the_log(message: str) -> str:
    """A message of `push`, whose cure names the workflow's setting and not the command's flag."""
    return printable(_FLAG_OR_VARIABLE.sub(lambda found: _SETTINGS[found[1]], message))
