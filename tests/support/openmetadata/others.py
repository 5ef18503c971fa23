"""What connectors and people do to an edge."""

import copy


def pairs_of(details):
    return {
        (source, mapping["toColumn"])
        for mapping in details.get("columnsLineage", [])
        for source in mapping["fromColumns"]
    }


def connector_adds(server, source, target, sources, column):
    """As the SDK's `add_lineage` merges: it keeps the pipeline, and drops every `function`."""
    details = _editable(server, source, target) or {"source": "QueryLineage", "sqlQuery": "SELECT theirs"}
    mappings = [
        (tuple(found["fromColumns"]), found["toColumn"]) for found in details.get("columnsLineage", [])
    ]
    mappings.append((tuple(f"{source}.{name}" for name in sources), f"{target}.{column}"))
    merged = [{"fromColumns": list(names), "toColumn": fed} for names, fed in sorted(set(mappings))]
    server.add_edge(source, target, **details | {"columnsLineage": merged})


def person_draws(server, source, target, name, column):
    """As the UI does: the source joins the column's mapping, if it has one."""
    details = _editable(server, source, target)
    mappings, fed = details.setdefault("columnsLineage", []), f"{target}.{column}"
    if mapping := next((found for found in mappings if found["toColumn"] == fed), None):
        mapping["fromColumns"].append(f"{source}.{name}")
    else:
        mappings.append({"fromColumns": [f"{source}.{name}"], "toColumn": fed})
    server.add_edge(source, target, **details)


def person_sets(server, source, target, /, **fields):
    server.add_edge(source, target, **_editable(server, source, target) | fields)


def _editable(server, source, target):

    details = copy.deepcopy(server.edges().get((source, target), {}))
    return {key: details[key] for key in details.keys() - {"createdBy", "updatedBy", "updatedAt"}}
