"""Random histories of tables, tried on a real database. Each value spells the columns that it came from."""

import random
import re

SOURCES = {f"s{table}": [f"s{table}{column}" for column in "abc"] for table in "xy"}
NAMES, COLUMNS = ["p", "q", "r", "u"], ["e", "f", "g", "h"]


class RandomHistory:
    """`run(sql)` gives the rows of a statement, or None if the database refuses it."""

    def __init__(self, seed, run):
        self._dice, self._run = random.Random(seed), run
        self.statements, self._tables = [], None
        for table, columns in SOURCES.items():
            self._try(f"CREATE TABLE {table} ({', '.join(f'{name} TEXT' for name in columns)})")
            self._try(f"INSERT INTO {table} VALUES ({', '.join(repr(f'<{name}>') for name in columns)})")

    def grow(self, length, *, updates):
        makers = [
            self._create,
            self._create,
            self._view,
            self._insert,
            self._insert,
            self._alter,
            self._rename,
        ]
        makers += [self._drop, self._replace, *[self._update] * updates]
        while len(self.statements) < length:
            self._try(self._dice.choice(makers)(self._dice.choice(NAMES)))

    def tables(self):
        """The columns of each table and view."""
        if self._tables is None:
            self._tables = self._listed_tables()
        return self._tables

    def _listed_tables(self):
        listed = self._run(
            "SELECT table_name, column_name FROM information_schema.columns "
            "WHERE table_schema = current_schema() ORDER BY table_name, ordinal_position"
        )
        tables = {}
        for table, column in listed:
            tables.setdefault(table, []).append(column)
        return tables

    def sources_in(self, table, column):
        """None for a view that is broken."""
        rows = self._run(f"SELECT DISTINCT {column} FROM {table}")
        return rows if rows is None else set(re.findall(r"<(\w+)>", str(rows)))

    def _try(self, sql):
        if self._run(sql) is not None:
            self.statements.append(sql)
            self._tables = None

    def _column_of(self, table):
        return self._dice.choice(self.tables().get(table, COLUMNS))

    def _value(self, table):
        columns = dict.fromkeys(self._column_of(table) for _ in range(self._dice.randint(1, 2)))
        return f"concat({', '.join(columns)}, '')" if len(columns) > 1 else next(iter(columns))

    def _query(self, *, may_be_star):
        table = self._dice.choice(sorted(self.tables()))
        names = self._dice.sample(COLUMNS, self._dice.randint(1, 3))
        items = ", ".join(f"{self._value(table)} AS {name}" for name in names)
        return f"SELECT {'*' if may_be_star and self._dice.random() < 0.3 else items} FROM {table}"

    def _create(self, name):
        head = f"CREATE TABLE {self._dice.choice(['', 'IF NOT EXISTS '])}{name}"
        if self._dice.random() < 0.3:
            return f"{head} ({', '.join(f'{column} TEXT' for column in self._dice.sample(COLUMNS, 2))})"
        return f"{head} AS {self._query(may_be_star=True)}"

    def _replace(self, name):
        return f"CREATE OR REPLACE TABLE {name} AS {self._query(may_be_star=True)}"

    def _view(self, name):
        return f"CREATE OR REPLACE VIEW {name} AS {self._query(may_be_star=False)}"

    def _insert(self, name):
        source = self._dice.choice(sorted(self.tables()))
        return f"INSERT INTO {name} ({self._column_of(name)}) SELECT {self._value(source)} FROM {source}"

    def _update(self, name):
        return f"UPDATE {name} SET {self._column_of(name)} = {self._value(name)}"

    def _alter(self, name):
        old, new = self._column_of(name), self._dice.choice(COLUMNS)
        actions = [f"ADD COLUMN {new} TEXT", f"RENAME COLUMN {old} TO {new}"]
        # Postgres would leave a table with no columns, which its own listing of columns omits.
        if len(self.tables().get(name, ())) > 1:
            actions += [f"DROP COLUMN {old}", f"DROP COLUMN {old} CASCADE"]
        return f"ALTER TABLE {name} {self._dice.choice(actions)}"

    def _rename(self, name):
        return f"ALTER TABLE {name} RENAME TO {self._dice.choice(NAMES)}"

    def _drop(self, name):
        return f"DROP {self._dice.choice(['TABLE', 'VIEW'])} {name}{self._dice.choice(['', ' CASCADE'])}"
