"""Lays out an example for templates/example.html: a panel for each step, with its files, call and replies."""

import re
from collections.abc import Callable, Collection, Sequence

from markupsafe import Markup
from msgspec import Struct, structs

from refusals.catalog import variables
from refusals.model import uploads
from refusals.model.calls import Reply
from refusals.model.diagnostics import visible
from refusals.render import code_blocks
from refusals.render.code_blocks import CallView, FileDiffLine
from refusals.render.example_view import ExampleView
from refusals.render.html import highlight
from refusals.render.html.references import with_linked_ids
from refusals.render.markdown.replies import ReplyShortener
from refusals.render.proof import example_exception
from refusals.render.scripts import Script
from refusals.render.steps import AFTER, Purpose, StepView
from refusals.util.terminal_text import plain_text

# The choices of the page's switch under which something is shown. If there are none, it is always shown.
Choices = tuple[str, ...]

_SWITCHED = ("HTTP", "GraphQL", "curl", "Python", "MCP")
_JOB_LABELS = {"ok": "The job succeeded", "refused": "The job failed"}
_SETUP = (Purpose.SHARED_SETUP, Purpose.FIXTURE, Purpose.SETUP)
_UNDERLINE = re.compile(r"^[ \t|-]+[~^]", re.MULTILINE)


class FilePanel(Struct):
    """A file that an example writes. `diff` is empty unless it changes an earlier one."""

    name: str
    text: str
    # False if `text` is shortened or has control characters spelled out.
    can_be_copied: bool
    diff: list[FileDiffLine]
    # The lines that the refusal points at.
    marked: frozenset[int] = frozenset()
    is_cut_short: bool = False

    @property
    def html(self) -> Markup:
        """The text, coloured by the file's type."""
        return highlight.file_html(self.name, self.text, self.marked)


class ReplyPanel(Struct):
    """One reply to a step. `shown` and `folded` have the HTML of its blocks."""

    outcome: str
    label: str
    status: str
    shown: list[Markup]
    folded: list[Markup]
    fold_title: str
    # The reply that accepted the job, if this is a job's last reply.
    first_reply: "ReplyPanel | None" = None
    # Its lines must not wrap, or a compiler's `^~~` would point at the wrong place.
    has_underlines: bool = False


class CallPanel(Struct):
    """A call in one of its forms."""

    form: CallView
    html: Markup
    # The name of the form, or for a call as it is written its kind, such as `request`.
    language: str
    choices: Choices = ()


class StepPanel(Struct, kw_only=True):
    """The box for one item of an example's steps. One that only writes files has no `calls`."""

    view: StepView
    note: str
    files: list[FilePanel]
    calls: list[CallPanel]
    # The call that asks for the job.
    job: "StepPanel | None"
    replies: list[tuple[ReplyPanel, Choices]] = []
    # By executor: the refusals that no choice of the switch shows.
    other_replies: dict[str, ReplyPanel] = {}
    # Whether it is folded away under "Setup".
    is_folded: bool = False


class ExamplePanels(Struct):
    """All the panels of one example."""

    view: ExampleView
    steps: list[StepPanel]
    # The sentences under the calls.
    notes: dict[str, Choices]
    script: Script | None
    exception: str

    def steps_for(self, *purposes: str) -> list[StepPanel]:
        """Return the panels that have one of these purposes, and anything to show."""
        return [panel for panel in self.steps if panel.view.purpose in purposes and (panel.view.label or panel.files)]

    @property
    def setup_may_start_jobs(self) -> bool:
        """Whether to say that the setup waits for its jobs. Its replies are not kept, so we cannot show which."""
        config = self.view.config
        return config.poll is not None and bool(config.setup or self.view.example.all_setup)

    @property
    def folded_summary(self) -> str:
        """What is folded away, such as "2 steps, 1 file". Empty if nothing is."""
        counts = {"step": 0, "file": 0}
        for panel in self.steps:
            if panel.is_folded and panel.view.label:
                counts["step"] += 1
            elif panel.is_folded:
                counts["file"] += len(panel.files)
        return ", ".join(f"{count} {noun}{'s' if count > 1 else ''}" for noun, count in counts.items() if count)


def page_panels(
    views: Sequence[ExampleView], shortener: ReplyShortener | None, link_to: Callable[[str], str | None]
) -> tuple[list[ExamplePanels], list[str]]:
    """Make the panels of an entry's examples, and list the choices of the switch. A topic has no `shortener`."""
    examples = [_example_panels(view) for view in views]
    calls = [call for example in examples for panel in example.steps if not panel.is_folded for call in panel.calls]
    choices: list[str] = list(dict.fromkeys(call.form.name for call in calls if call.form.name in _SWITCHED))
    if len(choices) == 1:
        choices = []
    for example in examples:
        for panel in example.steps:
            for with_job in filter(None, (panel, panel.job)):
                _choose_calls(with_job, choices)
            _add_replies(panel, shortener, link_to)
            example.notes |= {call.form.note: call.choices for call in panel.calls if call.form.note}
    return examples, choices


def _example_panels(view: ExampleView) -> ExamplePanels:
    script = view.script
    view = view.with_run_values
    variable_notes = view.variable_notes()
    steps = [_step_panel(view, step_view, variable_notes) for step_view in view.steps]
    _fold_setup([panel for panel in steps if panel.view.purpose in _SETUP])
    for position, panel in enumerate(steps):
        if panel.view.purpose == Purpose.WRONG_CALL:
            _move_input_files(view, steps[:position], panel)
            _mark_pointed_lines(steps[: position + 1], _reply_text(panel.view))
            _mark_correction(panel, steps[position:], variable_notes)
    notes: dict[str, Choices] = dict.fromkeys(variable_notes.values(), ())
    return ExamplePanels(view, steps, notes, script, example_exception(view.verification))


def _step_panel(view: ExampleView, step_view: StepView, known_variables: Collection[str]) -> StepPanel:
    step = step_view.sent
    calls = []
    for form in code_blocks.call_views(view, step_view):
        language = step.kind if form.name in ("HTTP", "Shell", "Call") else form.name.lower()
        calls.append(CallPanel(form, highlight.call_html(form.block, known_variables), language or ""))
    job = None
    if step_view.job:
        job = _step_panel(view, step_view.job, {*known_variables, *step_view.job.step.save})
    files = _file_panels(step.files, step_view.earlier_files)
    return StepPanel(view=step_view, note=view.note_of(step_view), files=files, calls=calls, job=job)


def _choose_calls(panel: StepPanel, choices: Sequence[str]) -> None:
    """Give each form its choice. The first also takes those that the call has no form for."""
    others = [call for call in panel.calls[1:] if call.form.name in choices]
    panel.calls[1:] = others
    if others:
        for call in others:
            call.choices = (call.form.name,)
        panel.calls[0].choices = tuple(name for name in choices if not any(name in call.choices for call in others))


def _add_replies(panel: StepPanel, shortener: ReplyShortener | None, link_to: Callable[[str], str | None]) -> None:
    """Put under each form the reply that its executor gave. Forms with the same reply share it."""
    is_refused = panel.view.purpose == Purpose.WRONG_CALL
    by_executor = {}
    for executor, reply in panel.view.replies.items():
        short = shortener.shorten(reply) if shortener and is_refused else reply
        by_executor[executor] = _reply_panel(reply, short, link_to)
    shown: list[ReplyPanel] = []
    for call in panel.calls:
        answer = by_executor.get(call.form.executor)
        if answer and answer not in shown:
            shown.append(answer)
    for answer in shown:
        calls = [call for call in panel.calls if by_executor.get(call.form.executor) == answer]
        choices = tuple(name for call in calls for name in call.choices)
        panel.replies.append((answer, () if len(calls) == len(panel.calls) else choices))
    if is_refused:
        panel.other_replies = {executor: answer for executor, answer in by_executor.items() if answer not in shown}


def _fold_setup(setup: list[StepPanel]) -> None:
    """Fold the setup away. The example's last own steps stay in view if each has both a `note` and an `expect`."""
    is_folded = False
    for panel in reversed(setup):
        step = panel.view.step
        if not (panel.view.purpose == Purpose.SETUP and step.note and step.expect):
            is_folded = True
        panel.is_folded = is_folded


def _move_input_files(view: ExampleView, setup: list[StepPanel], wrong_call: StepPanel) -> None:
    """Show beside the wrong call those of the example's files in which the mistake may be, as for a compiler.

    They are the files that it uploads or names, that its reply points at, or that the fix rewrites.
    """
    example = view.example
    step = wrong_call.view.step
    names: set[str] = set()
    # A setup may have changed the files. Only a command or a step's own files can change an upload.
    if not any(earlier.files or earlier.run for earlier in example.all_setup):
        names.update(uploads.files_of(step))
    if example.files and not example.all_setup:
        names.update(variables.split_command(step.run or ()))
        names.update(name for name in example.files if highlight.pointed_lines(name, _reply_text(wrong_call.view)))
        for step_view in view.steps_for(*AFTER):
            names.update(step_view.earlier_files)
    names.difference_update(step.files)
    for panel in setup:
        if panel.view.purpose == Purpose.SETUP and not panel.view.label:
            wrong_call.files[:0] = [file for file in panel.files if file.name in names]
            panel.files = [file for file in panel.files if file.name not in names]


def _mark_pointed_lines(panels: list[StepPanel], refusal_text: str) -> None:
    """Mark the lines that the refusal points at, in the last text that these panels give each file."""
    last_versions = {file.name: file for panel in panels for file in panel.files}
    for file in last_versions.values():
        line_count = len(file.text.removesuffix("\n").split("\n"))
        if file.is_cut_short:
            # Its last two lines are one that may be cut, and the mark that says so.
            line_count -= 2
        pointed = highlight.pointed_lines(file.name, refusal_text)
        file.marked = frozenset(number for number in pointed if 1 <= number <= line_count)


def _mark_correction(wrong_call: StepPanel, later: list[StepPanel], known_variables: Collection[str]) -> None:
    """Mark what differs between the wrong call and the right call that corrects it."""
    for panel in later:
        if panel.view.corrects_wrong_call:
            for wrong, right in zip(wrong_call.calls, panel.calls, strict=False):
                blocks = wrong.form.block, right.form.block
                wrong.html, right.html = highlight.compared_calls_html(*blocks, known_variables)


def _reply_text(view: StepView) -> str:
    return plain_text(view.reply.text) if view.reply else ""


def _reply_panel(reply: Reply, short: Reply, link_to: Callable[[str], str | None]) -> ReplyPanel:
    """`short` is the reply without the advice that the page has already given."""

    def blocks_html(of: Reply) -> list[Markup]:
        blocks = structs.astuple(code_blocks.reply_blocks(of))
        return [with_linked_ids(highlight.reply_html(block), link_to) for block in blocks if block]

    whole = blocks_html(reply)
    panel = ReplyPanel(
        outcome=reply.outcome,
        label=code_blocks.REPLY_LABELS[reply.outcome],
        status=code_blocks.reply_status(reply),
        shown=whole[:1],
        folded=whole[1:],
        fold_title="Structured data",
        has_underlines=_UNDERLINE.search(plain_text(reply.text)) is not None,
    )
    if short != reply:
        panel.shown = blocks_html(short)
        panel.folded = whole
        panel.fold_title = "Whole reply"
    if reply.first_reply:
        panel.label = _JOB_LABELS.get(reply.outcome, panel.label)
        panel.first_reply = _reply_panel(reply.first_reply, reply.first_reply, link_to)
        if reply.outcome == "ok":
            # The label says what matters.
            panel.shown, panel.folded = [], whole
        # The last status is not this call's, but that of the call which asked for the job.
        if panel.first_reply.status:
            panel.status = f"after {panel.first_reply.status}"
    return panel


def _file_panels(files: dict[str, str], earlier_files: dict[str, str]) -> list[FilePanel]:
    panels = []
    for name, text in files.items():
        diff = []
        if name in earlier_files:
            diff = code_blocks.file_diff(earlier_files[name], text)
        shown = code_blocks.readable(text)
        whole = visible(plain_text(text).rstrip("\n"))
        if shown == text.rstrip("\n"):
            panels.append(FilePanel(name, text, can_be_copied=True, diff=diff))
        else:
            panels.append(FilePanel(name, shown, can_be_copied=False, diff=diff, is_cut_short=shown != whole))
    return panels
