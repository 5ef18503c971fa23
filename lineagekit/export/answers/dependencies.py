"""The reports on what an owner, or an exposure, depends on."""

from dataclasses import replace

from lineagekit.analysis.bearing import bearing_on
from lineagekit.analysis.questions.dependencies import Dependency, Dependent, of_exposure, of_owner
from lineagekit.export.answers.report import Report, Subject, listed
from lineagekit.export.spreadsheets import Cell
from lineagekit.model.edges import Node

_HEADER = "dataset hops is_source owner columns read_by confidence checks failing_checks file line"


def owner_report(subject: Subject, name: str) -> Report:
    return _report("owner", subject, of_owner(subject.graph, name))


def exposure_report(subject: Subject, name: str) -> Report:
    return _report("exposure", subject, of_exposure(subject.graph, name))


def _report(kind: str, subject: Subject, whole: Dependent) -> Report:
    shown = [each for each in whole.dependencies if each.dataset.name in subject.selected]
    nodes = [Node(dataset.name) for dataset in whole.datasets]
    for each in whole.dependencies:
        nodes += [Node(each.dataset.name, column) for column in each.columns]
        if each.dataset.row_confidence != "exact" or not each.columns:
            nodes.append(Node(each.dataset.name))
    diagnostics = bearing_on(subject.document, nodes, ["upstream"])
    context = {"dependent": replace(whole, dependencies=shown)}
    return Report(kind, context, _HEADER, list(map(_row, shown)), diagnostics)


def _row(each: Dependency) -> list[Cell]:
    dataset = each.dataset
    return [
        dataset.name,
        each.hops,
        "yes" if dataset.is_source else "no",
        dataset.owner,
        listed(each.columns),
        listed(each.read_by),
        each.confidence,
        len(dataset.rules),
        each.failing if dataset.results else None,
        dataset.file,
        dataset.line,
    ]
