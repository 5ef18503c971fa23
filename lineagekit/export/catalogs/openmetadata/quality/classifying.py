"""Which of the catalog's tags stand for ours. `PII` and `Tier` are built in, and allow a column one."""

from collections.abc import Iterable
from functools import lru_cache

from lineagekit.analysis.propagation import is_pii
from lineagekit.export.catalogs.openmetadata.addresses import OUR_NAME, Address, address
from lineagekit.model.datasets import Column, Dataset
from lineagekit.model.edges import Network, Node
from lineagekit.model.names import split_name
from lineagekit.model.traversal import reachable

SENSITIVE = address("tag", "PII", "Sensitive")
"""The only tag for which the server masks samples."""
NOT_PERSONAL = (address("tag", "PII", "NonSensitive"), address("tag", "PII", "None"))

_BUILT_IN_PII = {tag.parts[1].lower(): tag for tag in (SENSITIVE, *NOT_PERSONAL)}


def catalog_tags(names: Iterable[str]) -> list[Address]:
    """The tags for one column or table. Of `PII` and of `Tier` it gets the most sensitive."""
    names = list(names)
    tags = dict.fromkeys(map(_tag_address, names))
    pii = [SENSITIVE] if any(map(_is_personal, names)) else [tag for tag in NOT_PERSONAL if tag in tags]
    tiers = sorted((tag for tag in tags if tag.parts[0] == "Tier"), key=lambda tag: tag.fqn.lower())
    return [*pii[:1], *tiers[:1], *(tag for tag in tags if not is_built_in(tag))]


def is_built_in(tag: Address) -> bool:
    return tag.parts[0] in ("PII", "Tier")


def says_not_personal(name: str) -> bool:
    return _tag_address(name) in NOT_PERSONAL


def wrongly_cleared(datasets: Iterable[Dataset]) -> set[Node]:
    """The columns to which a tag that says "not personal" has flowed from only some of their inputs."""
    by_name = {dataset.name: dataset for dataset in datasets}
    cleared: set[Node] = set()
    inherited: dict[Node, Column] = {}
    for dataset in by_name.values():
        for column in dataset.columns:
            if clearing := [tag for tag in column.tags if says_not_personal(tag.name)]:
                node = Node(dataset.name, column.name)
                cleared.add(node)
                if all(tag.origins for tag in clearing):
                    inherited[node] = column
    wrong = [node for node, column in inherited.items() if not _reads_only(column, cleared)]
    if not wrong:
        return set()
    network = Network(by_name)
    return set(reachable(wrong, lambda node: inherited.keys() & network.targets(node)))


def _reads_only(column: Column, nodes: set[Node]) -> bool:
    sources = (Node(edge.dataset, edge.column) for edge in column.inputs)
    return column.confidence != "unknown" and nodes.issuperset(sources)


def _is_personal(name: str) -> bool:
    return _tag_address(name) == SENSITIVE or (is_pii(name) and not says_not_personal(name))


@lru_cache(maxsize=1024)
def _tag_address(name: str) -> Address:
    """`Finance.Audited` is the tag `Audited` of `Finance`. `gold` and `PII.Email` are of our own."""
    first, *rest = [part.text for part in split_name(name)]
    if not rest:
        return address("tag", OUR_NAME, first)
    if first.lower() == "pii":
        letters = "".join(filter(str.isalnum, "".join(rest).lower()))
        return _BUILT_IN_PII.get(letters) or address("tag", OUR_NAME, "_".join([first, *rest]).lower())
    return address("tag", "Tier" if first.lower() == "tier" else first, *rest)
