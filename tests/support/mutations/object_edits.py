"""Edits to whole files, tables and functions."""

import re

from tests.support.mutations.projects import Edit, spliced
from tests.support.mutations.sql_text import declared_tables, listed, named_after, tokens, with_name


def delete_file(project, random):
    gone = random.choice(list(project.steps))
    return Edit({path: text for path, text in project.steps.items() if path != gone})


def move_file(project, random):
    moved = random.choice(list(project.sql()))
    new = f"sql/{random.choice(['archive', 'warehouse'])}/{moved.replace('/', '_')}"
    return Edit({new if path == moved else path: text for path, text in project.steps.items()})


def delete_table(project, random):
    path, at = random.choice(
        [(path, at) for path, text in project.sql().items() for _, at in declared_tables(text)]
    )
    every = tokens(project.steps[path])
    end = next(token.end for token in every[at:] if token.text == ";")
    return Edit(spliced(project, path, every[at - 5].start, end, ""))


def _definitions(project, *keywords):
    return [(path, *found) for path, text in project.sql().items() for found in named_after(text, *keywords)]


def _renamed(project, random, keywords, everywhere):
    if not (definitions := _definitions(project, *keywords)):
        return None
    path, name, at = random.choice(definitions)
    if everywhere:
        pattern = rf"\b{re.escape(name)}\b"
        steps = {path: re.sub(pattern, f"{name}_v2", text) for path, text in project.steps.items()}
    else:
        end = tokens(project.steps[path])[at - 1].end
        steps = spliced(project, path, end, end, "_v2")
    return Edit(steps, {f"{name}_v2": name})


def rename_table(project, random):
    return _renamed(project, random, ("TABLE", "VIEW"), everywhere=False)


def rename_table_and_its_readers(project, random):
    return _renamed(project, random, ("TABLE", "VIEW"), everywhere=True)


def rename_function(project, random):
    return _renamed(project, random, ("FUNCTION", "MACRO"), everywhere=random.random() < 0.5)


def change_parameters(project, random):
    if not (definitions := _definitions(project, "FUNCTION", "MACRO")):
        return None
    path, _, at = random.choice(definitions)
    text = project.steps[path]
    parts = listed(text, at + 1)
    first, last = (text[part[0].start : part[-1].end] for part in parts)
    head, body = text[: parts[0][0].start], text[parts[1][-1].end :]
    needed, optional = ("fee", "fee := 0")
    if project.dialect == "postgres":
        needed, optional = ("fee NUMERIC", "fee NUMERIC DEFAULT 0")
    name = parts[1][0].text
    new = random.choice(
        [
            f"{head}{first}, {last}, {needed}{body}",
            f"{head}{first}, {last}, {optional}{body}",
            f"{head}{last}, {first}{body}",
            f"{head}{first}{with_name(body, name, '2')}",
            with_name(text, name, f"{name}_v2"),
        ]
    )
    return Edit(project.steps | {path: new})
