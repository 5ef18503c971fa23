"""Other spellings of the literals, operators, types and calls that sqlglot refuses."""

import re

from sqlglot import TokenType, exp

from lineagekit.sql.diagnostics import SQLGLOT_FAULTS
from lineagekit.sql.dialects import tools_for
from lineagekit.sql.parse.phrases import BRACKETS, LITERAL, NAME, wording
from lineagekit.sql.parse.tokens import CLOSE, OPEN, TokenSpan
from lineagekit.sql.parse.workarounds.entries import Context, Rewrite
from lineagekit.sql.parse.workarounds.respellings import respelling

_OPERATOR = re.compile(r"[-+*/<>=~!@#%^&|?]+")
_DEFINED_OPERATOR = re.compile(r"<\+>|<+->+|@|<<[<=]|>>[>=]|\*[<>=]+|(?=.*[~@#%^&|?]).{2,}")
_ORDINARY_OPERATORS = ("||", "&&", "@>", "<@", "#>", "#>>")
_BEFORE_AN_OPERAND = ("(", ",", "SELECT", "WHERE", "AND", "OR", "WHEN", "THEN", "ELSE")
_SIZE = r"(?: \( \d+(?: , \d+)? \))?"
_TYPE = re.compile(
    rf"(?:INTERVAL \w+{_SIZE}(?: TO \w+{_SIZE})?|{NAME}(?: {BRACKETS})?)(?: (?:CHARACTER SET|CHARSET) \w+)?"
    r"(?: (?:ARRAY|BINARY|UNSIGNED|\[ \]))* "
)
_JSON = r"JSONB?(?:_\w+)?|COLUMNS"


def with_operators_called_by_name(span: TokenSpan, context: Context) -> TokenSpan:
    """An extension may define any run of signs as an operator, as pgvector and PostGIS do."""
    end = span.size
    for start in reversed(range(1, span.size)):
        if not _OPERATOR.fullmatch(span.word(start)):
            end = start
        elif not (span.touches_next(start - 1) and _OPERATOR.fullmatch(span.word(start - 1))):
            text = span.part(start, end).text
            is_named = span.word(start - 1) == "." or span.word(start - 2) == "OPERATOR"
            if _DEFINED_OPERATOR.fullmatch(text) and text not in _ORDINARY_OPERATORS and not is_named:
                called = (TokenType.OPERATOR, "OPERATOR"), OPEN, (TokenType.VAR, text), CLOSE
                is_prefix = span.word(start - 1) in _BEFORE_AN_OPERAND
                span = span.replacing(start, end, *([(TokenType.NULL, "NULL")] if is_prefix else []), *called)
            end = start
    return span


def with_empty_binary_as_string(span: TokenSpan, context: Context) -> TokenSpan:
    """sqlglot takes `0x` for a name."""
    empty = [
        index
        for index, token in enumerate(span.tokens)
        if token.text == "0x" and token.end == token.start + 1
    ]
    return span.with_names_at(empty, TokenType.STRING)


def with_foreign_types_unknown(span: TokenSpan, context: Context) -> TokenSpan:
    """The type in a cast names no column, so one that sqlglot lacks need not be read."""
    for index in reversed(range(span.size)):
        if span.word(index) in ("CAST", "TRY_CAST", "SAFE_CAST") and span.word(index + 1) == "(":
            start, end = (
                index + 3 + span.inside_brackets(index + 1).find(["AS"]),
                span.after_brackets(index + 1) - 1,
            )
        elif span.word(index) == "::" and span.word(index + 1) not in ("AS", "FROM"):
            start = index + 1
            end = span.after_brackets(start + 1) if span.word(start + 1) == "(" else start + 1
        else:
            continue
        type_ = span.part(start, end)
        if _TYPE.fullmatch(wording(type_)) and not _is_known_type(type_, context):
            span = span.replacing(start, end, (TokenType.UNKNOWN, "UNKNOWN"))
    return span


def _is_known_type(type_: TokenSpan, context: Context) -> bool:
    parser = tools_for(context.dialect).parsers[0]
    try:
        parser.parse_into(exp.DataType, type_.tokens, type_.source)
    except SQLGLOT_FAULTS:
        return False
    finally:
        parser.reset()
    return True


REWRITES = (
    Rewrite(
        with_empty_binary_as_string, dialects={"tsql"}, contains="0x", example="SELECT a + 0x AS v FROM t"
    ),
    respelling(
        "with_json_kind_as_string",
        r"(?<=, )(VALUE|ARRAY|OBJECT|SCALAR)(?= \))",
        r"'\1'",
        inside="ISJSON",
        dialects="tsql",
        contains="isjson",
        example="SELECT ISJSON(a, SCALAR) AS v FROM t",
    ),
    respelling(
        "without_case_attributes",
        r"\( (?:UPPERCASE|(?:NOT )?CASESPECIFIC) \)",
        dialects="teradata",
        contains="case",
        example="SELECT a (NOT CASESPECIFIC) AS v FROM t",
    ),
    respelling(
        "with_plain_unicode_strings",
        r"U & (')(?: UESCAPE ')?",
        r"\1",
        dialects="postgres",
        contains="u&'",
        example="SELECT U&'d!0061t' UESCAPE '!' || a AS v FROM t",
    ),
    respelling(
        "with_money_as_number",
        r"\$(\d+)(?: \. (\d+))?",
        r"\1.\2",
        dialects="tsql",
        contains="$",
        example="SELECT a + $20.50 AS v FROM t",
    ),
)
RESPELLINGS = (
    # Literals
    respelling(
        "with_digits_ungrouped",
        r"(\d[\d.]*) _\d[\d_]*(?: \.(?: \d+)?(?: _\d[\d_]*)?)?",
        r"\1",
        example="SELECT a + 1_000.000_1 AS v FROM t",
    ),
    respelling(
        "with_adjacent_strings_joined",
        r"(') ('(?: ')*)",
        r"\1 || \2",
        dialects="postgres bigquery",
        example="SELECT a || E'one'\n'two' AS v FROM t",
    ),
    respelling(
        "with_plain_parameters",
        r"[?:] (\d+)",
        r": p\1",
        dialects="oracle sqlite",
        example="SELECT a + :2 AS v FROM t",
    ),
    respelling(
        "with_typed_strings_bare",
        r"(?:BOX|CIDR|CIRCLE|CITEXT|GEOGRAPHY|GEOMETRY|INET|JSONPATH|LINE|LSEG|LTREE|MACADDR8?|POINT|POLYGON"
        r"|PG_LSN|(?:PG|TXID)_SNAPSHOT|TSQUERY|TSVECTOR|XID8|INTERVAL \( \d \)) (')",
        r"\1",
        dialects="postgres",
        example="SELECT a <@ box '(0,0,1,1)' AS v FROM t",
    ),
    respelling(
        "with_null_spelt_out", r"\\ N", "NULL", dialects="mysql", example="SELECT IFNULL(a, \\N) AS v FROM t"
    ),
    respelling(
        "with_sequence_as_call",
        rf"(NEXT|PREVIOUS) VALUE FOR {NAME}",
        "NEXTVAL()",
        dialects="mysql",
        example="SELECT a + NEXT VALUE FOR s AS v FROM t",
    ),
    respelling(
        "with_interval_keyword",
        r"(?<!INTERVAL )(' (?:YEAR TO MONTH|DAY TO SECOND))",
        r"INTERVAL \1",
        dialects="hive",
        example="SELECT a + '1-2' YEAR TO MONTH AS v FROM t",
    ),
    # Operators
    respelling(
        "with_comparisons_closed_up",
        r"([<>!^]) (=)|(<) (>)",
        r"\1\2\3\4",
        dialects="oracle tsql",
        example="SELECT CASE WHEN a > = 1 THEN 1 END AS v FROM t",
    ),
    respelling(
        "with_negated_comparisons",
        r"! [<>]",
        "<>",
        dialects="tsql",
        example="SELECT IIF(a !< 1, 1, 0) AS v FROM t",
    ),
    Rewrite(with_operators_called_by_name, dialects={"postgres"}, example="SELECT a <+> '[1]' AS v FROM t"),
    respelling(
        "with_arithmetic_in_signs",
        r"(?!(?:SELECT|DISTINCT|AS|BY|WHERE|AND|OR|ON|WHEN|THEN|ELSE|SET) )(\w+"
        r"|\)) (?:\* \*|MOD(?= (?!FROM |AS )\w))",
        r"\1 *",
        dialects="oracle teradata",
        example="SELECT a ** 2 AS v FROM t",
    ),
    respelling(
        "with_multisets_joined",
        r"MULTISET (?:UNION|EXCEPT|INTERSECT)(?: ALL| DISTINCT)?",
        "||",
        dialects="oracle",
        example="SELECT a MULTISET UNION ALL a AS v FROM t",
    ),
    respelling(
        "with_tests_as_null_tests",
        rf"IS (?:NOT )?(?:OF (?:TYPE )?{BRACKETS}|A SET|EMPTY|NAN|INFINITE|DOCUMENT"
        rf"|(?:NFK?[CD] )?NORMALIZED)",
        "IS NULL",
        dialects="oracle postgres",
        example="SELECT CASE WHEN a IS OF TYPE (ONLY staff) THEN 1 END AS v FROM t",
    ),
    respelling(
        "with_membership_as_comparison",
        r"(?:NOT )?(?:MEMBER|SUBMULTISET) OF",
        "=",
        dialects="oracle",
        example="SELECT CASE WHEN 1 SUBMULTISET OF a THEN 1 END AS v FROM t",
    ),
    respelling(
        "without_factorial",
        r"!(?= (?:AS|FROM|,|\)|=|!=) | $)",
        "* 1",
        dialects="duckdb postgres",
        example="SELECT a! AS v FROM t",
    ),
    respelling(
        "with_plain_regexp", "IREGEXP", "RLIKE", dialects="hive", example="SELECT a IREGEXP 'x' AS v FROM t"
    ),
    respelling(
        "with_plain_sort_order",
        r"USING (?:[<>]|OPERATOR \( [^()]* \))(?= (?:,|\)|NULLS|LIMIT|OFFSET|FETCH|FOR) | $)",
        dialects="postgres",
        example="SELECT a AS v FROM t ORDER BY b USING >",
    ),
    respelling(
        "with_subscript_after_column",
        r": (\[)",
        r"\1",
        dialects="spark",
        example="SELECT a:['price'] AS v FROM t",
    ),
    # Types
    respelling(
        "without_attributes",
        r"\( (?:(?:DATE )?(?:TITLE|FORMAT) '"
        r"|(?:VAR)?CHAR \( \d+ \))(?: , (?:UC|CS|(?:TITLE|FORMAT) '))* \)"
        r"|(?:NOT )?CASESPECIFIC|CHARACTER SET \w+",
        dialects="teradata",
        example="SELECT '2024' (DATE FORMAT 'YYYY') || a AS v FROM t",
    ),
    Rewrite(with_foreign_types_unknown, example="SELECT CAST(a AS INTERVAL DAY(2) TO SECOND(6)) AS v FROM t"),
    # Calls
    respelling(
        "without_json_options",
        rf"(?:NULL|ERROR|TRUE|FALSE|UNKNOWN|EMPTY(?: ARRAY| OBJECT)?"
        rf"|DEFAULT {LITERAL}) ON (?:ERROR|EMPTY|MISMATCH)"
        r"|(?:, (?=\w+ ON NULL))?(?:NULL|ABSENT) ON NULL|FORMAT JSON(?: ENCODING \w+)?"
        r"|WITH(?:OUT)? UNIQUE(?: KEYS)?"
        r"|WITH(?:OUT)?(?: CONDITIONAL| UNCONDITIONAL)?(?: ARRAY)? WRAPPER|(?:KEEP"
        r"|OMIT) QUOTES(?: ON SCALAR STRING)?"
        r"|RETURNING \w+(?: \( [^()]* \))?(?: CHARACTER SET \w+| INTEGER"
        r"| PRECISION)?(?: PRETTY| ASCII| TRUNCATE)*",
        inside=_JSON,
        example="SELECT JSON_SERIALIZE(a RETURNING bytea) AS v FROM t",
    ),
    respelling(
        "with_json_pairs_as_items",
        rf"JSON_OBJECTAGG \( ((?:[^():]|{BRACKETS})+) :",
        r"JSON_ARRAYAGG ( \1 +",
        dialects="tsql",
        example="SELECT JSON_OBJECTAGG('k' + a : a) AS v FROM t",
    ),
    respelling(
        "with_plain_json_columns",
        r"EXISTS(?= PATH ')",
        inside="COLUMNS",
        example="SELECT j.v FROM n, JSON_TABLE(doc, '$' COLUMNS (v INT EXISTS PATH '$.a')) AS j",
    ),
    respelling(
        "without_character_set",
        r"TRANSLATE (\( (?:[^()]|\( [^()]* \))*?) USING N?CHAR_CS",
        r"TO_CHAR \1",
        dialects="oracle",
        example="SELECT TRANSLATE(a USING NCHAR_CS) AS v FROM t",
    ),
    respelling(
        "with_unkeyed_object_as_array",
        rf"JSON_OBJECT(?= \( (?:(?! VALUE )[^():]|{BRACKETS})+\))",
        "JSON_ARRAY",
        dialects="oracle postgres",
        example="SELECT JSON_OBJECT(a) AS v FROM t",
    ),
    respelling(
        "with_computed_xml_names_as_arguments",
        r"(?:AS )?EVALNAME",
        ",",
        inside="XMLATTRIBUTES|XMLFOREST",
        example="SELECT XMLELEMENT(\"r\", XMLATTRIBUTES(1 AS EVALNAME 'n' || a)) AS v FROM t",
    ),
    respelling(
        "without_xml_options",
        r"(?<=\( )(?:CONTENT|DOCUMENT)(?! [,).]| AS )|WELLFORMED|(?:PRESERVE|STRIP) WHITESPACE",
        inside="XMLPARSE|XMLSERIALIZE",
        example="SELECT XMLPARSE(CONTENT a WELLFORMED) AS v FROM t",
    ),
    respelling(
        "with_instruction_name_as_string",
        r"(?<=\( )NAME \w+",
        "'name'",
        inside="XMLPI",
        example="SELECT XMLPI(NAME php, a) AS v FROM t",
    ),
    respelling(
        "without_conversion_default",
        rf"DEFAULT {LITERAL} ON CONVERSION ERROR",
        dialects="oracle",
        example="SELECT TO_BINARY_DOUBLE(a DEFAULT 0 ON CONVERSION ERROR) AS v FROM t",
    ),
    respelling(
        "with_unique_as_distinct",
        r"(?<=\( )UNIQUE",
        "DISTINCT",
        inside="LISTAGG",
        example="SELECT LISTAGG(UNIQUE a, ',') AS v FROM t",
    ),
    respelling(
        "with_collation_as_call",
        r"COLLATION FOR(?= \()",
        "PG_COLLATION_FOR",
        dialects="postgres",
        example="SELECT COLLATION FOR (a) AS v FROM t",
    ),
    respelling(
        "with_similar_as_arguments",
        r"SIMILAR|ESCAPE",
        ",",
        inside="SUBSTRING",
        example="SELECT SUBSTRING(a SIMILAR 'x' ESCAPE '#') AS v FROM t",
    ),
    respelling(
        "without_variadic",
        r"VARIADIC(?= \w+ (?:=>|:=))",
        dialects="postgres",
        example="SELECT concat(VARIADIC items => ARRAY[a]) AS v FROM t",
    ),
)
