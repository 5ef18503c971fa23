"""Statements that ran before, and that a database would now refuse although no error says so."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property

from lineagekit.analysis.diff.findings import Finding, reader_of
from lineagekit.analysis.diff.matching import Matching, Pair
from lineagekit.analysis.diff.mentions import calls_in, ctes_in, has_bare_name, is_one_slip_from
from lineagekit.analysis.diff.sides import is_defined, is_unreadable, stated_columns
from lineagekit.model.edges import Node
from lineagekit.model.needs import Need

_UNREADABLE = (
    "It could be read before this edit, and now cannot. That is how a typing slip looks. "
    "If your database runs it, write it another way, or accept this change."
)
_SHORTEST_FOR_A_SLIP = 3


class Refusals:
    def __init__(self, matching: Matching, earlier: Collection[Finding]) -> None:
        """A statement that is listed as a reader under one of the `earlier` findings is not listed again."""
        self._matching, self._old, self._new = matching, matching.old, matching.new
        self._told = {
            (r.name, r.file) for found in earlier if found.grade == "breaking" for r in found.readers
        }
        self._pairs = {pair.new.name: pair for pair in matching.pairs}

    def find(self) -> list[Finding]:
        found: dict[tuple[Node, str], Finding] = {}
        for need, message in self._refused():
            reader = reader_of(need)
            if (reader.name, reader.file) not in self._told:
                node = Node(need.reader or need.name or reader.name)
                finding = Finding("refused", "breaking", node, message, need.file, need.line)
                finding.starts = [node] if need.reader in self._new.datasets else []
                found.setdefault((node, message), finding)
        return list(found.values())

    def _refused(self) -> Iterator[tuple[Need, str]]:
        if self._old.knows_needs:
            yield from ((need, _message(need)) for need in self._newly_unmet())
            yield from self._no_longer_defined()
            yield from self._newly_dropped()
            yield from self._lost_from_a_subquery()
        yield from ((need, _UNREADABLE) for need in self._new.needs("unread") if self._was_readable(need))
        yield from self._misspelt_tables()
        yield from self._misspelt_functions()

    def _newly_unmet(self) -> Iterator[Need]:
        """They are counted, so that one which has only moved, or whose table was renamed, is not new."""
        kinds = "column", "member", "validity", "value"
        before = [need for need in self._old.needs(*kinds) if need.is_met is False]
        after = [need for need in self._new.needs(*kinds) if need.is_met is False]
        known = Counter((need.kind, need.column) for need in before)
        placed = {(need.kind, need.column, need.file) for need in before}
        for need in sorted(after, key=lambda need: (need.kind, need.column, need.file) not in placed):
            known[need.kind, need.column] -= 1
            if known[need.kind, need.column] < 0:
                yield need

    def _no_longer_defined(self) -> Iterator[tuple[Need, str]]:
        for kind in ("table", "routine"):
            before = self._old.needs(kind)
            missed = {(need.name or "").lower() for need in before if not need.is_met}
            # Once `staging.orders` is gone, a statement's `orders` is no longer completed to that name.
            met = {ending for need in before if need.is_met for ending in _endings(need.name or "")} - missed
            for need in self._new.needs(kind):
                if not need.is_met and (need.name or "").lower() in met:
                    yield need, f"It needs `{need.name}`, which the project no longer defines at that point."

    def _newly_dropped(self) -> Iterator[tuple[Need, str]]:
        # A file that dropped tables in use before is one that tears down, and does not run before readers.
        tearing_down = {need.detail for need in self._old.needs("kept")}
        dropped = {need.name for need in self._old.needs("kept")}
        for need in self._new.needs("kept"):
            was = self._matching.old_name(need.name or "")
            is_new = need.detail not in tearing_down and was not in dropped
            if is_new and was in self._old.datasets and self._old.network.datasets_reading(was):
                yield need, f"It reads `{need.name}`, which {need.detail or 'another script'} now drops."

    def _lost_from_a_subquery(self) -> Iterator[tuple[Need, str]]:
        """Had the table with no schema had the column, the name would have been ambiguous before."""
        known = {(need.reader, need.column) for need in self._old.needs("fallback")}
        for need in self._new.needs("fallback"):
            pair, name = self._pairs.get(need.reader or ""), need.column or ""
            if need.name or not pair or (pair.old.name, name) in known:
                continue
            if self._reads_the_same(pair) and has_bare_name(self._old.sql_of(pair.old.name), name):
                read = (self._old.datasets[source] for source in pair.old.upstream)
                if not any(d.column(name) and name not in stated_columns(d) for d in read):
                    yield need, f"`{name}` is no longer a column of the subquery that it came from."

    def _reads_the_same(self, pair: Pair) -> bool:
        return set(map(self._matching.old_name, pair.new.upstream)) <= set(pair.old.upstream)

    def _was_readable(self, need: Need) -> bool:
        """Whether an unreadable statement has taken the place of one that could be read."""
        if need.is_met is not False:
            return False
        if pair := self._pairs.get(need.reader or ""):
            if is_unreadable(pair.old) and any(
                found.code == "unsupported-sql" for found in self._old.diagnostics.get(pair.old.name, ())
            ):
                return False
            if self._has_lost_a_statement(pair, need.file):
                return True
        was_unread = any(one.is_met is False and one.file == need.file for one in self._old.needs("unread"))
        return not was_unread and need.file in self._files_with_losses

    def _has_lost_a_statement(self, pair: Pair, file: str | None) -> bool:
        if pair.old.is_source:
            return is_defined(pair.old) and pair.old.file == file and not pair.new.columns_complete
        return not set(self._old.code_of(pair.old.name) or ()) <= set(self._new.code_of(pair.new.name) or ())

    @cached_property
    def _files_with_losses(self) -> set[str | None]:
        gone = [dataset for dataset in self._matching.removed if is_defined(dataset)]
        for pair in self._matching.pairs:
            if len(self._old.writers[pair.old.name]) > len(self._new.writers[pair.new.name]):
                gone.append(pair.old)
        return {file for dataset in gone for file in self._old.files_of(dataset)}

    def _misspelt_tables(self) -> Iterator[tuple[Need, str]]:
        strangers = {d.name for d in self._matching.added if d.catalog_name and not d.columns_complete}
        for need in self._new.needs("table"):
            if need.name in strangers and not need.is_met and need.reader == need.name:
                yield from _slip(need, self._written_before.get(need.file, ()))
        strangers = {name for name in strangers if not is_defined(self._new.datasets[name])}
        for pair in self._matching.pairs if strangers else ():
            for name in sorted(strangers.intersection(pair.new.upstream)):
                need = Need("table", name, reader=pair.new.name, file=pair.new.file, line=pair.new.line)
                ctes = ctes_in(self._old.sql_of(pair.old.name))
                if name.lower() in ctes:
                    yield (
                        need,
                        f"`{name}` was a CTE. Now there is neither a CTE nor a known table of that name.",
                    )
                    continue
                dropped = set(pair.old.upstream).difference(map(self._matching.old_name, pair.new.upstream))
                known = [one for one in dropped if self._old.datasets[one].columns_complete]
                yield from _slip(need, [*known, *ctes])

    @cached_property
    def _written_before(self) -> dict[str | None, list[str]]:
        found: dict[str | None, list[str]] = defaultdict(list)
        for need in self._old.needs("table"):
            found[need.file] += [need.name] if need.is_met and need.name else []
        return found

    def _misspelt_functions(self) -> Iterator[tuple[Need, str]]:
        for need in self._new.needs("routine"):
            pair = self._pairs.get(need.reader or "")
            if (
                need.is_met
                or not pair
                or self._old.code_of(pair.old.name) == self._new.code_of(pair.new.name)
            ):
                continue
            before = Counter(calls_in(self._old.sql_of(pair.old.name)))
            if (need.name or "").rpartition(".")[2] not in before:
                yield from _slip(need, before - Counter(calls_in(self._new.sql_of(pair.new.name))))


def _slip(need: Need, known: Collection[str]) -> Iterator[tuple[Need, str]]:
    written = _endings(need.name or "")
    for name in sorted(known):
        pairs = (
            (own, other) for own in written for other in _endings(name) if own.count(".") == other.count(".")
        )
        longest = next(pairs, None)
        if longest and len(longest[1]) >= _SHORTEST_FOR_A_SLIP and is_one_slip_from(*longest):
            yield (
                need,
                f"`{need.name}` is not known, and stands where `{name}` stood. Correct it, or define it.",
            )
            return


def _endings(name: str) -> list[str]:
    """`a.b` and `b`, for `a.b`."""
    parts = name.lower().split(".")
    return [".".join(parts[start:]) for start in range(len(parts))]


def _message(need: Need) -> str:
    if need.kind == "column":
        return f"It names `{need.column}`, which is not a column of `{need.name}`."
    if need.kind == "member":
        struct = f"`{need.name}`" if need.name else "the struct"
        return f"It reads the member `{need.column}`, which {struct} lacks."
    if need.kind == "value":
        return f"It inserts no value for `{need.column}`, which is NOT NULL and has no default."
    return need.detail or ""
