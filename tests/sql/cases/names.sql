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
-- no outline

--- openrowset reads a whole file (tsql)
SELECT j.[key] FROM OPENROWSET(BULK N'in.json', SINGLE_CLOB) AS f CROSS APPLY OPENJSON(BulkColumn) AS j
--> result: key = in.json.bulkcolumn | in.json.bulkcolumn
-- no outline

--- the path of a file of openrowset is no column (tsql)
SELECT r.filepath(1) AS part, r.fare FROM OPENROWSET(BULK 'lake/*.parquet', DATA_SOURCE = 's', FORMAT = 'PARQUET') AS r
--> result: part =; fare = lake/*.parquet.fare |
-- no outline

--- columns named like keywords (sqlite)
CREATE TABLE k (cross INT, like INT, left INT);
INSERT INTO k (cross, like, left) SELECT a, b, c FROM t;
SELECT k.cross, like + 1 AS glob FROM k CROSS JOIN log WHERE NOT left AND like NOT LIKE 'a%' ORDER BY cross
--> k: cross = t.a; like = t.b; left = t.c |
--> result: cross = k.cross; glob = k.like | k.left k.like k.cross

--- a name that a subquery repeats is its first column (duckdb, sqlite)
WITH c AS (SELECT * FROM t JOIN u ON b = d) SELECT a FROM c
--> result: a = t.a | t.b u.d

--- and the second has a number (duckdb)
SELECT s.a_1 FROM (SELECT t.a, u.a FROM t, u) AS s
--> result: a_1 = u.a |

--- elsewhere it is ambiguous (postgres)
SELECT a FROM (SELECT t.a, u.a FROM t, u) AS s
--> result: a? = t.a u.a |
--! ambiguous-column

--- but not inside a subquery whose table may have it (postgres)
SELECT b FROM (SELECT * FROM t, u) AS s WHERE EXISTS (SELECT 1 FROM raw WHERE a > 0)
--> result: b = t.b | raw.a

--- order by takes the first output of a name (sqlite)
SELECT u.*, t.* FROM t, u ORDER BY a
--> result: a = u.a; d = u.d; e = u.e; a_4 = t.a; b = t.b; c = t.c | u.a

--- a join's condition means the tables that it joins (duckdb, postgres, mysql)
SELECT b FROM u, t JOIN log ON a = p
--> result: b = t.b | t.a log.p

--- so it does in brackets (postgres)
SELECT b FROM u JOIN (t JOIN log ON a = p) ON d = q
--> result: b = t.b | t.a log.p u.d log.q

--- a union is sorted by an item of any branch (duckdb, sqlite)
SELECT a AS v, b + 1 AS w, c FROM t UNION ALL SELECT d, e, 0 FROM u ORDER BY d, b + 1
--> result: v = t.a u.d; w = t.b u.e; c = t.c | t.a t.b u.d u.e

--- a bracketed query is sorted by a column that it does not select (duckdb, postgres)
(SELECT a FROM t) ORDER BY t.b LIMIT 1
--> result: a = t.a | t.b

--- an alias that an inner query reuses (duckdb, sqlite, mysql)
SELECT a FROM t AS x WHERE EXISTS (SELECT 1 FROM u AS x WHERE x.b = x.d)
--> result: a = t.a | t.b u.d

--- a column that is named after its expression (duckdb, sqlite)
SELECT "max(b)" AS v FROM (SELECT min(a), max(b) FROM t)
--> result: v = t.b |

--- one whose name we cannot work out (duckdb)
SELECT "count_star()" AS v FROM (SELECT count(*), max(b) FROM t)
--> result: v? = t.b |
--! unresolved-column

--- the members of an unnested struct with no known type (duckdb)
SELECT town FROM (SELECT id, unnest(doc) FROM n)
--> result: town = n.doc | n.doc

--- all the columns of json_each (sqlite, duckdb)
SELECT j.fullkey, j.atom FROM n, json_each(doc) AS j
--> result: fullkey = n.doc; atom = n.doc | n.doc

--- limit all (bigquery, postgres, spark, trino)
SELECT z FROM raw LIMIT ALL
--> result: z = raw.z |

--- openrowset in a variable's value (tsql)
DECLARE @j NVARCHAR(MAX) = (SELECT BulkColumn FROM OPENROWSET(BULK 'in.json', SINGLE_CLOB) AS f);
INSERT INTO dst (x) VALUES (@j)
--> dst: x = in.json.bulkcolumn |
-- no outline

--- a table that an unknown function is handed (bigquery)
SELECT guess FROM guesses(TABLE log, 3)
--> result: guess! = log.p log.q |! log.p log.q
--! opaque-function
-- no outline
