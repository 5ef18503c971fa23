"""Statements that ran before, and that a database would now refuse although no error says so."""

from collections import Counter
from collections.abc import Collection, Iterator

from lineagekit.analysis.diff.findings import Finding, Refusal, reader_of
from lineagekit.analysis.diff.matching import Matching, Pair
from lineagekit.analysis.diff.mentions import endings_of, has_bare_name
from lineagekit.analysis.diff.sides import stated_columns
from lineagekit.analysis.diff.slips import Slips
from lineagekit.model.diagnostics import Diagnostic
from lineagekit.model.edges import Node
from lineagekit.model.inputs import STAR
from lineagekit.model.needs import Need


def refusals(
    matching: Matching, earlier: Collection[Finding], errors: Collection[Diagnostic]
) -> list[Finding]:
    """A statement that is a reader in an `earlier` finding, or has one of the new `errors`, is left out."""
    told = {(reader.name, reader.file) for finding in earlier for reader in finding.readers}
    told.update((error.dataset or error.file or "script", error.file) for error in errors)
    unmet = _UnmetNeeds(matching).find() if matching.old.knows_needs else ()
    found: dict[tuple[Node, str], Finding] = {}
    for need, message in (*unmet, *Slips(matching).find()):
        reader = reader_of(need)
        if (reader.name, reader.file) not in told:
            node = Node(need.reader or need.name or reader.name)
            starts = [node] if need.reader in matching.new.datasets else []
            finding = Finding("refused", "breaking", node, message, need.file, need.line, starts=starts)
            found.setdefault((node, message), finding)
    return list(found.values())


class _UnmetNeeds:
    def __init__(self, matching: Matching) -> None:
        self._matching, self._old, self._new = matching, matching.old, matching.new

    def find(self) -> Iterator[Refusal]:
        yield from self._newly_unmet()
        yield from self._no_longer_defined()
        yield from self._lost_keys()
        yield from self._newly_dropped()
        yield from self._lost_from_a_subquery()
        yield from self._repeated_beside_a_star()

    def _newly_unmet(self) -> Iterator[Refusal]:
        """They are counted, so that one which has only moved, or whose table was renamed, is not new."""
        kinds = "column", "member", "validity", "value"
        before = [need for need in self._old.needs(*kinds) if need.is_met is False]
        after = [need for need in self._new.needs(*kinds) if need.is_met is False]
        known = Counter(map(_fault, before))
        placed = {(_fault(need), need.file) for need in before}
        for need in sorted(after, key=lambda need: (_fault(need), need.file) not in placed):
            known[_fault(need)] -= 1
            if known[_fault(need)] < 0:
                yield need, _message(need)

    def _no_longer_defined(self) -> Iterator[Refusal]:
        for kind in ("table", "routine", "object"):
            before = self._old.needs(kind)
            missed = {(need.name or "").lower() for need in before if not need.is_met}
            # Once `staging.orders` is gone, a statement's `orders` is no longer completed to that name.
            met = {
                ending for need in before if need.is_met for ending in endings_of(need.name or "")
            } - missed
            for need in self._new.needs(kind):
                if not need.is_met and (need.name or "").lower() in met:
                    yield need, f"It needs `{need.name}`, which the project no longer defines at that point."

    def _lost_keys(self) -> Iterator[Refusal]:
        met = {(need.name, need.column) for need in self._old.needs("key") if need.is_met}
        for need in self._new.needs("key"):
            if not need.is_met and (self._matching.old_name(need.name or ""), need.column) in met:
                yield need, f"It needs a unique key on `{need.column}`, which `{need.name}` no longer has."

    def _newly_dropped(self) -> Iterator[Refusal]:
        # A file that dropped tables in use before is one that tears down, and does not run before readers.
        tearing_down = {need.detail for need in self._old.needs("kept")}
        dropped = {need.name for need in self._old.needs("kept")}
        for need in self._new.needs("kept"):
            was = self._matching.old_name(need.name or "")
            if need.detail not in tearing_down and was not in dropped and was in self._old.datasets:
                yield need, f"It uses `{need.name}`, which {need.detail or 'another script'} now drops."

    def _lost_from_a_subquery(self) -> Iterator[Refusal]:
        """Had the table with no schema had the column, the name would have been ambiguous before."""
        known = {(need.reader, need.column) for need in self._old.needs("fallback")}
        for need in self._new.needs("fallback"):
            pair, name = self._matching.pair_of(need.reader), need.column or ""
            if pair and not need.name and (pair.old.name, name) not in known and self._was_listed(name, pair):
                yield need, f"`{name}` is no longer a column of the subquery that it came from."

    def _was_listed(self, name: str, pair: Pair) -> bool:
        reads_the_same = set(map(self._matching.old_name, pair.new.upstream)) <= set(pair.old.upstream)
        read = (self._old.datasets[source] for source in pair.old.upstream)
        was_presumed = any(one.column(name) and name not in stated_columns(one) for one in read)
        return reads_the_same and not was_presumed and has_bare_name(self._old.sql_of(pair.old.name), name)

    def _repeated_beside_a_star(self) -> Iterator[Refusal]:
        """A table with no schema surely has the columns that steps have read from it."""
        left_out = {(need.reader, (need.column or "").lower()) for need in self._new.needs("exclusion")}
        for pair in self._matching.pairs:
            steps = self._new.writers.get(pair.new.name, ())
            if not (pair.added and len(steps) == 1 and steps[0].sql):
                continue
            for column in pair.added:
                source = self._star_holding(column.name, pair)
                if source and (pair.new.name, column.name.lower()) not in left_out:
                    need = Need("validity", reader=pair.new.name, file=column.file, line=column.line)
                    yield need, f"Its `*` already gives a column `{column.name}`, from `{source}`."

    def _star_holding(self, name: str, pair: Pair) -> str | None:
        star = pair.new.column(STAR) if pair.old.column(STAR) else None
        for edge in star.inputs if star else ():
            source = self._matching.pair_of(edge.dataset)
            if source and source.old.column(name) and name not in stated_columns(source.new):
                return edge.dataset
        return None


def _fault(need: Need) -> tuple[str, str | None]:
    return need.kind, need.column or need.detail


def _message(need: Need) -> str:
    if need.kind == "column":
        return f"It names `{need.column}`, which is not a column of `{need.name}`."
    if need.kind == "member":
        struct = f"`{need.name}`" if need.name else "the struct"
        return f"It reads the member `{need.column}`, which {struct} lacks."
    if need.kind == "value":
        return f"It inserts no value for `{need.column}`, which is NOT NULL and has no default."
    return need.detail or ""
