"""What a script does to its tables around the statements that write them: branches, `TRUNCATE`, `ALTER`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, filterfalse, groupby
from typing import Literal

from lineagekit.model.build.history import is_former
from lineagekit.model.diagnostics import place
from lineagekit.model.names import TableName
from lineagekit.model.secrets.text import HIDDEN
from lineagekit.project.build import Build
from lineagekit.project.formats.sql.source_lines import written_line
from lineagekit.runtime.local.defaults import Defaults, read_defaults
from lineagekit.runtime.local.sql import bare_name
from lineagekit.runtime.local.steps import LocalStep
from lineagekit.sql.dialects import find_dialect
from lineagekit.sql.parse.commands import kind_of
from lineagekit.sql.parse.headers import created_at
from lineagekit.sql.parse.parser import SqlglotSilence
from lineagekit.sql.parse.splitter import Block, Branch, Loop, Routine, ScriptNode, structure_of
from lineagekit.sql.parse.table_names import name_at
from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.state.script import SqlScript

_LEAVING = ("RETURN", "GOTO")
_LEAVING_A_LOOP = ("EXIT", "LEAVE")
_SIGNS_OF_A_DEFAULT = ("DEFAULT", "IDENTITY", "GENERATED", "AUTO_INCREMENT")
_UNDECIDED = "control flow decides whether or how often it runs"


@dataclass(frozen=True)
class Effect:
    """A statement that is not computed, and yet has a say in the rows of `writes`."""

    kind: Literal["truncates", "renews", "alters", "obscures"]
    """It empties them, makes them anew, changes their columns, or leaves their rows unknown."""
    writes: tuple[str, ...]
    reason: str
    """Why they are not checked, if that is what comes of it."""
    reads: tuple[str, ...] = ()


class Scripts:
    """A project's steps in order, with the effects between them and each table's defaults."""

    def __init__(self, build: Build, steps: Sequence[LocalStep]) -> None:
        self._build = build
        self.defaults: dict[str, Defaults] = {}
        self.steps: list[LocalStep | Effect] = []
        self._formers: dict[str, list[str]] = defaultdict(list)
        for name in filter(is_former, build.graph.datasets):
            self._formers[bare_name(name)].append(name)
        by_file = {file: list(own) for file, own in groupby(steps, lambda step: step.python or step.file)}
        with SqlglotSilence():
            for source in build.steps:
                if not isinstance(source, SqlScript):
                    self.steps += by_file.pop(source, [])
                elif source.name:
                    self.steps += (_of_dbt_model(step, source) for step in by_file.pop(source.file, []))
                else:
                    self.steps += self._of_script(source, by_file.pop(source.file, []))

    def _of_script(self, script: SqlScript, steps: Sequence[LocalStep]) -> Iterator[LocalStep | Effect]:
        waiting: dict[int | None, list[LocalStep]] = defaultdict(list)
        for step in steps:
            waiting[step.line].append(step)
        writes_to_come = Counter(name for step in steps for name in step.writes)
        uncommitted: list[str] = []
        nodes = structure_of(script.text, find_dialect(script.dialect), script.first_line)
        for span, is_certain in _Walk().spans(nodes):
            if own := _take_steps(span, waiting[self._written_line(script, span)]):
                for step in own:
                    uncommitted += step.writes
                    writes_to_come.subtract(step.writes)
                    yield _unless_redacted(step, span.text) if is_certain else _not_run(step, _UNDECIDED)
            elif is_certain and span.word(0) in ("ROLLBACK", "COMMIT"):
                if span.word(0) == "ROLLBACK":
                    where = place(script.file, self._written_line(script, span))
                    reason = f"The ROLLBACK at {where} is not followed."
                    yield Effect("obscures", tuple(uncommitted), reason)
                uncommitted = []
            else:
                yield from self._effects(span, script, writes_to_come, is_certain=is_certain)
        for step in chain.from_iterable(waiting.values()):
            yield _not_run(step, "it is not a statement of its own")

    def _written_line(self, script: SqlScript, span: TokenSpan) -> int | None:
        inventory = self._build.inventory
        return written_line(inventory.source_lines if inventory else {}, script.file, span.line)

    def _effects(
        self, span: TokenSpan, script: SqlScript, writes_to_come: Counter[str], *, is_certain: bool
    ) -> Iterator[Effect]:
        word = span.word(0)
        if word not in ("TRUNCATE", "CREATE", "DROP", "ALTER"):
            return
        names = self._targets(span, script, writes_to_come)
        self._note_defaults(span, script, names)
        where = f"The {word} at {place(script.file, self._written_line(script, span))}"
        if word == "ALTER":
            if _alters_columns(span, script):
                yield Effect("alters", names, f"{where} is not followed.")
        elif word == "TRUNCATE":
            yield self._truncation(span, names, where, is_certain=is_certain)
        elif is_certain and not _creates_if_missing(span):
            written_later = tuple(name for name in names if writes_to_come[name])
            yield Effect("renews", written_later, f"{where} leaves it no rows.")

    def _targets(self, span: TokenSpan, script: SqlScript, written: Iterable[str]) -> tuple[str, ...]:
        """The datasets that a `TRUNCATE`, `CREATE`, `DROP` or `ALTER` names."""
        word, dialect = span.word(0), find_dialect(script.dialect)
        kind, start = created_at(span)
        if word == "TRUNCATE" and kind == span.size:
            # It has left out the word `TABLE`.
            start = 1
        listed = span.part(start).split()
        if word in ("CREATE", "ALTER"):
            listed = listed[:1]
        names = []
        for item in listed:
            name, _ = name_at(item, 0, dialect)
            if dataset := self._dataset(name, filterfalse(is_former, written)):
                names.append(dataset)
            # An earlier life has been read by now, and a later one has no rows yet, so all may be named.
            names += self._formers.get(bare_name(name[-1].text), ()) if name else ()
        return tuple(names)

    def _note_defaults(self, span: TokenSpan, script: SqlScript, names: tuple[str, ...]) -> None:
        if span.word(0) == "CREATE":
            dialect = find_dialect(script.dialect)
            self.defaults |= {
                name: read_defaults(span.text, dialect) for name in filterfalse(is_former, names)
            }
        elif span.word(0) == "ALTER" and span.find(_SIGNS_OF_A_DEFAULT) < span.size:
            self.defaults |= dict.fromkeys(names, Defaults())

    def _truncation(self, span: TokenSpan, names: tuple[str, ...], where: str, *, is_certain: bool) -> Effect:
        made = tuple(name for name in names if not self._build.graph.datasets[name].is_source)
        is_of_whole_table = span.find(["PARTITION", "WITH"]) == span.size
        if is_certain and is_of_whole_table:
            return Effect("truncates", made, f"{where} empties it.")
        return Effect("obscures", made, f"{where} is not followed.")

    def _dataset(self, name: TableName, written: Iterable[str]) -> str | None:
        """After `USE`, and for a temporary table, only the script's own steps tell what a short name is."""
        if not name:
            return None
        found, last = self._build.catalog.find(name), name[-1].text.lstrip("#").lower()
        alike = [each for each in written if bare_name(each) == last]
        if len(alike) == 1 and (len(name) == 1 or not found):
            return alike[0]
        return found.name if found and found.name in self._build.graph.datasets else None


class _Walk:
    """Each statement, and whether it runs exactly once. A procedure is taken to be called once."""

    def __init__(self) -> None:
        self._may_have_left = False

    def spans(
        self, nodes: Sequence[ScriptNode], *, is_certain: bool = True, in_loop: bool = False
    ) -> Iterator[tuple[TokenSpan, bool]]:
        for node in nodes:
            match node:
                case TokenSpan():
                    yield node, is_certain and not self._may_have_left
                    leaves = node.word(0) in _LEAVING or (node.word(0) in _LEAVING_A_LOOP and not in_loop)
                    self._may_have_left |= leaves and node.word(1) not in ("NEXT", "QUERY")
                case Block():
                    yield from self.spans(node.body, is_certain=is_certain, in_loop=in_loop)
                case Branch() | Loop():
                    yield from self.spans(node.body, is_certain=False, in_loop=in_loop or type(node) is Loop)
                case Routine():
                    is_trigger = bool(node.heading.table)
                    yield from _Walk().spans(node.body, is_certain=is_certain and not is_trigger)


def _take_steps(span: TokenSpan, on_its_line: list[LocalStep]) -> list[LocalStep]:
    """Remove those that `span` is, one for each target. A step's SQL has its secrets hidden."""
    taken: dict[tuple[str, ...], LocalStep] = {}
    for step in on_its_line:
        start, hidden, _ = (step.records[0].sql or "").partition(HIDDEN)
        if span.text.startswith(start) if hidden else span.text == start:
            taken.setdefault(step.writes, step)
    for step in taken.values():
        on_its_line.remove(step)
    return list(taken.values())


def _of_dbt_model(step: LocalStep, model: SqlScript) -> LocalStep | Effect:
    return _not_run(step, step.obstacle) if step.obstacle else _unless_redacted(step, model.text)


def _unless_redacted(step: LocalStep, written: str) -> LocalStep | Effect:
    sql = step.records[0].sql or ""
    # The credentials of a file have no say in its rows.
    reads_a_file = sql.upper().startswith("COPY") or "://" in sql
    is_redacted = HIDDEN in sql and sql not in written and not reads_a_file
    return _not_run(step, "it holds a secret, which is hidden") if is_redacted else step


def _not_run(step: LocalStep, cause: str) -> Effect:
    return Effect("obscures", step.writes, f"The step at {place(step.file, step.line)} was not run: {cause}.")


def _creates_if_missing(span: TokenSpan) -> bool:
    kind, _ = created_at(span)
    return span.word(0) == "CREATE" and span.word(kind + 1) == "IF"


def _alters_columns(alter: TokenSpan, script: SqlScript) -> bool:
    return kind_of(alter, find_dialect(script.dialect)) == "data" and not _renames_the_table(alter, script)


def _renames_the_table(alter: TokenSpan, script: SqlScript) -> bool:
    """The build has followed that, and gives its steps the new name."""
    _, start = created_at(alter)
    end = name_at(alter, start, find_dialect(script.dialect))[1]
    return alter.says(end, "RENAME", "TO") or alter.word(end) == "SWAP" or alter.says(end, "SET", "SCHEMA")
