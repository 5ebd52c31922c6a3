"""Seeded catalogs with varied text, and the same examples in the forms that the peers take."""

import json
import random
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]

TOOL = '''"""Checks a record against the rule of its table."""

import os

from refusals import Refused


def submit(table, record, field, limit):
    if log := os.environ.get("BENCH_LOG"):
        with open(log, "a") as file:
            print(table, file=file)
    if record[field] > limit:
        raise Refused(table, f"The {field} of {record['name']} is over {limit}.", limit=limit, sent=record[field])
    return {"table": table, "stored": record}
'''
SYBIL_CONFTEST = """from sybil import Sybil
from sybil.parsers.markdown import PythonCodeBlockParser

pytest_collect_file = Sybil(parsers=[PythonCodeBlockParser()], patterns=["*.md"]).pytest()
"""
_SYBIL_EXAMPLE = """```python
import pytest, refusals, bench_tool
with pytest.raises(refusals.Refused) as raised:
    bench_tool.submit(**{before!r})
assert (raised.value.code, raised.value.message) == ({code!r}, {message!r})
assert bench_tool.submit(**{after!r})["table"] == {code!r}
```
"""


@dataclass
class Sample:
    name: str
    field: str
    prose: dict[str, Any]
    calls: list[tuple[dict[str, Any], dict[str, Any]]]


def samples(count: int) -> Iterator[Sample]:
    dice = random.Random(7)
    vocabulary = ["".join(dice.choices(_SYLLABLES, k=dice.randint(1, 4))) for _ in range(8000)]
    # Word frequencies fall off as they do in real text.
    words = iter(dice.choices(vocabulary, [1 / rank for rank in range(1, 8001)], k=count * 150))

    def text(fewest: int, most: int) -> str:
        return " ".join(next(words) for _ in range(dice.randint(fewest, most))).capitalize()

    for number in range(count):
        name, field, limit = f"{next(words)}_{number}", f"{next(words)}_count", dice.randint(10, 999)
        prose = {
            "title": text(3, 7),
            "why": text(15, 35) + ".",
            "fix": text(8, 20) + ".",
            "tags": [vocabulary[number % 20]],
        }
        calls = []
        for _ in range(2):
            record = {"name": text(1, 3), "note": text(3, 10), "labels": [next(words), next(words)]}
            common = {"table": name, "field": field, "limit": limit}
            wrong, right = ({**common, "record": {**record, field: value}} for value in (limit + 1, limit))
            calls.append((wrong, right))
        yield Sample(name, field, prose, calls)


def save(folder: Path, files: Mapping[str, str]) -> Path:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def _yaml(keys: Mapping[str, Any], examples: list[dict[str, Any]]) -> str:
    lines = [f"{key}: {json.dumps(value)}" for key, value in keys.items()] + ["examples:"]
    for example in examples:
        lines += [f"  {' ' if n else '-'} {key}: {json.dumps(value)}" for n, (key, value) in enumerate(example.items())]
    return "\n".join(lines) + "\n"


def python_catalog(count: int) -> dict[str, str]:
    settings = "base_url: https://example.org/\nexecutors: {py: {uses: python, target: bench_tool, code_at: json.code}}"
    files = {"catalog/catalog.yml": settings, "bench_tool.py": TOOL}
    previous: list[str] = []
    for sample in samples(count):
        examples = [
            {
                "before": {"tool": "submit", "args": wrong},
                "after": {"tool": "submit", "args": right, "expect": {"json": {"table": sample.name}}},
            }
            for wrong, right in sample.calls
        ]
        keys = sample.prose | {"message": f"The {sample.field} of {{name}} is over {{limit}}.", "see": previous}
        files[f"catalog/refusals/{sample.name}.yml"] = _yaml(keys, examples)
        previous = [f"refusal.{sample.name}"]
    return files


def sybil_pages(count: int) -> dict[str, str]:
    files = {"conftest.py": SYBIL_CONFTEST, "bench_tool.py": TOOL}
    for sample in samples(count):
        blocks = [
            _SYBIL_EXAMPLE.format(
                before=wrong,
                after=right,
                code=sample.name,
                message=f"The {sample.field} of {wrong['record']['name']} is over {wrong['limit']}.",
            )
            for wrong, right in sample.calls
        ]
        files[f"pages/{sample.name}.md"] = "\n".join([f"# {sample.prose['title']}\n\n{sample.prose['why']}\n", *blocks])
    return files


def command_catalog(count: int, program: str) -> dict[str, str]:
    """A catalog for `ruff` or `ls`, and in commands.txt the same commands, a line each."""
    files = {"catalog/catalog.yml": "executors: {cli: {uses: cli}}"}
    lines = []
    for sample in samples(count):
        examples = []
        for number in range(2):
            stem = f"{sample.name}_{number}"
            sources = {f"{stem}.py": f"import {sample.name}\n", f"{stem}_ok.py": f"{sample.field} = {number}\n"}
            wrong, right = (f"ruff check --isolated --no-cache --select F {name}" for name in sources)
            if program == "ls":
                wrong, right = f"ls {stem}.txt", f"ls {stem}.py"
            examples.append({"files": sources, "before": wrong, "after": right})
            files |= {f"sources/{name}": text for name, text in sources.items()}
            lines += [shlex.join(command.split()[1:]) for command in (wrong, right)]
        words = "No such file" if program == "ls" else "imported but unused"
        files[f"catalog/refusals/{sample.name}.yml"] = _yaml(sample.prose | {"contains": words}, examples)
    return files | {"commands.txt": "\n".join(lines) + "\n"}
