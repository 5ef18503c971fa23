"""Tables' names in tokens, and what `USE` and `search_path` add to them."""

from sqlglot import TokenType

from lineagekit.model.names import Part, TableName
from lineagekit.sql.dialects import Dialect
from lineagekit.sql.parse.tokens import TokenSpan

_SCHEMA_SETTINGS = ("SEARCH_PATH", "CURRENT_SCHEMA", "DATASET_ID")
_SYSTEM_SCHEMAS = ("$user", "pg_catalog", "pg_temp")


def name_at(span: TokenSpan, index: int, dialect: Dialect) -> tuple[TableName, int]:
    """The name that starts at a token, if any does, and the index after it."""
    parts: list[Part] = []
    while index < span.size:
        token = span.tokens[index]
        if token.token_type is TokenType.IDENTIFIER:
            pieces = token.text.split(".") if dialect.quotes_whole_paths else [token.text]
            parts += [dialect.part(piece, True) for piece in pieces]
            index += 1
        elif parts and token.token_type is TokenType.DOT:
            # The schema is left out of `db..t`.
            parts.append(dialect.part(dialect.default_schema, False))
        elif _starts_word(span.word(index)):
            text, index = _whole_word(span, index, dialect)
            parts += [dialect.part(piece, False) for piece in text.split(".")]
        else:
            break
        if span.word(index) != ".":
            break
        index += 1
    return tuple(parts), index


def name_tokens(span: TokenSpan, index: int, dialect: Dialect) -> TokenSpan:
    _, end = name_at(span, index, dialect)
    return span.part(index, end)


def _starts_word(text: str) -> bool:
    return text[:1].isalnum() or text.startswith(("_", "#", "@"))


def _whole_word(span: TokenSpan, start: int, dialect: Dialect) -> tuple[str, int]:
    """An unquoted word, which like `#work` or `acme-prod` may be several tokens, and the index after it."""
    last = start
    while span.touches_next(last) and _continues_word(span.word(last), span.word(last + 1), dialect):
        last += 1
    text = span.tokens[start].text if last == start else span.part(start, last + 1).text
    return text, last + 1


def _continues_word(word: str, following: str, dialect: Dialect) -> bool:
    if word in ("#", "@"):
        return following[:1].isalnum() or following.startswith(("#", "_"))
    return dialect.names_may_hold_dashes and (following in ("-", "*") or following[:1].isalnum())


def beside(table: TableName, name: TableName) -> TableName:
    """`name` in the schema of `table`, unless it names its own, as after `RENAME TO`."""
    missing = max(len(table) - len(name), 0)
    return (*table[:missing], *name)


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
        if head == "USE" or (head == "DATABASE" and self._dialect.has_database_statement):
            self._use(span)
            return True
        if head in ("SET", "RESET") or (head == "ALTER" and span.word(1) == "SESSION"):
            return self._set(span)
        return False

    def _set(self, span: TokenSpan) -> bool:
        for index in range(1, min(span.size, 4)):
            word = span.word(index)
            follows_set = index == 1 and span.word(0) == "SET"
            if word in _SCHEMA_SETTINGS or (follows_set and word == "SCHEMA"):
                self.schemas = self._value_of_setting(span, index)
                return True
            if word == "DATASET_PROJECT_ID" or (follows_set and word == "CATALOG"):
                names = self._value_of_setting(span, index)
                self.database = names[0] if names else ()
                return True
        return False

    def _value_of_setting(self, span: TokenSpan, setting: int) -> list[TableName]:
        return self._names(span.part(span.skip_one_of(setting + 1, ("=", "TO"))))

    def _use(self, span: TokenSpan) -> None:
        kind = span.word(1) if span.size > 2 and span.word(2) != "." else ""
        names = self._names(span.part(2 if kind else 1))
        if kind in ("ROLE", "WAREHOUSE", "SECONDARY") or not names:
            return
        name = names[0]
        if len(name) > 1:
            self.database, self.schemas = name[:-1], [name[-1:]]
        elif self._dialect.use_chooses_database and kind != "SCHEMA":
            self._enter(name, self._dialect.default_schema)
        elif kind == "CATALOG":
            self._enter(name, "default")
        else:
            self.schemas = [name]

    def _enter(self, database: TableName, schema: str) -> None:
        self.database = database
        self.schemas = [(self._dialect.part(schema, False),)]

    def _names(self, span: TokenSpan) -> list[TableName]:
        names: list[TableName] = []
        for item in span.split():
            if (text := item.string(0)) is not None:
                names += _names_in_string(text)
            elif item.word(0) not in ("DEFAULT", "$"):
                names.append(name_at(item, 0, self._dialect)[0])
        return [name for name in names if name and name[0].text not in _SYSTEM_SCHEMAS]


def _names_in_string(text: str) -> list[TableName]:
    names = []
    for listed in text.split(","):
        if name := listed.strip().strip('"'):
            names.append(tuple(Part(part) for part in name.split(".")))
    return names
