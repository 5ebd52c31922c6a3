"""Makes a message template from real words, by putting a placeholder wherever something varies."""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import takewhile

from refusals.catalog import messages
from refusals.redaction import Redactor

Span = tuple[int, int, str]

_VOLATILE = {
    "id": r"\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b|\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{12,}\b",
    "time": r"\b(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?",
    "address": r"\b0x[0-9a-f]{8,}\b",
}
# A small word, or an argument's name, may be part of the sentence: it is taken for a value only where it stands apart.
_SMALL_WORDS = re.compile(r"(?i)an?|and|are|as|at|be|by|for|has|i[fnst]|not?|o[fnr]|the|this|to|with")
_QUOTES = "\"'`\u2018\u201c"
_MOST_WORDS = 400
# What an SDK or a habit puts before every refusal.
_LEAD = re.compile(r"(?i)^(?:(?:error executing tool \S+|mcp error -\d+|error|fatal): +)+")


def template_of(text: str, values: Iterable[tuple[str, str]], redactor: Redactor) -> str:
    """`values` are names with their text, best first. All that `redactor` would hide becomes a placeholder too."""
    spans: list[Span] = []
    for name, value in values:
        spans += ((*found.span(), name) for found in _occurrences(value, text, is_key=name == "argument"))
    spans += ((*found.span(), name) for name, pattern in _VOLATILE.items() for found in re.finditer(pattern, text))
    spans += _hidden(text, redactor)
    joined: list[Span] = []
    for start, end, name in sorted(spans, key=lambda span: (span[0], -span[1])):
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]), joined[-1][2])
        elif end > start:
            joined.append((start, end, name))
    pieces, names, named, position = [], [], dict[str, str](), 0
    for start, end, name in joined:
        # {{name}} is a literal, so braces round a value go with it.
        if start > position and text[start - 1] + text[end : end + 1] == "{}":
            start, end = start - 1, end + 1
        pieces.append(text[position:start])
        names.append(named.setdefault(text[start:end], _unused(name, named.values())))
        position = end
    return _written([*pieces, text[position:]], names)


def _occurrences(value: str, text: str, *, is_key: bool) -> list[re.Match[str]]:
    if not any(map(str.isalnum, value)) or value not in text:
        return []
    found = list(re.finditer(rf"(?<![\w-])(?<!\w[.']){re.escape(value)}(?![\w-]|[.']\w)", text))
    quoted = [match for match in found if match.start() and text[match.start() - 1] in _QUOTES]
    if not value.isalpha():
        return found
    last = [match for match in found if text[: match.start()].endswith(": ") and match.end() == len(text)]
    return quoted or last or ([] if is_key or _SMALL_WORDS.fullmatch(value) else found)


def _hidden(text: str, redactor: Redactor) -> Iterator[Span]:
    patterns = [(re.escape(needle), name) for needle, name in redactor.replacements.items() if needle in text]
    patterns += [(rf"(?<![\w.]){port}(?!\w)", name) for port, name in redactor.ports.items()]
    for pattern, name in (*patterns, *((rule, "") for rule in redactor.rules)):
        variable = re.fullmatch(r"\$\{(?:env\.)?(.*)\}", name)
        yield from (
            (*found.span(), variable[1].lower() if variable else "value") for found in re.finditer(pattern, text)
        )


def _unused(wish: str, taken: Iterable[str]) -> str:
    name = re.sub(r"\W+", "_", wish, flags=re.ASCII).strip("_")
    name, taken = name if name[:1].isalpha() else "value", set(taken)
    return next(
        free for number in range(1, len(taken) + 2) if (free := f"{name}{number if number > 1 else ''}") not in taken
    )


def _written(pieces: list[str], names: list[str]) -> str:
    return messages.escape(pieces[0]) + "".join(
        f"{{{name}}}{messages.escape(piece)}" for name, piece in zip(names, pieces[1:], strict=True)
    )


def _words(template: str) -> list[str]:
    return re.findall(r"\s*\S+", template)[:_MOST_WORDS]


def likeness(first: str, second: str) -> float:
    """From 0 to 1, whatever the placeholders are called."""
    ours, theirs = (_words("{}".join(messages.split(_LEAD.sub("", text))[0])) for text in (first, second))
    return SequenceMatcher(None, ours, theirs, autojunk=False).ratio()


def widened(first: str, second: str) -> str:
    """The first template, with a placeholder wherever the words of the second differ."""
    ours, theirs = _words(first), _words(second)
    blocks = SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
    # Runs of [ours, theirs]. A placeholder is never empty, so words that only one has take a neighbour with them.
    runs: list[list[str]] = []
    for kind, start, end, their_start, their_end in blocks:
        pairs = [[word, word] for word in ours[start:end]]
        for pair in pairs if kind == "equal" else [["".join(ours[start:end]), "".join(theirs[their_start:their_end])]]:
            if runs and (not all(pair) or not all(runs[-1]) or (pair[0] != pair[1] and runs[-1][0] != runs[-1][1])):
                runs[-1] = [runs[-1][0] + pair[0], runs[-1][1] + pair[1]]
            else:
                runs.append(pair)
    taken, out = messages.placeholders(first), ""
    for one, other in runs:
        if one == other:
            out += one
            continue
        lead = _shared(r"^[^\w{]*", one[:-1], other[:-1])
        tail = _shared(r"^[^\w}]*", one[len(lead) + 1 :][::-1], other[len(lead) + 1 :][::-1])[::-1]
        inner = one[len(lead) : len(one) - len(tail)]
        if not re.fullmatch(r"\{\w+\}", inner) or first.count(inner) > 1 or not messages.placeholders(inner):
            taken.append(name := _unused("value", taken))
            inner = f"{{{name}}}"
        out += lead + inner + tail
    pieces, names = messages.split(out)
    nameless = list(dict.fromkeys(name for name in names if re.fullmatch(r"value\d*", name)))
    in_order = {name: f"value{number if number > 1 else ''}" for number, name in enumerate(nameless, 1)}
    return _written(list(pieces), [in_order.get(name, name) for name in names])


def _shared(pattern: str, one: str, other: str) -> str:
    same = takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))
    found = re.match(pattern, "".join(letter for letter, _ in same))
    return found[0] if found else ""


def fits(template: str, text: str) -> bool:
    try:
        return messages.matches(template, text)
    except messages.TooAmbiguous:
        return False


def literal_lines(template: str) -> list[str]:
    """The stretches of plain words, each within one line. A link is left out, because it may name a version."""
    pieces = (line for piece in messages.split(template)[0] for line in re.split(r"\n|https?://\S*", piece))
    lines = (line.strip(" \t:;,\"'`(").lstrip(".)] ") for line in pieces)
    return [line for line in lines if any(map(str.isalpha, line))]


def gist(template: str) -> str:
    """The first few words that are this refusal's own. Empty if it has none."""
    clauses = [clause for line in literal_lines(_LEAD.sub("", template)) for clause in re.split(r"[:;.,] ", line)]
    words: list[str] = []
    for clause in clauses:
        words += (word for word in clause.split() if not word.isdigit()) if len(words) < 2 else ()
    words = words[:6]
    while len(words) > 1 and _SMALL_WORDS.fullmatch(words[-1]):
        words.pop()
    return " ".join(words)
