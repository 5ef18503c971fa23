"""Steps that still say the same, but that an edit to a table hands other columns."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property

from lineagekit.analysis.diff.findings import Finding, reader_of
from lineagekit.analysis.diff.matching import Matching, Pair
from lineagekit.analysis.diff.mentions import has_alias, has_bare_name, has_name
from lineagekit.analysis.diff.sides import Side, stated_columns
from lineagekit.model.datasets import Column
from lineagekit.model.edges import Node
from lineagekit.model.needs import Need

MEANINGS = {
    "alias": "an alias",
    "outer": "a column of an outer query",
    "row": "a table's whole row",
    "variable": "a variable or a built-in value",
    "unlisted": "a column of a table with no schema",
}
_OTHER_COLUMNS = "Its step still says the same, but an input has other columns, or has them in another order."


class Rebinding:
    def __init__(self, matching: Matching) -> None:
        self._matching, self._old, self._new = matching, matching.old, matching.new
        self._reshaped = {pair.old.name for pair in matching.pairs if _is_reshaped(pair)}
        """By their old names, as are all the nodes here."""

    def mark(self, findings: Collection[Finding]) -> None:
        """Make breaking each change of logic that nobody wrote, unless its step is listed as broken."""
        broken = {reader.name for finding in findings for reader in finding.readers}
        for finding in findings if self._reshaped else ():
            pair = None if finding.node.dataset in broken else self._matching.pair_of(finding.node.dataset)
            if pair and finding.kind in ("logic", "rows", "retyped") and finding.grade != "breaking":
                self._mark(finding, pair)

    def find(self) -> Iterator[Finding]:
        if self._reshaped:
            yield from self._captured_names()
            yield from self._shifted_blindly()

    def still_falls_back(self, need: Need) -> bool:
        """Whether a name in a new step meant something else before, and not by an edit to that step."""
        pair = self._matching.pair_of(need.reader)
        if pair is None or self._matching.is_unedited(pair):
            return need.reader is None or pair is not None
        return _has_fallback(self._old.sql_of(pair.old.name), need)

    # --- Other inputs for the same code ---

    def _mark(self, finding: Finding, pair: Pair) -> None:
        causes = self._causes(pair)
        if not causes:
            return
        if finding.node.column is None:
            lost, gained = self._row_shift(pair)
        else:
            old, new = next(both for both in pair.columns if both[1].name == finding.node.column)
            lost, gained = self._column_shift(old, new)
        involved = {node.dataset for node in (*lost, *gained)}
        is_explained = (
            self._matching.is_unedited(pair) or not causes.isdisjoint(involved) or _is_shuffle(pair, gained)
        )
        if involved and is_explained:
            finding.kind, finding.grade, finding.message = "rebound", "breaking", _OTHER_COLUMNS
            finding.before, finding.after = _listed(lost), _listed(gained)

    def _causes(self, pair: Pair) -> set[str]:
        """The reshaped datasets that may have changed what its steps read, with no edit to those."""
        if not self._matching.is_unedited(pair) or pair.new.name in self._callers:
            return self._reshaped & self._layouts(pair)
        own = {pair.old.name} if _is_filled_in(pair, self._new) else set()
        return self._reshaped & {*pair.old.upstream, *own}

    def _column_shift(self, old: Column, new: Column) -> tuple[set[Node], set[Node]]:
        if (old.confidence, new.confidence) != ("exact", "exact"):
            return set(), set()
        before = {Node(edge.dataset, edge.column) for edge in old.inputs}
        after = {self._as_before(edge.dataset, edge.column) for edge in new.inputs}
        lost, gained = before - after, after - before
        copied = {Node(edge.dataset, edge.column) for edge in old.inputs if edge.kind == "identity"}
        copied.update(self._as_before(e.dataset, e.column) for e in new.inputs if e.kind == "identity")
        # A column that nothing filled now gets the new one of its name, which is what it was waiting for.
        is_filled_at_last = not lost and all(node.column == new.name for node in gained)
        if is_filled_at_last or (copied.isdisjoint(lost | gained) and self._follows_a_star(lost, gained)):
            return set(), set()
        return lost, gained

    def _row_shift(self, pair: Pair) -> tuple[set[Node], set[Node]]:
        if (pair.old.row_confidence, pair.new.row_confidence) != ("exact", "exact"):
            return set(), set()
        before = {(row.kind, Node(row.dataset, row.column)) for row in pair.old.row_inputs}
        after = {(row.kind, self._as_before(row.dataset, row.column)) for row in pair.new.row_inputs}
        lost, gained = ({node for _, node in rows} for rows in (before - after, after - before))
        has_other_keys = any(kind == "join" for kind, _ in before ^ after)
        if self._matching.is_unedited(pair):
            is_shift = has_other_keys or not self._follows_a_star(lost, gained)
        else:
            is_shift = has_other_keys and has_name(self._new.sql_of(pair.new.name), "NATURAL")
        return (lost, gained) if is_shift else (set(), set())

    def _follows_a_star(self, lost: set[Node], gained: set[Node]) -> bool:
        """`DISTINCT *` and `to_json(t)` read whichever columns there are."""
        has_moved = {node.column for node in lost} & {node.column for node in gained}
        return lost <= self._removed and gained <= self._added and not has_moved

    # --- Names and positions that edges do not show ---

    def _captured_names(self) -> Iterator[Finding]:
        found: dict[Node, Finding] = {}
        for need in self._old.needs("fallback"):
            pair = self._old_pairs.get(need.name or "")
            column = pair and need.column and stated_columns(pair.new).get(_spelt(pair, need.column))
            if pair and column and self._is_captured(need):
                node, meaning = Node(pair.new.name, column.name), MEANINGS[need.detail or ""]
                message = f"A step uses this name for {meaning}. It would now get this column, or be refused."
                place = column.file or pair.new.file, column.line or pair.new.line
                finding = found.setdefault(node, Finding("rebound", "breaking", node, message, *place))
                finding.readers.append(reader_of(need))
                finding.starts += [Node(need.reader)] if need.reader in self._new.datasets else []
        return iter(found.values())

    def _is_captured(self, need: Need) -> bool:
        pair = self._old_pairs.get(need.reader or "")
        if pair is None:
            return need.reader is None and need.file in self._files_with_needs
        if self._matching.is_unedited(pair):
            return True
        reads_the_same = set(map(self._matching.old_name, pair.new.upstream)) >= set(pair.old.upstream)
        return reads_the_same and _has_fallback(self._new.sql_of(pair.new.name), need)

    def _shifted_blindly(self) -> Iterator[Finding]:
        """A `*` is matched by position with columns that are not known, and so were right only before."""
        for name, found in self._new.diagnostics.items():
            pair = self._matching.pair_of(name)
            blind = next((one for one in found if one.code == "unknown-position"), None)
            if not pair or not blind:
                continue
            layouts = self._layouts(pair)
            moved = sorted(name for name in layouts & self._reshaped if _has_moved(self._old_pairs[name]))
            if not layouts and self._matching.is_unedited(pair) and _is_filled_in(pair, self._new):
                moved = [pair.old.name] if pair.old.name in self._reshaped and _has_moved(pair) else []
            if moved and (len(layouts) <= 1 or len(moved) < len(layouts)):
                node = Node(pair.new.name)
                message = (
                    f"It takes the columns of `{moved[0]}` by position, and those have changed. "
                    "What they are matched with has no schema."
                )
                yield Finding("rebound", "breaking", node, message, blind.file, blind.line, starts=[node])

    # --- Both sides ---

    def _layouts(self, pair: Pair) -> set[str]:
        before, after = self._layouts_by_reader
        return before[pair.old.name] & set(map(self._matching.old_name, after[pair.new.name]))

    @cached_property
    def _layouts_by_reader(self) -> tuple[dict[str | None, set[str]], ...]:
        sides: tuple[dict[str | None, set[str]], ...] = defaultdict(set), defaultdict(set)
        for side, layouts in zip((self._old, self._new), sides, strict=True):
            for need in side.needs("layout"):
                layouts[need.reader].add(need.name or "")
        return sides

    @cached_property
    def _files_with_needs(self) -> set[str | None]:
        return {need.file for need in self._new.needs("table")}

    @cached_property
    def _callers(self) -> set[str | None]:
        """An edit to a routine changes what its callers read, although they stay as they are."""
        return {need.reader for need in self._new.needs("routine") if need.is_met}

    @cached_property
    def _old_pairs(self) -> dict[str, Pair]:
        return {pair.old.name: pair for pair in self._matching.pairs}

    @cached_property
    def _old_columns(self) -> dict[Node, str]:
        pairs = self._matching.pairs
        return {
            Node(p.new.name, new.name): old.name
            for p in pairs
            for old, new in p.columns
            if old.name != new.name
        }

    def _as_before(self, dataset: str, column: str) -> Node:
        return Node(self._matching.old_name(dataset), self._old_columns.get(Node(dataset, column), column))

    @cached_property
    def _removed(self) -> set[Node]:
        return {Node(pair.old.name, column.name) for pair in self._matching.pairs for column in pair.removed}

    @cached_property
    def _added(self) -> set[Node]:
        return {Node(pair.old.name, column.name) for pair in self._matching.pairs for column in pair.added}


def _has_fallback(sql: str, need: Need) -> bool:
    """Whether `sql` has the bare name, and the alias too if that is what it falls back to."""
    name = need.column or ""
    return has_bare_name(sql, name) and (need.detail != "alias" or has_alias(sql, name))


def _is_reshaped(pair: Pair) -> bool:
    is_listed_alike = pair.old.columns_complete == pair.new.columns_complete
    return is_listed_alike and list(stated_columns(pair.old)) != list(stated_columns(pair.new))


def _has_moved(pair: Pair) -> bool:
    """Whether some position holds another column. A rename moves none."""
    old_names = {new.name: old.name for old, new in pair.columns}
    return list(stated_columns(pair.old)) != [old_names.get(name) for name in stated_columns(pair.new)]


def _is_shuffle(pair: Pair, gained: set[Node]) -> bool:
    """Whether its columns have moved, and one of them now gets what another got."""
    read = {Node(edge.dataset, edge.column) for column in pair.old.columns for edge in column.inputs}
    return bool(gained) and gained <= read and _has_moved(pair)


def _is_filled_in(pair: Pair, side: Side) -> bool:
    """Whether it has its columns from a definition, and not from the step that writes it."""
    steps = side.writers.get(pair.new.name, ())
    return any((step.sql or "")[:6].upper().startswith(("INSERT", "MERGE", "COPY")) for step in steps)


def _spelt(pair: Pair, name: str) -> str:
    column = pair.new.column(name)
    return column.name if column else name


def _listed(nodes: set[Node]) -> str:
    return ", ".join(sorted(map(str, nodes))) or "nothing"
