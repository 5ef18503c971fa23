"""Hiding the constants that reach a cipher or a secret name by way of other steps."""

from dataclasses import replace

from lineagekit.model.datasets import Dataset, Formula
from lineagekit.model.derivation import steps_behind
from lineagekit.model.secrets.sql import constant_without_secrets
from lineagekit.model.secrets.sql_ciphers import has_cipher
from lineagekit.model.secrets.text import is_secret_name, may_hold_secrets


def steps_without_secrets(dataset: Dataset) -> tuple[Formula, ...]:
    """Its inner steps. A key may pass through any number of variables, also from another file."""
    constants: set[int] = set()
    for number, step in enumerate(dataset.formulas, 1):
        if all(not operand.columns and constants.issuperset(operand.steps) for operand in step.operands):
            constants.add(number)
    if not constants:
        return dataset.formulas
    last = (formula for column in dataset.columns for formula in column.formulas)
    near_a_secret = list(filter(_is_near_a_secret, [*dataset.formulas, *dataset.conditions, *last]))
    hidden = constants.intersection(steps_behind(dataset, near_a_secret))
    return tuple(
        replace(step, text=constant_without_secrets(step.text)) if number in hidden else step
        for number, step in enumerate(dataset.formulas, 1)
    )


def _is_near_a_secret(formula: Formula) -> bool:
    if not any(operand.steps for operand in formula.operands):
        return False
    names = [formula.name, *(source.column for operand in formula.operands for source in operand.columns)]
    text = formula.text.lower()
    return has_cipher(text) or may_hold_secrets(text) or any(map(is_secret_name, names))
