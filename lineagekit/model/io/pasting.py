"""What copying from a web page, a chat or a terminal leaves in a file, and what an input method types."""

import re
from unicodedata import normalize

FENCE = "```"
NO_BREAK_SPACE = "\N{NO-BREAK SPACE}"
REMOVE_THE_FENCE = (
    f"It has a Markdown code fence. Remove the lines that start with {FENCE}, and any text around them."
)

_FENCED = re.compile(
    rf"(?P<above>\s*+){FENCE}[\w -]*+(?P<content>[\r\n].*?(?<=[\r\n])){FENCE}\s*+", re.DOTALL
)
_STRING_OR_SPACE = re.compile(
    rf"""'''.*?'{{3,5}}|\"\"\"(?:[^\\]|\\.)*?"{{3,5}}|'[^'\n]*+'|"(?:[^"\\\n]|\\.)*+"|#[^\n]*+|{NO_BREAK_SPACE}""",
    re.DOTALL,
)


def without_fence(text: str) -> str:
    """What one Markdown code fence around all of `text` holds, on the same lines. Other text stays."""
    found = _FENCED.fullmatch(text)
    if found is None or f"\n{FENCE}" in found["content"]:
        return text
    return found["above"] + found["content"]


def with_plain_spaces(text: str) -> str:
    """TOML or JSON with a plain space for each no-break space outside its strings."""
    if NO_BREAK_SPACE not in text:
        return text
    return _STRING_OR_SPACE.sub(lambda found: " " if found[0] == NO_BREAK_SPACE else found[0], text)


def as_keyword(text: str) -> str:
    """A word from a fixed list as it is compared: in lower case, with plain letters for full-width ones."""
    return normalize("NFKC", text).strip().lower()


def paste_mistake(text: str) -> str | None:
    """The cause and the cure, if one of these explains why a parser stopped in `text`."""
    if re.search(f"^[ \t]*{FENCE}", text, re.MULTILINE):
        return REMOVE_THE_FENCE
    if "\x1b[" in text:
        return "It has a terminal's colour codes. Save it again with colours turned off."
    return None


def lines_at(text: str, line: int) -> str:
    """That line and the one before, as a parser may notice a mistake only on the next."""
    return "\n".join(text.split("\n")[max(line - 2, 0) : line])
