"""All that can differ between dialects. Code asks what a dialect does, and never which one it is."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from sqlglot import exp
from sqlglot.dialects.dialect import Dialect as Grammar
from sqlglot.tokens import Tokenizer

from lineagekit.model.names import Part
from lineagekit.model.secrets.sql_tokens import Quoting
from lineagekit.sql.dialects.clients import NO_CLIENT, Client
from lineagekit.sql.dialects.identifiers import Cased, key_of

Clause = Literal["from", "where", "group", "having", "select", "qualify", "order", "aggregate"]
"""A part of a SELECT. `aggregate` is the argument of an aggregate outside the select list."""

Counted = Literal["change", "query", "statement", "fetch", "any"]
"""The last of what a row count is about. A `statement` is a change or a query; `any` takes in FETCH too."""

LATE_CLAUSES: frozenset[Clause] = frozenset({"group", "having", "qualify", "order"})


@dataclass(frozen=True, eq=False, kw_only=True)
class Dialect:
    """Each field's default is what a dialect does if nothing is known to be special about it."""

    name: str | None = None
    """What sqlglot calls it; None for generic SQL."""
    family: str = ""
    """The dialect whose entry it shares: `spark` for Databricks. Empty for generic SQL."""

    keeps_case: bool = False
    """`"Total"` and `"total"` are two columns."""
    folds_to_upper: bool = False
    """Unquoted, `total` means `"TOTAL"`."""
    never_folds: bool = False
    """Even unquoted, `Total` and `total` are two names."""

    # --- Parsing ---

    grammar_names: tuple[str, ...] = ()
    """The grammars of sqlglot to try in turn, where they are not the one of the dialect's own name."""
    takes_either_quote: bool = False
    """Both `"a"` and a name in backquotes are identifiers."""
    client: Client = NO_CLIENT
    """The program that runs its scripts, and takes some of their lines for itself."""
    arrow_means: Literal["json", "lambda", "by function", "by key"] = "by key"
    """Whether the argument in `f(x -> y)` reads JSON or is a lambda, or what decides that."""
    pseudo_columns: frozenset[str] = frozenset()
    """The names, such as `rownum`, that are values although no table has such a column."""
    quoted_pseudo_columns: frozenset[str] = frozenset()
    """Those, such as `"$path"`, that are written in quotes. Quotes make any other an ordinary column."""

    # The names of tables
    default_schema: str = "public"
    """The schema in `db..t`."""
    use_chooses_database: bool = False
    """`USE a` chooses a database and its default schema, and not a schema."""
    has_database_statement: bool = False
    """`DATABASE a` is `USE a`."""
    quotes_whole_paths: bool = False
    """One pair of quotes may hold all of `project.dataset.t`."""
    names_may_hold_dashes: bool = False
    """`acme-prod.sales.t*` needs no quotes."""
    names_may_be_files: bool = False
    """`FROM 'a.csv'` reads a file."""
    has_stages: bool = False
    """`@stage/path` is a folder of files."""

    # Where statements and blocks end
    has_batches: bool = False
    """A line that holds only GO ends all that is open."""
    semicolons_are_optional: bool = False
    """A statement ends where the next one starts."""
    branches_hold_one_statement: bool = False
    """IF and WHILE take one statement and have no END. They are the only branch and the only loop."""
    begin_always_opens_block: bool = False
    """Even `BEGIN;` starts no transaction."""
    declare_opens_section: Literal["never", "in blocks", "always"] = "never"
    """Where all statements from DECLARE to BEGIN are declarations."""
    declares_lists: bool = False
    """`DECLARE @a INT, @b INT` declares two variables."""
    do_takes_expression: bool = False
    """`DO 'text'` works out a value, and runs no block."""

    # Routines
    routine_body: Literal["statement", "batch", "declarations"] = "statement"
    """What follows a heading: one statement, the rest of the batch, or declarations and then a block."""
    body_needs_no_keyword: bool = False
    """A routine's one statement may follow its heading without AS or BEGIN."""
    alter_replaces_routine: bool = False
    """`ALTER PROCEDURE` gives a whole new definition."""
    has_table_macros: bool = False
    """`CREATE MACRO m() AS TABLE SELECT ...` defines a table function."""
    trigger_body_follows_as: bool = False
    """A trigger's body starts after AS, and not after FOR EACH ROW."""
    triggers_assign_to_rows: bool = False
    """A trigger changes its table with `SET NEW.a = 1` or `:NEW.a := 1`."""

    # What kind of statement some words make
    assigns_with_equals_sign: bool = False
    """`a = 1` is a statement that sets a variable."""
    calls_need_no_keyword: bool = False
    """`p(1)` is a statement that runs a procedure."""
    locks_lead_statements: bool = False
    """`LOCK ROW FOR ACCESS` is the start of a query or a change, and no statement of its own."""
    into_means_variables: bool = False
    """Even outside a block, `SELECT a INTO v` sets a variable and creates no table."""
    has_output_clause: bool = False
    """A change may store the rows that it touches with `OUTPUT ... INTO t`."""
    alter_column_sets_type: bool = False
    """`ALTER COLUMN a INT` changes the type without the word TYPE."""
    one_add_takes_a_list: bool = False
    """`ALTER TABLE t ADD a INT, b INT` adds two columns."""
    partitions_move_rows: bool = False
    """ATTACH PARTITION and MOVE PARTITION may take rows from one table to another."""
    create_as_takes_a_table: bool = False
    """`CREATE TABLE a AS b` copies the columns of `b`."""

    # --- Queries and expressions ---

    # What a name means
    aliases_visible_in: frozenset[Clause] = LATE_CLAUSES
    """The clauses that may use a select item's alias where no column has that name."""
    aliases_hide_columns_in: frozenset[Clause] = frozenset()
    """The clauses in which a select item's alias hides a column of the same name."""
    aliases_are_macros: bool = False
    """Any part of an expression may be named, as in `(a + 1 AS b) * 2`, and used in any clause."""
    outputs_settle_shared_names: bool = False
    """After `SELECT a.k FROM a, b`, `k` in GROUP BY, HAVING or QUALIFY is `a.k` although `b` has one too."""
    repeated_columns_are_numbered: bool = False
    """Of a subquery's two columns called `k`, the first is `k` and the second `k_1`."""
    selects_ungrouped: Literal["none", "by key", "any"] = "none"
    """What a grouped query may select besides its keys. `by key` is what a primary key determines."""
    casts_text: Literal["always", "to match", "never"] = "always"
    """When text may stand beside a number or a date. `to match` is under `=`, in a union and in an INSERT."""
    subqueries_give_tuples: bool = False
    """One that selects several columns is one value."""
    qualifiers_reach_outward: bool = False
    """`t.a` may mean an outer query's `t`, where the nearer `t` has no such column."""
    first_table_wins: bool = False
    """A column that two tables have is that of the first, and not a mistake."""
    variables_hide_columns: bool = False
    """After `DECLARE id INT`, `SELECT id FROM t` gives the variable."""
    variables_need_colon: bool = False
    """In a query with a FROM clause a variable is `:id`, though a function's parameter is `id`."""
    has_packages: bool = False
    """Inside a block, `a.b` may be a package's variable."""
    has_collection_variables: bool = False
    """`v(i)` is an item of the variable `v`."""
    has_struct_paths: bool = False
    """`s.a` may be a member of a column `s` that no schema lists."""
    has_row_values: bool = False
    """`SELECT t FROM t` gives the whole row."""
    dollar_numbers_are_columns: bool = False
    """`$2` is the second column."""
    columns_hide_keywords: frozenset[str] = frozenset()
    """The keywords, such as `localtime`, that mean a column where a table has one of that name."""

    # The select list
    equals_sign_gives_alias: bool = False
    """`SELECT a = b` calls its column `a`."""
    casts_keep_names: bool = False
    """`SELECT CAST(a AS INT)` calls its column `a`."""
    functions_name_columns: bool = False
    """`SELECT count(*)` calls its column `count`."""
    has_columns_expression: bool = False
    """`MAX(COLUMNS(*))` gives one item for each column."""
    has_set_returning_functions: bool = False
    """A function such as `json_each` makes rows in the select list too."""
    values_column_name: str = "column{number}"
    """The name of a column of VALUES, by its `index` from 0 or its `number` from 1."""

    # FROM and joins
    has_dual: bool = False
    """`dual` is a built-in table of one row."""
    subqueries_are_lateral: bool = False
    """A subquery in FROM sees the tables before it without the word LATERAL."""
    column_lists_may_be_short: bool = False
    """`t AS u(a)` renames the first column and keeps the others."""
    array_paths_start_at: Literal["nothing", "alias", "any table"] = "nothing"
    """What `o` must be for `FROM orders AS o, o.lines` to unnest the column `lines`."""
    using_keeps_keys_in_place: bool = False
    """After `USING (id)`, `*` has `id` where the left table has it, and not first."""
    using_reorders_each_table: bool = False
    """After `USING (id)`, even `t.*` begins with `id`."""
    semi_joins_keep_both_sides: bool = False
    """The columns of both tables can be selected after a SEMI or ANTI join."""
    pivot_column_names: Literal["plain", "alias", "identifier", "literal"] = "plain"
    """How PIVOT names a column where sqlglot's name is not the database's.

    With `alias`, `1 AS one` gives `one`; with `identifier`, `1` gives `_1`;
    and with `literal`, `'a'` keeps its quotes.
    """
    unpivot_puts_values_first: bool = False
    """UNPIVOT gives the column of values before the column of names."""

    # Table functions
    unnest_gives_items: bool = False
    """In `UNNEST(a) AS x`, `x` is the item, and the members of a struct are the table's columns."""
    unnest_takes_structs: bool = False
    """UNNEST spreads a struct over columns, and leaves the structs of an array whole."""
    explode_is_flatten: bool = False
    """What sqlglot parses as `Explode` is FLATTEN, which has six columns."""
    unnest_column_name: str = "unnest"
    """The name of the column of UNNEST in FROM."""
    explode_column_name: str = ""
    """The name of the column of `explode`, and of `unnest` in the select list."""
    series_column_name: str = "generate_series"
    """The name of the column of `generate_series`."""
    range_column_name: str = "range"
    """The name of the column of `range`."""
    json_each_walks: bool = False
    """`json_each` has the columns of `json_tree`, and not only a key and a value."""
    function_alias_is_value: bool = False
    """In `FROM json_object_keys(a) AS k`, `k` alone means the one column."""
    function_alias_names_column: bool = False
    """In `SELECT * FROM unnest(a) AS x`, the column is called `x`."""

    # Grouping, set operations and CTEs
    group_by_all_word: str = "ALL"
    """The word that groups by every item that is no aggregate."""
    group_by_numbers_are_constants: bool = False
    """`GROUP BY 1` does not mean the first item."""
    has_time_windows: bool = False
    """`GROUP BY window(ts, '1 hour')` gives the select list a struct called `window`."""
    set_operators_rank_equally: bool = False
    """INTERSECT binds no tighter than UNION."""
    ctes_recurse_unasked: bool = False
    """A CTE may read itself without the word RECURSIVE."""
    pipes_assign_left_to_right: bool = False
    """In `|> SET a = 1, b = a`, `b` gets the new `a`."""

    # Functions and structs
    in_takes_a_table: bool = False
    """`a IN t` is short for `a IN (SELECT * FROM t)`."""
    has_identity_function: bool = False
    """`IDENTITY(INT, 1, 1)` numbers the rows, and reads no column."""
    has_dictionaries: bool = False
    """`dictGet('d', 'a', key)` reads the table `d`."""
    date_parts_are_strings: bool = False
    """In `date_trunc(unit, a)`, `unit` may be a column."""
    unit_comes_last_in: str = "DateBin"
    """The node of sqlglot whose `unit` is the call's last argument, as in `trunc(a, unit)`."""
    chains_functions: bool = False
    """`a.upper()` is `upper(a)`."""
    types_have_methods: bool = False
    """XML, spatial and hierarchy columns have methods, as in `a.value(...)`."""
    object_keys_may_be_columns: bool = False
    """In `OBJECT_CONSTRUCT(k, v)`, `k` is a column."""
    structs_match_by_name: bool = False
    """In `COALESCE(s, t)`, members that have names are paired by name, and not by position."""
    structs_are_objects: bool = False
    """A struct's members have no order, so they are never read by position."""
    row_members_are_numbered: bool = False
    """The members of `ROW(a, b)` are called `f1` and `f2`."""

    # The types of results
    divides_integers: bool = False
    """`7 / 2` is 3."""
    divides_decimals_as_floats: bool = False
    """The quotient or the average of decimals is a float."""
    date_difference_is_interval: bool = False
    """One date less another is an interval, and not a number of days."""
    date_plus_interval_is_timestamp: bool = False
    """`d + INTERVAL '1' DAY` is a timestamp although `d` is a date."""
    date_trunc_gives_timestamp: bool = False
    """`date_trunc('month', d)` is a timestamp although `d` is a date."""

    # --- Statements and scripts ---

    # Writing rows
    foreign_keys_need_one_type: bool = False
    """An INT cannot refer to a BIGINT."""
    foreign_keys_freeze_columns: bool = False
    """No column of a table that another refers to can be dropped, renamed or retyped."""
    replaced_views_only_grow: bool = False
    """CREATE OR REPLACE VIEW must keep the columns that the view had, in their order."""
    views_take_writes: bool = True
    views_take_indexes: bool = False
    """Even those that are not materialized."""
    insert_may_be_short: bool = False
    """An INSERT with no column list may leave out the last columns."""
    insert_skips_automatic_columns: bool = False
    """An INSERT with no column list passes over identity and computed columns, even if it is then short."""
    partition_clause_names_partitions: bool = False
    """In `INSERT INTO t PARTITION (p)`, `p` is a partition of the table, and not a column to fill."""
    from_may_repeat_target: bool = False
    """In `UPDATE t SET ... FROM t JOIN u`, both `t` are the same rows."""
    target_sees_through_aliases: bool = False
    """So they are in `UPDATE t SET ... FROM t AS x`."""
    assigns_left_to_right: bool = False
    """In `SET a = 1, b = a`, `b` gets the new `a`."""
    updates_any_joined_table: bool = False
    """`UPDATE t JOIN u ON ... SET a = 1` may set a column of `u`."""
    merge_deletes_after_updating: bool = False
    """In a MERGE, `DELETE WHERE` judges the row as the UPDATE before it has left it."""
    copy_matches_by_name: bool = False
    """`COPY INTO t` pairs a file's columns with the table's by name, and not by position."""

    # Defining tables
    create_matches_by_name: bool = False
    """In `CREATE TABLE t (a INT) AS SELECT b ...`, the table has both `a` and `b`."""
    global_temporaries_are_private: bool = False
    """The word GLOBAL in `CREATE GLOBAL TEMPORARY TABLE` means nothing."""
    global_temporary_schema: str = ""
    """The schema that a global temporary view is put in."""
    has_pipelines: bool = False
    """A table may be LIVE or STREAMING, and have expectations."""
    partition_keys_go_last: bool = False
    """A table of plain files has the columns of PARTITIONED BY at its end."""
    default_table_format: str = "parquet"
    """The format of a table that states none. It matters only where `partition_keys_go_last`."""
    has_table_engines: bool = False
    """`ENGINE = ...` says how rows are merged, or which other tables hold them."""
    views_bind_early: bool = False
    """A view means the very tables that it was made on: it follows a rename, and CASCADE drops it."""
    rename_moves_to_current_schema: bool = False
    """After `USE s`, `ALTER TABLE a.t RENAME TO u` gives `s.u`, and not `a.u`."""

    # Variables and routines
    has_table_variables: bool = False
    """`DECLARE @t TABLE (a INT)` makes a table called `@t`."""
    select_items_set_variables: bool = False
    """`SELECT @a = b FROM t` sets `@a`, and has no result."""
    expressions_set_variables: bool = False
    """`@a := b` may stand anywhere in a query."""
    set_takes_a_list: bool = False
    """`SET a = 1, b = 2` sets two variables."""
    set_declares_variables: bool = False
    """`SET a = 1` makes a variable, which is read as `$a` or `getvariable('a')` and not by its bare name."""
    select_into_sets_found: bool = False
    """After `SELECT ... INTO a`, the variable `found` says whether there was a row."""
    execute_calls_procedures: bool = False
    """`EXECUTE p` calls the procedure `p`, and does not run a prepared statement."""
    functions_return_table_rows: bool = False
    """A function that `RETURNS SETOF t` has the columns of the table `t`."""
    parameters_are_numbered: bool = False
    """`$1` is a routine's first parameter, which then needs no name."""
    overloads_routines: bool = True
    """Routines may share a name if their parameters differ."""
    marks_output_arguments: bool = False
    """A call says which variables it may set, as in `EXEC p @a OUTPUT`."""
    row_counts: Mapping[str, Counted] = field(default_factory=dict)
    """The variables and functions that tell how many rows an earlier statement had, and which that is."""
    built_in_namespaces: frozenset[str] = frozenset()
    """The schemas and packages, such as `net` in `NET.HOST(url)`, whose functions the database provides."""
    built_in_prefixes: tuple[str, ...] = ()
    """How the names of more of those start."""
    has_trigger_functions: bool = False
    """A function may use `new` and `old` without saying which table they are rows of."""
    ciphers: frozenset[str] = frozenset()
    """The functions that take a key here, though elsewhere those of the same names do not."""

    # --- What follows from the fields ---

    @cached_property
    def grammars(self) -> tuple[Grammar, ...]:
        return tuple(Grammar.get_or_raise(name) for name in self.grammar_names or [self.name])

    @cached_property
    def tokenizer(self) -> type[Tokenizer]:
        # sqlglot turns all that follows a word such as GO, END or CALL into one string, statements included.
        settings: dict[str, object] = {"COMMANDS": set()}
        if self.takes_either_quote:
            settings["IDENTIFIERS"] = ['"', "`"]
        return type("Tokenizer", (self.grammars[0].tokenizer_class,), settings)

    @cached_property
    def quoting(self) -> Quoting:
        tokenizer = self.tokenizer
        return Quoting(
            backslash_escapes="\\" in tokenizer.STRING_ESCAPES,
            double_quotes_make_text='"' in tokenizer.QUOTES,
            has_triple_quotes="'''" in tokenizer.QUOTES,
            line_comments=tuple(mark for mark in tokenizer.COMMENTS if isinstance(mark, str)),
        )

    def spelt(self, text: str, quoted: bool) -> str:
        """A column's or an alias's name, as `Cased` where its case counts."""
        if self.keeps_case and (quoted or self.never_folds):
            folded = text.upper() if self.folds_to_upper else text.lower()
            if text != folded:
                return Cased(text)
        return text

    def name_of(self, identifier: exp.Expression) -> str:
        text = identifier.args.get("this")
        if type(text) is not str:
            return self.name_of(text) if isinstance(text, exp.Expression) else ""
        return self.spelt(text, bool(identifier.args.get("quoted"))) if self.keeps_case else text

    def key(self, identifier: exp.Expression) -> str:
        text = identifier.args.get("this")
        return text.lower() if type(text) is str and not self.keeps_case else key_of(self.name_of(identifier))

    def part(self, text: str, quoted: bool) -> Part:
        """One identifier of a table's name."""
        if self.never_folds:
            return Part(text, None)
        if not quoted:
            return Part(text, text.lower())
        return Part(text, key_of(self.spelt(text, quoted)) if self.keeps_case else None)
