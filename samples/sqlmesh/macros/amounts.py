from sqlmesh import macro


@macro()
def at_least_zero(evaluator, amount):
    return f"GREATEST({amount}, 0)"
