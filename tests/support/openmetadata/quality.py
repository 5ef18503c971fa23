"""A project whose one contract gives rules and tags, and what people do to those in the catalog."""

import json

import lineagekit

TABLE, COPY = "wh.db.raw.t", "wh.db.main.copy"
OURS = "lineagekitRule"
SETTINGS = 'name = "{}"\ndialect = "duckdb"\nservice = "wh"\ndatabase = "db"\ncontracts = ["*.yaml"]\n'


def files(*checks, name="shop", n=None, **terms):
    """`n` holds more settings for the column of that name."""
    schema = [{"name": "n", "type": "integer", **(n or {})}, {"name": "m", "type": "integer"}]
    contract = {"name": "t", "namespace": "raw", "schema": schema, "checks": checks} | terms
    return {
        "lineagekit.toml": SETTINGS.format(name),
        "t.yaml": json.dumps(contract),
        "copy.sql": "CREATE TABLE main.copy AS SELECT n FROM raw.t",
    }


def push_twice(server, catalog, root, **options):
    """The first one's report. The second must write nothing."""
    document = lineagekit.from_project(root).to_document()
    report = catalog.push(document, create_missing=True, **options)
    assert report.failures == ()
    server.received.clear()
    assert catalog.push(document, create_missing=True, **options).ok
    assert server.writes() == []
    return report


def live_cases(server):
    """By their names below the table."""
    cases = server.all("testCase")
    return {fqn.removeprefix(f"{TABLE}."): case for fqn, case in cases.items() if not case["deleted"]}


def parameters(case):
    return {given["name"]: given["value"] for given in case["parameterValues"]}


def set_fields(server, collection, entity, **fields):
    patch = [{"op": "add", "path": f"/{key}", "value": value} for key, value in fields.items()]
    server.curate("PATCH", collection, entity["id"], body=patch)


def label(server, tag, state="Confirmed"):
    """That of a tag, which is made first."""
    group, name = tag.split(".")
    server.curate("PUT", "classifications", body={"name": group, "description": "Theirs"})
    server.curate("PUT", "tags", body={"name": name, "classification": group, "description": "Theirs"})
    return {"tagFQN": tag, "source": "Classification", "labelType": "Automated", "state": state}


def tags_on(server, fqn=TABLE):
    """Those of the table, and those of its first column."""
    table = server.table(fqn)
    return tuple({found["tagFQN"] for found in holder["tags"]} for holder in (table, table["columns"][0]))


def set_column_tags(server, *labels, fqn=TABLE):
    set_fields(server, "tables", server.table(fqn), **{"columns/0/tags": list(labels)})
