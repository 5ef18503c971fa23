"""Short spellings of a document's lineage, to compare whole."""

import json


def extracted(cli, *arguments, code=0, **options):
    outcome = cli("extract", *arguments, "--format", "json", **options)
    assert outcome.code == code, outcome.err
    return json.loads(outcome.out)


def dataset_of(document, name):
    return next(dataset for dataset in document["datasets"] if dataset["name"] == name)


def column_of(document, dataset, name):
    return next(column for column in dataset_of(document, dataset)["columns"] if column["name"] == name)


def spelt(edges):
    return sorted({f"{edge['dataset']}.{edge['column']}" for edge in edges})


def inputs_of(document, name):
    return {column["name"]: spelt(column["inputs"]) for column in dataset_of(document, name)["columns"]}


def names_of(document):
    return [dataset["name"] for dataset in document["datasets"]]


def findings_of(document):
    return [(found["code"], found["file"], found["line"]) for found in document["diagnostics"]]
