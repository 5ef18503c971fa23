"""Tables' names in tokens, and what `USE` and `search_path` add to them."""

from sqlglot import TokenType

from lineagekit.model.names import Part, TableName
from lineagekit.sql.dialects import Dialect
from lineagekit.sql.names import DEFAULT_SCHEMAS
from lineagekit.sql.parse.tokens import TokenSpan


def name_at(span: TokenSpan, place: int, dialect: Dialect) -> tuple[TableName, int]:
    """The name that starts at a token, if any does, and the place after it."""
    parts: list[Part] = []
    while place < span.size:
        token = span.tokens[place]
        if token.token_type is TokenType.IDENTIFIER:
            pieces = token.text.split(".") if dialect.family == "bigquery" else [token.text]
            parts += [dialect.part(piece, True) for piece in pieces]
        elif parts and token.token_type is TokenType.DOT:
            parts.append(dialect.part(DEFAULT_SCHEMAS.get(dialect.family, "public"), False))
            place -= 1
        elif span.word(place) and (token.text[0].isalnum() or token.text[0] in "_#@"):
            end = place
            while span.touches_next(end) and _continues_word(span, end, dialect):
                end += 1
            text = span.source[token.start : span.tokens[end].end + 1] if end > place else token.text
            parts += [dialect.part(piece, False) for piece in text.split(".")]
            place = end
        else:
            break
        place += 1
        if span.word(place) != ".":
            break
        place += 1
    return tuple(parts), place


def _continues_word(span: TokenSpan, place: int, dialect: Dialect) -> bool:
    """Whether the next token, with no space before it, is more of one word: `#work`, `acme-prod`, `t*`."""
    here, following = span.word(place), span.word(place + 1)
    if here in ("#", "@"):
        return following[:1].isalnum() or following[:1] in ("#", "_")
    is_joined = following in ("-", "*") or following[:1].isalnum()
    return dialect.family == "bigquery" and is_joined


class SearchPath:
    """The database and the schemas that the script has chosen so far."""

    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self.database: TableName = ()
        self.schemas: list[TableName] = []

    def candidates(self, name: TableName) -> list[TableName]:
        """What `name` may mean, in the order in which the database would try."""
        if len(name) == 1 and self.schemas:
            return [(*self.database, *schema, *name) for schema in self.schemas]
        return [(*self.database, *name) if len(name) == 2 else name]

    def follow(self, span: TokenSpan) -> bool:
        """Take in a statement that chooses a database or a schema, and say whether it was one."""
        head = span.word(0)
        if head == "USE" or (head == "DATABASE" and self._dialect.family == "teradata"):
            self._use(span)
            return True
        if head not in ("SET", "RESET", "ALTER") or (head == "ALTER" and span.word(1) != "SESSION"):
            return False
        for place in range(1, min(span.size, 4)):
            word = span.word(place)
            is_setting = word in ("SEARCH_PATH", "CURRENT_SCHEMA", "DATASET_ID", "DATASET_PROJECT_ID")
            if is_setting or (head == "SET" and place == 1 and word in ("SCHEMA", "CATALOG")):
                names = self._names(span.part(place + 1 + (span.word(place + 1) in ("=", "TO"))))
                if word in ("CATALOG", "DATASET_PROJECT_ID"):
                    self.database = names[0] if names else ()
                else:
                    self.schemas = names
                return True
        return False

    def _use(self, span: TokenSpan) -> None:
        kind = span.word(1) if span.size > 2 and span.word(2) != "." else ""
        names = self._names(span.part(2 if kind else 1))
        if kind in ("ROLE", "WAREHOUSE", "SECONDARY") or not names:
            return
        name, family = names[0], self._dialect.family
        if len(name) > 1:
            self.database, self.schemas = name[:-1], [name[-1:]]
        elif family in DEFAULT_SCHEMAS and kind != "SCHEMA":
            self.database, self.schemas = name, [(self._dialect.part(DEFAULT_SCHEMAS[family], False),)]
        elif kind == "CATALOG":
            self.database, self.schemas = name, [(self._dialect.part("default", False),)]
        else:
            self.schemas = [name]

    def _names(self, span: TokenSpan) -> list[TableName]:
        names = []
        for item in span.split():
            if (text := item.string(0)) is not None:
                pieces = [piece.strip().strip('"') for piece in text.split(",")]
                names += [tuple(Part(part) for part in piece.split(".")) for piece in pieces if piece]
            elif item.word(0) not in ("DEFAULT", "$") and (name := name_at(item, 0, self._dialect)[0]):
                names.append(name)
        return [name for name in names if name[0].text not in ("$user", "pg_catalog", "pg_temp")]


def beside(table: TableName, name: TableName) -> TableName:
    """`name` in the schema of `table`, unless it names its own, as after `RENAME TO`."""
    missing = max(len(table) - len(name), 0)
    return (*table[:missing], *name)
