"""Joins an example to its results, and adds to each step what the executor sends with it."""

from collections.abc import Sequence

from msgspec import UNSET, structs

from refusals.catalog import variables
from refusals.catalog.executor_config import ExecutorConfig, Poll, in_role_of
from refusals.catalog.model import Entry, Example, Fixture, Refusal
from refusals.judge.replies import evaluate
from refusals.model import roles, uploads
from refusals.model.calls import Reply, Step
from refusals.model.results import Result
from refusals.render.code_blocks import CLIENT_HEADERS, with_body_type, with_default_header
from refusals.render.example_view import ExampleView, FixtureView, JobView, StepView
from refusals.render.verification import summarize
from refusals.util.urls import RequestLine, origin_of

# A file that these phases write again is shown as a change to its earlier text.
_PHASES_WITH_DIFFS = ("after", "calls")
# By phase and position, and then by executor.
_Replies = dict[tuple[str, int], dict[str, Reply]]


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
    builder = _StepViewBuilder(example, config, _replies_by_step(example, answered, executors))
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


def _replies_by_step(example: Example, results: Sequence[Result], executors: dict[str, ExecutorConfig]) -> _Replies:
    replies: _Replies = {}
    for result in results:
        name = result.executor or ""
        for exchange in result.exchanges:
            by_executor = replies.setdefault((exchange.phase, exchange.step), {})
            by_executor[name] = _with_flag(exchange.reply, example, executors[name])
    return replies


def _with_flag(reply: Reply, example: Example, config: ExecutorConfig) -> Reply:
    """An older recording lacks `flagged`. Where `refused_if` cannot have made the refusal, the tool itself did."""
    if reply.flagged is not None or reply.status is not None or reply.outcome != "refused":
        return reply
    if any(condition and evaluate(condition, reply) for condition in (config.refused_if, example.refused_if)):
        return reply
    return structs.replace(reply, flagged=True)


class _StepViewBuilder:
    """Makes the views of one example's steps. It follows their files, so ask for phases in the order that they run."""

    def __init__(self, example: Example, config: ExecutorConfig, replies: _Replies) -> None:
        self._shared_setup = config.setup
        self._poll = config.poll
        self._example_files = example.files
        self._credentials = config.credentials
        self._url = str(config.url)
        self._is_mcp_over_http = config.speaks_mcp and config.speaks_http
        self._removed_headers = _removed_headers(example, self._credentials)
        self._files = config.files | config.templates
        for step in config.setup:
            self._files |= step.files
        self._files |= example.files
        self._replies = replies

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
