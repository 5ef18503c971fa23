"""Made-up documents of any size, the same on every run, for the explorer's tests and benchmark."""

from random import Random

from lineagekit.model.datasets import Column, ColumnName, Dataset, Formula, Operand, Project, Step, Tag
from lineagekit.model.document import LineageDocument
from lineagekit.model.inputs import Input, RowInput
from lineagekit.model.quality.results import CheckResult
from lineagekit.model.quality.rules import Rule
from lineagekit.model.types import DataType

SCHEMAS = {"raw": 0.15, "staging": 0.2, "core": 0.3, "mart": 0.25, "report": 0.1}
SUBJECTS = ["orders", "customers", "payments", "sessions", "invoices", "shipments", "products", "refunds"]
MEASURES = [
    "amount",
    "count",
    "status",
    "created_at",
    "region",
    "price",
    "score",
    "channel",
    "weight",
    "code",
]
TYPES = [DataType.parse(text) for text in ("int64", "string", "decimal(18, 2)", "date", "float64")]
COMPUTATIONS = [
    ("transformation", "transformation", "ROUND(COALESCE(a.{}, 0) * {n} / NULLIF(b.{}, 0), 2)"),
    ("conditional", "identity", "CASE WHEN a.{} > {n} THEN b.{} ELSE NULL END"),
    ("aggregation", "conditional", "SUM(a.{}) FILTER (WHERE b.{} <> {n})"),
    ("aggregation", "window", "LAG(a.{}, {n}) OVER (ORDER BY b.{})"),
]


def warehouse(size, width=25):
    """Five schemas. Each dataset joins up to three earlier ones, some of which are read by very many."""
    random, datasets = Random(size), []
    for schema, share in SCHEMAS.items():
        earlier = len(datasets)
        for _ in range(round(size * share)):
            name = f"{schema}.{random.choice(SUBJECTS)}_{len(datasets)}"
            reach = earlier if schema == "staging" else len(datasets)
            positions = {int(reach * random.random() ** power) for power in (0.3, 0.6, 3)} if earlier else ()
            datasets.append(_dataset(name, [datasets[at] for at in sorted(positions)], width, random))
    return _document(datasets)


def chain(size, width=25):
    """Each dataset reads the one before it, and the first."""
    random, datasets = Random(size), []
    for position in range(size):
        datasets.append(_dataset(f"step{position}", datasets[-1:] + datasets[:1], width, random))
    return _document(datasets)


def _document(datasets):
    steps = [Step("sql", d.file, 1, reads=d.upstream, writes=(d.name,)) for d in datasets if not d.is_source]
    return LineageDocument(format_version=1, project=Project("warehouse"), datasets=datasets, steps=steps)


def _dataset(name, parents, width, random):
    names = random.sample([f"{subject}_{measure}" for subject in SUBJECTS for measure in MEASURES], width)
    dataset = Dataset(name, columns=[Column(column, random.choice(TYPES)) for column in names])
    dataset.owner = f"{random.choice(SUBJECTS)}@example.com"
    if parents:
        _compute(dataset, parents, random)
    if random.random() < 0.05:
        dataset.columns[-1].tags = (Tag("pii"),)
    if random.random() < 0.3:
        key = dataset.columns[0]
        key.rules = (f"{key.name}_not_null",)
        status = "FAIL" if random.random() < 0.04 else "PASS"
        dataset.rules = (Rule(key.rules[0], "not_null", (key.name,)),)
        dataset.results = (CheckResult(key.rules[0], "not_null", (key.name,), "fail", status),)
    return dataset


def _compute(dataset, parents, random):
    """Half of the columns are copies. Each of the others has an expression, and some an inner step."""
    dataset.file, dataset.line = f"models/{dataset.name.replace('.', '/')}.sql", 1
    dataset.row_fingerprint = "0"
    dataset.row_inputs = tuple(sorted({RowInput(p.name, p.columns[0].name, "join") for p in parents}))
    dataset.conditions = tuple(_join(dataset, parents[0], parent) for parent in parents[1:])
    confidence = "inferred" if random.random() < 0.02 else "exact"
    for line, column in enumerate(dataset.columns, 2):
        column.file, column.line, column.confidence = dataset.file, line, confidence
        read = [
            (parent.name, random.choice(parent.columns).name)
            for parent in (parents[0], random.choice(parents))
        ]
        if line % 2:
            *kinds, text = random.choice(COMPUTATIONS)
            column.inputs = tuple(Input(*source, kind) for source, kind in zip(read, kinds, strict=True))
            column.expression = text.format(read[0][1], read[1][1], n=random.randrange(1000))
            column.type_guessed = True
            if line % 10 == 3:
                _add_inner_step(dataset, column)
        else:
            column.inputs = (Input(*read[1], "identity"),)


def _operand(alias, dataset, column):
    return Operand(f"{alias}.{column}", (), (ColumnName(dataset, column),))


def _join(dataset, left, right):
    a, b = (_operand(alias, side.name, side.columns[0].name) for alias, side in (("a", left), ("b", right)))
    return Formula("join", f"JOIN {right.name} ON {a.name} = {b.name}", (a, b), None, dataset.file, 1)


def _add_inner_step(dataset, column):
    operands = tuple(_operand(alias, *edge[:2]) for alias, edge in zip("ab", column.inputs, strict=True))
    dataset.formulas += (Formula("part", column.expression, operands, "parts", column.file, 1),)
    column.expression = "COALESCE(part, 0)"
    step = Operand("part", (len(dataset.formulas),))
    column.formulas = (Formula(column.name, column.expression, (step,), None, column.file, column.line),)
