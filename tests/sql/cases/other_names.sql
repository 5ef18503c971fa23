--- a partition's rows are its table's, and not its sibling's (postgres)
CREATE TABLE w (k INT) PARTITION BY LIST (k);
CREATE TABLE w1 PARTITION OF w FOR VALUES IN (1); CREATE TABLE w2 PARTITION OF w DEFAULT;
INSERT INTO w1 SELECT a FROM t; INSERT INTO w SELECT d FROM u
--> w: k = u.d w1.k w2.k
--> w1: k = t.a u.d
--> w2: k = u.d
--- an attached partition gains its table's column (postgres)
CREATE TABLE w (k INT) PARTITION BY LIST (k); CREATE TABLE w1 (k INT);
ALTER TABLE ONLY w ATTACH PARTITION w1 FOR VALUES IN (1); ALTER TABLE w ADD z INT; SELECT * FROM w1
--> result: k = w1.k; z = w1.z
--= w.z = w1.z:identity
--- a detached partition keeps what it got (postgres)
CREATE TABLE w (k INT) PARTITION BY LIST (k); CREATE TABLE w1 PARTITION OF w DEFAULT;
INSERT INTO w SELECT a FROM t; ALTER TABLE w DETACH PARTITION w1; INSERT INTO w SELECT d FROM u
--> w: k = t.a u.d
--> w1: k = t.a
--- a partition is dropped with its table (postgres)
CREATE TABLE w (k INT) PARTITION BY LIST (k); CREATE TABLE w1 PARTITION OF w DEFAULT;
INSERT INTO w1 SELECT a FROM t; DROP TABLE w
--- an heir gets its parent's updates, and not its inserts (postgres)
CREATE TABLE w (k INT, m INT); CREATE TABLE h (z INT) INHERITS (w);
INSERT INTO w (k) SELECT a FROM t; UPDATE w SET m = d FROM u
--> w: k = h.k t.a; m = h.m u.d
--> h: m = u.d
--- a write through two views (postgres, tsql)
CREATE VIEW v AS SELECT x AS k FROM dst WHERE y > 0; CREATE VIEW vv AS SELECT k AS j FROM v;
INSERT INTO vv SELECT a FROM t
--> dst: x = t.a
--> v: k = dst.x t.a | dst.y
--> vv: j = t.a v.k
--- a view chooses the rows that are deleted through it (postgres)
CREATE VIEW v AS SELECT x FROM dst WHERE y > 0; DELETE FROM v
--> v: x = dst.x | dst.y
--> dst: | dst.y
--- a computed column cannot be written through (postgres)
CREATE VIEW v AS SELECT x + 1 AS k FROM dst; INSERT INTO v SELECT a FROM t
--> v: k = dst.x t.a
--- a write to a synonym (oracle, tsql)
CREATE SYNONYM s FOR dst; INSERT INTO s (y) SELECT a FROM t
--> s: x = dst.x; y = dst.y t.a
--> dst: y = t.a
--- a stream has its table's columns as they change (snowflake)
CREATE TABLE w (k INT, m INT); CREATE STREAM s ON TABLE w;
ALTER TABLE w ADD COLUMN z INT; ALTER TABLE w DROP COLUMN m; ALTER TABLE w RENAME COLUMN k TO j; SELECT * FROM s
--> s: j = w.j
--> result: j = s.j; z = s.z
--= s.z = w.z:identity
--- a wildcard table (bigquery)
CREATE TABLE web.h_1 AS SELECT a FROM t; CREATE TABLE web.other AS SELECT a FROM u; SELECT a FROM `web.h_*`
--> web.h_1: a = t.a
--> web.other: a = u.a
--> result: a = web.h_*.a
--= web.h_*.a = web.h_1.a:identity
--- a distributed table (clickhouse)
CREATE TABLE w (k Int32) ENGINE = MergeTree ORDER BY k;
CREATE TABLE everywhere AS w ENGINE = Distributed('{cluster}', default, w, rand());
INSERT INTO everywhere SELECT a FROM t
--> everywhere: k = t.a w.k
--> w: k = t.a
--- a merge table (clickhouse)
CREATE TABLE w_1 (k Int32) ENGINE = Memory; CREATE TABLE m (k Int32) ENGINE = Merge(currentDatabase(), '^w_')
--= m.k = w_*.k:identity
--= w_*.k = w_1.k:identity
--- a merge table with any pattern (clickhouse)
CREATE TABLE m (k Int32) ENGINE = Merge(currentDatabase(), 'a|b')
--! unsupported-sql
--- a dictionary of a table (clickhouse)
CREATE DICTIONARY names (a UInt64, z Int32 EXPRESSION b + 1) PRIMARY KEY a
SOURCE(CLICKHOUSE(TABLE 't' WHERE 'c > 0')) LAYOUT(FLAT()) LIFETIME(300)
-- no outline
--> names: a = t.a; z = t.b | t.c
--- a dictionary of a query (clickhouse)
CREATE OR REPLACE DICTIONARY names (k UInt64) PRIMARY KEY k SOURCE(CLICKHOUSE(QUERY 'SELECT d FROM u')) LAYOUT(FLAT())
-- no outline
--> names: k = u.d
--- a dictionary of a program (clickhouse)
CREATE DICTIONARY names (k UInt64) PRIMARY KEY k SOURCE(EXECUTABLE(COMMAND 'names' FORMAT 'TSV')) LAYOUT(FLAT())
--! unsupported-sql
--- a table moves to another schema (tsql)
SELECT a INTO shadow.w FROM t; ALTER SCHEMA live TRANSFER OBJECT::shadow.w
-- no outline
--> live.w: a = t.a
--- a schema is renamed (postgres)
CREATE TABLE shadow.w AS SELECT a FROM t; ALTER SCHEMA shadow RENAME TO live
-- no outline
--> live.w: a = t.a
--- schemas change places (snowflake)
CREATE TABLE blue.w AS SELECT a FROM t; CREATE TABLE green.w AS SELECT d AS a FROM u; ALTER SCHEMA blue SWAP WITH green
--> blue.w: a = u.d
--> green.w: a = t.a
--- final reads the sorting key and the engine's columns (clickhouse)
CREATE TABLE w (k Int32, day Date, v Int32, seen Int32)
ENGINE = ReplicatedReplacingMergeTree('/w', '{replica}', seen) ORDER BY (k, toYear(day)) SETTINGS index_granularity = 8;
SELECT v FROM t JOIN w FINAL ON a = v
--> result: v = w.v | t.a w.day w.k w.seen w.v
--= result | t.a:join w.day:group_by w.k:group_by w.seen:filter w.v:join
--- final as a setting (clickhouse)
CREATE TABLE w (k Int32, v Int32, seen Int32) ENGINE = ReplacingMergeTree(seen) ORDER BY k;
SELECT v FROM w SETTINGS final = 1
--> result: v = w.v | w.k w.seen
--- a synonym has the columns of its table's new life (oracle)
CREATE TABLE w (k INT); CREATE SYNONYM s FOR w; DROP TABLE w; CREATE TABLE w (z INT); SELECT * FROM s
--> s:
--> result: z = s.z
--= s.z = w.z:identity
--- a merge table (mysql)
CREATE TABLE m (x INT, y INT) ENGINE = MERGE UNION = (dst)
--= m.y = dst.y:identity
