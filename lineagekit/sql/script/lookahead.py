"""A routine may call itself, or one that the script defines later. Dry runs tell what those give back."""

from collections.abc import Callable, Iterator, Sequence

from lineagekit.model.build.routines import Summary
from lineagekit.model.build.values import Value
from lineagekit.model.diagnostics import Location
from lineagekit.sql import diagnostics
from lineagekit.sql.parse.headers import TEMPORARY_WORDS, modifiers
from lineagekit.sql.parse.splitter import Routine, ScriptNode
from lineagekit.sql.script.nodes import routines_in, spans_in
from lineagekit.sql.script.summaries import doubted, is_callable, signature_of
from lineagekit.sql.state.context import Context
from lineagekit.sql.state.session import Session
from lineagekit.sql.state.writer import DiscardingWriter

_MOST_ROUNDS = 16

_Waiting = tuple[Routine, tuple[str, ...]]


class Lookahead:
    def __init__(self, session: Session, read: Callable[[Routine], Summary]) -> None:
        self._session, self._read = session, read
        self._waiting: dict[str, dict[int, _Waiting]] = {}
        """The routines that have not been read, by their short names and then by their ids."""
        self._is_looking = False

    def start(self, nodes: Sequence[ScriptNode]) -> None:
        self._waiting = {}
        for routine, owners in routines_in(nodes, (), self._session.script.file):
            if is_callable(routine):
                self._waiting.setdefault(_short_name(routine), {})[id(routine)] = routine, owners

    def before(self, routine: Routine) -> None:
        """Make known the routines that `routine` needs."""
        if self._is_looking or not self._waiting:
            return
        order, is_cyclic = self._needed_by(routine)
        needed = order if is_cyclic else order[:-1]
        for each, _ in order:
            self._waiting.get(_short_name(each), {}).pop(id(each), None)
        needed = [(each, owners) for each, owners in needed if is_callable(each)]
        if needed:
            self._rehearse(needed, _MOST_ROUNDS if is_cyclic else 1)

    def _needed_by(self, first: Routine) -> tuple[list[_Waiting], bool]:
        """Each comes after those that it calls, as far as that is possible, and so `first` is the last."""
        order: list[_Waiting] = []
        is_open = {id(first): True}
        is_cyclic = False
        stack = [((first, self._session.context.owners), self._called_by(first))]
        while stack:
            caller, called = stack[-1]
            if (callee := next(called, None)) is None:
                order.append(stack.pop()[0])
                is_open[id(caller[0])] = False
            elif id(callee[0]) not in is_open:
                is_open[id(callee[0])] = True
                stack.append((callee, self._called_by(callee[0])))
            else:
                is_cyclic |= is_open[id(callee[0])]
        return order, is_cyclic

    def _called_by(self, routine: Routine) -> Iterator[_Waiting]:
        session, own = self._session, _short_name(routine)
        names: dict[str, None] = {}
        for span in spans_in(routine.body):
            for index, token in enumerate(span.tokens):
                name = token.text.lower()
                is_call = name != own or span.word(index + 1) == "(" or span.word(0) in ("EXEC", "EXECUTE")
                if name in self._waiting and is_call:
                    names[name] = None
        for name in names:
            for callee, owners in self._waiting[name].values():
                if callee is routine or not session.functions.has(signature_of(callee, owners, session)):
                    yield callee, owners

    def _rehearse(self, needed: list[_Waiting], rounds: int) -> None:
        session = self._session
        outer = session.writer, session.context, session.statement, session.statements_read, session.results
        session.writer, session.results, self._is_looking = DiscardingWriter(), None, True
        summaries = [signature_of(routine, owners, session) for routine, owners in needed]
        for summary in summaries:
            session.functions.expect(summary)
        for _ in range(rounds):
            before = [summary.reach() for summary in summaries]
            summaries = [self._dry_run(routine, owners, outer[1]) for routine, owners in needed]
            if rounds == 1 or before == [summary.reach() for summary in summaries]:
                break
        else:
            for (routine, _), summary in zip(needed, summaries, strict=True):
                session.functions.expect(self._doubted(summary, routine, "A recursion this deep"))
        session.writer, session.context, session.statement, session.statements_read, session.results = outer
        self._is_looking = False

    def _dry_run(self, routine: Routine, owners: tuple[str, ...], around: Context) -> Summary:
        session = self._session
        session.context = around if owners == around.owners else Context(owners=owners)
        if any(modifiers(span) & TEMPORARY_WORDS for span in spans_in(routine.body)):
            # A dry run makes no table, and would take this one for a lasting table.
            summary = signature_of(routine, owners, session)
            unknown = {parameter.name: Value() for parameter in summary.parameters if parameter.is_output}
            what = "What a later routine gets from its temporary tables"
            summary = self._doubted(summary._replace(outputs=unknown), routine, what)
        else:
            summary = self._read(routine)
        session.functions.expect(summary)
        return summary

    def _doubted(self, summary: Summary, routine: Routine, what: str) -> Summary:
        at = Location(self._session.script.file, routine.heading.span.line)
        return doubted(summary, diagnostics.unsupported(what, at))


def _short_name(routine: Routine) -> str:
    return routine.heading.name.lower().rpartition(".")[2]
