"""What an entry says and shows, in a form that does not depend on how its file is laid out."""

import json
import re
from collections.abc import Iterator
from typing import Any

from refusals.calls import Reply, Step
from refusals.catalog import prose, variables
from refusals.catalog.model import Entry, Example, Refusal, Topic
from refusals.json_values import parse_json
from refusals.keys import as_data

# What a text is, and the field or section that it belongs to.
Label = tuple[str, str | None]

_STARTS_BLOCK = re.compile(r"[-*+] |\d+[.)] |#{1,6} |\||!!! |\?\?\? |=== ")
_TABLE_RULE = re.compile(r"\|[-:| ]+\|")
_UNDERLINED = re.compile(r"(?<![\w\\/])(__?)(?=[^\s_])([^_]+)(?<=\S)\1(?![\w/])")
_PHASES = ("setup", "before", "readback", "after", "calls")


def unwrapped(text: str | None) -> str:
    """Markdown with each paragraph on one line, and without what formatters differ on. Fenced code stays as it is."""
    out: list[str] = []
    continues = False
    for line, fenced in prose.lines(text or ""):
        words = " ".join(line.split())
        if _TABLE_RULE.fullmatch(words):
            words = re.sub("-+", "---", words.replace(" ", ""))
        if fenced:
            out.append(line.rstrip("\n"))
        elif continues and words and not _STARTS_BLOCK.match(words):
            out[-1] += " " + (words.removeprefix("> ") if out[-1].startswith(">") else words)
        elif words:
            out.append(re.sub(r"^[*+] ", "- ", words))
        continues = bool(words) and not fenced and not words.startswith("#")
    return prose.outside_code("\n".join(out), _starred)


def _starred(text: str) -> str:
    return _UNDERLINED.sub(lambda found: found[2].join(["*" * len(found[1])] * 2), text)


def _listed(texts: tuple[str, ...], *, ordered: bool = False) -> str:
    if len(texts) == 1 and not ordered:
        return unwrapped(texts[0])
    return "\n".join(f"{f'{number}.' if ordered else '-'} {unwrapped(text)}" for number, text in enumerate(texts, 1))


def words_of(entry: Entry) -> dict[Label, str]:
    """Every text of an entry that a reader gets."""
    said: dict[Label, str] = {("title", None): unwrapped(entry.title)}
    if isinstance(entry, Refusal):
        # The message is exact, down to its spaces.
        said["message", None] = entry.message or ""
        said["contains", None] = "\n".join(sorted(entry.contains))
        said["why", None] = unwrapped(entry.why)
        said["fix", None] = _listed(entry.fix)
        said["procedure", None] = _listed(entry.procedure, ordered=True)
        said["landed", None] = "nothing" if entry.nothing_landed else unwrapped(entry.landed)
        said["does not mean", None] = _listed(entry.does_not_mean)
        said |= {("field", name): unwrapped(text) for name, text in entry.fields.items()}
        said["body", None] = unwrapped(entry.body)
    elif isinstance(entry, Topic):
        said["summary", None] = unwrapped(entry.summary)
        said["body", None] = unwrapped(prose.split_sections(entry.body or "")[0])
        said |= {("section", part.id): f"{part.title}\n{unwrapped(part.text)}".strip() for part in entry.sections}
    return {label: text for label, text in said.items() if text}


def facts_of(entry: Entry) -> dict[Label, str]:
    """The keys that are not prose. The order of a list of names means nothing."""
    facts: dict[str, Any] = {"aliases": entry.aliases, "see": entry.see, "tags": entry.tags, "since": entry.since}
    facts |= {"lint ignores": entry.lint.ignore, "skip": unwrapped(entry.skip)}
    if isinstance(entry, Refusal):
        names = ("code", "type", "status", "kind", "channel", "retry", "unlocks", "locks")
        facts = {name: getattr(entry, name) for name in names} | facts
    return {
        (key, None): ", ".join(sorted(set(value))) if isinstance(value, tuple) else str(value)
        for key, value in facts.items()
        if value
    }


def retirement(entry: Entry) -> str | None:
    if not entry.retired:
        return None
    since, use = entry.retired.since, entry.retired.use
    return " ".join(filter(None, ["Retired.", since and f"Since {since}.", use and f"Use {use}."]))


def parts_of(example: Example) -> dict[str, str]:
    """What an example does, part by part."""
    parts = {phase: "\n".join(_as_json(_step(step)) for step in _steps(example, phase)) for phase in _PHASES}
    parts["files"] = "\n".join(f"{name}:\n{text}" for name, text in sorted(example.files.items()))
    parts["executor"] = ", ".join(sorted(example.executor))
    parts["other codes"] = ", ".join(sorted(example.other_codes))
    parts["refused_if"] = example.refused_if or ""
    return {part: text for part, text in parts.items() if text}


def notes_of(example: Example) -> str:
    return "\n".join(unwrapped(step.note) for step in example.steps if step.note)


def _steps(example: Example, phase: str) -> Iterator[Step]:
    steps = getattr(example, phase)
    yield from steps if isinstance(steps, tuple) else filter(None, [steps])


def _step(step: Step) -> Any:
    data = {key: value for key, value in as_data(step).items() if key != "note"}
    if step.run:
        try:
            words = variables.words(step.run)
        except ValueError:
            return data
        data["run"] = " ".join(word if re.fullmatch(r"[^\s'\"\\]+", word) else repr(word) for word in words)
    return data["run"] if data.keys() == {"run"} else data


def _as_json(value: Any, indent: int | None = None) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True, indent=indent)


def reply_text(reply: Reply) -> str:
    """All of a reply as one text. JSON is laid out alike, whatever its order and spacing were."""
    lines = [] if reply.status is None else [f"{'exit' if reply.stdout is not None else 'status'} {reply.status}"]
    lines += [f"{name}: {value}" for name, value in sorted(reply.headers.items())]
    if reply.json is None or parse_json(reply.text) != reply.json:
        lines.append(reply.text.rstrip("\n"))
    if reply.json is not None and (reply.stdout is None or not reply.stderr):
        lines.append(_as_json(reply.json, 1))
    return "\n".join(lines)
