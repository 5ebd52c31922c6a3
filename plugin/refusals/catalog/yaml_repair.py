"""Reads YAML as people write it: where a line does not parse, finds the line that was meant."""

import re
from collections.abc import Iterator

from refusals.catalog.yaml_nodes import Misread, Node, compose
from refusals.diagnostics import Finding, Location, Problem, error
from refusals.yaml_io import quoted

_MOST_REPAIRS = 20
_LONGEST_LINE = 2000
_KEY = r"""(?:[\w$./-]+|"[^"]*"|'[^']*')"""
_LEAD = re.compile(rf"\s*(?:- +)*(?:{_KEY}: +)?")
_QUOTED = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^']|'')*'""")
_FLOW_KEY = re.compile(rf"\s*{_KEY}:(?: +|(?=[,}}]))")
_FOREIGN = re.compile("```|<{7}|={7}|>{7}")
_ODD_SPACE = re.compile("[\u00a0\u2000-\u200b\u202f\u3000]")


def parse(text: str, file: str) -> tuple[Node | None, list[Finding]]:
    """The document and its faults. A line that can be mended is reported, then read as mended."""
    lines = text.split("\n")
    findings: list[Finding] = []
    for _ in range(_MOST_REPAIRS):
        try:
            node, duplicates = compose("\n".join(lines), file)
        except Problem as problem:
            return None, [*findings, *problem.findings]
        except Misread as misread:
            number, mended = _mend(lines, misread)
            where = Location(
                file, text, number, misread.column if number == misread.line else 1, int(number == misread.line)
            )
            problem_text = _cause(lines[number - 1]) or misread.problem
            fix = "check the indentation, brackets and quotes here, and put text with : # { or , in quotes."
            if mended is not None:
                fix = f"write the line as:\n{mended}"
                if mended.strip() == lines[number - 1].strip():
                    fix = f"indent it by {len(mended) - len(mended.lstrip())} spaces, and {fix}"
            findings.append(
                error("yaml_syntax", where, f"this is not the YAML that it looks like: {problem_text}", fix)
            )
            if mended is None:
                break
            lines[number - 1] = mended
        else:
            return node, findings + duplicates
    return None, findings


def _cause(line: str) -> str | None:
    """What the parser's own words would not name."""
    causes = (
        (r"^ *\t", "a tab is used for indentation"),
        (r"^```", "this is a Markdown fence, which is no part of the file"),
        (r"^(<{7}|={7}|>{7})", "this is the marker of a merge conflict"),
        (rf"(^ *|:){_ODD_SPACE.pattern}", "a no-break or other special space stands where a plain one is needed"),
    )
    return next((cause for pattern, cause in causes if re.search(pattern, line)), None)


def _mend(lines: list[str], misread: Misread) -> tuple[int, str | None]:
    """The faulty line's number, and a form of it with which parsing gets further."""
    last = min(misread.line, len(lines))
    while last > 1 and not lines[last - 1].strip():
        last -= 1
    suspects = dict.fromkeys((last, min(misread.context_line or last, last), max(last - 1, 1)))
    if foreign := [number for number in suspects if _FOREIGN.match(lines[number - 1])]:
        return foreign[0], None
    for number in suspects:
        if len(lines[number - 1]) > _LONGEST_LINE:
            continue
        for candidate in dict.fromkeys(_candidates(lines, number - 1)):
            if candidate != lines[number - 1] and _parses_past(
                [*lines[: number - 1], candidate, *lines[number:]], last
            ):
                return number, candidate
    unclosed = "end of stream" in misread.problem or "expected ','" in misread.problem
    return (min(misread.context_line or last, last) if unclosed else last), None


def _parses_past(lines: list[str], line: int) -> bool:
    try:
        compose("\n".join(lines), "")
    except Misread as misread:
        # A bracket or quote left open on the mended line only moves the error down.
        if misread.line <= line:
            return False
        try:
            compose("\n".join(lines[:line]), "")
        except (Misread, Problem):
            return False
    except Problem:
        return False
    return True


def _candidates(lines: list[str], index: int) -> Iterator[str]:
    line = _ODD_SPACE.sub(" ", lines[index]).rstrip()
    body = line.lstrip()
    lead = line[: len(line) - len(body)]
    for indent in (lead.replace("\t", "  "), lead.replace("\t", "    ")) if "\t" in lead else (lead,):
        yield indent + body
        yield from _requoted(indent + body)
    if re.match(r"[\w-]+:[^\s/]", body):
        yield lead + body.replace(":", ": ", 1)
    above = (earlier for earlier in reversed(lines[max(0, index - 30) : index]) if earlier.strip())
    # On a tie, the indent of the keys just above comes first.
    indents = [len(earlier) - len(earlier.lstrip(marks)) for earlier in above for marks in (" -", " ")]
    for width in sorted(dict.fromkeys(indents), key=lambda width: abs(width - len(lead))):
        yield " " * width + body


def _requoted(line: str) -> Iterator[str]:
    lead = found[0] if (found := _LEAD.match(line)) else ""
    value = line[len(lead) :]
    if not lead.strip() or not value or (value[0] in "|>" and len(value) <= 3):
        return
    structured = (value[0] == "{" and _FLOW_KEY.match(value, 1)) or (
        value[0] == "[" and not re.search(r"\][^\s,\]}]", value)
    )
    if structured:
        try:
            mended, end = _flow(value, 0, "")
        except (ValueError, RecursionError):
            return
        if not value[end:].strip() or value[end:].lstrip().startswith("#"):
            yield lead + mended + value[end:]
            return
    if value[0] in "\"'" and value.count(value[0]) == 1:
        yield line + value[0]
    elif len(value) > 1 and value[0] == value[-1] and value[0] in "\"'":
        yield lead + quoted(value[1:-1])
    yield lead + quoted(value)


def _flow(text: str, start: int, closer: str) -> tuple[str, int]:
    """The flow value at `start` with its scalars quoted where they need it, and where it ends."""
    start += len(text[start:]) - len(text[start:].lstrip())
    opener = text[start : start + 1]
    is_mapping = opener == "{" and (_FLOW_KEY.match(text, start + 1) or text[start + 1 :].lstrip().startswith("}"))
    if not is_mapping and opener != "[":
        return _flow_scalar(text, start, closer)
    closer, items, position = "}" if is_mapping else "]", [], start + 1
    while (rest := text[position:].lstrip(" ,")) and rest[0] != closer:
        position, key = len(text) - len(rest), ""
        if is_mapping:
            if not (found := _FLOW_KEY.match(text, position)):
                raise ValueError
            key, position = found[0].strip() + " ", found.end()
        value, end = _flow(text, position, closer)
        if end == position and not key:
            raise ValueError
        items.append(key + value)
        position = end
    return opener + ", ".join(items) + closer, min(len(text), len(text) - len(rest) + 1)


def _flow_scalar(text: str, start: int, closer: str) -> tuple[str, int]:
    if (found := _QUOTED.match(text, start)) and text[found.end() :].lstrip()[:1] in (",", closer, ""):
        return found[0], found.end()
    depth, end = 0, start
    while end < len(text):
        character = text[end]
        separates = character == "," and (closer == "]" or _FLOW_KEY.match(text, end + 1))
        if depth == 0 and (separates or character in "]}"):
            break
        depth += (character in "[{") - (character in "]}")
        end += 1
    value = text[start:end].strip()
    unsafe = re.search(r"[{}\[\],?]|: | #|^[#!%@`|>\"']|^[*&](?![\w-]+$)", value)
    return (quoted(value) if unsafe else value), end
