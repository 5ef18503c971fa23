{% macro values_of(relation, column) %}
    {% if not execute %}
        {{ return([]) }}
    {% endif %}
    {% set found = run_query("select distinct " ~ column ~ " from " ~ relation ~ " order by 1") %}
    {{ return(found.columns[0].values()) }}
{% endmacro %}

{% macro in_cents(amount) %}
    {{- return(adapter.dispatch("in_cents")(amount)) }}
{% endmacro %}

{% macro default__in_cents(amount) %}round({{ amount }} * 100){% endmacro %}

{% macro duckdb__in_cents(amount) %}cast({{ amount }} * 100 as bigint){% endmacro %}
