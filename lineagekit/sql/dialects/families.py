"""What is special about each dialect, one field to a line. `Dialect` says what each field means."""

from dataclasses import replace
from functools import cache

from sqlglot import Dialects

from lineagekit.model.diagnostics import did_you_mean
from lineagekit.model.errors import LineageError
from lineagekit.model.io.pasting import as_keyword
from lineagekit.model.wording import words
from lineagekit.sql.dialects.clients import (
    BTEQ,
    DOT_SHELL,
    MYSQL_CLIENT,
    NOTEBOOK,
    PSQL,
    SNOWSQL,
    SQL_PLUS,
    SQLCMD,
)
from lineagekit.sql.dialects.dialect import LATE_CLAUSES, Dialect

_SESSION_WORDS = words("current_catalog current_user localtime localtimestamp session_user")

FAMILIES = {
    "": Dialect(
        # Parsing
        takes_either_quote=True,
        names_may_be_files=True,
        has_batches=True,
        # Queries and expressions
        selects_ungrouped="any",
        aliases_visible_in=LATE_CLAUSES | {"select", "where", "aggregate"},
        aliases_hide_columns_in=frozenset({"having"}),
        has_struct_paths=True,
        has_row_values=True,
        has_set_returning_functions=True,
        function_alias_is_value=True,
        # Statements and scripts
        views_take_indexes=True,
        built_in_namespaces=words("main net safe"),
        from_may_repeat_target=True,
        views_bind_early=True,
    ),
    "bigquery": Dialect(
        # Parsing
        pseudo_columns=words("_file_name _partitiondate _partitiontime _table_suffix"),
        quotes_whole_paths=True,
        names_may_hold_dashes=True,
        # Queries and expressions
        casts_text="never",
        aliases_visible_in=LATE_CLAUSES | {"aggregate"},
        aliases_hide_columns_in=LATE_CLAUSES,
        outputs_settle_shared_names=True,
        has_struct_paths=True,
        has_row_values=True,
        array_paths_start_at="any table",
        pivot_column_names="identifier",
        unpivot_puts_values_first=True,
        unnest_gives_items=True,
        # Statements and scripts
        views_take_writes=False,
        overloads_routines=False,
        row_counts={"@@row_count": "change"},
        built_in_namespaces=words("aead ai bq hll_count keys kll_quantiles ml net obj safe vector_index"),
    ),
    "clickhouse": Dialect(
        keeps_case=True,
        never_folds=True,
        # Parsing
        arrow_means="lambda",
        pseudo_columns=words("_file _part _partition_id _path _shard_num _table"),
        names_may_be_files=True,
        partitions_move_rows=True,
        create_as_takes_a_table=True,
        # Queries and expressions
        subqueries_give_tuples=True,
        selects_ungrouped="any",
        aliases_visible_in=LATE_CLAUSES | {"select", "where", "aggregate"},
        aliases_hide_columns_in=LATE_CLAUSES | {"select", "where", "aggregate"},
        aliases_are_macros=True,
        first_table_wins=True,
        has_struct_paths=True,
        has_columns_expression=True,
        using_keeps_keys_in_place=True,
        semi_joins_keep_both_sides=True,
        in_takes_a_table=True,
        has_dictionaries=True,
        # Statements and scripts
        has_table_engines=True,
        rename_moves_to_current_schema=True,
    ),
    "duckdb": Dialect(
        # Parsing
        client=DOT_SHELL,
        arrow_means="by function",
        pseudo_columns=words("rowid"),
        names_may_be_files=True,
        has_table_macros=True,
        # Queries and expressions
        casts_text="to match",
        aliases_visible_in=LATE_CLAUSES | {"select", "where", "aggregate"},
        aliases_hide_columns_in=frozenset({"having"}),
        has_struct_paths=True,
        has_row_values=True,
        columns_hide_keywords=_SESSION_WORDS | {"current_date", "current_time", "current_timestamp"},
        has_columns_expression=True,
        has_set_returning_functions=True,
        values_column_name="col{index}",
        repeated_columns_are_numbered=True,
        qualifiers_reach_outward=True,
        json_each_walks=True,
        subqueries_are_lateral=True,
        column_lists_may_be_short=True,
        using_keeps_keys_in_place=True,
        unnest_takes_structs=True,
        date_parts_are_strings=True,
        chains_functions=True,
        structs_match_by_name=True,
        divides_decimals_as_floats=True,
        date_plus_interval_is_timestamp=True,
        date_trunc_gives_timestamp=True,
        # Statements and scripts
        views_take_writes=False,
        foreign_keys_freeze_columns=True,
        foreign_keys_need_one_type=True,
        overloads_routines=False,
        built_in_namespaces=words("main"),
        set_declares_variables=True,
    ),
    "exasol": Dialect(
        keeps_case=True,
        folds_to_upper=True,
        # Parsing
        # Queries and expressions
        aliases_visible_in=LATE_CLAUSES | {"select", "where", "aggregate"},
        aliases_hide_columns_in=frozenset({"having"}),
        # Statements and scripts
    ),
    "hive": Dialect(
        # Parsing
        arrow_means="lambda",
        pseudo_columns=words("block__offset__inside__file grouping__id input__file__name"),
        # Queries and expressions
        aliases_visible_in=LATE_CLAUSES | {"aggregate"},
        aliases_hide_columns_in=frozenset({"having", "order"}),
        has_struct_paths=True,
        values_column_name="col{number}",
        explode_column_name="col",
        date_parts_are_strings=True,
        unit_comes_last_in="TimestampTrunc",
        # Statements and scripts
        rename_moves_to_current_schema=True,
    ),
    "mysql": Dialect(
        # Parsing
        client=MYSQL_CLIENT,
        arrow_means="json",
        pseudo_columns=words("utc_date utc_time utc_timestamp"),
        do_takes_expression=True,
        body_needs_no_keyword=True,
        triggers_assign_to_rows=True,
        into_means_variables=True,
        # Queries and expressions
        selects_ungrouped="any",
        aliases_visible_in=LATE_CLAUSES | {"aggregate"},
        aliases_hide_columns_in=frozenset({"having"}),
        outputs_settle_shared_names=True,
        qualifiers_reach_outward=True,
        variables_hide_columns=True,
        values_column_name="column_{index}",
        has_dual=True,
        # Statements and scripts
        foreign_keys_need_one_type=True,
        overloads_routines=False,
        row_counts={"row_count(": "statement", "found_rows(": "query"},
        partition_clause_names_partitions=True,
        from_may_repeat_target=True,
        assigns_left_to_right=True,
        updates_any_joined_table=True,
        create_matches_by_name=True,
        rename_moves_to_current_schema=True,
        expressions_set_variables=True,
        set_takes_a_list=True,
        ciphers=words("decode encode"),
    ),
    "oracle": Dialect(
        keeps_case=True,
        folds_to_upper=True,
        # Parsing
        client=SQL_PLUS,
        pseudo_columns=words(
            "connect_by_iscycle connect_by_isleaf dbtimezone level ora_rowscn rowid rownum "
            "versions_endscn versions_endtime versions_operation versions_startscn "
            "versions_starttime versions_xid "
            "sessiontimezone sqlcode sqlerrm sysdate systimestamp uid user"
        ),
        declare_opens_section="always",
        routine_body="declarations",
        triggers_assign_to_rows=True,
        calls_need_no_keyword=True,
        into_means_variables=True,
        # Queries and expressions
        aliases_visible_in=LATE_CLAUSES | {"aggregate"},
        aliases_hide_columns_in=frozenset({"order"}),
        has_packages=True,
        has_collection_variables=True,
        has_dual=True,
        pivot_column_names="literal",
        group_by_numbers_are_constants=True,
        set_operators_rank_equally=True,
        ctes_recurse_unasked=True,
        # Statements and scripts
        row_counts=dict.fromkeys(words("sql%rowcount sql%found sql%notfound sql%bulk_rowcount"), "statement"),
        built_in_namespaces=words("anydata ctxsys htf htp mdsys standard xmltype"),
        built_in_prefixes=(
            "apex_",
            "ctx_",
            "dbms_",
            "json_array_t",
            "json_element_t",
            "json_object_t",
            "owa_",
            "sdo_",
            "utl_",
        ),
        partition_clause_names_partitions=True,
        merge_deletes_after_updating=True,
        execute_calls_procedures=True,
    ),
    "postgres": Dialect(
        keeps_case=True,
        # Parsing
        client=PSQL,
        arrow_means="json",
        pseudo_columns=words("cmax cmin ctid tableoid user xmax xmin"),
        declare_opens_section="in blocks",
        assigns_with_equals_sign=True,
        # Queries and expressions
        casts_text="never",
        selects_ungrouped="by key",
        aliases_visible_in=frozenset({"group", "qualify"}),
        has_row_values=True,
        casts_keep_names=True,
        functions_name_columns=True,
        has_set_returning_functions=True,
        column_lists_may_be_short=True,
        explode_column_name="unnest",
        function_alias_is_value=True,
        function_alias_names_column=True,
        date_parts_are_strings=True,
        row_members_are_numbered=True,
        divides_integers=True,
        date_plus_interval_is_timestamp=True,
        date_trunc_gives_timestamp=True,
        # Statements and scripts
        parameters_are_numbered=True,
        row_counts={"found": "any"},
        replaced_views_only_grow=True,
        insert_may_be_short=True,
        global_temporaries_are_private=True,
        select_into_sets_found=True,
        functions_return_table_rows=True,
        has_trigger_functions=True,
        views_bind_early=True,
    ),
    "redshift": Dialect(
        # Parsing
        client=PSQL,
        pseudo_columns=words("current_user_id sysdate user"),
        quoted_pseudo_columns=words("$path $size $spectrum_oid"),
        declare_opens_section="in blocks",
        assigns_with_equals_sign=True,
        # Queries and expressions
        aliases_visible_in=LATE_CLAUSES | {"select", "where", "aggregate"},
        aliases_hide_columns_in=frozenset({"having"}),
        has_struct_paths=True,
        casts_keep_names=True,
        functions_name_columns=True,
        column_lists_may_be_short=True,
        array_paths_start_at="alias",
        date_parts_are_strings=True,
        divides_integers=True,
        date_plus_interval_is_timestamp=True,
        date_trunc_gives_timestamp=True,
        # Statements and scripts
        views_take_writes=False,
        parameters_are_numbered=True,
        row_counts={"found": "any", "pg_last_copy_count(": "change"},
        insert_may_be_short=True,
        from_may_repeat_target=True,
        global_temporaries_are_private=True,
        select_into_sets_found=True,
        views_bind_early=True,
    ),
    "snowflake": Dialect(
        keeps_case=True,
        folds_to_upper=True,
        # Parsing
        client=SNOWSQL,
        arrow_means="lambda",
        pseudo_columns=words(
            "metadata$action metadata$file_content_key metadata$file_last_modified "
            "metadata$file_row_number metadata$filename metadata$isupdate metadata$row_id "
            "metadata$start_scan_time"
        ),
        use_chooses_database=True,
        has_stages=True,
        declare_opens_section="always",
        # Queries and expressions
        aliases_visible_in=LATE_CLAUSES | {"select", "from", "where", "aggregate"},
        aliases_hide_columns_in=frozenset({"having", "order"}),
        outputs_settle_shared_names=True,
        variables_need_colon=True,
        dollar_numbers_are_columns=True,
        has_dual=True,
        pivot_column_names="alias",
        explode_is_flatten=True,
        ctes_recurse_unasked=True,
        object_keys_may_be_columns=True,
        structs_are_objects=True,
        # Statements and scripts
        views_take_writes=False,
        row_counts={
            **dict.fromkeys(words("sqlrowcount sqlfound sqlnotfound"), "change"),
            "activity_count": "statement",
        },
        built_in_namespaces=words("snowflake"),
        rename_moves_to_current_schema=True,
        set_declares_variables=True,
    ),
    "spark": Dialect(
        # Parsing
        client=NOTEBOOK,
        arrow_means="lambda",
        pseudo_columns=words("_metadata grouping__id"),
        # Queries and expressions
        aliases_visible_in=LATE_CLAUSES | {"select", "aggregate"},
        aliases_hide_columns_in=frozenset({"having", "order"}),
        has_struct_paths=True,
        casts_keep_names=True,
        values_column_name="col{number}",
        using_reorders_each_table=True,
        unnest_column_name="col",
        explode_column_name="col",
        range_column_name="id",
        has_time_windows=True,
        pipes_assign_left_to_right=True,
        date_parts_are_strings=True,
        unit_comes_last_in="DateTrunc",
        date_difference_is_interval=True,
        date_trunc_gives_timestamp=True,
        # Statements and scripts
        views_take_writes=False,
        overloads_routines=False,
        built_in_namespaces=words("builtin"),
        copy_matches_by_name=True,
        global_temporary_schema="global_temp",
        has_pipelines=True,
        partition_keys_go_last=True,
        set_takes_a_list=True,
    ),
    "sqlite": Dialect(
        # Parsing
        client=DOT_SHELL,
        arrow_means="json",
        pseudo_columns=words("_rowid_ rowid"),
        body_needs_no_keyword=True,
        # Queries and expressions
        selects_ungrouped="any",
        aliases_visible_in=LATE_CLAUSES | {"from", "where", "aggregate"},
        aliases_hide_columns_in=frozenset({"having"}),
        columns_hide_keywords=_SESSION_WORDS | {"true", "false"},
        repeated_columns_are_numbered=True,
        qualifiers_reach_outward=True,
        json_each_walks=True,
        using_keeps_keys_in_place=True,
        series_column_name="value",
        set_operators_rank_equally=True,
        ctes_recurse_unasked=True,
        in_takes_a_table=True,
        divides_integers=True,
        # Statements and scripts
        row_counts={"changes(": "change"},
        views_bind_early=True,
    ),
    "teradata": Dialect(
        # Parsing
        client=BTEQ,
        has_database_statement=True,
        locks_lead_statements=True,
        # Queries and expressions
        aliases_visible_in=LATE_CLAUSES | {"select", "where", "aggregate"},
        aliases_hide_columns_in=frozenset({"having"}),
        divides_integers=True,
        # Statements and scripts
        row_counts={"activity_count": "any"},
        built_in_namespaces=words("syslib sysspatial td_sysfnlib td_sysxml"),
        from_may_repeat_target=True,
    ),
    "trino": Dialect(
        # Parsing
        arrow_means="lambda",
        # Queries and expressions
        casts_text="never",
        aliases_visible_in=frozenset({"group", "qualify", "order", "aggregate"}),
        aliases_hide_columns_in=frozenset({"order"}),
        has_struct_paths=True,
        values_column_name="_col{index}",
        group_by_all_word="AUTO",
        date_parts_are_strings=True,
        divides_integers=True,
        date_difference_is_interval=True,
        # Statements and scripts
        views_take_writes=False,
    ),
    "tsql": Dialect(
        # Parsing
        client=SQLCMD,
        pseudo_columns=words("$action $identity $rowguid system_user user"),
        default_schema="dbo",
        use_chooses_database=True,
        has_batches=True,
        semicolons_are_optional=True,
        branches_hold_one_statement=True,
        begin_always_opens_block=True,
        declares_lists=True,
        routine_body="batch",
        alter_replaces_routine=True,
        trigger_body_follows_as=True,
        has_output_clause=True,
        alter_column_sets_type=True,
        one_add_takes_a_list=True,
        # Queries and expressions
        aliases_visible_in=frozenset({"qualify"}),
        equals_sign_gives_alias=True,
        unpivot_puts_values_first=True,
        series_column_name="value",
        group_by_numbers_are_constants=True,
        ctes_recurse_unasked=True,
        has_identity_function=True,
        types_have_methods=True,
        divides_integers=True,
        # Statements and scripts
        views_take_indexes=True,
        foreign_keys_need_one_type=True,
        overloads_routines=False,
        marks_output_arguments=True,
        row_counts={"@@rowcount": "any", "rowcount_big(": "any", "@@fetch_status": "fetch"},
        insert_skips_automatic_columns=True,
        from_may_repeat_target=True,
        target_sees_through_aliases=True,
        has_table_variables=True,
        select_items_set_variables=True,
        execute_calls_procedures=True,
    ),
}
"""The first is generic SQL. A dialect of sqlglot that belongs to none of these has the defaults."""

_MEMBERS = {
    "athena": replace(FAMILIES["trino"], grammar_names=("trino", "hive"), takes_either_quote=True),
    "databricks": replace(FAMILIES["spark"], default_table_format="delta"),
    **dict.fromkeys(["doris", "singlestore", "starrocks"], replace(FAMILIES["mysql"], arrow_means="by key")),
}
"""The dialects that differ from their family. Athena has Trino's queries and Hive's DDL."""

_FAMILY_OF = {
    **dict.fromkeys(["databricks", "spark2"], "spark"),
    **dict.fromkeys(["athena", "dune", "presto"], "trino"),
    **dict.fromkeys(["doris", "singlestore", "starrocks"], "mysql"),
    **dict.fromkeys(["materialize", "risingwave"], "postgres"),
    "fabric": "tsql",
}
_NOT_SQL = {"", "dax", "prql", "tableau"}
_KNOWN = frozenset(dialect.value for dialect in Dialects) - _NOT_SQL
_SPELLINGS = {
    spelling: name
    for name, spellings in {
        None: "ansi generic sql standard",
        "bigquery": "bq googlesql googlebigquery",
        "duckdb": "duck motherduck",
        "mysql": "mariadb tidb",
        "oracle": "plsql",
        "postgres": "postgresql pg psql pgsql plpgsql greenplum timescaledb cockroachdb alloydb",
        "spark": "sparksql pyspark spark3",
        "sqlite": "sqlite3",
        "trino": "starburst",
        "tsql": "mssql sqlserver transactsql azuresql synapse",
    }.items()
    for spelling in spellings.split()
}


@cache
def find_dialect(spelling: str | None) -> Dialect:
    plain = "".join(letter for letter in as_keyword(spelling or "sql") if letter.isalnum())
    name = _SPELLINGS.get(plain, plain)
    if name is not None and name not in _KNOWN:
        raise LineageError(
            f"`{spelling}` is not a SQL dialect.{did_you_mean(plain, _KNOWN)} "
            f"The dialects are {', '.join(sorted(_KNOWN))}."
        )
    own_name = name or ""
    family = _FAMILY_OF.get(own_name, own_name)
    entry = _MEMBERS.get(own_name) or FAMILIES.get(family) or Dialect()
    return replace(entry, name=name, family=family)
