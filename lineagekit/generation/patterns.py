"""Text that a regular expression matches."""

import re
import string
from random import Random
from re import _parser  # type: ignore[attr-defined]
from typing import Any

_ALPHABET = string.ascii_letters + string.digits + " -_.@"
_CLASSES = {"DIGIT": r"\d", "WORD": r"\w", "SPACE": r"\s"}
_LONGEST_REPEAT = 200


def examples(pattern: str, count: int) -> list[str]:
    """Up to `count` matches, always the same ones. A pattern with lookarounds may have none."""
    try:
        parsed, chance = _parser.parse(pattern), Random(pattern)
        texts = dict.fromkeys(_spell(parsed, chance) for _ in range(count))
    except (re.error, OverflowError):
        return []
    return [text for text in texts if re.search(pattern, text)]


def _spell(items: Any, chance: Random) -> str:
    return "".join(_spell_one(str(kind), argument, chance) for kind, argument in items)


def _spell_one(kind: str, argument: Any, chance: Random) -> str:
    match kind:
        case "LITERAL":
            return chr(argument)
        case "ANY" | "NOT_LITERAL":
            return chance.choice(string.ascii_lowercase)
        case "IN":
            negated = str(argument[0][0]) == "NEGATE"
            return chance.choice([c for c in _ALPHABET if _is_among(c, argument) != negated] or [""])
        case "BRANCH":
            return _spell(chance.choice(argument[1]), chance)
        case "SUBPATTERN":
            return _spell(argument[-1], chance)
        case "MAX_REPEAT" | "MIN_REPEAT":
            least, most, inner = argument
            times = min(chance.randint(least, min(most, least + 3)), _LONGEST_REPEAT)
            return "".join(_spell(inner, chance) for _ in range(times))
    return ""


def _is_among(character: str, members: Any) -> bool:
    return any(_is_member(character, str(kind), argument) for kind, argument in members)


def _is_member(character: str, kind: str, argument: Any) -> bool:
    if kind == "CATEGORY":
        name = str(argument)
        return bool(re.match(_CLASSES[name.rpartition("_")[2]], character)) != ("_NOT_" in name)
    if kind == "RANGE":
        return bool(argument[0] <= ord(character) <= argument[1])
    return kind == "LITERAL" and argument == ord(character)
