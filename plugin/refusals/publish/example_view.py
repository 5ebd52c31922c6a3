"""Joins an example to its results. An entry's page, its Markdown version and its JSON all show this one view."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

from msgspec import UNSET, Struct, structs

from refusals import uploads
from refusals.calls import Reply, Step
from refusals.catalog import variables
from refusals.catalog.executor_config import ExecutorConfig, Poll, in_role_of
from refusals.catalog.model import Entry, Example, Fixture, Refusal
from refusals.executors import roles
from refusals.publish import rewriting, shell
from refusals.publish.code_blocks import CLIENT_HEADERS, with_body_type, with_default_header
from refusals.publish.verification import VerificationSummary, summarize
from refusals.publish.wordings import Wording
from refusals.results import Result
from refusals.urls import RequestLine, origin_of

if TYPE_CHECKING:
    from refusals.publish.scripts import Script

_BUILT_IN_VARIABLES = {
    "tmp": "is the example's own folder.",
    "port": "is a free port.",
    "port2": "is a second free port.",
    "catalog": "is the catalog's folder.",
    "python": "is the Python interpreter.",
}
# A file that these phases write again is shown as a change to its earlier text.
_PHASES_WITH_DIFFS = ("after", "calls")


class JobView(Struct, frozen=True):
    """How the executor's `poll` has followed the job that a step started."""

    # The call that asks for the job, with the executor's headers added.
    sent: Step
    # The variables of that call, each with its expression over the reply that accepted the job.
    save: dict[str, str]
    # Those that `sent` has a value for, each with that value as a code span.
    quoted_values: dict[str, str] = {}

    def variable_notes(self) -> dict[str, str]:
        """Return a sentence for each of the poll's own variables. An example may have others with the same names."""
        notes = {}
        for name, expression in self.save.items():
            source = f"`{expression}` in the reply above"
            if name in self.quoted_values:
                notes[name] = f"{self.quoted_values[name]} is {source}."
            else:
                notes[name] = _variable_note(name, [source])
        return notes

    @property
    def note(self) -> str:
        """The sentences under the call: its `note`, and where its variables come from."""
        sentences = [self.sent.note, *self.variable_notes().values()]
        return " ".join(sentence for sentence in sentences if sentence)


class StepView(Struct, frozen=True):
    """One step of an example, with its replies."""

    step: Step
    # The step with the executor's headers added.
    sent: Step
    # Each executor's name, with what it answered. Those that passed come first.
    replies: dict[str, Reply] = {}
    # The earlier text of each file that the step writes again.
    earlier_files: dict[str, str] = {}
    # Set if `reply` is the last reply of a job.
    job: JobView | None = None
    # Also set if the step may have started a job, and its reply was not kept.
    possible_job: JobView | None = None

    @property
    def reply(self) -> Reply | None:
        """The first executor's reply, or None if the step has not been run."""
        return next(iter(self.replies.values()), None)


class FixtureView(Struct, frozen=True):
    """A fixture that an example is given. `files` leaves out those that the example replaces with its own."""

    name: str
    files: dict[str, str]
    setup: tuple[StepView, ...]

    def step_label(self, number: int) -> str:
        """Return the words by which a sentence refers to one of its steps."""
        if len(self.setup) == 1:
            return f"the fixture `{self.name}`"
        return f"step {number} of the fixture `{self.name}`"


class ExampleView(Struct, frozen=True, kw_only=True, dict=True):
    """One example with everything that is shown about it. `build_example_view` makes it."""

    number: int
    example: Example
    verification: VerificationSummary
    # These two are the executor's, and come before the example's own.
    shared_files: dict[str, str]
    shared_setup: tuple[StepView, ...]
    # In the order in which they run.
    fixtures: tuple[FixtureView, ...]
    setup: tuple[StepView, ...]
    before: StepView | None
    readback: StepView | None
    after: tuple[StepView, ...]
    calls: tuple[StepView, ...]
    saved: dict[str, Any]
    # The executor whose files, setup, headers and address are shown.
    config: ExecutorConfig
    # Whether the example has passed on that executor.
    has_passed: bool
    # A readback that only shows that nothing changed is not worth a reader's attention.
    shows_landed: bool
    # Where the values come from that `run_values` has put into the calls.
    value_notes: tuple[str, ...] = ()

    @cached_property
    def script(self) -> "Script | None":
        """The script under "Run it yourself". An example that has not passed has none."""
        # `refusals guide` shows no script, and must start quickly.
        from refusals.publish.scripts import script_for

        return script_for(self)

    @property
    def keeps_cookies(self) -> bool:
        """Whether the executor has a cookie jar."""
        return self.config.own.get("cookies") is True

    @property
    def shows_readback(self) -> bool:
        """Whether the readback shows what landed, saves what a later call needs, or has its author's note."""
        if self.readback is None:
            return False
        return self.shows_landed or bool(self.readback.step.save or self.readback.step.note)

    @property
    def wording(self) -> Wording:
        """The example's own `message` and `contains`."""
        return Wording(self.example.message, self.example.contains)

    def variable_notes(self) -> dict[str, str]:
        """Return each variable that the calls use, with a sentence that says where its value comes from."""
        used = []
        sources: dict[str, list[str]] = {}
        for label, view in self.labelled_steps():
            used += variables.in_call(view.sent)
            if view.job:
                used += [name for name in variables.in_call(view.job.sent) if name not in view.job.save]
            for name, expression in view.step.save.items():
                sources.setdefault(name, []).append(f"`{expression}` in the reply to {label}")
        notes = {}
        for reference in used:
            if rewriting.is_secret_variable(reference):
                meaning = f"{self.secret_meaning(reference)}, which is not published"
                notes[reference] = f"`{variables.as_written(reference)}` is {meaning}."
            else:
                notes[reference] = _variable_note(reference, sources.get(reference))
        return notes

    def secret_meaning(self, reference: str) -> str:
        """Say which hidden credential a variable stands for, by the last call that sends it."""
        for label, view in reversed(list(self.labelled_steps())):
            step = rewriting.with_secret_variables(view.sent)
            for name, value in step.headers.items():
                if reference in variables.references(value):
                    return f"the credential in the `{name}` header of {label}"
            if reference in variables.in_call(step):
                return f"the credential in {label}"
        return "the credential in the example's files or settings"

    def with_steps(self, views: Sequence[StepView]) -> "ExampleView":
        """Return a copy with other steps, which are in the order of `labelled_steps`."""
        remaining = iter(views)

        def next_for(old: Sequence[StepView]) -> tuple[StepView, ...]:
            return tuple(islice(remaining, len(old)))

        return structs.replace(
            self,
            shared_setup=next_for(self.shared_setup),
            fixtures=tuple(structs.replace(fixture, setup=next_for(fixture.setup)) for fixture in self.fixtures),
            setup=next_for(self.setup),
            before=self.before and next(remaining),
            readback=self.readback and next(remaining),
            after=next_for(self.after),
            calls=next_for(self.calls),
        )

    def labelled_steps(self) -> Iterator[tuple[str, StepView]]:
        """Yield each step in the order in which they run, with the words by which a sentence refers to it."""
        for view in self.shared_setup:
            yield "the setup that all examples share", view
        for fixture in self.fixtures:
            for number, view in enumerate(fixture.setup, 1):
                yield fixture.step_label(number), view
        for number, view in enumerate(self.setup, 1):
            yield f"setup step {number}", view
        if self.before:
            yield "the wrong call", self.before
        if self.readback:
            yield "the read-back", self.readback
        yield from _labelled("right call", self.after)
        yield from _labelled("call", self.calls)


def _labelled(noun: str, views: Sequence[StepView]) -> Iterator[tuple[str, StepView]]:
    if len(views) == 1:
        yield f"the {noun}", views[0]
        return
    for number, view in enumerate(views, 1):
        yield f"{noun} {number}", view


def _variable_note(reference: str, sources: list[str] | None) -> str:
    subject = "`${" + reference + "}`"
    shell_name = shell.variable_name(reference)
    if sources:
        note = f"{subject} is {', and later '.join(sources)}."
        if shell_name != reference:
            note += f" In a shell it is `${shell_name}`."
        return note
    if reference.startswith("env."):
        return f"{subject} is the environment variable `{shell_name}`."
    if variables.is_port(reference) and reference not in _BUILT_IN_VARIABLES:
        return f"{subject} is another free port."
    meaning = _BUILT_IN_VARIABLES.get(reference, "is set by the executor.")
    return f"{subject} {meaning}"


def build_example_view(
    entry: Entry, index: int, entry_results: Sequence[Result], executors: dict[str, ExecutorConfig]
) -> ExampleView:
    """Join the entry's example at `index` to its results, which are among those of the whole entry."""
    example = entry.examples[index]
    results = _results_of(example, index, entry_results)
    # The first executor that passed stands for all of them.
    answered = [result for result in results if result.exchanges]
    answered.sort(key=lambda result: result.outcome != "passed")
    config = _shown_executor(example, answered, executors)
    builder = _StepViewBuilder(example, config, answered)
    readback = example.readback
    if readback is None and builder.has_replies("readback"):
        readback = config.readback
    # In the order in which the phases run, because each step's files are compared with those written before it.
    fixtures = tuple(map(builder.fixture, example.given_fixtures))
    setup = builder.steps("setup", example.setup)
    before = builder.single_step("before", example.before)
    readback_view = builder.single_step("readback", readback)
    after = builder.steps("after", example.after)
    calls = builder.steps("calls", example.calls)
    return ExampleView(
        number=index + 1,
        example=example,
        verification=summarize(entry, example, results),
        shared_files=config.files | config.templates,
        shared_setup=builder.shared_setup(),
        fixtures=fixtures,
        setup=setup,
        before=before,
        readback=readback_view,
        after=after,
        calls=calls,
        saved=answered[0].saved if answered else {},
        config=config,
        has_passed=bool(answered) and answered[0].outcome == "passed",
        shows_landed=isinstance(entry, Refusal) and not entry.nothing_landed,
    )


def _results_of(example: Example, index: int, entry_results: Sequence[Result]) -> list[Result]:
    """Return the example's results, in the order in which it names its executors."""
    if example.skip:
        return []
    by_executor = {result.executor: result for result in entry_results if result.index == index}
    return [by_executor[name] for name in example.executor if name in by_executor]


def _shown_executor(
    example: Example, answered: Sequence[Result], executors: dict[str, ExecutorConfig]
) -> ExecutorConfig:
    """Return the executor whose files, setup, headers and address are shown with the example."""
    name = ""
    if answered:
        name = answered[0].executor or ""
    elif example.executor:
        name = example.executor[0]
    return executors.get(name) or ExecutorConfig(uses="")


class _StepViewBuilder:
    """Makes the views of one example's steps. It follows their files, so ask for phases in the order that they run."""

    def __init__(self, example: Example, config: ExecutorConfig, results: Sequence[Result]) -> None:
        self._shared_setup = config.setup
        self._poll = config.poll
        self._example_files = example.files
        self._credentials = roles.Credentials.from_keys(config.own)
        self._url = str(config.own.get("url"))
        self._is_mcp_over_http = config.uses == "mcp" and "url" in config.own
        self._removed_headers = _removed_headers(example, self._credentials)
        self._files = config.files | config.templates
        for step in config.setup:
            self._files |= step.files
        self._files |= example.files
        self._replies: dict[tuple[str, int], dict[str, Reply]] = {}
        for result in results:
            for exchange in result.exchanges:
                by_executor = self._replies.setdefault((exchange.phase, exchange.step), {})
                by_executor[result.executor or ""] = exchange.reply

    def has_replies(self, phase: str) -> bool:
        return (phase, 0) in self._replies

    def shared_setup(self) -> tuple[StepView, ...]:
        views = []
        saved_now_or_later: set[str] = set()
        # A header that needs a variable is not sent until it is saved, as in `Binding.filled_keys`.
        for step in reversed(self._shared_setup):
            saved_now_or_later.update(step.save)
            ready = _without_variables(self._credentials, saved_now_or_later)
            possible_job = None
            if self._poll:
                possible_job = self._job(self._poll, step, ready)
            views.append(StepView(step, self._as_sent(step, ready), possible_job=possible_job))
        return tuple(reversed(views))

    def fixture(self, fixture: Fixture) -> FixtureView:
        files = {name: text for name, text in fixture.files.items() if name not in self._example_files}
        self._files |= files
        # No reply is kept for this phase.
        return FixtureView(fixture.name, files, self.steps("fixture", fixture.setup))

    def steps(self, phase: str, steps: Sequence[Step]) -> tuple[StepView, ...]:
        return tuple(self._view(phase, position, step) for position, step in enumerate(steps))

    def single_step(self, phase: str, step: Step | None) -> StepView | None:
        if step is None:
            return None
        return self._view(phase, 0, step)

    def _view(self, phase: str, position: int, step: Step) -> StepView:
        earlier_files = {}
        if phase in _PHASES_WITH_DIFFS:
            earlier_files = {name: self._files[name] for name in step.files if name in self._files}
        self._files |= step.files
        replies = self._replies.get((phase, position), {})
        view = StepView(step, self._as_sent(step, self._credentials), replies, earlier_files)
        if self._poll and view.reply and view.reply.first_reply:
            job = self._job(self._poll, step, self._credentials)
            return structs.replace(view, job=job, possible_job=job)
        if self._poll and view.reply is None:
            return structs.replace(view, possible_job=self._job(self._poll, step, self._credentials))
        return view

    def _job(self, poll: Poll, started_by: Step, credentials: roles.Credentials) -> JobView:
        return JobView(self._as_sent(in_role_of(poll.step, started_by), credentials), poll.save)

    def _as_sent(self, step: Step, credentials: roles.Credentials) -> Step:
        """Add the credentials of the executor and the role, except to a request for another server."""
        if self._is_mcp_over_http and step.kind not in ("run", None):
            return roles.with_credentials(step, credentials)
        if step.request is None:
            return step
        request = RequestLine.parse(step.request)
        step = uploads.with_content_type(step)
        if not request.is_absolute or origin_of(request.target) == origin_of(self._url):
            step = roles.with_credentials(step, credentials, kept_nulls=CLIENT_HEADERS)
        # Otherwise a call that removes one of these would read the same as a call that sends it.
        if "content-type" in self._removed_headers:
            step = with_body_type(step)
        if "accept" in self._removed_headers:
            step = with_default_header(step, "Accept", "*/*")
        return step


def _removed_headers(example: Example, credentials: roles.Credentials) -> set[str]:
    """Return the lower-case names of the headers that one of the example's steps, or its role, sets to null."""
    removed = set()
    for step in example.own_steps:
        role = credentials.roles.get(step.role or "") or roles.Role()
        for name, value in (role.headers | step.headers).items():
            if value is None:
                removed.add(name.lower())
    return removed


def _without_variables(credentials: roles.Credentials, names: set[str]) -> roles.Credentials:
    """Leave out each of the executor's own credentials that needs one of these variables."""
    headers = {}
    for name, value in credentials.headers.items():
        if names.isdisjoint(variables.references(value)):
            headers[name] = value
    basic_auth = credentials.basic_auth
    if not names.isdisjoint(variables.references(basic_auth)):
        basic_auth = UNSET
    return roles.Credentials(headers, basic_auth, credentials.roles)
