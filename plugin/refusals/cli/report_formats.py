"""A report for other programs: JSON, GitHub's annotations, Markdown and JUnit XML."""

import json
import os
import re
from collections.abc import Callable
from xml.etree import ElementTree

from refusals.diagnostics import Finding, as_text, shortened, visible
from refusals.publish.commonmark import fenced
from refusals.results import Report, Result

_FINDING_MEMBERS = ("code", "severity", "file", "line", "column", "message", "fix")
_RESULT_MEMBERS = ("entry", "index", "executor", "outcome", "checked")
# GitHub takes 65,536 characters in a comment.
_MARKDOWN_ROOM = 60_000


def report_data(report: Report) -> dict[str, object]:
    def diagnostic(finding: Finding) -> dict[str, object]:
        details = {label: shortened(text, 200, 16_000) for label, text in finding.details}
        return {member: getattr(finding, member) for member in _FINDING_MEMBERS} | (
            {"details": details} if details else {}
        )

    return {
        "diagnostics": list(map(diagnostic, report.findings)),
        "examples": [{member: getattr(result, member) for member in _RESULT_MEMBERS} for result in report.results],
        "summary": report.summary,
    }


def as_json(report: Report, closing: str) -> str:
    return json.dumps(report_data(report), indent=2)


def annotation(finding: Finding) -> str:
    def escaped(text: str) -> str:
        return visible(text).replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")

    file, workspace = finding.file, os.environ.get("GITHUB_WORKSPACE")
    if file and workspace:
        # GitHub places an annotation by its path from the repository's root, wherever the step runs.
        relative = os.path.relpath(file, workspace)
        file = file if relative.startswith("..") else relative.replace(os.sep, "/")
    properties = {"file": file, "line": finding.line, "col": finding.column, "title": finding.code}
    listed = ",".join(
        f"{name}={escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
        if value
    )
    notes = [
        f"{label}: {shortened(text.rstrip(), 12, 800)}" for label, text in (*finding.details, ("fix", finding.fix))
    ]
    return f"::{finding.severity} {listed}::" + escaped("\n".join([shortened(finding.message), *notes]))


def as_github(report: Report, closing: str) -> str:
    return "\n".join([*map(annotation, report.findings), closing])


def as_markdown(report: Report, closing: str) -> str:
    parts, room = [fenced(closing) if "\n" in closing else f"**{closing}**"], _MARKDOWN_ROOM
    for number, finding in enumerate(report.findings):
        block = fenced(as_text(finding))
        if (room := room - len(block) - 2) < 0:
            parts.append(f"{len(report.findings) - number:,} more are left out. Run the command to see them all.")
            break
        parts.append(block)
    return "\n\n".join(parts)


def as_junit(report: Report, closing: str) -> str:
    suite = ElementTree.Element("testsuite", name="refusals")
    for result in report.results:
        case = ElementTree.SubElement(suite, "testcase", classname=result.entry, name=_xml(_name(result)))
        case.set("time", f"{result.seconds:.3f}")
        if result.outcome == "skipped":
            ElementTree.SubElement(case, "skipped", message=_xml(result.skip or ""))
        elif result.outcome != "passed":
            _add_fault(case, "error" if result.outcome == "broken" else "failure", result.findings[0])
    # An invalid catalog must show as a failure too, and not as an empty run.
    told = {finding for result in report.results if result.outcome != "passed" for finding in result.findings[:1]}
    for finding in (finding for finding in report.findings if finding not in told):
        case = ElementTree.SubElement(suite, "testcase", classname=_xml(finding.file or "catalog"), name=finding.code)
        _add_fault(case, "error" if finding.severity == "error" else "system-out", finding)
    for attribute, tag in (
        ("tests", "testcase"),
        ("failures", "*/failure"),
        ("errors", "*/error"),
        ("skipped", "*/skipped"),
    ):
        suite.set(attribute, str(len(suite.findall(tag))))
    root = ElementTree.Element("testsuites")
    root.append(suite)
    ElementTree.indent(root)
    xml: bytes = ElementTree.tostring(root, "us-ascii")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{xml.decode()}'


def _name(result: Result) -> str:
    return result.entry if result.index is None else f"{result.entry}[{result.index}-{result.executor}]"


def _add_fault(case: ElementTree.Element, tag: str, finding: Finding) -> None:
    fault = ElementTree.SubElement(case, tag)
    fault.text = _xml(as_text(finding))
    if tag != "system-out":
        fault.attrib = {"type": finding.code, "message": _xml(shortened(finding.message))}


def _xml(text: str) -> str:
    return re.sub("[\ufffe\uffff]", "\ufffd", visible(text))


WRITERS: dict[str, Callable[[Report, str], str]] = {
    "json": as_json,
    "github": as_github,
    "markdown": as_markdown,
    "junit": as_junit,
}
