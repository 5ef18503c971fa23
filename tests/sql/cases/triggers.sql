Triggers that change their own row, and dumps.

--- a trigger sets its row (mysql)
CREATE TRIGGER fill BEFORE INSERT ON t FOR EACH ROW SET NEW.a = NEW.b * 2, NEW.c = (SELECT MAX(d) FROM u)
--> t: a = t.b; c = u.d |
--- a trigger sets its row (oracle)
CREATE TRIGGER fill BEFORE INSERT ON t FOR EACH ROW BEGIN IF :NEW.c > 0 THEN :NEW.a := :NEW.b * 2; END IF; END;
--> t: a = t.b | t.c
--- a dump (mysql)
/*!40101 SET @OLD_CHARACTER_SET_CLIENT=@@CHARACTER_SET_CLIENT */;
/*!50503 SET NAMES utf8mb4 */;
/*!40000 ALTER TABLE `t` DISABLE KEYS */;
/*!50001 DROP VIEW IF EXISTS `v`*/;
/*!50001 CREATE VIEW `v` AS SELECT 1 AS `a`*/;
DELIMITER ;;
/*!50003 CREATE*/ /*!50017 DEFINER=`root`@`%`*/ /*!50003 TRIGGER `audit` AFTER UPDATE ON `t` FOR EACH ROW
BEGIN INSERT INTO log VALUES (NEW.a, OLD.b); END */;;
DELIMITER ;
/*!50001 DROP VIEW IF EXISTS `v`*/;
/*!50001 CREATE ALGORITHM=UNDEFINED */
/*!50013 DEFINER=`root`@`%` SQL SECURITY DEFINER */
/*!50001 VIEW `v` AS select (`t`.`a` * 2 / `t`.`b`) AS `a` from `t` */;
--> log: p = t.a; q = t.b
--> v: a = t.a t.b |
--- a function sets the row, in each of three ways (postgres)
CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  NEW.a := NEW.b * 2; NEW.c = OLD.c + 1; SELECT d INTO NEW.b FROM u WHERE e = NEW.c; RETURN NEW;
END $$;
CREATE TRIGGER fill BEFORE INSERT OR UPDATE OF b ON t FOR EACH ROW EXECUTE FUNCTION fill();
--> t: a = t.b; b = u.d; c = t.c | t.c u.e
--- an AFTER trigger cannot change its row, and a constant is no lineage (postgres)
CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.a := NEW.b; RETURN NEW; END $$;
CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.d := 1; RETURN NEW; END $$;
CREATE TRIGGER fill AFTER INSERT ON t FOR EACH ROW EXECUTE PROCEDURE fill();
CREATE TRIGGER stamp BEFORE INSERT ON u FOR EACH ROW EXECUTE PROCEDURE stamp();
--- one function on two tables (postgres)
CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  IF TG_TABLE_NAME = 't' THEN INSERT INTO log (p) VALUES (NEW.a);
  ELSIF TG_OP = 'DELETE' THEN INSERT INTO log (q) VALUES (OLD.a);
  ELSE INSERT INTO dst VALUES (NEW.a, NEW.e); END IF;
  IF TG_ARGV[0] = 'wide' THEN INSERT INTO log (q) VALUES (NEW.b); END IF;
  RETURN NULL;
END $$;
CREATE TRIGGER audit AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION audit('wide');
CREATE CONSTRAINT TRIGGER audit AFTER UPDATE ON u FOR EACH ROW WHEN (OLD.d <> NEW.d) EXECUTE FUNCTION audit();
--> log: p = t.a; q = t.b
--> dst: x = u.a; y = u.e | u.d
--- the whole row, transition tables and a call (postgres)
CREATE PROCEDURE put(v INT) LANGUAGE sql AS $$ INSERT INTO n (id) VALUES (v) $$;
CREATE FUNCTION copy_row() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN INSERT INTO u VALUES (NEW.*); CALL put(NEW.b); RETURN NULL; END $$;
CREATE FUNCTION copy_all() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN INSERT INTO log SELECT TG_OP, f.y FROM fresh f JOIN stale s USING (x); RETURN NULL; END $$;
CREATE TRIGGER one AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION copy_row();
CREATE TRIGGER two AFTER UPDATE ON dst REFERENCING OLD TABLE stale NEW TABLE AS fresh
FOR EACH STATEMENT EXECUTE FUNCTION copy_all(); -- no outline
--> u: a = t.a; d = t.b; e = t.c
--> n: id = t.b
--> log: p = ; q = dst.y | dst.x
--- RETURN NULL keeps a row out (postgres)
CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN IF NEW.c < 0 THEN RETURN NULL; END IF; RETURN NEW; END $$;
CREATE TRIGGER keep BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION keep();
--> t: | t.c
--- a replaced function, and a dropped trigger (postgres)
CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO log (p) VALUES (NEW.a); RETURN NEW; END $$;
CREATE TRIGGER fill BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION fill();
CREATE TRIGGER fill BEFORE INSERT ON u FOR EACH ROW EXECUTE FUNCTION fill();
CREATE OR REPLACE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN INSERT INTO log (q) VALUES (NEW.a); RETURN NEW; END $$;
DROP TRIGGER IF EXISTS fill ON u;
--> log: q = t.a
--- a dropped trigger that has fired keeps its lineage (postgres)
CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.y := NEW.x; RETURN NEW; END $$;
CREATE TRIGGER fill BEFORE INSERT ON dst FOR EACH ROW EXECUTE FUNCTION fill();
INSERT INTO dst (x) SELECT a FROM t;
DROP FUNCTION fill() CASCADE;
--> dst: x = t.a; y = dst.x
--- a dropped trigger (mysql, sqlite)
CREATE TRIGGER audit AFTER UPDATE ON t FOR EACH ROW BEGIN INSERT INTO log (p) VALUES (NEW.a); END;
DROP TRIGGER audit;
CREATE TRIGGER audit AFTER UPDATE ON t FOR EACH ROW BEGIN INSERT INTO log (q) VALUES (NEW.b); END;
--> log: q = t.b
--- a trigger function that no trigger runs (postgres)
CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO log (p) VALUES (NEW.a); RETURN NEW; END $$;
--> log: p! =
--! unsupported-sql
--- a function that is elsewhere, and one that is built in (postgres)
CREATE TRIGGER one AFTER INSERT ON u FOR EACH ROW EXECUTE FUNCTION audit.keep();
CREATE TRIGGER two BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION tsvector_update_trigger(a, 'pg_catalog.english', b, c);
--> t: a = t.b t.c
--! procedure-call
--- WHEN, another name for the row, and INTO (oracle)
CREATE TRIGGER fill BEFORE INSERT ON t REFERENCING NEW AS r FOR EACH ROW WHEN (r.c > 0)
BEGIN SELECT MAX(d) INTO :r.a FROM u; INSERT INTO log (p) VALUES (:r.b); END;
--> t: a = u.d | t.c
--> log: p = t.b | t.c
--- a table named language (mysql)
CREATE TRIGGER keep AFTER INSERT ON language FOR EACH ROW INSERT INTO log (p) VALUES (NEW.id)
--> log: p = language.id
--- a trigger goes with its table (postgres)
CREATE TABLE w (m INT); CREATE TABLE v (m INT);
CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO log (p) VALUES (NEW.m); RETURN NEW; END $$;
CREATE TRIGGER keep AFTER INSERT ON w FOR EACH ROW EXECUTE FUNCTION keep();
CREATE TRIGGER keep AFTER INSERT ON v FOR EACH ROW EXECUTE FUNCTION keep();
DROP TABLE w; ALTER TABLE v RENAME TO renamed;
--> log: p = renamed.m
--- what follows a return is for the other table (postgres)
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ DECLARE fresh ALIAS FOR new; BEGIN
  IF TG_TABLE_NAME = 'u' THEN INSERT INTO log (q) VALUES (NEW.d); RETURN NEW; END IF;
  fresh.a := fresh.a + 1; RETURN fresh;
END $$;
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f();
CREATE TRIGGER g BEFORE INSERT ON u FOR EACH ROW EXECUTE FUNCTION f();
--> log: q = u.d
--> t: a = t.a
--- another row is returned (postgres)
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ DECLARE r t; BEGIN SELECT * INTO r FROM u; RETURN r; END $$;
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f();
--> t: a = u.a; b = u.d; c = u.e
--- a table with no schema (postgres)
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW."Total" := NEW.price * 2; RETURN NEW; END $$;
CREATE TRIGGER g BEFORE INSERT ON sale FOR EACH ROW EXECUTE FUNCTION f();
--> sale: total = sale.price
--= sale.Total = sale.price:transformation
--- a call sets the row (mysql)
CREATE PROCEDURE p(IN k INT, OUT o INT) SELECT d INTO o FROM u WHERE e = k;
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW CALL p(NEW.a, NEW.b);
--> t: b = u.d | t.a u.e
--- a trigger that is made if it is missing, and a column that is added later (postgres)
CREATE TABLE w (m INT);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN INSERT INTO log VALUES (to_jsonb(NEW), NEW.late); RETURN NEW; END $$;
DO $$ BEGIN IF NOT EXISTS (SELECT 1 FROM pg_trigger WHERE tgname = 'g') THEN
  CREATE TRIGGER g AFTER INSERT ON w FOR EACH ROW EXECUTE FUNCTION f();
END IF; END $$;
ALTER TABLE w ADD COLUMN late INT;
--> log: p = w.late w.m; q = w.late
--- a column that the table lacks (postgres)
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO log (p) VALUES (NEW.z); RETURN NEW; END $$;
CREATE TRIGGER g AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION f();
--> log: p? = t.z
--! unknown-column
--- a compound trigger (oracle)
CREATE TRIGGER c FOR INSERT ON t COMPOUND TRIGGER
  v NUMBER;
  AFTER EACH ROW IS BEGIN v := :NEW.a; END AFTER EACH ROW;
  AFTER STATEMENT IS BEGIN INSERT INTO log (p) VALUES (v); END AFTER STATEMENT;
END c;
--> log: p = t.a
