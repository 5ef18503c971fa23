"""The dialects that can be read. `dialect.py` says what can differ, and `families.py` where it does."""

from lineagekit.sql.dialects.dialect import Clause, Dialect
from lineagekit.sql.dialects.families import find_dialect
from lineagekit.sql.dialects.identifiers import Cased, Implied, key_of
from lineagekit.sql.dialects.tools import Tools, tools_for

__all__ = ["Cased", "Clause", "Dialect", "Implied", "Tools", "find_dialect", "key_of", "tools_for"]
