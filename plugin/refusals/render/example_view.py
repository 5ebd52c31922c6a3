"""An example with its replies. An entry's page, its Markdown version and its JSON all show this one view."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

from msgspec import Struct, structs

from refusals.catalog import variables
from refusals.catalog.executor_config import ExecutorConfig
from refusals.catalog.model import Example
from refusals.model.calls import Reply, Step
from refusals.render import rewriting, shell
from refusals.render.verification import VerificationSummary
from refusals.render.wordings import Wording

if TYPE_CHECKING:
    from refusals.render.scripts import Script

_BUILT_IN_VARIABLES = {
    "tmp": "is the example's own folder.",
    "port": "is a free port.",
    "port2": "is a second free port.",
    "catalog": "is the catalog's folder.",
    "python": "is the Python interpreter.",
}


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
    """One example with everything that is shown about it. `example_view_builder` makes it."""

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
        from refusals.render.scripts import script_for

        return script_for(self)

    @property
    def keeps_cookies(self) -> bool:
        """Whether the executor has a cookie jar."""
        return self.config.keeps_cookies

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
