--- delete with a subquery (postgres, mysql, tsql, snowflake, bigquery, oracle, spark, trino, duckdb, redshift)
DELETE FROM dst WHERE x IN (SELECT a FROM t WHERE b = 1)
--> dst: | dst.x t.a t.b
--- delete using (postgres, redshift, snowflake, duckdb)
DELETE FROM dst USING t, u WHERE dst.x = t.b AND t.a = u.a
--> dst: | dst.x t.b t.a u.a
--- delete through an alias (tsql, mysql)
DELETE d FROM t JOIN dst AS d ON d.x = t.a WHERE t.b = 1
--> dst: | dst.x t.a t.b
--- delete with two froms and output (tsql)
DELETE TOP (5) FROM d OUTPUT deleted.x, t.b INTO log FROM dst d JOIN t ON d.x = t.a
--> dst: | dst.x t.a
--> log: p = dst.x; q = t.b | dst.x t.a
--- delete through a cte (tsql)
WITH w AS (SELECT *, ROW_NUMBER() OVER (PARTITION BY x ORDER BY y) AS rn FROM dst) DELETE FROM w WHERE rn > 1
--> dst: | dst.x dst.y
--- update through a cte (tsql)
WITH w AS (SELECT y AS v, b FROM dst JOIN t ON x = a) UPDATE w SET v = b
--> dst: y = t.b | dst.x t.a
--- update names the table again (tsql)
UPDATE dst SET y = b FROM dst AS d JOIN t ON d.x = t.a
--> dst: y = t.b | dst.x t.a
--- update of two tables (mysql)
UPDATE dst JOIN log ON x = p JOIN t ON t.a = x SET y = b, log.q = c
--> dst: y = t.b | dst.x log.p t.a
--> log: q = t.c | dst.x log.p t.a
--- update from a subquery (snowflake, bigquery, redshift, postgres, duckdb)
UPDATE dst SET y = s.total FROM (SELECT a, SUM(b) AS total FROM t GROUP BY a) AS s WHERE x = s.a
--> dst: y = t.b | dst.x t.a
--- update with a correlated subquery (oracle, mysql, postgres, spark)
UPDATE dst d SET y = (SELECT MAX(b) FROM t WHERE t.a = d.x) WHERE EXISTS (SELECT 1 FROM u WHERE u.e = d.x)
--> dst: y = t.b | t.a dst.x u.e
--- update of a join view (oracle)
UPDATE (SELECT d.y AS old_y, t.b FROM dst d JOIN t ON t.a = d.x) SET old_y = b
--> dst: y = t.b | dst.x t.a
--- update of a row (postgres)
UPDATE dst SET (x, y) = (y, DEFAULT)
--> dst: x = dst.y; y =
--- update of a struct member (bigquery)
UPDATE n SET doc.city = id WHERE TRUE
--> n: doc = n.doc n.id
--- alter update and delete (clickhouse)
ALTER TABLE dst UPDATE y = x + 1 WHERE x > 0; ALTER TABLE log DELETE WHERE p = 1
--> dst: y = dst.x | dst.x
--> log: | log.p
--- moved rows (postgres)
WITH moved AS (DELETE FROM dst WHERE y = 0 RETURNING *) INSERT INTO log SELECT * FROM moved
--> dst: | dst.y
--> log: p = dst.x; q = dst.y | dst.y
--- a change in a cte that nothing reads (postgres)
WITH w AS (UPDATE dst SET y = x RETURNING x) SELECT a FROM t
--> dst: y = dst.x
--> result: a = t.a
--- insert with output (tsql)
INSERT INTO dst (y, x) OUTPUT inserted.x, inserted.y INTO log (q, p) SELECT a, b FROM t WHERE c = 1
--> dst: x = t.b; y = t.a | t.c
--> log: p = dst.y; q = dst.x | t.c
--- on duplicate key (mysql)
INSERT INTO dst (x, y) SELECT a, b FROM t ON DUPLICATE KEY UPDATE y = y + VALUES(x) + t.c
--> dst: x = t.a; y = t.a t.b t.c dst.y
--- on duplicate key with a row alias (mysql)
INSERT INTO dst VALUES (1, (SELECT MAX(a) FROM t)) AS new ON DUPLICATE KEY UPDATE x = new.y
--> dst: x = t.a; y = t.a
--- on conflict with a condition (postgres, duckdb)
INSERT INTO dst AS d (x, y) SELECT a, b FROM t ON CONFLICT (x) DO UPDATE SET y = excluded.y WHERE d.y < excluded.y
--> dst: x = t.a; y = t.b | dst.x t.a dst.y t.b
--- insert set (mysql, new)
INSERT INTO dst SET y = (SELECT MAX(a) FROM t)
--> dst: y = t.a
--- overriding (postgres)
INSERT INTO dst (x) OVERRIDING SYSTEM VALUE SELECT a FROM t
--> dst: x = t.a
--- fewer columns than the table (postgres)
INSERT INTO dst SELECT a FROM t
--> dst: x = t.a
--- a bracketed query (postgres, snowflake, mysql, tsql, oracle, bigquery)
INSERT INTO dst (SELECT b, a FROM t)
--> dst: x = t.b; y = t.a
--- insert table (spark, postgres, new)
INSERT INTO dst TABLE log
--> dst: x = log.p; y = log.q
--- default values (postgres, tsql)
INSERT INTO dst DEFAULT VALUES
--> dst:
--- insert first (oracle, snowflake)
INSERT FIRST WHEN a > 1 THEN INTO dst VALUES (a, a) WHEN b > 1 THEN INTO log (p) VALUES (c) SELECT * FROM t
--> dst: x = t.a; y = t.a | t.a
--> log: p = t.c | t.a t.b
--- insert all with else (oracle, snowflake)
INSERT ALL WHEN a > 1 THEN INTO dst ELSE INTO log SELECT a, b FROM t
--> dst: x = t.a; y = t.b | t.a
--> log: p = t.a; q = t.b | t.a
--- from first with one insert (hive, spark, new)
FROM (SELECT a, d FROM u WHERE e = 1) s INSERT INTO dst SELECT s.d, a
--> dst: x = u.d; y = u.a | u.e
--- from first with a join (hive, new)
FROM t JOIN u ON t.a = u.a INSERT INTO TABLE dst SELECT b, d INSERT INTO TABLE log SELECT c, e
--> dst: x = t.b; y = u.d | t.a u.a
--> log: p = t.c; q = u.e | t.a u.a
--- with before insert (hive, spark, postgres, tsql)
WITH w AS (SELECT a, b FROM t) INSERT INTO dst SELECT * FROM w
--> dst: x = t.a; y = t.b
--- replace where (databricks)
INSERT INTO dst REPLACE WHERE y = 1 SELECT a, b FROM t
--> dst: x = t.a; y = t.b | dst.y
--- merge insert row (bigquery)
MERGE dst USING log ON x = p WHEN NOT MATCHED THEN INSERT ROW WHEN NOT MATCHED BY SOURCE AND y = 0 THEN DELETE
--> dst: x = log.p; y = log.q | dst.x log.p dst.y
--- merge inserts from the source alone (snowflake, bigquery, postgres, tsql, trino)
MERGE INTO t USING u ON t.a = u.a WHEN NOT MATCHED THEN INSERT (a, b) VALUES (a, d)
--> t: a = u.a; b = u.d | t.a u.a
--- merge with where (oracle, new)
MERGE INTO dst USING t ON (x = a) WHEN MATCHED THEN UPDATE SET y = b WHERE c = 1 DELETE WHERE y = 0
--> dst: y = t.b | dst.x t.a t.c t.b
--- delete where sees the updated row (oracle, new)
MERGE INTO dst USING t ON (a > 0) WHEN MATCHED THEN UPDATE SET y = b DELETE WHERE dst.y = 0 AND x = 1
--> dst: y = t.b | t.a t.b dst.x
--- by position (duckdb)
INSERT INTO dst BY POSITION SELECT b AS y, c AS x FROM t
--> dst: x = t.b; y = t.c
--- a flow (databricks)
CREATE FLOW f AS INSERT INTO dst BY NAME SELECT a AS y FROM STREAM(t)
--> dst: y = t.a
--- a rule (postgres)
CREATE RULE r AS ON INSERT TO t DO ALSO INSERT INTO log VALUES (NEW.a, NEW.b)
--> log: p! =; q! = |!
--! unsupported-sql
--- merge using a key (duckdb)
MERGE INTO t USING u USING (a) WHEN NOT MATCHED THEN INSERT
--> t: a = u.a; b = u.d; c = u.e | t.a u.a
--- merge remove duplicates (redshift)
MERGE INTO dst USING log ON dst.x = log.p REMOVE DUPLICATES
--> dst: x = log.p; y = log.q | dst.x log.p
--- merge star from an unknown table (databricks)
MERGE INTO dst USING raw ON dst.x = raw.x WHEN MATCHED THEN UPDATE SET *
--> dst: x = raw.x; y = raw.y | dst.x raw.x
--- insert into an unknown table (postgres)
INSERT INTO other SELECT a, b + 1 FROM t
--> other: a? = t.a; _col_2? = t.b
--! unknown-position
--- known columns around an unknown star (postgres)
INSERT INTO t SELECT d, raw.*, e FROM u, raw
--> t: a = u.d; b? = raw.*; c = u.e
--! unknown-position unknown-schema
--- assignments from left to right (mysql)
UPDATE dst SET x = y + 1, y = x
--> dst: x = dst.y; y = dst.y
--- a list of qualified columns (oracle)
INSERT /*+ APPEND */ INTO dst d (d.y, d.x) SELECT a, b FROM t
--> dst: x = t.b; y = t.a
--- a temporary table as a qualifier (tsql)
SELECT a, IDENTITY(int, 1, 1) AS i INTO #z FROM t;
UPDATE #z SET i = d FROM u WHERE u.a = #z.a;
SELECT #z.i FROM #z
--> #z: a = t.a; i = u.d | u.a #z.a
--> result: i = #z.i
--- merge inserts default values (postgres)
MERGE INTO dst USING t ON x = a WHEN NOT MATCHED THEN INSERT DEFAULT VALUES
--> dst: | dst.x t.a
--- explain analyze runs the statement (postgres)
EXPLAIN INSERT INTO log SELECT a, b FROM t;
EXPLAIN ANALYZE INSERT INTO dst SELECT a, b FROM t
--> dst: x = t.a; y = t.b
--- a table from a prepared statement (postgres)
CREATE TABLE w AS EXECUTE q(1)
--> w: *! = |!
--! dynamic-sql
