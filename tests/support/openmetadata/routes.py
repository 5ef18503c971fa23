"""The stand-in's API. Each route returns a status and a reply."""

import json
import time

from jsonpatch import apply_patch

from tests.support.openmetadata.store import KINDS, RefusalError, columns, keep_mappings, need, ref

NO_ROUTE = ("HTTP 404 Not Found", 404)
_NARROW_EDITS = {"tags", "owners", "reviewers", "extension", "description", "displayName", "certification"}
_PARENT_FIELDS = {field for _, field, _ in KINDS.values()}


def route(store, method, path, query, body):
    if path == ["system", "version"]:
        return 200, {"version": store.version, "revision": "stand-in", "timestamp": 0}
    if path[0] == "lineage":
        return _lineage(store, method, path[1:], query, body)
    size = 2 if path[0] in ("services", "dataQuality") else 1
    need("/".join(path[:size]) in KINDS, *NO_ROUTE)
    (kind, *parent), rest = KINDS["/".join(path[:size])], path[size:]
    need(kind != "dataContract" or store.release >= (1, 8), *NO_ROUTE)
    match kind, method, rest:
        case (_, "PUT" | "POST", []) | ("testSuite", "PUT" | "POST", ["basic"]):
            status, entity = store.write(method, kind, *parent, body)
            return status, _public(entity, "*")
        case ("testCase", "POST", ["testCaseResults", fqn]) | ("testCase", "PUT", [fqn, "testCaseResult"]):
            need((method == "POST") == (store.release >= (1, 8)), *NO_ROUTE)
            store.validate(body, "api.tests.createTestCaseResult", "CreateTestCaseResult")
            store.results.setdefault(store.named(kind, fqn)["id"], []).insert(0, body | {"testCaseFQN": fqn})
            return 201, body
        case "dataContract", "PUT", [key, "results"]:
            need(store.release >= (1, 9), *NO_ROUTE)
            store.validate(body, "entity.datacontract.dataContractResult", "DataContractResult")
            store.results.setdefault(store.by_id(kind, key)["id"], []).insert(0, body)
            return 200, body
        case ("testCase", "GET", ["testCaseResults", key]) | ("dataContract", "GET", [key, "results"]):
            rows = store.results.get((store.named if size == 2 else store.by_id)(kind, key)["id"], [])
            return 200, {"data": rows, "paging": {"total": len(rows)}}
        case "dataContract", "GET", ["entity"]:
            contract = store.contract_shown_for(query["entityId"])
            need(contract, "no data contract for this entity", 404)
            return 200, _public(contract, "*")
        case _, "GET", []:
            return 200, _page(store, kind, query)
        case _, "GET" | "PATCH" | "DELETE", ["name", key] | [key]:
            find = store.named if len(rest) == 2 else store.by_id
            entity = find(kind, key, deleted=query.get("include") == "all")
            if method == "PATCH":
                is_narrow = all(_NARROW_EDITS.intersection(step["path"].split("/")) for step in body)
                need(is_narrow or store.user != "limited", "operations [EditAll] not allowed", 403)
                entity = store.save(
                    kind, entity["fullyQualifiedName"], entity, apply_patch(entity, body), False
                )
            entity["deleted"] |= method == "DELETE"
            return 200, _public(entity, query.get("fields", "") if method == "GET" else "*")
    raise RefusalError(501, "not modelled")


def _page(store, kind, query):
    parents = {key: value for key, value in query.items() if key in _PARENT_FIELDS}
    rows = [
        entity
        for entity in store.entities.values()
        if entity["_type"] == kind and not entity["deleted"]
        if all(entity.get(key, {}).get("fullyQualifiedName") == fqn for key, fqn in parents.items())
    ]
    start = int(query.get("after", 0))
    end = start + min(int(query.get("limit", 10)), store.largest_page)
    paging = {"total": len(rows), **({"after": str(end)} if end < len(rows) else {})}
    return {
        "data": [_public(entity, query.get("fields", "")) for entity in rows[start:end]],
        "paging": paging,
    }


def _public(entity, fields):
    """Some fields are sent only when `fields` asks for them."""
    optional = set() if fields == "*" else {"tags", "owners", "dataModel", "sourceHash"}
    hidden = optional - set(fields.split(",")) | {"_type"}
    return json.loads(json.dumps(entity), object_hook=lambda o: {k: o[k] for k in o if k not in hidden})


def _lineage(store, method, path, query, body):
    match method, path:
        case "PUT", []:
            store.validate(body, "api.lineage.addLineage", "AddLineageRequest")
            ends = [
                store.by_id(end["type"], end["id"])
                for end in map(body["edge"].get, ("fromEntity", "toEntity"))
            ]
            return _put_edge(store, *ends, body["edge"].get("lineageDetails", {}))
        case "PUT", [kind_a, "name", a, kind_b, "name", b]:
            need(store.release >= (2, 0), *NO_ROUTE)
            return _put_edge(store, store.named(kind_a, a), store.named(kind_b, b), body)
        case "GET", ["getLineageEdge", a, b]:
            need((a, b) in store.edges, "Lineage edge not found", 404)
            return 200, {"edge": store.edges[a, b]}
        case "GET", ["getLineageEdge", kind_a, "name", a, kind_b, "name", b]:
            need(store.release >= (2, 0), *NO_ROUTE)
            ends = store.named(kind_a, a)["id"], store.named(kind_b, b)["id"]
            return _lineage(store, method, ["getLineageEdge", *ends], query, body)
        case "DELETE", [kind_a, a, kind_b, b] if kind_b != "type":
            key = store.by_id(kind_a, a)["id"], store.by_id(kind_b, b)["id"]
            need(store.edges.pop(key, None), "Lineage edge not found", 404)
            _count_between_services(store, key, -1)
            return 200, None
        case "GET", [kind, "name", fqn]:
            return 200, _graph(store, store.named(kind, fqn), query)
        case "GET", [kind, entity_id]:
            return 200, _graph(store, store.by_id(kind, entity_id), query)
    raise RefusalError(501, "not modelled")


def _put_edge(store, source, target, details):
    """Replaces the whole edge. Unknown columns are a 400 before 1.9, and dropped under a 200 since."""

    def known(entity):
        names = {column["fullyQualifiedName"] for column in columns(entity, True)}
        names |= {name.removeprefix(entity["fullyQualifiedName"] + ".") for name in names}
        return lambda name: name in names or need(store.release >= (1, 9), f"Invalid column name {name}")

    store.validate(details, "type.entityLineage", "LineageDetails")
    need(
        store.release >= (1, 13) or "tempLineageTables" not in details, "Unrecognized field tempLineageTables"
    )
    if "pipeline" in details:
        details["pipeline"] = ref(store.by_id(details["pipeline"]["type"], details["pipeline"]["id"]))
    keep_mappings(details, known(source), known(target))
    key = source["id"], target["id"]
    if summary := _count_between_services(store, key, int(key not in store.edges)):
        summary.pop("pipeline", None)
        if store.release < (1, 13) and "pipeline" in details:
            summary["pipeline"] = details["pipeline"]
    stamps = {"updatedBy": store.user, "updatedAt": int(time.time() * 1000)}
    creator = store.edges.get(key, {}).get("createdBy", store.user)
    store.edges[key] = {"source": "Manual", **details, **stamps, "createdBy": creator}
    return 200, None


def _count_between_services(store, key, more):
    """The server keeps an edge of its own between two services, for as long as their entities have one."""
    services = tuple(store.entities[end].get("service", {}).get("id") for end in key)
    if not all(services) or services[0] == services[1]:
        return None
    summary = store.edges.setdefault(services, {"source": "ChildAssets", "assetEdges": 0})
    summary["assetEdges"] += more
    if summary["assetEdges"] < 1:
        del store.edges[services]
    return summary


def _graph(store, root, query):
    found, nodes = {"entity": ref(root), "upstreamEdges": [], "downstreamEdges": []}, set()
    for side, near in (("upstream", 1), ("downstream", 0)):
        depth, level, seen = int(query.get(f"{side}Depth", 1)), {root["id"]}, set()
        need(0 <= depth <= 3, f"{side}Depth must be between 0 and 3")
        for _ in range(depth):
            seen, reached = seen | level, set()
            for ends, details in store.edges.items():
                # Seen from a pipeline, the pipeline is one end of each of its edges.
                if details.get("pipeline", {}).get("id") in level:
                    ends = (ends[0], root["id"]) if near else (root["id"], ends[1])
                if ends[near] in level:
                    edge = {"fromEntity": ends[0], "toEntity": ends[1], "lineageDetails": details}
                    found[f"{side}Edges"].append(edge)
                    reached.add(ends[1 - near])
            nodes, level = nodes | reached, reached - seen
    return {**found, "nodes": [ref(store.entities[node]) for node in sorted(nodes)]}
