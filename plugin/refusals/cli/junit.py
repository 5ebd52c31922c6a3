"""Renders a report as JUnit XML, which CI systems display as test results."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from refusals.model.diagnostics import Finding, as_text, shortened, visible
from refusals.model.results import Report, Result

# Each attribute of <testsuite>, and the path of the elements that it counts.
_TOTALS = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
# XML forbids these two, and `visible` leaves them in.
_NONCHARACTERS = re.compile("[\ufffe\uffff]")


def as_junit(report: Report, closing: str) -> str:
    """Render a report as one test suite. The closing line is for people, so it is left out."""
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name="refusals")
    for result in report.results:
        _add_result(suite, result)
    # An invalid catalog must show as a failure too, and not as an empty run.
    for finding in _remaining_findings(report):
        _add_finding(suite, finding)
    for attribute, path in _TOTALS.items():
        suite.set(attribute, str(len(suite.findall(path))))
    indent(root)
    xml: bytes = tostring(root, "us-ascii")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{xml.decode()}'


def _add_result(suite: Element, result: Result) -> None:
    case = SubElement(suite, "testcase", classname=result.entry, name=_xml_safe(_test_name(result)))
    case.set("time", f"{result.seconds:.3f}")
    if result.outcome == "skipped":
        SubElement(case, "skipped", message=_xml_safe(result.skip or ""))
    elif result.outcome == "broken":
        _add_failure(case, "error", result.findings[0])
    elif result.outcome == "failed":
        _add_failure(case, "failure", result.findings[0])


def _test_name(result: Result) -> str:
    if result.index is None:
        return result.entry
    return f"{result.entry}[{result.index}-{result.executor}]"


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


def _add_failure(case: Element, tag: str, finding: Finding) -> None:
    failure = SubElement(case, tag, type=finding.code, message=_xml_safe(shortened(finding.message)))
    failure.text = _xml_safe(as_text(finding))


def _xml_safe(text: str) -> str:
    return _NONCHARACTERS.sub("\ufffd", visible(text))
