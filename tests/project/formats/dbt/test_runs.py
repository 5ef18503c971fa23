"""What differs between runs of a model: increments, targets, the environment, the time, and hooks."""

import json

import pytest

import lineagekit
from tests.support.dbt_manifests import codes_of, diff_of, lineage_of, node, reading
from tests.support.dbt_templates import STAFF, parsed, row_inputs_of, template

FROM_STAFF = " from {{ ref('staff') }}"
SECRET = "tangerine-4711"


@pytest.fixture
def graph_of(project):
    return lambda *nodes, **more: lineagekit.from_project(project(parsed(STAFF, *nodes, **more)))


@pytest.fixture
def changes(project):
    def between(old, new, **more):
        sides = (project(parsed(STAFF, side, **more), str(number)) for number, side in enumerate([old, new]))
        return [(change.column, change.message) for change in diff_of(*sides).changes]

    return between


def incremental(code="select id, name, salary" + FROM_STAFF, **config):
    return template("m", code, STAFF, materialized="incremental", **config)


def snapshot(**config):
    code = {
        "raw_code": "select *" + FROM_STAFF,
        "config": {"materialized": "snapshot", "unique_key": "id"} | config,
    }
    return node("snapshot", "m", "snapshots/m.sql", **code, **reading(STAFF))


def hooked(when, *hooks, code="select id, salary" + FROM_STAFF):
    return template("m", code, STAFF, **{f"{when}-hook": [{"sql": sql} for sql in hooks]})


def test_both_branches_of_an_incremental_model_give_inputs(graph_of):
    code = (
        "select id, {{ 'salary' if is_incremental() else 'id' }} as pay" + FROM_STAFF + " where "
        "{% if is_incremental() %}id > (select max(id) from {{ this }}){% else %}name is not null{% endif %}"
    )
    graph = graph_of(incremental(code))
    assert (codes_of(graph), lineage_of(graph, "m")["pay"]) == ([], ("exact", "staff.id", "staff.salary"))
    assert row_inputs_of(graph, "m") == {"staff.id", "staff.name", "m.id"}


def test_a_mistake_in_the_incremental_branch_is_found(graph_of):
    graph = graph_of(
        incremental("select id" + FROM_STAFF + "\n{% if is_incremental() %}\nwhere idd > 0{% endif %}")
    )
    assert [(found.code, found.line) for found in graph.diagnostics] == [("unknown-column", 3)]


@pytest.mark.parametrize(
    ("model", "columns"),
    [
        (incremental(), []),
        (incremental(unique_key="id"), ["id"]),
        (incremental(unique_key=["id", "lower(name)"]), ["id", "name"]),
        (incremental(unique_key="id", incremental_strategy="append"), []),
        (incremental(incremental_strategy="insert_overwrite", partition_by={"field": "name"}), ["name"]),
        (incremental(incremental_strategy="microbatch", event_time="salary"), ["salary"]),
        (snapshot(strategy="timestamp", updated_at="salary"), ["id", "salary"]),
        (snapshot(strategy="check", check_cols=["name"]), ["id", "name"]),
        (snapshot(strategy="check", check_cols="all"), ["id", "name", "salary"]),
    ],
)
def test_the_columns_by_which_rows_are_kept_are_row_inputs(graph_of, model, columns):
    assert row_inputs_of(graph_of(model), "m") == {
        f"{table}.{name}" for name in columns for table in ("staff", "m")
    }


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (incremental(), incremental(unique_key="id")),
        (incremental(unique_key="id"), incremental(unique_key="name")),
        (incremental(incremental_strategy="append"), incremental(incremental_strategy="merge")),
        (incremental(merge_update_columns=["name"]), incremental(merge_update_columns=["salary"])),
        (template("m", "select id, name, salary" + FROM_STAFF, STAFF), incremental()),
        (snapshot(strategy="check", check_cols=["name"]), snapshot(strategy="check", check_cols=["salary"])),
    ],
)
def test_another_way_to_keep_rows_is_a_change(changes, old, new):
    assert changes(old, new) == [(None, "It changed in how its rows are stored.")]


def test_a_key_in_a_list_and_a_setting_of_no_effect_are_no_change(changes):
    assert changes(incremental(unique_key="id"), incremental(unique_key=["id"], cluster_by="name")) == []


@pytest.mark.parametrize(
    ("test", "when"),
    [
        ("is_incremental()", "on an incremental run"),
        ("flags.FULL_REFRESH", "where flags.FULL_REFRESH is `true`"),
        ("target.name == 'ci'", "where target.name is `ci`"),
        ("target.name != 'prod'", "where target.name has another value"),
        ("target.name | lower in ['ci']", "where target.name is `ci`"),
        ("target.schema.startswith('dev')", "where target.schema is `dev`"),
        ("env_var('STAGE', 'dev') == 'live'", "where env STAGE is `live`"),
        ("var('stage') | lower == 'live'", "where env STAGE is `live`"),
        ("env_var('BACKFILL', '')", "where env BACKFILL has another value"),
        ("env_var('DAYS', '0') | int > 5", "where env DAYS is `6`"),
        ("target.name.startswith(('ci',))", "where target.name is `ci`"),
        ("{'ci': true}.get(target.name)", "where target.name is `ci`"),
        ("{'live': true}[env_var('STAGE', 'dev')]", "where env STAGE is `live`"),
        ("target.name != 'prod' and target.name == 'ci'", "where target.name is `ci`"),
        ("target.name == 'ci' and env_var('A', '') == 'x'", "where env A is `x` and target.name is `ci`"),
        ("not adapter.get_relation('a', 'b', 'c')", "where the warehouse gives other answers"),
    ],
)
def test_an_edit_in_a_branch_that_is_not_taken_is_a_change_of_that_column(changes, test, when):
    old, new = (
        incremental(f"select id, salary {{% if {test} %}}* {n}{{% endif %}} as pay{FROM_STAFF}")
        for n in (2, 3)
    )
    settings = """vars: {stage: "{{ env_var('STAGE', 'dev') }}"}"""
    assert changes(old, new, settings=settings) == [("pay", f"It changed {when}.")]


def test_an_edit_that_all_runs_share_is_one_change(changes):
    code = (
        "select id, salary * %d as pay" + FROM_STAFF + "{%% if is_incremental() %%} where id > 5{%% endif %%}"
    )
    assert [column for column, _ in changes(incremental(code % 2), incremental(code % 3))] == ["pay"]


@pytest.mark.parametrize(
    "value",
    [
        "'{{ env_var('REGION') }}'",
        "'{{ env_var('REGION', 'north') | upper }}'",
        "'in {{ env_var('REGION').split('-')[0] ~ '!' }}'",
        "'{{ 'a' + env_var('REGION') }}{{ '{}'.format(env_var('REGION')) }}{{ '%s' % env_var('REGION') }}'",
        (
            "'{{ tojson([env_var('REGION')]) }} {{ [env_var('REGION')] | join }} {{ "
            "'-'.join([env_var('REGION')]) }}'"
        ),
        "{{ env_var('DAYS') }}",
        "{{ env_var('DAYS') | int * 24 }}",
        "'{{ env_var('REGION') | replace('-', '_') }} {{ local_md5(env_var('REGION')) }}'",
        """{{ "name || 'X'" | replace('X', env_var('REGION')) }}""",
        """{{ "name || 'X'".replace('X', env_var('REGION')) }}""",
        "'{{ var('region') }}'",
        "'{{ invocation_id }}'",
        "'{{ run_started_at }}'",
        "'{{ run_started_at.astimezone(modules.pytz.timezone('UTC')).strftime('%H:%M:%S.%f') }}'",
        "'{{ modules.datetime.datetime.now() - modules.datetime.timedelta(days=env_var('DAYS') | int) }}'",
        "'{{ modules.datetime.datetime.combine(modules.datetime.date.today(), modules.datetime.time(1)) }}'",
    ],
)
def test_run_values_reach_no_output_and_are_no_change(project, monkeypatch, value):
    model = template("m", f"select id, {value} as x{FROM_STAFF}", STAFF)
    root = project(parsed(STAFF, model, settings="""vars: {region: "{{ env_var('REGION') }}"}"""))
    documents = []
    for region, days in [(SECRET, "4711"), ("south", "3")]:
        monkeypatch.setenv("REGION", region)
        monkeypatch.setenv("DAYS", days)
        documents.append(lineagekit.from_project(root).to_document())
    assert (documents[0], documents[0].diagnostics) == (documents[1], [])
    assert "4711" not in documents[0].model_dump_json()


def test_the_environment_decides_a_branch_and_names_a_database(graph_of, monkeypatch):
    monkeypatch.setenv("LAKE", "lake")
    code = "select {{ 'a' if env_var('LAKE') == 'lake' else 'b' }} as x from {{ env_var('LAKE') }}.raw.t"
    assert graph_of(template("m", code)).upstream("db.main.m.x") == [lineagekit.Node("lake.raw.t", "a")]


@pytest.mark.parametrize(
    "code", ["select {{ env_var('COLUMN') }} as x from t", "select x from {{ env_var('UNSET') }}.t"]
)
def test_sql_from_the_environment_is_not_exact(graph_of, monkeypatch, code):
    monkeypatch.setenv("COLUMN", "salary")
    assert lineage_of(graph_of(template("m", code)), "m")["x"][0] == "inferred"


@pytest.mark.parametrize(
    ("test", "x"),
    [
        ("env_var('STAGE') | replace('-', '_') == 'a_b'", ("exact", "staff.salary")),
        ("'a-b' in fromjson(env_var('STAGES'))", ("exact", "staff.salary")),
        ("var(env_var('STAGE'), false)", ("exact", "staff.salary")),
        ("'in ' ~ env_var('STAGE') != 'in c'", ("exact", "staff.salary")),
        ("'in ' ~ env_var('STAGE') == 'in a-b'", ("inferred", "staff.id")),
    ],
)
def test_a_branch_by_what_is_made_of_the_environment_is_right_or_not_exact(graph_of, monkeypatch, test, x):
    monkeypatch.setenv("STAGE", "a-b")
    monkeypatch.setenv("STAGES", '["a-b"]')
    model = template("m", f"select {{{{ 'salary' if {test} else 'id' }}}} as x{FROM_STAFF}", STAFF)
    assert lineage_of(graph_of(model, settings="vars: {a-b: true}"), "m")["x"] == x


def test_columns_from_the_environment_are_no_error_in_a_reader(graph_of):
    model = template("m", "select id, {{ env_var('MORE', 'salary') }}" + FROM_STAFF, STAFF)
    graph = graph_of(model, template("reader", "select salary from {{ ref('m') }}", model))
    assert [(found.code, "Use `var`" in found.message) for found in graph.diagnostics] == [
        ("dbt-needs-warehouse", True)
    ]


def test_a_failure_does_not_quote_the_environment(graph_of, monkeypatch):
    monkeypatch.setenv("DAY", SECRET)
    code = "select '{{ modules.datetime.datetime.strptime(env_var('DAY'), '%Y') }}' as x"
    (found,) = graph_of(template("m", code)).diagnostics
    assert "(`strptime` fails for <env DAY>)" in found.message


def test_a_target_does_not_show_the_environment(project, monkeypatch):
    monkeypatch.setenv("LOADER", SECRET)
    profile = """p: {target: a, outputs: {a: {type: duckdb, user: "{{ env_var('LOADER') }}"}}}"""
    model = template("m", "select '{{ target.user }}' as x")
    graph = lineagekit.from_project(project({"profiles.yml": profile} | parsed(model)))
    assert graph.datasets["db.main.m"].column("x").expression == "'<env LOADER>'"


def test_a_hook_that_is_put_together_in_the_parse_shows_no_run_value(graph_of):
    start = "insert into db.main.log (run) select "
    config = f"""{{{{ config(post_hook="{start}'" ~ invocation_id ~ "'") }}}}"""
    of_the_project = "insert into db.main.sizes (n) select count(id) from {{ this }}"
    graph = graph_of(hooked("post", of_the_project, f"{start}'4711'", code=f"{config} select 1 as id"))
    assert graph.datasets["db.main.log"].column("run").expression == "'<invocation_id>'"
    assert lineage_of(graph, "sizes") == {"n": ("exact", "m.id")}


def test_another_default_for_the_environment_is_a_change(changes):
    old, new = (template("m", f"select {{{{ env_var('DAYS', {days}) }}}} as x") for days in (1, 2))
    assert changes(old, new) == [(None, "It changed in a default of the environment.")]


def test_a_secret_variable_of_the_project_is_hidden(graph_of):
    model = template("m", "select md5(name || '{{ var('pii_salt') }}') as x" + FROM_STAFF, STAFF)
    assert (
        SECRET
        not in graph_of(model, settings=f"vars: {{pii_salt: {SECRET}}}").to_document().model_dump_json()
    )


def test_a_header_is_read_before_the_model(graph_of):
    header = "{% call set_sql_header(config) %}create temp macro taxed(x) as x * 2;{% endcall %}\n"
    graph = graph_of(template("m", header + "select taxed(salary) as pay" + FROM_STAFF, STAFF))
    assert (codes_of(graph), lineage_of(graph, "m")) == ([], {"pay": ("exact", "staff.salary")})
    assert graph.datasets["db.main.m"].column("pay").line == 2


def test_a_hook_that_updates_the_model_gives_inputs(graph_of):
    graph = graph_of(
        hooked("post", "update {{ this }} set salary = r.top from db.raw.rates r where r.id = m.id")
    )
    assert (codes_of(graph), lineage_of(graph, "m")["salary"]) == ([], ("exact", "rates.top", "staff.salary"))


@pytest.mark.parametrize(
    "hook",
    [
        "grant all on {{ this }} to x; insert into db.main.log select sum(salary) as n from {{ this }}",
        "{{ note(this) }}",
    ],
)
def test_a_hook_may_write_another_table(graph_of, hook):
    note = (
        "{% macro note(t) %}{% do run_query('insert into db.main.log select sum(salary) as n "
        "from ' ~ t) %}{% endmacro %}"
    )
    graph = graph_of(
        hooked("post", hook.replace("log select", "log (n) select")),
        macros=note.replace("log select", "log (n) select"),
    )
    assert (codes_of(graph), lineage_of(graph, "log")) == ([], {"n": ("exact", "m.salary")})


def test_a_table_that_a_hook_makes_first_is_followed(graph_of):
    graph = graph_of(
        hooked(
            "pre", "create temp table top as select max(salary) as n" + FROM_STAFF, code="select n from top"
        )
    )
    assert lineagekit.Node("db.main.staff", "salary") in graph.upstream("db.main.m.n")


def test_a_hook_of_the_whole_run_is_read(graph_of):
    code = "insert into db.main.log (n) select count(id) from db.main.staff"
    graph = graph_of(node("operation", "p-on-run-end-0", "./dbt_project.yml", raw_code=code, content=None))
    assert (graph.datasets["db.main.log"].file, lineage_of(graph, "log")) == (
        "dbt_project.yml",
        {"n": ("exact", "staff.id")},
    )


@pytest.mark.parametrize(
    ("hook", "codes"),
    [
        ("grant select, insert, update, delete on {{ this }} to loader", []),
        ("alter table {{ this }} add primary key (id) rely; analyze {{ this }}", []),
        ("{{ apply_masking() }}", []),
        ("delete from {{ this }} where id = {{ nowhere() }}", ["dbt-hook"]),
    ],
)
def test_only_a_hook_that_may_write_unseen_is_reported(graph_of, hook, codes):
    assert codes_of(graph_of(hooked("post", hook))) == codes


@pytest.mark.parametrize(
    ("hook", "changed"),
    [
        ("delete from {{ this }} where salary < N", [None]),
        ("{% if target.name == 'ci' %}delete from {{ this }} where salary < N{% endif %}", [None]),
        ("truncate table db.main.log_N", [None]),
        ("{% if target.name == 'ci' %}grant select on {{ this }} to team_N{% endif %}", []),
    ],
)
def test_an_edited_hook_is_a_change_if_it_moves_data(changes, hook, changed):
    old, new = (hooked("post", hook.replace("N", n)) for n in "01")
    assert [column for column, _ in changes(old, new)] == changed


@pytest.mark.parametrize(
    ("code", "old", "new"),
    [
        ("where id > {{ run_query('select max(id) from db.raw.t')[0][0] - EDIT }}", "2", "3"),
        ("where name > '{{ run_started_at.replace(EDIT=1) }}'", "day", "hour"),
        ("{% do run_query('delete from ' ~ this ~ ' where id < EDIT') if is_incremental() %}", "2", "3"),
    ],
)
def test_an_edit_that_the_first_runs_sql_does_not_show_is_a_change(changes, code, old, new):
    sides = (incremental(f"select id{FROM_STAFF} {code.replace('EDIT', edit)}") for edit in (old, new))
    assert [column for column, _ in changes(*sides)] == [None]


@pytest.mark.parametrize(
    ("model", "compiled"),
    [
        (
            incremental(
                "select count(id) as n" + FROM_STAFF + "{% if is_incremental() %} where id > 5{% endif %}",
                unique_key="n",
            ),
            where,
        )
        for where in (
            'select count(id) as n from "db"."main"."staff"',
            'select count(id) as n from "db"."main"."staff" where id > 5',
        )
    ]
    + [
        (
            template("m", "select '{{ env_var('A') }}' as x, {{ env_var('B') }} as y"),
            "select 'north' as x, 3 as y",
        ),
        (hooked("post", "delete from {{ this }} where id < 0"), 'select id, salary from "db"."main"."staff"'),
    ],
)
def test_a_document_of_one_compiled_run_shows_no_change(project, model, compiled):
    stored = lineagekit.from_project(
        project(parsed(STAFF, template("m", compiled, STAFF)), "old")
    ).to_document()
    saved = json.loads(stored.model_dump_json())
    for dataset in saved["datasets"]:
        dataset.pop("variants", None)
    now = lineagekit.from_project(project(parsed(STAFF, model))).to_document()
    assert lineagekit.diff_documents(lineagekit.LineageDocument.model_validate(saved), now).changes == ()
