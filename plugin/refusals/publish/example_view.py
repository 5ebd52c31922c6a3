"""Joins an example to its results. An entry's page, its Markdown version and its JSON all show this one view."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import UNSET, Struct, structs

from refusals import uploads
from refusals.calls import Reply, Step
from refusals.catalog import variables
from refusals.catalog.executor_config import ExecutorConfig, Poll, in_role_of
from refusals.catalog.model import Entry, Example, Fixture, Refusal
from refusals.executors import roles
from refusals.publish import shell
from refusals.publish.verification import VerificationSummary, summarize
from refusals.publish.wordings import Wording
from refusals.results import Result
from refusals.urls import RequestLine, origin_of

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

    def variable_notes(self) -> dict[str, str]:
        """Return a sentence for each of the poll's own variables. An example may have others with the same names."""
        notes = {}
        for name, expression in self.save.items():
            notes[name] = _variable_note(name, [f"`{expression}` in the reply above"])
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


class ExampleView(Struct, frozen=True, kw_only=True):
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
    public_url: str | None
    keeps_cookies: bool
    follows_jobs: bool
    # A readback that only shows that nothing changed is not worth a reader's attention.
    shows_landed: bool

    @property
    def wording(self) -> Wording:
        """The example's own `message` and `contains`."""
        return Wording(self.example.message, self.example.contains)

    def variable_notes(self) -> dict[str, str]:
        """Return each variable that the calls use, with a sentence that says where its value comes from."""
        used = []
        sources: dict[str, list[str]] = {}
        for label, view in self._labelled_steps():
            used += variables.in_call(view.sent)
            if view.job:
                used += [name for name in variables.in_call(view.job.sent) if name not in view.job.save]
            for name, expression in view.step.save.items():
                sources.setdefault(name, []).append(f"`{expression}` in the reply to {label}")
        return {reference: _variable_note(reference, sources.get(reference)) for reference in used}

    def _labelled_steps(self) -> Iterator[tuple[str, StepView]]:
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
        public_url=config.public_url,
        keeps_cookies=config.own.get("cookies") is True,
        follows_jobs=config.poll is not None,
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
            views.append(StepView(step, self._as_sent(step, ready)))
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
            return structs.replace(view, job=self._job(self._poll, step))
        return view

    def _job(self, poll: Poll, started_by: Step) -> JobView:
        return JobView(self._as_sent(in_role_of(poll.step, started_by), self._credentials), poll.save)

    def _as_sent(self, step: Step, credentials: roles.Credentials) -> Step:
        """Add the credentials of the executor and the role, except to a request for another server."""
        if step.request is None:
            return step
        request = RequestLine.parse(step.request)
        step = uploads.with_content_type(step)
        if request.is_absolute and origin_of(request.target) != origin_of(self._url):
            return step
        return roles.with_credentials(step, credentials)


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
