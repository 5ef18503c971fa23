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
