--- a name that is ambiguous outside a subquery is the subquery's (duckdb, postgres)
SELECT b FROM t JOIN u ON t.a = u.a WHERE b IN (SELECT z FROM blocked WHERE a > 0)
--> result: b = t.b | t.a t.b u.a blocked.z blocked.a

--- it is ambiguous where the subquery's table lacks it (duckdb)
SELECT b FROM t JOIN u ON t.a = u.a WHERE EXISTS (SELECT 1 FROM log WHERE a > 0)
--> result: b = t.b |? t.a u.a
--! ambiguous-column

--- order by a column of a star whose table has no schema (duckdb)
SELECT raw.* FROM raw JOIN u ON raw.z = u.d ORDER BY e
--> result: *? = raw.* |? raw.z u.d raw.e u.e
--! unknown-schema unresolved-column

--- order by a column that such a table is shown to have (duckdb)
SELECT raw.* FROM raw JOIN u ON raw.a = u.d ORDER BY a
--> result: *? = raw.* | raw.a u.d
--! unknown-schema

--- a shared name in a late clause is the selected one (bigquery, snowflake)
SELECT t.* FROM t JOIN u ON b = d QUALIFY ROW_NUMBER() OVER (PARTITION BY a ORDER BY e) = 1
--> result: a = t.a; b = t.b; c = t.c | t.a t.b u.d u.e

--- a shared name in group by is the selected one (mysql)
SELECT u.a FROM t JOIN u ON b = d GROUP BY a
--> result: a = u.a | u.a t.b u.d

--- replace in the star of a struct whose members are not known (bigquery)
WITH c AS (SELECT id, doc FROM n) SELECT s.city, s.street FROM (SELECT doc.* REPLACE (id AS city) FROM c) AS s
--> result: city = n.id; street = n.doc |

--- rename in the star of one of two tables with no schema (snowflake)
SELECT w FROM (SELECT one.* RENAME (z AS w) FROM one, two)
--> result: w = one.z |

--- a function with no alias goes by its own name (postgres)
SELECT xmltable.*, generate_series.*, date_trunc.date_trunc
FROM n, XMLTABLE('/r' PASSING doc COLUMNS k INT PATH 'k'), generate_series(1, id), date_trunc('day', xs)
--> result: k = n.doc; generate_series = n.id; date_trunc = n.xs | n.doc n.id

--- members added to a struct whose own are not known (duckdb)
SELECT s.k, s.other FROM (SELECT struct_insert(doc, k := id) AS s FROM n)
--> result: k = n.id; other = n.doc |

--- openrowset takes columns by name, number or path (tsql)
SELECT * FROM OPENROWSET(BULK ('a.csv', 'b.csv'), FORMAT = 'CSV', FIRSTROW = 2)
WITH (fare MONEY, tip DECIMAL(9, 2) 3, town VARCHAR(9) COLLATE Latin1_General_BIN2 '$.place.town') AS r
--> result: fare = a.csv.fare b.csv.fare; tip = a.csv.c3 b.csv.c3; town = a.csv.place b.csv.place |

--- openrowset reads a whole file (tsql)
SELECT j.[key] FROM OPENROWSET(BULK N'in.json', SINGLE_CLOB) AS f CROSS APPLY OPENJSON(BulkColumn) AS j
--> result: key = in.json.bulkcolumn | in.json.bulkcolumn

--- the path of a file of openrowset is no column (tsql)
SELECT r.filepath(1) AS part, r.fare FROM OPENROWSET(BULK 'lake/*.parquet', DATA_SOURCE = 's', FORMAT = 'PARQUET') AS r
--> result: part =; fare = lake/*.parquet.fare |

--- columns named like keywords (sqlite)
CREATE TABLE k (cross INT, like INT, left INT);
INSERT INTO k (cross, like, left) SELECT a, b, c FROM t;
SELECT k.cross, like + 1 AS glob FROM k CROSS JOIN log WHERE NOT left AND like NOT LIKE 'a%' ORDER BY cross
--> k: cross = t.a; like = t.b; left = t.c |
--> result: cross = k.cross; glob = k.like | k.left k.like k.cross
