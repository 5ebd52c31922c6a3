"""Renders a report for other programs: as JSON, GitHub annotations, Markdown or JUnit XML."""

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from refusals.model.diagnostics import Finding, as_text, shortened, visible
from refusals.model.results import Report, Result
from refusals.render.markdown.commonmark import fenced

# GitHub allows 65,536 characters in a comment.
_MAX_MARKDOWN_CHARACTERS = 60_000
_BLANK_LINE = "\n\n"
# Each attribute of <testsuite>, and the path of the elements that it counts.
_TOTALS = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
# XML forbids these two, and `visible` leaves them in.
_NONCHARACTERS = re.compile("[\ufffe\uffff]")


def report_data(report: Report) -> dict[str, object]:
    """Convert a report to the data that `--format json` prints."""
    return {
        "diagnostics": [_finding_data(finding) for finding in report.findings],
        "examples": [_result_data(result) for result in report.results],
        "summary": report.summary,
    }


def _finding_data(finding: Finding) -> dict[str, object]:
    data: dict[str, object] = {
        "code": finding.code,
        "severity": finding.severity,
        "file": finding.file,
        "line": finding.line,
        "column": finding.column,
        "message": finding.message,
        "fix": finding.fix,
    }
    if finding.details:
        data["details"] = {label: shortened(text, lines=200, characters=16_000) for label, text in finding.details}
    return data


def _result_data(result: Result) -> dict[str, object]:
    data: dict[str, object] = {
        "entry": result.entry,
        "index": result.index,
        "executor": result.executor,
        "outcome": result.outcome,
        "checked": result.checked,
        "unchecked": result.unchecked,
    }
    if result.version is not None:
        data["version"] = result.version
    return data


def as_json(report: Report, closing: str, members: Mapping[str, object] | None = None) -> str:
    """Render a report as JSON. The closing line is for people, so it is left out."""
    return json.dumps({**report_data(report), **(members or {})}, indent=2)


def as_github(report: Report, closing: str) -> str:
    """Render each finding as a GitHub Actions annotation, and end with the closing line."""
    annotations = [_annotation(finding) for finding in report.findings]
    return "\n".join([*annotations, closing])


def _annotation(finding: Finding) -> str:
    """Write a workflow command: `::error file=a.yml,line=2,col=1,title=code::message`."""
    values = {
        "file": _path_in_workspace(finding.file),
        "line": finding.line,
        "col": finding.column,
        "title": finding.code,
    }
    properties = [f"{name}={_escape_property(str(value))}" for name, value in values.items() if value]
    lines = [shortened(finding.message)]
    for label, text in (*finding.details, ("fix", finding.fix)):
        lines.append(f"{label}: {shortened(text.rstrip(), lines=12, characters=800)}")
    message = _escape_message("\n".join(lines))
    command = "notice" if finding.severity == "note" else finding.severity
    return f"::{command} {','.join(properties)}::{message}"


def _path_in_workspace(file: str | None) -> str | None:
    # GitHub places an annotation by its path from the repository's root, wherever the step runs.
    workspace = os.environ.get("GITHUB_WORKSPACE")
    if not file or not workspace:
        return file
    relative = os.path.relpath(file, workspace)
    if relative.startswith(".."):
        return file
    return relative.replace(os.sep, "/")


def _escape_message(text: str) -> str:
    return visible(text).replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _escape_property(text: str) -> str:
    return _escape_message(text).replace(":", "%3A").replace(",", "%2C")


def as_markdown(report: Report, closing: str) -> str:
    """Render the closing line, and then as many findings as fit in a GitHub comment."""
    heading = fenced(closing) if "\n" in closing else f"**{closing}**"
    return within_a_comment([heading, *(fenced(as_text(finding)) for finding in report.findings)])


def within_a_comment(blocks: Sequence[str]) -> str:
    """Join as many blocks of Markdown as fit in a GitHub comment, and say how many do not."""
    kept = list(blocks[:1])
    length = 0
    for block in blocks[1:]:
        length += len(_BLANK_LINE) + len(block)
        if length > _MAX_MARKDOWN_CHARACTERS:
            kept.append(f"{len(blocks) - len(kept):,} more are left out. Run the command to see them all.")
            break
        kept.append(block)
    return _BLANK_LINE.join(kept)


def as_junit(report: Report, closing: str) -> str:
    """Render a report as one test suite. The closing line is for people, so it is left out."""
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name="refusals")
    for result in report.results:
        _add_result(suite, result)
    # An invalid catalog must show as a failure too, and not as an empty run.
    for finding in _remaining_findings(report):
        _add_finding(suite, finding)
    _number_repeated_names(suite)
    for attribute, path in _TOTALS.items():
        suite.set(attribute, str(len(suite.findall(path))))
    indent(root)
    xml: bytes = tostring(root, "us-ascii")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{xml.decode()}'


def _add_result(suite: Element, result: Result) -> None:
    name = result.entry if result.index is None else f"{result.entry}[{result.index}-{result.executor}]"
    case = SubElement(suite, "testcase", classname=result.entry, name=_xml_safe(name))
    case.set("time", f"{result.seconds:.3f}")
    if result.outcome == "skipped":
        SubElement(case, "skipped", message=_xml_safe(result.skip or ""))
    elif result.outcome == "broken":
        _add_failure(case, "error", result.findings[0])
    elif result.outcome == "failed":
        _add_failure(case, "failure", result.findings[0])


def _remaining_findings(report: Report) -> list[Finding]:
    """List the findings that the test case of no example shows."""
    shown = set()
    for result in report.results:
        if result.outcome != "passed" and result.findings:
            shown.add(result.findings[0])
    return [finding for finding in report.findings if finding not in shown]


def _add_finding(suite: Element, finding: Finding) -> None:
    """Add a finding as a test case of its own. A warning is only output, so its test case passes."""
    case = SubElement(suite, "testcase", classname=_xml_safe(finding.file or "catalog"), name=finding.code)
    if finding.severity == "error":
        _add_failure(case, "error", finding)
    else:
        output = SubElement(case, "system-out")
        output.text = _xml_safe(as_text(finding))


def _number_repeated_names(suite: Element) -> None:
    """GitLab shows only the first test case of each name. A line number would rename a case with each edit above it."""
    seen: Counter[tuple[str, str]] = Counter()
    for case in suite:
        name = case.attrib["name"]
        identity = (case.attrib["classname"], name)
        seen[identity] += 1
        if seen[identity] > 1:
            case.set("name", f"{name} ({seen[identity]})")


def _add_failure(case: Element, tag: str, finding: Finding) -> None:
    failure = SubElement(case, tag, type=finding.code, message=_xml_safe(shortened(finding.message)))
    failure.text = _xml_safe(as_text(finding))


def _xml_safe(text: str) -> str:
    return _NONCHARACTERS.sub("\ufffd", visible(text))


# The value of `--format`, and the function that takes the report and the command's closing line.
RENDERERS: dict[str, Callable[[Report, str], str]] = {
    "json": as_json,
    "github": as_github,
    "markdown": as_markdown,
    "junit": as_junit,
}
