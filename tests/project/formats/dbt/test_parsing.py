"""Projects with nothing but their code, which the real dbt parses."""

import sys

import pytest

import lineagekit
from tests.support.dbt_runs import run_dbt
from tests.support.diffs import commit
from tests.support.documents import extracted, findings_of, inputs_of, names_of
from tests.support.tiers import need_module

pytestmark = pytest.mark.dbt
SECRET = "tangerine-4711"
SHOP = {
    "dbt_project.yml": "name: shop\nprofile: shop\n",
    "models/orders.sql": "select id, net, tax from raw.orders",
    "models/totals.sql": "select sum(net) as net from {{ ref('orders') }}",
}
PROFILE = "shop:\n  target: dev\n  outputs:\n    dev: {type: duckdb, path: store.duckdb, schema: %s}\n"
PACKAGE = {
    ".gitignore": "target/\ndbt_packages/\nlogs/\nprofiles.yml\n.user.yml\n",
    "profiles.yml": PROFILE % "mine",
    "packages.yml": "packages:\n  - local: vendor/kit\n",
    "vendor/kit/dbt_project.yml": "name: kit\nvars: {rate: 2}\n",
    "vendor/kit/macros/scaled.sql": "{% macro scaled(x) %}{{ x }} * 2{% endmacro %}",
    "vendor/kit/models/rates.sql": "select {{ var('rate') }} * base as rate from raw.rates",
    "models/totals.sql": "select {{ kit.scaled('net') }} as net from {{ ref('orders') }}",
}


@pytest.fixture(autouse=True)
def no_profiles_at_home(monkeypatch, tmp_path):
    need_module("dbt")
    monkeypatch.setenv("HOME", str(tmp_path))


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_fresh_clone_needs_only_a_dialect_and_is_left_as_it_is(cli, project, tmp_path):
    root = project(SHOP)
    before = files_in(tmp_path)
    document = extracted(cli, root, "--dialect", "duckdb")
    assert inputs_of(document, "shop.main.totals") == {"net": ["shop.main.orders.net"]}
    assert files_in(tmp_path) == before


def test_the_settings_give_names_and_variables(cli, project):
    settings = 'dialect = "duckdb"\ndatabase = "lake"\nschema = "gold"\n[vars]\nmoney = "tax"\n'
    totals = "select {{ var('money') }} as x from {{ ref('orders') }}"
    document = extracted(cli, project(SHOP | {"lineagekit.toml": settings, "models/totals.sql": totals}))
    assert inputs_of(document, "totals") == {"x": ["orders.tax"]}


def test_the_users_profile_gives_the_names_and_is_not_connected_to(cli, project, tmp_path):
    project({"profiles.yml": PROFILE % "\"{{ env_var('UNSET_SCHEMA') }}\""}, ".dbt")
    root = project(
        SHOP | {"models/totals.sql": "select net from {{ target.database }}.{{ target.schema }}.orders"}
    )
    assert inputs_of(extracted(cli, root), "store.unset_schema.totals") == {
        "net": ["store.unset_schema.orders.net"]
    }
    assert list(tmp_path.rglob("*.duckdb")) == []


def test_the_environment_reaches_no_output(cli, project, monkeypatch):
    monkeypatch.setenv("API_TOKEN", SECRET)
    monkeypatch.setenv("TEAM", SECRET)
    files = {
        "models/orders.sql": "{{ config(tags=[env_var('API_TOKEN')]) }}"
        "select 1 as net, '{{ env_var('UNSET') }}' as x",
        "models/about.yml": "models:\n  - name: orders\n    description: \"Of {{ env_var('TEAM') }}\"\n",
    }
    document = extracted(cli, project(SHOP | files), "--dialect", "duckdb")
    assert (findings_of(document), SECRET in str(document), "Of <env TEAM>" in str(document)) == (
        [],
        False,
        True,
    )


ABOUT_A_REGION = """\
models:
  - name: orders
    description: |
      Sold in
      {{ env_var('REGION') }}, says {{ var('who', 'Sales') }}
    config:
      contract: {enforced: true}
      tags: ["{{ env_var('REGION') }}", daily]
      meta: {owner: "team-{{ env_var('REGION') }}", region: "{{ env_var('REGION') }}"}
    columns:
      - name: net
        data_type: text
        description: "In {{ target.external_root }}"
        constraints: [{type: check, expression: "net <> '{{ env_var('REGION') }}'"}]
exposures:
  - {name: board, type: dashboard, url: "https://{{ env_var('REGION') }}.test", owner: {name: Sales}}
"""


def test_a_variable_that_also_decides_a_branch_reaches_no_output(cli, project, monkeypatch):
    monkeypatch.setenv("REGION", SECRET)
    files = {
        "profiles.yml": PROFILE % "main, external_root: \"{{ env_var('REGION') }}\"",
        "dbt_project.yml": SHOP["dbt_project.yml"] + "models: {+meta: {area: \"{{ env_var('REGION') }}\"}}",
        "models/about.yml": ABOUT_A_REGION,
        "models/orders.sql": "select '{{ config.get('meta').region }} {{ model.meta.area }}' as net",
        "models/totals.sql": "select {{ 'net' if env_var('REGION') | length > 9 else 0 }} as net "
        "from {{ ref('orders') }}",
        "models/own.sql": "{{ config(tags=['a', 'in_' ~ env_var('REGION')], "
        "meta={'owner': env_var('REGION', 'eu')}) }} select 1 as x",
        "tests/far.sql": "{{ config(where=env_var('REGION')) }} select * from {{ ref('orders') }}",
    }
    document = extracted(cli, project(SHOP | files))
    assert (findings_of(document), SECRET in str(document)) == ([], False)
    assert inputs_of(document, "store.main.totals") == {"net": ["store.main.orders.net"]}
    assert "'Sold in\\n<env REGION>, says Sales'" in str(document)


@pytest.mark.parametrize(
    ("files", "arguments", "cure"),
    [
        ({}, [], "`--dialect snowflake`"),
        ({}, ["--dialect", "teradata"], "`pip install dbt-teradata`"),
        (PACKAGE, [], "`dbt deps`"),
        (
            {"dbt_project.yml": "name: shop\nprofile: shop\nmodel-paths: 3"},
            ["--dialect", "duckdb"],
            "`dbt parse` failed",
        ),
    ],
)
def test_what_is_missing_is_named_with_its_cure(cli, project, files, arguments, cure):
    outcome = cli("extract", project(SHOP | files), *arguments)
    assert (outcome.code, cure in outcome.err, "Traceback" in outcome.err) == (1, True, False)


def test_files_that_dbt_refuses_do_not_hide_the_others(cli, project):
    files = {
        "models/lost.sql": "select * from {{ ref('nowhere') }}",
        "models/slip.sql": "select {% if %}",
        "models/after.sql": "select x from {{ ref('slip') }}",
        "models/about.yml": f"models: [\n  password: {SECRET}\n  a: b",
    }
    root = project(SHOP | files)
    document = extracted(cli, root, "--dialect", "duckdb", code=1)
    refused = [file for code, file, _ in findings_of(document) if code == "dbt-refused"]
    assert refused == ["models/about.yml", "models/lost.sql", "models/slip.sql"]
    assert inputs_of(document, "shop.main.totals") == {"net": ["shop.main.orders.net"]}
    assert inputs_of(document, "shop.main.after") == {"x": ["shop.main.slip.x"]}
    assert (SECRET in str(document), (root / "models/slip.sql").read_text()) == (
        False,
        files["models/slip.sql"],
    )


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot confine another program")
def test_dbt_cannot_write_outside_its_scratch_folder(cli, project, monkeypatch, tmp_path):
    script = '#!/bin/sh\necho x > left-behind || echo "It could not"\nexit 1\n'
    (project({"dbt": script}, "bin") / "dbt").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    root = project(SHOP)
    assert "It could not" in cli("extract", root, "--dialect", "duckdb").err
    assert not (root / "left-behind").exists()


@pytest.fixture
def repository(project):
    root = project(SHOP | PACKAGE)
    run_dbt(root, "deps")
    return commit(root)


def test_a_package_has_its_own_variables_and_files(repository):
    rate = lineagekit.from_project(repository).datasets["store.mine.rates"].column("rate")
    assert (rate.expression, rate.file) == ("2 * base", "vendor/kit/models/rates.sql")


def test_a_revision_is_compared_with_nothing_committed_but_the_code(cli, repository):
    run_dbt(repository, "compile")
    assert cli("diff", "main", ".", cwd=repository).out.startswith("No change")
    (repository / "vendor/kit/macros/scaled.sql").write_text("{% macro scaled(x) %}{{ x }} * 3{% endmacro %}")
    outcome = cli("diff", "main", ".", cwd=repository)
    assert (outcome.code, "net * 2" in outcome.out, "net * 3" in outcome.out) == (0, True, True)
    (repository / "models/orders.sql").write_text("select id, tax from raw.orders")
    outcome = cli("diff", "main", ".", cwd=repository)
    assert (outcome.code, "models/totals.sql:1" in outcome.out) == (1, True)


def test_a_revision_with_a_package_that_is_gone_is_still_compared(cli, repository):
    (repository / "packages.yml").write_text("packages:\n  - local: vendor/kit\n  - local: vendor/gone\n")
    commit(repository)
    (repository / "packages.yml").write_text(PACKAGE["packages.yml"])
    outcome = cli("diff", "main", ".", cwd=repository)
    assert (outcome.code, "main lists other dbt packages" in outcome.out + outcome.err) == (0, True)


def test_a_revision_that_cannot_be_parsed_is_no_pass(cli, project):
    outcome = cli("diff", "main", ".", cwd=commit(project(SHOP)))
    assert (outcome.code, "`--dialect snowflake`" in outcome.err) == (2, True)


def test_a_project_in_a_subfolder_joins_other_sql(cli, project):
    files = {f"warehouse/{name}": text for name, text in SHOP.items()}
    root = project(files | {"reports/top.sql": "SELECT net FROM shop.main.totals"})
    assert cli("init", "--dialect", "duckdb", cwd=root).code == 0
    assert names_of(extracted(cli, root)) == ["raw.orders", "shop.main.orders", "shop.main.totals", "top"]
