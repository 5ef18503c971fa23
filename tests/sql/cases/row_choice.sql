--- a sample goes by the sampling key (clickhouse)
CREATE TABLE p (k Int32, who Int32, v Int32) ENGINE = MergeTree ORDER BY (k, intHash32(who)) SAMPLE BY intHash32(who);
CREATE VIEW v AS SELECT v FROM p SAMPLE 0.1;
CREATE VIEW w AS SELECT v FROM p FINAL SAMPLE 0.1
--> v: v = p.v | p.who
--> w: v = p.v | p.who

--- a sample of a table whose key is not known (clickhouse)
SELECT a FROM t SAMPLE 0.1
--> result: a = t.a |? t.a t.b t.c
--! unknown-schema

--- prewhere, and a limit after limit by (clickhouse)
SELECT a FROM t PREWHERE b > 0 LIMIT 1 BY c LIMIT 5, 10
--> result: a = t.a | t.b t.c

--- a bucket (hive, spark)
SELECT a, d FROM t TABLESAMPLE (BUCKET 1 OUT OF 4 ON b) JOIN u USING (a)
--> result: a = t.a; d = u.d | t.a t.b u.a
--= result.a = t.a:identity@left

--- the size of a sample (postgres)
SELECT a FROM t TABLESAMPLE SYSTEM ((SELECT MAX(d) FROM u))
--> result: a = t.a | u.d

--- ties (tsql)
SELECT TOP ((SELECT MAX(d) FROM u)) WITH TIES a FROM t ORDER BY b
--> result: a = t.a | t.b u.d

--- a moment from a subquery (bigquery)
SELECT a FROM t FOR SYSTEM_TIME AS OF (SELECT MAX(d) FROM u)
--> result: a = t.a | u.d

--- a moment from a variable (tsql)
DECLARE @d DATE = (SELECT MAX(d) FROM u);
SELECT a FROM t FOR SYSTEM_TIME AS OF @d
--> result: a = t.a | u.d

--- a moment in snowflake (snowflake)
SET since = (SELECT MAX(d) FROM u);
SELECT a FROM t AT (TIMESTAMP => $since)
--> result: a = t.a | u.d

--- a moment from the other table of a join (risingwave, new)
SELECT d FROM t JOIN u FOR SYSTEM_TIME AS OF t.b ON t.a = u.a
--> result: d = u.d | t.a t.b u.a

--- a keyword for a moment is no column (oracle)
SELECT z FROM raw AS OF TIMESTAMP SYSTIMESTAMP
--> result: z = raw.z |

--- a table's changes (databricks)
SELECT a, _change_type FROM table_changes('t', (SELECT MAX(d) FROM u))
--> result: a = t.a; _change_type = | u.d
-- no outline

--- appended rows (bigquery)
SELECT * EXCEPT (_CHANGE_TYPE, _CHANGE_TIMESTAMP) FROM APPENDS(TABLE log, NULL, NULL)
--> result: p = log.p; q = log.q |
-- no outline
