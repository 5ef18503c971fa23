"""A routine may call itself, or one that is defined later. Dry runs tell what those give back."""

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
from lineagekit.sql.state.outlook import Outlook, Unread
from lineagekit.sql.state.script import SqlScript
from lineagekit.sql.state.session import Session
from lineagekit.sql.state.writer import DiscardingWriter

_MOST_ROUNDS = 16


def note_unread(nodes: Sequence[ScriptNode], script: SqlScript, outlook: Outlook) -> None:
    for routine, owners in routines_in(nodes, (), script.file):
        if is_callable(routine):
            unread = Unread(routine, owners, script)
            outlook.unread.setdefault(unread.name, {})[unread.place] = unread


class Lookahead:
    def __init__(self, session: Session, read: Callable[[Routine], Summary]) -> None:
        self._session, self._read = session, read
        self._unread = session.outlook.unread
        self._is_looking = False

    def before(self, routine: Routine) -> None:
        """Make known the routines that `routine` needs."""
        if self._is_looking or not self._unread:
            return
        order, is_cyclic = self._needed_by(
            Unread(routine, self._session.context.owners, self._session.script)
        )
        for each in order:
            self._unread.get(each.name, {}).pop(each.place, None)
        if needed := [each for each in (order if is_cyclic else order[:-1]) if is_callable(each.routine)]:
            self._rehearse(needed, _MOST_ROUNDS if is_cyclic else 1)

    def _needed_by(self, first: Unread) -> tuple[list[Unread], bool]:
        """Each comes after those that it calls, as far as that is possible, and so `first` is the last."""
        order: list[Unread] = []
        is_open = {first.place: True}
        is_cyclic = False
        stack = [(first, self._called_by(first))]
        while stack:
            caller, called = stack[-1]
            if (callee := next(called, None)) is None:
                order.append(stack.pop()[0])
                is_open[caller.place] = False
            elif callee.place not in is_open:
                is_open[callee.place] = True
                stack.append((callee, self._called_by(callee)))
            else:
                is_cyclic |= is_open[callee.place]
        return order, is_cyclic

    def _called_by(self, caller: Unread) -> Iterator[Unread]:
        session, own = self._session, caller.name
        names: dict[str, None] = {}
        for span in spans_in(caller.routine.body):
            for index, token in enumerate(span.tokens):
                name = token.text.lower().rpartition(".")[2]
                is_call = name != own or span.word(index + 1) == "(" or span.word(0) in ("EXEC", "EXECUTE")
                if name in self._unread and is_call:
                    names[name] = None
        for name in names:
            # Of several versions of one routine, the next to come is the one that counts.
            keys = set()
            for callee in self._unread[name].values():
                signature = signature_of(callee.routine, callee.owners, session)
                is_new = signature.key not in keys and not session.functions.has(signature)
                keys.add(signature.key)
                if is_new or callee.place == caller.place:
                    yield callee

    def _rehearse(self, needed: list[Unread], rounds: int) -> None:
        session = self._session
        outer = session.writer, session.script, session.statement, session.statements_read, session.results
        around = session.context
        session.writer, session.results, self._is_looking = DiscardingWriter(), None, True
        summaries = [signature_of(each.routine, each.owners, session) for each in needed]
        for summary in summaries:
            session.functions.expect(summary)
        for _ in range(rounds):
            before = [summary.reach() for summary in summaries]
            summaries = [self._dry_run(each, around) for each in needed]
            if rounds == 1 or before == [summary.reach() for summary in summaries]:
                break
        else:
            for each, summary in zip(needed, summaries, strict=True):
                session.functions.expect(_doubted(summary, each, "A recursion this deep"))
        session.writer, session.script, session.statement, session.statements_read, session.results = outer
        session.context, self._is_looking = around, False

    def _dry_run(self, unread: Unread, around: Context) -> Summary:
        session = self._session
        routine, owners, session.script = unread
        session.context = around if owners == around.owners else Context(owners=owners)
        if any(modifiers(span) & TEMPORARY_WORDS for span in spans_in(routine.body)):
            # A dry run makes no table, and would take this one for a lasting table.
            summary = signature_of(routine, owners, session)
            outputs = {parameter.name: Value() for parameter in summary.parameters if parameter.is_output}
            what = "What a later routine gets from its temporary tables"
            summary = _doubted(summary._replace(outputs=outputs), unread, what)
        else:
            summary = self._read(routine)
        session.functions.expect(summary)
        return summary


def _doubted(summary: Summary, unread: Unread, what: str) -> Summary:
    file, line, _ = unread.place
    return doubted(summary, diagnostics.unsupported(what, Location(file, line)))
