"""Run every benchmark, or the named ones, and print a Markdown table."""

import argparse
import pkgutil
import sys
from importlib import import_module
from pathlib import Path

from benchmarks.measuring import report

FOLDER = Path(__file__).parent
TOPICS = [
    module.name
    for module in pkgutil.iter_modules([str(FOLDER)])
    if not module.ispkg and "\ndef figures(" in (FOLDER / f"{module.name}.py").read_text(encoding="utf-8")
]

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("topics", nargs="*", metavar="TOPIC", help=", ".join(TOPICS))
parser.add_argument("--cases", type=Path, help="the folder that holds sql/tpcds.yaml and polars/")
arguments = parser.parse_args()
if unknown := set(arguments.topics) - set(TOPICS):
    parser.error(f"no topic {min(unknown)}; choose from {', '.join(TOPICS)}")

print("| benchmark | measured | at most | detail |\n|---|---|---|---|")
modules = (import_module(f"benchmarks.{topic}") for topic in arguments.topics or TOPICS)
sys.exit(report(figure for module in modules for figure in module.figures(arguments.cases)))
