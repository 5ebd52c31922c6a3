"""Puts the values of the verified run into an example's calls, so that a reader sees what was really sent."""

import re
from collections import Counter
from typing import Any

from msgspec import structs

from refusals.catalog import variables
from refusals.judge.replies import saved_value
from refusals.model.calls import Reply, Step
from refusals.redaction import NUMBERED_HIDDEN, places
from refusals.render import rewriting
from refusals.render.code_blocks import with_body_type
from refusals.render.example_view import ExampleView, JobView, StepView
from refusals.util.json_values import strings_in, to_json, to_text

# As much of a value as a sentence can quote.
_START_OF_A_VALUE = re.compile(r"[^`\n]{0,40}")
# In the new text of a `redact` rule, such as `\1` or `\g<name>`.
_GROUP_REFERENCE = re.compile(r"\\(?:\d+|g<\w+>)")


class RunValues:
    """What each step of an example has saved in the verified run, as far as that is known and may be published."""

    def __init__(self, view: ExampleView) -> None:
        self._view = view
        self._saves_left: Counter[str] = Counter()
        for _, step_view in view.labelled_steps():
            self._saves_left.update(step_view.step.save.keys())
        self._secrets = set(view.config.secrets)
        if view.saved:
            self._secrets |= _sent_as_credentials(view)

    def saved_by(self, step_view: StepView) -> dict[str, Any]:
        """Return the values that a step has saved. Ask for every step, in the order in which they run."""
        values = {}
        for name, expression in step_view.step.save.items():
            self._saves_left[name] -= 1
            # A result has only the last value of each variable, and none of the replies to a setup.
            if step_view.reply is not None and self._saves_left[name]:
                values[name] = saved_value(expression, step_view.reply)
            elif not self._saves_left[name] and self._view.has_passed:
                values[name] = self._view.saved.get(name)
        return self._publishable(values)

    def saved_by_poll(self, job: JobView, last_reply: Reply | None) -> dict[str, Any]:
        """Return the values with which a job was asked for."""
        if last_reply is None or last_reply.first_reply is None:
            return {}
        values = {name: saved_value(expression, last_reply.first_reply) for name, expression in job.save.items()}
        return self._publishable(values)

    def _publishable(self, values: dict[str, Any]) -> dict[str, Any]:
        kept = {}
        for name, value in values.items():
            if value is not None and name not in self._secrets and not any(map(self._is_changed, strings_in(value))):
                kept[name] = value
        return kept

    def _is_changed(self, text: str) -> bool:
        """Tell whether redaction has changed the text. A final `$` could also join a variable that follows it."""
        if "${" in text or text.endswith("$") or NUMBERED_HIDDEN.search(text):
            return True
        for new_text in self._view.config.redact.values():
            fixed_parts = [part for part in _GROUP_REFERENCE.split(new_text) if part]
            if fixed_parts and all(part in text for part in fixed_parts):
                return True
        return False


def _sent_as_credentials(view: ExampleView) -> set[str]:
    """Return the variables that stand where a credential does. A short value of one is not hidden by itself."""
    secrets = []
    for _, step_view in view.labelled_steps():
        secrets += [found.secret for found in places.sent_by(step_view.sent)]
        if step_view.job:
            secrets += [found.secret for found in places.sent_by(step_view.job.sent)]
    return set(variables.references(secrets))


def with_run_values(view: ExampleView) -> ExampleView:
    """Return the view with each call as it was sent. A secret, and a value that is not known, stays a variable."""
    filler = _Filler(view)
    filled = view.with_steps([filler.fill(label, step_view) for label, step_view in view.labelled_steps()])
    return structs.replace(filled, value_notes=tuple(dict.fromkeys(filler.notes)))


class _Filler:
    """Fills in the steps of one example in order, and collects a sentence for each value that it puts in."""

    def __init__(self, view: ExampleView) -> None:
        self.notes: list[str] = []
        self._run_values = RunValues(view)
        self._values: dict[str, Any] = {}
        self._origins: dict[str, str] = {}

    def fill(self, label: str, step_view: StepView) -> StepView:
        job = step_view.job
        if job:
            job = self._fill_job(job, step_view.reply)
        filled = structs.replace(step_view, sent=self._fill_call(step_view.sent, self._values), job=job)
        for name, expression in step_view.step.save.items():
            self._values.pop(name, None)
            self._origins[name] = f"`{expression}` in the reply to {label}"
        self._values |= self._run_values.saved_by(step_view)
        return filled

    def _fill_job(self, job: JobView, last_reply: Reply | None) -> JobView:
        of_the_example = {name: value for name, value in self._values.items() if name not in job.save}
        of_the_poll = self._run_values.saved_by_poll(job, last_reply)
        sent = rewriting.with_values(self._fill_call(job.sent, of_the_example), of_the_poll)
        quoted = {name: _quoted(value) for name, value in of_the_poll.items()}
        return JobView(sent, job.save, quoted)

    def _fill_call(self, step: Step, values: dict[str, Any]) -> Step:
        step = with_body_type(rewriting.with_secret_variables(step))
        if not values:
            return step
        used = [name for name in variables.in_call(step) if name in values]
        if not used:
            return step
        self.notes += [f"{_quoted(values[name])} is {self._origins[name]}." for name in used]
        return rewriting.with_values(step, values)


def _quoted(value: Any) -> str:
    """Write a value, or its start, as a code span."""
    text = to_text(value)
    if not text or text != text.strip():
        text = to_json(value)
    start = _START_OF_A_VALUE.findall(text)[0]
    if start == text:
        return f"`{text}`"
    return f"`{start}…`"
