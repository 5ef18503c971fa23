Arguments into routines, and what comes back out.

--- by position, with a constant beside (postgres, redshift)
CREATE PROCEDURE put(v INT, w INT) AS $$ BEGIN INSERT INTO dst VALUES (v, w * 2); END $$ LANGUAGE plpgsql;
CREATE PROCEDURE run() AS $$ DECLARE r RECORD; BEGIN
  FOR r IN SELECT a, b FROM t WHERE c > 0 LOOP CALL put(r.a, 1); CALL put(2, r.b); END LOOP;
END $$ LANGUAGE plpgsql;
--> dst: x = t.a; y = t.b | t.c
--= dst.x = t.a:identity
--= dst.y = t.b:transformation
--- by name, past a default (postgres)
CREATE FUNCTION top() RETURNS INT LANGUAGE sql AS 'SELECT max(e) FROM u';
CREATE PROCEDURE put(v INT DEFAULT top(), w INT DEFAULT 0) LANGUAGE sql AS $$ INSERT INTO dst VALUES (v, w) $$;
CALL put(w => (SELECT max(a) FROM t));
--> dst: x = u.e; y = t.a
--- by number, with no names (postgres)
CREATE FUNCTION put(int, double precision) RETURNS void LANGUAGE sql AS $$ INSERT INTO dst VALUES ($2, $1) $$;
DO $$ BEGIN PERFORM put(a, b) FROM t WHERE c = 1; END $$;
--> dst: x = t.b; y = t.a | t.c
--- an alias for a parameter (postgres)
CREATE FUNCTION put(int) RETURNS void LANGUAGE plpgsql AS $$
DECLARE v ALIAS FOR $1; BEGIN UPDATE dst SET y = 0 WHERE x = v; END $$;
DO $$ BEGIN PERFORM put(a) FROM t; END $$;
--> dst: y = | dst.x t.a
--- a function that writes, in a query (postgres)
CREATE FUNCTION put(v INT, VARIADIC rest INT[]) RETURNS INT LANGUAGE plpgsql AS $$
BEGIN INSERT INTO dst VALUES (v, rest[1]); RETURN 1; END $$;
SELECT CASE WHEN u.e > 0 THEN put(t.a, b, c) END AS done FROM t JOIN u ON d = 1
--> dst: x = t.a; y = t.b t.c | u.d u.e
--> result: done = t.a t.b t.c u.e | u.d
--- out and inout, each call on its own (postgres)
CREATE PROCEDURE calc(v INT, INOUT total INT, OUT top INT) LANGUAGE plpgsql AS $$
BEGIN total := total + v; SELECT max(d) INTO top FROM u; END $$;
DO $$ DECLARE i INT := (SELECT max(a) FROM t); j INT := 0; k INT; BEGIN
  CALL calc((SELECT max(b) FROM t), i, k); CALL calc((SELECT max(c) FROM t), j, k);
  INSERT INTO dst VALUES (i, j); INSERT INTO log (p) VALUES (k);
END $$;
--> dst: x = t.a t.b; y = t.c
--> log: p = u.d
--- a record, member by member (postgres)
CREATE PROCEDURE put(r t) LANGUAGE plpgsql AS $$ BEGIN INSERT INTO dst VALUES (r.c, r.a); END $$;
CREATE PROCEDURE pass(r RECORD) LANGUAGE plpgsql AS $$ BEGIN CALL put(r); INSERT INTO log (p) VALUES (r.b); END $$;
DO $$ DECLARE r t; BEGIN FOR r IN SELECT * FROM t LOOP CALL pass(r); END LOOP; END $$;
--> dst: x = t.c; y = t.a
--> log: p = t.b
--- a table function takes its arguments where it uses them (postgres)
CREATE FUNCTION near(k INT, step INT) RETURNS TABLE (m INT, o INT) LANGUAGE sql AS $$
SELECT d + step, e FROM u WHERE a = k $$;
SELECT m, o FROM t, LATERAL near(step => t.b, k => t.c)
--> result: m = t.b u.d; o = u.e | t.c u.a
--- output columns that are computed from a parameter (postgres)
CREATE FUNCTION two(k INT, j INT, OUT m INT, OUT o INT) LANGUAGE plpgsql AS $$ BEGIN m := k * 2; o := j; END $$;
SELECT m, o FROM t, two(t.a, t.b)
--> result: m = t.a; o = t.b
--- a composite type names the columns (postgres)
CREATE TYPE pair AS (m INT, o INT);
CREATE FUNCTION f() RETURNS SETOF pair LANGUAGE sql AS $$ SELECT d, e FROM u $$;
SELECT o FROM f()
--> result: o = u.e
--- recursion that swaps its arguments (postgres)
CREATE FUNCTION spin(v INT, w INT) RETURNS void LANGUAGE plpgsql AS $$
BEGIN INSERT INTO dst (x) VALUES (v); PERFORM spin(w, v); END $$;
DO $$ BEGIN PERFORM spin(a, b) FROM t; END $$;
--> dst: x = t.a t.b
--- functions that call each other, the first before the second is defined (postgres)
CREATE FUNCTION s.one() RETURNS INT LANGUAGE plpgsql AS $$ BEGIN RETURN s.two() + (SELECT max(a) FROM t); END $$;
CREATE FUNCTION s.two() RETURNS INT LANGUAGE plpgsql AS $$ BEGIN RETURN s.three() + (SELECT max(b) FROM t); END $$;
CREATE FUNCTION s.three() RETURNS INT LANGUAGE plpgsql AS $$ BEGIN RETURN s.one() + (SELECT max(c) FROM t); END $$;
SELECT s.one() AS p, s.two() AS q
--> result: p = t.a t.b t.c; q = t.a t.b t.c
--- overloads that differ only in their types (postgres)
CREATE FUNCTION f(k INT) RETURNS INT LANGUAGE sql AS 'SELECT max(d) FROM u';
CREATE FUNCTION f(k TEXT) RETURNS INT LANGUAGE sql AS 'SELECT max(e) FROM u';
SELECT f(1) AS v
--> result: v? = u.d u.e
--! unresolved-column
--- a replaced function, and a dropped one (postgres)
CREATE FUNCTION f(k INT) RETURNS INT LANGUAGE sql AS 'SELECT max(a) FROM u';
CREATE FUNCTION f(k TEXT) RETURNS INT LANGUAGE sql AS 'SELECT max(e) FROM u';
CREATE OR REPLACE FUNCTION f(k INTEGER) RETURNS INT LANGUAGE sql AS 'SELECT max(d) FROM u';
DROP FUNCTION f(text);
SELECT f(1) AS v
--> result: v = u.d
--- by name and position, with OUTPUT and a status (tsql)
CREATE PROCEDURE dbo.put @v INT, @w INT = 0, @top INT OUTPUT WITH EXECUTE AS OWNER AS
INSERT INTO dst VALUES (@v, @w)
SELECT @top = MAX(d) FROM u WHERE a = @v
RETURN (SELECT MAX(e) FROM u)
GO
DECLARE @a INT = (SELECT MAX(a) FROM t), @top INT, @status INT
EXEC @status = dbo.put @a, @top = @top OUTPUT
INSERT INTO log VALUES (@top, @status)
--> dst: x = t.a; y =
--> log: p = u.d; q = u.e | t.a u.a
--- an argument with no OUTPUT is not set (tsql)
CREATE PROCEDURE get @top INT OUTPUT AS SELECT @top = MAX(d) FROM u
GO
DECLARE @v INT
EXEC get @v
INSERT INTO log (p) VALUES (@v)
--> log: p =
--- an output that is set before an early return (tsql)
CREATE PROCEDURE get @mode INT, @v INT OUT AS
SET @v = (SELECT MAX(d) FROM u)
IF @mode = 1 RETURN
SET @v = (SELECT MAX(e) FROM u)
GO
DECLARE @v INT
EXEC get 1, @v OUT
INSERT INTO log (p) VALUES (@v)
--> log: p = u.d u.e
--- what decides a call decides its writes, through a procedure that comes later (tsql)
CREATE PROCEDURE outer_one @flag INT AS
IF EXISTS (SELECT 1 FROM t WHERE c = 1) EXEC inner_one @flag, plain_word
GO
CREATE PROCEDURE inner_one @stop INT, @note VARCHAR(9) AS
IF @stop = 1 RETURN
INSERT INTO dst SELECT d, e FROM u
GO
DECLARE @b INT = (SELECT MAX(b) FROM t)
EXEC outer_one @b
--> dst: x = u.d; y = u.e | t.b t.c
--- a table as an argument (tsql)
CREATE TYPE dbo.batch AS TABLE (id INT IDENTITY, m INT, o INT)
GO
CREATE PROCEDURE put @rows dbo.batch READONLY AS INSERT INTO dst SELECT o, m FROM @rows
GO
DECLARE @todo AS dbo.batch
INSERT INTO @todo SELECT a, b FROM t
EXEC put @rows = @todo
--> @todo: m = t.a; o = t.b
--> @rows: id = @todo.id; m = @todo.m; o = @todo.o
--> dst: x = @rows.o; y = @rows.m
--- insert exec of a procedure that is known (tsql)
CREATE PROCEDURE report @k INT AS IF @k = 0 SELECT a, b FROM t ELSE SELECT d, @k FROM u
GO
CREATE PROCEDURE wrapper @k INT AS EXEC report @k
GO
DECLARE @c INT = (SELECT MAX(c) FROM t)
INSERT INTO dst (y, x) EXEC wrapper @c
--> result: a = t.a; b = t.b | t.c
--> result_2: d = u.d; _col_2 = t.c | t.c
--> dst: x = t.b t.c; y = t.a u.d | t.c
--- table functions, inline and with a variable (tsql)
CREATE FUNCTION dbo.near (@k INT) RETURNS TABLE AS RETURN SELECT d, @k AS k FROM u WHERE e > 0
GO
CREATE FUNCTION dbo.made (@k INT) RETURNS @out TABLE (m INT, o INT) AS
BEGIN INSERT INTO @out SELECT e, @k FROM u RETURN END
GO
SELECT n.d, n.k, m.* FROM t CROSS APPLY dbo.near(t.a) n CROSS APPLY dbo.made(t.b) m
--> @out: m = u.e; o = t.b | u.e
--> result: d = u.d; k = t.a; m = @out.m; o = @out.o | u.e
--- by position and name, in and out (oracle)
CREATE PROCEDURE put(p_v IN NUMBER, p_w NUMBER := 0, p_top OUT NOCOPY NUMBER, p_sum IN OUT NUMBER) IS
BEGIN INSERT INTO dst VALUES (p_v, p_w); SELECT MAX(d) INTO p_top FROM u; p_sum := p_sum + p_v; END;
/
DECLARE top NUMBER; total NUMBER := 0;
BEGIN
  FOR r IN (SELECT a FROM t) LOOP put(r.a, p_sum => total, p_top => top); END LOOP;
  INSERT INTO log VALUES (top, total);
END;
--> dst: x = t.a; y =
--> log: p = u.d; q = t.a
--- packages with procedures of one name (oracle)
CREATE PACKAGE BODY one AS
  PROCEDURE run(v NUMBER) IS BEGIN put(v + rate(1)); END;
  PROCEDURE put(v NUMBER) IS BEGIN INSERT INTO dst (x) VALUES (v); END;
  FUNCTION rate(k NUMBER) RETURN NUMBER IS v NUMBER; BEGIN SELECT d INTO v FROM u; RETURN v; END;
END;
/
CREATE PACKAGE BODY two AS PROCEDURE put(v NUMBER) IS BEGIN INSERT INTO log (p) VALUES (v); END; END;
/
BEGIN FOR r IN (SELECT a, b FROM t) LOOP one.run(r.a); two.put(r.b); END LOOP; END;
--> dst: x = t.a u.d
--> log: p = t.b
--- a function with an output, and a whole row as an argument (oracle)
CREATE FUNCTION put(r dst%ROWTYPE, top OUT NUMBER) RETURN NUMBER IS
BEGIN INSERT INTO dst VALUES r; SELECT MAX(d) INTO top FROM u; RETURN 1; END;
/
DECLARE r dst%ROWTYPE; top NUMBER; ok NUMBER;
BEGIN SELECT a, b INTO r FROM t; ok := put(r, top); INSERT INTO log (p) VALUES (top); END;
--> dst: x = t.a; y = t.b
--> log: p = u.d
--- a record whose members are set in another order (oracle)
DECLARE TYPE pair IS RECORD (m NUMBER, o NUMBER); TYPE pairs IS TABLE OF pair INDEX BY PLS_INTEGER; todo pairs;
BEGIN
  FOR r IN (SELECT a, b FROM t) LOOP todo(1).o := r.a; todo(1).m := r.b; END LOOP;
  FORALL i IN INDICES OF todo INSERT INTO dst VALUES todo(i);
END;
--> dst: x = t.b; y = t.a
--- a whole row of a collection (oracle)
DECLARE TYPE batch IS TABLE OF dst%ROWTYPE; todo batch; CURSOR cur IS SELECT a, b FROM t WHERE c = 1;
BEGIN
  OPEN cur; FETCH cur BULK COLLECT INTO todo LIMIT 9;
  FORALL i IN 1..todo.COUNT SAVE EXCEPTIONS INSERT INTO dst VALUES todo(i);
  FORALL i IN todo.FIRST .. todo.LAST UPDATE log SET ROW = todo(i) WHERE p = todo(i).y;
END;
--> dst: x = t.a; y = t.b | t.c
--> log: p = t.a; q = t.b | log.p t.b t.c
--- a procedure that is elsewhere may set an empty variable (oracle)
DECLARE v NUMBER; BEGIN other.get(v); INSERT INTO log (p) VALUES (v); END;
--> log: p! =
--! procedure-call
--- in and out (mysql)
DELIMITER //
CREATE PROCEDURE put(IN v INT, OUT top INT) BEGIN INSERT INTO dst (x) VALUES (v); SELECT MAX(d) INTO top FROM u; END//
DELIMITER ;
SELECT MAX(a) INTO @a FROM t;
CALL put(@a, @top);
INSERT INTO log (p) VALUES (@top);
--> dst: x = t.a
--> log: p = u.d
--- in and out (bigquery)
CREATE PROCEDURE ds.put(s STRUCT<m INT64, o INT64>, v INT64, OUT top INT64)
BEGIN INSERT dst VALUES (s.o, v); SET top = (SELECT MAX(d) FROM u); END;
BEGIN
  DECLARE top INT64;
  FOR r IN (SELECT * FROM t) DO CALL `ds.put`(STRUCT(r.a AS m, r.b AS o), r.c, top); END FOR;
  INSERT log (p) VALUES (top);
END;
--> dst: x = t.b; y = t.c
--> log: p = u.d
--- a table function (bigquery)
CREATE TABLE FUNCTION ds.near(k INT64) AS SELECT d FROM u WHERE e = k;
SELECT d FROM ds.near((SELECT MAX(a) FROM t))
--> result: d = u.d | t.a u.e
--- an argument, and what the procedure returns (snowflake)
CREATE PROCEDURE put(v INT) RETURNS INT LANGUAGE SQL AS $$
BEGIN INSERT INTO dst (x) VALUES (:v); RETURN (SELECT MAX(d) FROM u); END $$;
DECLARE a INT; one INT; two INT;
BEGIN
  SELECT MAX(a) INTO :a FROM t; CALL put(v => :a) INTO :one; two := (CALL put(1));
  INSERT INTO log VALUES (:one, :two);
END;
--> dst: x = t.a
--> log: p = u.d; q = u.d
--- a table function (snowflake)
CREATE FUNCTION near(k INT) RETURNS TABLE (m INT, o INT) AS 'SELECT d, k FROM u';
SELECT m, o FROM t, TABLE(near(t.b))
--> result: m = u.d; o = t.b
--- in and out (databricks)
CREATE PROCEDURE put(IN v INT, OUT top INT) LANGUAGE SQL SQL SECURITY INVOKER AS
BEGIN INSERT INTO dst (x) VALUES (v); SET top = (SELECT MAX(d) FROM u); END;
DECLARE VARIABLE top INT;
CALL put((SELECT MAX(a) FROM t), top);
INSERT INTO log (p) VALUES (top);
--> dst: x = t.a
--> log: p = u.d
--- a table macro (duckdb)
CREATE MACRO near(k, step := 1) AS TABLE SELECT d + step AS m FROM u WHERE e = k;
SELECT m FROM t, near(t.a, step := t.b)
--> result: m = t.b u.d | t.a u.e
--- a function of a user's schema that is not defined (postgres, tsql, snowflake, mysql, oracle, databricks, redshift)
SELECT a, app.today() AS k FROM t WHERE app.allowed(b) = 1
--> result: a = t.a; k! = |! t.b
--! opaque-function
--- a function by a quoted path that is not defined (bigquery)
SELECT `p.ds.f`(a) AS k, SAFE.ds.f(b) AS m FROM t
--> result: k! = t.a; m! = t.b
--! opaque-function
--- built-in namespaces (bigquery)
SELECT SAFE.LOG(a) AS k, NET.IP_TO_STRING(b) AS m, NET.IP_FROM_STRING(c) AS o, KEYS.KEYSET_LENGTH(a) AS p FROM t
--> result: k = t.a; m = t.b; o = t.c; p = t.a
--- built-in namespaces (postgres)
SELECT pg_catalog.abs(a) AS k, made_up(b) AS m FROM t
--> result: k = t.a; m = t.b
--- built-in namespaces (snowflake)
SELECT SNOWFLAKE.CORTEX.SENTIMENT(a) AS k FROM t
--> result: k = t.a
--- built-in packages, and a method (oracle)
SELECT DBMS_LOB.GETLENGTH(a) AS k, SYS.UTL_RAW.LENGTH(b) AS m, v.c.getStringVal() AS o FROM t v
--> result: k = t.a; m = t.b; o = t.c
--- methods, and a system function (tsql)
SELECT a.STAsText() AS k, t.b.MakeValid() AS m, sys.fn_varbintohexstr(c) AS o FROM t
--> result: k = t.a; m = t.b; o = t.c
--- a function in another language is the project's own (bigquery)
CREATE FUNCTION ds.f(v INT64) RETURNS INT64 LANGUAGE js AS 'return v';
SELECT ds.f(a) AS k FROM t
--> result: k = t.a
--! unsupported-sql
--- a package's variables, set by any of its routines (oracle)
CREATE PACKAGE etl AS wanted CONSTANT NUMBER := 1; END;
/
CREATE PACKAGE BODY etl AS
  high NUMBER; given NUMBER; low NUMBER;
  PROCEDURE run IS BEGIN INSERT INTO dst SELECT high, given FROM u WHERE a = wanted; INSERT INTO log (p) VALUES (low); END;
  PROCEDURE init IS BEGIN SELECT MAX(d) INTO high FROM u; END;
  PROCEDURE give(v NUMBER) IS BEGIN given := v; END;
BEGIN SELECT MIN(e) INTO low FROM u;
END;
/
CREATE PROCEDURE wrapper IS BEGIN etl.run; END;
/
DECLARE v NUMBER; BEGIN SELECT b INTO v FROM t; etl.give(v); wrapper; END;
--> dst: x = u.d; y = t.b | u.a
--> log: p = u.e
--- a local procedure reads and sets the variables of its block (oracle)
DECLARE v NUMBER; w NUMBER;
  PROCEDURE step IS BEGIN INSERT INTO dst (x) VALUES (v); SELECT d INTO w FROM u; END;
  FUNCTION twice(k NUMBER) RETURN NUMBER IS BEGIN RETURN v * k; END;
BEGIN
  SELECT a INTO v FROM t; step;
  SELECT b INTO v FROM t; INSERT INTO log VALUES (w, twice(2));
END;
--> dst: x = t.a
--> log: p = u.d; q = t.b
--- a record whose members are not known is no mistake (oracle)
CREATE PROCEDURE put(r other.pair) IS BEGIN INSERT INTO dst VALUES r; END;
--> dst: x? = ; y? =
--! unknown-position
--- the variables of a session (mysql)
DELIMITER //
CREATE PROCEDURE step() BEGIN INSERT INTO dst (x) VALUES (@given); SELECT MAX(d) INTO @top FROM u; END//
CREATE PROCEDURE wrapper() BEGIN CALL step(); END//
DELIMITER ;
SELECT MAX(a) INTO @given FROM t;
CALL wrapper;
INSERT INTO log (p) VALUES (@top);
--> dst: x = t.a
--> log: p = u.d
--- two procedures whose temporary tables have one name (tsql)
CREATE PROCEDURE one @v INT, @back INT OUTPUT AS
CREATE TABLE #w (k INT) INSERT INTO #w VALUES (@v) INSERT INTO dst (x) SELECT k FROM #w SELECT @back = k FROM #w
GO
CREATE PROCEDURE two @v INT AS
CREATE TABLE #w (k INT) INSERT INTO #w VALUES (@v) INSERT INTO dst (y) SELECT k FROM #w
GO
DECLARE @a INT, @b INT, @back INT
SELECT @a = a, @b = b FROM t
EXEC one @a, @back OUTPUT
EXEC two @b
INSERT INTO log (p) VALUES (@back)
--> #w@script#1: k = t.a
--> #w: k = t.b
--> dst: x = #w@script#1.k; y = #w.k
--> log: p = #w@script#1.k
--- a replaced procedure keeps its lineage only if it was called (postgres)
BEGIN;
CREATE PROCEDURE p() LANGUAGE sql AS 'INSERT INTO dst (x) SELECT a FROM t';
CALL p();
CREATE OR REPLACE PROCEDURE p() LANGUAGE sql AS 'INSERT INTO dst (x) SELECT b FROM t';
CREATE OR REPLACE PROCEDURE p() LANGUAGE sql AS 'INSERT INTO dst (x) SELECT c FROM t';
--> dst: x = t.a t.c
--- a function's name alone calls it (oracle)
CREATE FUNCTION top_d RETURN NUMBER IS v NUMBER; BEGIN SELECT MAX(d) INTO v FROM u; RETURN v; END;
/
CREATE PACKAGE BODY k AS FUNCTION top_e RETURN NUMBER IS v NUMBER; BEGIN SELECT MAX(e) INTO v FROM u; RETURN v; END; END;
/
INSERT INTO log SELECT top_d, k.top_e FROM t
--> log: p = u.d; q = u.e
--- a pipelined function (oracle)
CREATE TYPE pair AS OBJECT (m NUMBER, o NUMBER);
/
CREATE FUNCTION f(k NUMBER) RETURN pairs PIPELINED IS
BEGIN FOR r IN (SELECT d, e FROM u WHERE a = k) LOOP PIPE ROW (pair(r.d, r.e)); END LOOP; RETURN; END;
/
INSERT INTO dst SELECT o, m FROM t, TABLE(f(t.a))
--> dst: x = u.e; y = u.d | t.a u.a
--- a cursor that is handed out, and a collection that is handed in (oracle)
CREATE PROCEDURE give(c OUT SYS_REFCURSOR) IS BEGIN OPEN c FOR SELECT d FROM u WHERE e = 1; END;
/
CREATE PROCEDURE take(l numbers) IS BEGIN FORALL i IN 1..l.COUNT INSERT INTO log (p) VALUES (l(i)); END;
/
DECLARE rows_given SYS_REFCURSOR; v NUMBER; l numbers;
BEGIN
  give(rows_given); FETCH rows_given INTO v; INSERT INTO dst (x) VALUES (v);
  SELECT a BULK COLLECT INTO l FROM t; take(l);
END;
--> dst: x = u.d | u.e
--> log: p = t.a
--- RETURNING and BEGIN ATOMIC give a function its value (postgres)
CREATE FUNCTION f(k INT) RETURNS INT AS $$ INSERT INTO dst (x) VALUES (k) RETURNING y $$ LANGUAGE sql;
CREATE FUNCTION g() RETURNS INT LANGUAGE sql BEGIN ATOMIC SELECT max(d) FROM u; END;
SELECT f(a) AS p, g() AS q FROM t
--> dst: x = t.a
--> result: p = dst.y t.a; q = u.d
--- a routine that is renamed and moved (postgres)
CREATE PROCEDURE s.f(v INT) LANGUAGE sql AS 'INSERT INTO dst (x) VALUES (v)';
ALTER PROCEDURE s.f(int) RENAME TO g; ALTER PROCEDURE s.g SET SCHEMA other;
CALL other.g((SELECT max(d) FROM u))
--> dst: x = u.d
--- a table as the argument of a function (tsql)
CREATE TYPE batch AS TABLE (m INT)
GO
CREATE FUNCTION dbo.top_of (@r batch READONLY) RETURNS INT AS BEGIN RETURN (SELECT MAX(m) FROM @r) END
GO
DECLARE @todo batch INSERT @todo SELECT a FROM t INSERT dst (x) VALUES (dbo.top_of(@todo))
--> @todo: m = t.a
--> @r: m = @todo.m
--> dst: x = @r.m
--- a table as the argument of a function (bigquery, new)
CREATE TABLE FUNCTION ds.f(r TABLE<d INT64, e INT64>, k INT64) AS SELECT e FROM r WHERE d = k;
SELECT e FROM ds.f(TABLE u, 1) -- no outline
--> result: e = u.e | u.d
--- selecting from a procedure (snowflake)
CREATE PROCEDURE p(k INT) RETURNS TABLE (m INT) LANGUAGE SQL AS $$
DECLARE rs RESULTSET DEFAULT (SELECT d FROM u WHERE e = :k); BEGIN RETURN TABLE(rs); END $$;
SELECT m FROM TABLE(p((SELECT a FROM t)))
--> result: m = u.d | t.a u.e
--- a method of what a type's own function gives (tsql)
SELECT geography::Point(a, b, 4326).STAsText() AS k FROM t
--> result: k = t.a t.b
