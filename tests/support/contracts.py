"""Small contracts for tests, written as YAML."""

from lineagekit.model.io.yaml_files import parse_yaml

HEADER = {"apiVersion": "v3.1.0", "kind": "DataContract", "id": "c", "version": "1.0.0", "status": "active"}


def values(text):
    return parse_yaml(f"{{{text}}}", "test")


def short(*fields, rest=""):
    """`short("name: a, type: integer", rest="strict: true")`."""
    return {"name": "t", "schema": [values(field) for field in fields], **values(rest)}


def odcs(*properties, table="", rest=""):
    """One table `t`: `odcs("name: a, required: true", table="physicalName: t1", rest="domain: d")`."""
    listed = [values(element) for element in properties]
    return {**HEADER, "schema": [{"name": "t", "properties": listed, **values(table)}], **values(rest)}


def problems(report):
    """What did not pass: each name with its count of failing rows, or its status where it has none."""
    return {r.name: r.fails_count or r.status for r in report.results if r.status != "PASS"}
