"""What is known of the statement being read. Each statement starts with a new one."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sqlglot import exp

from lineagekit.model.build.catalog import CatalogEntry
from lineagekit.model.build.values import NO_ROWS
from lineagekit.model.build.writes import Effect
from lineagekit.model.derivation import NOT_SHOWN
from lineagekit.model.diagnostics import Doubt
from lineagekit.model.secrets.sql import SqlSecrets
from lineagekit.sql.diagnostics import SQLGLOT_FAULTS
from lineagekit.sql.dialects import Dialect, tools_for
from lineagekit.sql.parse.clause_text import written_clause
from lineagekit.sql.parse.source_text import with_pipes_as_written, written_before
from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.parse.workarounds.pipes import PIPE
from lineagekit.sql.state.needs import StatementNeeds

_LONGEST_EXPRESSION = 4_000


class Statement:
    def __init__(self, span: TokenSpan, dialect: Dialect, secrets: SqlSecrets) -> None:
        self._dialect, self._secrets = dialect, secrets
        self.span = span
        text = span.text
        self.sql = secrets.hidden(text)
        """Its text, with no secrets."""
        self._has_secrets = self.sql != text
        lower = text.lower()
        self.mentions_columns = "columns" in lower
        """Only then need each select item be searched for `COLUMNS(...)`."""
        # The comma in `STRUCT<a INT, b INT>` would be taken for the end of an item.
        self._has_angled_types = "struct<" in lower or "map<" in lower
        self.lost_words: list[str] = []
        """What its tree lacks, such as `NULL ON ERROR`. A change in these is still a change of logic."""
        self.rereading = 0
        """Above zero while the nodes being read will be read again."""
        self.mistakes: dict[Doubt, None] = {}
        """The errors in it that no stored column carries yet, in the order in which they were found."""
        self.needs = StatementNeeds()
        self.has_trimmed_a_star = False
        """A `*` over unlisted columns has left some out or renamed them, and does not tell which."""
        self.within: str | None = None
        """The CTE, subquery or kind of change that is being read."""
        self.effect: Effect = "adds"
        self.last_written: CatalogEntry | None = None
        self.rows_written = NO_ROWS

    def note_view(self) -> None:
        """It defines a view. Redshift's `WITH NO SCHEMA BINDING` makes one that goes by names."""
        is_bound = self._dialect.views_bind_early and not self.span.says(
            self.span.size - 2, "SCHEMA", "BINDING"
        )
        self.effect = "defines bound view" if is_bound else "defines view"

    @contextmanager
    def inside(self, part: str) -> Iterator[None]:
        """The formulas and conditions that are read meanwhile say that they are in `part`."""
        around, self.within = self.within, part
        try:
            yield
        finally:
            self.within = around

    def line_of(self, node: exp.Expression | None) -> int:
        if isinstance(node, exp.Expression):
            if line := node.meta.get("line"):
                return self.span.offset + int(line)
            for descendant in node.dfs():
                if line := descendant.meta.get("line"):
                    return self.span.offset + int(line)
        return self.span.line

    def text_of(self, node: exp.Expression) -> str | None:
        """`node` on one line. Writing it may change it, so it is copied if it will be read again."""
        if self.lost_words and type(node) is not exp.Column:
            return None
        try:
            text = tools_for(self._dialect).generator.sql(node.copy() if self.rereading else node)
            if PIPE in text:
                text = tools_for(self._dialect).generator.sql(with_pipes_as_written(node, self.span))
        except (*SQLGLOT_FAULTS, RecursionError):
            return None
        return self.fit_to_store(text)

    def text_and_line(self, node: exp.Expression, alias: exp.Expression | None) -> tuple[str | None, int]:
        """As the user wrote it if an alias tells where it ends; else as sqlglot writes it."""
        if alias and not self._has_angled_types and (written := written_before(alias, self.span)):
            text, line = written
            return self.fit_to_store(text), line
        line = self.line_of(node)
        return self.text_of(node), line

    def clause_and_line(self, keyword: str, nodes: Sequence[exp.Expression]) -> tuple[str, int]:
        """What follows `keyword`, which is `nodes`: as the user wrote it if it is found, as it is quicker."""
        if written := written_clause(keyword, nodes[0], self.span):
            text, line = written
            return self.fit_to_store(text), line
        texts = [self.text_of(node.copy()) or NOT_SHOWN for node in nodes]
        return self.fit_to_store(", ".join(texts)), self.line_of(nodes[0])

    def fit_to_store(self, text: str) -> str:
        if self._has_secrets:
            text = self._secrets.hidden(text)
        if "\n" in text:
            text = " ".join(text.split())
        if len(text) > _LONGEST_EXPRESSION:
            return text[:_LONGEST_EXPRESSION] + " ..."
        return text
