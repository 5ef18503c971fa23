--- a temporary table that is made twice (tsql)
SELECT a AS v INTO #w FROM t; SELECT v INTO one FROM #w; DROP TABLE #w;
SELECT d AS v INTO #w FROM u; SELECT v INTO two FROM #w; DROP TABLE #w
--> #w@script#1: v = t.a
--> one: v = #w@script#1.v
--> #w: v = u.d
--> two: v = #w.v
--- a drop that asks first (tsql)
SELECT a AS v INTO #w FROM t; IF OBJECT_ID('tempdb..#w') IS NOT NULL DROP TABLE #w; SELECT d AS v INTO #w FROM u
--> #w: v = u.d
--- each procedure has a temporary table of its own (tsql)
CREATE PROCEDURE p AS SELECT a AS v INTO #w FROM t; INSERT INTO dst (x) SELECT v FROM #w
GO
CREATE PROCEDURE q AS SELECT d AS v INTO #w FROM u; INSERT INTO dst (y) SELECT v FROM #w
--> #w@script#1: v = t.a
--> #w: v = u.d
--> dst: x = #w@script#1.v; y = #w.v
--- a variable keeps the life that it was set from (tsql)
DECLARE @m INT; SELECT a AS v INTO #w FROM t; SELECT @m = MAX(v) FROM #w; DROP TABLE #w;
SELECT d AS v INTO #w FROM u; INSERT INTO dst (x) VALUES (@m)
--> #w@script#1: v = t.a
--> #w: v = u.d
--> dst: x = #w@script#1.v
--- a life that nothing read leaves no trace (snowflake, bigquery, duckdb)
CREATE TABLE w AS SELECT a AS v FROM t WHERE b > 0; CREATE OR REPLACE TABLE w AS SELECT d AS v FROM u
--> w: v = u.d
--- a mistake in a life that nothing read is still one (duckdb)
CREATE TABLE w AS SELECT nope FROM t; DROP TABLE w
--! unknown-column
--- a table that is made anew from itself (duckdb)
CREATE TABLE w AS SELECT a, b FROM t; CREATE OR REPLACE TABLE w AS SELECT b AS a FROM w
--> w@script#1: a = t.a; b = t.b
--> w: a = w@script#1.b
--- a table that is made anew from a view on it (duckdb)
CREATE TABLE w AS SELECT a FROM t; CREATE VIEW v AS SELECT a FROM w; CREATE OR REPLACE TABLE w AS SELECT a FROM v
--> w@script#1: a = t.a
--> v@script#w#1: a = w@script#1.a
--> w: a = v@script#w#1.a
--> v: a = w.a
--- a view shows the new life, and what read the view keeps the old (snowflake)
CREATE TABLE w AS SELECT a FROM t; CREATE VIEW v AS SELECT a FROM w; INSERT INTO dst (x) SELECT a FROM v;
CREATE OR REPLACE TABLE w AS SELECT d AS a FROM u
--> w@script#1: a = t.a
--> v@script#w#1: a = w@script#1.a
--> dst: x = v@script#w#1.a
--> w: a = u.d
--> v: a = w.a
--- a script's work table keeps its name (postgres)
CREATE TABLE w AS SELECT a FROM t; INSERT INTO dst (x) SELECT a FROM w; DROP TABLE w
--> w: a = t.a
--> dst: x = w.a
--- branches add up (bigquery)
IF RAND() > 0.5 THEN CREATE OR REPLACE TABLE w AS SELECT a AS v FROM t;
ELSE CREATE OR REPLACE TABLE w AS SELECT d AS v FROM u; END IF;
--> w: v = t.a u.d
--- two lives in one branch (bigquery)
IF RAND() > 0.5 THEN
  CREATE OR REPLACE TABLE w AS SELECT a AS v FROM t; CREATE OR REPLACE TABLE w AS SELECT d AS v FROM u;
END IF;
--> w: v = u.d
--- a procedure writes to every life (mysql)
CREATE TABLE w AS SELECT a AS v FROM t;
CREATE PROCEDURE p() INSERT INTO w SELECT e FROM u;
DROP TABLE w; CREATE TABLE w AS SELECT b AS v FROM t
--> w: v = t.b u.e
--- if not exists, where it does (postgres)
CREATE TABLE w AS SELECT a FROM t; ALTER TABLE w ADD z INT; CREATE TABLE IF NOT EXISTS w (a INT); SELECT * FROM w
--> w: a = t.a
--> result: a = w.a; z = w.z
--- a short name does not drop a table of another schema (postgres)
CREATE TABLE raw.w AS SELECT a FROM t; DROP TABLE IF EXISTS w
--> raw.w: a = t.a
--- the default schema may be left out (postgres)
CREATE TABLE w (a INT); ALTER TABLE public.w ADD z INT; CREATE VIEW public.v AS SELECT a FROM w;
CREATE OR REPLACE VIEW v AS SELECT z FROM public.w
--> public.v: z = w.z
--- cascade drops the views (postgres)
CREATE TABLE w AS SELECT a FROM t; CREATE VIEW v AS SELECT a FROM w; CREATE VIEW vv AS SELECT a FROM v;
DROP TABLE w CASCADE
--- a schema is dropped (postgres)
CREATE TABLE s.w AS SELECT a FROM t; CREATE TABLE k.w AS SELECT b FROM t; DROP SCHEMA s CASCADE
--> k.w: b = t.b
--- a column that is dropped and added again (postgres)
CREATE TABLE w AS SELECT a, b FROM t; INSERT INTO dst (x) SELECT b FROM w;
ALTER TABLE w DROP b; ALTER TABLE w ADD b INT; UPDATE w SET b = a
--> w@script#1: b = t.b
--> dst: x = w@script#1.b
--> w: a = t.a; b = w.a
--- a view stays with the name when tables change places (mysql)
CREATE TABLE w AS SELECT a FROM t; CREATE VIEW v AS SELECT a FROM w; CREATE TABLE w2 AS SELECT d AS a FROM u;
RENAME TABLE w TO w0, w2 TO w
--> w0: a = t.a
--> w: a = u.d
--> v: a = w.a
--- a view follows its table (postgres)
CREATE TABLE w (a INT); CREATE VIEW v AS SELECT a FROM w; ALTER TABLE w RENAME TO z
-- no outline
--> v: a = z.a
--- a procedure whose table is renamed has read that table (mysql)
CREATE TABLE w AS SELECT a FROM t; CREATE PROCEDURE p() INSERT INTO dst (x) SELECT a FROM w; RENAME TABLE w TO z
-- no outline
--> z: a = t.a
--> dst: x = z.a
--- a subquery's column is found by the name of what it selects (postgres)
CREATE VIEW v AS SELECT (SELECT d FROM u) FROM t; SELECT d FROM (SELECT * FROM v) AS w
--> v: _col_1 = u.d
--> result: d = v._col_1
--- a view with no binding stays with the name (redshift)
CREATE TABLE w (a INT); CREATE VIEW v AS SELECT a FROM w WITH NO SCHEMA BINDING; CREATE TABLE w2 AS SELECT a FROM t;
ALTER TABLE w RENAME TO w0; ALTER TABLE w2 RENAME TO w; DROP TABLE w0 CASCADE
--> w: a = t.a
--> v: a = w.a
--- create or alter keeps the rows (snowflake)
CREATE TABLE w AS SELECT a FROM t; CREATE OR ALTER TABLE w (a INT, z INT); SELECT * FROM w
--> w: a = t.a
--> result: a = w.a; z = w.z
--- an unused column is gone (oracle)
CREATE TABLE w AS SELECT a, b FROM t; ALTER TABLE w SET UNUSED COLUMN b; SELECT * FROM w
--> w: a = t.a
--> result: a = w.a
