"""Names that mean something to a database although sqlglot parses them as any column or function."""

from collections.abc import Sequence

from lineagekit.model.wording import words
from lineagekit.sql.dialects import Dialect

_PSEUDO_COLUMNS = words(
    "current_catalog current_date current_role current_schema current_time current_timestamp current_user "
    "localtime localtimestamp session_user default"
)
"""Those of every dialect. `Dialect.pseudo_columns` has the others."""
SEQUENCE_WORDS = words("nextval currval")

DATE_PARTS = words(
    "year years yy yyyy y yr quarter qq q month months mm m mon dayofyear dy "
    "doy day days dd d week weeks wk ww w "
    "weekday dw dow dayofweek isoweek iso_week isoyear hour hours hh h "
    "minute minutes mi n second seconds ss s "
    "millisecond ms microsecond mcs us nanosecond ns epoch tzoffset tz"
)
TAKE_A_DATE_PART = words(
    "date_bucket datediff_big datename datepart date_part datetrunc dateadd "
    "datediff timestampadd timestampdiff "
    "timeadd timediff get_format"
)

AGGREGATES = words(
    "any approx_count_distinct approx_most_frequent approx_percentile approx_set approximate_count_distinct "
    "arbitrary arg_max_null arg_max_nulls_last arg_min_null arg_min_nulls_last bit_and bit_or bit_xor "
    "bitstring_agg checksum checksum_agg collect collect_list collect_set count_big count_min_sketch "
    "count_star entropy every favg fsum geomean geometric_mean histogram histogram_exact histogram_numeric "
    "hll_accumulate hll_combine json_agg json_arrayagg json_group_array json_group_object json_objectagg "
    "jsonb_agg kahan_sum kurtosis_pop list listagg mad map_agg map_union mean merge multimap_agg "
    "numeric_histogram percentile product range_agg reservoir_quantile sem set_union some st_extent "
    "stats_mode std stdev stdevp sum_no_overflow sumkahan total try_avg try_sum var varp wavg weighted_avg "
    "wm_concat xmlagg"
)
DICTIONARY_READERS = ("dictget", "dicthas", "dictisin", "joinget")
"""How the names of ClickHouse's functions that read a dictionary start."""
RUN_SQL = words("query_to_xml table_to_xml cursor_to_xml dblink_exec ts_stat")
"""Scalar functions that run the SQL which they are handed."""

_PAIRS = ("key", "value")
EXPANDERS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(["json_each", "json_each_text", "jsonb_each", "jsonb_each_text", "each"], _PAIRS),
    **dict.fromkeys(
        words("json_array_elements json_array_elements_text jsonb_array_elements jsonb_array_elements_text"),
        ("value",),
    ),
    **{
        name: (name,)
        for name in words(
            "generate_subscripts json_object_keys jsonb_object_keys jsonb_path_query jsonb_path_query_tz "
            "regexp_matches regexp_split_to_table skeys string_to_table svals"
        )
    },
    **dict.fromkeys(["split_to_table", "strtok_split_to_table"], ("SEQ", "INDEX", "VALUE")),
    **dict.fromkeys(["variant_explode", "variant_explode_outer"], ("pos", "key", "value")),
    "string_split": ("value",),
    "numbers": ("number",),
    "zeros": ("zero",),
}
"""Functions that turn their arguments into rows, with the columns that they give."""

OPEN_EXPANDERS = words(
    "json_populate_record json_populate_recordset json_to_record json_to_recordset json_tree json_tuple "
    "jsonb_populate_record jsonb_populate_recordset jsonb_to_record jsonb_to_recordset nodes parse_url_tuple "
    "stack table"
)
"""Functions that read only their arguments, and whose columns the query has to name."""

FILE_READERS = words(
    "read_parquet parquet_scan read_csv read_csv_auto read_json read_json_auto read_ndjson read_ndjson_auto "
    "read_json_objects read_ndjson_objects read_xlsx read_avro read_arrow read_text read_blob delta_scan "
    "iceberg_scan st_read read_files cloud_files file s3 url hdfs gcs deltalake iceberg hudi"
)


def is_pseudo_column(name: str, dialect: Dialect) -> bool:
    """Whether `name`, in lower case, is a value such as `current_user` or `rownum`."""
    return name in _PSEUDO_COLUMNS or name in dialect.pseudo_columns or name in dialect.quoted_pseudo_columns


METHODS = words(
    "asbinaryzm asgml astextzm bufferwithcurves bufferwithtolerance curvetolinewithtolerance envelopeangle "
    "envelopecenter filter getdescendant getreparentedvalue instanceof isvaliddetailed makevalid "
    "mindbcompatibilitylevel numrings reduce reorientobject ringn shortestlineto write"
)
"""Those of T-SQL's spatial and hierarchy types, besides the many that start with ST."""

_NAMESPACES = words("information_schema pg_catalog sys system")
"""Those of every dialect. `Dialect.built_in_namespaces` has the others."""
_OF_COLLECTIONS = words("count delete exists extend first last limit next prior trim")
"""The methods of a collection in PL/SQL."""


def is_built_in_namespace(names: Sequence[str], function: str, dialect: Dialect) -> bool:
    """Whether the database itself provides `function` under these `names`, as it does `NET.HOST`."""
    lower = [name.lower() for name in names]
    if lower[0] == "safe" and len(lower) > 1 and "safe" in dialect.built_in_namespaces:
        # `SAFE.` may stand before any function.
        lower = lower[1:]
    if dialect.has_packages and function.lower() in _OF_COLLECTIONS:
        return True
    return any(
        name in _NAMESPACES
        or name in dialect.built_in_namespaces
        or name.startswith(dialect.built_in_prefixes)
        for name in lower[:2]
    )
