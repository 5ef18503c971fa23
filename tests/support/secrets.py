"""Planting seeded secrets in text, and finding any part of one in an output."""

import random
import re
import string
from pathlib import Path

_AWKWARD = {"§": [",", ")", "(", " ", ";", "--", "/*", "=", "@", "é"], "¤": ["", "-", "+", "_", "%2F"]}


class Planter:
    def __init__(self, seed):
        self._chance = random.Random(seed)
        self.parts = []

    def planted(self, text):
        """`text` with a new secret for each `§`, `¤`, `€` and `£`."""
        return re.sub("[§¤€£]", lambda mark: self._secret(mark[0]), text)

    def found_in(self, output):
        return [part for part in self.parts if part.lower() in output.lower()]

    def _secret(self, mark):
        if mark in _AWKWARD:
            letters = string.ascii_letters + string.digits
            return self._part(letters) + self._chance.choice(_AWKWARD[mark]) + self._part(letters)
        return self._part("123456789" if mark == "£" else "0123456789ABCDEF")

    def _part(self, letters):
        self.parts.append("".join(self._chance.choices(letters, k=12)))
        return self.parts[-1]


def sql_places():
    """Each dialect and statement of `tests/model/secrets/sql_places.txt`."""
    lines = (Path(__file__).parents[1] / "model/secrets/sql_places.txt").read_text("utf-8").splitlines()
    return [line.replace("¶", "\n").split(": ", 1) for line in lines if line and not line.startswith("#")]
