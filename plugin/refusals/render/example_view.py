"""One example, joined to its results: its steps, how it was verified, and where its values come from."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from msgspec import Struct, structs

from refusals.catalog import variables
from refusals.catalog.executor_config import ExecutorConfig
from refusals.catalog.model import Entry, Example, Refusal
from refusals.model.calls import Step
from refusals.model.results import Result
from refusals.render import shell
from refusals.render.secret_variables import SecretVariables
from refusals.render.steps import Purpose, StepView, list_steps, replies_by_step
from refusals.render.verification import VerificationSummary, summarize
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


class ExampleView(Struct, frozen=True, kw_only=True, dict=True):
    """One example with everything that is shown about it."""

    number: int
    example: Example
    verification: VerificationSummary
    steps: list[StepView]
    # The last value of each variable. It tells a variable's type, and may be a secret.
    saved: dict[str, Any]
    # The executor whose files, setup, headers and address are shown.
    config: ExecutorConfig
    # All of the catalog's executors.
    executors: Mapping[str, ExecutorConfig]
    secrets: SecretVariables
    # That of the `Result`.
    python_forms: dict[str, list[str]]
    # Whether the example has passed on that executor.
    has_passed: bool
    # A readback that only shows that nothing changed is not worth a reader's attention.
    shows_landed: bool
    # Whether the refused call was wrong. That of a detour is the way to learn of the procedure.
    is_mistake: bool

    def steps_for(self, *purposes: Purpose) -> list[StepView]:
        """Return the items of `steps` that have one of these purposes."""
        return [view for view in self.steps if view.purpose in purposes]

    @property
    def wrong_call(self) -> StepView | None:
        """The wrong call. A topic's example has none."""
        return next(iter(self.steps_for(Purpose.WRONG_CALL)), None)

    def is_worth_showing(self, view: StepView) -> bool:
        """A readback is, if it shows what landed, saves what a later call needs, or has a note. Any other step is."""
        return view.purpose != Purpose.READBACK or self.shows_landed or bool(view.step.save or view.step.note)

    @cached_property
    def script(self) -> "Script | None":
        """The script under "Run it yourself". An example that has not passed has none."""
        # `refusals guide` shows no script, and must start quickly.
        from refusals.render.scripts import script_for

        return script_for(self)

    @property
    def wording(self) -> Wording:
        """The example's own `message` and `contains`."""
        return Wording(self.example.message, self.example.contains)

    @cached_property
    def with_run_values(self) -> "ExampleView":
        """The view with the verified run's values in each call. A secret or unknown value stays a variable."""
        values: dict[str, Any] = {}

        def filled(sent: Step, known: Mapping[str, Any]) -> Step:
            sent = self.secrets.in_call(sent)
            if not known or known.keys().isdisjoint(variables.in_call(sent)):
                return sent
            return variables.fill_call(sent, known.get, only=known)

        steps = []
        for view in self.steps:
            poll = view.job
            if poll:
                not_replaced = {name: value for name, value in values.items() if name not in poll.step.save}
                poll = structs.replace(poll, sent=filled(poll.sent, not_replaced | poll.saved))
            steps.append(structs.replace(view, sent=filled(view.sent, values), poll=poll))
            for name in view.step.save:
                values.pop(name, None)
            values |= view.saved
        return structs.replace(self, steps=steps)

    def variable_notes(self) -> dict[str, str]:
        """Return each variable that the calls use, with a sentence that says where its value comes from."""
        used = []
        sources: dict[str, list[str]] = {}
        for view in self.steps:
            used += variables.in_call(view.sent)
            if view.job:
                used += [name for name in variables.in_call(view.job.sent) if name not in view.job.step.save]
            for name, expression in view.step.save.items():
                sources.setdefault(name, []).append(f"`{expression}` in the reply to {view.mention}")
        credentials = self.secrets.meanings
        return {name: _variable_note(name, sources.get(name), credentials.get(name)) for name in used}

    def note_of(self, view: StepView) -> str:
        """Return the sentences under a call. A poll's also say where its own variables come from."""
        sentences = [view.step.note]
        if view.purpose == Purpose.POLL:
            used = list(variables.in_call(view.sent))
            for name, expression in view.step.save.items():
                if name in used:
                    sentences.append(_variable_note(name, [f"`{expression}` in the reply above"]))
        return " ".join(filter(None, sentences))


def example_view(
    entry: Entry, index: int, results: Sequence[Result], executors: Mapping[str, ExecutorConfig]
) -> ExampleView:
    """Join the entry's example at `index` to its results, of which there is at most one for each executor."""
    example = entry.examples[index]
    # The first executor that passed stands for all of them.
    answered = [result for result in results if result.exchanges]
    answered.sort(key=lambda result: result.outcome != "passed")
    names = [*(result.executor or "" for result in answered), *example.executor, ""]
    config = executors.get(names[0]) or ExecutorConfig(uses="")
    has_passed = bool(answered) and answered[0].outcome == "passed"
    saved = answered[0].saved if answered else {}
    replies = replies_by_step(example, answered, executors)
    is_mistake = not isinstance(entry, Refusal) or entry.kind not in ("detour", "reclassify")
    steps = list_steps(example, config, replies, saved if has_passed else {}, is_mistake=is_mistake)
    return ExampleView(
        number=index + 1,
        example=example,
        verification=summarize(entry, example, results),
        steps=steps,
        saved=saved,
        config=config,
        executors=executors,
        python_forms=answered[0].python_forms if answered else {},
        secrets=SecretVariables(config, steps),
        has_passed=has_passed,
        shows_landed=isinstance(entry, Refusal) and not entry.nothing_landed,
        is_mistake=is_mistake,
    )


def _variable_note(reference: str, sources: list[str] | None, credential: str | None = None) -> str:
    subject = f"`{variables.as_written(reference)}`"
    shell_name = shell.variable_name(reference)
    if sources:
        note = f"{subject} is {', and later '.join(sources)}."
        if shell_name != reference:
            note += f" In a shell it is `${shell_name}`."
        return note
    if reference.startswith("env."):
        # Each form of a call has its own way to write one, so the note gives only the name.
        meaning = f" that holds {credential}, which is not published" if credential else ""
        return f"`{shell_name}` is an environment variable{meaning}."
    if variables.is_port(reference) and reference not in _BUILT_IN_VARIABLES:
        return f"{subject} is another free port."
    meaning = _BUILT_IN_VARIABLES.get(reference, "is set when the tool starts.")
    return f"{subject} {meaning}"
