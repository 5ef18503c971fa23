"""Sets of words as the code lists them, and numbers of things as messages give them."""


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
