"""Generates catalogs with varied text, and the same examples in the forms that the peers take.

The random numbers are seeded, so every run gets the same files.
"""

import itertools
import json
import random
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

_SYLLABLES = [consonant + vowel for consonant, vowel in itertools.product("bdfgklmnprstvz", "aeiou")]
_VOCABULARY_SIZE = 8000
_MAX_WORDS_PER_ENTRY = 150
_EXAMPLES_PER_ENTRY = 2
_TAGS = 20

_TOOL = '''"""Checks a record against the rule of its table."""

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
_SYBIL_CONFTEST = """from sybil import Sybil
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
_BARE_LOOP = """import json, os, tempfile
import refusals

for wrong, right in json.load(open("calls.json")):
    folder = tempfile.mkdtemp()
    if (pid := os.fork()) == 0:
        os.chdir(folder)
        import bench_tool
        try:
            bench_tool.submit(**wrong)
        except refusals.Refused:
            bench_tool.submit(**right)
            os._exit(0)
        os._exit(1)
    assert os.waitpid(pid, 0)[1] == 0
    os.rmdir(folder)
"""
_COMMAND_LOOP = """import json, pathlib, subprocess, tempfile
from concurrent.futures import ThreadPoolExecutor


def run(example):
    with tempfile.TemporaryDirectory() as folder:
        for name, text in example["files"].items():
            pathlib.Path(folder, name).write_text(text)
        for key in ("before", "after"):
            ran = subprocess.run(example[key].split(), cwd=folder, capture_output=True)
            assert bool(ran.returncode) == (key == "before")


list(ThreadPoolExecutor(2).map(run, json.load(open("examples.json"))))
"""
_MCP_SERVER = """from mcp.server import MCPServer
from mcp.types import CallToolResult, TextContent

server = MCPServer("bench", log_level="WARNING")


@server.tool()
def submit(table: str, record: dict, field: str, limit: int) -> CallToolResult:
    is_refused = record[field] > limit
    text = f"The {field} of {record['name']} is over {limit}." if is_refused else f"Stored in {table}."
    return CallToolResult(content=[TextContent(type="text", text=text)], is_error=is_refused)


if __name__ == "__main__":
    server.run()
"""
_MCP_SERVER_KEYS = {
    "app": 'app: "bench_server:server"',
    "command": 'command: "${python} ${catalog}/../bench_server.py"',
}


class CallPair(NamedTuple):
    """The arguments of a call that the tool refuses, and of one that it accepts."""

    wrong: dict[str, Any]
    right: dict[str, Any]


@dataclass
class SampleEntry:
    """One generated entry. `field` is the member of a record that its rule limits, and `prose` has its text keys."""

    name: str
    field: str
    prose: dict[str, Any]
    calls: list[CallPair]

    @property
    def message(self) -> str:
        """The template of the tool's refusal."""
        return f"The {self.field} of {{name}} is over {{limit}}."

    def message_for(self, call: dict[str, Any]) -> str:
        """Return the message with which the tool refuses a call."""
        return self.message.format(name=call["record"]["name"], limit=call["limit"])


class _TextGenerator:
    """Makes words and sentences from an invented vocabulary."""

    def __init__(self, rng: random.Random, word_count: int) -> None:
        self._rng = rng
        self.vocabulary = [self._invent_word() for _ in range(_VOCABULARY_SIZE)]
        # Word frequencies fall off as they do in real text.
        weights = [1 / rank for rank in range(1, _VOCABULARY_SIZE + 1)]
        self._words = iter(rng.choices(self.vocabulary, weights, k=word_count))

    def word(self) -> str:
        return next(self._words)

    def sentence(self, min_words: int, max_words: int) -> str:
        length = self._rng.randint(min_words, max_words)
        return " ".join(self.word() for _ in range(length)).capitalize()

    def _invent_word(self) -> str:
        length = self._rng.randint(1, 4)
        return "".join(self._rng.choices(_SYLLABLES, k=length))


def sample_entries(count: int) -> Iterator[SampleEntry]:
    """Yield `count` entries. The same count always gives the same entries."""
    rng = random.Random(7)
    text = _TextGenerator(rng, count * _MAX_WORDS_PER_ENTRY)
    for number in range(count):
        name = f"{text.word()}_{number}"
        field = f"{text.word()}_count"
        limit = rng.randint(10, 999)
        prose = {
            "title": text.sentence(3, 7),
            "why": text.sentence(15, 35) + ".",
            "fix": text.sentence(8, 20) + ".",
            "tags": [text.vocabulary[number % _TAGS]],
        }
        calls = [_call_pair(text, name, field, limit) for _ in range(_EXAMPLES_PER_ENTRY)]
        yield SampleEntry(name, field, prose, calls)


def _call_pair(text: _TextGenerator, table: str, field: str, limit: int) -> CallPair:
    record = {"name": text.sentence(1, 3), "note": text.sentence(3, 10), "labels": [text.word(), text.word()]}

    def arguments(value: int) -> dict[str, Any]:
        return {"table": table, "field": field, "limit": limit, "record": {**record, field: value}}

    return CallPair(wrong=arguments(limit + 1), right=arguments(limit))


def write_files(folder: Path, files: Mapping[str, str]) -> Path:
    """Write files under a folder, and return that folder."""
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return folder


def python_catalog(count: int) -> dict[str, str]:
    """Return the files of a catalog for a Python tool, and of that tool."""
    settings = "base_url: https://example.org/\nexecutors: {py: {uses: python, target: bench_tool, code_at: json.code}}"
    files = {"catalog/catalog.yml": settings, "bench_tool.py": _TOOL}
    previous: list[str] = []
    for entry in sample_entries(count):
        examples = []
        for calls in entry.calls:
            before = {"tool": "submit", "args": calls.wrong}
            after = {"tool": "submit", "args": calls.right, "expect": {"json": {"table": entry.name}}}
            examples.append({"before": before, "after": after})
        keys = entry.prose | {"message": entry.message, "see": previous}
        files[f"catalog/refusals/{entry.name}.yml"] = _entry_yaml(keys, examples)
        previous = [f"refusal.{entry.name}"]
    return files


def bare_loop(count: int) -> dict[str, str]:
    """Return loop.py, which makes the calls of `python_catalog` with the least that isolates them, and its files."""
    calls = [pair for entry in sample_entries(count) for pair in entry.calls]
    return {"loop.py": _BARE_LOOP, "calls.json": json.dumps(calls), "bench_tool.py": _TOOL}


def mcp_catalog(example_count: int, server_key: str) -> dict[str, str]:
    """Return the files of a catalog for a Python MCP server, which is named by the key `app` or `command`."""
    settings = f"executors: {{mcp: {{uses: mcp, {_MCP_SERVER_KEYS[server_key]}}}}}"
    files = {"catalog/catalog.yml": settings, "bench_server.py": _MCP_SERVER}
    for entry in sample_entries(example_count // _EXAMPLES_PER_ENTRY):
        examples = []
        for wrong, right in entry.calls:
            examples.append({"before": {"tool": "submit", "args": wrong}, "after": {"tool": "submit", "args": right}})
        keys = entry.prose | {"message": entry.message}
        files[f"catalog/refusals/{entry.name}.yml"] = _entry_yaml(keys, examples)
    return files


def plain_pages(count: int) -> dict[str, str]:
    """Return the entries of `python_catalog` as the Markdown pages that one would write without refusals.

    Nothing here comes from our renderers, so that no change to them can move the peers' times.
    """
    files = {}
    for entry in sample_entries(count):
        prose = entry.prose
        blocks = [f"# {prose['title']}", "## Fix", prose["fix"], "## Why", prose["why"]]
        for wrong, right in entry.calls:
            details = {"limit": wrong["limit"], "sent": wrong["record"][entry.field]}
            values = {
                "Wrong call": wrong,
                "Refusal": {"code": entry.name, "message": entry.message_for(wrong), "details": details},
                "Right call": right,
                "Reply": {"table": entry.name, "stored": right["record"]},
            }
            for label, value in values.items():
                blocks += [f"{label}:", f"```json\n{json.dumps(value, indent=2)}\n```"]
        files[f"docs/refusal/{entry.name}.md"] = "\n\n".join(blocks) + "\n"
    return files


def sybil_pages(count: int) -> dict[str, str]:
    """Return the examples of `python_catalog` as Markdown pages that Sybil runs."""
    files = {"conftest.py": _SYBIL_CONFTEST, "bench_tool.py": _TOOL}
    for entry in sample_entries(count):
        blocks = [f"# {entry.prose['title']}\n\n{entry.prose['why']}\n"]
        for wrong, right in entry.calls:
            message = entry.message_for(wrong)
            blocks.append(_SYBIL_EXAMPLE.format(before=wrong, after=right, code=entry.name, message=message))
        files[f"pages/{entry.name}.md"] = "\n".join(blocks)
    return files


def command_catalog(count: int, program: str) -> dict[str, str]:
    """Return the files of a catalog for `ruff` or `ls`.

    For `xargs`, commands.txt has the arguments of the same commands, and sources/ has the files that they read.
    loop.py runs the examples with the least Python that gives each its own folder.
    """
    files = {"catalog/catalog.yml": "executors: {cli: {uses: cli}}", "loop.py": _COMMAND_LOOP}
    refusal_text = "No such file" if program == "ls" else "imported but unused"
    argument_lines = []
    all_examples = []
    for entry in sample_entries(count):
        examples = []
        for number in range(_EXAMPLES_PER_ENTRY):
            stem = f"{entry.name}_{number}"
            sources = {f"{stem}.py": f"import {entry.name}\n", f"{stem}_ok.py": f"{entry.field} = {number}\n"}
            wrong, right = _wrong_and_right_arguments(program, stem)
            examples.append({"files": sources, "before": f"{program} {wrong}", "after": f"{program} {right}"})
            argument_lines += [wrong, right]
            for name, text in sources.items():
                files[f"sources/{name}"] = text
        files[f"catalog/refusals/{entry.name}.yml"] = _entry_yaml(entry.prose | {"contains": refusal_text}, examples)
        all_examples += examples
    files["examples.json"] = json.dumps(all_examples)
    files["commands.txt"] = "\n".join(argument_lines) + "\n"
    return files


def _wrong_and_right_arguments(program: str, stem: str) -> tuple[str, str]:
    if program == "ls":
        return f"{stem}.txt", f"{stem}.py"
    check = "check --isolated --no-cache --select F"
    return f"{check} {stem}.py", f"{check} {stem}_ok.py"


def _entry_yaml(keys: Mapping[str, Any], examples: list[dict[str, Any]]) -> str:
    """Write each value as JSON. The input of a benchmark must not change when our YAML writer does."""
    lines = [f"{key}: {json.dumps(value)}" for key, value in keys.items()]
    lines.append("examples:")
    for example in examples:
        indent = "  - "
        for key, value in example.items():
            lines.append(f"{indent}{key}: {json.dumps(value)}")
            indent = "    "
    return "\n".join(lines) + "\n"
