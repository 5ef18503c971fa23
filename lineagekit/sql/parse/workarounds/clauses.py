"""Hints, options and other spellings of the clauses that sqlglot refuses."""

from lineagekit.sql.parse.phrases import BRACKETS, LITERAL, NAME
from lineagekit.sql.parse.workarounds.respellings import respelling

_HINT = (
    "(?:TABLOCKX?|NOLOCK|HOLDLOCK|ROWLOCK|PAGLOCK|UPDLOCK|XLOCK|NOWAIT|NOEXPAND|SERIALIZABLE|SNAPSHOT"
    r"|READPAST|READ(?:UN)?COMMITTED(?:LOCK)?|REPEATABLEREAD|FORCESEEK|FORCESCAN|INDEX|KEEPIDENTITY"
    r"|KEEPDEFAULTS|IGNORE_CONSTRAINTS|IGNORE_TRIGGERS|SPATIAL_WINDOW_MAX_CELLS)"
)
_SETTING = rf"\w+ = (?:{LITERAL}|\w+)"
_NAMES = r"\w+(?: , \w+)*"

REWRITES = (
    respelling(
        "with_column_after_drop",
        rf"^(ALTER TABLE (?:IF EXISTS )?(?:ONLY )?{NAME} DROP) ((?:IF EXISTS )?(?!SCHEDULE |PRIMARY "
        rf"|CLUSTERING |COLUMN )\w+)(?= (?:CASCADE |RESTRICT )?(?:, |$))",
        r"\1 COLUMN \2",
        first_words="ALTER",
        contains="drop",
        example="CREATE TABLE v AS SELECT a, b FROM t; ALTER TABLE v DROP IF EXISTS b",
    ),
    respelling(
        "without_select_options",
        r"SQL_CACHE",
        dialects="mysql",
        contains="sql_cache",
        example="SELECT SQL_CACHE a AS v FROM t",
    ),
    respelling(
        "without_locking",
        rf"^(?:LOCK(?:ING)? (?:\w+ )??(?:{NAME} )?(?:FOR|IN) \w+(?: OVERRIDE| MODE| NOWAIT)* ?)+(?<! )"
        rf"|(?<=AS )LOCK(?:ING)? (?:\w+ )??(?:{NAME} )?(?:FOR|IN) \w+(?: MODE)?",
        dialects="teradata",
        contains="lock",
        example="LOCKING ROW FOR ACCESS SELECT a AS v FROM t",
    ),
)
RESPELLINGS = (
    # Hints
    respelling(
        "without_table_hints",
        rf"WITH (?=\( {_HINT} ){BRACKETS}",
        dialects="tsql",
        example="INSERT INTO dst WITH (TABLOCK) (x, y) SELECT a, b FROM t",
    ),
    respelling(
        "without_modifiers",
        r"^(\w+)(?: LOW_PRIORITY| QUICK| IGNORE)+",
        r"\1",
        dialects="mysql",
        first_words="DELETE UPDATE",
        example="DELETE QUICK IGNORE dst FROM dst WHERE x > 0",
    ),
    respelling(
        "without_settings",
        rf"SETTINGS {_SETTING}(?: , {_SETTING})*",
        dialects="clickhouse",
        example="ALTER TABLE dst UPDATE x = y WHERE y > 0 SETTINGS mutations_sync = 1",
    ),
    # Queries
    respelling(
        "without_sample_size",
        r"TABLESAMPLE \( \d+[BKMG] \)|SAMPLE BLOCK \( [\d., ]+\)(?: SEED \( \d+ \))?",
        dialects="hive spark oracle",
        example="SELECT a AS v FROM t TABLESAMPLE (100M)",
    ),
    respelling(
        "with_plain_join_kinds",
        r"(ASOF|ANTI|SEMI|ANY|ALL) OUTER(?= JOIN)",
        r"\1",
        dialects="clickhouse",
        example="SELECT t.a AS v FROM t LEFT ANTI OUTER JOIN u ON t.a = u.a",
    ),
    respelling(
        "with_as_before_lateral_columns",
        rf"(LATERAL VIEW (?:OUTER )?\w+ {BRACKETS} (?!AS )\w+) "
        r"(?!(?:AS|LATERAL|WHERE|GROUP|ORDER|HAVING|LIMIT|UNION|JOIN|LEFT|INNER|CROSS) )(\w+)",
        r"\1 AS \2",
        dialects="hive spark",
        example="SELECT v FROM n LATERAL VIEW explode(xs) items v",
    ),
    respelling(
        "with_pivot_keys_bracketed",
        r"FOR (\w+(?: , \w+)+)(?= IN )",
        r"FOR ( \1 )",
        inside="PIVOT",
        example="SELECT v FROM t PIVOT (SUM(a) FOR b, c IN ((1, 2) AS v))",
    ),
    respelling(
        "without_group_order",
        rf"(GROUP BY {NAME})(?: ASC| DESC)?((?: , {NAME})*) (?:ASC|DESC)",
        r"\1 \2",
        dialects="mysql",
        example="SELECT max(a) AS v FROM t GROUP BY b DESC",
    ),
    respelling(
        "with_pivot_as_subquery",
        r"^((?:UN)?PIVOT .*?) ((?:ORDER BY|LIMIT) [^()]*[^() ])(?= $)",
        r"FROM ( \1 ) \2",
        dialects="duckdb",
        example="PIVOT t ON b IN (1) USING sum(a) GROUP BY c ORDER BY c",
    ),
    respelling(
        "with_numbered_temporary_as_name",
        r"(#(?: #)? \d\w*)",
        r"name:\1",
        dialects="tsql",
        example="SELECT a INTO #1 FROM t; SELECT a AS v FROM #1",
    ),
    respelling(
        "without_xml_namespaces",
        rf"WITH XMLNAMESPACES {BRACKETS}(?! ,)",
        dialects="tsql",
        example="WITH XMLNAMESPACES ('urn:a' AS n) INSERT INTO dst SELECT a, b FROM t",
    ),
    # Changes
    respelling(
        "with_deleted_tables_by_name",
        r"(\w+) \. \*(?= (?:, \w+(?: \. \*)? )*(?:FROM|USING) )",
        r"\1",
        dialects="mysql",
        first_words="DELETE",
        example="DELETE dst.* FROM dst WHERE x > 0",
    ),
    respelling(
        "without_label",
        r"WITH LABEL \w+",
        dialects="doris starrocks",
        first_words="INSERT",
        example="INSERT INTO dst WITH LABEL first_load SELECT a, b FROM t",
    ),
    respelling(
        "without_if_not_exists",
        r"(\)) IF NOT EXISTS",
        r"\1",
        dialects="hive spark",
        first_words="INSERT FROM WITH",
        example="INSERT OVERWRITE TABLE dst PARTITION (y) IF NOT EXISTS SELECT a, b FROM t",
    ),
    respelling(
        "without_directory_format",
        rf"(DIRECTORY ') USING {NAME}(?: OPTIONS {BRACKETS})?",
        r"\1",
        dialects="spark",
        example="INSERT OVERWRITE DIRECTORY 'out' USING parquet OPTIONS (k = 1) SELECT a FROM t",
    ),
    respelling(
        "without_star_in_delete",
        r"^(DELETE) \*",
        r"\1",
        dialects="exasol",
        example="DELETE * FROM dst WHERE x > 0",
    ),
    respelling(
        "without_stream_options",
        r"((?:TO STDOUT|FROM STDIN)) (?!.*WHERE ).*[^ ](?= $)",
        r"\1",
        first_words="COPY",
        example="COPY dst FROM STDIN WITH CSV FORCE NOT NULL x",
    ),
    respelling(
        "without_load_options",
        rf"(?:OPTIONS {BRACKETS}|(?:PARTITION|CLUSTER) BY {_NAMES}(?: {BRACKETS})?)(?= .*FROM FILES )"
        rf"|WITH (?:PARTITION COLUMNS(?! \()|CONNECTION {NAME})",
        dialects="bigquery",
        first_words="LOAD",
        example="LOAD DATA INTO dst CLUSTER BY x FROM FILES (format = 'AVRO', uris = ['in.avro'])",
    ),
    respelling(
        "without_external_functions",
        rf"^USING(?: (?:, )?EXTERNAL FUNCTION \w+ {BRACKETS} RETURNS \w+(?: "
        rf"{BRACKETS})? (?:LAMBDA|SAGEMAKER) ')+",
        dialects="athena",
        example="USING EXTERNAL FUNCTION upper(s VARCHAR) RETURNS VARCHAR LAMBDA 'f' "
        "SELECT upper(a) AS v FROM t",
    ),
    # Definitions
    respelling(
        "without_late_if_not_exists",
        rf"(TABLE {NAME}) IF NOT EXISTS",
        r"\1",
        dialects="snowflake",
        example="CREATE TABLE v IF NOT EXISTS (z INT); INSERT INTO v SELECT a FROM t",
    ),
    respelling(
        "with_rename_to",
        "RENAME AS",
        "RENAME TO",
        dialects="mysql",
        example="CREATE TABLE w AS SELECT a FROM t; ALTER TABLE w RENAME AS v",
    ),
    respelling(
        "without_table_options",
        rf"^(CREATE (?:\w+ )*?TABLE (?:IF NOT EXISTS )?{NAME}) (?:CLUSTER BY (?:LINEAR )?{BRACKETS}"
        rf"|(?:, [^,()]*[^,() ] ?)+(?<! ))(?= \( | AS )",
        r"\1",
        dialects="snowflake teradata",
        example="CREATE TABLE v CLUSTER BY LINEAR (z) (z INT); INSERT INTO v SELECT a FROM t",
    ),
)
