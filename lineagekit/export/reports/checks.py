"""A run of `check` as a table for a terminal, Markdown and JUnit XML."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from lineagekit.export.templating import render
from lineagekit.model.diagnostics import place
from lineagekit.model.quality.failures import Cause, ExplainedRun, Failure
from lineagekit.model.quality.results import CheckResult, DatasetResults

_MOST_ITEMS = 12
_LONGEST_VALUE = 80
_MOST_FAILURES_IN_MARKDOWN = 40
_WHOLE_RUN = "lineagekit check"
_COLOURS = {"pass": 32, "FAIL": 31, "ERROR": 31, "warn": 33, "not run": 36}
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


class _Row(NamedTuple):
    dataset: str
    verdict: str
    passed: int
    failed: int
    warned: int
    not_run: int


def check_report(run: ExplainedRun, format_: str) -> str:
    if format_ == "json":
        return run.model_dump_json(indent=2) + "\n"
    writers = {"markdown": check_markdown, "junit": check_junit}
    return writers[format_](run) if format_ in writers else check_table(run)


def check_table(run: ExplainedRun, *, colour: bool = False) -> str:
    """A line for each dataset, a paragraph for each failure, what did not run, and the verdict."""
    paragraphs = [_table(run, colour)] if run.datasets else []
    for failure in run.failures:
        heading = f"{_painted(_word(failure.result), colour)} {_printable(_heading(failure))}"
        paragraphs.append(_paragraph(heading, _explanation(failure)))
    if skipped := [f"{name}: {listed}: {reason}" for name, listed, reason in _skipped(run)]:
        paragraphs.append(_paragraph("Not run:", skipped))
    if len(run.errors) > 1:
        paragraphs.append(_paragraph("Errors:", run.errors))
    paragraphs.append(_printable(_verdict(run) + _first_error(run)))
    return "\n\n".join(paragraphs) + "\n"


def _table(run: ExplainedRun, colour: bool) -> str:
    rows = [["dataset", "verdict", "passed", "failed", "warned", "not run"]]
    rows += [[_printable(str(cell)) for cell in _row(found)] for found in run.datasets]
    name_width, verdict_width, *count_widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    lines = []
    for name, verdict, *counts in rows:
        numbers = [count.rjust(width) for count, width in zip(counts, count_widths, strict=True)]
        padding = " " * (verdict_width - len(verdict))
        lines.append("  ".join([name.ljust(name_width), _painted(verdict, colour) + padding, *numbers]))
    return "\n".join(lines)


def _paragraph(heading: str, lines: Iterable[str]) -> str:
    return "\n    ".join([heading, *map(_printable, lines)])


def check_markdown(run: ExplainedRun) -> str:
    shown = sorted(run.failures, key=lambda failure: not failure.result.blocks)[:_MOST_FAILURES_IN_MARKDOWN]
    return render(
        "check.md.j2",
        project=run.project,
        verdict=_verdict(run),
        errors=run.errors[:_MOST_FAILURES_IN_MARKDOWN],
        rows=map(_row, run.datasets),
        failures=[(_word(failure.result), failure, list(_facts(failure))) for failure in shown],
        left_out=len(run.failures) - len(shown),
        skipped=list(_skipped(run)),
        place=place,
    )


def check_junit(run: ExplainedRun) -> str:
    """A suite for each dataset. A failure that does not block passes, with its story as output."""
    failures = {(failure.dataset, failure.result.name): failure for failure in run.failures}
    root = Element("testsuites", name=_printable(run.project))
    for found in run.datasets:
        suite = SubElement(root, "testsuite", name=_printable(found.dataset))
        for result in found.results:
            case = SubElement(suite, "testcase", classname=suite.attrib["name"], name=_printable(result.name))
            if failure := failures.get((found.dataset, result.name)):
                _tell(case, failure)
        for name, reason in found.not_run.items():
            case = SubElement(suite, "testcase", classname=suite.attrib["name"], name=_printable(name))
            SubElement(case, "skipped", message=_printable(reason))
    if run.errors:
        suite = SubElement(root, "testsuite", name=_WHOLE_RUN)
        for number, error in enumerate(run.errors, 1):
            case = SubElement(suite, "testcase", classname=_WHOLE_RUN, name=f"error {number}")
            SubElement(case, "error", message=_printable(error))
    counted = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for group in (root, *root):
        group.attrib |= {key: str(len(group.findall(f".//{tag}"))) for key, tag in counted.items()}
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _tell(case: Element, failure: Failure) -> None:
    result = failure.result
    tag = {"ERROR": "error", "FAIL": "failure"}.get(_word(result))
    said = {"message": _printable(result.message), "type": _printable(result.kind)} if tag else {}
    SubElement(case, tag or "system-out", said).text = "\n".join(map(_printable, _explanation(failure)))
    if failure.file:
        case.attrib |= {"file": _printable(failure.file), "line": str(failure.line or 1)}


def _word(result: CheckResult) -> str:
    return result.status if result.blocks else "pass" if result.status == "PASS" else "warn"


def _row(found: DatasetResults) -> _Row:
    words = [_word(result) for result in found.results]
    verdict = next((word for word in ("ERROR", "FAIL", "warn", "pass") if word in words), "not run")
    failed = words.count("FAIL") + words.count("ERROR")
    return _Row(found.dataset, verdict, words.count("pass"), failed, words.count("warn"), len(found.not_run))


def _verdict(run: ExplainedRun) -> str:
    rows = [_row(found) for found in run.datasets]
    counts = (
        f"{sum(getattr(row, count) for row in rows):,} {count.replace('_', ' ')}"
        for count in ("passed", "failed", "warned", "not_run")
    )
    return f"{'Passed' if run.ok else 'Failed'}: {', '.join(counts)}."


def _first_error(run: ExplainedRun) -> str:
    """The counts alone would not say why such a run failed."""
    more = f" (and {len(run.errors) - 1:,} more)" if len(run.errors) > 1 else ""
    return f" {run.errors[0]}{more}" if run.errors else ""


def _heading(failure: Failure) -> str:
    where = place(failure.file, failure.line)
    return f"{failure.dataset}: {failure.result.name}" + (f"  ({where})" if where else "")


def _explanation(failure: Failure) -> Iterator[str]:
    yield failure.result.message
    yield from (f"{label}: {text}" for label, text in _facts(failure))


def _facts(failure: Failure) -> Iterator[tuple[str, str]]:
    samples = (
        ["withheld, as they may be pii or credentials"]
        if failure.samples_withheld
        else map(_sample, failure.samples)
    )
    facts: dict[str, Sequence[str]] = {
        "samples": list(samples),
        "comes from": [_cause(cause) for cause in sorted(failure.upstream, key=lambda c: not c.failing)],
        "reaches": failure.downstream,
        "decides the rows of": failure.downstream_rows,
        "exposures": failure.exposures,
        "owners": failure.owners,
    }
    yield from ((label, _listed(items)) for label, items in facts.items() if items)


def _sample(row: Mapping[str, object]) -> str:
    texts = {name: json.dumps(value, ensure_ascii=False) for name, value in row.items()}
    values = {
        n: text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}..." for n, text in texts.items()
    }
    pairs = ", ".join(f"{name}={text}" for name, text in values.items())
    return next(iter(values.values())) if len(values) == 1 else f"({pairs})"


def _cause(cause: Cause) -> str:
    role = "decides the rows, and " if cause.decides_rows else ""
    return f"{cause.name} [{role}also fails {', '.join(cause.failing)}]" if cause.failing else cause.name


def _listed(items: Sequence[str]) -> str:
    more = len(items) - _MOST_ITEMS
    return ", ".join(items[:_MOST_ITEMS]) + (f" and {more:,} more" if more > 0 else "")


def _skipped(run: ExplainedRun) -> Iterator[tuple[str, str, str]]:
    """Each dataset, the checks that share a reason, and that reason."""
    for found in run.datasets:
        by_reason = defaultdict(list)
        for name, reason in found.not_run.items():
            by_reason[reason].append(name)
        for reason, names in by_reason.items():
            yield found.dataset, ", ".join(names) if len(names) < 4 else f"{len(names)} checks", reason


def _printable(text: str) -> str:
    """Data can neither move the cursor, start a line that a CI runner obeys, nor make XML ill-formed."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def _painted(word: str, colour: bool) -> str:
    return f"\x1b[1;{_COLOURS[word]}m{word}\x1b[0m" if colour and word in _COLOURS else word
