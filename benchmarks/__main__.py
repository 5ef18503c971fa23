"""Run every benchmark, or the named ones, and print a Markdown table."""

import argparse
import compileall
import pkgutil
import sys
from multiprocessing import get_context
from pathlib import Path

from benchmarks.measuring import report_topic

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

# An installed package has its bytecode, so no command that is timed should have to compile.
compileall.compile_dir(FOLDER.parent / "lineagekit", quiet=1)
print("| benchmark | measured | at most | detail |\n|---|---|---|---|", flush=True)
# Each topic has a process of its own: a child's peak memory starts at that of its parent.
topics = [
    get_context("spawn").Process(target=report_topic, args=(topic, arguments.cases))
    for topic in arguments.topics or TOPICS
]
for process in topics:
    process.start()
    process.join()
sys.exit(any(process.exitcode for process in topics))
