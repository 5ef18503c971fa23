"""Taking apart the scans that Polars has merged.

Even with every optimisation off, the typed view of Polars 2 shows a `concat` of like scans as one
scan of all their files. The text still shows each.
"""

from collections import deque
from dataclasses import replace

from lineagekit.frames import diagnostics
from lineagekit.frames.plan.explain.plans import parse_plan
from lineagekit.frames.plan.explain.scanner import PlanTextError
from lineagekit.frames.plan.nodes import Opaque, PlanNode, Source, Union, sources_of, steps_of


def with_scans_apart(plan: PlanNode, text: str) -> PlanNode:
    scans = _scans(plan)
    if all(scan.file_count == 1 for scan in scans):
        return plan
    try:
        printed = deque(_scans(parse_plan(text)))
    except PlanTextError:
        printed = deque()
    apart: dict[PlanNode, PlanNode] = {scan: _apart(scan, printed) for scan in scans}
    for step in steps_of(plan):
        step.inputs = [apart.get(input_, input_) for input_ in step.inputs]
    return apart.get(plan, plan)


def _scans(plan: PlanNode) -> list[Source]:
    return [source for source in sources_of(plan) if source.files and not source.marker]


def _apart(scan: Source, printed: deque[Source]) -> PlanNode:
    """`scan` as the next of the `printed` scans, which together have as many files."""
    parts: list[PlanNode] = []
    count = 0
    while printed and count < scan.file_count:
        part = printed.popleft()
        files = scan.files[count : count + part.file_count]
        is_whole = len(files) == part.file_count
        parts.append(replace(scan, files=files if is_whole else part.files, file_count=part.file_count))
        count += part.file_count
    if count != scan.file_count and scan.file_count > 1:
        return Opaque([scan], diagnostics.unknown_step("SCAN", has_inputs=True), list(scan.schema))
    return Union(parts) if len(parts) > 1 else scan
