"""Keeping users' text as text in logs, Markdown and Mermaid."""

import re

_LINE_BREAKS = re.compile(r"\s*[\r\n\x0b\x0c\x85\u2028\u2029]\s*")
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_MARKUP = re.compile(r"[\\`*\[\]|]|(?<![^\W_])_|_(?![^\W_])|^[#+!-]|#$|(?<=\d)[.)](?= )")
# MkDocs shows a backslash before some of these. To MDX, a brace or a first word `import` starts code.
_SPELT_BY_NUMBER = re.compile(r"[~${}]|^[=:]|^(?=(?:import|export)\b).")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_MERMAID_UNSAFE = re.compile(r"[^\w ./,+=?!-]")


def one_line(text: str) -> str:
    return _LINE_BREAKS.sub(" ", text)


def printable(text: str) -> str:
    """Users' text on one line, with nothing in it that a terminal or a CI log would obey."""
    return _CONTROLS.sub(" ", text)


def markdown_text(text: str) -> str:
    """`text` for a paragraph, heading, link label or table cell. An `@name` in it notifies nobody."""
    text = _MARKUP.sub(r"\\\g<0>", one_line(text).strip()).translate(_ENTITIES)
    return _SPELT_BY_NUMBER.sub(lambda found: f"&#{ord(found[0])};", text).replace("@", "@&#8203;")


def markdown_heading(text: str) -> str:
    """`text` for a page's title. Docusaurus would run a backslash there as code, so it gets a look-alike."""
    escaped = markdown_text(text.replace("\\", "⧵"))
    # Its sidebar shows escapes, and dbt's `stg_shop__orders` needs none.
    return re.sub(r"(?<=[^\W_])\\_\\_(?=[^\W_])", "__", escaped)


def markdown_code(text: str) -> str:
    """`text` as inline code that is safe in a table cell, and anywhere else."""
    text = one_line(text)
    if "|" in text or "`" in text or "<" in text or text.endswith("\\"):
        # In a code span no spelling of a pipe is right both inside and outside a table. In a table, MkDocs
        # takes a last backslash for an escape.
        return f"<code>{markdown_text(text)}</code>"
    return f"`{text}`" if text.strip() else ""


def markdown_message(text: str) -> str:
    """One of our messages, in which backticks mark code."""
    pieces = re.split("`([^`]+)`", text)
    pieces[::2] = [
        re.sub(r"\S.*\S|\S", lambda found: markdown_text(found[0]), one_line(p)) for p in pieces[::2]
    ]
    pieces[1::2] = map(markdown_code, pieces[1::2])
    return "".join(pieces)


def markdown_block(text: str, language: str = "") -> str:
    """`text` as a fenced block that nothing in it can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def mermaid_text(text: str) -> str:
    """`text` for a quoted Mermaid label."""
    return _MERMAID_UNSAFE.sub(lambda found: f"#{ord(found[0])};", one_line(text)) or " "
