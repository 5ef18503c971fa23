"""Rows that go by several names, as those of a partition, a view or a `Distributed` table do."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from lineagekit.model.build.values import Value
from lineagekit.model.build.writes import Write
from lineagekit.model.datasets import Column, Dataset
from lineagekit.model.inputs import STAR, Input, in_order
from lineagekit.model.traversal import reachable

LinkKind = Literal["partition", "heir", "shard", "mirror", "match"]


class Link(NamedTuple):
    """`whole` shows the rows of `part`, each column under its own name.

    A partition or a shard also gets what is written to the whole, and an heir what is changed in it. A
    partition or an heir has the columns of the whole, and the whole of a mirror those of the part.
    """

    whole: str
    part: str
    kind: LinkKind

    def follower_of(self, name: str) -> str | None:
        """The other end, if its columns change with those of `name`."""
        if self.kind == "mirror":
            return self.whole if name == self.part else None
        return self.part if name == self.whole and self.kind in ("partition", "heir") else None

    def passes_on(self, write: Write) -> bool:
        return self.kind in ("partition", "shard") or (self.kind == "heir" and write.effect == "changes")


class Links:
    def __init__(self, links: Iterable[Link] = ()) -> None:
        self._by_end: dict[str, dict[Link, None]] = {}
        for link in links:
            self.add(link)

    def __iter__(self) -> Iterator[Link]:
        return iter(dict.fromkeys(link for links in self._by_end.values() for link in links))

    def of(self, name: str) -> Sequence[Link]:
        return tuple(self._by_end.get(name, ()))

    def add(self, link: Link) -> None:
        if link.whole != link.part:
            for end in (link.whole, link.part):
                self._by_end.setdefault(end, {})[link] = None

    def remove(self, link: Link) -> None:
        for end in (link.whole, link.part):
            self._by_end[end].pop(link, None)

    def with_followers(self, name: str) -> list[str]:
        """`name`, and the tables whose columns change with its own."""
        return list(
            reachable([name], lambda each: filter(None, (k.follower_of(each) for k in self.of(each))))
        )


def renamed_link(link: Link, names: Mapping[str, str]) -> Link:
    return Link(names.get(link.whole, link.whole), names.get(link.part, link.part), link.kind)


def passed_to_parts(write: Write, links: Links) -> Iterator[Write]:
    def parts(name: str) -> Iterator[str]:
        return (link.part for link in links.of(name) if link.whole == name and link.passes_on(write))

    return (write.copied_to(part) for part in reachable([write.target], parts) if part != write.target)


def passed_through_view(write: Write, view: Write) -> Iterator[Write]:
    """What `write` puts into the tables behind a view. Only a plain copy of a column can be written to."""
    if any(row.kind == "group_by" for row in view.rows.inputs):
        return
    tables: dict[str, dict[str, Value]] = {}
    for name, value in write.columns.items():
        shown = view.columns.get(name) or view.columns.get(STAR)
        if shown and len(shown.inputs) == 1 and (edge := min(shown.inputs)).kind == "identity":
            tables.setdefault(edge.dataset, {})[name if edge.column == STAR else edge.column] = value
    if not write.columns:
        tables = {edge.dataset: {} for value in view.columns.values() for edge in value.inputs}
    if len(tables) == 1:
        ((table, columns),) = tables.items()
        rows = write.rows
        if write.effect == "changes":
            rows = rows.including(view.rows._replace(datasets=view.rows.datasets - {table}))
        yield replace(write, target=table, columns=columns, rows=rows, is_copy=True)


def wildcard_links(tables: Sequence[str]) -> Iterator[Link]:
    """BigQuery's `hits_*` is all the `tables` whose names start so."""
    for pattern in (name for name in tables if name.endswith(STAR)):
        prefix = pattern.removesuffix(STAR)
        for table in tables:
            rest = table.removeprefix(prefix)
            if table.startswith(prefix) and "." not in rest and STAR not in rest:
                yield Link(pattern, table, "match")


def add_linked_inputs(whole: Dataset, part: Dataset) -> int:
    """Returns how many columns the two have gained by it."""
    before = len(whole.columns) + len(part.columns)
    if not whole.columns_complete and part.columns_complete and whole.is_source:
        whole.columns += [Column(own.name, own.type) for own in part.columns if not whole.column(own.name)]
    for column in whole.columns:
        if column.name == STAR and part.columns_complete:
            sources = part.columns
        else:
            sources = list(filter(None, [part.presume_column(column.name)]))
        column.inputs = in_order(
            {*column.inputs, *(Input(part.name, own.name, "identity") for own in sources)}
        )
    whole.upstream = tuple(sorted({*whole.upstream, part.name}))
    return len(whole.columns) + len(part.columns) - before
