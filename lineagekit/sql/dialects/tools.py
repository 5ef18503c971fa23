"""sqlglot's tokenizer, parsers and generator for a dialect."""

import threading
from typing import NamedTuple

from sqlglot.errors import ErrorLevel
from sqlglot.generator import Generator
from sqlglot.parser import Parser
from sqlglot.tokens import Tokenizer

from lineagekit.sql.dialects.dialect import Dialect


class Tools(NamedTuple):
    tokenizer: Tokenizer
    parsers: list[Parser]
    generator: Generator


_of_thread = threading.local()


def tools_for(dialect: Dialect) -> Tools:
    """sqlglot's tools keep state as they work, so each thread has its own."""
    made: dict[str, Tools] = _of_thread.__dict__
    name, first = dialect.name or "", dialect.grammars[0]
    if name not in made:
        generator = first.generator(comments=False, unsupported_level=ErrorLevel.IGNORE)
        made[name] = Tools(
            dialect.tokenizer(first), [grammar.parser() for grammar in dialect.grammars], generator
        )
    return made[name]
