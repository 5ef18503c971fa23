"""Small dbt projects as `dbt parse` leaves them: with templates and macros, and no compiled SQL."""

import json
import re

from tests.support.dbt_manifests import dbt_files, model

# These do what dbt's own macros of their names do.
BUILT_IN = """
{% macro run_query(sql) %}{{ return(adapter.execute(sql, fetch=true)[1]) }}{% endmacro %}
{% macro load_relation(r) %}
  {{ return(adapter.get_relation(r.database, r.schema, r.identifier)) }}
{% endmacro %}
{% macro set_sql_header(config) %}{{ config.set('sql_header', caller()) }}{% endmacro %}
"""
TOOLS = """
{% macro star(from, except=[]) -%}
  {% for c in adapter.get_columns_in_relation(from) if c.name | lower not in except -%}
    {{ c.quoted }}{{ ',' if not loop.last }}
  {%- else %}* /* no columns yet */{% endfor %}
{%- endmacro %}
{% macro values_in(from, column) %}
  {{ return(run_query('select distinct ' ~ column ~ ' from ' ~ from ~ ' order by 1').columns[0].values()) }}
{% endmacro %}
{% macro double(x) %}{{ return(adapter.dispatch('double', 'tools')(x)) }}{% endmacro %}
{% macro default__double(x) %}{{ x }} + {{ x }}{% endmacro %}
{% macro duckdb__double(x) %}{{ x }} * 2{% endmacro %}
"""


def template(name, code, *parents, compiled=None, **config):
    return model(name, code, *parents, compiled_code=compiled, config={"materialized": "table"} | config)


def parsed(*nodes, macros="", settings="", adapter="duckdb", catalog=None):
    """For the `project` fixture. `macros` are the project's own, and `settings` more of dbt_project.yml."""
    files = dbt_files(*nodes, adapter=adapter)
    manifest = json.loads(files["target/manifest.json"])
    manifest["macros"] = {
        f"macro.{package}.{found[1]}": {
            "name": found[1],
            "package_name": package,
            "original_file_path": "macros/all.sql",
            "macro_sql": found[0],
        }
        for package, code in {"dbt": BUILT_IN, "tools": TOOLS, "p": macros}.items()
        for found in re.finditer(r"\{% macro (\w+).*?endmacro %\}", code, re.DOTALL)
    }
    files |= {"dbt_project.yml": f"name: p\n{settings}", "macros/all.sql": macros, "models/sources.yml": ""}
    if catalog:
        tables = {
            f"model.p.{name}": {"columns": {column: {"name": column, "type": "INT"} for column in columns}}
            for name, columns in catalog.items()
        }
        files["target/catalog.json"] = json.dumps({"nodes": tables})
    # It is written last, so that it is no older than any file.
    del files["target/manifest.json"]
    return files | {"target/manifest.json": json.dumps(manifest)}


def row_inputs_of(graph, name):
    return {
        f"{edge.dataset.rpartition('.')[2]}.{edge.column}"
        for edge in graph.datasets[f"db.main.{name}"].row_inputs
    }


STAFF = template("staff", "select id, name, salary from db.raw.people")
