"""Edits to the columns of a table, of a query or of a struct, and migrations."""

import re

from tests.support.mutations.projects import Edit, spliced
from tests.support.mutations.sql_text import (
    column_lists,
    computed_datasets,
    mentions,
    tokens,
    with_name,
)

_WIDER = {
    r"\bSMALLINT\b": "INT",
    r"\b(INT|INTEGER)\b": "BIGINT",
    r"\bVARCHAR\(20\)": "VARCHAR(80)",
    r"\bDECIMAL\(\d, ?2\)": "DECIMAL(14,2)",
}


def _readers(project, columns):
    """The files that read a dataset, at any distance."""
    reached, paths = {columns.dataset}, []
    for path, text in project.steps.items():
        if path != columns.path and any(mentions(text, name) for name in reached):
            paths.append(path)
            reached.update(computed_datasets(text))
    return paths


def _some_list(project, random, declared=None):
    lists = [
        columns
        for columns in column_lists(project)
        if any(item.name for item in columns.items) and declared in (None, columns.declared)
    ]
    # People edit what is in use more often than a uniform draw would.
    weights = [1 if columns.nested else 1 + min(4, len(_readers(project, columns))) for columns in lists]
    return random.choices(lists, weights)[0]


def _some_column(project, random, declared=None):
    columns = _some_list(project, random, declared)
    named = [item for item in columns.items if item.name]
    read = " ".join(project.steps[path] for path in _readers(project, columns))
    used = [item for item in named if mentions(read, item.name)]
    return columns, random.choice(used if used and random.random() < 0.5 else named)


def _replaced(project, columns, item, text):
    return spliced(project, columns.path, item.start, item.end, text)


def _without(project, columns, item):
    at = columns.items.index(item)
    if at:
        return spliced(project, columns.path, columns.items[at - 1].end, item.end, "")
    return spliced(project, columns.path, item.start, columns.items[1].start, "")


def _expression(item):
    if re.fullmatch(r"[\w.]+", item.text):
        return item.text
    return re.sub(rf"\s*(\bAS\s+)?{item.name}$", "", item.text, flags=re.IGNORECASE)


def _renamed(project, columns, item, new):
    text = new + item.text[len(item.name) :] if columns.declared else f"{_expression(item)} AS {new}"
    return _replaced(project, columns, item, text)


def drop_column(project, random):
    columns, item = _some_column(project, random)
    return Edit(_without(project, columns, item), reshapes=True) if len(columns.items) > 1 else None


def drop_column_and_its_copies(project, random):
    columns, item = _some_column(project, random)
    if len(columns.items) == 1:
        return None
    steps = _without(project, columns, item)
    for path in _readers(project, columns):
        steps[path] = re.sub(rf""",\s*(\w+\.)?"?{item.name}"?(?=,|\s+FROM\b)""", "", steps[path])
    return Edit(steps, reshapes=True)


def rename_column(project, random):
    columns, item = _some_column(project, random)
    new = f"{item.name}_v2"
    return Edit(_renamed(project, columns, item, new), {new: item.name}, reshapes=True)


def rename_column_and_its_readers(project, random):
    columns, item = _some_column(project, random)
    if columns.nested:
        return None
    new = f"{item.name}_v2"
    steps = _renamed(project, columns, item, new)
    for path in _readers(project, columns):
        steps[path] = with_name(steps[path], item.name, new)
    return Edit(steps, {new: item.name}, reshapes=True)


def _added(project, random, columns, name):
    item = random.choice([columns.items[-1], random.choice(columns.items)])
    new = f"{name} INT" if columns.declared else f"7 AS {name}"
    return Edit(_replaced(project, columns, item, f"{item.text}, {new}"), reshapes=True)


def add_column(project, random):
    return _added(project, random, _some_list(project, random), "batch_number")


def add_column_with_a_name_in_use(project, random):
    columns = _some_list(project, random)
    read = " ".join(project.steps[path] for path in [columns.path, *_readers(project, columns)])
    names = {item.name for each in column_lists(project) for item in each.items if item.name}
    names = sorted(name for name in names - {item.name for item in columns.items} if mentions(read, name))
    return _added(project, random, columns, random.choice(names)) if names else None


def reorder_columns(project, random):
    columns = _some_list(project, random)
    if len(columns.items) == 1:
        return None
    at = random.randrange(len(columns.items) - 1)
    first, second = columns.items[at : at + 2]
    between = project.steps[columns.path][first.end : second.start]
    swapped = second.text + between + first.text
    return Edit(spliced(project, columns.path, first.start, second.end, swapped), reshapes=True)


def _widened(definition):
    for narrow, wide in _WIDER.items():
        if re.search(narrow, definition):
            return re.sub(narrow, wide, definition)
    return None


def widen_type(project, random):
    columns, item = _some_column(project, random, declared=True)
    wider = _widened(item.text)
    return wider and Edit(_replaced(project, columns, item, wider))


def retype_column(project, random):
    columns, item = _some_column(project, random, declared=True)
    new = "DATE" if re.search("CHAR|TEXT", item.text) else random.choice(["TEXT", "TEXT", "DATE"])
    text = re.sub(r"(?<= )\w+(\([\d, ]+\))?", new, item.text, count=1)
    return Edit(_replaced(project, columns, item, text), retypes=True)


def cast_column_to_text(project, random):
    columns, item = _some_column(project, random, declared=False)
    # The column may have been text already, so the values alone say whether it changed.
    return Edit(_replaced(project, columns, item, f"CAST({_expression(item)} AS TEXT) AS {item.name}"))


def add_migration(project, random):
    """It runs once its table is made and loaded, so the steps meet the table as it leaves it."""
    columns, item = _some_column(project, random, declared=True)
    alter, name = f"ALTER TABLE {columns.dataset}", item.name
    choices = [
        (f"{alter} DROP COLUMN {name}", {"reshapes": True}),
        (
            f"{alter} RENAME COLUMN {name} TO {name}_v2",
            {"reshapes": True, "old_names": {f"{name}_v2": name}},
        ),
        (f"{alter} ADD COLUMN batch_number INT", {"reshapes": True}),
        (f"DROP TABLE {columns.dataset}", {}),
    ]
    if not re.search("CHAR|TEXT", item.text):
        choices.append((f"{alter} ALTER COLUMN {name} TYPE TEXT", {"retypes": True}))
    if wider := _widened(item.text):
        choices.append((f"{alter} ALTER COLUMN {name} TYPE {wider.split()[1]}", {}))
    statement, traits = random.choice(choices)
    steps = list(project.steps.items())
    steps.insert(list(project.steps).index(columns.path) + 1, ("sql/migrations/0001.sql", f"{statement};\n"))
    return Edit(dict(steps), **traits)


def change_struct_member(project, random):
    members = [
        (path, match)
        for path, text in project.sql().items()
        if any(token.text == "{" for token in tokens(text))
        for match in re.finditer(r", '(\w+)': (\w+)", text)
    ]
    if not members:
        return None
    path, member = random.choice(members)
    name = member[1]
    text = random.choice(["", f", '{name}_v2': {member[2]}", f", 'extra': 7{member[0]}"])
    return Edit(spliced(project, path, *member.span(), text), {f"{name}_v2": name}, reshapes=True)
