"""What copying from a web page or a chat leaves in a file, and a parser's error does not name."""

FENCE = "```"
REMOVE_THE_FENCE = f"It has a Markdown code fence. Remove the lines that start with {FENCE}."


def paste_mistake(text: str, line: int) -> str | None:
    """The cause and the cure, if one of these explains an error that was found at `line`."""
    # A parser may notice only on the next line.
    nearby = text.split("\n")[max(line - 2, 0) : line]
    if any(each.lstrip().startswith(FENCE) for each in nearby):
        return REMOVE_THE_FENCE
    if any("\N{NO-BREAK SPACE}" in each for each in nearby):
        return "It has a no-break space here or on the line before. Type a plain space in its place."
    return None
