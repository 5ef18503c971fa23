"""Small dbt projects with hand-made manifests, which have the keys that dbt writes."""

import json

import lineagekit


def node(kind, name, file, alias=None, schema="main", **more):
    package = more.setdefault("package_name", "p")
    return {
        "unique_id": f"{kind}.{package}.{name}",
        "name": name,
        "resource_type": kind,
        "database": "db",
        "schema": schema,
        "alias": alias or name,
        "relation_name": f'"db"."{schema}"."{alias or name}"',
        "original_file_path": file,
        **more,
    }


def reading(*parents):
    return {"depends_on": {"nodes": [parent["unique_id"] for parent in parents]}}


def documented(*columns):
    """Each column is a name, or a dict with one."""
    listed = [{"name": column} if isinstance(column, str) else column for column in columns]
    return {"columns": {column["name"]: column for column in listed}}


def model(name, sql, *parents, file=None, **more):
    code = {"language": "sql", "raw_code": sql, "compiled_code": sql}
    return node("model", name, file or f"models/{name}.sql", **code | reading(*parents) | more)


def seed(name, content, **more):
    return node("seed", name, f"seeds/{name}.csv", content=content, **more)


def source(name, *columns, **more):
    about = {"schema": "raw", "source_name": "hr"} | documented(*columns) | more
    return node("source", name, "models/sources.yml", **about)


def generic_test(name, subject, column=None, config=None, **arguments):
    return {
        "unique_id": f"test.p.{name}",
        "name": name,
        "resource_type": "test",
        "package_name": "p",
        "original_file_path": "models/schema.yml",
        "attached_node": None if subject["resource_type"] == "source" else subject["unique_id"],
        "column_name": column,
        "config": config or {},
        "test_metadata": {"name": name, "kwargs": arguments | ({"column_name": column} if column else {})},
        **reading(subject),
    }


_SECTIONS = {
    "source": "sources",
    "semantic_model": "semantic_models",
    "metric": "metrics",
    "saved_query": "saved_queries",
}


def dbt_files(*nodes, adapter="duckdb"):
    """For the `project` fixture."""
    files = {"dbt_project.yml": "name: p\n"}
    manifest = {"metadata": {"adapter_type": adapter, "project_name": "p"}, "nodes": {}}
    for each in map(dict, nodes):
        content = each.pop("content", each.get("raw_code", ""))
        if content is not None and each["package_name"] == "p":
            files[each["original_file_path"]] = content
        manifest.setdefault(_SECTIONS.get(each["resource_type"], "nodes"), {})[each["unique_id"]] = each
    return files | {"target/manifest.json": json.dumps(manifest)}


def diff_of(old, new):
    return lineagekit.diff_documents(*(lineagekit.from_project(side).to_document() for side in (old, new)))


def codes_of(graph):
    return [found.code for found in graph.diagnostics]


def lineage_of(graph, name):
    """Each column's confidence and inputs. Datasets go by the last parts of their names."""
    return {
        column.name: (
            column.confidence,
            *sorted({f"{edge.dataset.rpartition('.')[2]}.{edge.column}" for edge in column.inputs}),
        )
        for column in graph.datasets[f"db.main.{name}"].columns
    }
