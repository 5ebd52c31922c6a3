"""The lint rules about an entry's examples and their recorded replies."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from msgspec import UNSET

from refusals.calls import Call, Reply, Step, describe_call
from refusals.catalog import variables
from refusals.catalog.model import CatalogSettings, Entry, Example, ExecutorConfig, Refusal
from refusals.catalog.operations import same_operation
from refusals.diagnostics import Finding, Location, nearest, shortened, warning
from refusals.lint.leaks import find_leak
from refusals.results import Result
from refusals.verify.replies import describe_reply

_QUOTED = re.compile(r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\.|\$\{[^}]*\}""", re.DOTALL)
# Inside a word, as in `a|b` or `ruff>=1`, the character is more likely meant for the program.
_OPERATOR = re.compile(r"(?<!\S)(?:\|\|?|&&|[12&]?>>?(?!=)(?:&\d)?|<(?=\s))|;(?!\S)")


def of_executor(config: ExecutorConfig) -> Iterator[Finding]:
    yield from _shell_steps(config.steps)
    yield from _shell(config.start, config.where.at("start"))
    if config.uses == "mcp":
        yield from _shell(config.own.get("command"), config.where.at("command"))


def of_entry(entry: Entry, settings: CatalogSettings, recorded: Sequence[Result]) -> Iterator[Finding]:
    for example in entry.examples:
        yield from _shell_steps(example.steps)
        if isinstance(entry, Refusal) and example.before:
            yield from _echo(entry, example.before)
            yield from _never_repeated(entry, example, example.before, settings)
    # The executors of one example tend to answer alike, and one warning a step is enough.
    told = (finding for result in recorded for finding in _replies(entry, entry.examples[result.index or 0], result))
    yield from {(finding.code, finding.line, finding.column): finding for finding in told}.values()


def _shell_steps(steps: Iterable[Step]) -> Iterator[Finding]:
    for step in steps:
        yield from _shell(step.run, step.where.at("run"))


def _shell(command: object, where: Location) -> Iterator[Finding]:
    if isinstance(command, str) and (found := _OPERATOR.search(_QUOTED.sub("x", command.replace("\\\n", "")))):
        message = f"no shell runs this command, so the program gets {found[0]} as an argument"
        fix = "use several steps, `files` or `stdin`, or `sh -c '…'`. If it is meant as an argument, quote it."
        yield warning("shell_operator", where, message, fix)


def _echo(entry: Refusal, before: Step) -> Iterator[Finding]:
    if not entry.contains or entry.message:
        return
    body = None if before.json is UNSET else before.json
    sent = [
        describe_call(before),
        before.stdin or "",
        *_texts([before.args, body, before.run, before.query, before.form]),
    ]
    if all(any(text in part for part in sent) for text in entry.contains):
        message = "`contains` quotes only what `before` itself sends, which any refusal may echo"
        fix = "quote the tool's own words for this reason."
        yield warning("contains_echo", entry.where.at("contains"), message, fix)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def _never_repeated(entry: Refusal, example: Example, before: Step, settings: CatalogSettings) -> Iterator[Finding]:
    if entry.kind != "slip" or entry.retry == "never" or not example.after:
        return
    configs = [settings.executors[name] for name in example.executor]
    holders: list[Example | ExecutorConfig | Step] = [example, *example.steps, *configs]
    files = {name.partition("/")[0] for holder in holders for name in holder.files}
    if not any(same_operation(before, step) or _corrects(before, step, entry, files) for step in example.after):
        message = "`after` never repeats the operation, so nothing shows that the fix makes it work"
        fix = "end `after` with the corrected call. If that call cannot succeed, set `kind` or `retry: never`."
        yield warning("never_repeated", example.where.at("after"), message, fix)


def _corrects(before: Call, after: Call, entry: Refusal, files: Collection[str]) -> bool:
    """Whether `after` is the same operation although it has another name, because the name was the slip."""
    if before.request and after.request:
        (method, path), (new_method, new_path) = _route(before.request), _route(after.request)
        if method != new_method:
            return path == new_path and (entry.status == 405 or new_method not in ("GET", "HEAD"))
        kept = any(old == new for old, new in zip(path, new_path, strict=False))
        return (len(path) == len(new_path) and (kept or len(path) == 1)) or _respelt("/".join(path), "/".join(new_path))
    if before.run and after.run:
        first, second = ([w for w in variables.words(run) if not w.startswith("-")] for run in (before.run, after.run))
        return first[:1] == second[:1] and any(new in files or _respelt(first[1], new) for new in second[1:2])
    if before.resource and after.resource:
        return True
    return _respelt(before.tool or before.method or "", after.tool or after.method or "")


def _route(request: str) -> tuple[str, list[str]]:
    method, _, target = request.strip().partition(" ")
    return method, target.strip().partition("?")[0].strip("/").split("/")


def _respelt(old: str, new: str) -> bool:
    # `get_task` and `set_task` are as near as a slip is, so the two must also start alike.
    return bool(old and old[:2].lower() == new[:2].lower() and nearest(old, [new]))


def _replies(entry: Entry, example: Example, result: Result) -> Iterator[Finding]:
    for exchange in result.exchanges:
        phase, reply = exchange.phase, exchange.reply
        steps = getattr(example, phase)
        step = next(iter(steps[exchange.step :]), None) if isinstance(steps, tuple) else steps
        where = step.where if step else example.where
        details = (("reply", shortened(describe_reply(reply), 12, 800)),)
        in_message = isinstance(entry, Refusal) and phase == "before" and find_leak(entry.message or "")
        if not in_message and (what := find_leak("\n".join([reply.text, *_texts(reply.json)]))):
            fix = "make the tool keep it to its logs. If the tool is not yours, hide it with the executor's `redact`."
            yield warning("leaked_internals", where, f"the recorded reply shows {what}", fix, details)
        if phase == "before" and says_nothing(reply):
            fix = "make the tool say what was wrong: a bare status leaves the caller guessing."
            yield warning("empty_refusal", where, "the tool refuses without a word", fix, details)
        # 204 is HTTP's way to say that there is nothing to tell.
        last = phase == "after" and step and step is example.after[-1]
        if last and step and not step.expect and reply.status != 204 and says_nothing(reply):
            message = "the last `after` answers with nothing, as a call that missed its mark would"
            fix = "add an `expect`, or end with a call that shows the result."
            yield warning("empty_answer", where, message, fix, details)


def says_nothing(reply: Reply) -> bool:
    if reply.json is None or (reply.stderr or "").strip():
        return reply.text.strip() in ("", "null")
    return _hollow(reply.json)


def _hollow(value: Any) -> bool:
    if isinstance(value, dict):
        return all(map(_hollow, value.values()))
    return value is None or value in ("", [])
