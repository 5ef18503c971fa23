"""Edits to Polars steps."""

import ast
import re

from tests.support.mutations.projects import Edit, spliced
from tests.support.mutations.sql_text import column_lists, mentions

_LOGIC = {
    ".sum()": ".max()", ".max()": ".min()", " * ": " + ", " - ": " + ", " > ": " < ", " >= ": " < ",
    " == ": " != ", '"left"': '"inner"', '"semi"': '"anti"', "fill_null(0)": "fill_null(1)",
}  # fmt: skip


def _change_match(project, random, pattern, change):
    places = [
        (path, found) for path, text in project.python().items() for found in re.finditer(pattern, text)
    ]
    if not places:
        return None
    path, found = random.choice(places)
    return Edit(spliced(project, path, *found.span(), change(found[0])))


def reshape_polars_result(project, random):
    """Ends a step with a `drop`, `rename`, `select` or `with_columns` of a name that occurs near it."""
    returns = [
        (path, node.body[-1].value)
        for path, text in project.python().items()
        for node in ast.parse(text).body
        if isinstance(node, ast.FunctionDef) and node.decorator_list
    ]
    if not returns:
        return None
    path, value = random.choice(returns)
    text = project.steps[path]
    source = ast.get_source_segment(text, value)
    known = {item.name for columns in column_lists(project) for item in columns.items if item.name}
    names = sorted(
        {name for name in known if mentions(source, name)} | set(re.findall(r"(\w+)=pl\.[a-z]", source))
    )
    if not names:
        return None
    name = random.choice(names)
    call = random.choice(
        [
            f'.drop("{name}")',
            f'.rename({{"{name}": "{name}_v2"}})',
            f'.select("{name}")',
            f'.select("{name}", pl.exclude("{name}"))',
            ".with_columns(batch_number=pl.lit(7))",
        ]
    )
    end = text.index(source) + len(source)
    return Edit(spliced(project, path, end, end, call), {f"{name}_v2": name}, reshapes=True)


def change_polars_logic(project, random):
    return _change_match(project, random, "|".join(map(re.escape, _LOGIC)), _LOGIC.get)


def misspell_in_polars(project, random):
    column_or_method = r'(?<=[( ]")[a-z_]{3,}(?="[,)])|(?<=[a-z)]\.)[a-z_]{3,}(?=\()'
    return _change_match(project, random, column_or_method, lambda word: word[:-2] + word[-1])


def comment_in_polars(project, random):
    return _change_match(project, random, r"(?m)^    return ", lambda line: f"    # For finance.\n{line}")
