"""Corrects the arguments of one operation until it works. A refusal in new words counts as progress."""

import itertools
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from refusals.authoring.probe.exploring.operations import Arguments
from refusals.authoring.probe.exploring.recipes import Steps, key_of, leaves
from refusals.authoring.probe.exploring.running_tool import RunningTool, has_worked
from refusals.authoring.probe.exploring.values import ValueMaker
from refusals.authoring.probe.mutations import KeyPath, edited, quoted_in
from refusals.judge.replies import message_of
from refusals.model.calls import Cause, Reply, Step
from refusals.util.json_values import parse_json, strings_in, to_json, to_text

_MAX_CALLS = 60
# How many calls in a row may get nothing new: at the first attempt, and with another setup.
_PATIENCE = 20
_LATER_PATIENCE = 8
_MAX_MESSAGE_LENGTH = 2000


class Miss(NamedTuple):
    """A call that did not work after this setup."""

    setup: Steps
    step: Step
    # The step with its variables filled in.
    sent: Step
    reply: Reply


class _Attempt(NamedTuple):
    arguments: Arguments
    # The argument that was changed although no refusal has pointed at it.
    guessed: KeyPath | None = None


class Search:
    """The search for one operation. It remembers the refusals from one setup to the next."""

    def __init__(self, tool: RunningTool, on_miss: Callable[[Miss], None]) -> None:
        self._on_miss = on_miss
        self._tool = tool
        # The first call to get each wording.
        self.misses: dict[str, Miss] = {}
        # A call that hangs would cost a timeout for each attempt.
        self.has_hung = False

    def run(self, setup: Steps, values: ValueMaker) -> tuple[Arguments, Reply] | None:
        """Return arguments that work after the setup, with their reply."""
        patience = _LATER_PATIENCE if self.misses else _PATIENCE
        # Each new refusal adds the corrections that it suggests, and these are tried first.
        pending: list[Iterator[_Attempt]] = [iter([_Attempt(values.first_arguments())])]
        tried: set[str] = set()
        seen: set[object] = set()
        last_progress = 0
        while pending and len(tried) < min(_MAX_CALLS, last_progress + patience):
            attempt = next(pending[-1], None)
            if attempt is None:
                pending.pop()
                continue
            arguments = attempt.arguments
            if to_json(arguments) in tried:
                continue
            tried.add(to_json(arguments))
            if not self._tool.prepare(setup):
                return None
            step = values.operation.step(arguments)
            sent = self._tool.send(step)
            if sent is None:
                pending.append(_corrections(arguments, "", [], values))
                continue
            reply = sent[1]
            if has_worked(reply):
                self._tool.mark_as_changed()
                return arguments, reply
            message = self._message(reply)
            wording, blamed = self._read(message, arguments)
            if wording not in self.misses:
                self.misses[wording] = Miss(setup, step, *sent)
                self._on_miss(self.misses[wording])
                last_progress = len(tried)
            self._tool.stop_if_lost(reply)
            if reply.cause in (Cause.TIMEOUT, Cause.ENDLESS_WAIT):
                self.has_hung = True
                return None
            is_a_step_back = attempt.guessed in blamed
            if (wording, *blamed) not in seen and not is_a_step_back:
                seen.add((wording, *blamed))
                pending.append(_corrections(arguments, message, blamed, values))
        return None

    def _message(self, reply: Reply) -> str:
        text = message_of(reply, self._tool.session.config) or reply.text
        # The quotation marks of JSON quote nothing.
        text = " ".join(strings_in(parse_json(text))) or text
        return self._tool.as_written(text)[:_MAX_MESSAGE_LENGTH]

    def _read(self, message: str, arguments: Arguments) -> tuple[str, list[KeyPath]]:
        """Return the message without our own values, and the arguments that it repeats or else names."""
        wording = message
        repeated = []
        named = []
        for path, value in leaves(arguments):
            text = to_text(value)
            if text.startswith("${") and text[2:-1] in self._tool.session.saved:
                text = self._tool.as_written(to_text(self._tool.session.saved[text[2:-1]]))
            if text and _word(text).search(message):
                repeated.append(path)
                wording = _word(text).sub("", wording)
            elif _word(key_of(path)).search(message) or any(_word(part).search(text) for part in quoted_in(message)):
                named.append(path)
        return re.sub(r"\w*\d\w*", "", wording), repeated + named


def _word(text: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w){re.escape(text)}(?!\w)", re.IGNORECASE)


def _corrections(arguments: Arguments, message: str, blamed: list[KeyPath], values: ValueMaker) -> Iterator[_Attempt]:
    """Yield the arguments with one change each. What the refusal points at comes first."""
    sent = dict(leaves(arguments))
    # A value that an earlier step has made is probably right, and a message only repeats it as the place of the error.
    trusted = [path for path, value in sent.items() if values.comes_from_the_setup(path, value)]

    def changes(paths: list[KeyPath], most: int) -> Iterator[_Attempt]:
        choices = []
        for path in paths:
            hints = values.hints_in(message, sent[path]) if path in blamed else []
            others = [value for value in values.candidates(path, hints) if value != sent.get(path)]
            guessed = path if path in trusted or (path in sent and path not in blamed) else None
            choices.append([_Attempt(edited(arguments, path, value), guessed) for value in others[:most]])
        return (attempt for turn in itertools.zip_longest(*choices) for attempt in turn if attempt)

    missing = list(optional_paths(arguments, values))
    named = [path for path in missing if _word(key_of(path)).search(message)]
    untrusted = [path for path in sent if path not in trusted]
    containers = list(dict.fromkeys(path[:end] for path in [*sent, *missing] for end in range(1, len(path))))
    yield from changes([path for path in blamed if path not in trusted] + named, 6)
    yield from changes([path for path in blamed if path in trusted], 3)
    yield from changes(untrusted, 1)
    yield from changes(containers[::-1], 3)
    yield from changes(missing, 1)
    yield from changes(untrusted, 8)
    yield from changes(trusted, 3)


def optional_paths(value: Any, values: ValueMaker, path: KeyPath = ()) -> Iterator[KeyPath]:
    """Yield the path of each member that the schema has and the arguments lack."""
    shape = values.shape_at(path)
    if shape and isinstance(value, dict):
        for name, inner in shape.properties.items():
            if name in value:
                yield from optional_paths(value[name], values, (*path, name))
            elif path:
                yield (*path, name)
            else:
                yield from ((name, member) for member in inner.properties)
    elif isinstance(value, list) and value:
        yield from optional_paths(value[0], values, (*path, 0))
