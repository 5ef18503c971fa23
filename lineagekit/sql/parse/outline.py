"""What a script reads and writes, found without parsing it, so that a project's files can be put in order."""

from collections.abc import Iterator, Sequence

from lineagekit.model.names import is_location, split_name
from lineagekit.sql.dialects import find_dialect
from lineagekit.sql.names import SearchPath, name_at, path_of_table
from lineagekit.sql.parse.commands import kind_of, renames_in, sp_rename_kind
from lineagekit.sql.parse.headers import created_at
from lineagekit.sql.parse.rewrites import repaired
from lineagekit.sql.parse.splitter import Block, Branch, Declaration, Loop, Node, Routine, structure_of
from lineagekit.sql.parse.table_references import Mentions, Name, mentions_in
from lineagekit.sql.parse.tokenizer import MAX_CHARACTERS, Unclosed
from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.state.script import Outline, SqlScript
from lineagekit.sql.statements.dispatch import QUERY_WORDS


class Outliner:
    def __init__(self, script: SqlScript) -> None:
        self._script, self._dialect = script, find_dialect(script.dialect)
        self._search_path = SearchPath(self._dialect)
        self._all = Mentions()
        self._private: set[str] = set()
        self._functions: list[str] = []
        self._results = 0

    def outline(self) -> Outline:
        if len(self._script.text) <= MAX_CHARACTERS:
            self._follow(structure_of(self._script.text, self._dialect), in_block=False)
        found = self._all
        return Outline(
            _once(found.reads),
            _once(found.writes),
            _once(found.creates),
            tuple(name for name in _once(found.temporaries) if isinstance(name, tuple)),
            tuple(self._functions),
        )

    def _follow(self, nodes: Sequence[Node], in_block: bool) -> None:
        for node in nodes:
            if isinstance(node, TokenSpan):
                self._statement(node, in_block)
            elif isinstance(node, Unclosed):
                self._statement(node.span, in_block)
            elif isinstance(node, Declaration):
                self._expression(node.span)
                if node.span.word(0) == "@" and node.span.find(["TABLE"]) < node.span.size:
                    self._all.temporaries.append((self._dialect.part(node.span.part(0, 2).text, False),))
            elif isinstance(node, Block | Branch | Loop | Routine):
                self._head(node)
                self._follow(node.body, in_block=True)

    def _head(self, node: Block | Branch | Loop | Routine) -> None:
        if isinstance(node, Branch):
            for condition in node.conditions:
                self._expression(condition)
        elif isinstance(node, Loop):
            self._expression(node.source)
        elif isinstance(node, Routine):
            heading = node.heading
            if heading.table:
                may_assign = self._dialect.family in ("mysql", "oracle")
                self._add(Mentions(reads=[heading.table], writes=[heading.table] * may_assign))
            if heading.is_function and not heading.is_temporary:
                self._functions.append(heading.name.lower().rpartition(".")[2])

    def _expression(self, span: TokenSpan) -> None:
        self._add(Mentions(reads=mentions_in(span, self._dialect).reads))

    def _statement(self, span: TokenSpan, in_block: bool) -> None:
        if self._search_path.follow(span):
            return
        kind = kind_of(span, self._dialect)
        if kind == "data":
            statement = repaired(span, self._dialect, in_block)
            found = mentions_in(statement.span, self._dialect)
            if statement.output:
                found.writes += mentions_in(statement.output, self._dialect).writes
            is_assignment = statement.variables or (span.word(1) == "@" and span.word(3) == "=")
            is_change = found.writes and span.find(["INSERT", "UPDATE", "DELETE", "MERGE"]) < span.size
            is_bare = not (is_change or found.creates or found.temporaries or is_assignment)
            self._add(found)
            if is_bare and statement.span.word(0) in QUERY_WORDS and (found.reads or not self._all.creates):
                self._add_result()
        elif kind == "rename" and sp_rename_kind(span) == "OBJECT":
            for old, new in renames_in(span, self._dialect):
                self._add(Mentions(writes=[old], creates=[(*old[: max(len(old) - len(new), 0)], *new)]))
        elif kind == "drop" and not in_block:
            self._private.discard(_spelt(name_at(span, created_at(span)[1], self._dialect)[0]))
        elif kind in ("assignment", "cursor", "return"):
            self._expression(span.part(span.find(["SELECT", "WITH", "("])))

    def _add_result(self) -> None:
        self._results += 1
        target = self._script.target + (f"_{self._results}" if self._results > 1 else "")
        if is_location(target):
            self._all.creates.append(target)
            return
        named = [*self._all.reads, *self._all.writes, *self._all.creates] if self._script.name is None else []
        is_taken = any(_spelt(name) == _spelt(split_name(target)) for name in named)
        self._all.creates.append(split_name(f"{target}_result" if is_taken else target))

    def _add(self, found: Mentions) -> None:
        for name in found.creates:
            if not isinstance(name, str) and name[-1].text[:1] == "#" and name[-1].text[:2] != "##":
                found.temporaries.append(name[-1:])
        self._all.reads += [full for name in found.reads for full in self._completed(name)]
        self._all.temporaries += found.temporaries
        self._private.update(map(_spelt, found.temporaries))
        self._all.writes += [full for name in found.writes for full in list(self._completed(name))[:1]]
        self._all.creates += [full for name in found.creates for full in list(self._completed(name))[:1]]

    def _completed(self, name: Name) -> Iterator[Name]:
        if isinstance(name, str):
            yield name
        elif path := path_of_table(name, self._dialect):
            yield path
        elif name[-1].text.startswith("##"):
            yield name[-1:]
        elif name[-1].text[:1] not in ("#", "@") and not (self._private and _spelt(name) in self._private):
            yield from self._search_path.candidates(name)


def _spelt(name: Name) -> str:
    return name if isinstance(name, str) else ".".join([part.text.lower() for part in name])


def _once(names: list[Name]) -> tuple[Name, ...]:
    return tuple(dict.fromkeys(names))
