--- a qualified use proves the owner (postgres)
SELECT k FROM one JOIN two ON one.k = two.j
--> result: k = one.k | one.k two.j
--- a name in a subquery may be the outer query's (postgres)
SELECT one.k FROM one WHERE EXISTS (SELECT 1 FROM two WHERE j = 1)
--> result: k = one.k |? one.j two.j
--! unresolved-column
--- what a subquery selects is its own (postgres)
SELECT k FROM one WHERE j IN (SELECT j FROM two)
--> result: k = one.k | one.j two.j
--- a lateral alias may be a column (snowflake)
SELECT k + 1 AS j, j * 2 AS m FROM one
--> result: j = one.k; m? = one.k one.j
--! unresolved-column
--- an alias of its own column (snowflake, duckdb)
SELECT CAST(k AS INT) AS k FROM one WHERE k > 1
--> result: k = one.k | one.k
--- aliases that must be aliases (snowflake, duckdb, bigquery, spark)
SELECT DATE(k) AS day, SUM(j) AS total, RANK() OVER (ORDER BY SUM(m)) AS r FROM one
GROUP BY day HAVING total > 1 QUALIFY r = 1 ORDER BY total
--> result: day = one.k; total = one.j; r = one.m | one.k one.j one.m
--- one spelling (postgres)
SELECT Key1 AS p, KEY1 AS q FROM one
--> result: p = one.key1; q = one.key1
--- using (postgres)
SELECT k, two.j FROM one LEFT JOIN two USING (k)
--> result: k = one.k; j = two.j | one.k two.k
--- natural (postgres)
SELECT t.b FROM t NATURAL JOIN two
--> result: b = t.b |? t.a t.b t.c two.*
--! unresolved-column unknown-schema
--- a union of stars (postgres)
SELECT k FROM (SELECT * FROM one UNION ALL SELECT * FROM two) AS s
--> result: k? = one.k two.k
--! unknown-position
--- a union of one table (postgres)
SELECT k FROM (SELECT * FROM one WHERE j = 1 UNION ALL SELECT * FROM one) AS s
--> result: k = one.k | one.j
--- distinct over a star (postgres)
SELECT k FROM (SELECT DISTINCT * FROM one) AS s
--> result: k = one.k |? one.*
--! unknown-schema
--- exists needs no columns (postgres)
SELECT a FROM t WHERE EXISTS (SELECT * FROM one WHERE one.k = t.b)
--> result: a = t.a | one.k t.b
--- replace and except (bigquery)
SELECT k, m FROM (SELECT * EXCEPT (z) REPLACE (j AS k) FROM one)
--> result: k = one.j; m = one.m
--- an excluded column is the other table's (bigquery)
SELECT k FROM (SELECT one.* EXCEPT (k), two.k FROM one, two)
--> result: k = two.k
--- a list of names over a star (postgres)
SELECT p FROM one AS s (p)
--> result: p? = one.*
--! unknown-position unknown-schema
--- a stored star (postgres)
CREATE TABLE w AS SELECT *, 1 AS z FROM one; SELECT k FROM w
--> w: *? = one.*; z = ; k? = one.k
--> result: k = w.k
--! unknown-schema
--- a struct path (bigquery)
SELECT addr.city FROM one
--> result: city = one.addr
--- a field of an array or a column (bigquery)
SELECT k FROM one, UNNEST(items) AS i
--> result: k? = one.k one.items | one.items
--! unresolved-column
--- the elements of a split are no structs (bigquery)
SELECT k, part FROM one, UNNEST(SPLIT(j)) AS part
--> result: k = one.k; part = one.j | one.j
--- a column that is missing (postgres)
SELECT z, t.w FROM t
--> result: z? = t.z; w? = t.w
--! unknown-column
--- a column that is missing behind a star (postgres)
WITH s AS (SELECT * FROM t) SELECT z FROM s
--> result: z? = t.z
--! unknown-column
--- a mistake that reaches nothing (postgres)
WITH s AS (SELECT z FROM t) SELECT a FROM t
--> result: a = t.a
--! unknown-column
--- a column to write that is missing (postgres)
INSERT INTO dst (x, z) SELECT a, b FROM t
--> dst: x = t.a
--! unknown-column
--- an ambiguous name (postgres)
SELECT a FROM t, u
--> result: a? = t.a u.a
--! ambiguous-column
--- a wrong alias (postgres)
SELECT z.a FROM t
--> result: a! =
--! unknown-alias
--- too many columns (postgres)
INSERT INTO dst SELECT * FROM t
--> dst: x? = t.a; y? = t.b
--! column-count
--- a union that does not fit (postgres)
SELECT a FROM t UNION ALL SELECT d, e FROM u
--> result: a? = t.a u.d
--! column-count
--- a syntax error among good statements (postgres, tsql)
CREATE TABLE w AS SELECT a +, FROM t; SELEC a FROM t; INSERT INTO dst SELECT a, k FROM t, w;
--> w: *! = ; k! = |!
--> dst: x = t.a; y = w.k
--! syntax-error
--- a quote that is never closed (postgres)
INSERT INTO log SELECT a, 'b FROM t;
INSERT INTO dst SELECT a, b FROM t;
--> log: p! = ; q! = |!
--> dst: x = t.a; y = t.b
--! syntax-error
--- a whole schema is cloned or swapped (snowflake)
CREATE SCHEMA dev CLONE prod; ALTER SCHEMA dev SWAP WITH prod
--! unsupported-sql
--- a dictionary (clickhouse)
SELECT dictGet('u', 'd', b) AS v, c FROM t
--> result: v? = t.b u.a u.d u.e; c = t.c
--! unresolved-column
--- a function that runs text (postgres)
SELECT query_to_xml('SELECT 1', true, true, '') AS v, a FROM t
--> result: v! =; a = t.a
--! dynamic-sql
--- the model clause (oracle)
SELECT a, b FROM t MODEL DIMENSION BY (a) MEASURES (b) RULES (b[1] = b[2])
--> result: *! = |!
--! unsupported-sql
--- a column that an earlier star has filled too (postgres)
CREATE TABLE z AS SELECT *, 1 AS o FROM p;
ALTER TABLE z ADD COLUMN fresh INT;
UPDATE z SET k = a, o = b, fresh = c FROM t
--> z: *? = p.*; o = t.b; fresh = t.c; k? = p.k t.a
--! unknown-schema
