"""What a script reads and writes, found without parsing it, so that a project's files can be put in order."""

from collections.abc import Sequence
from dataclasses import replace

from lineagekit.model.names import TableName, is_location, split_name
from lineagekit.sql.dialects import Dialect
from lineagekit.sql.names import path_of_table
from lineagekit.sql.parse.commands import QUERY_WORDS, kind_of, renames_in, sp_rename_kind
from lineagekit.sql.parse.headers import created_at
from lineagekit.sql.parse.rewrites import repaired
from lineagekit.sql.parse.routines import Heading
from lineagekit.sql.parse.splitter import Block, Branch, Declaration, Loop, Routine, ScriptNode, structure_of
from lineagekit.sql.parse.table_names import SearchPath, beside, name_at
from lineagekit.sql.parse.table_references import Name, TableReferences, references_in
from lineagekit.sql.parse.tokenizer import MAX_CHARACTERS, Unclosed
from lineagekit.sql.parse.tokens import TokenSpan


def outline(text: str, dialect: Dialect, target: str, *, is_named: bool) -> TableReferences:
    """The references of a whole script, with their names completed by `USE` and `search_path`.

    `target` names the result of a bare query. Unless the script `is_named`, as a dbt model is, that
    result gives way to a table of the same name.
    """
    outliner = _Outliner(dialect, target, is_named)
    if len(text) <= MAX_CHARACTERS:
        outliner.follow(structure_of(text, dialect), in_block=False)
    return outliner.references()


class _Outliner:
    def __init__(self, dialect: Dialect, target: str, is_named: bool) -> None:
        self._dialect, self._target, self._is_named = dialect, target, is_named
        self._search_path = SearchPath(dialect)
        self._reads: list[Name] = []
        self._writes: list[Name] = []
        self._creates: list[Name] = []
        self._temporaries: list[TableName] = []
        self._functions: list[str] = []
        self._hidden: set[str] = set()
        """The names that a temporary table hides at this point of the script."""
        self._results = 0

    def references(self) -> TableReferences:
        return TableReferences(
            reads=tuple(dict.fromkeys(self._reads)),
            writes=tuple(dict.fromkeys(self._writes)),
            creates=tuple(dict.fromkeys(self._creates)),
            temporaries=tuple(dict.fromkeys(self._temporaries)),
            functions=tuple(self._functions),
        )

    def follow(self, nodes: Sequence[ScriptNode], in_block: bool) -> None:
        for node in nodes:
            if isinstance(node, TokenSpan):
                self._statement(node, in_block)
            elif isinstance(node, Unclosed):
                self._statement(node.span, in_block)
            elif isinstance(node, Declaration):
                self._declaration(node.span)
            elif isinstance(node, Block | Branch | Loop | Routine):
                self._head(node)
                self.follow(node.body, in_block=True)

    def _declaration(self, span: TokenSpan) -> None:
        self._expression(span)
        if span.word(0) == "@" and span.has(["TABLE"]):
            variable = span.part(0, 2).text
            self._temporaries.append((self._dialect.part(variable, False),))

    def _head(self, node: Block | Branch | Loop | Routine) -> None:
        if isinstance(node, Branch):
            for condition in node.conditions:
                self._expression(condition)
        elif isinstance(node, Loop):
            self._expression(node.source)
        elif isinstance(node, Routine):
            self._routine(node.heading)

    def _routine(self, heading: Heading) -> None:
        if heading.table:
            self._add(TableReferences(reads=(heading.table,)))
            if self._dialect.triggers_assign_to_rows or heading.clauses.word(0) == "BEFORE":
                self._add(TableReferences(writes=(heading.table,)))
        if heading.kind in ("FUNCTION", "PROCEDURE") and not heading.is_temporary:
            self._functions.append(heading.name.lower().rpartition(".")[2])

    def _expression(self, span: TokenSpan) -> None:
        self._add(TableReferences(reads=references_in(span, self._dialect).reads))

    def _statement(self, span: TokenSpan, in_block: bool) -> None:
        if self._search_path.follow(span):
            return
        kind = kind_of(span, self._dialect)
        if kind == "data":
            self._data(span, in_block)
        elif kind == "rename" and sp_rename_kind(span) == "OBJECT":
            for old, new in renames_in(span, self._dialect):
                self._add(TableReferences(writes=(old,), creates=(beside(old, new),)))
        elif kind == "drop" and not in_block:
            dropped, _ = name_at(span, created_at(span).name, self._dialect)
            self._hidden.discard(_spelt(dropped))
        elif span.says(0, "RETURN", "FROM"):
            self._expression(span.part(1))
        elif kind in ("assignment", "cursor", "return"):
            self._expression(span.part(span.find(["SELECT", "WITH", "("])))
        elif kind == "call":
            self._expression(span.part(1).as_query() if span.size > 1 else span)

    def _data(self, span: TokenSpan, in_block: bool) -> None:
        statement = repaired(span, self._dialect, in_block)
        found = references_in(statement.span, self._dialect)
        if statement.output:
            output_into = references_in(statement.output, self._dialect).writes
            found = replace(found, writes=found.writes + output_into)
        self._add(found)
        if statement.variables or statement.span.word(0) not in QUERY_WORDS:
            return
        # A query that reads no table, in a script that creates some, is only run for its effect.
        if _is_bare(span, found) and (found.reads or not self._creates):
            self._add_result()

    def _add_result(self) -> None:
        self._results += 1
        target = self._target if self._results == 1 else f"{self._target}_{self._results}"
        if is_location(target):
            self._creates.append(target)
            return
        if not self._is_named:
            taken = map(_spelt, [*self._reads, *self._writes, *self._creates])
            if _spelt(split_name(target)) in taken:
                target += "_result"
        self._creates.append(split_name(target))

    def _add(self, found: TableReferences) -> None:
        for name in found.reads:
            self._reads += self._candidates(name)
        temporaries = list(found.temporaries)
        for name in found.creates:
            if isinstance(name, tuple) and _is_marked_as_local(name):
                temporaries.append(name[-1:])
        self._temporaries += temporaries
        self._hidden.update(map(_spelt, temporaries))
        for name in found.writes:
            self._writes += self._candidates(name)[:1]
        for name in found.creates:
            self._creates += self._candidates(name)[:1]

    def _candidates(self, name: Name) -> Sequence[Name]:
        """What `name` may mean to other scripts, which cannot see this one's temporary tables."""
        if isinstance(name, str):
            return [name]
        if path := path_of_table(name, self._dialect):
            return [path]
        if name[-1].text.startswith("##"):
            return [name[-1:]]
        if name[-1].text.startswith(("#", "@")):
            return []
        if self._hidden and _spelt(name) in self._hidden:
            return []
        return self._search_path.candidates(name)


def _is_bare(query: TokenSpan, found: TableReferences) -> bool:
    """Whether the query puts its result nowhere."""
    if found.creates or found.temporaries:
        return False
    if found.writes and query.has(["INSERT", "UPDATE", "DELETE", "MERGE"]):
        return False
    assigns_a_variable = query.word(1) == "@" and query.word(3) == "="
    return not assigns_a_variable


def _is_marked_as_local(name: TableName) -> bool:
    """T-SQL's `#work`. Other sessions can see `##work`."""
    return name[-1].text.startswith("#") and not name[-1].text.startswith("##")


def _spelt(name: Name) -> str:
    if isinstance(name, str):
        return name
    return ".".join([part.text.lower() for part in name])
