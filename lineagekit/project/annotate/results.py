"""The file that `--results` names."""

from pathlib import Path

from lineagekit.analysis.personal_data import PersonalData
from lineagekit.analysis.redaction import results_without_pii, without_engine_text
from lineagekit.model.graph import LineageGraph
from lineagekit.model.io.files import read_text
from lineagekit.model.quality.results import CheckRun
from lineagekit.model.secrets.records import reasons_without_secrets, results_without_secrets
from lineagekit.project.annotate.contracts import load_results
from lineagekit.project.formats.dbt.manifest import ARTIFACT_LIMIT_MB
from lineagekit.project.formats.dbt.rules import dbt_check_run


def results_for(graph: LineageGraph, path: Path) -> CheckRun:
    """The outcomes that `lineagekit check` saved, or those in dbt's `run_results.json`.

    They show no pii, also where a column has been tagged since they were saved.
    """
    is_from_dbt = '"dbt_schema_version"' in read_text(path, limit_mb=ARTIFACT_LIMIT_MB)
    run = dbt_check_run(path, graph) if is_from_dbt else load_results(path)
    personal = PersonalData(graph.datasets)
    for outcomes in run.datasets:
        if dataset := graph.datasets.get(outcomes.dataset):
            results = results_without_secrets(outcomes.results, dataset.rules)
            outcomes.results = results_without_pii(results, personal, dataset)
            outcomes.not_run = reasons_without_secrets(outcomes.not_run, dataset.rules)
            if personal.is_in(dataset):
                outcomes.not_run = {name: without_engine_text(why) for name, why in outcomes.not_run.items()}
    return run
