--- a natively compiled procedure (tsql)
CREATE PROCEDURE p WITH NATIVE_COMPILATION, SCHEMABINDING AS
BEGIN ATOMIC WITH (TRANSACTION ISOLATION LEVEL = SNAPSHOT, LANGUAGE = N'English')
  INSERT dst WITH (TABLOCK) (x) SELECT a FROM t WITH (INDEX = by_a)
done:
  DROP USER IF EXISTS loader;
END
--> dst: x = t.a
--- an item of an array is set with an equals sign (postgres)
DO $$ DECLARE slots INT[]; BEGIN slots[1] = (SELECT max(d) FROM u); INSERT INTO dst (x) VALUES (slots[1]); END $$
--> dst: x = u.d
--- a dynamic table with a refresh of its own (snowflake)
CREATE DYNAMIC TABLE w (k INT, v INT) TARGET_LAG = '1 minute' WAREHOUSE = small
REFRESH USING (MERGE INTO SELF USING u ON SELF.k = u.a WHEN MATCHED THEN UPDATE SET v = u.d)
--> w: v = u.d | u.a w.k
--- a statement after a DROP with no semicolon (snowflake)
DROP TABLE IF EXISTS w
CREATE TABLE w AS SELECT a FROM t
--> w: a = t.a
--- a column is added after a constraint (tsql)
CREATE TABLE w (k INT)
ALTER TABLE w ADD CONSTRAINT zero DEFAULT 0 FOR k, v INT
INSERT INTO w SELECT a, b FROM t
--> w: k = t.a; v = t.b
--- a column is added in brackets with a constraint (oracle)
CREATE TABLE w (k INT);
ALTER TABLE w ADD (CONSTRAINT one UNIQUE (k) ENABLE NOVALIDATE, v INT);
INSERT INTO w SELECT a, b FROM t
--> w: k = t.a; v = t.b
--- a column is added beside a constraint (postgres)
CREATE TABLE w (k INT);
ALTER TABLE w ADD CONSTRAINT positive CHECK (k > 0), ADD v INT;
INSERT INTO w SELECT a, b FROM t
--> w: k = t.a; v = t.b
--- a compound trigger (oracle)
CREATE TRIGGER keep FOR UPDATE OF a ON t COMPOUND TRIGGER
  TYPE numbers IS TABLE OF NUMBER;
  seen NUMBER;
  AFTER EACH ROW IS BEGIN seen := :NEW.a; END AFTER EACH ROW;
  AFTER STATEMENT IS BEGIN INSERT INTO log (p) VALUES (seen); END AFTER STATEMENT;
END keep;
/
INSERT INTO dst (x) SELECT d FROM u;
--> log: p = t.a
--> dst: x = u.d
--- the methods of an object type (oracle)
CREATE TYPE BODY loader AS
  CONSTRUCTOR FUNCTION loader (k NUMBER) RETURN SELF AS RESULT IS BEGIN RETURN; END;
  MEMBER PROCEDURE fill IS top NUMBER; BEGIN SELECT max(a) INTO top FROM t; INSERT INTO log (p) VALUES (top); END;
END;
/
--> log: p = t.a
--- a conflict that rolls back (sqlite)
INSERT OR ROLLBACK INTO dst SELECT a, b FROM t
--> dst: x = t.a; y = t.b
--- a statement is not taken for the options of the one before (postgres)
CREATE TABLE w (a INT)
CREATE TABLE v (a INT)
--> w: *! = |!
--! unsupported-sql
