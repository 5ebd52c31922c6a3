"""Makes the list of an example's steps: in the order in which they run, each with its label, its call and its replies.

Pages, Markdown, JSON and scripts all read this list.
"""

import enum
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from msgspec import UNSET, Struct, structs

from refusals.catalog import variables
from refusals.catalog.executor_config import ExecutorConfig, Poll, in_role_of
from refusals.catalog.model import Example
from refusals.catalog.operations import seems_same_operation
from refusals.judge.replies import evaluate, saved_value
from refusals.model import roles, sending
from refusals.model.calls import Reply, Step, zero_or_one
from refusals.model.results import Result
from refusals.redaction import NUMBERED_HIDDEN, places
from refusals.util.json_values import strings_in
from refusals.util.urls import origin_of

# How replies name the server of an `app`, which has no `url`.
_APP_ADDRESS = "http://127.0.0.1:${port}"
# In the new text of a `redact` rule, such as `\1` or `\g<name>`.
_GROUP_REFERENCE = re.compile(r"\\(?:\d+|g<\w+>)")

# By phase and position, and then by executor.
Replies = dict[tuple[str, int], dict[str, Reply]]


class Purpose(enum.StrEnum):
    """What a step is there for."""

    SHARED_SETUP = enum.auto()
    FIXTURE = enum.auto()
    SETUP = enum.auto()
    WRONG_CALL = enum.auto()
    READBACK = enum.auto()
    # One step of `after` is the right call, and the others are steps of the fix.
    FIX_STEP = enum.auto()
    RIGHT_CALL = enum.auto()
    # One of a topic's `calls`.
    CALL = enum.auto()
    POLL = enum.auto()


AFTER = (Purpose.FIX_STEP, Purpose.RIGHT_CALL)
# A file that such a step writes again is shown as a change to its earlier text.
_SHOWN_WITH_DIFFS = (*AFTER, Purpose.CALL)


class StepView(Struct, frozen=True, kw_only=True):
    """One item of the list. An item with no `label` holds the `files` of the executor, a fixture or the example."""

    purpose: Purpose
    # What a page, a script and a sentence call it: "Setup step 2", "Setup 2" and "setup step 2".
    label: str = ""
    short_label: str = ""
    mention: str = ""
    # The name of the fixture that it belongs to.
    fixture: str = ""
    # As it is written, and with all the headers that are sent.
    step: Step
    sent: Step = Step()
    # Whether the executor's `auth` signs it. What that adds is never shown.
    is_signed: bool = False
    # Each executor's name, with what it answered. Those that passed come first. No reply to a setup is kept.
    replies: dict[str, Reply] = {}
    # What it saved in the verified run, as far as that is known and may be published.
    saved: dict[str, Any] = {}
    # The earlier text of each file that it writes again.
    earlier_files: dict[str, str] = {}
    # Whether it is a right call that can be compared with the wrong one, word by word.
    corrects_wrong_call: bool = False
    # The call that asks for a job, if the step has started one or may have. Its `save` comes first, and reads the
    # reply that accepted the job.
    poll: "StepView | None" = None

    @property
    def reply(self) -> Reply | None:
        """The first executor's reply, or None if there is none."""
        return next(iter(self.replies.values()), None)

    @property
    def job(self) -> "StepView | None":
        """The `poll`, if the reply shows that it was sent."""
        if self.reply and self.reply.first_reply:
            return self.poll
        return None


def replies_by_step(example: Example, results: Sequence[Result], executors: Mapping[str, ExecutorConfig]) -> Replies:
    """Sort the replies of an example's results."""
    replies: Replies = {}
    for result in results:
        name = result.executor or ""
        for exchange in result.exchanges:
            by_executor = replies.setdefault((exchange.phase, exchange.step), {})
            by_executor[name] = _with_flag(exchange.reply, example, executors[name])
    return replies


def _with_flag(reply: Reply, example: Example, config: ExecutorConfig) -> Reply:
    """A recording may lack `flagged`. Where `refused_if` cannot have made the refusal, the tool itself did."""
    if reply.flagged is not None or reply.status is not None or reply.outcome != "refused":
        return reply
    if any(condition and evaluate(condition, reply) for condition in (config.refused_if, example.refused_if)):
        return reply
    return structs.replace(reply, flagged=True)


def list_steps(
    example: Example, config: ExecutorConfig, replies: Replies, saved: Mapping[str, Any], *, is_mistake: bool = True
) -> list[StepView]:
    """Return an example's steps on one executor. `saved` has the last value of each variable in a run that passed.

    Without `is_mistake`, the refused call was a fair one to make, and is not called wrong.
    """
    written = [*_setup_steps(example, config), *_own_calls(example, config, replies, is_mistake)]
    steps = list(_Replay(example, config, saved).follow(written))
    return _without_secret_values(steps, config)


def headers_written(example: Example, credentials: roles.Credentials) -> Iterator[tuple[str, str | None]]:
    """Yield the lower-case name and the value of each header that the example's own steps or their roles have."""
    for step in example.own_steps:
        role = credentials.roles.get(step.role or "") or roles.Role()
        for name, value in (role.headers | step.headers).items():
            yield name.lower(), value


def _setup_steps(example: Example, config: ExecutorConfig) -> Iterator[StepView]:
    replaced = set(example.files).union(*(fixture.files for fixture in example.given_fixtures))
    shared_files = {name: text for name, text in (config.files | config.templates).items() if name not in replaced}
    yield StepView(purpose=Purpose.SHARED_SETUP, step=Step(files=shared_files))
    for number, step in enumerate(config.setup, 1):
        label = _numbered("Shared setup", number, config.setup)
        mention = "the setup that all examples share"
        yield StepView(purpose=Purpose.SHARED_SETUP, label=label, short_label=label, mention=mention, step=step)

    yield StepView(purpose=Purpose.SETUP, step=Step(files=example.files))
    for fixture in example.given_fixtures:
        name = fixture.name
        files = {path: text for path, text in fixture.files.items() if path not in example.files}
        yield StepView(purpose=Purpose.FIXTURE, fixture=name, step=Step(files=files))
        for number, step in enumerate(fixture.setup, 1):
            is_alone = len(fixture.setup) == 1
            yield StepView(
                purpose=Purpose.FIXTURE,
                label=f"Fixture {name}" if is_alone else f"Fixture {name}, step {number}",
                short_label=_numbered(f"Fixture {name}", number, fixture.setup),
                mention=f"the fixture `{name}`" if is_alone else f"step {number} of the fixture `{name}`",
                fixture=name,
                step=step,
            )

    for number, step in enumerate(example.setup, 1):
        yield StepView(
            purpose=Purpose.SETUP,
            label=f"Setup step {number}",
            short_label=_numbered("Setup", number, example.setup),
            mention=f"setup step {number}",
            step=step,
        )


def _own_calls(example: Example, config: ExecutorConfig, replies: Replies, is_mistake: bool) -> list[StepView]:
    def phase(name: str, steps: Sequence[Step], purpose: Purpose, title: str, noun: str = "") -> list[StepView]:
        noun = noun or title.lower()
        views = []
        for number, step in enumerate(steps, 1):
            label = _numbered(title, number, steps)
            mention = f"the {noun}" if len(steps) == 1 else f"{noun} {number}"
            answers = replies.get((name, number - 1), {})
            views.append(
                StepView(purpose=purpose, label=label, short_label=label, mention=mention, step=step, replies=answers)
            )
        return views

    readback = example.readback
    if readback is None and ("readback", 0) in replies:
        readback = config.readback
    refused_title, next_title = ("Wrong call", "Right call") if is_mistake else ("First call", "Next call")
    after = phase("after", example.after, Purpose.FIX_STEP, next_title)
    if example.before and after:
        corrected = _position_of_correction(example.before, example.after)
        right = -1 if corrected is None else corrected
        after[right] = structs.replace(
            after[right], purpose=Purpose.RIGHT_CALL, corrects_wrong_call=corrected is not None
        )
    return [
        *phase("before", zero_or_one(example.before), Purpose.WRONG_CALL, refused_title),
        *phase("readback", zero_or_one(readback), Purpose.READBACK, "Read back", "read-back"),
        *after,
        *phase("calls", example.calls, Purpose.CALL, "Call"),
    ]


def _numbered(title: str, number: int, steps: Sequence[Step]) -> str:
    """Steps are numbered only if there are several."""
    if len(steps) == 1:
        return title
    return f"{title} {number}"


def _position_of_correction(before: Step, after: Sequence[Step]) -> int | None:
    """Find the step of `after` to compare with the wrong call: the last of those that are most like it."""
    positions = range(len(after))
    found = [index for index in positions if seems_same_operation(before, after[index])]
    if before.run is not None:
        # `python a.py` and `python b.py` are the same operation, but the same script is the better comparison.
        start = variables.split_command(before.run)[:2]
        found = [index for index in found if variables.split_command(after[index].run or ())[:2] == start] or found
    # A different tool is not a change worth marking, but a different path or subcommand is.
    if not found and not before.tool:
        found = [index for index in positions if after[index].kind == before.kind]
    return max(found, default=None)


class _Replay:
    """Goes through one example's steps as its run did, and adds to each what depends on the steps before it."""

    def __init__(self, example: Example, config: ExecutorConfig, last_values: Mapping[str, Any]) -> None:
        self._config = config
        self._credentials = config.credentials
        self._root = config.url or _APP_ADDRESS
        self._removes_accept = ("accept", None) in headers_written(example, self._credentials)
        self._last_values = last_values
        self._not_saved_yet = config.saves
        self._values: dict[str, Any] = {}
        self._files: dict[str, str] = {}

    def follow(self, steps: Sequence[StepView]) -> Iterator[StepView]:
        saves_left = Counter(name for view in steps for name in view.step.save)
        for view in steps:
            step = view.step
            earlier_files = {}
            if view.purpose in _SHOWN_WITH_DIFFS:
                earlier_files = {name: self._files[name] for name in step.files if name in self._files}
            poll = None
            if self._config.poll and step.kind and (view.reply is None or view.reply.first_reply):
                poll = self._poll(self._config.poll, view)
            saved = {}
            for name, expression in step.save.items():
                saves_left[name] -= 1
                # A result has only the last value of each variable.
                if not saves_left[name]:
                    saved[name] = self._last_values.get(name)
                else:
                    saved[name] = view.reply and saved_value(expression, view.reply)
            sent = self._as_sent(step, self._values)
            view = structs.replace(view, sent=sent, is_signed=self._is_signed(step, self._values))
            yield structs.replace(view, saved=saved, earlier_files=earlier_files, poll=poll)
            self._files |= step.files
            self._values |= saved
            self._not_saved_yet -= saved.keys()

    def _poll(self, poll: Poll, started_by: StepView) -> StepView:
        step = structs.replace(in_role_of(poll.step, started_by.step), save=poll.save)
        accepted = started_by.reply and started_by.reply.first_reply
        saved = {name: accepted and saved_value(expression, accepted) for name, expression in poll.save.items()}
        sent = self._as_sent(step, self._values | saved)
        is_signed = self._is_signed(step, self._values | saved)
        label = "Then ask for the job"
        return StepView(purpose=Purpose.POLL, label=label, step=step, sent=sent, is_signed=is_signed, saved=saved)

    def _is_signed(self, step: Step, values: Mapping[str, Any]) -> bool:
        if not self._config.signs_requests:
            return False
        addressed = structs.replace(step, request=step.request and self._with_address(step.request, values))
        return sending.takes_signature(addressed, self._credentials, self._root)

    def _as_sent(self, step: Step, values: Mapping[str, Any]) -> Step:
        is_mcp_over_http = self._config.speaks_mcp and self._config.speaks_http and step.kind not in ("run", None)
        if not step.is_http and not is_mcp_over_http:
            return step
        addressed = structs.replace(step, request=step.request and self._with_address(step.request, values))
        sent = sending.as_sent(addressed, self._credentials_for(step), self._root)
        if self._removes_accept:
            # Otherwise a call that removes it would read the same as one that sends it.
            sent = sending.with_default_header(sent, "Accept", "*/*")
        return structs.replace(sent, request=step.request)

    def _with_address(self, request: str, values: Mapping[str, Any]) -> str:
        """Put in the saved values, of which one may be a URL of another server. That needs our own to be known."""
        public_url = (self._config.public_url or self._root).rstrip("/")
        if "${" not in request or not origin_of(self._root) or "${env." in self._root + public_url:
            return request
        texts = {}
        for name, value in values.items():
            if isinstance(value, str):
                # Replies have the `public_url` in place of the address that was called.
                texts[name] = value.replace(public_url, self._root.rstrip("/"))
        return variables.request_with_values(request, texts)

    def _credentials_for(self, step: Step) -> roles.Credentials:
        """Leave out each of the executor's own that needs a value which its `setup` has not saved yet."""

        def is_ready(value: Any) -> bool:
            return self._not_saved_yet.isdisjoint(variables.references(value))

        credentials = self._credentials
        headers = {name: value for name, value in credentials.headers.items() if is_ready(value)}
        basic_auth = credentials.basic_auth if is_ready(credentials.basic_auth) else UNSET
        # `refusals guide` shows a catalog whose roles nobody has checked.
        role = step.role or ""
        return roles.Credentials(headers, basic_auth, {role: credentials.roles.get(role)})


def _without_secret_values(steps: list[StepView], config: ExecutorConfig) -> list[StepView]:
    """Take out of each step's `saved` what is unknown, secret, or changed by redaction."""
    every_step = [*steps, *(view.poll for view in steps if view.poll)]
    if not any(view.saved for view in every_step):
        return steps
    # A short value is not hidden by itself, so a variable is a secret wherever it stands for a credential.
    with_variables = [view.sent for view in every_step if variables.in_call(view.sent)]
    credentials = [found.secret for sent in with_variables for found in places.sent_by(sent)]
    secrets = {*config.secrets, *variables.references(credentials)}

    def publishable(view: StepView) -> StepView:
        saved = {}
        for name, value in view.saved.items():
            is_changed = any(_is_redacted(text, config) for text in strings_in(value))
            if value is not None and name not in secrets and not is_changed:
                saved[name] = value
        return structs.replace(view, saved=saved, poll=view.poll and publishable(view.poll))

    return list(map(publishable, steps))


def _is_redacted(text: str, config: ExecutorConfig) -> bool:
    """Tell whether redaction may have changed the text. A final `$` could also join a variable that follows it."""
    if "${" in text or text.endswith("$") or NUMBERED_HIDDEN.search(text):
        return True
    for new_text in config.redact.values():
        fixed_parts = [part for part in _GROUP_REFERENCE.split(new_text) if part]
        if fixed_parts and all(part in text for part in fixed_parts):
            return True
    return False
