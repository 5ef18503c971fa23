"""What a build does not know of an edge, and so must leave as the catalog has it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lineagekit.analysis.unread import Unread, may_lack_columns
from lineagekit.export.catalogs.links import Link
from lineagekit.export.catalogs.openmetadata.lineage.details import Code, ColumnFqn
from lineagekit.model.datasets import Column


class Gaps(NamedTuple):
    """Columns are those of the edge's target, by their FQNs."""

    unread: Unread
    has_unread_writer: bool = False
    has_unread_upstream: bool = False
    unknown: frozenset[str] = frozenset()
    inferred: frozenset[str] = frozenset()
    """Those that SQL makes."""
    listed: frozenset[str] | None = None
    """All that are known, where the target may have others."""

    def lacks_a_writer(self, before: Code, now: Code) -> bool:
        """Whether a step that wrote the edge `before` may be one that could not be read `now`."""
        if self.has_unread_writer or not self.unread.failures:
            return self.has_unread_writer
        has_lost_a_file = not before.files or not before.files <= now.files
        if has_lost_a_file and self.unread.hides_files:
            return True
        has_every_statement = 0 < before.statements <= now.statements
        return before.is_in_any(self.unread.files) and (has_lost_a_file or not has_every_statement)

    def may_lack_sources(self, column: str, *, is_same_code: bool) -> bool:
        if column in self.unknown or (self.listed is not None and column not in self.listed):
            return True
        # The same code gives another answer only because less is known of what it reads.
        return is_same_code and (self.has_unread_upstream or column in self.inferred)


def gaps_in(links: Sequence[Link], target_column: ColumnFqn, unread: Unread) -> Gaps:
    """`links` are all between the same two entities."""

    def fqns(columns: Iterable[Column]) -> frozenset[str]:
        return frozenset(filter(None, (target_column(column.name) for column in columns)))

    targets = [link.target for link in links]
    columns: list[Column] = []
    incomplete: list[Column] = []
    for target in targets:
        columns += target.columns
        incomplete += [column for column in target.columns if unread.may_lack_inputs(target, column)]
    has_sql = any(step.sql for link in links for step in link.steps)
    return Gaps(
        unread,
        any(_has_unread_writer(link, unread) for link in links),
        any(target.name in unread.affected for target in targets),
        fqns(incomplete),
        fqns(column for column in columns if column.confidence == "inferred" and has_sql),
        fqns(columns) if any(map(may_lack_columns, targets)) else None,
    )


def _has_unread_writer(link: Link, unread: Unread) -> bool:
    written = {link.target.name, *(name for _, name in link.detour)}
    has_failed = not unread.datasets.isdisjoint(written)
    has_sql = all(step.sql for step in link.steps)
    return link.target.row_confidence == "unknown" and (has_failed or not has_sql)
