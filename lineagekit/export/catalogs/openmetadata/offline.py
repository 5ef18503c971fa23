"""OpenMetadata requests that need no server: entities are addressed by name."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from lineagekit.export.catalogs.links import Link, StoredLineage
from lineagekit.export.catalogs.openmetadata.addresses import (
    Address,
    dataset_address,
    in_path,
    pipeline_address,
    quoted,
    stored_name,
    with_ancestors,
)
from lineagekit.export.catalogs.openmetadata.bodies import as_far_as_read, creation_body, creation_refs
from lineagekit.export.catalogs.openmetadata.columns import Json
from lineagekit.export.catalogs.openmetadata.lineage.dashboards import (
    EXPOSURE_DETAILS,
    dashboard_address,
    dashboard_body,
    shown_exposures,
)
from lineagekit.export.catalogs.openmetadata.lineage.details import ColumnFqn, lineage_details
from lineagekit.model.datasets import Dataset
from lineagekit.model.document import LineageDocument


def offline_requests(document: LineageDocument) -> dict[str, Any]:
    """The content of `openmetadata.json`: the requests that create every entity and edge, in order."""
    lineage = StoredLineage(document)
    stored = [dataset for dataset in lineage.datasets.values() if dataset.kind != "frame"]
    addresses = {dataset.name: dataset_address(dataset, document.project) for dataset in stored}
    held: dict[Address, list[Dataset]] = defaultdict(list)
    for dataset in stored:
        held[addresses[dataset.name]].append(as_far_as_read(dataset, lineage.unread))
    pipeline = pipeline_address(document.project.name)
    requests = [_creation(address, held[address]) for address in with_ancestors([*held, pipeline])]
    written = [dataset for dataset in stored if not dataset.is_source]
    partly_known = {addresses[dataset.name] for dataset in filter(lineage.unread.may_lack_lineage, written)}
    for source, target, details in _edges(lineage, addresses):
        request = _edge_request(source, target, is_partial=target in partly_known)
        requests.append(request | {"refs": {"pipeline": pipeline.by_name}, "body": details})
    requests += _exposure_requests(document, addresses, pipeline)
    return {"format_version": 1, "requests": requests}


def _exposure_requests(
    document: LineageDocument, addresses: dict[str, Address], pipeline: Address
) -> Iterator[Json]:
    exposures = {dashboard_address(exposure, document): exposure for exposure in shown_exposures(document)}
    for address in with_ancestors(list(exposures)):
        request = _creation(address, [])
        if address not in exposures:
            yield request
            continue
        yield request | {"body": dashboard_body(address, exposures[address])}
        for source in sorted({addresses[name] for name in exposures[address].reads if name in addresses}):
            edge = _edge_request(source, address, is_partial=False)
            yield edge | {"refs": {"pipeline": pipeline.by_name}, "body": dict(EXPOSURE_DETAILS)}


def _edge_request(source: Address, target: Address, *, is_partial: bool) -> Json:
    ends = "/".join(f"{end.type}/name/{in_path(end.fqn)}" for end in (source, target))
    request: Json = {"method": "PUT", "path": f"/v1/lineage/{ends}"}
    # A PUT replaces the edge, so one that is known only in part is sent only where there is none.
    if is_partial:
        request["unless"] = f"/v1/lineage/getLineageEdge/{ends}"
    return request


def lineage_requests(document: LineageDocument) -> list[dict[str, Any]]:
    """An `AddLineageRequest` for each source of each dataset, with names where a server would give ids."""
    lineage = StoredLineage(document)
    addresses = {name: dataset_address(found, document.project) for name, found in lineage.datasets.items()}
    return [
        {"edge": {"fromEntity": source.by_name, "toEntity": target.by_name, "lineageDetails": details}}
        for source, target, details in _edges(lineage, addresses)
    ]


def _creation(address: Address, datasets: list[Dataset]) -> Json:
    request: Json = {"method": "POST", "path": address.collection, "unless": address.path}
    if refs := creation_refs(address):
        request["refs"] = {key: other.by_name for key, other in refs.items()}
    return request | {"body": creation_body(address, datasets)}


def _edges(lineage: StoredLineage, addresses: dict[str, Address]) -> Iterator[tuple[Address, Address, Json]]:
    grouped: dict[tuple[Address, Address], list[Link]] = defaultdict(list)
    for link in lineage.links():
        source, target = addresses.get(link.source.name), addresses.get(link.target.name)
        if source and target and source != target:
            grouped[source, target].append(link)
    for source, target in sorted(grouped, key=lambda ends: (ends[1].parts, ends[0].parts)):
        links = grouped.pop((source, target))
        yield source, target, lineage_details(links, _columns_of(source), _columns_of(target))


def _columns_of(address: Address) -> ColumnFqn:
    prefix = address.fqn
    return lambda name: f"{prefix}.{quoted(stored_name(name))}" if name else None
