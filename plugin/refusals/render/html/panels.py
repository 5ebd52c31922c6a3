"""Lays out an example for templates/example.html: a panel for each step, with its files, call and replies."""

import re
from collections.abc import Collection

from markupsafe import Markup
from msgspec import Struct

from refusals.catalog import variables
from refusals.model import uploads
from refusals.model.calls import Reply
from refusals.model.diagnostics import visible
from refusals.render import code_blocks
from refusals.render.code_blocks import CodeBlock, FileDiffLine
from refusals.render.curl import curl_command
from refusals.render.example_view import ExampleView
from refusals.render.html import highlight
from refusals.render.python_code import PythonCall, python_call
from refusals.render.scripts import Script
from refusals.render.steps import AFTER, Purpose, StepView
from refusals.util.terminal_text import plain_text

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
    """One executor's reply to a step. `main` and `structured` are the HTML of its `ReplyBlocks`."""

    executor: str
    outcome: str
    label: str
    status: str
    main: Markup | None
    structured: Markup | None
    # The reply that accepted the job, if this is a job's last reply.
    first_reply: "ReplyPanel | None" = None
    # Its lines must not wrap, or a compiler's `^~~` would point at the wrong place.
    has_underlines: bool = False


class CurlPanel(Struct):
    """An HTTP call as a curl command."""

    html: Markup
    needs_api_url: bool


class StepPanel(Struct, kw_only=True):
    """The box for one item of an example's steps. One that only writes files has no `call`."""

    view: StepView
    note: str
    files: list[FilePanel]
    call: Markup | None
    curl: CurlPanel | None
    python: PythonCall | None
    replies: list[ReplyPanel]
    # The call that asks for the job. It stands between the two replies, and has none of its own.
    job: "StepPanel | None"
    # Whether it is folded away under "Setup".
    is_folded: bool = False


class ExamplePanels(Struct):
    """All the panels of one example."""

    view: ExampleView
    steps: list[StepPanel]
    variable_notes: list[str]
    script: Script | None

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


def example_panels(view: ExampleView) -> ExamplePanels:
    """Make the panels of an example."""
    script = view.script
    view = view.with_run_values()
    variable_notes = view.variable_notes()
    steps = [_step_panel(view, step_view, variable_notes) for step_view in view.steps]
    _fold_setup([panel for panel in steps if panel.view.purpose in _SETUP])
    for position, panel in enumerate(steps):
        if panel.view.purpose == Purpose.WRONG_CALL:
            _move_input_files(view, steps[:position], panel)
            _mark_pointed_lines(steps[: position + 1], _reply_text(panel.view))
            _mark_correction(panel, steps[position:], variable_notes)
    return ExamplePanels(view, steps, [*view.value_notes, *variable_notes.values()], script)


def _step_panel(view: ExampleView, step_view: StepView, known_variables: Collection[str]) -> StepPanel:
    step = step_view.sent
    call = curl = job = None
    if step.kind:
        call = highlight.call_html(code_blocks.call_block(step), known_variables)
    if step.request:
        command = curl_command(step, view.config.public_url, view.saved, cookies=view.config.keeps_cookies)
        curl = CurlPanel(highlight.call_html(CodeBlock("sh", command.text), known_variables), command.needs_api_url)
    if step_view.job:
        job = _step_panel(view, step_view.job, {*known_variables, *step_view.job.step.save})
    replies = list(step_view.replies.items())
    # Only the refusal is worth showing in the words of each executor.
    if step_view.purpose != Purpose.WRONG_CALL:
        replies = replies[:1]
    return StepPanel(
        view=step_view,
        note=view.note_of(step_view),
        files=_file_panels(step.files, step_view.earlier_files),
        call=call,
        curl=curl,
        python=python_call(step, view.config)
        if step.kind not in ("run", "request", None) and view.config.is_built_in
        else None,
        replies=[_reply_panel(executor, reply) for executor, reply in replies],
        job=job,
    )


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
            wrong = code_blocks.call_block(wrong_call.view.sent)
            right = code_blocks.call_block(panel.view.sent)
            wrong_call.call, panel.call = highlight.compared_calls_html(wrong, right, known_variables)


def _reply_text(view: StepView) -> str:
    return plain_text(view.reply.text) if view.reply else ""


def _reply_panel(executor: str, reply: Reply) -> ReplyPanel:
    blocks = code_blocks.reply_blocks(reply)
    return ReplyPanel(
        executor=executor,
        outcome=reply.outcome,
        label=code_blocks.REPLY_LABELS[reply.outcome],
        status=code_blocks.reply_status(reply),
        main=highlight.reply_html(blocks.main) if blocks.main else None,
        structured=highlight.reply_html(blocks.structured) if blocks.structured else None,
        first_reply=_reply_panel(executor, reply.first_reply) if reply.first_reply else None,
        has_underlines=_UNDERLINE.search(plain_text(reply.text)) is not None,
    )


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
