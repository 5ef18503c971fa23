"""The variables that a script defines for the program that runs it."""

from lineagekit.model.secrets.text import is_secret_name, text_without_secrets

_LONGEST_VALUE = 10_000
"""Values may hold each other, and so double with each line."""


class Definitions:
    def __init__(self) -> None:
        self._values: dict[str, str] = {}

    def define(self, name: str, value: str) -> None:
        """A secret is never put into a statement, whose text is stored."""
        if len(value) > _LONGEST_VALUE or is_secret_name(name) or text_without_secrets(value) != value:
            self.forget(name)
        else:
            self._values[name] = value.replace("\n", " ")

    def forget(self, name: str) -> None:
        self._values.pop(name, None)

    def get(self, name: str, otherwise: str) -> str:
        return self._values.get(name, otherwise)

    def __contains__(self, name: str) -> bool:
        return name in self._values


def unquoted(value: str) -> str:
    value = value.strip()
    quote = value[:1]
    if len(value) > 1 and quote in "'\"" and value.endswith(quote):
        return value[1:-1].replace(quote * 2, quote)
    return value
