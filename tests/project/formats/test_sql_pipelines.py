"""The files of a Databricks pipeline, as a project."""

import lineagekit

NOTEBOOK = "-- Databricks notebook source\n"


def build(folder, dialect="databricks", **files):
    (folder / "lineagekit.toml").write_text(f'dialect = "{dialect}"\n')
    for name, text in files.items():
        (folder / f"{name}.sql").write_text(text)
    return lineagekit.from_project(folder)


def upstream(graph, name):
    return {f"{node.dataset}.{node.column}" for node in graph.upstream(name)}


def test_a_temporary_view_of_a_pipeline_is_seen_by_its_other_files(tmp_path):
    graph = build(
        tmp_path,
        gold="CREATE LIVE TABLE gold AS SELECT * FROM LIVE.clean",
        silver="CREATE TEMPORARY LIVE VIEW clean AS SELECT email AS reach FROM people",
    )
    assert upstream(graph, "gold.reach") == {"clean.reach", "people.email"}
    assert graph.datasets["clean"].kind == "temporary"


def test_a_variable_in_a_string_with_double_quotes_needs_no_value(tmp_path):
    graph = build(tmp_path, bronze='CREATE TABLE bronze AS SELECT id FROM cloud_files("${root}/in", "json")')
    assert not graph.diagnostics
    assert upstream(graph, "bronze.id") == {"${root}/in.id"}


def test_a_variable_in_a_quoted_name_needs_one(tmp_path):
    graph = build(tmp_path, "postgres", v='CREATE VIEW v AS SELECT id FROM "${env}".t')
    assert [found.code for found in graph.diagnostics] == ["unset-variable"]


def test_a_notebook_keeps_its_parameters(tmp_path):
    sql = "CREATE TABLE near AS SELECT id FROM docks_${env} WHERE town IN ({{ towns }})"
    graph = build(tmp_path, near=NOTEBOOK + sql)
    assert not graph.diagnostics
    assert upstream(graph, "near.id") == {"docks_${env}.id"}
