"""Each workaround's example is read rightly, and would not be without it."""

import pytest
import sqlglot

import lineagekit
from lineagekit.sql.dialects import find_dialect
from lineagekit.sql.parse.workarounds import tables
from lineagekit.sql.parse.workarounds.entries import Table
from lineagekit.sql.parse.workarounds.gaps import GAPS
from tests.support import sql_cases

SCHEMA = sql_cases.SCHEMA | {
    "w": dict.fromkeys(["any", "cross", "current_date", "grant", "interval"], "INT"),
    "pipeline.events": {"e": "INT"},
}
UNKNOWN_FILES = ("unknown-schema", "unknown-position")
"""What is rightly said of a file whose columns are not known."""
COPIED = {"dst": "x = t.a; y = t.b |"}
V_IS_A = {"result": "v = t.a |"}

EXPECTED = {
    "table_as_query": ("spark", {"result": "x = dst.x; y = dst.y |"}),
    "explain_as_its_change": ("postgres", COPIED),
    "replace_as_insert": ("mysql", COPIED),
    "without_column_qualifiers": ("oracle", {"dst": "x = t.b; y = t.a |"}),
    "with_each_dropped_column_apart": ("oracle", {"v": "a = t.a |"}),
    "without_priority": ("mysql", COPIED),
    "without_by_position": ("duckdb", COPIED),
    "without_overriding": ("postgres", COPIED),
    "updated_query_as_cte": ("oracle", {"dst": "x = dst.y |"}),
    "remove_duplicates_as_branch": ("redshift", {"dst": "x = log.p; y = log.q | dst.x log.p"}),
    "delete_where_as_branch": ("oracle", {"dst": "y = t.b | dst.x t.a t.c"}),
    "without_top": ("tsql", {"dst": "x = dst.y |"}),
    "with_compound_assignments_spelt_out": ("tsql", {"dst": "x = dst.x dst.y |"}),
    "without_first_of_two_froms": ("tsql", {"dst": " | dst.x t.a"}),
    "unload_as_copy": ("redshift", {"out.csv": "a = t.a |"}),
    "into_outfile_as_copy": ("mysql", {"out.csv": "a = t.a |"}),
    "bulk_insert_as_copy": ("tsql", {"dst": "x? = in.csv.x; y? = in.csv.y |"}),
    "load_data_as_copy_or_insert": ("mysql", {"dst": "x? = in.csv.*; y? = in.csv.* |"}),
    "mutation_as_update": ("clickhouse", {"dst": "x = dst.y | dst.y"}),
    "with_the_word_column": ("postgres", {"v": "z = t.a |"}),
    "set_schema_as_rename": ("postgres", {"archive.v": "a = t.a |"}),
    "moved_rows_as_insert": ("tsql", {"dst": "x = log.p; y = log.q |"}),
    "replace_table_as_create": ("databricks", {"v": "a = t.a |"}),
    "stream_or_synonym_as_view": ("oracle", {"v": "x = dst.x; y = dst.y |"}),
    "without_live_schema": ("databricks", {"v": "e = pipeline.events.e |"}),
    "without_streams": ("databricks", {"result": "a = t.a |"}),
    "without_streams_of_a_pipeline": ("spark", {"v": "a = t.a |"}),
    "with_variables_in_names": ("databricks", {"result": "a = t_${env}.a |"}),
    "flow_as_its_change": ("databricks", COPIED),
    "own_flow_as_query": ("databricks", {"v": "a = t.a |"}),
    "pipeline_table_as_plain": ("databricks", {"v": "a = t.a |"}),
    "without_expectations": ("databricks", {"v": "a = t.a; z = t.a | t.a"}),
    "changes_as_insert": ("databricks", {"v": "a = t.a; c = t.c | t.a t.b"}),
    "watermark_as_filter": ("databricks", {"result": "a = t.a | t.b"}),
    "openrowset_as_file_reader": ("tsql", {"result": "a = in.csv.a |"}),
    "with_match_recognize_as_keyword": ("bigquery", {"result": "m = t.b | t.a t.c"}),
    "with_keywords_as_columns": ("sqlite", {"result": "v = w.cross |"}),
    "with_pipelines_as_steps": ("bigquery", {"result": "b = t.c; c = t.c |"}),
    "with_bars_as_pipes": ("spark", {"result": "a = t.a | t.c"}),
    "with_table_arguments_as_queries": ("bigquery", {"result": "a = t.a |"}),
    "with_limit_among_the_keys": ("clickhouse", {"result": "a = t.a | t.b"}),
    "with_expressions_as_pipelines": ("bigquery", {"result": "v = t.a t.b |"}),
    "privacy_unit_as_key": ("bigquery", {"result": "v = t.b | t.a t.c"}),
    "inner_where_as_filter": ("bigquery", {"result": "v = t.a t.b |"}),
    "flashback_as_time_travel": ("oracle", {"result": "a = t.a | u.d"}),
    "with_names_after_dots": ("postgres", {"result": "v = w.current_date |"}),
    "with_interval_as_operand": ("trino", {"result": "v = w.interval |"}),
    "with_interval_as_summand": ("postgres", {"result": "v = w.interval |"}),
    "without_recurring": ("duckdb", {"result": "v = t.b | t.a t.b"}),
    "with_frequencies_kept": ("spark", {"result": "v = t.a t.b |"}),
    "with_foreign_keywords_as_names": ("sqlite", {"result": "v = w.any |"}),
    "with_defined_functions_as_plain_calls": ("duckdb", {"result": "v = t.a t.b u.d |"}),
    "with_json_arrows": ("postgres", {"result": "v = n.doc |"}),
    "with_plain_unicode_strings": ("postgres", V_IS_A),
    "with_empty_binary_as_string": ("tsql", V_IS_A),
    "with_json_kind_as_string": ("tsql", V_IS_A),
    "without_case_attributes": ("teradata", V_IS_A),
    "with_money_as_number": ("tsql", V_IS_A),
    "with_digits_ungrouped": ("postgres", V_IS_A),
    "with_adjacent_strings_joined": ("postgres", V_IS_A),
    "with_plain_parameters": ("oracle", V_IS_A),
    "with_typed_strings_bare": ("postgres", V_IS_A),
    "with_null_spelt_out": ("mysql", V_IS_A),
    "with_sequence_as_call": ("mysql", V_IS_A),
    "with_interval_keyword": ("hive", V_IS_A),
    "with_comparisons_closed_up": ("oracle", V_IS_A),
    "with_negated_comparisons": ("tsql", V_IS_A),
    "with_operators_called_by_name": ("postgres", V_IS_A),
    "with_arithmetic_in_signs": ("oracle", V_IS_A),
    "with_multisets_joined": ("oracle", V_IS_A),
    "with_tests_as_null_tests": ("oracle", V_IS_A),
    "with_membership_as_comparison": ("oracle", V_IS_A),
    "without_factorial": ("duckdb", V_IS_A),
    "with_plain_regexp": ("hive", V_IS_A),
    "with_subscript_after_column": ("spark", V_IS_A),
    "without_attributes": ("teradata", V_IS_A),
    "with_foreign_types_unknown": ("oracle", V_IS_A),
    "without_json_options": ("postgres", V_IS_A),
    "with_json_pairs_as_items": ("tsql", V_IS_A),
    "without_character_set": ("oracle", V_IS_A),
    "with_unkeyed_object_as_array": ("oracle", V_IS_A),
    "with_computed_xml_names_as_arguments": ("oracle", V_IS_A),
    "without_xml_options": ("oracle", V_IS_A),
    "with_instruction_name_as_string": ("postgres", V_IS_A),
    "without_conversion_default": ("oracle", V_IS_A),
    "with_unique_as_distinct": ("oracle", V_IS_A),
    "with_collation_as_call": ("postgres", V_IS_A),
    "with_similar_as_arguments": ("postgres", V_IS_A),
    "without_variadic": ("postgres", V_IS_A),
    "without_select_options": ("mysql", V_IS_A),
    "without_locking": ("teradata", V_IS_A),
    "without_sample_size": ("hive", V_IS_A),
    "without_external_functions": ("athena", V_IS_A),
    "with_plain_sort_order": ("postgres", {"result": "v = t.a | t.b"}),
    "with_plain_json_columns": ("mysql", {"result": "v = n.doc | n.doc"}),
    "without_table_hints": ("tsql", COPIED),
    "without_modifiers": ("mysql", {"dst": " | dst.x"}),
    "without_settings": ("clickhouse", {"dst": "x = dst.y | dst.y"}),
    "with_plain_join_kinds": ("clickhouse", {"result": "v = t.a | t.a u.a"}),
    "with_as_before_lateral_columns": ("spark", {"result": "v = n.xs | n.xs"}),
    "with_pivot_keys_bracketed": ("spark", {"result": "v = t.a t.b t.c |"}),
    "without_group_order": ("mysql", {"result": "v = t.a | t.b"}),
    "with_pivot_as_subquery": ("duckdb", {"result": "c = t.c; 1 = t.a t.b | t.c"}),
    "with_numbered_temporary_as_name": ("tsql", {"#1": "a = t.a |", "result": "v = #1.a |"}),
    "without_xml_namespaces": ("tsql", COPIED),
    "with_deleted_tables_by_name": ("mysql", {"dst": " | dst.x"}),
    "without_label": ("doris", COPIED),
    "without_if_not_exists": ("hive", COPIED),
    "without_directory_format": ("spark", {"out": "a = t.a |"}),
    "without_star_in_delete": ("exasol", {"dst": " | dst.x"}),
    "without_stream_options": ("postgres", {}),
    "without_load_options": ("bigquery", {"dst": "x = in.avro.x; y = in.avro.y |"}),
    "without_late_if_not_exists": ("snowflake", {"v": "z = t.a |"}),
    "with_column_after_drop": (None, {"v": "a = t.a |"}),
    "with_rename_to": ("mysql", {"v": "a = t.a |"}),
    "without_table_options": ("snowflake", {"v": "z = t.a |"}),
    "without_alter_options": ("postgres", {"v": "y = t.a; z = t.b |"}),
    "with_window_as_name": ("spark", {"result": "v = t.b | t.a"}),
    "with_paths_unnested": ("bigquery", {"result": "x = n.xs; i = n.xs | n.xs"}),
    "with_keywords_as_names": ("duckdb", {"result": "v = w.grant |"}),
    "with_closing_table_as_query": ("spark", {"dst": "x = log.p t.a; y = log.q t.b |"}),
    "with_plain_format_name": ("snowflake", {"dst": "x? = @landing.x; y? = @landing.y |"}),
    "without_copy_options": ("postgres", {"dst": "x? = in.csv.x; y? = in.csv.y |"}),
    "without_error_log": ("oracle", {"dst": "x = t.a; y = t.b | t.c"}),
    "without_query_hints": ("tsql", {"dst": " | dst.x"}),
    "altered_view_as_created": ("mysql", {"v": "z = t.a |"}),
    "without_create_options": ("postgres", {"v": "a = t.a |"}),
}
"""By the name of a workaround's function: the dialect of its example, and the lineage in short form."""

LAST_NEEDED_BY = {
    "with_names_after_dots": (29, 0),
    "with_plain_format_name": (29, 0),
    "with_table_arguments_as_queries": (29, 0),
    "with_plain_unicode_strings": (29, 0),
    "with_the_word_column": (30, 35),
    "NAMED or TITLE": (29, 0),
}
"""The last sqlglot that is known to need an entry, which can go once only later ones are supported."""
FIRST_NEEDED_BY = dict.fromkeys(
    ["with_negated_comparisons", "without_factorial", "without_table_options"], (30, 0)
)
"""The first sqlglot that is known to need an entry."""
VERSION = tuple(int(number) for number in sqlglot.__version__.split(".")[:2])
FIXED = {name for name, last in LAST_NEEDED_BY.items() if last < VERSION}
FIXED |= {name for name, first in FIRST_NEEDED_BY.items() if first > VERSION}

WORKAROUNDS = [
    pytest.param(name, entry, id=entry.function.__name__)
    for name, table in vars(tables).items()
    if isinstance(table, Table)
    for entry in table.entries
]


def read(sql, dialect):
    graph = lineagekit.from_sql(sql, dialect, SCHEMA)
    problems = [str(found) for found in graph.diagnostics if found.code not in UNKNOWN_FILES]
    return sql_cases.lineage_of(graph), problems


@pytest.mark.parametrize(("table", "entry"), WORKAROUNDS)
def test_example_is_read_rightly_only_with_its_workaround(table, entry, monkeypatch):
    name = entry.function.__name__
    if name == "without_load_options" and VERSION < (30, 0):
        pytest.skip("only sqlglot 30 parses BigQuery's LOAD DATA")
    dialect, lineage = EXPECTED[name]
    assert read(entry.example, dialect) == (lineage, [])

    others = [other for other in getattr(tables, table).entries if other is not entry]
    monkeypatch.setattr(tables, table, Table(*others))
    if name not in FIXED:
        assert read(entry.example, dialect) != (lineage, []), (
            "This sqlglot needs no such workaround. Delete it, or list it in LAST_NEEDED_BY."
        )


def test_each_expectation_has_a_workaround():
    assert sorted(EXPECTED) == sorted(workaround.id for workaround in WORKAROUNDS)


@pytest.mark.parametrize(("table", "entry"), WORKAROUNDS)
def test_dialects_are_spelt_as_they_are_compared(table, entry):
    assert {find_dialect(name).name or "" for name in entry.dialects} == set(entry.dialects)


@pytest.mark.parametrize("gap", GAPS, ids=lambda gap: f"{gap.dialect}: {gap.what}")
def test_valid_sql_that_sqlglot_refuses_is_not_called_a_mistake(gap):
    if gap.what in FIXED:
        pytest.skip("only older versions of sqlglot refuse it")
    diagnostics = lineagekit.from_sql(gap.example, gap.dialect.split()[0], SCHEMA).diagnostics
    causes = [found.message.partition(" cannot be read")[0] for found in diagnostics]
    assert gap.what in causes, "If sqlglot now parses this, delete the entry."


def test_broken_query_is_not_cut_short_at_a_logarithm():
    graph = lineagekit.from_sql("SELECT a FROM t WHERE b > 0 ORDER BY c, log(b) +", "postgres", SCHEMA)
    assert [found.code for found in graph.diagnostics] == ["syntax-error"]


def test_generic_sql_reads_into_outfile():
    assert read("SELECT a FROM t INTO OUTFILE 'out.csv'", None) == ({"out.csv": "a = t.a |"}, [])


def test_insert_overwrite_all_needs_no_workaround():
    assert read("INSERT OVERWRITE ALL INTO dst SELECT a, b FROM t", "snowflake") == (COPIED, [])


def test_dune_has_the_lambdas_of_trino():
    sql = "SELECT any_match(xs, x -> 1 < x) AS v FROM n"
    assert read(sql, "dune") == ({"result": "v = n.xs |"}, [])


def test_rewrites_reach_the_assignments_of_load_data():
    sql = "LOAD DATA INFILE 'in.csv' INTO TABLE dst (x) SET y = (SELECT upper(doc -> '$.a') FROM n)"
    assert read(sql, "mysql") == ({"dst": "x? = in.csv.*; y = n.doc |"}, [])
