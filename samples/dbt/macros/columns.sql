{# These ask the warehouse which columns a table has, as dbt_utils' star and union_relations do. #}

{% macro columns_except(relation, hidden) %}
    {%- for column in adapter.get_columns_in_relation(relation) if column.name not in hidden -%}
        {{ column.quoted }}{{ ", " if not loop.last }}
    {%- else -%}
        *
    {%- endfor -%}
{% endmacro %}

{% macro union_by_name(relations) %}
    {%- set types = {} -%}
    {%- for relation in relations -%}
        {%- for column in adapter.get_columns_in_relation(relation) -%}
            {%- do types.setdefault(column.name, column.data_type) -%}
        {%- endfor -%}
    {%- endfor -%}
    {%- for relation in relations %}
        {%- set own = adapter.get_columns_in_relation(relation) | map(attribute="name") | list %}
        select
        {%- for name, type in types.items() %}
            cast({{ name if name in own else "null" }} as {{ type }}) as {{ name }}{{ "," if not loop.last }}
        {%- endfor %}
        from {{ relation }}
        {{ "union all" if not loop.last }}
    {%- endfor %}
{% endmacro %}
