"""What dbt calls its models, seeds, snapshots and sources, whatever their tables are called."""

from collections.abc import Iterable

from lineagekit.model.build.catalog import Catalog
from lineagekit.project.formats.dbt.manifest import Node


def dbt_names(node: Node) -> tuple[str, ...]:
    """Each also has a longer form that starts with the package, for a name that two packages use."""
    if node.resource_type == "source":
        names = [f"{node.source_name}.{node.name}"] if node.source_name else []
    elif version := node.version_text:
        names = [node.name] if version == str(node.latest_version).removesuffix(".0") else []
        names += [f"{node.name}.v{version}", f"{node.name}_v{version.replace('.', '_')}"]
    else:
        names = [node.name]
    longer = [f"{node.package_name}.{name}" for name in names] if node.package_name else []
    return (*names, *longer)


def declare_names(nodes: Iterable[Node], catalog: Catalog) -> None:
    for node in nodes:
        for name in dbt_names(node) if node.is_stored else ():
            catalog.dbt_names.setdefault(name.lower(), set()).add(node.dataset)
