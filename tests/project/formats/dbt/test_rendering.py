"""Models that dbt has parsed and not compiled."""

import pytest

import lineagekit
from tests.support.dbt_manifests import codes_of, lineage_of, seed, source
from tests.support.dbt_templates import STAFF, parsed, row_inputs_of, template
from tests.support.task_results import assert_pickled_results_give_the_same

FROM_STAFF = " from {{ ref('staff') }}"
TEAMS = seed("teams", "team,lead\nred,1\nblue,2\nred,3\n")
PIVOT = (
    "select id {%% for v in tools.values_in(ref('%s'), '%s') %%}, "
    "max(name = '{{ v }}') as is_{{ v }}{%% endfor %%}"
)


@pytest.fixture
def graph_of(project):
    return lambda *nodes, **more: lineagekit.from_project(project(parsed(STAFF, *nodes, **more)))


def expression_of(graph, column):
    return graph.datasets["db.main.m"].column(column).expression


@pytest.mark.parametrize(
    ("item", "more", "expression"),
    [
        ("{{ tools.double('salary') }}", {}, "salary * 2"),
        ("{{ tools.double('salary') }}", {"adapter": "postgres"}, "salary + salary"),
        (
            "{{ tools.double('id') }}",
            {"macros": "{% macro default__double(x) %}-{{ x }}{% endmacro %}"},
            "-id",
        ),
        (
            "{{ tools.double('id') }}",
            {
                "macros": "{% macro default__double(x) %}-{{ x }}{% endmacro %}",
                "settings": "dispatch: [{macro_namespace: tools, search_order: [tools]}]",
            },
            "id * 2",
        ),
        (
            "{{ sum_to(2) }}",
            {
                "macros": "{% macro sum_to(n) %}"
                "{{ return(sum_to(n - 1) ~ ' + id' if n else '0') }}{% endmacro %}"
            },
            "0 + id + id",
        ),
        ("id + {{ var('n') }} + {{ var('m', 5) }}", {"settings": "vars: {n: 1, p: {n: 2}}"}, "id + 2 + 5"),
        (
            "id + {{ var('n') }}",
            {"settings": """vars: {n: "{{ 1 if target.name == 'prod' else 2 }}"}"""},
            "id + 1",
        ),
        ("id + {{ 1 if var('on') else 2 }}", {"settings": "vars: {'on': no}"}, "id + 2"),
        (
            "'{{ this.name }} {{ config.get('materialized') }} {{ model.name }}' || name",
            {},
            "'m table m' || name",
        ),
        ("id + {{ graph.nodes | length }}", {}, "id + 2"),
        ("{{ context['tools']['double']('id') }}", {}, "id * 2"),
        ("{{ set(['name', 'id', 'name']) | join(' || ') }}", {}, "name || id"),
        ("id + {{ modules.datetime.date(2024, 3, 1).month }}", {}, "id + 3"),
        ("{{ modules.re.sub('_+', ' + ', 'id__salary') }}", {}, "id + salary"),
    ],
)
def test_the_context_of_dbt(graph_of, item, more, expression):
    graph = graph_of(template("m", f"select {item} as x{FROM_STAFF}", STAFF), **more)
    assert (codes_of(graph), expression_of(graph, "x")) == ([], expression)


def test_a_project_may_put_its_own_ref_before_that_of_dbt(graph_of):
    own = "{% macro ref(name) %}{{ return(builtins.ref(name).include(database=false)) }}{% endmacro %}"
    graph = graph_of(template("m", f"select id{FROM_STAFF}", STAFF), macros=own)
    assert 'select id from "main"."staff"' in [step.sql for step in graph.steps]


@pytest.mark.parametrize(("adapter", "names"), [("duckdb", ["id", "name"]), ("snowflake", ["ID", "NAME"])])
def test_the_graph_answers_for_a_models_columns(graph_of, adapter, names):
    star = template("m", "select {{ tools.star(ref('staff'), ['salary']) }}" + FROM_STAFF, STAFF)
    reader = template("reader", "select name from {{ ref('m') }}", star)
    nodes = [node | {"relation_name": f"db.main.{node['name']}"} for node in (STAFF, star, reader)]
    graph = graph_of(*nodes, adapter=adapter)
    assert codes_of(graph) == []
    assert lineage_of(graph, "m") == {name: ("exact", f"staff.{name.lower()}") for name in names}


@pytest.mark.parametrize("adapter", ["duckdb", "snowflake", "bigquery"])
def test_a_cast_to_a_columns_own_type_keeps_it_or_leaves_it_unknown(graph_of, adapter):
    typed = template("typed", "select cast(id as decimal(9, 2)) as id, name from db.raw.people")
    casts = (
        "{% for c in adapter.get_columns_in_relation(ref('typed')) %}"
        "cast(null as {{ c.data_type }}) as {{ c.name }}, {% endfor %}"
    )
    typed["relation_name"] = "db.main.typed"
    graph = graph_of(typed, template("m", f"select {casts} 1 as n", typed), adapter=adapter)
    types = [column.type and str(column.type) for column in graph.datasets["db.main.m"].columns]
    assert (codes_of(graph), types[:2]) == ([], ["decimal(9, 2)", None])


@pytest.mark.parametrize(
    "test",
    [
        "c.is_string()",
        "c.dtype | lower == 'varchar'",
        "'CHAR' in c.data_type",
        "c.data_type | replace(' ', '') == 'VARCHAR'",
        "c.data_type.split('(')[0] == 'VARCHAR'",
        "c.data_type[:3] == 'VAR'",
        "c.data_type in {'VARCHAR': 1}",
        "modules.re.match('VAR', c.data_type)",
        "modules.re.compile('VAR').match(c.data_type)",
        "c.numeric_scale",
        "c.mode == 'REPEATED'",
        "c.fields",
    ],
)
def test_a_choice_by_a_type_that_is_not_known_is_not_exact(graph_of, test):
    code = (
        "select 1 as n {%% for c in adapter.get_columns_in_relation(ref('staff')) if %s %%}, "
        "{{ c.name }}{%% endfor %%}"
    )
    graph = graph_of(template("m", code % test + FROM_STAFF, STAFF))
    assert (codes_of(graph), lineage_of(graph, "m")["n"]) == (["dbt-needs-warehouse"], ("inferred",))


@pytest.mark.parametrize(
    ("other", "confidence"),
    [
        ("", "exact"),
        ("{% elif c.is_number() %}salary", "inferred"),
    ],
)
def test_a_type_that_only_chooses_how_to_cast_leaves_a_model_exact(graph_of, other, confidence):
    code = (
        "{% set c = adapter.get_columns_in_relation(ref('staff'))[0] %}"
        "select cast({% if c.data_type == 'boolean' %}cast(id as int)"
        + other
        + "{% else %}id{% endif %} as text) as x"
    )
    assert lineage_of(graph_of(template("m", code + FROM_STAFF, STAFF)), "m") == {
        "x": (confidence, "staff.id")
    }


def test_the_columns_beside_the_documented_ones_come_from_the_source(graph_of):
    teams = source("teams", "id", unique_id="source.p.hr.teams")
    code = "select {{ tools.star(source('hr', 'teams')) }} from {{ source('hr', 'teams') }}"
    star = template("m", code, teams)
    graph = graph_of(teams, star, template("reader", "select lead from {{ ref('m') }}", star))
    assert codes_of(graph) == ["dbt-needs-warehouse"]
    assert lineage_of(graph, "m")["*"] == ("inferred", "teams.*")
    assert lineagekit.Node("db.raw.teams", "lead") in graph.upstream("db.main.reader.lead")


def test_a_type_that_is_not_known_may_be_passed_on(graph_of):
    code = (
        "select 1 as n {% for c in adapter.get_columns_in_relation(ref('staff')) if c.name == 'id' %}, "
        "cast(id as {{ api.Column.create(c.name, c.data_type).data_type }}) as id{% endfor %}"
    )
    assert lineage_of(graph_of(template("m", code + FROM_STAFF, STAFF)), "m")["id"] == ("exact", "staff.id")


@pytest.mark.parametrize(
    "names",
    [
        "run_query('call names()').columns[0].values()",
        "run_query('execute immediate $$ select 1 $$').columns[0].values()",
        "run_query('set n = 1; select name from db.raw.people').columns[0].values_distinct()",
        "adapter.list_schemas('db')",
    ],
)
def test_any_answer_of_the_warehouse_may_give_columns(graph_of, names):
    code = "select id {%% for name in %s %%}, salary as {{ name }}{%% endfor %%}"
    assert lineage_of(graph_of(template("m", code % names + FROM_STAFF, STAFF)), "m") == {
        "id": ("inferred", "staff.id"),
        "*": ("inferred", "staff.salary"),
    }


@pytest.mark.parametrize(
    ("header", "name"), [('"""default"""', "default"), ("`default`", "default"), ("Team", "Team")]
)
def test_a_seeds_columns_have_the_names_that_the_warehouse_gives_them(graph_of, header, name):
    brands = seed("brands", f"{header}\nred\n")
    star = template("m", "select {{ tools.star(ref('brands')) }} from {{ ref('brands') }}", brands)
    graph = graph_of(brands, star, adapter="postgres")
    assert (codes_of(graph), lineage_of(graph, "m")) == ([], {name: ("exact", f"brands.{name}")})


def test_a_choice_by_a_type_that_is_not_known_may_leave_columns_out(graph_of):
    code = (
        "select 1 as n {% for c in adapter.get_columns_in_relation(ref('staff')) if "
        "c.is_string() %}, {{ c.name }}{% endfor %}"
    )
    texts = template("m", code + FROM_STAFF, STAFF)
    graph = graph_of(texts, template("reader", "select name from {{ ref('m') }}", texts))
    assert codes_of(graph) == ["dbt-needs-warehouse"]


@pytest.mark.parametrize("documented", [(), ("id",)])
def test_the_unknown_columns_of_a_source_cause_no_error(graph_of, documented):
    people = source("people", *documented, unique_id="source.p.hr.people")
    code = (
        "with c as (select {{ tools.star(source('hr', 'people')) }} from {{ source('hr', "
        "'people') }}) select name from c"
    )
    graph = graph_of(people, template("m", code, people))
    assert (codes_of(graph), lineage_of(graph, "m")) == (
        ["dbt-needs-warehouse"],
        {"name": ("inferred", "people.name")},
    )


def test_the_documented_columns_of_a_source_may_not_be_all(graph_of):
    people = source("people", "id", unique_id="source.p.hr.people")
    star = template(
        "m", "select {{ tools.star(source('hr', 'people')) }} from {{ source('hr', 'people') }}", people
    )
    graph = graph_of(people, star, template("reader", "select name from {{ ref('m') }}", star))
    assert codes_of(graph) == ["dbt-needs-warehouse"]
    assert lineage_of(graph, "m")["id"] == ("inferred", "people.id")


@pytest.mark.parametrize("table", ["teams", "staged"])
def test_a_seed_settles_a_query(graph_of, table):
    staged = template(
        "staged", "with t as (select * from {{ ref('teams') }}) select lower(team) as team from t", TEAMS
    )
    graph = graph_of(
        TEAMS, staged, template("m", PIVOT % (table, "team") + FROM_STAFF + " group by 1", STAFF, staged)
    )
    assert codes_of(graph) == []
    assert lineage_of(graph, "m") == {"id": ("exact", "staff.id")} | dict.fromkeys(
        ["is_blue", "is_red"], ("exact", "staff.name")
    )


def test_a_seed_that_a_hook_fills_settles_nothing(graph_of):
    filled = TEAMS | {"config": {"post-hook": [{"sql": "{{ load_from_bucket() }}"}]}}
    graph = graph_of(
        filled, template("m", PIVOT % ("teams", "team") + FROM_STAFF + " group by 1", STAFF, filled)
    )
    assert codes_of(graph) == ["dbt-needs-warehouse"]


def test_columns_that_a_query_names_are_inferred_and_their_readers_are_not_blamed(graph_of):
    wide = template("m", PIVOT % ("staff", "name") + FROM_STAFF + " group by 1", STAFF)
    graph = graph_of(wide, template("reader", "select is_ann from {{ ref('m') }}", wide))
    assert codes_of(graph) == ["dbt-needs-warehouse"]
    assert lineage_of(graph, "m")["is_ann"] == ("inferred", "staff.name")
    assert row_inputs_of(graph, "m") == {"staff.id", "staff.name"}


@pytest.mark.parametrize("use", ["{{ most }}", "'{{ most.strftime('%Y') }}'", "{{ most - 7 }}"])
def test_a_value_from_a_query_leaves_the_columns_known(graph_of, use):
    most = "{% set most = run_query('select max(salary) from ' ~ ref('staff')).rows[0][0] %}"
    graph = graph_of(template("m", f"{most}select name{FROM_STAFF} where id < {use}", STAFF))
    assert (codes_of(graph), lineage_of(graph, "m")) == (
        ["dbt-needs-warehouse"],
        {"name": ("inferred", "staff.name")},
    )
    assert row_inputs_of(graph, "m") == {"staff.id", "staff.salary"}


def test_a_table_that_a_query_names_is_not_made_up(graph_of):
    code = "select x from {{ run_query('select min(name) from ' ~ ref('staff')).rows[0][0] }}"
    graph = graph_of(template("m", code, STAFF))
    assert (graph.datasets["db.main.m"].upstream, lineage_of(graph, "m")) == (
        ("db.main.staff",),
        {"*": ("unknown",)},
    )


@pytest.mark.parametrize(("table", "confidence"), [("staff", "exact"), ("elsewhere", "inferred")])
def test_only_the_projects_own_tables_surely_exist(graph_of, table, confidence):
    code = (
        "{%% if adapter.get_relation('db', 'main', '%s') %%}select id"
        " from db.main.staff{%% else %%}select 0 as id{%% endif %%}"
    )
    assert lineage_of(graph_of(template("m", code % table, STAFF)), "m") == {"id": (confidence, "staff.id")}


def test_a_spine_of_dates_is_exact_at_any_length(graph_of):
    counting = (
        "{% macro default__get_intervals_between(a, b, c) %}{{ run_query('select 1 / 0') }}{% endmacro %}"
    )
    code = "select {{ adapter.dispatch('get_intervals_between')('a', 'b', 'day') }} as n"
    assert codes_of(graph_of(template("m", code), macros=counting)) == []


def test_lines_are_those_of_the_template(graph_of):
    code = (
        "\n\n{# A note\n   of two lines. #}\n{% set names = ['id', 'salary'] -%}"
        "\nselect\n{%- for name in names %}\n"
        "  {{ tools.double(name) }} as {{ name }},\n{%- endfor %}\n  upper(name) as name,\n  nmae\n"
    ) + FROM_STAFF
    graph = graph_of(template("m", code.strip(), STAFF) | {"content": code})
    assert [column.line for column in graph.datasets["db.main.m"].columns] == [8, 8, 10, 11]
    assert [(found.code, found.line) for found in graph.diagnostics] == [("unknown-column", 11)]


def test_ephemeral_models_are_read_in_order_and_keep_their_places(graph_of):
    yearly = template(
        "yearly", "select id,\n  salary * 12 as pay" + FROM_STAFF, STAFF, materialized="ephemeral"
    )
    paid = template(
        "paid", "select * from {{ ref('yearly') }}\nwhere pya > 0", yearly, materialized="ephemeral"
    )
    graph = graph_of(
        yearly,
        paid,
        template(
            "m", "-- A note\nwith c as (select * from {{ ref('paid') }})\nselect pay, -id as x from c", paid
        ),
    )
    assert [(column.file, column.line) for column in graph.datasets["db.main.m"].columns] == [
        ("models/yearly.sql", 2),
        ("models/m.sql", 3),
    ]
    assert [(found.code, found.file, found.line) for found in graph.diagnostics] == [
        ("unknown-column", "models/paid.sql", 2)
    ]


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ("{{ nowhere() }}", "'nowhere' is undefined"),
        ("{{ var('unset') }}", "`unset` has no value"),
        ("{{ exceptions.raise_compiler_error('Not on Sundays') }}", "Not on Sundays"),
        ("{{ adapter.bake() }}", "`Adapter` has no attribute 'bake'"),
        ("{{ ''.__class__.__mro__ }}", "unsafe"),
        ("{{ adapter._warehouse.node_at }}", "unsafe"),
        ("{% for i in range(10 ** 9) %}{% endfor %}", "more than 1,000,000 times"),
        ("{{ 'x' * 10 ** 10 }}", "too large"),
        ("{{ forever() }}", "recursion"),
        ("{% if %}", "Expected an expression"),
    ],
)
def test_a_template_that_fails_keeps_its_parents_and_hides_nothing(graph_of, mistake, cause):
    broken = template("m", f"select\n{mistake}{FROM_STAFF}", STAFF)
    forever = "{% macro forever() %}{{ forever() }}{% endmacro %}"
    graph = graph_of(broken, template("reader", "select x from {{ ref('m') }}", broken), macros=forever)
    (found,) = graph.diagnostics
    assert (found.code, found.file, found.line, cause in found.message) == (
        "dbt-not-compiled",
        "models/m.sql",
        2,
        True,
    )
    assert (graph.datasets["db.main.m"].upstream, graph.datasets["db.main.staff"].is_exact) == (
        ("db.main.staff",),
        True,
    )


def test_the_results_of_rendered_models_can_be_kept(project):
    wide = template(
        "m",
        PIVOT % ("staff", "name") + FROM_STAFF + " group by 1",
        STAFF,
        materialized="incremental",
        unique_key="id",
    )
    assert_pickled_results_give_the_same(project(parsed(STAFF, wide)))
