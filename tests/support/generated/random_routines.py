"""Random PL/pgSQL in which every value is text that spells out the source columns which went into it."""

import random

SOURCE = ["sa", "sb", "sc", "sd"]
_PARAMETERS = ["p", "q", "r"]


class RandomRoutines:
    """Routine `n` fills the table `out_n`, which may have a trigger, and calls those with higher numbers."""

    def __init__(self, seed, count=4):
        self._random, self._count = random.Random(seed), count
        self._kinds = [self._random.choice(["procedure", "function", "table"]) for _ in range(count)]
        self.tables = {f"{name}_{n}": ["x", "y"] for n in range(count) for name in ("out", "log")}

    def script(self):
        source = [
            f"CREATE TABLE src ({', '.join(f'{name} TEXT' for name in SOURCE)})",
            f"INSERT INTO src VALUES ({', '.join(repr(f'<{name}>') for name in SOURCE)})",
        ]
        tables = [f"CREATE TABLE {name} (x TEXT, y TEXT)" for name in self.tables]
        definitions = [self._routine(n) for n in range(self._count)]
        definitions += [self._trigger(n) for n in range(self._count) if self._random.random() < 0.4]
        self._random.shuffle(definitions)
        names = [f"s.{name}" for name in SOURCE]
        calls = " ".join(self._call(n, names) for n in range(self._count))
        run = f"DO $$ DECLARE s src; v TEXT; BEGIN SELECT * INTO s FROM src; {calls} END $$"
        return ";\n".join([*source, *tables, *definitions, run])

    def _value(self, names):
        chosen = self._random.sample(names, self._random.choice([0, 1, 1, 2]))
        return chosen[0] if len(chosen) == 1 else f"concat({', '.join([*chosen, repr('')])})"

    def _routine(self, n):
        names = [*_PARAMETERS, "v"]
        later = range(n + 1, self._count)
        calls = [self._call(callee, names) for callee in self._random.sample(later, min(len(later), 2))]
        body = " ".join([*calls, f"INSERT INTO out_{n} VALUES ({self._value(names)}, {self._value(names)});"])
        listed, result = "p TEXT, q TEXT DEFAULT '', r TEXT DEFAULT ''", self._value(names)
        heading, end = {
            "procedure": (f"PROCEDURE f{n}(INOUT o TEXT, {listed})", f"o := {result};"),
            "function": (f"FUNCTION f{n}({listed}) RETURNS void", ""),
            "table": (f"FUNCTION f{n}({listed}) RETURNS TABLE (o TEXT)", f"RETURN QUERY SELECT {result};"),
        }[self._kinds[n]]
        return f"CREATE {heading} LANGUAGE plpgsql AS $$ DECLARE v TEXT; BEGIN {body} {end} END $$"

    def _call(self, n, names):
        by_position = self._random.randint(1, len(_PARAMETERS))
        left = _PARAMETERS[by_position:]
        named = self._random.sample(left, self._random.randint(0, len(left)))
        values = [self._value(names) for _ in range(by_position)]
        listed = ", ".join([*values, *(f"{name} => {self._value(names)}" for name in named)])
        return {
            "procedure": f"CALL f{n}(v, {listed});",
            "function": f"PERFORM f{n}({listed});",
            "table": f"SELECT made.o INTO v FROM f{n}({listed}) AS made;",
        }[self._kinds[n]]

    def _trigger(self, n):
        names = ["NEW.x", "NEW.y"]
        body = f"INSERT INTO log_{n} VALUES ({self._value(names)}, {self._value(names)}); RETURN NULL;"
        return (
            f"CREATE FUNCTION keep_{n}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {body} END $$;\n"
            f"CREATE TRIGGER keep AFTER INSERT ON out_{n} FOR EACH ROW EXECUTE FUNCTION keep_{n}()"
        )
