"""Edits to SQL that look like slips of the hand, and that only a comparison with the old text shows."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property

from lineagekit.analysis.diff.findings import Refusal
from lineagekit.analysis.diff.matching import Matching, Pair
from lineagekit.analysis.diff.mentions import calls_in, ctes_in, endings_of
from lineagekit.analysis.diff.sides import is_defined, is_unreadable
from lineagekit.model.datasets import Dataset, Step
from lineagekit.model.needs import Need
from lineagekit.model.wording import is_one_slip_from

_UNREADABLE = (
    "It could be read before this edit, and now cannot. That is how a typing slip looks. "
    "If your database runs it, write it another way, or accept this change."
)
_SHORTEST_FOR_A_SLIP = 3


class Slips:
    def __init__(self, matching: Matching) -> None:
        self._matching, self._old, self._new = matching, matching.old, matching.new

    def find(self) -> Iterator[Refusal]:
        yield from ((need, _UNREADABLE) for need in self._new.needs("unread") if self._was_readable(need))
        yield from self._read_past()
        yield from self._misspelt_tables()
        yield from self._misspelt_functions()
        yield from self._renamed_too_far()

    def _was_readable(self, need: Need) -> bool:
        """Whether an unreadable statement has taken the place of one that could be read."""
        if need.is_met is not False:
            return False
        if pair := self._matching.pair_of(need.reader):
            codes = {found.code for found in self._old.diagnostics.get(pair.old.name, ())}
            if is_unreadable(pair.old) and codes & {"unsupported-sql", "syntax-error"}:
                return False
            if self._has_lost_a_statement(pair, need.file):
                return True
        return need.file in self._files_with_losses

    def _has_lost_a_statement(self, pair: Pair, file: str | None) -> bool:
        if pair.old.is_source:
            return is_defined(pair.old) and pair.old.file == file and not pair.new.columns_complete
        return not set(self._old.code_of(pair.old.name) or ()) <= set(self._new.code_of(pair.new.name) or ())

    @cached_property
    def _files_with_losses(self) -> set[str | None]:
        """Those that were read whole, and now define or write less."""
        gone = [dataset for dataset in self._matching.removed if is_defined(dataset)]
        for pair in self._matching.pairs:
            if len(self._old.writers.get(pair.old.name, ())) > len(self._new.writers.get(pair.new.name, ())):
                gone.append(pair.old)
        unread = {need.file for need in self._old.needs("unread")}
        return {file for dataset in gone for file in self._old.files_of(dataset)} - unread

    def _read_past(self) -> Iterator[Refusal]:
        for pair in self._matching.pairs:
            before = self._old.writers.get(pair.old.name, ())
            known = {step.sql for step in before}
            for step in self._new.writers.get(pair.new.name, ()) if before else ():
                if step.sql and step.sql not in known and (causes := _slips_in(step)):
                    need = Need("validity", reader=pair.new.name, file=step.file, line=step.line)
                    earlier = {cause for old in before for cause in _slips_in(old)}
                    yield from ((need, cause) for cause in causes if cause not in earlier)

    def _misspelt_tables(self) -> Iterator[Refusal]:
        added = {
            one.name: one for one in self._matching.added if one.catalog_name and not one.columns_complete
        }
        named = {need.name for need in self._old.needs("table")}
        for need in self._new.needs("table"):
            if not need.is_met and need.name not in self._old.datasets and need.name not in named:
                yield from _misspelt(need, self._named_less[need.file])
        strangers = {name for name, dataset in added.items() if not is_defined(dataset)}
        for pair in self._matching.pairs if strangers else ():
            for name in sorted(strangers.intersection(pair.new.upstream)):
                need, ctes = _need_of(pair.new, name), ctes_in(self._old.sql_of(pair.old.name))
                if name.lower() in ctes:
                    yield need, f"`{name}` was a CTE. Now no CTE and no known table has that name."
                    continue
                dropped = set(pair.old.upstream).difference(map(self._matching.old_name, pair.new.upstream))
                known = [one for one in dropped if self._old.datasets[one].columns_complete]
                yield from _misspelt(need, [*known, *ctes])

    @cached_property
    def _named_less(self) -> dict[str | None, list[str]]:
        """For each file, the project's own tables that it writes or names less often than before."""
        before, after = (
            Counter((need.file, need.name) for need in side.needs("table") if need.is_met)
            for side in (self._old, self._new)
        )
        found: dict[str | None, list[str]] = defaultdict(list)
        for file, name in before - after:
            found[file].append(name or "")
        return found

    def _misspelt_functions(self) -> Iterator[Refusal]:
        for need in self._new.needs("routine"):
            pair = self._matching.pair_of(need.reader)
            if pair and not need.is_met and not self._matching.is_unedited(pair):
                before = Counter(calls_in(self._old.sql_of(pair.old.name)))
                if (need.name or "").rpartition(".")[2] not in before:
                    yield from _misspelt(need, before - Counter(calls_in(self._new.sql_of(pair.new.name))))

    def _renamed_too_far(self) -> Iterator[Refusal]:
        """Replacing a name everywhere also hits a table with no schema, which the project cannot rename."""
        renames: dict[str, list[tuple[str, Dataset]]] = defaultdict(list)
        for pair in self._matching.pairs:
            for old, new in pair.columns:
                if old.name.lower() != new.name.lower():
                    renames[new.name].append((old.name, pair.new))
        for pair in self._matching.pairs if renames else ():
            if not is_defined(pair.new) and not pair.new.columns_complete:
                for column in pair.new.columns:
                    yield from self._followers(pair, column.name, renames.get(column.name, []))

    def _followers(self, outside: Pair, name: str, renames: list[tuple[str, Dataset]]) -> Iterator[Refusal]:
        table = outside.new.name
        is_its_own_rename = any(table in renamed.upstream for _, renamed in renames)
        was = next(
            (old for old, _ in renames if outside.old.column(old) and not outside.new.column(old)), None
        )
        if was and not is_its_own_rename and not outside.old.column(name):
            for reader in map(self._new.datasets.__getitem__, self._new.network.datasets_reading(table)):
                if (table, name) in reader.columns_read():
                    message = (
                        f"It asks `{table}` for `{name}`, but it is another table's `{was}` that was renamed."
                    )
                    yield _need_of(reader, table), message


def _need_of(reader: Dataset, table: str) -> Need:
    return Need("table", table, reader=reader.name, file=reader.file, line=reader.line)


def _slips_in(step: Step) -> list[str]:
    # This brings in sqlglot, which a diff with no edit to SQL does without.
    from lineagekit.sql.parse.leniency import slips_in_text

    return slips_in_text(step.sql or "", step.dialect)


def _misspelt(need: Need, known: Collection[str]) -> Iterator[Refusal]:
    """Names are compared by as many parts as both have."""
    written = endings_of(need.name or "")
    for name in sorted(known):
        *_, (own, other) = zip(reversed(written), reversed(endings_of(name)), strict=False)
        if len(other) >= _SHORTEST_FOR_A_SLIP and is_one_slip_from(own, other):
            yield (
                need,
                f"`{need.name}` is not known, and stands where `{name}` stood. Correct it, or define it.",
            )
            return
